//! One timeline under one filter, and what is kept of it between requests.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::Deserialize;
use ts_rs::TS;
use ttl_analysis::Part;
use ttl_analysis::input::Progress;
use ttl_analysis::noc::timeline::{
    DemandCurve, Filter, LinkId, Matching, NodeId, Timeline, TransferOrder,
};
use ttl_chip::{Arch, Noc};

use super::sources;
use crate::failure::Answer;
use crate::reports::Selection;

static READ: AtomicU64 = AtomicU64::new(0);

/// What the routes about one timeline share. Each takes what bears on it.
#[derive(Deserialize, TS)]
pub(super) struct ViewQuery {
    file: String,
    /// The chip to time traces as.
    arch: Option<Arch>,
    /// Steps, counted from 0; `to` is not included.
    from: Option<usize>,
    to: Option<usize>,
    noc: Option<Noc>,
    chip: Option<u32>,
    event_type: Option<String>,
    fabric: Option<FabricChoice>,
    node: Option<NodeId>,
    link: Option<LinkId>,
    zone: Option<String>,
    pub transfer: Option<u32>,
    #[serde(default)]
    pub sort: TransferOrder,
    #[serde(default)]
    pub descending: bool,
    pub offset: Option<usize>,
    pub limit: Option<usize>,
}

/// Which of the transfers between chips to keep.
#[derive(Clone, Copy, PartialEq, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
enum FabricChoice {
    Only,
    None,
}

struct Opened {
    timeline: Timeline,
    /// Tells what was worked out from this reading of the file from any other's.
    serial: u64,
}

pub(super) struct View<'a> {
    selection: &'a Selection,
    opened: Arc<Opened>,
    pub filter: Filter,
    pub steps: Range<usize>,
}

pub(super) fn progress(selection: &Selection, query: &ViewQuery) -> Answer<Arc<Progress>> {
    selection.keep(Part::Noc, &query.file, || Ok(Progress::default()))
}

impl<'a> View<'a> {
    pub fn new(selection: &'a Selection, query: &ViewQuery) -> Answer<Self> {
        let sources = selection.noc_sources()?;
        let entry = sources::entry(&sources, &query.file)?;
        let opened =
            selection.keep(Part::Noc, &format!("{:?} {}", query.arch, entry.name), || {
                let timeline = sources.open(entry, query.arch, &*progress(selection, query)?)?;
                Ok(Opened { timeline, serial: READ.fetch_add(1, Ordering::Relaxed) })
            })?;
        let ViewQuery { noc, chip, node, link, .. } = *query;
        let fabric = query.fabric.map(|choice| choice == FabricChoice::Only);
        let (event_type, zone) = (query.event_type.clone(), query.zone.clone());
        let filter = Filter { noc, chip, event_type, fabric, node, link, zone };
        let steps = opened.timeline.steps_within(query.from, query.to);
        Ok(Self { selection, opened, filter, steps })
    }

    pub fn timeline(&self) -> &Timeline {
        &self.opened.timeline
    }

    pub fn keep<T: Send + Sync + 'static>(
        &self,
        key: impl std::fmt::Debug,
        make: impl FnOnce(&Timeline) -> Answer<T>,
    ) -> Answer<Arc<T>> {
        let key = format!("{} {key:?}", self.opened.serial);
        self.selection.keep(Part::Noc, &key, || make(self.timeline()))
    }

    pub fn matching(&self) -> Answer<Arc<Matching>> {
        self.keep(&self.filter, |timeline| Ok(timeline.matching(self.filter.clone())))
    }

    /// The positions of the matching transfers that are active in the steps.
    pub fn active(&self) -> Answer<Vec<u32>> {
        Ok(self.timeline().active_in(self.steps.clone(), &*self.matching()?)?)
    }

    pub fn curve(&self, chip: Option<u32>, link: Option<LinkId>) -> Answer<Arc<DemandCurve>> {
        self.keep((chip, link), |timeline| Ok(timeline.demand_curve(chip, link)?))
    }
}
