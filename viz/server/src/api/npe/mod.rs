//! NoC traffic over time: tt-npe's timelines, and traces that are estimated on request.

mod sources;
mod view;

use std::sync::Arc;

use serde::Serialize;
use ts_rs::TS;
use ttl_analysis::noc::timeline::{
    self, Bucket, Frame, Lane, RouteUse, Summary, Survey, TransferDetail, TransferRow, ZoneUse,
};

use self::view::{View, ViewQuery};
use super::Area;
use super::window::RowWindow;
use crate::failure::{Answer, Failure};
use crate::reports::Selection;

/// Of the bytes on disk.
#[derive(Serialize, TS)]
struct ReadProgress {
    done: u64,
    total: u64,
}

#[derive(Serialize, TS)]
struct Curves {
    buckets: Vec<Bucket>,
    lanes: Vec<Lane>,
}

pub(super) fn add(area: &mut Area) {
    area.get("sources", sources::list)
        .get("choice", sources::choose)
        .get("progress", progress)
        .get("summary", summary)
        .get("curves", curves)
        .get("frames", frames)
        .get("survey", survey)
        .get("transfers", transfers)
        .get("transfer", transfer)
        .get("routes", routes)
        .get("zones", zones);
}

fn progress(selection: &Selection, query: ViewQuery) -> Answer<ReadProgress> {
    let (done, total) = view::progress(selection, &query)?.position();
    Ok(ReadProgress { done, total })
}

fn summary(selection: &Selection, query: ViewQuery) -> Answer<Arc<Summary>> {
    let view = View::new(selection, &query)?;
    view.keep((), |timeline| Ok(timeline.summary(&*view.curve(None, None)?)?))
}

fn curves(selection: &Selection, query: ViewQuery) -> Answer<Curves> {
    struct Activity(Vec<u32>);
    let view = View::new(selection, &query)?;
    let curve = view.curve(view.filter.chip, view.filter.link)?;
    let activity =
        view.keep(&view.filter, |timeline| Ok(Activity(timeline.activity(&*view.matching()?)?)))?;
    Ok(Curves {
        buckets: timeline::buckets(view.steps.clone(), &curve, &activity.0),
        lanes: view.timeline().lanes(view.steps.clone(), &view.filter),
    })
}

/// A frame for each step, of no more than one window.
fn frames(selection: &Selection, query: ViewQuery) -> Answer<Vec<Frame>> {
    let view = View::new(selection, &query)?;
    let end = view.steps.end.min(view.steps.start + view.timeline().window_steps());
    Ok(view.timeline().frames(view.steps.start..end, &*view.matching()?)?)
}

fn survey(selection: &Selection, query: ViewQuery) -> Answer<Arc<Survey>> {
    let view = View::new(selection, &query)?;
    let make = |timeline: &timeline::Timeline| {
        Ok(timeline.survey(view.steps.clone(), &*view.matching()?)?)
    };
    // Playback must not push the whole run's out of the cache.
    if view.steps.len() == 1 {
        return make(view.timeline()).map(Arc::new);
    }
    view.keep((&view.filter, &view.steps), make)
}

fn transfers(selection: &Selection, query: ViewQuery) -> Answer<RowWindow<TransferRow>> {
    struct Sorted(Vec<u32>);
    let view = View::new(selection, &query)?;
    let key = (&view.filter, &view.steps, query.sort, query.descending);
    let sorted = view.keep(key, |timeline| {
        let mut positions = view.active()?;
        timeline.sort(&mut positions, query.sort, query.descending);
        Ok(Sorted(positions))
    })?;
    Ok(RowWindow::of(&sorted.0, query.offset, query.limit, |&at| view.timeline().transfer_row(at)))
}

fn transfer(selection: &Selection, query: ViewQuery) -> Answer<TransferDetail> {
    let view = View::new(selection, &query)?;
    let found = query.transfer.and_then(|id| view.timeline().transfer(id));
    found.ok_or_else(|| Failure::not_found("this timeline has no such transfer"))
}

fn routes(selection: &Selection, query: ViewQuery) -> Answer<RouteUse> {
    let view = View::new(selection, &query)?;
    Ok(view.timeline().routes(&view.active()?, view.steps.clone()))
}

fn zones(selection: &Selection, query: ViewQuery) -> Answer<Vec<ZoneUse>> {
    let view = View::new(selection, &query)?;
    Ok(view.timeline().zone_uses(view.steps.clone(), &view.filter, &view.active()?))
}
