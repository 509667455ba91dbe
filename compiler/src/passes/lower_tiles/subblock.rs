//! Cutting a block into sub-blocks, and finding each tile in its buffer and in DST.

use crate::mlir::{Builder, OpName, Val};
use crate::tile_plan::Slot;
use crate::{dialect, shape};

/// Tiles in a buffer, with the step from one to the next along each dimension of the result.
pub struct View {
    pub buffer: usize,
    pub offset: i64,
    /// 0 along a dimension of extent 1, which so repeats.
    pub strides: Vec<i64>,
}

fn repeating_strides(shape: &[i64]) -> Vec<i64> {
    let strides = shape::strides(shape).into_iter().zip(shape);
    strides.map(|(stride, &extent)| if extent == 1 { 0 } else { stride }).collect()
}

impl View {
    pub fn of_block(block: Val, shape: &[i64]) -> Self {
        let offset = block.op().optional_int("offset").unwrap_or(0);
        Self { buffer: dialect::buffer_of(block), offset, strides: repeating_strides(shape) }
    }

    /// The value must come from a `ttl.load`, `ttl.reshape` or `ttl.repeat`.
    pub fn of(value: Val) -> Self {
        let (op, shape) = (value.op(), value.shape().unwrap_or_default());
        match op.name() {
            OpName::Load => Self::of_block(op.operand(0), &shape),
            OpName::Reshape => {
                Self { strides: repeating_strides(&shape), ..Self::of(op.operand(0)) }
            }
            _ => Self::of(op.operand(0)),
        }
    }

    /// One tile of a buffer, for every tile of the result.
    pub fn constant(buffer: usize, tile: i64) -> Self {
        Self { buffer, offset: tile, strides: Vec::new() }
    }

    /// The stride of the last dimension (`from_end` is 1), or of an earlier one.
    pub fn stride(&self, from_end: usize) -> i64 {
        self.strides.len().checked_sub(from_end).map_or(0, |dim| self.strides[dim])
    }

    /// Stops the result's index from moving along a dimension, and gives its former stride.
    pub fn take_stride(&mut self, from_end: usize) -> i64 {
        let dim = self.strides.len() - from_end;
        std::mem::take(&mut self.strides[dim])
    }
}

/// The part of a block that one DST pass computes.
pub struct Subblock {
    pub rows: i64,
    pub columns: i64,
    /// The pass's loop variables, each with its dimension counted from the end and its step in it.
    origin: Vec<(Val, usize, i64)>,
}

/// One tile of a [`Subblock`].
pub struct Tile<'a> {
    subblock: &'a Subblock,
    row: Option<Val>,
    column: Option<Val>,
}

impl Subblock {
    /// Opens the loops over the largest sub-blocks of at most `room` tiles that divide `shape`.
    pub fn open_passes(at: Builder, shape: &[i64], room: i64) -> (Self, Builder) {
        let rank = shape.len();
        let divisors = |extent: i64| (1..=extent.min(room)).filter(move |n| extent % n == 0);
        let (rows, columns) = divisors(shape[rank - 2])
            .flat_map(|rows| divisors(shape[rank - 1]).map(move |columns| (rows, columns)))
            .filter(|(rows, columns)| rows * columns <= room)
            .max_by_key(|&(rows, columns)| (rows * columns, columns))
            .unwrap_or((1, 1));
        let mut steps = vec![1; rank - 2];
        steps.extend([rows, columns]);
        let passes: Vec<_> = shape.iter().zip(&steps).map(|(extent, step)| extent / step).collect();
        let (at, variables) = at.nested_loops(&passes);
        let origin =
            (0..rank).filter_map(|dim| Some((variables[dim]?, rank - dim, steps[dim]))).collect();
        (Self { rows, columns, origin }, at)
    }

    pub fn corner(&self) -> Tile<'_> {
        Tile { subblock: self, row: None, column: None }
    }

    pub fn each_tile(&self, at: Builder, body: impl FnOnce(Builder, Tile<'_>)) {
        let (at, variables) = at.nested_loops(&[self.rows, self.columns]);
        body(at, Tile { subblock: self, row: variables[0], column: variables[1] });
    }
}

impl Tile<'_> {
    /// A slot's tiles lie side by side, row by row, as `matmul_block` writes them.
    pub fn in_dst(&self, at: Builder, slot: Slot) -> Val {
        let Subblock { rows, columns, .. } = *self.subblock;
        at.affine([(self.row, columns), (self.column, 1)], slot as i64 * rows * columns)
    }

    /// `inner` adds the variables of a step's own loops, each with its stride.
    pub fn in_buffer(&self, at: Builder, view: &View, inner: &[(Option<Val>, i64)]) -> Val {
        let origin = self
            .subblock
            .origin
            .iter()
            .map(|&(pass, dim, step)| (Some(pass), step * view.stride(dim)));
        let within = [(self.row, view.stride(2)), (self.column, view.stride(1))];
        at.affine(origin.chain(within).chain(inner.iter().copied()), view.offset)
    }
}
