//! The code behind `ttlc` and `ttl-trace`.
