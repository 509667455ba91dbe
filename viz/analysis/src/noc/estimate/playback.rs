//! The estimate of one launch, on one chip or several, as the records of a timeline.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;
use std::ops::Range;
use std::path::PathBuf;

use ttl_chip::noc::Link;
use ttl_chip::{Cycles, NocCoord};

use super::estimator::{Estimator, physical};
use super::recording::Thread;
use super::replay::Replay;
use super::report::{DramUse, rounded};
use super::stepper::{LinkLoad, Stepper};
use super::topology::Topology;
use crate::noc::timeline::format::{
    self, CommonInfo, Moment, NOC_NAMES, NocInfo, OUR_MODEL, Position, Step, Whole,
};
use crate::noc::timeline::{LinkId, NodeId, in_rows};
use crate::noc::trace::Target;
use crate::{Error, Result};

/// tt-npe's scripts use this step.
const SHORTEST_STEP: u64 = 32;
/// The default step is doubled until a timeline has no more than these.
const USUAL_STEPS: u64 = 30_000;
const MOST_STEPS: u64 = 10_000_000;

/// Each chip's time counts from its own first event, as their clocks are not synchronised.
pub(crate) struct Playback<'a> {
    /// There is at least one, and they are in the order of their ids.
    pub chips: Vec<Replay>,
    pub step_count: u64,
    cycles_per_step: u64,
    topology: &'a Topology,
}

impl<'a> Playback<'a> {
    /// `traces` must not be empty.
    pub fn new(
        estimator: &'a Estimator<'_>,
        traces: &[PathBuf],
        step: Option<NonZeroU32>,
    ) -> Result<Self> {
        let mut chips = Vec::new();
        for trace in traces {
            chips.extend(estimator.replay(trace)?);
        }
        chips.sort_by_key(Replay::chip);
        let cycles = chips.iter().map(|replay| replay.estimated_cycles().0).max().unwrap_or(0);
        let usual = cycles.div_ceil(USUAL_STEPS).next_power_of_two().max(SHORTEST_STEP);
        let cycles_per_step = step.map_or(usual, |step| step.get().into());
        let step_count = cycles.div_ceil(cycles_per_step).max(1);
        let last = chips[chips.len() - 1].chip();
        let problem = if step_count > MOST_STEPS {
            let least = cycles.div_ceil(MOST_STEPS);
            format!("its timeline would have {step_count} steps; pass a --step of {least} or more")
        } else if NodeId::at(last, NocCoord::new(0, 0)).is_none() {
            format!("it names chip {last}, and a timeline holds only chips below 1024")
        } else {
            return Ok(Self { chips, step_count, cycles_per_step, topology: &estimator.topology });
        };
        Err(Error::CannotEstimate { path: traces[0].clone(), problem })
    }

    pub fn cycles(&self, steps: Range<u64>) -> Range<Cycles> {
        Cycles(steps.start * self.cycles_per_step)..Cycles(steps.end * self.cycles_per_step)
    }

    /// Each chip with the number of its first transfer. A chip's are in the order of issue.
    fn numbered_chips(&self) -> impl Iterator<Item = (u32, &Replay)> {
        self.chips.iter().scan(0, |next, replay| {
            Some((std::mem::replace(next, *next + replay.issues.len() as u32), replay))
        })
    }

