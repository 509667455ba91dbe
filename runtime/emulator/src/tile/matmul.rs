//! The product of two tiles, where large programs spend most of their time.

use super::precision::{accumulated_in_16_bits, multiplied_bits, truncated};
use super::{Source, Tile};
use crate::MathFidelity;
use crate::format::{TILE_VALUES, face_index};

/// A row of a face.
type Row = [f32; 16];
/// Rows of the result that are summed at once. With AVX2 they fill eight registers.
const ROWS: usize = 4;

/// `sum += left @ right` in a 32-bit DST.
pub(super) fn multiply_add(sum: &mut Tile, left: &Tile, right: &Tile) {
    by_faces::<false>(sum, left, right);
}

/// The same in a 16-bit DST. Each pass is rounded as it is added, so a large sum loses the later
/// passes, which hold the operands' low bits.
#[inline(always)]
pub(super) fn multiply_add_narrow(
    sum: &mut Tile,
    left: &Tile,
    right: &Tile,
    fidelity: MathFidelity,
) {
    let (mut lefts, mut rights) = ([[0.0; TILE_VALUES]; 2], [[0.0; TILE_VALUES]; 2]);
    for (tile, source, [highs, lows]) in
        [(left, Source::B, &mut lefts), (right, Source::A, &mut rights)]
    {
        let bits = multiplied_bits(source, MathFidelity::LoFi);
        for ((&value, high), low) in tile.iter().zip(highs).zip(lows) {
            *high = truncated(value, bits);
            *low = value - *high;
        }
    }
    for pass in 0..fidelity as usize {
        by_faces::<true>(sum, &lefts[pass / 2], &rights[pass % 2]);
    }
}

/// This serves operands that are not all finite. The multipliers make 0 of zero times anything.
#[cold]
pub(super) fn multiply_add_unbounded(sum: &mut Tile, left: &Tile, right: &Tile) {
    for (row, column) in (0..32 * 32).map(|at| (at / 32, at % 32)) {
        let pairs = (0..32).map(|k| (left[face_index(row, k)], right[face_index(k, column)]));
        let products = pairs.filter(|&(a, b)| a != 0.0 && b != 0.0).map(|(a, b)| a * b);
        sum[face_index(row, column)] += products.sum::<f32>();
    }
}

/// The products of what the source registers hold are exact in `f32`, so the result is the same
/// with and without fused multiply-adds.
#[multiversion::multiversion(targets("x86_64+avx2+fma", "aarch64+neon"))]
fn by_faces<const NARROW: bool>(sum: &mut Tile, left: &Tile, right: &Tile) {
    const FUSED: bool =
        multiversion::target::target_cfg_f!(any(target_feature = "fma", target_arch = "aarch64"));
    let (left, right): (&[Row], &[Row]) = (left.as_chunks().0, right.as_chunks().0);
    for (group, rows) in
        sum.as_chunks_mut::<16>().0.as_chunks_mut::<ROWS>().0.iter_mut().enumerate()
    {
        let (face, first_row) = (group * ROWS / 16, group * ROWS % 16);
        let mut totals = *rows;
        for half in 0..2 {
            let left = &left[(face / 2 * 2 + half) * 16 + first_row..][..ROWS];
            let right = &right[(half * 2 + face % 2) * 16..][..16];
            for inner in 0..16 {
                for row in 0..ROWS {
                    let factor = left[row][inner];
                    for column in 0..16 {
                        let (total, value) = (totals[row][column], right[inner][column]);
                        totals[row][column] = if FUSED {
                            factor.mul_add(value, total)
                        } else {
                            factor * value + total
                        };
                    }
                }
            }
            if NARROW {
                for total in totals.as_flattened_mut() {
                    *total = accumulated_in_16_bits(*total);
                }
            }
        }
        *rows = totals;
    }
}
