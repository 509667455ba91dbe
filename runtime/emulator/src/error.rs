//! What can go wrong. Each message is meant to be shown to the user as it is.

use std::path::{Path, PathBuf};

use ttl_chip::Product;

use crate::Node;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("the emulator has no model of {0}")]
    NotModelled(Product),
    #[error("there is no chip {chip}: the machine has {chips}")]
    NoSuchChip { chip: usize, chips: usize },
    #[error("there is no DRAM bank {bank}: the chip has {banks}")]
    NoSuchBank { bank: u32, banks: u32 },
    #[error("node {node} lies outside the grid of {columns} columns and {rows} rows")]
    NoSuchNode { node: Node, columns: u32, rows: u32 },
    #[error("{bytes} bytes at {address:#x} lie outside {memory}, which ends at {end:#x}")]
    OutsideMemory { memory: &'static str, address: u64, bytes: usize, end: u64 },
    /// The program's description is one that tt-metal would refuse.
    #[error("{0}")]
    InvalidProgram(String),
    /// tt-metal would refuse the kernels too, by an estimate of what its compiler makes of them.
    #[error("{0}")]
    TooMuchCode(String),
    #[error("{kernel} does not compile:\n{diagnostics}")]
    Compile { kernel: String, diagnostics: String },
    /// A kernel did something that would hang a card or corrupt its data.
    #[error("{0}")]
    Fault(String),
    /// No thread can go on. The text says where each waits, and for what.
    #[error("{0}")]
    Deadlock(String),
    #[error("the launch was cancelled")]
    Cancelled,
    /// A site map cannot be read, or counters cannot be written.
    #[error(transparent)]
    RunFile(#[from] ttl_formats::Error),
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: std::io::Error },
}

impl Error {
    /// Names the file that an I/O error is about, for `map_err`.
    pub fn io(path: &Path) -> impl FnOnce(std::io::Error) -> Error + '_ {
        move |source| Error::Io { path: path.to_owned(), source }
    }

    /// Says on which of several chips a kernel failed.
    pub(crate) fn on_chip(self, chip: usize) -> Self {
        match self {
            Error::Fault(text) => Error::Fault(format!("chip {chip}: {text}")),
            Error::Deadlock(text) => Error::Deadlock(format!("chip {chip}: {text}")),
            other => other,
        }
    }
}