    /// Runs the model anew, so that only one step is in memory at a time.
    pub fn steps(&self) -> impl Iterator<Item = Step> + '_ {
        let mut chips = Vec::from_iter(
            self.numbered_chips().map(|(first, replay)| Stepper::new(replay, first)),
        );
        // A node has one link along its row and one along its column, on each NoC.
        let of_chip = |replay: &Replay| {
            2 * replay.timing.arch.chip().nodes().count() as u64 * replay.timing.flit.0
        };
        let noc_capacity = self.chips.iter().map(of_chip).sum::<u64>() as f64;
        let link_capacity = self.chips[0].timing.flit.0 as f64;
        (0..self.step_count).map(move |index| {
            let (cycles, mut active, mut loads) =
                (self.cycles(index..index + 1), Vec::new(), Vec::new());
            chips.iter_mut().for_each(|chip| chip.advance(&cycles, &mut active, &mut loads));
            Step {
                start_cycle: Whole(cycles.start.0),
                end_cycle: Whole(cycles.end.0),
                active_transfers: active,
                ..loaded_step(&loads, link_capacity, noc_capacity)
            }
        })
    }

    /// The figures of the whole run. They need all steps, which `visit` gets on the way.
    pub fn common_info(&self, mut visit: impl FnMut(Step) -> Result<()>) -> Result<CommonInfo> {
        let (mut nocs, mut carried) = ([NocInfo::default(); 2], [0.0; 2]);
        let (mut multicast, mut max_link_demand) = (0.0, 0.0);
        let steps = self.step_count as f64;
        for step in self.steps() {
            for ((sum, carried), noc) in nocs.iter_mut().zip(&mut carried).zip(step.noc) {
                *carried += noc.avg_link_util.unwrap_or(0.0) / steps;
                sum.avg_link_util = Some(*carried);
                sum.avg_link_demand += noc.avg_link_demand / steps;
                sum.max_link_demand = sum.max_link_demand.max(noc.avg_link_demand);
            }
            multicast += step.mcast_write_link_util / steps;
            max_link_demand = step.avg_link_demand.max(max_link_demand);
            visit(step)?;
        }
        let dram = self.chips.iter().filter_map(|replay| DramUse::of(replay).utilisation_percent);
        let arch = self.chips[0].timing.arch;
        Ok(CommonInfo {
            version: Some("1.0.0".to_owned()),
            arch: Some(arch.log_name().to_owned()),
            mesh_device: arch.log_name(),
            congestion_model_name: Some(OUR_MODEL.to_owned()),
            cycles_per_timestep: self.cycles_per_step,
            num_rows: Some(arch.chip().height.into()),
            num_cols: Some(arch.chip().width.into()),
            dram_bw_util: dram
                .reduce(|a, b| a + b)
                .map(|sum| rounded(sum / self.chips.len() as f64)),
            link_util: Some((carried[0] + carried[1]) / 2.0),
            link_demand: Some((nocs[0].avg_link_demand + nocs[1].avg_link_demand) / 2.0),
            max_link_demand,
            mcast_write_link_util: Some(multicast),
            noc: NOC_NAMES.map(String::from).into_iter().zip(nocs).collect(),
            split_info: None,
        })
    }

    /// Where to draw each chip: as in its mesh, or else in rows.
    pub fn chip_places(&self) -> BTreeMap<u32, Vec<i64>> {
        let ids = || self.chips.iter().map(Replay::chip);
        let in_mesh = Vec::from_iter(ids().filter_map(|chip| self.topology.position(chip)));
        let distinct = BTreeSet::from_iter(&in_mesh).len();
        let place = |index: usize| {
            let [column, row] = match distinct == self.chips.len() && distinct > 1 {
                true => [in_mesh[index].0, in_mesh[index].1].map(i64::from),
                false => in_rows(index).map(|at| at as i64),
            };
            vec![column, row, 0, 0]
        };
        ids().zip((0..).map(place)).collect()
    }

    /// The transfers that are active at some time in `cycles`.
    pub fn transfers(&self, cycles: &Range<Cycles>) -> impl Iterator<Item = format::Transfer> {
        self.numbered_chips().flat_map(move |(first, replay)| {
            let overlaps = move |&index: &usize| {
                replay.issues[index].time < cycles.end
                    && replay.outcomes[index].completed > cycles.start
            };
            let indices = (0..replay.issues.len()).filter(overlaps);
            indices.filter_map(move |index| self.transfer(replay, index, first + index as u32))
        })
    }

    fn transfer(&self, replay: &Replay, index: usize, id: u32) -> Option<format::Transfer> {
        let (issue, chip, plan) = (&replay.issues[index], replay.chip(), replay.timing.arch.chip());
        let transfer = &issue.transfer;
        let [start_cycle, end_cycle] =
            [issue.time, replay.outcomes[index].completed].map(|at| Whole(at.0));
        let src = position(chip, transfer.source())?;
        let dst = transfer.destinations(plan).into_iter().filter_map(|node| position(chip, node));
        let dst = Vec::from_iter(dst);
        let is_drawn = |other: &u32| self.chips.iter().any(|replay| replay.chip() == *other);
        let remote = match issue.fabric.as_deref() {
            Some(&(fabric, Target::Node(node))) => {
                let other = self.topology.destination(chip, fabric).filter(is_drawn);
                other.and_then(|other| position(other, node))
            }
            _ => None,
        };
        let thread = &replay.recording.threads[issue.thread as usize];
        let around =
            std::iter::successors(issue.zone, |&zone| thread.zones.all[zone as usize].parent);
        let mut zones = Vec::from_iter(around.map(|zone| zone_id(replay, thread, zone)));
        zones.reverse();
        let link = |link: Link| Some(format::Link { id: LinkId::at(chip, link)?, demand: 0.0 });
        Some(format::Transfer {
            id,
            src,
            dst: remote.map_or_else(|| dst.clone(), |remote| vec![remote]),
            total_bytes: Whole(transfer.bytes.0),
            start_cycle,
            end_cycle,
            noc_event_type: Some(replay.recording.names[issue.type_name].to_owned()),
            fabric_event_type: Some(issue.fabric.is_some()),
            zones: Some(zones.join("/")),
            route: vec![format::Leg {
                device_id: chip,
                src,
                dst,
                noc_type: NOC_NAMES[transfer.noc as usize],
                injection_rate: Some(replay.timing.source_rate(transfer) as f32),
                start_cycle,
                end_cycle,
                links: transfer.data_links(plan).into_iter().filter_map(link).collect(),
            }],
        })
    }

    /// The RISCs that are in a zone at some time in `cycles`.
    pub fn threads(&self, cycles: &Range<Cycles>) -> impl Iterator<Item = format::Thread> {
        self.chips.iter().flat_map(move |replay| {
            let threads = replay.recording.threads.iter();
            threads.filter_map(move |thread| thread_zones(replay, thread, cycles))
        })
    }
}

