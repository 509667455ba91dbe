//! What a `ttnn` call can be refused for.

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The arguments do not go together. Python puts the function's name before the text.
    #[error("{0}")]
    Invalid(String),
    #[error("the tensor has been deallocated")]
    Deallocated,
    #[error("the device has been closed")]
    Closed,
    /// These are tt-metal's words, which people and tools search for.
    #[error(
        "Out of Memory: Not enough space to allocate {bytes} B {memory} buffer across {banks} \
         banks, where each bank needs to store {per_bank} B, but bank size is {bank_size} B \
         (allocated: {} B, free: {free} B, largest free block: {largest_free} B)",
        bank_size - free
    )]
    OutOfMemory {
        memory: &'static str,
        bytes: u64,
        banks: u64,
        per_bank: u64,
        bank_size: u64,
        free: u64,
        largest_free: u64,
    },
    #[error(transparent)]
    Machine(#[from] crate::Error),
}

/// Returns [`Error::Invalid`] with a formatted message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::stand_in::Error::Invalid(format!($($message)+)));
        }
    };
}
pub(crate) use require;
