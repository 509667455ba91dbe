//! What each site kept busy, stalled for and moved, summed over the nodes as the launch goes.

use ttl_chip::{Bytes, Cycles, Risc};
use ttl_formats::insight::{Cause, SiteCost, Unit};

use crate::sim::address_checks::Access;
use crate::sim::scheduler::CoreId;

/// The costs, by RISC and site.
#[derive(Default)]
pub(in crate::sim::books) struct Costs([Vec<Cost>; Risc::ALL.len()]);

#[derive(Default)]
pub(super) struct Cost {
    busy: [Cycles; 4],
    stalls: Sums<Cause, Cycles>,
    moved: Sums<usize, [Bytes; 2]>,
}

/// Lists the keys of the first node first, in the order in which that met them, and so on.
struct Sums<K, V>(Vec<(K, CoreId, V)>);

impl Costs {
    pub fn make_room(&mut self, risc: Risc, sites: usize) {
        let costs = &mut self.0[risc as usize];
        costs.resize_with(costs.len().max(sites), Cost::default);
    }

    #[inline(always)]
    pub(super) fn of(&mut self, risc: Risc, site: u32) -> Option<&mut Cost> {
        self.0[risc as usize].get_mut(site as usize)
    }

    /// Those that tell anything.
    pub fn finish(self) -> Vec<SiteCost> {
        let of_risc = |(risc, costs): (Risc, Vec<Cost>)| {
            costs.into_iter().enumerate().map(move |(site, Cost { busy, stalls, moved })| {
                SiteCost { risc, site, busy, stalls: stalls.finish(), moved: moved.finish() }
            })
        };
        let is_telling = |cost: &SiteCost| {
            !(cost.stalls.is_empty() && cost.moved.is_empty() && cost.busy == [Cycles(0); 4])
        };
        Risc::ALL.into_iter().zip(self.0).flat_map(of_risc).filter(is_telling).collect()
    }
}

impl Cost {
    #[inline(always)]
    pub fn keep_busy(&mut self, unit: Unit, cycles: u64) {
        self.busy[unit as usize] += Cycles(cycles);
    }

    #[inline(always)]
    pub fn stall(&mut self, core: CoreId, cause: Cause, cycles: u64) {
        *self.stalls.at(cause, core) += Cycles(cycles);
    }

    #[inline(always)]
    pub fn moved(&mut self, core: CoreId, (tensor, access): (usize, Access), bytes: u32) {
        self.moved.at(tensor, core)[access as usize] += Bytes(bytes.into());
    }
}

impl<K, V> Default for Sums<K, V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K: PartialEq, V: Default> Sums<K, V> {
    #[inline(always)]
    fn at(&mut self, key: K, core: CoreId) -> &mut V {
        match self.0.iter().position(|(other, ..)| *other == key) {
            Some(index) if self.0[index].1 <= core => &mut self.0[index].2,
            index => self.meet(index, key, core),
        }
    }

    /// No core before this one has met the key.
    #[cold]
    fn meet(&mut self, index: Option<usize>, key: K, core: CoreId) -> &mut V {
        let value = index.map(|index| self.0.remove(index).2).unwrap_or_default();
        let place = self.0.partition_point(|(_, first, _)| *first <= core);
        self.0.insert(place, (key, core, value));
        &mut self.0[place].2
    }

    fn finish(self) -> Vec<(K, V)> {
        self.0.into_iter().map(|(key, _, value)| (key, value)).collect()
    }
}
