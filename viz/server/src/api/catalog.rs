//! Which reports there are, and changes to that list.

use std::sync::Arc;
use std::time::UNIX_EPOCH;

use axum::Json;
use axum::extract::RawQuery;
use axum::routing::get;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_analysis::Part;
use ttl_store::{Entry, Limits, Remote};

use super::table::parse_query;
use super::{Area, upload};
use crate::caller::Caller;
use crate::failure::Answer;
use crate::reports::{Catalog, JOINER, Report};

/// This many reports of others are looked up for one listing.
const MOST_LINKED: usize = 100;

#[derive(Deserialize, TS)]
struct Linked {
    /// On a hosted server, these are the ids from links. Others' reports are listed only if they
    /// are named here.
    #[serde(default)]
    report: Vec<String>,
}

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
    /// A link with one of these leads here for now, unless another report has it as its own.
    other_ids: Vec<String>,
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
    /// It is another visitor's, known by its link.
    is_shared: bool,
    /// When a hosted server deletes it, in seconds since 1970.
    expires: Option<u64>,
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
    hosted: Option<HostedTerms>,
}

#[derive(Serialize, TS)]
struct HostedTerms {
    /// The quotas and the expiry, in words.
    terms: String,
    /// The bytes of this visitor's quota that are taken.
    used: u64,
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
    area.route::<Linked, Listing>("list", get(list))
        .post("refresh", refresh)
        .post("rename", |catalog, to: Rename| Ok(catalog.store()?.rename(&to.copy, &to.name)?))
        .post("delete", |catalog, which: Delete| catalog.delete(&which.copy));
    upload::add(area);
}

fn refresh(catalog: &Catalog, which: Refresh) -> Answer<()> {
    catalog.refresh(&which.report.unwrap_or_default());
    Ok(())
}

async fn list(caller: Caller, RawQuery(query): RawQuery) -> Answer<Json<Listing>> {
    let Linked { report } = parse_query(&query.unwrap_or_default())?;
    caller.work(move |catalog| Ok(Json(listing(catalog, &report)))).await
}

fn listing(catalog: &Catalog, linked: &[String]) -> Listing {
    let (snapshot, tenant) = (catalog.snapshot(), catalog.tenant());
    let listed = |report: &Arc<Report>| ListedReport {
        id: report.id.clone(),
        other_ids: report.other_ids.clone(),
        name: report.name(),
        path: report.files().path.display().to_string(),
        parts: report.files().parts().collect(),
        copy: report.entry.clone(),
        modified: (report.modified)
            .and_then(|time| Some(time.duration_since(UNIX_EPOCH).ok()?.as_secs())),
        revision: report.revision,
        is_replacement: report.is_replacement,
        is_shared: false,
        expires: tenant.and_then(|tenant| tenant.store.expiry_of(&report.id)),
    };
    let is_others = |id: &&str| snapshot.reports.iter().all(|report| report.id != *id);
    let linked = linked.iter().flat_map(|ids| ids.split(JOINER)).unique().filter(is_others);
    // The id of its copy would open the other reports there.
    let shared = |report| ListedReport { copy: None, is_shared: true, ..listed(&report) };
    let shared = linked.take(MOST_LINKED).filter_map(|id| catalog.linked(id)).map(shared);
    let copy = |(Entry { id, name, remote, saved, files, bytes, .. }, default)| StoredCopy {
        id,
        name,
        remote,
        saved,
        files,
        bytes,
        default,
    };
    let own_store = catalog.store().ok().filter(|_| tenant.is_none());
    Listing {
        reports: snapshot.reports.iter().map(listed).chain(shared).collect(),
        default: snapshot.default,
        copies: snapshot.entries.into_iter().rev().map(copy).collect(),
        store: StoreState {
            path: own_store.map(|store| store.root().display().to_string()),
            problem: catalog.store_problem().map(|failure| failure.to_string()),
            limits: catalog.limits(),
            hosted: tenant.map(|tenant| HostedTerms {
                terms: tenant.store.quotas.to_string(),
                used: tenant.store.used_by(tenant.owner),
            }),
        },
        problems: snapshot.problems,
    }
}
