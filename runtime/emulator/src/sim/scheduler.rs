//! Decides which core runs next.
//!
//! Cores run ahead of each other. Circular buffers and the tile units hand over timestamps with
//! their data, so the order in which the host runs their two ends changes nothing. Only what can
//! race (semaphores, polled memory) waits for its turn in modelled time.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use ttl_chip::Risc;

use super::stop::{Step, Stop};

/// A node's index and one of its RISCs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct CoreId(u32);

impl CoreId {
    pub fn new(node: usize, risc: Risc) -> Self {
        Self((node * Risc::ALL.len() + risc as usize) as u32)
    }

    pub fn at(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn node(self) -> usize {
        self.index() / Risc::ALL.len()
    }

    pub fn risc(self) -> Risc {
        Risc::ALL[self.index() % Risc::ALL.len()]
    }
}

/// The RISCs of one node that sleep until something changes.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sleepers(u8);

impl Sleepers {
    pub fn add(&mut self, risc: Risc) {
        self.0 |= 1 << risc as u8;
    }
}

#[derive(Default)]
pub(super) struct Scheduler {
    /// Everything that can race has happened up to here.
    pub now: u64,
    ready: VecDeque<CoreId>,
    timed: BinaryHeap<Reverse<(u64, CoreId)>>,
}

impl Scheduler {
    /// Stops the calling core unless all others have caught up with `time`.
    pub fn turn(&self, time: u64) -> Step {
        if time <= self.now { Ok(()) } else { Err(Stop::Turn(time)) }
    }

    pub fn wake(&mut self, core: CoreId) {
        self.ready.push_back(core);
    }

    #[inline]
    pub fn wake_all(&mut self, node: usize, sleepers: &mut Sleepers) {
        while sleepers.0 != 0 {
            self.wake(CoreId::new(node, Risc::ALL[sleepers.0.trailing_zeros() as usize]));
            sleepers.0 &= sleepers.0 - 1;
        }
    }

    /// Keeps the core running, so that one in an endless loop reaches its limit without the
    /// others having to keep pace.
    pub fn resume(&mut self, core: CoreId) {
        self.ready.push_front(core);
    }

    pub fn wake_at(&mut self, time: u64, core: CoreId) {
        self.timed.push(Reverse((time, core)));
    }

    pub fn next_ready(&mut self) -> Option<CoreId> {
        self.ready.pop_front()
    }

    pub fn next_time(&self) -> Option<u64> {
        self.timed.peek().map(|Reverse((time, _))| *time)
    }

    pub fn next_timed(&mut self) -> Option<CoreId> {
        let Reverse((time, core)) = self.timed.pop()?;
        self.now = self.now.max(time);
        Some(core)
    }
}
