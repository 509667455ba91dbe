//! The traffic of one launch, on one chip or several, a step of time after another.

use std::num::NonZeroU32;

use foldhash::HashMap;
use ttl_chip::noc::{Link, Operation, Transfer};
use ttl_chip::{Bytes, Cycles, Noc};

use super::replay::{Issue, Player, Replay};
use super::report::joins_routers;
use super::topology::Topology;
use crate::{Error, Result};

/// tt-npe's scripts use this step.
const SHORTEST_STEP: u64 = 32;
/// The default step is doubled until a timeline has no more than these.
const USUAL_STEPS: u64 = 30_000;
const MOST_STEPS: u64 = 10_000_000;

/// Each chip's time counts from its own first event, as their clocks are not synchronised.
pub struct Timeline<'a> {
    pub(super) chips: Vec<Replay>,
    pub(super) topology: &'a Topology,
    pub cycles_per_step: Cycles,
    pub step_count: u64,
}

pub struct Step {
    pub start_cycle: Cycles,
    pub end_cycle: Cycles,
    /// Issued and not complete. Transfers are numbered chip by chip, in the order of issue.
    pub active_transfers: Vec<usize>,
    /// The links that carry something or are asked to.
    pub links: Vec<LinkLoad>,
}

/// All in bytes a cycle.
pub struct LinkLoad {
    pub chip: u32,
    pub link: Link,
    /// What would flow if every source with data waiting sent at its own pace.
    pub demand: f64,
    /// What does flow, headers included.
    pub carried: f64,
    /// The part of `demand` that is multicast.
    pub multicast_demand: f64,
}

impl<'a> Timeline<'a> {
    /// `chips` has one trace a chip.
    pub fn new(
        chips: Vec<Replay>,
        topology: &'a Topology,
        step: Option<NonZeroU32>,
    ) -> Result<Self> {
        let longest = chips.iter().max_by_key(|replay| replay.estimated_cycles());
        let cycles = longest.map_or(0, |replay| replay.estimated_cycles().0);
        let usual = cycles.div_ceil(USUAL_STEPS).next_power_of_two().max(SHORTEST_STEP);
        let step = step.map_or(usual, |step| step.get().into());
        let step_count = cycles.div_ceil(step).max(1);
        if let Some(replay) = longest.filter(|_| step_count > MOST_STEPS) {
            let problem = format!(
                "its timeline would have {step_count} steps; pass a --step of {} or more",
                cycles.div_ceil(MOST_STEPS)
            );
            return Err(Error::CannotEstimate { path: replay.recording.path.clone(), problem });
        }
        Ok(Self { chips, topology, cycles_per_step: Cycles(step), step_count })
    }

    /// Runs the model anew, so that only one step is in memory at a time.
    pub fn steps(&self) -> impl Iterator<Item = Step> + '_ {
        let mut chips: Vec<_> =
            self.numbered_chips().map(|(first, replay)| Stepper::new(replay, first)).collect();
        (0..self.step_count).map(move |index| {
            let [start_cycle, end_cycle] =
                [index, index + 1].map(|index| Cycles(index * self.cycles_per_step.0));
            let mut step =
                Step { start_cycle, end_cycle, active_transfers: Vec::new(), links: Vec::new() };
            chips.iter_mut().for_each(|chip| chip.advance(&mut step));
            step
        })
    }

    /// Each chip with the number of its first transfer.
    pub(super) fn numbered_chips(&self) -> impl Iterator<Item = (usize, &Replay)> {
        self.chips.iter().scan(0, |next, replay| {
            Some((std::mem::replace(next, *next + replay.issues.len()), replay))
        })
    }

    /// What the links between all routers of `noc` could carry, in bytes a cycle.
    pub(super) fn capacity(&self, noc: Noc) -> f64 {
        let of_chip = |replay: &Replay| {
            let links = Link::all(replay.timing.arch.chip())
                .filter(|link| link.noc == noc && joins_routers(link));
            (links.count() as u64 * replay.timing.flit.0) as f64
        };
        self.chips.iter().map(of_chip).sum()
    }
}

/// What transfers that differ only in size and time have in common.
struct Path {
    /// Link indices; the first is the source's port.
    links: Vec<usize>,
    lead_time: Cycles,
    rate: f64,
    is_multicast: bool,
}

