//! Which transfers are known to be over, by synchronisation alone and whatever the timing.
//!
//! This is a vector clock. It counts the read barriers and the write barriers that each data mover
//! has passed, since only a barrier says that a transfer is over.

use std::rc::Rc;

use ttl_chip::Risc;

use super::address_checks::Access;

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
pub(super) type Message = Rc<[u32]>;

fn slot(risc: Risc, access: Access) -> usize {
    2 * usize::from(risc == Risc::Ncrisc) + access as usize
}

impl Order {
    pub fn pass_barrier(&mut self, risc: Risc, access: Access) {
        self.local[slot(risc, access)] += 1;
    }

    /// How many barriers a RISC of this node is known to have passed.
    #[inline]
    pub fn barriers_here(&self, risc: Risc, access: Access) -> u32 {
        self.local[slot(risc, access)]
    }

    #[inline]
    pub fn barriers_on(&self, node: usize, risc: Risc, access: Access) -> u32 {
        self.remote.as_ref().map_or(0, |all| all[node * PER_NODE + slot(risc, access)])
    }

    pub fn send(&self, node: usize, nodes: usize) -> Message {
        let mut all: Message = match &self.remote {
            Some(known) => known[..].into(),
            None => std::iter::repeat_n(0, nodes * PER_NODE).collect(),
        };
        Rc::make_mut(&mut all)[node * PER_NODE..][..PER_NODE].copy_from_slice(&self.local);
        all
    }

    pub fn received(message: &Message, node: usize) -> Self {
        Self { local: message.as_chunks().0[node], remote: Some(message.clone()) }
    }

    #[inline]
    pub fn copy(&mut self, other: &Self) {
        self.local = other.local;
        if !self.shares_remote(other) {
            self.remote.clone_from(&other.remote);
        }
    }

    #[inline]
    pub fn join(&mut self, other: &Self) {
        self.local = std::array::from_fn(|slot| self.local[slot].max(other.local[slot]));
        if let Some(theirs) = other.remote.as_ref().filter(|_| !self.shares_remote(other)) {
            self.join_remote(theirs);
        }
    }

    #[inline]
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
