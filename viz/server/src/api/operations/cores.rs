//! What each core holds when an operation's L1 is fullest.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_analysis::memory::buffer::BufferId;
use ttl_analysis::memory::placement::{CoreUsage, Piece};
use ttl_analysis::memory::{CircularBuffer, Memory, MemoryReport, OperationId, TensorId};
use ttl_chip::{Bytes, LogicalCoord};

use super::brief::{self, Excerpt};
use crate::failure::Answer;
use crate::reports::Selection;

/// Several times any chip's.
const MOST_CORES: usize = 1024;
const MOST_PIECES: usize = 200;

#[derive(Deserialize, TS)]
pub(super) struct CoresQuery {
    id: OperationId,
    device: Option<u64>,
    #[serde(default)]
    followed: Vec<BufferId>,
    /// The core whose contents to list. Without one, the first of the fullest.
    x: Option<u16>,
    y: Option<u16>,
}

#[derive(Serialize, TS)]
pub(super) struct Cores {
    id: OperationId,
    cores: Vec<CoreCell>,
    /// Some buffer's cores come from its layout, since its pages were not recorded.
    inferred: bool,
    chosen: Option<Contents>,
}

#[derive(Serialize, TS)]
struct CoreCell {
    core: LogicalCoord,
    bytes: Bytes,
    tensors: Bytes,
    circular: Option<Bytes>,
    followed: Bytes,
}

#[derive(Serialize, TS)]
struct Contents {
    core: LogicalCoord,
    /// The largest first.
    pieces: Excerpt<PieceRow>,
    circular_buffers: Excerpt<CircularRow>,
}

#[derive(Serialize, TS)]
struct PieceRow {
    #[serde(flatten)]
    piece: Piece,
    memory: Memory,
    tensor_id: Option<TensorId>,
    tensor: Option<String>,
}

#[derive(Serialize, TS)]
struct CircularRow {
    chip: u64,
    address: Option<u64>,
    bytes: Bytes,
    cores: String,
    aliases_tensor: bool,
}

pub(super) fn cores(selection: &Selection, query: CoresQuery) -> Answer<Cores> {
    let (report, id) = (selection.memory()?, query.id);
    report.operation_or_error(id)?;
    let usage = report.usage_on(id, report.device_for(id, query.device), Memory::L1);
    let circular = usage.map(|usage| report.held_circular(usage)).unwrap_or_default();
    let cores = usage.map(|usage| report.cores(usage, &circular)).transpose()?.unwrap_or_default();
    let cell = |usage: &CoreUsage| {
        let followed = usage.pieces.iter().filter(|piece| query.followed.contains(&piece.buffer));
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
            pieces: Excerpt::of(pieces, MOST_PIECES, |piece| piece_row(&report, piece)),
            circular_buffers: Excerpt::of(on_core, MOST_PIECES, circular_row),
        }
    });
    Ok(Cores {
        id,
        cores: cores.iter().take(MOST_CORES).map(cell).collect(),
        inferred: cores.iter().flat_map(|usage| &usage.pieces).any(|piece| piece.inferred),
        chosen,
    })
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

fn piece_row(report: &MemoryReport, piece: Piece) -> PieceRow {
    let buffer = &report.buffers[piece.buffer];
    let tensor = report.main_tensor(buffer);
    PieceRow {
        piece,
        memory: buffer.memory,
        tensor_id: tensor.map(|tensor| tensor.id),
        tensor: tensor.map(|tensor| brief::name(&tensor.spec)),
    }
}
