//! What all comparisons share: the runs to choose from, and the look-out for new ones.

use axum::Json;
use axum::extract::RawQuery;
use axum::routing::get;
use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_analysis::Part;

use super::Area;
use super::table::parse_query;
use crate::caller::Caller;
use crate::failure::Answer;
use crate::reports::Selection;

/// One of the runs of a comparison.
#[derive(Serialize, TS)]
pub(super) struct Compared {
    id: String,
    name: String,
    /// False if it has been written over, and so cannot be opened.
    has_files: bool,
}

impl Compared {
    pub fn of(run: &Selection, part: Part) -> Self {
        Self { id: run.id_of(part), name: run.name_of(part), has_files: run.has_files() }
    }
}

#[derive(Deserialize, TS)]
struct PartnersQuery {
    /// What they are to be compared by.
    part: Part,
    /// The ids of other visitors' reports that the list of reports has.
    #[serde(default)]
    linked: Vec<String>,
}

#[derive(Deserialize, TS)]
struct WatchQuery {
    /// The reports on the page, which need not be there any more.
    report: Option<String>,
}

pub(super) fn add(area: &mut Area) {
    area.get("partners", |selection, query: PartnersQuery| {
        Ok(selection.partners(query.part, &query.linked))
    })
    .route::<WatchQuery, String>("watch", get(watch));
}

async fn watch(caller: Caller, RawQuery(query): RawQuery) -> Answer<Json<String>> {
    let WatchQuery { report } = parse_query(&query.unwrap_or_default())?;
    caller.work(move |catalog| Ok(Json(catalog.watch(&report.unwrap_or_default())))).await
}
