//! Nodes and links of any chip, each as one number.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_chip::noc::Link;
use ttl_chip::{Noc, NocCoord};

const SIDE: u32 = 32;
const CHIP_IDS: u32 = 1024;

/// `chip << 10 | y << 5 | x`, in physical NoC 0 coordinates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
#[serde(transparent)]
pub struct NodeId(pub u32);

/// `node << 3 | noc << 2 | port`. The ports are 0 into the router, 1 along the row, 2 along the
/// column, and 3 out of the router.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
#[serde(transparent)]
pub struct LinkId(pub u32);

impl NodeId {
    pub(super) fn new(chip: u32, x: u32, y: u32) -> Option<Self> {
        (chip < CHIP_IDS && x < SIDE && y < SIDE).then_some(Self(chip << 10 | y << 5 | x))
    }

    /// `None` beyond the chips and positions that an id has room for.
    pub(crate) fn at(chip: u32, node: NocCoord) -> Option<Self> {
        Self::new(chip, node.x.into(), node.y.into())
    }

    pub fn chip(self) -> u32 {
        self.0 >> 10
    }

    pub fn x(self) -> u32 {
        self.0 % SIDE
    }

    pub fn y(self) -> u32 {
        (self.0 >> 5) % SIDE
    }
}

impl LinkId {
    /// `kind` holds the NoC and the port.
    pub(super) fn new(node: NodeId, kind: u32) -> Self {
        Self(node.0 << 3 | kind)
    }

    pub(crate) fn at(chip: u32, link: Link) -> Option<Self> {
        Some(Self::new(NodeId::at(chip, link.node)?, (link.noc as u32) << 2 | link.port as u32))
    }

    pub(super) fn kind(self) -> u32 {
        self.0 & 7
    }

    pub fn node(self) -> NodeId {
        NodeId(self.0 >> 3)
    }

    pub fn noc(self) -> Noc {
        Noc::ALL[(self.0 >> 2 & 1) as usize]
    }

    pub(crate) fn joins_routers(self) -> bool {
        matches!(self.0 & 3, 1 | 2)
    }

    /// The link that goes straight on from this one, round a torus. A port leads to itself.
    pub(super) fn onward(self, width: u32, height: u32) -> Self {
        let next = |at: u32, size: u32| match self.noc() {
            Noc::Noc0 => (at + 1) % size,
            Noc::Noc1 => (at + size - 1) % size,
        };
        let node = self.node();
        let (x, y) = match self.0 & 3 {
            1 => (next(node.x(), width), node.y()),
            2 => (node.x(), next(node.y(), height)),
            _ => return self,
        };
        NodeId::new(node.chip(), x, y).map_or(self, |node| Self::new(node, self.kind()))
    }
}
