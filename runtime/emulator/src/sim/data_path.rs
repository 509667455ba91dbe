//! Moves and computes the bulk data, apart from the timing.
//!
//! Timing never depends on what a tile holds, so a long launch hands this work to a second thread,
//! in order. A core that looks at bulk memory itself takes it back.

use std::thread::Scope;

use super::helper::{Helper, Task};
use crate::memory::ChipMemory;
use crate::tile::vector_ops::VectorOp;
use crate::tile::{MatrixOp, MatrixSettings, PackSettings, Registers, SpareTiles, UnpackSettings};

const BATCH: usize = 2048;

/// An address in a node's L1 or in a DRAM bank.
#[derive(Clone, Copy, Debug)]
pub(super) enum Location {
    L1 { node: u16, address: u32 },
    Dram { bank: u16, address: u32 },
}

#[derive(Clone, Copy)]
#[repr(u8)]
pub(super) enum Work {
    /// The end of a NoC read.
    Fetch {
        from: Location,
        node: u16,
        address: u32,
        bytes: u32,
    },
    /// The start of a NoC write: its data is kept under the transfer's number.
    Stage {
        transfer: u32,
        node: u16,
        address: u32,
        bytes: u32,
    },
    Deliver {
        transfer: u32,
        to: Location,
    },
    Unpack {
        node: u16,
        bank: u8,
        slot: u8,
        address: u32,
        settings: UnpackSettings,
    },
    Matrix {
        node: u16,
        op: MatrixOp,
        bank: u8,
        dst: u8,
        settings: MatrixSettings,
    },
    Matmul {
        node: u16,
        bank: u8,
        dst: u8,
        rows: u8,
        columns: u8,
    },
    Vector {
        node: u16,
        op: &'static VectorOp,
        is_approximate: bool,
        inputs: [u8; 3],
        dst: u8,
        scalars: [u32; 3],
    },
    Pack {
        node: u16,
        dst: u8,
        address: u32,
        settings: PackSettings,
    },
    Clear {
        node: u16,
        first: u8,
        tiles: u8,
    },
}

#[derive(Default)]
pub(super) struct Data {
    pub memory: ChipMemory,
    registers: Vec<Registers>,
    spare: SpareTiles,
    staged: Vec<Vec<u8>>,
}

impl Data {
    #[inline(always)]
    fn apply(&mut self, work: &Work) {
        let Self { memory, registers, spare, staged } = self;
        let span = |address: u32, bytes: usize| address as usize..address as usize + bytes;
        match *work {
            Work::Fetch { from, node, address, bytes } => {
                let (node, to) = (usize::from(node), span(address, bytes as usize));
                match from {
                    Location::Dram { bank, address } => {
                        memory.dram[usize::from(bank)]
                            .read(address as usize, &mut memory.l1[node][to]);
                    }
                    Location::L1 { node: other, address } => {
                        let from = span(address, bytes as usize);
                        match memory.l1.get_disjoint_mut([node, other.into()]) {
                            Ok([ours, theirs]) => ours[to].copy_from_slice(&theirs[from]),
                            Err(_) => memory.l1[node].copy_within(from, to.start),
                        }
                    }
                }
            }
            Work::Stage { transfer, node, address, bytes } => {
                staged.resize_with(staged.len().max(transfer as usize + 1), Vec::new);
                memory.l1[usize::from(node)][span(address, bytes as usize)]
                    .clone_into(&mut staged[transfer as usize]);
            }
            Work::Deliver { transfer, to } => write(memory, to, &staged[transfer as usize]),
            Work::Unpack { node, bank, slot, address, settings } => {
                let bytes = &memory.l1[usize::from(node)][address as usize..];
                registers[usize::from(node)].unpack((bank, slot), settings, bytes, spare);
            }
            Work::Matrix { node, op, bank, dst, settings } => {
                let registers = registers[usize::from(node)].with_dst(spare);
                registers.matrix(op, bank, dst, settings);
                registers.free_bank(bank, spare);
            }
            Work::Matmul { node, bank, dst, rows, columns } => {
                let registers = registers[usize::from(node)].with_dst(spare);
                registers.matmul(bank, dst, rows, columns);
                registers.free_bank(bank, spare);
            }
            Work::Vector { node, op, is_approximate, inputs, dst, scalars } => {
                registers[usize::from(node)].with_dst(spare).vector(
                    (op, is_approximate),
                    inputs,
                    dst,
                    scalars,
                );
            }
            Work::Pack { node, dst, address, settings } => {
                let bytes = &mut memory.l1[usize::from(node)][address as usize..];
                registers[usize::from(node)].with_dst(spare).pack(dst, settings, bytes);
            }
            Work::Clear { node, first, tiles } => {
                registers[usize::from(node)].clear(first, tiles, spare)
            }
        }
    }
}

impl Task for Data {
    type Item = Work;

    fn work_through(&mut self, batch: &[Work]) {
        for work in batch {
            self.apply(work);
        }
    }
}

pub(super) fn write(memory: &mut ChipMemory, to: Location, bytes: &[u8]) {
    match to {
        Location::L1 { node, address } => {
            memory.l1[usize::from(node)][address as usize..][..bytes.len()].copy_from_slice(bytes);
        }
        Location::Dram { bank, address } => {
            memory.dram[usize::from(bank)].write(address as usize, bytes)
        }
    }
}

pub(super) struct DataPath<'scope, 'a> {
    /// Empty while the helper has it.
    data: Data,
    /// Where a helper can be started, if the host has a processor to spare.
    helpers: Option<&'scope Scope<'scope, 'a>>,
    helper: Option<Helper<'scope, Data>>,
    batch: Vec<Work>,
    /// How much work must come with no direct access before a helper is worth starting.
    patience: usize,
    undisturbed: usize,
}

impl<'scope, 'a> DataPath<'scope, 'a> {
    pub fn new(
        memory: ChipMemory,
        registers: Vec<Registers>,
        helpers: Option<&'scope Scope<'scope, 'a>>,
    ) -> Self {
        let data = Data { memory, registers, ..Data::default() };
        Self { data, helpers, helper: None, batch: Vec::new(), patience: BATCH, undisturbed: 0 }
    }

    #[inline(always)]
    pub fn push(&mut self, work: Work) {
        self.batch.push(work);
        if self.batch.len() == BATCH {
            self.hand_on();
        }
    }

    /// The memory, with all work so far done.
    #[inline]
    pub fn memory(&mut self) -> &mut ChipMemory {
        self.undisturbed = 0;
        if self.helper.is_some() || !self.batch.is_empty() {
            self.catch_up();
        }
        &mut self.data.memory
    }

    pub fn registers(&mut self, node: usize) -> &mut Registers {
        self.catch_up();
        &mut self.data.registers[node]
    }

    fn hand_on(&mut self) {
        self.undisturbed += self.batch.len();
        if let Some(scope) =
            self.helpers.filter(|_| self.helper.is_none() && self.undisturbed > self.patience)
        {
            self.helper = Some(Helper::start(scope, std::mem::take(&mut self.data)));
        }
        match &mut self.helper {
            Some(helper) => helper.take(&mut self.batch),
            None => self.catch_up(),
        }
    }

    fn catch_up(&mut self) {
        if let Some(helper) = self.helper.take() {
            self.data = helper.stop();
            self.patience = self.patience.saturating_mul(2);
        }
        self.data.work_through(&self.batch);
        self.batch.clear();
    }
}
