//! The data formats that kernels may use.

pub use ttl_chip::DataFormat as Format;

use crate::diagnostic::{Error, Result};

/// The format of the data type that has this name in `ttnn`.
pub fn named(name: &str) -> Result<Format> {
    Format::from_name(name).ok_or_else(|| {
        Error::new(format!("the data type {name} is not supported"))
            .help("use bfloat16, float32, bfloat8_b or bfloat4_b")
    })
}

pub fn nearest_bfloat16(x: f32) -> f32 {
    let bits = x.to_bits();
    if x.is_nan() { x } else { f32::from_bits((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF_0000) }
}
