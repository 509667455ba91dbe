//! Who touches each page of the program's tensors, and which of those touches race.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::quality::FixedState;
use smallvec::SmallVec;
use ttl_chip::{Bytes, Risc};
use ttl_formats::insight::{Accesses, TensorUse};

use super::order::Order;
use crate::grid::Grid;
use crate::sim::address_checks::Access;
use crate::sim::journal::Page;

/// The last transfer of one RISC, of one kind, on some bytes of a page.
#[derive(Clone)]
pub(in crate::sim) struct Touch {
    pub node: u16,
    pub risc: Risc,
    pub access: Access,
    pub addresses: Range<u32>,
    /// The barriers that the RISC had passed. The next one ends the transfer.
    pub barriers: u32,
    /// The instruction of the kernel that asked for it.
    pub call: u32,
}

/// A write, and another touch that nothing orders with it.
pub(in crate::sim) struct Conflict {
    pub page: Page,
    pub touches: [Touch; 2],
}

pub(in crate::sim) struct Pages {
    nodes: usize,
    tensors: Vec<Tensor>,
    /// The first of each pair of calls.
    conflicts: BTreeMap<(u32, [(Risc, u32); 2]), Conflict>,
}

#[derive(Default)]
struct Tensor {
    pages: u32,
    /// The most bytes of any touch.
    longest: u32,
    /// By page, once the tensor is first touched, and then in the order of their first addresses.
    touches: Vec<SmallVec<[Touch; 1]>>,
    has_race: Vec<bool>,
    /// The index is the access.
    totals: [Totals; 2],
    overwritten: u64,
}

#[derive(Default)]
struct Totals {
    bytes: u64,
    distinct: u64,
    distinct_by_node: u64,
    /// For each node, a sum that stands for the set of its pages.
    fingerprints: Vec<u64>,
}

/// Counts the bytes of a touch that lie in none of the earlier ones, which come in their order.
#[derive(Clone, Copy)]
struct Untouched {
    next: u32,
    end: u32,
    /// The bytes before `next`.
    gaps: u32,
}

impl Untouched {
    #[inline]
    fn take_out(&mut self, earlier: &Range<u32>) {
        self.gaps += earlier.start.saturating_sub(self.next);
        self.next = self.next.max(earlier.end);
    }

    fn bytes(self) -> u64 {
        (self.gaps + self.end.saturating_sub(self.next)).into()
    }
}

impl Touch {
    /// `known` is what `later` knows as it starts.
    #[inline]
    fn is_over_before(&self, later: &Touch, known: &Order) -> bool {
        let passed = match self.node == later.node {
            true if self.risc == later.risc => return true,
            true => known.barriers_here(self.risc, self.access),
            false => known.barriers_on(self.node.into(), self.risc, self.access),
        };
        passed > self.barriers
    }
}

impl Pages {
    pub(super) fn new(nodes: usize, pages: impl Iterator<Item = u32>) -> Self {
        let tensors = pages.map(|pages| Tensor { pages, ..Tensor::default() }).collect();
        Self { nodes, tensors, conflicts: BTreeMap::new() }
    }

