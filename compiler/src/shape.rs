//! Shapes of blocks and tensors, counted in tiles or in elements.

use ttl_chip::format::TILE_VALUES;

use crate::request::Layout;

/// Far beyond any L1, and small enough that no size overflows.
const MOST_BLOCK_TILES: i64 = 1 << 16;

/// Whether a tiled block can have this shape.
pub fn is_valid(shape: &[i64]) -> bool {
    is_valid_in(Layout::Tile, shape)
}

pub fn is_valid_in(layout: Layout, shape: &[i64]) -> bool {
    let units = shape.iter().try_fold(1_i64, |units, &extent| units.checked_mul(extent));
    let most = MOST_BLOCK_TILES * if layout == Layout::Tile { 1 } else { TILE_VALUES as i64 };
    !shape.is_empty()
        && shape.iter().all(|&extent| extent > 0)
        && units.is_some_and(|units| units <= most)
}

/// The tiles that the compute thread takes a block for, in two or more dimensions.
///
/// The elements of a row-major block lie in their order with no gaps. Work on each element alone
/// does not mind that a tile's order is another.
pub fn in_tiles(layout: Layout, shape: &[i64]) -> Vec<i64> {
    match (layout, shape) {
        (Layout::Tile, &[length]) => vec![1, length],
        (Layout::Tile, _) => shape.to_vec(),
        (Layout::RowMajor, _) => {
            vec![1, (shape.iter().product::<i64>() as usize).div_ceil(TILE_VALUES) as i64]
        }
    }
}

/// Spells a shape as Python prints a tuple.
pub fn show(shape: &[i64]) -> String {
    let extents: Vec<_> = shape.iter().map(i64::to_string).collect();
    format!("({}{})", extents.join(", "), if shape.len() == 1 { "," } else { "" })
}

/// The step along each dimension, with the last one varying fastest.
pub fn strides(shape: &[i64]) -> Vec<i64> {
    (0..shape.len()).map(|dim| shape[dim + 1..].iter().product()).collect()
}

/// Whether two shapes differ in nothing but leading extents of 1.
pub fn same_but_for_rank(left: &[i64], right: &[i64]) -> bool {
    let is_one = |extent: &&i64| **extent == 1;
    left.iter().skip_while(is_one).eq(right.iter().skip_while(is_one))
}
