//! How each RISC of each node spent its time, and which nodes stand out.
//!
//! Of the three compute RISCs only the unpacker waits for input and only the packer for room. The
//! others then stall inside lines that look like work. So each is inferred to wait at least as
//! long as the one that waits longest for another thread. That is too long where math goes on with
//! one block while the unpacker waits for the next. With `exact` probes the emulator says how long.

use serde::Serialize;
use ts_rs::TS;
use ttl_chip::{Bytes, Cycles, LogicalCoord, Noc, Risc};

use super::dram_model::Mover;
use crate::kernels::site_table::RiscRun;
use crate::track::{Place, Processor};

/// A node is slow when it takes this many times as long as the median node.
const SLOW: f64 = 1.25;
/// Work is uneven when the slowest node has this many times the average node's.
const UNEVEN: f64 = 1.4;

/// One RISC of one node, without the probes' cost except in `probed`.
#[derive(Clone, Copy, Debug)]
pub(super) struct RiscLoad {
    pub place: Place,
    pub processor: Processor,
    /// The kernel zone, if the log has it.
    probed: Cycles,
    pub probe_total: Cycles,
    /// The sum of the lines.
    pub recorded: Cycles,
    pub buffer_wait: Cycles,
    /// The part of `buffer_wait` in which another thread was awaited.
    pub wait_for_others: Cycles,
    pub inferred_wait: Cycles,
    pub noc_wait: Cycles,
    pub entries: Option<u64>,
    /// A very long run arrives in several.
    pub pieces: u64,
    /// The emulator counts them, under `exact`.
    transfers: Option<u64>,
    /// This much of the recorded time is known to be work.
    pub least_work: Cycles,
    /// `inferred_wait` is the emulator's.
    pub knows_its_wait: bool,
    /// Read and written.
    pub dram: [Bytes; 2],
    pub active: bool,
    pub overflowed: bool,
}

impl RiscLoad {
    pub fn new(run: &RiscRun<'_>) -> Self {
        let inherited_wait = run.observed.and_then(|observed| observed.inherited_wait);
        Self {
            place: run.track.place,
            processor: run.track.processor,
            probed: run.kernel.map_or(Cycles(0), |kernel| kernel.duration),
            probe_total: run.probe_cost.map_or(Cycles(0), |cost| cost.total),
            recorded: Cycles(0),
            buffer_wait: Cycles(0),
            wait_for_others: Cycles(0),
            inferred_wait: inherited_wait.unwrap_or_default(),
            knows_its_wait: inherited_wait.is_some(),
            dram: run
                .observed
                .map(|it| [it.work.dram_read, it.work.dram_written])
                .unwrap_or_default(),
            noc_wait: run.observed.map_or(Cycles(0), |observed| observed.blocked),
            entries: Some(0),
            pieces: u64::from(!run.totals.is_empty()),
            transfers: run.observed.map(|observed| observed.work.transfers),
            least_work: Cycles(0),
            active: false,
            overflowed: run.overflowed,
        }
    }

    fn merge(&mut self, piece: &Self) {
        self.probed += piece.probed;
        self.probe_total += piece.probe_total;
        self.recorded += piece.recorded;
        self.buffer_wait += piece.buffer_wait;
        self.wait_for_others += piece.wait_for_others;
        self.noc_wait += piece.noc_wait;
        self.least_work += piece.least_work;
        self.dram = [0, 1].map(|access| self.dram[access] + piece.dram[access]);
        self.entries = self.entries.zip(piece.entries).map(|(a, b)| a.saturating_add(b));
        self.pieces += piece.pieces;
        self.active |= piece.active;
        self.overflowed |= piece.overflowed;
    }

    pub fn cycles(&self) -> Cycles {
        self.probed.saturating_sub(self.probe_total).max(self.recorded)
    }

    /// The time whose use is known.
    pub fn accounted(&self) -> Cycles {
        if self.overflowed { self.recorded } else { self.cycles() }
    }

    pub fn work(&self) -> Cycles {
        self.accounted().saturating_sub(self.buffer_wait + self.inferred_wait + self.noc_wait)
    }

    /// How many cycles of the whole run each accounted one stands for.
    pub fn scale(&self) -> f64 {
        self.cycles().0 as f64 / self.accounted().0.max(1) as f64
    }

