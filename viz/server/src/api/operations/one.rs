//! One operation: its call, its tensors, its errors and the functions inside it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_analysis::kernels::logs::Origin;
use ttl_analysis::memory::call_tree::{Entry, Function, What};
use ttl_analysis::memory::invocation::Argument;
use ttl_analysis::memory::shards::Sharding;
use ttl_analysis::memory::usage::Usage;
use ttl_analysis::memory::{
    Comparison, Device, Frame, Memory, MemoryReport, OperationId, Tensor, TensorId,
};
use ttl_chip::Bytes;

use super::brief::{self, Call, Excerpt, Held, clip};
use super::faults::{Fault, faults};
use crate::failure::Answer;
use crate::reports::Selection;

const MOST_ARGUMENTS: usize = 100;
const ARGUMENT_BYTES: usize = 4000;
const MOST_OPERANDS: usize = 50;
const MOST_SHARDINGS: usize = 6;
const MOST_NEIGHBOURS: usize = 8;
const MOST_ENTRIES: usize = 600;
const MOST_FUNCTION_TENSORS: usize = 12;
/// Of all functions' arguments together.
const INNER_ARGUMENT_BYTES: usize = 500_000;
const MOST_DEVICES: usize = 256;

#[derive(Deserialize, TS)]
pub(super) struct OneQuery {
    id: OperationId,
    device: Option<u64>,
    /// The range within which `previous` and `next` lie.
    first: Option<OperationId>,
    last: Option<OperationId>,
}

#[derive(Serialize, TS)]
pub(super) struct One {
    origin: Origin,
    id: OperationId,
    name: String,
    location: Option<Frame>,
    host_seconds: Option<f64>,
    idle_reshape: bool,
    previous: Option<Call>,
    next: Option<Call>,
    arguments: Excerpt<Argument>,
    /// The innermost frame first.
    stack: Excerpt<Frame>,
    /// For each of those frames, the report's copy of its file.
    source_files: Vec<Option<u64>>,
    faults: Excerpt<Fault>,
    device: Device,
    /// Every device, with its L1.
    devices: Vec<(u64, Option<Held>)>,
    l1: Option<(Held, Usage)>,
    dram: Option<(Held, Usage)>,
    inputs: Excerpt<Operand>,
    outputs: Excerpt<Operand>,
    shardings: Excerpt<(TensorId, Sharding)>,
    /// `None` without a readable captured graph.
    calls: Option<Excerpt<Entry>>,
    /// The shape and data type of the tensors that `calls` name.
    inner_tensors: Vec<(TensorId, String)>,
}

#[derive(Serialize, TS)]
struct Operand {
    id: TensorId,
    spec: String,
    layout: String,
    /// `None` is the host.
    memory: Option<Memory>,
    config: Option<String>,
    address: Option<u64>,
    bytes: Option<Bytes>,
    producers: Excerpt<Call>,
    consumers: Excerpt<Call>,
    late_deallocation: bool,
    comparisons: Vec<Comparison>,
}

