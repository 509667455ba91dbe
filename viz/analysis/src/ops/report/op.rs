//! One line of the report: an op held against the chip's roofline.

use std::borrow::Cow;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use ts_rs::TS;

use ttl_chip::format::TILE_SIDE;

use super::attention::Attention;
use super::merge::Merged;
use super::peaks::Fidelity;
use super::work::Work;
use super::{
    Alike, Category, ChipSpread, DramBasis, MatmulConfig, OpAdvice, Peaks, TimeFault, percent,
    traffic,
};
use crate::kernels::counters::{Finding, Metric, Unit};
use crate::ops::cause::{self, Cause};
use crate::ops::columns::{Column, Place};
use crate::ops::explore::{Flag, LinkedOperation};
use crate::ops::figures::clipped;
use crate::ops::table::SharedRow;
use crate::ops::{OpKind, Row, Tensor, Text};

/// From this share of a peak on, that peak is what holds an op back.
pub(crate) const BOUND_PERCENT: f64 = 65.0;
/// tt-metal writes this as the ideal time of an op that it has no model of.
const NO_MODEL_NS: f64 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "UPPERCASE")]
pub enum Bound {
    Dram,
    Flop,
    Both,
    /// A matmul or attention that is near neither peak.
    Slow,
    Host,
}

impl Bound {
    pub fn name(self) -> &'static str {
        ["DRAM", "FLOP", "BOTH", "SLOW", "HOST"][self as usize]
    }
}

/// An op with all that is known of it. `ops/columns/list.rs` says what is shown.
#[derive(Clone, Debug, Default)]
pub struct Op {
    /// The row that stands for the op, with its cells as the CSV has them.
    pub row: SharedRow,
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
    pub chip_spread: Option<Box<ChipSpread>>,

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
    /// It holds for the three figures that follow.
    pub dram_basis: Option<DramBasis>,
    pub dram_bytes: Option<f64>,
    pub dram_gb_per_s: Option<f64>,
    pub dram_percent: Option<f64>,
    /// A count of operations, not a rate.
    pub flops: Option<f64>,
    pub tflops: Option<f64>,
    /// This is a share of the peak of the cores that it used, at its fidelity.
    pub flops_percent: Option<f64>,
    pub bound: Option<Bound>,
    pub cause: Option<Cause>,

    pub math_fidelity: Option<Text>,
    pub inputs: Vec<Tensor>,
    pub outputs: Vec<Tensor>,
    /// The CSV gives an earlier launch's sizes, so they are left out here.
    pub stale_sizes: bool,
    pub matmul: Option<MatmulConfig>,
    pub advice: Vec<OpAdvice>,
    /// It and the ops that are alike it. An op without a time has none.
    pub alike: Option<Alike>,
    /// Only an [`Explorer`](crate::ops::explore::Explorer) fills in these two.
    pub operation: Option<LinkedOperation>,
    pub flags: Vec<Flag>,

    /// The index of its pass. Signposts and setting up have none.
    pub(super) pass: Option<usize>,
    pub(in crate::ops) fidelity: Option<Fidelity>,
    pub(in crate::ops) is_convolution: bool,
    pub(in crate::ops) attention: Option<Attention>,
    pub(super) lacks_active_count: bool,
}