fn position(chip: u32, node: NocCoord) -> Option<Position> {
    NodeId::at(chip, node).map(Position)
}

/// A step with only its links filled in. The capacities are in bytes a cycle: that of one link, and
/// that of all links between the routers of one NoC.
fn loaded_step(loads: &[LinkLoad], link_capacity: f64, noc_capacity: f64) -> Step {
    let (mut demand, mut carried, mut most, mut multicast) = ([0.0; 2], [0.0; 2], [0.0; 2], 0.0);
    for load in loads.iter().filter(|load| load.link.joins_routers()) {
        let noc = load.link.noc() as usize;
        demand[noc] += load.demand;
        carried[noc] += load.carried.min(link_capacity);
        most[noc] = load.demand.max(most[noc]);
        multicast += load.carried * load.multicast_demand / load.demand;
    }
    let percent = |part: f64, whole: f64| rounded(100.0 * part / whole);
    let link =
        |load: &LinkLoad| format::Link { id: load.link, demand: rounded(load.demand) as f32 };
    Step {
        link_demand: loads.iter().map(link).filter(|link| link.demand > 0.0).collect(),
        avg_link_demand: percent(demand.iter().sum(), 2.0 * noc_capacity),
        avg_link_util: percent(carried.iter().sum(), 2.0 * noc_capacity),
        mcast_write_link_util: percent(multicast, 2.0 * noc_capacity),
        noc: [0, 1].map(|noc| NocInfo {
            avg_link_demand: percent(demand[noc], noc_capacity),
            avg_link_util: Some(percent(carried[noc], noc_capacity)),
            max_link_demand: percent(most[noc], link_capacity),
        }),
        ..Step::default()
    }
}

fn zone_id(replay: &Replay, thread: &Thread, zone: u32) -> String {
    let zone = &thread.zones.all[zone as usize];
    format!("{}[{}]", &replay.recording.names[zone.name], zone.occurrence)
}

/// The thread's zones that overlap `cycles`, nested. One that the trace leaves open ends with the
/// thread's last event.
fn thread_zones(
    replay: &Replay,
    thread: &Thread,
    cycles: &Range<Cycles>,
) -> Option<format::Thread> {
    // Backwards, a zone's children come before it.
    let mut children: BTreeMap<Option<u32>, Vec<format::Zone>> = BTreeMap::new();
    let in_order = |zones: Vec<format::Zone>| Some(zones.into_iter().rev().collect());
    for (number, zone) in thread.zones.all.iter().enumerate().rev() {
        let [start, end] =
            [zone.start, zone.end.unwrap_or(thread.last)].map(|at| thread.since_start(at));
        if start < cycles.end && end >= cycles.start {
            let zones = in_order(children.remove(&Some(number as u32)).unwrap_or_default());
            let id = Some(zone_id(replay, thread, number as u32));
            let (start, end) = (Moment(start.0 as i64), Some(Moment(end.0 as i64)));
            children.entry(zone.parent).or_default().push(format::Zone { id, start, end, zones });
        }
    }
    Some(format::Thread {
        core: position(replay.chip(), physical(replay.timing.arch, thread.track.place.node)?)?,
        proc: thread.track.processor.name().to_owned(),
        zones: in_order(children.remove(&None)?),
    })
}
