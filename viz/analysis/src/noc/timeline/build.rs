//! Puts a timeline together from its records, which may come in any order but for the steps.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use super::Timeline;
use super::floor::{Extent, Floor};
use super::format::{self, CommonInfo};
use super::transfers::Transfers;
use super::zones::Zones;
use crate::spill::Lists;
use crate::text::plural;
use crate::warning::{Warning, WarningKind};
use crate::{Error, Result};

#[derive(Default)]
pub(super) struct Builder {
    /// Where each chip is drawn, by its column and its row.
    pub chips: BTreeMap<u32, Vec<i64>>,
    /// The cycles of each step so far.
    pub steps: Vec<Range<u64>>,
    extent: Extent,
    demands: Lists,
    active: Lists,
    transfers: Transfers,
    zones: Zones,
}

impl Builder {
    pub fn transfer(&mut self, transfer: format::Transfer) {
        self.transfers.add(transfer, &mut self.zones.names);
    }

    pub fn thread(&mut self, thread: format::Thread) {
        self.zones.add(thread);
    }

    pub fn step(&mut self, mut step: format::Step) -> Result<()> {
        self.steps.push(step.start_cycle.0..step.end_cycle.0);
        step.link_demand.retain(|link| link.demand > 0.0);
        step.link_demand.iter().for_each(|link| self.extent.add(link.id.node()));
        let pairs = step.link_demand.iter().flat_map(|link| [link.id.0, link.demand.to_bits()]);
        self.demands.push(pairs)?;
        // A transfer may be listed once for each chip that it is crossing.
        step.active_transfers.sort_unstable();
        step.active_transfers.dedup();
        self.active.push(step.active_transfers.into_iter())
    }

    /// There must be a step. `parts` is how many files the records are from, and `path` is the first.
    pub fn finish(self, stated: CommonInfo, path: &Path, parts: usize) -> Result<Timeline> {
        let Self { chips, steps, mut extent, demands, active, mut transfers, mut zones } = self;
        let repeated = transfers.finish();
        zones.finish();
        transfers.nodes().chain(zones.nodes()).for_each(|node| extent.add(node));

        let mut warnings = Vec::new();
        // Neighbouring parts both hold a transfer that spans them.
        if repeated > 0 && parts < 2 {
            let message = format!(
                "the id of an earlier transfer is used again by {}, which are left out",
                plural(repeated as u64, "other")
            );
            warnings.push(Warning::new(WarningKind::RepeatedId, message));
        }
        warnings.extend(zones.warning());
        let floor = Floor::new(&stated, &chips, &extent, &mut warnings)
            .map_err(|found| Error::malformed(path, 1, "a timeline that can be drawn", found))?;
        let (complete, estimate) = (true, None);
        Ok(Timeline {
            stated,
            floor,
            steps,
            demands,
            active,
            transfers,
            zones,
            complete,
            estimate,
            warnings,
        })
    }
}
