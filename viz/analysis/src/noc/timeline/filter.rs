//! Chooses transfers, by what they are and by when they are active.

use std::ops::Range;

use foldhash::HashSet;
use ttl_chip::Noc;

use super::transfers::{Route, Transfer};
use super::{LinkId, NodeId, Timeline};
use crate::Result;
use crate::spill::Word;

/// How many steps' routes are held at a time.
const STEPS_A_BATCH: usize = 256;

/// A transfer must pass all that are set.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Filter {
    pub noc: Option<Noc>,
    pub chip: Option<u32>,
    pub event_type: Option<String>,
    /// Keeps only the transfers between chips, or only those within one.
    pub fabric: Option<bool>,
    /// Where it, or its way across a chip, starts or ends.
    pub node: Option<NodeId>,
    pub link: Option<LinkId>,
    /// The name of any zone around it.
    pub zone: Option<String>,
}

impl Filter {
    pub(super) fn shows(&self, link: LinkId) -> bool {
        self.noc.is_none_or(|noc| noc == link.noc())
            && self.chip.is_none_or(|chip| chip == link.node().chip())
    }

    /// Whether it can leave out some of a link's traffic.
    pub(super) fn splits_links(&self) -> bool {
        *self != Self { noc: self.noc, chip: self.chip, ..Self::default() }
    }

    fn passes(&self, route: &Route) -> bool {
        let is_wanted = |&link: &LinkId| self.shows(link) && self.link.is_none_or(|l| l == link);
        (self.noc, self.chip, self.link) == (None, None, None) || route.links.iter().any(is_wanted)
    }
}

/// A filter's verdict on each transfer and route of one timeline.
pub struct Matching {
    pub(super) filter: Filter,
    pub(super) transfers: Vec<bool>,
    routes: Vec<bool>,
}

impl Timeline {
    pub fn matching(&self, filter: Filter) -> Matching {
        let transfers = &self.transfers;
        let routes = Vec::from_iter(transfers.routes.iter().map(|route| filter.passes(route)));
        let event = filter.event_type.as_deref().map(|name| transfers.events.find(name));
        let zone = filter.zone.as_deref().map(|name| self.zones.names.find(name));
        let passes = |transfer: &Transfer| {
            let legs = transfers.legs(transfer);
            let ends_at = |node: NodeId| {
                let mut routes = legs.iter().map(|leg| &transfers.routes[leg.route]);
                transfer.source == node
                    || transfers.destinations[transfer.destinations].contains(&node)
                    || routes
                        .any(|route| route.source == node || route.destinations.contains(&node))
            };
            let is_in = |zone: u32| transfers.zone_paths[transfer.zones].contains(&zone);
            event.is_none_or(|event| event == Some(transfer.event))
                && filter.fabric.is_none_or(|fabric| fabric == transfer.is_fabric)
                && zone.is_none_or(|zone| zone.is_some_and(is_in))
                && (filter == Filter::default()
                    || legs.iter().any(|leg| routes[leg.route as usize]))
                && filter.node.is_none_or(ends_at)
        };
        let transfers = transfers.all.iter().map(passes).collect();
        Matching { filter, transfers, routes }
    }

    /// Gives the positions of the matching transfers among `ids`, which are active in `step`.
    pub(super) fn matching_among<'a>(
        &'a self,
        ids: &'a [Word],
        step: usize,
        matching: &'a Matching,
    ) -> impl Iterator<Item = u32> + 'a {
        let Filter { noc, chip, link, .. } = matching.filter;
        let any_leg_will_do = (noc, chip, link) == (None, None, None);
        let positions =
            ids.iter().filter_map(|&id| self.transfers.position(u32::from_ne_bytes(id)));
        positions.filter(|&at| matching.transfers[at]).map(|at| at as u32).filter(move |&at| {
            let legs = || self.transfers.legs_during(at, &self.steps[step]);
            any_leg_will_do || legs().any(|leg| matching.routes[leg.route as usize])
        })
    }

    /// Hands `visit` each step's demands, and whether a matching transfer then takes a link.
    pub(super) fn scan_demands(
        &self,
        steps: Range<usize>,
        matching: &Matching,
        mut visit: impl FnMut(usize, &[Word], &dyn Fn(LinkId) -> bool),
    ) -> Result<()> {
        let filter = &matching.filter;
        if !(Filter { link: None, ..filter.clone() }).splits_links() {
            return self.demands.scan(steps, |step, words| visit(step, words, &|_| true));
        }
        let (mut latest, mut taken) = (HashSet::default(), HashSet::default());
        for first in steps.clone().step_by(STEPS_A_BATCH) {
            let batch = first..steps.end.min(first + STEPS_A_BATCH);
            let mut routes = Vec::<HashSet<u32>>::new();
            self.active.scan(batch.clone(), |step, ids| {
                let legs = (self.matching_among(ids, step, matching))
                    .flat_map(|at| self.transfers.legs_during(at, &self.steps[step]));
                routes.push(legs.map(|leg| leg.route).collect());
            })?;
            self.demands.scan(batch, |step, words| {
                let own = std::mem::take(&mut routes[step - first]);
                if own != latest {
                    let links = own.iter().flat_map(|&route| &self.transfers.routes[route].links);
                    taken = links.copied().collect();
                    latest = own;
                }
                visit(step, words, &|link| taken.contains(&link));
            })?;
        }
        Ok(())
    }

    /// The positions of the matching transfers that are active in any of `steps`.
    pub fn active_in(&self, steps: Range<usize>, matching: &Matching) -> Result<Vec<u32>> {
        let count = self.transfers.all.len();
        if steps.len() == self.steps.len() {
            return Ok((0..count as u32).filter(|&at| matching.transfers[at as usize]).collect());
        }
        let (mut seen, mut positions) = (vec![false; count], Vec::new());
        self.active.scan(steps, |step, ids| {
            let matching = self.matching_among(ids, step, matching);
            positions
                .extend(matching.filter(|&at| !std::mem::replace(&mut seen[at as usize], true)));
        })?;
        Ok(positions)
    }
}
