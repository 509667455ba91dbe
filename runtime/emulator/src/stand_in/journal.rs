//! What happened to the devices' memory, kept for a memory report if one is wanted.

use std::collections::BTreeMap;
use std::ops::Range;

use super::buffer::{Bank, Buffer};
use super::device::Device;
use crate::{KernelConfig, Machine, MathFidelity, Node, NodeRange, Placement, Program};

/// A device goes by the number of its first chip.
#[derive(Clone, Debug)]
pub enum Event {
    Opened { device: usize, grid: (u32, u32), l1_size: u32, l1: Range<u64> },
    Closed { device: usize },
    Allocated(Allocated),
    Freed { device: usize, in_dram: bool, address: u32 },
    Launched(EndedLaunch),
}

#[derive(Clone, Debug)]
pub struct Allocated {
    pub device: usize,
    pub address: u32,
    pub placement: Placement,
    pub pages: u64,
    pub page_size: u32,
    pub bytes_per_bank: u64,
    /// In L1, this has each bank's number and node, and how many of the pages it has.
    pub banks: Vec<(usize, Node, u64)>,
}

/// A program that ran to its end.
#[derive(Clone, Debug)]
pub struct EndedLaunch {
    pub chips: Vec<usize>,
    pub device: usize,
    /// These two have one a chip.
    pub run_host_ids: Vec<u64>,
    pub dram_bytes: Vec<ttl_chip::Bytes>,
    pub circular_buffers: Vec<PlacedBuffer>,
    pub fidelity: Option<MathFidelity>,
}

#[derive(Clone, Debug)]
pub struct PlacedBuffer {
    pub range: Range<u64>,
    pub nodes: Vec<NodeRange>,
    pub in_tensor: bool,
}

#[derive(Default)]
pub struct Journal(Option<Vec<Event>>);

impl Journal {
    pub fn start(&mut self) {
        self.0.get_or_insert_default();
    }

    /// The events since the last call.
    pub fn take(&mut self) -> Vec<Event> {
        self.0.as_mut().map(std::mem::take).unwrap_or_default()
    }

    pub(super) fn note(&mut self, event: impl FnOnce() -> Event) {
        if let Some(events) = &mut self.0 {
            events.push(event());
        }
    }
}

impl Event {
    pub(super) fn opened(device: &Device, machine: &Machine) -> Self {
        let (grid, l1_size) = (machine.grid(), machine.memory_map().l1_size);
        Self::Opened { device: device.chips[0], grid, l1_size, l1: device.l1_space() }
    }

    pub(super) fn allocated(buffer: &Buffer, device: &Device, machine: &Machine) -> Self {
        let (locate, mut pages) = (buffer.locator(machine), BTreeMap::new());
        for page in 0..if buffer.in_dram() { 0 } else { buffer.pages as usize } {
            if let (Bank::L1(node), _) = locate(page) {
                *pages.entry(node).or_insert(0) += 1;
            }
        }
        let banks = machine.l1_banks();
        let holding = |(bank, node): (usize, &Node)| Some((bank, *node, *pages.get(node)?));
        Self::Allocated(Allocated {
            device: device.chips[0],
            address: buffer.address,
            placement: buffer.placement.clone(),
            pages: buffer.pages,
            page_size: buffer.aligned_page_size,
            bytes_per_bank: buffer.bytes_per_bank,
            banks: banks.iter().enumerate().filter_map(holding).collect(),
        })
    }

    pub(super) fn freed(buffer: &Buffer, device: &Device) -> Self {
        Self::Freed { device: device.chips[0], in_dram: buffer.in_dram(), address: buffer.address }
    }

    pub(super) fn launched(
        program: &Program,
        device: usize,
        chips: &[usize],
        launched: &crate::Launched,
    ) -> Self {
        let placed = program.circular_buffers.iter().zip(&launched.buffer_addresses);
        let circular_buffers = placed.map(|(buffer, &address)| PlacedBuffer {
            range: address..address + u64::from(buffer.total_size),
            nodes: buffer.nodes.clone(),
            in_tensor: buffer.address.is_some(),
        });
        let mut chips = chips.to_vec();
        chips.sort_unstable();
        Self::Launched(EndedLaunch {
            chips,
            device,
            run_host_ids: launched.run_host_ids.clone(),
            dram_bytes: launched.dram_bytes.clone(),
            circular_buffers: circular_buffers.collect(),
            fidelity: program.kernels.iter().find_map(|kernel| match &kernel.config {
                KernelConfig::Compute(compute) => Some(compute.math_fidelity),
                _ => None,
            }),
        })
    }
}
