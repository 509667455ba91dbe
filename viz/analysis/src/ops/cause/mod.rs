//! Why an op takes as long as it does.
//!
//! A RISC's time includes its waits, so in a streaming op all five run to the end, and the longest
//! is not the cause. `clues` gathers what a row does tell, `compute` estimates the time of the
//! arithmetic, and `rules` weighs them, the surest first. `words` and `text` say it.

mod clues;
mod compute;
mod movement;
mod rules;
mod text;
mod words;

use std::collections::BTreeMap;

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};
use ts_rs::TS;

pub(super) use self::text::{write_answer, write_reasons};
use self::words::Evidence;
use super::report::{Op, OpsReport, Peaks, percent};

/// The word for the cause of an op whose row does not tell.
pub(super) const UNKNOWN: &str = "unknown";
/// The answer names so many causes, each from this share of the device time on.
const MOST_CAUSES: usize = 4;
const NOTABLE_PERCENT: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum CauseKind {
    /// DRAM's bandwidth.
    Dram,
    /// The matrix unit is near its peak.
    Matrix,
    /// Unpacking, math and packing.
    Compute,
    /// Compute and data movement each take a large part.
    Mixed,
    /// Compute waits for its input.
    Reader,
    /// Writing the output.
    Writer,
    /// A round trip for each tile.
    Latency,
    /// Transfers of a few bytes each.
    ShortRows,
    /// A core's own link to the NoC.
    Link,
    /// Data movement, where the row does not tell which part of it.
    Movement,
    FewCores,
    Uneven,
    /// The op is too short for anything but starting and ending to count.
    Startup,
    OtherChips,
}

impl CauseKind {
    pub fn word(self) -> &'static str {
        match self {
            Self::Dram => "DRAM",
            Self::Matrix => "matrix unit",
            Self::Compute => "compute",
            Self::Mixed => "mixed",
            Self::Reader => "reader",
            Self::Writer => "writer",
            Self::Latency => "latency",
            Self::ShortRows => "short rows",
            Self::Link => "NoC link",
            Self::Movement => "movement",
            Self::FewCores => "few cores",
            Self::Uneven => "uneven",
            Self::Startup => "start-up",
            Self::OtherChips => "other chips",
        }
    }
}

/// How sure a cause is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum CauseBasis {
    /// The row's times or counts show it.
    Measured,
    /// The same, but they are the emulator's.
    Modelled,
    /// It rests on the tensors' sizes and on typical costs.
    Inferred,
}

impl CauseBasis {
    pub fn word(self) -> &'static str {
        ["measured", "modelled", "inferred"][self as usize]
    }
}

/// It displays as its reason, in sentences.
#[derive(Clone, Copy, Debug)]
pub struct Cause {
    pub kind: CauseKind,
    pub basis: CauseBasis,
    /// What holds up the cores that work. It differs from `kind` where they are too few.
    pub on_a_core: Option<CauseKind>,
    evidence: Option<Evidence>,
    /// The cores used and those that could be, where that is the cause.
    cores: Option<[u32; 2]>,
}

impl Cause {
    /// `None` where the row does not tell.
    pub(super) fn of(op: &Op, peaks: &Peaks) -> Option<Self> {
        rules::decide(&clues::Clues::of(op, peaks)?)
    }

    /// The share of the op's time that passes after compute has ended, where that is the cause.
    pub(super) fn writing_percent(&self) -> Option<f64> {
        match self.evidence? {
            Evidence::WritesAlone { others_end, .. } => Some(100.0 - others_end),
            _ => None,
        }
    }
}

impl Serialize for Cause {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Cause", 3)?;
        fields.serialize_field("kind", &self.kind)?;
        fields.serialize_field("basis", &self.basis)?;
        fields.serialize_field("reason", &format_args!("{self}"))?;
        fields.end()
    }
}

/// What to record to learn the cause of an op that has none, or more of one that is vague.
pub fn what_to_record(op: &Op) -> Option<&'static str> {
    op.device_time_us?;
    match op.cause.map(|cause| cause.on_a_core) {
        Some(Some(kind)) if !matches!(kind, CauseKind::Mixed | CauseKind::Movement) => None,
        _ if op.row.modelled => Some("`ttlc --auto-profile` names the limit, and its lines."),
        Some(Some(CauseKind::Movement)) => {
            Some("`python -m tracy -r --collect-noc-traces` records the transfers.")
        }
        _ if op.waits_us().is_none() => {
            Some("`python -m tracy -r --enable-sum-profiling` records how long compute waits.")
        }
        _ if op.row.counters.is_empty() => Some(
            "`python -m tracy -r --profiler-capture-perf-counters=fpu,pack,unpack` records how busy \
             each unit is.",
        ),
        _ => {
            Some("Zones in its kernels (DeviceZoneScopedN) time each part; see `ttl-trace zones`.")
        }
    }
}

/// The ops of one cause.
#[derive(Clone, Debug, Serialize, TS)]
pub struct CauseShare {
    /// `None` stands for the ops whose cause is unknown.
    pub kind: Option<CauseKind>,
    pub word: &'static str,
    pub ops: usize,
    pub device_time_us: f64,
    pub percent: Option<f64>,
    /// The part of that time whose cause is inferred.
    pub inferred_us: f64,
}

impl CauseShare {
    /// The longest time comes first. Shares are of `whole`.
    pub(super) fn gather<'a>(
        ops: impl IntoIterator<Item = &'a Op>,
        whole: Option<f64>,
    ) -> Vec<Self> {
        let mut by_kind = BTreeMap::new();
        for (op, time) in ops.into_iter().filter_map(|op| Some((op, op.device_time_us?))) {
            let kind = op.cause.map(|cause| cause.kind);
            let word = kind.map_or(UNKNOWN, CauseKind::word);
            let empty =
                Self { kind, word, ops: 0, device_time_us: 0.0, percent: None, inferred_us: 0.0 };
            let share = by_kind.entry(kind).or_insert(empty);
            share.ops += 1;
            share.device_time_us += time;
            share.percent = percent(Some(share.device_time_us), whole);
            if op.cause.is_some_and(|cause| cause.basis == CauseBasis::Inferred) {
                share.inferred_us += time;
            }
        }
        let mut shares = Vec::from_iter(by_kind.into_values());
        shares.sort_by(|a, b| b.device_time_us.total_cmp(&a.device_time_us));
        shares
    }
}

/// The causes that a report's answer names.
#[derive(Debug, Serialize, TS)]
pub struct MainCauses {
    pub shares: Vec<CauseShare>,
    /// The share of the device time whose cause is inferred, if it is worth saying.
    pub inferred_percent: Option<f64>,
}

impl MainCauses {
    /// `None` if no op has a cause.
    pub(super) fn of(report: &OpsReport) -> Option<Self> {
        let (known, unknown): (Vec<_>, Vec<_>) =
            report.causes.iter().partition(|share| share.kind.is_some());
        let inferred = known.iter().map(|share| share.inferred_us).reduce(|a, b| a + b)?;
        let shown = known.into_iter().take(MOST_CAUSES).chain(unknown);
        Some(Self {
            shares: shown.filter(|share| share.percent >= Some(NOTABLE_PERCENT)).cloned().collect(),
            inferred_percent: percent(Some(inferred), report.totals.device_time_us)
                .filter(|&percent| percent >= NOTABLE_PERCENT),
        })
    }
}
