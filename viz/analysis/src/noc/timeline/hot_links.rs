//! The links in most demand, and whose data is on them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;
use serde::Serialize;
use ts_rs::TS;
use ttl_chip::Bytes;

use super::demand::Load;
use super::{LinkId, NodeId, Timeline, rounded};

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
    /// Of the matching transfers that take it, each counted whole.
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
    pub percent: f32,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct SourceShare {
    pub node: NodeId,
    pub percent: f32,
}

/// Transfers that differ only in size and time.
#[derive(PartialEq, Eq, Hash)]
struct Kind {
    route: u32,
    source: NodeId,
    event: u32,
    zone: Option<u32>,
}

/// Adds up bytes by key, and gives each key's percentage, largest first.
fn shares<K: Ord>(parts: impl Iterator<Item = (K, Bytes)>, whole: Bytes) -> Vec<(K, f32)> {
    let mut sums = BTreeMap::<K, Bytes>::new();
    parts.for_each(|(key, bytes)| *sums.entry(key).or_default() += bytes);
    let mut sums = Vec::from_iter(sums);
    sums.sort_by_key(|sum| Reverse(sum.1));
    let percent = |bytes: Bytes| rounded(100.0 * bytes.0 as f64 / whole.0.max(1) as f64);
    sums.into_iter().map(|(key, bytes)| (key, percent(bytes))).collect()
}

impl Timeline {
    pub(super) fn hottest(
        &self,
        mut loads: Vec<(LinkId, Load)>,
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
            let run = self.run_through(link, |other| unlisted.get(other) == Some(&load.mean));
            unlisted.remove(&link)?;
            unlisted.retain(|other, _| !run.contains(other));
            Some(self.describe(&run, load, &kinds))
        });
        hottest.take(LINKS).collect()
    }

    fn kinds(&self, active: &[u32], cycles: &Range<u64>) -> HashMap<Kind, (u64, Bytes)> {
        let transfers = &self.transfers;
        let mut kinds = HashMap::<Kind, (u64, Bytes)>::default();
        for &position in active {
            let transfer = &transfers.all[position as usize];
            let (source, event) = (transfer.source, transfer.event);
            let zone = transfers.zone_paths[transfer.zones].last().copied();
            for leg in transfers.legs_during(position, cycles) {
                let sum = kinds.entry(Kind { route: leg.route, source, event, zone }).or_default();
                *sum = (sum.0 + 1, sum.1 + transfer.bytes);
            }
        }
        kinds
    }

    fn onward(&self, link: LinkId) -> LinkId {
        link.onward(self.floor.width, self.floor.height)
    }

    /// `link` with its neighbours in line that are `alike`, in the direction of travel.
    fn run_through(&self, link: LinkId, alike: impl Fn(&LinkId) -> bool) -> Vec<LinkId> {
        let next = |&at: &LinkId| Some(self.onward(at)).filter(|&next| next != link);
        let ring = Vec::from_iter(std::iter::successors(Some(link), next));
        let ahead = 1 + ring[1..].iter().take_while(|link| alike(link)).count();
        let behind = ring[ahead..].iter().rev().take_while(|link| alike(link)).count();
        [&ring[ring.len() - behind..], &ring[..ahead]].concat()
    }

    fn describe(
        &self,
        run: &[LinkId],
        load: Load,
        kinds: &HashMap<Kind, (u64, Bytes)>,
    ) -> HottestLink {
        let (link, transfers) = (run[0], &self.transfers);
        let takes_it = |kind: &Kind| transfers.routes[kind.route].links.contains(&link);
        let on_link = Vec::from_iter(kinds.iter().filter(|(kind, _)| takes_it(kind)));
        let bytes = on_link.iter().map(|(_, sum)| sum.1).sum();
        let causes =
            shares(on_link.iter().map(|(kind, sum)| ((kind.event, kind.zone), sum.1)), bytes);
        let sources = shares(on_link.iter().map(|(kind, sum)| (kind.source, sum.1)), bytes);
        let cause = |&((event, zone), percent): &((u32, Option<u32>), f32)| Cause {
            event_type: transfers.events[event].to_owned(),
            zone: zone.map(|zone| self.zones.names[zone].to_owned()),
            percent,
        };
        let source = |&(node, percent): &(NodeId, f32)| SourceShare { node, percent };
        HottestLink {
            link,
            to: self.onward(run[run.len() - 1]).node(),
            demand_percent: self.percent(load.mean),
            peak_percent: self.percent(load.peak.into()),
            peak_step: load.peak_step,
            transfers: on_link.iter().map(|(_, sum)| sum.0).sum(),
            bytes,
            causes: causes.iter().take(SHARES).map(cause).collect(),
            sources: sources.iter().take(SHARES).map(source).collect(),
            source_count: sources.len(),
        }
    }
}
