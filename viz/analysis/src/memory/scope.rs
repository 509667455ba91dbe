//! The part of a run that a question is about: one memory, some devices, a stretch of operations.

use std::ops::Range;

use super::buffer::Buffer;
use super::usage::Usage;
use super::{Memory, MemoryReport, OperationId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scope {
    pub memory: Memory,
    /// `None` is all of them, and for each operation the fullest.
    pub device: Option<u64>,
    start: usize,
    end: usize,
}

impl Scope {
    /// In [`MemoryReport::operations`].
    pub fn positions(self) -> Range<usize> {
        self.start..self.end
    }

    pub fn on(self, device: Option<u64>) -> Self {
        Self { device, ..self }
    }

    fn has_device(self, id: u64) -> bool {
        self.device.is_none_or(|device| device == id)
    }
}

impl MemoryReport {
    pub fn whole_run(&self, memory: Memory) -> Scope {
        self.scope(memory, None, None)
    }

    /// Both ends are included, and need not be ids that the report has.
    pub fn scope(
        &self,
        memory: Memory,
        first: Option<OperationId>,
        last: Option<OperationId>,
    ) -> Scope {
        let start = self.operations.partition_point(|o| Some(o.id) < first);
        let end = self.operations.partition_point(|o| last.is_none_or(|last| o.id <= last));
        Scope { memory, device: None, start, end: end.max(start) }
    }

    /// Those that are held during any of its operations.
    pub fn buffers_in(&self, scope: Scope) -> impl Iterator<Item = &Buffer> {
        let operations = &self.operations[scope.positions()];
        let ids = operations.first().zip(operations.last()).map(|(a, b)| (a.id, b.id));
        self.buffers.iter().filter(move |b| {
            b.memory == scope.memory
                && scope.has_device(b.device)
                && ids.is_some_and(|(a, z)| b.first_operation <= z && a <= b.last_operation)
        })
    }

    /// One for each of its operations; none if no allocation was recorded.
    pub fn usage_in(&self, scope: Scope) -> impl DoubleEndedIterator<Item = &Usage> {
        let devices: Vec<_> = self.usage_by_device_in(scope).map(|(_, usage)| usage).collect();
        (0..scope.positions().len()).filter_map(move |at| {
            devices.iter().rev().map(|&usage| &usage[at]).max_by_key(|usage| usage.bytes)
        })
    }

    /// The first of its fullest operations.
    pub fn peak_in(&self, scope: Scope) -> Option<&Usage> {
        self.usage_in(scope).rev().max_by_key(|usage| usage.bytes)
    }

    pub(super) fn usage_by_device_in(&self, scope: Scope) -> impl Iterator<Item = (u64, &[Usage])> {
        let all = self.devices.iter().zip(self.usage_by_device(scope.memory));
        all.filter(move |(device, _)| scope.has_device(device.id))
            .map(move |(device, usage)| (device.id, &usage[scope.positions()]))
    }
}
