//! Simple statements and `with`.

use ruff_python_ast::{Expr, Stmt, StmtAssert, StmtRaise, StmtWith, WithItem};
use ruff_text_size::{Ranged, TextRange};

use super::Evaluator;
use super::calls::Code;
use super::conditions::Truth;
use super::control_flow::{BROKEN, CONTINUED, RESULT, RETURNED};
use super::value::Value;
use crate::diagnostic::{Error, Result};
use crate::dialect;
use crate::outline::Region;

/// Far more code than a RISC can hold. It ends runaway unrolling and inlining.
const MOST_STEPS: u32 = 500_000;

fn unsupported(statement: &Stmt) -> Error {
    let (what, help) = match statement {
        Stmt::Try(_) => ("`try`", "a kernel has no exceptions"),
        Stmt::Import(_) | Stmt::ImportFrom(_) => ("`import`", "import it outside the thread"),
        Stmt::Global(_) => ("`global`", "a thread can read outer variables, but not assign them"),
        _ => ("a class or type definition", "define it outside the thread"),
    };
    Error::new(format!("{what} cannot be compiled in a thread")).help(help)
}

impl<'a> Evaluator<'a, '_> {
    pub(super) fn count_step(&mut self) -> Result<u32> {
        Some(self.next_number()).filter(|&number| number <= MOST_STEPS).ok_or_else(|| {
            Error::new("the thread grows too large as its loops and calls are unrolled")
        })
    }

    /// Makes `range` the statement that new ops belong to.
    pub(super) fn begin_statement(&mut self, range: TextRange) -> Result<()> {
        let number = self.count_step()?;
        let mut place = self.place(range);
        // Statements that share a line share its count.
        if place.line() != self.statement.line() {
            place.instance = number;
            if let Some(caller) = self.frames[self.frame].caller {
                self.outline.callers.insert(number, caller);
                self.outline.calls.insert((caller.line(), place.line()));
            }
        }
        self.statement = place;
        self.expression = range;
        self.reached.insert(place.line());
        Ok(())
    }

    pub(super) fn statement(&mut self, statement: &'a Stmt) -> Result<()> {
        let span = self.span(statement);
        let outcome =
            self.begin_statement(statement.range()).and_then(|()| self.execute(statement));
        outcome.map_err(|error| error.or_at(span))
    }

    fn execute(&mut self, statement: &'a Stmt) -> Result<()> {
        match statement {
            Stmt::Pass(_) | Stmt::Nonlocal(_) => Ok(()),
            Stmt::Expr(line) => {
                self.frames[self.frame].discarded = line.value.range();
                self.expression(&line.value).map(drop)
            }
            Stmt::Assign(assignment) => {
                let value = self.expression(&assignment.value)?;
                assignment.targets.iter().try_for_each(|target| self.bind(target, value.clone()))
            }
            Stmt::AnnAssign(assignment) => assignment.value.iter().try_for_each(|value| {
                self.expression(value).and_then(|value| self.bind(&assignment.target, value))
            }),
            Stmt::AugAssign(assignment) => self.augmented_assignment(assignment),
            Stmt::If(branch) => self.if_statement(branch),
            Stmt::Delete(deletion) => deletion.targets.iter().try_for_each(|it| self.delete(it)),
            Stmt::Match(choice) => self.match_statement(choice),
            Stmt::For(each) => self.for_statement(each),
            Stmt::While(repetition) => self.while_statement(repetition),
            Stmt::With(with) if !with.is_async => self.with_items(with, &with.items),
            Stmt::FunctionDef(function) if function.decorator_list.is_empty() => {
                let closure = self.closure(Code::Def(function))?;
                self.assign_name(&function.name, closure)
            }
            Stmt::FunctionDef(function) if self.role.is_none() => Err(Error::new(format!(
                "`{}` is a hand-written thread, in an operation whose threads the compiler makes",
                function.name
            ))
            .help("an operation has three such threads or none, and only one with none can be a part of another")),
            Stmt::FunctionDef(_) | Stmt::With(_) => {
                Err(Error::new("decorators and `async` cannot be compiled in a thread"))
            }
            Stmt::Assert(assertion) => self.assertion(assertion),
            Stmt::Raise(raising) => self.raise(raising),
            Stmt::Continue(_) => self.assign(CONTINUED, Value::Bool(true)),
            Stmt::Break(_) => self.assign(BROKEN, Value::Bool(true)),
            Stmt::Return(exit) => {
                let value = exit.value.as_ref().map_or(Ok(Value::None), |v| self.expression(v))?;
                self.assign(RESULT, value)?;
                self.assign(RETURNED, Value::Bool(true))
            }
            other => Err(unsupported(other)),
        }
    }

    fn assertion(&mut self, assertion: &'a StmtAssert) -> Result<()> {
        let message = assertion.msg.as_deref();
        match self.test(&assertion.test)? {
            Truth::Known(true) => Ok(()),
            Truth::Known(false) => self.fail("assertion failed", message),
            Truth::Runtime(condition) => {
                let message = self.failure("assertion failed", message, false);
                self.at_statement().require(condition.value, &message);
                self.facts.extend(condition.if_true);
                Ok(())
            }
        }
    }

    /// Nothing can catch an exception, so it is like a failed `assert`.
    fn raise(&mut self, raising: &'a StmtRaise) -> Result<()> {
        let (class, message) = match raising.exc.as_deref() {
            Some(Expr::Call(call)) => (&*call.func, call.arguments.args.first()),
            Some(other) => (other, None),
            None => return Err(Error::new("there is no exception to raise again")),
        };
        self.fail(&self.source().text[class.range()], message)
    }

    fn fail(&mut self, cause: &str, message: Option<&'a Expr>) -> Result<()> {
        let message = self.failure(cause, message, true);
        if self.depth == 0 {
            return Err(Error::new(message));
        }
        let at = self.at_statement();
        at.require(at.bool(false), &message);
        Ok(())
    }

    /// Python works a message out only where it is needed, and else its source stands for it.
    fn failure(&mut self, cause: &str, message: Option<&'a Expr>, is_needed: bool) -> String {
        let Some(message) = message else { return cause.to_owned() };
        let may_evaluate = message.is_literal_expr() || (is_needed && self.depth == 0);
        let text = may_evaluate.then(|| self.expression(message).and_then(|it| self.text_of(&it)));
        match text {
            Some(Ok(text)) => format!("{cause}: {text}"),
            _ => format!("{cause}: {}", &self.source().text[message.range()]),
        }
    }

    fn with_items(&mut self, with: &'a StmtWith, items: &'a [WithItem]) -> Result<()> {
        let [item, rest @ ..] = items else { return self.suite(&with.body) };
        let span = self.span(item);
        self.begin_statement(item.range())?;
        let place = self.statement;
        match (self.expression(&item.context_expr)?, &item.optional_vars) {
            (Value::Block(block), name) => {
                name.iter().try_for_each(|name| self.bind(name, Value::Block(block)))?;
                self.with_items(with, rest)?;
                self.finish_receives_into(block);
                if !block.handle.users().into_iter().any(dialect::is_release) {
                    self.at(place).release_implicitly(block.access, block.handle);
                }
                Ok(())
            }
            (Value::Signpost(name), None) if self.is_in_threads_file() => {
                let region = Region::new(&name, self.source(), item, with);
                let same_place = |other: &&Region| other.start == region.start;
                if self
                    .outline
                    .regions
                    .iter()
                    .find(same_place)
                    .is_some_and(|other| *other != region)
                {
                    return Err(Error::at(span, "a signpost must have the same name each time"));
                }
                self.outline.add_region(region);
                self.with_items(with, rest)
            }
            (Value::Signpost(_), None) => {
                let (path, line) = (self.source().path, self.source().line_of(item.start()));
                self.outline.foreign_signposts.insert(format!("{path}:{line}"));
                self.with_items(with, rest)
            }
            (Value::Signpost(_), Some(_)) => {
                Err(Error::at(span, "a signpost gives nothing to name with `as`"))
            }
            (other, _) => Err(Error::at(span, format!("`with` cannot take {}", other.describe()))
                .help("it takes `buffer.reserve()`, `buffer.wait()` or `ttl.signpost(name)`")),
        }
    }
}
