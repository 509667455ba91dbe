//! How long a grid of nodes needs for its DRAM traffic, when nothing else holds it up.
//!
//! Tiles lie on all banks in turn, so each node's bytes take a route to or from each bank, and the
//! busiest link sets the pace. The efficiencies are fitted to streaming kernels on the emulator,
//! which this matches within 7% on average.

use ttl_chip::noc::{Link, Timing, route};
use ttl_chip::{Arch, Bytes, Chip, Cycles, LogicalCoord, Noc, NocCoord};

use crate::kernels::device_log::ChipInfo;

/// The share of the busiest link's rate that reads get, and writes. Then the same of the banks'
/// rate, where writes also pay for turning the bus.
fn efficiencies(arch: Arch) -> [[f64; 2]; 2] {
    match arch {
        Arch::Blackhole => [[0.9, 0.8], [1.0, 0.65]],
        _ => [[0.85, 0.7], [0.95, 0.55]],
    }
}

/// The time under several limits, in cycles. Two that are nearly equal cost more than either.
pub(super) fn under_limits(limits: &[f64]) -> Cycles {
    /// The larger this is, the nearer the time is to the largest limit.
    const SHARPNESS: i32 = 6;
    let sum: f64 = limits.iter().map(|cycles| cycles.powi(SHARPNESS)).sum();
    Cycles(sum.powf(1.0 / f64::from(SHARPNESS)) as u64)
}

/// A data mover, with the bytes that it reads and writes.
pub(super) type Mover = (NocCoord, Noc, [Bytes; 2]);

/// Cycles for each byte that is read or written, at the links and at the banks.
#[derive(Clone, Copy, Debug)]
pub(super) struct DramModel {
    links: [f64; 2],
    banks: [f64; 2],
}

impl DramModel {
    /// Models traffic that is spread like that of `movers`, which are on one chip.
    pub fn new(info: &ChipInfo, movers: &[Mover]) -> Option<Self> {
        let (chip, timing) = (info.floor_plan()?, Timing::of(info.product()?).ok()?);
        let banks = f64::from(info.dram_bank_count()?.max(1)) * timing.dram_rate;
        let [of_links, of_banks] = efficiencies(chip.arch);
        Some(Self {
            links: [0, 1].map(|access| {
                busiest_share(chip, movers, access) / timing.link_rate / of_links[access]
            }),
            banks: of_banks.map(|efficiency| 1.0 / banks / efficiency),
        })
    }

    /// Models a grid whose readers read, and whose writers write, equal shares.
    pub fn of_grid(info: &ChipInfo, columns: u16, rows: u16) -> Option<Self> {
        let grid = info.floor_plan()?.worker_grid();
        let nodes = (0..rows).flat_map(|y| (0..columns).map(move |x| LogicalCoord { x, y }));
        let movers = nodes.filter_map(|node| grid.physical(node)).flat_map(|node| {
            [(node, Noc::Noc0, [Bytes(1), Bytes(0)]), (node, Noc::Noc1, [Bytes(0), Bytes(1)])]
        });
        Self::new(info, &movers.collect::<Vec<_>>())
    }

    pub fn of_chip(info: &ChipInfo) -> Option<Self> {
        let grid = info.floor_plan()?.worker_grid();
        Self::of_grid(info, grid.columns, grid.rows)
    }

    /// `bytes` are what one chip reads and writes.
    pub fn time(&self, bytes: [f64; 2]) -> Cycles {
        let at_banks = bytes[0] * self.banks[0] + bytes[1] * self.banks[1];
        under_limits(&[bytes[0] * self.links[0], bytes[1] * self.links[1], at_banks])
    }
}

/// The largest share of all bytes of one direction that crosses one link.
fn busiest_share(chip: &Chip, movers: &[Mover], access: usize) -> f64 {
    let (mut loads, mut all) = (vec![0.0; Link::all(chip).count()], 0.0);
    for &(node, noc, bytes) in movers.iter().filter(|(.., bytes)| bytes[access].0 > 0) {
        for bank in chip.dram_banks.iter().map(|bank| bank.endpoint(noc)) {
            let (from, to) = if access == 0 { (bank, node) } else { (node, bank) };
            let bytes = bytes[access].0 as f64;
            route(chip, noc, from, to).for_each(|link| loads[link.index(chip)] += bytes);
            all += bytes;
        }
    }
    loads.into_iter().fold(0.0, f64::max) / f64::max(all, 1.0)
}
