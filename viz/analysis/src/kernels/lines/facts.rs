//! All that is known of a launch, from which its verdict, savings and advice are drawn.

use ttl_chip::noc::Timing;
use ttl_chip::{Bytes, Chip, Cycles};
use ttl_formats::site_map::{SiteKind, SiteMap, Work};

use super::dram_model::DramModel;
use super::nodes::{NodeLoads, Nodes, RiscLoad};
use super::thread::add_work;
use super::{ComputeLine, Line, Part, TensorMemory, TensorTraffic, Thread};
use crate::kernels::device_log::ChipInfo;
use crate::track::Processor;

/// About what a read from DRAM takes on an idle chip, in cycles.
pub(crate) const ROUND_TRIP: u64 = 450;

/// No transfer is over sooner.
const SHORTEST_WAIT: u64 = 50;
/// A bank is hot when it works for this share of the time, and this many times the average one.
const HOT_BANK: (f64, f64) = (0.7, 1.6);

#[derive(Clone, Copy)]
pub(super) struct Facts<'a> {
    pub threads: &'a [Thread],
    pub loads: &'a NodeLoads,
    pub nodes: &'a Nodes,
    pub map: Option<&'a SiteMap>,
    pub chip: &'a ChipInfo,
    pub traced_dram: Option<Bytes>,
    pub tensors: &'a [TensorTraffic],
    pub compute: &'a [ComputeLine],
    /// The launch's, without the probes where that is known.
    pub time: Cycles,
    /// These two model the launch's own nodes, and the whole chip.
    pub own_layout: Option<DramModel>,
    pub best_layout: Option<DramModel>,
    /// This is the figure of [`Insight`](ttl_formats::insight::Insight), on the chip where it is
    /// most.
    pub busiest_bank: Option<[Bytes; 2]>,
    /// So is this, on the chip where it is least.
    pub second_blocks: Option<Cycles>,
}

impl Thread {
    /// `cycles`, or after an overflow the part of them that was recorded.
    pub(super) fn accounted(&self) -> Cycles {
        self.work + self.buffer_wait + self.noc_wait.unwrap_or_default()
    }

    pub(super) fn parts(&self) -> impl Iterator<Item = (&Line, &Part)> {
        self.lines.iter().flat_map(|line| line.parts.iter().map(move |part| (line, part)))
    }

    /// What the thread did on all nodes, if its lines were counted in full.
    pub(super) fn work_done(&self) -> Option<Work> {
        if let Some(observed) = self.observed {
            return Some(observed.work);
        }
        let mut work = Work::default();
        for (_, part) in self.parts() {
            part.count?;
            add_work(&mut work, &part.work, 1);
        }
        self.complete.then_some(work)
    }

    pub(super) fn barrier_parts(&self) -> impl Iterator<Item = (&Line, &Part)> {
        self.parts().filter(|(_, part)| part.kind == SiteKind::NocWait && !part.pipe)
    }

    /// The NoC waits other than those on pipes.
    pub(super) fn barrier_wait(&self) -> Cycles {
        self.barrier_parts().map(|(_, part)| part.cycles).sum()
    }

    pub(super) fn pipe_wait(&self) -> Cycles {
        self.parts().filter(|(_, part)| part.pipe).map(|(_, part)| part.cycles).sum()
    }

    /// Those that follow another, and so find nothing to wait for, do not count.
    pub(super) fn barriers(&self) -> Option<u64> {
        let counted = self.barrier_parts().try_fold(0u64, |sum, (_, part)| {
            let waiting = part
                .count
                .map(|count| count * u64::from(part.cycles.0 / SHORTEST_WAIT >= count))?;
            Some(sum.saturating_add(waiting))
        });
        counted.filter(|&barriers| barriers > 0).or(self.observed.map(|observed| observed.barriers))
    }
}

