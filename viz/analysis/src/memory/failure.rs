//! Why an allocation failed, what was in its way, and the least that would have made room.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;
use ts_rs::TS;
use ttl_chip::Bytes;

use super::buffer::{BufferId, Moment, Resident, Role};
use super::read::stack::own_frames;
use super::refusal::Refusal;
use super::usage::gaps;
use super::{
    Device, Frame, Memory, MemoryReport, OperationId, OperationRange, RecordedError, text,
};

/// Beyond those to free, only so many blockers are listed: the largest.
const MOST_BLOCKERS: usize = 64;
/// The allocator rounds each buffer up to at most this, and the report may not.
const ALIGNMENT: u64 = 64;
/// All that TT-NN 0.69 records of an operation that throws.
const NEVER_ENDED: &str = "incomplete_operation";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// Enough was free, but not in one piece.
    Fragmentation,
    /// Too little was free.
    Exhaustion,
    /// The circular buffers alone are larger than L1.
    CircularBuffersTooLarge,
    /// The circular buffers reach up into a buffer.
    CircularBufferClash,
    /// The report does not say enough.
    Unknown,
}

/// Sizes are for one bank.
#[derive(Clone, Debug, Serialize)]
pub struct Failure {
    /// `None` if the operation is not in the report.
    pub operation_id: Option<OperationId>,
    pub operation_name: String,
    pub location: Option<Arc<Frame>>,
    /// Other work follows it in the report, so the program caught the error.
    pub survived: bool,
    pub cause: Cause,
    pub device: u64,
    pub memory: Memory,
    pub wanted: Option<Bytes>,
    pub capacity: Option<Bytes>,
    pub free: Option<Bytes>,
    pub largest_free: Option<Bytes>,
    /// The buffers in the way, by address.
    pub blockers: Vec<Resident>,
    /// The fewest of them whose going makes room. Empty if none would.
    pub to_free: Vec<BufferId>,
    /// Where the allocation would then lie.
    pub room: Option<Range<u64>>,
    /// What the allocator had handed out beyond the buffers that the report lists.
    pub unlisted: Bytes,
    pub explanation: String,
    pub cure: String,
    /// The position of the operation whose buffers are listed, and the moment in it.
    #[serde(skip)]
    pub(super) when: Option<(usize, Moment)>,
}

impl MemoryReport {
    /// The errors that are, or may be, failed allocations. A fatal one comes first, and then the
    /// latest.
    pub fn failures(&self) -> &[Failure] {
        self.failures.get_or_init(|| {
            let gravest = self.gravest_errors(|_| true).into_iter();
            gravest.filter_map(|at| self.failure(&self.errors[at])).collect()
        })
    }

    /// Gives positions in [`Self::errors`]. Those that nothing follows come first, then those about
    /// memory, and of equals the latest. `wanted` is asked about each error's operation.
    pub(super) fn gravest_errors(
        &self,
        wanted: impl Fn(Option<OperationId>) -> bool,
    ) -> Vec<usize> {
        let all = 0..self.errors.len();
        let mut chosen = Vec::from_iter(all.filter(|&at| wanted(self.errors[at].operation_id)));
        chosen.sort_by_cached_key(|&at| {
            let error = &self.errors[at];
            let when = error.operation_id.unwrap_or(OperationId::MAX);
            (self.is_survived(error), !may_be_failure(error), Reverse((when, at)))
        });
        chosen
    }

    /// A program that is dying may still free its tensors.
    pub(super) fn is_survived(&self, error: &RecordedError) -> bool {
        let last = self.operations.iter().rfind(|operation| !operation.is_deallocation());
        error.operation_id.zip(last).is_some_and(|(id, last)| id < last.id)
    }

    /// An error whose operation is not in the report is taken to have come last.
    pub(super) fn is_error_in(
        &self,
        range: OperationRange,
        operation: Option<OperationId>,
    ) -> bool {
        let last = self.operations.last().map(|last| last.id);
        operation.or(last).is_none_or(|id| range.contains(id))
    }

    /// `None` if the error is not about memory.
    pub(crate) fn failure(&self, error: &RecordedError) -> Option<Failure> {
        self.diagnose(error, Refusal::parse(&error.reason))
    }

