//! Takes an archive as a request's body, and unpacks it as it comes. The page sends a folder as
//! a tar, so every upload is one request, which either succeeds or leaves nothing.

use std::io::{self, Read};
use std::sync::Arc;

use axum::Json;
use axum::body::Body;
use axum::extract::{RawQuery, State as Shared};
use axum::http::{HeaderMap, header};
use axum::routing::post;
use serde::{Deserialize, Serialize};
use tokio_stream::StreamExt;
use tokio_util::io::{StreamReader, SyncIoBridge};
use ts_rs::TS;
use ttl_analysis::warning::Warning;
use ttl_store::Limits;

use super::Area;
use super::table::parse_query;
use crate::State;
use crate::failure::{Answer, blocking};

#[derive(Deserialize, TS)]
struct Upload {
    name: Option<String>,
}

#[derive(Serialize, TS)]
struct Uploaded {
    /// This is the id of the stored copy.
    id: String,
    warnings: Vec<Warning>,
}

pub(super) fn add(area: &mut Area) {
    area.route::<Upload, Uploaded>("upload", post(upload));
}

async fn upload(
    Shared(state): Shared<Arc<State>>,
    RawQuery(query): RawQuery,
    headers: HeaderMap,
    body: Body,
) -> Answer<Json<Uploaded>> {
    let Upload { name } = parse_query(&query.unwrap_or_default())?;
    let length = headers.get(header::CONTENT_LENGTH).and_then(|n| n.to_str().ok()?.parse().ok());
    let limits = length.map_or(Limits::USUAL, Limits::for_archive);
    let chunks = body.into_data_stream().map(|chunk| chunk.map_err(io::Error::other));
    let mut body = SyncIoBridge::new(StreamReader::new(chunks));
    // This future, and with it `waiting`, is dropped when the sender hangs up.
    let waiting = Arc::new(());
    let sender = Arc::downgrade(&waiting);
    blocking(move || {
        let name = name.as_deref().unwrap_or("upload");
        let is_wanted = || sender.strong_count() > 0;
        let stored = state
            .catalog
            .store()
            .and_then(|store| Ok(store.upload(name, &mut body, limits, is_wanted)?));
        // A browser reads no answer until it has sent everything.
        io::copy(&mut body.take(Limits::USUAL.bytes), &mut io::sink()).ok();
        stored.map(|(entry, warnings)| Json(Uploaded { id: entry.id, warnings }))
    })
    .await
}
