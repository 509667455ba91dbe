//! Unicast packets on their way: wormhole switching with virtual channels and finite buffers.
//!
//! In a step, a packet's head crosses at most one link and each link carries at most a step's
//! worth of flits. A packet owns a virtual channel (a *lane*) of every link between its tail and
//! its head. When the head is held up the buffers behind it fill, and the packet stops loading its
//! other links, though it keeps their lanes. A packet that cannot move sleeps until the one in its
//! way wakes it, so queues cost nothing.

use super::memory::{Access, Memories};
use super::route::{Link, Port, interface_index};
use super::slab::{Id, NONE, Slab};
use super::timing::{HOP, Timing};
use crate::{Chip, Noc, NocCoord};

/// More than the longest route, and a power of two.
const MAX_LINKS: usize = 32;
/// A link's lanes. Requests have one and answers two; each has a twin for packets that have
/// crossed the torus's seam, without which a ring could deadlock.
const LANES: u16 = 8;
const REQUEST_LANE: u16 = 0;
const ANSWER_LANE: u16 = 2;
const PAST_SEAM: u16 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    ReadRequest,
    Write,
    Atomic,
    ReadAnswer,
    Acknowledgement,
}

impl Kind {
    fn is_answer(self) -> bool {
        matches!(self, Kind::ReadAnswer | Kind::Acknowledgement)
    }
}

/// What the caller knows a packet by.
#[derive(Clone, Copy)]
pub(super) struct Header {
    pub transfer: Id,
    pub kind: Kind,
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

#[derive(Clone, Copy)]
pub(super) struct Report {
    pub header: Header,
    pub progress: Progress,
    pub time: u64,
}

struct Packet {
    header: Header,
    flits: u16,
    /// It owns lanes of the links `tail..head` of its route, which has `length` links.
    tail: u8,
    head: u8,
    length: u8,
    /// How far into its first step it set out, which the steps would otherwise round away.
    lateness: u8,
    awake: bool,
    /// It is in a queue for a lane.
    waiting: bool,
    /// Another packet is ahead of it in the buffer that its head is in.
    behind: bool,
    /// The packet behind its tail.
    follower: Id,
    next_waiter: Id,
    /// Where its route begins in `Routers::routes`.
    route: u32,
    /// The end of the last step in which it moved.
    moved_until: u64,
    lanes: [u16; MAX_LINKS],
    /// How many of its flits have crossed each link.
    crossed: [u16; MAX_LINKS],
}

#[derive(Clone, Copy)]
struct Lane {
    owner: Id,
    /// The last packet in the buffer at its far end.
    newest: Id,
    first_waiter: Id,
    last_waiter: Id,
    /// Free flits in that buffer; at a port into a node, free slots for read requests.
    space: u16,
}

/// The use of a link, which multicasts share.
#[derive(Clone, Copy, Default)]
pub(super) struct Wire {
    busy_until: u64,
    pub flits: u64,
}

impl Wire {
    /// How many more flits fit into the step that begins at `now`.
    pub fn room(&self, now: u64) -> u16 {
        (now + HOP.0 - self.busy_until.max(now)) as u16
    }

    pub fn carry(&mut self, now: u64, flits: u16) {
        self.busy_until = self.busy_until.max(now) + u64::from(flits);
        self.flits += u64::from(flits);
    }
}

pub(super) struct Routers {
    chip: &'static Chip,
    packets: Slab<Packet>,
    lanes: Vec<Lane>,
    pub wires: Vec<Wire>,
    pub memories: Memories,
    /// The routes used so far, as the first lane of each link, each after its length.
    routes: Vec<u16>,
    /// By source interface and destination node; 0 until first used.
    route_starts: Vec<u32>,
    /// The packets to move in this step, and in the next: first those that lost a link to another.
    current: Vec<Id>,
    outrun: Vec<Id>,
    next: Vec<Id>,
    pub reports: Vec<Report>,
}

impl Routers {
    pub fn new(timing: &Timing) -> Self {
        let chip = timing.arch.chip();
        let memories = Memories::new(timing);
        let nodes = usize::from(chip.width * chip.height);
        let space = timing.buffer_flits;
        let idle = Lane { owner: NONE, newest: NONE, first_waiter: NONE, last_waiter: NONE, space };
        let mut lanes = vec![idle; nodes * 8 * usize::from(LANES)];
        for interface in 0..nodes as u16 * 2 {
            let dram = memories.is_dram(interface);
            lanes[request_port(interface)].space =
                if dram { timing.dram_read_slots } else { timing.l1_read_slots };
        }
        Self {
            chip,
            packets: Slab::new(),
            lanes,
            wires: vec![Wire::default(); nodes * 8],
            memories,
            routes: Vec::new(),
            route_starts: vec![0; nodes * 2 * nodes],
            current: Vec::new(),
            outrun: Vec::new(),
            next: Vec::new(),
            reports: Vec::new(),
        }
    }

