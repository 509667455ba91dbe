//! The table that every report starts from: cycles per chip, node, RISC and site.
//!
//! Zones, counters and exact profiles all arrive in this form, one RISC of one launch at a time,
//! so that no report needs to know a file format or to hold a whole log.

use ttl_chip::Cycles;
use ttl_formats::counters::{Observed, ProbeCost};
use ttl_formats::site_map::ProbeKind;

use crate::kernels::zone_site::{SiteId, ZoneSites};
use crate::track::{LaunchId, Track};

/// What one RISC did in one launch. A very long run arrives in several pieces, which add up.
#[derive(Clone, Copy, Debug)]
pub struct RiscRun<'a> {
    pub track: Track,
    pub launch: LaunchId,
    /// The index in `launches.jsonl`, for a launch that `ttlc` made.
    pub record: Option<usize>,
    pub probes: ProbeKind,
    pub kernel: Option<Span>,
    pub probe_cost: Option<ProbeCost>,
    /// What the emulator saw the RISC issue.
    pub observed: Option<Observed>,
    /// The marker buffer filled up, so later zones may be missing.
    pub overflowed: bool,
    /// `zones` stops before the kernel does, though under counters `totals` does not.
    pub timeline_cut: bool,
    pub totals: &'a [SiteTotal],
    /// The timeline; under zones, in the order in which they ended.
    pub zones: &'a [Zone],
    pub data: &'a [DataRecord],
    pub sites: &'a ZoneSites,
}

/// A stretch of a chip's clock, which here runs on where the 44-bit counter wraps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub start: i64,
    pub duration: Cycles,
}

impl Span {
    pub fn end(self) -> i64 {
        self.start.saturating_add_unsigned(self.duration.0)
    }
}

/// One entry into a site.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Zone {
    pub site: SiteId,
    pub span: Span,
    /// The duration without that of the zones inside.
    pub own: Cycles,
}

/// `DeviceTimestampedData`, or without a value `DeviceRecordEvent`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DataRecord {
    pub site: SiteId,
    pub time: i64,
    pub value: Option<u64>,
    /// A hardware counter counted for so many cycles.
    pub observed: Option<Cycles>,
}

/// All entries into one site, with the probes' cost still in them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SiteTotal {
    pub site: SiteId,
    pub tally: Tally,
    /// The total without that of the zones inside.
    pub own: Cycles,
    /// The number of entries into zones inside, at any depth.
    pub nested: u64,
    /// Summed on the device (`DeviceZoneScopedSumN`), so each "entry" is a whole launch's.
    pub summed: bool,
    /// False if a start or an end of this site had no partner.
    pub matched: bool,
}

impl SiteTotal {
    pub fn empty(site: SiteId) -> Self {
        Self { site, tally: Tally::EMPTY, own: Cycles(0), nested: 0, summed: false, matched: true }
    }

    /// The tally without what its own probes and those of the zones inside added to it.
    pub fn net(&self, cost: Option<ProbeCost>) -> Tally {
        let Some(cost) = cost else { return self.tally };
        let inside = self.nested.saturating_mul(cost.per_nested_interval.0);
        let entries = self.tally.count.unwrap_or(0);
        let all = entries.saturating_mul(cost.per_interval.0).saturating_add(inside);
        let each = Cycles(all.checked_div(entries).unwrap_or(0));
        Tally {
            count: self.tally.count,
            total: self.tally.total.saturating_sub(Cycles(all)),
            range: (self.tally.range)
                .map(|(min, max)| (min.saturating_sub(each), max.saturating_sub(each))),
        }
    }
}

/// The number, sum and extremes of some durations. What one part lacks, the whole lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tally {
    pub count: Option<u64>,
    pub total: Cycles,
    range: Option<(Cycles, Cycles)>,
}

impl Default for Tally {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl Tally {
    pub const EMPTY: Self =
        Self { count: Some(0), total: Cycles(0), range: Some((Cycles(u64::MAX), Cycles(0))) };

    pub fn new(count: Option<u64>, total: Cycles, range: Option<(Cycles, Cycles)>) -> Self {
        Self { count, total, range }
    }

    #[inline]
    pub fn add(&mut self, duration: Cycles) {
        self.merge(&Self::new(Some(1), duration, Some((duration, duration))));
    }

    #[inline]
    pub fn merge(&mut self, other: &Self) {
        self.count = self.count.zip(other.count).map(|(a, b)| a.saturating_add(b));
        self.total += other.total;
        self.range = self.range.zip(other.range).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1)));
    }

    pub fn is_empty(&self) -> bool {
        self.count == Some(0) && self.total == Cycles(0)
    }

    pub fn min(&self) -> Option<Cycles> {
        self.range.filter(|(min, max)| min <= max).map(|(min, _)| min)
    }

    pub fn max(&self) -> Option<Cycles> {
        self.range.filter(|(min, max)| min <= max).map(|(_, max)| max)
    }

    /// Rounded down, as TT-Lang's signpost report does.
    pub fn mean(&self) -> Option<Cycles> {
        self.total.0.checked_div(self.count?).map(Cycles)
    }
}
