//! A node's source registers and DST, and what the unpacker, math and packer do to them.

use super::matrix_op::{Operator, Pool};
use super::vector_ops::VectorOp;
use super::{Direction, MatrixOp, Source, Tile, matmul, round_to_bfloat16, vectorised};
use crate::DataFormat;
use crate::format::{TILE_VALUES, face_index};

/// Keeps vector loads within cache lines.
#[derive(Clone)]
#[repr(align(64))]
struct Aligned(Tile);

/// Tiles that take memory only once they are used.
#[derive(Default)]
struct Tiles(Vec<Aligned>);

impl Tiles {
    #[inline(always)]
    fn at(&mut self, index: u8) -> &mut Tile {
        let index = usize::from(index);
        if self.0.len() <= index {
            self.0.resize(index + 1, Aligned([0.0; TILE_VALUES]));
        }
        &mut self.0[index].0
    }
}

#[derive(Default)]
pub(crate) struct Registers {
    /// DST holds 32-bit values; otherwise each result is rounded to bfloat16.
    wide: bool,
    /// The two banks that unpack and math take turns with, each with a call's operands in order.
    banks: [Tiles; 2],
    dst: Tiles,
    /// A bit for each DST tile that was written since it was cleared.
    written: u16,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct PackSettings {
    pub format: DataFormat,
    /// Add to what L1 holds.
    pub accumulate: bool,
    /// Write zero outside a reduction's result.
    pub mask: Option<Direction>,
}

impl Registers {
    pub fn new(wide: bool) -> Self {
        Self { wide, ..Self::default() }
    }

    /// Bit 0 of `transposed` swaps the two off-diagonal faces, and bit 1 transposes each face.
    pub fn unpack(&mut self, bank: u8, slot: u8, format: DataFormat, bytes: &[u8], transposed: u8) {
        let tile = self.banks[usize::from(bank)].at(slot);
        vectorised(
            #[inline(always)]
            || format.decode_faces(bytes, tile),
        );
        let faces = tile.as_chunks_mut::<256>().0;
        if transposed & 1 != 0 {
            faces.swap(1, 2);
        }
        if transposed & 2 != 0 {
            for face in faces {
                *face = std::array::from_fn(|at| face[at % 16 * 16 + at / 16]);
            }
        }
    }

    /// Any matrix operation but a matmul. `accumulate` is what the init asked for.
    pub fn matrix(&mut self, op: MatrixOp, bank: u8, dst: u8, accumulate: bool) {
        let blank = !self.mark_written(dst);
        let out = self.dst.at(dst);
        let bank = &mut self.banks[usize::from(bank)];
        bank.at(1);
        let [Aligned(first), Aligned(second), ..] = &mut bank.0[..] else { return };
        let wide = self.wide;
        vectorised(
            #[inline(always)]
            || {
                match op {
                    MatrixOp::Copy | MatrixOp::Transpose | MatrixOp::Matmul => *out = *first,
                    MatrixOp::Broadcast(direction) => {
                        broadcast(first, direction);
                        *out = *first;
                    }
                    MatrixOp::Binary(operator, direction) => {
                        if let Some(direction) = direction {
                            broadcast(second, direction);
                        }
                        combine(operator, first, second);
                        // The multiplier has no mode that overwrites.
                        if !blank && (accumulate || op.multiplies()) {
                            combine(Operator::Add, out, first);
                        } else {
                            *out = *first;
                        }
                    }
                    MatrixOp::Reuse(operator, stands_for) => {
                        if blank {
                            out.fill(0.0);
                        }
                        if stands_for == Source::B {
                            std::mem::swap(out, first);
                        }
                        combine(operator, out, first);
                    }
                    MatrixOp::Reduce(pool, direction) => {
                        reduce(out, blank, first, second, pool, direction);
                    }
                }
                narrow(out, wide);
            },
        );
    }

    /// The bank holds `rows` left operands and then `columns` right ones.
    pub fn matmul(&mut self, bank: u8, first_dst: u8, rows: u8, columns: u8) {
        for row in 0..rows {
            for column in 0..columns {
                let dst = first_dst + row * columns + column;
                self.read(dst);
                let operands = &self.banks[usize::from(bank)].0;
                let (left, right) =
                    (&operands[usize::from(row)], &operands[usize::from(rows + column)]);
                matmul::multiply_add(self.dst.at(dst), &left.0, &right.0, !self.wide);
            }
        }
    }

