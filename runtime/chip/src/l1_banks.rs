//! Which worker holds which L1 bank.
//!
//! tt-metal shuffles the banks' numbers with `std::shuffle` and `std::default_random_engine(0)`.
//! The C++ standard fixes neither, so this follows libstdc++, with which its wheels are built.

use crate::{LogicalCoord, WorkerGrid};

impl WorkerGrid {
    /// The worker of each bank. Page `p` of an interleaved tensor lives in bank `p % len()`.
    pub fn l1_banks(&self) -> Vec<LogicalCoord> {
        let mut banks = Vec::from_iter(shuffled(self.node_count()).into_iter().zip(self.nodes()));
        banks.sort_unstable();
        banks.into_iter().map(|(_, node)| node).collect()
    }
}

/// One draw serves two swaps, after a lone one if their number is odd.
fn shuffled(count: usize) -> Vec<usize> {
    let (mut numbers, mut engine) = (Vec::from_iter(0..count), MinimalStandard(1));
    let mut first = 1;
    if count.is_multiple_of(2) {
        numbers.swap(1, engine.below(2));
        first = 2;
    }
    for at in (first..count).step_by(2) {
        let both = engine.below((at + 1) * (at + 2));
        numbers.swap(at, both / (at + 2));
        numbers.swap(at + 1, both % (at + 2));
    }
    numbers
}

/// `std::minstd_rand0`, whose state is 1 for a seed of 0.
struct MinimalStandard(u64);

impl MinimalStandard {
    const MULTIPLIER: u64 = 16_807;
    const MODULUS: u64 = (1 << 31) - 1;

    /// Draws a number as `std::uniform_int_distribution` does.
    fn below(&mut self, bound: usize) -> usize {
        let share = (Self::MODULUS - 2) / bound as u64;
        loop {
            self.0 = self.0 * Self::MULTIPLIER % Self::MODULUS;
            let drawn = ((self.0 - 1) / share) as usize;
            if drawn < bound {
                return drawn;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Product;

    /// The figures are from `buffer_pages` in memory reports of ttnn 0.69.0.
    #[test]
    fn banks_lie_where_ttnn_reports_them() {
        for (product, nodes) in [
            (Product::N150, [(1, 4), (4, 4), (4, 1), (2, 2), (6, 0), (7, 3)]),
            (Product::Galaxy, [(1, 4), (4, 4), (3, 8), (2, 2), (6, 0), (7, 3)]),
        ] {
            let banks = product.chip().worker_grid().l1_banks();
            assert_eq!(banks[..6], nodes.map(|(x, y)| LogicalCoord { x, y }), "{product}");
        }
    }

    /// What a C++ program prints with GCC's library.
    #[test]
    fn the_shuffle_is_that_of_libstdcxx() {
        let of_56 = [
            34, 28, 38, 6, 52, 33, 4, 37, 20, 35, 14, 22, 2, 31, 36, 19, 30, 40, 3, 10, 25, 7, 32,
            49, 39, 24, 50, 12, 21, 42, 29, 5, 23, 0, 26, 54, 1, 9, 15, 13, 18, 48, 8, 46, 27, 51,
            16, 53, 11, 45, 44, 43, 41, 17, 55, 47,
        ];
        assert_eq!(shuffled(56), of_56);
        for (count, first, last) in [
            (63, [35, 29, 39, 10, 60, 9, 8, 58], [6, 49, 53, 27, 51]),
            (110, [81, 63, 38, 66, 95, 33, 90, 37], [45, 42, 97, 13, 64]),
            (120, [81, 63, 38, 66, 95, 33, 90, 118], [96, 42, 107, 37, 104]),
            (130, [81, 63, 38, 66, 95, 33, 123, 118], [2, 18, 128, 65, 54]),
        ] {
            let numbers = shuffled(count);
            assert_eq!((&numbers[..8], &numbers[count - 5..]), (&first[..], &last[..]), "{count}");
        }
    }
}
