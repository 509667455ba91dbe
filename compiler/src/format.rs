//! The data formats of tiles.

use crate::diagnostic::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    Float32,
    Bfloat16,
    Bfp8,
    Bfp4,
    Int32,
    Uint32,
    Uint16,
}

/// Each format with its name in `ttnn` and the bytes of a tile.
const FORMATS: [(Format, &str, u64); 7] = [
    (Format::Float32, "float32", 4096),
    (Format::Bfloat16, "bfloat16", 2048),
    (Format::Bfp8, "bfloat8_b", 1088),
    (Format::Bfp4, "bfloat4_b", 576),
    (Format::Int32, "int32", 4096),
    (Format::Uint32, "uint32", 4096),
    (Format::Uint16, "uint16", 2048),
];

impl Format {
    pub fn named(name: &str) -> Result<Self> {
        let found = FORMATS.iter().find(|(_, known, _)| known.eq_ignore_ascii_case(name));
        found.map(|&(format, ..)| format).ok_or_else(|| {
            Error::new(format!("the data type {name} is not supported"))
                .help("use bfloat16, float32, bfloat8_b or bfloat4_b")
        })
    }

    pub fn name(self) -> &'static str {
        FORMATS[self as usize].1
    }

    pub fn tile_bytes(self) -> u64 {
        FORMATS[self as usize].2
    }

    /// Integer tiles can be copied, but not computed with.
    pub fn is_integer(self) -> bool {
        matches!(self, Format::Int32 | Format::Uint32 | Format::Uint16)
    }

    /// The packer cannot add to tiles whose values share exponents.
    pub fn shares_exponents(self) -> bool {
        matches!(self, Format::Bfp8 | Format::Bfp4)
    }
}
