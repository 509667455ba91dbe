//! What goes along with a timestamp from one RISC to another: what is known to be over by then, and
//! in a profiled launch what the time depends on.

use foldhash::HashMap;
use ttl_formats::insight::Cause;

use super::core::Core;
use super::order::Order;
use super::profile::Handed;

/// A larger write is taken for data, on which nobody waits.
pub(super) const LARGEST_SIGNAL: u32 = 32;

#[derive(Default)]
pub(super) struct Trail {
    pub order: Order,
    pub handed: Option<Box<Handed>>,
}

/// What a unit needs before it can start an operation.
#[derive(Clone, Copy)]
pub(super) struct Awaited<'t> {
    pub time: u64,
    pub trail: &'t Trail,
    pub cause: Cause,
}

/// The words of a node's L1 that somebody may wait on, each with the time of its last write and
/// the trail of all its writes.
#[derive(Default)]
pub(super) struct Signals(HashMap<u32, (u64, Trail)>);

impl Signals {
    #[inline]
    pub fn at(&self, address: u32) -> Option<&(u64, Trail)> {
        if self.0.is_empty() { None } else { self.0.get(&(address & !3)) }
    }

    pub fn note(&mut self, (address, bytes): (u32, u32), time: u64, written: &Trail) {
        for word in (address & !3..address + bytes).step_by(4) {
            let (last, trail) = self.0.entry(word).or_default();
            trail.order.join(&written.order);
            match (&mut trail.handed, &written.handed) {
                (Some(earlier), Some(new)) => earlier.merge(*last, new, time),
                (none @ None, new) => none.clone_from(new),
                (Some(_), None) => {}
            }
            *last = time.max(*last);
        }
    }
}

impl Core<'_> {
    /// Notes where this RISC stands, for whoever waits on what it has just done.
    #[inline]
    pub(super) fn leave(&mut self, trail: &mut Trail) {
        trail.order.copy(&self.order);
        if let Some(profile) = &mut self.profile {
            profile.hand_over(self.hart.time, trail.handed.get_or_insert_default());
        }
    }

    /// Holds the RISC itself until then.
    #[inline]
    pub(super) fn wait_for(&mut self, awaited: Awaited<'_>) {
        self.order.join(&awaited.trail.order);
        if let Some(profile) = &mut self.profile {
            profile.wait(self.hart.time, awaited);
        }
        self.hart.time = self.hart.time.max(awaited.time);
    }
}
