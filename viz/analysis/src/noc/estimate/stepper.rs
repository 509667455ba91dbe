//! Runs one chip's transfers through the model anew, a step of time after another.

use std::ops::Range;

use foldhash::HashMap;
use ttl_chip::noc::{Link, NocOperation, Transfer};
use ttl_chip::{Bytes, Cycles};

use super::replay::{Issue, Player, Replay};
use crate::noc::timeline::LinkId;

/// What a link is asked for and does in one step, all in bytes a cycle.
pub(super) struct LinkLoad {
    pub link: LinkId,
    /// What would flow if every source with data waiting sent at its own pace.
    pub demand: f64,
    /// What does flow, headers included.
    pub carried: f64,
    /// The part of `demand` that is multicast.
    pub multicast_demand: f64,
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

pub(super) struct Stepper<'a> {
    replay: &'a Replay,
    first_id: u32,
    player: Player<Numbered<'a>>,
    links: Vec<LinkId>,
    carried: Vec<u64>,
    paths: Vec<Path>,
    path_numbers: HashMap<Transfer, usize>,
    /// Issues, each with its path.
    active: Vec<(usize, usize)>,
    issued: usize,
}

impl<'a> Stepper<'a> {
    /// `first_id` is the number that the timeline gives the chip's first transfer.
    pub fn new(replay: &'a Replay, first_id: u32) -> Self {
        Self {
            replay,
            first_id,
            player: Player::new(replay.timing, replay.issues.iter().enumerate()),
            links: Link::all(replay.timing.arch.chip())
                .filter_map(|link| LinkId::at(replay.chip(), link))
                .collect(),
            carried: vec![0; replay.link_flits.len()],
            paths: Vec::new(),
            path_numbers: HashMap::default(),
            active: Vec::new(),
            issued: 0,
        }
    }

    /// Adds the transfers that are issued and not complete in the next step, and the loaded links.
    pub fn advance(
        &mut self,
        step: &Range<Cycles>,
        active: &mut Vec<u32>,
        loads: &mut Vec<LinkLoad>,
    ) {
        let replay = self.replay;
        self.active.retain(|&(issue, _)| replay.outcomes[issue].completed > step.start);
        while let Some(issue) = replay.issues.get(self.issued).filter(|issue| issue.time < step.end)
        {
            let path = self.path_of(&issue.transfer);
            self.active.push((self.issued, path));
            self.issued += 1;
        }
        if self.active.is_empty() {
            return;
        }
        active.extend(self.active.iter().map(|&(issue, _)| self.first_id + issue as u32));
        self.player.run_until(step.end, |_| {}).expect("the replay submitted the same transfers");
        let bytes_a_cycle = replay.timing.flit.0 as f64 / (step.end.0 - step.start.0) as f64;
        let demands = self.demands(step);
        let flits = self.player.network.link_flits(step.end).zip(&mut self.carried);
        for (((flits, before), (demand, multicast_demand)), &link) in
            flits.zip(demands).zip(&self.links)
        {
            let carried = flits.saturating_sub(*before) as f64 * bytes_a_cycle;
            *before = flits.max(*before);
            if carried > 0.0 || demand > 0.0 {
                loads.push(LinkLoad {
                    link,
                    demand: demand.max(carried),
                    carried,
                    multicast_demand,
                });
            }
        }
    }

    /// Gives each link's demand, and the multicasts' part. A source's pace is shared among the
    /// transfers whose data could leave it and has not.
    fn demands(&self, step: &Range<Cycles>) -> Vec<(f64, f64)> {
        let replay = self.replay;
        let length = (step.end.0 - step.start.0) as f64;
        let waiting = || {
            self.active.iter().filter_map(|&(issue, path)| {
                let path = &self.paths[path];
                let ready = replay.issues[issue].time + replay.timing.traced_issue + path.lead_time;
                let cycles = replay.outcomes[issue]
                    .departed
                    .min(step.end)
                    .saturating_sub(ready.max(step.start));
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
                is_multicast: matches!(transfer.operation, NocOperation::Multicast { .. }),
            });
            self.paths.len() - 1
        })
    }
}
