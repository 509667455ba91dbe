//! A unicast packet's state, and what the routers report of it.

use super::lanes::{ANSWER_LANE, Lane, REQUEST_LANE};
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
    /// Of the data that it carries or asks for, with a header.
    pub data_flits: u16,
    /// Interfaces.
    pub from: u16,
    pub to: u16,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Progress {
    /// It has got its source's port.
    Started,
    /// Its tail has left the source.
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

pub(super) struct Packet {
    pub header: Header,
    pub flits: u16,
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
    pub route: u32,
    /// When it may book again.
    pub paced_until: u64,
    pub links: [Hold; MAX_LINKS],
}

/// A packet's use of one link.
#[derive(Clone, Copy, Default)]
pub(super) struct Hold {
    pub lane: u16,
    pub booked: u16,
    /// When the last booked flit will have crossed.
    pub crossed_at: u64,
}

impl Packet {
    /// At link `first` of its route, with no lane yet.
    #[inline]
    pub fn new(header: Header, (route, length): (u32, u8), first: u8) -> Self {
        let carries_data = matches!(header.kind, Kind::Write | Kind::ReadAnswer);
        Self {
            header,
            flits: if carries_data { header.data_flits } else { 1 },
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
            paced_until: 0,
            links: [Hold::default(); MAX_LINKS],
        }
    }

    /// Makes the packet, whose number is `id`, the owner of a lane of its next link. Returns the
    /// packet ahead of it in that lane's buffer.
    #[inline(always)]
    pub fn take(
        &mut self,
        id: Id,
        (number, lane): (u16, &mut Lane),
        now: u64,
        reports: &mut Vec<Report>,
    ) -> Id {
        if self.head == 0 && self.header.announce {
            reports.push(Report { header: self.header, progress: Progress::Started, time: now });
        }
        self.links[usize::from(self.head) % MAX_LINKS].lane = number;
        self.head += 1;
        lane.owner = id;
        let ahead =
            if self.head < self.length { std::mem::replace(&mut lane.newest, id) } else { NONE };
        self.behind = ahead != NONE;
        ahead
    }
}
