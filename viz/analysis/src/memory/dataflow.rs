//! The operation graph: which operation's result each operation reads.

use serde::Serialize;

use super::{MemoryReport, OperationId, Tensor, TensorId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Edge {
    /// `None` for what came from outside the capture, such as a weight.
    pub from: Option<OperationId>,
    pub to: OperationId,
    pub tensor_id: TensorId,
    /// The tensor is freed there, and not read.
    pub deallocation: bool,
}

impl MemoryReport {
    /// An edge for each input of each operation. The nodes are [`Self::operations`].
    pub fn edges(&self) -> Vec<Edge> {
        let mut edges = Vec::new();
        for operation in &self.operations {
            edges.extend(operation.inputs.iter().map(|&tensor_id| Edge {
                from: self.tensor(tensor_id).and_then(|tensor| self.writer(tensor, operation.id)),
                to: operation.id,
                tensor_id,
                deallocation: operation.is_deallocation(),
            }));
        }
        edges
    }

    /// A tensor may be written in place many times, and a view has its buffer's maker.
    pub(super) fn writer(&self, tensor: &Tensor, before: OperationId) -> Option<OperationId> {
        let earlier = &tensor.producers[..tensor.producers.partition_point(|&id| id < before)];
        let makers = tensor.buffers.iter().filter_map(|&id| self.buffers[id].made_by);
        earlier.last().copied().or_else(|| makers.filter(|&id| id < before).max())
    }
}
