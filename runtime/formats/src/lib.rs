//! The files that `ttlc` keeps beside tt-metal's in a logs folder, and TT-NN's [`memory_db`].
//!
//! ```text
//! .ttlc-run                      Claim
//! launches.jsonl                 a Launch a line
//! kernels/<folder>/<thread>.cpp
//! kernels/<folder>/launch.json   LaunchPlan
//! kernels/<folder>/site_map.json SiteMap
//! counters/<name>.json           Counters, for one launch on one chip
//! counters/<name>.timeline       their zones and critical path, from the emulator
//! ```

pub mod claim;
pub mod counters;
mod error;
mod inside;
pub mod insight;
pub mod launch;
pub mod launch_plan;
pub mod limit;
pub mod memory_db;
pub mod ops_csv;
pub mod output;
pub mod race;
pub mod scratch;
pub mod sheet;
pub mod site_map;
mod stored;
pub mod timeline;
pub mod zone_id;

pub use error::{Error, Result, json_cause};
pub use inside::inside;
pub use stored::{Launches, Stored};
