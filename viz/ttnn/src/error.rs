//! Why a report could not be read or written.

use std::path::PathBuf;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file that is missing, unreadable or malformed.
    #[error(transparent)]
    File(#[from] ttl_profile::Error),

    #[error("{path} is locked by a program that is writing to it; let that finish, and try again")]
    Locked { path: PathBuf },

    #[error("{path} is cut off: it has {length} of its {expected} bytes; copy or record it again")]
    CutOff { path: PathBuf, length: u64, expected: u64 },

    #[error(
        "{path} was left half written by a program that was stopped; open a copy of it and its \
         -journal file once with sqlite3 to undo the last write, or record it again"
    )]
    HalfWritten { path: PathBuf },

    #[error("{path} is damaged ({cause}); copy or record it again")]
    Damaged { path: PathBuf, cause: String },

    #[error("{path} is not a TT-NN memory report: {why}")]
    NotAMemoryReport { path: PathBuf, why: String },

    #[error(
        "{path} has the newer schema version {found}, and this release reads up to {known}; \
         upgrade ttl-tools to read it"
    )]
    NewerSchema { path: PathBuf, found: String, known: String },

    /// Names the file and the cause.
    #[error("{0}")]
    BadCluster(String),

    #[error("{path} has no rank {rank}, only {known}")]
    NoSuchRank { path: PathBuf, rank: u64, known: String },

    #[error("{path} has no operation {id}; {known}")]
    NoSuchOperation { path: PathBuf, id: u64, known: String },
}
