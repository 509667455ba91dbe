//! Which reports are open.

use std::sync::Arc;

use axum::Json;
use axum::extract::State as Shared;
use axum::routing::get;
use serde::Serialize;
use ts_rs::TS;

use super::{Area, NoQuery};
use crate::State;
use crate::reports::{Kind, Report};

#[derive(Serialize, TS)]
struct Listing {
    reports: Vec<ListedReport>,
    /// The ids to show where the address names none.
    default: Option<String>,
}

#[derive(Serialize, TS)]
struct ListedReport {
    id: String,
    name: String,
    path: String,
    parts: Vec<Kind>,
}

pub(super) fn add(area: &mut Area) {
    area.route::<NoQuery, Listing>("list", get(list));
}

async fn list(Shared(state): Shared<Arc<State>>) -> Json<Listing> {
    let listed = |report: &Arc<Report>| ListedReport {
        id: report.id.clone(),
        name: report.name.clone(),
        path: report.path.display().to_string(),
        parts: report.parts().map(|(kind, _)| kind).collect(),
    };
    Json(Listing {
        reports: state.catalog.all().iter().map(listed).collect(),
        default: state.catalog.default_ids().map(str::to_owned),
    })
}
