//! A unicast packet's state, and what the routers report of it.

use super::lanes::{ANSWER_LANE, LANES, Lane, REQUEST_LANE, Routes};
use super::slab::{Id, NONE};

/// More than the longest route, and a power of two.
pub(super) const MAX_LINKS: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    ReadRequest,
    Write,
    Atomic,
    ReadAnswer,
    Acknowledgement,
}

impl Kind {
    /// Whether it is one flit that waits for no wire.
    pub fn is_lone_header(self) -> bool {
        matches!(self, Kind::ReadRequest | Kind::Acknowledgement)
    }

    pub fn lane(self) -> u16 {
        if matches!(self, Kind::ReadAnswer | Kind::Acknowledgement) {
            ANSWER_LANE
        } else {
            REQUEST_LANE
        }
    }
}

/// What the caller knows a packet by.
#[derive(Clone, Copy)]
pub(super) struct Header {
    pub transfer: Id,
    pub kind: Kind,
    /// Whether to report [`Progress::Started`].
    pub announce: bool,
    /// This counts the data that it carries or asks for, with a header.
    pub data_flits: u16,
    /// Interfaces.
    pub from: u16,
    pub to: u16,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Progress {
    /// It has got its source's port.
    Started,
    /// Its tail has left the source. Lone headers do not report this.
    Left,
    /// Its tail has reached the destination.
    Delivered,
}

/// Made as soon as the time is known, which may be well before it.
#[derive(Clone, Copy)]
pub(super) struct Report {
    pub header: Header,
    pub progress: Progress,
    pub time: u64,
}

/// Thousands may be queuing, and the model's speed depends on how many fit the host's cache.
pub(super) struct Packet {
    pub header: Header,
    /// Its route has `length` links, and it joined the routers at link `first`. It owns lanes of
    /// `tail..head`, and has booked all its flits on those before `unbooked`.
    pub first: u8,
    pub tail: u8,
    pub unbooked: u8,
    pub head: u8,
    pub length: u8,
    /// It is in a queue for a lane.
    pub waiting: bool,
    /// Another packet is ahead of it in the buffer that its head is in.
    pub behind: bool,
    /// It has a turn on the agenda.
    pub awake: bool,
    /// The packet behind its tail.
    pub follower: Id,
    pub next_waiter: Id,
    /// Where its route begins in `Routes::lanes`.
    route: u32,
    /// A bit for each link on which it took the second lane of its kind.
    choices: u32,
    /// For one with data, once it has booked any.
    pub bookings: Id,
}

/// The lanes that a packet has taken.
#[derive(Clone, Copy)]
pub(super) struct Path<'a> {
    pub firsts: &'a [u16; MAX_LINKS],
    class: usize,
    choices: u32,
}

impl Path<'_> {
    #[inline(always)]
    pub fn wire(self, link: u8) -> usize {
        usize::from(self.firsts[place(link)] / LANES)
    }

    #[inline(always)]
    pub fn lane(self, link: u8) -> usize {
        usize::from(self.firsts[place(link)])
            + self.class
            + (self.choices >> place(link) & 1) as usize
    }
}

/// A link's index in an array of [`MAX_LINKS`], in a form that needs no check.
#[inline(always)]
pub(super) fn place(link: u8) -> usize {
    usize::from(link) % MAX_LINKS
}

impl Packet {
    /// The packet starts at link `first` of its route, with no lane yet.
    #[inline]
    pub fn new(header: Header, (route, length): (u32, u8), first: u8) -> Self {
        Self {
            header,
            first,
            tail: first,
            unbooked: first,
            head: first,
            length,
            waiting: false,
            behind: false,
            awake: true,
            follower: NONE,
            next_waiter: NONE,
            route,
            choices: 0,
            bookings: NONE,
        }
    }

    #[inline(always)]
    pub fn flits(&self) -> u16 {
        let carries_data = matches!(self.header.kind, Kind::Write | Kind::ReadAnswer);
        if carries_data { self.header.data_flits } else { 1 }
    }

    #[inline(always)]
    pub fn path<'a>(&self, routes: &'a Routes) -> Path<'a> {
        let firsts = routes.lanes[self.route as usize..].first_chunk().expect("routes are padded");
        Path { firsts, class: self.header.kind.lane().into(), choices: self.choices }
    }

    /// Makes the packet, whose number is `id`, the owner of a lane of its next link. Returns the
    /// packet ahead of it in that lane's buffer; the port into a node has none.
    #[inline(always)]
    pub fn take(&mut self, id: Id, lane: &mut Lane, is_second: bool) -> Id {
        self.choices |= u32::from(is_second) << place(self.head);
        self.head += 1;
        let newest = std::hint::select_unpredictable(self.head < self.length, id, NONE);
        lane.owner = id;
        std::mem::replace(&mut lane.newest, newest)
    }
}
