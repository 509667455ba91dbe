//! `ttl-trace memory --op N`: all that the report knows of one operation.

use std::collections::BTreeMap;

use serde::Serialize;
use strum::VariantArray;

use super::activity::CapturedLaunch;
use super::call_tree::{self, Entry};
use super::circular::Basis;
use super::failure::Failure;
use super::invocation::Invocation;
use super::link::LinkDetail;
use super::map::Maps;
use super::placement::CoreUsage;
use super::read::graph::Graph;
use super::read::on_demand::Table;
use super::usage::Usage;
use super::{
    CircularBuffer, Device, Memory, MemoryReport, Operation, OperationId, RecordedError, Source,
    Tensor, TensorId, ViewUses,
};
use crate::Result;
use crate::warning::Warning;

#[derive(Debug, Serialize)]
pub struct Detail {
    #[serde(flatten)]
    pub source: Source,
    pub operation: Operation,
    pub previous: Option<OperationId>,
    pub next: Option<OperationId>,
    #[serde(flatten)]
    pub invocation: Invocation,
    pub inputs: Vec<Tensor>,
    pub outputs: Vec<Tensor>,
    /// For each input and output, what is done with it through views.
    pub views: BTreeMap<TensorId, ViewUses>,
    pub errors: Vec<RecordedError>,
    pub failures: Vec<Failure>,
    /// The maps are of this device.
    pub device: Device,
    pub l1: Option<Usage>,
    pub dram: Option<Usage>,
    /// The figures of these memories are lower bounds, since the report lacks some of their buffers.
    pub partly_listed: Vec<Memory>,
    /// These are held when L1 is fullest.
    pub circular_buffers: Vec<CircularBuffer>,
    /// L1, L1_SMALL and DRAM.
    pub maps: Vec<Maps>,
    /// This is what they hold when L1 is fullest.
    pub cores: Vec<CoreUsage>,
    /// `None` without a readable captured graph.
    pub calls: Option<Vec<Entry>>,
    /// The caller sets this, if there is an ops CSV.
    pub link: Option<LinkDetail>,
    pub warnings: Vec<Warning>,
}

impl MemoryReport {
    /// Finds where each operation's rows lie, which the first [`Self::detail`] otherwise does.
    pub fn prepare_details(&self) -> Result<()> {
        self.on_demand.index(Table::VARIANTS)
    }

    /// Describes an operation on the device where it failed, or else whose L1 is fullest.
    pub fn detail(&self, id: OperationId) -> Result<Detail> {
        let at = self.position_or_error(id)?;
        let failures = self.failures().iter().filter(|failure| failure.operation_id == Some(id));
        let failures = Vec::from_iter(failures.cloned());
        let failed_on = failures.first().map(|failure| failure.device);
        let (operation, device) = (&self.operations[at], self.device_for(id, failed_on));
        let operands = operation.inputs.iter().chain(&operation.outputs);
        let usage = |memory| self.usage_on(id, device, memory);
        let circular_buffers =
            usage(Memory::L1).map(|u| self.held_circular(&u)).unwrap_or_default();
        let cores = usage(Memory::L1).map(|usage| self.cores(&usage, &circular_buffers));
        let errors: Vec<_> =
            self.errors.iter().filter(|e| e.operation_id == Some(id)).cloned().collect();
        let tensors =
            |ids: &[TensorId]| ids.iter().filter_map(|&id| self.tensor(id)).cloned().collect();
        let maps = [Memory::L1, Memory::L1Small, Memory::Dram].map(|m| self.maps_of(id, device, m));
        Ok(Detail {
            source: self.source.clone(),
            operation: operation.clone(),
            previous: at.checked_sub(1).map(|before| self.operations[before].id),
            next: self.operations.get(at + 1).map(|next| next.id),
            invocation: self.invocation(id)?,
            inputs: tensors(&operation.inputs),
            outputs: tensors(&operation.outputs),
            views: operands
                .filter_map(|&id| Some((id, self.view_uses(self.tensor(id)?))))
                .collect(),
            failures,
            partly_listed: self.unlisted.keys().copied().collect(),
            errors,
            device: device.clone(),
            l1: usage(Memory::L1),
            dram: usage(Memory::Dram),
            circular_buffers,
            maps: maps.into_iter().collect::<Result<_>>()?,
            cores: cores.transpose()?.unwrap_or_default(),
            calls: self.calls(id, device)?,
            link: None,
            warnings: self.warnings.clone(),
        })
    }

