//! NoC traffic over time: tt-npe's timelines, and NoC traces estimated into the same form.
//!
//! A timeline is read once, as a stream. Its transfers and zones stay in memory, with each distinct
//! route held once; its steps, which are most of the file, spill to unlinked temporary files.

mod build;
mod curves;
mod demand;
mod estimate;
mod filter;
mod floor;
pub(super) mod format;
mod hot_links;
pub(super) mod manifest;
mod place;
mod read;
mod sources;
mod summary;
#[cfg(test)]
mod tests;
mod traffic;
mod transfers;
mod zones;

use std::ops::Range;

pub use self::curves::{Bucket, DemandCurve, buckets};
pub use self::demand::{Frame, Survey};
pub use self::filter::{Filter, Matching};
pub(super) use self::floor::in_rows;
pub use self::place::{LinkId, NodeId};
pub(super) use self::read::is_ours;
pub use self::sources::{Entry, Source, Sources};
pub use self::summary::Summary;
pub use self::traffic::Traffic;
pub use self::transfers::{RouteUse, TransferDetail, TransferOrder, TransferRow};
pub use self::zones::{Lane, ZoneUse};
use crate::noc::estimate::NocReport;
use crate::spill::Lists;
use crate::warning::Warning;

/// Every figure in it is modelled, by tt-npe or by our estimator.
pub struct Timeline {
    stated: format::CommonInfo,
    floor: floor::Floor,
    /// The cycles of each step, in the order of time.
    steps: Vec<Range<u64>>,
    /// Each step has pairs of a link and the bits of its demand in bytes a cycle.
    demands: Lists,
    /// Each step has the ids of its transfers.
    active: Lists,
    transfers: transfers::Transfers,
    zones: zones::Zones,
    /// Whether it holds the whole run.
    complete: bool,
    /// Only a timeline that was made from traces has one.
    estimate: Option<NocReport>,
    warnings: Vec<Warning>,
}

impl Timeline {
    pub fn step_count(&self) -> usize {
        self.steps.len()
    }

    /// The steps from `from` up to `to` that there are; never none.
    pub fn steps_within(&self, from: Option<usize>, to: Option<usize>) -> Range<usize> {
        let from = from.unwrap_or(0).min(self.steps.len() - 1);
        from..to.unwrap_or(usize::MAX).clamp(from + 1, self.steps.len())
    }

    fn cycles(&self, steps: &Range<usize>) -> Range<u64> {
        self.steps[steps.start].start..self.steps[steps.end - 1].end
    }

    /// A time counted in steps, with the share of the step that has passed.
    fn in_steps(&self, cycle: u64) -> f64 {
        let index = self.steps.partition_point(|step| step.end <= cycle);
        let passed = self.steps.get(index).map_or(0.0, |step| {
            cycle.saturating_sub(step.start) as f64 / (step.end - step.start) as f64
        });
        index as f64 + passed
    }
}

/// Rounds to a tenth, but never from something to nothing.
fn rounded(percent: f64) -> f32 {
    let tenths = (percent * 10.0).round() / 10.0;
    (if tenths == 0.0 && percent > 0.0 { 0.01 } else { tenths }) as f32
}
