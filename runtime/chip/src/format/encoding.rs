//! The bytes of a tile in memory.
//!
//! A 32x32 tile is stored as four 16x16 faces (top left, top right, bottom left, bottom right),
//! each row by row. The block formats put 64 exponents first, one for each row of a face.
//!
//! ```
//! use ttl_chip::format::{DataFormat, TILE_VALUES};
//!
//! let values: [f32; TILE_VALUES] = std::array::from_fn(|i| (i % 100) as f32);
//! let mut bytes = vec![0; DataFormat::Bfp8.tile_bytes()];
//! DataFormat::Bfp8.encode_tile(&values, &mut bytes);
//! let mut back = [0.0; TILE_VALUES];
//! DataFormat::Bfp8.decode_tile(&bytes, &mut back);
//! assert_eq!(back, values);
//! ```

use super::{DataFormat, EXPONENTS, FACE_ROW, TILE_VALUES};

/// Where the value of a row and column comes in a stored tile.
#[inline(always)]
pub const fn face_index(row: usize, column: usize) -> usize {
    (row / 16 * 2 + column / 16) * 256 + row % 16 * 16 + column % 16
}

/// Rounds to the nearest bfloat16, ties to even.
#[inline(always)]
pub fn to_bfloat16(value: f32) -> u16 {
    let bits = value.to_bits();
    let rounded = bits.wrapping_add(0x7FFF + (bits >> 16 & 1));
    (if value.is_nan() { bits | 0x0040_0000 } else { rounded } >> 16) as u16
}

#[inline(always)]
pub fn from_bfloat16(bits: u16) -> f32 {
    f32::from_bits(u32::from(bits) << 16)
}

impl DataFormat {
    /// Stores a tile given row by row. `bytes` must hold [`tile_bytes`](Self::tile_bytes).
    ///
    /// Integers pass through `f32` here; to keep all 32 bits, place them with [`face_index`].
    pub fn encode_tile(self, rows: &[f32; TILE_VALUES], bytes: &mut [u8]) {
        let mut faces = [0.0; TILE_VALUES];
        for (half, values) in rows.chunks_exact(FACE_ROW).enumerate() {
            faces[face_index(half / 2, half % 2 * FACE_ROW)..][..FACE_ROW].copy_from_slice(values);
        }
        self.encode_faces(&faces, bytes);
    }

    /// The inverse of [`encode_tile`](Self::encode_tile).
    pub fn decode_tile(self, bytes: &[u8], rows: &mut [f32; TILE_VALUES]) {
        let mut faces = [0.0; TILE_VALUES];
        self.decode_faces(bytes, &mut faces);
        for (half, values) in rows.chunks_exact_mut(FACE_ROW).enumerate() {
            values.copy_from_slice(&faces[face_index(half / 2, half % 2 * FACE_ROW)..][..FACE_ROW]);
        }
    }

    /// Stores a tile whose values are already in face order.
    #[inline(always)]
    pub fn encode_faces(self, values: &[f32; TILE_VALUES], bytes: &mut [u8]) {
        match self {
            Self::Float32 => store(values, bytes, f32::to_le_bytes),
            Self::Bfloat16 => store(values, bytes, |value| to_bfloat16(value).to_le_bytes()),
            Self::Int32 => store(values, bytes, |value| (value as i32).to_le_bytes()),
            Self::UInt32 => store(values, bytes, |value| (value as u32).to_le_bytes()),
            Self::UInt16 => store(values, bytes, |value| (value as u16).to_le_bytes()),
            Self::UInt8 => store(values, bytes, |value| [value as u8]),
            Self::Bfp8 => encode_blocks::<7>(values, bytes),
            Self::Bfp4 => encode_blocks::<3>(values, bytes),
        }
    }

    /// The inverse of [`encode_faces`](Self::encode_faces).
    #[inline(always)]
    pub fn decode_faces(self, bytes: &[u8], values: &mut [f32; TILE_VALUES]) {
        match self {
            Self::Float32 => load(bytes, values, f32::from_le_bytes),
            Self::Bfloat16 => load(bytes, values, |b| from_bfloat16(u16::from_le_bytes(b))),
            Self::Int32 => load(bytes, values, |b| i32::from_le_bytes(b) as f32),
            Self::UInt32 => load(bytes, values, |b| u32::from_le_bytes(b) as f32),
            Self::UInt16 => load(bytes, values, |b| u16::from_le_bytes(b).into()),
            Self::UInt8 => load(bytes, values, |[b]| b.into()),
            Self::Bfp8 => decode_blocks::<7>(bytes, values),
            Self::Bfp4 => decode_blocks::<3>(bytes, values),
        }
    }
}

