//! Medians and percentiles of very many durations in bounded memory.

use foldhash::HashMap;
use ttl_chip::Cycles;

/// How many distinct durations all rows together may hold before they are rounded.
const BUDGET: usize = 1 << 20;
/// The significant bits kept after each rounding. The first is within 0.05%, the last within 4%.
const PRECISIONS: [u32; 4] = [64, 11, 8, 5];

#[derive(Debug, Default)]
struct Histogram {
    counts: HashMap<u64, u64>,
    rounded: bool,
}

/// A histogram for each row of a report. They are exact for as long as they fit the budget.
#[derive(Debug, Default)]
pub(super) struct Distributions {
    rows: Vec<Histogram>,
    entries: usize,
    roundings: usize,
}

pub(super) struct Quantiles {
    pub count: u64,
    pub median: Cycles,
    pub p99: Cycles,
    pub rounded: bool,
}

impl Distributions {
    pub fn add(&mut self, row: usize, duration: Cycles) {
        if self.rows.len() <= row {
            self.rows.resize_with(row + 1, Histogram::default);
        }
        self.count(row, duration.0, 1);
        if self.entries > BUDGET && self.roundings + 1 < PRECISIONS.len() {
            self.roundings += 1;
            self.entries = 0;
            for row in 0..self.rows.len() {
                for (value, count) in std::mem::take(&mut self.rows[row].counts) {
                    self.count(row, value, count);
                }
            }
        }
    }

    fn count(&mut self, row: usize, value: u64, count: u64) {
        let histogram = &mut self.rows[row];
        let dropped = (64 - value.leading_zeros()).saturating_sub(PRECISIONS[self.roundings]);
        let middle = (value >> dropped << dropped) | (1 << dropped >> 1);
        histogram.rounded |= middle != value;
        let entry = histogram.counts.entry(middle).or_insert(0);
        self.entries += usize::from(*entry == 0);
        *entry += count;
    }

    /// They go by nearest rank, so each is a duration that occurred. Frees the row.
    pub fn take(&mut self, row: usize) -> Option<Quantiles> {
        let Histogram { counts, rounded } = std::mem::take(self.rows.get_mut(row)?);
        let mut counts = Vec::from_iter(counts);
        counts.sort_unstable();
        let count: u64 = counts.iter().map(|(_, count)| count).sum();
        let at = |percent: u64| {
            let mut seen = 0;
            let reached = counts.iter().find(|(_, here)| {
                seen += here;
                seen * 100 >= count * percent
            });
            reached.map(|(value, _)| Cycles(*value))
        };
        Some(Quantiles { count, median: at(50)?, p99: at(99)?, rounded })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quantiles_of(durations: impl Iterator<Item = u64>) -> (Quantiles, usize) {
        let mut distributions = Distributions::default();
        durations.for_each(|duration| distributions.add(0, Cycles(duration)));
        (distributions.take(0).unwrap(), distributions.entries)
    }

    #[test]
    fn few_durations_are_exact() {
        let (found, _) = quantiles_of((1..=1000).rev().map(|n| n * 1_000_003));
        assert_eq!((found.median.0, found.p99.0), (500 * 1_000_003, 990 * 1_000_003));
        assert!(!found.rounded);
    }

    #[test]
    fn too_many_are_rounded_finely_and_say_so() {
        let (found, entries) = quantiles_of(1..=2_000_000);
        assert!(found.rounded && entries < 20_000);
        assert!(
            found.median.0.abs_diff(1_000_000) <= 500 && found.p99.0.abs_diff(1_980_000) <= 990
        );
    }
}
