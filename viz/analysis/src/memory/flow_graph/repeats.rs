//! Finds where a sequence repeats itself back to back, as the layers of a model do.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

const LONGEST_PERIOD: usize = 1 << 14;
/// Folding fewer operations away hides more than it saves.
const LEAST_SAVED: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Repeat {
    pub start: usize,
    pub period: usize,
    pub copies: usize,
    /// Those within each copy, counted from its start.
    pub inner: Vec<Repeat>,
}

/// Repeats that do not overlap, in order. Where they would, the one that saves most is kept.
pub(super) fn find(tokens: &[u64]) -> Vec<Repeat> {
    let candidate = |start: usize, end: usize, period: usize| {
        let saved = (end.saturating_sub(start) / period).saturating_sub(1) * period;
        (saved >= LEAST_SAVED).then_some((saved, Reverse(period), Reverse(start), end))
    };
    let runs = runs(tokens).into_iter();
    let mut best = BinaryHeap::from_iter(runs.filter_map(|(s, e, period)| candidate(s, e, period)));
    let mut chosen = BTreeMap::<usize, Repeat>::new();
    while let Some((saved, Reverse(period), Reverse(start), end)) = best.pop() {
        let end_of = |repeat: &Repeat| repeat.start + repeat.period * repeat.copies;
        let last = chosen.range(..end).next_back().map(|(_, repeat)| repeat);
        if let Some(taken) = last.filter(|taken| end_of(taken) > start) {
            best.extend(candidate(start, taken.start, period));
            best.extend(candidate(end_of(taken), end, period));
        } else {
            let inner = find(&tokens[start..start + period]);
            chosen.insert(start, Repeat { start, period, copies: saved / period + 1, inner });
        }
    }
    chosen.into_values().collect()
}

/// The start, end and period of each longest stretch that holds its period at least twice. Such a
/// stretch has a multiple of the period in its first copy, so only those places are tried.
fn runs(tokens: &[u64]) -> Vec<(usize, usize, usize)> {
    let mut runs = Vec::new();
    // For each place, the end and period of the furthest-reaching run that is known there.
    let mut known = vec![(0, 1); tokens.len()];
    for period in 1..=LONGEST_PERIOD.min(tokens.len() / 2) {
        let repeats_at = |at: usize| tokens.get(at + period) == Some(&tokens[at]);
        let mut at = 0;
        while at + period < tokens.len() {
            let (known_end, known_period) = known[at];
            let end = if known_end >= at + 2 * period && period.is_multiple_of(known_period) {
                known_end
            } else if repeats_at(at) {
                let start = at - (0..at).rev().take_while(|&at| repeats_at(at)).count();
                let end = at + period + (at..).take_while(|&at| repeats_at(at)).count();
                if end - start >= 2 * period {
                    runs.push((start, end, period));
                    let shorter = known[start..end].iter_mut().filter(|known| known.0 < end);
                    shorter.for_each(|known| *known = (end, period));
                }
                end
            } else {
                at + period
            };
            at = (end / period * period).max(at + period);
        }
    }
    runs
}
