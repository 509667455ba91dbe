//! What a trail stands for, and the trails of words in L1.

use foldhash::HashMap;

use super::order::Order;
use super::profile::Handed;

#[derive(Default)]
pub(super) struct Known {
    pub order: Order,
    pub handed: Option<Box<Handed>>,
}

/// The words of a node's L1 that somebody may wait on, each with the time of its last write and
/// what all its writes knew.
#[derive(Default)]
pub(super) struct Signals(HashMap<u32, (u64, Known)>);

impl Signals {
    #[inline]
    pub fn at(&self, address: u32) -> Option<&(u64, Known)> {
        if self.0.is_empty() { None } else { self.0.get(&(address & !3)) }
    }

    pub fn note(
        &mut self,
        (address, bytes): (u32, u32),
        time: u64,
        order: &Order,
        handed: Option<&Handed>,
    ) {
        for word in (address & !3..address + bytes).step_by(4) {
            let (last, known) = self.0.entry(word).or_default();
            known.order.join(order);
            match (&mut known.handed, handed) {
                (Some(earlier), Some(new)) => earlier.merge(*last, new, time),
                (none @ None, new) => *none = new.cloned().map(Box::new),
                (Some(_), None) => {}
            }
            *last = time.max(*last);
        }
    }
}
