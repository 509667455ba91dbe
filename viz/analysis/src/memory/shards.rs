//! Which part of a sharded tensor each core holds, worked out from its shard spec.

use std::ops::Range;

use serde::Serialize;
use ts_rs::TS;
use ttl_chip::LogicalCoord;
use ttl_chip::format::TILE_SIDE;

use super::{CoreRange, MemoryLayout, ShardSpec, TensorSpec};

/// This is several times what any chip has, and bounds the work on a damaged spec.
const MOST_CORES: usize = 1024;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct Sharding {
    /// Rows and columns of the tensor as it is stored: its leading dimensions stacked, and padded
    /// to whole tiles. `None` if the spec does not say how it is cut.
    pub extent: Option<[u64; 2]>,
    /// Every core of the spec's grid, in the order in which they get shards.
    pub shards: Vec<Shard>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct Shard {
    pub core: LogicalCoord,
    /// Rows and columns. `None` on a core for which nothing is left, or without an `extent`.
    pub part: Option<[Range<u64>; 2]>,
}

impl TensorSpec {
    pub fn sharding(&self) -> Option<Sharding> {
        let config = self.memory_config.as_ref()?;
        let spec = config.shard_spec.as_ref()?;
        let cores = cores_in_order(spec);
        let cut = self
            .extent()
            .zip(config.layout)
            .and_then(|(extent, layout)| Some((extent, cut(extent, layout, spec, &cores)?)));
        let (extent, parts) = cut.unzip();
        let parts = parts.into_iter().flatten().chain(std::iter::repeat(None));
        let shards = cores.into_iter().zip(parts).map(|(core, part)| Shard { core, part });
        Some(Sharding { extent, shards: shards.collect() })
    }

    pub(super) fn extent(&self) -> Option<[u64; 2]> {
        let sizes = self.shape.trim_matches(['[', ']']).split(',');
        let mut sizes: Vec<u64> = sizes.map(|n| n.trim().parse().ok()).collect::<Option<_>>()?;
        let unit = if self.layout == "TILE" { TILE_SIDE } else { 1 };
        let mut padded = || sizes.pop().unwrap_or(1).checked_next_multiple_of(unit);
        let (columns, rows) = (padded()?, padded()?);
        Some([sizes.into_iter().try_fold(rows, u64::checked_mul)?, columns])
    }
}

fn cores_in_order(spec: &ShardSpec) -> Vec<LogicalCoord> {
    let of_range = |&CoreRange { start, end }: &CoreRange| {
        let (across, down) = (end.x - start.x + 1, end.y - start.y + 1);
        let mut cores = Vec::from_iter(
            (0..down).flat_map(|y| (0..across).map(move |x| (start.x + x, start.y + y))),
        );
        if spec.column_major {
            cores.sort_unstable();
        }
        cores.into_iter().map(|(x, y)| LogicalCoord { x, y })
    };
    spec.grid.0.iter().flat_map(of_range).take(MOST_CORES).collect()
}

/// Each core's part, or `None` if the shards would not cover the tensor, one to a core.
fn cut(
    [rows, columns]: [u64; 2],
    layout: MemoryLayout,
    spec: &ShardSpec,
    cores: &[LogicalCoord],
) -> Option<Vec<Option<[Range<u64>; 2]>>> {
    let &[height @ 1..=u64::MAX, width @ 1..=u64::MAX] = &spec.shape[..] else { return None };
    let corner = cores.first()?;
    let position = |(index, core): (u64, &LogicalCoord)| {
        let [x, y] = [(core.x, corner.x), (core.y, corner.y)].map(|(at, from)| at.abs_diff(from));
        match layout {
            MemoryLayout::HeightSharded => Some([index, 0]),
            MemoryLayout::WidthSharded => Some([0, index]),
            MemoryLayout::BlockSharded if spec.column_major => Some([x, y].map(u64::from)),
            MemoryLayout::BlockSharded => Some([y, x].map(u64::from)),
            _ => None,
        }
    };
    let stretch = |index: u64, size: u64, all: u64| {
        let start = index.checked_mul(size).filter(|&start| start < all)?;
        Some(start..start.saturating_add(size).min(all))
    };
    let part = |[down, across]: [u64; 2]| {
        Some([stretch(down, height, rows)?, stretch(across, width, columns)?])
    };
    let parts: Vec<_> =
        (0..).zip(cores).map(|core| position(core).map(part)).collect::<Option<_>>()?;
    let needed = rows.div_ceil(height).checked_mul(columns.div_ceil(width))?;
    (parts.iter().flatten().count() as u64 == needed).then_some(parts)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::MemoryConfig;

    /// For each core of (0,0)-(1,2), row by row: where its part begins.
    fn origins(shape: &str, layout: &str, shard: &str, order: &str) -> Vec<Option<[u64; 2]>> {
        let memory_config = MemoryConfig::parse(&format!(
            "MemoryConfig(memory_layout={layout}_SHARDED,buffer_type=L1,shard_spec=ShardSpec(\
             grid={{[(x=0,y=0) - (x=1,y=2)]}},shape={{{shard}}},orientation={order}_MAJOR))"
        ));
        let (shape, layout) = (shape.to_owned(), "TILE".to_owned());
        let spec = TensorSpec { shape, layout, memory_config, ..TensorSpec::default() };
        let mut shards = spec.sharding().unwrap().shards;
        shards.sort_by_key(|shard| (shard.core.y, shard.core.x));
        shards.into_iter().map(|shard| shard.part.map(|part| part.map(|at| at.start))).collect()
    }

    #[test]
    fn each_layout_deals_its_shards_in_the_order_of_its_orientation() {
        // Five padded tiles, one above the other.
        let rows = [Some(0), Some(96), Some(32), Some(128), Some(64), None];
        assert_eq!(origins("[5, 1, 32]", "HEIGHT", "32, 32", "COL"), rows.map(|r| Some([r?, 0])));
        let blocks = [[0, 0], [0, 32], [32, 0], [32, 32], [64, 0], [64, 32]];
        assert_eq!(origins("[96, 64]", "BLOCK", "32, 32", "ROW"), blocks.map(Some));
        assert_eq!(
            origins("[64, 96]", "BLOCK", "32, 32", "COL"),
            blocks.map(|[y, x]| Some([x, y]))
        );
    }

    #[test]
    fn shards_that_do_not_cover_the_tensor_say_nothing() {
        assert_eq!(origins("[32, 224]", "WIDTH", "32, 32", "ROW"), [None; 6]);
        assert_eq!(origins("[32, 32]", "WIDTH", "0, 32", "ROW"), [None; 6]);
    }
}
