//! The nodes and wires of some rows.

use std::ops::Range;

use serde::Serialize;
use ts_rs::TS;
use ttl_analysis::memory::flow_graph::{Fold, Node, Role, Wire};
use ttl_analysis::memory::{Memory, MemoryReport, OperationId, TensorId};

use super::{Graph, GraphQuery, Sum, short};
use crate::failure::Answer;
use crate::reports::Selection;

const MOST_ROWS: usize = 320;
const MOST_WIRES: usize = 8000;
const NAMED_WRITERS: usize = 3;

#[derive(Serialize, TS)]
pub(super) struct Rows {
    nodes: Vec<ShownNode>,
    wires: Vec<ShownWire>,
    /// The open copies, and their rows.
    copies: Vec<(Fold, Range<usize>, Sum)>,
}

#[derive(Serialize, TS)]
struct ShownNode {
    row: usize,
    column: usize,
    /// Of its first operation.
    id: OperationId,
    name: String,
    fold: Option<Fold>,
    is_work: bool,
    failed: bool,
    time: Sum,
    /// The time of its slowest operation.
    slowest: Option<f64>,
    critical: bool,
    /// How many of its operations match the search.
    matches: usize,
    followed: bool,
    /// The first of them, or the one that is followed.
    output: Option<BriefTensor>,
    outputs: usize,
    programs: usize,
    loads: usize,
    outside: usize,
    /// The first few writers that have no wire, and the number of all.
    far_writers: (Vec<OperationId>, usize),
    has_far_readers: bool,
}

#[derive(Serialize, TS)]
pub(super) struct BriefTensor {
    id: TensorId,
    /// Empty if the report does not describe the tensor.
    shape: String,
    dtype: String,
    memory: Option<Memory>,
}

impl BriefTensor {
    pub fn of(report: &MemoryReport, id: TensorId) -> Self {
        let tensor = report.tensor(id);
        let (shape, dtype) = tensor.map(|t| (short(&t.spec.shape), short(&t.spec.dtype))).unzip();
        let (shape, dtype) = (shape.unwrap_or_default(), dtype.unwrap_or_default());
        Self { id, shape, dtype, memory: tensor.and_then(|tensor| tensor.memory) }
    }
}

#[derive(Serialize, TS)]
struct ShownWire {
    /// Rows and columns.
    from: (usize, usize),
    to: (usize, usize),
    lane: Option<usize>,
    critical: bool,
    followed: bool,
    /// It leads to a deallocation.
    frees: bool,
}

pub(super) fn answer(selection: &Selection, query: GraphQuery) -> Answer<Rows> {
    let graph = Graph::of(selection, &query)?;
    let picture = graph.picture(selection, &query)?;
    let (report, operations, critical) =
        (&graph.report, graph.operations(), &graph.timing.critical);
    let rows = query.from_row..query.to_row.min(query.from_row.saturating_add(MOST_ROWS));
    let found = graph.found(&query).unwrap_or_default();
    let within = |sorted: &[usize], steps: &Range<usize>| {
        let before = |step| sorted.partition_point(|&other| other < step);
        before(steps.start)..before(steps.end)
    };

    let shown_node = |node: &Node| {
        let (step, steps) = (node.steps.start, || node.steps.clone());
        let operation = &operations[step];
        let outputs = if node.fold.is_some() { &[][..] } else { &operation.outputs };
        let output = outputs.iter().find(|id| query.tensors.contains(id)).or(outputs.first());
        let work = steps().find(|&step| graph.flow.roles[step] == Role::Work);
        let far = &node.far_writers;
        ShownNode {
            row: node.row,
            column: node.column,
            id: operation.id,
            name: short(&operations[work.unwrap_or(step)].name),
            fold: node.fold.clone(),
            is_work: work.is_some(),
            failed: operations[steps()].iter().any(|operation| operation.failed),
            time: graph.sum(steps()),
            slowest: graph.timing.longest(steps()),
            critical: !within(critical, &node.steps).is_empty(),
            matches: within(&found, &node.steps).len(),
            followed: steps().any(|step| graph.touches(step, &query.tensors)),
            output: output.map(|&id| BriefTensor::of(report, id)),
            outputs: outputs.len(),
            programs: graph.flow.programs(report, step).map_or(0, |programs| programs.len()),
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
            graph.flow.inputs[step].iter().any(|input| {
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
            frees: graph.flow.roles[to.steps.start] == Role::Deallocation,
        }
    };
    let passes = |wire: &&Wire| ends(wire).0.row < rows.end && ends(wire).1.row >= rows.start;
    let copies = picture.open.iter().filter_map(|(fold, nodes)| {
        let own = picture.rows_of(nodes.clone());
        let step = |id| graph.flow.step_of(report, id);
        let steps = step(fold.first)?..step(fold.last)? + 1;
        (own.start < rows.end && own.end > rows.start)
            .then(|| (fold.clone(), own, graph.sum(steps)))
    });
    Ok(Rows {
        nodes: picture.nodes.iter().filter(|n| rows.contains(&n.row)).map(shown_node).collect(),
        wires: picture.wires.iter().filter(passes).take(MOST_WIRES).map(shown_wire).collect(),
        copies: copies.collect(),
    })
}
