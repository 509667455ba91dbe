//! The code behind `ttlc` and `ttl-trace`.

#[cfg(feature = "compiler")]
mod host;
pub mod trace;
#[cfg(feature = "compiler")]
pub mod ttlc;
