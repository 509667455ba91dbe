//! The zones that each RISC was in, and the traffic that was issued in them.

use std::cmp::Reverse;
use std::ops::Range;

use foldhash::HashMap;
use serde::Serialize;
use ts_rs::TS;
use ttl_chip::{Bytes, Cycles};

use super::{Filter, NodeId, Timeline, format};
use crate::noc::pool::Pool;
use crate::text::plural;
use crate::warning::{Warning, WarningKind};

const DEEPEST_PATH: usize = 64;
const MOST_ZONES: usize = 1000;
const MOST_LANES: usize = 12;
/// Zones shorter than this share of the view are drawn as one with their neighbours.
const RESOLUTION: u64 = 600;

/// Its order is that of the lanes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Span {
    node: NodeId,
    risc: u32,
    depth: u32,
    start: u64,
    end: u64,
    name: u32,
}

#[derive(Default)]
pub(super) struct Zones {
    pub names: Pool<str>,
    riscs: Pool<str>,
    spans: Vec<Span>,
    unclosed: u64,
}

#[derive(Clone, Debug, Default, Serialize, TS)]
pub struct ZoneUse {
    pub name: String,
    /// How often it is open, on any RISC, and for how long within the steps.
    pub count: u64,
    pub cycles: Cycles,
    /// This and `bytes` count the active transfers that were issued in it, at any depth.
    pub transfers: u64,
    pub bytes: Bytes,
}

#[derive(Clone, Debug, Serialize, TS)]
#[ts(rename = "ZoneLane")]
pub struct Lane {
    /// `None` for the lane in which any RISC is in the chosen zone.
    pub risc: Option<String>,
    pub depth: u32,
    pub bars: Vec<Bar>,
}

#[derive(Clone, Debug, Serialize, TS)]
#[ts(rename = "ZoneBar")]
pub struct Bar {
    /// `None` if it stands for zones of several names.
    pub name: Option<String>,
    pub count: u64,
    pub start_cycle: Cycles,
    pub end_cycle: Cycles,
    /// The same, in steps.
    pub from: f64,
    pub to: f64,
}

/// `name[3]` is the fourth time that a RISC enters `name`.
fn without_occurrence(id: &str) -> &str {
    let parts = id.strip_suffix(']').unwrap_or(id).rsplit_once('[');
    parts.filter(|(_, number)| number.parse::<u64>().is_ok()).map_or(id, |(name, _)| name)
}

/// The names in `outer[0]/inner[3]`. A name may hold a slash itself.
pub(super) fn names_in_path(path: &str) -> impl Iterator<Item = &str> {
    let separator = if path.ends_with(']') { "]/" } else { "/" };
    path.split(separator).map(without_occurrence).filter(|name| !name.is_empty()).take(DEEPEST_PATH)
}

impl Zones {
    pub fn add(&mut self, thread: format::Thread) {
        let risc = self.riscs.add_name(&thread.proc);
        self.add_level(thread.core.0, risc, 0, thread.zones);
    }

    fn add_level(&mut self, node: NodeId, risc: u32, depth: u32, zones: Option<Vec<format::Zone>>) {
        for zone in zones.into_iter().flatten() {
            if let Some((id, end)) = zone.id.zip(zone.end).filter(|(_, end)| end.0 >= zone.start.0)
            {
                let name = self.names.add_name(without_occurrence(&id));
                let (start, end) = (zone.start.0.max(0) as u64, end.0.max(0) as u64);
                self.spans.push(Span { node, risc, depth, start, end, name });
            } else {
                self.unclosed += 1;
            }
            self.add_level(node, risc, depth + 1, zone.zones);
        }
    }

    pub fn finish(&mut self) {
        self.spans.sort_unstable();
        // Neighbouring parts both hold a zone that spans them.
        self.spans.dedup();
    }

    pub fn nodes(&self) -> impl Iterator<Item = NodeId> + '_ {
        self.spans.iter().map(|span| span.node)
    }

    pub fn warning(&self) -> Option<Warning> {
        let message = format!("no end is given for {}; not shown", plural(self.unclosed, "zone"));
        (self.unclosed > 0).then(|| Warning::new(WarningKind::UnclosedZone, message))
    }

    /// Gives the zones on the filter's node and chip that are open during `cycles`.
    fn during<'a>(
        &'a self,
        cycles: &'a Range<u64>,
        filter: &'a Filter,
    ) -> impl Iterator<Item = Span> {
        self.spans.iter().copied().filter(|span| {
            span.start < cycles.end
                && span.end.max(span.start.saturating_add(1)) > cycles.start
                && filter.node.is_none_or(|node| node == span.node)
                && filter.chip.is_none_or(|chip| chip == span.node.chip())
        })
    }
}

