//! What the cores and the NoC tell the [books](super::books), in the order in which the host ran it.
//!
//! `now` is always the time of the RISC whose turn it is, and `number` is a transfer's.

use std::cell::{Cell, RefCell};

use ttl_chip::Noc;
use ttl_chip::noc::NocOperation;
use ttl_formats::insight::{Cause, Unit};

use super::address_checks::Access;
use super::core::Core;
use super::flights::Counter;
use super::scheduler::CoreId;

/// A larger write is taken for data, on which nobody waits.
pub(super) const LARGEST_SIGNAL: u32 = 32;

/// Goes along with a timestamp from one RISC to another. The books keep under its number what is
/// known to be over by then, and in a profiled launch what the time depends on.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Trail(pub u32);

impl Trail {
    /// That of a timestamp which nobody has handed over.
    pub const NONE: Trail = Trail(0);
}

/// What a RISC or its unit needs before it can go on.
#[derive(Clone, Copy)]
pub(super) struct Awaited<C = Cause> {
    pub time: u64,
    pub trail: Trail,
    pub cause: C,
}

/// A page of one of the program's tensors.
#[derive(Clone, Copy)]
pub(super) struct Page {
    pub tensor: u32,
    pub number: u32,
}

#[rustfmt::skip]
#[derive(Clone, Copy)]
#[repr(u8)]
pub(super) enum Event {
    /// The events that follow are this RISC's, but for those of the NoC.
    Turn(CoreId),
    Leave { trail: Trail, now: u64 },
    Wait { trail: Trail, cause: Cause, time: u64, now: u64 },
    /// All that the books need of a `Run` when the RISC is not profiled.
    Learn(Trail),

    /// A store to L1. Any word may be a flag, but only one that looks like it gets a lead.
    Store { looks_like_flag: bool, address: u32, time: u64, now: u64 },
    Load { address: u32, now: u64 },
    /// A write at `time` has ended the RISC's polling.
    Wake { address: u32, time: u64, now: u64 },

    /// A transfer covers `bytes` of a page from `address`. `call` is its instruction.
    Touch { noc: Noc, access: Access, page: Page, address: u32, bytes: u32, coordinates: u32, call: u32 },
    Barrier { noc: Noc, access: Access },
    /// A transfer is small enough to be a signal.
    Send { noc: Noc, number: u32, coordinates: u32 },
    /// The NoC has brought a signal to a node, or has read one for it from another.
    Receive { bytes: u8, node: u16, number: u32, address: u32, time: u64 },
    Fetch { bytes: u8, node: u16, number: u32, address: u32, from: (u16, u32), time: u64 },

    // The rest matter only to a profile.
    /// It has passed `count` neighbouring marks of free zones.
    Marks { count: u8, pc: u32, now: u64 },
    /// A kernel without zones has come to another site's instructions.
    Move { site: u32, now: u64 },
    /// It has queued an operation, for which the `left` oldest had to be done. That starts once
    /// the unit `giver` has handed over `trail` at `time`.
    Run { unit: Option<Unit>, giver: Unit, left: u32, cycles: u32, trail: Trail, time: u64, now: u64 },
    LeaveQueue { left: u32, now: u64 },
    FollowUnit { rest: u64, now: u64 },
    /// It takes over the trail at another moment of the operation than it was left.
    Shift { trail: Trail, from: u64, to: u64 },
    Issue { noc: Noc, operation: NocOperation, bank: Option<u8>, number: u32, bytes: u32, now: u64 },
    AwaitCounter { noc: Noc, counter: Counter, now: u64 },
    /// The NoC says that a transfer has left a counter.
    Reach { noc: Noc, counter: Counter, number: u32, time: u64 },
}

#[derive(Default)]
pub(super) struct Journal {
    pub events: RefCell<Vec<Event>>,
    trails: Cell<u32>,
}

impl Journal {
    #[inline(always)]
    pub fn note(&self, event: Event) {
        self.events.borrow_mut().push(event);
    }
}

impl Core<'_> {
    /// Notes where this RISC stands, for whoever waits on what it has just done.
    #[inline(always)]
    pub(super) fn leave(&mut self, trail: &mut Trail) {
        if *trail == Trail::NONE {
            self.journal.trails.update(|trails| trails + 1);
            *trail = Trail(self.journal.trails.get());
        }
        self.journal.note(Event::Leave { trail: *trail, now: self.hart.time });
    }

    /// Holds the RISC itself until then.
    #[inline(always)]
    pub(super) fn wait_for(&mut self, Awaited { time, trail, cause }: Awaited) {
        self.journal.note(Event::Wait { trail, cause, time, now: self.hart.time });
        self.hart.time = self.hart.time.max(time);
    }

    #[inline(always)]
    pub(super) fn note_if_profiled(&self, event: Event) {
        if self.sites.is_some() {
            self.journal.note(event);
        }
    }
}
