//! The code behind `ttlc` and `ttl-trace`.

mod completions;
#[cfg(feature = "compiler")]
mod host;
pub mod trace;
#[cfg(feature = "compiler")]
pub mod ttlc;
