//! All of a running chip that its cores share.

use std::collections::BTreeSet;
use std::thread::Scope;

use ttl_chip::Risc;

use super::buffer::Buffer;
use super::data_path::{self, DataPath, Location};
use super::flights::Flights;
use super::journal::Journal;
use super::pipeline::Pipeline;
use super::scheduler::{CoreId, Scheduler};
use super::scratch::Scratch;
use crate::interface::{MAX_SEMAPHORES, SEMAPHORE_STRIDE, SEMAPHORES};
use crate::memory::ChipMemory;
use crate::plan::Plan;
use crate::tile::Registers;
use crate::{KernelConfig, Result};

pub(super) const SEMAPHORE_BYTES: usize = (MAX_SEMAPHORES * SEMAPHORE_STRIDE) as usize;

pub(super) struct World<'scope, 'a> {
    pub plan: &'scope Plan<'scope>,
    pub scheduler: Scheduler,
    pub nodes: Vec<NodeState>,
    pub flights: Flights,
    pub data: DataPath<'scope, 'a>,
    pub journal: &'scope Journal,
    pub is_profiled: bool,
    /// This counts for each tensor the transfers that have written its pages.
    pub page_writes: Vec<u64>,
    pub warnings: BTreeSet<String>,
}

pub(super) struct NodeState {
    pub buffers: Vec<Option<Buffer>>,
    pub pipeline: Pipeline,
    /// Kept out of the bulk memory, as they are the only data that timing depends on.
    pub semaphores: [u8; SEMAPHORE_BYTES],
    pub scratch: Option<Scratch>,
    /// The RISCs that sleep until one of these addresses is written.
    pub watches: Vec<(Risc, std::ops::Range<u32>)>,
    /// When each RISC's watch last ended.
    pub woken_at: [u64; Risc::ALL.len()],
}

impl<'scope, 'a> World<'scope, 'a> {
    pub fn new(
        plan: &'scope Plan<'scope>,
        memory: &mut ChipMemory,
        helpers: Option<&'scope Scope<'scope, 'a>>,
        (journal, is_profiled): (&'scope Journal, bool),
    ) -> Result<Self> {
        let flights = Flights::new(plan.grid)?;
        let node = |layouts: &Vec<Option<_>>| NodeState {
            buffers: layouts.iter().map(|layout| layout.map(Buffer::new)).collect(),
            pipeline: Pipeline::default(),
            semaphores: [0; SEMAPHORE_BYTES],
            scratch: None,
            watches: Vec::new(),
            woken_at: Default::default(),
        };
        let mut nodes: Vec<_> = plan.buffers.iter().map(node).collect();
        let mut registers: Vec<_> = nodes.iter().map(|_| Registers::default()).collect();
        for thread in &plan.threads {
            for &node in &thread.nodes {
                nodes[node].scratch = nodes[node].scratch.take().or_else(|| Scratch::of(thread));
                if let KernelConfig::Compute(config) = &thread.kernel.config {
                    nodes[node].pipeline = Pipeline::new(config);
                    registers[node] = Registers::new(config);
                }
            }
        }
        for semaphore in &plan.program.semaphores {
            for node in semaphore.nodes.iter().flat_map(|range| range.nodes()) {
                let bytes = &mut nodes[plan.grid.index(node)?].semaphores;
                bytes[(semaphore.id * SEMAPHORE_STRIDE) as usize..][..4]
                    .copy_from_slice(&semaphore.initial_value.to_le_bytes());
            }
        }
        Ok(Self {
            plan,
            scheduler: Scheduler::default(),
            nodes,
            flights,
            data: DataPath::new(std::mem::take(memory), registers, helpers),
            journal,
            is_profiled,
            page_writes: vec![0; plan.program.tensors.len()],
            warnings: BTreeSet::new(),
        })
    }

    /// How far the tensor that is furthest from being written whole has got. One that is whole, or
    /// is being written again, says nothing of what is left.
    pub fn fraction_written(&self) -> Option<f64> {
        let tensors = self.plan.program.tensors.iter().zip(&self.page_writes);
        let shares = tensors.map(|(tensor, &writes)| writes as f64 / f64::from(tensor.pages));
        shares.filter(|&share| share > 0.0 && share < 1.0).reduce(f64::min)
    }

    /// The chip's memory as the launch leaves it.
    pub fn take_memory(&mut self) -> ChipMemory {
        let mut memory = std::mem::take(self.data.memory());
        for (node, l1) in self.nodes.iter().zip(&mut memory.l1) {
            if let Some(scratch) = &node.scratch {
                scratch.write_back(l1);
            }
        }
        memory
    }

    /// Bytes of a node's L1, which the caller has checked to lie in it.
    #[inline]
    pub fn l1(&mut self, node: usize, address: u32, bytes: u32) -> &mut [u8] {
        match semaphore_offset(address, bytes) {
            Some(offset) => &mut self.nodes[node].semaphores[offset..][..bytes as usize],
            None => &mut self.data.memory().l1[node][address as usize..][..bytes as usize],
        }
    }

    #[inline]
    pub fn l1_word(&mut self, node: usize, address: u32) -> u32 {
        u32::from_le_bytes(self.l1(node, address & !3, 4).as_chunks().0[0])
    }

    /// Writes at once, rather than through the data path's queue.
    pub fn write(&mut self, to: Location, bytes: &[u8], time: u64) {
        match to {
            Location::L1 { node, address } => {
                self.l1(node.into(), address, bytes.len() as u32).copy_from_slice(bytes);
                self.written(node.into(), address, bytes.len() as u32, time);
            }
            Location::Dram { .. } => data_path::write(self.data.memory(), to, bytes),
        }
    }

    /// Wakes those who poll any of these bytes.
    #[inline]
    pub fn written(&mut self, node: usize, address: u32, bytes: u32, time: u64) {
        let NodeState { watches, woken_at, .. } = &mut self.nodes[node];
        if watches.is_empty() {
            return;
        }
        let hit = |watched: &std::ops::Range<u32>| {
            watched.start < address + bytes && address < watched.end
        };
        for (risc, _) in watches.extract_if(.., |(_, watched)| hit(watched)) {
            woken_at[risc as usize] = time;
            self.scheduler.wake(CoreId::new(node, risc));
        }
    }
}

/// Where these bytes lie among the semaphores, if they all do.
#[inline]
pub(super) fn semaphore_offset(address: u32, bytes: u32) -> Option<usize> {
    let offset = address.wrapping_sub(SEMAPHORES) as usize;
    (offset + bytes as usize <= SEMAPHORE_BYTES).then_some(offset)
}