pub(super) fn one(selection: &Selection, query: OneQuery) -> Answer<One> {
    let (report, id) = (selection.memory()?, query.id);
    let operation = report.operation_or_error(id)?;
    let faults = faults(&report, |of| of == Some(id));
    let failed_on = faults.shown.iter().find_map(Fault::device);
    let device = report.device_for(id, query.device.or(failed_on));
    let usage = |device, memory| {
        let usage = report.usage_on(id, device, memory)?;
        Some((Held::new(&report, usage, memory), usage.clone()))
    };
    let range = query.first.unwrap_or(0)..=query.last.unwrap_or(OperationId::MAX);
    let in_range = || report.operations.iter().filter(|other| range.contains(&other.id));
    let invocation = report.invocation(id)?;
    let stack = brief::stack(&invocation.stack);
    let frames = &invocation.stack[..stack.shown.len()];
    let tensors = |ids: &[TensorId]| Vec::from_iter(ids.iter().filter_map(|&id| report.tensor(id)));
    let (inputs, outputs) = (tensors(&operation.inputs), tensors(&operation.outputs));
    let operands = |all: &[&Tensor]| Excerpt::of(all, MOST_OPERANDS, |t| operand(&report, t));
    let mut seen = std::collections::BTreeSet::new();
    let distinct = inputs.iter().chain(&outputs).filter(|tensor| seen.insert(tensor.id));
    let shardings = distinct.filter_map(|tensor| Some((tensor.id, tensor.spec.sharding()?)));
    let shardings = Excerpt::of(shardings, MOST_SHARDINGS, |sharding| sharding);
    let calls = report.calls(id, device)?.map(shorten);
    let devices = report.devices.iter().take(MOST_DEVICES);
    Ok(One {
        origin: report.source.origin,
        id,
        name: brief::line(&operation.name),
        location: operation.location.as_deref().map(brief::frame),
        host_seconds: operation.host_seconds,
        idle_reshape: report.is_idle_reshape(operation),
        previous: in_range().rfind(|other| other.id < id).map(|o| Call::new(&o.reference())),
        next: in_range().find(|other| other.id > id).map(|o| Call::new(&o.reference())),
        arguments: Excerpt::of(&invocation.arguments, MOST_ARGUMENTS, |argument| Argument {
            name: brief::name(&argument.name),
            value: clip(&argument.value, ARGUMENT_BYTES),
        }),
        source_files: report.source_file_ids(frames, invocation.source_file_id)?,
        stack,
        faults,
        device: device.clone(),
        devices: devices.map(|d| (d.id, usage(d, Memory::L1).map(|(held, _)| held))).collect(),
        l1: usage(device, Memory::L1),
        dram: usage(device, Memory::Dram),
        inputs: operands(&inputs),
        outputs: operands(&outputs),
        shardings,
        inner_tensors: calls.iter().flat_map(|calls| named_tensors(&report, calls)).collect(),
        calls,
    })
}

fn operand(report: &MemoryReport, tensor: &Tensor) -> Operand {
    let calls = |ids: &[OperationId]| {
        let known = ids.iter().filter_map(|&id| report.operation(id));
        Excerpt::of(known, MOST_NEIGHBOURS, |operation| Call::new(&operation.reference()))
    };
    Operand {
        id: tensor.id,
        spec: brief::name(&tensor.spec),
        layout: brief::name(&tensor.spec.layout),
        memory: tensor.memory,
        config: tensor.spec.memory_config.as_ref().map(brief::line),
        address: tensor.address,
        bytes: tensor.bytes,
        producers: calls(&tensor.producers),
        consumers: calls(&tensor.consumers),
        late_deallocation: tensor.late_deallocation,
        comparisons: tensor.comparisons.iter().take(MOST_NEIGHBOURS).cloned().collect(),
    }
}

fn shorten(entries: Vec<Entry>) -> Excerpt<Entry> {
    let mut room = INNER_ARGUMENT_BYTES;
    Excerpt::of(entries, MOST_ENTRIES, |mut entry| {
        if let What::Function(function) = &mut entry.what {
            shorten_function(function, &mut room);
        }
        entry
    })
}

/// Its circular buffers stay only as their sum. The map lists them.
fn shorten_function(function: &mut Function, room: &mut usize) {
    function.name = brief::name(&function.name);
    function.inputs.truncate(MOST_FUNCTION_TENSORS);
    function.outputs.truncate(MOST_FUNCTION_TENSORS);
    function.circular_buffers.clear();
    function.arguments.truncate(MOST_ARGUMENTS);
    for argument in &mut function.arguments {
        *argument = clip(argument, ARGUMENT_BYTES.min(*room));
        *room = room.saturating_sub(argument.len());
    }
}

fn named_tensors(report: &MemoryReport, calls: &Excerpt<Entry>) -> BTreeMap<TensorId, String> {
    let functions = calls.shown.iter().filter_map(|entry| match &entry.what {
        What::Function(function) => Some(function),
        _ => None,
    });
    let ids = functions.flat_map(|function| function.inputs.iter().chain(&function.outputs));
    let named = ids.filter_map(|&id| Some((id, brief::name(&report.tensor(id)?.spec))));
    named.take(4 * MOST_ENTRIES).collect()
}
