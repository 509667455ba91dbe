//! Finds zones by their name, source line or code.

use std::ops::RangeInclusive;

use serde::Serialize;
use ts_rs::TS;

use super::lane::{Event, Lane, Summary, Tally, Visitor, label_bit};
use super::{Row, ZoneId, ZoneIndex, unreadable};
use crate::Result;

/// Some of an index's labels.
pub struct Wanted {
    labels: Vec<bool>,
    bits: u64,
}

impl Wanted {
    pub fn has(&self, label: u32) -> bool {
        self.labels[label as usize]
    }

    pub(super) fn may_be_in(&self, summary: &Summary) -> bool {
        self.bits & summary.labels != 0
    }

    pub(super) fn is_in(&self, lane: &Lane) -> bool {
        lane.tallies.keys().any(|&label| self.has(label))
    }
}

/// Where to look.
pub struct Scope<'a> {
    pub wanted: &'a Wanted,
    /// Every RISC if `None`.
    pub risc: Option<&'a str>,
    /// When a zone must start.
    pub times: RangeInclusive<i64>,
}

#[derive(Debug, Default, Serialize, TS)]
pub struct Found {
    pub count: u64,
    pub longest: Option<ZoneId>,
}

/// From where to look for the next match.
#[derive(Clone, Copy, Debug)]
pub enum Cursor {
    Zone(ZoneId),
    /// A zone that starts then counts in either direction.
    Time(i64),
}

/// Matches are ordered by their starts, and then from the top down.
type Key = (i64, ZoneId);

impl Scope<'_> {
    fn may_be_in(&self, row: &Row, summary: &Summary) -> bool {
        self.wanted.may_be_in(summary)
            && row.time(summary.end) >= *self.times.start()
            && row.time(summary.start) <= *self.times.end()
    }

    fn has(&self, row: &Row, event: &Event) -> bool {
        self.wanted.has(event.label) && self.times.contains(&row.time(event.start))
    }
}

struct Counter<'a>(&'a Scope<'a>, &'a Row, Tally);

impl Visitor for Counter<'_> {
    fn enters(&mut self, summary: &Summary, _: u64) -> bool {
        self.0.may_be_in(self.1, summary)
    }

    fn event(&mut self, event: &Event, ordinal: u64) {
        if self.0.has(self.1, event) {
            self.2.add(event.duration(), ordinal);
        }
    }
}

/// Looks for the nearest match beyond `from`.
struct Stepper<'a> {
    scope: &'a Scope<'a>,
    row: &'a Row,
    lane: usize,
    from: Key,
    backwards: bool,
    best: Option<Key>,
}

impl Visitor for Stepper<'_> {
    fn enters(&mut self, summary: &Summary, _: u64) -> bool {
        let (from, best) = (self.from.0, self.best.map(|best| best.0));
        let (low, high) = match self.backwards {
            true => (best.unwrap_or(i64::MIN), from),
            false => (from, best.unwrap_or(i64::MAX)),
        };
        self.scope.may_be_in(self.row, summary)
            && self.row.time(summary.end) >= low
            && self.row.time(summary.start) <= high
    }

    fn event(&mut self, event: &Event, ordinal: u64) {
        let key = (self.row.time(event.start), ZoneId { lane: self.lane, ordinal });
        let is_nearer = match self.backwards {
            true => key < self.from && self.best.is_none_or(|best| key > best),
            false => key > self.from && self.best.is_none_or(|best| key < best),
        };
        if is_nearer && self.scope.has(self.row, event) {
            self.best = Some(key);
        }
    }
}

impl ZoneIndex {
    /// `accepts` gets a label's name, code and `file:line` as one text.
    pub fn wanted(&self, accepts: impl Fn(String) -> bool) -> Wanted {
        let labels = Vec::from_iter(self.labels.iter().map(|label| {
            let source = label.source.as_ref().map(|(file, line)| {
                format!("{}:{line}", file.rsplit('/').next().unwrap_or_default())
            });
            let code = label.code.as_deref().unwrap_or_default();
            accepts(format!("{} {code} {}", label.name, source.unwrap_or_default()))
        }));
        let bits = labels.iter().zip(0..).filter(|(is, _)| **is).map(|(_, at)| label_bit(at));
        Wanted { bits: bits.fold(0, |all, bit| all | bit), labels }
    }

    fn rows_in<'a>(&'a self, scope: &'a Scope<'a>) -> impl Iterator<Item = (usize, &'a Row)> {
        self.rows.iter().enumerate().filter(move |(_, row)| {
            scope.risc.is_none_or(|risc| self.tracks[row.track].risc.is_named(risc))
                && scope.wanted.is_in(&row.lane)
        })
    }

    pub fn find(&self, scope: &Scope<'_>) -> Result<Found> {
        let (mut found, mut most) = (Found::default(), None);
        for (lane, row) in self.rows_in(scope) {
            let mut add = |tally: &Tally| {
                let (cycles, ordinal) = tally.longest;
                let id = ZoneId { lane, ordinal };
                found.count += tally.count;
                if tally.count > 0 && Some((cycles, std::cmp::Reverse(id))) > most {
                    (most, found.longest) = (Some((cycles, std::cmp::Reverse(id))), Some(id));
                }
            };
            let holds = |clock| scope.times.contains(&row.time(clock));
            if row.lane.whole().is_some_and(|all| holds(all.start) && holds(all.end)) {
                let tallies = row.lane.tallies.iter();
                tallies.filter(|(label, _)| scope.wanted.has(**label)).for_each(|(_, t)| add(t));
            } else {
                let mut counter = Counter(scope, row, Tally::default());
                row.lane.walk(&self.pages, &mut counter).map_err(unreadable)?;
                add(&counter.2);
            }
        }
        Ok(found)
    }

    /// The match after or before the cursor. The ends are joined.
    pub fn step(&self, scope: &Scope<'_>, from: Cursor, backwards: bool) -> Result<Option<ZoneId>> {
        let beside = |time: i64| match backwards {
            true => (time, ZoneId { lane: usize::MAX, ordinal: 0 }),
            false => (time.saturating_sub(1), ZoneId { lane: usize::MAX, ordinal: 0 }),
        };
        let from = match from {
            Cursor::Zone(id) => self.zone(id, self.axis(true))?.map(|zone| (zone.start, id)),
            Cursor::Time(time) => Some(beside(time)),
        };
        for from in from.into_iter().chain([beside(if backwards { i64::MAX } else { 0 })]) {
            let mut best = None;
            for (lane, row) in self.rows_in(scope) {
                let mut stepper = Stepper { scope, row, lane, from, backwards, best };
                row.lane.walk(&self.pages, &mut stepper).map_err(unreadable)?;
                best = stepper.best;
            }
            if let Some((_, id)) = best {
                return Ok(Some(id));
            }
        }
        Ok(None)
    }
}
