//! The reports that a server has open. Requests name one by its id, never by a path.

mod cache;
mod catalog;
mod discover;
mod marks;
mod names;
mod parts;
mod report;
mod selection;
mod shelf;
mod source;

pub use self::catalog::Catalog;
pub(crate) use self::discover::holds_report;
pub(crate) use self::marks::{MARKS, kind_by_name};
pub(crate) use self::names::{id_of, name_of};
pub(crate) use self::parts::Kind;
pub use self::report::Report;
pub(crate) use self::selection::Selection;
pub use self::source::Source;
