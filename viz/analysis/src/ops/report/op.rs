//! One line of the report: an op held against the chip's roofline.

use std::borrow::Cow;

use serde::Serialize;
use ts_rs::TS;

use super::merge::Merged;
use super::peaks::Fidelity;
use super::work::Work;
use super::{Category, MatmulConfig, OpAdvice, Peaks, TimeFault};
use crate::ops::{OpKind, Row, Tensor, Text};

/// From this share of a peak on, that peak is what holds an op back.
pub(super) const BOUND_PERCENT: f64 = 65.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "UPPERCASE")]
pub enum Bound {
    Dram,
    Flop,
    Both,
    /// A matmul that is near neither peak.
    Slow,
    Host,
}

impl Bound {
    pub fn name(self) -> &'static str {
        ["DRAM", "FLOP", "BOTH", "SLOW", "HOST"][self as usize]
    }
}

#[derive(Clone, Debug, Default, Serialize, TS)]
pub struct Op {
    /// That of the row that stands for the op; `OpsTable::row` has the rest of its cells.
    pub id: u64,
    pub op_code: Text,
    /// Its sizes, and what else tells it from other ops of its name.
    pub detail: String,
    pub kind: OpKind,
    pub category: Option<Category>,
    pub device: Option<u32>,
    pub sub_device: Option<Text>,
    pub call_count: Option<u64>,
    /// The rows of all its chips.
    pub row_ids: Vec<u64>,

    pub device_time_us: Option<f64>,
    pub time_fault: Option<TimeFault>,
    /// How long the chip stood idle before it; of several chips, the shortest time.
    pub gap_us: Option<f64>,
    pub host_time_us: Option<f64>,
    /// 1 for the longest device time.
    pub rank: Option<usize>,
    /// Its share of all device time.
    pub kernel_percent: Option<f64>,
    /// Its share, with its gap, of all device time and gaps.
    pub total_percent: Option<f64>,

    pub cores: Option<u32>,
    pub available_cores: Option<u32>,
    /// A lower bound, and so are the two figures that follow from it.
    pub dram_bytes: Option<f64>,
    pub dram_gb_per_s: Option<f64>,
    pub dram_percent: Option<f64>,
    /// A count of operations, not a rate.
    pub flops: Option<f64>,
    pub tflops: Option<f64>,
    /// Of the peak of the cores that it used, at its fidelity.
    pub flops_percent: Option<f64>,
    pub bound: Option<Bound>,

    pub math_fidelity: Option<Text>,
    pub inputs: Vec<Tensor>,
    pub outputs: Vec<Tensor>,
    /// The CSV gives an earlier launch's sizes, so they are left out here.
    pub stale_sizes: bool,
    pub matmul: Option<MatmulConfig>,
    pub advice: Vec<OpAdvice>,

    #[serde(skip)]
    pub(super) fidelity: Option<Fidelity>,
    #[serde(skip)]
    pub(super) is_convolution: bool,
    #[serde(skip)]
    pub(super) lacks_active_count: bool,
}

