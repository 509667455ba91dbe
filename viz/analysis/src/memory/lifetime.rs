//! When a buffer or a tensor holds its memory, and for how much of that time it is needed.

use std::sync::Arc;

use foldhash::HashMap;
use serde::Serialize;
use ts_rs::TS;
use ttl_chip::Bytes;

use super::buffer::{Buffer, BufferId, Freed};
use super::scope::Scope;
use super::{
    Memory, MemoryLayout, MemoryReport, OperationId, OperationRef, Tensor, TensorId, TensorSpec,
};
use crate::listing::partition;

/// `from`, `idle_from` and `until` count operations from the start of the run, as ids do not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
pub struct Lifetime {
    pub first_operation: OperationId,
    pub last_operation: OperationId,
    pub from: usize,
    /// Just after its last use, if other work ran before it was freed.
    pub idle_from: Option<usize>,
    pub until: usize,
    /// Operations after its last use, other than deallocations.
    pub idle_operations: u64,
    /// `None` for a tensor without a listed buffer, of which only the uses are known.
    pub freed: Option<Freed>,
}

/// A buffer, with its tensor and the operations in its life by name.
#[derive(Clone, Debug, Serialize, TS)]
pub struct BufferEntry {
    pub id: BufferId,
    pub devices: Vec<u64>,
    pub memory: Memory,
    pub address: u64,
    pub bytes: Bytes,
    pub tensor_id: Option<TensorId>,
    pub tensor: Option<Arc<TensorSpec>>,
    pub layout: Option<MemoryLayout>,
    pub sharded: Option<bool>,
    pub temporary: bool,
    pub made_by: Option<OperationRef>,
    pub last_use: Option<OperationRef>,
    pub lifetime: Lifetime,
}

impl Lifetime {
    pub fn operations(&self) -> usize {
        self.until - self.from
    }
}

impl MemoryReport {
    pub(crate) fn lifetime(&self, buffer: &Buffer) -> Lifetime {
        let last_use = buffer.last_use.filter(|_| buffer.idle_operations > 0);
        Lifetime {
            idle_from: last_use.and_then(|id| self.position(id)).map(|at| at + 1),
            idle_operations: buffer.idle_operations,
            freed: Some(buffer.freed),
            ..self.stretch(buffer.first_operation, buffer.last_operation)
        }
    }

    /// That of its buffer, which views share; without one, from its first to its last operation.
    pub(crate) fn tensor_lifetime(&self, tensor: &Tensor) -> Option<Lifetime> {
        if let Some(buffer) = self.main_buffer(tensor) {
            return Some(self.lifetime(buffer));
        }
        let ends = || {
            let lists = [&tensor.producers, &tensor.consumers];
            lists.into_iter().flat_map(|ids| ids.first().into_iter().chain(ids.last())).copied()
        };
        Some(self.stretch(ends().min()?, ends().max()?))
    }

    /// Picks, among a tensor's buffers on several devices, the first of those that idle longest.
    pub(super) fn main_buffer(&self, tensor: &Tensor) -> Option<&Buffer> {
        let buffers = tensor.buffers.iter().rev().map(|&id| &self.buffers[id]);
        buffers.max_by_key(|buffer| buffer.idle_operations)
    }

    fn stretch(&self, first: OperationId, last: OperationId) -> Lifetime {
        let from = self.position(first).unwrap_or(0);
        Lifetime {
            first_operation: first,
            last_operation: last,
            from,
            idle_from: None,
            until: self.position(last).unwrap_or(from).max(from) + 1,
            idle_operations: 0,
            freed: None,
        }
    }

    /// The buffer's tensor tells it. Without one, the report says only whether it is sharded.
    pub(crate) fn layout_of(&self, buffer: &Buffer) -> Option<MemoryLayout> {
        let config = self.main_tensor(buffer).and_then(|tensor| tensor.spec.memory_config.as_ref());
        let plain = (buffer.sharded == Some(false)).then_some(MemoryLayout::Interleaved);
        config.and_then(|config| config.layout).or(plain)
    }

    pub(crate) fn buffer_entry(&self, buffer: &Buffer) -> BufferEntry {
        let tensor = self.main_tensor(buffer);
        BufferEntry {
            id: buffer.id,
            devices: vec![buffer.device],
            memory: buffer.memory,
            address: buffer.address,
            bytes: buffer.bytes,
            tensor_id: tensor.map(|tensor| tensor.id),
            tensor: tensor.map(|tensor| tensor.spec.clone()),
            layout: self.layout_of(buffer),
            sharded: buffer.sharded,
            temporary: buffer.is_temporary(),
            made_by: self.reference(buffer.made_by),
            last_use: self.reference(buffer.last_use),
            lifetime: self.lifetime(buffer),
        }
    }

    /// The scope's buffers. Those that several devices hold at one address for one time are a group.
    pub(crate) fn buffers_across_devices(&self, scope: Scope) -> Vec<Vec<BufferId>> {
        let mut turns = HashMap::<_, usize>::default();
        let groups = partition(self.buffers_in(scope), |buffer| {
            let key = (buffer.address, buffer.bytes, buffer.first_operation, buffer.last_operation);
            // One operation's temporaries may take the same place in turn.
            let turn = turns.entry((key, buffer.device)).or_default();
            *turn += 1;
            (key, *turn)
        });
        groups.iter().map(|(_, group)| group.iter().map(|buffer| buffer.id).collect()).collect()
    }
}
