//! The reports that a server has open. Requests name one by its id, never by a path.

mod catalog;
mod history;
mod hosting;
mod order;
mod partners;
mod report;
mod selection;
mod shelf;
mod source;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use self::catalog::Catalog;
pub(crate) use self::catalog::JOINER;
pub use self::hosting::{Hosting, Reports};
pub use self::report::Report;
pub(crate) use self::selection::Selection;
pub use self::source::Source;

/// A panic in one request must not fail the later ones.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
