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

use super::agenda::Agenda;
use super::lanes::{ANSWER_LANE, LANES, Lane, REQUEST_LANE, Routes, Wire, request_port};
use super::memory::{Access, Memories};
use super::route::Port;
use super::slab::{Id, NONE, Slab};
use super::timing::{HOP, Timing};

/// More than the longest route, and a power of two.
const MAX_LINKS: usize = 32;
const NEVER: u64 = u64::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    ReadRequest,
    Write,
    Atomic,
    ReadAnswer,
    Acknowledgement,
}

impl Kind {
    fn lane(self) -> u16 {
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

struct Packet {
    header: Header,
    flits: u16,
    /// Its route has `length` links, and it joined the routers at link `first`. It owns lanes of
    /// `tail..head`, and has booked all its flits on those before `unbooked`.
    first: u8,
    tail: u8,
    unbooked: u8,
    head: u8,
    length: u8,
    /// It is in a queue for a lane.
    waiting: bool,
    /// Another packet is ahead of it in the buffer that its head is in.
    behind: bool,
    /// It has a turn on the agenda.
    awake: bool,
    /// The packet behind its tail.
    follower: Id,
    next_waiter: Id,
    /// Where its route begins in [`Routes::lanes`].
    route: u32,
    launched_at: u64,
    /// When it may book again.
    paced_until: u64,
    links: [Hold; MAX_LINKS],
}

/// A packet's use of one link.
#[derive(Clone, Copy, Default)]
struct Hold {
    lane: u16,
    booked: u16,
    /// When the last booked flit will have crossed, counted from the packet's launch.
    crossed_after: u32,
}

pub(super) struct Routers {
    pub routes: Routes,
    pub wires: Vec<Wire>,
    pub wire_pace: u64,
    pub memories: Memories,
    pub reports: Vec<Report>,
    lanes: Vec<Lane>,
    packets: Slab<Packet>,
    turns: Agenda<Id>,
    /// Woken packets whose turn is now.
    ready: std::collections::VecDeque<Id>,
    buffer: u64,
    burst: u16,
    run_ahead: u64,
}

impl Routers {
    pub fn new(timing: &Timing) -> Self {
        let chip = timing.arch.chip();
        let memories = Memories::new(timing);
        let interfaces = chip.width * chip.height * 2;
        let mut lanes = vec![Lane::new(timing.buffer_flits); usize::from(interfaces * 4 * LANES)];
        for interface in 0..interfaces {
            let dram = memories.is_dram(interface);
            lanes[request_port(interface, Port::Eject)].space =
                if dram { timing.dram_read_slots } else { timing.l1_read_slots };
        }
        Self {
            routes: Routes::new(chip),
            wires: vec![Wire::default(); usize::from(interfaces * 4)],
            wire_pace: timing.pace(timing.link_rate),
            memories,
            reports: Vec::new(),
            lanes,
            packets: Slab::new(),
            turns: Agenda::new(),
            ready: Default::default(),
            buffer: timing.buffer_flits.into(),
            burst: timing.burst_flits,
            run_ahead: timing.run_ahead.0,
        }
    }

    /// From a packet's leaving one interface to its reaching the other, if nothing holds it up.
    pub fn flight(&mut self, from: u16, to: u16) -> u64 {
        u64::from(self.routes.span(from, to).1 - 1) * HOP.0
    }

    /// Whether requests are queuing to leave through `interface`.
    pub fn is_backed_up(&self, interface: u16) -> bool {
        self.lanes[request_port(interface, Port::Inject)].first_waiter != NONE
    }

    pub fn next_turn(&self) -> Option<u64> {
        self.turns.next_time()
    }

    /// Gives the next packet its turn, which is due at `now`.
    pub fn take_turn(&mut self, now: u64) {
        if let Some((_, id)) = self.turns.pop_due(now) {
            self.turn(id, now);
            self.run_woken(now);
        }
    }

    /// Queues a packet at its source. A read request has served its time of flight already, so
    /// that requests meet at their target in the right order.
    pub fn launch(&mut self, header: Header, now: u64) {
        let (route, length) = self.routes.span(header.from, header.to);
        let carries_data = matches!(header.kind, Kind::Write | Kind::ReadAnswer);
        let mut first = 0;
        if matches!(header.kind, Kind::ReadRequest | Kind::Acknowledgement) {
            first = self.slip_through(header, (route, length), now);
            if first == length {
                return self.report_delivery(header, length, now + 1);
            }
        }
        let id = self.packets.insert(Packet {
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
            launched_at: now,
            paced_until: now,
            links: [Hold::default(); MAX_LINKS],
        });
        self.turn(id, now);
        self.run_woken(now);
    }

    /// Takes a lone header over the links on which it need not queue, and returns their number.
    fn slip_through(&mut self, header: Header, (route, length): (u32, u8), now: u64) -> u8 {
        let route = &self.routes.lanes[route as usize..][..usize::from(length)];
        let request = header.kind == Kind::ReadRequest;
        let is_clear = |&&first: &&u16| {
            let lane = usize::from(first + header.kind.lane());
            self.lanes[lane].is_clear()
                || !request
                    && first / LANES % 4 != Port::Inject as u16
                    && self.lanes[lane + 1].is_clear()
        };
        let mut clear = route.iter().take_while(is_clear).count();
        let port = &mut self.lanes[request_port(header.to, Port::Eject)];
        if clear == route.len() && request {
            match port.space {
                0 => clear -= 1,
                _ => port.space -= 1,
            }
        }
        // It needs the buffer before the first link that is not clear.
        let passed = if clear == route.len() { clear } else { clear.saturating_sub(1) };
        for &lane in &route[..passed] {
            self.wires[usize::from(lane / LANES)].book(now, 1, self.wire_pace);
        }
        if passed > 0 && header.announce {
            self.reports.push(Report { header, progress: Progress::Started, time: now });
        }
        passed as u8
    }

    fn run_woken(&mut self, now: u64) {
        while let Some(id) = self.ready.pop_front() {
            self.turn(id, now);
        }
    }

    fn turn(&mut self, id: Id, now: u64) {
        let packet = &self.packets[id];
        let mut held_up = false;
        if packet.paced_until <= now && packet.unbooked < packet.length {
            self.extend(id, now);
            held_up = self.book_burst(id, now);
        }
        let next_release = self.release_crossed(id, now);
        let packet = &mut self.packets[id];
        let next_burst =
            if held_up || packet.unbooked == packet.length { NEVER } else { packet.paced_until };
        match next_release.min(next_burst) {
            NEVER if packet.tail == packet.length => self.packets.remove(id),
            NEVER => packet.awake = false,
            time => self.turns.push(time.max(now), id),
        }
    }

    /// Takes lanes ahead until one is not free, and queues for that.
    fn extend(&mut self, id: Id, now: u64) {
        loop {
            let packet = &mut self.packets[id];
            if packet.head == packet.length || packet.waiting || packet.behind {
                return;
            }
            let class = packet.header.kind.lane();
            let first = self.routes.lanes[packet.route as usize + usize::from(packet.head)] + class;
            let mut lane = first;
            // A node sends one answer at a time.
            if class == ANSWER_LANE && packet.head > 0 {
                let (a, b) = (&self.lanes[usize::from(first)], &self.lanes[usize::from(first + 1)]);
                lane += u16::from((b.owner == NONE) & ((a.owner != NONE) | (b.space > a.space)));
            }
            if self.lanes[usize::from(lane)].owner == NONE {
                self.grant(lane, id, now);
                continue;
            }
            packet.waiting = true;
            packet.next_waiter = NONE;
            let queue = &mut self.lanes[usize::from(first)];
            match queue.first_waiter {
                NONE => queue.first_waiter = id,
                _ => self.packets[queue.last_waiter].next_waiter = id,
            }
            queue.last_waiter = id;
        }
    }

    #[inline(always)]
    fn grant(&mut self, lane: u16, id: Id, now: u64) {
        let packet = &mut self.packets[id];
        if packet.head == 0 && packet.header.announce {
            self.reports.push(Report {
                header: packet.header,
                progress: Progress::Started,
                time: now,
            });
        }
        packet.links[usize::from(packet.head) % MAX_LINKS].lane = lane;
        packet.head += 1;
        packet.waiting = false;
        let lane = &mut self.lanes[usize::from(lane)];
        lane.owner = id;
        if packet.head < packet.length {
            let ahead = std::mem::replace(&mut lane.newest, id);
            if ahead != NONE {
                packet.behind = true;
                self.packets[ahead].follower = id;
            }
        }
    }

    /// Books on each link what the buffer beyond it can take, from the head backwards. Returns
    /// whether the packet can now do no more until another gets out of its way.
    fn book_burst(&mut self, id: Id, now: u64) -> bool {
        let packet = &mut self.packets[id];
        let (rear, head) = (usize::from(packet.unbooked), usize::from(packet.head).min(MAX_LINKS));
        if rear >= head {
            return true;
        }
        let (header, total, arrived) = (packet.header, packet.flits, packet.head == packet.length);
        // What the link ahead takes out of this link's buffer, and when that lets this one finish.
        let (mut drained, mut crossed_at, mut busiest, mut limited) = (0, 0, 0, false);
        for link in (rear..head).rev() {
            let hold = &mut packet.links[link];
            let lane = &mut self.lanes[usize::from(hold.lane)];
            let left = total - hold.booked;
            let at_port = arrived && link + 1 == head;
            let room = if at_port && header.kind != Kind::ReadRequest {
                left
            } else {
                lane.space + drained
            };
            let flits = left.min(room).min(self.burst);
            limited |= flits < left.min(room);
            if !at_port || header.kind == Kind::ReadRequest {
                lane.space = room - flits;
            }
            drained = flits;
            if flits == 0 {
                continue;
            }
            let mut through =
                self.wires[usize::from(hold.lane / LANES)].book(now, flits, self.wire_pace);
            if total == 1 && header.kind != Kind::Atomic {
                // It slips in between the flits of other lanes.
                through = now + 1;
            } else if at_port || link == 0 {
                let (interface, access) = match header.kind {
                    _ if at_port => (header.to, Access::Receive),
                    Kind::ReadAnswer => (header.from, Access::Answer),
                    _ => (header.from, Access::Send),
                };
                through = through.max(self.memories.book(
                    interface,
                    access,
                    now,
                    flits,
                    hold.booked == 0,
                ));
            }
            let slack = ((link - rear) as u64 * self.buffer).min(self.run_ahead);
            busiest = through.saturating_sub(slack).max(busiest);
            crossed_at = through.max(u64::saturating_sub(crossed_at, self.buffer));
            hold.booked += flits;
            hold.crossed_after = u32::try_from(crossed_at - packet.launched_at)
                .unwrap_or(u32::MAX)
                .max(hold.crossed_after);
        }
        packet.paced_until = busiest.max(now);
        self.advance_rear(id, drained);
        !limited
    }

    /// Passes the links that are now fully booked, after `drained` flits left the rearmost buffer.
    fn advance_rear(&mut self, id: Id, drained: u16) {
        let packet = &mut self.packets[id];
        let (header, rear) = (packet.header, usize::from(packet.unbooked));
        let behind = (packet.unbooked > packet.first).then(|| packet.links[rear - 1]);
        let mut crossed_after = behind.map_or(0, |hold| hold.crossed_after);
        for hold in &mut packet.links[rear..usize::from(packet.head)] {
            if hold.booked < packet.flits {
                break;
            }
            crossed_after = crossed_after.max(hold.crossed_after);
            hold.crossed_after = crossed_after;
            packet.unbooked += 1;
        }
        let time_after = |cycles: u32| packet.launched_at + u64::from(cycles);
        if rear == 0 && packet.unbooked > 0 {
            let time = time_after(packet.links[0].crossed_after);
            self.reports.push(Report { header, progress: Progress::Left, time });
        }
        if packet.unbooked == packet.length {
            let (length, time) = (packet.length, time_after(crossed_after));
            self.report_delivery(header, length, time);
        }
        if let Some(hold) = behind.filter(|_| drained > 0) {
            let lane = &mut self.lanes[usize::from(hold.lane)];
            lane.space += drained;
            let owner = lane.owner;
            self.wake(owner);
        }
    }

    fn report_delivery(&mut self, header: Header, length: u8, time: u64) {
        let flight =
            if header.kind == Kind::ReadRequest { 0 } else { u64::from(length - 1) * HOP.0 };
        self.reports.push(Report { header, progress: Progress::Delivered, time: time + flight });
    }

    /// Hands on the lanes and buffers that the tail has left, and returns when it leaves the next.
    fn release_crossed(&mut self, id: Id, now: u64) -> u64 {
        loop {
            let packet = &mut self.packets[id];
            if packet.tail == packet.unbooked {
                return NEVER;
            }
            let link = usize::from(packet.tail) % MAX_LINKS;
            let hold = packet.links[link];
            let crossed_at = packet.launched_at + u64::from(hold.crossed_after);
            // A little early is harmless, as the wire is booked, and saves a turn.
            if crossed_at > now + HOP.0 {
                return crossed_at;
            }
            let (header, in_buffer) = (packet.header, packet.tail > packet.first);
            packet.tail += 1;
            if in_buffer {
                match std::mem::replace(&mut packet.follower, NONE) {
                    NONE => self.lanes[usize::from(packet.links[link - 1].lane)].newest = NONE,
                    follower => {
                        self.packets[follower].behind = false;
                        self.wake(follower);
                    }
                }
            } else if header.kind == Kind::ReadAnswer {
                let port = &mut self.lanes[request_port(header.from, Port::Eject)];
                port.space += 1;
                let owner = port.owner;
                self.wake(owner);
            }
            self.lanes[usize::from(hold.lane)].owner = NONE;
            // The two answer lanes share the queue of the first.
            let queue = &mut self.lanes[usize::from(hold.lane & !1)];
            let waiter = queue.first_waiter;
            if waiter != NONE {
                queue.first_waiter = self.packets[waiter].next_waiter;
                self.grant(hold.lane, waiter, now);
                self.wake(waiter);
            }
        }
    }

    /// A packet that is awake already notices the change at its next turn.
    #[inline]
    fn wake(&mut self, id: Id) {
        if id != NONE && !std::mem::replace(&mut self.packets[id].awake, true) {
            self.ready.push_back(id);
        }
    }
}
