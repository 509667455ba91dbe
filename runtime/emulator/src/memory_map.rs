//! The sizes of a chip's memories, and where tt-metal leaves room for programs in them.

use ttl_chip::Arch;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryMap {
    pub l1_size: u32,
    /// Circular buffers grow up from here, and L1 tensors down from `l1_size`. Below it lie the
    /// firmware, run-time arguments, semaphores and kernel code.
    pub l1_base: u32,
    pub l1_alignment: u32,
    pub dram_banks: u32,
    pub dram_bank_size: u64,
    /// The lowest address of a DRAM tensor.
    pub dram_base: u32,
    pub dram_alignment: u32,
    /// How many circular-buffer indices there are.
    pub circular_buffers: u32,
}

impl MemoryMap {
    pub(crate) fn of(arch: Arch) -> Option<Self> {
        match arch {
            Arch::Grayskull => None,
            Arch::Wormhole => Some(Self {
                l1_size: 1464 * 1024,
                l1_base: 103_712,
                l1_alignment: 16,
                dram_banks: 12,
                dram_bank_size: 1 << 30,
                dram_base: 32,
                dram_alignment: 32,
                circular_buffers: 32,
            }),
            Arch::Blackhole => Some(Self {
                l1_size: 1536 * 1024,
                l1_base: 111_104,
                l1_alignment: 16,
                dram_banks: 8,
                dram_bank_size: 0xFF00_0000,
                dram_base: 64,
                dram_alignment: 64,
                circular_buffers: 64,
            }),
        }
    }
}
