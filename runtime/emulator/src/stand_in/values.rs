//! One chip's part of a tensor, as plain numbers in row-major order.

use ndarray::{ArrayD, IxDyn};

use super::error::{Error, Result};
use crate::DataFormat;

/// What the 32-bit words of [`Values`] mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Float,
    Signed,
    Unsigned,
}

impl Kind {
    pub fn of(format: DataFormat) -> Self {
        match format {
            DataFormat::Int32 => Kind::Signed,
            _ if format.is_integer() => Kind::Unsigned,
            _ => Kind::Float,
        }
    }

    #[inline(always)]
    pub fn number(self, word: u32) -> f64 {
        match self {
            Kind::Float => f32::from_bits(word).into(),
            Kind::Signed => (word as i32).into(),
            Kind::Unsigned => word.into(),
        }
    }

    /// Integers are cut towards zero, and wrap.
    #[inline(always)]
    pub fn word(self, number: f64) -> u32 {
        if self == Kind::Float { (number as f32).to_bits() } else { number as i64 as u32 }
    }
}

/// Words rather than floats, so that integers keep all their bits.
#[derive(Clone, Debug)]
pub struct Values {
    pub kind: Kind,
    words: ArrayD<u32>,
}

impl Values {
    pub fn new(kind: Kind, words: ArrayD<u32>) -> Self {
        let in_order = words.is_standard_layout();
        Self { kind, words: if in_order { words } else { words.as_standard_layout().into_owned() } }
    }

    pub fn from_words(kind: Kind, shape: &[usize], words: Vec<u32>) -> Result<Self> {
        let count = words.len();
        let words = ArrayD::from_shape_vec(IxDyn(shape), words).map_err(|_| {
            Error::Invalid(format!("{count} values do not make the shape {shape:?}"))
        })?;
        Ok(Self { kind, words })
    }

    /// Makes each value from its position in row-major order.
    pub fn generate(kind: Kind, shape: &[usize], f: impl FnMut(usize) -> f64) -> Result<Self> {
        let (count, mut words) = room_for(shape)?;
        words.extend((0..count).map(f).map(|number| kind.word(number)));
        Self::from_words(kind, shape, words)
    }

    /// A value of rank 0, of the kind that holds it best.
    pub fn scalar(number: f64) -> Self {
        let exact = |kind: &Kind| kind.number(kind.word(number)).to_bits() == number.to_bits();
        let kind = [Kind::Signed, Kind::Unsigned].into_iter().find(exact).unwrap_or(Kind::Float);
        Self { kind, words: ArrayD::from_elem(IxDyn(&[]), kind.word(number)) }
    }

    pub fn shape(&self) -> &[usize] {
        self.words.shape()
    }

    pub fn array(&self) -> &ArrayD<u32> {
        &self.words
    }

    pub fn words(&self) -> &[u32] {
        self.words.as_slice().expect("the constructors keep row-major order")
    }

    pub fn map(&self, kind: Kind, f: impl Fn(f64) -> f64) -> Self {
        Self { kind, words: self.words.mapv(|word| kind.word(f(self.kind.number(word)))) }
    }
}

/// The number of values in a shape and an empty vector with room for them, or an error where
/// running out of the host's memory would abort the process.
pub fn room_for(shape: &[usize]) -> Result<(usize, Vec<u32>)> {
    let mut words = Vec::new();
    match shape.iter().try_fold(1_usize, |count, &extent| count.checked_mul(extent)) {
        Some(count) if words.try_reserve_exact(count).is_ok() => Ok((count, words)),
        _ => Err(Error::Invalid(format!("the shape {shape:?} does not fit in the host's memory"))),
    }
}
