//! `for`: a run-time loop over a range, and unrolling for everything else.

use std::rc::Rc;

use ruff_python_ast::{Operator, StmtFor};

use super::Evaluator;
use super::conditions::Truth;
use super::control_flow::{BROKEN, CONTINUED, RETURNED, has_certainly_left, has_certainly_stayed};
use super::interval::{Interval, Linear};
use super::iterators::Cursor;
use super::names::Locals;
use super::value::{Int, Value};
use crate::diagnostic::{Error, Result};
use crate::dialect::Predicate;
use crate::mlir::{Op, OpName};

/// The most items that a range is unrolled over.
const MOST_UNROLLED: i64 = 1024;

/// The length of `range(0, distance, step)`.
pub fn trips(distance: i64, step: i64) -> i64 {
    (-super::constants::floor_div(distance.saturating_neg(), step)).max(0)
}

pub fn range_items<'a>(range: &[Int; 3]) -> Result<Vec<Value<'a>>> {
    let bound = |index: usize| Value::Int(range[index].clone()).constant_int("this range");
    let (start, stop, step) = (bound(0)?, bound(1)?, bound(2)?);
    match trips(stop.saturating_sub(start), step) {
        count @ ..=MOST_UNROLLED => Ok((0..count).map(|i| (start + i * step).into()).collect()),
        count => Err(Error::new(format!(
            "this range must be unrolled, and its {count} items are more than {MOST_UNROLLED}"
        ))),
    }
}

