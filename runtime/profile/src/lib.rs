//! Reads what tt-metal and `ttlc` leave on disk, and turns it into reports.
//!
//! Readers (`device_log`, `noc_trace`, `run`) know formats. `logs` joins their output into the
//! `site_table`, from which each `report` is computed once, and then shown as text or JSON.

mod error;
pub mod limit;
pub mod output;
pub mod run;

#[cfg(feature = "analysis")]
mod clock;
#[cfg(feature = "analysis")]
pub mod device_log;
#[cfg(feature = "export")]
pub mod export;
#[cfg(feature = "analysis")]
pub mod input;
#[cfg(feature = "analysis")]
pub mod logs;
#[cfg(feature = "analysis")]
mod markers;
#[cfg(feature = "analysis")]
pub mod noc_estimate;
#[cfg(feature = "analysis")]
pub mod noc_trace;
#[cfg(feature = "analysis")]
pub mod report;
#[cfg(feature = "analysis")]
pub mod site_table;
#[cfg(feature = "analysis")]
pub mod text;
#[cfg(feature = "analysis")]
pub mod track;
#[cfg(feature = "analysis")]
pub mod warning;
#[cfg(feature = "export")]
pub mod zone_index;
#[cfg(feature = "analysis")]
pub mod zone_site;

pub use error::{Error, Result};
