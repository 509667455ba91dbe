//! The figures behind the charts, summed so that their number does not grow with the run.

use std::collections::BTreeMap;

use serde::Serialize;
use strum::IntoEnumIterator;
use ts_rs::TS;

use super::{Explorer, Stack};
use crate::listing::partition;
use crate::ops::cause::CauseShare;
use crate::ops::figures::clipped;
use crate::ops::report::{Category, Fidelity, GroupBy, Op, percent, sum};

const MOST_OPS: usize = 100;
const MOST_POINTS: usize = 600;
const MOST_STEPS: usize = 160;
/// The histogram's bins start at these, times a power of ten.
const STARTS: [f64; 3] = [1.0, 2.0, 5.0];
/// These powers of ten are of microseconds. One more bin at each end holds what lies beyond.
const DECADES: std::ops::RangeInclusive<i32> = -3..=9;

/// The charts show only the ops that have a time.
#[derive(Debug, Serialize, TS)]
pub struct Charts {
    /// The costliest op codes, of `op_codes`.
    pub by_op: Vec<Stack>,
    pub op_codes: usize,
    pub by_cause: Vec<CauseShare>,
    pub histogram: Vec<Bin>,
    pub run: Vec<RunStep>,
    /// The costliest sets of alike ops, of `point_count`.
    pub points: Vec<Point>,
    pub point_count: usize,
    /// The same of matmuls and convolutions alone.
    pub matmuls: Vec<Point>,
    pub matmul_count: usize,
    /// The TFLOPs of all cores at each fidelity.
    pub roofs: Vec<(&'static str, f64)>,
    pub dram_gb_per_s: Option<f64>,
}

/// The ops from one duration on and below another.
#[derive(Debug, Serialize, TS)]
pub struct Bin {
    pub min_us: f64,
    pub max_us: f64,
    pub count: usize,
    pub device_time_us: f64,
    /// Their share of the report's device time.
    pub percent: Option<f64>,
}

/// The ops of one category in one stretch of the run.
#[derive(Debug, Serialize, TS)]
pub struct RunStep {
    /// Counts of the charted ops that ran before the stretch, and up to its end.
    pub start: usize,
    pub end: usize,
    pub category: Category,
    pub device_time_us: f64,
    /// The stretch's slowest op.
    pub slowest: u64,
    pub name: String,
}

/// Ops that are alike.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Point {
    #[serde(flatten)]
    pub stack: Stack,
    pub cores: Option<u32>,
    pub fidelity: Option<String>,
    pub tflops: Option<f64>,
    /// `None` where nothing lies in DRAM, or the traffic is unknown.
    pub flops_per_dram_byte: Option<f64>,
    /// The sum by tt-metal's model.
    pub ideal_us: Option<f64>,
    /// The mean weighted by time.
    pub utilisation_percent: Option<f64>,
}

impl Point {
    fn of(stack: &Stack, members: &[&Op]) -> Self {
        let op = members[0];
        let total = |figure: fn(&Op) -> Option<f64>| -> Option<f64> {
            members.iter().map(|op| figure(op)).sum()
        };
        let ratio = |a: Option<f64>, b: Option<f64>| Some(a? / b.filter(|&b| b > 0.0)?);
        let (flops, time) = (total(|op| op.flops), stack.group.device_time_us);
        let utilised = total(|op| Some(op.utilisation_percent()? * op.device_time_us?));
        Self {
            stack: stack.clone(),
            cores: op.cores,
            fidelity: op.math_fidelity.as_deref().map(|name| clipped(name).to_owned()),
            tflops: ratio(flops, time).map(|rate| rate / 1e6),
            flops_per_dram_byte: ratio(flops, total(|op| op.dram_bytes)),
            ideal_us: total(|op| op.ideal_us()),
            utilisation_percent: ratio(utilised, time),
        }
    }
}

impl Explorer {
    /// `ops` are in the order of the run.
    pub fn charts(&self, ops: &[&Op]) -> Charts {
        let timed = Vec::from_iter(ops.iter().copied().filter(|op| op.rank.is_some()));
        let mut by_op = self.stacks(ops, GroupBy::Op, false);
        by_op.retain(|(stack, _)| stack.group.device_time_us.is_some());
        let alike = self.stacks(&timed, GroupBy::Alike, false);
        let matmuls = || alike.iter().filter(|(_, members)| members[0].multiplies());
        let point = |(stack, members): &(Stack, Vec<&Op>)| Point::of(stack, members);
        let peaks = &self.report.peaks;
        let rates = peaks.tflops_per_core.zip(peaks.cores);
        let rates = rates.map(|(rates, cores)| rates.map(|rate| rate * f64::from(cores)));
        Charts {
            op_codes: by_op.len(),
            by_op: by_op.into_iter().take(MOST_OPS).map(|(stack, _)| stack).collect(),
            by_cause: CauseShare::gather(timed.iter().copied(), self.report.totals.device_time_us),
            histogram: histogram(&timed, self.report.totals.device_time_us),
            run: run(&timed),
            points: alike.iter().take(MOST_POINTS).map(point).collect(),
            point_count: alike.len(),
            matmuls: matmuls().take(MOST_POINTS).map(point).collect(),
            matmul_count: matmuls().count(),
            roofs: Fidelity::iter().map(Into::into).zip(rates.into_iter().flatten()).collect(),
            dram_gb_per_s: peaks.dram_gb_per_s,
        }
    }
}

/// The bins run from the shortest op's to the longest's, with the empty ones between.
fn histogram(timed: &[&Op], whole_us: Option<f64>) -> Vec<Bin> {
    // Divided, since a negative power of ten is not exact and an edge must match its filter.
    let scaled = |start: f64, decade: i32| match decade {
        0.. => start * 10f64.powi(decade),
        _ => start / 10f64.powi(-decade),
    };
    let starts = DECADES.flat_map(|decade| STARTS.map(|start| scaled(start, decade)));
    let edges = Vec::from_iter([0.0].into_iter().chain(starts).chain([f64::MAX]));
    let mut bins = BTreeMap::<usize, (usize, f64)>::new();
    for time in timed.iter().filter_map(|op| op.device_time_us) {
        let above = edges.partition_point(|&edge| edge <= time).clamp(1, edges.len() - 1);
        let (count, total) = bins.entry(above - 1).or_default();
        (*count, *total) = (*count + 1, *total + time);
    }
    let Some((&first, &last)) = bins.keys().next().zip(bins.keys().next_back()) else {
        return Vec::new();
    };
    let bin = |at: usize| {
        let (count, device_time_us) = bins.get(&at).copied().unwrap_or_default();
        let percent = percent(Some(device_time_us), whole_us);
        Bin { min_us: edges[at], max_us: edges[at + 1], count, device_time_us, percent }
    };
    (first..=last).map(bin).collect()
}

fn run(timed: &[&Op]) -> Vec<RunStep> {
    let length = timed.len().div_ceil(MOST_STEPS).max(1);
    let mut steps = Vec::new();
    for (stretch, start) in timed.chunks(length).zip((0..).step_by(length)) {
        let Some(slowest) = stretch.iter().min_by_key(|op| op.rank) else { continue };
        let mut parts = partition(stretch.iter(), |op| op.category);
        parts.sort_by_key(|(category, _)| *category);
        steps.extend(parts.into_iter().map(|(category, ops)| RunStep {
            start,
            end: start + stretch.len(),
            category: category.unwrap_or(Category::Other),
            device_time_us: sum(ops.iter().map(|op| op.device_time_us)).unwrap_or_default(),
            slowest: slowest.id,
            name: slowest.name(),
        }));
    }
    steps
}
