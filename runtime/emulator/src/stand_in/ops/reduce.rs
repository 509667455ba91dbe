//! Reductions, accumulated in `f64`.

use ndarray::Axis;
use serde::Deserialize;

use super::movement::permute;
use crate::stand_in::error::{Result, require};
use crate::stand_in::values::{Kind, Values};

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reduction {
    Sum,
    Prod,
    Mean,
    Max,
    Min,
    /// The position of the first of the largest values.
    Argmax,
}

impl Reduction {
    /// With `keep`, the reduced dimensions stay, with an extent of 1.
    pub fn over(self, x: &Values, dims: &[usize], keep: bool, kind: Kind) -> Result<Values> {
        let all = 0..x.shape().len();
        let (reduced, others): (Vec<_>, Vec<_>) = all.clone().partition(|dim| dims.contains(dim));
        let length: usize = reduced.iter().map(|&dim| x.shape()[dim]).product();
        require!(length > 0, "a dimension to reduce is empty");
        let rows = permute(x, &[others, reduced].concat());
        let extent =
            |dim| if dims.contains(&dim) { keep.then_some(1) } else { Some(x.shape()[dim]) };
        let shape: Vec<usize> = all.filter_map(extent).collect();
        Values::generate(kind, &shape, |row| {
            let words = &rows.words()[row * length..][..length];
            self.of(words.iter().map(|&word| x.kind.number(word)))
        })
    }

    fn of(self, numbers: impl ExactSizeIterator<Item = f64>) -> f64 {
        let count = numbers.len() as f64;
        // As in torch, a NaN wins.
        let beats = |new: f64, old: f64| new > old || new.is_nan() && !old.is_nan();
        let largest = |a: (usize, f64), b: (usize, f64)| if beats(b.1, a.1) { b } else { a };
        let least = (0, f64::NEG_INFINITY);
        match self {
            Self::Sum => numbers.sum(),
            Self::Prod => numbers.product(),
            Self::Mean => numbers.sum::<f64>() / count,
            Self::Max => numbers.enumerate().fold(least, largest).1,
            Self::Min => -numbers.map(|number| -number).enumerate().fold(least, largest).1,
            Self::Argmax => numbers.enumerate().fold(least, largest).0 as f64,
        }
    }
}

pub fn cumsum(x: &Values, dim: usize, kind: Kind) -> Values {
    let mut words = x.array().clone();
    for lane in words.lanes_mut(Axis(dim)) {
        let mut total = 0.0;
        for word in lane {
            total += x.kind.number(*word);
            *word = kind.word(total);
        }
    }
    Values::new(kind, words)
}
