//! Writes logs out for other tools: Chrome JSON and Perfetto protobuf for timelines, and Parquet
//! for queries.
//!
//! ```no_run
//! use ttl_analysis::kernels::export::{Format, TimelineExport};
//! use ttl_analysis::kernels::logs::Logs;
//!
//! let logs = Logs::open("generated/profiler/.logs".as_ref())?;
//! let mut trace = Vec::new();
//! TimelineExport::survey(&logs)?.write(Format::Chrome, &mut trace, "trace.json".as_ref())?;
//! # Ok::<(), ttl_analysis::Error>(())
//! ```

mod background;
mod bandwidth;
mod chrome;
pub(crate) mod labels;
mod parquet_table;
mod perfetto;
mod survey;
mod tables;
mod timeline;

pub use tables::{Tables, write_parquet};
pub use timeline::{Format, TimelineExport};
