//! The operations, filtered and sorted.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_analysis::memory::buffer::BufferId;
use ttl_analysis::memory::on_device::KernelTime;
use ttl_analysis::memory::{Frame, Memory, MemoryReport, Operation, OperationId, TensorId};

use super::brief::{self, Excerpt, Held};
use crate::api::window::{RowWindow, Words, sort_by};
use crate::failure::Answer;
use crate::reports::Selection;

const MOST_DEVICE_OPERATIONS: usize = 6;

#[derive(Deserialize, TS)]
pub(super) struct ListQuery {
    first: Option<OperationId>,
    last: Option<OperationId>,
    /// Words of the id, name, device operations, call site or error.
    search: Option<String>,
    device_operation: Option<String>,
    #[serde(default)]
    failed: bool,
    /// Only the operations that make or take this tensor, or a tensor in this buffer.
    tensor: Option<TensorId>,
    buffer: Option<BufferId>,
    sort: Option<OperationOrder>,
    #[serde(default)]
    descending: bool,
    offset: Option<usize>,
    limit: Option<usize>,
    find: Option<OperationId>,
}

#[derive(Clone, Copy, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
enum OperationOrder {
    Id,
    Name,
    Host,
    Device,
    L1,
    Dram,
}

#[derive(Serialize, TS)]
pub(super) struct OperationRow {
    id: OperationId,
    name: String,
    location: Option<Frame>,
    device_operations: Excerpt<String>,
    /// Its first output's shape and data type.
    result: Option<String>,
    result_memory: Option<Memory>,
    host_seconds: Option<f64>,
    device_time: Option<KernelTime>,
    l1: Option<Held>,
    dram: Option<Held>,
    error: Option<String>,
    idle_reshape: bool,
}

pub(super) fn list(selection: &Selection, query: ListQuery) -> Answer<RowWindow<OperationRow>> {
    let (report, timed) = (selection.memory()?, selection.on_device());
    let errors = report.errors.iter().rev();
    let errors: BTreeMap<_, _> = errors.filter_map(|e| Some((e.operation_id?, e))).collect();
    let range = query.first.unwrap_or(0)..=query.last.unwrap_or(OperationId::MAX);
    let (words, touching) = (Words::new(query.search.as_deref()), touching(&report, &query));
    let text = |operation: &Operation| {
        let mut parts = vec![operation.id.to_string(), operation.name.clone()];
        parts.extend(report.device_operations(operation.id).map(str::to_owned));
        let site = |at: &Frame| format!("{}:{} {} {}", at.file, at.line, at.function, at.code);
        parts.extend(operation.location.as_deref().map(site));
        parts.extend(errors.get(&operation.id).map(|e| format!("{} {}", e.kind, e.reason)));
        parts.join(" ")
    };
    let passes = |&at: &usize| {
        let operation = &report.operations[at];
        let launches = |wanted: &String| {
            report.device_operations(operation.id).any(|name| brief::name(name) == *wanted)
        };
        range.contains(&operation.id)
            && (operation.failed || !query.failed)
            && touching.as_ref().is_none_or(|ids| ids.contains(&operation.id))
            && query.device_operation.as_ref().is_none_or(launches)
            && words.occur_in(|| text(operation))
    };
    let mut positions = Vec::from_iter((0..report.operations.len()).filter(passes));

    let [l1, dram] = [Memory::L1, Memory::Dram].map(|memory| Vec::from_iter(report.usage(memory)));
    let time = |at: usize| timed.as_ref()?.time(report.operations[at].id);
    let (all, down) = (&report.operations, query.descending);
    match query.sort.unwrap_or(OperationOrder::Id) {
        OperationOrder::Id => sort_by(&mut positions, down, |&at| Some(at)),
        OperationOrder::Name => sort_by(&mut positions, down, |&at| Some(&all[at].name)),
        OperationOrder::Host => sort_by(&mut positions, down, |&at| all[at].host_seconds),
        OperationOrder::L1 => sort_by(&mut positions, down, |&at| Some(l1.get(at)?.bytes)),
        OperationOrder::Dram => sort_by(&mut positions, down, |&at| Some(dram.get(at)?.bytes)),
        OperationOrder::Device => {
            let times = Vec::from_iter((0..all.len()).map(time));
            sort_by(&mut positions, down, |&at| Some(times[at]?.us));
        }
    }

    let mut window = RowWindow::of(&positions, query.offset, query.limit, |&at| {
        let operation = &all[at];
        let launched = report.device_operations(operation.id);
        let result = operation.outputs.first().and_then(|&id| report.tensor(id));
        OperationRow {
            id: operation.id,
            name: brief::name(&operation.name),
            location: operation.location.as_deref().map(brief::frame),
            device_operations: Excerpt::of(launched, MOST_DEVICE_OPERATIONS, brief::name),
            result: result.map(|tensor| brief::name(&tensor.spec)),
            result_memory: result.and_then(|tensor| tensor.memory),
            host_seconds: operation.host_seconds,
            device_time: time(at),
            l1: l1.get(at).map(|usage| Held::new(&report, usage, Memory::L1)),
            dram: dram.get(at).map(|usage| Held::new(&report, usage, Memory::Dram)),
            error: errors.get(&operation.id).map(|error| brief::line(&error.reason)),
            idle_reshape: report.is_idle_reshape(operation),
        }
    });
    window.found = query.find.and_then(|id| positions.iter().position(|&at| all[at].id == id));
    Ok(window)
}

fn touching(report: &MemoryReport, query: &ListQuery) -> Option<BTreeSet<OperationId>> {
    let ids = match (query.tensor, query.buffer) {
        (Some(id), _) => vec![id],
        (_, Some(id)) => report.buffers.get(id).map(|b| b.tensors.clone()).unwrap_or_default(),
        _ => return None,
    };
    let tensors = ids.iter().filter_map(|&id| report.tensor(id));
    Some(tensors.flat_map(|t| t.producers.iter().chain(&t.consumers)).copied().collect())
}
