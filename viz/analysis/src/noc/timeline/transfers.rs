//! A timeline's transfers, with each distinct route held once.

use std::cmp::Reverse;
use std::ops::Range;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_chip::{Bytes, Cycles};

use super::zones::names_in_path;
use super::{LinkId, NodeId, Timeline, format};
use crate::noc::pool::Pool;

/// The most nodes and links that one transfer, or all routes in one answer, may name.
pub(super) const MOST_PLACES: usize = 100_000;
const MOST_ROUTES: usize = 200;

/// A way across one chip.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, TS)]
#[ts(rename = "NocRoute")]
pub struct Route {
    pub source: NodeId,
    pub destinations: Vec<NodeId>,
    pub links: Vec<LinkId>,
}

pub(super) struct Leg {
    pub route: u32,
    rate: f32,
    pub cycles: Range<u64>,
}

pub(super) struct Transfer {
    id: u32,
    pub source: NodeId,
    pub destinations: u32,
    pub event: u32,
    pub zones: u32,
    pub is_fabric: bool,
    legs: Range<u32>,
    pub bytes: Bytes,
    pub cycles: Range<u64>,
}

#[derive(Default)]
pub(super) struct Transfers {
    /// Sorted by id. Elsewhere a transfer is known by its position here.
    pub all: Vec<Transfer>,
    ids: Vec<u32>,
    legs: Vec<Leg>,
    pub routes: Pool<Route>,
    pub destinations: Pool<[NodeId]>,
    pub events: Pool<str>,
    /// Each is the names of the zones around a transfer, outermost first.
    pub zone_paths: Pool<[u32]>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct TransferRow {
    pub id: u32,
    /// Where the data comes from, in a read too.
    pub source: NodeId,
    /// The first, of several in a multicast.
    pub destination: Option<NodeId>,
    pub destination_count: usize,
    pub event_type: String,
    pub is_fabric: bool,
    pub bytes: Bytes,
    pub start_cycle: Cycles,
    pub cycles: Cycles,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct TransferDetail {
    #[serde(flatten)]
    pub row: TransferRow,
    pub first_step: usize,
    pub zones: Vec<String>,
    pub destinations: Vec<NodeId>,
    pub legs: Vec<LegDetail>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct LegDetail {
    pub route: Route,
    pub start_cycle: Cycles,
    pub end_cycle: Cycles,
    /// The bytes a cycle that its source could send.
    pub injection_rate: Option<f32>,
}

/// The routes that carry the most.
#[derive(Clone, Debug, Serialize, TS)]
pub struct RouteUse {
    pub routes: Vec<Route>,
    /// How many there are, with those that are left out.
    pub count: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum TransferOrder {
    #[default]
    Start,
    Cycles,
    Bytes,
}

fn nodes(positions: &[format::Position]) -> Vec<NodeId> {
    positions.iter().map(|position| position.0).collect()
}

impl Transfers {
    pub fn add(&mut self, read: format::Transfer, names: &mut Pool<str>) {
        let first_leg = self.legs.len() as u32;
        for leg in &read.route {
            let links = leg.links.iter().map(|link| link.id).collect();
            self.legs.push(Leg {
                route: self.routes.add(Route {
                    source: leg.src.0,
                    destinations: nodes(&leg.dst),
                    links,
                }),
                rate: leg.injection_rate.unwrap_or(f32::NAN),
                cycles: leg.start_cycle.0..leg.end_cycle.0,
            });
        }
        let (source, event) = (read.src.0, read.noc_event_type.as_deref().unwrap_or_default());
        let path = names_in_path(read.zones.as_deref().unwrap_or_default());
        let path = Vec::from_iter(path.map(|name| names.add_name(name)));
        self.all.push(Transfer {
            id: read.id,
            source,
            destinations: self.destinations.add(nodes(&read.dst)),
            event: self.events.add_name(if event.is_empty() { "unknown" } else { event }),
            zones: self.zone_paths.add(path),
            // Older files have no flag.
            is_fabric: read.fabric_event_type == Some(true)
                || event.starts_with("FABRIC_")
                || read.dst.iter().any(|to| to.0.chip() != source.chip()),
            legs: first_leg..self.legs.len() as u32,
            bytes: Bytes(read.total_bytes.0),
            cycles: read.start_cycle.0..read.end_cycle.0,
        });
    }

    /// Returns how many repeat an id, and are dropped.
    pub fn finish(&mut self) -> usize {
        let read = self.all.len();
        self.all.sort_unstable_by_key(|transfer| (transfer.id, transfer.legs.start));
        self.all.dedup_by_key(|transfer| transfer.id);
        self.ids = self.all.iter().map(|transfer| transfer.id).collect();
        read - self.all.len()
    }

    pub fn nodes(&self) -> impl Iterator<Item = NodeId> + '_ {
        let on_routes = self.routes.iter().flat_map(|route| {
            let passed = route.links.iter().map(|link| link.node());
            passed.chain(route.destinations.iter().copied()).chain([route.source])
        });
        let sources = self.all.iter().map(|transfer| transfer.source);
        on_routes.chain(sources).chain(self.destinations.iter().flatten().copied())
    }

    pub fn position(&self, id: u32) -> Option<usize> {
        // Ids mostly have no gaps.
        let guess = id.checked_sub(*self.ids.first()?)? as usize;
        if self.ids.get(guess) == Some(&id) {
            Some(guess)
        } else {
            self.ids.binary_search(&id).ok()
        }
    }

    pub fn legs(&self, transfer: &Transfer) -> &[Leg] {
        &self.legs[transfer.legs.start as usize..transfer.legs.end as usize]
    }

    /// Gives the legs that are active in `cycles`, of a transfer that is.
    pub fn legs_during(&self, position: u32, cycles: &Range<u64>) -> impl Iterator<Item = &Leg> {
        let (legs, Range { start, end }) =
            (self.legs(&self.all[position as usize]), cycles.clone());
        let is_only = legs.len() == 1;
        legs.iter().filter(move |leg| is_only || (leg.cycles.start < end && leg.cycles.end > start))
    }
}

impl Timeline {
    pub fn sort(&self, positions: &mut [u32], order: TransferOrder, descending: bool) {
        positions.sort_by_cached_key(|&position| {
            let transfer = &self.transfers.all[position as usize];
            let key = match order {
                TransferOrder::Start => transfer.cycles.start,
                TransferOrder::Cycles => transfer.cycles.end - transfer.cycles.start,
                TransferOrder::Bytes => transfer.bytes.0,
            };
            (if descending { !key } else { key }, position)
        });
    }

    pub fn transfer_row(&self, position: u32) -> TransferRow {
        let transfers = &self.transfers;
        let transfer = &transfers.all[position as usize];
        let destinations = &transfers.destinations[transfer.destinations];
        TransferRow {
            id: transfer.id,
            source: transfer.source,
            destination: destinations.first().copied(),
            destination_count: destinations.len(),
            event_type: transfers.events[transfer.event].to_owned(),
            is_fabric: transfer.is_fabric,
            bytes: transfer.bytes,
            start_cycle: Cycles(transfer.cycles.start),
            cycles: Cycles(transfer.cycles.end - transfer.cycles.start),
        }
    }

    pub fn transfer(&self, id: u32) -> Option<TransferDetail> {
        let transfers = &self.transfers;
        let position = transfers.position(id)?;
        let transfer = &transfers.all[position];
        let leg = |leg: &Leg| LegDetail {
            route: transfers.routes[leg.route].clone(),
            start_cycle: Cycles(leg.cycles.start),
            end_cycle: Cycles(leg.cycles.end),
            injection_rate: Some(leg.rate).filter(|rate| rate.is_finite()),
        };
        let zones = transfers.zone_paths[transfer.zones].iter();
        Some(TransferDetail {
            row: self.transfer_row(position as u32),
            first_step: (self.in_steps(transfer.cycles.start) as usize).min(self.steps.len() - 1),
            zones: zones.map(|&name| self.zones.names[name].to_owned()).collect(),
            destinations: transfers.destinations[transfer.destinations].to_vec(),
            legs: transfers.legs(transfer).iter().map(leg).collect(),
        })
    }

    /// The routes that these transfers take during `steps`.
    pub fn routes(&self, positions: &[u32], steps: Range<usize>) -> RouteUse {
        let (transfers, cycles) = (&self.transfers, self.cycles(&steps));
        let mut loads = HashMap::<u32, Bytes>::default();
        for &position in positions {
            for leg in transfers.legs_during(position, &cycles) {
                *loads.entry(leg.route).or_default() += transfers.all[position as usize].bytes;
            }
        }
        let mut loads = Vec::from_iter(loads);
        loads.sort_unstable_by_key(|&(route, bytes)| (Reverse(bytes), route));
        let mut places = 0;
        let routes = loads.iter().take(MOST_ROUTES).map(|load| &transfers.routes[load.0]);
        let routes = routes.take_while(|route| {
            places += route.links.len() + route.destinations.len();
            places <= MOST_PLACES
        });
        RouteUse { routes: routes.cloned().collect(), count: loads.len() }
    }
}
