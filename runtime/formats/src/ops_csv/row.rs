//! One row of an ops CSV, whatever its generation, and the column that holds each field.

use std::sync::Arc;

use serde::Serialize;
use ts_rs::TS;

use super::{HOST_MARK, KERNEL_TIME, Reading, TRACE_ID, Tensor};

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

impl OpKind {
    pub fn of(op_type: &str, op_code: &str) -> Self {
        let is = |name: &str| op_type.eq_ignore_ascii_case(name);
        if is(Self::Signpost.op_type()) {
            Self::Signpost
        } else if is(Self::Host.op_type()) || is("tt_dnn_cpu") || op_code.contains(HOST_MARK) {
            Self::Host
        } else {
            Self::Device
        }
    }

    pub(super) fn op_type(self) -> &'static str {
        ["tt_dnn_device", "python_fallback", "signpost"][self as usize]
    }
}

/// One op on one chip. `None` is a cell that is blank, absent or unreadable.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Row {
    /// tt-perf-report's ID: 2 for the first row. It is not written.
    pub id: u64,
    pub op_code: Text,
    pub kind: OpKind,
    /// The run host ID, which joins the row to its zones, NoC trace and memory operation.
    pub call_count: Option<u64>,
    pub device: Option<u32>,
    pub sub_device: Option<Text>,
    /// It is spelt as tt-metal does: `wormhole_b0`.
    pub arch: Option<Text>,
    /// The card that the emulator modelled, as in `--arch`.
    pub product: Option<Text>,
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
    /// It counts from the end of the chip's previous kernel, and is negative where the two overlap.
    pub gap_ns: Option<f64>,
    /// It runs from the earliest start to the latest end on any node.
    pub kernel_ns: Option<f64>,
    /// The shortest, the longest and the mean kernel time of a node.
    pub node_ns: [Option<f64>; 3],
    /// It runs from the first node's start to the last one's.
    pub start_spread_ns: Option<f64>,
    /// Each RISC's first start to its last end, waits included, in the order of
    /// [`ttl_chip::Risc::ALL`].
    pub risc_ns: [Option<f64>; 5],
    pub ethernet_ns: Option<f64>,
    /// How long compute waited for input and for room for its output, summed over the nodes.
    pub input_wait_ns: Option<f64>,
    pub output_wait_ns: Option<f64>,
    /// What the hardware counters say, where they were recorded.
    pub counters: Vec<Reading>,

    pub trace_id: Option<u64>,
    /// Which replay of the trace this is.
    pub replay: Option<u64>,
    pub program_hash: Option<Text>,
    pub cache_hit: Option<bool>,
    /// Lists of paths, as `['a.cpp'; 'b.cpp']`.
    pub compute_kernels: Option<Text>,
    pub data_movement_kernels: Option<Text>,
    /// It comes from tt-metal's own performance model.
    pub ideal_ns: Option<f64>,
    /// The same for the arithmetic alone, on all cores.
    pub ideal_compute_ns: Option<f64>,
    /// The same for moving the tensors.
    pub ideal_bandwidth_ns: Option<f64>,
    /// These four are from tt-npe, where it was run.
    pub npe_noc_percent: Option<f64>,
    pub npe_multicast_percent: Option<f64>,
    pub npe_dram_percent: Option<f64>,
    pub npe_congestion_percent: Option<f64>,
    /// What the emulator carried to and from DRAM.
    pub emulated_dram_bytes: Option<u64>,
    /// It comes from the op's NoC trace, if one lies beside the file. It is not written.
    #[serde(skip)]
    pub traced_dram: Option<TracedDram>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TracedDram {
    pub bytes: u64,
    /// False if events were dropped, or sizes or targets are missing.
    pub complete: bool,
}

