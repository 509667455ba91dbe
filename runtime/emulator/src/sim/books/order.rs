//! Which transfers are known to be over, by synchronisation alone and whatever the timing.
//!
//! This is a vector clock. It counts the read barriers and the write barriers that each data mover
//! has passed, since only a barrier says that a transfer is over.

use std::sync::Arc;

use ttl_chip::{Noc, Risc};

use crate::sim::address_checks::Access;

/// Two data movers, each with reads and writes.
const PER_NODE: usize = 4;

/// What one place on a node knows. Most hand-overs stay on their node, so the rest of the chip is
/// kept apart and shared.
#[derive(Clone, Default)]
pub(super) struct Order {
    local: [u32; PER_NODE],
    remote: Option<Message>,
}

/// An [`Order`] on its way to another node.
pub(super) type Message = Arc<[u32]>;

fn slot(risc: Risc, access: Access) -> usize {
    2 * usize::from(risc == Risc::Ncrisc) + access as usize
}

impl Order {
    pub fn pass_barrier(&mut self, risc: Risc, access: Access) {
        self.local[slot(risc, access)] += 1;
    }

    /// How many barriers a RISC of this node is known to have passed.
    #[inline(always)]
    pub fn barriers_here(&self, risc: Risc, access: Access) -> u32 {
        self.local[slot(risc, access)]
    }

    #[inline(always)]
    pub fn barriers_on(&self, node: usize, risc: Risc, access: Access) -> u32 {
        self.remote.as_ref().map_or(0, |all| all[node * PER_NODE + slot(risc, access)])
    }

    pub fn send(&self, node: usize, nodes: usize) -> Message {
        let mut all: Message = match &self.remote {
            Some(known) => known[..].into(),
            None => std::iter::repeat_n(0, nodes * PER_NODE).collect(),
        };
        Arc::make_mut(&mut all)[node * PER_NODE..][..PER_NODE].copy_from_slice(&self.local);
        all
    }

    pub fn received(message: Message, node: usize) -> Self {
        Self { local: message.as_chunks().0[node], remote: Some(message) }
    }

    #[inline(always)]
    pub fn copy(&mut self, other: &Self) {
        self.local = other.local;
        if !self.shares_remote(other) {
            self.remote.clone_from(&other.remote);
        }
    }

    #[inline(always)]
    pub fn join(&mut self, other: &Self) {
        self.local = std::array::from_fn(|slot| self.local[slot].max(other.local[slot]));
        if let Some(theirs) = other.remote.as_ref().filter(|_| !self.shares_remote(other)) {
            self.join_remote(theirs);
        }
    }

    #[inline(always)]
    fn shares_remote(&self, other: &Self) -> bool {
        self.remote.as_ref().map(|it| it.as_ptr()) == other.remote.as_ref().map(|it| it.as_ptr())
    }

    fn join_remote(&mut self, theirs: &Message) {
        let ours = self.remote.get_or_insert_with(|| theirs.clone());
        match knows_more(ours, theirs) {
            (false, _) => *ours = theirs.clone(),
            (true, false) => {}
            (true, true) => *ours = ours.iter().zip(&theirs[..]).map(|(a, b)| *a.max(b)).collect(),
        }
    }
}

/// Where the pages lie that a RISC has touched since its last barrier, by access and NoC.
#[derive(Default)]
pub(super) struct Fences([[Unfenced; 2]; 2]);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Unfenced {
    #[default]
    None,
    OneNode(u32),
    Scattered,
}

impl Fences {
    /// `coordinates` are the upper word of a NoC address.
    #[inline]
    pub fn touch(&mut self, noc: Noc, access: Access, coordinates: u32) {
        let unfenced = &mut self.0[access as usize][noc as usize];
        let here = Unfenced::OneNode(coordinates);
        let is_alone = [Unfenced::None, here].contains(unfenced);
        *unfenced = if is_alone { here } else { Unfenced::Scattered };
    }

    /// Whether the writes arrive before a signal: the NoC keeps the order of what goes to one node.
    pub fn precede(&self, noc: Noc, coordinates: u32) -> bool {
        self.0[Access::Write as usize][noc as usize] == Unfenced::OneNode(coordinates)
    }

    /// A barrier ends only the transfers of its own NoC. Returns whether none is left on the other.
    #[inline]
    pub fn end(&mut self, noc: Noc, access: Access) -> bool {
        let unfenced = &mut self.0[access as usize];
        unfenced[noc as usize] = Unfenced::None;
        *unfenced == [Unfenced::None; 2]
    }
}

/// Whether each has an entry above the other's.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn knows_more(ours: &[u32], theirs: &[u32]) -> (bool, bool) {
    let (mut we_do, mut they_do) = (0, 0);
    for (ours, theirs) in ours.iter().zip(theirs) {
        let most = ours.max(theirs);
        we_do |= most ^ theirs;
        they_do |= most ^ ours;
    }
    (we_do != 0, they_do != 0)
}
