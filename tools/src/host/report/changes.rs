//! The emulator's journal, in the terms of a memory report.

use ttl_chip::{Bytes, LogicalCoord};
use ttl_emulator::stand_in::journal::{Allocated, EndedLaunch, Event, PlacedBuffer};
use ttl_emulator::{Node, NodeRange, Placement};
use ttl_formats::memory_db::{
    BufferRecord, Change, CircularBuffer, CoreRange, CoreSet, DeviceRecord, Memory, MemoryLayout,
    Program,
};

pub fn device(event: &Event) -> Option<DeviceRecord> {
    let Event::Opened { device, grid, l1_size, l1 } = event.clone() else { return None };
    let grid = [grid.0.into(), grid.1.into()];
    Some(DeviceRecord { id: device as u64, grid, l1_size: l1_size.into(), l1 })
}

/// `program` names a launch.
pub fn of(event: &Event, program: &str) -> Option<Change> {
    Some(match *event {
        Event::Opened { .. } => return None,
        Event::Closed { device } => Change::Close { device: device as u64 },
        Event::Allocated(ref new) => Change::Allocate(buffer(new)),
        Event::Freed { device, in_dram, address } => {
            Change::Free { device: device as u64, memory: memory(in_dram), address: address.into() }
        }
        Event::Launched(ref launch) => Change::Program(launched(launch, program)),
    })
}

fn memory(in_dram: bool) -> Memory {
    if in_dram { Memory::Dram } else { Memory::L1 }
}

fn core(node: Node) -> LogicalCoord {
    LogicalCoord { x: node.x as u16, y: node.y as u16 }
}

fn buffer(new: &Allocated) -> BufferRecord {
    let layout = match &new.placement {
        Placement::InterleavedDram | Placement::InterleavedL1 => MemoryLayout::Interleaved,
        Placement::ShardedL1(s) if s.shard_shape.last() >= s.tensor_shape.last() => {
            MemoryLayout::HeightSharded
        }
        Placement::ShardedL1(s) if s.shard_shape.first() >= s.tensor_shape.first() => {
            MemoryLayout::WidthSharded
        }
        Placement::ShardedL1(_) => MemoryLayout::BlockSharded,
    };
    BufferRecord {
        device: new.device as u64,
        memory: memory(new.placement == Placement::InterleavedDram),
        address: new.address.into(),
        layout,
        pages: new.pages,
        page_size: new.page_size.into(),
        bytes_per_bank: new.bytes_per_bank,
        banks: new
            .banks
            .iter()
            .map(|&(bank, node, pages)| (bank as u64, core(node), pages))
            .collect(),
    }
}

fn launched(launch: &EndedLaunch, name: &str) -> Program {
    let device = launch.device as u64;
    let range = |nodes: &NodeRange| CoreRange { start: core(nodes.start), end: core(nodes.end) };
    let circular = |buffer: &PlacedBuffer| CircularBuffer {
        chip: device,
        address: Some(buffer.range.start),
        bytes: Bytes(buffer.range.end - buffer.range.start),
        cores: CoreSet(buffer.nodes.iter().map(range).collect()),
        aliases_tensor: buffer.in_tensor,
    };
    let chips = launch.chips.iter().map(|&chip| chip as u64);
    Program {
        name: name.to_owned(),
        device,
        circular_buffers: launch.circular_buffers.iter().map(circular).collect(),
        executions: chips.zip(launch.run_host_ids.iter().copied()).collect(),
    }
}