    pub fn vector(&mut self, op: &VectorOp, inputs: [u8; 3], dst: u8, scalars: [u32; 3]) {
        for &input in &inputs[..op.inputs()] {
            self.read(input);
        }
        self.read(dst);
        let mut result = Aligned([0.0; TILE_VALUES]);
        let tile = |input: usize| &self.dst.0[usize::from(inputs[input.min(op.inputs() - 1)])].0;
        (op.apply)(&mut result.0, [tile(0), tile(1), tile(2)], scalars.map(f32::from_bits));
        let (out, wide) = (self.dst.at(dst), self.wide);
        vectorised(
            #[inline(always)]
            || {
                *out = result.0;
                narrow(out, wide);
            },
        );
    }

    pub fn pack(&mut self, dst: u8, settings: PackSettings, bytes: &mut [u8]) {
        let PackSettings { format, accumulate, mask } = settings;
        let tile = self.read(dst);
        vectorised(
            #[inline(always)]
            || {
                if !accumulate && mask.is_none() {
                    return format.encode_faces(tile, bytes);
                }
                let mut values = *tile;
                if let Some(direction) = mask {
                    for (row, column) in
                        places().filter(|&(r, c)| direction.project(r, c) != (r, c))
                    {
                        values[face_index(row, column)] = 0.0;
                    }
                }
                if accumulate {
                    let mut held = [0.0; TILE_VALUES];
                    format.decode_faces(bytes, &mut held);
                    combine(Operator::Add, &mut values, &held);
                }
                format.encode_faces(&values, bytes);
            },
        );
    }

    pub fn clear(&mut self, first: u8, tiles: u8) {
        self.written &= !(((1_u32 << tiles) - 1) << first) as u16;
    }

    /// A cleared tile reads as zeros.
    pub fn read(&mut self, dst: u8) -> &Tile {
        let written = self.mark_written(dst);
        let tile = self.dst.at(dst);
        if !written {
            tile.fill(0.0);
        }
        tile
    }

    /// Returns whether it already was.
    fn mark_written(&mut self, dst: u8) -> bool {
        let before = self.written;
        self.written |= 1 << dst;
        before == self.written
    }
}

fn places() -> impl Iterator<Item = (usize, usize)> {
    (0..TILE_VALUES).map(|at| (at / 32, at % 32))
}

#[inline(always)]
fn narrow(tile: &mut Tile, wide: bool) {
    if !wide {
        tile.iter_mut().for_each(|value| *value = round_to_bfloat16(*value));
    }
}

#[inline(always)]
fn combine(operator: Operator, left: &mut Tile, right: &Tile) {
    let pairs = left.iter_mut().zip(right);
    match operator {
        Operator::Add => pairs.for_each(|(left, right)| *left += right),
        Operator::Subtract => pairs.for_each(|(left, right)| *left -= right),
        Operator::Multiply => pairs.for_each(|(left, right)| *left *= right),
    }
}

#[inline(always)]
fn broadcast(tile: &mut Tile, direction: Direction) {
    for (row, half) in (0..64).map(|at| (at / 2, at % 2 * 16)) {
        let (from_row, from_column) = direction.project(row, half);
        let (from, to) = (face_index(from_row, from_column), face_index(row, half));
        if direction == Direction::Row {
            tile.copy_within(from..from + 16, to);
        } else {
            let value = tile[from];
            tile[to..to + 16].fill(value);
        }
    }
}

/// Folds `values` into the first column, row or value of `out`. Each face is scaled by the first
/// value of the scaler's same face; a reduction to one value goes through the unit, and so is
/// scaled, twice.
#[inline(always)]
fn reduce(out: &mut Tile, blank: bool, values: &Tile, scaler: &Tile, pool: Pool, to: Direction) {
    let (nothing, fold): (f32, fn(f32, f32) -> f32) = match pool {
        Pool::Sum => (0.0, |a, b| a + b),
        Pool::Max => (f32::NEG_INFINITY, f32::max),
    };
    let mut results = [nothing; 32];
    for (at, values) in values.as_chunks::<16>().0.iter().enumerate() {
        let (face, row) = (at / 16, at / 32 * 16 + at % 16);
        let scale = scaler[face * 256];
        if to == Direction::Row {
            for (result, value) in results[face % 2 * 16..].iter_mut().zip(values) {
                *result = fold(*result, value * scale);
            }
        } else {
            results[row] = values.iter().fold(results[row], |all, value| fold(all, value * scale));
        }
    }
    let results = match to {
        Direction::Value => &[results.into_iter().fold(nothing, fold) * scaler[0]][..],
        _ => &results,
    };
    if blank {
        out.fill(0.0);
    }
    for (index, &result) in results.iter().enumerate() {
        let (row, column) = to.project(index, index);
        let place = &mut out[face_index(row, column)];
        *place = if blank { result } else { fold(*place, result) };
    }
}
