//! Replays NoC traces on the model in [`ttl_chip::noc`]: how long their traffic should take, where
//! it crowds, and tt-npe timelines of it. `docs/noc.md` defines every figure.
//!
//! ```no_run
//! use ttl_analysis::kernels::logs::Logs;
//! use ttl_analysis::noc::estimate::{NocReport, Options};
//!
//! let logs = Logs::open("generated/profiler/.logs".as_ref())?;
//! print!("{}", NocReport::new(&logs, &Options::default())?);
//! # Ok::<(), ttl_analysis::Error>(())
//! ```

mod congestion;
mod estimator;
mod hot_links;
mod playback;
mod recording;
mod render;
mod replay;
mod report;
mod stepper;
#[cfg(test)]
mod tests;
mod timeline_files;
mod topology;
mod zones;

pub use congestion::Congestion;
pub use estimator::ArchSource;
pub(super) use estimator::Estimator;
pub use hot_links::{FlowLoad, HotLink, SourceLoad, ZoneLoad};
pub(super) use playback::Playback;
pub use report::{BankUse, DramUse, FabricUse, NocReport, NocUse, Options, TraceEstimate};
pub use timeline_files::{launches, write_timelines};
