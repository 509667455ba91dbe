//! One or more chips, and the host's access to them.

use std::ops::Range;

use ttl_chip::Arch;

use crate::memory::ChipMemory;
use crate::{Error, LaunchOptions, Launched, MemoryMap, Node, Placement, Program, Result};

pub struct Machine {
    arch: Arch,
    map: MemoryMap,
    chips: Vec<ChipMemory>,
}

impl Machine {
    /// Memory is taken from the host only as it is written, so unused chips cost nothing.
    pub fn new(arch: Arch, chips: usize) -> Result<Self> {
        let map = MemoryMap::of(arch).ok_or(Error::UnsupportedArch(arch))?;
        let mut machine = Self { arch, map, chips: Vec::new() };
        let nodes = machine.l1_banks().len();
        machine.chips = (0..chips).map(|_| ChipMemory::new(&map, nodes)).collect();
        Ok(machine)
    }

    pub fn arch(&self) -> Arch {
        self.arch
    }

    pub fn chips(&self) -> usize {
        self.chips.len()
    }

    pub fn memory_map(&self) -> &MemoryMap {
        &self.map
    }

    /// The columns and rows of nodes that programs can use.
    pub fn grid(&self) -> (u32, u32) {
        if self.arch == Arch::Wormhole { (8, 8) } else { (13, 10) }
    }

    /// The nodes over which L1 tensors are interleaved, in the order of their bank numbers.
    pub fn l1_banks(&self) -> Vec<Node> {
        let (columns, rows) = self.grid();
        (0..rows).flat_map(|y| (0..columns).map(move |x| Node { x, y })).collect()
    }

    /// The coordinates by which kernels address a node: `worker_core_from_logical_core`.
    pub fn translated(&self, node: Node) -> Result<(u32, u32)> {
        self.node_index(node)?;
        Ok((node.x + 18, node.y + 18))
    }

    /// `ttnn.TensorAccessorArgs(tensor).get_compile_time_args()`.
    pub fn accessor_args(&self, placement: &Placement, aligned_page_size: u32) -> Vec<u32> {
        placement.accessor_args(aligned_page_size, |node| self.translated(node).unwrap_or_default())
    }

    pub fn read_dram(&self, chip: usize, bank: u32, address: u32, into: &mut [u8]) -> Result<()> {
        let span = self.dram_span(chip, bank, address, into.len())?;
        self.chips[chip].dram[bank as usize].read(span.start, into);
        Ok(())
    }

    pub fn write_dram(&mut self, chip: usize, bank: u32, address: u32, bytes: &[u8]) -> Result<()> {
        let span = self.dram_span(chip, bank, address, bytes.len())?;
        self.chips[chip].dram[bank as usize].write(span.start, bytes);
        Ok(())
    }

    pub fn read_l1(&self, chip: usize, node: Node, address: u32, into: &mut [u8]) -> Result<()> {
        let (node, span) = self.l1_span(chip, node, address, into.len())?;
        into.copy_from_slice(&self.chips[chip].l1[node][span]);
        Ok(())
    }

    pub fn write_l1(&mut self, chip: usize, node: Node, address: u32, bytes: &[u8]) -> Result<()> {
        let (node, span) = self.l1_span(chip, node, address, bytes.len())?;
        self.chips[chip].l1[node][span].copy_from_slice(bytes);
        Ok(())
    }

    /// Builds the program's kernels, runs them to their end, and writes the profiler's files.
    pub fn launch(&mut self, _program: &Program, _options: LaunchOptions<'_>) -> Result<Launched> {
        Err(Error::InvalidProgram("this build cannot run kernels".into()))
    }

    fn check_chip(&self, chip: usize) -> Result<()> {
        let chips = self.chips.len();
        if chip < chips { Ok(()) } else { Err(Error::NoSuchChip { chip, chips }) }
    }

    fn node_index(&self, node: Node) -> Result<usize> {
        let (columns, rows) = self.grid();
        if node.x >= columns || node.y >= rows {
            return Err(Error::NoSuchNode { node, columns, rows });
        }
        Ok((node.y * columns + node.x) as usize)
    }

    fn dram_span(&self, chip: usize, bank: u32, at: u32, bytes: usize) -> Result<Range<usize>> {
        self.check_chip(chip)?;
        if bank >= self.map.dram_banks {
            return Err(Error::NoSuchBank { bank, banks: self.map.dram_banks });
        }
        span("a DRAM bank", at, bytes, self.map.dram_bank_size)
    }

    fn l1_span(
        &self,
        chip: usize,
        node: Node,
        at: u32,
        bytes: usize,
    ) -> Result<(usize, Range<usize>)> {
        self.check_chip(chip)?;
        Ok((self.node_index(node)?, span("L1", at, bytes, self.map.l1_size.into())?))
    }
}

fn span(memory: &'static str, address: u32, bytes: usize, end: u64) -> Result<Range<usize>> {
    if u64::from(address) + bytes as u64 > end {
        return Err(Error::OutsideMemory { memory, address: address.into(), bytes, end });
    }
    Ok(address as usize..address as usize + bytes)
}
