//! Pipe nets in a thread: callbacks, predicates, sending and receiving.

use std::rc::Rc;

use ruff_python_ast::Operator;

use super::Evaluator;
use super::arguments::Arguments;
use super::conditions::Truth;
use super::interval::Interval;
use super::value::{Block, Int, PipeEnd, Transfer, Value};
use crate::diagnostic::{Error, Result};
use crate::dialect::{self, Predicate};
use crate::mlir::{Attr, Op, OpName};
use crate::nets::End;
use crate::request::Pipe;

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
        if name == "destination_count" {
            arguments.bind(name, [], [])?;
            let firsts = self.shared.nets[net].by_node(End::Destination).first;
            let counts = Vec::from_iter(firsts.windows(2).map(|pair| pair[1] - pair[0]));
            let node = self.node_number()?;
            return self.lookup(&counts, &node).map(Value::Int);
        }
        if name.starts_with("is_") {
            arguments.bind(name, [], [])?;
            return self.is_member(&self.shared.nets[net].membership(ends)).map(Value::from);
        }
        let ([callback], []) = arguments.bind(name, ["callback|cond_fun"], [])?;
        let outer = std::mem::replace(&mut self.is_at_source, ends[0] == End::Source);
        let outcome = self.for_each_pipe(net, ends[0], &callback);
        self.is_at_source = outer;
        outcome.map(|()| Value::None)
    }

    /// Notes on `op` what its thread will be chosen by.
    pub(super) fn note_side(&self, op: Op) {
        if self.is_at_source && self.role.is_none() {
            op.set(dialect::AT_SOURCE, Attr::Unit);
        }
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
    pub(super) fn pipe_coordinates(
        &mut self,
        pipes: &[Pipe],
        index: &Int,
        name: &str,
    ) -> Result<Value<'a>> {
        let rows = self.shared.request.grid[1];
        let end = if name == "src" { End::Source } else { End::Destination };
        let mut along = |coordinate: &dyn Fn([u32; 2]) -> u32| {
            let column = |corner: usize| -> Vec<i64> {
                pipes.iter().map(|pipe| coordinate(pipe.corners(end)[corner]).into()).collect()
            };
            let first = self.entry(&column(0), index)?;
            if column(0) == column(1) {
                return Ok(Value::Int(first));
            }
            let last = self.entry(&column(1), index)?;
            let stop = self.arithmetic(Operator::Add, &last, &Int::Known(1))?;
            Ok(Value::Slice(Rc::new([Some(first), Some(stop), None])))
        };
        match pipes.iter().all(|pipe| pipe.linear) {
            true => along(&|[x, y]| x * rows + y),
            false => Ok(Value::tuple([along(&|[x, _]| x)?, along(&|[_, y]| y)?])),
        }
    }

    fn use_pipe(&mut self, pipe: &Value<'a>, end: End, block: Block) -> Result<PipeEnd> {
        self.finish_receives_into(block);
        let (verb, method) =
            if end == End::Source { ("send", "if_src") } else { ("receive", "if_dst") };
        match pipe {
            Value::BarePipe(bare) => self.end_of(bare, end, block),
            Value::Pipe(given) if given.end == end => Ok(given.clone()),
            _ => Err(Error::new(format!("only the callback of `{method}` can {verb} on its pipe"))),
        }
    }

    pub(super) fn send(&mut self, block: Block, pipe: &Value<'a>) -> Result<Transfer> {
        let PipeEnd { net, pipe, .. } = self.use_pipe(pipe, End::Source, block)?;
        let (operands, attrs) =
            ([block.handle, self.int_value(&pipe)?], [("net", Attr::Int(net as i64))]);
        self.note_side(self.at_expression().op(OpName::Send, &operands, &attrs));
        Ok(Transfer::Write)
    }

    pub(super) fn receive(&mut self, pipe: &Value<'a>, block: Block) -> Result<Transfer> {
        let PipeEnd { net, pipe, .. } = self.use_pipe(pipe, End::Destination, block)?;
        self.post_receive(net, &pipe, block)
    }
}
