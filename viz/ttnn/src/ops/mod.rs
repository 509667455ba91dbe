//! The ops CSV (`ops_perf_results_*.csv`): a row for each op on each chip.
//!
//! ```no_run
//! let table = ttl_ttnn::ops::OpsTable::open("generated/profiler/reports".as_ref())?;
//! for row in &table.rows {
//!     println!("{} took {:?} ns", row.op_code, row.kernel_ns);
//! }
//! # Ok::<(), ttl_ttnn::Error>(())
//! ```

mod cell;
mod columns;
mod decode;
mod find;
mod header;
mod read;
mod row;
mod sheet;
mod table;
mod tensor;
mod write;

pub use find::is_at;
pub use row::{OpKind, Row, Text};
pub use table::OpsTable;
pub use tensor::Tensor;
pub use write::write;
