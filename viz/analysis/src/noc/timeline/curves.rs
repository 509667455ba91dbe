//! Demand and activity against time, at the resolution of a screen.

use std::ops::Range;

use serde::Serialize;
use ts_rs::TS;

use super::demand::demands;
use super::{Filter, Matching, Timeline, rounded};
use crate::Result;

const MOST_BUCKETS: usize = 1000;

/// The demand in each step on each NoC, in percent of capacity.
pub struct DemandCurve {
    /// The link in most demand, a node's ports included.
    pub(super) peaks: Vec<[f32; 2]>,
    /// The means are over the links between routers.
    pub(super) means: Vec<[f32; 2]>,
}

/// Steps that are drawn as one. Arrays are by NoC.
#[derive(Clone, Debug, Serialize, TS)]
#[ts(rename = "StepBucket")]
pub struct Bucket {
    pub from: usize,
    pub to: usize,
    /// The highest in any step, so that zooming out hides no burst.
    pub peak_percent: [f32; 2],
    pub mean_percent: [f32; 2],
    /// The most in any step.
    pub transfers: u32,
}

impl Timeline {
    /// Covers the filter's link, or else those that it shows, while a matching transfer takes them.
    pub fn demand_curve(&self, matching: &Matching) -> Result<DemandCurve> {
        let Filter { chip, link, .. } = matching.filter;
        let chips = if chip.is_some() { 1 } else { self.floor.chips.len() };
        let links = if link.is_some() { 1 } else { chips * self.floor.links_between_routers() };
        let percent = |demand: f64| (100.0 * demand / self.floor.link_capacity) as f32;
        let room = || Vec::with_capacity(self.steps.len());
        let mut curve = DemandCurve { peaks: room(), means: room() };
        self.scan_demands(0..self.steps.len(), matching, |_, words, is_taken| {
            let (mut peaks, mut sums) = ([0.0f32; 2], [0.0f64; 2]);
            for (loaded, demand) in demands(words) {
                let is_chosen = link.is_none_or(|link| link == loaded);
                if is_chosen && matching.filter.shows(loaded) && is_taken(loaded) {
                    let noc = loaded.noc() as usize;
                    peaks[noc] = peaks[noc].max(demand);
                    if link.is_some() || loaded.joins_routers() {
                        sums[noc] += f64::from(demand);
                    }
                }
            }
            curve.peaks.push(peaks.map(|peak| percent(peak.into())));
            curve.means.push(sums.map(|sum| percent(sum / links as f64)));
        })?;
        Ok(curve)
    }

    /// Counts the matching transfers that are active in each step.
    pub fn activity(&self, matching: &Matching) -> Result<Vec<u32>> {
        let mut counts = Vec::with_capacity(self.steps.len());
        self.active.scan(0..self.steps.len(), |step, ids| {
            counts.push(self.matching_among(ids, step, matching).count() as u32);
        })?;
        Ok(counts)
    }
}

pub fn buckets(steps: Range<usize>, curve: &DemandCurve, activity: &[u32]) -> Vec<Bucket> {
    let size = steps.len().div_ceil(MOST_BUCKETS).max(1);
    // On multiples of their size, buckets keep their shape while the view pans.
    let starts = (steps.start / size * size..steps.end).step_by(size);
    let bucket = |from: usize| {
        let to = (from + size).min(activity.len());
        let peak =
            |noc: usize| curve.peaks[from..to].iter().map(|step| step[noc]).fold(0.0, f32::max);
        let sum =
            |noc: usize| curve.means[from..to].iter().map(|step| f64::from(step[noc])).sum::<f64>();
        Bucket {
            from,
            to,
            peak_percent: [0, 1].map(|noc| rounded(peak(noc).into())),
            mean_percent: [0, 1].map(|noc| rounded(sum(noc) / (to - from) as f64)),
            transfers: activity[from..to].iter().copied().max().unwrap_or(0),
        }
    };
    starts.map(bucket).collect()
}
