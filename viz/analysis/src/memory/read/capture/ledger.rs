//! What is alive after each operation: its snapshot, or else what the graph's allocations leave.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::json::{Stop, Stored};
use super::snapshots::Snapshots;
use crate::memory::buffer::Place;
use crate::memory::read::graph::{Allocation, Node};
use crate::memory::read::listings::{self, Change, Listed, Listing, Listings};
use crate::memory::shared::Pool;
use crate::memory::{Device, Memory, TensorId};

#[derive(Default)]
pub struct Ledger {
    /// Each operation's first node, and how many of `events` came since the operation before it.
    operations: Vec<(u64, usize)>,
    /// What was allocated at a place, or `None` where it was freed.
    events: Vec<(Place, Option<Allocation>)>,
    pending: BTreeMap<Place, Option<Allocation>>,
    /// The first tensor that was seen in each buffer that is alive.
    owners: BTreeMap<Place, TensorId>,
    /// The key is the buffer's own node. Early graphs free a buffer without giving its address.
    places: HashMap<u64, Place>,
}

fn place_of(node: &Node<'_>) -> Option<Place> {
    let device = node.params().device_id.number().unwrap_or(0);
    Some(Place { device, memory: node.memory()?, address: node.address()? })
}

impl Ledger {
    pub fn allocate(&mut self, node: &Node<'_>) -> Stored {
        let Some((place, allocation)) = place_of(node).zip(node.allocation()) else {
            let what = "a buffer_allocate node lacks its memory, or a whole address or size";
            return Err(Stop::Found(what.into()));
        };
        // tt-metal keeps the start of both memories to itself.
        if place.address == 0 && matches!(place.memory, Memory::L1 | Memory::Dram) {
            let what = "a buffer has the address 0, as all have with RunMode.NO_DISPATCH; record \
                        it with RunMode.NORMAL";
            return Err(Stop::Found(what.into()));
        }
        self.places.extend(node.connections.numbers().first().map(|&buffer| (buffer, place)));
        self.owners.remove(&place);
        self.pending.insert(place, Some(allocation));
        Ok(())
    }

    /// Returns the tensor that lay there.
    pub fn free(&mut self, node: &Node<'_>) -> Option<TensorId> {
        let allocated = node.connections.numbers().first().and_then(|at| self.places.remove(at));
        let place = place_of(node).or(allocated)?;
        self.pending.insert(place, None);
        self.owners.remove(&place)
    }

    pub fn see(&mut self, tensor: TensorId, node: &Node<'_>) {
        place_of(node).into_iter().for_each(|place| _ = self.owners.entry(place).or_insert(tensor));
    }

    pub fn end_operation(&mut self, first_node: u64) {
        self.operations.push((first_node, self.pending.len()));
        self.events.extend(std::mem::take(&mut self.pending));
    }

    /// `device` says how many banks a buffer is spread over where its node does not.
    pub fn into_listings(self, snapshots: &Snapshots<'_>, device: &Device) -> Stored<Listings> {
        let (mut alive, mut listed) = (BTreeMap::new(), Vec::with_capacity(self.operations.len()));
        let mut shared = Pool::<[Change]>::default();
        let mut later = &self.events[..];
        for (at, &(first_node, count)) in self.operations.iter().enumerate() {
            let events = later.split_off(..count).unwrap_or_default();
            let listing = |new: Allocation| Listing {
                bytes: new.bytes_per_bank(device.banks(new.memory)),
                sharded: new.sharded,
            };
            let mut changes = match snapshots.after(first_node)? {
                Some(after) => listings::differences(&Vec::from_iter(alive.clone()), &after),
                None => events.iter().map(|&(place, new)| (place, new.map(listing))).collect(),
            };
            changes.retain(|&(place, new)| match new {
                Some(listing) => alive.insert(place, listing) != new,
                None => alive.remove(&place).is_some(),
            });
            let changes = shared.share(changes);
            listed.push(Listed { at, buffers: alive.len(), changes });
        }
        Ok(Listings::of(listed))
    }
}
