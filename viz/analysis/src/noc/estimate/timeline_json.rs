//! A timeline in tt-npe's format, version 1.0.0, which TT-NN Visualizer reads.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::Write;
use std::ops::Range;

use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use ttl_chip::noc::{Link, Port};
use ttl_chip::{Arch, Bytes, Cycles, Noc, NocCoord};

use super::recording::Thread;
use super::replay::Replay;
use super::report::{DramUse, joins_routers, percent, rounded};
use super::timeline::{Step, Timeline};
use crate::noc::trace::Target;

/// tt-npe also writes a longer timeline in parts of this many steps.
const STEPS_A_SPLIT: u64 = 10_000;

/// The chip, then the row before the column.
type Position = (u32, u16, u16);

fn position(chip: u32, node: NocCoord) -> Position {
    (chip, node.y, node.x)
}

fn noc_name(noc: Noc) -> &'static str {
    ["NOC0", "NOC1"][noc as usize]
}

fn link_name(link: Link) -> &'static str {
    let names = match link.port {
        Port::Inject => ["NOC0_IN", "NOC1_IN"],
        Port::Row => ["NOC0_EAST", "NOC1_WEST"],
        Port::Column => ["NOC0_SOUTH", "NOC1_NORTH"],
        Port::Eject => ["NOC0_OUT", "NOC1_OUT"],
    };
    names[link.noc as usize]
}

/// Serialises an iterator as an array without collecting it.
struct Streamed<I>(RefCell<I>);

impl<I: Iterator<Item: Serialize>> Serialize for Streamed<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(&mut *self.0.borrow_mut())
    }
}

#[derive(Serialize)]
struct Document<T, Z, S> {
    common_info: Value,
    chips: BTreeMap<u32, [u32; 4]>,
    noc_transfers: T,
    zones: Z,
    timestep_data: S,
}

#[derive(Serialize)]
struct TransferJson<'a> {
    id: usize,
    src: Position,
    dst: Vec<Position>,
    total_bytes: Bytes,
    start_cycle: Cycles,
    end_cycle: Cycles,
    noc_event_type: &'a str,
    fabric_event_type: bool,
    zones: String,
    route: [RouteJson; 1],
}

#[derive(Serialize)]
struct RouteJson {
    device_id: u32,
    src: Position,
    dst: Vec<Position>,
    noc_type: &'static str,
    injection_rate: f64,
    start_cycle: Cycles,
    end_cycle: Cycles,
    links: Vec<(u32, u16, u16, &'static str)>,
}

#[derive(Serialize)]
struct ZoneJson {
    id: String,
    start: Cycles,
    end: Cycles,
    zones: Vec<ZoneJson>,
}

#[derive(Serialize)]
struct ThreadJson<'a> {
    core: Position,
    proc: &'a str,
    zones: Vec<ZoneJson>,
}

#[derive(Serialize)]
struct StepJson {
    start_cycle: Cycles,
    end_cycle: Cycles,
    active_transfers: Vec<usize>,
    link_demand: Vec<(u32, u16, u16, &'static str, f64)>,
    avg_link_demand: f64,
    avg_link_util: f64,
    mcast_write_link_util: f64,
    noc: BTreeMap<&'static str, NocJson>,
}

/// Percentages of capacity. In a step, `max_link_demand` is that of one link; over a whole
/// timeline it is the highest of the steps' averages.
#[derive(Clone, Copy, Default, Serialize)]
struct NocJson {
    avg_link_demand: f64,
    avg_link_util: f64,
    max_link_demand: f64,
}

/// Writes a timeline whole and in parts.
pub(super) struct Writer<'a> {
    timeline: &'a Timeline<'a>,
    /// By NoC.
    capacities: [f64; 2],
    common_info: Value,
}

impl Timeline<'_> {
    /// Writes the whole timeline as tt-npe's JSON.
    pub fn write_json(&self, out: impl Write) -> std::io::Result<()> {
        Writer::new(self).write(out, None, &mut self.steps())
    }
}

impl<'a> Writer<'a> {
    pub fn new(timeline: &'a Timeline<'a>) -> Self {
        let mut writer = Self {
            timeline,
            capacities: Noc::ALL.map(|noc| timeline.capacity(noc)),
            common_info: Value::Null,
        };
        writer.common_info = writer.summarise();
        writer
    }

    /// How many parts it has; 0 if it is short enough to need none.
    pub fn splits(&self) -> u64 {
        Some(self.timeline.step_count.div_ceil(STEPS_A_SPLIT))
            .filter(|&splits| splits > 1)
            .unwrap_or(0)
    }

