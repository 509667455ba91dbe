//! What the writer is told of a program's run.

use serde::Deserialize;
use ttl_chip::LogicalCoord;

use super::{CircularBuffer, Frame, Memory, MemoryConfig, MemoryLayout, TensorId};

/// A call of the program's, once it has returned or raised.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Call {
    pub name: String,
    pub host_seconds: f64,
    pub arguments: Vec<(String, String)>,
    /// The innermost frame comes first.
    pub stack: Vec<Frame>,
    pub inputs: Vec<TensorRecord>,
    pub outputs: Vec<TensorRecord>,
    /// The exception's class and message.
    pub error: Option<(String, String)>,
    /// It would be a program on a card, and the emulator computed it on the host.
    pub computed_on_host: bool,
}

#[derive(Clone, Debug, Deserialize)]
pub struct TensorRecord {
    pub id: TensorId,
    pub shape: Vec<u64>,
    /// This is a name such as `BFLOAT16`.
    pub dtype: String,
    /// `TILE` or `ROW_MAJOR`.
    pub layout: String,
    /// `None` is the host.
    pub place: Option<TensorPlace>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct TensorPlace {
    pub device: u64,
    pub address: u64,
    pub config: MemoryConfig,
}

#[derive(Clone, Debug)]
pub enum Change {
    Allocate(BufferRecord),
    Free {
        device: u64,
        memory: Memory,
        address: u64,
    },
    Program(Program),
    /// Closing a device frees all that is on it.
    Close {
        device: u64,
    },
}

#[derive(Clone, Debug)]
pub struct BufferRecord {
    pub device: u64,
    pub memory: Memory,
    pub address: u64,
    pub layout: MemoryLayout,
    pub pages: u64,
    pub page_size: u64,
    pub bytes_per_bank: u64,
    /// For a buffer in L1, this has each bank's number and core, and how many of the pages it has.
    pub banks: Vec<(u64, LogicalCoord, u64)>,
}

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub name: String,
    pub device: u64,
    pub circular_buffers: Vec<CircularBuffer>,
    /// Each chip, with the global call count of its run. Empty if it did not run.
    pub executions: Vec<(u64, u64)>,
}

#[derive(Clone, Debug)]
pub struct DeviceRecord {
    pub id: u64,
    pub grid: [u64; 2],
    pub l1_size: u64,
    /// What tensors and circular buffers share.
    pub l1: std::ops::Range<u64>,
}
