//! Packets with data, which book their flits on the wires a burst at a time.

use super::Routers;
use crate::noc::agenda::Due;
use crate::noc::lanes::{Lanes, Wires, later};
use crate::noc::memory::Access;
use crate::noc::packet::{Header, Kind, MAX_LINKS, Path, Progress, Report, place};
use crate::noc::slab::{Id, NONE};
use crate::noc::timing::HOP;

const NEVER: u64 = u64::MAX;

/// What a packet has booked. It gets these only with its first lane, since thousands may wait.
#[derive(Default)]
pub(super) struct Bookings {
    /// When it may book again.
    paced_until: u64,
    /// Each link of its route has its flits, and the time when the last of them will have crossed.
    flits: [u16; MAX_LINKS],
    crossed_at: [u64; MAX_LINKS],
}

/// The same for all bursts.
#[derive(Clone, Copy)]
pub(in crate::noc) struct Limits {
    pub flits: u32,
    pub pace: u64,
    pub buffer: i64,
    pub run_ahead: i64,
}

impl Routers {
    #[inline(never)]
    pub(super) fn data_turn(&mut self, id: Id, now: u64) {
        let packet = &self.packets[id];
        let mut next_turn = NEVER;
        if packet.unbooked < packet.length {
            next_turn = self.bookings.get(packet.bookings).map_or(0, |it| it.paced_until);
            if next_turn <= now {
                self.extend(id, now);
                next_turn = self.book_burst(id, now);
            }
        }
        let packet = &self.packets[id];
        if packet.tail < packet.unbooked {
            let (own, mut crossed) = (packet.bookings, packet.tail);
            let crossed_at = &self.bookings[own].crossed_at;
            // A little early is harmless, as the wire is booked, and saves a turn.
            while crossed < packet.unbooked && crossed_at[place(crossed)] <= now + HOP.0 {
                crossed += 1;
            }
            if crossed < packet.unbooked {
                next_turn = next_turn.min(crossed_at[place(crossed)]);
            } else if crossed == packet.length {
                self.bookings.remove(own);
            }
            if crossed > packet.tail {
                self.release(id, crossed, now);
            }
        }
        match next_turn {
            NEVER => self.rest(id),
            time => self.agenda.push(time.max(now), Due::Turn(id)),
        }
    }

    /// Books on each link what the buffer beyond it can take, from the head backwards. Returns
    /// when the packet can book more, unless another must first get out of its way.
    #[inline(always)]
    fn book_burst(&mut self, id: Id, now: u64) -> u64 {
        let packet = &mut self.packets[id];
        let (rear, mut head) = (packet.unbooked, packet.head);
        if rear == head {
            return NEVER;
        }
        if packet.bookings == NONE {
            packet.bookings = self.bookings.insert(Bookings::default());
        }
        let (Header { kind, from, to, .. }, path) = (packet.header, packet.path(&self.routes));
        let (bookings, memories) = (&mut self.bookings[packet.bookings], &mut self.memories);
        let (lanes, wires) = (&mut *self.lanes, &mut *self.wires);
        let mut burst = Burst::new(self.limits, now, packet.flits(), (rear, head));
        let mut is_level = false;
        if head == packet.length {
            head -= 1;
            is_level = bookings.flits[place(head)] == bookings.flits[place(rear)];
            let receive = |flits, first| memories.book(to, Access::Receive, now, flits, first);
            burst.book((head, path), bookings, (None, wires), receive);
        }
        // When the port is level with the rear, all links carry the same and no buffer changes.
        match rear.max(1) < head {
            false => {}
            true if is_level => burst.book_between((head, path), bookings, None, wires),
            true => burst.book_between((head, path), bookings, Some(lanes), wires),
        }
        if rear == 0 {
            let access = if kind == Kind::ReadAnswer { Access::Answer } else { Access::Send };
            let send = |flits, first| memories.book(from, access, now, flits, first);
            burst.book((0, path), bookings, (Some(lanes), wires), send);
        }
        bookings.paced_until = burst.paced_until as u64;
        if burst.drained > 0 {
            self.advance_rear(id, burst.drained as u16);
        }
        if burst.most_that_fits > burst.limits.flits { burst.paced_until as u64 } else { NEVER }
    }

