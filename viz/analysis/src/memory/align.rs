//! Pairs two sequences of names that are mostly the same.

use std::hash::Hash;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp};

/// Only sequences that have little in common take this long, and then fewer pairs are found.
const PATIENCE: Duration = Duration::from_secs(5);

/// The positions of a longest common subsequence.
pub fn common<T: Hash + Ord>(left: &[T], right: &[T]) -> Vec<(usize, usize)> {
    let deadline = Some(Instant::now() + PATIENCE);
    let steps = similar::capture_diff_slices_deadline(Algorithm::Myers, left, right, deadline);
    let mut pairs = Vec::new();
    for step in steps {
        if let DiffOp::Equal { old_index, new_index, len } = step {
            pairs.extend((old_index..old_index + len).zip(new_index..));
        }
    }
    pairs
}
