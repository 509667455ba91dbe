//! Accepts connections, and drops those that stall. docs/limits.md lists the limits.
//!
//! A request may take as long as it likes, and so may its answer. What is timed is how long the
//! server waits for a client without anything moving. A client that trickles outlasts that, so when
//! all places are taken, the connection that has got nowhere for longest makes room for the new one.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::Router;
use hyper::Request;
use hyper::body::{Body, Incoming};
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;
use tokio::time::sleep;
use tokio_io_timeout::TimeoutWriter;
use tokio_util::io::{InspectReader, InspectWriter};
use tower_http::timeout::RequestBodyTimeoutLayer;

use crate::Error;
use crate::reports::lock;

const MOST_CONNECTIONS: u64 = 1024;
/// An upload holds up to four open files, and as many again are left for reading reports.
const FILES_A_CONNECTION: u64 = 8;
/// A connection has got somewhere when this many more bytes have moved.
const STRIDE: usize = 64 << 10;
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

/// How many connections there may be, once the limit on open files is raised as far as it may be.
pub(crate) fn places() -> Result<usize, Error> {
    let files = rlimit::increase_nofile_limit(MOST_CONNECTIONS * FILES_A_CONNECTION)?;
    Ok((files / FILES_A_CONNECTION).clamp(1, MOST_CONNECTIONS) as usize)
}

struct Pace {
    /// It is the server that keeps the client waiting.
    is_served: bool,
    last_stride: Instant,
    bytes: usize,
}

impl Pace {
    fn new(is_served: bool) -> Self {
        Self { is_served, last_stride: Instant::now(), bytes: 0 }
    }

    fn counter(pace: &Arc<Mutex<Self>>) -> impl FnMut(&[u8]) + use<> {
        let pace = pace.clone();
        move |moved| {
            let mut pace = lock(&pace);
            pace.bytes += moved.len();
            if pace.bytes >= STRIDE {
                *pace = Self::new(pace.is_served);
            }
        }
    }
}

struct Open {
    pace: Arc<Mutex<Pace>>,
    task: JoinHandle<()>,
}

fn make_room(open: &mut Vec<Open>, places: usize) {
    open.retain(|connection| !connection.task.is_finished());
    let claim_to_stay = |&at: &usize| {
        let pace = lock(&open[at].pace);
        (pace.is_served, pace.last_stride)
    };
    if open.len() >= places
        && let Some(slowest) = (0..open.len()).min_by_key(claim_to_stay)
    {
        open.swap_remove(slowest).task.abort();
    }
}

pub(crate) async fn accept(
    listener: TcpListener,
    router: Router,
    patience: Duration,
    places: usize,
) {
    let routes = TowerToHyperService::new(router.layer(RequestBodyTimeoutLayer::new(patience)));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(patience).max_header_size(MOST_HEAD_BYTES);
    let mut open = Vec::new();
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // Out of file descriptors, say, until another connection ends.
            sleep(PAUSE_AFTER_FAILURE).await;
            continue;
        };
        make_room(&mut open, places);
        stream.set_nodelay(true).ok();
        // Reading is not timed here: hyper also reads while an answer is being worked out, to
        // notice a hang-up.
        let mut stream = TimeoutWriter::new(stream);
        stream.set_timeout(Some(patience));
        let pace = Arc::new(Mutex::new(Pace::new(false)));
        let stream = InspectReader::new(stream, Pace::counter(&pace));
        let stream = InspectWriter::new(stream, Pace::counter(&pace));
        let (routes, watched) = (routes.clone(), pace.clone());
        let service = service_fn(move |request: Request<Incoming>| {
            *lock(&watched) = Pace::new(request.body().is_end_stream());
            let (response, watched) = (routes.call(request), watched.clone());
            async move {
                let response = response.await;
                *lock(&watched) = Pace::new(false);
                response
            }
        });
        let connection = http.serve_connection(TokioIo::new(Box::pin(stream)), service);
        // A connection that fails is its client's concern.
        open.push(Open { pace, task: tokio::spawn(async move { drop(connection.await) }) });
        // So that a flood of new connections does not keep the open ones from being read.
        tokio::task::yield_now().await;
    }
}
