//! The traffic that passes a filter, over the whole run, in a few figures.

use serde::Serialize;
use ts_rs::TS;
use ttl_chip::Bytes;

use super::{DemandCurve, Filter, Matching, Timeline, rounded};

/// A demand above this prints as more than 100%.
const FULL: f32 = 100.05;

#[derive(Clone, Debug, Serialize, TS)]
#[ts(rename = "ChosenTraffic")]
pub struct Traffic {
    pub transfers: usize,
    pub fabric_transfers: usize,
    pub bytes: Bytes,
    /// The mean is over the links between routers.
    pub mean_demand_percent: f32,
    /// The most that is asked of any link in any step.
    pub peak_demand_percent: f32,
    pub peak_step: usize,
    /// The share of the time in which some link is asked for more than it can carry.
    pub overloaded_percent: f32,
}

impl Timeline {
    /// `curve` is that of `matching`.
    pub fn traffic(&self, curve: &DemandCurve, matching: &Matching) -> Traffic {
        let lengths = || self.steps.iter().map(|step| (step.end - step.start) as f64);
        let mean_over_time = |of_step: &dyn Fn(usize) -> f64| {
            let weighted = lengths().enumerate().map(|(step, length)| of_step(step) * length);
            rounded(weighted.sum::<f64>() / lengths().sum::<f64>())
        };
        let peak = |step: usize| curve.peaks[step][0].max(curve.peaks[step][1]);
        let peak_step = (0..self.steps.len()).rev().max_by(|&a, &b| peak(a).total_cmp(&peak(b)));
        let peak_step = peak_step.unwrap_or(0);
        let Filter { noc, link, .. } = matching.filter;
        let nocs = if noc.is_some() || link.is_some() { 1.0 } else { 2.0 };
        let transfers = || {
            let all = self.transfers.all.iter().zip(&matching.transfers);
            all.filter_map(|(transfer, &matches)| matches.then_some(transfer))
        };
        Traffic {
            transfers: transfers().count(),
            fabric_transfers: transfers().filter(|transfer| transfer.is_fabric).count(),
            bytes: transfers().map(|transfer| transfer.bytes).sum(),
            mean_demand_percent: mean_over_time(&|step| {
                f64::from(curve.means[step].iter().sum::<f32>()) / nocs
            }),
            peak_demand_percent: rounded(peak(peak_step).into()),
            peak_step,
            overloaded_percent: mean_over_time(&|step| if peak(step) > FULL { 100.0 } else { 0.0 }),
        }
    }
}
