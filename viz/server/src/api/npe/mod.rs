//! NoC traffic over time: tt-npe's timelines, and traces that are estimated on request.

mod sources;
mod view;

use serde::Serialize;
use ts_rs::TS;
use ttl_analysis::listing::{Paging, RowWindow};
use ttl_analysis::noc::timeline::{TransferDetail, TransferRow};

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
    area.get_parts("sources", sources::list)
        .get_parts("choice", sources::choose)
        .get("progress", progress)
        .get("summary", |run, query: ViewQuery| Ok(query.view(run)?.summary()?))
        .get("traffic", |run, query: ViewQuery| Ok(query.view(run)?.traffic()?))
        .get("curves", |run, query: ViewQuery| Ok(query.view(run)?.curves()?))
        .get("frames", |run, query: ViewQuery| Ok(query.view(run)?.frames()?))
        .get("survey", |run, query: ViewQuery| Ok(query.view(run)?.survey()?))
        .get_parts("transfers", transfers)
        .get("transfer", transfer)
        .get("routes", |run, query: ViewQuery| Ok(query.view(run)?.routes()?))
        .get("zones", |run, query: ViewQuery| Ok(query.view(run)?.zones()?));
}

fn progress(selection: &Selection, query: ViewQuery) -> Answer<ReadProgress> {
    let sources = selection.noc_sources()?;
    let (done, total) = selection.noc_progress(sources::entry(&sources, &query.file)?)?.position();
    Ok(ReadProgress { done, total })
}

fn transfers(
    run: &Selection,
    (query, paging): (ViewQuery, Paging),
) -> Answer<RowWindow<TransferRow>> {
    let view = query.view(run)?;
    let sorted = view.transfers(query.sort, query.descending)?;
    Ok(RowWindow::of(&sorted, paging, |&at| view.transfer_row(at)))
}

fn transfer(selection: &Selection, query: ViewQuery) -> Answer<TransferDetail> {
    let view = query.view(selection)?;
    let found = query.transfer.and_then(|id| view.transfer(id));
    found.ok_or_else(|| Failure::not_found("this timeline has no such transfer"))
}