    /// The operation, or an error that says which there are.
    pub(crate) fn operation_or_error(&self, id: OperationId) -> Result<&Operation> {
        Ok(&self.operations[self.position_or_error(id)?])
    }

    /// The device that is `wanted` if there is such a one, else the one whose L1 is fullest.
    pub(crate) fn device_for(&self, id: OperationId, wanted: Option<u64>) -> &Device {
        let fullest = self.position(id).and_then(|at| self.usage_at(at, Memory::L1));
        let find = |id: Option<u64>| self.devices.iter().find(|device| Some(device.id) == id);
        find(wanted).or(find(fullest.map(|usage| usage.device))).unwrap_or(&self.devices[0])
    }

    pub(crate) fn usage_on(
        &self,
        id: OperationId,
        device: &Device,
        memory: Memory,
    ) -> Option<Usage> {
        self.usage_among(self.position(id)?, memory, |other| other == device.id)
    }

    /// Whether `usage` is exact, and not a lower bound.
    pub fn is_complete(&self, usage: &Usage, memory: Memory) -> bool {
        usage.circular_basis != Basis::Unknown && self.lists_all(memory)
    }

    /// False if operations read tensors there whose buffers the report does not list.
    pub(crate) fn lists_all(&self, memory: Memory) -> bool {
        !self.unlisted.contains_key(&memory)
    }

    /// The circular buffers that are held at the moment that `usage` describes.
    pub(crate) fn held_circular(&self, usage: &Usage) -> Vec<CircularBuffer> {
        let held = self.position(usage.operation_id).zip(usage.held);
        let held = held.map_or(&[][..], |(at, event)| self.activities.held(at, event));
        let device = self.device(usage.device);
        held.iter().filter(|b| device.answers_to(b.chip, &self.devices)).cloned().collect()
    }

    /// The names of an operation's device operations, in the order of their starts.
    pub fn device_operations(&self, id: OperationId) -> impl Iterator<Item = &str> {
        self.launches(id).iter().map(|launch| &*launch.name)
    }

    /// `None` without a readable captured graph.
    pub fn calls(&self, id: OperationId, device: &Device) -> Result<Option<Vec<Entry>>> {
        let at = self.position_or_error(id)?;
        let Some(activity) = &self.activities.all[at] else { return Ok(None) };
        let mut graph = String::new();
        self.on_demand
            .rows(Table::CapturedGraph, &["captured_graph"], id, |row| graph = row.string(0))?;
        let before = self.held_at(self.operations[at].start, device.id, Memory::L1);
        let before = before.map(|buffer| buffer.bytes).sum();
        let build =
            |graph| call_tree::build(&graph, &activity.launches, device, &self.devices, before);
        Ok(Graph::parse(&graph).ok().map(build))
    }

    /// Whether it is a reshape whose result is just like its input.
    pub(crate) fn is_idle_reshape(&self, operation: &Operation) -> bool {
        let spec = |ids: &[TensorId]| Some(&self.tensor(*ids.first()?)?.spec);
        call_tree::is_reshape(&operation.name)
            && spec(&operation.inputs).is_some_and(|input| Some(input) == spec(&operation.outputs))
    }

    fn launches(&self, id: OperationId) -> &[CapturedLaunch] {
        let activity = self.position(id).and_then(|at| self.activities.all[at].as_ref());
        activity.map_or(&[], |activity| &activity.launches)
    }
}
