//! `launches.jsonl`: which kernels produced which rows. Reports join through it.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::site_map::ProbeKind;

pub const VERSION: u32 = 1;
pub const FILE_NAME: &str = "launches.jsonl";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Launch {
    pub version: u32,
    pub operation: String,
    /// The kernel folder, relative to the logs folder.
    pub kernels: String,
    pub probes: Option<ProbeKind>,
    pub device: Device,
    pub arch: ttl_chip::Arch,
    /// The ids that appeared in tt-metal's files during this launch, one a chip.
    pub run_host_ids: Vec<u64>,
    /// The bytes of the device log that were appended during this launch, so that the report
    /// after each operation need not read the earlier ones again. Only a hint: the ids decide.
    pub device_log_bytes: Option<std::ops::Range<u64>>,
    /// Counters files, relative to the logs folder, one a chip.
    pub counters: Vec<String>,
    /// `ttnn` functions that ran on the host since the launch before, and so were not profiled.
    pub host_ops: Vec<String>,
    /// Only the emulator knows this, and only line profiles keep it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[ts(skip)]
    pub math_cycles: Vec<MathCycles>,
}

/// A chip, a node, and how long that node's matrix and vector units were busy.
pub type MathCycles = (u32, ttl_chip::NocCoord, ttl_chip::Cycles);

/// What ran the kernels, which decides whether figures are modelled or measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Device {
    Emulator,
    Card,
}
