//! The links' wires and virtual channels (*lanes*), and which of them a route uses.

use super::packet::MAX_LINKS;
use super::route::{Link, Port, interface_index, route};
use super::slab::{Id, NONE};
use super::timing::FINE;
use crate::{Chip, Noc, NocCoord};

/// A link's lanes. Requests have one and answers two; each has a twin for packets that have
/// crossed the torus's seam, without which a ring could deadlock.
pub(super) const LANES: u16 = 8;
pub(super) const REQUEST_LANE: u16 = 0;
pub(super) const ANSWER_LANE: u16 = 2;
const PAST_SEAM: u16 = 4;
/// No chip has more links. Tables of a fixed size spare the inner loops a register each.
pub(super) const MOST_LINKS: usize = 17 * 12 * 2 * 4;

pub(super) type Lanes = [Lane; MOST_LINKS * LANES as usize];
pub(super) type Wires = [Wire; MOST_LINKS];

pub(super) fn table<T: Clone, const N: usize>(value: T) -> Box<[T; N]> {
    vec![value; N].try_into().ok().expect("the lengths agree")
}

#[derive(Clone, Copy)]
#[repr(align(16))]
pub(super) struct Lane {
    pub owner: Id,
    /// The last packet in the buffer at its far end.
    pub newest: Id,
    /// The last in its queue, whose next waiter is the first.
    pub last_waiter: Id,
    /// Free flits in that buffer; at a port into a node, free slots for read requests.
    pub space: u16,
}

impl Lane {
    pub fn new(space: u16) -> Lane {
        Lane { owner: NONE, newest: NONE, last_waiter: NONE, space }
    }

    pub fn is_clear(&self) -> bool {
        self.owner & self.newest == NONE
    }
}

/// Like `max`, for times. In a loop the compiler would make that a branch, which traffic makes a guess.
#[inline(always)]
pub(super) fn later(a: u64, b: u64) -> u64 {
    let b_is_later = (a.wrapping_sub(b) as i64 >> 63) as u64;
    a ^ (a ^ b) & b_is_later
}

/// The lane on which requests leave or enter the node behind `interface`.
pub(super) fn request_port(interface: u16, port: Port) -> usize {
    usize::from((interface * 4 + port as u16) * LANES + REQUEST_LANE)
}

/// What a link's lanes share: it carries flits in the order of booking, each in `pace`.
#[derive(Clone, Copy, Default)]
pub(super) struct Wire {
    busy_until: u64,
    flits: u64,
}

impl Wire {
    /// Returns when the last of the flits will have crossed.
    #[inline(always)]
    pub fn book(&mut self, now: u64, flits: u16, pace: u64) -> u64 {
        self.busy_until = later(self.busy_until, now * FINE) + u64::from(flits) * pace;
        self.flits += u64::from(flits);
        self.busy_until / FINE
    }

    pub fn flits_by(&self, time: u64, pace: u64) -> u64 {
        self.flits.saturating_sub(self.busy_until.saturating_sub(time.saturating_mul(FINE)) / pace)
    }
}

/// The routes used so far, each as the first lane of each of its links.
pub(super) struct Routes {
    chip: &'static Chip,
    /// Spare entries follow the last route, so that each can be seen as an array.
    pub lanes: Vec<u16>,
    /// Each source interface and destination node has its start in `lanes`, and its length or 0.
    spans: Vec<(u32, u8)>,
    /// The index is the interface.
    nodes: Vec<NocCoord>,
}

impl Routes {
    pub fn new(chip: &'static Chip) -> Routes {
        let nodes: Vec<_> = chip.nodes().flat_map(|(node, _)| [node; Noc::ALL.len()]).collect();
        Routes {
            chip,
            lanes: vec![0; MAX_LINKS],
            spans: vec![(0, 0); nodes.len() * nodes.len() / 2],
            nodes,
        }
    }

    pub fn interface(&self, noc: Noc, node: NocCoord) -> u16 {
        interface_index(self.chip, noc, node) as u16
    }

    pub fn node(&self, interface: u16) -> NocCoord {
        self.nodes[usize::from(interface)]
    }

    #[inline]
    pub fn span(&mut self, from: u16, to: u16) -> (u32, u8) {
        let key = usize::from(from) * (self.nodes.len() / 2) + usize::from(to / 2);
        if self.spans[key].1 == 0 {
            self.spans[key] = self.add(from, to);
        }
        self.spans[key]
    }

    #[cold]
    fn add(&mut self, from: u16, to: u16) -> (u32, u8) {
        let (chip, start) = (self.chip, self.lanes.len() - MAX_LINKS);
        let mut seam_crossed_on = None;
        let lane = |link: Link| {
            let far = link.far_end(chip);
            if far.x.abs_diff(link.node.x) + far.y.abs_diff(link.node.y) > 1 {
                seam_crossed_on = Some(link.port);
            }
            let twin = if seam_crossed_on == Some(link.port) { PAST_SEAM } else { 0 };
            link.index(chip) as u16 * LANES + twin
        };
        let links = route(chip, Noc::ALL[usize::from(from % 2)], self.node(from), self.node(to));
        self.lanes.splice(start..start, links.map(lane));
        (start as u32, (self.lanes.len() - MAX_LINKS - start) as u8)
    }
}
