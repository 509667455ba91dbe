//! The operations, filtered and sorted.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::listing::{Paging, RowWindow, Words, sort_by};
use crate::memory::brief::{self, Excerpt, Held};
use crate::memory::on_device::{KernelTime, OnDevice};
use crate::memory::{Frame, Memory, MemoryReport, Operation, OperationId, OperationRange, Subject};

const MOST_DEVICE_OPERATIONS: usize = 6;

/// Which operations to list, and in which order.
#[derive(Debug, Default, Deserialize, TS)]
#[serde(default)]
pub struct OperationQuery {
    /// Each of these words must occur in its row, or in the code that called it.
    pub search: Option<String>,
    pub device_operation: Option<String>,
    pub failed: bool,
    /// Without it, each figure is that of the fullest device.
    pub device: Option<u64>,
    pub sort: Option<OperationOrder>,
    pub descending: bool,
    /// The window says which row this operation has.
    pub find: Option<OperationId>,
}

#[derive(Clone, Copy, Debug, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum OperationOrder {
    Id,
    Name,
    Host,
    Device,
    L1,
    Dram,
}

#[derive(Debug, Serialize, TS)]
pub struct OperationRow {
    pub id: OperationId,
    pub name: String,
    pub location: Option<Frame>,
    pub device_operations: Excerpt<String>,
    /// Its first output's shape and data type.
    pub result: Option<String>,
    pub result_memory: Option<Memory>,
    pub host_seconds: Option<f64>,
    pub device_time: Option<KernelTime>,
    pub l1: Option<Held>,
    pub dram: Option<Held>,
    pub error: Option<String>,
    pub idle_reshape: bool,
}

impl MemoryReport {
    /// With a `subject`, only the operations that make or take it are listed.
    pub(crate) fn list_operations(
        &self,
        range: OperationRange,
        subject: Subject,
        query: &OperationQuery,
        paging: Paging,
        timed: Option<&OnDevice>,
    ) -> RowWindow<OperationRow> {
        let errors = self.errors.iter().rev();
        let errors: BTreeMap<_, _> = errors.filter_map(|e| Some((e.operation_id?, e))).collect();
        let words = Words::new(query.search.as_deref());
        let touching = (subject != Subject::default()).then(|| {
            let followed = self.follow(subject).into_iter();
            BTreeSet::from_iter(followed.flat_map(|it| [it.producers, it.consumers]).flatten())
        });
        let text = |operation: &Operation| {
            let mut parts = vec![operation.id.to_string(), operation.name.to_string()];
            parts.extend(self.device_operations(operation.id).map(str::to_owned));
            let site = |at: &Frame| format!("{}:{} {} {}", at.file, at.line, at.function, at.code);
            parts.extend(operation.location.as_deref().map(site));
            parts.extend(errors.get(&operation.id).map(|e| format!("{} {}", e.kind, e.reason)));
            let result = operation.outputs.first().and_then(|&id| self.tensor(id));
            parts.extend(
                result.map(|it| format!("{} {}", it.spec, it.memory.map_or("host", Memory::name))),
            );
            parts.extend(operation.failed.then(|| "failed".to_owned()));
            parts.extend(self.is_idle_reshape(operation).then(|| "changes nothing".to_owned()));
            parts.join(" ")
        };
        let passes = |&at: &usize| {
            let operation = &self.operations[at];
            let launches = |wanted: &String| {
                self.device_operations(operation.id).any(|name| brief::name(name) == *wanted)
            };
            (operation.failed || !query.failed)
                && touching.as_ref().is_none_or(|ids| ids.contains(&operation.id))
                && query.device_operation.as_ref().is_none_or(launches)
                && words.occur_in(|| text(operation))
        };
        let mut positions = Vec::from_iter(self.positions(range).filter(passes));

        let counts = |id| query.device.is_none_or(|device| device == id);
        let [l1, dram] =
            [Memory::L1, Memory::Dram].map(|memory| move |at| self.usage_among(at, memory, counts));
        let time = |at: usize| timed?.time(self.operations[at].id);
        let (all, down) = (&self.operations, query.descending);
        match query.sort.unwrap_or(OperationOrder::Id) {
            OperationOrder::Id => sort_by(&mut positions, down, |&at| Some(at)),
            OperationOrder::Name => sort_by(&mut positions, down, |&at| Some(&all[at].name)),
            OperationOrder::Host => sort_by(&mut positions, down, |&at| all[at].host_seconds),
            OperationOrder::L1 => sort_by(&mut positions, down, |&at| Some(l1(at)?.bytes)),
            OperationOrder::Dram => sort_by(&mut positions, down, |&at| Some(dram(at)?.bytes)),
            OperationOrder::Device => {
                let times = Vec::from_iter((0..all.len()).map(time));
                sort_by(&mut positions, down, |&at| Some(times[at]?.us));
            }
        }

        let mut window = RowWindow::of(&positions, paging, |&at| {
            let operation = &all[at];
            let launched = self.device_operations(operation.id);
            let result = operation.outputs.first().and_then(|&id| self.tensor(id));
            OperationRow {
                id: operation.id,
                name: brief::name(&operation.name),
                location: operation.location.as_deref().map(brief::frame),
                device_operations: Excerpt::of(launched, MOST_DEVICE_OPERATIONS, brief::name),
                result: result.map(|tensor| brief::name(&tensor.spec)),
                result_memory: result.and_then(|tensor| tensor.memory),
                host_seconds: operation.host_seconds,
                device_time: time(at),
                l1: l1(at).map(|usage| Held::new(self, &usage, Memory::L1)),
                dram: dram(at).map(|usage| Held::new(self, &usage, Memory::Dram)),
                error: errors.get(&operation.id).map(|error| brief::line(&error.reason)),
                idle_reshape: self.is_idle_reshape(operation),
            }
        });
        window.found = query.find.and_then(|id| positions.iter().position(|&at| all[at].id == id));
        window
    }
}
