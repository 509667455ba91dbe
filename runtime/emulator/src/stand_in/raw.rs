//! Values as the bytes of a contiguous torch, numpy or `array` array.

use serde::Deserialize;

use super::error::Result;
use super::values::{Kind, Values};
use crate::format::to_bfloat16;

/// An element type, by its name in torch and numpy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Element {
    Bfloat16,
    Float32,
    Float64,
    Int32,
    Int64,
    Uint8,
    Uint16,
    Uint32,
}

/// The wide elements are narrowed straight to `wanted`, so that they are rounded once.
pub fn decode(bytes: &[u8], element: Element, shape: &[usize], wanted: Kind) -> Result<Values> {
    fn each<const N: usize>(bytes: &[u8], word: impl Fn([u8; N]) -> u32) -> Vec<u32> {
        bytes.as_chunks().0.iter().map(|&chunk| word(chunk)).collect()
    }
    let half = |bytes| u32::from(u16::from_le_bytes(bytes));
    let (kind, words) = match element {
        Element::Bfloat16 => (Kind::Float, each(bytes, |b| half(b) << 16)),
        Element::Float32 => (Kind::Float, each(bytes, u32::from_le_bytes)),
        Element::Float64 => (wanted, each(bytes, |b| wanted.word(f64::from_le_bytes(b)))),
        Element::Int32 => (Kind::Signed, each(bytes, u32::from_le_bytes)),
        Element::Int64 => (wanted, each(bytes, |b| wanted.word(i64::from_le_bytes(b) as f64))),
        Element::Uint8 => (Kind::Unsigned, each(bytes, |[b]| b.into())),
        Element::Uint16 => (Kind::Unsigned, each(bytes, half)),
        Element::Uint32 => (Kind::Unsigned, each(bytes, u32::from_le_bytes)),
    };
    Values::from_words(kind, shape, words)
}

pub fn encode(values: &Values, element: Element) -> Vec<u8> {
    fn each<const N: usize>(values: &Values, bytes: impl Fn(f64) -> [u8; N]) -> Vec<u8> {
        let chunks = values.words().iter().map(|&word| bytes(values.kind.number(word)));
        chunks.collect::<Vec<_>>().into_flattened()
    }
    match element {
        Element::Bfloat16 => each(values, |n| to_bfloat16(n as f32).to_le_bytes()),
        Element::Float32 => each(values, |n| (n as f32).to_le_bytes()),
        Element::Float64 => each(values, f64::to_le_bytes),
        Element::Int32 | Element::Uint32 => each(values, |n| (n as i64 as u32).to_le_bytes()),
        Element::Int64 => each(values, |n| (n as i64).to_le_bytes()),
        Element::Uint8 => each(values, |n| [n as u8]),
        Element::Uint16 => each(values, |n| (n as u16).to_le_bytes()),
    }
}
