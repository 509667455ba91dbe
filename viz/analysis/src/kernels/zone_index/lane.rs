//! One row of the timeline: its events in full pages, under a tree of summaries of them.
//!
//! Events stay in the order in which they came. A summary has the bounds of what is below it, so
//! any order gives right answers, and the usual one, by time, gives quick ones.

use std::io;

use foldhash::HashMap;

use crate::spill::Spill;

const PAGE: usize = 32;

#[derive(Clone, Copy, Debug)]
pub(super) struct Event {
    pub start: i64,
    /// A zone's duration, or a data record's value.
    pub amount: u64,
    pub label: u32,
    pub launch: u32,
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Span,
    Value,
    Instant,
}

impl Event {
    pub fn duration(&self) -> u64 {
        if self.shape == Shape::Span { self.amount } else { 0 }
    }

    pub fn end(&self) -> i64 {
        self.start.saturating_add_unsigned(self.duration())
    }

    fn pack(&self) -> [u64; 3] {
        let ids = u64::from(self.launch) << 32 | u64::from(self.label) << 2 | self.shape as u64;
        [self.start as u64, self.amount, ids]
    }

    fn unpack([start, amount, ids]: [u64; 3]) -> Self {
        let shape = [Shape::Span, Shape::Value, Shape::Instant][(ids as usize & 3).min(2)];
        let (label, launch) = (ids as u32 >> 2, (ids >> 32) as u32);
        Self { start: start as i64, amount, label, launch, shape }
    }
}

/// A page of events, or of summaries.
#[derive(Clone, Copy, Debug)]
pub(super) struct Summary {
    pub start: i64,
    pub end: i64,
    pub count: u64,
    pub busy: u64,
    /// The duration and the label of the longest event.
    pub longest: (u64, u32),
    /// The [`label_bit`] of each event.
    pub labels: u64,
    page: u64,
}

/// Labels share bits, so a set bit only says that a label may be there.
pub(super) fn label_bit(label: u32) -> u64 {
    1 << (label % u64::BITS)
}

impl Summary {
    pub fn of(event: &Event) -> Self {
        let (start, end, busy) = (event.start, event.end(), event.duration());
        let (longest, labels) = ((busy, event.label), label_bit(event.label));
        Self { start, end, count: 1, busy, longest, labels, page: 0 }
    }

    pub fn join(self, other: Self) -> Self {
        Self {
            start: self.start.min(other.start),
            end: self.end.max(other.end),
            count: self.count + other.count,
            busy: self.busy.saturating_add(other.busy),
            longest: self.longest.max(other.longest),
            labels: self.labels | other.labels,
            page: 0,
        }
    }

    fn pack(&self) -> [u64; 8] {
        let Self { start, end, count, busy, longest, labels, page } = *self;
        [start as u64, end as u64, count, busy, longest.0, longest.1.into(), labels, page]
    }

    fn unpack([start, end, count, busy, longest, label, labels, page]: [u64; 8]) -> Self {
        let longest = (longest, label as u32);
        Self { start: start as i64, end: end as i64, count, busy, longest, labels, page }
    }
}

/// The events of one label in one lane.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub count: u64,
    pub cycles: u64,
    /// The duration and the ordinal of the first of the longest.
    pub longest: (u64, u64),
}

impl Tally {
    pub fn add(&mut self, duration: u64, ordinal: u64) {
        if self.count == 0 || duration > self.longest.0 {
            self.longest = (duration, ordinal);
        }
        self.count += 1;
        self.cycles = self.cycles.saturating_add(duration);
    }
}

/// Walks a lane. An ordinal counts the lane's events from 0.
pub(super) trait Visitor {
    /// Whether to look at what the summary stands for. `first` is its first event's ordinal.
    fn enters(&mut self, summary: &Summary, first: u64) -> bool;
    fn event(&mut self, event: &Event, ordinal: u64);
}

#[derive(Default)]
pub(super) struct Lane {
    /// What does not fill a page yet, on each level.
    events: Vec<Event>,
    levels: Vec<Vec<Summary>>,
    pub count: u64,
    pub tallies: HashMap<u32, Tally>,
}

impl Lane {
    pub fn push(&mut self, event: Event, pages: &mut Spill) -> io::Result<()> {
        self.tallies.entry(event.label).or_default().add(event.duration(), self.count);
        self.count += 1;
        self.events.push(event);
        if self.events.len() < PAGE {
            return Ok(());
        }
        let page = pages.append(self.events.iter().map(Event::pack))?;
        let mut full = summarise(self.events.drain(..).map(|event| Summary::of(&event)), page);
        for level in &mut self.levels {
            level.extend(full);
            if level.len() < PAGE {
                return Ok(());
            }
            let page = pages.append(level.iter().map(Summary::pack))?;
            full = summarise(level.drain(..), page);
        }
        self.levels.push(Vec::from_iter(full));
        Ok(())
    }

    pub fn whole(&self) -> Option<Summary> {
        let paged = self.levels.iter().flatten().copied();
        paged.chain(self.events.iter().map(Summary::of)).reduce(Summary::join)
    }

    pub fn walk(&self, pages: &Spill, visitor: &mut impl Visitor) -> io::Result<()> {
        let mut first = 0;
        for summary in self.levels.iter().rev().flatten() {
            descend(summary, first, pages, visitor)?;
            first += summary.count;
        }
        self.events.iter().zip(first..).for_each(|(event, at)| visitor.event(event, at));
        Ok(())
    }

    pub fn get(&self, ordinal: u64, pages: &Spill) -> io::Result<Option<Event>> {
        struct Seek(u64, Option<Event>);
        impl Visitor for Seek {
            fn enters(&mut self, summary: &Summary, first: u64) -> bool {
                (first..first + summary.count).contains(&self.0)
            }
            fn event(&mut self, event: &Event, ordinal: u64) {
                self.1 = self.1.or((ordinal == self.0).then_some(*event));
            }
        }
        let mut seek = Seek(ordinal, None);
        self.walk(pages, &mut seek)?;
        Ok(seek.1)
    }
}

fn summarise(parts: impl Iterator<Item = Summary>, page: u64) -> Option<Summary> {
    parts.reduce(Summary::join).map(|summary| Summary { page, ..summary })
}

fn descend(
    summary: &Summary,
    first: u64,
    pages: &Spill,
    visitor: &mut impl Visitor,
) -> io::Result<()> {
    if !visitor.enters(summary, first) {
        return Ok(());
    }
    if summary.count == PAGE as u64 {
        for (words, ordinal) in pages.read::<3, PAGE>(summary.page)?.into_iter().zip(first..) {
            visitor.event(&Event::unpack(words), ordinal);
        }
        return Ok(());
    }
    for (words, position) in pages.read::<8, PAGE>(summary.page)?.into_iter().zip(0..) {
        let child = Summary::unpack(words);
        descend(&child, first + position * child.count, pages, visitor)?;
    }
    Ok(())
}
