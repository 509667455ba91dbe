//! `launches.jsonl`: which kernels produced which rows. Reports join through it.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_chip::Bytes;
use ttl_chip::format::{DataFormat, TILE_SIDE};

use super::race::Race;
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
    /// What the emulator modelled. Without it, that is the usual card of `arch`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(skip)]
    pub product: Option<ttl_chip::Product>,
    /// The ids that appeared in tt-metal's files during this launch, one a chip.
    pub run_host_ids: Vec<u64>,
    /// The bytes of the device log that were appended during this launch, so that the report
    /// after each operation need not read the earlier ones again. Only a hint: the ids decide.
    pub device_log_bytes: Option<std::ops::Range<u64>>,
    /// The start and the length of its first kernel in the device log, which tell that log from
    /// another run's with the same ids.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(skip)]
    pub first_kernel: Option<(u64, ttl_chip::Cycles)>,
    /// Counters files, relative to the logs folder, one a chip.
    pub counters: Vec<String>,
    /// `ttnn` functions that ran on the host since the launch before, and so were not profiled.
    pub host_ops: Vec<String>,
    /// The operation's tensors, in the order of its arguments. Those that it captures come last.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[ts(skip)]
    pub tensors: Vec<Tensor>,
    /// Those that the emulator found.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[ts(skip)]
    pub races: Vec<Race>,
    /// The emulator's estimate of the code that the fullest node would hold on a card.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(skip)]
    pub code_bytes: Option<usize>,
    /// What the real `ttnn` said of its device. Without it, a whole chip is assumed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(skip)]
    pub card: Option<Card>,
    /// pytest's name for the test that made it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(skip)]
    pub test: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tensor {
    /// What the program calls it, or else `tensor 0` and so on.
    pub name: String,
    pub shape: Vec<u64>,
    /// The name of the data type in `ttnn`, such as `bfloat16`.
    pub dtype: String,
    pub tiled: bool,
    /// The pages of each row, if it is row-major. It has several only where shards divide it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub row_pages: Option<u64>,
    pub in_dram: bool,
}

impl Tensor {
    /// Its name for a sentence, in which code has backticks.
    pub fn quoted_name(&self) -> String {
        if self.name.contains(' ') { self.name.clone() } else { format!("`{}`", self.name) }
    }

    /// What one chip holds of it, with the padding of its tiles.
    pub fn bytes(&self) -> Option<Bytes> {
        let format = DataFormat::from_name(&self.dtype)?;
        let in_tiles = |(axis, &extent): (usize, &u64)| match self.tiled && axis < 2 {
            true => extent.div_ceil(TILE_SIDE),
            false => extent,
        };
        let each = if self.tiled { format.tile_bytes() } else { format.value_bytes()? };
        let extents = self.shape.iter().rev().enumerate().map(in_tiles);
        Some(Bytes(extents.fold(each as u64, u64::saturating_mul)))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Card {
    /// A simulator stood in for the card, so counts are right and cycles mean nothing.
    pub simulator: bool,
    /// The columns and rows of nodes that programs get.
    pub grid: [u16; 2],
    pub dram_banks: u32,
    /// `TT_METAL_PROFILER_PROGRAM_SUPPORT_COUNT`, which sizes the profiler's buffers in DRAM.
    pub profiler_buffer: u64,
    /// Each chip has an entry if it is known what is fused off.
    pub workers: Vec<Workers>,
}

/// The NoC 0 position of each logical column and row of a chip.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Workers {
    pub chip: u32,
    pub columns: Vec<u16>,
    pub rows: Vec<u16>,
}

impl Launch {
    pub fn is_simulated(&self) -> bool {
        self.card.as_ref().is_some_and(|card| card.simulator)
    }

    /// Whether counters were put where their nodes would be on a chip with nothing fused off.
    pub fn assumes_positions(&self) -> bool {
        let known = self.card.as_ref().map_or(0, |card| card.workers.len());
        self.device == Device::Card && known < self.counters.len()
    }
}

/// What ran the kernels, which decides whether figures are modelled or measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Device {
    Emulator,
    Card,
}
