//! Unicast packets on their way: wormhole switching with virtual channels and finite buffers.
//!
//! A packet owns a lane of every link between its tail and its head. At each turn it takes what
//! further lanes are free and books a burst of flits on their wires; its next turn comes when the
//! busiest of them has nearly carried the burst. So packets on different lanes of a link alternate,
//! and one that is held up loads its other links only at its own pace. When its head finds no
//! lane, the buffers behind it fill and it sleeps until the packet in its way wakes it.
//!
//! A burst is booked on all links for the same moment, and the time of flight is added to the
//! packet's delivery. Following each flit from hop to hop costs several times as much.

mod bursts;
mod headers;

use self::bursts::{Bookings, Limits};
use super::agenda::Agenda;
use super::lanes::{
    ANSWER_LANE, Lane, Lanes, REQUEST_LANE, Routes, Wire, Wires, request_port, table,
};
use super::memory::Memories;
use super::packet::{Header, Kind, Packet, Progress, Report, place};
use super::route::Port;
use super::slab::{Id, NONE, Slab};
use super::timing::{HOP, Timing};

pub(super) struct Routers {
    pub agenda: Agenda,
    pub routes: Routes,
    /// How many the chip has.
    pub links: usize,
    pub wires: Box<Wires>,
    pub limits: Limits,
    pub memories: Memories,
    pub reports: Vec<Report>,
    lanes: Box<Lanes>,
    packets: Slab<Packet>,
    bookings: Slab<Bookings>,
    /// Woken packets whose turn is now.
    ready: Vec<Id>,
}

impl Routers {
    pub fn new(timing: &Timing) -> Self {
        let chip = timing.arch.chip();
        let memories = Memories::new(timing);
        let interfaces = chip.width * chip.height * 2;
        let mut lanes: Box<Lanes> = table(Lane::new(timing.buffer_flits));
        for interface in 0..interfaces {
            let dram = memories.is_dram(interface);
            lanes[request_port(interface, Port::Eject)].space =
                if dram { timing.dram_read_slots } else { timing.l1_read_slots };
        }
        Self {
            routes: Routes::new(chip),
            agenda: Agenda::new(),
            links: usize::from(interfaces * 4),
            wires: table(Wire::default()),
            memories,
            reports: Vec::new(),
            lanes,
            packets: Slab::new(),
            bookings: Slab::new(),
            ready: Vec::new(),
            limits: Limits {
                flits: timing.burst_flits.into(),
                pace: timing.pace(timing.link_rate),
                buffer: timing.buffer_flits.into(),
                run_ahead: timing.run_ahead.0 as i64,
            },
        }
    }

    /// Gives the time from a packet's leaving one interface to its reaching the other, if nothing
    /// holds it up.
    pub fn flight(&mut self, from: u16, to: u16) -> u64 {
        u64::from(self.routes.span(from, to).1 - 1) * HOP.0
    }

    /// Whether requests are queuing to leave through `interface`.
    pub fn is_backed_up(&self, interface: u16) -> bool {
        self.lanes[request_port(interface, Port::Inject)].last_waiter != NONE
    }

    /// Gives a packet its turn, and then those that it wakes.
    #[inline(always)]
    pub fn take_turn(&mut self, mut id: Id, now: u64) {
        for woken in 0.. {
            match self.packets[id].header.kind.is_lone_header() {
                true => self.header_turn(id, now),
                false => self.data_turn(id, now),
            }
            let Some(&next) = self.ready.get(woken) else { break };
            id = next;
        }
        self.ready.clear();
    }

    /// Queues a packet at its source. A read request has served its time of flight already, so
    /// that requests meet at their target in the right order.
    pub fn launch(&mut self, header: Header, now: u64) {
        let (route, length) = self.routes.span(header.from, header.to);
        let mut first = 0;
        if header.kind.is_lone_header() {
            first = self.slip_through(header, (route, length), now);
            if first == length {
                return self.report_delivery(header, length, now + 1);
            }
        }
        let id = self.packets.insert(Packet::new(header, (route, length), first));
        self.take_turn(id, now);
    }

    /// The packet is gone, or sleeps until another gets out of its way.
    #[inline(always)]
    fn rest(&mut self, id: Id) {
        let packet = &mut self.packets[id];
        match packet.tail == packet.length {
            true => self.packets.remove(id),
            false => packet.awake = false,
        }
    }

    /// Takes lanes ahead until one is not free, and queues for that.
    #[inline(always)]
    fn extend(&mut self, id: Id, now: u64) {
        let packet = &self.packets[id];
        match packet.header.kind.lane() {
            _ if packet.waiting | packet.behind | (packet.head == packet.length) => {}
            ANSWER_LANE => self.extend_on::<ANSWER_LANE>(id, now),
            _ => self.extend_on::<REQUEST_LANE>(id, now),
        }
    }

