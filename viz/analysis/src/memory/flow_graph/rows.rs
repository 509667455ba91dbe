//! The nodes and wires of some rows.

use std::ops::Range;

use serde::Serialize;
use ts_rs::TS;

use super::graph::Sum;
use super::{Fold, Node, OperationGraph, Role, Wire};
use crate::memory::{Memory, MemoryReport, OperationId, TensorId, brief};

const MOST_ROWS: usize = 320;
const MOST_WIRES: usize = 8000;
const NAMED_WRITERS: usize = 3;

#[derive(Debug, Serialize, TS)]
pub struct GraphRows {
    pub nodes: Vec<ShownNode>,
    pub wires: Vec<ShownWire>,
    /// The open copies, and their rows.
    pub copies: Vec<(Fold, Range<usize>, Sum)>,
}

#[derive(Debug, Serialize, TS)]
pub struct ShownNode {
    pub row: usize,
    pub column: usize,
    /// This is the id of its first operation.
    pub id: OperationId,
    pub name: String,
    pub fold: Option<Fold>,
    pub is_work: bool,
    pub failed: bool,
    pub time: Sum,
    pub critical: bool,
    /// How many of its operations match the search.
    pub matches: usize,
    pub followed: bool,
    /// The first of them, or the one that is followed.
    pub output: Option<BriefTensor>,
    pub outputs: usize,
    pub programs: usize,
    pub loads: usize,
    pub outside: usize,
    /// The first few writers that have no wire, and the number of all.
    pub far_writers: (Vec<OperationId>, usize),
    pub has_far_readers: bool,
}

#[derive(Debug, Default, Serialize, TS)]
pub struct BriefTensor {
    pub id: TensorId,
    /// These are empty if the report does not describe the tensor.
    pub shape: String,
    pub dtype: String,
    pub memory: Option<Memory>,
}

impl BriefTensor {
    pub fn of(report: &MemoryReport, id: TensorId) -> Self {
        let Some(tensor) = report.tensor(id) else { return Self { id, ..Self::default() } };
        let (shape, dtype) = (brief::name(&tensor.spec.shape), brief::name(&tensor.spec.dtype));
        Self { id, shape, dtype, memory: tensor.memory }
    }
}

#[derive(Debug, Serialize, TS)]
pub struct ShownWire {
    /// Each end is a row and a column.
    pub from: (usize, usize),
    pub to: (usize, usize),
    pub lane: Option<usize>,
    pub critical: bool,
    pub followed: bool,
    /// It leads to a deallocation.
    pub frees: bool,
}

impl OperationGraph {
    pub fn rows(&self, rows: Range<usize>) -> GraphRows {
        let Self { report, picture, query, .. } = self;
        let (operations, critical) = (self.operations(), &self.timing.critical);
        let rows = rows.start..rows.end.min(rows.start.saturating_add(MOST_ROWS));
        let found = self.found().unwrap_or_default();
        let within = |sorted: &[usize], steps: &Range<usize>| {
            let before = |step| sorted.partition_point(|&other| other < step);
            before(steps.start)..before(steps.end)
        };

        let shown_node = |node: &Node| {
            let (step, steps) = (node.steps.start, || node.steps.clone());
            let operation = &operations[step];
            let outputs = if node.fold.is_some() { &[][..] } else { &operation.outputs };
            let output = outputs.iter().find(|id| query.tensors.contains(id)).or(outputs.first());
            let work = steps().find(|&step| self.flow.roles[step] == Role::Work);
            let far = &node.far_writers;
            ShownNode {
                row: node.row,
                column: node.column,
                id: operation.id,
                name: brief::name(&operations[work.unwrap_or(step)].name),
                fold: node.fold.clone(),
                is_work: work.is_some(),
                failed: operations[steps()].iter().any(|operation| operation.failed),
                time: self.sum(steps()),
                critical: !within(critical, &node.steps).is_empty(),
                matches: within(&found, &node.steps).len(),
                followed: steps().any(|step| self.is_followed(step)),
                output: output.map(|&id| BriefTensor::of(report, id)),
                outputs: outputs.len(),
                programs: self.flow.programs(report, step).map_or(0, |programs| programs.len()),
                loads: node.loads,
                outside: node.outside,
                far_writers: (far.iter().take(NAMED_WRITERS).copied().collect(), far.len()),
                has_far_readers: node.has_far_readers,
            }
        };
        let ends = |wire: &Wire| (&picture.nodes[wire.from], &picture.nodes[wire.to]);
        let shown_wire = |wire: &Wire| {
            let (from, to) = ends(wire);
            let (above, below) = (within(critical, &from.steps), within(critical, &to.steps));
            let carries_followed = |step: usize| {
                self.flow.inputs[step].iter().any(|input| {
                    input.step.is_some_and(|at| from.steps.contains(&at))
                        && query.tensors.contains(&input.tensor)
                })
            };
            ShownWire {
                from: (from.row, from.column),
                to: (to.row, to.column),
                lane: wire.lane,
                critical: !above.is_empty() && !below.is_empty() && above.end == below.start,
                followed: !query.tensors.is_empty() && to.steps.clone().any(carries_followed),
                frees: self.flow.roles[to.steps.start] == Role::Deallocation,
            }
        };
        let passes = |wire: &&Wire| ends(wire).0.row < rows.end && ends(wire).1.row >= rows.start;
        let copies = picture.open.iter().filter_map(|(fold, nodes)| {
            let own = picture.rows_of(nodes.clone());
            let step = |id| self.flow.step_of(report, id);
            let steps = step(fold.first)?..step(fold.last)? + 1;
            (own.start < rows.end && own.end > rows.start)
                .then(|| (fold.clone(), own, self.sum(steps)))
        });
        GraphRows {
            nodes: picture.nodes.iter().filter(|n| rows.contains(&n.row)).map(shown_node).collect(),
            wires: picture.wires.iter().filter(passes).take(MOST_WIRES).map(shown_wire).collect(),
            copies: copies.collect(),
        }
    }
}
