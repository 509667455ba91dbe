//! The sizes of a chip's memories, and where tt-metal leaves room for programs in them.

use ttl_chip::{Arch, Chip, Risc};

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
    /// The bases are those of ttnn 0.69.0.
    pub(crate) fn of(chip: &Chip) -> Option<Self> {
        let l1_base = match chip.arch {
            Arch::Grayskull => return None,
            Arch::Wormhole => 103_712,
            Arch::Blackhole => 111_104,
        };
        Some(Self {
            l1_size: chip.l1_size.0 as u32,
            l1_base,
            l1_alignment: chip.l1_alignment.0 as u32,
            dram_banks: chip.dram_banks.len() as u32,
            dram_bank_size: chip.dram_bank_size.0,
            dram_base: chip.dram_alignment.0 as u32,
            dram_alignment: chip.dram_alignment.0 as u32,
            circular_buffers: chip.circular_buffers,
        })
    }
}

/// The part of a RISC's local RAM that tt-metal's firmware takes, mostly for its table of buffers.
/// It is the same in ttnn 0.69.0 and 0.81.1.
pub(crate) fn firmware_variables(arch: Arch, risc: Risc) -> usize {
    let [on_wormhole, on_blackhole] = match risc {
        Risc::Brisc => [1888, 3360],
        Risc::Ncrisc => [1872, 3328],
        Risc::Trisc0 => [1056, 2080],
        Risc::Trisc1 => [32, 32],
        Risc::Trisc2 => [1120, 2144],
    };
    if arch == Arch::Blackhole { on_blackhole } else { on_wormhole }
}
