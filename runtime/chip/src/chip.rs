//! What a chip generation consists of.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Arch, Bytes, Cycles, Noc, NocCoord, Risc, WorkerGrid};

/// What sits at a position of the NoC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case", tag = "kind")]
pub enum NodeKind {
    Tensix,
    /// One of the nodes through which a memory controller is reached.
    Dram {
        controller: u8,
    },
    Ethernet {
        channel: u8,
    },
    Pcie,
    /// The management processor.
    Arc,
    /// Forwards traffic, but kernels do not address it.
    Router,
}

/// A share of DRAM over which interleaved tensors spread their pages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DramBank {
    pub controller: u8,
    /// The node at which workers reach the bank, on NoC 0 and on NoC 1.
    pub endpoints: [NocCoord; 2],
    /// Where the bank begins in its controller's address space.
    pub offset: Bytes,
}

impl DramBank {
    pub fn endpoint(&self, noc: Noc) -> NocCoord {
        self.endpoints[noc as usize]
    }
}

/// A generation's floor plan, with the workers and DRAM banks that a card leaves to programs.
/// [`Arch::chip`] and [`Product::chip`](crate::Product::chip) give one.
#[derive(Debug)]
pub struct Chip {
    pub arch: Arch,
    /// The nominal clock; a device log states the actual one.
    pub clock_mhz: u32,
    /// Columns of the NoC torus.
    pub width: u16,
    /// Rows of the NoC torus.
    pub height: u16,
    /// A Tensix stands wherever one of these columns crosses one of `tensix_rows`.
    pub tensix_columns: &'static [u16],
    pub tensix_rows: &'static [u16],
    /// The nodes of each memory controller.
    pub dram_controllers: &'static [&'static [NocCoord]],
    /// They are in the order of interleaving: page `p` lives in bank `p % dram_banks.len()`.
    pub dram_banks: &'static [DramBank],
    /// The controller that is fused off. Its nodes only forward traffic.
    pub lost_controller: Option<u8>,
    /// The index is the channel.
    pub ethernet: &'static [NocCoord],
    pub pcie: &'static [NocCoord],
    pub arc: NocCoord,
    /// Each Tensix node has this much.
    pub l1_size: Bytes,
    pub dram_bank_size: Bytes,
    /// Reads from DRAM and the pages of its tensors are aligned to this.
    pub dram_alignment: Bytes,
    pub l1_alignment: Bytes,
    /// How many circular buffers a node can have.
    pub circular_buffers: u32,
    /// This is the rate of all banks together, in 10^9 bytes a second.
    pub peak_dram_gb_per_s: f64,
    /// One node's matrix unit does so many in one fidelity phase; a multiply-add counts as two.
    pub matmul_flops_per_cycle: u32,
    pub(crate) data_mover_ram: Bytes,
    pub(crate) trisc_ram: Bytes,
    /// Columns and rows of the worker grid.
    pub(crate) workers: (u16, u16),
}

impl Chip {
    pub fn contains(&self, coord: NocCoord) -> bool {
        coord.x < self.width && coord.y < self.height
    }

    /// What sits at `coord`, or `None` off the chip.
    pub fn node_kind(&self, coord: NocCoord) -> Option<NodeKind> {
        if !self.contains(coord) {
            return None;
        }
        Some(if self.is_tensix(coord) {
            NodeKind::Tensix
        } else if let Some(controller) = self.dram_controller(coord) {
            NodeKind::Dram { controller }
        } else if let Some(channel) = self.ethernet.iter().position(|&node| node == coord) {
            NodeKind::Ethernet { channel: channel as u8 }
        } else if self.pcie.contains(&coord) {
            NodeKind::Pcie
        } else if self.arc == coord {
            NodeKind::Arc
        } else {
            NodeKind::Router
        })
    }

    pub fn is_tensix(&self, coord: NocCoord) -> bool {
        self.tensix_columns.contains(&coord.x) && self.tensix_rows.contains(&coord.y)
    }

