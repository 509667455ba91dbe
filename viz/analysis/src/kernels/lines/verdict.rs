//! What limits a launch: which thread, which resource, and at which lines.

use serde::Serialize;
use ts_rs::TS;
use ttl_chip::noc::Timing;
use ttl_chip::{Bytes, Cycles};
use ttl_formats::site_map::SiteKind;

use super::Thread;
use super::advice::{self, Advice};
use super::facts::{Facts, ROUND_TRIP};
use super::line_site::least_math;
use super::nodes::RiscLoad;
use crate::text::percent;
use crate::track::Processor;

/// DRAM, or the links to it, are the limit when the launch's bytes need this share of its time.
pub(super) const SATURATED: f64 = 0.8;
/// A thread that is this nearly as busy as the limiting one would be the limit next.
const CLOSE_BEHIND: f64 = 0.85;
/// From here on, barriers that outlast a round trip are queueing for DRAM.
const DRAM_CONTENDED_PERCENT: f64 = 35.0;
/// The share of a node's NoC link above which the link, and not latency, sets the pace.
const LINK_SATURATED: f64 = 0.6;
/// A barrier that takes longer has queued.
const QUEUEING_BARRIER: u64 = 2 * ROUND_TRIP;
/// Transfers that take this many times as long as on an idle chip are queueing somewhere.
const QUEUEING_SLOWDOWN: f64 = 2.0;
const HOT_LINES: usize = 3;
/// A line that would save less of the launch than this is chosen by its own cost.
const NOTABLE_SAVING_PERCENT: f64 = 1.0;

