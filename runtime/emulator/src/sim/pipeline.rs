//! What a node's unpacker, math unit and packer are set up for, and what they hand each other.
//!
//! Each compute RISC queues work for its unit and goes on until the queue is full. The host works
//! out an operation's times when it is issued, so a core sleeps until those that it depends on are
//! known; that costs it no modelled time.

use std::collections::VecDeque;

use ttl_formats::insight::Unit;

use super::core::Core;
use super::journal::{Awaited, Event, Trail};
use super::scheduler::Sleepers;
use super::stop::{Step, Wait, fault};
use crate::costs::Issue;
use crate::tile::vector_ops::VectorOp;
use crate::tile::{Direction, MatrixOp};
use crate::{ComputeConfig, DataFormat, MathFidelity};

/// DST holds this many tiles of 16-bit values.
const DST_TILES: u32 = 16;

#[derive(Default)]
pub(super) struct Pipeline {
    pub fidelity: MathFidelity,
    /// Whether DST holds 32-bit values.
    pub is_wide: bool,
    pub unpacker: Unpacker,
    pub math: Math,
    pub packer: Packer,
    /// The source registers' two banks, and how many operations have been put in and taken out.
    pub banks: [Bank; 2],
    pub unpacked: u64,
    pub consumed: u64,
    pub dst: Dst,
    pub sleepers: Sleepers,
}

#[derive(Default)]
pub(super) struct Unpacker {
    pub op: Option<MatrixOp>,
    pub transposed: u8,
    /// Whether a matmul or a reduction has left srcB's unpacker at another size than a face.
    pub is_b_resized: bool,
    /// These are the formats of srcA and srcB.
    pub formats: [Option<DataFormat>; 2],
    /// The float32 buffers that bypass the source registers.
    pub straight_to_dst: Vec<u32>,
}

#[derive(Default)]
pub(super) struct Math {
    pub op: Option<MatrixOp>,
    pub accumulate: bool,
    pub holds_dst: bool,
    /// The vector unit's inits that have run, and the last of them that loaded constants.
    pub vector_inits: Vec<&'static str>,
    pub constants_of: Option<&'static VectorOp>,
    /// The first argument of that init, which for `exp` is the bits of its scale.
    pub init_scalar: u32,
}

#[derive(Default)]
pub(super) struct Packer {
    pub format: Option<DataFormat>,
    pub accumulate: bool,
    pub mask: Option<Direction>,
    pub holds_dst: bool,
}

#[derive(Default)]
pub(super) struct Bank {
    /// What the unpacker filled it for; a matmul with its rows and columns.
    pub filled_for: Option<(MatrixOp, u32, u32)>,
    /// Whether its first operand has more bits than a bfloat16.
    pub holds_tf32: bool,
    /// Whether that operand goes straight to DST.
    pub is_passed: bool,
    pub first_data_at: u64,
    pub filled_at: u64,
    pub freed_at: u64,
    /// This is the trail of its filling, and then of its freeing.
    pub trail: Trail,
}

/// DST is one section, or two halves that math and pack take turns with.
#[derive(Default)]
pub(super) struct Dst {
    pub sections: u64,
    pub section_tiles: u32,
    pub commits: u64,
    pub releases: u64,
    pub committed_at: [u64; 2],
    pub released_at: [u64; 2],
    /// Each section has the trail of its commit, and then of its release.
    pub trails: [Trail; 2],
    /// Whether a section holds the result of a reduction.
    pub reduced: [bool; 2],
    /// How many tiles' rows each tile has summed.
    pub summed_tiles: [u32; DST_TILES as usize],
}

impl Dst {
    /// The section that math works in.
    #[inline]
    pub fn math_section(&self) -> usize {
        (self.commits & (self.sections - 1)) as usize
    }

    #[inline]
    pub fn pack_section(&self) -> usize {
        (self.releases & (self.sections - 1)) as usize
    }

    /// The place in the whole of DST of the first of `tiles` tiles in a section.
    #[inline]
    pub fn locate(&self, section: usize, index: u32, tiles: u32) -> Step<u8> {
        if index.saturating_add(tiles) > self.section_tiles {
            fault!(
                "uses DST tile {}, but with this kernel's fp32_dest_acc_en and dst_full_sync_en \
                 there are {}",
                index.saturating_add(tiles - 1),
                self.section_tiles
            );
        }
        Ok((section as u32 * self.section_tiles + index) as u8)
    }
}

impl Pipeline {
    pub fn new(config: &ComputeConfig) -> Self {
        let sections = if config.dst_full_sync_en { 1 } else { 2 };
        let section_tiles = DST_TILES / sections / if config.fp32_dest_acc_en { 2 } else { 1 };
        Self {
            fidelity: config.math_fidelity,
            is_wide: config.fp32_dest_acc_en,
            unpacker: Unpacker {
                straight_to_dst: config.unpack_to_dest_fp32.clone(),
                ..Unpacker::default()
            },
            dst: Dst { sections: sections.into(), section_tiles, ..Dst::default() },
            ..Self::default()
        }
    }

