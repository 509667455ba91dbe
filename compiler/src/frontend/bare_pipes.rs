//! A `ttl.Pipe` that a copy names itself, outside the callbacks of its net.

use std::rc::Rc;

use ruff_python_ast::Operator;

use super::Evaluator;
use super::interval::Interval;
use super::value::{Block, Int, PipeEnd, Value};
use crate::diagnostic::{Error, Result};
use crate::nets::{End, Net};
use crate::request::Pipe;

/// One of some pipes, as in `pipes[x]`.
pub struct BarePipe {
    pub among: Vec<Pipe>,
    pub index: Int,
}

impl Value<'_> {
    pub fn pipe(pipe: Pipe) -> Self {
        Value::BarePipe(Rc::new(BarePipe { among: vec![pipe], index: Int::Known(0) }))
    }

    pub fn constant_pipe(&self) -> Option<Pipe> {
        let Value::BarePipe(bare) = self else { return None };
        bare.index.known().map(|index| bare.among[index as usize])
    }
}

impl<'a> Evaluator<'a, '_> {
    /// Finds the pipe's net, and makes sure that this node is at `end` of it.
    pub(super) fn end_of(&mut self, bare: &BarePipe, end: End, block: Block) -> Result<PipeEnd> {
        let homes = Vec::from_iter(bare.among.iter().map(|&pipe| self.home_of(pipe, block)));
        let net = homes[0].0;
        if homes.iter().any(|home| home.0 != net) {
            return Err(
                Error::new("pipes that are chosen at run time must be of one net").needs_constant()
            );
        }
        let message = match end {
            End::Source => {
                "only a pipe's source can send on it; guard the copy with `if net.is_src():`"
            }
            End::Destination => {
                "only a pipe's destinations can receive from it; guard the copy with `if net.is_dst():`"
            }
        };
        // A node lies between a pipe's corners by its number, and in a rectangle by its row too.
        let rows = self.shared.request.grid[1];
        let bounds = |pipe: &Pipe| {
            let [first, last] = pipe.corners(end);
            let is_ragged = end == End::Destination && pipe.ragged_rows.is_some();
            let by_row = if is_ragged { [0, rows - 1] } else { [first[1], last[1]] };
            [[first, last].map(|[x, y]| x * rows + y), by_row]
        };
        let allowed = [Interval::NATURAL, Interval::new(Interval::ANY.low, 0)];
        for (way, own) in [self.node_number()?, self.node_coordinate(1)].iter().enumerate() {
            for (side, allowed) in allowed.into_iter().enumerate() {
                let table = bare.among.iter().map(|pipe| i64::from(bounds(pipe)[way][side]));
                let bound = self.entry(&Vec::from_iter(table), &bare.index)?;
                let distance = self.arithmetic(Operator::Sub, own, &bound)?;
                self.require_within(&distance, allowed, message)?;
            }
        }
        let numbers = Vec::from_iter(homes.iter().map(|home| home.1 as i64));
        Ok(PipeEnd { net, end, pipe: self.entry(&numbers, &bare.index)? })
    }

    /// Its net, and its number there. Pipes of no net share one for each kind of block.
    fn home_of(&mut self, pipe: Pipe, block: Block) -> (usize, usize) {
        let nets = &mut self.shared.nets;
        let number_in = |net: &Net| net.pipes.iter().position(|other| pipe.is(other));
        if let Some(home) =
            nets.iter().zip(0..).find_map(|(net, index)| Some((index, number_in(net)?)))
        {
            return home;
        }
        let contents = Some(self.shared.buffers[block.buffer].contents());
        let index = nets.iter().position(|net| net.gathers == contents).unwrap_or_else(|| {
            nets.push(Net { gathers: contents, ..Net::new(&[], self.shared.request.grid) });
            nets.len() - 1
        });
        nets[index].pipes.push(pipe);
        (index, nets[index].pipes.len() - 1)
    }
}
