//! A circular buffer: how many pages went in and out, and when.

use std::collections::VecDeque;

use ttl_chip::Risc;

use super::scheduler::Sleepers;
use super::trail::Trail;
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
    history: VecDeque<Advance>,
    /// Those of forgotten advances, whose memory is used again.
    spare: Vec<Trail>,
}

struct Advance {
    total: u64,
    time: u64,
    trail: Trail,
}

/// When a buffer got what a RISC waits for, and by whose advance unless it was so from the start.
pub(super) type Ready<'b> = Option<(u64, Option<&'b Trail>)>;

impl End {
    /// When the total reached `pages`, if it has.
    #[inline]
    fn reaching(&self, pages: u64) -> Ready<'_> {
        let advance = self.history.iter().find(|advance| advance.total >= pages)?;
        Some((advance.time, Some(&advance.trail)))
    }

    #[inline]
    fn advance(&mut self, pages: u32, capacity: u32, time: u64, leave: impl FnOnce(&mut Trail)) {
        self.page += pages;
        if self.page >= capacity {
            self.page -= capacity;
        }
        self.total += u64::from(pages);
        let mut trail = self.spare.pop().unwrap_or_default();
        leave(&mut trail);
        self.history.push_back(Advance { total: self.total, time, trail });
    }

    #[inline]
    fn forget_up_to(&mut self, pages: u64) {
        while let Some(old) = self.history.pop_front_if(|advance| advance.total <= pages) {
            self.spare.push(old.trail);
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

    /// Since when the first `pages` pages have been there, if they are.
    #[inline]
    pub fn filled_at(&self, pages: u32) -> Ready<'_> {
        match pages {
            0 => Some((0, None)),
            _ => self.back.reaching(self.front.total + u64::from(pages)),
        }
    }

    /// Since when there has been room for `pages` more, if there is.
    #[inline]
    pub fn freed_at(&self, pages: u32) -> Ready<'_> {
        match (self.back.total + u64::from(pages)).saturating_sub(self.layout.pages.into()) {
            needed if needed == 0 || pages == 0 => Some((0, None)),
            needed => self.front.reaching(needed),
        }
    }

    #[inline]
    pub fn push(&mut self, pages: u32, time: u64, leave: impl FnOnce(&mut Trail)) {
        self.back.advance(pages, self.layout.pages, time, leave);
        self.front.forget_up_to(self.back.total.saturating_sub(self.layout.pages.into()));
        self.packed = 0;
    }

    #[inline]
    pub fn pop(&mut self, pages: u32, time: u64, leave: impl FnOnce(&mut Trail)) {
        self.front.advance(pages, self.layout.pages, time, leave);
        self.back.forget_up_to(self.front.total);
    }

    #[inline]
    pub fn address(&self, page: u32) -> u32 {
        self.layout.address + page * self.layout.page_size
    }
}
