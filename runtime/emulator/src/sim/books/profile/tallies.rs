//! One RISC's zones: their sums by site, and the timeline.

use ttl_chip::{Cycles, NocCoord, Risc};
use ttl_formats::counters::SiteCounter;
use ttl_formats::timeline::{CHUNK_ITEMS, Zone, ZoneChunk};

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

pub(super) struct Tallies {
    place: (NocCoord, Risc),
    kernel_start: u64,
    /// The site that the RISC is in with its start, and those around it, outermost first.
    innermost: (u32, u64),
    outer: Vec<(u32, u64)>,
    sites: Vec<Site>,
    /// Those that are not yet written, and the ends of the zone before them and of their last.
    zones: ZoneChunk,
    ends: [u64; 2],
    markers: Vec<SiteMarker>,
}

#[derive(Clone, Default)]
struct Site {
    count: u64,
    total: u64,
    shortest: u64,
    longest: u64,
    stalled: u64,
}

impl Tallies {
    pub fn new(place: (NocCoord, Risc), sites: usize, kernel_start: u64) -> Self {
        Self {
            place,
            kernel_start,
            innermost: (NO_SITE, 0),
            outer: Vec::new(),
            sites: vec![Site { shortest: u64::MAX, ..Site::default() }; sites],
            zones: ZoneChunk::default(),
            ends: [kernel_start; 2],
            markers: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn open(&mut self, site: u32, time: u64) {
        if self.innermost.0 != NO_SITE {
            self.outer.push(self.innermost);
        }
        self.innermost = (site, time);
        self.mark(site, false, time);
    }

    #[inline(always)]
    pub fn close(&mut self, time: u64, streams: &mut Streams) {
        let (site, start) = self.innermost;
        let Some(sums) = self.sites.get_mut(site as usize) else { return };
        self.innermost = self.outer.pop().unwrap_or((NO_SITE, 0));
        let duration = time - start;
        (sums.count, sums.total) = (sums.count + 1, sums.total + duration);
        (sums.shortest, sums.longest) = (duration.min(sums.shortest), duration.max(sums.longest));
        self.zones.push(Zone { site, step: time - self.ends[1], duration });
        self.ends[1] = time;
        self.mark(site, true, time);
        if self.zones.count() == CHUNK_ITEMS {
            self.flush(streams);
        }
    }

    #[inline(always)]
    fn mark(&mut self, site: u32, ends: bool, time: u64) {
        if self.markers.len() <= MARKERS_THAT_FIT {
            self.markers.push(SiteMarker { site: site as usize, ends, time });
        }
    }

    #[cold]
    fn flush(&mut self, streams: &mut Streams) {
        streams.write(self.place, self.ends[0] - self.kernel_start, &self.zones);
        self.zones.clear();
        self.ends[0] = self.ends[1];
    }

    #[inline(always)]
    pub fn current(&self) -> u32 {
        self.innermost.0
    }

    #[inline(always)]
    pub fn stall(&mut self, cycles: u64) {
        if let Some(site) = self.sites.get_mut(self.innermost.0 as usize) {
            site.stalled += cycles;
        }
    }

    /// Returns the entered sites' sums with their stalls, and the markers if a card would keep them all.
    pub fn finish(
        mut self,
        end: u64,
        has_counts: bool,
        streams: &mut Streams,
    ) -> (Vec<SiteCounter>, Vec<u64>, Option<Vec<SiteMarker>>) {
        while self.innermost.0 != NO_SITE {
            self.close(end, streams);
        }
        if self.zones.count() > 0 {
            self.flush(streams);
        }
        let entered = self.sites.into_iter().enumerate().filter(|(_, sums)| sums.count > 0);
        let describe = |(site, sums): (usize, Site)| {
            let counter = SiteCounter {
                site,
                total: Cycles(sums.total),
                count: has_counts.then_some(sums.count),
                min: has_counts.then_some(Cycles(sums.shortest)),
                max: has_counts.then_some(Cycles(sums.longest)),
            };
            (counter, sums.stalled)
        };
        let (counters, stalled) = entered.map(describe).unzip();
        let fit = has_counts && self.markers.len() <= MARKERS_THAT_FIT;
        (counters, stalled, fit.then_some(self.markers))
    }
}
