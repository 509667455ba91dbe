//! `match`.

use ruff_python_ast::{BoolOp, MatchCase, Pattern, Singleton, StmtMatch};
use ruff_text_size::Ranged;

use super::Evaluator;
use super::conditions::Truth;
use super::value::Value;
use crate::diagnostic::{Error, Result};

/// The names that a pattern assigns if it matches.
type Captures<'a> = Vec<(&'a str, Value<'a>)>;

impl<'a> Evaluator<'a, '_> {
    pub(super) fn match_statement(&mut self, statement: &'a StmtMatch) -> Result<()> {
        let (subject, place) = (self.expression(&statement.subject)?, self.statement);
        let outcome = self.cases(&subject, &statement.cases);
        self.statement = place;
        outcome
    }

    fn cases(&mut self, subject: &Value<'a>, cases: &'a [MatchCase]) -> Result<()> {
        let [case, rest @ ..] = cases else { return Ok(()) };
        self.begin_statement(case.range())?;
        let mut captures = Captures::new();
        let mut holds = self.matches(&case.pattern, subject, &mut captures)?;
        let assign = |this: &mut Self| {
            captures.iter().try_for_each(|(name, value)| this.assign_name(name, value.clone()))
        };
        if let Some(guard) = &case.guard {
            let both = self.short_circuit(BoolOp::And, holds.into(), |this| {
                assign(this).and_then(|()| this.test(guard).map(Value::from))
            })?;
            holds = self.truth(&both)?;
        }
        let then = |this: &mut Self| {
            if case.guard.is_none() {
                assign(this)?;
            }
            this.suite(&case.body)
        };
        self.decide(holds, then, |this| this.nested(|this| this.cases(subject, rest)))
    }

    fn matches(
        &mut self,
        pattern: &'a Pattern,
        subject: &Value<'a>,
        captures: &mut Captures<'a>,
    ) -> Result<Truth> {
        let span = self.span(pattern);
        self.nested(|this| this.test_pattern(pattern, subject, captures))
            .map_err(|error| error.or_at(span))
    }

    fn test_pattern(
        &mut self,
        pattern: &'a Pattern,
        subject: &Value<'a>,
        captures: &mut Captures<'a>,
    ) -> Result<Truth> {
        match pattern {
            Pattern::MatchValue(literal) => {
                let value = self.expression(&literal.value)?;
                self.equal(subject, &value)
            }
            Pattern::MatchSingleton(constant) => match (constant.value, subject) {
                (Singleton::None, _) => Ok(Truth::Known(matches!(subject, Value::None))),
                (wanted, Value::Bool(_) | Value::Condition(_)) => {
                    self.equal(subject, &Value::Bool(wanted == Singleton::True))
                }
                // A variable does not remember whether it holds a truth or an integer.
                (wanted, _) if subject.is_runtime_scalar() => self
                    .identical(subject, &Value::Bool(wanted == Singleton::True))
                    .map(Truth::Known),
                _ => Ok(Truth::Known(false)),
            },
            Pattern::MatchStar(rest) => {
                captures.extend(rest.name.iter().map(|name| (name.as_str(), subject.clone())));
                Ok(Truth::Known(true))
            }
            Pattern::MatchAs(capture) => {
                captures.extend(capture.name.iter().map(|name| (name.as_str(), subject.clone())));
                let inner = capture.pattern.as_deref();
                inner.map_or(Ok(Truth::Known(true)), |inner| self.matches(inner, subject, captures))
            }
            Pattern::MatchOr(either) => {
                let mut any = Truth::Known(false);
                for alternative in &either.patterns {
                    let mut own = Captures::new();
                    let next = self.matches(alternative, subject, &mut own)?;
                    if !own.is_empty() && matches!(next, Truth::Runtime(_)) {
                        return Err(Error::new(
                            "alternatives that capture names must be told apart at compile time",
                        )
                        .help("give each a `case` of its own")
                        .needs_constant());
                    }
                    any = self.combine(BoolOp::Or, any, next);
                    if matches!(any, Truth::Known(true)) {
                        captures.extend(own);
                        break;
                    }
                }
                Ok(any)
            }
            Pattern::MatchSequence(sequence) => {
                if subject.is_set() || !matches!(subject, Value::Sequence(_) | Value::Range(_)) {
                    return Ok(Truth::Known(false));
                }
                let (patterns, items) = (&sequence.patterns, self.items(subject)?);
                let star = patterns.iter().position(Pattern::is_match_star);
                let items = self.shared_out(items, patterns.len(), star);
                let mut all = Truth::Known(items.is_some());
                for (pattern, item) in patterns.iter().zip(items.unwrap_or_default()) {
                    let next = self.matches(pattern, &item, captures)?;
                    all = self.combine(BoolOp::And, all, next);
                }
                Ok(all)
            }
            Pattern::MatchMapping(_) | Pattern::MatchClass(_) => {
                Err(Error::new("a pattern of a class or a dictionary is not supported in a thread")
                    .help("use `if` with `isinstance` or `in`"))
            }
        }
    }
}
