//! Operations in which one tensor's values are positions in another.

use ndarray::{Axis, Dimension};

use crate::stand_in::error::{Error, Result, require};
use crate::stand_in::values::{Kind, Values};

fn position(index: f64, extent: usize) -> Result<usize> {
    require!((0.0..extent as f64).contains(&index), "index {index} is not below {extent}");
    Ok(index as usize)
}

pub fn take(x: &Values, dim: usize, indices: &Values) -> Result<Values> {
    let positions =
        indices.words().iter().map(|&word| position(indices.kind.number(word), x.shape()[dim]));
    let positions: Vec<usize> = positions.collect::<Result<_>>()?;
    Ok(Values::new(x.kind, x.array().select(Axis(dim), &positions)))
}

/// `index` may be longer than `other` only in the dimension `free`.
fn check_index(index: &Values, other: &Values, free: Option<usize>) -> Result<()> {
    let (ours, theirs) = (index.shape(), other.shape());
    let fits = |dim| Some(dim) == free || ours[dim] <= theirs[dim];
    require!(
        ours.len() == theirs.len() && (0..ours.len()).all(fits),
        "an index of the shape {ours:?} does not fit a tensor of {theirs:?}"
    );
    Ok(())
}

pub fn gather(x: &Values, dim: usize, index: &Values) -> Result<Values> {
    check_index(index, x, Some(dim))?;
    let mut words = index.array().clone();
    for (mut at, word) in words.indexed_iter_mut() {
        at[dim] = position(index.kind.number(*word), x.shape()[dim])?;
        *word = x.array()[at];
    }
    Ok(Values::new(x.kind, words))
}

pub fn scatter(
    x: &Values,
    dim: usize,
    index: &Values,
    from: &Values,
    adds: bool,
) -> Result<Values> {
    check_index(index, x, Some(dim))?;
    check_index(index, from, None)?;
    let mut words = x.array().clone();
    for (mut at, &word) in index.array().indexed_iter() {
        let value = from.kind.number(from.array()[&at]);
        at[dim] = position(index.kind.number(word), x.shape()[dim])?;
        let slot = &mut words[at];
        *slot = x.kind.word(if adds { x.kind.number(*slot) + value } else { value });
    }
    Ok(Values::new(x.kind, words))
}

/// Equal values keep their order. As in torch, a NaN is the largest.
pub fn argsort(x: &Values, dim: usize, descending: bool) -> Values {
    let mut words = x.array().clone();
    for mut lane in words.lanes_mut(Axis(dim)) {
        let mut pairs = Vec::from_iter(lane.iter().map(|&word| x.kind.number(word)).zip(0_u32..));
        pairs.sort_by(|(a, _), (b, _)| {
            let order = a.partial_cmp(b).unwrap_or(a.is_nan().cmp(&b.is_nan()));
            if descending { order.reverse() } else { order }
        });
        lane.iter_mut().zip(pairs).for_each(|(word, (_, place))| *word = place);
    }
    Values::new(Kind::Unsigned, words)
}

/// `coordinates` has one tensor for each dimension of `x` but the last, and each is broadcast over
/// the rows. A row with a negative coordinate is skipped.
pub fn put_rows(x: &Values, rows: &Values, coordinates: &[&Values]) -> Result<Values> {
    let refusal = || {
        let (new, old) = (rows.shape(), x.shape());
        Error::Invalid(format!("rows of the shape {new:?} do not fit a tensor of {old:?}"))
    };
    let (&width, outer) = rows.shape().split_last().ok_or_else(refusal)?;
    if x.shape().get(coordinates.len()..) != Some(&[width]) {
        return Err(refusal());
    }
    let spread = coordinates.iter().map(|each| each.array().broadcast(outer).ok_or_else(refusal));
    let spread: Vec<_> = spread.collect::<Result<_>>()?;
    let mut words = x.words().to_vec();
    for (at, row) in ndarray::indices(outer).into_iter().zip(rows.words().chunks(width.max(1))) {
        let numbers =
            coordinates.iter().zip(&spread).map(|(c, all)| c.kind.number(all[at.slice()]));
        if numbers.clone().any(|number| number < 0.0) {
            continue;
        }
        let mut place = 0;
        for (number, &extent) in numbers.zip(x.shape()) {
            place = place * extent + position(number, extent)?;
        }
        for (slot, &word) in words[place * width..].iter_mut().zip(row) {
            *slot = x.kind.word(rows.kind.number(word));
        }
    }
    Values::from_words(x.kind, x.shape(), words)
}
