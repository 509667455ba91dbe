//! Traffic on the NoC: the events of a `trace`, the `estimate` of how long they take, and the
//! `timeline` that shows either that estimate or tt-npe's.

pub mod estimate;
mod json;
pub(crate) mod load;
mod pool;
pub mod timeline;
pub mod trace;
