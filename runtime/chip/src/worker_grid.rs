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
                let side =
                    address.x.checked_sub(BLACKHOLE_FIRST_DRAM.x).filter(|&side| side < 2)?;
                let row = address.y.checked_sub(BLACKHOLE_FIRST_DRAM.y)?;
                let controller = Some(row / BLACKHOLE_NODES_A_CONTROLLER)
                    .filter(|&controller| controller < BLACKHOLE_CONTROLLERS_A_SIDE)?
                    + side * BLACKHOLE_CONTROLLERS_A_SIDE;
                let nodes = self.chip.dram_controllers[usize::from(controller)];
                Some(nodes[usize::from(row % BLACKHOLE_NODES_A_CONTROLLER)])
            }
        }
    }

    fn tensix_index(&self, node: NocCoord) -> Option<LogicalCoord> {
        Some(LogicalCoord {
            x: self.chip.tensix_columns.iter().position(|&x| x == node.x)? as u16,
            y: self.chip.tensix_rows.iter().position(|&y| y == node.y)? as u16,
        })
    }

    fn translated_blackhole_dram(&self, node: NocCoord) -> Option<TranslatedCoord> {
        let controller = u16::from(self.chip.dram_controller(node)?);
        let nodes = self.chip.dram_controllers[usize::from(controller)];
        let within = nodes.iter().position(|&other| other == node)? as u16;
        let first_row = controller % BLACKHOLE_CONTROLLERS_A_SIDE * BLACKHOLE_NODES_A_CONTROLLER;
        Some(TranslatedCoord {
            x: BLACKHOLE_FIRST_DRAM.x + controller / BLACKHOLE_CONTROLLERS_A_SIDE,
            y: BLACKHOLE_FIRST_DRAM.y + first_row + within,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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

    #[test]
    fn conversions_invert_each_other() {
        for chip in Arch::ALL.map(Arch::chip) {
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