impl Timeline {
    /// Sums zones by name, with the most traffic first. `active` are the transfers to count.
    pub fn zone_uses(&self, steps: Range<usize>, filter: &Filter, active: &[u32]) -> Vec<ZoneUse> {
        let (cycles, mut uses) = (self.cycles(&steps), HashMap::<u32, ZoneUse>::default());
        for span in self.zones.during(&cycles, filter) {
            let used = uses.entry(span.name).or_default();
            used.count += 1;
            used.cycles += Cycles(span.end.min(cycles.end) - span.start.max(cycles.start));
        }
        for transfer in active.iter().map(|&at| &self.transfers.all[at as usize]) {
            let path = &self.transfers.zone_paths[transfer.zones];
            for (_, &name) in
                path.iter().enumerate().filter(|(at, name)| !path[..*at].contains(name))
            {
                let used = uses.entry(name).or_default();
                used.transfers += 1;
                used.bytes += transfer.bytes;
            }
        }
        let mut uses = Vec::from_iter(uses);
        uses.sort_unstable_by_key(|(name, used)| (Reverse((used.bytes, used.cycles)), *name));
        let named = |(name, used)| ZoneUse { name: self.zones.names[name].to_owned(), ..used };
        uses.into_iter().take(MOST_ZONES).map(named).collect()
    }

    /// The zones of the filter's node, by RISC and depth; without a node, those of its zone.
    pub fn lanes(&self, steps: Range<usize>, filter: &Filter) -> Vec<Lane> {
        let cycles = self.cycles(&steps);
        let least = (cycles.end - cycles.start) / RESOLUTION;
        let spans = self.zones.during(&cycles, filter);
        if filter.node.is_some() {
            let spans = Vec::from_iter(spans);
            let mut lanes =
                Vec::from_iter(spans.chunk_by(|a, b| (a.risc, a.depth) == (b.risc, b.depth)));
            // Every RISC gets its outer zones before any gets its inner ones.
            lanes.sort_by_key(|lane| lane[0].depth);
            lanes.truncate(MOST_LANES);
            lanes.sort_by_key(|lane| (&self.zones.riscs[lane[0].risc], lane[0].depth));
            let lane = |spans: &[Span]| Lane {
                risc: Some(self.zones.riscs[spans[0].risc].to_owned()),
                depth: spans[0].depth,
                bars: self.bars(spans, least),
            };
            return lanes.into_iter().map(lane).collect();
        }
        let Some(name) = filter.zone.as_deref().and_then(|name| self.zones.names.find(name)) else {
            return Vec::new();
        };
        let mut spans = Vec::from_iter(spans.filter(|span| span.name == name));
        spans.sort_unstable_by_key(|span| span.start);
        vec![Lane { risc: None, depth: 0, bars: self.bars(&spans, least) }]
    }

    /// Joins spans that overlap, or that together are no longer than `least`.
    fn bars(&self, spans: &[Span], least: u64) -> Vec<Bar> {
        let mut groups = Vec::<(Range<u64>, Option<u32>, u64)>::new();
        for span in spans {
            match groups.last_mut() {
                Some((cycles, name, count))
                    if span.start < cycles.end || span.end - cycles.start <= least =>
                {
                    cycles.end = cycles.end.max(span.end);
                    *name = name.filter(|&name| name == span.name);
                    *count += 1;
                }
                _ => groups.push((span.start..span.end, Some(span.name), 1)),
            }
        }
        let bar = |(cycles, name, count): (Range<u64>, Option<u32>, u64)| Bar {
            name: name.map(|name| self.zones.names[name].to_owned()),
            count,
            start_cycle: Cycles(cycles.start),
            end_cycle: Cycles(cycles.end),
            from: self.in_steps(cycles.start),
            to: self.in_steps(cycles.end),
        };
        groups.into_iter().map(bar).collect()
    }
}
