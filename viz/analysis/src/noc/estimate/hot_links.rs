//! The busiest links, and whose data is on them.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use foldhash::HashMap;
use serde::Serialize;
use ts_rs::TS;
use ttl_chip::noc::{Link, NocOperation, Transfer};
use ttl_chip::{Bytes, Noc, NocCoord};

use super::replay::Replay;
use super::report::percent;
use crate::noc::load::{Load, ranked, straight_run};
use crate::track::Processor;

/// How many zones and flows a link lists.
const LISTED: usize = 8;

/// A link, or a straight run of links that carry the same data.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct HotLink {
    pub noc: Noc,
    pub from: NocCoord,
    pub to: NocCoord,
    /// `east`, `south`, `west` or `north`; `inject` or `eject` for a node's own ports.
    pub direction: &'static str,
    /// The share of the estimated cycles in which it carries a flit.
    pub utilisation_percent: Option<f64>,
    pub transfers: u64,
    pub bytes: Bytes,
    /// Only the largest are listed, in order of size.
    pub zones: Vec<ZoneLoad>,
    pub flows: Vec<FlowLoad>,
    /// How many flows there are, with those that are not listed.
    pub flow_count: usize,
    /// Every node whose data it carries, largest share first.
    pub sources: Vec<SourceLoad>,
    /// How many nodes that data goes to.
    pub destination_count: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct SourceLoad {
    #[serde(flatten)]
    pub node: NocCoord,
    pub bytes: Bytes,
}

/// The transfers of one type that one RISC of any node issues in one zone.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct ZoneLoad {
    pub thread: Processor,
    /// The innermost zone, if the trace has any.
    pub zone: Option<String>,
    #[serde(rename = "type")]
    pub type_name: String,
    #[serde(flatten)]
    pub load: Load,
}

/// The transfers from one node's memory to another's.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct FlowLoad {
    pub from: NocCoord,
    pub to: NocCoord,
    /// The other corner, if it is a multicast.
    pub multicast_to: Option<NocCoord>,
    #[serde(flatten)]
    pub load: Load,
}

/// Transfers that differ only in size and time.
#[derive(PartialEq, Eq, Hash)]
struct Kind {
    transfer: Transfer,
    thread: Processor,
    zone: Option<u32>,
    type_name: u32,
}

pub(super) fn hottest(replay: &Replay, wanted: usize) -> Vec<HotLink> {
    let chip = replay.timing.arch.chip();
    let kinds: Vec<_> = loads_by_kind(replay)
        .into_iter()
        .map(|(kind, load)| (kind.transfer.data_links(chip), kind, load))
        .collect();
    let mut loads = vec![Load::default(); replay.link_flits.len()];
    for (links, _, load) in &kinds {
        links.iter().for_each(|link| loads[link.index(chip)].add(*load));
    }
    let mut links: Vec<_> =
        Link::all(chip).filter(|link| loads[link.index(chip)].transfers > 0).collect();
    links.sort_by_key(|link| Reverse(replay.link_flits[link.index(chip)]));
    let mut shown = BTreeSet::new();
    let mut hottest = Vec::new();
    for link in links {
        if hottest.len() == wanted {
            break;
        }
        if shown.contains(&link) {
            continue;
        }
        let load = loads[link.index(chip)];
        let on_link: Vec<_> = kinds.iter().filter(|(links, ..)| links.contains(&link)).collect();
        let carries_the_same = |other: &Link| {
            loads[other.index(chip)] == load
                && on_link.iter().all(|(links, ..)| links.contains(other))
        };
        let run = straight_run(link, |at| Link { node: at.far_end(chip), ..at }, carries_the_same);
        let on_link = || on_link.iter().map(|(_, kind, load)| (kind, *load));
        let (flows, flow_count) = flows(on_link());
        let sources = ranked(on_link().map(|(kind, load)| (kind.transfer.source(), load)));
        let destinations: BTreeSet<_> =
            on_link().flat_map(|(kind, _)| kind.transfer.destinations(chip)).collect();
        hottest.push(HotLink {
            noc: link.noc,
            from: run[0].node,
            to: run[run.len() - 1].far_end(chip),
            direction: link.direction(),
            utilisation_percent: percent(
                replay.link_flits[link.index(chip)] as f64,
                replay.estimated_cycles().0 as f64,
            ),
            transfers: load.transfers,
            bytes: load.bytes,
            zones: zones(replay, on_link()),
            flows,
            flow_count,
            sources: sources
                .into_iter()
                .map(|(node, load)| SourceLoad { node, bytes: load.bytes })
                .collect(),
            destination_count: destinations.len(),
        });
        shown.extend(run);
    }
    hottest
}

fn loads_by_kind(replay: &Replay) -> HashMap<Kind, Load> {
    let mut loads: HashMap<Kind, Load> = HashMap::default();
    for issue in &replay.issues {
        let thread = &replay.recording.threads[issue.thread as usize];
        let kind = Kind {
            transfer: Transfer { bytes: Bytes(0), ..issue.transfer },
            thread: thread.track.processor,
            zone: issue.zone.map(|zone| thread.zones.all[zone as usize].name),
            type_name: issue.type_name,
        };
        loads.entry(kind).or_default().add(Load::one(issue.transfer.bytes));
    }
    loads
}

fn zones<'a>(replay: &Replay, loads: impl Iterator<Item = (&'a Kind, Load)>) -> Vec<ZoneLoad> {
    let name = |number: u32| replay.recording.names[number].to_owned();
    let zones = ranked(loads.map(|(kind, load)| ((kind.thread, kind.zone, kind.type_name), load)));
    let describe = |((thread, zone, type_name), load): ((_, Option<u32>, _), Load)| ZoneLoad {
        thread,
        zone: zone.map(name),
        type_name: name(type_name),
        load,
    };
    zones.into_iter().take(LISTED).map(describe).collect()
}

fn flows<'a>(loads: impl Iterator<Item = (&'a Kind, Load)>) -> (Vec<FlowLoad>, usize) {
    let ends = |transfer: &Transfer| match transfer.operation {
        NocOperation::Read { from } => (from, transfer.issuer, None),
        NocOperation::Write { to, .. } | NocOperation::Atomic { to, .. } => {
            (transfer.issuer, to, None)
        }
        NocOperation::Multicast { start, end, .. } => (transfer.issuer, start, Some(end)),
    };
    let flows = ranked(loads.map(|(kind, load)| (ends(&kind.transfer), load)));
    let describe =
        |&((from, to, multicast_to), load): &(_, Load)| FlowLoad { from, to, multicast_to, load };
    (flows.iter().take(LISTED).map(describe).collect(), flows.len())
}
