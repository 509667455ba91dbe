//! Positions on a chip.

use serde::{Deserialize, Serialize};

/// A node's physical NoC 0 position, as device logs and NoC traces give it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NocCoord {
    pub x: u16,
    pub y: u16,
}