    #[inline(always)]
    fn extend_on<const CLASS: u16>(&mut self, id: Id, now: u64) {
        let packet = &mut self.packets[id];
        let (firsts, pairs) = (packet.path(&self.routes).firsts, self.lanes.as_chunks_mut().0);
        let (header, pair_of) =
            (packet.header, |link| usize::from(firsts[place(link)] + CLASS) / 2);
        if packet.head == 0 && header.announce && pairs[pair_of(0)][0].owner == NONE {
            self.reports.push(Report { header, progress: Progress::Started, time: now });
        }
        while packet.head < packet.length {
            let pair: &mut [Lane; 2] = &mut pairs[pair_of(packet.head)];
            let [a, b] = &*pair;
            let is_better = (b.owner == NONE) & ((a.owner != NONE) | (b.space > a.space));
            // A node sends one answer at a time.
            let is_second = (CLASS == ANSWER_LANE) & (packet.head > 0) & is_better;
            let lane = &mut pair[usize::from(is_second)];
            if lane.owner != NONE {
                (packet.waiting, packet.next_waiter) = (true, id);
                let last = std::mem::replace(&mut pair[0].last_waiter, id);
                if last != NONE {
                    let first = std::mem::replace(&mut self.packets[last].next_waiter, id);
                    self.packets[id].next_waiter = first;
                }
                return;
            }
            let ahead = packet.take(id, lane, is_second);
            if ahead != NONE {
                packet.behind = true;
                self.packets[ahead].follower = id;
                return;
            }
        }
    }

    #[inline(always)]
    fn give_room(&mut self, lane: usize, room: u16) {
        let lane = &mut self.lanes[lane];
        lane.space += room;
        let owner = lane.owner;
        if owner != NONE {
            self.wake(owner);
        }
    }

    #[inline(always)]
    fn report_delivery(&mut self, header: Header, length: u8, time: u64) {
        let flight =
            if header.kind == Kind::ReadRequest { 0 } else { u64::from(length - 1) * HOP.0 };
        self.reports.push(Report { header, progress: Progress::Delivered, time: time + flight });
    }

    /// The tail has left the links before `crossed`, so it hands on their lanes and buffers.
    #[inline(always)]
    fn release(&mut self, id: Id, crossed: u8, now: u64) {
        let packet = &mut self.packets[id];
        if packet.tail > packet.first {
            match std::mem::replace(&mut packet.follower, NONE) {
                NONE => self.lanes[packet.path(&self.routes).lane(packet.tail - 1)].newest = NONE,
                follower => {
                    self.packets[follower].behind = false;
                    self.wake(follower);
                }
            }
        } else if packet.header.kind == Kind::ReadAnswer {
            let port = request_port(packet.header.from, Port::Eject);
            self.give_room(port, 1);
        }
        let packet = &mut self.packets[id];
        let (path, lanes) = (packet.path(&self.routes), &mut *self.lanes);
        // The tail is in the buffer of the last, and has left the others.
        let last = path.lane(crossed - 1);
        let (newest, mut awaited) = (lanes[last].newest, 0_u32);
        for link in std::mem::replace(&mut packet.tail, crossed)..crossed {
            let number = path.lane(link);
            (lanes[number].owner, lanes[number].newest) = (NONE, NONE);
            // The two answer lanes share the queue of the first.
            awaited |= u32::from(lanes[number & !1].last_waiter != NONE) << place(link);
        }
        lanes[last].newest = newest;
        while awaited != 0 {
            self.pass_to_waiter(id, awaited.trailing_zeros() as u8, now);
            awaited &= awaited - 1;
        }
    }

    #[inline(never)]
    fn pass_to_waiter(&mut self, from: Id, link: u8, now: u64) {
        let number = self.packets[from].path(&self.routes).lane(link);
        let last = &mut self.lanes[number & !1].last_waiter;
        let id = self.packets[*last].next_waiter;
        self.packets[*last].next_waiter = self.packets[id].next_waiter;
        *last = if id == *last { NONE } else { *last };
        let waiter = &mut self.packets[id];
        if waiter.head == 0 && waiter.header.announce {
            self.reports.push(Report {
                header: waiter.header,
                progress: Progress::Started,
                time: now,
            });
        }
        let ahead = waiter.take(id, &mut self.lanes[number], number % 2 == 1);
        (waiter.waiting, waiter.behind) = (false, ahead != NONE);
        if ahead != NONE {
            self.packets[ahead].follower = id;
        }
        self.wake(id);
    }

    /// A packet that is awake already notices the change at its next turn.
    #[inline(always)]
    fn wake(&mut self, id: Id) {
        if !std::mem::replace(&mut self.packets[id].awake, true) {
            self.ready.push(id);
        }
    }
}