    /// The time in which this RISC was not waiting for another thread. After an overflow, the
    /// rest of the run is taken to be like its recorded part.
    pub fn busy(&self) -> Cycles {
        Cycles((self.accounted_busy().0 as f64 * self.scale()).round() as u64)
    }

    pub fn accounted_busy(&self) -> Cycles {
        self.accounted().saturating_sub(self.wait_for_others + self.inferred_wait)
    }

    /// The same as a share of `node`'s run, without this RISC's probes.
    pub fn busy_percent(&self, node: &[RiscLoad]) -> Option<f64> {
        let run = node.iter().map(|load| load.probed.max(load.recorded)).max().unwrap_or_default();
        Some(crate::text::percent(self.busy(), run.saturating_sub(self.probe_total))?.min(100.0))
    }
}

/// Every RISC of a launch, sorted by node.
pub(super) struct NodeLoads(Vec<RiscLoad>);

impl NodeLoads {
    pub fn new(mut loads: Vec<RiscLoad>) -> Self {
        loads.sort_by_key(|load| (load.place, load.processor));
        loads.dedup_by(|piece, whole| {
            let same = (piece.place, piece.processor) == (whole.place, whole.processor);
            if same {
                whole.merge(piece);
            }
            same
        });
        for node in loads.chunk_by_mut(|a, b| a.place == b.place) {
            let compute = node.iter().filter(|load| load.processor.is_compute());
            let longest =
                compute.map(|l| l.wait_for_others.0 as f64 * l.scale()).fold(0.0, f64::max);
            for load in node.iter_mut().filter(|l| l.processor.is_compute() && !l.knows_its_wait) {
                let accounted = |whole: f64| Cycles((whole / load.scale().max(1.0)).round() as u64);
                let room = load.work().saturating_sub(load.least_work);
                load.inferred_wait =
                    accounted(longest).saturating_sub(load.wait_for_others).min(room);
            }
        }
        Self(loads)
    }

    pub fn of(&self, processor: Processor) -> impl Iterator<Item = &RiscLoad> + Clone {
        self.0.iter().filter(move |load| load.processor == processor)
    }

    pub fn nodes(&self) -> impl Iterator<Item = &[RiscLoad]> + Clone {
        self.0.chunk_by(|a, b| a.place == b.place)
    }

    /// The data movers of the slowest node's chip. The reader has NoC 0, and the writer NoC 1.
    pub fn movers(&self) -> Vec<Mover> {
        let chip = self.slowest().first().map(|load| load.place.chip);
        let noc = |load: &RiscLoad| match load.processor.risc() {
            Some(Risc::Brisc) => Noc::Noc1,
            _ => Noc::Noc0,
        };
        let on_chip = self.0.iter().filter(|load| Some(load.place.chip) == chip);
        on_chip.map(|load| (load.place.node, noc(load), load.dram)).collect()
    }

    /// The columns and rows that the nodes of the slowest one's chip lie in.
    pub fn grid(&self) -> [u16; 2] {
        let nodes = self.movers();
        let distinct =
            |axis: fn(&Mover) -> u16| foldhash::HashSet::from_iter(nodes.iter().map(axis)).len();
        [distinct(|mover| mover.0.x) as u16, distinct(|mover| mover.0.y) as u16]
    }

    pub fn duration(&self) -> Cycles {
        self.0.iter().map(|load| load.probed.max(load.recorded)).max().unwrap_or_default()
    }

    /// The RISCs of the node that finished last.
    pub fn slowest(&self) -> &[RiscLoad] {
        self.nodes().min_by_key(|node| std::cmp::Reverse(time_of(node))).unwrap_or_default()
    }

