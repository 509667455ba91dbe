//! What each RISC did, from device logs and counters.
//!
//! `logs` joins the readers' output into the `site_table`. Each report is computed once from that,
//! serialises as its JSON, and displays as its text.

pub(crate) mod clock;
pub(crate) mod counters;
pub(crate) mod coverage;
pub mod device_log;
pub mod diff;
pub mod export;
mod kernel_times;
pub mod launches;
pub mod lines;
pub mod logs;
mod markers;
pub mod operations;
mod probes;
pub mod signposts;
pub(crate) mod site_table;
pub mod summary;
pub mod zone_index;
pub mod zone_site;
pub mod zones;

pub use coverage::Coverage;
