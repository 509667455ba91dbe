//! Branches, and the statements that leave early.
//!
//! `continue`, `break` and `return` set a hidden flag, and what follows them runs only if no flag
//! is set. So every `with` on the way out still releases its block.

use ruff_python_ast::{BoolOp, ElifElseClause, Expr, Stmt, StmtIf};
use ruff_text_size::Ranged;

use super::Evaluator;
use super::conditions::Truth;
use super::value::{Condition, Int, Value};
use super::variables::{Bindings, Content};
use crate::diagnostic::Result;
use crate::dialect::Predicate;
use crate::mlir::Builder;

// No Python name holds a `$`.
pub const CONTINUED: &str = "$continue";
pub const BROKEN: &str = "$break";
/// The condition of a `while` was false.
pub const FINISHED: &str = "$finished";
pub const RETURNED: &str = "$return";
pub const RESULT: &str = "$result";
const CHOSEN: &str = "$choice";

const EXITS: [&str; 3] = [CONTINUED, BROKEN, RETURNED];

pub fn has_certainly_left(bindings: &Bindings<'_>) -> bool {
    let is_set = |flag| {
        matches!(bindings.get(flag).map(|b| &b.content), Some(Content::Held(Value::Bool(true))))
    };
    EXITS.into_iter().any(is_set)
}

pub fn has_certainly_stayed(bindings: &Bindings<'_>) -> bool {
    let is_clear = |flag| {
        bindings.get(flag).is_none_or(|b| matches!(b.content, Content::Held(Value::Bool(false))))
    };
    EXITS.into_iter().all(is_clear)
}

impl<'a> Evaluator<'a, '_> {
    pub(super) fn branch(
        &mut self,
        at: Builder,
        condition: &Condition,
        then: impl FnOnce(&mut Self) -> Result<()>,
        otherwise: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let bodies = at.branch(condition.value).bodies();
        let before = self.bindings().clone();
        let (bookmarks, mut advanced) = (self.bookmarks.len(), Vec::new());
        self.branch_depth += 1;
        let ends = (|| {
            self.inside(bodies[0], |evaluator| {
                evaluator.facts.extend_from_slice(&condition.if_true);
                then(evaluator)
            })?;
            advanced = self.rewind_iterators(bookmarks);
            let after_then = std::mem::replace(self.bindings(), before);
            self.inside(bodies[1], |evaluator| {
                evaluator.facts.extend_from_slice(&condition.if_false);
                otherwise(evaluator)
            })?;
            Ok((after_then, std::mem::take(self.bindings())))
        })();
        self.branch_depth -= 1;
        advanced.extend(self.rewind_iterators(bookmarks));
        let (after_then, after_else) = ends?;
        advanced.iter().try_for_each(|cursor| self.lose_track_of(cursor))?;
        // After `if row >= rows: continue`, the rest of the suite knows that `row < rows`.
        if has_certainly_left(&after_then) {
            self.facts.extend_from_slice(&condition.if_false);
        }
        self.join_paths(&after_then, &after_else);
        Ok(())
    }

    /// The value of one of two expressions, chosen at run time.
    pub(super) fn choose(
        &mut self,
        condition: &Condition,
        then: impl FnOnce(&mut Self) -> Result<Value<'a>>,
        otherwise: impl FnOnce(&mut Self) -> Result<Value<'a>>,
    ) -> Result<Value<'a>> {
        self.branch(
            self.at_statement(),
            condition,
            |evaluator| then(evaluator).and_then(|value| evaluator.assign(CHOSEN, value)),
            |evaluator| otherwise(evaluator).and_then(|value| evaluator.assign(CHOSEN, value)),
        )?;
        self.take_hidden(CHOSEN)
    }

    /// The value of a hidden name, which is then forgotten; `None` if it was never assigned.
    pub(super) fn take_hidden(&mut self, name: &str) -> Result<Value<'a>> {
        match self.bindings().remove(name) {
            Some(binding) => self.read(binding, self.at_statement()),
            None => Ok(Value::None),
        }
    }

    pub(super) fn if_statement(&mut self, statement: &'a StmtIf) -> Result<()> {
        self.if_chain(&statement.test, &statement.body, &statement.elif_else_clauses)
    }

    fn if_chain(
        &mut self,
        test: &'a Expr,
        body: &'a [Stmt],
        rest: &'a [ElifElseClause],
    ) -> Result<()> {
        let otherwise = |evaluator: &mut Self| match rest {
            [] => Ok(()),
            [ElifElseClause { test: None, body, .. }, ..] => evaluator.suite(body),
            [clause @ ElifElseClause { test: Some(test), body, .. }, rest @ ..] => {
                evaluator.begin_statement(clause.range())?;
                evaluator.if_chain(test, body, rest)
            }
        };
        let holds = self.test(test)?;
        self.decide(holds, |then| then.suite(body), otherwise)
    }

    /// Evaluates a statement that goes one of two ways.
    pub(super) fn decide(
        &mut self,
        holds: Truth,
        then: impl FnOnce(&mut Self) -> Result<()>,
        otherwise: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        match holds {
            Truth::Known(true) => then(self),
            Truth::Known(false) => otherwise(self),
            Truth::Runtime(condition) => {
                self.shared.decides_at_run_time = true;
                self.branch(self.at_statement(), &condition, then, otherwise)
            }
        }
    }

    /// Whether `flags` are set (`predicate` is `NotEqual`: any) or clear (`Equal`: all).
    pub(super) fn test_flags(&mut self, flags: &[&str], predicate: Predicate) -> Result<Truth> {
        let all = predicate == Predicate::Equal;
        let statement = self.statement;
        self.statement = crate::mlir::Place::NOWHERE;
        let truth = flags.iter().try_fold(Truth::Known(all), |so_far, &flag| {
            let Some(binding) = self.bindings().get(flag).cloned() else { return Ok(so_far) };
            let flag = self.read(binding, self.at_statement())?;
            let flag = self.to_int(&flag, "a flag")?;
            let next = self.compare_ints(predicate, &flag, &Int::Known(0))?;
            Ok(self.combine(if all { BoolOp::And } else { BoolOp::Or }, so_far, next))
        });
        self.statement = statement;
        truth
    }

    /// Runs `rest` on the paths that have not left by `continue`, `break` or `return`.
    pub(super) fn unless_left(&mut self, rest: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        match self.test_flags(&EXITS, Predicate::Equal)? {
            Truth::Known(true) => rest(self),
            Truth::Known(false) => Ok(()),
            Truth::Runtime(still_here) => {
                let guarded = |evaluator: &mut Self| {
                    for flag in EXITS {
                        if let Some(binding) = evaluator.bindings().get_mut(flag) {
                            binding.content = Content::Held(Value::Bool(false));
                        }
                    }
                    rest(evaluator)
                };
                self.branch(self.builder.nowhere(), &still_here, guarded, |_| Ok(()))
            }
        }
    }

    pub(super) fn suite(&mut self, statements: &'a [Stmt]) -> Result<()> {
        let (outer, facts) = (self.statement, self.facts.len());
        let mut rest = statements;
        while let [statement, following @ ..] = rest {
            self.statement(statement)?;
            rest = following;
            if !rest.is_empty() && !has_certainly_stayed(self.bindings()) {
                self.unless_left(|evaluator| evaluator.suite(rest))?;
                break;
            }
        }
        self.statement = outer;
        self.facts.truncate(facts);
        Ok(())
    }
}