impl<'a> Evaluator<'a, '_> {
    pub(super) fn for_statement(&mut self, statement: &'a StmtFor) -> Result<()> {
        if statement.is_async || !statement.orelse.is_empty() {
            return Err(Error::new("`async for` and `for … else` cannot be compiled"));
        }
        if self.is_in_threads_file() {
            self.outline.loop_lines.insert(self.statement.line());
        }
        let iterable = self.expression(&statement.iter)?;
        let outer_flags = [CONTINUED, BROKEN].map(|flag| (flag, self.bindings().remove(flag)));
        match iterable {
            Value::Range(range) => self.range_loop(statement, &range)?,
            other => {
                let span = self.span(&*statement.iter);
                let cursor = self.iterate(other).map_err(|error| error.or_at(span))?;
                match self.take_range(&cursor).map_err(|error| error.or_at(span))? {
                    Some(range) => self.range_loop(statement, &range)?,
                    None => self.unroll(statement, &cursor)?,
                }
            }
        }
        for (flag, outer) in outer_flags {
            self.bindings().remove(flag);
            self.bindings().extend(outer.map(|binding| (flag, binding)));
        }
        Ok(())
    }

    fn unroll(&mut self, statement: &'a StmtFor, cursor: &Rc<Cursor<'a>>) -> Result<()> {
        self.assign_quietly(BROKEN, Value::Bool(false))?;
        loop {
            self.assign_quietly(CONTINUED, Value::Bool(false))?;
            if has_certainly_left(self.bindings()) {
                return Ok(());
            }
            // A path that has left must not take the next item, if that would show.
            if !has_certainly_stayed(self.bindings()) && !cursor.is_unobservable() {
                return self.split_rest(cursor)?.iter().try_for_each(|part| {
                    self.assign_quietly(CONTINUED, Value::Bool(false))?;
                    self.unless_left(|rest| rest.nested(|rest| rest.unroll(statement, part)))
                });
            }
            let span = self.span(&*statement.iter);
            let item = self.next_item(cursor).map_err(|error| error.or_at(span))?;
            let Some(item) = item else { return Ok(()) };
            self.unless_left(|evaluator| {
                evaluator.bind(&statement.target, item)?;
                evaluator.suite(&statement.body)
            })?;
        }
    }

    /// Tries a run-time loop, and unrolls instead if the body needs its variable as a constant.
    fn range_loop(&mut self, statement: &'a StmtFor, range: &[Int; 3]) -> Result<()> {
        let Some(counted) = self.start_loop(range)? else { return Ok(()) };
        let (frame, bindings) = (self.frame, self.bindings().clone());
        let (checkpoint, op) = (self.definitions.checkpoint(), counted.op);
        let error = match self.fill_loop(statement, counted) {
            Err(error) if error.is_cured_by_unrolling() => error,
            outcome => return outcome,
        };
        let Ok(items) = range_items(range) else { return Err(error) };
        self.frame = frame;
        *self.bindings() = bindings;
        self.definitions.roll_back(checkpoint);
        op.erase();
        let cursor = self.iterate(Value::tuple(items))?;
        self.unroll(statement, &cursor)
    }

    /// An empty `scf.for` over `range`; `None` if it certainly has no trips.
    fn start_loop(&mut self, [start, stop, step]: &[Int; 3]) -> Result<Option<CountedLoop>> {
        let countdown = step.known().filter(|&step| step < 0);
        let (from, until, by) = match countdown {
            // `scf.for` only counts up, so count the distance from the start.
            Some(step) => {
                let distance = self.arithmetic(Operator::Sub, start, stop)?;
                (Int::Known(0), distance, Int::Known(step.saturating_neg()))
            }
            None => (start.clone(), stop.clone(), step.clone()),
        };
        let positive = Interval::new(1, Interval::ANY.high);
        self.require_within(&by, positive, "the step of a run-time range must be positive")?;
        let (first, last) = (self.interval(&from), self.interval(&until));
        let exact = until.form().plus(&from.form(), -1).as_ref().and_then(Linear::as_constant);
        if exact.is_some_and(|distance| distance <= 0) {
            return Ok(None);
        }
        self.shared.decides_at_run_time |= exact.is_none();
        let bounds = [self.int_value(&from)?, self.int_value(&until)?, self.int_value(&by)?];
        let distance = exact.map_or(last.corners(first, |a, b| a - b), Interval::exactly);
        let most_trips = trips(distance.high, self.interval(&by).low.max(1));
        let highest = match (from.known(), by.known()) {
            (Some(from), Some(by)) => from + (most_trips - 1) * by,
            _ => last.high - 1,
        };
        // The counter goes one step past its last value.
        let room = Interval::ANY.high + 1 - self.interval(&by).high;
        if highest >= room && by.known().is_some() {
            let message = "the range ends too close to the limit of 32-bit integers";
            self.require_within(&until, Interval::new(Interval::ANY.low, room), message)?;
        }
        self.outline.most_trips.insert(self.statement, most_trips as u64);
        Ok(Some(CountedLoop {
            op: self.at_statement().for_loop(bounds[0], bounds[1], bounds[2]),
            counter: Interval::new(first.low, highest.max(first.low)),
            counts_down_from: countdown.map(|_| start.clone()),
            always_runs: distance.low > 0,
        }))
    }

    fn fill_loop(&mut self, statement: &'a StmtFor, counted: CountedLoop) -> Result<()> {
        let before = self.bindings().clone();
        let body = counted.op.body();
        self.inside_loop(body, |evaluator| {
            let header = evaluator.open_loop(&Locals::of_loop(statement).names);
            let line = std::mem::replace(&mut evaluator.statement, crate::mlir::Place::NOWHERE);
            let mut item = evaluator.runtime_int(body.argument(0), None, counted.counter);
            if let Some(start) = &counted.counts_down_from {
                item = evaluator.arithmetic(Operator::Sub, start, &item)?;
            }
            evaluator.bind(&statement.target, Value::Int(item))?;
            evaluator.assign(CONTINUED, Value::Bool(false))?;
            evaluator.assign(BROKEN, Value::Bool(false))?;
            evaluator.statement = line;
            evaluator.suite(&statement.body)?;
            evaluator.finish_receives_of_this_body();
            let nowhere = evaluator.builder.nowhere();
            let leaves = match evaluator.test_flags(&[BROKEN, RETURNED], Predicate::NotEqual)? {
                Truth::Known(false) => None,
                Truth::Known(true) => Some(nowhere.bool(true)),
                Truth::Runtime(condition) => Some(condition.value),
            };
            leaves.map(|leaves| nowhere.op(OpName::BreakIf, &[leaves], &[]));
            evaluator.close_loop(&header)
        })?;
        self.leave_body(&before);
        if !counted.always_runs {
            let after = self.bindings().clone();
            self.join_paths(&after, &before);
        }
        Ok(())
    }
}

struct CountedLoop {
    op: Op,
    counter: Interval,
    counts_down_from: Option<Int>,
    always_runs: bool,
}
