//! Accepts connections, and drops those that stall. docs/limits.md lists the limits.
//!
//! A request may take as long as it likes, and so may its answer. What is timed is how long the
//! server waits for a client without anything moving.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::time::sleep;
use tokio_io_timeout::TimeoutWriter;
use tower_http::timeout::RequestBodyTimeoutLayer;

use crate::Error;

/// Half of the usual limit on open files. Further clients wait in the system's queue.
const MOST_CONNECTIONS: usize = 512;
/// This limits the address and all headers together.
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
    let router = router.layer(RequestBodyTimeoutLayer::new(patience));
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
        // Reading is not timed here: hyper also reads while an answer is being worked out, to
        // notice a hang-up.
        let mut stream = TimeoutWriter::new(stream);
        stream.set_timeout(Some(patience));
        let routes = TowerToHyperService::new(router.clone());
        let connection = http.serve_connection(TokioIo::new(Box::pin(stream)), routes);
        tokio::spawn(async move {
            // A connection that fails is its client's concern.
            connection.await.ok();
            drop(place);
        });
    }
}
