//! The five processors of a Tensix node.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// One of a Tensix node's RISC-V cores, in tt-metal's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
pub enum Risc {
    /// Runs the writer.
    #[serde(rename = "BRISC")]
    Brisc,
    /// Runs the reader.
    #[serde(rename = "NCRISC")]
    Ncrisc,
    /// Runs the compute kernel's unpack part.
    #[serde(rename = "TRISC_0")]
    Trisc0,
    /// Runs the compute kernel's math part.
    #[serde(rename = "TRISC_1")]
    Trisc1,
    /// Runs the compute kernel's pack part.
    #[serde(rename = "TRISC_2")]
    Trisc2,
}

impl Risc {
    pub const ALL: [Risc; 5] =
        [Risc::Brisc, Risc::Ncrisc, Risc::Trisc0, Risc::Trisc1, Risc::Trisc2];

    /// The spelling in a device log.
    pub fn name(self) -> &'static str {
        ["BRISC", "NCRISC", "TRISC_0", "TRISC_1", "TRISC_2"][self as usize]
    }
}
