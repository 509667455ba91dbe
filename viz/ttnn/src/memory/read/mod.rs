//! The tables of `db.sqlite`, in every generation, and the text formats inside their cells.

pub mod database;
pub mod devices;
pub mod find;
pub mod graph;
pub mod on_demand;
pub mod operations;
pub mod snapshots;
pub mod stack;
pub mod tensors;
