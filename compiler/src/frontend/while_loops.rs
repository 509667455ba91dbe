//! `while`: a run-time loop, unless it needs constants or makes nothing else.
//!
//! Its trips can be taken off one at a time, since all that it remembers is in its variables.

use ruff_python_ast::{Stmt, StmtWhile};

use super::Evaluator;
use super::conditions::Truth;
use super::control_flow::{BROKEN, CONTINUED, FINISHED, has_certainly_stayed};
use super::names::Locals;
use super::ranges::MOST_UNROLLED;
use super::value::Value;
use crate::diagnostic::{Error, Result};
use crate::dialect::Predicate;
use crate::mlir::{Op, Place};

/// The statements, with those of inner loops, after which the kernel does the rest of a loop.
const MOST_FOLDED_STEPS: u32 = 50_000;

struct Unrolling<'a> {
    statement: &'a StmtWhile,
    place: Place,
    /// The value of the evaluator's counter at which it stops.
    last_step: u32,
}

impl<'a> Evaluator<'a, '_> {
    pub(super) fn while_statement(&mut self, statement: &'a StmtWhile) -> Result<()> {
        self.whole_loop(&statement.orelse, |this| {
            let op = this.endless_loop();
            let attempt = this.attempt(op);
            let last_step = match this.fill_while(statement, op) {
                Ok(()) if this.makes_only_constants(&attempt) => this.counter + MOST_FOLDED_STEPS,
                Err(error) if error.is_cured_by_unrolling() => u32::MAX,
                outcome => return outcome,
            };
            this.undo(attempt);
            let whole = Unrolling { statement, place: this.statement, last_step };
            this.unroll_while(&whole, &[], MOST_UNROLLED)
        })
    }

    /// Runs the `rest` of a trip and at most `trips` more, while the condition is constant. It leaves
    /// the others to the kernel.
    fn unroll_while(
        &mut self,
        whole: &Unrolling<'a>,
        mut rest: &'a [Stmt],
        mut trips: i64,
    ) -> Result<()> {
        let StmtWhile { test, body, .. } = whole.statement;
        loop {
            while let [statement, following @ ..] = rest {
                self.statement(statement)?;
                rest = following;
                if !matches!(self.test_flags(&[CONTINUED], Predicate::Equal)?, Truth::Known(true)) {
                    self.unless_left(|this| this.suite(rest))?;
                    self.assign_quietly(CONTINUED, Value::Bool(false))?;
                    rest = &[];
                }
                // Inside the branch, the variables of the paths that go on stay constants.
                if !has_certainly_stayed(self.bindings()) {
                    return self.unless_left(|this| {
                        this.nested(|this| this.unroll_while(whole, rest, trips))
                    });
                }
            }
            self.statement = whole.place;
            if trips == 0 || self.counter >= whole.last_step {
                return self.fill_while(whole.statement, self.endless_loop());
            }
            match self.test(test)? {
                Truth::Known(true) => (rest, trips) = (body, trips - 1),
                holds => {
                    return self.decide(
                        holds,
                        |this| this.unroll_while(whole, body, 0),
                        |_| Ok(()),
                    );
                }
            }
        }
    }

    fn endless_loop(&self) -> Op {
        let at = self.at_statement();
        at.for_loop(at.int(0), at.int(1), at.int(0))
    }

    fn fill_while(&mut self, statement: &'a StmtWhile, op: Op) -> Result<()> {
        let (before, is_certain) = (self.bindings().clone(), self.depth == 0);
        self.inside_loop(op.body(), |this| {
            let header = this.open_loop(&Locals::of_loop(&statement.test, &statement.body).names);
            for flag in [CONTINUED, BROKEN, FINISHED] {
                this.assign_quietly(flag, Value::Bool(false))?;
            }
            let holds = this.test(&statement.test)?;
            let finish = |this: &mut Self| this.assign_quietly(FINISHED, Value::Bool(true));
            this.decide(holds, |this| this.suite(&statement.body), finish)?;
            if !this.end_iteration(&header)? && is_certain {
                return Err(Error::new("this loop never ends")
                    .help("a launch is over only when each of its threads has returned"));
            }
            Ok(())
        })?;
        self.leave_body(&before);
        Ok(())
    }
}
