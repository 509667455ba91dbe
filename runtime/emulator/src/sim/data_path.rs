//! Moves and computes the bulk data, apart from the timing.
//!
//! Timing never depends on what a tile holds, so a long launch hands this work to a second thread,
//! in order. A core that looks at bulk memory itself takes it back.

use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::JoinHandle;

use crate::memory::ChipMemory;
use crate::tile::vector_ops::VectorOp;
use crate::tile::{MatrixOp, MatrixSettings, PackSettings, Registers, UnpackSettings};

const BATCH: usize = 2048;
const BATCHES_AHEAD: usize = 32;

/// An address in a node's L1 or in a DRAM bank.
#[derive(Clone, Copy, Debug)]
pub(super) enum Location {
    L1 { node: u16, address: u32 },
    Dram { bank: u16, address: u32 },
}

#[derive(Clone, Copy)]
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
    staged: Vec<Vec<u8>>,
}

impl Data {
    fn apply(&mut self, work: Work) {
        let Self { memory, registers, staged } = self;
        let span = |address: u32, bytes: usize| address as usize..address as usize + bytes;
        match work {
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
                registers[usize::from(node)].unpack(bank, slot, settings, bytes);
            }
            Work::Matrix { node, op, bank, dst, settings } => {
                registers[usize::from(node)].matrix(op, bank, dst, settings);
            }
            Work::Matmul { node, bank, dst, rows, columns } => {
                registers[usize::from(node)].matmul(bank, dst, rows, columns);
            }
            Work::Vector { node, op, is_approximate, inputs, dst, scalars } => {
                registers[usize::from(node)].vector((op, is_approximate), inputs, dst, scalars);
            }
            Work::Pack { node, dst, address, settings } => {
                let bytes = &mut memory.l1[usize::from(node)][address as usize..];
                registers[usize::from(node)].pack(dst, settings, bytes);
            }
            Work::Clear { node, first, tiles } => registers[usize::from(node)].clear(first, tiles),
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

pub(super) struct DataPath {
    /// Empty while the helper has it.
    data: Data,
    helper: Option<Helper>,
    /// How much work must come with no direct access before a helper is worth starting.
    patience: usize,
    undisturbed: usize,
}

struct Helper {
    batch: Vec<Work>,
    batches: SyncSender<Vec<Work>>,
    thread: JoinHandle<Data>,
}

impl DataPath {
    pub fn new(memory: ChipMemory, registers: Vec<Registers>, spare_processor: bool) -> Self {
        let data = Data { memory, registers, staged: Vec::new() };
        let patience = if spare_processor { BATCH } else { usize::MAX };
        Self { data, helper: None, patience, undisturbed: 0 }
    }

    #[inline]
    pub fn push(&mut self, work: Work) {
        if let Some(helper) = &mut self.helper {
            helper.batch.push(work);
            if helper.batch.len() == BATCH {
                let batch = std::mem::replace(&mut helper.batch, Vec::with_capacity(BATCH));
                // It fails only if the helper has panicked, which joining it reports.
                let _ = helper.batches.send(batch);
            }
            return;
        }
        self.data.apply(work);
        self.undisturbed += 1;
        if self.undisturbed == self.patience {
            self.start_helper();
        }
    }

    /// The memory, with all work so far done.
    #[inline]
    pub fn memory(&mut self) -> &mut ChipMemory {
        self.undisturbed = 0;
        if self.helper.is_some() {
            self.stop_helper();
        }
        &mut self.data.memory
    }

    pub fn registers(&mut self, node: usize) -> &mut Registers {
        self.stop_helper();
        &mut self.data.registers[node]
    }

    #[cold]
    fn start_helper(&mut self) {
        let (batches, received) = sync_channel::<Vec<Work>>(BATCHES_AHEAD);
        let mut data = std::mem::take(&mut self.data);
        let thread = std::thread::spawn(move || {
            received.into_iter().flatten().for_each(|work| data.apply(work));
            data
        });
        self.helper = Some(Helper { batch: Vec::with_capacity(BATCH), batches, thread });
    }

    #[cold]
    fn stop_helper(&mut self) {
        let Some(Helper { batch, batches, thread }) = self.helper.take() else { return };
        let _ = batches.send(batch);
        drop(batches);
        self.data = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        self.patience = self.patience.saturating_mul(2);
    }
}
