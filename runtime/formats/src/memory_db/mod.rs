//! TT-NN's memory report, `db.sqlite`: a writer, and the types that it shares with the reader.

mod cores;
mod graph;
mod memory_config;
mod records;
mod writer;

use std::fmt;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_chip::{Bytes, LogicalCoord};

pub use self::cores::{CoreRange, CoreSet};
pub use self::memory_config::{Memory, MemoryConfig, MemoryLayout, ShardSpec};
pub use self::records::{
    BufferRecord, Call, Change, DeviceRecord, Program, TensorPlace, TensorRecord,
};
pub use self::writer::Writer;

pub const FILE_NAME: &str = "db.sqlite";
/// The newest schema known, as major and minor.
pub const SCHEMA: (u64, u64) = (3, 5);
/// Only the emulator writes the metadata under these keys.
pub const WRITER_KEY: &str = "written_by";
pub const WRITER: &str = "ttl-tools emulator";
pub const PERFORMANCE_KEY: &str = "performance_report";

pub type OperationId = u64;
pub type TensorId = u64;

/// A frame of a Python stack trace.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
pub struct Frame {
    pub file: String,
    pub line: u64,
    pub function: String,
    /// The line's text, if Python could find it.
    pub code: String,
}

/// The file's name without its folders, and the line.
impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file.rsplit('/').next().unwrap_or_default(), self.line)
    }
}

/// A program holds these at the bottom of L1, on the cores that it runs on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct CircularBuffer {
    pub chip: u64,
    pub address: Option<u64>,
    /// It takes this much on each of its cores.
    pub bytes: Bytes,
    /// Empty if unreadable; it is then taken to be on every core.
    pub cores: CoreSet,
    /// `globally_allocated`: it is a tensor's memory, and takes none of its own.
    pub aliases_tensor: bool,
}

impl CircularBuffer {
    pub fn lies_on(&self, core: LogicalCoord) -> bool {
        self.cores.0.is_empty() || self.cores.contains(core)
    }
}
