//! One bank over the run, as a picture: operations across and addresses up.
//!
//! Across, an operation is one unit wide and starts at its position in the run. Within it, what it
//! allocates and frees is spread evenly in order, so no two buffers overlap. Up, the unit is a
//! byte, but [`Bands`] may fold the stretches that nothing uses.

mod bands;
mod columns;
mod outline;
mod raster;
mod top;
mod window;

use std::ops::Range;

use serde::Serialize;
use ts_rs::TS;
use ttl_chip::Bytes;

pub use self::bands::{Band, Bands};
pub use self::columns::Column;
pub use self::outline::MapOutline;
use self::raster::Raster;
pub use self::top::{Ranked, Ranking};
pub use self::window::{Area, AreaQuery, Mark, Overlays, Paint};
use super::activity::Event;
use super::buffer::{Buffer, BufferId, Moment};
use super::failure::{Cause, Failure};
use super::lifetime::BufferEntry;
use super::scope::Scope;
use super::usage::Usage;
use super::{Memory, MemoryReport, OperationId, circular};

const MOST_FAILURES: usize = 50;
const MOST_READS: usize = 500;

/// Where everything lies. Its methods take the report that it was made from.
#[derive(Debug)]
pub struct AddressMap {
    pub scope: Scope,
    pub bands: Bands,
    /// The height at which circular buffers begin, if the map has any.
    pub floor: Option<u64>,
    pub failures: Vec<FailureMark>,
    shapes: Vec<Shape>,
    /// For each operation, the most that its circular buffers take on one core.
    circular: Vec<Bytes>,
}

/// A buffer's place on the map.
#[derive(Clone, Copy, Debug)]
struct Shape {
    buffer: BufferId,
    from: f64,
    idle_from: Option<f64>,
    until: f64,
    low: u64,
    high: u64,
    by_lifetime: Paint,
    by_layout: Paint,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct FailureMark {
    /// `None` if the operation is not in the report. It is then marked at the end of the run.
    pub operation_id: Option<OperationId>,
    pub operation_name: String,
    pub position: usize,
    pub survived: bool,
    pub cause: Cause,
    pub wanted: Option<Bytes>,
    /// The heights that it would take once `to_free` were gone.
    pub room: Option<Range<u64>>,
    pub to_free: Vec<Mark>,
    pub explanation: String,
    pub cure: String,
}

/// A buffer that is being followed, and the positions of the operations that read it.
#[derive(Debug, Serialize, TS)]
pub struct Trail {
    pub buffer: BufferEntry,
    pub mark: Mark,
    pub reads: Vec<usize>,
}

impl AddressMap {
    /// `scope` names a device. `to_scale` shows the whole bank, and folds nothing.
    pub fn new(report: &MemoryReport, scope: Scope, to_scale: bool) -> Self {
        let device = report.device(scope.device.unwrap_or(0));
        let window = device.window(scope.memory);
        let usage = scope.positions().zip(report.usage_in(scope));
        let circular = Vec::from_iter(usage.map(|(at, u)| circular_reach(report, scope, at, &u)));
        let reach = circular.iter().max().filter(|reach| reach.0 > 0);
        let base = window.as_ref().map_or(0, |window| window.start);

        let position = |failure: &Failure| {
            let known = failure.operation_id.and_then(|id| report.position(id));
            known.unwrap_or(report.operations.len().saturating_sub(1))
        };
        let is_here = |failure: &&Failure| {
            (failure.memory, failure.device) == (scope.memory, device.id)
                && scope.positions().contains(&position(failure))
        };
        let failures = Vec::from_iter(report.failures().iter().filter(is_here).take(MOST_FAILURES));

        // Without a room it would fit nowhere, and may be far larger than the bank.
        let wanted_range =
            |failure: &Failure| failure.wanted_range(device).filter(|_| failure.room.is_some());
        let mut used = Vec::from_iter(report.buffers_in(scope).map(|b| b.address..b.end()));
        used.extend(failures.iter().filter_map(|failure| wanted_range(failure)));
        let at_bottom = reach.map(|reach| base..base.saturating_add(reach.0));
        let bands = match to_scale {
            true => Bands::whole(used.into_iter().chain(at_bottom).collect(), window),
            false => Bands::fitted(used, at_bottom),
        };

        let shape = |buffer: &Buffer| Shape {
            buffer: buffer.id,
            from: across(report, buffer.from.saturating_sub(1), 0),
            idle_from: report.lifetime(buffer).idle_from.map(|at| at as f64),
            until: across(report, buffer.until.saturating_sub(1), 1),
            low: bands.height(buffer.address),
            high: bands.height(buffer.end()),
            by_lifetime: Paint::by_lifetime(buffer),
            by_layout: Paint::by_layout(report.layout_of(buffer), buffer.sharded),
        };
        let shapes = report.buffers_in(scope).map(shape).collect();
        let floor = reach.map(|_| bands.height(base));
        let mut map = Self { scope, bands, floor, failures: Vec::new(), shapes, circular };
        let mark = |failure: &Failure| FailureMark {
            operation_id: failure.operation_id,
            operation_name: failure.operation_name.clone(),
            position: position(failure),
            survived: failure.survived,
            cause: failure.cause,
            wanted: failure.wanted,
            room: wanted_range(failure).map(|r| map.bands.height(r.start)..map.bands.height(r.end)),
            to_free: failure
                .to_free
                .iter()
                .take(MOST_FAILURES)
                .filter_map(|&id| map.mark(id))
                .collect(),
            explanation: failure.explanation.clone(),
            cure: failure.cure.clone(),
        };
        let marks = failures.into_iter().map(mark).collect();
        map.failures = marks;
        map
    }