    /// Writes the whole, or one part. `steps` stands at its first step, and is left after its last.
    pub fn write(
        &self,
        out: impl Write,
        split: Option<u64>,
        steps: &mut impl Iterator<Item = Step>,
    ) -> std::io::Result<()> {
        let timeline = self.timeline;
        let range = split.map_or(0..timeline.step_count, |split| {
            split * STEPS_A_SPLIT..((split + 1) * STEPS_A_SPLIT).min(timeline.step_count)
        });
        let cycles = &(Cycles(range.start * timeline.cycles_per_step.0)
            ..Cycles(range.end * timeline.cycles_per_step.0));
        let mut common_info = self.common_info.clone();
        if let Some(split) = split {
            common_info["split_info"] = json!({
                "split_index": split,
                "total_splits": self.splits(),
                "start_timestep_idx": range.start,
                "end_timestep_idx": range.end,
                "start_cycle": cycles.start,
                "end_cycle": cycles.end,
            });
        }
        let transfers = timeline.numbered_chips().flat_map(|(first, replay)| {
            let overlaps = move |&index: &usize| {
                replay.issues[index].time < cycles.end
                    && replay.outcomes[index].completed > cycles.start
            };
            (0..replay.issues.len())
                .filter(overlaps)
                .map(move |index| self.transfer(replay, index, first + index))
        });
        let threads = timeline.chips.iter().flat_map(|replay| {
            replay
                .recording
                .threads
                .iter()
                .filter_map(move |thread| thread_zones(replay, thread, cycles))
        });
        let steps = steps.take((range.end - range.start) as usize).map(|step| self.step(step));
        let document = Document {
            common_info,
            chips: self.chips(),
            noc_transfers: Streamed(transfers.into()),
            zones: Streamed(threads.into()),
            timestep_data: Streamed(steps.into()),
        };
        Ok(serde_json::to_writer(out, &document)?)
    }

    fn arch(&self) -> Arch {
        self.timeline.chips.first().map_or(Arch::Wormhole, |replay| replay.timing.arch)
    }

    fn summarise(&self) -> Value {
        let timeline = self.timeline;
        let mut nocs = [NocJson::default(); 2];
        let (mut multicast, mut max_demand) = (0.0, 0.0);
        let steps = timeline.step_count as f64;
        for step in timeline.steps().map(|step| self.step(step)) {
            for (sum, noc) in nocs.iter_mut().zip(step.noc.values()) {
                sum.avg_link_demand += noc.avg_link_demand / steps;
                sum.avg_link_util += noc.avg_link_util / steps;
                sum.max_link_demand = sum.max_link_demand.max(noc.avg_link_demand);
            }
            multicast += step.mcast_write_link_util / steps;
            max_demand = step.avg_link_demand.max(max_demand);
        }
        let dram = timeline.chips.iter().map(|replay| DramUse::of(replay).utilisation_percent);
        let (arch, chip) = (self.arch().log_name(), self.arch().chip());
        json!({
            "version": "1.0.0",
            "mesh_device": arch,
            "arch": arch,
            "cycles_per_timestep": timeline.cycles_per_step,
            "congestion_model_name": "ttl-tools",
            "num_rows": chip.height,
            "num_cols": chip.width,
            "dram_bw_util": rounded(dram.sum::<f64>() / timeline.chips.len().max(1) as f64),
            "link_util": (nocs[0].avg_link_util + nocs[1].avg_link_util) / 2.0,
            "mcast_write_link_util": multicast,
            "link_demand": (nocs[0].avg_link_demand + nocs[1].avg_link_demand) / 2.0,
            "max_link_demand": max_demand,
            "noc": {"NOC0": nocs[0], "NOC1": nocs[1]},
        })
    }

    /// Where to draw each chip: as in its mesh, or else in rows.
    fn chips(&self) -> BTreeMap<u32, [u32; 4]> {
        const A_ROW: u32 = 4;
        let ids = || self.timeline.chips.iter().map(Replay::chip);
        let mut places: Vec<_> =
            ids().filter_map(|chip| self.timeline.topology.position(chip)).collect();
        let distinct = places.iter().collect::<std::collections::BTreeSet<_>>().len();
        if distinct < ids().count() || distinct == 1 {
            places =
                (0..ids().count() as u32).map(|index| (index % A_ROW, index / A_ROW)).collect();
        }
        ids().zip(places).map(|(chip, (column, row))| (chip, [column, row, 0, 0])).collect()
    }

