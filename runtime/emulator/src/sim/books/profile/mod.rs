//! `exact` probes, which cost nothing: each site's cycles, its units and its stalls, and what the
//! launch would gain without each line.

mod banks;
mod costs;
mod lead;
mod risc;
mod second_block;
mod site_table;
mod streams;
mod tallies;
mod transfers;

use std::collections::BTreeMap;
use std::path::Path;

use ttl_chip::Cycles;
use ttl_chip::noc::Timing;
use ttl_formats::insight::{Insight, Saving};
use ttl_formats::site_map::Role;

use self::costs::Costs;
use self::lead::{Front, LONGEST_LAUNCH};
pub(crate) use self::risc::Attributed;
pub(super) use self::risc::{Handed, RiscProfile};
use self::site_table::SECOND_BLOCKS;
pub(in crate::sim) use self::site_table::{InstructionSites, NO_SITE, SiteTable, SiteTables};
use self::streams::Streams;
pub(crate) use self::tallies::SiteMarker;
use self::transfers::Transfers;
use crate::plan::Plan;
use crate::sim::scheduler::CoreId;
use crate::{Error, Result};

/// What the profiled RISCs of a chip share.
pub(in crate::sim) struct ChipProfile<'a> {
    plan: &'a Plan<'a>,
    timeline: &'a Path,
    sites: &'a SiteTables<'a>,
    pub(super) streams: Streams,
    pub(super) costs: Costs,
    pub(super) transfers: Transfers,
    ended: Ended,
}

/// The RISCs that have ended, summed up.
#[derive(Default)]
struct Ended {
    /// Each line's cycles without its stalls.
    own: BTreeMap<(Role, u32), u64>,
    last: Option<(Front, CoreId)>,
}

impl<'a> ChipProfile<'a> {
    /// `None` if no kernel has `exact` probes.
    pub fn new(
        plan: &'a Plan<'a>,
        sites: &'a SiteTables<'a>,
        timeline: &'a Path,
    ) -> Result<Option<Self>> {
        if sites.by_thread.iter().all(Option::is_none) {
            return Ok(None);
        }
        let product = plan.grid.product;
        let timing = Timing::of(product).map_err(|_| Error::NotModelled(product))?;
        let transfers = Transfers::new(timing, plan.grid.workers());
        let streams = Streams::create(timeline).map_err(Error::io(timeline))?;
        Ok(Some(Self {
            plan,
            timeline,
            sites,
            streams,
            costs: Costs::default(),
            transfers,
            ended: Ended::default(),
        }))
    }

    /// Begins the profile of a RISC that runs the plan's thread of this index.
    pub(super) fn follow(&mut self, thread: usize, core: CoreId) -> Option<RiscProfile<'a>> {
        let start = Front::new(self.plan.costs.firmware_before, self.sites.lanes.count());
        let place = (core, self.plan.grid.physical(core.node()));
        let table = self.sites.by_thread[thread].as_ref()?;
        self.costs.make_room(core.risc(), table.lanes.len());
        Some(RiscProfile::new(table, place, start))
    }

    /// Publishes the timeline. The caller adds the tensors.
    pub(super) fn finish(self) -> Result<Insight> {
        let (Ended { own, last }, lanes) = (self.ended, &self.sites.lanes);
        let start = self.plan.costs.firmware_before;
        let (end, core) =
            last.unwrap_or_else(|| (Front::new(start, lanes.count()), CoreId::default()));
        let last = (end.lead.link, end.time, core);
        self.streams.finish(self.plan.grid, start, last).map_err(Error::io(self.timeline))?;

        let mut by_lane = vec![0; lanes.count()];
        own.iter().for_each(|(&line, cycles)| by_lane[lanes.of(line)] += cycles);
        let saving = |(&(role, line), &cycles): (&(Role, u32), &u64)| {
            let lane = lanes.of((role, line));
            let share = cycles as f64 / by_lane[lane].max(1) as f64;
            let cycles = Cycles((f64::from(end.lead.lane(lane)) * share) as u64);
            (lane > 0 && end.time <= LONGEST_LAUNCH).then_some(Saving { role, line, cycles })
        };
        Ok(Insight {
            sites: self.costs.finish(),
            savings: own.iter().filter_map(saving).collect(),
            second_blocks: (end.time <= LONGEST_LAUNCH)
                .then(|| Cycles(end.lead.lane(SECOND_BLOCKS).into())),
            busiest_bank: self.transfers.busiest_bank(),
            ..Insight::default()
        })
    }

    pub(super) fn end(&mut self, core: CoreId, profile: RiscProfile<'_>, end: u64) -> Attributed {
        let mapped = profile.mapped();
        let (attributed, stalled, front) = profile.finish(end, &mut self.streams);
        let ended = &mut self.ended;
        for (counter, stalled) in attributed.sites.iter().zip(stalled) {
            let line = (mapped.role, mapped.sites[counter.site].line);
            *ended.own.entry(line).or_default() += counter.total.0.saturating_sub(stalled);
        }
        match &mut ended.last {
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
