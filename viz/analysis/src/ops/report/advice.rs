//! What to try on each op, and what it could save at best.
//!
//! A saving is a modelled best case, mostly the op's time less what the roofline would still ask
//! for after the change. Those of several pieces of advice on one op overlap, and do not add up.

use std::collections::BTreeMap;

use serde::Serialize;
use ttl_chip::format::TILE_SIDE;

use super::attention::Attention;
use super::op::BOUND_PERCENT;
use super::peaks::Fidelity;
use super::{Bound, Category, MatmulConfig, Op, Peaks, Totals};
use crate::ops::cause::CauseKind;
use crate::ops::{OpKind, Tensor};

/// A gap above the first is worth removing; a trace brings it down to about the second.
const LONG_GAP_US: f64 = 6.5;
const TRACED_GAP_US: f64 = 6.0;
const FEW_CORES: u32 = 10;
/// Below this, the time is that of starting a kernel, which neither cores nor L1 shorten.
const SHORT_KERNEL_US: f64 = 10.0;
/// Buffers and other tensors need the rest of L1.
const USABLE_L1: f64 = 0.5;
/// From this share of the matrix unit's peak on, the fidelity decides the time. A higher one is
/// advised only where the op would stay below it, so following one advice never brings the other.
const FIDELITY_MATTERS_PERCENT: f64 = 50.0;
/// Advice that could save less of its op's time is not worth reading.
const LEAST_SAVING_PERCENT: f64 = 1.0;
/// No layout gets much more of DRAM's peak.
const REACHABLE_DRAM_PERCENT: f64 = 90.0;
/// Chunks of this many queries still fit L1 with the usual head sizes.
const LARGE_CHUNK_ROWS: f64 = 256.0;
const TILE_ELEMENTS: f64 = 1024.0;
/// torch calls that only ask about a tensor, and have no work to move.
const HOST_QUERIES: [&str; 6] = ["__get__", "data_ptr", "dim", "numel", "size", "storage_type"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum AdviceKind {
    MoveToDevice,
    Trace,
    ShardInDram,
    LargerGrid,
    InputInL1,
    OutputInL1,
    ProgramConfig,
    LargerInnerBlock,
    LargerSubblock,
    UseHifi2,
    UseLofi,
    TryHifi2,
    TryLofi,
    RaiseFidelity,
    LargerChunks,
    KeepInL1,
    MoreCores,
    MoreNodes,
}

impl AdviceKind {
    /// The others save the host's time, which is no part of the device's.
    pub fn is_about_the_device(self) -> bool {
        !matches!(self, Self::Trace | Self::MoveToDevice)
    }

    /// The name of the column that shows what it would save.
    pub fn column(self) -> &'static str {
        match self {
            Self::Trace => "gap",
            Self::MoveToDevice => "host",
            _ => "saving",
        }
    }

    /// A word for a table's cell, and the advice in full.
    pub fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::MoveToDevice => ("host", "Move these host ops to the device."),
            Self::Trace => (
                "trace",
                "The chip waits for the host before these ops. Time a second run, which compiles \
                 nothing, and replay the model as a trace (ttnn.begin_trace_capture).",
            ),
            Self::ShardInDram => (
                "shard",
                "These matmuls wait for DRAM. Shard their weights in DRAM, with \
                 MatmulMultiCoreReuseMultiCastDRAMShardedProgramConfig.",
            ),
            Self::LargerGrid => (
                "grid",
                "These matmuls keep their cores busy and leave others idle. Enlarge the grid.",
            ),
            Self::InputInL1 => ("in0", "Place input 0 of these slow matmuls in L1; it would fit."),
            Self::OutputInL1 => (
                "out",
                "These ops go on writing to DRAM long after compute has ended. Shard their output in \
                 L1; it would fit.",
            ),
            Self::LargerChunks => (
                "chunks",
                "Attention reads its keys and values once for each chunk of queries. Raise \
                 q_chunk_size in an SDPAProgramConfig, as far as L1 allows.",
            ),
            Self::ProgramConfig => (
                "config",
                "Give these slow matmuls a program config, and choose their block and subblock sizes.",
            ),
            Self::LargerInnerBlock => {
                ("block", "Raise in0_block_w of these slow matmuls to 2 or more.")
            }
            Self::LargerSubblock => (
                "subblock",
                "Make out_subblock_h x out_subblock_w of these slow matmuls 2 or more.",
            ),
            Self::UseHifi2 => ("hifi2", "Use HiFi2: these matmuls' types hold no bits for more."),
            Self::UseLofi => ("lofi", "Use LoFi: it covers every bit of BFP4 weights."),
            Self::TryHifi2 => (
                "hifi2?",
                "Try HiFi2, if accuracy allows: it doubles the rate and drops the activations' last bit.",
            ),
            Self::TryLofi => ("lofi?", "Try LoFi, if accuracy allows: the output is only BFP4."),
            Self::RaiseFidelity => (
                "accuracy",
                "These matmuls drop bits of their inputs and have compute to spare. For accuracy, \
                 use HiFi4 with BF16 activations and HiFi2 with BFP8.",
            ),
            Self::KeepInL1 => (
                "l1",
                "These ops wait for DRAM, and their tensors would fit in L1. Keep them there, or \
                 fuse each op with its neighbour.",
            ),
            Self::MoreCores => (
                "cores",
                "These ops run on a few cores, though their tensors have tiles for more. Shard or \
                 reshape the input so that the work spreads.",
            ),
            Self::MoreNodes => (
                "nodes",
                "These kernels of your own run on a few cores, though their tensors have tiles for \
                 more. Give them a larger grid, and each node a share of the tiles.",
            ),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct OpAdvice {
    pub kind: AdviceKind,
    /// This is the best case. It is `None` if it is unknown, or the advice is not about time.
    pub saving_us: Option<f64>,
}

/// One piece of advice, over all the ops that it applies to.
#[derive(Clone, Debug, Serialize)]
pub struct Advice {
    pub kind: AdviceKind,
    pub message: &'static str,
    /// This is the best case.
    pub saving_us: Option<f64>,
    /// The largest saving comes first.
    pub op_ids: Vec<u64>,
}

impl Advice {
    /// The largest saving comes first.
    pub fn gather<'a>(ops: impl IntoIterator<Item = &'a Op>) -> Vec<Self> {
        let mut by_kind: BTreeMap<AdviceKind, Vec<(Option<f64>, u64)>> = BTreeMap::new();
        for op in ops {
            for advice in &op.advice {
                by_kind.entry(advice.kind).or_default().push((advice.saving_us, op.id));
            }
        }
        let larger_first =
            |a: Option<f64>, b: Option<f64>| b.unwrap_or(-1.0).total_cmp(&a.unwrap_or(-1.0));
        let mut all = Vec::from_iter(by_kind.into_iter().map(|(kind, mut savings)| {
            savings.sort_by(|a, b| larger_first(a.0, b.0));
            Self {
                kind,
                message: kind.words().1,
                saving_us: super::sum(savings.iter().map(|(saving, _)| *saving)),
                op_ids: savings.into_iter().map(|(_, id)| id).collect(),
            }
        }));
        all.sort_by(|a, b| larger_first(a.saving_us, b.saving_us));
        all
    }

    /// The saving's share of the device time, unless it is the host's time that is saved.
    pub fn percent_of(&self, totals: &Totals) -> Option<f64> {
        super::percent(self.saving_us, totals.device_time_us)
            .filter(|_| self.kind.is_about_the_device())
    }
}

