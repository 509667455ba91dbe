//! The figures of the whole report, and how far they can be trusted.

use std::collections::BTreeSet;

use serde::Serialize;
use ts_rs::TS;

use super::merge::Merged;
use super::timing::{self, TimeFault};
use super::{DramBasis, Op, Peaks, percent, sum};
use crate::ops::OpKind;
use crate::text::{self, plural};
use crate::warning::{Warning, WarningKind};

const WAITS_FOR_HOST: &str = "mostly waits for the host";
const WAITS_FOR_COMPILER: &str =
    "mostly waits while programs compile, so only a warm pass shows its gaps";

#[derive(Clone, Debug, Serialize, TS)]
pub struct Totals {
    pub device_ops: usize,
    /// The device ops that have a time. If some have none, the times below are lower bounds.
    pub timed_ops: usize,
    pub host_ops: usize,
    pub chips: usize,
    /// The sum over the ops, whether or not they overlap.
    pub device_time_us: Option<f64>,
    pub gap_us: Option<f64>,
    /// The long ones of those gaps that precede a program's first launch: by inference, compiling.
    pub compile_gap_us: Option<f64>,
    /// The sum over the host ops.
    pub host_time_us: Option<f64>,
    /// It runs from the first kernel's start to the last one's end, on the chip that took longest.
    pub elapsed_us: Option<f64>,
    /// How much of that chip's device time passed beside another op.
    pub overlap_us: Option<f64>,
    /// That of the least sure op. It holds for the two figures that follow.
    pub dram_basis: Option<DramBasis>,
    /// The ops whose DRAM traffic was counted, by the emulator or in a trace.
    pub counted_dram_ops: usize,
    /// All known DRAM traffic over all device time.
    pub dram_gb_per_s: Option<f64>,
    pub dram_percent: Option<f64>,
}

impl Totals {
    pub(super) fn new(ops: &[Op], merged: &[Merged<'_>], peaks: &Peaks) -> Self {
        let of_kind = |kind| ops.iter().filter(move |op| op.kind == kind);
        let timed = || ops.iter().filter(|op| op.device_time_us.is_some());
        let rows = || merged.iter().flat_map(|op| &op.members);
        let elapsed = timing::elapsed(rows(), peaks.clock_mhz);
        let device_time_us = sum(ops.iter().map(|op| op.device_time_us));
        let bytes = sum(timed().map(|op| op.dram_bytes)).filter(|&bytes| bytes > 0.0);
        let time = device_time_us.filter(|&time| time > 0.0);
        let dram_gb_per_s = bytes.zip(time).map(|(bytes, time)| bytes / time / 1e3);
        let bases = || timed().map(|op| op.dram_basis.unwrap_or(DramBasis::LowerBound));
        let device_rows = rows().filter(|timed| timed.row.kind == OpKind::Device);
        Self {
            device_ops: of_kind(OpKind::Device).count(),
            timed_ops: timed().count(),
            host_ops: of_kind(OpKind::Host).count(),
            chips: BTreeSet::from_iter(device_rows.filter_map(|timed| timed.row.device)).len(),
            device_time_us,
            gap_us: sum(ops.iter().map(|op| op.gap_us)),
            compile_gap_us: None,
            host_time_us: sum(of_kind(OpKind::Host).map(|op| op.host_time_us)),
            elapsed_us: elapsed.map(|elapsed| elapsed.total_ns / 1000.0),
            overlap_us: elapsed.map(|elapsed| elapsed.overlap_ns / 1000.0),
            dram_basis: bases().max().filter(|_| dram_gb_per_s.is_some()),
            counted_dram_ops: bases().filter(|&basis| basis != DramBasis::LowerBound).count(),
            dram_gb_per_s,
            dram_percent: percent(dram_gb_per_s, peaks.dram_gb_per_s),
        }
    }

    pub fn is_complete(&self) -> bool {
        self.timed_ops == self.device_ops
    }

    /// The gaps' share of device time and gaps.
    pub fn gap_percent(&self) -> Option<f64> {
        percent(self.gap_us, sum([self.gap_us, Some(self.device_time_us?)]))
    }

    /// What the gaps say of the chip, if anything. Missing times could outweigh them, so nothing is
    /// concluded without those.
    pub fn gap_verdict(&self) -> Option<&'static str> {
        let compiles = percent(self.compile_gap_us, self.gap_us) > Some(50.0);
        (self.is_complete() && self.gap_percent() > Some(50.0)).then_some(if compiles {
            WAITS_FOR_COMPILER
        } else {
            WAITS_FOR_HOST
        })
    }
}

/// What a reader should know about some of the ops.
pub(super) fn caveats(ops: &[Op], merged: &[Merged<'_>], peaks: &Peaks) -> Vec<Warning> {
    let rows_with = |fault| {
        let rows = merged.iter().flat_map(|op| &op.members);
        Vec::from_iter(rows.filter(|timed| timed.fault == Some(fault)).map(|timed| timed.row.id))
    };
    let ops_with =
        |test: fn(&Op) -> bool| Vec::from_iter(ops.iter().filter(|op| test(op)).map(|op| op.id));
    let beyond_peak = format!(
        "above 100% of a peak of {}, so either it was another chip (pass --arch) or less was moved \
         or multiplied than the tensors suggest",
        peaks.arch
    );
    let caveats = [
        (
            WarningKind::ImplausibleTime,
            rows_with(TimeFault::Implausible),
            "with an implausible time (negative, or begun long before the previous op ended), kept \
             out of totals and rankings",
        ),
        (
            WarningKind::MissingTime,
            rows_with(TimeFault::Missing),
            "with no device time, so the report is partial; record with TT_METAL_DEVICE_PROFILER=1, \
             and call ttnn.ReadDeviceProfiler(device) before the profiler's buffer fills",
        ),
        (
            WarningKind::SparseMatmul,
            ops_with(|op| op.lacks_active_count),
            "of sparse matmul with no count of active batches; pass --active-experts for DRAM % and \
             FLOPs %",
        ),
        (
            WarningKind::UnknownFidelity,
            ops_with(|op| op.flops.is_some() && op.fidelity.is_none()),
            "with a math fidelity that is missing or unknown, so FLOPs % is blank",
        ),
        (
            WarningKind::StaleSizes,
            ops_with(|op| op.stale_sizes),
            "with the sizes of an earlier launch of the same program, as their times show; tt-metal \
             records sizes once a program, so theirs and their DRAM % are left blank",
        ),
        (WarningKind::BeyondPeak, ops_with(Op::beats_a_peak), &beyond_peak),
    ];
    let found = caveats.into_iter().filter(|(_, ids, _)| !ids.is_empty());
    let warning = |(kind, ids, what): (_, Vec<u64>, &str)| {
        let rows = plural(ids.len() as u64, "row");
        Warning::new(kind, format!("{rows} (ID {}) {what}", text::list(&ids, 5)))
    };
    found.map(warning).collect()
}
