//! One operation: its call, its tensors, its errors and the functions inside it.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;
use ts_rs::TS;
use ttl_chip::Bytes;

use super::faults::Fault;
use crate::Result;
use crate::kernels::logs::Origin;
use crate::memory::brief::{self, Call, Excerpt, Held, clip};
use crate::memory::call_tree::{Entry, Function, What};
use crate::memory::invocation::Argument;
use crate::memory::shards::Sharding;
use crate::memory::usage::Usage;
use crate::memory::{
    Comparison, Device, Frame, Memory, MemoryReport, OperationId, OperationRange, Tensor, TensorId,
};

const MOST_ARGUMENTS: usize = 100;
const ARGUMENT_BYTES: usize = 4000;
const MOST_OPERANDS: usize = 50;
const MOST_SHARDINGS: usize = 6;
const MOST_NEIGHBOURS: usize = 8;
const MOST_ENTRIES: usize = 600;
const MOST_FUNCTION_TENSORS: usize = 12;
/// This limits the arguments of all functions together.
const INNER_ARGUMENT_BYTES: usize = 500_000;
const MOST_DEVICES: usize = 256;

#[derive(Debug, Serialize, TS)]
pub struct OperationView {
    pub origin: Origin,
    pub id: OperationId,
    pub name: String,
    pub location: Option<Frame>,
    pub host_seconds: Option<f64>,
    pub idle_reshape: bool,
    pub previous: Option<Call>,
    pub next: Option<Call>,
    pub arguments: Excerpt<Argument>,
    /// The innermost frame comes first.
    pub stack: Excerpt<Frame>,
    /// For each of those frames, the report's copy of its file.
    pub source_files: Vec<Option<u64>>,
    pub faults: Excerpt<Fault>,
    pub device: Device,
    /// Every device, with its L1.
    pub devices: Vec<(u64, Option<Held>)>,
    pub l1: Option<(Held, Usage)>,
    pub dram: Option<(Held, Usage)>,
    pub inputs: Excerpt<Operand>,
    pub outputs: Excerpt<Operand>,
    pub shardings: Excerpt<(TensorId, Sharding)>,
    /// `None` without a readable captured graph.
    pub calls: Option<Excerpt<Entry>>,
    /// The shape and data type of the tensors that `calls` name.
    pub inner_tensors: Vec<(TensorId, String)>,
}

#[derive(Debug, Serialize, TS)]
pub struct Operand {
    pub id: TensorId,
    pub spec: String,
    pub layout: String,
    /// `None` is the host.
    pub memory: Option<Memory>,
    pub config: Option<String>,
    pub address: Option<u64>,
    pub bytes: Option<Bytes>,
    pub producers: Excerpt<Call>,
    pub consumers: Excerpt<Call>,
    /// These two are those of [`ViewUses`](crate::memory::ViewUses).
    pub allocated_by: Option<Call>,
    pub view_consumers: Excerpt<Call>,
    pub late_deallocation: bool,
    pub comparisons: Vec<Comparison>,
}

impl MemoryReport {
    /// `range` is that within which the previous and the next operation are sought.
    pub fn operation_view(
        &self,
        id: OperationId,
        device: Option<u64>,
        range: OperationRange,
    ) -> Result<OperationView> {
        let operation = self.operation_or_error(id)?;
        let faults = self.faults(|of| of == Some(id));
        let failed_on = faults.shown.iter().find_map(Fault::device);
        let device = self.device_for(id, device.or(failed_on));
        let usage = |device, memory| {
            let usage = self.usage_on(id, device, memory)?;
            Some((Held::new(self, &usage, memory), usage))
        };
        let in_range = || self.operations[self.positions(range)].iter();
        let invocation = self.invocation(id)?;
        let stack = brief::stack(&invocation.stack);
        let frames = &invocation.stack[..stack.shown.len()];
        let tensors =
            |ids: &[TensorId]| Vec::from_iter(ids.iter().filter_map(|&id| self.tensor(id)));
        let (inputs, outputs) = (tensors(&operation.inputs), tensors(&operation.outputs));
        let operands = |all: &[&Tensor]| Excerpt::of(all, MOST_OPERANDS, |t| operand(self, t));
        let distinct = inputs.iter().chain(&outputs).unique_by(|tensor| tensor.id);
        let shardings = distinct.filter_map(|tensor| Some((tensor.id, tensor.spec.sharding()?)));
        let shardings = Excerpt::of(shardings, MOST_SHARDINGS, |sharding| sharding);
        let calls = self.calls(id, device)?.map(shorten);
        let devices = self.devices.iter().take(MOST_DEVICES);
        Ok(OperationView {
            origin: self.source.origin,
            id,
            name: brief::line(&operation.name),
            location: operation.location.as_deref().map(brief::frame),
            host_seconds: operation.host_seconds,
            idle_reshape: self.is_idle_reshape(operation),
            previous: in_range().rfind(|other| other.id < id).map(|o| Call::new(&o.reference())),
            next: in_range().find(|other| other.id > id).map(|o| Call::new(&o.reference())),
            arguments: Excerpt::of(&invocation.arguments, MOST_ARGUMENTS, |argument| Argument {
                name: brief::name(&argument.name),
                value: clip(&argument.value, ARGUMENT_BYTES),
            }),
            source_files: self.source_file_ids(frames, invocation.source_file_id)?,
            stack,
            faults,
            device: device.clone(),
            devices: devices.map(|d| (d.id, usage(d, Memory::L1).map(|(held, _)| held))).collect(),
            l1: usage(device, Memory::L1),
            dram: usage(device, Memory::Dram),
            inputs: operands(&inputs),
            outputs: operands(&outputs),
            shardings,
            inner_tensors: calls.iter().flat_map(|calls| named_tensors(self, calls)).collect(),
            calls,
        })
    }
}

fn operand(report: &MemoryReport, tensor: &Tensor) -> Operand {
    let calls = |ids: &[OperationId]| {
        let known = ids.iter().filter_map(|&id| report.operation(id));
        Excerpt::of(known, MOST_NEIGHBOURS, |operation| Call::new(&operation.reference()))
    };
    let through = report.view_uses(tensor);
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
        allocated_by: through.allocated_by.and_then(|id| Call::of(report, id)),
        view_consumers: calls(&through.view_consumers),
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
