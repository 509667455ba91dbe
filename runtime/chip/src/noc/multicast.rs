//! Multicasts on their way. Each packet reserves its whole tree before any data leaves, and then
//! moves at the pace of the tree's busiest link. Multicasts whose trees overlap take turns.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use super::agenda::{Agenda, Due};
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
    /// The longest way to a receiver, in hops. A reservation goes there and back along it.
    depth: u64,
    /// The longest way to a receiver and back, in hops.
    pub round_trip: u64,
}

struct Packet {
    transfer: Id,
    tree: Arc<Tree>,
    flits_left: u16,
    /// The next packet of its source may take over its path.
    linked: bool,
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
    /// Each interface has a queue. Only the first of each is under way.
    queues: Vec<VecDeque<Packet>>,
    /// The interfaces whose first packet waits for its path, longest waiting first.
    waiting: Vec<u16>,
    /// The index is the link.
    reserved: Vec<bool>,
    /// Each interface keeps the tree of its last packet, if that was linked. A linked path is not
    /// kept from others in between, so that a trace which hides the end of a chain cannot block
    /// them.
    linked: Vec<Option<Arc<Tree>>>,
    pub reports: Vec<Report>,
}

impl Multicasts {
    pub fn new(links: usize) -> Self {
        Self {
            trees: HashMap::new(),
            queues: (0..links / 4).map(|_| VecDeque::new()).collect(),
            waiting: Vec::new(),
            reserved: vec![false; links],
            linked: vec![None; links / 4],
            reports: Vec::new(),
        }
    }

    pub fn launch(
        &mut self,
        timing: &Timing,
        transfer: Id,
        reach: Reach,
        (flits, linked): (u16, bool),
        agenda: &mut Agenda,
    ) {
        let tree =
            self.trees.entry(reach).or_insert_with(|| Arc::new(Tree::new(timing, reach))).clone();
        let source = tree.source;
        let queue = &mut self.queues[usize::from(source)];
        queue.push_back(Packet { transfer, tree, flits_left: flits, linked });
        if queue.len() == 1 && !self.reserve(source, agenda) {
            self.waiting.push(source);
        }
    }

    /// The source's first packet sends a burst or, with nothing left, gives up its path.
    pub fn take_turn(&mut self, timing: &Timing, routers: &mut Routers, source: u16) {
        let now = routers.agenda.now();
        let queue = &mut self.queues[usize::from(source)];
        if let Some(sent) = queue.pop_front_if(|packet| packet.flits_left == 0) {
            return self.hand_on(sent, &mut routers.agenda);
        }
        let packet = &mut queue[0];
        let flits = packet.flits_left.min(timing.burst_flits);
        packet.flits_left -= flits;
        let read = routers.memories.book(source, Access::Multicast, now, flits, false);
        let links = packet.tree.links.iter();
        let through = links
            .map(|&link| routers.wires[usize::from(link)].book(now, flits, routers.limits.pace))
            .fold(read, u64::max);
        routers.agenda.push(through, Due::Multicast(source));
    }

    fn hand_on(&mut self, Packet { transfer, tree, linked, .. }: Packet, agenda: &mut Agenda) {
        let (source, now) = (tree.source, agenda.now());
        tree.links.iter().for_each(|&link| self.reserved[usize::from(link)] = false);
        self.linked[usize::from(source)] = linked.then(|| tree.clone());
        self.reports.push(Report { transfer, tree, sent: true, time: now });
        let mut waiting = std::mem::take(&mut self.waiting);
        if !self.queues[usize::from(source)].is_empty() {
            waiting.insert(if linked { 0 } else { waiting.len() }, source);
        }
        waiting.retain(|&source| !self.reserve(source, agenda));
        self.waiting = waiting;
    }

    /// Reserves the path of the source's first packet, if all of it is free.
    fn reserve(&mut self, source: u16, agenda: &mut Agenda) -> bool {
        let now = agenda.now();
        let Packet { transfer, tree, .. } = &self.queues[usize::from(source)][0];
        if tree.links.iter().any(|&link| self.reserved[usize::from(link)]) {
            return false;
        }
        tree.links.iter().for_each(|&link| self.reserved[usize::from(link)] = true);
        let kept =
            self.linked[usize::from(source)].take().is_some_and(|last| Arc::ptr_eq(&last, tree));
        agenda.push(now + if kept { 0 } else { 2 * tree.depth * HOP.0 }, Due::Multicast(source));
        self.reports.push(Report {
            transfer: *transfer,
            tree: tree.clone(),
            sent: false,
            time: now,
        });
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
            depth: receivers.iter().map(|&to| hops(issuer, to)).max().unwrap_or(0),
            round_trip: receivers
                .iter()
                .map(|&to| hops(issuer, to) + hops(to, issuer))
                .max()
                .unwrap_or(0),
            receivers: receivers.iter().map(|&to| (to, hops(issuer, to))).collect(),
        }
    }
}
