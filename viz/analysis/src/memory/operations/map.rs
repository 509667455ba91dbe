//! One bank before, during and after an operation, or at a failed allocation.

use std::cmp::Reverse;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_chip::Bytes;

use crate::memory::brief::{self, Call};
use crate::memory::buffer::{BufferId, Freed, Resident, Role};
use crate::memory::circular::Basis;
use crate::memory::map::Map;
use crate::memory::{Device, Memory, MemoryLayout, MemoryReport, OperationId, TensorId};
use crate::{Error, Result};

/// A lane has at most so many blocks, and as many gaps.
const MOST_BLOCKS: usize = 1000;

#[derive(Debug, Deserialize, TS)]
pub struct BankMapQuery {
    /// Without it, the one lane is that of the failure.
    pub id: Option<OperationId>,
    /// The failed allocation to draw, by its position among the errors.
    pub error: Option<usize>,
    pub told: Option<String>,
    pub device: Option<u64>,
    pub memory: Memory,
    /// The addresses in view, for a map with too many buffers to send them all.
    pub from: Option<u64>,
    pub to: Option<u64>,
}

#[derive(Debug, Serialize, TS)]
pub struct BankMap {
    pub id: Option<OperationId>,
    pub memory: Memory,
    pub device: Device,
    /// What the allocator hands out.
    pub window: Option<Range<u64>>,
    /// This spans the buffers of all lanes.
    pub used: Option<Range<u64>>,
    pub lanes: Vec<Lane>,
    /// Where the allocation that failed would lie.
    pub wanted: Option<Range<u64>>,
    pub circular_basis: Basis,
}

#[derive(Clone, Copy, Debug, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Before,
    During,
    Failure,
    After,
}

#[derive(Debug, Serialize, TS)]
pub struct Lane {
    pub stage: Stage,
    pub bytes: Bytes,
    /// False if `bytes` is a lower bound.
    pub complete: bool,
    pub largest_free: Option<Bytes>,
    /// How many it holds, whatever is in view.
    pub buffers: usize,
    pub circular: Option<Range<u64>>,
    /// All are listed by address, or else the largest in view.
    pub blocks: Vec<Block>,
    /// Where the others in view lie.
    pub crowds: Vec<Range<u64>>,
    pub gaps: Vec<Range<u64>>,
}

#[derive(Debug, Serialize, TS)]
pub struct Block {
    pub buffer: BufferId,
    pub address: u64,
    pub bytes: Bytes,
    pub role: Role,
    pub tensor_id: Option<TensorId>,
    pub tensor: Option<String>,
    pub layout: Option<MemoryLayout>,
    pub made_by: Option<Call>,
    pub last_use: Option<Call>,
    /// It is past its last use, and other work runs before it is freed.
    pub late: bool,
    pub freed_here: bool,
    /// It is one of the fewest whose going makes room.
    pub must_go: bool,
}

struct Drawing<'a> {
    report: &'a MemoryReport,
    id: Option<OperationId>,
    view: Range<u64>,
    to_free: &'a [BufferId],
}

impl MemoryReport {
    pub fn bank_map(&self, query: BankMapQuery) -> Result<BankMap> {
        let BankMapQuery { id, memory, .. } = query;
        let error = query.error.map(|index| self.recorded_error(index)).transpose()?;
        let failure = error.and_then(|error| {
            let told = query.told.as_ref().and_then(|told| self.failure_as_told(error, told));
            told.or_else(|| self.failure(error))
        });
        let device = query.device.or(failure.as_ref().map(|failure| failure.device));
        let device = self.device_for(id.unwrap_or_default(), device);
        let failure =
            failure.filter(|failure| (failure.memory, failure.device) == (memory, device.id));
        let at_failure = failure.as_ref().map(|f| (Stage::Failure, self.map_at_failure(f)));
        let maps = match id {
            Some(id) => {
                let maps = self.maps_of(id, device, memory)?;
                let during = at_failure.or(maps.fullest.map(|map| (Stage::During, map)));
                let all =
                    [Some((Stage::Before, maps.before)), during, Some((Stage::After, maps.after))];
                Vec::from_iter(all.into_iter().flatten())
            }
            None => vec![at_failure.ok_or(Error::BadQuestion("name an operation or a failure"))?],
        };

        let usage = id.and_then(|id| self.usage_on(id, device, memory));
        let circular_basis = usage.map_or(Basis::NoProgram, |usage| usage.circular_basis);
        let spans = maps.iter().flat_map(|(_, map)| &map.buffers).map(Resident::span);
        let used = spans.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        let drawing = Drawing {
            report: self,
            id,
            view: query.from.unwrap_or(0)..query.to.unwrap_or(u64::MAX),
            to_free: failure.as_ref().map_or(&[], |failure| &failure.to_free),
        };
        let lane = |(stage, map): &(Stage, Map)| {
            let lacks_circular = matches!(stage, Stage::During) && circular_basis == Basis::Unknown;
            let lacks_buffers = !self.lists_all(memory)
                || failure.as_ref().is_some_and(|failure| failure.unlisted.0 > 0);
            drawing.lane(*stage, map, !lacks_circular && !lacks_buffers)
        };
        Ok(BankMap {
            id,
            memory,
            device: device.clone(),
            window: device.window(memory),
            used,
            lanes: maps.iter().map(lane).collect(),
            wanted: failure.as_ref().and_then(|failure| failure.wanted_range(device)),
            circular_basis,
        })
    }
}

impl Drawing<'_> {
    fn lane(&self, stage: Stage, map: &Map, complete: bool) -> Lane {
        let is_crowded = map.buffers.len() > MOST_BLOCKS;
        let is_sent = |span: &Range<u64>| {
            !is_crowded || (span.start < self.view.end && self.view.start < span.end)
        };
        let mut blocks = Vec::from_iter(map.buffers.iter().filter(|b| is_sent(&b.span())));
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
            crowds: crowds(others.into_iter().map(Resident::span).collect()),
            gaps,
        }
    }

    fn block(&self, resident: &Resident) -> Block {
        let buffer = &self.report.buffers[resident.buffer];
        Block {
            buffer: resident.buffer,
            address: resident.address,
            bytes: resident.bytes,
            role: resident.role,
            tensor_id: resident.tensor_id,
            tensor: resident.tensor.as_ref().map(brief::name),
            layout: self.report.layout_of(buffer),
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
