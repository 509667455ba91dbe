//! Finds which op of one run is which op of the other.

use std::hash::Hash;

use crate::ops::report::Op;

/// What each side has, if anything.
pub(super) type Pair<'a> = (Option<&'a Op>, Option<&'a Op>);

/// The pairs are in the order of the run. Ops of the same name and sizes pair first, so that one
/// added op does not shift the rest; between those, ops of the same name do.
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
    if old.is_empty() || new.is_empty() {
        return rest(old, new);
    }
    let mut pairs = Vec::new();
    let (mut old_at, mut new_at) = (0, 0);
    for (a, b) in crate::align::common(old.iter().copied().map(&key), new.iter().copied().map(&key))
    {
        if (old_at, new_at) != (a, b) {
            pairs.extend(rest(&old[old_at..a], &new[new_at..b]));
        }
        pairs.push((Some(old[a]), Some(new[b])));
        (old_at, new_at) = (a + 1, b + 1);
    }
    pairs.extend(rest(&old[old_at..], &new[new_at..]));
    pairs
}
