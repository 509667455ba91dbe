//! The part of a run that a question is about: one memory, some devices, a stretch of operations.

use std::ops::Range;

use serde::Deserialize;
use ts_rs::TS;

use super::buffer::Buffer;
use super::usage::Usage;
use super::{Memory, MemoryReport, OperationId};
use crate::Result;
use crate::memory::lacks;

/// Both ends are included, and need not be ids that the report has. The default is the whole run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, TS)]
pub struct OperationRange {
    pub first: Option<OperationId>,
    pub last: Option<OperationId>,
}

/// A view of one bank over some operations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, TS)]
#[serde(default)]
pub struct BankView {
    /// The default is the first memory that is in use.
    pub memory: Option<Memory>,
    /// The default is the device that is fullest in the range.
    pub device: Option<u64>,
    pub first: Option<OperationId>,
    pub last: Option<OperationId>,
    /// Whether a map shows the whole bank, and folds no empty stretch away.
    pub to_scale: bool,
}

pub(super) const MAPPED_MEMORIES: [Memory; 4] =
    [Memory::L1, Memory::Dram, Memory::L1Small, Memory::Trace];

impl BankView {
    pub(crate) fn range(self) -> OperationRange {
        OperationRange { first: self.first, last: self.last }
    }
}

impl OperationRange {
    pub fn contains(self, id: OperationId) -> bool {
        self.first <= Some(id) && self.last.is_none_or(|last| id <= last)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scope {
    pub memory: Memory,
    /// `None` is all of them, and for each operation the fullest.
    pub device: Option<u64>,
    start: usize,
    end: usize,
}

impl Scope {
    /// The positions of its operations in [`MemoryReport::operations`].
    pub fn positions(self) -> Range<usize> {
        self.start..self.end
    }

    /// Only these of its operations, counted from its first.
    pub fn part(self, part: Range<usize>) -> Self {
        Self { start: self.start + part.start, end: self.start + part.end, ..self }
    }

    pub fn on(self, device: Option<u64>) -> Self {
        Self { device, ..self }
    }

    fn has_device(self, id: u64) -> bool {
        self.device.is_none_or(|device| device == id)
    }
}

impl MemoryReport {
    pub(crate) fn whole_run(&self, memory: Memory) -> Scope {
        self.scope(memory, OperationRange::default())
    }

    pub fn scope(&self, memory: Memory, range: OperationRange) -> Scope {
        let Range { start, end } = self.positions(range);
        Scope { memory, device: None, start, end }
    }

    pub(super) fn positions(&self, OperationRange { first, last }: OperationRange) -> Range<usize> {
        let start = self.operations.partition_point(|o| Some(o.id) < first);
        let end = self.operations.partition_point(|o| last.is_none_or(|last| o.id <= last));
        start..end.max(start)
    }

    /// The scope of a view always names a device.
    pub(crate) fn scope_of(&self, view: BankView) -> Result<Scope> {
        let in_use = || MAPPED_MEMORIES.into_iter().find(|&memory| self.uses_memory(memory));
        let memory = view.memory.or_else(in_use).unwrap_or(Memory::L1);
        let scope = self.scope(memory, view.range());
        let fullest = || self.peak_in(scope).map_or(self.devices[0].id, |peak| peak.device);
        let device = view.device.unwrap_or_else(fullest);
        if self.devices.iter().all(|known| known.id != device) {
            return Err(lacks(format!("buffers on device {device}")));
        }
        Ok(scope.on(Some(device)))
    }

    pub(super) fn uses_memory(&self, memory: Memory) -> bool {
        self.usage(memory).any(|usage| usage.bytes.0 > 0)
    }

    /// Those that are held during any of its operations.
    pub(crate) fn buffers_in(&self, scope: Scope) -> impl Iterator<Item = &Buffer> {
        let operations = &self.operations[scope.positions()];
        let ids = operations.first().zip(operations.last()).map(|(a, b)| (a.id, b.id));
        self.buffers.iter().filter(move |b| {
            b.memory == scope.memory
                && scope.has_device(b.device)
                && ids.is_some_and(|(a, z)| b.first_operation <= z && a <= b.last_operation)
        })
    }

    /// Gives one for each of its operations, or none if no allocation was recorded.
    pub(crate) fn usage_in(&self, scope: Scope) -> impl DoubleEndedIterator<Item = Usage> {
        let of = move |at| self.usage_among(at, scope.memory, |device| scope.has_device(device));
        scope.positions().filter_map(of)
    }

    /// The first of its fullest operations.
    pub(crate) fn peak_in(&self, scope: Scope) -> Option<Usage> {
        self.usage_in(scope).rev().max_by_key(|usage| usage.bytes)
    }

    /// The same operations on each of its devices.
    pub(super) fn each_device(&self, scope: Scope) -> impl Iterator<Item = Scope> {
        let ids = self.devices.iter().map(|device| device.id);
        ids.filter(move |&id| scope.has_device(id)).map(move |id| scope.on(Some(id)))
    }
}
