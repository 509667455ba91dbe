//! The data formats of tiles: their names, sizes and precision.

mod encoding;

pub use self::encoding::{face_index, from_bfloat16, to_bfloat16};

pub const TILE_SIDE: u64 = 32;
pub const TILE_VALUES: usize = (TILE_SIDE * TILE_SIDE) as usize;
const FACE_ROW: usize = 16;
/// In a block format, each row of a face shares one exponent.
const EXPONENTS: usize = TILE_VALUES / FACE_ROW;

/// The discriminants are those of tt-metal's `DataFormat`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DataFormat {
    Float32 = 0,
    Bfloat16 = 5,
    Bfp8 = 6,
    Bfp4 = 7,
    Int32 = 8,
    UInt16 = 9,
    UInt32 = 24,
    UInt8 = 30,
}

/// Data types that reports may name, but that we neither compile nor emulate, with their bits.
const OTHER_TYPES: [(&str, usize); 4] =
    [("float16", 16), ("int16", 16), ("int8", 8), ("fp8_e4m3", 8)];

/// How many bits a value of the data type with this name takes, without any shared exponent.
pub fn value_bits_of(name: &str) -> Option<usize> {
    let other = || OTHER_TYPES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
    DataFormat::from_name(name).map(|format| format.row().2).or_else(|| Some(other()?.1))
}

impl DataFormat {
    const ALL: [Self; 8] = [
        Self::Float32,
        Self::Bfloat16,
        Self::Bfp8,
        Self::Bfp4,
        Self::Int32,
        Self::UInt16,
        Self::UInt32,
        Self::UInt8,
    ];

    /// The name, the short name, the bits of a value, and how many of those are significant.
    #[inline]
    const fn row(self) -> (&'static str, &'static str, usize, Option<u32>) {
        match self {
            Self::Float32 => ("float32", "FP32", 32, Some(24)),
            Self::Bfloat16 => ("bfloat16", "BF16", 16, Some(8)),
            Self::Bfp8 => ("bfloat8_b", "BFP8", 8, Some(7)),
            Self::Bfp4 => ("bfloat4_b", "BFP4", 4, Some(3)),
            Self::Int32 => ("int32", "INT32", 32, None),
            Self::UInt16 => ("uint16", "UINT16", 16, None),
            Self::UInt32 => ("uint32", "UINT32", 32, None),
            Self::UInt8 => ("uint8", "UINT8", 8, None),
        }
    }

    /// The name of the data type in `ttnn`.
    pub fn name(self) -> &'static str {
        self.row().0
    }

    /// Any letter case will do, since reports write the names in capitals.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|format| format.name().eq_ignore_ascii_case(name))
    }

    /// The name in tables, such as `BF16`.
    pub fn short_name(self) -> &'static str {
        self.row().1
    }

    /// The bits of the significand, with the leading one. Integers have none.
    #[inline]
    pub fn significant_bits(self) -> Option<u32> {
        self.row().3
    }

    #[inline]
    pub fn is_integer(self) -> bool {
        self.significant_bits().is_none()
    }

    /// Whether this is a block format, which exists only as tiles.
    #[inline]
    pub fn shares_exponents(self) -> bool {
        matches!(self, Self::Bfp8 | Self::Bfp4)
    }

    /// This is `None` for the block formats.
    #[inline]
    pub fn value_bytes(self) -> Option<usize> {
        (!self.shares_exponents()).then_some(self.row().2 / 8)
    }

    #[inline]
    pub fn tile_bytes(self) -> usize {
        self.row().2 * TILE_VALUES / 8 + if self.shares_exponents() { EXPONENTS } else { 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tiles_have_the_sizes_of_tt_metal() {
        let sizes = DataFormat::ALL.map(DataFormat::tile_bytes);
        assert_eq!(sizes, [4096, 2048, 1088, 576, 4096, 2048, 4096, 1024]);
    }

    #[test]
    fn a_type_that_only_reports_name_has_a_size_but_no_format() {
        let bits = ["BFLOAT4_B", "FP8_E4M3", "INVALID"].map(value_bits_of);
        assert_eq!(bits, [Some(4), Some(8), None]);
        assert_eq!(DataFormat::from_name("fp8_e4m3"), None);
    }
}
