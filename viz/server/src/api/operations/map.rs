//! One bank before, during and after an operation, or at a failed allocation.

use std::cmp::Reverse;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_analysis::memory::buffer::{BufferId, Freed, Resident, Role};
use ttl_analysis::memory::circular::Basis;
use ttl_analysis::memory::map::Map;
use ttl_analysis::memory::{Device, Memory, MemoryLayout, MemoryReport, OperationId, TensorId};
use ttl_chip::Bytes;

use super::brief::{self, Call};
use super::faults::recorded;
use crate::failure::{Answer, Failure};
use crate::reports::Selection;

/// Of each lane, as is the number of gaps.
const MOST_BLOCKS: usize = 1000;

#[derive(Deserialize, TS)]
pub(super) struct MapQuery {
    /// Without it, the one lane is that of the failure.
    id: Option<OperationId>,
    /// The failed allocation to draw, by its position among the errors.
    error: Option<usize>,
    told: Option<String>,
    device: Option<u64>,
    memory: Memory,
    /// The addresses in view, for a map with too many buffers to send them all.
    from: Option<u64>,
    to: Option<u64>,
}

#[derive(Serialize, TS)]
pub(super) struct BankMap {
    id: Option<OperationId>,
    memory: Memory,
    device: Device,
    /// What the allocator hands out.
    window: Option<Range<u64>>,
    /// From the lowest to the highest address of any lane's buffers.
    used: Option<Range<u64>>,
    lanes: Vec<Lane>,
    /// Where the allocation that failed would lie.
    wanted: Option<Range<u64>>,
    circular_basis: Basis,
}

#[derive(Clone, Copy, Serialize, TS)]
#[serde(rename_all = "snake_case")]
enum Stage {
    Before,
    During,
    Failure,
    After,
}

#[derive(Serialize, TS)]
struct Lane {
    stage: Stage,
    bytes: Bytes,
    /// False if `bytes` is a lower bound.
    complete: bool,
    largest_free: Option<Bytes>,
    /// How many it holds, whatever is in view.
    buffers: usize,
    circular: Option<Range<u64>>,
    /// By address: all, or else the largest in view.
    blocks: Vec<Block>,
    /// Where the others in view lie.
    crowds: Vec<Range<u64>>,
    gaps: Vec<Range<u64>>,
}

#[derive(Serialize, TS)]
struct Block {
    buffer: BufferId,
    address: u64,
    bytes: Bytes,
    role: Role,
    tensor_id: Option<TensorId>,
    tensor: Option<String>,
    layout: Option<MemoryLayout>,
    made_by: Option<Call>,
    last_use: Option<Call>,
    /// It is past its last use, and other work runs before it is freed.
    late: bool,
    freed_here: bool,
    /// It is one of the fewest whose going makes room.
    must_go: bool,
}

struct Drawing<'a> {
    report: &'a MemoryReport,
    id: Option<OperationId>,
    view: Range<u64>,
    to_free: &'a [BufferId],
}

pub(super) fn map(selection: &Selection, query: MapQuery) -> Answer<BankMap> {
    let MapQuery { id, memory, .. } = query;
    let report = selection.memory()?;
    let error = query.error.map(|index| recorded(&report, index)).transpose()?;
    let failure = error.and_then(|error| {
        let told = query.told.as_ref().and_then(|told| report.failure_as_told(error, told));
        told.or_else(|| report.failure(error))
    });
    let device = query.device.or(failure.as_ref().map(|failure| failure.device));
    let device = report.device_for(id.unwrap_or_default(), device);
    let failure = failure.filter(|failure| (failure.memory, failure.device) == (memory, device.id));
    let at_failure = failure.as_ref().map(|f| (Stage::Failure, report.map_at_failure(f)));
    let maps = match id {
        Some(id) => {
            let maps = report.maps_of(id, device, memory)?;
            let during = at_failure.or(maps.fullest.map(|map| (Stage::During, map)));
            let all =
                [Some((Stage::Before, maps.before)), during, Some((Stage::After, maps.after))];
            Vec::from_iter(all.into_iter().flatten())
        }
        None => vec![at_failure.ok_or(Failure::bad_request("name an operation or a failure"))?],
    };

    let usage = id.and_then(|id| report.usage_on(id, device, memory));
    let circular_basis = usage.map_or(Basis::NoProgram, |usage| usage.circular_basis);
    let spans = || maps.iter().flat_map(|(_, map)| &map.buffers).map(span);
    let used = spans().map(|span| span.start).min().zip(spans().map(|span| span.end).max());
    let drawing = Drawing {
        report: &report,
        id,
        view: query.from.unwrap_or(0)..query.to.unwrap_or(u64::MAX),
        to_free: failure.as_ref().map_or(&[], |failure| &failure.to_free),
    };
    let lane = |(stage, map): &(Stage, Map)| {
        let lacks_circular = matches!(stage, Stage::During) && circular_basis == Basis::Unknown;
        let lacks_buffers = !report.lists_all(memory)
            || failure.as_ref().is_some_and(|failure| failure.unlisted.0 > 0);
        drawing.lane(*stage, map, !lacks_circular && !lacks_buffers)
    };
    Ok(BankMap {
        id,
        memory,
        device: device.clone(),
        window: device.window(memory),
        used: used.map(|(start, end)| start..end),
        lanes: maps.iter().map(lane).collect(),
        wanted: failure.as_ref().and_then(|failure| failure.wanted_range(device)),
        circular_basis,
    })
}

