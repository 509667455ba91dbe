//! A node's source registers and DST, and what the unpacker, math and packer do to them.

use super::matrix_op::{Operator, Pool};
use super::precision::{
    BFLOAT16_BITS, FLOAT32_BITS, TF32_BITS, accumulated_in_16_bits, multiplied_bits, truncate,
    truncated,
};
use super::vector_ops::VectorOp;
use super::{Direction, MatrixOp, Source, Tile, matmul, round_to_bfloat16, vectorised};
use crate::format::{TILE_VALUES, face_index};
use crate::{ComputeConfig, DataFormat, MathFidelity};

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
            self.grow(index + 1);
        }
        &mut self.0[index].0
    }

    #[cold]
    fn grow(&mut self, tiles: usize) {
        self.0.resize(tiles, Aligned([0.0; TILE_VALUES]));
    }
}

/// The memory of registers that hold nothing. The nodes take turns with it, so that it is in the
/// host's cache.
#[derive(Default)]
pub(crate) struct SpareTiles(Vec<Tiles>);

impl SpareTiles {
    #[inline(always)]
    fn lend(&mut self, to: &mut Tiles) {
        if to.0.is_empty() {
            *to = self.0.pop().unwrap_or_default();
        }
    }

    #[inline(always)]
    fn take_back(&mut self, from: &mut Tiles) {
        if !from.0.is_empty() {
            self.0.push(std::mem::take(from));
        }
    }
}

#[derive(Default)]
pub(crate) struct Registers {
    /// DST holds 32-bit values; otherwise each result is rounded to bfloat16.
    wide: bool,
    fidelity: MathFidelity,
    /// The two banks that unpack and math take turns with, each with a call's operands in order.
    banks: [Tiles; 2],
    dst: Tiles,
    /// A bit for each DST tile that was written since it was cleared.
    written: u16,
    /// The calls that took a maximum with a scaler of which the hardware drops a part.
    pub misscaled_maxima: Vec<u32>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct UnpackSettings {
    pub format: DataFormat,
    /// Bit 0 swaps the two off-diagonal faces, and bit 1 transposes each face.
    pub transposed: u8,
    /// The bits after the point that reach the operation.
    pub bits: u8,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct MatrixSettings {
    /// Add to what DST holds.
    pub accumulate: bool,
    /// The bits after the point that a row sum keeps from one tile to the next.
    pub row_sum_bits: u8,
    /// Where the call is in the kernel.
    pub call: u32,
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
    pub fn new(config: &ComputeConfig) -> Self {
        Self { wide: config.fp32_dest_acc_en, fidelity: config.math_fidelity, ..Self::default() }
    }

    /// Comes before anything that uses DST.
    #[inline(always)]
    pub fn with_dst(&mut self, spare: &mut SpareTiles) -> &mut Self {
        spare.lend(&mut self.dst);
        self
    }

    /// Math is through with the bank.
    #[inline(always)]
    pub fn free_bank(&mut self, bank: u8, spare: &mut SpareTiles) {
        spare.take_back(&mut self.banks[usize::from(bank)]);
    }

    pub fn unpack(
        &mut self,
        (bank, slot): (u8, u8),
        settings: UnpackSettings,
        bytes: &[u8],
        spare: &mut SpareTiles,
    ) {
        spare.lend(&mut self.banks[usize::from(bank)]);
        let UnpackSettings { format, transposed, bits } = settings;
        let tile = self.banks[usize::from(bank)].at(slot);
        vectorised(
            #[inline(always)]
            || {
                format.decode_faces(bytes, tile);
                if bits < BFLOAT16_BITS || format == DataFormat::Float32 {
                    truncate(tile, bits);
                }
            },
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

    /// Any matrix operation but a matmul.
    pub fn matrix(&mut self, op: MatrixOp, bank: u8, dst: u8, settings: MatrixSettings) {
        let blank = !self.mark_written(dst);
        let out = self.dst.at(dst);
        let bank = &mut self.banks[usize::from(bank)];
        bank.at(1);
        let [Aligned(first), Aligned(second), ..] = &mut bank.0[..] else { return };
        if matches!(op, MatrixOp::Reduce(Pool::Max, _))
            && keep_exponents(second)
            && !self.misscaled_maxima.contains(&settings.call)
        {
            self.misscaled_maxima.push(settings.call);
        }
        let (wide, fidelity) = (self.wide, self.fidelity);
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
                        if !blank && (settings.accumulate || op.multiplies()) {
                            combine(Operator::Add, out, first);
                        } else {
                            *out = *first;
                        }
                    }
                    MatrixOp::Reuse(operator, stands_for) => {
                        if blank {
                            out.fill(0.0);
                        }
                        let bits = multiplied_bits(stands_for, fidelity);
                        truncate(out, if op.multiplies() { bits } else { TF32_BITS });
                        if stands_for == Source::B {
                            std::mem::swap(out, first);
                        }
                        combine(operator, out, first);
                    }
                    MatrixOp::Reduce(pool, direction) => {
                        reduce(out, blank, first, second, pool, direction);
                        if settings.row_sum_bits < FLOAT32_BITS {
                            truncate(out, settings.row_sum_bits);
                        }
                    }
                }
                if !wide {
                    out.iter_mut().for_each(|value| *value = accumulated_in_16_bits(*value));
                }
            },
        );
    }

