//! The address axis. A run may use a few megabytes at each end of a gigabyte, and drawn to scale
//! that is two hairlines, so wide stretches that nothing ever uses are folded.

use std::cmp::Reverse;
use std::ops::Range;

use serde::Serialize;
use ts_rs::TS;

const MOST_FOLDS: usize = 200;
/// A stretch is folded if it is wider than all that is in use, divided by this.
const NARROWEST_FOLD: u64 = 4;
/// A fold is drawn as high as all that is in use, divided by this; less if there are many.
const FOLD_HEIGHT: u64 = 20;

/// Addresses that are drawn to scale, the first of them at `height`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
pub struct Band {
    pub start: u64,
    pub end: u64,
    pub height: u64,
}

/// By rising address.
#[derive(Clone, Debug, Default)]
pub struct Bands(pub Vec<Band>);

impl Bands {
    pub(super) fn whole(used: Vec<Range<u64>>, window: Option<Range<u64>>) -> Self {
        let all =
            used.into_iter().chain(window).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        Self(
            all.map(|all| Band { start: all.start, end: all.end, height: 0 }).into_iter().collect(),
        )
    }

    pub(super) fn fitted(mut used: Vec<Range<u64>>) -> Self {
        used.sort_unstable_by_key(|range| range.start);
        let Some(start) = used.first().map(|range| range.start) else { return Self::default() };
        let (mut gaps, mut end) = (Vec::new(), start);
        for range in used {
            gaps.extend((end < range.start).then_some(end..range.start));
            end = end.max(range.end);
        }
        let width = |gap: &Range<u64>| gap.end - gap.start;
        let in_use = end - start - gaps.iter().map(width).sum::<u64>();
        gaps.retain(|gap| width(gap) > in_use / NARROWEST_FOLD);
        gaps.sort_by_key(|gap| Reverse(width(gap)));
        gaps.truncate(MOST_FOLDS);
        gaps.sort_by_key(|gap| gap.start);

        let fold = (in_use / FOLD_HEIGHT.max(4 * gaps.len() as u64)).max(1);
        let (mut bands, mut start, mut height) = (Vec::new(), start, 0);
        for gap in gaps.into_iter().chain(std::iter::once(end..end)) {
            bands.push(Band { start, end: gap.start, height });
            height = (height + (gap.start - start)).saturating_add(fold);
            start = gap.end;
        }
        Self(bands)
    }

    /// An address within a fold is at the fold's lower edge.
    pub fn height(&self, address: u64) -> u64 {
        let below = &self.0[..self.0.partition_point(|band| band.start <= address)];
        below.last().map_or(0, |band| band.height + (address.min(band.end) - band.start))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_wide_unused_stretches_are_folded() {
        // 2,000 bytes are in use, so a gap of 500 stays and a fold is 100 high.
        let bands = Bands::fitted(vec![9_000..10_000, 100..600, 1_100..1_600, 200..300]);
        let band = |start, end, height| Band { start, end, height };
        assert_eq!(bands.0, [band(100, 1_600, 0), band(9_000, 10_000, 1_600)]);
        let heights = [100, 1_100, 1_600, 5_000, 9_000, 10_000].map(|at| bands.height(at));
        assert_eq!(heights, [0, 1_000, 1_500, 1_500, 1_600, 2_600]);
    }

    #[test]
    fn the_whole_bank_grows_to_hold_a_buffer_outside_it() {
        let bands = Bands::whole(vec![50..60, 300..400], Some(100..1_000));
        assert_eq!(bands.0, [Band { start: 50, end: 1_000, height: 0 }]);
        assert_eq!(Bands::fitted(Vec::new()).height(7), 0);
    }
}
