//! The contents of one chip's DRAM and L1.

use crate::MemoryMap;

#[derive(Default)]
pub(crate) struct ChipMemory {
    pub dram: Vec<DramBank>,
    /// The index is the node, row by row.
    pub l1: Vec<Vec<u8>>,
}

impl ChipMemory {
    pub fn new(map: &MemoryMap, nodes: usize) -> Self {
        Self {
            dram: (0..map.dram_banks).map(|_| DramBank::default()).collect(),
            l1: (0..nodes).map(|_| vec![0; map.l1_size as usize]).collect(),
        }
    }
}

/// Holds memory only up to the highest address written, as tensors are placed from the bottom.
#[derive(Default)]
pub(crate) struct DramBank(Vec<u8>);

impl DramBank {
    pub fn read(&self, address: usize, into: &mut [u8]) {
        let held = self.0.get(address..).unwrap_or_default();
        let (known, blank) = into.split_at_mut(held.len().min(into.len()));
        known.copy_from_slice(&held[..known.len()]);
        blank.fill(0);
    }

    pub fn write(&mut self, address: usize, bytes: &[u8]) {
        let end = address + bytes.len();
        if self.0.len() < end {
            self.0.resize(end, 0);
        }
        self.0[address..end].copy_from_slice(bytes);
    }
}
