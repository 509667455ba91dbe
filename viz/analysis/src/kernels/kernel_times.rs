//! How long each launch's kernels ran, per RISC and in all.

use std::collections::BTreeMap;

use ttl_chip::{Cycles, NocCoord};

use crate::kernels::site_table::{Span, Tally};
use crate::track::{Processor, Track};

/// Nodes whose kernels start further apart than this, and than a hundred times the longest
/// kernel, do not share a clock.
const SKEW: u64 = 1 << 30;

/// The time from the first to the last moment of some spans on one chip.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    pub start: i64,
    end: i64,
    longest: Cycles,
}

impl Extent {
    pub fn of(span: Span) -> Self {
        Self { start: span.start, end: span.end(), longest: span.duration }
    }

    pub fn widen(extent: &mut Option<Self>, span: Span) {
        let extent = extent.get_or_insert(Self::of(span));
        extent.start = extent.start.min(span.start);
        extent.end = extent.end.max(span.end());
        extent.longest = extent.longest.max(span.duration);
    }

    pub fn is_skewed(self) -> bool {
        self.end.abs_diff(self.start) > SKEW.max(self.longest.0.saturating_mul(100))
    }

    pub fn duration(self) -> Cycles {
        if self.is_skewed() { self.longest } else { Cycles(self.end.abs_diff(self.start)) }
    }
}

/// The kernel zones of one launch on one chip.
#[derive(Clone, Debug, Default)]
pub(super) struct KernelTimes {
    riscs: Vec<(Processor, Tally)>,
    /// Sorted.
    pub nodes: Vec<NocCoord>,
    pub extent: Option<Extent>,
}

impl KernelTimes {
    pub fn add(&mut self, track: Track, kernel: Span) {
        let known = self.riscs.iter().position(|(processor, _)| *processor == track.processor);
        let index = known.unwrap_or_else(|| {
            self.riscs.reserve_exact(1);
            self.riscs.push((track.processor, Tally::EMPTY));
            self.riscs.len() - 1
        });
        self.riscs[index].1.add(kernel.duration);
        self.add_node(track.place.node);
        Extent::widen(&mut self.extent, kernel);
    }

    pub fn add_node(&mut self, node: NocCoord) {
        if let Err(position) = self.nodes.binary_search(&node) {
            self.nodes.insert(position, node);
        }
    }

    pub fn by_risc(&self) -> BTreeMap<Processor, Tally> {
        self.riscs.iter().copied().collect()
    }
}
