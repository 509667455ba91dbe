//! How a tensor's pages are dealt to banks, and how a kernel's `TensorAccessor` is told so.

use crate::Node;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Placement {
    /// Page `p` is page `p / banks` of bank `p % banks`.
    InterleavedDram,
    /// The same, over the nodes of [`Machine::l1_banks`](crate::Machine::l1_banks).
    InterleavedL1,
    ShardedL1(Sharding),
}

/// Shards, numbered row by row, are dealt to `nodes` in turn.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sharding {
    /// It counts pages.
    pub tensor_shape: Vec<u32>,
    /// It counts pages, and has the rank of `tensor_shape`.
    pub shard_shape: Vec<u32>,
    pub nodes: Vec<Node>,
}

impl Sharding {
    /// The node that holds a page, and the page's position among those of that node.
    pub fn locate(&self, mut page: u32) -> (Node, u32) {
        let (mut shard, mut shards, mut offset, mut volume) = (0, 1, 0, 1);
        for (&extent, &shard_extent) in self.tensor_shape.iter().zip(&self.shard_shape).rev() {
            let position = page % extent;
            page /= extent;
            shard += position / shard_extent * shards;
            offset += position % shard_extent * volume;
            shards *= extent.div_ceil(shard_extent);
            volume *= shard_extent;
        }
        let banks = self.nodes.len() as u32;
        (self.nodes[(shard % banks) as usize], shard / banks * volume + offset)
    }
}

impl Placement {
    /// The encoding of ttnn 0.69.0. `translate` gives the coordinates that kernels use for a node.
    pub(crate) fn accessor_args(
        &self,
        aligned_page_size: u32,
        translate: impl Fn(Node) -> (u32, u32),
    ) -> Vec<u32> {
        const SHARDED: u32 = 1;
        const IN_DRAM: u32 = 2;
        match self {
            Placement::InterleavedDram => vec![IN_DRAM, aligned_page_size],
            Placement::InterleavedL1 => vec![0, aligned_page_size],
            Placement::ShardedL1(Sharding { tensor_shape, shard_shape, nodes }) => {
                let pack = |node: &Node| {
                    let (x, y) = translate(*node);
                    x << 8 | y
                };
                let pairs = nodes.chunks(2).map(|n| pack(&n[0]) | n.get(1).map_or(0, pack) << 16);
                [SHARDED, aligned_page_size, tensor_shape.len() as u32, nodes.len() as u32]
                    .into_iter()
                    .chain(tensor_shape.iter().chain(shard_shape).copied())
                    .chain(pairs)
                    .collect()
            }
        }
    }
}
