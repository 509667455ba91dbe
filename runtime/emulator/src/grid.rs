//! The chip as kernels address it: workers by number, and what lies behind each NoC coordinate.

use ttl_chip::{Chip, LogicalCoord, NocCoord, Product, TranslatedCoord, WorkerGrid};

use crate::{Error, Node, Result};

/// A NoC address has six bits for each coordinate.
const COORDINATES: u32 = 64;

pub(crate) struct Grid {
    pub product: Product,
    pub chip: &'static Chip,
    workers: WorkerGrid,
    /// The index is the worker, row by row.
    physical: Vec<NocCoord>,
    /// The worker of each L1 bank.
    pub l1_banks: Vec<usize>,
    /// The index is the twelve coordinate bits of an address.
    endpoints: Vec<Option<Endpoint>>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Endpoint {
    pub position: NocCoord,
    pub holder: Holder,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Holder {
    Worker(u16),
    DramController(u8),
    /// A node whose memory programs cannot use.
    Other,
}

impl Grid {
    pub fn new(product: Product) -> Self {
        let chip = product.chip();
        let workers = chip.worker_grid();
        let physical: Vec<_> = workers.nodes().filter_map(|node| workers.physical(node)).collect();
        let endpoint = |bits: u32| {
            let (x, y) = ((bits % COORDINATES) as u16, (bits / COORDINATES) as u16);
            let position = workers.resolve(TranslatedCoord { x, y })?;
            let worker = physical.iter().position(|&worker| worker == position);
            let holder = match (worker, chip.dram_controller(position)) {
                (Some(index), _) => Holder::Worker(index as u16),
                (_, Some(controller)) => Holder::DramController(controller),
                _ => Holder::Other,
            };
            Some(Endpoint { position, holder })
        };
        let endpoints = (0..COORDINATES * COORDINATES).map(endpoint).collect();
        let index = |LogicalCoord { x, y }| usize::from(y * workers.columns + x);
        let l1_banks = workers.l1_banks().into_iter().map(index).collect();
        Self { product, chip, workers, physical, l1_banks, endpoints }
    }

    pub fn size(&self) -> (u32, u32) {
        (self.workers.columns.into(), self.workers.rows.into())
    }

    pub fn workers(&self) -> usize {
        self.physical.len()
    }

    pub fn index(&self, node: Node) -> Result<usize> {
        let (columns, rows) = self.size();
        if node.x >= columns || node.y >= rows {
            return Err(Error::NoSuchNode { node, columns, rows });
        }
        Ok((node.y * columns + node.x) as usize)
    }

    pub fn node(&self, index: usize) -> Node {
        let columns = self.size().0;
        Node { x: index as u32 % columns, y: index as u32 / columns }
    }

    pub fn physical(&self, index: usize) -> NocCoord {
        self.physical[index]
    }

    pub fn worker_at(&self, position: NocCoord) -> Option<usize> {
        let LogicalCoord { x, y } = self.workers.logical(position)?;
        Some(usize::from(y * self.workers.columns + x))
    }

    pub fn translated(&self, position: NocCoord) -> (u32, u32) {
        let TranslatedCoord { x, y } = self.workers.translated(position);
        (x.into(), y.into())
    }

    /// The twelve bits by which a NoC address names a position.
    pub fn address_bits(&self, position: NocCoord) -> u32 {
        let (x, y) = self.translated(position);
        y * COORDINATES + x
    }

    /// Where the upper word of a NoC address points; for a multicast, its last corner.
    pub fn endpoint(&self, upper_word: u32) -> Option<Endpoint> {
        self.endpoints[(upper_word >> 4 & 0xFFF) as usize]
    }

    /// The first corner of a multicast.
    pub fn multicast_start(&self, upper_word: u32) -> Option<Endpoint> {
        self.endpoint(upper_word >> 12)
    }

    /// The bank that holds an address of a memory controller, and the address within the bank.
    pub fn dram_bank(&self, controller: u8, address: u32) -> Option<(usize, u32)> {
        self.chip.dram_banks.iter().enumerate().find_map(|(index, bank)| {
            let within = u64::from(address).checked_sub(bank.offset.0)?;
            (bank.controller == controller && within < self.chip.dram_bank_size.0)
                .then_some((index, within as u32))
        })
    }
}
