//! A buffer's one lifetime, and what it is to each operation that it lives through.

use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;
use ts_rs::TS;
use ttl_chip::Bytes;

use super::shared::{Few, as_list};
use super::{Memory, MemoryReport, OperationId, OperationRef, TensorId, TensorSpec};

/// The position in [`MemoryReport::buffers`].
pub type BufferId = usize;

/// How many changes to memory have happened. Finer than operations, so that it tells apart two
/// temporaries that never met.
pub(crate) type Moment = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Place {
    pub device: u64,
    pub memory: Memory,
    pub address: u64,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Buffer {
    pub id: BufferId,
    pub device: u64,
    pub memory: Memory,
    pub address: u64,
    /// It takes so many in each bank. The allocator takes the range in all banks, even for a
    /// sharded buffer.
    pub bytes: Bytes,
    pub sharded: Option<bool>,
    /// The tensor that it was made for, and then its views.
    #[serde(serialize_with = "as_list")]
    #[ts(as = "Vec<TensorId>")]
    pub tensors: Few<TensorId>,
    /// `None` if it was made before the capture, or between operations.
    pub made_by: Option<OperationId>,
    /// The first and last operation during which it was held.
    pub first_operation: OperationId,
    pub last_operation: OperationId,
    pub freed: Freed,
    /// The last operation that read it. `None` if none did.
    pub last_use: Option<OperationId>,
    /// How many operations, other than deallocations, it was held through after its last use.
    pub idle_operations: u64,
    #[serde(skip)]
    pub(crate) from: Moment,
    #[serde(skip)]
    pub(crate) until: Moment,
}

/// When a buffer was freed, relative to its last operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Freed {
    During,
    /// It was freed before the next operation began, as when Python drops the last reference.
    After,
    Never,
}

/// What a buffer is to an operation during which it is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// It is past its last use.
    Stale,
    /// No operation of the report reads it: a result, or something that a program keeps.
    Unread,
    NeededLater,
    /// The operation makes and frees it.
    Temporary,
    /// An input or output.
    Operand,
}

/// A buffer as one operation finds it.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Resident {
    pub buffer: BufferId,
    pub address: u64,
    pub bytes: Bytes,
    pub role: Role,
    pub tensor_id: Option<TensorId>,
    pub tensor: Option<Arc<TensorSpec>>,
    pub made_by: Option<OperationRef>,
    pub last_use: Option<OperationRef>,
}

impl Resident {
    pub fn span(&self) -> Range<u64> {
        self.address..self.address + self.bytes.0
    }
}

impl Buffer {
    pub fn end(&self) -> u64 {
        self.address + self.bytes.0
    }

    pub fn is_temporary(&self) -> bool {
        self.freed == Freed::During && self.made_by == Some(self.last_operation)
    }

    pub(crate) fn place(&self) -> Place {
        Place { device: self.device, memory: self.memory, address: self.address }
    }

    pub(crate) fn is_held_at(&self, moment: Moment) -> bool {
        (self.from..self.until).contains(&moment)
    }

    /// `read` is the buffers that the operation reads.
    pub(crate) fn role(&self, operation: OperationId, read: &[BufferId]) -> Role {
        // Only deallocations follow its last use, and one of them takes it.
        let is_freed_in_time = self.idle_operations == 0 && self.freed != Freed::Never;
        match self.last_use {
            _ if self.is_temporary() => Role::Temporary,
            _ if self.made_by == Some(operation) || read.contains(&self.id) => Role::Operand,
            Some(last) if last < operation && !is_freed_in_time => Role::Stale,
            Some(last) if last < operation && operation == self.last_operation => Role::Operand,
            Some(_) => Role::NeededLater,
            None => Role::Unread,
        }
    }
}

impl MemoryReport {
    pub(super) fn held_at(
        &self,
        moment: Moment,
        device: u64,
        memory: Memory,
    ) -> impl Iterator<Item = &Buffer> {
        let begun = &self.buffers[..self.buffers.partition_point(|buffer| buffer.from <= moment)];
        begun.iter().filter(move |b| moment < b.until && b.memory == memory && b.device == device)
    }

    /// Lists buffers by address, as the operation at position `at` finds them.
    pub(super) fn residents(
        &self,
        at: usize,
        moment: Moment,
        device: u64,
        memory: Memory,
    ) -> Vec<Resident> {
        let operation = &self.operations[at];
        let describe = |buffer: &Buffer| {
            let tensor = self.tensor_in(operation, buffer);
            Resident {
                buffer: buffer.id,
                address: buffer.address,
                bytes: buffer.bytes,
                role: buffer.role(operation.id, &operation.reads),
                tensor_id: tensor.map(|tensor| tensor.id),
                tensor: tensor.map(|tensor| tensor.spec.clone()),
                made_by: self.reference(buffer.made_by),
                last_use: self.reference(buffer.last_use),
            }
        };
        let mut residents: Vec<_> = self.held_at(moment, device, memory).map(describe).collect();
        residents.sort_by_key(|resident| resident.address);
        residents
    }

    /// The first of a buffer's tensors that the program saw, and not only the C++ inside a call.
    pub(crate) fn main_tensor(&self, buffer: &Buffer) -> Option<&super::Tensor> {
        let tensors = buffer.tensors.iter().filter_map(|&id| self.tensor(id));
        tensors.min_by_key(|tensor| tensor.producers.is_empty() && tensor.consumers.is_empty())
    }
}
