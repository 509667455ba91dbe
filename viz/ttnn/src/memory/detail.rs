//! `ttl-trace memory --op N`: all that the report knows of one operation.

use std::ops::Range;

use serde::Serialize;
use ts_rs::TS;
use ttl_profile::warning::Warning;

use super::buffer::Resident;
use super::call_tree::{self, Entry};
use super::circular::CircularBuffer;
use super::failure::Failure;
use super::link::LinkDetail;
use super::memory_config::Memory;
use super::placement::CoreUsage;
use super::read::database::Rows;
use super::read::graph::Graph;
use super::read::stack;
use super::usage::{self, Usage};
use super::{
    Device, Frame, MemoryReport, Operation, OperationId, RecordedError, Source, Tensor, TensorId,
};
use crate::Result;

#[derive(Debug, Serialize, TS)]
pub struct Detail {
    #[serde(flatten)]
    pub source: Source,
    pub operation: Operation,
    pub previous: Option<OperationId>,
    pub next: Option<OperationId>,
    pub arguments: Vec<Argument>,
    /// The innermost frame first.
    pub stack: Vec<Frame>,
    /// For [`MemoryReport::source_file`].
    pub source_file_id: Option<u64>,
    pub inputs: Vec<Tensor>,
    pub outputs: Vec<Tensor>,
    pub errors: Vec<RecordedError>,
    pub failures: Vec<Failure>,
    /// The one whose maps follow.
    pub device: Device,
    pub l1: Option<Usage>,
    pub dram: Option<Usage>,
    /// Those held when L1 is fullest.
    pub circular_buffers: Vec<CircularBuffer>,
    /// L1, L1_SMALL and DRAM.
    pub maps: Vec<Maps>,
    /// When L1 is fullest.
    pub cores: Vec<CoreUsage>,
    /// `None` without a readable captured graph.
    pub calls: Option<Vec<Entry>>,
    /// Set by the caller, if there is an ops CSV.
    pub link: Option<LinkDetail>,
    pub warnings: Vec<Warning>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Argument {
    pub name: String,
    pub value: String,
}

#[derive(Debug, Serialize, TS)]
pub struct Maps {
    pub memory: Memory,
    pub before: Map,
    /// Only where the operation's fullest moment is known.
    pub fullest: Option<Map>,
    pub after: Map,
}

/// One bank at one moment, by address.
#[derive(Debug, Serialize, TS)]
pub struct Map {
    pub buffers: Vec<Resident>,
    pub gaps: Vec<Range<u64>>,
}

#[derive(Debug, Serialize, TS)]
pub struct SourceFile {
    pub path: String,
    pub text: String,
}

impl MemoryReport {
    /// Finds where each operation's rows lie, which the first [`Self::detail`] otherwise does.
    pub fn prepare_details(&self) -> Result<()> {
        self.on_demand().index_all()
    }

    /// On the device whose L1 is fullest.
    pub fn detail(&self, id: OperationId) -> Result<Detail> {
        self.detail_on(id, None)
    }

    pub fn detail_on(&self, id: OperationId, device: Option<u64>) -> Result<Detail> {
        let at = self.position_or_error(id)?;
        let operation = &self.operations[at];
        let fullest = self.usage_at(at, Memory::L1).map(|usage| usage.device);
        let slot = self.devices.iter().position(|d| Some(d.id) == device.or(fullest)).unwrap_or(0);
        let device = &self.devices[slot];
        let usage = |memory| self.usage_by_device(memory).get(slot).map(|usage| &usage[at]);

        let (mut arguments, mut graph) = (Vec::new(), String::new());
        let (mut stack, mut source_file_id) = (Vec::new(), None);
        let mut tables = self.on_demand();
        tables.rows("operation_arguments", &["name", "value"], id, |row| {
            arguments.push(Argument { name: row.string(0), value: row.string(1) });
        })?;
        tables.rows("stack_traces", &["stack_trace", "source_file_id"], id, |row| {
            (stack, source_file_id) = (stack::frames(&row.string(0)).collect(), row.number(1));
        })?;
        tables.rows("captured_graph", &["captured_graph"], id, |row| graph = row.string(0))?;
        drop(tables);

        let launches = self.activities.all[at].as_ref().map(|activity| &activity.launches[..]);
        let held = launches.zip(usage(Memory::L1).and_then(|usage| usage.held.clone()));
        let held =
            held.map_or(&[][..], |(launches, (launch, range))| &launches[launch].circular[range]);
        let circular_buffers: Vec<_> =
            held.iter().filter(|b| device.answers_to(b.chip, &self.devices)).cloned().collect();
        let l1_before = self.held_at(operation.start, device.id, Memory::L1).map(|b| b.bytes).sum();
        let calls = launches.zip(Graph::parse(&graph).ok()).map(|(launches, graph)| {
            call_tree::build(&graph, launches, device, &self.devices, l1_before)
        });
        let cores = usage(Memory::L1).map(|usage| self.cores(usage, &circular_buffers));
        let errors: Vec<_> =
            self.errors.iter().filter(|e| e.operation_id == Some(id)).cloned().collect();
        let tensors =
            |ids: &[TensorId]| ids.iter().filter_map(|&id| self.tensor(id)).cloned().collect();
        let maps = [Memory::L1, Memory::L1Small, Memory::Dram];
        Ok(Detail {
            source: self.source.clone(),
            operation: operation.clone(),
            previous: at.checked_sub(1).map(|before| self.operations[before].id),
            next: self.operations.get(at + 1).map(|next| next.id),
            arguments,
            stack,
            source_file_id,
            inputs: tensors(&operation.inputs),
            outputs: tensors(&operation.outputs),
            failures: errors.iter().filter_map(|error| self.failure(error)).collect(),
            errors,
            device: device.clone(),
            l1: usage(Memory::L1).cloned(),
            dram: usage(Memory::Dram).cloned(),
            circular_buffers,
            maps: maps.map(|memory| self.maps(at, device, memory, usage(memory))).into(),
            cores: cores.transpose()?.unwrap_or_default(),
            calls,
            link: None,
            warnings: self.warnings.clone(),
        })
    }

    /// A file that the report holds a copy of. Nothing is read from outside the report.
    pub fn source_file(&self, id: u64) -> Result<Option<SourceFile>> {
        let mut file = None;
        self.on_demand().database.scan(
            "source_files",
            &["path", "contents"],
            Rows::WithId(id),
            |row| {
                file = Some(SourceFile { path: row.string(0), text: row.string(1) });
            },
        )?;
        Ok(file)
    }

    fn maps(&self, at: usize, device: &Device, memory: Memory, usage: Option<&Usage>) -> Maps {
        let map = |moment, circular: u64| {
            let buffers = self.residents(at, moment, device.id, memory);
            let window = device.window(memory).unwrap_or_default();
            let taken = buffers.iter().map(|b| b.address..b.address + b.bytes.0);
            Map { gaps: usage::gaps(window.start + circular..window.end, taken).collect(), buffers }
        };
        let operation = &self.operations[at];
        Maps {
            memory,
            before: map(operation.start, 0),
            fullest: usage.map(|u| map(u.moment, u.parts.circular_buffers.unwrap_or_default().0)),
            after: map(operation.end, 0),
        }
    }
}
