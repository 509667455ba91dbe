//! What the Buffers page needs before it draws: which memory, its axes, and its landmarks.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_analysis::Part;
use ttl_analysis::kernels::logs::Origin;
use ttl_analysis::memory::buffer::{Buffer, BufferId};
use ttl_analysis::memory::run_map::{Area, Band, FailureMark, Trail};
use ttl_analysis::memory::usage::Usage;
use ttl_analysis::memory::{Memory, MemoryReport, OperationId, OperationRef, TensorId};
use ttl_analysis::warning::Warning;
use ttl_chip::Bytes;

use super::map::{address_map, failures};
use super::{capacity, scope_of};
use crate::failure::Answer;
use crate::reports::Selection;

const MOST_TRAILS: usize = 50;

#[derive(Deserialize, TS)]
pub(super) struct OutlineQuery {
    /// By default that of what is followed, else of a failed allocation, else the first in use.
    memory: Option<Memory>,
    device: Option<u64>,
    first: Option<OperationId>,
    last: Option<OperationId>,
    #[serde(default)]
    to_scale: bool,
    tensor: Option<TensorId>,
    buffer: Option<BufferId>,
    /// An operation to point out.
    op: Option<OperationId>,
}

#[derive(Serialize, TS)]
pub(super) struct Outline {
    origin: Origin,
    memory: Memory,
    memories: Vec<Memory>,
    device: u64,
    devices: Vec<DevicePeak>,
    /// As they were asked for.
    first: Option<OperationId>,
    last: Option<OperationId>,
    to_scale: bool,
    /// In the whole run, and in the range.
    run_operations: usize,
    operations: usize,
    buffers: usize,
    area: Area,
    bands: Vec<Band>,
    /// The height at which circular buffers begin.
    floor: Option<u64>,
    capacity: Option<Bytes>,
    /// `None` if the range is empty, or the report records no allocation.
    peak: Option<PeakMark>,
    /// The smallest that the largest free block gets.
    least_free: Option<Bytes>,
    /// How many operations' figures are lower bounds.
    incomplete: usize,
    failures: Vec<FailureMark>,
    /// Failed allocations in other memories or on other devices.
    failures_elsewhere: Vec<(Memory, u64)>,
    followed: Vec<Trail>,
    /// Where what is followed lies, if that is another map.
    followed_elsewhere: Option<(Memory, u64)>,
    pointed_out: Option<usize>,
    has_timings: bool,
    warnings: Vec<Warning>,
}

#[derive(Serialize, TS)]
struct DevicePeak {
    id: u64,
    bytes: Option<Bytes>,
}

#[derive(Serialize, TS)]
struct PeakMark {
    position: usize,
    operation: OperationRef,
    usage: Usage,
}

pub(super) fn outline(selection: &Selection, query: OutlineQuery) -> Answer<Outline> {
    let report = selection.memory()?;
    let (followed, failures) = (followed_buffers(&report, &query), failures(selection)?);
    let places = followed.iter().map(|buffer| (buffer.memory, buffer.device));
    let mut wanted = places.chain(failures.iter().map(|failure| (failure.memory, failure.device)));
    let wanted = wanted.find(|&(memory, _)| {
        query.memory.map_or(memory != Memory::System, |asked| asked == memory)
    });
    let is_used = |&memory: &Memory| report.usage(memory).any(|usage| usage.bytes.0 > 0);
    let all = [Memory::L1, Memory::Dram, Memory::L1Small, Memory::Trace];
    let memory = query.memory.or(wanted.map(|place| place.0));
    let memory = memory.or_else(|| all.into_iter().find(is_used)).unwrap_or(Memory::L1);
    let device = query.device.or(wanted.map(|place| place.1));
    let scope = scope_of(&report, memory, device, [query.first, query.last])?;
    let device = scope.device.unwrap_or_default();
    let map = address_map(selection, scope, query.to_scale)?;

    let position = |id| report.operations.binary_search_by_key(&id, |o| o.id).ok();
    let peak = report.peak_in(scope).and_then(|usage| {
        let position = position(usage.operation_id)?;
        let operation = report.operations[position].reference();
        Some(PeakMark { position, operation, usage: usage.clone() })
    });
    let device_peak =
        |id| DevicePeak { id, bytes: report.peak_in(scope.on(Some(id))).map(|peak| peak.bytes) };
    let mut failures_elsewhere = Vec::from_iter(failures.iter().map(|f| (f.memory, f.device)));
    failures_elsewhere.retain(|&place| place != (memory, device));
    failures_elsewhere.sort_unstable();
    failures_elsewhere.dedup();
    let mut places = followed.iter().map(|buffer| (buffer.memory, buffer.device));
    let is_followed_here = places.clone().any(|place| place == (memory, device));
    let trails = followed.iter().filter_map(|buffer| map.trail(&report, buffer.id));
    let is_offered =
        |m: &Memory| matches!(m, Memory::L1 | Memory::Dram) || *m == memory || is_used(m);
    Ok(Outline {
        origin: report.source.origin,
        memory,
        memories: all.into_iter().filter(is_offered).collect(),
        device,
        devices: report.devices.iter().map(|device| device_peak(device.id)).collect(),
        first: query.first,
        last: query.last,
        to_scale: query.to_scale,
        run_operations: report.operations.len(),
        operations: scope.positions().len(),
        buffers: map.buffer_count(),
        area: map.whole_area(),
        bands: map.bands.0.clone(),
        floor: map.floor,
        capacity: capacity(&report, scope),
        peak,
        least_free: report.usage_in(scope).filter_map(|usage| usage.largest_free).min(),
        incomplete: report.usage_in(scope).filter(|u| !report.is_complete(u, memory)).count(),
        failures: map.failures.clone(),
        failures_elsewhere,
        followed: trails.take(MOST_TRAILS).collect(),
        followed_elsewhere: places.next().filter(|_| !is_followed_here),
        pointed_out: query.op.and_then(position).filter(|at| scope.positions().contains(at)),
        has_timings: selection.has(Part::Ops),
        warnings: report.warnings.clone(),
    })
}

fn followed_buffers<'a>(report: &'a MemoryReport, query: &OutlineQuery) -> Vec<&'a Buffer> {
    let tensor = query.tensor.and_then(|id| report.tensor(id));
    let ids = tensor.map_or(query.buffer.as_slice(), |tensor| &tensor.buffers);
    ids.iter().filter_map(|&id| report.buffers.get(id)).collect()
}
