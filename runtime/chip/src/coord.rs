//! Positions on a chip.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// A node's physical NoC 0 position, as device logs and NoC traces give it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
pub struct NocCoord {
    pub x: u16,
    pub y: u16,
}

impl NocCoord {
    pub const fn new(x: u16, y: u16) -> Self {
        Self { x, y }
    }
}

impl std::fmt::Display for NocCoord {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("({},{})", self.x, self.y))
    }
}

/// A node's position in the worker grid, counted from (0,0) without gaps, as programs give it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
pub struct LogicalCoord {
    pub x: u16,
    pub y: u16,
}

/// A node's position as kernels put it in a NoC address. tt-metal also calls it "virtual".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
pub struct TranslatedCoord {
    pub x: u16,
    pub y: u16,
}

/// One of the two networks. NoC 0 runs east, then south; NoC 1 runs north, then west.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
pub enum Noc {
    #[serde(rename = "NOC_0")]
    Noc0,
    #[serde(rename = "NOC_1")]
    Noc1,
}

impl Noc {
    pub const ALL: [Noc; 2] = [Noc::Noc0, Noc::Noc1];

    /// The spelling in a NoC trace.
    pub fn name(self) -> &'static str {
        ["NOC_0", "NOC_1"][self as usize]
    }
}
