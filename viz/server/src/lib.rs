//! Serves the viewer: the web app, JSON about the opened reports, and their Chrome traces.
//!
//! ```no_run
//! use ttl_server::{Catalog, Server, Source, Surroundings};
//! use ttl_store::Store;
//!
//! let catalog = Catalog::new(vec![Source::Path("generated".into())], Store::of_user())?;
//! let server = Server::bind(catalog, None, None)?;
//! print!("{}", server.banner(&Surroundings::detect()));
//! server.serve(false)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod access;
mod api;
mod assets;
mod banner;
mod connections;
mod error;
mod failure;
mod preload;
mod reports;
mod routes;
mod trace_stream;

use std::io::{self, BufRead};
use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;

use self::access::Access;
pub use self::banner::Surroundings;
pub use self::error::Error;
pub use self::failure::Failure;
pub use self::reports::{Catalog, Report, Source};

/// The types of the JSON routes for the web app: each file's name and text.
pub fn typescript() -> Result<Vec<(String, String)>, String> {
    api::all().typescript()
}

/// What every request can see.
struct State {
    catalog: Arc<Catalog>,
    access: Access,
}

/// Clears away what killed processes left in the store, and from then on what nobody looks at.
fn keep_house(catalog: &Weak<Catalog>) {
    if let Some(Ok(store)) = catalog.upgrade().as_deref().map(Catalog::store) {
        store.sweep();
    }
    while catalog.upgrade().map(|catalog| catalog.unload_idle(Instant::now())).is_some() {
        std::thread::sleep(Duration::from_secs(10));
    }
}

/// A server that listens, but does not yet answer.
pub struct Server {
    runtime: tokio::runtime::Runtime,
    listener: TcpListener,
    address: SocketAddr,
    state: Arc<State>,
    patience: Duration,
    stop: (mpsc::Sender<()>, mpsc::Receiver<()>),
}

impl Server {
    /// Listens on loopback and on a free port, unless told otherwise.
    pub fn bind(catalog: Catalog, host: Option<&str>, port: Option<u16>) -> Result<Self, Error> {
        let (host, port) =
            (host.unwrap_or("127.0.0.1").trim_matches(['[', ']']), port.unwrap_or(0));
        let listener = TcpListener::bind((host, port)).map_err(|cause| match cause.kind() {
            io::ErrorKind::AddrInUse => Error::PortInUse { port },
            _ => Error::Bind { host: host.to_owned(), port, cause },
        })?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        let state = Arc::new(State {
            catalog: Arc::new(catalog),
            access: Access::new(address.ip().is_loopback())?,
        });
        preload::begin(&state.catalog);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;

        // From now on, so that a signal sent on seeing the banner is not lost.
        let stop = mpsc::channel(1);
        for kind in [SignalKind::interrupt(), SignalKind::terminate()] {
            let mut signal = runtime.block_on(async { signal(kind) })?;
            let stop = stop.0.clone();
            runtime.spawn(async move {
                signal.recv().await;
                stop.send(()).await
            });
        }
        Ok(Self { runtime, listener, address, state, patience: connections::patience()?, stop })
    }

    /// What to tell the user: the URL, and how to reach it from another machine.
    pub fn banner(&self, surroundings: &Surroundings) -> String {
        banner::text(self.address, self.state.access.token(), surroundings)
    }

    /// Answers until SIGINT or SIGTERM, or with `stop_on_enter` until a line comes on stdin.
    pub fn serve(self, stop_on_enter: bool) -> Result<(), Error> {
        let Self { runtime, listener, state, patience, stop: (stop, mut stopped), .. } = self;
        if stop_on_enter {
            std::thread::spawn(move || {
                // A terminal that has gone away is no reason to stop.
                if let Ok(1..) = io::stdin().lock().read_until(b'\n', &mut Vec::new()) {
                    stop.blocking_send(()).ok();
                }
            });
        }
        let catalog = Arc::downgrade(&state.catalog);
        std::thread::spawn(move || keep_house(&catalog));
        let served = runtime.block_on(async {
            let listener = tokio::net::TcpListener::from_std(listener)?;
            tokio::spawn(connections::accept(listener, routes::router(state), patience));
            stopped.recv().await;
            Ok(())
        });
        runtime.shutdown_background();
        served
    }
}
