//! Where the tile units drop bits. Each loss is biased, so that it grows over a long sum.

use super::{Source, Tile};
use crate::MathFidelity;

/// The bits after the point of a float32, of the source registers' TF32, and of a bfloat16.
pub(crate) const FLOAT32_BITS: u8 = 23;
pub(crate) const TF32_BITS: u8 = 10;
pub(crate) const BFLOAT16_BITS: u8 = 7;

/// The bits after the point that the multipliers take of an operand, in all passes together.
pub(crate) fn multiplied_bits(source: Source, fidelity: MathFidelity) -> u8 {
    match (source, fidelity) {
        (Source::A, MathFidelity::LoFi) => 4,
        (Source::A, _) => 9,
        (Source::B, MathFidelity::LoFi | MathFidelity::HiFi2) => 6,
        (Source::B, _) => TF32_BITS,
    }
}

/// Rounds towards zero, as the unpacker and the vector unit's stores do.
#[inline(always)]
pub(super) fn truncated(value: f32, bits: u8) -> f32 {
    f32::from_bits(value.to_bits() & u32::MAX << (FLOAT32_BITS - bits))
}

#[inline(always)]
pub(super) fn truncate(tile: &mut Tile, bits: u8) {
    tile.iter_mut().for_each(|value| *value = truncated(*value, bits));
}

/// How the matrix unit writes a 16-bit DST: it rounds to 10 bits and then to 7, each time with
/// ties away from zero.
#[inline(always)]
pub(super) fn accumulated_in_16_bits(value: f32) -> f32 {
    let rounded = f32::from_bits(value.to_bits().wrapping_add(0x9000) & 0xFFFF_0000);
    if value.is_nan() { f32::NAN } else { rounded }
}
