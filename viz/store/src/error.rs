//! Why something could not be stored, listed or synced. Each message is for the user as it is.

use std::path::PathBuf;
use std::{fmt, io};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A name, a host or a path that the user gave cannot be used.
    #[error("{0}")]
    Invalid(String),

    #[error("{0}")]
    Absent(String),

    /// What arrived is damaged, or is no report.
    #[error("{0}")]
    Unusable(String),

    #[error("{0}")]
    TooLarge(String),

    /// A hosted server has reached its quota for all visitors.
    #[error("{0}")]
    Full(String),

    /// The other machine could not be reached, or refused.
    #[error("{0}")]
    Ssh(String),

    #[error("the {0} was cancelled")]
    Cancelled(&'static str),

    #[error(
        "cannot write {path}: {cause}. Make room there, or set XDG_DATA_HOME to another folder"
    )]
    Write { path: PathBuf, cause: io::Error },

    /// One of the store's own files cannot be read.
    #[error(transparent)]
    Read(#[from] ttl_formats::Error),

    /// This machine is short of something that is always expected to be there.
    #[error("{0}")]
    System(String),
}

impl Error {
    /// Whether a file of the store is unreadable for good. One of a later release is not.
    pub(crate) fn is_damage(&self) -> bool {
        use ttl_formats::Error::{Inconsistent, Malformed};
        matches!(self, Self::Read(Malformed { .. } | Inconsistent { .. }))
    }

    pub(crate) fn system(cause: impl fmt::Display) -> Self {
        Self::System(cause.to_string())
    }
}