pub(crate) type Likeness<'a> =
    (&'a str, &'a str, &'a [Tensor], &'a [Tensor], Option<u32>, Option<&'a str>);

impl Op {
    pub(super) fn new(
        merged: &Merged<'_>,
        category: Category,
        stale_sizes: bool,
        peaks: &Peaks,
        active_experts: Option<u32>,
    ) -> Self {
        let timed = merged.shown;
        let mut row = Cow::Borrowed(timed.row);
        if stale_sizes {
            let Row { inputs, outputs, .. } = row.to_mut();
            for tensor in inputs.iter_mut().chain(outputs) {
                (tensor.padded, tensor.logical) = (None, None);
            }
        }
        let row = &*row;
        let named = Self {
            id: row.id,
            op_code: row.op_code.clone(),
            kind: row.kind,
            category: (row.kind != OpKind::Signpost).then_some(category),
            call_count: row.call_count,
            row_ids: merged.members.iter().map(|member| member.row.id).collect(),
            host_time_us: row.host_ns.filter(|&ns| ns >= 0.0).map(|ns| ns / 1000.0),
            bound: (row.kind == OpKind::Host).then_some(Bound::Host),
            inputs: row.inputs.clone(),
            outputs: row.outputs.clone(),
            stale_sizes,
            ..Self::default()
        };
        if row.kind != OpKind::Device {
            return named;
        }
        let work = Work::of(row, category, active_experts);
        let dram_sharded = work.matmul.is_some_and(|config| config.dram_sharded);
        let mut op = Self {
            detail: work.detail,
            device: row.device,
            sub_device: row.sub_device.clone(),
            device_time_us: timed.kernel_ns.map(|ns| ns / 1000.0),
            time_fault: timed.fault,
            gap_us: timed.gap_ns.filter(|&ns| ns >= 0.0).map(|ns| ns / 1000.0),
            // The row counts the whole grid that encloses a DRAM-sharded matmul's cores.
            cores: peaks.dram_sharded_cores.filter(|_| dram_sharded).or(row.cores),
            available_cores: row.available_cores.or(peaks.cores),
            dram_bytes: work.dram_bytes,
            flops: work.flops,
            math_fidelity: row.fidelity.clone(),
            matmul: work.matmul,
            fidelity: Fidelity::of(row),
            is_convolution: work.is_convolution,
            lacks_active_count: work.lacks_active_count,
            ..named
        };
        op.hold_against(peaks);
        op
    }

    fn hold_against(&mut self, peaks: &Peaks) {
        let Some(time_us) = self.device_time_us.filter(|&time| time > 0.0) else { return };
        let percent = |rate: Option<f64>, peak: Option<f64>| Some(100.0 * rate? / peak?);
        self.dram_gb_per_s =
            self.dram_bytes.filter(|&b| b > 0.0).map(|bytes| bytes / time_us / 1e3);
        self.dram_percent = percent(self.dram_gb_per_s, peaks.dram_gb_per_s);
        self.tflops = self.flops.map(|flops| flops / time_us / 1e6);
        let peak = self.fidelity.zip(self.cores).and_then(|(f, cores)| peaks.tflops(f, cores));
        self.flops_percent = percent(self.tflops, peak);
        let near = |percent: Option<f64>| percent.map(|percent| percent >= BOUND_PERCENT);
        self.bound = match (self.matmul, near(self.dram_percent), near(self.flops_percent)) {
            (Some(_), Some(true), Some(true)) => Some(Bound::Both),
            (Some(_), Some(false), Some(true)) => Some(Bound::Flop),
            (Some(_), Some(false), Some(false)) => Some(Bound::Slow),
            (_, Some(true), _) => Some(Bound::Dram),
            _ => None,
        };
    }

    /// Whether its figures pass a peak, which shows the peak or the inferred work to be wrong.
    pub fn beats_a_peak(&self) -> bool {
        [self.dram_percent, self.flops_percent].into_iter().flatten().any(|percent| percent > 100.0)
    }

    /// Whether it is a matmul or a convolution.
    pub fn multiplies(&self) -> bool {
        self.matmul.is_some() || self.is_convolution
    }

    /// What ops that are [`Alike`](super::Alike) share.
    pub(crate) fn likeness(&self) -> Likeness<'_> {
        let fidelity = self.math_fidelity.as_deref();
        (&self.op_code, &self.detail, &self.inputs, &self.outputs, self.cores, fidelity)
    }

    /// The op code without `DeviceOperation` and the like.
    pub fn short_name(&self) -> &str {
        match self.kind {
            OpKind::Device => ttl_formats::ops_csv::short_name(&self.op_code),
            _ => &self.op_code,
        }
    }

    /// The name with the detail: short, or with the raw op code and tt-perf-report's spacing.
    pub fn label(&self, raw_op_code: bool) -> String {
        let name = if raw_op_code { &self.op_code } else { self.short_name() };
        match self.kind {
            OpKind::Signpost => format!("{name} (signpost)"),
            _ if self.detail.is_empty() => name.to_owned(),
            _ if raw_op_code => format!("{name} {}", self.detail),
            _ => format!("{name} {}", self.detail.replace("} x ", "} ").replace(" x ", "x")),
        }
    }

    /// `BF16 x BFP8 => BF16`.
    pub fn datatypes(&self) -> String {
        let inputs = self.inputs.iter().take(2).filter_map(Tensor::short_datatype);
        let mut text = Vec::from_iter(inputs).join(if self.multiplies() { " x " } else { ", " });
        let output = self.outputs.first().and_then(Tensor::short_datatype);
        text.extend(output.map(|output| format!(" => {output}")));
        text.trim_start().to_owned()
    }
}
