//! Reads what tt-metal, TT-NN and `ttlc` leave on disk, and answers questions about it.

mod align;
pub mod cluster;
pub mod find;
pub mod input;
pub mod kernels;
pub mod listing;
pub mod memory;
pub mod noc;
pub mod ops;
pub mod run;
mod table;
pub mod text;
pub mod track;
pub mod warning;

pub use ttl_formats::{Error, Result};

pub use self::find::Part;
pub use self::run::Run;