#[derive(Debug, Serialize, TS)]
pub struct Verdict {
    pub bound: Bound,
    pub resource: Resource,
    /// The RISC that is busiest on the slowest node, and its Python function.
    pub thread: Processor,
    pub kernel: String,
    /// The share of the slowest node's time in which it was not waiting for another thread.
    pub busy_percent: f64,
    /// Other threads that are nearly as busy, so that they must get faster too.
    pub close_behind: Vec<String>,
    /// The busiest data mover's and the busiest compute RISC's time there, without such waits.
    pub memory_cycles: Cycles,
    pub compute_cycles: Cycles,
    /// False if zones were dropped, so that the verdict rests on the start of the run.
    pub complete: bool,
    /// Those whose removal would save most.
    pub lines: Vec<HotLine>,
    pub dram: Option<Dram>,
    /// These move between L1s, pipes included.
    pub l1_bytes: Option<Bytes>,
    pub math: Option<Math>,
    pub advice: Vec<Advice>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Bound {
    Memory,
    Compute,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Resource {
    DramLatency,
    DramBandwidth,
    /// Transfers queue although DRAM as a whole has room: at a few banks, or on a few links.
    DramHotSpot,
    /// Waiting for transfers between L1s.
    NocLatency,
    /// Waiting for the node at a pipe's other end.
    Pipes,
    /// A node's own link.
    NocBandwidth,
    /// The data mover's own instructions.
    TransferIssue,
    /// The log does not say more.
    DataMovement,
    Math,
    UnevenWork,
}

#[derive(Debug, Serialize, TS)]
pub struct HotLine {
    pub thread: Processor,
    pub kernel: String,
    pub line: u32,
    pub source: Option<String>,
    /// This is a share of that RISC's time, without waits for other threads.
    pub percent: f64,
    /// If the line were free, and that as a share of the launch.
    pub saving_cycles: Cycles,
    pub saving_percent: f64,
}

#[derive(Debug, Serialize, TS)]
pub struct Dram {
    pub bytes: Bytes,
    /// The bytes are from NoC traces; otherwise the emulator saw them, or they are inferred from
    /// the number of copies.
    pub traced: bool,
    /// This is the rate of one chip.
    pub bytes_per_cycle: f64,
    pub gb_per_s: Option<f64>,
    pub percent_of_peak: Option<f64>,
    /// What a well laid out kernel gets for this mix of reads and writes, in the model.
    pub reachable_percent_of_peak: Option<f64>,
    /// How many times the average bank's bytes the busiest of each moment had, on the emulator.
    pub bank_skew: Option<f64>,
    /// Here each page of each tensor is read and written at most once.
    pub needed_bytes: Option<Bytes>,
}

/// Inferred from the number of tile operations, each at the least time that it can take.
#[derive(Debug, Serialize, TS)]
pub struct Math {
    pub matmul_tiles: u64,
    pub fpu_tiles: u64,
    pub sfpu_tiles: u64,
    pub percent_of_nodes_used: f64,
    pub percent_of_chip: f64,
}

impl Facts<'_> {
    pub fn verdict(&self) -> Option<Verdict> {
        let node = self.loads.slowest();
        let busiest = |compute: bool| {
            let side = node.iter().filter(|load| load.processor.is_compute() == compute);
            side.filter(|load| load.active).max_by_key(|load| load.busy())
        };
        let (mover, compute) = (busiest(false), busiest(true));
        let busy = |load: Option<&RiscLoad>| load.map_or(Cycles(0), RiscLoad::busy);
        let is_saturated = self.dram_load(self.best_layout) >= SATURATED;
        let (bound, load, thread) =
            if busy(compute) > busy(mover) && !(is_saturated && mover.is_some()) {
                (Bound::Compute, compute?, self.math_thread()?)
            } else {
                (Bound::Memory, mover?, self.thread(mover?.processor)?)
            };
        let dram = self.dram();
        let dram_percent = dram.as_ref().and_then(|dram| dram.percent_of_peak).unwrap_or(0.0);
        let resource = match bound {
            _ if self.nodes.imbalance.is_some() && !is_saturated => Resource::UnevenWork,
            Bound::Compute => Resource::Math,
            Bound::Memory => self.memory_resource(thread, dram_percent),
        };
        let is_close =
            |other: &&RiscLoad| other.busy().0 as f64 >= CLOSE_BEHIND * load.busy().0 as f64;
        let close =
            node.iter().filter(is_close).filter_map(|other| match other.processor.is_compute() {
                true => self.math_thread(),
                false => self.thread(other.processor),
            });
        let mut close: Vec<&Thread> = close.filter(|other| other.thread != thread.thread).collect();
        close.dedup_by_key(|other| other.thread);
        let mut verdict = Verdict {
            bound,
            resource,
            thread: thread.thread,
            kernel: thread.kernel.clone(),
            busy_percent: load.busy_percent(node)?,
            close_behind: close.iter().map(|other| other.kernel.clone()).collect(),
            memory_cycles: busy(mover),
            compute_cycles: busy(compute),
            complete: self.threads.iter().all(|thread| thread.complete),
            lines: self.hot_lines(),
            l1_bytes: self.map.and(self.movers().map(|it| Some(it.work_done()?.l1_moved)).sum()),
            dram,
            math: self.math(),
            advice: Vec::new(),
        };
        verdict.advice = advice::for_verdict(self, &verdict, thread);
        Some(verdict)
    }

    fn memory_resource(&self, thread: &Thread, dram_percent: f64) -> Resource {
        // A lone node's link is told apart below.
        let is_crowded =
            self.nodes.count > self.nodes.chips && self.dram_load(self.own_layout) >= SATURATED;
        // NoC traces give the bytes even where the lines do not.
        let traced = [self.traced_dram.unwrap_or_default(), Bytes(0)];
        let traced = self.dram_time(self.best_layout, traced).0 as f64 / self.time.0.max(1) as f64;
        if self.dram_load(self.best_layout).max(traced) >= SATURATED {
            return Resource::DramBandwidth;
        }
        let (Some(noc_wait), Some(mapped)) =
            (thread.noc_wait, self.map.and_then(|map| thread.thread.thread_in(map)))
        else {
            return Resource::DataMovement;
        };
        if thread.pipe_wait() > noc_wait.saturating_sub(thread.pipe_wait()).max(thread.work) {
            return Resource::Pipes;
        }
        let moved =
            thread.work_done().map(|work| work.dram_read + work.dram_written + work.l1_moved);
        let link = self.chip.arch.and_then(|arch| Timing::of(arch).ok()).map(|timing| timing.flit);
        let busy = (thread.work + noc_wait).0.max(1) as f64;
        let link_use =
            moved.zip(link).map_or(0.0, |(moved, link)| moved.0 as f64 / busy / link.0 as f64);
        let barrier =
            thread.barriers().and_then(|barriers| thread.barrier_wait().0.checked_div(barriers));
        // The sites of hand-written kernels say nothing of their work, but the emulator saw it.
        let mut work = mapped.sites.iter().map(|site| site.work).chain(thread.work_done());
        let uses_dram = work.any(|work| (work.dram_read + work.dram_written).0 > 0);
        // What lies outside the lines is mostly the kernel's start-up.
        let issuing = thread.work.saturating_sub(thread.other);
        // A congested NoC also holds up the issue of transfers, which then looks like work.
        let is_queueing = barrier >= Some(QUEUEING_BARRIER)
            || (noc_wait < issuing && link_use < LINK_SATURATED / 2.0);
        let is_plain_latency =
            noc_wait >= issuing && barrier.is_some_and(|wait| wait < QUEUEING_BARRIER);
        if moved.is_none() && !is_plain_latency {
            Resource::DataMovement
        } else if (is_crowded || self.hot_bank().is_some()) && link_use < LINK_SATURATED {
            Resource::DramHotSpot
        } else if uses_dram && dram_percent >= DRAM_CONTENDED_PERCENT && is_queueing {
            Resource::DramBandwidth
        } else if uses_dram && self.queueing() >= QUEUEING_SLOWDOWN {
            Resource::DramHotSpot
        } else if link_use >= LINK_SATURATED {
            Resource::NocBandwidth
        } else if noc_wait < issuing {
            Resource::TransferIssue
        } else if uses_dram {
            Resource::DramLatency
        } else {
            Resource::NocLatency
        }
    }

    /// How many times as long as on an idle chip a data mover's transfers take, if all are to or
    /// from DRAM.
    pub fn queueing(&self) -> f64 {
        let slowdown = |thread: &Thread| {
            let (work, link) = (thread.work_done()?, Timing::of(self.chip.arch?).ok()?.flit);
            let on_link = (work.dram_read + work.dram_written).0 as f64 / link.0 as f64;
            let unhindered = thread.barriers()? as f64 * QUEUEING_BARRIER as f64 + on_link;
            // A copy runs the same instructions each time, so what exceeds its least is a wait.
            let copies =
                thread.parts().filter(|(_, p)| p.kind == SiteKind::Work && p.work.transfers > 0);
            let blocked = copies.filter_map(|(_, part)| {
                Some(part.cycles.saturating_sub(Cycles(part.min?.0.saturating_mul(part.count?))))
            });
            let waited = thread.noc_wait? + blocked.filter(|_| thread.observed.is_none()).sum();
            (on_link > 0.0).then(|| waited.0 as f64 / unhindered)
        };
        let only_dram =
            self.threads.iter().filter_map(Thread::work_done).all(|it| it.l1_moved.0 == 0);
        self.threads.iter().filter(|_| only_dram).filter_map(slowdown).fold(0.0, f64::max)
    }

    fn hot_lines(&self) -> Vec<HotLine> {
        let mut lines = Vec::new();
        for thread in self.movers().chain(self.math_thread()) {
            for line in &thread.lines {
                let merged = self.compute.iter().find(|it| it.line == line.line);
                let for_noc = line.stalls.iter().filter(|stall| stall.is_on_noc());
                let cost = match merged.filter(|_| thread.thread.is_compute()) {
                    Some(merged) => merged.own_cycles,
                    None => line.own_cycles + for_noc.map(|stall| stall.cycles).sum(),
                };
                lines.push(HotLine {
                    thread: thread.thread,
                    kernel: thread.kernel.clone(),
                    line: line.line,
                    source: line.source.clone(),
                    percent: percent(cost, thread.accounted()).unwrap_or(0.0),
                    saving_cycles: line.saving_cycles,
                    saving_percent: percent(line.saving_cycles, self.time).unwrap_or(0.0),
                });
            }
        }
        let is_notable = |line: &HotLine| line.saving_percent >= NOTABLE_SAVING_PERCENT;
        let any_is_notable = lines.iter().any(is_notable);
        lines.retain(|line| if any_is_notable { is_notable(line) } else { line.percent > 0.0 });
        let rank = |line: &HotLine| if any_is_notable { line.saving_percent } else { line.percent };
        lines.sort_by(|a, b| rank(b).total_cmp(&rank(a)));
        lines.truncate(HOT_LINES);
        // However they were chosen, they are shown with their savings.
        lines.sort_by_key(|line| std::cmp::Reverse(line.saving_cycles));
        lines
    }

    fn dram(&self) -> Option<Dram> {
        let bytes = self.traced_dram.or_else(|| Some(self.dram_bytes()?.into_iter().sum()))?;
        let cycles = self.loads.duration().0.max(1) as f64 * self.nodes.chips as f64;
        let bytes_per_cycle = bytes.0 as f64 / cycles;
        Some(Dram {
            bytes,
            traced: self.traced_dram.is_some(),
            bytes_per_cycle,
            gb_per_s: self.chip.gb_per_s(bytes_per_cycle),
            percent_of_peak: self.chip.percent_of_dram_peak(bytes_per_cycle),
            reachable_percent_of_peak: self.dram_bytes().and_then(|bytes| {
                let least = self.dram_time(self.best_layout, bytes).0 * self.nodes.chips;
                let rate = bytes.into_iter().sum::<Bytes>().0.checked_div(least)?;
                self.chip.percent_of_dram_peak(rate as f64)
            }),
            bank_skew: self.bank_load().map(|(_, skew)| skew),
            needed_bytes: self.needed_dram_bytes().map(|bytes| bytes.into_iter().sum()),
        })
    }

    fn math(&self) -> Option<Math> {
        let work = self.map.and(self.math_thread()?.work_done())?;
        let least = least_math(&work, self.map?).0 as f64;
        let of = |nodes: u64| {
            100.0 * least / (nodes.max(1) as f64 * self.loads.duration().0.max(1) as f64)
        };
        Some(Math {
            matmul_tiles: work.matmul_tiles,
            fpu_tiles: work.fpu_tiles,
            sfpu_tiles: work.sfpu_tiles,
            percent_of_nodes_used: of(self.nodes.count),
            percent_of_chip: of(self.nodes.count.max(self.chip_nodes()? * self.nodes.chips)),
        })
    }
}
