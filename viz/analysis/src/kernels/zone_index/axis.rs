//! Where a moment is drawn. A chip may idle a thousand times longer than it works, so an axis can
//! squeeze the gaps in which no chip records anything.

use serde::Serialize;
use ts_rs::TS;

const MOST_STRETCHES: usize = 1 << 16;
/// A squeezed gap is this many times narrower than the mean stretch of work.
const GAP_RATIO: i64 = 12;

/// The times at which something ran. When they get too many, the shortest gaps count as work.
#[derive(Default)]
pub(super) struct Activity {
    spans: Vec<(i64, i64)>,
    ignored_gap: i64,
}

impl Activity {
    pub fn add(&mut self, start: i64, end: i64) {
        match self.spans.last_mut() {
            Some(last) if start <= last.1 && end >= last.0 => {
                *last = (last.0.min(start), last.1.max(end));
            }
            _ => self.spans.push((start, end)),
        }
        if self.spans.len() > 2 * MOST_STRETCHES {
            self.spans();
        }
    }

    /// They come in order, and do not touch.
    pub fn spans(&mut self) -> &[(i64, i64)] {
        self.spans.sort_unstable();
        loop {
            join(&mut self.spans, self.ignored_gap);
            if self.spans.len() <= MOST_STRETCHES {
                return &self.spans;
            }
            self.ignored_gap = self.ignored_gap.saturating_mul(2).max(1);
        }
    }
}

fn join(spans: &mut Vec<(i64, i64)>, ignored_gap: i64) {
    spans.dedup_by(|next, kept| {
        let joins = next.0.saturating_sub(kept.1) <= ignored_gap;
        if joins {
            kept.1 = kept.1.max(next.1);
        }
        joins
    });
}

/// A part of an axis that is true to scale. Everything is in cycles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
pub struct Stretch {
    /// Where it begins on the axis.
    pub at: i64,
    /// When it begins, from each chip's first event.
    pub time: i64,
    pub length: i64,
    /// The true length of the squeezed gap that follows.
    pub idle: Option<i64>,
}

#[derive(Debug)]
pub struct Axis {
    pub(super) stretches: Vec<Stretch>,
    /// The width of each squeezed gap.
    pub gap: i64,
}

impl Axis {
    pub(super) fn true_to_scale(length: i64) -> Self {
        Self { stretches: vec![Stretch { at: 0, time: 0, length, idle: None }], gap: 0 }
    }

    /// `spans` are in order and apart, and the first begins at 0.
    pub(super) fn squeezed(spans: &[(i64, i64)]) -> Self {
        let busy: i64 = spans.iter().map(|(start, end)| end - start).sum();
        let mean = (busy / spans.len().max(1) as i64).max(1);
        let gap = (mean / GAP_RATIO).max(1);
        let mut spans = spans.to_vec();
        // A short gap hides nothing, and is better left as it is.
        join(&mut spans, (mean / 2).max(gap));
        let mut next = 0;
        let stretch = |(index, &(time, end)): (usize, &(i64, i64))| {
            let idle = spans.get(index + 1).map(|following| following.0 - end);
            let at = next;
            next = (at + end - time).saturating_add(gap);
            Stretch { at, time, length: end - time, idle }
        };
        Self { stretches: spans.iter().enumerate().map(stretch).collect(), gap }
    }

    pub fn length(&self) -> i64 {
        self.stretches.last().map_or(0, |last| last.at + last.length)
    }

    /// The number of squeezed gaps, and their true length.
    pub fn idle(&self) -> (usize, i64) {
        let gaps = || self.stretches.iter().filter_map(|stretch| stretch.idle);
        (gaps().count(), gaps().sum())
    }

    /// The time at a place; in a gap, that of its start.
    pub fn time(&self, place: i64) -> i64 {
        let after = self.stretches.partition_point(|stretch| stretch.at <= place);
        let stretch = self.stretches.get(after.saturating_sub(1));
        stretch.map_or(0, |s| s.time + place.saturating_sub(s.at).clamp(0, s.length))
    }

    /// `time` is that of an event, and so is in no gap.
    pub fn place(&self, time: i64) -> i64 {
        let after = self.stretches.partition_point(|stretch| stretch.time <= time);
        let stretch = self.stretches.get(after.saturating_sub(1));
        stretch.map_or(0, |stretch| stretch.at + (time - stretch.time).clamp(0, stretch.length))
    }
}
