//! Streams a trace from the files to a client, so that no trace is ever held in memory.

use std::io::{self, Write};
use std::sync::Arc;

use axum::body::{Body, Bytes};
use tokio::sync::mpsc;
use tokio_stream::StreamExt;
use tokio_stream::wrappers::ReceiverStream;
use ttl_analysis::kernels::export::{Format, TimelineExport};
use ttl_analysis::kernels::logs::Logs;

use crate::turns::Turn;

const CHUNKS_AHEAD: usize = 8;

struct ChannelWriter(mpsc::Sender<io::Result<Bytes>>);

impl Write for ChannelWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let sent = self.0.blocking_send(Ok(Bytes::copy_from_slice(bytes)));
        sent.map(|()| bytes.len()).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Waits for the first bytes, so that logs which cannot be read give an error and not a trace.
pub(crate) async fn start(logs: Arc<Logs>, format: Format, turn: Turn) -> io::Result<Body> {
    let (sender, mut chunks) = mpsc::channel(CHUNKS_AHEAD);
    tokio::task::spawn_blocking(move || {
        let _turn = turn;
        let out = ChannelWriter(sender.clone());
        let write = |timeline: TimelineExport| timeline.write(format, out, "the response".as_ref());
        if let Err(error) = TimelineExport::survey(&logs).and_then(write) {
            sender.blocking_send(Err(io::Error::other(error))).ok();
        }
    });
    let first = chunks.recv().await.unwrap_or_else(|| Err(io::ErrorKind::UnexpectedEof.into()))?;
    Ok(Body::from_stream(tokio_stream::once(Ok(first)).chain(ReceiverStream::new(chunks))))
}
