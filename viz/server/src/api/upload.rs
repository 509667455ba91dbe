//! Takes an archive as a request's body, and unpacks it as it comes. The page sends a folder as
//! a tar, so every upload is one request, which either succeeds or leaves nothing.
//!
//! The unpackers read as from a file, so an upload has a thread of its own, which sleeps while the
//! sender pauses. It then holds nothing that another request waits for.

use std::io::{self, Read};

use axum::Json;
use axum::body::{Body, BodyDataStream, Bytes};
use axum::extract::RawQuery;
use axum::http::{HeaderMap, header};
use axum::routing::post;
use serde::{Deserialize, Serialize};
use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tokio_stream::StreamExt;
use ts_rs::TS;
use ttl_analysis::warning::Warning;
use ttl_store::Limits;

use super::Area;
use super::table::parse_query;
use crate::caller::Caller;
use crate::failure::{Answer, Failure};
use crate::turns::{Turn, Work};

#[derive(Deserialize, TS)]
struct Upload {
    name: Option<String>,
}

#[derive(Serialize, TS)]
struct Uploaded {
    /// This is the id of the stored copy.
    id: String,
    /// The ids of its newest run, as `?report=` takes them.
    report: Option<String>,
    warnings: Vec<Warning>,
}

pub(super) fn add(area: &mut Area) {
    area.route::<Upload, Uploaded>("upload", post(upload));
}

async fn upload(
    caller: Caller,
    RawQuery(query): RawQuery,
    headers: HeaderMap,
    body: Body,
) -> Answer<Json<Uploaded>> {
    let Upload { name } = parse_query(&query.unwrap_or_default())?;
    let length = headers.get(header::CONTENT_LENGTH).and_then(|n| n.to_str().ok()?.parse().ok());
    let (catalog, runtime) = (caller.catalog.clone(), Handle::current());
    let limits = length.map_or(catalog.limits(), |packed| catalog.limits().for_archive(packed));
    let (chunks, chunk) = (body.into_data_stream(), Bytes::new());
    let mut body = Arriving { caller, runtime, chunks, chunk, turn: None };
    // This future, and with it `answer`, is dropped when the sender hangs up.
    let (sender, answer) = oneshot::channel();
    let receive = move || {
        let name = name.as_deref().unwrap_or("upload");
        let stored = catalog.store().and_then(|store| {
            let claim = catalog.tenant().map(|tenant| tenant.store.claim(tenant.owner));
            Ok(store.upload(name, &mut body, limits, claim, || !sender.is_closed())?)
        });
        let uploaded = stored.map(|(entry, warnings)| {
            let report = catalog.newest_of(&entry.id);
            Json(Uploaded { id: entry.id, report, warnings })
        });
        // A browser reads no answer until it has sent everything.
        io::copy(&mut body.take(Limits::USUAL.bytes), &mut io::sink()).ok();
        sender.send(uploaded).ok();
    };
    std::thread::Builder::new().spawn(receive).map_err(Failure::internal)?;
    answer.await.map_err(Failure::internal)?
}

/// A body that gives up its turn whenever it has to wait for the sender.
struct Arriving {
    caller: Caller,
    runtime: Handle,
    chunks: BodyDataStream,
    chunk: Bytes,
    turn: Option<Turn>,
}

impl Read for Arriving {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.is_empty() {
            self.turn = None;
            let next = self.runtime.block_on(self.chunks.next());
            let next = next.transpose().map_err(io::Error::other)?;
            // A zip is unpacked after its last byte, so the end takes a turn too.
            let turn = self.runtime.block_on(self.caller.turn(Work::Unpacking));
            self.turn = Some(turn.map_err(io::Error::other)?);
            let Some(chunk) = next else { return Ok(0) };
            self.chunk = chunk;
        }
        let length = buffer.len().min(self.chunk.len());
        buffer[..length].copy_from_slice(&self.chunk.split_to(length));
        Ok(length)
    }
}
