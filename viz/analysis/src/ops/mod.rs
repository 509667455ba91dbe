//! The ops CSV (`ops_perf_results_*.csv`): a row for each op on each chip.
//!
//! An [`OpsTable`] holds the rows. [`report`] and [`diff`] analyse them, [`explore`] filters
//! and groups a report for the viewer, and [`write()`] writes them.
//!
//! ```no_run
//! use ttl_analysis::ops::OpsTable;
//! use ttl_analysis::ops::report::{OpsReport, Options};
//!
//! let table = OpsTable::open("generated/profiler/reports".as_ref())?;
//! println!("{}", OpsReport::new(&table, &Options::default()));
//! # Ok::<(), ttl_analysis::Error>(())
//! ```

mod cache_hits;
mod cell;
mod columns;
mod decode;
pub mod diff;
pub mod explore;
mod figures;
mod header;
mod read;
pub mod report;
mod row;
mod sheet;
mod table;
mod tensor;
mod write;

pub(crate) use read::is_ops_csv;
pub use row::{OpKind, Row, Text};
pub use table::OpsTable;
pub use tensor::Tensor;
pub use write::write;
