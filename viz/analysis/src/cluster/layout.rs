//! Gives each chip a cell of its own, in blocks that lie side by side.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use ts_rs::TS;

use super::Chip;
use super::embed::Graph;

/// Screens are wider than high.
const ASPECT: f64 = 1.7;
const GAP: f64 = 0.5;

/// Positions count cells from the top left.
#[derive(Debug, Default, Serialize, TS)]
pub struct Layout {
    pub size: [f64; 2],
    /// One for each chip.
    pub cells: Vec<[f64; 2]>,
    pub blocks: Vec<Block>,
}

#[derive(Debug, Serialize, TS)]
pub struct Block {
    pub basis: Basis,
    pub corner: [f64; 2],
    pub size: [f64; 2],
    /// If all its chips have the same.
    pub host: Option<usize>,
    pub rack_and_shelf: Option<[u64; 2]>,
}

/// What places the chips of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// tt-metal's mesh coordinates.
    Mesh,
    /// The descriptor's coordinates.
    Descriptor,
    /// Inferred: neighbours are linked, but the grid may be turned or shifted.
    Links,
    /// Positions mean nothing.
    Order,
}

/// Chips with their columns and rows.
type Placed = (Basis, Vec<(usize, [usize; 2])>);

pub(super) fn mesh(chips: &[Chip], graph: &Graph) -> Layout {
    let in_mesh = |at: usize| chips[at].mesh.map(|[row, column]| [column, row]);
    let on_shelf = |at: usize| chips[at].location.map(|[x, y, ..]| [x, y]);
    let (mapped, others): (Vec<_>, Vec<_>) =
        (0..chips.len()).partition(|&at| in_mesh(at).is_some());
    let (located, mut loose): (Vec<_>, Vec<_>) =
        others.into_iter().partition(|&at| on_shelf(at).is_some());

    // Hosts may share one mesh, or each count from (0, 0).
    let meshes = match by_coordinates(&mapped, in_mesh) {
        Some(_) => vec![mapped],
        None => split(&mapped, |at| chips[at].host),
    };
    // Every shelf counts from (0, 0), and so does each board that has no link to the others.
    let shelves = split(&located, |at| (chips[at].host, shelf_of(&chips[at])));
    let shelves = shelves.into_iter().flat_map(|shelf| match by_coordinates(&shelf, on_shelf) {
        Some(_) => vec![shelf],
        None => graph.islands(&shelf),
    });
    let meshes = meshes.into_iter().map(|g| (Basis::Mesh, by_coordinates(&g, in_mesh), g));
    let shelves = shelves.map(|g| (Basis::Descriptor, by_coordinates(&g, on_shelf), g));
    let mut placed: Vec<Placed> = Vec::new();
    for (basis, cells, group) in meshes.chain(shelves) {
        match cells {
            Some(cells) => placed.push((basis, cells)),
            None => loose.extend(group),
        }
    }
    for island in graph.islands(&loose) {
        placed.push(match graph.grid(&island, &|at| chips[at].host) {
            Some((columns, order)) if order.len() > 1 => (Basis::Links, in_rows(order, columns)),
            _ => (Basis::Order, packed(island)),
        });
    }
    arrange(chips, placed)
}

pub(super) fn condensed(chips: &[Chip]) -> Layout {
    let block = |mut host: Vec<usize>| {
        host.sort_by_key(|&at| chips[at].board);
        (Basis::Order, packed(host))
    };
    let hosts = split(&Vec::from_iter(0..chips.len()), |at| chips[at].host);
    arrange(chips, hosts.into_iter().map(block).collect())
}

fn shelf_of(chip: &Chip) -> Option<[u64; 2]> {
    chip.location.map(|[.., rack, shelf]| [rack, shelf])
}

fn split<K: Ord>(chips: &[usize], key: impl Fn(usize) -> K) -> Vec<Vec<usize>> {
    let mut groups: BTreeMap<K, Vec<usize>> = BTreeMap::new();
    chips.iter().for_each(|&chip| groups.entry(key(chip)).or_default().push(chip));
    groups.into_values().collect()
}

/// Columns and rows that are empty are left out. `None` if two chips claim one cell.
fn by_coordinates(
    chips: &[usize],
    cell: impl Fn(usize) -> Option<[u64; 2]>,
) -> Option<Vec<(usize, [usize; 2])>> {
    let cells: BTreeMap<[u64; 2], usize> =
        chips.iter().filter_map(|&chip| Some((cell(chip)?, chip))).collect();
    let used = [0, 1].map(|axis| BTreeSet::from_iter(cells.keys().map(|cell| cell[axis])));
    let rank = |cell: &[u64; 2]| [0, 1].map(|axis| used[axis].range(..cell[axis]).count());
    (cells.len() == chips.len()).then(|| cells.iter().map(|(at, &chip)| (chip, rank(at))).collect())
}

fn in_rows(chips: Vec<usize>, columns: usize) -> Vec<(usize, [usize; 2])> {
    chips.into_iter().enumerate().map(|(at, chip)| (chip, [at % columns, at / columns])).collect()
}

/// An even number of columns keeps the two chips of a board in one row.
fn packed(chips: Vec<usize>) -> Vec<(usize, [usize; 2])> {
    let columns = ((chips.len() as f64).sqrt().ceil() as usize).next_power_of_two();
    in_rows(chips, columns)
}

fn arrange(chips: &[Chip], mut placed: Vec<Placed>) -> Layout {
    placed.retain(|(_, cells)| !cells.is_empty());
    let size = |(_, cells): &Placed| {
        [0, 1].map(|axis| cells.iter().map(|(_, cell)| cell[axis] + 1).max().unwrap_or(0) as f64)
    };
    let area: f64 = placed.iter().map(size).map(|[w, h]| (w + GAP) * (h + GAP)).sum();
    let tallest = placed.iter().map(|block| size(block)[1]).fold(0.0, f64::max);
    let widest = (area * ASPECT).sqrt().max(tallest * ASPECT);
    let mut layout = Layout { cells: vec![[0.0; 2]; chips.len()], ..Layout::default() };
    let mut corner = [0.0; 2];
    for block in &placed {
        let ((basis, cells), size) = (block, size(block));
        if corner[0] > 0.0 && corner[0] + size[0] > widest {
            corner = [0.0, layout.size[1] + GAP];
        }
        for &(chip, cell) in cells {
            layout.cells[chip] = [0, 1].map(|axis| corner[axis] + cell[axis] as f64);
        }
        let first = &chips[cells[0].0];
        let is_one_host = cells.iter().all(|&(at, _)| chips[at].host == first.host);
        layout.blocks.push(Block {
            basis: *basis,
            corner,
            size,
            host: is_one_host.then_some(first.host),
            rack_and_shelf: shelf_of(first).filter(|_| *basis == Basis::Descriptor),
        });
        layout.size = [0, 1].map(|axis| layout.size[axis].max(corner[axis] + size[axis]));
        corner[0] += size[0] + GAP;
    }
    layout
}
