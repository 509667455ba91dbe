//! The code behind `ttlc` and `ttl-trace`.

pub mod trace;
