//! A circular buffer: how many pages went in and out, and when.

use std::collections::VecDeque;

use ttl_chip::Risc;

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
    /// The totals that the other end may still ask about, each with its time.
    history: VecDeque<(u64, u64)>,
}

impl End {
    /// When the total reached `pages`, if it has.
    #[inline]
    fn time_of(&self, pages: u64) -> Option<u64> {
        self.history.iter().find(|(total, _)| *total >= pages).map(|(_, time)| *time)
    }

    #[inline]
    fn advance(&mut self, pages: u32, capacity: u32, time: u64) {
        self.page += pages;
        if self.page >= capacity {
            self.page -= capacity;
        }
        self.total += u64::from(pages);
        self.history.push_back((self.total, time));
    }

    #[inline]
    fn forget_up_to(&mut self, pages: u64) {
        while self.history.pop_front_if(|(total, _)| *total <= pages).is_some() {}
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
    pub fn filled_at(&self, pages: u32) -> Option<u64> {
        if pages == 0 { Some(0) } else { self.back.time_of(self.front.total + u64::from(pages)) }
    }

    /// Since when there has been room for `pages` more, if there is.
    #[inline]
    pub fn freed_at(&self, pages: u32) -> Option<u64> {
        match (self.back.total + u64::from(pages)).saturating_sub(self.layout.pages.into()) {
            needed if needed == 0 || pages == 0 => Some(0),
            needed => self.front.time_of(needed),
        }
    }

    #[inline]
    pub fn push(&mut self, pages: u32, time: u64) {
        self.back.advance(pages, self.layout.pages, time);
        self.front.forget_up_to(self.back.total.saturating_sub(self.layout.pages.into()));
        self.packed = 0;
    }

    #[inline]
    pub fn pop(&mut self, pages: u32, time: u64) {
        self.front.advance(pages, self.layout.pages, time);
        self.back.forget_up_to(self.front.total);
    }

    #[inline]
    pub fn address(&self, page: u32) -> u32 {
        self.layout.address + page * self.layout.page_size
    }
}