    /// The memory controller behind `coord`, if that is a DRAM node.
    pub fn dram_controller(&self, coord: NocCoord) -> Option<u8> {
        self.dram_controllers.iter().position(|nodes| nodes.contains(&coord)).map(|at| at as u8)
    }

    /// The index of the bank that workers reach at `coord`, on either NoC.
    pub fn dram_bank_at(&self, coord: NocCoord) -> Option<usize> {
        self.dram_banks.iter().position(|bank| bank.endpoints.contains(&coord))
    }

    /// Every position, row by row.
    pub fn nodes(&self) -> impl Iterator<Item = (NocCoord, NodeKind)> + '_ {
        (0..self.height)
            .flat_map(|y| (0..self.width).map(move |x| NocCoord { x, y }))
            .filter_map(|coord| Some((coord, self.node_kind(coord)?)))
    }

    /// Converts between NoC 0's coordinates and NoC 1's raw ones, in either direction.
    pub fn mirrored(&self, coord: NocCoord) -> Option<NocCoord> {
        self.contains(coord)
            .then(|| NocCoord::new(self.width - 1 - coord.x, self.height - 1 - coord.y))
    }

    /// The private memory that holds a core's globals and stack.
    pub fn local_ram(&self, risc: Risc) -> Bytes {
        match risc {
            Risc::Brisc | Risc::Ncrisc => self.data_mover_ram,
            Risc::Trisc0 | Risc::Trisc1 | Risc::Trisc2 => self.trisc_ram,
        }
    }

    pub fn peak_dram_bytes_per_cycle(&self) -> f64 {
        self.peak_dram_gb_per_s * 1000.0 / f64::from(self.clock_mhz)
    }

    pub fn peak_bank_gb_per_s(&self) -> f64 {
        self.peak_dram_gb_per_s / self.dram_banks.len() as f64
    }

    /// The matrix unit's time for a product of two 32x32 tiles; LoFi has 1 phase, HiFi4 has 4.
    pub fn matmul_tile_cycles(&self, fidelity_phases: u32) -> Cycles {
        Cycles(u64::from(2 * 32 * 32 * 32 / self.matmul_flops_per_cycle * fidelity_phases))
    }

    /// One node's peak matmul rate, in 10^12 operations a second.
    pub fn peak_node_tflops(&self, fidelity_phases: u32) -> f64 {
        f64::from(self.matmul_flops_per_cycle) * f64::from(self.clock_mhz)
            / 1e6
            / f64::from(fidelity_phases)
    }

    /// The nodes that programs get.
    pub fn worker_grid(&'static self) -> WorkerGrid {
        WorkerGrid::new(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Product;

    #[test]
    fn node_counts_are_the_published_ones() {
        for (arch, expected) in [
            (Arch::Grayskull, [120, 8, 0]),
            (Arch::Wormhole, [80, 18, 16]),
            (Arch::Blackhole, [140, 24, 14]),
        ] {
            let mut counts = [0; 3];
            for (_, kind) in arch.chip().nodes() {
                match kind {
                    NodeKind::Tensix => counts[0] += 1,
                    NodeKind::Dram { .. } => counts[1] += 1,
                    NodeKind::Ethernet { .. } => counts[2] += 1,
                    _ => {}
                }
            }
            assert_eq!(counts, expected, "{arch}");
        }
    }

    #[test]
    fn banks_are_reached_at_nodes_of_their_controller() {
        for chip in Product::all().map(Product::chip) {
            for (index, bank) in chip.dram_banks.iter().enumerate() {
                for endpoint in bank.endpoints {
                    assert_eq!(chip.dram_controller(endpoint), Some(bank.controller));
                    assert_eq!(chip.dram_bank_at(endpoint), Some(index));
                }
            }
        }
    }

    #[test]
    fn matmul_rates_are_the_published_ones() {
        assert_eq!(Arch::Wormhole.chip().matmul_tile_cycles(4), Cycles(64));
        assert!((Arch::Blackhole.chip().peak_node_tflops(1) - 5.5296).abs() < 1e-9);
    }
}
