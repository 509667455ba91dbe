//! The tables of `db.sqlite`, in every generation, and the text formats inside their cells.
//! `capture` fills the same tables from a graph capture.

pub mod capture;
pub mod database;
pub mod devices;
pub mod graph;
mod graph_limits;
pub mod listings;
pub mod on_demand;
pub mod operations;
pub mod snapshots;
pub mod stack;
mod table_pages;
pub mod tensors;

/// A thread's result. Its panic becomes this thread's.
pub fn join<T>(thread: std::thread::ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
