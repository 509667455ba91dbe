//! Pipe nets in a thread: callbacks, predicates, sending and receiving.

use std::rc::Rc;

use ruff_python_ast::Operator;

use super::Evaluator;
use super::arguments::Arguments;
use super::conditions::Truth;
use super::interval::Interval;
use super::value::{Block, Int, PipeEnd, Transfer, Value};
use crate::diagnostic::{Error, Result};
use crate::dialect::Predicate;
use crate::mlir::{Attr, OpName, Place, Val};
use crate::nets::{End, Use};
use crate::request::Pipe;

/// A copy from a pipe must not block, so the receiving is done where the program waits for it.
pub struct PendingReceive {
    number: u32,
    block: Block,
    net: usize,
    pipe: Val,
    place: Place,
    depth: u32,
}

impl<'a> Evaluator<'a, '_> {
    fn is_member(&mut self, members: &[bool]) -> Result<Truth> {
        let table: Vec<_> = members.iter().map(|&member| i64::from(member)).collect();
        let node = self.node_number()?;
        let entry = self.lookup(&table, &node)?;
        self.compare_ints(Predicate::NotEqual, &entry, &Int::Known(0))
    }

    fn only_if(&mut self, holds: Truth, run: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        match holds {
            Truth::Known(true) => run(self),
            Truth::Known(false) => Ok(()),
            Truth::Runtime(condition) => {
                self.branch(self.at_statement(), &condition, run, |_| Ok(()))
            }
        }
    }

    pub(super) fn on_active_nodes(
        &mut self,
        thread: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let run = |evaluator: &mut Self| {
            thread(evaluator).map(|()| evaluator.finish_receives_of_this_body())
        };
        match self.shared.active_nodes.clone() {
            Some(active) => self.is_member(&active).and_then(|is| self.only_if(is, run)),
            None => run(self),
        }
    }

    pub(super) fn net_method(
        &mut self,
        net: usize,
        name: &str,
        arguments: Arguments<'a>,
    ) -> Result<Value<'a>> {
        let ends: &[End] = match name {
            "if_src" | "is_src" => &[End::Source],
            "if_dst" | "is_dst" => &[End::Destination],
            _ => &[End::Source, End::Destination],
        };
        if name.starts_with("is_") {
            arguments.bind(name, [], [])?;
            return self.is_member(&self.shared.nets[net].membership(ends)).map(Value::from);
        }
        let ([callback], []) = arguments.bind(name, ["callback|cond_fun"], [])?;
        self.for_each_pipe(net, ends[0], &callback).map(|()| Value::None)
    }

    fn for_each_pipe(&mut self, net: usize, end: End, callback: &Value<'a>) -> Result<()> {
        let table = self.shared.nets[net].by_node(end);
        let call = |evaluator: &mut Self, pipe: Int| {
            let positional = vec![Value::Pipe(PipeEnd { net, end, pipe })];
            evaluator.call(callback, Arguments { positional, keywords: Vec::new() }).map(drop)
        };
        let most = table.first.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap_or(0);
        let node = self.node_number()?;
        if most == 1 {
            // Each node's pipe, or a number past the last.
            let none = self.shared.nets[net].pipes.len() as i64;
            let own =
                |pair: &[i64]| if pair[0] < pair[1] { table.pipes[pair[0] as usize] } else { none };
            let pipe = self.lookup(&table.first.windows(2).map(own).collect::<Vec<_>>(), &node)?;
            let has_pipe = self.compare_ints(Predicate::Less, &pipe, &Int::Known(none))?;
            return self.only_if(has_pipe, |evaluator| call(evaluator, pipe));
        }
        let first = self.lookup(&table.first[..table.first.len() - 1], &node)?;
        let stop = self.lookup(&table.first[1..], &node)?;
        let at = self.at_statement();
        let body = at.for_loop(self.int_value(&first)?, self.int_value(&stop)?, at.int(1)).body();
        self.outline.most_trips.insert(self.statement, most as u64);
        self.branch_depth += 1;
        let outcome = self.inside_loop(body, |evaluator| {
            let position = evaluator.runtime_int(body.argument(0), None, Interval::NATURAL);
            let pipe = evaluator.lookup(&table.pipes, &position)?;
            call(evaluator, pipe)
        });
        self.branch_depth -= 1;
        outcome
    }

    /// `pipe.src` or `pipe.dst`, spelt as the program spelt them.
    pub(super) fn pipe_coordinates(&mut self, end: &PipeEnd, source: bool) -> Result<Value<'a>> {
        let pipes = self.shared.nets[end.net].pipes.clone();
        let rows = self.shared.request.grid[1];
        let corners = |pipe: &Pipe| if source { [pipe.source; 2] } else { [pipe.first, pipe.last] };
        let mut along = |coordinate: &dyn Fn([u32; 2]) -> u32| {
            let column = |corner: usize| -> Vec<i64> {
                pipes.iter().map(|pipe| coordinate(corners(pipe)[corner]).into()).collect()
            };
            let first = self.lookup(&column(0), &end.pipe)?;
            if column(0) == column(1) {
                return Ok(Value::Int(first));
            }
            let last = self.lookup(&column(1), &end.pipe)?;
            let stop = self.arithmetic(Operator::Add, &last, &Int::Known(1))?;
            Ok(Value::Slice(Rc::new([Some(first), Some(stop), None])))
        };
        match pipes.iter().all(|pipe| pipe.linear) {
            true => along(&|[x, y]| x * rows + y),
            false => Ok(Value::tuple([along(&|[x, _]| x)?, along(&|[_, y]| y)?])),
        }
    }

    /// Notes which thread and buffer serve this end of the net.
    fn use_pipe(&mut self, pipe: &PipeEnd, end: End, block: Block) -> Result<Val> {
        let (verb, method) =
            if end == End::Source { ("send", "if_src") } else { ("receive", "if_dst") };
        if pipe.end != end {
            return Err(Error::new(format!(
                "only the callback of `{method}` can {verb} on its pipe"
            )));
        }
        let here = Use { role: self.role, buffer: block.buffer, span: self.span(&self.expression) };
        let net = &mut self.shared.nets[pipe.net];
        let first = *if end == End::Source { &mut net.sender } else { &mut net.receiver }
            .get_or_insert(here);
        if first.role != here.role {
            return Err(Error::new(format!("both data-movement threads {verb} on this pipe net"))
                .related(first.span, "the other one")
                .help("give each thread a net of its own"));
        }
        let block_of = |user: Use| self.shared.buffers[user.buffer].contents();
        let mut users = [net.sender, net.receiver].into_iter().flatten();
        if let Some(other) = users.find(|&other| block_of(other) != block_of(here)) {
            return Err(Error::new(format!(
                "the blocks on this pipe net do not match: this one has {}",
                block_of(here)
            ))
            .related(other.span, format!("this one has {}", block_of(other))));
        }
        self.finish_receives_into(block)?;
        self.int_value(&pipe.pipe)
    }

    pub(super) fn send(&mut self, block: Block, pipe: &PipeEnd) -> Result<Transfer> {
        let index = self.use_pipe(pipe, End::Source, block)?;
        self.at_expression().op(
            OpName::Send,
            &[block.handle, index],
            &[("net", Attr::Int(pipe.net as i64))],
        );
        Ok(Transfer::Write)
    }

    pub(super) fn receive(&mut self, pipe: &PipeEnd, block: Block) -> Result<Transfer> {
        let index = self.use_pipe(pipe, End::Destination, block)?;
        let (number, place, depth) = (self.next_number(), self.place(self.expression), self.depth);
        self.receives.push(PendingReceive {
            number,
            block,
            net: pipe.net,
            pipe: index,
            place,
            depth,
        });
        Ok(Transfer::Receive(number))
    }

    /// Receives what `is_due`, and all that was asked for before it, at `place` or its own.
    fn finish_receives(
        &mut self,
        is_due: impl Fn(&PendingReceive) -> bool,
        place: Option<Place>,
    ) -> Result<()> {
        let Some(last) = self.receives.iter().rposition(is_due) else { return Ok(()) };
        if self.receives[last].depth != self.depth {
            return Err(Error::new("this needs a block that is still on its way through a pipe")
                .help("wait for the copy in the `if` or `for` that started it"));
        }
        let first = self.receives.partition_point(|receive| receive.depth < self.depth);
        for receive in self.receives.drain(first..=last).collect::<Vec<_>>() {
            let place = place.unwrap_or(receive.place);
            self.deferred.insert(receive.place.line(), place.line());
            let attrs = [("net", Attr::Int(receive.net as i64))];
            self.at(place).op(OpName::Receive, &[receive.block.handle, receive.pipe], &attrs);
        }
        Ok(())
    }

    pub(super) fn finish_receive(&mut self, number: u32) -> Result<()> {
        self.finish_receives(|receive| receive.number == number, Some(self.place(self.expression)))
    }

    pub(super) fn finish_receives_into(&mut self, block: Block) -> Result<()> {
        self.finish_receives(|receive| receive.block == block, None)
    }

    pub(super) fn finish_receives_of_this_body(&mut self) {
        let depth = self.depth;
        let finished = self.finish_receives(|receive| receive.depth == depth, None);
        debug_assert!(finished.is_ok(), "only a receive of another depth is refused");
    }
}
