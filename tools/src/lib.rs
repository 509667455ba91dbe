//! The code behind `ttlc` and `ttl-trace`.

mod completions;
#[cfg(feature = "compiler")]
mod host;
mod mcp;
pub mod trace;
#[cfg(feature = "compiler")]
pub mod ttlc;
