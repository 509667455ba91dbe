//! Storage for short-lived records that refer to each other by number.

use std::ops::{Index, IndexMut};

pub(super) type Id = u32;
pub(super) const NONE: Id = Id::MAX;

/// Unlike the `slab` crate's, a freed record stays readable and a look-up checks no tag, which
/// the routers' inner loop relies on.
pub(super) struct Slab<T> {
    records: Vec<T>,
    free: Vec<Id>,
}

impl<T> Slab<T> {
    pub fn new() -> Self {
        Self { records: Vec::new(), free: Vec::new() }
    }

    #[inline(always)]
    pub fn insert(&mut self, record: T) -> Id {
        if let Some(id) = self.free.pop() {
            self[id] = record;
            return id;
        }
        self.records.push(record);
        self.records.len() as Id - 1
    }

    /// `None` for [`NONE`].
    #[inline(always)]
    pub fn get(&self, id: Id) -> Option<&T> {
        self.records.get(id as usize)
    }

    #[inline(always)]
    pub fn remove(&mut self, id: Id) {
        self.free.push(id);
    }

    pub fn len(&self) -> usize {
        self.records.len() - self.free.len()
    }
}

impl<T> Index<Id> for Slab<T> {
    type Output = T;
    fn index(&self, id: Id) -> &T {
        &self.records[id as usize]
    }
}

impl<T> IndexMut<Id> for Slab<T> {
    fn index_mut(&mut self, id: Id) -> &mut T {
        &mut self.records[id as usize]
    }
}