type Numbered<'a> = std::iter::Enumerate<std::slice::Iter<'a, Issue>>;

/// Walks through one chip's steps.
struct Stepper<'a> {
    replay: &'a Replay,
    first_id: usize,
    player: Player<Numbered<'a>>,
    links: Vec<Link>,
    carried: Vec<u64>,
    paths: Vec<Path>,
    path_numbers: HashMap<Transfer, usize>,
    /// Issues, each with its path.
    active: Vec<(usize, usize)>,
    issued: usize,
}

impl<'a> Stepper<'a> {
    fn new(replay: &'a Replay, first_id: usize) -> Self {
        Self {
            replay,
            first_id,
            player: Player::new(replay.timing, replay.issues.iter().enumerate()),
            links: Link::all(replay.timing.arch.chip()).collect(),
            carried: vec![0; replay.link_flits.len()],
            paths: Vec::new(),
            path_numbers: HashMap::default(),
            active: Vec::new(),
            issued: 0,
        }
    }

    fn advance(&mut self, step: &mut Step) {
        let replay = self.replay;
        self.active.retain(|&(issue, _)| replay.outcomes[issue].completed > step.start_cycle);
        while let Some(issue) =
            replay.issues.get(self.issued).filter(|issue| issue.time < step.end_cycle)
        {
            let path = self.path_of(&issue.transfer);
            self.active.push((self.issued, path));
            self.issued += 1;
        }
        if self.active.is_empty() {
            return;
        }
        step.active_transfers.extend(self.active.iter().map(|&(issue, _)| self.first_id + issue));
        self.player
            .run_until(step.end_cycle, |_| {})
            .expect("the replay submitted the same transfers");
        let bytes_a_cycle =
            replay.timing.flit.0 as f64 / (step.end_cycle.0 - step.start_cycle.0) as f64;
        let demands = self.demands(step);
        let flits = self.player.network.link_flits(step.end_cycle).zip(&mut self.carried);
        for (((flits, before), (demand, multicast_demand)), &link) in
            flits.zip(demands).zip(&self.links)
        {
            let carried = flits.saturating_sub(*before) as f64 * bytes_a_cycle;
            *before = flits.max(*before);
            if carried > 0.0 || demand > 0.0 {
                step.links.push(LinkLoad {
                    chip: replay.chip(),
                    link,
                    demand: demand.max(carried),
                    carried,
                    multicast_demand,
                });
            }
        }
    }

    /// By link index: all demand, and that of multicasts. A source's pace is shared among the
    /// transfers whose data could leave it and has not.
    fn demands(&self, step: &Step) -> Vec<(f64, f64)> {
        let replay = self.replay;
        let length = (step.end_cycle.0 - step.start_cycle.0) as f64;
        let waiting = || {
            self.active.iter().filter_map(|&(issue, path)| {
                let path = &self.paths[path];
                let ready = replay.issues[issue].time + replay.timing.traced_issue + path.lead_time;
                let cycles = replay.outcomes[issue]
                    .departed
                    .min(step.end_cycle)
                    .saturating_sub(ready.max(step.start_cycle));
                Some((
                    *path.links.first().filter(|_| cycles.0 > 0)?,
                    path,
                    cycles.0 as f64 / length,
                ))
            })
        };
        let mut queued = vec![0.0; self.links.len()];
        waiting().for_each(|(source, _, share)| queued[source] += share);
        let mut demands = vec![(0.0, 0.0); self.links.len()];
        for (source, path, share) in waiting() {
            let demand = path.rate * share / f64::max(queued[source], 1.0);
            for &link in &path.links {
                demands[link].0 += demand;
                demands[link].1 += if path.is_multicast { demand } else { 0.0 };
            }
        }
        demands
    }

    fn path_of(&mut self, transfer: &Transfer) -> usize {
        let (timing, chip) = (self.replay.timing, self.replay.timing.arch.chip());
        *self.path_numbers.entry(Transfer { bytes: Bytes(0), ..*transfer }).or_insert_with(|| {
            self.paths.push(Path {
                links: transfer.data_links(chip).iter().map(|link| link.index(chip)).collect(),
                lead_time: timing.lead_time(transfer),
                rate: timing.source_rate(transfer),
                is_multicast: matches!(transfer.operation, Operation::Multicast { .. }),
            });
            self.paths.len() - 1
        })
    }
}
