//! What is due in the network, in the order of time, then of kind, and then of insertion.
//!
//! Nearly everything is due within a few hundred cycles. That goes on a wheel with a queue for each
//! cycle and kind, where the next item is found by counting bits, and not by comparing.

use std::collections::BTreeMap;

use super::packet::Header;
use super::slab::{Id, Slab};
use super::transfer::Milestone;
use crate::NocCoord;

/// Room for the kinds of [`Due`] in one cycle.
const KINDS: u64 = 8;
const WORDS: usize = 64;
const QUEUES: usize = WORDS * 64;

#[derive(Clone, Copy)]
pub(super) enum Due {
    Notice {
        tag: u64,
        milestone: Milestone,
        node: NocCoord,
    },
    /// The turn of a packet that is in the routers.
    Turn(Id),
    /// A read request in flight, or an answer that a memory is preparing.
    Packet(Header),
    /// The turn of the multicast that leaves through this interface.
    Multicast(u16),
    /// Comes last, so that how early a command is submitted changes no order.
    Command(Id),
}

impl Due {
    #[inline(always)]
    fn rank(&self) -> u64 {
        match self {
            Due::Notice { .. } => 0,
            Due::Turn(_) => 1,
            Due::Packet(_) => 2,
            Due::Multicast(_) => 3,
            Due::Command(_) => 4,
        }
    }
}

/// An item's key is its time and its kind in one number.
pub(super) struct Agenda {
    /// The time of the last thing that happened.
    now: u64,
    /// Each with the next of its queue, and the last with the first.
    items: Slab<(Due, Id)>,
    /// Each key has the last item of its queue here.
    last: Box<[Id; QUEUES]>,
    /// A bit for each queue that holds anything, and one for each word of those.
    held: [u64; WORDS],
    held_words: u64,
    /// What the wheel does not reach, by key and order of insertion.
    far: BTreeMap<(u64, u64), Id>,
    first_far: u64,
    inserted: u64,
}

impl Agenda {
    pub fn new() -> Self {
        Self {
            now: 0,
            items: Slab::new(),
            last: Box::new([0; QUEUES]),
            held: [0; WORDS],
            held_words: 0,
            far: BTreeMap::new(),
            first_far: u64::MAX,
            inserted: 0,
        }
    }

    pub fn now(&self) -> u64 {
        self.now
    }

    #[inline(always)]
    pub fn push(&mut self, time: u64, due: Due) {
        let (key, id) = (time * KINDS + due.rank(), self.items.insert((due, 0)));
        if time < self.now || key / 64 - self.first_word() >= WORDS as u64 {
            return self.push_far(key, id);
        }
        let queue = key as usize % QUEUES;
        let (word, bit) = (&mut self.held[queue / 64], 1 << (queue % 64));
        let before = std::hint::select_unpredictable(*word & bit != 0, self.last[queue], id);
        *word |= bit;
        self.held_words |= 1 << (queue / 64);
        self.last[queue] = id;
        self.items[id].1 = id;
        self.items[id].1 = std::mem::replace(&mut self.items[before].1, id);
    }

    pub fn next_time(&self) -> Option<u64> {
        let key = self.first_near().min(self.first_far);
        (key != u64::MAX).then_some(key / KINDS)
    }

    /// Takes the first item that is due at or before `until`, and moves the present to it.
    #[inline(always)]
    pub fn pop(&mut self, until: u64) -> Option<&Due> {
        let id = self.unlink_first(until)?;
        self.items.remove(id);
        Some(&self.items[id].0)
    }

    #[inline(always)]
    fn unlink_first(&mut self, until: u64) -> Option<Id> {
        let key = self.first_near();
        // Of two with one key, the far one was there first.
        if self.first_far <= key {
            return self.pop_far(until);
        }
        if key / KINDS > until {
            return None;
        }
        self.now = key / KINDS;
        let queue = key as usize % QUEUES;
        let last = self.last[queue];
        let first = self.items[last].1;
        self.items[last].1 = self.items[first].1;
        let word = &mut self.held[queue / 64];
        *word ^= u64::from(first == last) << (queue % 64);
        self.held_words ^= u64::from(*word == 0) << (queue / 64);
        Some(first)
    }

    /// Where the wheel's reach begins, in words of keys.
    #[inline(always)]
    fn first_word(&self) -> u64 {
        self.now * KINDS / 64
    }

    #[inline(always)]
    fn first_near(&self) -> u64 {
        if self.held_words == 0 {
            return u64::MAX;
        }
        let ahead = self.held_words.rotate_right(self.first_word() as u32).trailing_zeros();
        let word = self.first_word() + u64::from(ahead);
        word * 64 + u64::from(self.held[word as usize % WORDS].trailing_zeros())
    }

    #[cold]
    fn push_far(&mut self, key: u64, id: Id) {
        self.inserted += 1;
        self.far.insert((key, self.inserted), id);
        self.first_far = self.first_far.min(key);
    }

    #[cold]
    fn pop_far(&mut self, until: u64) -> Option<Id> {
        let first = self.far.first_entry().filter(|first| first.key().0 / KINDS <= until)?;
        let ((key, _), id) = first.remove_entry();
        self.now = self.now.max(key / KINDS);
        self.first_far = self.far.first_key_value().map_or(u64::MAX, |((key, _), _)| *key);
        Some(id)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn items_come_as_from_a_sorted_set_whether_near_far_or_past() {
        let mut seed = 1_u64;
        let mut below = move |limit: u64| {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (seed >> 33) % limit
        };
        let (mut agenda, mut sorted) = (Agenda::new(), BTreeSet::new());
        for id in 0..50_000 {
            let reach = [4, 40, 600, 3000][below(4) as usize];
            let (time, is_command) =
                ((agenda.now() + below(reach)).saturating_sub(1), below(2) == 0);
            agenda.push(time, if is_command { Due::Command(id) } else { Due::Turn(id) });
            sorted.insert((time, is_command, id));
            let until = agenda.now() + below(4);
            loop {
                assert_eq!(agenda.next_time(), sorted.first().map(|&(time, ..)| time));
                let Some(&(Due::Turn(id) | Due::Command(id))) = agenda.pop(until) else { break };
                assert!(sorted.pop_first().is_some_and(|it| it.0 <= until && it.2 == id));
            }
            assert!(sorted.first().is_none_or(|&(time, ..)| time > until));
        }
        assert!(agenda.now() > 4 * QUEUES as u64 / KINDS, "the wheel went round");
    }
}
