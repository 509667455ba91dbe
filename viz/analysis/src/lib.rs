//! Reads what tt-metal, TT-NN and `ttlc` leave on disk, and answers questions about it.
//!
//! [`Run`] is the way in. It finds a run's files, joins them, and keeps each answer. It knows no
//! HTTP and no terminal: a report serialises as its JSON, and displays as its text.
//!
//! This program, `examples/slowest.rs`, goes from a folder to the line that is worth changing.
//!
//! ```no_run
#![doc = include_str!("../examples/slowest.rs")]
//! ```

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
mod spill;
mod table;
pub mod text;
pub mod track;
pub mod tuning;
pub mod warning;
mod words;

pub use ttl_formats::{Error, Result};

pub use self::find::Part;
pub use self::run::Run;
