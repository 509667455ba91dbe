//! The reports that a server has open. Requests name one by its id, never by a path.

mod cache;
mod catalog;
mod parts;
mod report;
mod selection;

pub use self::catalog::Catalog;
pub(crate) use self::parts::Kind;
pub use self::report::Report;
pub(crate) use self::selection::Selection;
