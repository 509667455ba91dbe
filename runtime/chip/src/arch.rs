//! The chip generations.

use serde::{Deserialize, Serialize};

/// A chip generation. Grayskull's logs can be read, but it has no timing model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Arch {
    Grayskull,
    Wormhole,
    Blackhole,
}
