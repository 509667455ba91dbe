//! Serves the viewer: the web app, JSON about the opened reports, and their Chrome traces.
//!
//! ```no_run
//! use ttl_server::{Address, Catalog, Reports, Server, Source, Surroundings};
//! use ttl_store::Store;
//!
//! let catalog = Catalog::new(vec![Source::Path("generated".into())], Store::of_user())?;
//! let server = Server::bind(Reports::personal(catalog), Address::default())?;
//! print!("{}", server.banner(&Surroundings::detect()));
//! server.serve(false)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod access;
mod address;
mod api;
mod assets;
mod banner;
mod caller;
mod connections;
mod discretion;
mod error;
mod failure;
mod page_file;
mod preload;
mod reports;
mod routes;
mod trace_stream;
mod turns;
mod visitor;

use std::io::{self, BufRead};
use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, Weak};
use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;

use self::access::Access;
pub use self::address::{Address, BasePath};
pub use self::banner::Surroundings;
pub use self::error::Error;
pub use self::failure::Failure;
pub use self::page_file::{Heading, Page, PageFile, PageSource};
pub use self::reports::{Catalog, Hosting, Report, Reports, Source};
use self::turns::Turns;

/// The types of the JSON routes for the web app: each file's name and text.
pub fn typescript() -> Result<Vec<(String, String)>, String> {
    api::all().typescript()
}

/// What every request can see.
struct State {
    reports: Reports,
    access: Access,
    base_path: BasePath,
    turns: Turns,
}

/// Clears away what killed processes left in the store, and from then on what nobody looks at.
fn keep_house(state: &Weak<State>) {
    if let Some(Reports::Personal(catalog)) = state.upgrade().as_deref().map(|it| &it.reports)
        && let Ok(store) = catalog.store()
    {
        store.sweep();
    }
    while state.upgrade().map(|state| state.reports.keep_house()).is_some() {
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
    places: usize,
    stop: (mpsc::Sender<()>, mpsc::Receiver<()>),
}

impl Server {
    pub fn bind(reports: Reports, address: Address) -> Result<Self, Error> {
        let Address { host, port, base_path, allowed_hosts } = address;
        let (host, port) =
            (host.as_deref().unwrap_or("127.0.0.1").trim_matches(['[', ']']), port.unwrap_or(0));
        let listener = TcpListener::bind((host, port)).map_err(|cause| match cause.kind() {
            io::ErrorKind::AddrInUse => Error::PortInUse { port },
            _ => Error::Bind { host: host.to_owned(), port, cause },
        })?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        let needs_token = reports.hosted_store().is_none();
        let access = Access::new(needs_token, address.ip().is_loopback(), allowed_hosts)?;
        if let Reports::Personal(catalog) = &reports {
            preload::begin(catalog);
        }
        let state = Arc::new(State { reports, access, base_path, turns: Turns::new() });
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
        let (patience, places) = (connections::patience()?, connections::places()?);
        Ok(Self { runtime, listener, address, state, patience, places, stop })
    }

    /// What to tell the user: the URL, and how to reach it from another machine.
    pub fn banner(&self, surroundings: &Surroundings) -> String {
        let query = self.state.access.token().map(|token| format!("?token={token}"));
        let page = format!("{}/{}", self.state.base_path.as_str(), query.unwrap_or_default());
        match self.state.reports.hosted_store() {
            Some(store) => banner::hosted(self.address, &page, store, surroundings),
            None => banner::text(self.address, &page, surroundings),
        }
    }

    /// Answers until SIGINT or SIGTERM, or with `stop_on_enter` until a line comes on stdin.
    pub fn serve(self, stop_on_enter: bool) -> Result<(), Error> {
        let Self { runtime, listener, state, patience, places, stop: (stop, mut stopped), .. } =
            self;
        if stop_on_enter {
            std::thread::spawn(move || {
                // A terminal that has gone away is no reason to stop.
                if let Ok(1..) = io::stdin().lock().read_until(b'\n', &mut Vec::new()) {
                    stop.blocking_send(()).ok();
                }
            });
        }
        let house = Arc::downgrade(&state);
        std::thread::spawn(move || keep_house(&house));
        let served = runtime.block_on(async {
            let listener = tokio::net::TcpListener::from_std(listener)?;
            tokio::spawn(connections::accept(listener, routes::router(state), patience, places));
            stopped.recv().await;
            Ok(())
        });
        runtime.shutdown_background();
        served
    }
}
