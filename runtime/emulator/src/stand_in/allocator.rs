//! tt-metal's allocator: first fit, with one address that is taken in all banks alike.

use std::collections::BTreeMap;
use std::ops::Range;

pub struct Allocator {
    space: Range<u64>,
    alignment: u64,
    /// L1 is filled from its top, to leave the bottom to circular buffers.
    top_down: bool,
    /// Sizes by address.
    taken: BTreeMap<u64, u64>,
}

impl Allocator {
    pub fn new(space: Range<u64>, alignment: u64, top_down: bool) -> Self {
        Self { space, alignment, top_down, taken: BTreeMap::new() }
    }

    pub fn allocate(&mut self, size: u64) -> Option<u64> {
        let size = size.max(1).next_multiple_of(self.alignment);
        let fitting = self.gaps().filter(|gap| gap.end - gap.start >= size);
        let address =
            if self.top_down { fitting.last()?.end - size } else { { fitting }.next()?.start };
        self.taken.insert(address, size);
        Some(address)
    }

    pub fn free(&mut self, address: u64) {
        self.taken.remove(&address);
    }

    pub fn space(&self) -> Range<u64> {
        self.space.clone()
    }

    pub fn size(&self) -> u64 {
        self.space.end - self.space.start
    }

    pub fn free_bytes(&self) -> u64 {
        self.size() - self.taken.values().sum::<u64>()
    }

    pub fn largest_free(&self) -> u64 {
        self.gaps().map(|gap| gap.end - gap.start).max().unwrap_or(0)
    }

    pub fn lowest_taken(&self) -> Option<u64> {
        self.taken.keys().next().copied()
    }

    fn gaps(&self) -> impl Iterator<Item = Range<u64>> {
        let starts = self.taken.iter().map(|(address, size)| address + size);
        let ends = self.taken.keys().copied().chain([self.space.end]);
        [self.space.start].into_iter().chain(starts).zip(ends).map(|(start, end)| start..end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_the_first_gap_that_fits_and_not_the_best() {
        let mut dram = Allocator::new(32..1024, 32, false);
        let addresses = [128, 32, 64, 32].map(|size| dram.allocate(size).unwrap());
        assert_eq!(addresses, [32, 160, 192, 256]);
        dram.free(32);
        dram.free(192);
        assert_eq!(dram.allocate(50), Some(32));
        assert_eq!((dram.free_bytes(), dram.largest_free()), (864, 736));
    }

    #[test]
    fn fills_from_the_top_and_joins_freed_neighbours() {
        let mut l1 = Allocator::new(0..96, 32, true);
        assert_eq!([1, 1, 1, 1].map(|size| l1.allocate(size)), [Some(64), Some(32), Some(0), None]);
        l1.free(64);
        l1.free(32);
        assert_eq!(l1.allocate(64), Some(32));
    }
}
