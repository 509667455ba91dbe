//! When a thread would have found room, had a buffer of one block had two.
//!
//! It would then wait for the block before the last to be freed. The chains of dependences carry
//! that on to the launch's end, in the lane [`SECOND_BLOCKS`].

use super::lead::Lead;
use super::site_table::SECOND_BLOCKS;

/// What a second block would change for the RISC that fills one buffer.
#[derive(Clone, Copy, Default)]
pub(super) struct SecondBlock {
    /// When the block was last freed.
    freed: u64,
    /// When that would have been with second blocks, and the same for the block before.
    would_be_freed: [u64; 2],
}

/// When a moment would have come with second blocks.
pub(super) fn would_be(time: u64, lead: &Lead) -> u64 {
    time.saturating_sub(lead.lane(SECOND_BLOCKS).into())
}

impl SecondBlock {
    /// The block was freed at `time`. Returns since when there would have been room.
    pub fn room(&mut self, time: u64, lead: &Lead) -> u64 {
        // A thread may reserve one block twice.
        if time != self.freed {
            self.freed = time;
            self.would_be_freed = [would_be(time, lead), self.would_be_freed[0]];
        }
        self.would_be_freed[1]
    }
}
