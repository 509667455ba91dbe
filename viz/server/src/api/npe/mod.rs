//! NoC traffic over time: tt-npe's timelines, and traces that are estimated on request.

mod sources;
mod view;

use std::sync::Arc;

use serde::Serialize;
use ts_rs::TS;
use ttl_analysis::listing::RowWindow;
use ttl_analysis::noc::timeline::{
    Frame, RouteUse, Summary, Survey, TransferDetail, TransferRow, ZoneUse,
};
use ttl_analysis::run::Curves;

use self::view::ViewQuery;
use super::Area;
use crate::failure::{Answer, Failure};
use crate::reports::Selection;

/// Both count the bytes on disk.
#[derive(Serialize, TS)]
struct ReadProgress {
    done: u64,
    total: u64,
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
    let sources = selection.noc_sources()?;
    let (done, total) = selection.noc_progress(sources::entry(&sources, &query.file)?)?.position();
    Ok(ReadProgress { done, total })
}

fn summary(selection: &Selection, query: ViewQuery) -> Answer<Arc<Summary>> {
    Ok(query.view(selection)?.summary()?)
}

fn curves(selection: &Selection, query: ViewQuery) -> Answer<Curves> {
    Ok(query.view(selection)?.curves()?)
}

fn frames(selection: &Selection, query: ViewQuery) -> Answer<Vec<Frame>> {
    Ok(query.view(selection)?.frames()?)
}

fn survey(selection: &Selection, query: ViewQuery) -> Answer<Arc<Survey>> {
    Ok(query.view(selection)?.survey()?)
}

fn transfers(selection: &Selection, query: ViewQuery) -> Answer<RowWindow<TransferRow>> {
    let view = query.view(selection)?;
    let sorted = view.transfers(query.sort, query.descending)?;
    Ok(RowWindow::of(&sorted, query.offset, query.limit, |&at| view.transfer_row(at)))
}

fn transfer(selection: &Selection, query: ViewQuery) -> Answer<TransferDetail> {
    let view = query.view(selection)?;
    let found = query.transfer.and_then(|id| view.transfer(id));
    found.ok_or_else(|| Failure::not_found("this timeline has no such transfer"))
}

fn routes(selection: &Selection, query: ViewQuery) -> Answer<RouteUse> {
    Ok(query.view(selection)?.routes()?)
}

fn zones(selection: &Selection, query: ViewQuery) -> Answer<Vec<ZoneUse>> {
    Ok(query.view(selection)?.zones()?)
}