    /// Passes the links that are now fully booked, after `drained` flits left the rearmost buffer.
    #[inline(always)]
    fn advance_rear(&mut self, id: Id, drained: u16) {
        let packet = &mut self.packets[id];
        let Bookings { flits, crossed_at, .. } = &mut self.bookings[packet.bookings];
        let (header, rear, total) = (packet.header, packet.unbooked, packet.flits());
        let mut latest = rear.checked_sub(1).map_or(0, |behind| crossed_at[place(behind)]);
        let mut link = rear;
        while link < packet.head && flits[place(link)] == total {
            latest = later(latest, crossed_at[place(link)]);
            crossed_at[place(link)] = latest;
            link += 1;
        }
        packet.unbooked = link;
        if rear == 0 && link > 0 {
            self.reports.push(Report { header, progress: Progress::Left, time: crossed_at[0] });
        }
        let behind = rear.checked_sub(1).map(|behind| packet.path(&self.routes).lane(behind));
        if link == packet.length {
            self.report_delivery(header, link, latest);
        }
        if let Some(lane) = behind {
            self.give_room(lane, drained);
        }
    }
}

/// One turn's flits of a packet, while they are booked from its head back to `rear`.
#[derive(Clone, Copy)]
struct Burst {
    limits: Limits,
    now: u64,
    /// This counts the whole packet.
    total: u32,
    rear: u8,
    /// The room in the buffers from there to the link that is being booked.
    room_behind: i64,
    /// What the link ahead takes out of this link's buffer, and when that lets this one finish.
    drained: u32,
    crossed_at: i64,
    paced_until: i64,
    most_that_fits: u32,
}

impl Burst {
    #[inline(always)]
    fn new(limits: Limits, now: u64, total: u16, (rear, head): (u8, u8)) -> Self {
        let (drained, crossed_at, most_that_fits) = Default::default();
        Self {
            limits,
            now,
            total: total.into(),
            rear,
            room_behind: i64::from(head - rear) * limits.buffer,
            drained,
            crossed_at,
            paced_until: now as i64,
            most_that_fits,
        }
    }

    /// Books the links before `end` that lie between routers. This is the model's hottest loop,
    /// and only on its own does it have enough registers.
    #[inline(never)]
    fn book_between(
        &mut self,
        (end, path): (u8, Path),
        bookings: &mut Bookings,
        lanes: Option<&mut Lanes>,
        wires: &mut Wires,
    ) {
        let mut burst = *self;
        let links = (usize::from(self.rear.max(1))..usize::from(end).min(MAX_LINKS)).rev();
        match lanes {
            Some(lanes) => links.for_each(|link| {
                burst.book((link as u8, path), bookings, (Some(lanes), wires), |_, _| 0)
            }),
            None => links.for_each(|link| {
                burst.room_behind -= burst.limits.buffer;
                burst.carry((link as u8, path), bookings, wires, |_, _| 0);
            }),
        }
        *self = burst;
    }

    /// Books what the buffer at the link's far end can take; the port into a node has none, and so
    /// gets no `lanes`. `memory` books flits with the memory at the link, and says when that is
    /// through with them.
    #[inline(always)]
    fn book(
        &mut self,
        (link, path): (u8, Path),
        bookings: &mut Bookings,
        (lanes, wires): (Option<&mut Lanes>, &mut Wires),
        memory: impl FnOnce(u16, bool) -> u64,
    ) {
        let (limits, lane, booked) =
            (&self.limits, path.lane(link), &mut bookings.flits[place(link)]);
        self.room_behind -= limits.buffer;
        let mut fitting = self.total - u32::from(*booked);
        if let Some(lanes) = lanes {
            let room = u32::from(lanes[lane].space) + self.drained;
            fitting = fitting.min(room);
            lanes[lane].space = (room - fitting.min(limits.flits)) as u16;
        }
        self.drained = fitting.min(limits.flits);
        self.most_that_fits = fitting.max(self.most_that_fits);
        if self.drained > 0 {
            self.carry((link, path), bookings, wires, memory);
        }
    }

    /// Puts the `drained` flits on the link's wire.
    #[inline(always)]
    fn carry(
        &mut self,
        (link, path): (u8, Path),
        bookings: &mut Bookings,
        wires: &mut Wires,
        memory: impl FnOnce(u16, bool) -> u64,
    ) {
        let (limits, booked) = (&self.limits, &mut bookings.flits[place(link)]);
        let (wire, flits) = (&mut wires[path.wire(link)], self.drained as u16);
        let through = wire.book(self.now, flits, limits.pace).max(memory(flits, *booked == 0));
        let slack = self.room_behind.min(limits.run_ahead);
        self.paced_until = self.paced_until.max(through as i64 - slack);
        self.crossed_at = (self.crossed_at - limits.buffer).max(through as i64);
        *booked += flits;
        let crossed_at = &mut bookings.crossed_at[place(link)];
        *crossed_at = later(self.crossed_at as u64, *crossed_at);
    }
}
