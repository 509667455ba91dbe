//! Cycles per site, as the `counters` and `exact` probes leave them for one launch on one chip.

use serde::{Deserialize, Serialize};
use ttl_chip::{Cycles, NocCoord, Risc};

use super::insight::Insight;
use super::site_map::Work;

pub const VERSION: u32 = 1;
pub const FOLDER: &str = "counters";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Counters {
    pub version: u32,
    pub chip: u32,
    /// Empty when the device gave no data back.
    pub riscs: Vec<RiscCounters>,
    /// The [timeline](super::timeline) that takes the place of the RISCs' intervals, relative to
    /// the logs folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeline: Option<String>,
    /// Only the emulator knows this, under `exact`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub insight: Option<Insight>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RiscCounters {
    pub node: NocCoord,
    pub risc: Risc,
    /// The wall clock when the kernel began.
    pub start: Cycles,
    /// They run from the kernel's beginning to its end, probes included.
    pub kernel: Cycles,
    /// `None` under `exact`, whose probes cost nothing.
    pub probe_cost: Option<ProbeCost>,
    /// The sites that were entered. The probes' cost is not yet subtracted.
    pub sites: Vec<SiteCounter>,
    /// The first intervals, as `(site, start, duration)`, with `start` counted from the kernel's.
    pub intervals: Vec<(usize, Cycles, Cycles)>,
    /// Whether `intervals` holds all of them.
    pub intervals_complete: bool,
    /// Only the emulator knows this, under `exact`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed: Option<Observed>,
}

/// What a RISC issued in the whole launch. Tile operations count on the math RISC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Observed {
    pub work: Work,
    /// Those for reads and those for writes count alike.
    pub barriers: u64,
    /// How long a data mover could not issue a transfer, since the NoC had not taken the last.
    #[serde(default)]
    pub blocked: Cycles,
    /// How long a compute RISC stalled because another of the three waited for another thread.
    #[serde(default)]
    pub inherited_wait: Option<Cycles>,
}

/// What the probes cost, measured on the same RISC in the same launch.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProbeCost {
    /// What an empty site reads, and so what each interval holds of its own probes.
    pub per_interval: Cycles,
    /// What a nested signpost adds to the interval of each signpost around it.
    pub per_nested_interval: Cycles,
    /// The part of [`RiscCounters::kernel`] that was spent in probes.
    pub total: Cycles,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SiteCounter {
    /// Index into the thread's sites.
    pub site: usize,
    pub total: Cycles,
    /// Entries, and the shortest and longest of them. A hand-written kernel's are unknown.
    pub count: Option<u64>,
    pub min: Option<Cycles>,
    pub max: Option<Cycles>,
}