    /// `is_grid` says that the nodes are a whole grid, so that their ranks are logical positions.
    pub fn describe(&self, is_grid: bool) -> Nodes {
        let rank = |place: Place, axis: fn(&Place) -> u16| {
            let before =
                self.nodes().map(|node| node[0].place).filter(|other| other.chip == place.chip);
            let before = before.map(|other| axis(&other)).filter(|&other| other < axis(&place));
            before.collect::<foldhash::HashSet<u16>>().len() as u16
        };
        let name = |node: &[RiscLoad]| {
            let place = node[0].place;
            let logical =
                || LogicalCoord { x: rank(place, |p| p.node.x), y: rank(place, |p| p.node.y) };
            NodeTime { place, logical: is_grid.then(logical), cycles: time_of(node) }
        };
        let is_active = |node: &&[RiscLoad]| node.iter().any(|load| load.active);
        let mut times: Vec<Cycles> = self.nodes().filter(is_active).map(time_of).collect();
        times.sort();
        let median = times.get(times.len().saturating_sub(1) / 2).copied().unwrap_or_default();
        let is_slow = |node: &&[RiscLoad]| time_of(node).0 as f64 > SLOW * median.0 as f64;
        let mut slow: Vec<NodeTime> =
            self.nodes().filter(is_active).filter(is_slow).map(name).collect();
        slow.sort_by_key(|node| std::cmp::Reverse(node.cycles));
        let idle = self.nodes().filter(|node| !is_active(node) && !times.is_empty());
        Nodes {
            count: self.nodes().count() as u64,
            chips: self.0.chunk_by(|a, b| a.place.chip == b.place.chip).count() as u64,
            median_cycles: median,
            slowest: Some(self.slowest()).filter(|node| !node.is_empty()).map(name),
            slow,
            idle: idle.map(name).collect(),
            imbalance: self.imbalance(),
            equal_work: self.is_counted() && self.relative_work() < 1.02,
        }
    }

    fn is_counted(&self) -> bool {
        self.0.iter().all(|load| load.entries.is_some() && !load.overflowed)
    }

    /// The slowest node's share of something, over the average node's.
    fn over_average(&self, measure: impl Fn(&[RiscLoad]) -> f64) -> f64 {
        measure(self.slowest()) * self.nodes().count() as f64
            / self.nodes().map(&measure).sum::<f64>()
    }

    /// Work is counted where possible, since nodes far from DRAM take longer for the same. Only
    /// the compute thread's time is its own, so that counts where it is the limit.
    fn relative_work(&self) -> f64 {
        let counted = self.is_counted();
        let work = |load: &RiscLoad| match load.transfers {
            _ if counted => load.entries.unwrap_or(0) as f64,
            Some(transfers) => transfers as f64,
            None => load.work().0 as f64 * load.scale(),
        };
        let by_count = self.over_average(|node| node.iter().map(work).sum());
        let busiest = |node: &[RiscLoad], compute: bool| {
            let side = node.iter().filter(|load| load.processor.is_compute() == compute);
            side.map(|load| load.busy().0 as f64).fold(0.0, f64::max)
        };
        let in_compute = self.over_average(|node| busiest(node, true));
        match busiest(self.slowest(), true) > busiest(self.slowest(), false) {
            true if by_count.is_nan() || by_count < UNEVEN => by_count.max(in_compute),
            _ => by_count,
        }
    }

    /// The slowest node's work over the average, if that is enough to be why it is the slowest.
    fn imbalance(&self) -> Option<f64> {
        let in_time = self.over_average(|node| time_of(node).0 as f64);
        Some(self.relative_work()).filter(|&in_work| in_work >= UNEVEN && in_time >= SLOW)
    }
}

fn time_of(node: &[RiscLoad]) -> Cycles {
    node.iter().map(RiscLoad::cycles).max().unwrap_or_default()
}

#[derive(Debug, Serialize, TS)]
pub struct Nodes {
    pub count: u64,
    pub chips: u64,
    /// Idle nodes do not count.
    pub median_cycles: Cycles,
    pub slowest: Option<NodeTime>,
    /// Slowest first.
    pub slow: Vec<NodeTime>,
    /// Nodes that touched no buffer and moved no data.
    pub idle: Vec<NodeTime>,
    /// The slowest node's work over the average node's, where that explains its time.
    pub imbalance: Option<f64>,
    /// The slowest node is known to have no more work than the average one.
    pub equal_work: bool,
}

#[derive(Clone, Copy, Debug, Serialize, TS)]
pub struct NodeTime {
    #[serde(flatten)]
    pub place: Place,
    /// What `ttl.node(dims=2)` gives there.
    pub logical: Option<LogicalCoord>,
    pub cycles: Cycles,
}

/// Kernel authors know a node by its logical position, logs by its place on the NoC.
impl std::fmt::Display for NodeTime {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.logical {
            Some(logical) => write!(f, "({},{}) at NoC {}", logical.x, logical.y, self.place),
            None => write!(f, "{}", self.place),
        }
    }
}
