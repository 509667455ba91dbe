//! Multicasts on their way. Each packet reserves its whole tree before any data leaves, and then
//! moves at the pace of the tree's busiest link. Multicasts whose trees overlap take turns.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use super::memory::Access;
use super::route::{hops, interface_index, multicast_receivers, multicast_tree};
use super::routers::Routers;
use super::slab::Id;
use super::timing::{HOP, Timing};
use crate::{Noc, NocCoord};

/// The issuer, the corners, and whether the issuer receives too.
pub(super) type Reach = (Noc, NocCoord, (NocCoord, NocCoord), bool);

pub(super) struct Tree {
    source: u16,
    links: Vec<u16>,
    /// Each with its hops from the issuer.
    pub receivers: Vec<(NocCoord, u64)>,
    /// The longest way to a receiver and back, in hops.
    pub round_trip: u64,
}

struct Packet {
    transfer: Id,
    tree: Arc<Tree>,
    flits_left: u16,
    /// The next packet of its source may take over its path.
    linked: bool,
    /// When its path will be reserved; `None` while another multicast holds a part.
    reserved_at: Option<u64>,
}

/// A packet has taken its source's port or, if `sent`, has left it.
pub(super) struct Report {
    pub transfer: Id,
    pub tree: Arc<Tree>,
    pub sent: bool,
    pub time: u64,
}

pub(super) struct Multicasts {
    trees: HashMap<Reach, Arc<Tree>>,
    /// By interface. Only the first of each is under way.
    queues: Vec<VecDeque<Packet>>,
    /// The interfaces that have packets, longest waiting first.
    senders: Vec<u16>,
    /// By link.
    reserved: Vec<bool>,
    /// By interface: the tree of its last packet, if that was linked. A linked path is not kept
    /// from others in between, so that a trace which hides the end of a chain cannot block them.
    linked: Vec<Option<Arc<Tree>>>,
    /// Whether a waiting packet might now find its tree free.
    changed: bool,
    pub reports: Vec<Report>,
}

impl Multicasts {
    pub fn new(links: usize) -> Self {
        Self {
            trees: HashMap::new(),
            queues: (0..links / 4).map(|_| VecDeque::new()).collect(),
            senders: Vec::new(),
            reserved: vec![false; links],
            linked: vec![None; links / 4],
            changed: false,
            reports: Vec::new(),
        }
    }

    pub fn is_moving(&self) -> bool {
        !self.senders.is_empty()
    }

    pub fn launch(
        &mut self,
        timing: &Timing,
        transfer: Id,
        reach: Reach,
        flits: u16,
        linked: bool,
    ) {
        let tree =
            self.trees.entry(reach).or_insert_with(|| Arc::new(Tree::new(timing, reach))).clone();
        let queue = &mut self.queues[usize::from(tree.source)];
        if queue.is_empty() {
            self.senders.push(tree.source);
            self.changed = true;
        }
        queue.push_back(Packet { transfer, tree, flits_left: flits, linked, reserved_at: None });
    }

    pub fn step(&mut self, timing: &Timing, routers: &mut Routers, now: u64) {
        if std::mem::take(&mut self.changed) {
            self.reserve_paths(timing, now);
        }
        let mut turn = 0;
        let mut served = Vec::new();
        while let Some(&source) = self.senders.get(turn) {
            if self.send(routers, source, now) {
                served.push(self.senders.remove(turn));
            } else {
                turn += 1;
            }
        }
        for source in served {
            match self.queues[usize::from(source)].front() {
                Some(_) if self.linked[usize::from(source)].is_some() => {
                    self.senders.insert(0, source)
                }
                Some(_) => self.senders.push(source),
                None => {}
            }
        }
    }

    fn reserve_paths(&mut self, timing: &Timing, now: u64) {
        for &source in &self.senders {
            let packet = &mut self.queues[usize::from(source)][0];
            let tree = &packet.tree;
            let taken = |&link: &u16| self.reserved[usize::from(link)];
            if packet.reserved_at.is_some() || tree.links.iter().any(taken) {
                continue;
            }
            tree.links.iter().for_each(|&link| self.reserved[usize::from(link)] = true);
            let kept = self.linked[usize::from(source)]
                .take()
                .is_some_and(|last| Arc::ptr_eq(&last, tree));
            let setup = if kept { 0 } else { timing.multicast_setup.0 + tree.round_trip * HOP.0 };
            packet.reserved_at = Some(now + setup);
            self.reports.push(Report {
                transfer: packet.transfer,
                tree: tree.clone(),
                sent: false,
                time: now,
            });
        }
    }

    /// Sends a step's worth of the source's first packet, and says whether that was the last of it.
    fn send(&mut self, routers: &mut Routers, source: u16, now: u64) -> bool {
        let queue = &mut self.queues[usize::from(source)];
        let packet = &mut queue[0];
        if packet.reserved_at.is_none_or(|time| time > now) {
            return false;
        }
        let links = || packet.tree.links.iter().map(|&link| usize::from(link));
        let room =
            links().map(|link| routers.wires[link].room(now)).fold(packet.flits_left, u16::min);
        if room == 0 {
            return false;
        }
        let flits = routers.memories.take(source, Access::Multicast, now, room, false);
        links().for_each(|link| routers.wires[link].carry(now, flits));
        packet.flits_left -= flits;
        let Some(Packet { transfer, tree, linked, .. }) =
            queue.pop_front_if(|packet| packet.flits_left == 0)
        else {
            return false;
        };
        tree.links.iter().for_each(|&link| self.reserved[usize::from(link)] = false);
        self.linked[usize::from(source)] = linked.then(|| tree.clone());
        self.changed = true;
        self.reports.push(Report { transfer, tree, sent: true, time: now + u64::from(flits) });
        true
    }
}

impl Tree {
    fn new(timing: &Timing, (noc, issuer, corners, loopback): Reach) -> Tree {
        let chip = timing.arch.chip();
        let receivers = multicast_receivers(chip, noc, issuer, corners, loopback);
        let hops = |from, to| u64::from(hops(chip, noc, from, to));
        let links = multicast_tree(chip, noc, issuer, &receivers);
        Tree {
            source: interface_index(chip, noc, issuer) as u16,
            links: links.iter().map(|link| link.index(chip) as u16).collect(),
            round_trip: receivers
                .iter()
                .map(|&to| hops(issuer, to) + hops(to, issuer))
                .max()
                .unwrap_or(0),
            receivers: receivers.iter().map(|&to| (to, hops(issuer, to))).collect(),
        }
    }
}
