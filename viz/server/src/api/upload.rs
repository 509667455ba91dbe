//! Takes an archive as a request's body, and unpacks it as it comes. The page sends a folder as
//! a tar, so every upload is one request, which either succeeds or leaves nothing.

use std::io::{self, Read};
use std::sync::Arc;

use axum::Json;
use axum::body::{Body, BodyDataStream, Bytes, HttpBody};
use axum::extract::{RawQuery, State as Shared};
use axum::routing::post;
use serde::{Deserialize, Serialize};
use tokio::runtime::Handle;
use tokio_stream::StreamExt;
use ts_rs::TS;
use ttl_analysis::warning::Warning;

use super::Area;
use super::table::parse_query;
use crate::State;
use crate::failure::{Answer, blocking};
use crate::store::Limits;

#[derive(Deserialize, TS)]
struct Upload {
    name: Option<String>,
}

#[derive(Serialize, TS)]
struct Uploaded {
    /// Of the stored copy.
    id: String,
    warnings: Vec<Warning>,
}

struct BodyReader {
    runtime: Handle,
    chunks: BodyDataStream,
    chunk: Bytes,
}

impl Read for BodyReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.is_empty() {
            match self.runtime.block_on(self.chunks.next()) {
                Some(chunk) => self.chunk = chunk.map_err(io::Error::other)?,
                None => return Ok(0),
            }
        }
        let length = buffer.len().min(self.chunk.len());
        buffer[..length].copy_from_slice(&self.chunk.split_to(length));
        Ok(length)
    }
}

pub(super) fn add(area: &mut Area) {
    area.route::<Upload, Uploaded>("upload", post(upload));
}

async fn upload(
    Shared(state): Shared<Arc<State>>,
    RawQuery(query): RawQuery,
    body: Body,
) -> Answer<Json<Uploaded>> {
    let Upload { name } = parse_query(&query.unwrap_or_default())?;
    let limits = HttpBody::size_hint(&body).exact().map_or(Limits::USUAL, Limits::for_archive);
    let mut body = BodyReader {
        runtime: Handle::current(),
        chunks: body.into_data_stream(),
        chunk: Bytes::new(),
    };
    // This future, and with it `waiting`, is dropped when the sender hangs up.
    let waiting = Arc::new(());
    let sender = Arc::downgrade(&waiting);
    blocking(move || {
        let name = name.as_deref().unwrap_or("upload");
        let is_wanted = || sender.strong_count() > 0;
        let stored = state
            .catalog
            .store()
            .and_then(|store| store.upload(name, &mut body, limits, is_wanted));
        // A browser reads no answer until it has sent everything.
        io::copy(&mut body.take(Limits::USUAL.bytes), &mut io::sink()).ok();
        stored.map(|(entry, warnings)| Json(Uploaded { id: entry.id, warnings }))
    })
    .await
}