    pub fn interface(&self, noc: Noc, node: NocCoord) -> u16 {
        interface_index(self.chip, noc, node) as u16
    }

    pub fn node(&self, interface: u16) -> NocCoord {
        NocCoord::new(interface / 2 % self.chip.width, interface / 2 / self.chip.width)
    }

    pub fn is_moving(&self) -> bool {
        !self.next.is_empty() || !self.outrun.is_empty()
    }

    /// Begins a step; packets can then be launched into it.
    pub fn begin_step(&mut self) {
        std::mem::swap(&mut self.current, &mut self.outrun);
        self.current.append(&mut self.next);
    }

    /// Queues a packet at its source, `lateness` cycles into the step that begins at `now`.
    pub fn launch(&mut self, header: Header, now: u64, lateness: u64) {
        let route = self.route_start(header.from, header.to);
        let carries_data = matches!(header.kind, Kind::Write | Kind::ReadAnswer);
        let id = self.packets.insert(Packet {
            header,
            flits: if carries_data { header.data_flits } else { 1 },
            tail: 0,
            head: 0,
            length: self.routes[route as usize - 1] as u8,
            lateness: lateness as u8,
            awake: false,
            waiting: false,
            behind: false,
            follower: NONE,
            next_waiter: NONE,
            route,
            moved_until: 0,
            lanes: [0; MAX_LINKS],
            crossed: [0; MAX_LINKS],
        });
        if self.request_lane(id, now) {
            self.wake(id, now);
        }
    }

    pub fn finish_step(&mut self, now: u64) {
        let mut turn = 0;
        while let Some(&id) = self.current.get(turn) {
            self.advance(id, now);
            turn += 1;
        }
        self.current.clear();
    }

    fn route_start(&mut self, from: u16, to: u16) -> u32 {
        let nodes = self.wires.len() / 8;
        let key = usize::from(from) * nodes + usize::from(to / 2);
        if self.route_starts[key] == 0 {
            let noc = Noc::ALL[usize::from(from % 2)];
            let lanes = lanes_of(self.chip, noc, self.node(from), self.node(to));
            self.routes.push(lanes.len() as u16);
            self.route_starts[key] = self.routes.len() as u32;
            self.routes.extend(lanes);
        }
        self.route_starts[key]
    }

    fn advance(&mut self, id: Id, now: u64) {
        let packet = &self.packets[id];
        let head = usize::from(packet.head);
        let at_a_router = packet.head < packet.length && packet.crossed[(head - 1) % MAX_LINKS] > 0;
        if at_a_router && !packet.waiting && !packet.behind {
            self.request_lane(id, now);
        }
        let flow = if self.packets[id].flits == 1 {
            self.move_header(id, now)
        } else {
            self.move_flits(id, now)
        };
        let packet = &mut self.packets[id];
        if flow.moved {
            packet.moved_until = now + HOP.0;
        }
        if flow.at_tail > 0 {
            self.tail_moved(id, now, flow.at_tail);
        }
        let packet = &mut self.packets[id];
        let queued = packet.tail == packet.head && packet.behind;
        if flow.moved && packet.tail == packet.length {
            self.packets.remove(id);
        } else if flow.outrun {
            self.outrun.push(id);
        } else if flow.moved && !queued {
            self.next.push(id);
        } else {
            packet.awake = false;
        }
    }