    /// Describes an error that the report has no figures of. `told` is the program's own message,
    /// or the bytes that it wanted in each bank of L1; `None` if it is neither.
    pub(crate) fn failure_as_told(&self, error: &RecordedError, told: &str) -> Option<Failure> {
        let told = Vec::from_iter(told.split_whitespace()).join(" ");
        let refusal = Refusal::parse(&told).or_else(|| Refusal::of_size(&told))?;
        self.diagnose(error, Some(refusal))
    }

    fn diagnose(&self, error: &RecordedError, refusal: Option<Refusal>) -> Option<Failure> {
        if refusal.is_none() && !may_be_failure(error) {
            return None;
        }
        let stack = match error.operation_id.filter(|_| error.stack.is_empty()) {
            Some(id) => self.invocation(id).map(|call| call.stack).unwrap_or_default(),
            None => error.stack.clone(),
        };
        let calls = Vec::from_iter(own_frames(&stack));
        let (memory, held) = match refusal {
            Some(Refusal::Buffer { memory, capacity, free, .. }) => {
                (memory, capacity.zip(free).map(|(capacity, free)| capacity.saturating_sub(free)))
            }
            _ => (Memory::L1, None),
        };
        let (device, when) = self.scene(error.operation_id, memory, held);
        let residents = |(at, moment)| self.residents(at, moment, device, memory);
        let blockers = when.map(residents).unwrap_or_default();
        let window = self.device(device).window(memory);
        let listed: u64 = blockers.iter().map(|blocker| blocker.bytes.0).sum();
        let unlisted = held.unwrap_or(0).saturating_sub(listed);
        let free_ranges =
            |window| gaps(window, blockers.iter().map(Resident::span)).map(|g| g.end - g.start);
        let mut failure = Failure {
            operation_id: error.operation_id,
            operation_name: error.operation_name.clone(),
            location: (self.reference(error.operation_id).and_then(|operation| operation.location))
                .or_else(|| calls.first().map(|&site| Arc::new(site.clone()))),
            survived: self.is_survived(error),
            cause: Cause::Unknown,
            device,
            memory,
            wanted: None,
            capacity: self.device(device).capacity(memory),
            free: window.clone().map(|window| Bytes(free_ranges(window).sum())),
            largest_free: window.clone().map(|w| Bytes(free_ranges(w).max().unwrap_or(0))),
            to_free: Vec::new(),
            room: None,
            unlisted: Bytes(if unlisted > ALIGNMENT * blockers.len() as u64 {
                unlisted
            } else {
                0
            }),
            blockers,
            explanation: String::new(),
            cure: String::new(),
            when,
        };
        refusal.into_iter().for_each(|refusal| failure.diagnose(refusal, window.clone()));
        (failure.explanation, failure.cure) = text::failure::explain(&failure, error, &calls);
        failure.keep_largest_blockers();
        Some(failure)
    }

    /// Where and when the operation failed. Unwinding frees its temporaries, so
    /// that is the moment at which they add up to what the allocator said was `held`, or else the
    /// fullest. An operation that is not in the report is taken to have come last.
    fn scene(
        &self,
        id: Option<OperationId>,
        memory: Memory,
        held: Option<u64>,
    ) -> (u64, Option<(usize, Moment)>) {
        let known = id.and_then(|id| self.position(id));
        let Some(at) = known.or(self.operations.len().checked_sub(1)) else {
            return (self.devices[0].id, None);
        };
        let operation = &self.operations[at];
        let moments = if known.is_some() { operation.start } else { operation.end }..=operation.end;
        let misfit = |&(device, moment): &(u64, Moment)| {
            let listed: u64 = self.held_at(moment, device, memory).map(|b| b.bytes.0).sum();
            listed.abs_diff(held.unwrap_or(u64::MAX))
        };
        let candidates = self.devices.iter().flat_map(|d| moments.clone().map(|at| (d.id, at)));
        let (device, moment) = candidates.min_by_key(misfit).unwrap_or_default();
        (device, Some((at, moment)))
    }
}

