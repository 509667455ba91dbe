//! Why a report could not be read or written.

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file that is missing, unreadable or malformed.
    #[error(transparent)]
    File(#[from] ttl_profile::Error),
}
