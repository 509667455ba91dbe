//! How a tensor's shape is cut into pages, and to which banks the pages go.

use serde::Deserialize;

use super::error::{Result, require};
use crate::{DataFormat, Node, NodeRange, Placement, Sharding};

pub const TILE: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Layout {
    RowMajor,
    Tile,
}

/// A `ttnn.MemoryConfig`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Memory {
    Dram,
    L1,
    Sharded(ShardSpec),
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct ShardSpec {
    strategy: Strategy,
    grid: Vec<Corners>,
    /// The height and width of a shard, in values.
    shape: [usize; 2],
    column_major: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Strategy {
    Height,
    Width,
    Block,
}

/// A `ttnn.CoreRange`: x and y of its start, then of its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub struct Corners([u32; 4]);

impl From<Corners> for NodeRange {
    fn from(Corners([x0, y0, x1, y1]): Corners) -> Self {
        NodeRange { start: Node { x: x0, y: y0 }, end: Node { x: x1, y: y1 } }
    }
}

/// A tensor seen as a stack of matrices, cut into pages that are numbered row by row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Paging {
    pub shape: Vec<usize>,
    pub format: DataFormat,
    pub layout: Layout,
    /// The values in one row of a page.
    pub page_width: usize,
}

impl Paging {
    pub fn new(
        shape: &[usize],
        format: DataFormat,
        layout: Layout,
        memory: Option<&Memory>,
    ) -> Result<Self> {
        require!(
            layout == Layout::Tile || format.value_bytes().is_some(),
            "{} exists only in TILE_LAYOUT",
            format.name()
        );
        let pages = shape.iter().try_fold(1_u64, |n, &extent| n.checked_mul(extent as u64));
        require!(pages.is_some_and(|n| n < 1 << 42), "the shape {shape:?} is too large");
        let page_width = match (layout, memory) {
            (Layout::Tile, _) => TILE,
            (_, Some(Memory::Sharded(spec))) => spec.shape[1],
            _ => shape.last().copied().unwrap_or(1),
        };
        Ok(Self { shape: shape.to_vec(), format, layout, page_width: page_width.max(1) })
    }

    /// The number of matrices, and the rows and columns of each.
    pub fn matrices(&self) -> (usize, usize, usize) {
        match self.shape[..] {
            [] => (1, 1, 1),
            [columns] => (1, 1, columns),
            [ref batch @ .., rows, columns] => (batch.iter().product(), rows, columns),
        }
    }

    pub fn page_height(&self) -> usize {
        if self.layout == Layout::Tile { TILE } else { 1 }
    }

    /// The rows and columns of pages.
    pub fn grid(&self) -> [usize; 2] {
        let (count, rows, columns) = self.matrices();
        [count * rows.div_ceil(self.page_height()), columns.div_ceil(self.page_width)]
    }

    pub fn pages(&self) -> usize {
        self.grid().iter().product()
    }

    pub fn page_bytes(&self) -> usize {
        match (self.layout, self.format.value_bytes()) {
            (Layout::RowMajor, Some(bytes)) => bytes * self.page_width,
            _ => self.format.tile_bytes(),
        }
    }

    /// Whether both put each value, counted in row-major order, at the same place.
    pub fn is_alike(&self, other: &Self) -> bool {
        let (count, rows, columns) = self.matrices();
        let (other_count, other_rows, other_columns) = other.matrices();
        let unpadded = |rows: usize| rows.is_multiple_of(self.page_height());
        (count * rows, columns) == (other_count * other_rows, other_columns)
            && (rows == other_rows || unpadded(rows) && unpadded(other_rows))
    }

    /// `grid` is the device's columns and rows.
    pub fn placement(&self, memory: &Memory, grid: (u32, u32)) -> Result<Placement> {
        Ok(match memory {
            Memory::Dram => Placement::InterleavedDram,
            Memory::L1 => Placement::InterleavedL1,
            Memory::Sharded(spec) => Placement::ShardedL1(self.sharding(spec, grid)?),
        })
    }

    fn sharding(&self, spec: &ShardSpec, (columns, rows): (u32, u32)) -> Result<Sharding> {
        let [height, width] = spec.shape;
        let page = [self.page_height(), self.page_width];
        require!(
            height * width > 0 && height.is_multiple_of(page[0]) && width.is_multiple_of(page[1]),
            "the shard shape {:?} is not a whole number of pages of {page:?}",
            spec.shape
        );
        let ranges: Vec<NodeRange> = spec.grid.iter().map(|&corners| corners.into()).collect();
        require!(
            !ranges.is_empty() && ranges.iter().all(|r| r.end.x < columns && r.end.y < rows),
            "the shard grid is empty, or larger than the device's {columns}x{rows} nodes"
        );
        let (tensor, shard) = (self.grid(), [height / page[0], width / page[1]]);
        let shards = [0, 1].map(|axis| tensor[axis].div_ceil(shard[axis]));
        let nodes = spec.nodes(&ranges, shards)?;
        let narrow = |extents: &[usize]| extents.iter().map(|&extent| extent as u32).collect();
        // Shards of whole rows are runs of pages, which tt-metal describes with rank 1.
        let (tensor_shape, shard_shape) = if tensor[1] == shard[1] {
            (narrow(&[tensor[0] * tensor[1]]), narrow(&[shard[0] * shard[1]]))
        } else {
            (narrow(&tensor), narrow(&shard))
        };
        Ok(Sharding { tensor_shape, shard_shape, nodes })
    }
}

impl ShardSpec {
    /// The node of each shard, for `down` by `across` shards.
    fn nodes(&self, ranges: &[NodeRange], [down, across]: [usize; 2]) -> Result<Vec<Node>> {
        let mut nodes = Vec::new();
        for range in ranges {
            let first = nodes.len();
            nodes.extend(range.nodes());
            if self.column_major {
                nodes[first..].sort();
            }
        }
        let (shape, count) = (self.shape, nodes.len());
        let fits = match self.strategy {
            Strategy::Height => across <= 1 && down <= count,
            Strategy::Width => down <= 1 && across <= count,
            Strategy::Block => {
                let corner = nodes.iter().min().copied().unwrap_or_default();
                let node_of = |shard: usize| {
                    let (row, column) = ((shard / across) as u32, (shard % across) as u32);
                    let (x, y) = if self.column_major { (row, column) } else { (column, row) };
                    Node { x: corner.x + x, y: corner.y + y }
                };
                let used: Vec<Node> = (0..(down * across).min(count + 1)).map(node_of).collect();
                let fits = used.iter().all(|node| nodes.contains(node));
                nodes = used;
                fits
            }
        };
        require!(
            fits && !nodes.is_empty(),
            "shards of {shape:?} cut the tensor into {down}x{across} pieces, which {:?} sharding \
             cannot put on this grid of {count} nodes",
            self.strategy
        );
        Ok(nodes)
    }
}
