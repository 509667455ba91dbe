//! A circular buffer: how many pages went in and out, and when.

use ttl_chip::Risc;

use super::journal::Trail;
use super::ring::Ring;
use super::scheduler::Sleepers;
use crate::plan::BufferLayout;

pub(super) struct Buffer {
    pub layout: BufferLayout,
    pub back: End,
    pub front: End,
    /// How many tiles `pack_tile` has written since the last push.
    pub packed: u32,
    pub sleepers: Sleepers,
}

/// The producer's or the consumer's end.
#[derive(Default)]
pub(super) struct End {
    /// The page that its pointer is at.
    pub page: u32,
    pub owner: Option<Risc>,
    total: u64,
    /// The totals that the other end may still ask about.
    history: Ring<[Advance; 2]>,
}

#[derive(Default)]
struct Advance {
    total: u64,
    time: u64,
    trail: Trail,
}

/// When a buffer got what a RISC waits for, and by whose advance unless it was so from the start.
pub(super) type Ready = Option<(u64, Option<Trail>)>;

impl End {
    /// When the total reached `pages`, if it has.
    #[inline(always)]
    fn reaching(&self, pages: u64) -> Ready {
        let advance = self.history.find(|advance| advance.total >= pages)?;
        Some((advance.time, Some(advance.trail)))
    }

    #[inline(always)]
    fn advance(&mut self, pages: u32, capacity: u32, time: u64, leave: impl FnOnce(&mut Trail)) {
        self.page += pages;
        if self.page >= capacity {
            self.page -= capacity;
        }
        self.total += u64::from(pages);
        let advance = self.history.push();
        (advance.total, advance.time) = (self.total, time);
        leave(&mut advance.trail);
    }

    #[inline(always)]
    fn forget_up_to(&mut self, pages: u64) {
        while self.history.get(0).is_some_and(|advance| advance.total <= pages) {
            self.history.drop_oldest(1);
        }
    }
}

impl Buffer {
    pub fn new(layout: BufferLayout) -> Self {
        let (back, front) = Default::default();
        Self { layout, back, front, packed: 0, sleepers: Sleepers::default() }
    }

    /// The pages that were pushed and not yet popped.
    pub fn held(&self) -> u32 {
        (self.back.total - self.front.total) as u32
    }

    /// Tells since when the first `pages` pages have been there, if they are.
    #[inline(always)]
    pub fn filled_at(&self, pages: u32) -> Ready {
        match pages {
            0 => Some((0, None)),
            _ => self.back.reaching(self.front.total + u64::from(pages)),
        }
    }

    /// Tells since when there has been room for `pages` more, if there is.
    #[inline(always)]
    pub fn freed_at(&self, pages: u32) -> Ready {
        match (self.back.total + u64::from(pages)).saturating_sub(self.layout.pages.into()) {
            needed if needed == 0 || pages == 0 => Some((0, None)),
            needed => self.front.reaching(needed),
        }
    }

    #[inline(always)]
    pub fn push(&mut self, pages: u32, time: u64, leave: impl FnOnce(&mut Trail)) {
        self.back.advance(pages, self.layout.pages, time, leave);
        self.front.forget_up_to(self.back.total.saturating_sub(self.layout.pages.into()));
        self.packed = 0;
    }

    #[inline(always)]
    pub fn pop(&mut self, pages: u32, time: u64, leave: impl FnOnce(&mut Trail)) {
        self.front.advance(pages, self.layout.pages, time, leave);
        self.back.forget_up_to(self.front.total);
    }

    #[inline(always)]
    pub fn address(&self, page: u32) -> u32 {
        self.layout.address + page * self.layout.page_size
    }
}
