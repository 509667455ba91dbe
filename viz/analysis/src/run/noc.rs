//! NoC traffic over time: one timeline or trace, over some steps and under a filter.

use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;
use ts_rs::TS;
use ttl_chip::Product;

use super::{Memo, Run};
use crate::Result;
use crate::input::Progress;
use crate::noc::timeline::{
    self, Bucket, DemandCurve, Entry, Filter, Frame, Lane, Matching, RouteUse, Source, Summary,
    Survey, Timeline, Traffic, TransferDetail, TransferOrder, TransferRow, ZoneUse,
};

/// The memos of what depends on one timeline's files alone.
#[derive(Default)]
pub(super) struct OfNoc {
    progress: Memo<Source, Progress>,
    opened: Memo<(Source, Option<Product>), Opened>,
}

struct Opened {
    timeline: Timeline,
    memos: Memos,
}

#[derive(Default)]
struct Memos {
    summary: Memo<(), Summary>,
    curves: Memo<Filter, DemandCurve>,
    matching: Memo<Filter, Matching>,
    activity: Memo<Filter, Vec<u32>>,
    surveys: Memo<(Filter, Range<usize>), Survey>,
    sorted: Memo<(Filter, Range<usize>, TransferOrder, bool), Vec<u32>>,
}

pub struct NocView {
    opened: Arc<Opened>,
    filter: Filter,
    steps: Range<usize>,
}

#[derive(Serialize, TS)]
pub struct Curves {
    pub buckets: Vec<Bucket>,
    pub lanes: Vec<Lane>,
}

impl Run {
    /// Counts what [`Self::noc_view`] has read of this entry.
    pub fn noc_progress(&self, entry: &Entry) -> Result<Arc<Progress>> {
        self.noc.progress.get(entry.source.clone(), || Ok(Progress::default()))
    }

    /// All of one entry of [`Self::noc_sources`]. `arch` overrides the chip that traces are timed as.
    pub fn noc_view(&self, entry: &Entry, arch: Option<Product>) -> Result<NocView> {
        let opened = self.noc.opened.get((entry.source.clone(), arch), || {
            let timeline = self.noc_sources()?.open(entry, arch, &*self.noc_progress(entry)?)?;
            Ok(Opened { timeline, memos: Memos::default() })
        })?;
        Ok(NocView { filter: Filter::default(), steps: 0..opened.timeline.step_count(), opened })
    }
}

impl NocView {
    /// Keeps the transfers that pass `filter`, in the steps from `from` up to `to`.
    pub fn narrowed(self, filter: Filter, from: Option<usize>, to: Option<usize>) -> Self {
        Self { filter, steps: self.timeline().steps_within(from, to), ..self }
    }

    /// The figures of the whole timeline, however the view is narrowed.
    pub fn summary(&self) -> Result<Arc<Summary>> {
        let (opened, steps) = (self.opened.clone(), self.steps.clone());
        let whole = Self { opened, filter: Filter::default(), steps };
        self.opened.memos.summary.get((), || self.timeline().summary(whole.traffic()?))
    }

    /// Those of the transfers that pass the filter, over all steps.
    pub fn traffic(&self) -> Result<Traffic> {
        Ok(self.timeline().traffic(&*self.curve()?, &*self.matching()?))
    }

    pub fn curves(&self) -> Result<Curves> {
        let curve = self.curve()?;
        let count = || self.timeline().activity(&*self.matching()?);
        let activity = self.opened.memos.activity.get(self.filter.clone(), count)?;
        Ok(Curves {
            buckets: timeline::buckets(self.steps.clone(), &curve, &activity),
            lanes: self.timeline().lanes(self.steps.clone(), &self.filter),
        })
    }

    /// A frame for each step, of no more than one window.
    pub fn frames(&self) -> Result<Vec<Frame>> {
        let end = self.steps.end.min(self.steps.start + self.timeline().window_steps());
        self.timeline().frames(self.steps.start..end, &*self.matching()?)
    }

    /// One frame for all steps, and its hottest links.
    pub fn survey(&self) -> Result<Arc<Survey>> {
        let make = || self.timeline().survey(self.steps.clone(), &*self.matching()?);
        // Playback must not push the whole run's out of the memo.
        if self.steps.len() == 1 {
            return make().map(Arc::new);
        }
        self.opened.memos.surveys.get((self.filter.clone(), self.steps.clone()), make)
    }

    /// The active transfers, as positions for [`Self::transfer_row`].
    pub fn transfers(&self, order: TransferOrder, descending: bool) -> Result<Arc<Vec<u32>>> {
        let key = (self.filter.clone(), self.steps.clone(), order, descending);
        self.opened.memos.sorted.get(key, || {
            let mut positions = self.active()?;
            self.timeline().sort(&mut positions, order, descending);
            Ok(positions)
        })
    }

    pub fn transfer_row(&self, position: u32) -> TransferRow {
        self.timeline().transfer_row(position)
    }

    pub fn transfer(&self, id: u32) -> Option<TransferDetail> {
        self.timeline().transfer(id)
    }

    pub fn routes(&self) -> Result<RouteUse> {
        Ok(self.timeline().routes(&self.active()?, self.steps.clone()))
    }

    pub fn zones(&self) -> Result<Vec<ZoneUse>> {
        Ok(self.timeline().zone_uses(self.steps.clone(), &self.filter, &self.active()?))
    }

    fn timeline(&self) -> &Timeline {
        &self.opened.timeline
    }

    fn matching(&self) -> Result<Arc<Matching>> {
        let make = || Ok(self.timeline().matching(self.filter.clone()));
        self.opened.memos.matching.get(self.filter.clone(), make)
    }

    fn active(&self) -> Result<Vec<u32>> {
        self.timeline().active_in(self.steps.clone(), &*self.matching()?)
    }

    fn curve(&self) -> Result<Arc<DemandCurve>> {
        let make = || self.timeline().demand_curve(&*self.matching()?);
        self.opened.memos.curves.get(self.filter.clone(), make)
    }
}
