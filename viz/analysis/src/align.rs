//! Pairs the items of two sequences that are mostly the same.

use std::hash::Hash;

use foldhash::HashMap;

/// Finding the most pairs is quadratic where the sequences differ, so beyond this many items in
/// all the search is bounded as git's is. The bound counts steps, so the result never varies.
const MOST_EXACT: usize = 8192;

/// The positions of equal items on the left and on the right, rising on both sides.
pub(crate) fn common<K: Hash + Eq>(
    left: impl IntoIterator<Item = K>,
    right: impl IntoIterator<Item = K>,
) -> Vec<(usize, usize)> {
    // Numbers compare faster than text, and the search compares each many times.
    let mut numbers: HashMap<K, usize> = HashMap::default();
    let mut number = |key| {
        let next = numbers.len();
        *numbers.entry(key).or_insert(next)
    };
    let left = Vec::from_iter(left.into_iter().map(&mut number));
    let right = Vec::from_iter(right.into_iter().map(&mut number));
    let mut pairs = Vec::new();
    if left.len() + right.len() <= MOST_EXACT {
        use similar::{Algorithm, DiffTag, capture_diff_slices};
        for step in capture_diff_slices(Algorithm::Myers, &left, &right) {
            pairs.extend(
                step.old_range().zip(step.new_range()).filter(|_| step.tag() == DiffTag::Equal),
            );
        }
    } else {
        use similar_bounded::{Algorithm, DiffTag, capture_diff_slices};
        for step in capture_diff_slices(Algorithm::Myers, &left, &right) {
            pairs.extend(
                step.old_range().zip(step.new_range()).filter(|_| step.tag() == DiffTag::Equal),
            );
        }
    }
    pairs
}
