//! The figures in the messages with which tt-metal, and the emulator, refuse to allocate.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::Memory;
use super::read::database::LARGEST_AMOUNT;
use crate::words::whole_number;

/// Sizes are for one bank.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Buffer {
        memory: Memory,
        wanted: u64,
        capacity: Option<u64>,
        free: Option<u64>,
        largest_free: Option<u64>,
    },
    /// Circular buffers would reach to `end`, and L1 ends at `limit`.
    BeyondL1 { end: u64, limit: u64 },
    /// Circular buffers would reach to `end`, and a buffer starts at `limit`.
    Clash { end: u64, limit: u64 },
}

static PATTERNS: LazyLock<[Regex; 11]> = LazyLock::new(|| {
    [
        r"Not enough space .*?to allocate \d+ B (\w+)",
        r"needs to store (\d+) B|\((\d+) B per bank\)",
        r"bank size is (?:only )?(\d+) B",
        r"free: (\d+) B",
        r"largest free block: (\d+) B",
        r"(\d+) B remained placeable",
        r"window\(s\), largest (\d+) B",
        r"buffers .*?(?:grow to|region ends at|reach to) (\d+)",
        r"(?:beyond max L1 size of|L1 ends at) (\d+)",
        r"(?:L1 buffer allocated at|clash with a tensor that starts at) (\d+)",
        r"Out of Memory|Statically allocated",
    ]
    .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
});

impl Refusal {
    pub fn parse(message: &str) -> Option<Self> {
        let [memory, wanted, bank, free, largest, placeable, window, end, l1_end, tensor, _] =
            &*PATTERNS;
        let group = |pattern: &Regex| {
            pattern.captures(message)?.iter().skip(1).flatten().next().map(|found| found.as_str())
        };
        let number = |pattern| group(pattern)?.parse().ok().filter(|&n| n < LARGEST_AMOUNT);
        if let Some(memory) = group(memory) {
            return Some(Self::Buffer {
                memory: Memory::parse(memory)?,
                wanted: number(wanted)?,
                capacity: number(bank),
                free: number(placeable).or_else(|| number(free)),
                largest_free: number(window).or_else(|| number(largest)),
            });
        }
        let end = number(end)?;
        let beyond = number(l1_end).map(|limit| Self::BeyondL1 { end, limit });
        beyond.or_else(|| number(tensor).map(|limit| Self::Clash { end, limit }))
    }

    /// Takes a size in each bank of L1, such as `700,416 B`.
    pub fn of_size(text: &str) -> Option<Self> {
        let wanted = whole_number(text.trim_end_matches(['B', ' ']))
            .filter(|n| (1..LARGEST_AMOUNT).contains(n))?;
        let memory = Memory::L1;
        Some(Self::Buffer { memory, wanted, capacity: None, free: None, largest_free: None })
    }

    /// Whether a message is about memory, though its figures may be in unknown words.
    pub fn is_about_memory(message: &str) -> bool {
        PATTERNS.last().is_some_and(|pattern| pattern.is_match(message))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_wording_gives_its_figures() {
        let buffer = |memory, capacity, free, largest_free| {
            Some(Refusal::Buffer { memory, wanted: 10, capacity, free, largest_free })
        };
        let cases = [
            (
                "Out of Memory: Not enough space to allocate 120 B DRAM buffer across 12 banks, \
                 where each bank needs to store 10 B",
                buffer(Memory::Dram, None, None, None),
            ),
            (
                "Out of Memory: Not enough space to allocate 640 B L1_SMALL buffer across 64 \
                 banks, where each bank needs to store 10 B, but bank size is only 0 B",
                buffer(Memory::L1Small, Some(0), None, None),
            ),
            (
                "Out of Memory: Not enough space after considering dependencies to allocate 640 B \
                 L1 across 64 banks (10 B per bank), bank size is 90 B (allocated: 20 B, free: 70 \
                 B, largest free block: 60 B). After subtracting 2 dependency range(s) and 0 \
                 additional occupied range(s), 15 B remained placeable across 2 window(s), \
                 largest 8 B.",
                buffer(Memory::L1, Some(90), Some(15), Some(8)),
            ),
            (
                "Statically allocated dataflow buffers on core range [0-0 - 7-7] grow to 99 B \
                 which is beyond max L1 size of 90 B",
                Some(Refusal::BeyondL1 { end: 99, limit: 90 }),
            ),
            (
                "Statically allocated circular buffers in program 4 clash with L1 buffers on core \
                 range [0-0 - 7-7]. L1 buffer allocated at 50 and static circular buffer region \
                 ends at 70",
                Some(Refusal::Clash { end: 70, limit: 50 }),
            ),
            ("The width of the first tensor must be 64", None),
        ];
        for (message, expected) in cases {
            assert_eq!(Refusal::parse(message), expected, "{message}");
        }
    }
}
