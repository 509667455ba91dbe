//! Copies from a pipe, which must not block. The receiving is done where the program waits for it.
//!
//! A variable holds the pipe of each such copy until it is done, so that it can be waited for on
//! some paths only, as it is after `ttl.wait_any`.

use std::collections::HashMap;

use super::Evaluator;
use super::arguments::Arguments;
use super::interval::Interval;
use super::value::{Block, Int, Transfer, Value};
use crate::diagnostic::{Error, Result};
use crate::dialect::{self, Access, Predicate};
use crate::mlir::{self, Attr, Body, Builder, Op, OpName, Place, Val};
use ruff_python_ast::Operator;

/// What a copy's variable holds once nothing is left to receive.
const DONE: i64 = -1;
/// The kernel has a bit for each.
const MOST_REQUESTS: usize = 32;

#[derive(Default)]
pub struct Receives {
    /// Oldest first.
    pending: Vec<Pending>,
    /// Each copy has its net here, by the copy's number.
    nets: HashMap<u32, usize>,
}

#[derive(Clone, Copy)]
struct Pending {
    number: u32,
    block: Block,
    net: usize,
    known_pipe: Option<i64>,
    /// The pipe, as long as the copy is pending on every path.
    certain_pipe: Option<Val>,
    place: Place,
    /// It is done by the end of this body.
    body: Body,
}

impl Pending {
    /// Python's variables have the other numbers.
    fn variable(self) -> i64 {
        -i64::from(self.number)
    }

    /// A pipe's blocks go to its copies in their order.
    fn may_share_pipe(self, other: Self) -> bool {
        self.net == other.net && self.known_pipe.zip(other.known_pipe).is_none_or(|(a, b)| a == b)
    }
}

