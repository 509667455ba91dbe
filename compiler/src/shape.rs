//! Shapes of blocks and tensors, counted in tiles.

/// Far beyond any L1, and small enough that no size overflows.
const MOST_BLOCK_TILES: i64 = 1 << 16;

/// Whether a block can have this shape.
pub fn is_valid(shape: &[i64]) -> bool {
    let tiles = shape.iter().try_fold(1_i64, |tiles, &extent| tiles.checked_mul(extent));
    shape.len() >= 2
        && shape.iter().all(|&extent| extent > 0)
        && tiles.is_some_and(|tiles| tiles <= MOST_BLOCK_TILES)
}

/// As Python prints a tuple.
pub fn show(shape: &[i64]) -> String {
    let extents: Vec<_> = shape.iter().map(i64::to_string).collect();
    format!("({}{})", extents.join(", "), if shape.len() == 1 { "," } else { "" })
}

/// The step in tiles along each dimension, with the last one varying fastest.
pub fn strides(shape: &[i64]) -> Vec<i64> {
    (0..shape.len()).map(|dim| shape[dim + 1..].iter().product()).collect()
}

/// Whether two shapes differ in nothing but leading extents of 1.
pub fn same_but_for_rank(left: &[i64], right: &[i64]) -> bool {
    let is_one = |extent: &&i64| **extent == 1;
    left.iter().skip_while(is_one).eq(right.iter().skip_while(is_one))
}
