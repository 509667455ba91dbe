//! One figure for each node of a launch, to be laid over the chip's floor plan.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use ts_rs::TS;
use ttl_chip::{Arch, Cycles, LogicalCoord, NocCoord, NodeKind};
use ttl_formats::launch::Launch;
use ttl_formats::site_map::{ProbeKind, SiteKind, SiteMap};

use super::collect::{self, has_lines, line_time};
use super::line_site::LineSite;
use super::nodes::NodeLoads;
use crate::Result;
use crate::kernels::logs::{Detail, Logs};
use crate::kernels::site_table::{RiscRun, SiteTotal};
use crate::track::{Place, Processor};

/// Above a Galaxy's 32 chips of 140 nodes.
const MOST_NODES: usize = 5000;

#[derive(Clone, Copy, Debug)]
pub enum Measure<'a> {
    /// The kernel zone, probes included.
    Kernel,
    /// The time in which a RISC was not waiting for another thread.
    Busy,
    /// A source line of the thread with this name.
    Line(&'a str, u32),
    Zone(&'a str),
}

#[derive(Debug, Serialize, TS)]
pub struct NodeMap {
    /// Every position of one chip; empty where the chip is unknown.
    pub floor_plan: Vec<(NocCoord, NodeKind)>,
    pub riscs: Vec<RiscRange>,
    /// Largest first, then the nodes that have no figure.
    pub nodes: Vec<NodeFigure>,
    /// How many more nodes there are.
    pub omitted: usize,
    pub median: Option<Cycles>,
    /// False if a marker buffer overflowed, so that figures may be short.
    pub complete: bool,
    /// It is not known what is fused off, so the nodes are placed as on a whole chip.
    pub assumes_positions: bool,
}

/// The range over the nodes on which the RISC has a figure.
#[derive(Debug, Serialize, TS)]
pub struct RiscRange {
    pub risc: Processor,
    pub min: Cycles,
    pub max: Cycles,
}

#[derive(Debug, Serialize, TS)]
pub struct NodeFigure {
    pub place: Place,
    /// What `ttl.node(dims=2)` gives there.
    pub logical: Option<LogicalCoord>,
    /// The largest of `by_risc`, which is in the order of [`NodeMap::riscs`].
    pub cycles: Option<Cycles>,
    pub by_risc: Vec<Option<Cycles>>,
}

type Figures = BTreeMap<Place, BTreeMap<Processor, Cycles>>;

impl NodeMap {
    /// Maps the one launch in `logs`, on all RISCs or on the one named.
    pub fn new(logs: &Logs, measure: Measure<'_>, risc: Option<&str>) -> Result<Self> {
        let maps = logs.site_maps.of_all(&logs.launches)?;
        let map = maps.first().and_then(|map| map.as_deref());
        let (mut figures, mut complete) = (Figures::new(), true);
        let mut add = |place, processor: Processor, cycles: Option<Cycles>| {
            let node = figures.entry(place).or_default();
            if let Some(cycles) = cycles.filter(|_| risc.is_none_or(|r| processor.is_named(r))) {
                *node.entry(processor).or_default() += cycles;
            }
        };
        if let Measure::Busy = measure {
            let launches = collect::collect(logs, &maps, None)?.launches;
            for (_, totals) in launches.into_iter().take(1) {
                for load in NodeLoads::new(totals.loads).nodes().flatten() {
                    complete &= !load.overflowed;
                    add(load.place, load.processor, Some(load.busy()));
                }
            }
        } else {
            let is_kernel = matches!(measure, Measure::Kernel);
            logs.scan(if is_kernel { Detail::Frames } else { Detail::Totals }, |run| {
                complete &= is_kernel || !run.overflowed;
                add(run.track.place, run.track.processor, measure.of(run, logs, map));
            })?;
        }
        let is_grid = map.is_some_and(|map| !map.threads.is_empty());
        let assumes_positions = logs.launches.iter().any(Launch::assumes_positions);
        let arranged = Self::arrange(&figures, logs.chip_info().arch, is_grid);
        Ok(Self { complete, assumes_positions, ..arranged })
    }

    fn arrange(figures: &Figures, arch: Option<Arch>, is_grid: bool) -> Self {
        let mut riscs: BTreeMap<Processor, RiscRange> = BTreeMap::new();
        for (&risc, &cycles) in figures.values().flatten() {
            let range = riscs.entry(risc).or_insert(RiscRange { risc, min: cycles, max: cycles });
            (range.min, range.max) = (range.min.min(cycles), range.max.max(cycles));
        }
        // Harvesting differs from chip to chip, and so do the positions that a grid takes.
        let mut axes: BTreeMap<u32, [BTreeSet<u16>; 2]> = BTreeMap::new();
        for place in figures.keys() {
            let [columns, rows] = axes.entry(place.chip).or_default();
            columns.insert(place.node.x);
            rows.insert(place.node.y);
        }
        let logical = |place: Place| {
            let [columns, rows] = &axes[&place.chip];
            let rank = |axis: &BTreeSet<u16>, at: u16| axis.range(..at).count() as u16;
            LogicalCoord { x: rank(columns, place.node.x), y: rank(rows, place.node.y) }
        };
        let mut order = Vec::from_iter(figures);
        order.sort_by_key(|(_, node)| std::cmp::Reverse(node.values().max().copied()));
        let known = Vec::from_iter(order.iter().filter_map(|(_, node)| node.values().max()));
        let nodes = order.iter().take(MOST_NODES).map(|&(&place, node)| NodeFigure {
            place,
            logical: is_grid.then(|| logical(place)),
            cycles: node.values().max().copied(),
            by_risc: riscs.keys().map(|risc| node.get(risc).copied()).collect(),
        });
        let nodes = nodes.collect();
        let places = Vec::from_iter(figures.keys().map(|place| place.node));
        let chip = arch.or_else(|| Arch::guess(&places, &[])).map(Arch::chip);
        Self {
            floor_plan: chip.map(|chip| chip.nodes().collect()).unwrap_or_default(),
            nodes,
            omitted: order.len().saturating_sub(MOST_NODES),
            median: known.get(known.len() / 2).map(|&&cycles| cycles),
            riscs: riscs.into_values().collect(),
            complete: true,
            assumes_positions: false,
        }
    }
}

impl Measure<'_> {
    fn of(self, run: &RiscRun<'_>, logs: &Logs, map: Option<&SiteMap>) -> Option<Cycles> {
        let zone = |total: &SiteTotal| &run.sites[total.site];
        let sum = |a: Cycles, b: Cycles| a + b;
        match self {
            Self::Kernel | Self::Busy => run.kernel.map(|kernel| kernel.duration),
            Self::Zone(name) => {
                let named = run.totals.iter().filter(|total| zone(total).name == name);
                // As the zones report shows it.
                let shown = named.map(|total| match run.probes {
                    ProbeKind::Zones => total.tally.total,
                    _ if zone(total).class.is_frame() => total.tally.total,
                    _ => total.net(run.probe_cost).total,
                });
                shown.reduce(sum)
            }
            Self::Line(kernel, line) => {
                let is_it = |total: &&SiteTotal| match map {
                    Some(map) => (run.track.processor.thread_in(map))
                        .filter(|thread| thread.name == kernel && has_lines(logs, run, map))
                        .and_then(|thread| zone(total).site_in(thread))
                        .is_some_and(|(_, s)| s.line == line && s.kind != SiteKind::Signpost),
                    None => LineSite::from_name(&zone(total).name)
                        .is_some_and(|(name, site)| (name, site.line) == (kernel, line)),
                };
                run.totals.iter().filter(is_it).map(|total| line_time(run, total).total).reduce(sum)
            }
        }
    }
}
