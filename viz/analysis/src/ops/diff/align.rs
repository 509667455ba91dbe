//! Finds which op of one run is which op of the other.

use std::hash::Hash;

use foldhash::HashMap;
use similar::{Algorithm, DiffTag};

use crate::ops::report::Op;

/// What each side has, if anything.
pub(super) type Pair<'a> = (Option<&'a Op>, Option<&'a Op>);

/// In the order of the run. Ops of the same name and sizes pair first, so that one added op does
/// not shift the rest; between those, ops of the same name do.
pub(super) fn align<'a>(old: &[&'a Op], new: &[&'a Op]) -> Vec<Pair<'a>> {
    let unpaired = |old: &[&'a Op], new: &[&'a Op]| {
        let removed = old.iter().map(|&op| (Some(op), None));
        removed.chain(new.iter().map(|&op| (None, Some(op)))).collect()
    };
    let by_name = |old: &[&'a Op], new: &[&'a Op]| by_key(old, new, Op::short_name, unpaired);
    by_key(old, new, |op| (op.short_name(), &op.detail), by_name)
}

/// `rest` pairs each stretch in which the keys differ.
fn by_key<'a, K: Hash + Eq>(
    old: &[&'a Op],
    new: &[&'a Op],
    key: impl Fn(&'a Op) -> K,
    rest: impl Fn(&[&'a Op], &[&'a Op]) -> Vec<Pair<'a>>,
) -> Vec<Pair<'a>> {
    // Numbers compare faster than text, and the search compares each many times.
    let mut numbers: HashMap<K, usize> = HashMap::default();
    let [old_keys, new_keys] = [old, new].map(|ops| {
        Vec::from_iter(ops.iter().map(|&op| {
            let next = numbers.len();
            *numbers.entry(key(op)).or_insert(next)
        }))
    });
    let mut pairs = Vec::new();
    let (mut old_at, mut new_at) = (0, 0);
    for step in similar::capture_diff_slices(Algorithm::Myers, &old_keys, &new_keys) {
        if let (DiffTag::Equal, old_run, new_run) = step.as_tag_tuple() {
            pairs.extend(rest(&old[old_at..old_run.start], &new[new_at..new_run.start]));
            (old_at, new_at) = (old_run.end, new_run.end);
            pairs.extend(old_run.zip(new_run).map(|(a, b)| (Some(old[a]), Some(new[b]))));
        }
    }
    pairs.extend(rest(&old[old_at..], &new[new_at..]));
    pairs
}