    /// The host runs a release before the wait that it ends, so what is ordered arrives in order.
    #[inline]
    pub(super) fn touch(&mut self, page: Page, new: Touch, known: &Order) {
        let tensor = &mut self.tensors[page.tensor as usize];
        if tensor.touches.is_empty() {
            tensor.touches.resize(tensor.pages as usize, SmallVec::new());
            tensor.has_race.resize(tensor.pages as usize, false);
            tensor.totals.iter_mut().for_each(|totals| totals.fingerprints.resize(self.nodes, 0));
        }
        let touches = &mut tensor.touches[page.number as usize];
        let Range { start, end } = new.addresses;
        tensor.longest = tensor.longest.max(end - start);
        // One row may be a whole vector, with very many touches of its parts.
        let is_passed = |old: &Touch| old.addresses.start + tensor.longest <= start;
        let first = match touches.first().is_some_and(is_passed) {
            true => touches.partition_point(is_passed),
            false => 0,
        };
        let (mut own, mut overwritten) = (None, 0);
        let [mut new_to_all, mut new_to_risc] = [Untouched { next: start, end, gaps: 0 }; 2];
        let can_race =
            new.access == Access::Write || tensor.totals[Access::Write as usize].bytes > 0;
        for (index, old) in (first..).zip(&touches[first..]) {
            if old.addresses.start >= end {
                break;
            }
            if old.access == new.access {
                new_to_all.take_out(&old.addresses);
                if (old.node, old.risc) == (new.node, new.risc) {
                    new_to_risc.take_out(&old.addresses);
                    own = own.or((old.addresses == new.addresses).then_some(index));
                }
            }
            match (can_race, own) {
                (false, Some(_)) => break,
                (false, None) => continue,
                (true, _) => {}
            }
            let shared = old.addresses.end.min(end).saturating_sub(old.addresses.start.max(start));
            let (write, other) =
                if old.access == Access::Write { (old, &new) } else { (&new, old) };
            if write.access == Access::Write && shared > 0 && !old.is_over_before(&new, known) {
                if other.access == Access::Write && old.node != new.node {
                    overwritten = overwritten.max(shared);
                }
                tensor.has_race[page.number as usize] = true;
                let mut calls = [write, other].map(|touch| (touch.risc, touch.call));
                calls.sort_unstable();
                let conflict = || Conflict { page, touches: [write.clone(), other.clone()] };
                self.conflicts.entry((page.tensor, calls)).or_insert_with(conflict);
            }
        }
        let (totals, bytes) = (&mut tensor.totals[new.access as usize], new.addresses.len() as u64);
        totals.bytes += bytes;
        totals.distinct += new_to_all.bytes();
        match own {
            Some(index) => touches[index] = new,
            None => {
                tensor.overwritten += new_to_risc.bytes().min(overwritten.into());
                totals.distinct_by_node += new_to_risc.bytes();
                let sum = &mut totals.fingerprints[usize::from(new.node)];
                let hash = FixedState::default().hash_one((page.number, new.addresses.start));
                *sum = sum.wrapping_add(hash);
                let place = touches.partition_point(|old| old.addresses.start <= start);
                touches.insert(place, new);
            }
        }
    }

    /// Each with the number of its tensor's pages that have any.
    pub fn conflicts(&self) -> impl Iterator<Item = (&Conflict, u32)> {
        self.conflicts.values().map(|conflict| {
            let pages = self.tensors[conflict.page.tensor as usize].has_race.iter();
            (conflict, pages.filter(|&&has_race| has_race).count() as u32)
        })
    }

    pub fn uses(&self, grid: &Grid) -> Vec<TensorUse> {
        let touched = self.tensors.iter().enumerate().filter(|(_, it)| !it.touches.is_empty());
        let describe = |(index, tensor): (usize, &Tensor)| TensorUse {
            tensor: index,
            reads: tensor.totals[Access::Read as usize].describe(grid),
            writes: tensor.totals[Access::Write as usize].describe(grid),
            overwritten: Bytes(tensor.overwritten),
        };
        touched.map(describe).collect()
    }
}

impl Totals {
    fn describe(&self, grid: &Grid) -> Accesses {
        let users = self.fingerprints.iter().enumerate().filter(|(_, sum)| **sum != 0);
        let users: Vec<_> = users.map(|(node, &sum)| (grid.node(node), sum)).collect();
        let agree_within = |line: fn(&crate::Node) -> u32| {
            let mut by_line: Vec<_> = users.iter().map(|(node, sum)| (line(node), *sum)).collect();
            by_line.sort_unstable();
            let pairs = || by_line.windows(2).filter(|pair| pair[0].0 == pair[1].0);
            pairs().next().is_some() && pairs().all(|pair| pair[0].1 == pair[1].1)
        };
        Accesses {
            bytes: Bytes(self.bytes),
            distinct: Bytes(self.distinct),
            distinct_by_node: Bytes(self.distinct_by_node),
            nodes: users.len() as u32,
            same_along: [agree_within(|node| node.y), agree_within(|node| node.x)],
        }
    }
}
