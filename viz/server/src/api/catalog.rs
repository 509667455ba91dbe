//! Which reports there are, and changes to that list.

use std::sync::Arc;
use std::time::UNIX_EPOCH;

use axum::Json;
use axum::extract::State as Shared;
use axum::routing::get;
use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_analysis::Part;
use ttl_store::{Entry, Limits, Remote};

use super::{Area, NoQuery, upload};
use crate::State;
use crate::failure::{Answer, blocking};
use crate::reports::{Catalog, Report};

#[derive(Serialize, TS)]
struct Listing {
    reports: Vec<ListedReport>,
    /// The ids to show where the address names none.
    default: Option<String>,
    copies: Vec<StoredCopy>,
    store: StoreState,
    /// Paths and stored copies that cannot be read.
    problems: Vec<String>,
}

#[derive(Serialize, TS)]
struct ListedReport {
    id: String,
    name: String,
    path: String,
    parts: Vec<Part>,
    /// The id of the stored copy that holds it. A folder that was opened by its path has none.
    copy: Option<String>,
    /// Seconds since 1970.
    modified: Option<u64>,
    /// When it changes, earlier answers about the report no longer hold.
    revision: u64,
    /// A new run has written over the one that was shown under this id.
    is_replacement: bool,
}

/// An upload or a synced path, which holds one report or several.
#[derive(Serialize, TS)]
struct StoredCopy {
    id: String,
    name: String,
    remote: Option<Remote>,
    /// Seconds since 1970.
    saved: u64,
    files: u64,
    bytes: u64,
    /// The ids of its newest run.
    default: Option<String>,
}

#[derive(Serialize, TS)]
struct StoreState {
    path: Option<String>,
    /// Why it cannot be used.
    problem: Option<String>,
    limits: Limits,
}

#[derive(Deserialize, TS)]
struct Refresh {
    /// Those to read again even if they seem unchanged.
    report: Option<String>,
}

#[derive(Deserialize, TS)]
struct Rename {
    copy: String,
    name: String,
}

#[derive(Deserialize, TS)]
struct Delete {
    copy: String,
}

pub(super) fn add(area: &mut Area) {
    area.route::<NoQuery, Listing>("list", get(list))
        .post("refresh", refresh)
        .post("rename", |catalog, to: Rename| Ok(catalog.store()?.rename(&to.copy, &to.name)?))
        .post("delete", |catalog, which: Delete| Ok(catalog.store()?.delete(&which.copy)?));
    upload::add(area);
}

fn refresh(catalog: &Catalog, which: Refresh) -> Answer<()> {
    catalog.refresh(&which.report.unwrap_or_default());
    Ok(())
}

async fn list(Shared(state): Shared<Arc<State>>) -> Answer<Json<Listing>> {
    blocking(move || Ok(Json(listing(&state.catalog)))).await
}

fn listing(catalog: &Catalog) -> Listing {
    let snapshot = catalog.snapshot();
    let listed = |report: &Arc<Report>| ListedReport {
        id: report.id.clone(),
        name: report.name(),
        path: report.files().path.display().to_string(),
        parts: report.files().parts().collect(),
        copy: report.entry.clone(),
        modified: (report.modified)
            .and_then(|time| Some(time.duration_since(UNIX_EPOCH).ok()?.as_secs())),
        revision: report.revision,
        is_replacement: report.is_replacement,
    };
    let copy = |(Entry { id, name, remote, saved, files, bytes, .. }, default)| StoredCopy {
        id,
        name,
        remote,
        saved,
        files,
        bytes,
        default,
    };
    Listing {
        reports: snapshot.reports.iter().map(listed).collect(),
        default: snapshot.default,
        copies: snapshot.entries.into_iter().rev().map(copy).collect(),
        store: StoreState {
            path: catalog.store().ok().map(|store| store.root().display().to_string()),
            problem: catalog.store_problem().map(|failure| failure.to_string()),
            limits: Limits::USUAL,
        },
        problems: snapshot.problems,
    }
}
