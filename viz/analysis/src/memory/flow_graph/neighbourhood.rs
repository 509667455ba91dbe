//! One operation, with its neighbours in the graph.

use itertools::Itertools;
use serde::Serialize;
use ts_rs::TS;

use super::OperationGraph;
use super::graph::Sum;
use super::rows::BriefTensor;
use crate::memory::{Frame, OperationId, TensorId, brief, lacks};
use crate::{Error, Result};

/// Each list is cut to this length.
const MOST: usize = 40;

#[derive(Debug, Serialize, TS)]
pub struct Neighbourhood {
    pub id: OperationId,
    pub name: String,
    pub location: Option<Frame>,
    pub failed: bool,
    pub time: Sum,
    pub critical: bool,
    pub inputs: Vec<Operand>,
    pub outputs: Vec<Operand>,
    /// The lengths of those two lists before they were cut.
    pub operands: (usize, usize),
    /// They come from the ops CSV, else from the captured graph. `None` if neither tells.
    pub programs: Option<Vec<Program>>,
    /// The nearest operations that are not hidden.
    pub previous: Option<OperationId>,
    pub next: Option<OperationId>,
}

#[derive(Debug, Serialize, TS)]
pub struct Operand {
    pub tensor: BriefTensor,
    /// An input's writer, or the first readers of an output.
    pub others: Vec<(OperationId, String)>,
    pub more_others: usize,
}

#[derive(Debug, Default, Serialize, TS)]
pub struct Program {
    pub name: String,
    /// The id of its row in the ops CSV.
    pub row: Option<u64>,
    pub micros: Option<f64>,
    pub cores: Option<u32>,
    pub call: Option<u64>,
}

impl OperationGraph {
    /// Describes the selected operation.
    pub fn neighbourhood(&self) -> Result<Neighbourhood> {
        let id = self.query.op.ok_or(Error::BadQuestion("name an operation"))?;
        let step = self.selected().ok_or_else(|| lacks(format!("operation {id} in this range")))?;
        let (report, picture, operations) = (&self.report, &self.picture, self.operations());
        let operation = &operations[step];
        let operand = |tensor: TensorId, others: Vec<OperationId>| {
            let named = others
                .iter()
                .filter_map(|&id| Some((id, brief::name(&report.operation(id)?.name))));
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
            let own =
                edges.iter().filter(|e| e.from == Some(operation.id) && is_of_it(e.tensor_id));
            own.map(|edge| edge.to).dedup().collect()
        };

        let linked =
            Vec::from_iter(self.device.iter().flat_map(|(device, _)| device.ops(operation.id)));
        let programs = match linked[..] {
            [] => self.flow.programs(report, step).map(|names| {
                let named = |name| Program { name: brief::name(name), ..Program::default() };
                names.into_iter().take(MOST).map(named).collect()
            }),
            _ => Some(Vec::from_iter(linked.iter().take(MOST).map(|op| Program {
                name: brief::name(&op.op_code),
                row: Some(op.id),
                micros: op.device_time_us,
                cores: op.cores,
                call: op.call_count,
            }))),
        };
        let shown = |step: usize| picture.node_of[step].map(|_| operations[step].id);
        let inputs = self.flow.inputs[step].iter().take(MOST);
        Ok(Neighbourhood {
            id: operation.id,
            name: brief::name(&operation.name),
            location: operation.location.as_deref().cloned(),
            failed: operation.failed,
            time: self.sum(step..step + 1),
            critical: self.timing.critical.binary_search(&step).is_ok(),
            inputs: inputs
                .map(|input| operand(input.tensor, Vec::from_iter(input.writer)))
                .collect(),
            outputs: operation
                .outputs
                .iter()
                .take(MOST)
                .map(|&id| operand(id, readers(id)))
                .collect(),
            operands: (operation.inputs.len(), operation.outputs.len()),
            programs,
            previous: (0..step).rev().find_map(shown),
            next: (step + 1..operations.len()).find_map(shown),
        })
    }
}
