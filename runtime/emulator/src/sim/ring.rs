//! A queue whose spent entries stay where they are, so that what they hold is used again.

use smallvec::{Array, SmallVec};

/// `A` is an array of as many entries as are kept in place.
pub(super) struct Ring<A: Array> {
    entries: SmallVec<A>,
    oldest: u32,
    length: u32,
}

impl<A: Array> Default for Ring<A> {
    fn default() -> Self {
        Self { entries: SmallVec::new(), oldest: 0, length: 0 }
    }
}

impl<A: Array<Item: Default>> Ring<A> {
    /// Counts from the oldest.
    #[inline(always)]
    pub fn get(&self, position: u32) -> Option<&A::Item> {
        (position < self.length).then(|| &self.entries[self.place(position)])
    }

    /// The oldest that is wanted.
    #[inline(always)]
    pub fn find(&self, is_wanted: impl Fn(&A::Item) -> bool) -> Option<&A::Item> {
        let (entries, mut place) = (&self.entries[..], self.oldest as usize);
        for _ in 0..self.length {
            if is_wanted(&entries[place]) {
                return Some(&entries[place]);
            }
            place = if place + 1 == entries.len() { 0 } else { place + 1 };
        }
        None
    }

    #[inline(always)]
    pub fn drop_oldest(&mut self, count: u32) {
        (self.oldest, self.length) = (self.place(count) as u32, self.length - count);
    }

    /// Adds an entry, which may be a spent one, for the caller to fill.
    #[inline(always)]
    pub fn push(&mut self) -> &mut A::Item {
        if self.length as usize == self.entries.len() {
            self.grow();
        }
        let place = self.place(self.length);
        self.length += 1;
        &mut self.entries[place]
    }

    #[cold]
    fn grow(&mut self) {
        self.entries.rotate_left(std::mem::take(&mut self.oldest) as usize);
        self.entries.push(A::Item::default());
    }

    #[inline(always)]
    fn place(&self, position: u32) -> usize {
        let place = (self.oldest + position) as usize;
        place.min(place.wrapping_sub(self.entries.len()))
    }
}
