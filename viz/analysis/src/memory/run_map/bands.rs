//! The address axis. A run may use a few megabytes at each end of a gigabyte, and drawn to scale
//! that is two hairlines, so wide stretches that nothing ever uses are folded.

use std::cmp::Reverse;
use std::ops::Range;

use serde::Serialize;
use ts_rs::TS;

const MOST_FOLDS: usize = 200;
/// A stretch is folded if it is wider than all that is in use, divided by this.
const NARROWEST_FOLD: u64 = 4;
/// A fold is drawn as high as all the bands, divided by this; less if there are many.
const FOLD_HEIGHT: u64 = 20;

/// Addresses that are drawn without a break, the first of them at `height`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
pub struct Band {
    pub start: u64,
    pub end: u64,
    pub height: u64,
    /// How many bytes make a unit of height.
    pub squeeze: u64,
}

/// The bands come by rising address.
#[derive(Clone, Debug, Default)]
pub struct Bands(pub Vec<Band>);

impl Bands {
    pub(super) fn whole(used: Vec<Range<u64>>, window: Option<Range<u64>>) -> Self {
        let join = |a: Range<u64>, b: Range<u64>| a.start.min(b.start)..a.end.max(b.end);
        let band = |Range { start, end }| Band { start, end, height: 0, squeeze: 1 };
        Self(used.into_iter().chain(window).reduce(join).map(band).into_iter().collect())
    }

    /// Circular buffers that never come near a buffer get at most a third of the height.
    pub(super) fn fitted(mut used: Vec<Range<u64>>, circular: Option<Range<u64>>) -> Self {
        let lowest_buffer = used.iter().map(|range| range.start).min();
        used.extend(circular);
        let mut bands =
            Vec::from_iter(stretches(used).into_iter().map(|Range { start, end }| Band {
                start,
                end,
                height: 0,
                squeeze: 1,
            }));
        let drawn = |band: &Band| (band.end - band.start) / band.squeeze;
        if let [circular, rest @ ..] = &mut bands[..]
            && lowest_buffer.is_some_and(|lowest| lowest > circular.end)
        {
            let room = rest.iter().map(drawn).sum::<u64>() / 2;
            circular.squeeze = drawn(circular).div_ceil(room.max(1)).max(1);
        }
        let share = FOLD_HEIGHT.max(4 * bands.len() as u64);
        let fold = (bands.iter().map(drawn).sum::<u64>() / share).max(1);
        let mut height = 0;
        for band in &mut bands {
            band.height = height;
            height = (height + drawn(band)).saturating_add(fold);
        }
        Self(bands)
    }

    /// An address within a fold is at the fold's lower edge.
    pub fn height(&self, address: u64) -> u64 {
        let below = &self.0[..self.0.partition_point(|band| band.start <= address)];
        below.last().map_or(0, |b| b.height + (address.min(b.end) - b.start) / b.squeeze)
    }
}

/// What is in use, joined across all but the widest gaps.
fn stretches(mut used: Vec<Range<u64>>) -> Vec<Range<u64>> {
    used.sort_unstable_by_key(|range| range.start);
    let Some(start) = used.first().map(|range| range.start) else { return Vec::new() };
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
    let starts = std::iter::once(start).chain(gaps.iter().map(|gap| gap.end));
    let ends = gaps.iter().map(|gap| gap.start).chain([end]);
    starts.zip(ends).map(|(start, end)| start..end).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_wide_unused_stretches_are_folded() {
        // 2,000 bytes are in use, so a gap of 500 stays. 2,500 are drawn, so a fold is 125 high.
        let bands = Bands::fitted(vec![9_000..10_000, 100..600, 1_100..1_600, 200..300], None);
        let heights = [100, 1_100, 1_600, 5_000, 9_000, 10_000].map(|at| bands.height(at));
        assert_eq!(heights, [0, 1_000, 1_500, 1_500, 1_625, 2_625]);
    }

    #[test]
    fn circular_buffers_are_squeezed_only_if_far_from_the_buffers() {
        let heights = |lowest: u64| {
            let buffers = vec![lowest..lowest + 1_000, lowest + 1_000..lowest + 2_000];
            let bands = Bands::fitted(buffers, Some(0..8_000));
            [8_000, lowest].map(|at| bands.height(at))
        };
        assert_eq!([heights(50_000), heights(9_000)], [[1_000, 1_150], [8_000, 9_000]]);
    }

    #[test]
    fn the_whole_bank_grows_to_hold_a_buffer_outside_it() {
        let bands = Bands::whole(vec![50..60, 300..400], Some(100..1_000));
        assert_eq!(bands.0, [Band { start: 50, end: 1_000, height: 0, squeeze: 1 }]);
        assert_eq!(Bands::fitted(Vec::new(), None).height(7), 0);
    }
}
