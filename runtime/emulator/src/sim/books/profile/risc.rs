//! Follows one RISC and its unit: which site each cycle belongs to, and what each stall is for.
//!
//! A compute RISC only queues work. Its zones begin and end when its unit gets to that place in the
//! queue, so that a line has the cycles of its own operations.

use std::ops::Range;

use ttl_chip::{Cycles, NocCoord, Risc};
use ttl_formats::counters::SiteCounter;
use ttl_formats::insight::{Cause, Unit};

use super::costs::Costs;
use super::lead::{Front, Lead};
use super::second_block::{SecondBlock, would_be};
use super::site_table::{NO_SITE, SECOND_BLOCKS, SiteTable};
use super::streams::Streams;
use super::tallies::{SiteMarker, Tallies};
use crate::sim::address_checks::Access;
use crate::sim::ring::Ring;
use crate::sim::scheduler::CoreId;

/// How long a RISC has waited on buffers so far, and the last of those buffers: on those of other
/// threads, and on its thread's own.
type Starved = [(u64, u32); 2];
const INPUT: usize = 0;
const ROOM: usize = 1;

/// The profiler's part of a [`Trail`](crate::sim::journal::Trail).
#[derive(Clone, Default)]
pub(in crate::sim::books) struct Handed {
    pub(super) lead: Lead,
    pub(super) from: CoreId,
    starved: [Starved; 2],
}

impl Handed {
    /// This is of `time`, and becomes that of the later of the two.
    pub fn merge(&mut self, time: u64, other: &Self, other_time: u64) {
        self.lead.join(time, &other.lead, other_time);
        if other_time > time {
            self.from = other.from;
        }
    }
}

pub(in crate::sim::books) struct RiscProfile<'a> {
    table: &'a SiteTable<'a>,
    core: CoreId,
    kind: Risc,
    tallies: Tallies,
    pub(super) lane: usize,
    pub(super) risc: Front,
    unit: Front,
    /// The end of each queued operation.
    queued: Ring<[Front; 0]>,
    /// One is for input and one for room; each has this RISC's, and what it has seen of its
    /// neighbours'.
    starved: [Starved; 2],
    seen: [Starved; 2],
    inherited_wait: u64,
    /// There is one for each of the table's `single_blocks`.
    second_blocks: Vec<SecondBlock>,
}

/// The part of a RISC's counters that is found here.
pub(crate) struct Attributed {
    pub sites: Vec<SiteCounter>,
    pub inherited_wait: Cycles,
    /// `None` unless a card's marker buffer would have held them all.
    pub markers: Option<Vec<SiteMarker>>,
}

impl<'a> RiscProfile<'a> {
    pub(super) fn new(
        table: &'a SiteTable<'a>,
        (core, node): (CoreId, NocCoord),
        start: Front,
    ) -> Self {
        Self {
            table,
            core,
            kind: core.risc(),
            tallies: Tallies::new((node, core.risc()), table.lanes.len(), start.time),
            lane: 0,
            risc: start.clone(),
            unit: start,
            queued: Ring::default(),
            starved: Default::default(),
            seen: Default::default(),
            inherited_wait: 0,
            second_blocks: vec![SecondBlock::default(); table.single_blocks.len()],
        }
    }