    fn transfer(&self, replay: &'a Replay, index: usize, id: usize) -> TransferJson<'a> {
        let (issue, chip, floor_plan) =
            (&replay.issues[index], replay.chip(), replay.timing.arch.chip());
        let (transfer, start_cycle, end_cycle) =
            (&issue.transfer, issue.time, replay.outcomes[index].completed);
        let src = position(chip, transfer.source());
        let dst: Vec<_> = transfer
            .destinations(floor_plan)
            .into_iter()
            .map(|node| position(chip, node))
            .collect();
        let drawn = |other: &u32| self.timeline.chips.iter().any(|replay| replay.chip() == *other);
        let remote = match issue.fabric.as_deref() {
            Some(&(fabric, Target::Node(node))) => self
                .timeline
                .topology
                .destination(chip, fabric)
                .filter(drawn)
                .map(|other| position(other, node)),
            _ => None,
        };
        let thread = &replay.recording.threads[issue.thread as usize];
        let mut zones: Vec<_> =
            std::iter::successors(issue.zone, |&zone| thread.zones.all[zone as usize].parent)
                .map(|zone| zone_id(replay, thread, zone))
                .collect();
        zones.reverse();
        TransferJson {
            id,
            src,
            dst: remote.map_or_else(|| dst.clone(), |remote| vec![remote]),
            total_bytes: transfer.bytes,
            start_cycle,
            end_cycle,
            noc_event_type: replay.recording.names.name(issue.type_name),
            fabric_event_type: issue.fabric.is_some(),
            zones: zones.join("/"),
            route: [RouteJson {
                device_id: chip,
                src,
                dst,
                noc_type: noc_name(transfer.noc),
                injection_rate: replay.timing.source_rate(transfer),
                start_cycle,
                end_cycle,
                links: transfer
                    .data_links(floor_plan)
                    .into_iter()
                    .map(|link| (chip, link.node.y, link.node.x, link_name(link)))
                    .collect(),
            }],
        }
    }

    fn step(&self, step: Step) -> StepJson {
        let link_capacity =
            self.timeline.chips.first().map_or(0.0, |replay| replay.timing.flit.0 as f64);
        let (mut demand, mut carried, mut most, mut multicast) =
            ([0.0; 2], [0.0; 2], [0.0; 2], 0.0);
        for load in step.links.iter().filter(|load| joins_routers(&load.link)) {
            let noc = load.link.noc as usize;
            demand[noc] += load.demand;
            carried[noc] += load.carried.min(link_capacity);
            most[noc] = load.demand.max(most[noc]);
            multicast += load.carried * load.multicast_demand / load.demand;
        }
        let capacity = self.capacities.iter().sum();
        let of_noc = |noc: Noc| NocJson {
            avg_link_demand: percent(demand[noc as usize], self.capacities[noc as usize]),
            avg_link_util: percent(carried[noc as usize], self.capacities[noc as usize]),
            max_link_demand: percent(most[noc as usize], link_capacity),
        };
        let links = step.links.iter().map(|load| {
            (
                load.chip,
                load.link.node.y,
                load.link.node.x,
                link_name(load.link),
                rounded(load.demand),
            )
        });
        StepJson {
            start_cycle: step.start_cycle,
            end_cycle: step.end_cycle,
            link_demand: links.filter(|link| link.4 > 0.0).collect(),
            active_transfers: step.active_transfers,
            avg_link_demand: percent(demand.iter().sum(), capacity),
            avg_link_util: percent(carried.iter().sum(), capacity),
            mcast_write_link_util: percent(multicast, capacity),
            noc: Noc::ALL.map(|noc| (noc_name(noc), of_noc(noc))).into(),
        }
    }
}

fn zone_id(replay: &Replay, thread: &Thread, zone: u32) -> String {
    let zone = &thread.zones.all[zone as usize];
    format!("{}[{}]", replay.recording.names.name(zone.name), zone.occurrence)
}

/// The thread's zones that overlap `cycles`, nested. One that the trace leaves open ends with the
/// thread's last event.
fn thread_zones<'a>(
    replay: &Replay,
    thread: &'a Thread,
    cycles: &Range<Cycles>,
) -> Option<ThreadJson<'a>> {
    // Backwards, a zone's children come before it.
    let mut children: BTreeMap<Option<u32>, Vec<ZoneJson>> = BTreeMap::new();
    let in_order = |zones: Option<Vec<ZoneJson>>| zones.into_iter().flatten().rev().collect();
    for (number, zone) in thread.zones.all.iter().enumerate().rev() {
        let (start, end) =
            (thread.since_start(zone.start), thread.since_start(zone.end.unwrap_or(thread.last)));
        if start < cycles.end && end >= cycles.start {
            let zones = in_order(children.remove(&Some(number as u32)));
            let id = zone_id(replay, thread, number as u32);
            children.entry(zone.parent).or_default().push(ZoneJson { id, start, end, zones });
        }
    }
    Some(ThreadJson {
        core: position(replay.chip(), thread.track.place.node),
        proc: thread.track.processor.name(),
        zones: in_order(Some(children.remove(&None)?)),
    })
}
