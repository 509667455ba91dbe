//! Reads what tt-metal and `ttlc` leave on disk, and turns it into reports.

pub mod run;
