//! Finds each operation's counterpart in the other run.

use foldhash::HashMap;

use super::align::Pair;
use super::side::LaunchGroup;
use crate::kernels::operations::{Signature, hash_of};

/// In the order of `new`, followed by what only `old` has. The closest likeness is tried first.
pub(super) fn pair_operations<'a>(
    old: &'a [LaunchGroup],
    new: &'a [LaunchGroup],
) -> Vec<Pair<'a, LaunchGroup>> {
    let mut pairing = Pairing { sides: [old, new], partners: [old, new].map(unpaired) };
    pairing.in_order(|its| Some(hash_of(&its.signature)));
    pairing.in_order(|LaunchGroup { signature: its, .. }| {
        Some(hash_of((&its.name, &its.tensors, its.grid)))
    });
    pairing.in_order(|its| Some(hash_of((&its.signature.name, &its.signature.tensors))));
    pairing.in_order(|its| Some(name_and_shapes(its)));
    let lacks_shapes =
        |side: &[LaunchGroup]| side.iter().all(|its| its.signature.tensors.is_empty());
    if lacks_shapes(old) || lacks_shapes(new) {
        pairing.in_order(|its| Some(hash_of((&its.signature.name, its.signature.code))));
        pairing.in_order(|its| Some(hash_of(&its.signature.name)));
    }
    pairing.in_order(|its| (!its.is_named).then_some(0));
    pairing.share_versions();
    // An argument was added or dropped, or else the operation was renamed.
    pairing.sole(|its| hash_of(&its.signature.name), keeps_its_shapes);
    pairing.sole(|_| 0, |a, b| old.len() + new.len() == 2 || keeps_its_shapes(a, b));

    let [of_old, of_new] = &pairing.partners;
    let kept = new.iter().zip(of_new).map(|(its, other)| (other.map(|at| &old[at]), Some(its)));
    let others = old.iter().zip(of_old).enumerate().filter_map(|(at, (its, other))| match *other {
        Some(other) if of_new[other] == Some(at) => None,
        other => Some((Some(its), other.map(|other| &new[other]))),
    });
    kept.chain(others).collect()
}

fn unpaired(side: &[LaunchGroup]) -> Vec<Option<usize>> {
    vec![None; side.len()]
}

fn name_and_shapes(operation: &LaunchGroup) -> u64 {
    hash_of((&operation.signature.name, operation.signature.shapes()))
}

/// Whether one has all the shapes of the other.
fn keeps_its_shapes(a: &Signature, b: &Signature) -> bool {
    let (a, b) = (a.shapes(), b.shapes());
    a.iter().all(|shape| b.contains(shape)) || b.iter().all(|shape| a.contains(shape))
}

struct Pairing<'a> {
    sides: [&'a [LaunchGroup]; 2],
    /// For each operation of each side, the position of its partner on the other.
    partners: [Vec<Option<usize>>; 2],
}

impl Pairing<'_> {
    /// The operations of each side that have no partner yet, grouped by a key.
    fn leftovers(&self, key: impl Fn(&LaunchGroup) -> Option<u64>) -> Vec<[Vec<usize>; 2]> {
        let mut groups: HashMap<u64, [Vec<usize>; 2]> = HashMap::default();
        for side in 0..2 {
            for (at, operation) in self.sides[side].iter().enumerate() {
                if let Some(key) =
                    self.partners[side][at].is_none().then(|| key(operation)).flatten()
                {
                    groups.entry(key).or_default()[side].push(at);
                }
            }
        }
        groups.into_values().collect()
    }

    fn join(&mut self, old: usize, new: usize) {
        (self.partners[0][old], self.partners[1][new]) = (Some(new), Some(old));
    }

    fn in_order(&mut self, key: impl Fn(&LaunchGroup) -> Option<u64>) {
        for [old, new] in self.leftovers(key) {
            old.into_iter().zip(new).for_each(|(old, new)| self.join(old, new));
        }
    }

    /// Pairs where just one went and one came.
    fn sole(
        &mut self,
        key: impl Fn(&LaunchGroup) -> u64,
        fits: impl Fn(&Signature, &Signature) -> bool,
    ) {
        for [old, new] in self.leftovers(|operation| Some(key(operation))) {
            if let (&[old], &[new]) = (&old[..], &new[..])
                && fits(&self.sides[0][old].signature, &self.sides[1][new].signature)
            {
                self.join(old, new);
            }
        }
    }

    /// Where some launches of a name and shape changed their code and others did not, one side has
    /// a version more. Its partner is the version that has launches to spare on the other side.
    fn share_versions(&mut self) {
        for (side, other) in [(0, 1), (1, 0)] {
            let (ours, theirs) = (self.sides[side], self.sides[other]);
            let mut spare = HashMap::default();
            for (at, version) in theirs.iter().enumerate().rev() {
                if self.partners[other][at].is_some_and(|its| ours[its].launches < version.launches)
                {
                    spare.insert(name_and_shapes(version), at);
                }
            }
            for (version, partner) in ours.iter().zip(&mut self.partners[side]) {
                *partner = partner.or_else(|| spare.get(&name_and_shapes(version)).copied());
            }
        }
    }
}
