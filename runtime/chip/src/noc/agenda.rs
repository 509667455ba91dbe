//! Things that are due at a time, in the order of time and then of insertion.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

pub(super) struct Agenda<T> {
    entries: BinaryHeap<Entry<T>>,
    inserted: u64,
}

struct Entry<T> {
    time: u64,
    order: u64,
    item: T,
}

impl<T> Agenda<T> {
    pub fn new() -> Self {
        Self { entries: BinaryHeap::new(), inserted: 0 }
    }

    pub fn push(&mut self, time: u64, item: T) {
        self.inserted += 1;
        self.entries.push(Entry { time, order: self.inserted, item });
    }

    pub fn next_time(&self) -> Option<u64> {
        self.entries.peek().map(|entry| entry.time)
    }

    /// Takes the first item that is due at or before `time`.
    pub fn pop_due(&mut self, time: u64) -> Option<(u64, T)> {
        self.next_time().filter(|&next| next <= time)?;
        self.entries.pop().map(|entry| (entry.time, entry.item))
    }
}

impl<T> Entry<T> {
    fn key(&self) -> u128 {
        u128::from(self.time) << 64 | u128::from(self.order)
    }
}

impl<T> Ord for Entry<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        other.key().cmp(&self.key())
    }
}

impl<T> PartialOrd for Entry<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> PartialEq for Entry<T> {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl<T> Eq for Entry<T> {}