    /// The bank holds `rows` left operands and then `columns` right ones.
    pub fn matmul(&mut self, bank: u8, first_dst: u8, rows: u8, columns: u8) {
        for dst in first_dst..first_dst + rows * columns {
            self.read(dst);
        }
        let operands = &self.banks[usize::from(bank)].0[..usize::from(rows + columns)];
        let (left, right) = operands.split_at(rows.into());
        let pairs = left.iter().flat_map(|left| right.iter().map(move |right| (&left.0, &right.0)));
        let (sums, wide, fidelity) =
            (&mut self.dst.0[first_dst.into()..], self.wide, self.fidelity);
        vectorised(
            #[inline(always)]
            || {
                let is_finite = operands.iter().all(|tile| is_finite(&tile.0));
                for (Aligned(sum), (left, right)) in sums.iter_mut().zip(pairs) {
                    match (is_finite, wide) {
                        (true, true) => matmul::multiply_add(sum, left, right),
                        (true, false) => matmul::multiply_add_narrow(sum, left, right, fidelity),
                        (false, _) => matmul::multiply_add_unbounded(sum, left, right),
                    }
                }
            },
        );
    }

    pub fn vector(
        &mut self,
        (op, is_approximate): (&VectorOp, bool),
        inputs: [u8; 3],
        dst: u8,
        scalars: [u32; 3],
    ) {
        for &input in &inputs[..op.inputs()] {
            self.read(input);
        }
        self.read(dst);
        let mut result = Aligned([0.0; TILE_VALUES]);
        let tile = |input: usize| &self.dst.0[usize::from(inputs[input.min(op.inputs() - 1)])].0;
        match op.approximation.filter(|_| is_approximate) {
            Some(approximation) => {
                result.0 = tile(0).map(|x| approximation(x, scalars.map(f32::from_bits)))
            }
            None => {
                (op.apply)(&mut result.0, [tile(0), tile(1), tile(2)], scalars.map(f32::from_bits))
            }
        }
        let (out, wide) = (self.dst.at(dst), self.wide);
        let truncates = op.truncates || (is_approximate && op.approximation.is_some());
        vectorised(
            #[inline(always)]
            || {
                *out = result.0;
                match (wide, truncates) {
                    (true, _) => {}
                    (false, true) => truncate(out, BFLOAT16_BITS),
                    (false, false) => {
                        out.iter_mut().for_each(|value| *value = round_to_bfloat16(*value))
                    }
                }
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

    pub fn clear(&mut self, first: u8, tiles: u8, spare: &mut SpareTiles) {
        self.written &= !(((1_u32 << tiles) - 1) << first) as u16;
        if self.written == 0 {
            spare.take_back(&mut self.dst);
        }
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

/// It has no early exit, so that it vectorises.
#[inline(always)]
fn is_finite(tile: &Tile) -> bool {
    let largest = tile.iter().fold(0, |largest, value| largest.max(value.abs().to_bits()));
    largest < f32::INFINITY.to_bits()
}

/// Leaves what a maximum uses of each face's scaler. Returns whether that changed any.
fn keep_exponents(scaler: &mut Tile) -> bool {
    let mut changed = false;
    for factor in scaler.iter_mut().step_by(256) {
        let exponent = truncated(factor.abs(), 0);
        changed |= std::mem::replace(factor, exponent) != exponent;
    }
    changed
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