/// A field of a [`Row`], by how its cell is spelled.
pub enum Field<'a> {
    Id(&'a mut Option<u64>),
    Chip(&'a mut Option<u32>),
    /// tt-metal writes 0 where it has no count.
    Cores(&'a mut Option<u32>),
    Nanoseconds(&'a mut Option<f64>),
    /// A time that follows from other fields, so it is written and never read.
    Derived(Option<f64>),
    Percent(&'a mut Option<f64>),
    Text(&'a mut Option<Text>),
    /// Text that is usually a number, which a spreadsheet may have spelled another way.
    Label(&'a mut Option<Text>),
    Flag(&'a mut Option<bool>),
    Origin(&'a mut bool),
}

pub type FieldOf = fn(&mut Row) -> Field<'_>;

/// Every column that is read and written, in tt-metal's order, but for the op's code, type, tensors
/// and counters.
pub const FIELDS: &[(&str, FieldOf)] = &[
    ("GLOBAL CALL COUNT", |row| Field::Id(&mut row.call_count)),
    ("DEVICE ID", |row| Field::Chip(&mut row.device)),
    ("DEVICE ARCH", |row| Field::Text(&mut row.arch)),
    ("ATTRIBUTES", |row| Field::Text(&mut row.attributes)),
    ("MATH FIDELITY", |row| Field::Text(&mut row.fidelity)),
    ("CORE COUNT", |row| Field::Cores(&mut row.cores)),
    ("SUB DEVICE ID", |row| Field::Label(&mut row.sub_device)),
    ("AVAILABLE WORKER CORE COUNT", |row| Field::Cores(&mut row.available_cores)),
    ("HOST START TS", |row| Field::Id(&mut row.host_start_ns)),
    ("HOST END TS", |row| Field::Derived(row.host_end_ns())),
    ("HOST DURATION [ns]", |row| Field::Nanoseconds(&mut row.host_ns)),
    ("DEVICE FW START CYCLE", |row| Field::Id(&mut row.firmware_start_cycle)),
    ("DEVICE FW END CYCLE", |row| Field::Id(&mut row.firmware_end_cycle)),
    ("OP TO OP LATENCY [ns]", |row| Field::Nanoseconds(&mut row.gap_ns)),
    ("DEVICE FW DURATION [ns]", |row| Field::Nanoseconds(&mut row.firmware_ns)),
    (KERNEL_TIME, |row| Field::Nanoseconds(&mut row.kernel_ns)),
    ("DEVICE KERNEL DURATION PER CORE MIN [ns]", |row| Field::Nanoseconds(&mut row.node_ns[0])),
    ("DEVICE KERNEL DURATION PER CORE MAX [ns]", |row| Field::Nanoseconds(&mut row.node_ns[1])),
    ("DEVICE KERNEL DURATION PER CORE AVG [ns]", |row| Field::Nanoseconds(&mut row.node_ns[2])),
    ("DEVICE KERNEL FIRST TO LAST START [ns]", |row| Field::Nanoseconds(&mut row.start_spread_ns)),
    ("DEVICE BRISC KERNEL DURATION [ns]", |row| Field::Nanoseconds(&mut row.risc_ns[0])),
    ("DEVICE NCRISC KERNEL DURATION [ns]", |row| Field::Nanoseconds(&mut row.risc_ns[1])),
    ("DEVICE TRISC0 KERNEL DURATION [ns]", |row| Field::Nanoseconds(&mut row.risc_ns[2])),
    ("DEVICE TRISC1 KERNEL DURATION [ns]", |row| Field::Nanoseconds(&mut row.risc_ns[3])),
    ("DEVICE TRISC2 KERNEL DURATION [ns]", |row| Field::Nanoseconds(&mut row.risc_ns[4])),
    ("DEVICE ERISC KERNEL DURATION [ns]", |row| Field::Nanoseconds(&mut row.ethernet_ns)),
    ("DEVICE COMPUTE CB WAIT FRONT [ns]", |row| Field::Nanoseconds(&mut row.input_wait_ns)),
    ("DEVICE COMPUTE CB RESERVE BACK [ns]", |row| Field::Nanoseconds(&mut row.output_wait_ns)),
    (TRACE_ID, |row| Field::Id(&mut row.trace_id)),
    ("METAL TRACE REPLAY SESSION ID", |row| Field::Id(&mut row.replay)),
    ("COMPUTE KERNEL SOURCE", |row| Field::Text(&mut row.compute_kernels)),
    ("DATA MOVEMENT KERNEL SOURCE", |row| Field::Text(&mut row.data_movement_kernels)),
    ("PROGRAM HASH", |row| Field::Label(&mut row.program_hash)),
    ("PROGRAM CACHE HIT", |row| Field::Flag(&mut row.cache_hit)),
    ("PM IDEAL [ns]", |row| Field::Nanoseconds(&mut row.ideal_ns)),
    ("PM COMPUTE [ns]", |row| Field::Nanoseconds(&mut row.ideal_compute_ns)),
    ("PM BANDWIDTH [ns]", |row| Field::Nanoseconds(&mut row.ideal_bandwidth_ns)),
    ("NOC UTIL (%)", |row| Field::Percent(&mut row.npe_noc_percent)),
    ("MULTICAST NOC UTIL (%)", |row| Field::Percent(&mut row.npe_multicast_percent)),
    ("DRAM BW UTIL (%)", |row| Field::Percent(&mut row.npe_dram_percent)),
    ("NPE CONG IMPACT (%)", |row| Field::Percent(&mut row.npe_congestion_percent)),
    ("TTL CARD", |row| Field::Text(&mut row.product)),
    ("TTL DRAM BYTES", |row| Field::Id(&mut row.emulated_dram_bytes)),
    ("TTL ORIGIN", |row| Field::Origin(&mut row.modelled)),
];

impl Row {
    fn host_end_ns(&self) -> Option<f64> {
        Some(self.host_start_ns? as f64 + self.host_ns?)
    }

    /// The op code without `DeviceOperation` and the like, which vary between releases.
    pub fn short_name(&self) -> &str {
        short_name(&self.op_code)
    }
}

pub fn short_name(op_code: &str) -> &str {
    let endings = ["DeviceOperation", "Operation", "Op"];
    let short = endings.iter().find_map(|ending| op_code.strip_suffix(ending));
    short.filter(|short| !short.is_empty()).unwrap_or(op_code)
}
