//! One operation, with its neighbours in the graph.

use serde::Serialize;
use ts_rs::TS;
use ttl_analysis::memory::{Frame, OperationId, TensorId};

use super::rows::BriefTensor;
use super::{Graph, GraphQuery, Sum, no_such_operation, short};
use crate::failure::Answer;
use crate::reports::Selection;

/// Of each list.
const MOST: usize = 40;

#[derive(Serialize, TS)]
pub(super) struct Neighbourhood {
    id: OperationId,
    name: String,
    location: Option<Frame>,
    failed: bool,
    time: Sum,
    critical: bool,
    inputs: Vec<Operand>,
    outputs: Vec<Operand>,
    /// The lengths of those two lists before they were cut.
    operands: (usize, usize),
    /// From the ops CSV, else from the captured graph. `None` if neither tells.
    programs: Option<Vec<Program>>,
    /// The nearest operations that are not hidden.
    previous: Option<OperationId>,
    next: Option<OperationId>,
}

#[derive(Serialize, TS)]
struct Operand {
    tensor: BriefTensor,
    /// An input's writer, or the first readers of an output.
    others: Vec<(OperationId, String)>,
    more_others: usize,
}

#[derive(Serialize, TS)]
struct Program {
    name: String,
    /// The id of its row in the ops CSV.
    row: Option<u64>,
    micros: Option<f64>,
    cores: Option<u32>,
    call: Option<u64>,
}

pub(super) fn answer(selection: &Selection, query: GraphQuery) -> Answer<Neighbourhood> {
    let graph = Graph::of(selection, &query)?;
    let step = graph.selected(&query).ok_or_else(|| no_such_operation(&query))?;
    let picture = graph.picture(selection, &query)?;
    let (report, operations) = (&graph.report, graph.operations());
    let operation = &operations[step];
    let operand = |tensor: TensorId, others: Vec<OperationId>| {
        let named = others.iter().filter_map(|&id| Some((id, short(&report.operation(id)?.name))));
        Operand {
            tensor: BriefTensor::of(report, tensor),
            others: named.take(MOST).collect(),
            more_others: others.len().saturating_sub(MOST),
        }
    };
    let edges = report.edges();
    let readers = |tensor: TensorId| {
        // A view has another id than the output that it shows.
        let buffers = |id| report.tensor(id).map_or(&[][..], |tensor| &tensor.buffers);
        let is_view = |id| {
            !operation.outputs.contains(&id)
                && buffers(id).iter().any(|b| buffers(tensor).contains(b))
        };
        let is_of_it = |id| id == tensor || is_view(id);
        let own = edges.iter().filter(|e| e.from == Some(operation.id) && is_of_it(e.tensor_id));
        let mut readers = Vec::from_iter(own.map(|edge| edge.to));
        readers.dedup();
        readers
    };

    let linked = Vec::from_iter(graph.device.iter().flat_map(|device| device.ops(operation.id)));
    let programs = match linked[..] {
        [] => graph.flow.programs(report, step).map(|names| {
            let named = |name| Program {
                name: short(name),
                row: None,
                micros: None,
                cores: None,
                call: None,
            };
            names.into_iter().take(MOST).map(named).collect()
        }),
        _ => Some(Vec::from_iter(linked.iter().take(MOST).map(|op| Program {
            name: short(&op.op_code),
            row: Some(op.id),
            micros: op.device_time_us,
            cores: op.cores,
            call: op.call_count,
        }))),
    };
    let shown = |step: usize| picture.node_of[step].map(|_| operations[step].id);
    let inputs = graph.flow.inputs[step].iter().take(MOST);
    Ok(Neighbourhood {
        id: operation.id,
        name: short(&operation.name),
        location: operation.location.as_deref().cloned(),
        failed: operation.failed,
        time: graph.sum(step..step + 1),
        critical: graph.timing.critical.binary_search(&step).is_ok(),
        inputs: inputs.map(|input| operand(input.tensor, Vec::from_iter(input.writer))).collect(),
        outputs: operation.outputs.iter().take(MOST).map(|&id| operand(id, readers(id))).collect(),
        operands: (operation.inputs.len(), operation.outputs.len()),
        programs,
        previous: (0..step).rev().find_map(shown),
        next: (step + 1..operations.len()).find_map(shown),
    })
}
