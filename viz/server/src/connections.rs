//! Accepts connections, and drops those that stall. docs/limits.md lists the limits.
//!
//! A request may take as long as it likes, and so may its answer. What is timed is how long the
//! server waits for a client without anything moving.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use axum::{BoxError, Router};
use hyper::Request;
use hyper::body::{Body, Bytes, Frame, Incoming, SizeHint};
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{Sleep, sleep};

use crate::Error;

/// Half of the usual limit on open files. Further clients wait in the system's queue.
const MOST_CONNECTIONS: usize = 512;
/// The address and all headers together.
const MOST_HEAD_BYTES: usize = 64 << 10;
const PATIENCE_VARIABLE: &str = "TTL_CLIENT_TIMEOUT";
const PATIENCE: Duration = Duration::from_secs(30);
const MOST_PATIENCE_SECONDS: f64 = 86_400.0;
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(100);

/// How long a client may stall.
pub(crate) fn patience() -> Result<Duration, Error> {
    let Some(text) = std::env::var_os(PATIENCE_VARIABLE) else { return Ok(PATIENCE) };
    let text = text.to_string_lossy().into_owned();
    match text.parse() {
        Ok(seconds) if seconds > 0.0 && seconds <= MOST_PATIENCE_SECONDS => {
            Ok(Duration::from_secs_f64(seconds))
        }
        _ => Err(Error::Timeout { variable: PATIENCE_VARIABLE, text }),
    }
}

pub(crate) async fn accept(listener: TcpListener, router: Router, patience: Duration) {
    let places = Arc::new(Semaphore::new(MOST_CONNECTIONS));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(patience).max_header_size(MOST_HEAD_BYTES);
    while let Ok(place) = places.clone().acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            // Out of file descriptors, say, until another connection ends.
            sleep(PAUSE_AFTER_FAILURE).await;
            continue;
        };
        stream.set_nodelay(true).ok();
        let routes = TowerToHyperService::new(router.clone());
        let service = service_fn(move |request: Request<Incoming>| {
            routes.call(request.map(|body| Watched::new(body, patience)))
        });
        let connection =
            http.serve_connection(TokioIo::new(Watched::new(stream, patience)), service);
        tokio::spawn(async move {
            // A connection that fails is its client's concern.
            connection.await.ok();
            drop(place);
        });
    }
}

/// A request's body that fails if it stops coming, or a socket that fails if it stops being read.
struct Watched<T> {
    inner: T,
    patience: Duration,
    /// Runs from when the client first kept the server waiting.
    timer: Option<Pin<Box<Sleep>>>,
}

impl<T: Unpin> Watched<T> {
    fn new(inner: T, patience: Duration) -> Self {
        Self { inner, patience, timer: None }
    }

    fn poll<R>(
        &mut self,
        context: &mut Context<'_>,
        step: impl FnOnce(Pin<&mut T>, &mut Context<'_>) -> Poll<R>,
    ) -> Poll<io::Result<R>> {
        if let Poll::Ready(outcome) = step(Pin::new(&mut self.inner), context) {
            self.timer = None;
            return Poll::Ready(Ok(outcome));
        }
        let timer = self.timer.get_or_insert_with(|| Box::pin(sleep(self.patience)));
        ready!(timer.as_mut().poll(context));
        let cause = format!("the connection stalled for {} s", self.patience.as_secs_f64());
        Poll::Ready(Err(io::Error::new(io::ErrorKind::TimedOut, cause)))
    }
}

impl Body for Watched<Incoming> {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        self.get_mut().poll(context, Incoming::poll_frame).map(|outcome| match outcome {
            Ok(frame) => frame.map(|frame| Ok(frame?)),
            Err(stalled) => Some(Err(stalled.into())),
        })
    }

    fn is_end_stream(&self) -> bool {
        self.inner.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.inner.size_hint()
    }
}

/// Not timed: hyper also reads while an answer is being worked out, to notice a hang-up.
impl AsyncRead for Watched<TcpStream> {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.get_mut().inner).poll_read(context, buffer)
    }
}

impl AsyncWrite for Watched<TcpStream> {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        parts: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let written = self
            .get_mut()
            .poll(context, |stream, context| stream.poll_write_vectored(context, parts));
        written.map(Result::flatten)
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.get_mut().inner).poll_flush(context)
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.get_mut().inner).poll_shutdown(context)
    }
}
