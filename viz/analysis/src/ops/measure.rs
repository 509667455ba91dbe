//! Ops ranked by one figure, and that figure summed by op code in two runs.

use std::collections::BTreeMap;

use super::OpKind;
use super::report::{Op, OpsReport};
use crate::listing::sorted;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    DeviceTime,
    Gap,
    TotalPercent,
    Tflops,
    DramRate,
    Cores,
}

/// The sums and the counts are those before and after.
#[derive(Debug, Default)]
pub struct OpCodeChange {
    pub op_code: String,
    pub sums: [f64; 2],
    pub counts: [usize; 2],
}

impl OpCodeChange {
    pub fn delta(&self) -> f64 {
        self.sums[1] - self.sums[0]
    }
}

impl Op {
    /// The op code, with the sizes of a matmul or a convolution, as in tt-perf-report.
    pub fn sized_op_code(&self) -> String {
        let is_sized = self.matmul.is_some() || self.is_convolution;
        if is_sized { self.label(true) } else { self.op_code.to_string() }
    }

    /// tt-metal's `PM FPU UTIL (%)`: the share of its time that its arithmetic would ideally take.
    pub fn ideal_compute_percent(&self) -> Option<f64> {
        Some(100.0 * self.ideal_compute_us()? / self.device_time_us.filter(|&us| us > 0.0)?)
    }
}

impl Measure {
    pub fn of(self, op: &Op) -> Option<f64> {
        match self {
            _ if op.kind == OpKind::Signpost => None,
            Self::DeviceTime => op.device_time_us,
            Self::Gap => op.gap_us,
            Self::TotalPercent => op.total_percent,
            Self::Tflops => op.tflops,
            Self::DramRate => op.dram_gb_per_s,
            Self::Cores => op.cores.map(f64::from),
        }
    }

    /// Whether its sum over ops means anything.
    pub fn adds_up(self) -> bool {
        matches!(self, Self::DeviceTime | Self::Gap | Self::TotalPercent)
    }

    pub fn total(self, report: &OpsReport) -> Option<f64> {
        report.ops.iter().filter_map(|op| self.of(op)).reduce(|sum, figure| sum + figure)
    }

    /// The ops that have this figure, the highest first.
    pub fn rank(self, report: &OpsReport) -> Vec<&Op> {
        sorted(report.ops.iter().filter(|op| self.of(op).is_some()), true, |op| self.of(op))
    }

    /// The largest change comes first.
    pub fn changes(self, reports: &[OpsReport; 2]) -> Vec<OpCodeChange> {
        let mut codes = BTreeMap::<String, OpCodeChange>::new();
        for (side, report) in reports.iter().enumerate() {
            for (op, figure) in report.ops.iter().filter_map(|op| Some((op, self.of(op)?))) {
                let change = codes.entry(op.sized_op_code()).or_default();
                change.sums[side] += figure;
                change.counts[side] += 1;
            }
        }
        let named = codes.into_iter().map(|(op_code, change)| OpCodeChange { op_code, ..change });
        sorted(named, true, |change| Some(change.delta().abs()))
    }

    /// How much the sum over all ops grew, if both runs have one.
    pub fn delta(self, [before, after]: &[OpsReport; 2]) -> Option<f64> {
        Some(self.total(after)? - self.total(before)?)
    }
}