    /// [`Self::move_flits`] for a packet that is only a header, which most are.
    fn move_header(&mut self, id: Id, now: u64) -> Flow {
        let packet = &mut self.packets[id];
        let link = usize::from(packet.tail) % MAX_LINKS;
        if packet.tail == packet.head {
            return Flow::default();
        }
        let lane = packet.lanes[link];
        let takes_space = packet.head < packet.length || packet.header.kind == Kind::ReadRequest;
        let space = &mut self.lanes[usize::from(lane)].space;
        if takes_space && *space == 0 {
            return Flow::default();
        }
        let wire = &mut self.wires[usize::from(lane / LANES)];
        if wire.room(now) == 0 {
            return Flow { outrun: true, ..Flow::default() };
        }
        wire.carry(now, 1);
        *space -= u16::from(takes_space);
        packet.crossed[link] = 1;
        if link > 0 {
            self.lanes[usize::from(packet.lanes[link - 1])].space += 1;
        }
        Flow { moved: true, outrun: false, at_tail: 1 }
    }

    /// Moves what can move over each link that the packet holds. Going from head to tail lets no
    /// flit cross two links in a step, and frees each buffer before it is refilled.
    fn move_flits(&mut self, id: Id, now: u64) -> Flow {
        let packet = &mut self.packets[id];
        let (tail, head) = (usize::from(packet.tail), usize::from(packet.head).min(MAX_LINKS));
        let last = usize::from(packet.length) - 1;
        let (mut moved, mut outrun, mut flits) = (0, false, 0);
        for link in (tail..head).rev() {
            let lane = usize::from(packet.lanes[link]);
            let crossed = packet.crossed[link];
            let ready = if link == 0 { packet.flits } else { packet.crossed[link - 1] } - crossed;
            let wire = &mut self.wires[lane / usize::from(LANES)];
            let space = &mut self.lanes[lane].space;
            let mut wanted = ready.min(HOP.0 as u16);
            if link != last {
                // `flits` have just left this buffer over the link ahead.
                *space += flits;
                wanted = wanted.min(*space);
            }
            flits = wanted.min(wire.room(now));
            outrun |= flits < wanted;
            if (link == 0 || link == last) && flits > 0 {
                let (interface, access) = match packet.header.kind {
                    _ if link == last => (packet.header.to, Access::Receive),
                    Kind::ReadAnswer => (packet.header.from, Access::Answer),
                    _ => (packet.header.from, Access::Send),
                };
                flits = self.memories.take(interface, access, now, flits, crossed == 0);
                outrun |= flits == 0;
            }
            wire.carry(now, flits);
            packet.crossed[link] = crossed + flits;
            moved |= flits;
            if link != last {
                *space -= flits;
            }
        }
        if tail > 0 {
            self.lanes[usize::from(packet.lanes[(tail - 1) % MAX_LINKS])].space += flits;
        }
        Flow { moved: moved > 0, outrun, at_tail: flits }
    }

    /// Wakes whoever waited for the room that the tail made, and hands on what it has left.
    fn tail_moved(&mut self, id: Id, now: u64, flits: u16) {
        let packet = &mut self.packets[id];
        let link = usize::from(packet.tail) % MAX_LINKS;
        let (lane, through) = (packet.lanes[link], packet.crossed[link] == packet.flits);
        let follower = if through { std::mem::replace(&mut packet.follower, NONE) } else { NONE };
        packet.tail += u8::from(through);
        let delivered = packet.tail == packet.length;
        let (header, time) = (packet.header, now + u64::from(packet.lateness) + u64::from(flits));
        if link > 0 {
            let buffer = &mut self.lanes[usize::from(packet.lanes[link - 1])];
            let owner = buffer.owner;
            if follower != NONE {
                self.packets[follower].behind = false;
                self.wake(follower, now);
            } else if through {
                buffer.newest = NONE;
            }
            self.wake(owner, now);
        }
        if !through {
            return;
        }
        if link == 0 {
            self.reports.push(Report { header, progress: Progress::Left, time });
            if header.kind == Kind::ReadAnswer {
                let port = &mut self.lanes[request_port(header.from)];
                port.space += 1;
                let owner = port.owner;
                self.wake(owner, now);
            }
        } else if delivered {
            self.reports.push(Report { header, progress: Progress::Delivered, time });
        }
        self.release(lane, now);
    }

