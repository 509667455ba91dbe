//! Decides which of a row's times can be trusted, and how long a stretch of rows took.

use std::collections::BTreeMap;

use serde::Serialize;
use ts_rs::TS;

use crate::ops::{OpKind, Row};

/// Beside a broken row, a gap longer than this is as broken as the row.
const SUSPECT_GAP_NS: f64 = 1e6;

/// Why a device op has no time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum TimeFault {
    /// The cell is blank.
    Missing,
    /// It is negative, or the kernel would have begun long before the one before it ended.
    Implausible,
}

/// A row with the times that count.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Timed<'a> {
    pub row: &'a Row,
    /// Its position in the order in which the rows ran.
    pub place: usize,
    pub kernel_ns: Option<f64>,
    /// Negative where it overlaps the chip's previous kernel.
    pub gap_ns: Option<f64>,
    pub fault: Option<TimeFault>,
}

pub(super) fn judge<'a>(rows: &[&'a Row]) -> Vec<Timed<'a>> {
    let mut latest: BTreeMap<Option<u32>, Timed<'a>> = BTreeMap::new();
    let judge_one = |(place, &row): (usize, &&'a Row)| {
        if row.kind != OpKind::Device {
            return Timed { row, place, kernel_ns: None, gap_ns: None, fault: None };
        }
        let previous = latest.get(&row.device);
        let fault = match row.kernel_ns {
            None => Some(TimeFault::Missing),
            Some(kernel) if kernel < 0.0 || starts_impossibly_early(row, kernel, previous) => {
                Some(TimeFault::Implausible)
            }
            Some(_) => None,
        };
        let is_trusted = |gap: &f64| {
            let beside_a_fault = fault.is_some() || previous.is_some_and(|p| p.fault.is_some());
            fault != Some(TimeFault::Implausible) && !(beside_a_fault && gap.abs() > SUSPECT_GAP_NS)
        };
        let kernel_ns = row.kernel_ns.filter(|_| fault.is_none());
        let timed = Timed { row, place, kernel_ns, gap_ns: row.gap_ns.filter(is_trusted), fault };
        latest.insert(row.device, timed);
        timed
    };
    rows.iter().enumerate().map(judge_one).collect()
}

/// A stale start marker makes a kernel look long, and its gap negative by as much. A kernel on
/// another sub-device may truly start as early as the one before it did.
fn starts_impossibly_early(row: &Row, kernel_ns: f64, previous: Option<&Timed<'_>>) -> bool {
    let early = -row.gap_ns.unwrap_or(0.0);
    let beside = previous.filter(|previous| on_other_cores(previous.row, row));
    let allowed = SUSPECT_GAP_NS + beside.and_then(|previous| previous.kernel_ns).unwrap_or(0.0);
    early > allowed.max(kernel_ns / 2.0)
}

fn on_other_cores(one: &Row, other: &Row) -> bool {
    (&one.sub_device, one.available_cores) != (&other.sub_device, other.available_cores)
}

/// The times of the chip that took longest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Elapsed {
    /// It runs from the first kernel's start to the last one's end.
    pub total_ns: f64,
    /// How much of the kernels' summed time passed beside another kernel.
    pub overlap_ns: f64,
}

/// `rows` are those of each chip in the order in which they ran.
pub(super) fn elapsed<'a>(
    rows: impl Iterator<Item = &'a Timed<'a>>,
    clock_mhz: Option<f64>,
) -> Option<Elapsed> {
    let mut chips: BTreeMap<Option<u32>, Vec<&Timed<'_>>> = BTreeMap::new();
    for timed in rows.filter(|timed| timed.kernel_ns.is_some()) {
        chips.entry(timed.row.device).or_default().push(timed);
    }
    let of_chip = |rows: &Vec<&Timed<'_>>| {
        let is_partitioned = rows.windows(2).any(|pair| on_other_cores(pair[0].row, pair[1].row));
        let by_cycles = clock_mhz.filter(|_| is_partitioned).and_then(|c| spans_by_cycles(rows, c));
        measure(by_cycles.unwrap_or_else(|| spans_by_gaps(rows)))
    };
    chips.values().map(of_chip).max_by(|a, b| a.total_ns.total_cmp(&b.total_ns))
}

/// Firmware starts while the kernel before still runs, but ends with its own, so a kernel is
/// placed by its end.
fn spans_by_cycles(rows: &[&Timed<'_>], clock_mhz: f64) -> Option<Vec<(f64, f64)>> {
    let origin = rows.first()?.row.firmware_end_cycle?;
    let span = |timed: &&Timed<'_>| {
        let cycles = i128::from(timed.row.firmware_end_cycle?) - i128::from(origin);
        let end = cycles as f64 * 1000.0 / clock_mhz;
        Some((end - timed.kernel_ns?, end))
    };
    rows.iter().map(span).collect()
}

fn spans_by_gaps(rows: &[&Timed<'_>]) -> Vec<(f64, f64)> {
    let mut previous_end = None;
    let span = |timed: &&Timed<'_>| {
        let start = previous_end.map_or(0.0, |end| end + timed.gap_ns.unwrap_or(0.0));
        (start, *previous_end.insert(start + timed.kernel_ns.unwrap_or(0.0)))
    };
    rows.iter().map(span).collect()
}

fn measure(mut spans: Vec<(f64, f64)>) -> Elapsed {
    spans.sort_by(|a, b| a.0.total_cmp(&b.0));
    let first = spans.first().map_or(0.0, |span| span.0);
    let (mut reached, mut overlap_ns) = (first, 0.0);
    for (start, end) in spans {
        overlap_ns += (reached.min(end) - start).max(0.0);
        reached = reached.max(end);
    }
    Elapsed { total_ns: reached - first, overlap_ns }
}
