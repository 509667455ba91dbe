//! Saved connections, and reports on other machines.

use std::convert::Infallible;
use std::time::{Duration, Instant};

use axum::Json;
use axum::body::{Body, Bytes};
use axum::http::header;
use axum::response::IntoResponse;
use axum::routing::{get, post};
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;
use tokio_stream::StreamExt;
use tokio_stream::wrappers::UnboundedReceiverStream;
use ts_rs::TS;
use ttl_store::{Connection, Remote, SyncProgress, Synced};

use super::change::parse_body;
use super::{Area, NoQuery};
use crate::caller::Caller;
use crate::failure::Answer;

const BETWEEN_EVENTS: Duration = Duration::from_millis(100);

#[derive(Deserialize, TS)]
struct Forget {
    name: String,
}

/// A sync answers with a line of JSON for each of these. Hanging up cancels it.
#[derive(Serialize, TS)]
#[serde(rename_all = "snake_case")]
enum SyncEvent {
    Progress(SyncProgress),
    Done(Synced),
    Error(String),
}

pub(super) fn add(area: &mut Area) {
    area.route::<NoQuery, Vec<Connection>>("connections", get(connections))
        .post("save", |catalog, new: Connection| {
            Ok(catalog.store()?.save_connection(&new.name, &new.remote)?)
        })
        .post("forget", |catalog, old: Forget| Ok(catalog.store()?.forget_connection(&old.name)?))
        .post("test", |catalog, remote: Remote| Ok(remote.test(catalog.store()?)?))
        .post("list", |catalog, remote: Remote| Ok(remote.list(catalog.store()?)?))
        .route::<Remote, SyncEvent>("sync", post(sync));
}

async fn connections(caller: Caller) -> Answer<Json<Vec<Connection>>> {
    caller.work(|catalog| Ok(Json(catalog.store()?.connections()?))).await
}

async fn sync(caller: Caller, body: Bytes) -> Answer<impl IntoResponse> {
    let remote: Remote = parse_body(&body)?;
    let (sender, events) = mpsc::unbounded_channel();
    tokio::task::spawn_blocking(move || {
        let mut last: Option<Instant> = None;
        let mut watcher = |progress: SyncProgress| {
            if last.is_none_or(|last| last.elapsed() >= BETWEEN_EVENTS) {
                last = Some(Instant::now());
                sender.send(SyncEvent::Progress(progress)).ok();
            }
            !sender.is_closed()
        };
        let synced =
            caller.catalog.store().and_then(|store| Ok(remote.sync(store, None, &mut watcher)?));
        let last = synced.map_or_else(|error| SyncEvent::Error(error.to_string()), SyncEvent::Done);
        sender.send(last).ok();
    });
    let lines = UnboundedReceiverStream::new(events)
        .map(|event| Ok::<_, Infallible>(serde_json::to_string(&event).unwrap_or_default() + "\n"));
    Ok(([(header::CONTENT_TYPE, "application/x-ndjson")], Body::from_stream(lines)))
}
