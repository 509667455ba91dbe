//! Puts nodes on a narrow grid in the order in which they ran, and wires in the gutters between
//! its columns. Ranking by depth alone would spread a model's layers side by side wherever the
//! capture lacks an edge, and minimising crossings takes minutes on a large one.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::{Flow, Picture};
use crate::memory::OperationId;

pub const COLUMNS: usize = 4;
/// Each gutter has so many. There is one before each column, and one after the last.
pub const GUTTER_LANES: usize = 4;
/// It counts rows. A longer one could not be followed by eye, so its reader names the writer
/// instead.
const LONGEST_WIRE: usize = 48;
/// How far a node may rise above those that ran before it, to stand next to its input.
const MOST_RISE: usize = 3;
const USUAL_COLUMN: usize = 1;

/// A wire leads from one node to another, which takes tensors from it.
#[derive(Clone, Copy, Debug)]
pub struct Wire {
    pub from: usize,
    pub to: usize,
    writer: OperationId,
    /// One that passes rows has a lane, counted across all gutters.
    pub lane: Option<usize>,
}

pub(super) fn arrange(picture: &mut Picture, flow: &Flow) {
    let wires = connect(picture, flow);
    place(picture, &wires);
    route(picture, wires);
}

/// They come in the order of their readers.
fn connect(picture: &mut Picture, flow: &Flow) -> Vec<Wire> {
    let mut wires = Vec::new();
    let (mut taken, mut joined) = (HashSet::default(), HashSet::default());
    for (to, node) in picture.nodes.iter_mut().enumerate() {
        let shown = node.steps.clone().filter(|&step| picture.node_of[step].is_some());
        for input in shown.flat_map(|step| &flow.inputs[step]) {
            if !taken.insert((to, input.tensor, input.writer)) {
                continue;
            }
            match (input.writer, input.step.map(|step| picture.node_of[step])) {
                (None, _) => node.outside += 1,
                (Some(writer), None) => node.far_writers.push(writer),
                (Some(_), Some(None)) => node.loads += 1,
                (Some(writer), Some(Some(from))) if from != to && joined.insert((from, to)) => {
                    wires.push(Wire { from, to, writer, lane: None });
                }
                _ => {}
            }
        }
    }
    wires
}

fn place(picture: &mut Picture, mut wires: &[Wire]) {
    let breaks = BTreeSet::from_iter(picture.open.iter().flat_map(|(_, at)| [at.start, at.end]));
    let (mut grid, mut floor) = (Vec::<[bool; COLUMNS]>::new(), 0);
    let nodes = &mut picture.nodes;
    for index in 0..nodes.len() {
        let own;
        (own, wires) = wires.split_at(wires.partition_point(|wire| wire.to == index));
        let is_fold = |at: usize| nodes[at].fold.is_some();
        if breaks.contains(&index) || is_fold(index) || is_fold(index.saturating_sub(1)) {
            floor = grid.len();
        }
        let nearest = own.iter().map(|wire| &nodes[wire.from]).rev().max_by_key(|node| node.row);
        let last = grid.len().saturating_sub(1);
        let (mut row, wanted) = match nearest {
            Some(above) if above.row + 1 + MOST_RISE >= last => (above.row + 1, above.column),
            _ => (last, USUAL_COLUMN),
        };
        row = row.max(floor);
        while grid.get(row) == Some(&[true; COLUMNS]) {
            row += 1;
        }
        grid.resize(grid.len().max(row + 1), [false; COLUMNS]);
        // A chain that has the row to itself drifts back, so that the picture stays narrow.
        let wanted = match grid[row] == [false; COLUMNS] && own.len() > 1 {
            true => USUAL_COLUMN,
            false => wanted,
        };
        let free = (0..COLUMNS).rev().filter(|&column| !grid[row][column]);
        let column = free.min_by_key(|column| column.abs_diff(wanted)).unwrap_or(wanted);
        grid[row][column] = true;
        (nodes[index].row, nodes[index].column) = (row, column);
    }
    picture.rows = grid.len();
}

/// The wires from one node share a lane.
fn route(picture: &mut Picture, mut wires: Vec<Wire>) {
    let nodes = &mut picture.nodes;
    wires.sort_by_key(|wire| (nodes[wire.from].row, wire.from, usize::MAX - nodes[wire.to].row));
    let mut free_from = [0; (COLUMNS + 1) * GUTTER_LANES];
    let mut lanes = HashMap::default();
    for mut wire in wires {
        let (from, to) = (&nodes[wire.from], &nodes[wire.to]);
        if to.row > from.row + 1 {
            let detour = |lane: &usize| {
                let gutter = 2 * (lane / GUTTER_LANES);
                gutter.abs_diff(2 * from.column + 1) + gutter.abs_diff(2 * to.column + 1)
            };
            let free = (0..free_from.len()).filter(|&lane| free_from[lane] <= from.row);
            wire.lane = lanes.get(&wire.from).copied().or_else(|| free.min_by_key(detour));
            let Some(lane) = wire.lane.filter(|_| to.row - from.row <= LONGEST_WIRE) else {
                nodes[wire.to].far_writers.push(wire.writer);
                nodes[wire.from].has_far_readers = true;
                continue;
            };
            free_from[lane] = free_from[lane].max(to.row);
            lanes.insert(wire.from, lane);
        }
        picture.wires.push(wire);
    }
    for node in nodes {
        node.far_writers.sort_unstable();
        node.far_writers.dedup();
    }
}