    /// `None` if the buffer is not on this map.
    pub fn mark(&self, id: BufferId) -> Option<Mark> {
        let at = self.shapes.binary_search_by_key(&id, |shape| shape.buffer).ok()?;
        Some(self.shapes[at].mark(Overlays::default()))
    }

    pub fn trail(&self, report: &MemoryReport, id: BufferId) -> Option<Trail> {
        let mark = self.mark(id)?;
        let buffer = report.buffer_entry(&report.buffers[id]);
        let life = buffer.lifetime;
        let reads = |&at: &usize| report.operations[at].reads.binary_search(&id).is_ok();
        let all = Vec::from_iter((life.from..life.until).filter(reads));
        // From the end, so that the last use is among them.
        let some = all.iter().rev().step_by(all.len().div_ceil(MOST_READS).max(1));
        Some(Trail { buffer, mark, reads: some.copied().collect() })
    }
}

/// Where the change numbered `step` begins (`side` 0) or ends (1).
fn across(report: &MemoryReport, step: Moment, side: usize) -> f64 {
    let at = report.operations.partition_point(|operation| operation.end <= step);
    let inside = report.operations.get(at).filter(|operation| operation.start <= step);
    let share = inside.map_or(0.0, |o| (step + side - o.start) as f64 / (o.end - o.start) as f64);
    // Rounded, to keep the JSON short.
    ((at as f64 + share) * 1e4).round() / 1e4
}

/// The largest program of an operation need not be the one that runs at its fullest moment.
fn circular_reach(report: &MemoryReport, scope: Scope, at: usize, usage: &Usage) -> Bytes {
    let activity = report.activities.all[at].as_ref().filter(|_| scope.memory == Memory::L1);
    let Some(activity) = activity else { return Bytes(0) };
    let is_our_chip = |chip| report.device(usage.device).answers_to(chip, &report.devices);
    let others = activity.events.iter().enumerate().filter_map(|(index, event)| match event {
        Event::Hold { launch, buffers } if usage.held != Some(index) => {
            let held = activity.launches[*launch].held(buffers);
            Some(circular::fullest_core(held, is_our_chip))
        }
        _ => None,
    });
    others.chain(usage.parts.circular_buffers).max().unwrap_or_default()
}