    pub(super) fn mapped(&self) -> &'a ttl_formats::site_map::Thread {
        self.table.mapped
    }

    /// Passes the marks among these instructions.
    #[inline(always)]
    pub fn pass_marks(&mut self, instructions: Range<usize>, now: u64, streams: &mut Streams) {
        self.catch_up(now);
        for &site in self.table.marks[instructions].iter().flatten() {
            self.cross(site, now, streams);
        }
    }

    /// Leaves the site that it is in for another, or for `NO_SITE`.
    #[inline(always)]
    pub fn move_to(&mut self, site: u32, now: u64, streams: &mut Streams) {
        self.catch_up(now);
        self.cross(NO_SITE, now, streams);
        if site != NO_SITE {
            self.cross(site, now, streams);
        }
    }

    /// Enters a site, or with `NO_SITE` leaves the innermost.
    #[inline(always)]
    fn cross(&mut self, site: u32, now: u64, streams: &mut Streams) {
        let time = now.max(self.unit.time);
        match site {
            NO_SITE => self.tallies.close(time, streams),
            site => self.tallies.open(site, time),
        }
        self.lane = self.table.lanes.get(site as usize).copied().unwrap_or(0);
    }

    /// The RISC has run its own instructions until `now`.
    #[inline(always)]
    pub fn catch_up(&mut self, now: u64) {
        self.risc.spend(self.lane, now);
    }

    /// What a compute RISC hands over follows the operations in its queue.
    #[inline(always)]
    pub fn hand_over(&mut self, now: u64, handed: &mut Handed) {
        self.catch_up(now);
        let front = if self.unit.time >= now { &self.unit } else { &self.risc };
        handed.lead.copy(&front.lead);
        (handed.from, handed.starved) = (self.core, self.starved);
    }

    /// The RISC itself waits until `time`.
    #[inline(always)]
    pub fn wait(
        &mut self,
        now: u64,
        (time, cause): (u64, Cause),
        handed: Option<&Handed>,
        (streams, costs): (&mut Streams, &mut Costs),
    ) {
        self.catch_up(now);
        self.stall(time.saturating_sub(now.max(self.unit.time)), cause, handed, costs);
        let Some(handed) = handed else {
            self.risc.time = now.max(time);
            return;
        };
        let with_second_block = self.with_second_block((time, cause), handed);
        self.risc.join(&handed.lead, time);
        if let Some(sooner) = with_second_block {
            let gain = would_be(self.risc.time, &self.risc.lead).saturating_sub(sooner);
            self.risc.lead.credit(SECOND_BLOCKS, gain);
        }
        if time > now && !self.is_same_thread(handed.from) {
            self.risc.lead.link = streams.link(handed.lead.link, time, handed.from);
        }
    }

    /// When a wait for another thread to free a buffer's only block would have ended with two.
    #[inline(always)]
    fn with_second_block(&mut self, (time, cause): (u64, Cause), handed: &Handed) -> Option<u64> {
        let single = self.table.single_blocks.iter().position(|&it| cause == Cause::Room(it));
        let single = single.filter(|_| !self.is_same_thread(handed.from))?;
        let room = self.second_blocks[single].room(time, &handed.lead);
        Some(room.max(would_be(self.risc.time, &self.risc.lead)))
    }

    /// The RISC waits for its own transfers, which have got to `stream`.
    #[inline(always)]
    pub(super) fn wait_for_transfers(
        &mut self,
        now: u64,
        stream: &Front,
        cause: Cause,
        costs: &mut Costs,
    ) {
        self.catch_up(now);
        self.charge(cause, stream.time.saturating_sub(now), costs);
        self.risc.join(&stream.lead, stream.time);
    }

    /// An operation was issued at `now`, and takes its unit `cycles` once it has what it awaits.
    #[inline(always)]
    pub fn run(
        &mut self,
        now: u64,
        awaited: Option<(u64, Unit, &Handed)>,
        (cycles, unit): (u64, Option<Unit>),
        costs: &mut Costs,
    ) {
        self.catch_up(now);
        self.unit.join(&self.risc.lead, now);
        if let Some((time, giver, handed)) = awaited {
            let cause = match giver {
                Unit::Unpacker => Cause::Unpacker,
                Unit::Matrix | Unit::Vector => Cause::Math,
                Unit::Packer => Cause::Packer,
            };
            self.stall(time.saturating_sub(self.unit.time), cause, Some(handed), costs);
            self.unit.join(&handed.lead, time);
        }
        self.unit.spend(self.lane, self.unit.time + cycles);
        if let Some(unit) = unit
            && let Some(cost) = costs.of(self.kind, self.tallies.current())
        {
            cost.keep_busy(unit, cycles);
        }
    }

    /// The RISC waits until the `left` oldest operations in its queue are done.
    #[inline(always)]
    pub fn leave_queue(&mut self, left: u32) {
        if let Some(done) = self.queued.get(left.wrapping_sub(1)) {
            self.risc.join(&done.lead, done.time);
            self.queued.drop_oldest(left);
        }
    }

    /// The operation that was last run gets its place in the queue.
    #[inline(always)]
    pub fn join_queue(&mut self) {
        let end = self.queued.push();
        end.time = self.unit.time;
        end.lead.copy(&self.unit.lead);
    }

    /// The RISC goes on when its unit has `rest` cycles of the last operation left.
    #[inline(always)]
    pub fn follow_unit(&mut self, now: u64, rest: u64) {
        self.catch_up(now);
        let end = self.unit.time;
        self.unit.spend(self.lane, end - rest);
        self.risc.join(&self.unit.lead, self.unit.time);
        self.unit.spend(self.lane, end);
    }

    /// Moves a lead from one moment of this line's operation to another.
    #[inline(always)]
    pub fn shift(&self, handed: &mut Handed, from: u64, to: u64) {
        handed.lead.credit(self.lane, to.wrapping_sub(from));
    }

    #[inline(always)]
    pub fn moved(&mut self, tensor: usize, access: Access, bytes: u32, costs: &mut Costs) {
        if let Some(cost) = costs.of(self.kind, self.tallies.current()) {
            cost.moved(self.core, (tensor, access), bytes);
        }
    }

    #[inline(always)]
    fn is_same_thread(&self, other: CoreId) -> bool {
        let computes = |risc| !matches!(risc, Risc::Brisc | Risc::Ncrisc);
        other == self.core
            || computes(self.kind) && other.node() == self.core.node() && computes(other.risc())
    }

    /// Of a wait for another unit, the part in which that unit waited on a buffer is the buffer's.
    #[inline(always)]
    fn stall(&mut self, mut cycles: u64, cause: Cause, handed: Option<&Handed>, costs: &mut Costs) {
        match (cause, handed) {
            (Cause::Input(buffer) | Cause::Room(buffer), Some(handed)) if cycles > 0 => {
                let side = if cause == Cause::Input(buffer) { INPUT } else { ROOM };
                let whose = usize::from(self.is_same_thread(handed.from));
                self.starved[side][whose] = (self.starved[side][whose].0 + cycles, buffer);
            }
            (Cause::Unpacker | Cause::Math | Cause::Packer, Some(handed)) => {
                let side = if handed.from < self.core { INPUT } else { ROOM };
                for whose in 0..2 {
                    let (total, buffer) = handed.starved[side][whose];
                    let seen = &mut self.seen[side][whose].0;
                    let inherited = total.saturating_sub(*seen).min(cycles);
                    *seen = total.max(*seen);
                    if inherited > 0 {
                        cycles -= inherited;
                        self.starved[side][whose] =
                            (self.starved[side][whose].0 + inherited, buffer);
                        self.inherited_wait += if whose == 0 { inherited } else { 0 };
                        let cause = if side == INPUT { Cause::Input } else { Cause::Room };
                        self.charge(cause(buffer), inherited, costs);
                    }
                }
            }
            _ => {}
        }
        self.charge(cause, cycles, costs);
    }

    #[inline(always)]
    fn charge(&mut self, cause: Cause, cycles: u64, costs: &mut Costs) {
        if cycles > 0
            && let Some(cost) = costs.of(self.kind, self.tallies.current())
        {
            self.tallies.stall(cycles);
            cost.stall(self.core, cause, cycles);
        }
    }

    /// Also returns each site's stalls, and where the RISC ended.
    pub(super) fn finish(
        mut self,
        end: u64,
        streams: &mut Streams,
    ) -> (Attributed, Vec<u64>, Front) {
        self.catch_up(end);
        // The optimiser interleaves neighbouring lines' instructions, so only zones can be counted.
        let has_counts = self.table.by_instruction.is_none();
        let (sites, stalled, markers) =
            self.tallies.finish(end.max(self.unit.time), has_counts, streams);
        let inherited_wait = Cycles(self.inherited_wait);
        (Attributed { sites, inherited_wait, markers }, stalled, self.risc)
    }
}