#[inline(always)]
fn store<const N: usize>(
    values: &[f32; TILE_VALUES],
    bytes: &mut [u8],
    f: impl Fn(f32) -> [u8; N],
) {
    for (slot, &value) in bytes[..N * TILE_VALUES].as_chunks_mut().0.iter_mut().zip(values) {
        *slot = f(value);
    }
}

#[inline(always)]
fn load<const N: usize>(bytes: &[u8], values: &mut [f32; TILE_VALUES], f: impl Fn([u8; N]) -> f32) {
    for (&slot, value) in bytes[..N * TILE_VALUES].as_chunks().0.iter().zip(values) {
        *value = f(slot);
    }
}

/// What a magnitude of 1 stands for, in a row with this exponent and `BITS` bits of magnitude.
#[inline(always)]
fn block_step<const BITS: u32>(exponent: u8) -> f64 {
    f64::from_bits((1023 - 127 + 1 + u64::from(exponent) - u64::from(BITS)) << 52)
}

/// Each value is a sign and `BITS` bits of magnitude, scaled by the largest exponent of its row.
#[inline(always)]
fn encode_blocks<const BITS: u32>(values: &[f32; TILE_VALUES], bytes: &mut [u8]) {
    let (exponents, data) = bytes.split_at_mut(EXPONENTS);
    for (row, values) in values.as_chunks::<FACE_ROW>().0.iter().enumerate() {
        let exponent = values.iter().fold(0, |max, value| max.max((value.to_bits() >> 23) as u8));
        exponents[row] = exponent;
        let per_step = 1.0 / block_step::<BITS>(exponent);
        let codes = values.map(|value| {
            let steps = (f64::from(value.abs()) * per_step).round_ties_even();
            let magnitude = steps.min(f64::from((1 << BITS) - 1)) as u8;
            magnitude | u8::from(value < 0.0 && magnitude != 0) << BITS
        });
        if BITS == 7 {
            data[row * 16..][..16].copy_from_slice(&codes);
        } else {
            for (byte, [low, high]) in data[row * 8..][..8].iter_mut().zip(codes.as_chunks().0) {
                *byte = low | high << 4;
            }
        }
    }
}

#[inline(always)]
fn decode_blocks<const BITS: u32>(bytes: &[u8], values: &mut [f32; TILE_VALUES]) {
    let (exponents, data) = bytes.split_at(EXPONENTS);
    for (row, values) in values.as_chunks_mut::<FACE_ROW>().0.iter_mut().enumerate() {
        let step = block_step::<BITS>(exponents[row]) as f32;
        let codes: [u8; FACE_ROW] = if BITS == 7 {
            data.as_chunks().0[row]
        } else {
            std::array::from_fn(|i| data[row * 8 + i / 2] >> (i % 2 * 4) & 15)
        };
        *values = codes.map(|code| {
            let magnitude = f32::from(code & ((1 << BITS) - 1)) * step;
            f32::from_bits(magnitude.to_bits() | u32::from(code >> BITS) << 31)
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn encoded(format: DataFormat, first_row: &[f32]) -> Vec<u8> {
        let mut rows = [0.0; TILE_VALUES];
        rows[..first_row.len()].copy_from_slice(first_row);
        let mut bytes = vec![0; format.tile_bytes()];
        format.encode_tile(&rows, &mut bytes);
        bytes
    }

    #[test]
    fn column_16_starts_the_second_face() {
        let mut row = [0.0; 17];
        row[16] = 1.0;
        assert_eq!(encoded(DataFormat::Bfloat16, &row)[512..514], [0x80, 0x3F]);
    }

    #[test]
    fn bfloat16_rounds_ties_to_even_and_keeps_nan() {
        assert_eq!(to_bfloat16(1.0 + 1.0 / 256.0), 0x3F80);
        assert_eq!(to_bfloat16(1.0 + 3.0 / 256.0), 0x3F82);
        assert!(from_bfloat16(to_bfloat16(f32::from_bits(0x7F80_0001))).is_nan());
    }

    #[test]
    fn a_block_shares_its_largest_exponent() {
        let bytes = encoded(DataFormat::Bfp8, &[4.0, -1.0, 0.01, 7.99]);
        assert_eq!((bytes[0], &bytes[64..68]), (129, &[0x40, 0x90, 0x00, 0x7F][..]));
        let bytes = encoded(DataFormat::Bfp4, &[4.0, -1.0, 0.01, 7.99]);
        assert_eq!((bytes[0], &bytes[64..66]), (129, &[0x94, 0x70][..]));
    }
}