    #[inline]
    pub fn sleep<T>(&mut self, core: &Core, wait: Wait) -> Step<T> {
        self.sleepers.add(core.risc);
        Err(wait.into())
    }
}

/// Decodes a call's variant, which only a header of ours can have made.
#[inline]
pub(super) fn matrix_op(variant: u32) -> Step<MatrixOp> {
    match MatrixOp::from_code(variant) {
        Some(op) => Ok(op),
        None => fault!("asks the matrix unit for an operation that it does not have"),
    }
}

#[cold]
pub(super) fn missing_init<T>(op: MatrixOp, set_up_for: Option<MatrixOp>) -> Step<T> {
    match set_up_for {
        Some(other) => fault!(
            "calls {} after the init of {}; call its own init first",
            op.name(),
            other.name()
        ),
        None => fault!("calls {} before any init; call its init first", op.name()),
    }
}

/// The instructions between a compute RISC and its unit.
#[derive(Default)]
pub(super) struct Queue {
    capacity: u32,
    /// Each operation's end and slots.
    entries: VecDeque<(u64, u32)>,
    slots: u32,
    pub busy_until: u64,
    /// How many entries came after the last tile operation.
    steps_behind: usize,
}

impl Queue {
    pub fn new(capacity: u32) -> Self {
        Self { capacity, ..Self::default() }
    }
}

impl Core<'_> {
    /// When the unit gets to whatever the RISC issues next.
    #[inline]
    pub(super) fn unit_time(&self) -> u64 {
        self.hart.time.max(self.queue.busy_until)
    }

    /// Queues an operation of `cycles` on `unit`, and stalls the RISC while it does not fit.
    /// Returns its end.
    #[inline(always)]
    pub(super) fn enqueue(
        &mut self,
        issue: Issue,
        awaited: Option<Awaited<Unit>>,
        (cycles, unit): (u64, Option<Unit>),
    ) -> u64 {
        self.hart.time += issue.cycles;
        let issued_at = self.hart.time;
        let end = self.unit_time().max(awaited.map_or(0, |awaited| awaited.time)) + cycles;
        let queue = &mut self.queue;
        let (slots, mut left, mut room_at) = (issue.slots.min(queue.capacity), 0, 0);
        while queue.slots + slots > queue.capacity
            && let Some((done, freed)) = queue.entries.pop_front()
        {
            (left, room_at) = (left + 1, done);
            queue.slots -= freed;
        }
        queue.entries.push_back((end, slots));
        queue.slots += slots;
        queue.busy_until = end;
        queue.steps_behind = if unit.is_some() { 0 } else { queue.steps_behind + 1 };
        self.hart.time = issued_at.max(room_at);
        let Awaited { time, trail, cause: giver } =
            awaited.unwrap_or(Awaited { time: 0, trail: Trail::NONE, cause: Unit::Matrix });
        if self.sites.is_some() {
            let (cycles, now) = (cycles as u32, issued_at);
            self.journal.note(Event::Run { unit, giver, left, cycles, trail, time, now });
        } else if trail != Trail::NONE {
            self.journal.note(Event::Learn(trail));
        }
        if issue.slots > slots {
            // The RISC feeds it an instruction at a time, until only a queueful is left.
            self.follow_unit(slots.into());
        }
        end
    }

    /// Queues instructions that take the unit a cycle each, and returns their end.
    pub(super) fn enqueue_step(&mut self, issue: Issue) -> u64 {
        self.enqueue(issue, None, (issue.slots.into(), None))
    }

    /// The same for taking a section of DST from the other unit.
    #[inline]
    pub(super) fn take_over(&mut self, awaited: Awaited<Unit>) {
        let issue = self.costs.calls.take_dst;
        self.enqueue(issue, Some(awaited), (issue.slots.into(), None));
    }

    /// The same for an init. It rewrites the macro that queued tile operations are made of, so the
    /// RISC first waits until they have run.
    pub(super) fn enqueue_init(&mut self, issue: Issue) {
        let queue = &mut self.queue;
        let left = queue.entries.len().saturating_sub(queue.steps_behind);
        let mut done_at = 0;
        for (end, slots) in queue.entries.drain(..left) {
            done_at = end;
            queue.slots -= slots;
        }
        self.note_if_profiled(Event::LeaveQueue { left: left as u32, now: self.hart.time });
        self.hart.time = self.hart.time.max(done_at);
        self.enqueue_step(issue);
    }

    /// Holds the RISC until its unit has only `rest` cycles to go.
    pub(super) fn follow_unit(&mut self, rest: u64) {
        self.note_if_profiled(Event::FollowUnit { rest, now: self.hart.time });
        self.hart.time = self.hart.time.max(self.queue.busy_until.saturating_sub(rest));
    }

    pub(super) fn drain(&mut self) {
        self.follow_unit(0);
        self.hart.time += 1;
    }
}
