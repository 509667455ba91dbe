//! An open device: one chip, or a mesh of chips that allocate in step.

use std::cell::Cell;

use serde_json::{Value, json};

use super::allocator::Allocator;
use super::buffer::Buffer;
use super::error::{Error, Result, require};
use super::layout::{Memory, Paging};
use super::request::DeviceId;
use crate::{Machine, Placement};

pub struct Device {
    pub id: DeviceId,
    pub chips: Vec<usize>,
    dram: Allocator,
    l1: Allocator,
    /// Where the L1 of tensors and circular buffers ends, if `l1_small_size` took the top.
    l1_small: Option<u64>,
}

impl Device {
    pub fn new(
        id: DeviceId,
        chips: Vec<usize>,
        machine: &Machine,
        l1_small_size: u64,
        worker_l1_size: u64,
    ) -> Result<Self> {
        let map = machine.memory_map();
        // tt-metal aligns allocations in L1 as it does in DRAM, so that either can feed the other.
        let alignment = u64::from(map.dram_alignment);
        let (size, most) = (u64::from(map.l1_size), u64::from(map.l1_size - map.l1_base));
        let usable = if worker_l1_size == 0 { most } else { worker_l1_size };
        require!(usable <= most, "worker_l1_size is {usable}, and at most {most} B are there");
        require!(l1_small_size < usable, "l1_small_size is {l1_small_size}, of {usable} B of L1");
        let top = size - l1_small_size.next_multiple_of(alignment);
        let bottom = (size - usable).next_multiple_of(alignment).min(top);
        Ok(Self {
            id,
            chips,
            dram: Allocator::new(map.dram_base.into()..map.dram_bank_size, alignment, false),
            l1: Allocator::new(bottom..top, alignment, true),
            l1_small: (l1_small_size > 0).then_some(top),
        })
    }

    pub fn allocate(&mut self, machine: &Machine, paging: &Paging, at: &Memory) -> Result<Buffer> {
        let map = machine.memory_map();
        let placement = paging.placement(at, machine.grid())?;
        let (allocator, memory, alignment) = match at {
            Memory::Dram => (&mut self.dram, "DRAM", map.dram_alignment),
            _ => (&mut self.l1, "L1", map.l1_alignment),
        };
        let page_size = (paging.page_bytes() as u64).next_multiple_of(alignment.into());
        let pages = paging.pages() as u64;
        let banks = match &placement {
            Placement::InterleavedDram => map.dram_banks.into(),
            Placement::InterleavedL1 => machine.l1_banks().len() as u64,
            Placement::ShardedL1(sharding) => sharding.nodes.len() as u64,
        };
        let per_bank = page_size
            * match &placement {
                Placement::ShardedL1(s) => s.shard_shape.iter().map(|&n| u64::from(n)).product(),
                _ => pages.div_ceil(banks),
            };
        let address = allocator.allocate(per_bank).ok_or_else(|| Error::OutOfMemory {
            memory,
            bytes: pages * page_size,
            banks,
            per_bank,
            bank_size: allocator.size(),
            free: allocator.free_bytes(),
            largest_free: allocator.largest_free(),
        })?;
        Ok(Buffer {
            device: self.id,
            address: address as u32,
            placement,
            pages,
            aligned_page_size: page_size as u32,
            bytes_per_bank: per_bank,
            freed: Cell::new(false),
        })
    }

    pub fn free(&mut self, buffer: &Buffer) {
        if !buffer.freed.replace(true) {
            let allocator = if buffer.in_dram() { &mut self.dram } else { &mut self.l1 };
            allocator.free(buffer.address.into());
        }
    }

    pub fn l1_space(&self) -> std::ops::Range<u64> {
        self.l1.space()
    }

    /// The address below which circular buffers must end.
    pub fn lowest_l1_in_use(&self) -> Option<u32> {
        self.l1.lowest_taken().or(self.l1_small).map(|address| address as u32)
    }

    /// The fields of `ttnn.get_memory_view`, for each memory.
    pub fn memory_view(&self, machine: &Machine) -> Value {
        let view = |allocator: &Allocator, banks: usize| {
            json!({
                "num_banks": banks,
                "total_bytes_per_bank": allocator.size(),
                "total_bytes_allocated_per_bank": allocator.size() - allocator.free_bytes(),
                "total_bytes_free_per_bank": allocator.free_bytes(),
                "largest_contiguous_bytes_free_per_bank": allocator.largest_free(),
            })
        };
        json!({
            "DRAM": view(&self.dram, machine.memory_map().dram_banks as usize),
            "L1": view(&self.l1, machine.l1_banks().len()),
        })
    }
}
