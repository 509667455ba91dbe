//! The ops CSV (`ops_perf_results_*.csv`): a row for each op on each chip.
//!
//! An [`OpsTable`] holds the rows. [`report`] and [`diff`] analyse them, and [`explore`]
//! filters and groups a report for the viewer.
//!
//! ```no_run
//! use ttl_analysis::ops::report::{OpsReport, Options};
//!
//! let table = ttl_analysis::Run::open("generated/profiler/reports")?.ops()?;
//! println!("{}", OpsReport::new(&table, &Options::default()));
//! # Ok::<(), ttl_analysis::Error>(())
//! ```

mod cache_hits;
pub mod cause;
mod columns;
mod decode;
pub mod diff;
pub mod explore;
mod figures;
mod measure;
mod passes;
mod program_cache;
mod raw_logs;
mod read;
mod regions;
pub mod report;
mod table;
mod traced;

pub use columns::{COLUMNS, Column, OpRow};
pub use measure::{Measure, OpCodeChange};
pub use passes::{Pass, PassKind, Recompiled};
pub use program_cache::{CacheCounts, ProgramCache};
pub(crate) use read::is_ops_csv;
pub use regions::Region;
pub use table::OpsTable;
pub use ttl_formats::ops_csv::{OpKind, Row, Tensor, Text};
