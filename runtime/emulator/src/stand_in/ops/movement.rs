//! Operations that move values without changing them.

use ndarray::Slice;

use crate::stand_in::error::{Error, Result, require};
use crate::stand_in::values::Values;

pub fn permute(x: &Values, dims: &[usize]) -> Values {
    let view = x.array().view().permuted_axes(dims);
    Values::new(x.kind, view.as_standard_layout().into_owned())
}

pub fn slice(x: &Values, ranges: &[[usize; 3]]) -> Values {
    let view = x.array().slice_each_axis(|axis| {
        let [start, end, step] = ranges[axis.axis.index()];
        Slice::from(start..end).step_by(step as isize)
    });
    Values::new(x.kind, view.as_standard_layout().into_owned())
}

pub fn concat(pieces: &[&Values], dim: usize) -> Result<Values> {
    let shapes: Vec<_> = pieces.iter().map(|piece| piece.shape()).collect();
    let refusal =
        || Error::Invalid(format!("cannot join the shapes {shapes:?} in dimension {dim}"));
    let first = pieces.first().ok_or_else(refusal)?;
    require!(pieces.iter().all(|p| p.kind == first.kind), "the tensors have different data types");
    let others =
        |shape: &[usize]| [shape.get(..dim), shape.get(dim + 1..)].map(|s| s.map(Vec::from));
    if dim >= first.shape().len() || shapes.iter().any(|shape| others(shape) != others(shapes[0])) {
        return Err(refusal());
    }
    let mut shape = first.shape().to_vec();
    shape[dim] = shapes.iter().map(|shape| shape[dim]).sum();
    let runs: usize = shape[..dim].iter().product();
    let mut words = Vec::with_capacity(shape.iter().product());
    for run in 0..runs {
        for piece in pieces {
            let length = piece.words().len() / runs;
            words.extend_from_slice(&piece.words()[run * length..][..length]);
        }
    }
    Values::from_words(first.kind, &shape, words)
}

pub fn pad(x: &Values, widths: &[[usize; 2]], value: &Values) -> Result<Values> {
    let grown =
        x.shape().iter().zip(widths).map(|(extent, [before, after])| before + extent + after);
    let filler = value.kind.number(value.words()[0]);
    let mut words = Values::generate(x.kind, &Vec::from_iter(grown), |_| filler)?.array().clone();
    let mut inside = words.slice_each_axis_mut(|axis| {
        let [before, after] = widths[axis.axis.index()];
        Slice::from(before..axis.len - after)
    });
    inside.assign(x.array());
    Ok(Values::new(x.kind, words))
}