pub(super) fn may_be_failure(error: &RecordedError) -> bool {
    error.kind == NEVER_ENDED
        || Refusal::is_about_memory(&error.reason)
        || Refusal::parse(&error.reason).is_some()
}

impl Failure {
    /// Where what was wanted would lie: in the room that the cure opens, else from the bottom.
    pub fn wanted_range(&self, device: &Device) -> Option<Range<u64>> {
        let start = self.room.clone().or(device.window(self.memory)).map_or(0, |room| room.start);
        Some(start..start + self.wanted?.0)
    }

    fn diagnose(&mut self, refusal: Refusal, window: Option<Range<u64>>) {
        let base = window.as_ref().map(|window| window.start);
        match refusal {
            Refusal::Buffer { wanted, capacity, free, largest_free, .. } => {
                self.wanted = Some(Bytes(wanted));
                self.capacity = capacity.map(Bytes).or(self.capacity);
                self.free = free.map(Bytes).or(self.free);
                self.largest_free = largest_free.map(Bytes).or(self.largest_free);
                self.cause = match self.free.into_iter().chain(self.capacity).min() {
                    Some(free) if free.0 < wanted => Cause::Exhaustion,
                    // Where a listed gap would have done, something unlisted was in the way.
                    Some(_) if self.largest_free < self.wanted && self.free.is_some() => {
                        Cause::Fragmentation
                    }
                    _ => Cause::Unknown,
                };
                let start = base.or(self.blockers.first().map(|blocker| blocker.address));
                if let Some((start, capacity)) = start.zip(self.capacity)
                    && let Some((room, gone)) =
                        cheapest_room(start..start + capacity.0, &self.blockers, wanted)
                    && !gone.is_empty()
                {
                    self.to_free = gone.iter().map(|blocker| blocker.buffer).collect();
                    self.room = Some(room);
                }
            }
            Refusal::BeyondL1 { end, limit } | Refusal::Clash { end, limit } => {
                let base = base.unwrap_or(0);
                let available = Some(Bytes(limit.saturating_sub(base)));
                self.wanted = Some(Bytes(end.saturating_sub(base)));
                self.largest_free = available;
                if matches!(refusal, Refusal::BeyondL1 { .. }) {
                    (self.cause, self.capacity) = (Cause::CircularBuffersTooLarge, available);
                    self.blockers.clear();
                } else {
                    self.cause = Cause::CircularBufferClash;
                    self.blockers.retain(|blocker| blocker.address < end);
                    self.to_free = self.blockers.iter().map(|blocker| blocker.buffer).collect();
                    self.room = Some(base..end);
                }
            }
        }
    }

    fn keep_largest_blockers(&mut self) {
        let is_kept = |blocker: &Resident| self.to_free.contains(&blocker.buffer);
        self.blockers.sort_by_cached_key(|blocker| Reverse((is_kept(blocker), blocker.bytes)));
        self.blockers.truncate(MOST_BLOCKERS.max(self.to_free.len()));
        self.blockers.sort_by_key(|blocker| blocker.address);
    }
}

/// The fewest neighbours whose going opens `wanted` bytes, and the range that opens. Of equally
/// few, those that the program needs least, and then the smallest.
fn cheapest_room(
    window: Range<u64>,
    by_address: &[Resident],
    wanted: u64,
) -> Option<(Range<u64>, &[Resident])> {
    let from = |first: usize| {
        let start = first.checked_sub(1).map_or(window.start, |i| by_address[i].span().end);
        let past = first + by_address[first..].partition_point(|r| r.address < start + wanted);
        let end = by_address.get(past).map_or(window.end, |next| next.address.min(window.end));
        (end >= start + wanted).then_some((start..end, &by_address[first..past]))
    };
    let fewest = (0..=by_address.len()).filter_map(from).map(|(_, gone)| gone.len()).min()?;
    let candidates = (0..=by_address.len()).filter_map(from).filter(|(_, g)| g.len() == fewest);
    candidates.min_by_key(|(_, gone)| {
        let hardest: Option<Role> = gone.iter().map(|resident| resident.role).max();
        (hardest, gone.iter().map(|resident| resident.bytes).sum::<Bytes>())
    })
}
