//! Whose data is on a hot link, for the report and for the timeline alike.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;
use ts_rs::TS;
use ttl_chip::Bytes;

/// Some transfers, counted and summed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, TS)]
pub struct Load {
    pub transfers: u64,
    pub bytes: Bytes,
}

impl Load {
    pub fn one(bytes: Bytes) -> Self {
        Self { transfers: 1, bytes }
    }

    pub fn add(&mut self, other: Load) {
        self.transfers += other.transfers;
        self.bytes += other.bytes;
    }
}

/// Adds up `loads` by key, and gives the largest first.
pub(super) fn ranked<K: Ord>(loads: impl Iterator<Item = (K, Load)>) -> Vec<(K, Load)> {
    let mut sums: BTreeMap<K, Load> = BTreeMap::new();
    loads.for_each(|(key, load)| sums.entry(key).or_default().add(load));
    let mut sums = Vec::from_iter(sums);
    sums.sort_by_key(|(_, load)| Reverse(load.bytes));
    sums
}

/// `link` with its neighbours in line that are `alike`, in the direction of travel. `onward` gives
/// the next link round the torus, and leads a node's port to itself.
pub(super) fn straight_run<L: Copy + PartialEq>(
    link: L,
    onward: impl Fn(L) -> L,
    alike: impl Fn(&L) -> bool,
) -> Vec<L> {
    let next = |&at: &L| Some(onward(at)).filter(|&next| next != link);
    let ring = Vec::from_iter(std::iter::successors(Some(link), next));
    let ahead = 1 + ring[1..].iter().take_while(|link| alike(link)).count();
    let behind = ring[ahead..].iter().rev().take_while(|link| alike(link)).count();
    [&ring[ring.len() - behind..], &ring[..ahead]].concat()
}
