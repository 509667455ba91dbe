//! `exact` probes, which cost nothing: each site's cycles, its units and its stalls, and what the
//! launch would gain without each line.

mod banks;
mod lead;
mod risc;
mod site_table;
mod streams;
mod tallies;
mod transfers;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;

use ttl_chip::{Cycles, Risc};
use ttl_formats::insight::{Insight, Saving, SiteCost};
use ttl_formats::site_map::Role;

use self::lead::{Front, LONGEST_LAUNCH};
pub(crate) use self::risc::Attributed;
pub(super) use self::risc::{Handed, RiscProfile};
use self::site_table::{Lanes, SiteTable};
use self::streams::Streams;
pub(crate) use self::tallies::SiteMarker;
pub(super) use self::transfers::Transfers;
use super::scheduler::CoreId;
use crate::plan::Plan;
use crate::{Error, Result};

/// What the profiled RISCs of a chip share.
pub(super) struct ChipProfile<'a> {
    plan: &'a Plan<'a>,
    timeline: &'a Path,
    lanes: Lanes,
    /// By the plan's threads.
    tables: Vec<Option<SiteTable<'a>>>,
    streams: RefCell<Streams>,
}

/// The RISCs that have ended, summed up.
#[derive(Default)]
pub(super) struct Ended {
    costs: BTreeMap<(Risc, usize), SiteCost>,
    /// Each line's cycles without its stalls.
    own: BTreeMap<(Role, u32), u64>,
    last: Option<(Front, CoreId)>,
}

impl<'a> ChipProfile<'a> {
    /// `None` if no kernel has `exact` probes.
    pub fn new(plan: &'a Plan<'a>, timeline: &'a Path) -> Result<Option<Self>> {
        let lanes = Lanes::new(&plan.threads);
        let tables: Vec<_> = plan.threads.iter().map(|it| SiteTable::new(it, &lanes)).collect();
        if tables.iter().all(Option::is_none) {
            return Ok(None);
        }
        let streams = Streams::create(timeline).map_err(Error::io(timeline))?.into();
        Ok(Some(Self { plan, timeline, lanes, tables, streams }))
    }

    /// For a RISC that runs the plan's thread of this index.
    pub fn follow(&self, thread: usize, core: CoreId) -> Option<Box<RiscProfile<'_>>> {
        let start = Front::new(self.plan.costs.firmware_before, self.lanes.count());
        let place = (core, self.plan.grid.physical(core.node()));
        let shared = (self.tables[thread].as_ref()?, &self.streams);
        Some(Box::new(RiscProfile::new(shared, place, start)))
    }

    /// Publishes the timeline. The caller adds the traffic.
    pub fn finish(self, Ended { costs, own, last }: Ended) -> Result<Insight> {
        let start = self.plan.costs.firmware_before;
        let (end, core) = last.unwrap_or_else(|| (Front::new(start, 0), CoreId::default()));
        let last = (end.lead.link, end.time, core);
        let streams = self.streams.into_inner();
        streams.finish(self.plan.grid, start, last).map_err(Error::io(self.timeline))?;

        let mut by_lane = vec![0; self.lanes.count()];
        own.iter().for_each(|(&line, cycles)| by_lane[self.lanes.of(line)] += cycles);
        let saving = |(&(role, line), &cycles): (&(Role, u32), &u64)| {
            let lane = self.lanes.of((role, line));
            let share = cycles as f64 / by_lane[lane].max(1) as f64;
            let cycles = Cycles((f64::from(end.lead.lanes[lane]) * share) as u64);
            (lane > 0 && end.time <= LONGEST_LAUNCH).then_some(Saving { role, line, cycles })
        };
        let is_telling = |cost: &SiteCost| {
            !(cost.stalls.is_empty() && cost.moved.is_empty() && cost.busy == [Cycles(0); 4])
        };
        Ok(Insight {
            sites: costs.into_values().filter(is_telling).collect(),
            savings: own.iter().filter_map(saving).collect(),
            ..Insight::default()
        })
    }
}

impl Ended {
    pub fn add(&mut self, core: CoreId, profile: RiscProfile<'_>, end: u64) -> Attributed {
        let mapped = profile.mapped();
        let (attributed, costs, front) = profile.finish(end);
        for counter in &attributed.sites {
            let cost = &costs[counter.site];
            let stalled: Cycles = cost.stalls.iter().map(|(_, cycles)| *cycles).sum();
            let line = (mapped.role, mapped.sites[counter.site].line);
            *self.own.entry(line).or_default() += counter.total.saturating_sub(stalled).0;
            (self.costs.entry((core.risc(), counter.site)))
                .and_modify(|sum| tallies::add_cost(sum, cost))
                .or_insert_with(|| cost.clone());
        }
        match &mut self.last {
            Some((last, its_core)) => {
                if front.time > last.time {
                    *its_core = core;
                }
                last.join(&front.lead, front.time);
            }
            none => *none = Some((front, core)),
        }
        attributed
    }
}
