//! The reports that a server has open. Requests name one by its id, never by a path.

mod cache;
mod catalog;
mod report;
mod selection;
mod shelf;
mod source;

pub use self::catalog::Catalog;
pub use self::report::Report;
pub(crate) use self::selection::Selection;
pub use self::source::Source;