impl<'a> Evaluator<'a, '_> {
    pub(super) fn post_receive(
        &mut self,
        net: usize,
        pipe: &Int,
        block: Block,
    ) -> Result<Transfer> {
        let (number, value) = (self.next_number(), self.int_value(pipe)?);
        let receive = Pending {
            number,
            block,
            net,
            known_pipe: pipe.known(),
            certain_pipe: Some(value),
            place: self.place(self.expression),
            body: self.builder.next_op().container(),
        };
        let start = Builder::after(block.handle.op()).nowhere();
        start.set_variable(receive.variable(), start.int(DONE));
        self.at_expression().set_variable(receive.variable(), value);
        self.receives.pending.push(receive);
        self.receives.nets.insert(number, net);
        Ok(Transfer::Receive(number))
    }

    /// Receives the pending copy at `index`, and first those that may be ahead of it in its pipe.
    fn finish_before(&mut self, next: Op, index: usize, place: Option<Place>) {
        let (mut due, mut done) = (vec![self.receives.pending[index]], Vec::new());
        for &earlier in self.receives.pending[..index].iter().rev() {
            due.extend(due.iter().any(|it| it.may_share_pipe(earlier)).then_some(earlier));
        }
        for receive in due.iter().rev() {
            let place = place.unwrap_or(receive.place);
            self.deferred.insert(receive.place.line(), place.line());
            let at = self.at(place).moved_before(next);
            let is_on_every_path = next.container() == receive.body;
            let attrs = [("net", Attr::Int(receive.net as i64))];
            match receive.certain_pipe.filter(|_| is_on_every_path) {
                Some(pipe) => _ = at.op(OpName::Receive, &[receive.block.handle, pipe], &attrs),
                None => {
                    let pipe = at.get_variable(receive.variable(), mlir::int_type());
                    let is_pending = at.compare(Predicate::NotEqual, pipe, at.int(DONE));
                    let at = at.inside(at.branch(is_pending).body());
                    let op = at.op(OpName::Receive, &[receive.block.handle, pipe], &attrs);
                    op.set(dialect::IF_PENDING, Attr::Unit);
                    at.set_variable(receive.variable(), at.int(DONE));
                }
            }
            done.extend(is_on_every_path.then_some(receive.number));
        }
        self.receives.pending.retain(|receive| !done.contains(&receive.number));
        for receive in &mut self.receives.pending {
            if due.iter().any(|other| other.number == receive.number) {
                receive.certain_pipe = None;
            }
        }
    }

    fn position_of(&self, number: u32) -> Option<usize> {
        self.receives.pending.iter().position(|receive| receive.number == number)
    }

    fn pending_where(&self, holds: impl Fn(&Pending) -> bool) -> Vec<Pending> {
        self.receives.pending.iter().copied().filter(holds).collect()
    }

    fn finish_here(&mut self, block: Block, place: Option<Place>) {
        for receive in self.pending_where(|receive| receive.block == block) {
            let Some(index) = self.position_of(receive.number) else { continue };
            self.finish_before(self.builder.next_op(), index, place);
        }
    }

    /// A name that two branches gave two copies stands for both, so this goes by the block.
    pub(super) fn finish_receive(&mut self, number: u32) {
        if let Some(index) = self.position_of(number) {
            let block = self.receives.pending[index].block;
            self.finish_here(block, Some(self.place(self.expression)));
        }
    }

    pub(super) fn finish_receives_into(&mut self, block: Block) {
        self.finish_here(block, None);
    }

    /// The next block at one end of a buffer ends the life of the last.
    pub(super) fn finish_receives_at(&mut self, buffer: usize, access: Access) {
        self.finish_unawaited(|it| (it.block.buffer, it.block.access) == (buffer, access));
    }

    /// A branch leaves the copies into an outer block pending, since a send may have to come first.
    pub(super) fn finish_receives_of_this_body(&mut self) {
        let body = self.builder.next_op().container();
        let branch = body.first().parent().filter(|parent| parent.is(OpName::ScfIf));
        for receive in self.receives.pending.iter_mut().filter(|receive| receive.body == body) {
            if let Some(branch) = branch.filter(|_| receive.block.handle.op().container() != body) {
                (receive.body, receive.certain_pipe) = (branch.container(), None);
            }
        }
        self.finish_unawaited(|receive| receive.body == body);
    }

    fn finish_unawaited(&mut self, is_due: impl Fn(&Pending) -> bool) {
        let mut last: Option<Op> = None;
        for receive in self.pending_where(is_due) {
            let Some(index) = self.position_of(receive.number) else { continue };
            let own = self.place_for_unawaited(receive);
            let later =
                last.filter(|last| last.container() == receive.body && own.is_before(*last));
            let next = *last.insert(later.unwrap_or(own));
            self.finish_before(next, index, None);
        }
    }

    /// The op before which to receive what the program never waits for. Too soon would hold up a
    /// ring's sends, and too late a wait for what is computed from the block.
    fn place_for_unawaited(&self, receive: Pending) -> Op {
        let end = self.builder.next_op().ancestor_in(receive.body);
        let end = end.unwrap_or_else(|| receive.body.terminator());
        let holds = |op: Op, name| !op.find_all(name).is_empty();
        let names_it = |op: &Op| {
            op.walk().iter().any(|inner| inner.optional_int("variable") == Some(receive.variable()))
        };
        let after_block = receive.block.handle.op().following().next();
        let first = after_block.filter(|op| op.container() == receive.body);
        let first = first.unwrap_or_else(|| receive.body.first());
        let ops = std::iter::once(first).chain(first.following());
        let mut ops = Vec::from_iter(ops.take_while(|&op| op != end));
        ops.drain(..ops.iter().rposition(names_it).map_or(0, |last| last + 1));
        match self.role {
            _ if receive.block.handle.op().has(dialect::CHOSEN) => end,
            // The sends will be in another thread.
            None => ops.first().copied().unwrap_or(end),
            Some(_) => {
                let after_sends = ops.rsplit(|&op| holds(op, OpName::Send)).next().unwrap_or(&[]);
                after_sends.iter().copied().find(|&op| holds(op, OpName::Wait)).unwrap_or(end)
            }
        }
    }

    pub(super) fn wait_any(&mut self, arguments: Arguments<'a>) -> Result<Value<'a>> {
        self.require_role(false, "`ttl.wait_any`")?;
        let ([requests], [start]) = arguments.bind("ttl.wait_any", ["requests"], ["start"])?;
        let numbers = self.request_numbers(&requests)?;
        let count = Int::Known(numbers.len() as i64);
        let start = self.to_int(&start.unwrap_or(0.into()), "`start`")?;
        let start = self.arithmetic(Operator::Mod, &start, &count)?;
        let (at, mut operands) = (self.at_expression(), vec![self.int_value(&start)?]);
        for &number in &numbers {
            let Some(index) = self.position_of(number) else {
                operands.push(at.int(DONE));
                continue;
            };
            let (pending, receive) = (&self.receives.pending, self.receives.pending[index]);
            let shares_block =
                |other: &Pending| other.number != number && other.block == receive.block;
            if pending[..index].iter().any(|other| other.may_share_pipe(receive))
                || pending.iter().any(shares_block)
            {
                return Err(Error::new(
                    "`ttl.wait_any` is not supported for a request whose pipe or block has another one pending",
                )
                .help("give each request a pipe and a block of its own, or wait for the other first"));
            }
            receive.block.handle.op().set(dialect::CHOSEN, Attr::Unit);
            operands.push(at.get_variable(receive.variable(), mlir::int_type()));
        }
        let nets = Vec::from_iter(numbers.iter().map(|number| self.receives.nets[number] as i64));
        let chosen =
            at.value(OpName::WaitAny, &operands, &[("nets", Attr::Ints(&nets))], mlir::int_type());
        let any = Interval::new(0, numbers.len() as i64 - 1);
        Ok(Value::ReadyReceive(self.runtime_int(chosen, None, any)))
    }

    fn request_numbers(&mut self, requests: &Value<'a>) -> Result<Vec<u32>> {
        let mut numbers = Vec::new();
        for request in self.items(requests)? {
            let Value::Transfer(Transfer::Receive(number)) = request else {
                return Err(Error::new("`ttl.wait_any` takes only copies from a pipe")
                    .help("each request is what `ttl.copy(pipe, block)` gives"));
            };
            if numbers.contains(&number) {
                return Err(Error::new("`ttl.wait_any` is given the same request twice"));
            }
            numbers.push(number);
        }
        match numbers.len() {
            1..=MOST_REQUESTS => Ok(numbers),
            count => Err(Error::new(format!(
                "`ttl.wait_any` takes from 1 to {MOST_REQUESTS} requests, not {count}"
            ))),
        }
    }
}
