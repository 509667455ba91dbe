//! The demand on each link, in one step or on average over several.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use serde::Serialize;
use ts_rs::TS;
use ttl_chip::{Bytes, Cycles};

use super::hot_links::HottestLink;
use super::{LinkId, Matching, Timeline, rounded};
use crate::Result;
use crate::spill::Word;

/// About how many links the steps of one window have in all.
const LINKS_A_WINDOW: usize = 16_000;
const MOST_STEPS_A_WINDOW: usize = 64;

/// The loaded links, over one step or several.
#[derive(Clone, Debug, Serialize, TS)]
#[ts(rename = "LinkFrame")]
pub struct Frame {
    /// Its first step.
    pub step: usize,
    pub start_cycle: Cycles,
    pub end_cycle: Cycles,
    pub links: Vec<LinkId>,
    /// For each link, what all transfers ask of it, against its capacity. It can pass 100.
    pub demand_percent: Vec<f32>,
    /// Under a filter of transfers, these are the positions of the links that no matching one
    /// takes.
    pub unmatched: Vec<usize>,
    /// This and `bytes` count the matching transfers that are active.
    pub transfers: usize,
    pub bytes: Bytes,
}

#[derive(Clone, Debug, Serialize, TS)]
#[ts(rename = "LinkSurvey")]
pub struct Survey {
    pub frame: Frame,
    pub hottest: Vec<HottestLink>,
}

/// What is asked of a link over some steps, in bytes a cycle.
#[derive(Clone, Copy, Default)]
pub(super) struct Demand {
    pub mean: f64,
    /// Only steps in which a matching transfer takes the link count.
    pub peak: f32,
    pub peak_step: usize,
}

pub(super) fn demands(words: &[Word]) -> impl Iterator<Item = (LinkId, f32)> + '_ {
    let pairs = words.as_chunks::<2>().0.iter();
    pairs.map(|&[link, demand]| (LinkId(u32::from_ne_bytes(link)), f32::from_ne_bytes(demand)))
}

impl Timeline {
    pub(super) fn percent(&self, bytes_a_cycle: f64) -> f32 {
        rounded(100.0 * bytes_a_cycle / self.floor.link_capacity)
    }

    /// How many steps are sent at a time.
    pub fn window_steps(&self) -> usize {
        let widest = self.demands.longest() / 2;
        (LINKS_A_WINDOW / widest.max(1)).clamp(1, MOST_STEPS_A_WINDOW)
    }

    /// A frame for each of `steps`.
    pub fn frames(&self, steps: Range<usize>, matching: &Matching) -> Result<Vec<Frame>> {
        let frame = |step: usize| {
            let active = self.active_in(step..step + 1, matching)?;
            let loads = self.loads(step..step + 1, matching)?;
            Ok(self.frame(step..step + 1, &loads, &active, matching))
        };
        steps.map(frame).collect()
    }

    /// One frame for all of `steps`, and its hottest links.
    pub fn survey(&self, steps: Range<usize>, matching: &Matching) -> Result<Survey> {
        let active = self.active_in(steps.clone(), matching)?;
        let mut loads = self.loads(steps.clone(), matching)?;
        let frame = self.frame(steps.clone(), &loads, &active, matching);
        let mut positions = 0..;
        loads.retain(|_| {
            positions.next().is_some_and(|at| frame.unmatched.binary_search(&at).is_err())
        });
        Ok(Survey { hottest: self.hottest(loads, &active, &self.cycles(&steps)), frame })
    }

    /// The result is in the order of the links.
    fn loads(&self, steps: Range<usize>, matching: &Matching) -> Result<Vec<(LinkId, Demand)>> {
        let length = |step: &Range<u64>| (step.end - step.start) as f64;
        let cycles: f64 = self.steps[steps.clone()].iter().map(length).sum();
        let mut loads = HashMap::<LinkId, Demand>::default();
        self.scan_demands(steps, matching, |step, words, is_taken| {
            let weight = length(&self.steps[step]) / cycles;
            for (link, demand) in demands(words) {
                let load = loads.entry(link).or_default();
                load.mean += f64::from(demand) * weight;
                if demand > load.peak && is_taken(link) {
                    (load.peak, load.peak_step) = (demand, step);
                }
            }
        })?;
        let mut loads =
            Vec::from_iter(loads.into_iter().filter(|load| matching.filter.shows(load.0)));
        loads.sort_unstable_by_key(|load| load.0);
        Ok(loads)
    }

    fn frame(
        &self,
        steps: Range<usize>,
        loads: &[(LinkId, Demand)],
        active: &[u32],
        matching: &Matching,
    ) -> Frame {
        let (transfers, cycles) = (&self.transfers, self.cycles(&steps));
        let mut unmatched = Vec::new();
        if matching.filter.splits_links() {
            let legs = active.iter().flat_map(|&at| transfers.legs_during(at, &cycles));
            let routes = HashSet::from_iter(legs.map(|leg| leg.route));
            let taken = routes.into_iter().flat_map(|route| &transfers.routes[route].links);
            let taken = HashSet::from_iter(taken);
            unmatched.extend((0..loads.len()).filter(|&at| !taken.contains(&loads[at].0)));
        }
        Frame {
            step: steps.start,
            start_cycle: Cycles(cycles.start),
            end_cycle: Cycles(cycles.end),
            links: loads.iter().map(|load| load.0).collect(),
            demand_percent: loads.iter().map(|load| self.percent(load.1.mean)).collect(),
            unmatched,
            transfers: active.len(),
            bytes: active.iter().map(|&at| transfers.all[at as usize].bytes).sum(),
        }
    }
}
