//! Reads what tt-metal and `ttlc` leave on disk, and turns it into reports.

mod error;
pub mod run;

#[cfg(feature = "analysis")]
pub mod input;
#[cfg(feature = "analysis")]
pub mod noc_trace;
#[cfg(feature = "analysis")]
pub mod track;
#[cfg(feature = "analysis")]
pub mod warning;

pub use error::{Error, Result};