pub(super) fn advise(op: &Op, peaks: &Peaks) -> Vec<OpAdvice> {
    if op.kind == OpKind::Host {
        let only_asks =
            op.op_code.rsplit(' ').next().is_some_and(|name| HOST_QUERIES.contains(&name));
        let advice = OpAdvice { kind: AdviceKind::MoveToDevice, saving_us: op.host_time_us };
        return Vec::from_iter((!only_asks).then_some(advice));
    }
    let mut adviser = Adviser { op, peaks, advice: Vec::new() };
    if op.device_time_us.is_some() {
        match op.matmul {
            Some(config) => adviser.matmul(config),
            None => adviser.other(),
        }
        adviser.output();
    }
    if let Some(gap) = op.gap_us.filter(|&gap| gap > LONG_GAP_US && op.row.replay.is_none()) {
        adviser
            .advice
            .push(OpAdvice { kind: AdviceKind::Trace, saving_us: Some(gap - TRACED_GAP_US) });
    }
    adviser.advice
}

struct Adviser<'a> {
    op: &'a Op,
    peaks: &'a Peaks,
    advice: Vec<OpAdvice>,
}

impl Adviser<'_> {
    /// `floors` are what the op would still need, in percent of its time now.
    fn give(&mut self, kind: AdviceKind, floors: [f64; 2]) {
        let saved = 100.0 - floors[0].max(floors[1]);
        if saved >= LEAST_SAVING_PERCENT {
            let saving_us = self.op.device_time_us.map(|time| time * saved / 100.0);
            self.advice.push(OpAdvice { kind, saving_us });
        }
    }

    /// Whether one of `kinds` holds up the op's cores.
    fn is_held_by(&self, kinds: &[CauseKind]) -> bool {
        self.op.cause.and_then(|cause| cause.on_a_core).is_some_and(|kind| kinds.contains(&kind))
    }

    fn output(&mut self) {
        let writing = self.op.cause.and_then(|cause| cause.writing_percent());
        let output = self.op.outputs.first().and_then(|t| super::traffic::in_dram(t, t.elements()));
        if let Some((writing, bytes)) = writing.zip(output)
            && self.op.multiplies()
            && bytes > 0.0
            && self.fits_in_l1(bytes)
        {
            self.give(AdviceKind::OutputInL1, [100.0 - writing, 0.0]);
        }
    }

    fn attention(&mut self, attention: Attention) {
        let rows = LARGE_CHUNK_ROWS.min(attention.query_rows);
        let spared = attention.key_bytes * (1.0 - attention.chunk_rows / rows);
        if spared > 0.0 && self.is_held_by(&[CauseKind::Dram, CauseKind::Reader]) {
            let traffic = 100.0 * (1.0 - spared / attention.dram_bytes());
            self.give(AdviceKind::LargerChunks, [traffic, self.op.flops_percent.unwrap_or(0.0)]);
        }
    }

    fn fits_in_l1(&self, bytes: f64) -> bool {
        let room = self.peaks.l1_bytes_per_core.zip(self.op.available_cores);
        room.is_some_and(|(each, cores)| bytes <= USABLE_L1 * each * f64::from(cores))
    }

    /// The rows of input 0, over all batches, and its columns.
    fn input_extent(&self) -> Option<[u64; 2]> {
        let [w, z, y, x] = self.op.inputs.first()?.padded?;
        Some([w.saturating_mul(z).saturating_mul(y), x])
    }

    fn matmul(&mut self, config: MatmulConfig) {
        let Some(compute) = self.op.flops_percent else { return };
        let dram = self.op.dram_percent.unwrap_or(0.0);
        let (dram_bound, flop_bound) = (dram >= BOUND_PERCENT, compute >= BOUND_PERCENT);
        // tt-metal takes that config only for one row of tiles.
        let is_flat = self.input_extent().is_some_and(|[rows, _]| rows <= TILE_SIDE);
        if dram_bound && is_flat && !config.dram_sharded && !config.sparse {
            self.give(AdviceKind::ShardInDram, [dram * 100.0 / REACHABLE_DRAM_PERCENT, compute]);
        }
        if let Some((cores, available)) = self.op.cores.zip(self.op.available_cores)
            && flop_bound
            && !dram_bound
            && !config.dram_sharded
            && cores < available
        {
            self.give(
                AdviceKind::LargerGrid,
                [dram, 100.0 * f64::from(cores) / f64::from(available)],
            );
        }
        if !dram_bound && !flop_bound && !self.is_held_by(&[CauseKind::Startup]) {
            self.slow_matmul(config, dram, compute);
        }
        self.fidelity(dram, compute);
    }

    fn slow_matmul(&mut self, config: MatmulConfig, dram: f64, compute: f64) {
        let input = self.op.inputs.first().and_then(|t| super::traffic::in_dram(t, t.elements()));
        if let Some((input, all)) = input.zip(self.op.dram_bytes)
            && input > 0.0
            && !self.is_held_by(&[CauseKind::Compute, CauseKind::Matrix, CauseKind::Writer])
            && self.fits_in_l1(input)
        {
            // The op would still wait as long for its other tensors.
            self.give(AdviceKind::InputInL1, [100.0 * (1.0 - input / all), compute]);
        }
        let subblock = config.subblock_height.zip(config.subblock_width);
        if config.inner_block.is_none() && subblock.is_none() && !config.dram_sharded {
            self.give(AdviceKind::ProgramConfig, [dram, compute]);
        }
        let is_one_tile_deep = self.input_extent().is_some_and(|[_, inner]| inner <= TILE_SIDE);
        if config.inner_block.is_some_and(|block| block < 2)
            && !is_one_tile_deep
            && !self.is_held_by(&[CauseKind::Writer])
        {
            self.give(AdviceKind::LargerInnerBlock, [dram, compute]);
        }
        if subblock.is_some_and(|(height, width)| height.saturating_mul(width) < 2)
            && !self.is_held_by(&[CauseKind::Reader, CauseKind::Dram])
        {
            self.give(AdviceKind::LargerSubblock, [dram, compute]);
        }
    }

    fn fidelity(&mut self, dram: f64, compute: f64) {
        let Some((now, needed)) = self.op.fidelity.zip(needed_fidelity(self.op)) else { return };
        let dram_bound = dram >= BOUND_PERCENT;
        if now < needed {
            let slowdown = self.peaks.tflops(now, 1).zip(self.peaks.tflops(needed, 1));
            let afterwards = slowdown.map(|(fast, slow)| compute * fast / slow);
            if afterwards.is_some_and(|percent| percent < FIDELITY_MATTERS_PERCENT) {
                self.advice.push(OpAdvice { kind: AdviceKind::RaiseFidelity, saving_us: None });
            }
            return;
        }
        let has = |tensors: &[Tensor], name| tensors[0].short_datatype() == Some(name);
        let (kind, lower) = match needed {
            _ if compute < FIDELITY_MATTERS_PERCENT => return,
            Fidelity::LoFi if now > needed => (AdviceKind::UseLofi, needed),
            Fidelity::HiFi2 if now > needed => (AdviceKind::UseHifi2, needed),
            _ if dram_bound => return,
            Fidelity::HiFi4 if has(&self.op.inputs, "BF16") => {
                (AdviceKind::TryHifi2, Fidelity::HiFi2)
            }
            Fidelity::HiFi2 if has(&self.op.outputs, "BFP4") => {
                (AdviceKind::TryLofi, Fidelity::LoFi)
            }
            _ => return,
        };
        // Only the time in the matrix unit shrinks.
        if let Some((slow, fast)) = self.peaks.tflops(now, 1).zip(self.peaks.tflops(lower, 1)) {
            self.give(kind, [dram, 100.0 - compute * (1.0 - slow / fast)]);
        }
    }

    fn other(&mut self) {
        let op = self.op;
        if op.category == Some(Category::Collective) || op.device_time_us < Some(SHORT_KERNEL_US) {
            return;
        }
        let compute = op.flops_percent.unwrap_or(0.0);
        op.attention.inspect(|&attention| self.attention(attention));
        if op.bound == Some(Bound::Dram) {
            // The tensors must fit whole, however little of them is touched.
            let tensors = op.inputs.iter().chain(&op.outputs);
            let bytes: Option<f64> =
                tensors.map(|t| super::traffic::in_dram(t, t.elements())).sum();
            if bytes.is_some_and(|bytes| self.fits_in_l1(bytes)) {
                self.give(AdviceKind::KeepInL1, [0.0, compute]);
            }
        } else if let Some((cores, available)) = op.cores.zip(op.available_cores) {
            let tensors = op.inputs.iter().take(1).chain(&op.outputs).filter_map(Tensor::elements);
            let tiles = tensors.fold(0.0, f64::max) / TILE_ELEMENTS;
            let usable = f64::from(available).min((tiles / op.tiles_together()).floor());
            let is_the_cause = op.cause.is_some_and(|cause| cause.kind == CauseKind::FewCores);
            if is_the_cause || cores < FEW_CORES && f64::from(cores) < usable / 2.0 {
                let kind =
                    if op.is_own_kernel() { AdviceKind::MoreNodes } else { AdviceKind::MoreCores };
                let dram = op.dram_percent.unwrap_or(0.0);
                self.give(kind, [dram, 100.0 * f64::from(cores) / usable]);
            }
        }
    }
}

/// The lowest fidelity that loses nothing that the types could keep. The first pass multiplies
/// five bits of a weight by seven of an activation, the second adds the rest of the weight, and
/// the last two the rest of the activation.
fn needed_fidelity(op: &Op) -> Option<Fidelity> {
    let bits = |tensor: &Tensor| tensor.format()?.significant_bits();
    let (activations, weights) = (bits(op.inputs.first()?)?, bits(op.inputs.get(1)?)?);
    Some(match (activations, weights, bits(op.outputs.first()?)?) {
        (8.., _, 7..) => Fidelity::HiFi4,
        (8.., ..) | (_, 7.., _) => Fidelity::HiFi2,
        _ => Fidelity::LoFi,
    })
}
