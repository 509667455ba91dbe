//! What lies on each core. The allocator takes a buffer's range on all of them, but a sharded
//! buffer's data is only on some.

use std::collections::BTreeMap;

use serde::Serialize;
use ts_rs::TS;
use ttl_chip::{Bytes, LogicalCoord};

use super::buffer::{Buffer, BufferId};
use super::read::database::Cells;
use super::read::on_demand::Table;
use super::usage::Usage;
use super::{CircularBuffer, CoreRange, CoreSet, Memory, MemoryReport, OperationId, circular};
use crate::Result;

#[derive(Clone, Debug, Serialize)]
pub struct CoreUsage {
    #[serde(flatten)]
    pub core: LogicalCoord,
    /// This sums L1 buffers and circular buffers.
    pub bytes: Bytes,
    pub circular_buffers: Option<Bytes>,
    /// They lie in L1 and L1_SMALL.
    pub pieces: Vec<Piece>,
}

/// A buffer's part on one core.
#[derive(Clone, Copy, Debug, Serialize, TS)]
pub struct Piece {
    pub buffer: BufferId,
    pub address: u64,
    pub bytes: Bytes,
    /// It follows from the buffer's shard spec or layout, since its pages were not recorded.
    pub inferred: bool,
}

/// A buffer's address leads to the lowest and highest address of its pages on each core.
type Recorded = BTreeMap<u64, BTreeMap<LogicalCoord, (u64, u64)>>;

impl MemoryReport {
    /// Lists the cores row by row, at the moment that `usage` describes.
    pub(crate) fn cores(&self, usage: &Usage, held: &[CircularBuffer]) -> Result<Vec<CoreUsage>> {
        let grid =
            self.device(usage.device).grid.map(|[x, y]| CoreRange::new([0, 0, x - 1, y - 1]));
        let everywhere = CoreSet(grid.into_iter().collect());
        let all = everywhere.cores().chain(held.iter().flat_map(|buffer| buffer.cores.cores()));
        let mut pieces: BTreeMap<_, Vec<Piece>> = all.map(|core| (core, Vec::new())).collect();

        let held_in = |memory| self.held_at(usage.moment, usage.device, memory);
        let buffers = Vec::from_iter([Memory::L1, Memory::L1Small].into_iter().flat_map(held_in));
        let recorded = self.recorded_pages(usage.operation_id, usage.device, &buffers)?;
        for buffer in buffers {
            // The pages are those of after the operation, when a temporary is gone.
            let survives =
                self.operation(usage.operation_id).is_some_and(|o| buffer.is_held_at(o.end));
            let mut add = |core, address, bytes, inferred| {
                let piece = Piece { buffer: buffer.id, address, bytes, inferred };
                pieces.entry(core).or_default().push(piece);
            };
            match recorded.get(&buffer.address).filter(|_| survives) {
                Some(cores) => cores.iter().for_each(|(&core, &(low, high))| {
                    add(core, low, Bytes(high - low), false);
                }),
                None => (self.shard_grid(buffer).unwrap_or(&everywhere).cores())
                    .for_each(|core| add(core, buffer.address, buffer.bytes, true)),
            }
        }
        let describe = |(core, pieces): (_, Vec<Piece>)| {
            let on_chips = held.iter().map(|buffer| circular::on_core(held, buffer.chip, core));
            let circular = on_chips.max().unwrap_or_default();
            let in_l1 =
                pieces.iter().filter(|piece| self.buffers[piece.buffer].memory == Memory::L1);
            CoreUsage {
                core,
                bytes: circular + in_l1.map(|piece| piece.bytes).sum::<Bytes>(),
                circular_buffers: usage.parts.circular_buffers.and(Some(circular)),
                pieces,
            }
        };
        let mut cores: Vec<_> = pieces.into_iter().map(describe).collect();
        cores.sort_by_key(|usage| (usage.core.y, usage.core.x));
        Ok(cores)
    }

    fn shard_grid(&self, buffer: &Buffer) -> Option<&CoreSet> {
        let config = self.main_tensor(buffer)?.spec.memory_config.as_ref()?;
        config.shard_spec.as_ref().map(|spec| &spec.grid).filter(|grid| !grid.0.is_empty())
    }

    fn recorded_pages(&self, id: OperationId, device: u64, held: &[&Buffer]) -> Result<Recorded> {
        let mut recorded = Recorded::new();
        let mut add = |row: &Cells<'_>| {
            let memory = Memory::parse(&row.text(0)?)?;
            let is_here =
                self.device(device).answers_to(row.number(1).unwrap_or(device), &self.devices);
            let coordinate = |column| u8::try_from(row.number(column)?).ok().map(u16::from);
            let core = LogicalCoord { x: coordinate(3)?, y: coordinate(4)? };
            let (address, start, bytes) = (row.amount(2)?, row.amount(5)?, row.amount(6)?);
            (is_here && matches!(memory, Memory::L1 | Memory::L1Small)).then(|| {
                let (low, high) =
                    recorded.entry(address).or_default().entry(core).or_insert((start, 0));
                (*low, *high) = (start.min(*low), (start + bytes).max(*high));
            })
        };
        for (table, start, bytes) in [
            (Table::BufferChunks, "chunk_address", "chunk_size"),
            (Table::BufferPages, "page_address", "page_size"),
        ] {
            let columns = ["buffer_type", "device_id", "address", "core_x", "core_y", start, bytes];
            self.on_demand.rows(table, &columns, id, |row| _ = add(row))?;
        }
        for buffer in held {
            self.on_demand.database().allocated_chunks(buffer.address, id, |row| _ = add(row))?;
        }
        Ok(recorded)
    }
}