pub(crate) type Likeness<'a> =
    (&'a str, &'a str, &'a [Tensor], &'a [Tensor], Option<u32>, Option<&'a str>);

impl Op {
    pub(super) fn new(
        merged: &Merged<'_>,
        shared: SharedRow,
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
            row: shared,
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
        let dram = traffic::best_known(row, work.dram_bytes);
        let dram_sharded = work.matmul.is_some_and(|config| config.dram_sharded);
        let mut op = Self {
            detail: work.detail,
            device: row.device,
            chip_spread: ChipSpread::of(merged),
            sub_device: row.sub_device.clone(),
            device_time_us: timed.kernel_ns.map(|ns| ns / 1000.0),
            time_fault: timed.fault,
            gap_us: timed.gap_ns.filter(|&ns| ns >= 0.0).map(|ns| ns / 1000.0),
            // The row counts the whole grid that encloses a DRAM-sharded matmul's cores.
            cores: peaks.dram_sharded_cores.filter(|_| dram_sharded).or(row.cores),
            available_cores: row.available_cores.or(peaks.cores),
            dram_basis: dram.map(|(_, basis)| basis),
            dram_bytes: dram.map(|(bytes, _)| bytes),
            flops: work.flops,
            math_fidelity: row.fidelity.clone(),
            matmul: work.matmul,
            fidelity: Fidelity::of(row),
            is_convolution: work.is_convolution,
            attention: work.attention,
            lacks_active_count: work.lacks_active_count,
            ..named
        };
        op.hold_against(peaks);
        op.cause = Cause::of(&op, peaks);
        op
    }

    fn hold_against(&mut self, peaks: &Peaks) {
        let Some(time_us) = self.device_time_us.filter(|&time| time > 0.0) else { return };
        self.dram_gb_per_s =
            self.dram_bytes.filter(|&b| b > 0.0).map(|bytes| bytes / time_us / 1e3);
        self.dram_percent = percent(self.dram_gb_per_s, peaks.dram_gb_per_s);
        self.tflops = self.flops.map(|flops| flops / time_us / 1e6);
        let peak = self.fidelity.zip(self.cores).and_then(|(f, cores)| peaks.tflops(f, cores));
        self.flops_percent = percent(self.tflops, peak);
        let near = |percent: Option<f64>| percent.map(|percent| percent >= BOUND_PERCENT);
        let dram = near(self.dram_percent).max(near(self.row.npe_dram_percent));
        let has_roofline = self.matmul.is_some() || self.attention.is_some();
        let flops = near(self.flops_percent).filter(|_| has_roofline && dram.is_some());
        let counted = match Finding::of(&self.row.counters) {
            Some(Finding::Busy(Unit::Fpu | Unit::Sfpu | Unit::Math, busy)) => near(Some(busy)),
            _ => None,
        };
        self.bound = match (dram, flops.max(counted.filter(|&is_near| is_near))) {
            (Some(true), Some(true)) => Some(Bound::Both),
            (Some(true), _) => Some(Bound::Dram),
            (_, Some(true)) => Some(Bound::Flop),
            (_, Some(false)) => Some(Bound::Slow),
            _ => None,
        };
    }

    /// A hardware counter's figure for its cores.
    pub fn counted(&self, metric: Metric) -> Option<f64> {
        self.row.counters.iter().find(|reading| reading.metric == metric)?.typical()
    }

    /// How long compute waited for input and for room for its output, on the average core. Older
    /// files have zeros where nothing was recorded.
    pub fn waits_us(&self) -> Option<[f64; 2]> {
        let cores = f64::from(self.row.cores?);
        let summed = [self.row.input_wait_ns, self.row.output_wait_ns];
        let waits = summed.map(|ns| ns.unwrap_or(0.0).max(0.0) / cores / 1000.0);
        (waits != [0.0; 2] && self.device_time_us.is_some()).then_some(waits)
    }

    pub(in crate::ops) fn reads_a_part(&self) -> bool {
        traffic::reads_a_part(&self.row)
    }

    /// Whether its figures pass a peak, which shows the peak or the inferred work to be wrong.
    pub fn beats_a_peak(&self) -> bool {
        [self.dram_percent, self.flops_percent].into_iter().flatten().any(|percent| percent > 100.0)
    }

    /// Whether it is a matmul, a convolution or attention.
    pub fn multiplies(&self) -> bool {
        self.matmul.is_some() || self.is_convolution || self.attention.is_some()
    }

    /// TT-NN's ready-made ops take their cores from their input, and these from their grid.
    pub fn is_own_kernel(&self) -> bool {
        self.row.modelled || self.row.short_name().starts_with("Generic")
    }

    /// How many of its tiles stay on one core, however large its grid.
    pub(crate) fn tiles_together(&self) -> f64 {
        let name = self.op_code.to_lowercase();
        let sums_rows =
            self.is_own_kernel() && ["softmax", "norm"].iter().any(|it| name.contains(it));
        let width = self.inputs.first().and_then(|input| input.padded).filter(|_| sums_rows);
        width.map_or(1, |[.., width]| width.div_ceil(TILE_SIDE).max(1)) as f64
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

    /// Its label on the page, which marks signposts in its own way.
    pub fn name(&self) -> String {
        match self.kind {
            OpKind::Signpost => clipped(&self.op_code).to_owned(),
            _ => clipped(&self.label(false)).to_owned(),
        }
    }

    /// Its time by tt-metal's own performance model, on all the cores that it could have used.
    pub fn ideal_us(&self) -> Option<f64> {
        self.by_the_model(self.row.ideal_ns)
    }

    /// The same for the arithmetic alone.
    pub fn ideal_compute_us(&self) -> Option<f64> {
        self.by_the_model(self.row.ideal_compute_ns)
    }

    pub fn by_the_model(&self, ns: Option<f64>) -> Option<f64> {
        ns.filter(|&ns| ns > NO_MODEL_NS && !self.stale_sizes).map(|ns| ns / 1000.0)
    }

    /// The ideal time on the cores that it used, of its time. The model of an op that does not
    /// multiply knows nothing of cores, so such an op has none.
    pub fn utilisation_percent(&self) -> Option<f64> {
        let share_of_cores = f64::from(self.cores?) / f64::from(self.available_cores?);
        let ideal = self.ideal_us().filter(|_| self.multiplies())?;
        // Fewer cores slow the arithmetic, and not the memory.
        let compute = self.row.ideal_compute_ns.map_or(ideal, |ns| ns / 1000.0);
        percent(Some(ideal.max(compute / share_of_cores)), self.device_time_us)
    }

    /// The most that one piece of advice could save of its device time.
    pub fn saving_us(&self) -> Option<f64> {
        let on_device = self.advice.iter().filter(|advice| advice.kind.is_about_the_device());
        on_device.filter_map(|advice| advice.saving_us).reduce(f64::max).filter(|&us| us > 0.0)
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

/// The JSON has the columns, and then what no table shows as a column of its own.
impl Serialize for Op {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        for column in Column::of(Place::Json) {
            map.serialize_entry(column.key, &(column.value)(self))?;
        }
        macro_rules! fields {
            ($($field:ident),*) => { $(map.serialize_entry(stringify!($field), &self.$field)?;)* };
        }
        fields!(op_code, detail, kind, row_ids, time_fault, rank, available_cores, dram_bytes);
        fields!(dram_basis, flops, inputs, outputs, stale_sizes, matmul, advice);
        fields!(cause);
        map.serialize_entry("to_record", &cause::what_to_record(self))?;
        map.serialize_entry("counters", &self.row.counters)?;
        map.end()
    }
}
