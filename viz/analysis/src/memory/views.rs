//! Who makes and reads a tensor through the other tensors in its buffer.
//!
//! A reshape often gives its input's buffer a new tensor id, and a capture may not record that
//! call. By its own id, the first tensor is then read by nothing and the second made by nothing.

use std::collections::BTreeSet;

use serde::Serialize;

use super::{Buffer, MemoryReport, Operation, OperationId, Tensor, TensorId};

/// What a tensor's own producers and consumers leave out.
#[derive(Debug, Default, Serialize)]
pub struct ViewUses {
    /// If the tensor is no operation's output, this operation made its buffer.
    pub allocated_by: Option<OperationId>,
    /// The operations that take its buffer as another tensor, once it has been made.
    pub view_consumers: Vec<OperationId>,
}

impl MemoryReport {
    pub fn view_uses(&self, tensor: &Tensor) -> ViewUses {
        let buffers = tensor.buffers.iter().map(|&id| &self.buffers[id]);
        let views = self.views_of(tensor).into_iter().filter_map(|id| self.tensor(id));
        let takers = views.flat_map(|view| view.consumers.iter().copied());
        let takers = BTreeSet::from_iter(takers.chain(buffers.filter_map(|b| b.last_use)));
        let is_new = |id: &OperationId| {
            Some(id) > tensor.producers.first() && tensor.consumers.binary_search(id).is_err()
        };
        ViewUses {
            allocated_by: self.origin_of(tensor).filter(|_| tensor.producers.is_empty()),
            view_consumers: takers.into_iter().filter(is_new).collect(),
        }
    }

    /// The other tensors in its buffers.
    pub(super) fn views_of(&self, tensor: &Tensor) -> BTreeSet<TensorId> {
        let sharing = tensor.buffers.iter().flat_map(|&id| &self.buffers[id].tensors);
        sharing.copied().filter(|&id| id != tensor.id).collect()
    }

    /// The tensor as which an operation takes or makes a buffer, else the buffer's main one.
    pub(super) fn tensor_in(&self, operation: &Operation, buffer: &Buffer) -> Option<&Tensor> {
        let operands = operation.inputs.iter().chain(&operation.outputs);
        let mut operands = operands.filter_map(|&id| self.tensor(id));
        operands
            .find(|tensor| tensor.buffers.contains(&buffer.id))
            .or_else(|| self.main_tensor(buffer))
    }

    /// Gives its producer, or without one the maker of its buffer.
    pub(super) fn origin_of(&self, tensor: &Tensor) -> Option<OperationId> {
        tensor.producers.first().copied().or_else(|| self.main_buffer(tensor)?.made_by)
    }

    /// The last operation to read it by its own id.
    pub(super) fn last_own_reader(&self, tensor: &Tensor) -> Option<OperationId> {
        let reads = |&id: &OperationId| self.operation(id).is_some_and(|o| !o.is_deallocation());
        tensor.consumers.iter().copied().rfind(reads)
    }

    /// The last operation to read it or a view of it, and so the one to free it after.
    pub(super) fn last_consumer(&self, tensor: &Tensor) -> Option<OperationId> {
        let of_buffer = self.main_buffer(tensor).and_then(|buffer| buffer.last_use);
        let later = of_buffer.filter(|id| Some(id) > tensor.producers.first());
        self.last_own_reader(tensor).max(later)
    }
}
