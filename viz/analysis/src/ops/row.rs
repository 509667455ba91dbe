//! One row of an ops CSV, whatever its generation.

use std::sync::Arc;

use serde::Serialize;
use ts_rs::TS;

use super::Tensor;

/// Text that rows share: a model repeats a few names and attributes thousands of times.
pub type Text = Arc<str>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum OpKind {
    #[default]
    Device,
    /// A torch or CPU fallback, which has no device time.
    Host,
    /// A named mark in the run; the op code is its name.
    Signpost,
}

/// One op on one chip. `None` is a cell that is blank, absent or unreadable.
#[derive(Clone, Debug, Default, PartialEq, Serialize, TS)]
pub struct Row {
    /// tt-perf-report's ID: 2 for the first row. It is not written.
    pub id: u64,
    pub op_code: Text,
    pub kind: OpKind,
    /// The run host ID, which joins the row to its zones, NoC trace and memory operation.
    pub call_count: Option<u64>,
    pub device: Option<u32>,
    pub sub_device: Option<Text>,
    /// As tt-metal spells it: `wormhole_b0`.
    pub arch: Option<Text>,
    /// Whether the times come from the emulator.
    pub modelled: bool,
    pub attributes: Option<Text>,
    /// `LoFi`, or `HiFi2` to `HiFi4`.
    pub fidelity: Option<Text>,
    pub cores: Option<u32>,
    pub available_cores: Option<u32>,
    pub inputs: Vec<Tensor>,
    pub outputs: Vec<Tensor>,

    pub host_start_ns: Option<u64>,
    pub host_ns: Option<f64>,
    pub firmware_start_cycle: Option<u64>,
    pub firmware_end_cycle: Option<u64>,
    pub firmware_ns: Option<f64>,
    /// From the end of the chip's previous kernel; negative where the two overlap.
    pub gap_ns: Option<f64>,
    /// From the earliest start to the latest end on any node.
    pub kernel_ns: Option<f64>,
    /// In the order of [`ttl_chip::Risc::ALL`].
    pub risc_ns: [Option<f64>; 5],
    pub ethernet_ns: Option<f64>,

    pub trace_id: Option<u64>,
    /// Which replay of the trace this is.
    pub replay: Option<u64>,
    pub program_hash: Option<Text>,
    pub cache_hit: Option<bool>,
    /// Lists of paths, as `['a.cpp'; 'b.cpp']`.
    pub compute_kernels: Option<Text>,
    pub data_movement_kernels: Option<Text>,
    /// From tt-metal's own performance model.
    pub ideal_ns: Option<f64>,
    /// The same for the arithmetic alone, on all cores.
    pub ideal_compute_ns: Option<f64>,
    /// These three are from tt-npe, where it was run.
    pub npe_noc_percent: Option<f64>,
    pub npe_dram_percent: Option<f64>,
    pub npe_congestion_percent: Option<f64>,
}

impl Row {
    /// The op code without `DeviceOperation` and the like, which vary between releases.
    pub fn short_name(&self) -> &str {
        short_name(&self.op_code)
    }
}

pub(super) fn short_name(op_code: &str) -> &str {
    let endings = ["DeviceOperation", "Operation", "Op"];
    let short = endings.iter().find_map(|ending| op_code.strip_suffix(ending));
    short.filter(|short| !short.is_empty()).unwrap_or(op_code)
}
