//! What each core holds when an operation's L1 is fullest.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_chip::{Bytes, LogicalCoord};

use crate::Result;
use crate::memory::brief::{self, Excerpt};
use crate::memory::buffer::BufferId;
use crate::memory::placement::{CoreUsage, Piece};
use crate::memory::{CircularBuffer, Memory, MemoryReport, Operation, OperationId, TensorId};

/// This is several times what any chip has.
const MOST_CORES: usize = 1024;
const MOST_PIECES: usize = 200;

#[derive(Debug, Default, Deserialize, TS)]
pub struct CoresQuery {
    pub id: OperationId,
    pub device: Option<u64>,
    #[serde(default)]
    pub followed: Vec<BufferId>,
    /// The core whose contents to list. Without one, the first of the fullest.
    pub x: Option<u16>,
    pub y: Option<u16>,
}

#[derive(Debug, Serialize, TS)]
pub struct Cores {
    pub cores: Vec<CoreCell>,
    /// Some buffer's cores come from its layout, since its pages were not recorded.
    pub inferred: bool,
    pub chosen: Option<Contents>,
}

#[derive(Debug, Serialize, TS)]
pub struct CoreCell {
    pub core: LogicalCoord,
    pub bytes: Bytes,
    pub tensors: Bytes,
    pub circular: Option<Bytes>,
    pub followed: Bytes,
}

#[derive(Debug, Serialize, TS)]
pub struct Contents {
    pub core: LogicalCoord,
    /// The largest come first.
    pub pieces: Excerpt<PieceRow>,
    pub circular_buffers: Excerpt<CircularRow>,
}

#[derive(Debug, Serialize, TS)]
pub struct PieceRow {
    #[serde(flatten)]
    pub piece: Piece,
    pub memory: Memory,
    pub tensor_id: Option<TensorId>,
    pub tensor: Option<String>,
}

#[derive(Debug, Serialize, TS)]
pub struct CircularRow {
    pub chip: u64,
    pub address: Option<u64>,
    pub bytes: Bytes,
    pub cores: String,
    pub aliases_tensor: bool,
}

impl MemoryReport {
    pub fn cores_of(&self, query: CoresQuery) -> Result<Cores> {
        let id = query.id;
        let operation = self.operation_or_error(id)?;
        let usage = self.usage_on(id, self.device_for(id, query.device), Memory::L1);
        let circular = usage.map(|usage| self.held_circular(&usage)).unwrap_or_default();
        let cores =
            usage.map(|usage| self.cores(&usage, &circular)).transpose()?.unwrap_or_default();
        let cell = |usage: &CoreUsage| {
            let followed =
                usage.pieces.iter().filter(|piece| query.followed.contains(&piece.buffer));
            CoreCell {
                core: usage.core,
                bytes: usage.bytes,
                tensors: usage.bytes.saturating_sub(usage.circular_buffers.unwrap_or_default()),
                circular: usage.circular_buffers,
                followed: followed.map(|piece| piece.bytes).sum(),
            }
        };
        let named = cores.iter().find(|c| Some((c.core.x, c.core.y)) == query.x.zip(query.y));
        let chosen = named.or(cores.iter().rev().max_by_key(|usage| usage.bytes)).map(|usage| {
            let mut pieces = usage.pieces.clone();
            pieces.sort_by_key(|piece| Reverse(piece.bytes));
            let on_core = circular.iter().filter(|buffer| buffer.lies_on(usage.core));
            Contents {
                core: usage.core,
                pieces: Excerpt::of(pieces, MOST_PIECES, |piece| piece_row(self, operation, piece)),
                circular_buffers: Excerpt::of(on_core, MOST_PIECES, circular_row),
            }
        });
        Ok(Cores {
            cores: cores.iter().take(MOST_CORES).map(cell).collect(),
            inferred: cores.iter().flat_map(|usage| &usage.pieces).any(|piece| piece.inferred),
            chosen,
        })
    }
}

fn circular_row(buffer: &CircularBuffer) -> CircularRow {
    CircularRow {
        chip: buffer.chip,
        address: buffer.address,
        bytes: buffer.bytes,
        cores: brief::line(&buffer.cores),
        aliases_tensor: buffer.aliases_tensor,
    }
}

fn piece_row(report: &MemoryReport, operation: &Operation, piece: Piece) -> PieceRow {
    let buffer = &report.buffers[piece.buffer];
    let tensor = report.tensor_in(operation, buffer);
    PieceRow {
        piece,
        memory: buffer.memory,
        tensor_id: tensor.map(|tensor| tensor.id),
        tensor: tensor.map(|tensor| brief::name(&tensor.spec)),
    }
}
