//! The reports. Each is computed once from a [`crate::logs::Logs`], serialises as its JSON, and
//! displays as its text.

pub(crate) mod coverage;
pub mod diff;
mod kernel_times;
pub mod launches;
pub mod lines;
pub mod probes;
pub mod signposts;
pub mod summary;
pub mod zones;

pub use coverage::Coverage;
