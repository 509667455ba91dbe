//! The product of two tiles, where large programs spend most of their time.

use super::{Tile, round_to_bfloat16};

/// A row of a face.
type Row = [f32; 16];
/// Rows of the result that are summed at once. With AVX2 they fill eight registers.
const ROWS: usize = 4;

/// `sum += left @ right`. Products of bfloat16 values are exact in `f32`, so for them the result
/// is the same with and without fused multiply-adds.
#[multiversion::multiversion(targets("x86_64+avx2+fma", "aarch64+neon"))]
pub(super) fn multiply_add(sum: &mut Tile, left: &Tile, right: &Tile, round: bool) {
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
        }
        *rows = totals;
    }
    if round {
        sum.iter_mut().for_each(|value| *value = round_to_bfloat16(*value));
    }
}
