//! The links in most demand, and whose data is on them.

use std::ops::Range;

use foldhash::HashMap;
use serde::Serialize;
use ts_rs::TS;
use ttl_chip::Bytes;

use super::demand::Demand;
use super::{LinkId, NodeId, Timeline, rounded};
use crate::noc::load::{Load, ranked, straight_run};

const LINKS: usize = 12;
const SHARES: usize = 3;

/// A link, or a straight run of links with the same demand.
#[derive(Clone, Debug, Serialize, TS)]
pub struct HottestLink {
    /// The first of the run.
    pub link: LinkId,
    pub to: NodeId,
    pub demand_percent: f32,
    pub peak_percent: f32,
    pub peak_step: usize,
    /// This and `bytes` count the matching transfers that take it, each one whole.
    pub transfers: u64,
    pub bytes: Bytes,
    /// The largest shares of those bytes.
    pub causes: Vec<Cause>,
    pub sources: Vec<SourceShare>,
    pub source_count: usize,
}

#[derive(Clone, Debug, Serialize, TS)]
#[ts(rename = "LinkCause")]
pub struct Cause {
    pub event_type: String,
    /// The innermost.
    pub zone: Option<String>,
    pub percent: Option<f32>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct SourceShare {
    pub node: NodeId,
    pub percent: Option<f32>,
}

/// Transfers that differ only in size and time.
#[derive(PartialEq, Eq, Hash)]
struct Kind {
    route: u32,
    source: NodeId,
    event: u32,
    zone: Option<u32>,
}

impl Timeline {
    pub(super) fn hottest(
        &self,
        mut loads: Vec<(LinkId, Demand)>,
        active: &[u32],
        cycles: &Range<u64>,
    ) -> Vec<HottestLink> {
        let kinds = self.kinds(active, cycles);
        let mut unlisted = HashMap::from_iter(loads.iter().map(|(link, load)| (*link, load.mean)));
        // Of equals, a link between routers says more than a node's port.
        loads.sort_by(|a, b| {
            b.1.mean.total_cmp(&a.1.mean).then(b.0.joins_routers().cmp(&a.0.joins_routers()))
        });
        let hottest = loads.into_iter().filter_map(|(link, load)| {
            let alike = |other: &LinkId| unlisted.get(other) == Some(&load.mean);
            let run = straight_run(link, |at| self.onward(at), alike);
            unlisted.remove(&link)?;
            unlisted.retain(|other, _| !run.contains(other));
            Some(self.describe(&run, load, &kinds))
        });
        hottest.take(LINKS).collect()
    }

    fn kinds(&self, active: &[u32], cycles: &Range<u64>) -> HashMap<Kind, Load> {
        let transfers = &self.transfers;
        let mut kinds = HashMap::<Kind, Load>::default();
        for &position in active {
            let transfer = &transfers.all[position as usize];
            let (source, event) = (transfer.source, transfer.event);
            let zone = transfers.zone_paths[transfer.zones].last().copied();
            for leg in transfers.legs_during(position, cycles) {
                let kind = Kind { route: leg.route, source, event, zone };
                kinds.entry(kind).or_default().add(Load::one(transfer.bytes));
            }
        }
        kinds
    }

    fn onward(&self, link: LinkId) -> LinkId {
        link.onward(self.floor.width, self.floor.height)
    }

    fn describe(&self, run: &[LinkId], load: Demand, kinds: &HashMap<Kind, Load>) -> HottestLink {
        let (link, transfers) = (run[0], &self.transfers);
        let takes_it = |kind: &Kind| transfers.routes[kind.route].links.contains(&link);
        let on_link = Vec::from_iter(kinds.iter().filter(|(kind, _)| takes_it(kind)));
        let bytes: Bytes = on_link.iter().map(|(_, sum)| sum.bytes).sum();
        let share = |part: Load| {
            (bytes.0 > 0).then(|| rounded(100.0 * part.bytes.0 as f64 / bytes.0 as f64))
        };
        let causes = ranked(on_link.iter().map(|(kind, sum)| ((kind.event, kind.zone), **sum)));
        let sources = ranked(on_link.iter().map(|(kind, sum)| (kind.source, **sum)));
        let cause = |&((event, zone), part): &((u32, Option<u32>), Load)| Cause {
            event_type: transfers.events[event].to_owned(),
            zone: zone.map(|zone| self.zones.names[zone].to_owned()),
            percent: share(part),
        };
        let source = |&(node, part): &(NodeId, Load)| SourceShare { node, percent: share(part) };
        HottestLink {
            link,
            to: self.onward(run[run.len() - 1]).node(),
            demand_percent: self.percent(load.mean),
            peak_percent: self.percent(load.peak.into()),
            peak_step: load.peak_step,
            transfers: on_link.iter().map(|(_, sum)| sum.transfers).sum(),
            bytes,
            causes: causes.iter().take(SHARES).map(cause).collect(),
            sources: sources.iter().take(SHARES).map(source).collect(),
            source_count: sources.len(),
        }
    }
}