    /// Gives the packet a lane of its next link, or queues it for one.
    fn request_lane(&mut self, id: Id, now: u64) -> bool {
        let packet = &mut self.packets[id];
        let answer = packet.header.kind.is_answer();
        let first = self.routes[packet.route as usize + usize::from(packet.head)]
            + if answer { ANSWER_LANE } else { REQUEST_LANE };
        let mut lane = first;
        // A node sends one answer at a time.
        if answer && packet.head > 0 {
            let [a, b] = [first, first + 1].map(|lane| self.lanes[usize::from(lane)]);
            lane += u16::from(b.owner == NONE && (a.owner != NONE || b.space > a.space));
        }
        if self.lanes[usize::from(lane)].owner == NONE {
            self.grant(lane, id, now);
            return true;
        }
        packet.waiting = true;
        packet.next_waiter = NONE;
        let queue = &mut self.lanes[usize::from(first)];
        if queue.first_waiter == NONE {
            queue.first_waiter = id;
        } else {
            self.packets[queue.last_waiter].next_waiter = id;
        }
        queue.last_waiter = id;
        false
    }

    #[inline]
    fn grant(&mut self, lane: u16, id: Id, now: u64) {
        let packet = &mut self.packets[id];
        if packet.head == 0 && !packet.header.kind.is_answer() {
            let time = now + u64::from(packet.lateness);
            self.reports.push(Report { header: packet.header, progress: Progress::Started, time });
        }
        packet.lanes[usize::from(packet.head) % MAX_LINKS] = lane;
        packet.head += 1;
        packet.waiting = false;
        let lane = &mut self.lanes[usize::from(lane)];
        lane.owner = id;
        if packet.head < packet.length {
            let ahead = std::mem::replace(&mut lane.newest, id);
            packet.behind = ahead != NONE;
            if ahead != NONE {
                self.packets[ahead].follower = id;
            }
        }
    }

    fn release(&mut self, lane: u16, now: u64) {
        self.lanes[usize::from(lane)].owner = NONE;
        // The two answer lanes share the queue of the first.
        let queue = &mut self.lanes[usize::from(lane & !1)];
        let waiter = queue.first_waiter;
        if waiter != NONE {
            queue.first_waiter = self.packets[waiter].next_waiter;
            self.grant(lane, waiter, now);
            self.wake(waiter, now);
        }
    }

    #[inline]
    fn wake(&mut self, id: Id, now: u64) {
        if id == NONE {
            return;
        }
        let packet = &mut self.packets[id];
        if !std::mem::replace(&mut packet.awake, true) {
            if packet.moved_until > now { &mut self.next } else { &mut self.current }.push(id);
        }
    }
}

/// What became of a packet in a step.
#[derive(Default)]
struct Flow {
    moved: bool,
    /// Another packet took a link or a memory first.
    outrun: bool,
    /// The flits that crossed the rearmost link.
    at_tail: u16,
}

/// The lane on which requests enter the node behind `interface`.
fn request_port(interface: u16) -> usize {
    usize::from((interface * 4 + Port::Eject as u16) * LANES + REQUEST_LANE)
}

/// The first lane that a packet may take on each link of its route.
fn lanes_of(chip: &'static Chip, noc: Noc, from: NocCoord, to: NocCoord) -> Vec<u16> {
    let mut seam_crossed_on = None;
    let lane = |link: Link| {
        let far = link.far_end(chip);
        if far.x.abs_diff(link.node.x) + far.y.abs_diff(link.node.y) > 1 {
            seam_crossed_on = Some(link.port);
        }
        let twin = if seam_crossed_on == Some(link.port) { PAST_SEAM } else { 0 };
        link.index(chip) as u16 * LANES + twin
    };
    super::route(chip, noc, from, to).map(lane).collect()
}
