//! `for`: a run-time loop over a range, and unrolling for everything else. Also what `while` shares.

use std::collections::HashSet;
use std::rc::Rc;

use ruff_python_ast::{Operator, Stmt, StmtFor};

use super::Evaluator;
use super::conditions::Truth;
use super::control_flow::{
    BROKEN, CONTINUED, FINISHED, RETURNED, has_certainly_left, has_certainly_stayed,
};
use super::interval::{Interval, Linear};
use super::iterators::Cursor;
use super::names::Locals;
use super::ranges::{Indexed, range_items, trips};
use super::value::{Int, Value};
use super::variables::{Bindings, Content};
use crate::diagnostic::{Error, Result};
use crate::dialect::{self, Predicate};
use crate::mlir::{Op, OpName};

/// A `for` that only works out constants is run by the compiler, up to so many trips in all.
const MOST_FOLDED_TRIPS: u64 = 4096;
/// What a `while` inside it counts as.
const TRIPS_OF_A_WHILE: u64 = 32;

/// What undoes a run-time loop that had better be unrolled.
pub struct Attempt<'a> {
    op: Op,
    frame: usize,
    bindings: Bindings<'a>,
    checkpoint: (usize, usize),
}

impl<'a> Evaluator<'a, '_> {
    pub(super) fn for_statement(&mut self, statement: &'a StmtFor) -> Result<()> {
        if statement.is_async {
            return Err(Error::new("`async for` cannot be compiled"));
        }
        let iterable = self.expression(&statement.iter)?;
        let span = self.span(&*statement.iter);
        self.whole_loop(&statement.orelse, |this| {
            if let Value::Range(range) = &iterable {
                return this.range_loop(statement, range, None);
            }
            let cursor = this.iterate(iterable).map_err(|error| error.or_at(span))?;
            if let Some(indexed @ (Indexed::Zip(..) | Indexed::Product(_))) = cursor.indexed()
                && let Some(positions) = this.positions_in(&indexed)?
            {
                return this.range_loop(statement, &positions, Some((&indexed, &cursor)));
            }
            match this.take_range(&cursor).map_err(|error| error.or_at(span))? {
                Some(range) => this.range_loop(statement, &range, None),
                None => this.unroll(statement, &cursor),
            }
        })
    }

    /// Gives a loop flags of its own, and runs its `else` on the paths that did not `break`.
    pub(super) fn whole_loop(
        &mut self,
        otherwise: &'a [Stmt],
        run: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if self.is_in_threads_file() {
            self.outline.loop_lines.insert(self.statement.line());
        }
        let outer_flags =
            [CONTINUED, BROKEN, FINISHED].map(|flag| (flag, self.bindings().remove(flag)));
        // A flag that only one path assigned would be taken to have that value on all.
        self.assign_quietly(CONTINUED, Value::Bool(false))?;
        self.assign_quietly(BROKEN, Value::Bool(false))?;
        run(self)?;
        let is_due = match otherwise {
            [] => Truth::Known(false),
            _ => self.test_flags(&[BROKEN], Predicate::Equal)?,
        };
        for (flag, outer) in outer_flags {
            self.bindings().remove(flag);
            self.bindings().extend(outer.map(|binding| (flag, binding)));
        }
        let run = |this: &mut Self| this.unless_left(|this| this.suite(otherwise));
        match is_due {
            Truth::Known(true) => run(self),
            Truth::Known(false) => Ok(()),
            Truth::Runtime(is_due) => self.branch(self.builder.nowhere(), &is_due, run, |_| Ok(())),
        }
    }

    fn unroll(&mut self, statement: &'a StmtFor, cursor: &Rc<Cursor<'a>>) -> Result<()> {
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

    /// Tries a run-time loop, and unrolls instead if the body needs its variable as a constant, or
    /// makes nothing but constants. With a `source`, the range is of the positions in that.
    fn range_loop(
        &mut self,
        statement: &'a StmtFor,
        range: &[Int; 3],
        source: Option<(&Indexed<'a>, &Rc<Cursor<'a>>)>,
    ) -> Result<()> {
        let Some(counted) = self.start_loop(range)? else { return Ok(()) };
        let attempt = self.attempt(counted.op);
        let outcome = self.fill_loop(statement, counted, source.map(|(indexed, _)| indexed));
        let is_better_unrolled = match &outcome {
            Ok(()) => self.makes_only_constants(&attempt) && self.is_short(attempt.op),
            Err(error) => error.is_cured_by_unrolling(),
        };
        let Some(Ok(items)) = is_better_unrolled.then(|| range_items(range)) else {
            return outcome;
        };
        self.undo(attempt);
        if let Some((_, cursor)) = source {
            return self.unroll(statement, cursor);
        }
        let cursor = self.iterate(Value::tuple(items))?;
        self.unroll(statement, &cursor)
    }

    /// The loop `op` must still be empty.
    pub(super) fn attempt(&mut self, op: Op) -> Attempt<'a> {
        let (frame, checkpoint) = (self.frame, self.definitions.checkpoint());
        Attempt { op, frame, bindings: self.bindings().clone(), checkpoint }
    }

    pub(super) fn undo(&mut self, Attempt { op, frame, bindings, checkpoint }: Attempt<'a>) {
        self.frame = frame;
        *self.bindings() = bindings;
        self.definitions.roll_back(checkpoint);
        op.erase();
    }

    /// Whether a loop does only integer arithmetic, on nothing but constants.
    pub(super) fn makes_only_constants(&self, attempt: &Attempt<'a>) -> bool {
        use OpName::{ArithConstant, BreakIf, Get, Integer, Lookup, Require, ScfFor, Set};
        let ops = attempt.op.walk();
        let is_arithmetic = |op: &Op| match op.name() {
            Set => !dialect::is_sink(*op),
            Get => !dialect::gives_value(*op),
            Integer | Lookup | Require | BreakIf => true,
            _ => matches!(op.dialect(), "arith" | "scf"),
        };
        if !ops.iter().all(is_arithmetic) {
            return false;
        }
        let counters = ops.iter().filter(|op| op.is(ScfFor)).map(|op| op.body().argument(0));
        let own: HashSet<_> = ops.iter().flat_map(|op| op.results()).chain(counters).collect();
        let is_constant = |name| {
            let content = attempt.bindings.get(name).map(|binding| &binding.content);
            matches!(content, Some(Content::Held(value)) if value.is_static())
        };
        ops.iter().flat_map(|op| op.operands()).all(|value| {
            own.contains(&value) || value.definition().is_some_and(|op| op.is(ArithConstant))
        }) && self.definitions.read_from_before(attempt.checkpoint).all(is_constant)
    }

    fn is_short(&self, outermost: Op) -> bool {
        let trips = |op: Op| {
            let counted = op.place().filter(|_| !dialect::is_while(op));
            counted
                .and_then(|place| self.outline.most_trips.get(&place))
                .map_or(TRIPS_OF_A_WHILE, |&n| n)
        };
        let with_outer_loops = |op: Op| {
            let inner =
                op.ancestors().take_while(|&op| op != outermost).filter(|op| op.is(OpName::ScfFor));
            inner.map(trips).fold(trips(outermost), u64::saturating_mul)
        };
        let loops = outermost.find_all(OpName::ScfFor).into_iter();
        loops.map(with_outer_loops).all(|trips| trips <= MOST_FOLDED_TRIPS)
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
        // The loops of a function in another file all have the place of its call.
        let bound = self.outline.most_trips.entry(self.statement).or_default();
        *bound = (most_trips as u64).max(*bound);
        Ok(Some(CountedLoop {
            op: self.at_statement().for_loop(bounds[0], bounds[1], bounds[2]),
            counter: Interval::new(first.low, highest.max(first.low)),
            counts_down_from: countdown.map(|_| start.clone()),
            always_runs: distance.low > 0,
        }))
    }

    fn fill_loop(
        &mut self,
        statement: &'a StmtFor,
        counted: CountedLoop,
        source: Option<&Indexed<'a>>,
    ) -> Result<()> {
        let before = self.bindings().clone();
        let body = counted.op.body();
        self.inside_loop(body, |evaluator| {
            let header =
                evaluator.open_loop(&Locals::of_loop(&statement.target, &statement.body).names);
            let line = std::mem::replace(&mut evaluator.statement, crate::mlir::Place::NOWHERE);
            let mut item = evaluator.runtime_int(body.argument(0), None, counted.counter);
            if let Some(start) = &counted.counts_down_from {
                item = evaluator.arithmetic(Operator::Sub, start, &item)?;
            }
            let item = match source {
                Some(source) => evaluator.item_of(source, &item)?,
                None => Value::Int(item),
            };
            evaluator.bind(&statement.target, item)?;
            evaluator.assign(CONTINUED, Value::Bool(false))?;
            evaluator.assign(BROKEN, Value::Bool(false))?;
            evaluator.statement = line;
            evaluator.suite(&statement.body)?;
            evaluator.end_iteration(&header).map(drop)
        })?;
        self.leave_body(&before);
        if !counted.always_runs {
            let after = self.bindings().clone();
            self.join_paths(&after, &before);
        }
        Ok(())
    }

    /// Ends the body of a run-time loop, and says whether a path leaves the loop here.
    pub(super) fn end_iteration(&mut self, header: &Bindings<'a>) -> Result<bool> {
        self.finish_receives_of_this_body();
        let nowhere = self.builder.nowhere();
        let leaves = match self.test_flags(&[BROKEN, RETURNED, FINISHED], Predicate::NotEqual)? {
            Truth::Known(false) => None,
            Truth::Known(true) => Some(nowhere.bool(true)),
            Truth::Runtime(condition) => Some(condition.value),
        };
        leaves.map(|leaves| nowhere.op(OpName::BreakIf, &[leaves], &[]));
        self.close_loop(header).map(|()| leaves.is_some())
    }
}

struct CountedLoop {
    op: Op,
    counter: Interval,
    counts_down_from: Option<Int>,
    always_runs: bool,
}
