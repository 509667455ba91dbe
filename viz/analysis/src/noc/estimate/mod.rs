//! Replays NoC traces on the model in [`ttl_chip::noc`]: how long their traffic should take, where
//! it crowds, and tt-npe timelines of it. `docs/noc-model.md` defines every figure.
//!
//! ```no_run
//! use ttl_analysis::kernels::logs::Logs;
//! use ttl_analysis::noc::estimate::{Estimator, NocReport, Options, Timeline, launches};
//!
//! let logs = Logs::open("generated/profiler/.logs".as_ref())?;
//! print!("{}", NocReport::new(&logs, &Options::default())?);
//!
//! let estimator = Estimator::new(&logs, None)?;
//! let first: Result<Vec<_>, _> = launches(logs.traces())[0].iter().map(|trace| estimator.replay(trace)).collect();
//! let timeline = Timeline::new(first?, estimator.topology(), None)?;
//! for step in timeline.steps() {
//!     println!("{:?}: {} transfers", step.start_cycle, step.active_transfers.len());
//! }
//! # Ok::<(), ttl_analysis::Error>(())
//! ```

mod congestion;
mod estimator;
mod hot_links;
mod recording;
mod render;
mod replay;
mod report;
#[cfg(test)]
mod tests;
mod timeline;
mod timeline_files;
mod timeline_json;
mod topology;
mod zones;

pub use congestion::Congestion;
pub use estimator::{ArchSource, Estimator};
pub use hot_links::{FlowLoad, HotLink, SourceLoad, ZoneLoad};
pub use replay::Replay;
pub use report::{BankUse, DramUse, FabricUse, NocReport, NocUse, Options, TraceEstimate};
pub use timeline::{LinkLoad, Step, Timeline};
pub use timeline_files::{launches, write_timelines};
pub use topology::Topology;
