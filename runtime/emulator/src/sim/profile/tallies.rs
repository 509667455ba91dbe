//! One RISC's zones: their sums by site, and the timeline.

use std::cell::RefCell;

use ttl_chip::{Bytes, Cycles, NocCoord, Risc};
use ttl_formats::counters::SiteCounter;
use ttl_formats::insight::{Cause, SiteCost};
use ttl_formats::timeline::{CHUNK_ITEMS, Chunk, Zone};

use super::site_table::NO_SITE;
use super::streams::Streams;

/// What a card's marker buffer keeps without looking as if it had overflowed.
const MARKERS_THAT_FIT: usize = 2 * 124;

/// A zone's start or end.
#[derive(Clone, Copy)]
pub(crate) struct SiteMarker {
    pub site: usize,
    pub ends: bool,
    pub time: u64,
}

pub(super) struct Tallies<'a> {
    streams: &'a RefCell<Streams>,
    node: NocCoord,
    risc: Risc,
    kernel_start: u64,
    /// The sites that the RISC is in, outermost first, each with its start.
    open: Vec<(u32, u64)>,
    /// By site: entries, total, shortest and longest.
    times: Vec<[u64; 4]>,
    costs: Vec<SiteCost>,
    /// Those that are not yet written, and the ends of the zone before them and of their last.
    zones: Vec<Zone>,
    ends: [u64; 2],
    markers: Vec<SiteMarker>,
}

impl<'a> Tallies<'a> {
    pub fn new(
        streams: &'a RefCell<Streams>,
        (node, risc): (NocCoord, Risc),
        sites: usize,
        kernel_start: u64,
    ) -> Self {
        let (busy, stalls, moved) = Default::default();
        let empty = SiteCost { risc, site: 0, busy, stalls, moved };
        Self {
            streams,
            node,
            risc,
            kernel_start,
            open: Vec::new(),
            times: vec![[0, 0, u64::MAX, 0]; sites],
            costs: (0..sites).map(|site| SiteCost { site, ..empty.clone() }).collect(),
            zones: Vec::new(),
            ends: [kernel_start; 2],
            markers: Vec::new(),
        }
    }

    #[inline]
    pub fn current(&self) -> u32 {
        self.open.last().map_or(NO_SITE, |(site, _)| *site)
    }

    #[inline]
    pub fn open(&mut self, site: u32, time: u64) {
        self.open.push((site, time));
        self.mark(site, false, time);
    }

    #[inline]
    pub fn close(&mut self, time: u64) {
        let Some((site, start)) = self.open.pop() else { return };
        let (duration, [count, total, min, max]) = (time - start, &mut self.times[site as usize]);
        (*count, *total) = (*count + 1, *total + duration);
        (*min, *max) = (duration.min(*min), duration.max(*max));
        self.zones.push(Zone { site, step: time - self.ends[1], duration });
        self.ends[1] = time;
        self.mark(site, true, time);
        if self.zones.len() == CHUNK_ITEMS {
            self.flush();
        }
    }

    #[inline]
    fn mark(&mut self, site: u32, ends: bool, time: u64) {
        if self.markers.len() <= MARKERS_THAT_FIT {
            self.markers.push(SiteMarker { site: site as usize, ends, time });
        }
    }

    fn flush(&mut self) {
        let (node, risc, after) = (self.node, self.risc, self.ends[0] - self.kernel_start);
        let chunk = Chunk::Zones { node, risc, after, zones: std::mem::take(&mut self.zones) };
        self.streams.borrow_mut().write(&chunk);
        if let Chunk::Zones { zones, .. } = chunk {
            self.zones = zones;
            self.zones.clear();
        }
        self.ends[0] = self.ends[1];
    }

    /// That of the innermost site.
    #[inline]
    pub fn cost(&mut self) -> Option<&mut SiteCost> {
        self.costs.get_mut(self.open.last()?.0 as usize)
    }

    #[inline]
    pub fn stall(&mut self, cause: Cause, cycles: u64) {
        if let Some(cost) = self.cost().filter(|_| cycles > 0) {
            *entry(&mut cost.stalls, cause) += Cycles(cycles);
        }
    }

    /// Returns the sums, what the sites kept busy, and the markers if a card would keep them all.
    pub fn finish(
        mut self,
        end: u64,
        has_counts: bool,
    ) -> (Vec<SiteCounter>, Vec<SiteCost>, Option<Vec<SiteMarker>>) {
        while !self.open.is_empty() {
            self.close(end);
        }
        if !self.zones.is_empty() {
            self.flush();
        }
        let entered = self.times.iter().enumerate().filter(|(_, [count, ..])| *count > 0);
        let counter = |(site, &[count, total, min, max]): (usize, &[u64; 4])| SiteCounter {
            site,
            total: Cycles(total),
            count: has_counts.then_some(count),
            min: has_counts.then_some(Cycles(min)),
            max: has_counts.then_some(Cycles(max)),
        };
        let fit = has_counts && self.markers.len() <= MARKERS_THAT_FIT;
        (entered.map(counter).collect(), self.costs, fit.then_some(self.markers))
    }
}

/// The value for `key` in a list that is too short to be worth a map.
#[inline]
pub(super) fn entry<K: PartialEq, V: Default>(list: &mut Vec<(K, V)>, key: K) -> &mut V {
    let index = list.iter().position(|(other, _)| *other == key).unwrap_or_else(|| {
        list.push((key, V::default()));
        list.len() - 1
    });
    &mut list[index].1
}

pub(super) fn add_cost(sum: &mut SiteCost, cost: &SiteCost) {
    sum.busy.iter_mut().zip(cost.busy).for_each(|(sum, busy)| *sum += busy);
    cost.stalls.iter().for_each(|&(cause, cycles)| *entry(&mut sum.stalls, cause) += cycles);
    for &(tensor, bytes) in &cost.moved {
        let sums: &mut [Bytes; 2] = entry(&mut sum.moved, tensor);
        sums.iter_mut().zip(bytes).for_each(|(sum, bytes)| *sum += bytes);
    }
}
