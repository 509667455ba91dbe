//! Why a file could not be read or written.

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {path}: {cause}")]
    Read { path: PathBuf, cause: io::Error },

    #[error("cannot write {path}: {cause}")]
    Write { path: PathBuf, cause: io::Error },

    #[error("{path}:{line}: expected {expected}, but {found}")]
    Malformed { path: PathBuf, line: u64, expected: String, found: String },

    #[error(
        "{path} has format version {found}, but this release reads up to version {supported}; \
         upgrade ttl-tools to read it"
    )]
    NewerVersion { path: PathBuf, found: u64, supported: u32 },

    #[error("{path} is damaged: {problem}; run the program again to rewrite it")]
    Inconsistent { path: PathBuf, problem: String },

    #[error("{path} does not exist. {remedy}")]
    NotFound { path: PathBuf, remedy: &'static str },

    #[error("{path} holds no {wanted}. {remedy}")]
    Missing { path: PathBuf, wanted: &'static str, remedy: String },

    #[error("{path} leads out of {folder}, and is not read; put the file itself there")]
    Outside { path: PathBuf, folder: PathBuf },

    #[error("cannot estimate {path}: {problem}")]
    CannotEstimate { path: PathBuf, problem: String },

    #[error("{path} is a file that is being read; choose another place for the output")]
    WouldOverwriteInput { path: PathBuf },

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

    /// The run lacks what was asked of it.
    #[error("{0}")]
    Absent(String),

    /// Names the file and the cause.
    #[error("{0}")]
    BadCluster(String),

    /// The arguments of a question contradict each other, or leave out what it needs.
    #[error("{0}")]
    BadQuestion(&'static str),

    #[error("{path} has no rank {rank}, only {known}")]
    NoSuchRank { path: PathBuf, rank: u64, known: String },

    #[error("{path} has no operation {id}; {known}")]
    NoSuchOperation { path: PathBuf, id: u64, known: String },
}

impl Error {
    /// Gives `map_err` the error of a read of `path`.
    pub fn reading(path: &Path) -> impl Fn(io::Error) -> Self {
        |cause| Self::Read { path: path.to_owned(), cause }
    }

    /// Gives `map_err` the error of a write to `path`.
    pub fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        |cause| Self::Write { path: path.to_owned(), cause }
    }

    /// Whether output went into a pipe whose reader, such as `head`, had seen enough.
    pub fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Write { cause, .. } if cause.kind() == io::ErrorKind::BrokenPipe)
    }

    /// `found` is a clause that follows "but".
    pub fn malformed(
        path: &Path,
        line: u64,
        expected: impl Into<String>,
        found: impl Into<String>,
    ) -> Self {
        Self::Malformed {
            path: path.to_owned(),
            line,
            expected: expected.into(),
            found: found.into(),
        }
    }
}

/// serde_json's message without its position, which counts from the slice that it was given.
pub fn json_cause(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
    format!("the JSON has a fault: {cause}")
}
