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

use std::collections::VecDeque;

use super::agenda::Agenda;
use super::lanes::{ANSWER_LANE, LANES, Lane, Routes, Wire, request_port};
use super::memory::{Access, Memories};
use super::packet::{Header, Kind, MAX_LINKS, Packet, Progress, Report};
use super::route::Port;
use super::slab::{Id, NONE, Slab};
use super::timing::{HOP, Timing};

const NEVER: u64 = u64::MAX;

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
    ready: VecDeque<Id>,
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
            ready: VecDeque::new(),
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
        let mut first = 0;
        if matches!(header.kind, Kind::ReadRequest | Kind::Acknowledgement) {
            first = self.slip_through(header, (route, length), now);
            if first == length {
                return self.report_delivery(header, length, now + 1);
            }
        }
        let id = self.packets.insert(Packet::new(header, (route, length), first));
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
            let packet = &self.packets[id];
            held_up = match packet.header.kind {
                _ if packet.unbooked == packet.head => true,
                Kind::ReadRequest | Kind::Acknowledgement => self.move_header(id, now),
                _ => self.book_burst(id, now),
            };
        }
        let packet = &self.packets[id];
        let next_release =
            if packet.tail < packet.unbooked { self.release_crossed(id, now) } else { NEVER };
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
    #[inline]
    fn extend(&mut self, id: Id, now: u64) {
        let packet = &mut self.packets[id];
        if packet.waiting || packet.behind {
            return;
        }
        let class = packet.header.kind.lane();
        let route = &self.routes.lanes[packet.route as usize..][..usize::from(packet.length)];
        let lanes = &mut self.lanes[..];
        for (link, &first) in route.iter().enumerate().skip(packet.head.into()) {
            let first = usize::from(first + class);
            let mut lane = first;
            // A node sends one answer at a time.
            if class == ANSWER_LANE && link > 0 {
                let (a, b) = (&lanes[first], &lanes[first + 1]);
                lane += usize::from((b.owner == NONE) & ((a.owner != NONE) | (b.space > a.space)));
            }
            if lanes[lane].owner != NONE {
                (packet.waiting, packet.next_waiter) = (true, NONE);
                let queue = &mut lanes[first];
                match queue.first_waiter {
                    NONE => queue.first_waiter = id,
                    _ => self.packets[queue.last_waiter].next_waiter = id,
                }
                queue.last_waiter = id;
                return;
            }
            let ahead = packet.take(id, (lane as u16, &mut lanes[lane]), now, &mut self.reports);
            if ahead != NONE {
                self.packets[ahead].follower = id;
                return;
            }
        }
    }

    /// Moves a lone header as far as there is room. It slips in between the flits of other lanes,
    /// so it waits for no wire. Afterwards it is always held up, if it has not arrived.
    fn move_header(&mut self, id: Id, now: u64) -> bool {
        let packet = &mut self.packets[id];
        let (rear, mut reached) = (usize::from(packet.unbooked), usize::from(packet.head));
        let needs_room = packet.head < packet.length || packet.header.kind == Kind::ReadRequest;
        let room = |link: usize| usize::from(packet.links[link % MAX_LINKS].lane);
        if needs_room {
            // The buffers before the last are empty, or the head would not have got past them.
            reached -= usize::from(self.lanes[room(reached - 1)].space == 0);
            if reached == rear {
                return true;
            }
            self.lanes[room(reached - 1)].space -= 1;
        }
        for hold in &mut packet.links[rear..reached] {
            self.wires[usize::from(hold.lane / LANES)].book(now, 1, self.wire_pace);
            (hold.booked, hold.crossed_at) = (1, now + 1);
        }
        self.advance_rear(id, 1);
        true
    }

    /// Books on each link what the buffer beyond it can take, from the head backwards. Returns
    /// whether the packet can now do no more until another gets out of its way.
    fn book_burst(&mut self, id: Id, now: u64) -> bool {
        let packet = &mut self.packets[id];
        let (rear, head) = (usize::from(packet.unbooked), usize::from(packet.head).min(MAX_LINKS));
        let (header, total, port) = (packet.header, packet.flits, usize::from(packet.length) - 1);
        let (lanes, wires) = (&mut self.lanes[..], &mut self.wires[..]);
        let (pace, buffer, burst, run_ahead) =
            (self.wire_pace, self.buffer, self.burst, self.run_ahead);
        // What the link ahead takes out of this link's buffer, and when that lets this one finish.
        let (mut drained, mut crossed_at) = (0, 0);
        let (mut paced_until, mut more_fits) = (now, false);
        for link in (rear..head).rev() {
            let hold = &mut packet.links[link];
            let mut flits = total - hold.booked;
            if link == port {
                more_fits |= flits > burst;
                flits = flits.min(burst);
            } else {
                let space = &mut lanes[usize::from(hold.lane)].space;
                let room = *space + drained;
                more_fits |= flits.min(room) > burst;
                flits = flits.min(room).min(burst);
                *space = room - flits;
            }
            drained = flits;
            if flits == 0 {
                continue;
            }
            let mut through = wires[usize::from(hold.lane / LANES)].book(now, flits, pace);
            if link == port || link == 0 {
                let (interface, access) = match header.kind {
                    _ if link == port => (header.to, Access::Receive),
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
            let slack = ((link - rear) as u64 * buffer).min(run_ahead);
            paced_until = through.saturating_sub(slack).max(paced_until);
            crossed_at = through.max(u64::saturating_sub(crossed_at, buffer));
            hold.booked += flits;
            hold.crossed_at = crossed_at.max(hold.crossed_at);
        }
        packet.paced_until = paced_until;
        if drained > 0 {
            self.advance_rear(id, drained);
        }
        !more_fits
    }

    /// Passes the links that are now fully booked, after `drained` flits left the rearmost buffer.
    #[inline(always)]
    fn advance_rear(&mut self, id: Id, drained: u16) {
        let packet = &mut self.packets[id];
        let (header, rear) = (packet.header, usize::from(packet.unbooked));
        let behind = (packet.unbooked > packet.first).then(|| packet.links[(rear - 1) % MAX_LINKS]);
        let (mut crossed_at, mut passed) = (behind.map_or(0, |hold| hold.crossed_at), 0);
        for hold in &mut packet.links[rear..usize::from(packet.head)] {
            if hold.booked < packet.flits {
                break;
            }
            crossed_at = crossed_at.max(hold.crossed_at);
            hold.crossed_at = crossed_at;
            passed += 1;
        }
        packet.unbooked += passed;
        if rear == 0 && passed > 0 {
            self.reports.push(Report {
                header,
                progress: Progress::Left,
                time: packet.links[0].crossed_at,
            });
        }
        if packet.unbooked == packet.length {
            let length = packet.length;
            self.report_delivery(header, length, crossed_at);
        }
        if let Some(hold) = behind {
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
        let packet = &mut self.packets[id];
        let (header, first, tail) =
            (packet.header, usize::from(packet.first), usize::from(packet.tail));
        let booked = &packet.links[tail..usize::from(packet.unbooked)];
        // A little early is harmless, as the wire is booked, and saves a turn.
        let crossed = booked.iter().take_while(|hold| hold.crossed_at <= now + HOP.0).count();
        let next = booked.get(crossed).map_or(NEVER, |hold| hold.crossed_at);
        if crossed == 0 {
            return next;
        }
        packet.tail += crossed as u8;
        if tail > first {
            match std::mem::replace(&mut packet.follower, NONE) {
                NONE => {
                    self.lanes[usize::from(packet.links[(tail - 1) % MAX_LINKS].lane)].newest = NONE
                }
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
        for link in tail..tail + crossed {
            let number = self.packets[id].links[link % MAX_LINKS].lane;
            let lane = &mut self.lanes[usize::from(number)];
            lane.owner = NONE;
            // The tail is in the buffer of the last, and has left the others.
            if link + 1 < tail + crossed {
                lane.newest = NONE;
            }
            // The two answer lanes share the queue of the first.
            if self.lanes[usize::from(number & !1)].first_waiter != NONE {
                self.pass_to_waiter(number, now);
            }
        }
        next
    }

    fn pass_to_waiter(&mut self, lane: u16, now: u64) {
        let queue = &mut self.lanes[usize::from(lane & !1)];
        let id = queue.first_waiter;
        let waiter = &mut self.packets[id];
        (queue.first_waiter, waiter.waiting) = (waiter.next_waiter, false);
        let ahead =
            waiter.take(id, (lane, &mut self.lanes[usize::from(lane)]), now, &mut self.reports);
        if ahead != NONE {
            self.packets[ahead].follower = id;
        }
        self.wake(id);
    }

    /// A packet that is awake already notices the change at its next turn.
    #[inline]
    fn wake(&mut self, id: Id) {
        if id != NONE && !std::mem::replace(&mut self.packets[id].awake, true) {
            self.ready.push_back(id);
        }
    }
}
