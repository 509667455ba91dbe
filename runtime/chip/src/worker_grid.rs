//! The nodes that a program gets, in the three coordinate systems.

use crate::{Arch, Chip, LogicalCoord, NocCoord, TranslatedCoord};

/// Wormhole numbers its Tensix nodes from (18,18), without gaps.
const WORMHOLE_FIRST_TENSIX: u16 = 18;
/// Blackhole numbers its DRAM nodes from here: a column a side, three rows a controller.
const BLACKHOLE_FIRST_DRAM: TranslatedCoord = TranslatedCoord { x: 17, y: 12 };
const BLACKHOLE_CONTROLLERS_A_SIDE: u16 = 4;
const BLACKHOLE_NODES_A_CONTROLLER: u16 = 3;

/// What ttnn's `compute_with_storage_grid_size` describes. Which rows or columns are fused off
/// differs from card to card; here they are the last ones.
#[derive(Clone, Copy, Debug)]
pub struct WorkerGrid {
    chip: &'static Chip,
    pub columns: u16,
    pub rows: u16,
}

impl WorkerGrid {
    pub(crate) fn new(chip: &'static Chip) -> Self {
        Self { chip, columns: chip.workers.0, rows: chip.workers.1 }
    }

    pub fn node_count(&self) -> usize {
        usize::from(self.columns) * usize::from(self.rows)
    }

    /// Every worker, row by row.
    pub fn nodes(&self) -> impl Iterator<Item = LogicalCoord> + use<> {
        let columns = self.columns;
        (0..self.rows).flat_map(move |y| (0..columns).map(move |x| LogicalCoord { x, y }))
    }

    /// Where a worker is, or `None` outside the grid.
    pub fn physical(&self, node: LogicalCoord) -> Option<NocCoord> {
        (node.x < self.columns && node.y < self.rows).then(|| NocCoord {
            x: self.chip.tensix_columns[usize::from(node.x)],
            y: self.chip.tensix_rows[usize::from(node.y)],
        })
    }

    /// Which worker is at `node`, if any.
    pub fn logical(&self, node: NocCoord) -> Option<LogicalCoord> {
        self.tensix_index(node).filter(|index| index.x < self.columns && index.y < self.rows)
    }

    /// How kernels address `node`, on either NoC. Tensix nodes are translated, and on Blackhole
    /// DRAM nodes too; the others keep their NoC 0 position.
    pub fn translated(&self, node: NocCoord) -> TranslatedCoord {
        let translated = match self.chip.arch {
            Arch::Grayskull => None,
            Arch::Wormhole => self.tensix_index(node).map(|index| TranslatedCoord {
                x: WORMHOLE_FIRST_TENSIX + index.x,
                y: WORMHOLE_FIRST_TENSIX + index.y,
            }),
            Arch::Blackhole => self.translated_blackhole_dram(node),
        };
        translated.unwrap_or(TranslatedCoord { x: node.x, y: node.y })
    }

    /// The node that a kernel's address names, or `None` if there is none. As on silicon,
    /// coordinates inside the torus name themselves.
    pub fn resolve(&self, address: TranslatedCoord) -> Option<NocCoord> {
        let untranslated = NocCoord::new(address.x, address.y);
        if self.chip.contains(untranslated) {
            return Some(untranslated);
        }
        match self.chip.arch {
            Arch::Grayskull => None,
            Arch::Wormhole => {
                let axis = |positions: &[u16], value: u16| {
                    positions.get(usize::from(value.checked_sub(WORMHOLE_FIRST_TENSIX)?)).copied()
                };
                Some(NocCoord {
                    x: axis(self.chip.tensix_columns, address.x)?,
                    y: axis(self.chip.tensix_rows, address.y)?,
                })
            }
            Arch::Blackhole => {
                let nodes = self.chip.dram_controllers.iter().copied().flatten();
                nodes.copied().find(|&node| self.translated_blackhole_dram(node) == Some(address))
            }
        }
    }

    fn tensix_index(&self, node: NocCoord) -> Option<LogicalCoord> {
        Some(LogicalCoord {
            x: self.chip.tensix_columns.iter().position(|&x| x == node.x)? as u16,
            y: self.chip.tensix_rows.iter().position(|&y| y == node.y)? as u16,
        })
    }

    /// The side that lost a controller comes second, and on both sides that one's rows come last.
    fn translated_blackhole_dram(&self, node: NocCoord) -> Option<TranslatedCoord> {
        let controller = u16::from(self.chip.dram_controller(node)?);
        let nodes = self.chip.dram_controllers[usize::from(controller)];
        let within = nodes.iter().position(|&other| other == node)? as u16;
        let a_side = BLACKHOLE_CONTROLLERS_A_SIDE;
        let last = self.chip.lost_controller.map_or(2 * a_side - 1, u16::from);
        let place = match controller % a_side {
            place if place == last % a_side => a_side - 1,
            place => place - u16::from(place > last % a_side),
        };
        Some(TranslatedCoord {
            x: BLACKHOLE_FIRST_DRAM.x + u16::from(controller / a_side == last / a_side),
            y: BLACKHOLE_FIRST_DRAM.y + place * BLACKHOLE_NODES_A_CONTROLLER + within,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Product;

    #[test]
    fn wormhole_workers_skip_the_dram_column_and_the_ethernet_row() {
        let grid = Arch::Wormhole.chip().worker_grid();
        assert_eq!(grid.physical(LogicalCoord { x: 4, y: 5 }), Some(NocCoord::new(6, 7)));
        assert_eq!(grid.translated(NocCoord::new(6, 7)), TranslatedCoord { x: 22, y: 23 });
        assert_eq!(grid.physical(LogicalCoord { x: 0, y: 8 }), None);
        assert_eq!(grid.logical(NocCoord::new(1, 10)), None);
    }

    #[test]
    fn blackhole_translates_only_dram() {
        let grid = Arch::Blackhole.chip().worker_grid();
        assert_eq!(grid.translated(NocCoord::new(10, 2)), TranslatedCoord { x: 10, y: 2 });
        assert_eq!(grid.translated(NocCoord::new(0, 11)), TranslatedCoord { x: 17, y: 14 });
        assert_eq!(grid.resolve(TranslatedCoord { x: 17, y: 24 }), None);
    }

    /// This follows tt-umd's rule for a lost controller 3, and the endpoints in tt-metal's SoC
    /// descriptor.
    #[test]
    fn a_p100_numbers_its_whole_side_first() {
        let (chip, grid) = (Product::P100.chip(), Product::P100.chip().worker_grid());
        let on_noc_0 = chip.dram_banks.iter().map(|bank| bank.endpoints[0]);
        let found =
            on_noc_0.map(|at| ((at.x, at.y), (grid.translated(at).x, grid.translated(at).y)));
        let physical = [(0, 11), (0, 2), (0, 9), (9, 11), (9, 3), (9, 8), (9, 6)];
        let translated = [(18, 14), (18, 15), (18, 18), (17, 14), (17, 17), (17, 20), (17, 23)];
        assert_eq!(Vec::from_iter(found), Vec::from_iter(physical.into_iter().zip(translated)));
    }

    #[test]
    fn conversions_invert_each_other() {
        for chip in Product::all().map(Product::chip) {
            let grid = chip.worker_grid();
            for (node, _) in chip.nodes() {
                assert_eq!(grid.resolve(grid.translated(node)), Some(node));
            }
            for node in grid.nodes() {
                assert_eq!(grid.physical(node).and_then(|at| grid.logical(at)), Some(node));
            }
        }
    }
}