impl Facts<'_> {
    pub fn floor_plan(&self) -> Option<&'static Chip> {
        self.chip.floor_plan()
    }

    pub fn chip_nodes(&self) -> Option<u64> {
        let nominal = || self.floor_plan().map(|chip| chip.worker_grid().node_count() as u64);
        self.chip.max_compute_cores.map(u64::from).or_else(nominal)
    }

    pub fn thread(&self, processor: Processor) -> Option<&Thread> {
        self.threads.iter().find(|thread| thread.thread == processor)
    }

    /// The compute RISC whose lines show best where the arithmetic is.
    pub fn math_thread(&self) -> Option<&Thread> {
        let math = self.thread(ttl_chip::Risc::Trisc1.into()).filter(|math| !math.lines.is_empty());
        math.or_else(|| self.threads.iter().find(|thread| thread.thread.is_compute()))
    }

    pub fn is_math_thread(&self, thread: &Thread) -> bool {
        self.math_thread().is_some_and(|math| math.thread == thread.thread)
    }

    pub fn movers(&self) -> impl Iterator<Item = &Thread> {
        self.threads.iter().filter(|thread| !thread.thread.is_compute())
    }

    pub fn is_in_dram(&self, tensor: usize) -> bool {
        self.tensors.get(tensor).is_some_and(|tensor| tensor.memory == TensorMemory::Dram)
    }

    /// The busiest of the slowest node's RISCs that `is_wanted`.
    pub fn busiest(&self, is_wanted: impl Fn(Processor) -> bool) -> Cycles {
        let riscs = self.loads.slowest().iter().filter(|load| is_wanted(load.processor));
        riscs.map(RiscLoad::busy).max().unwrap_or_default()
    }

    /// The same among the other threads.
    pub fn busiest_beside(&self, Thread { thread, .. }: &Thread) -> Cycles {
        self.busiest(|other| other != *thread && !(other.is_compute() && thread.is_compute()))
    }

    /// Read and written, if the lines were counted in full.
    pub fn dram_bytes(&self) -> Option<[Bytes; 2]> {
        self.map?;
        self.movers().try_fold([Bytes(0); 2], |[read, written], thread| {
            let work = thread.work_done()?;
            Some([read + work.dram_read, written + work.dram_written])
        })
    }

    /// The same if no page were read or written twice.
    pub fn needed_dram_bytes(&self) -> Option<[Bytes; 2]> {
        let mut needed = self.dram_bytes().filter(|_| !self.tensors.is_empty())?;
        for tensor in self.tensors.iter().filter(|tensor| tensor.memory == TensorMemory::Dram) {
            for (access, moved) in [tensor.read_bytes, tensor.written_bytes].into_iter().enumerate()
            {
                needed[access] = (needed[access] + tensor.needed()[access]).saturating_sub(moved);
            }
        }
        Some(needed)
    }

    /// What DRAM and the NoC need for these bytes of all chips. Zero if that is unknown.
    pub fn dram_time(&self, layout: Option<DramModel>, bytes: [Bytes; 2]) -> Cycles {
        let each = bytes.map(|bytes| bytes.0 as f64 / self.nodes.chips.max(1) as f64);
        layout.map_or(Cycles(0), |layout| layout.time(each))
    }

    /// The same for the launch's own bytes, as a share of its time.
    pub fn dram_load(&self, layout: Option<DramModel>) -> f64 {
        let needed = self.dram_time(layout, self.dram_bytes().unwrap_or_default());
        needed.0 as f64 / self.time.0.max(1) as f64
    }

    /// What the launch's bytes less `spared` would need, at no worse a rate than it had.
    pub fn dram_time_without(&self, layout: Option<DramModel>, spared: [Bytes; 2]) -> Cycles {
        let all = self.dram_bytes().unwrap_or_default();
        let rest = [0, 1].map(|access| all[access].saturating_sub(spared[access]));
        Cycles(
            (self.dram_time(layout, rest).0 as f64 / self.dram_load(self.own_layout).max(1.0))
                as u64,
        )
    }

    /// The share of the launch in which some bank was at work, and how many times the average
    /// bank's work that is.
    pub fn bank_load(&self) -> Option<(f64, f64)> {
        let [read, written] = self.busiest_bank?.map(|bytes| bytes.0 as f64);
        let all = self.dram_bytes()?.into_iter().sum::<Bytes>().0 as f64;
        let average =
            all / (u64::from(self.chip.dram_bank_count()?) * self.nodes.chips).max(1) as f64;
        let busy = (read + written) / Timing::of(self.chip.product()?).ok()?.dram_rate;
        Some((busy / self.time.0.max(1) as f64, (read + written) / average.max(1.0)))
    }

    /// How many times the average bank's work the busiest has, if that holds the launch back.
    pub fn hot_bank(&self) -> Option<f64> {
        self.bank_load()
            .filter(|&(load, skew)| load >= HOT_BANK.0 && skew >= HOT_BANK.1)
            .map(|it| it.1)
    }

    /// A sum over the nodes of `thread`, as the part that falls to the slowest.
    pub fn on_slowest(&self, thread: &Thread, sum: f64) -> Cycles {
        let slowest = self.loads.slowest().iter().find(|load| load.processor == thread.thread);
        let all: f64 = self.loads.of(thread.thread).map(|it| it.accounted_busy().0 as f64).sum();
        Cycles((sum * slowest.map_or(0.0, |load| load.busy().0 as f64) / all.max(1.0)) as u64)
    }
}
