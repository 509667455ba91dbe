//! Matrix products in `f32`, with the leading dimensions broadcast.

use ndarray::linalg::general_mat_mul;
use ndarray::{ArrayView2, ArrayViewMut2, Dimension};

use super::broadcast_shape;
use crate::stand_in::error::{Error, Result, require};
use crate::stand_in::values::{Kind, Values, room_for};

pub fn matmul(a: &Values, b: &Values) -> Result<Values> {
    let (&[ref a_batch @ .., m, k], &[ref b_batch @ .., inner, n]) = (a.shape(), b.shape()) else {
        return Err(Error::Invalid("both tensors must have rank 2 or more".into()));
    };
    require!(a.kind == Kind::Float && b.kind == Kind::Float, "the tensors must hold floats");
    require!(
        k == inner,
        "the width of the first tensor must be the height of the second: {:?} and {:?}",
        a.shape(),
        b.shape()
    );
    let batch = broadcast_shape(&[a_batch, b_batch])?;
    let shape = [&batch[..], &[m, n]].concat();
    let (count, mut words) = room_for(&shape)?;
    words.resize(count, 0);
    let products = words.chunks_mut((m * n).max(1));
    for (position, product) in ndarray::indices(&batch[..]).into_iter().zip(products) {
        let product = ArrayViewMut2::from_shape((m, n), bytemuck::cast_slice_mut(product));
        let (left, right) = (matrix(a, position.slice()), matrix(b, position.slice()));
        general_mat_mul(1.0, &left, &right, 0.0, &mut product.expect("the chunk has that size"));
    }
    Values::from_words(Kind::Float, &shape, words)
}

/// The matrix of `x` at a position in the broadcast batch.
fn matrix<'a>(x: &'a Values, position: &[usize]) -> ArrayView2<'a, f32> {
    let (batch, last) = x.shape().split_at(x.shape().len() - 2);
    let own = batch.iter().zip(&position[position.len() - batch.len()..]);
    let index = own.fold(0, |index, (extent, at)| index * extent + at % extent);
    let words = &x.words()[index * last[0] * last[1]..];
    ArrayView2::from_shape((last[0], last[1]), bytemuck::cast_slice(words))
        .expect("the index lies within the batch")
}