fn span(resident: &Resident) -> Range<u64> {
    resident.address..resident.address + resident.bytes.0
}

impl Drawing<'_> {
    fn lane(&self, stage: Stage, map: &Map, complete: bool) -> Lane {
        let is_crowded = map.buffers.len() > MOST_BLOCKS;
        let is_sent = |span: &Range<u64>| {
            !is_crowded || (span.start < self.view.end && self.view.start < span.end)
        };
        let mut blocks = Vec::from_iter(map.buffers.iter().filter(|b| is_sent(&span(b))));
        blocks.sort_by_cached_key(|b| Reverse((self.to_free.contains(&b.buffer), b.bytes)));
        let others = blocks.split_off(blocks.len().min(MOST_BLOCKS));
        blocks.sort_by_key(|block| block.address);

        let mut gaps = Vec::from_iter(map.gaps.iter().filter(|gap| is_sent(gap)).cloned());
        gaps.sort_by_key(|gap| Reverse(gap.end - gap.start));
        gaps.truncate(MOST_BLOCKS + 1);
        gaps.sort_by_key(|gap| gap.start);
        Lane {
            stage,
            bytes: map.bytes,
            complete,
            largest_free: map.largest_free,
            buffers: map.buffers.len(),
            circular: map.circular.clone(),
            blocks: blocks.into_iter().map(|resident| self.block(resident)).collect(),
            crowds: crowds(others.into_iter().map(span).collect()),
            gaps,
        }
    }

    fn block(&self, resident: &Resident) -> Block {
        let buffer = &self.report.buffers[resident.buffer];
        let config = resident.tensor.as_ref().and_then(|spec| spec.memory_config.as_ref());
        let interleaved = (buffer.sharded == Some(false)).then_some(MemoryLayout::Interleaved);
        Block {
            buffer: resident.buffer,
            address: resident.address,
            bytes: resident.bytes,
            role: resident.role,
            tensor_id: resident.tensor_id,
            tensor: resident.tensor.as_ref().map(brief::name),
            layout: config.and_then(|config| config.layout).or(interleaved),
            made_by: resident.made_by.as_ref().map(Call::new),
            last_use: resident.last_use.as_ref().map(Call::new),
            late: resident.role == Role::Stale && buffer.idle_operations > 0,
            freed_here: buffer.freed == Freed::During && Some(buffer.last_operation) == self.id,
            must_go: self.to_free.contains(&resident.buffer),
        }
    }
}

/// Joins the spans that are too near each other to be told apart, which leaves a bounded number.
fn crowds(mut spans: Vec<Range<u64>>) -> Vec<Range<u64>> {
    spans.sort_by_key(|span| span.start);
    let extent = spans.first().zip(spans.last()).map_or(0, |(first, last)| last.end - first.start);
    spans.dedup_by(|next, kept| {
        let is_near = next.start <= kept.end + extent / MOST_BLOCKS as u64;
        kept.end = if is_near { kept.end.max(next.end) } else { kept.end };
        is_near
    });
    spans
}
