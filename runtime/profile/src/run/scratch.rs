//! The L1 scratch in which counter probes keep their sums, and how it is read back.
//!
//! Each RISC owns a slice: a header, a record for each of its thread's sites and for one empty
//! site, then the first intervals. The compiler's `prelude/counters.hpp` writes it.

use ttl_chip::{Cycles, NocCoord, Risc};

use super::counters::{self, Counters, ProbeCost, RiscCounters, SiteCounter};
use super::site_map::{Role, SiteMap};

/// "ttl" and the layout's version. A RISC writes it last.
const MAGIC: u32 = 0x7474_6C01;
const HEADER_WORDS: usize = 12;
const SITE_WORDS: usize = 8;
const INTERVAL_WORDS: usize = 3;
const MOST_INTERVALS: usize = 1024;
/// L1 pages are aligned to 16 bytes, and their sizes to 64 on the way to the host.
const ALIGNMENT_WORDS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// For each RISC, the number of its thread's sites.
    sites: [usize; 5],
    /// How many intervals each RISC keeps for the timeline.
    pub intervals: usize,
}

impl Layout {
    /// The layout with the longest timeline that fits in `words`, for threads with so many sites.
    pub fn fitting(threads: impl IntoIterator<Item = (Role, usize)>, words: usize) -> Option<Self> {
        let mut layout = Self { sites: [0; 5], intervals: 0 };
        for (role, count) in threads {
            role.riscs().iter().for_each(|&risc| layout.sites[risc as usize] = count);
        }
        let spare = (words - words % ALIGNMENT_WORDS).checked_sub(layout.words_before(5))?;
        // In steps that are larger than the alignment, so that padding never counts as room.
        layout.intervals = (spare / (5 * INTERVAL_WORDS) / 2 * 2).min(MOST_INTERVALS);
        Some(layout)
    }

    fn words_before(&self, riscs: usize) -> usize {
        let slice = |&sites: &usize| {
            HEADER_WORDS + (sites + 1) * SITE_WORDS + self.intervals * INTERVAL_WORDS
        };
        self.sites[..riscs].iter().map(slice).sum()
    }

    pub fn first_word(&self, risc: Risc) -> usize {
        self.words_before(risc as usize)
    }

    /// The size of a node's scratch. [`Layout::fitting`] gives this layout back for it.
    pub fn words(&self) -> usize {
        self.words_before(5).next_multiple_of(ALIGNMENT_WORDS)
    }

    fn read(&self, node: NocCoord, risc: Risc, scratch: &[u32]) -> Option<RiscCounters> {
        let (header, rest) =
            scratch.get(self.first_word(risc)..)?.split_first_chunk::<HEADER_WORDS>()?;
        let [MAGIC, _, _, _, _, _, _, probes, empty, kept, dropped, _] = *header else {
            return None;
        };
        let wide = |words: &[u32]| u64::from(words[0]) | u64::from(words[1]) << 32;
        let [start, end, spent] = [1, 3, 5].map(|at| wide(&header[at..]));
        let count = self.sites[risc as usize];
        let (sites, intervals) = rest.split_at_checked((count + 1) * SITE_WORDS)?;
        let entered =
            sites.chunks(SITE_WORDS).take(count).enumerate().filter(|(_, words)| words[0] > 0);
        let cycles = |word: u32| Cycles(word.into());
        let sites = entered.map(|(site, words)| SiteCounter {
            site,
            total: Cycles(wide(&words[1..])),
            count: Some(words[0].into()),
            min: Some(cycles(words[3])),
            max: Some(cycles(words[4])),
        });
        let intervals =
            intervals.chunks_exact(INTERVAL_WORDS).take((kept as usize).min(self.intervals));
        let since_start = |low: u32| cycles(low.wrapping_sub(start as u32));
        Some(RiscCounters {
            observed: None,
            node,
            risc,
            start: Cycles(start),
            kernel: Cycles(end.checked_sub(start)?),
            probe_cost: Some(ProbeCost {
                per_interval: cycles(empty),
                per_nested_interval: Cycles(2 * u64::from(empty)),
                total: Cycles(spent.saturating_add(u64::from(probes) * u64::from(empty))),
            }),
            sites: sites.collect(),
            intervals: intervals
                .map(|words| (words[0] as usize, since_start(words[1]), cycles(words[2])))
                .collect(),
            intervals_complete: dropped == 0,
        })
    }
}

/// The counters of one chip, from each node's words. A RISC that wrote none is left out.
pub fn decode<'a>(
    chip: u32,
    site_map: &SiteMap,
    nodes: impl IntoIterator<Item = (NocCoord, &'a [u32])>,
) -> Counters {
    let threads = || site_map.threads.iter().map(|thread| (thread.role, thread.sites.len()));
    let mut riscs = Vec::new();
    for (node, words) in nodes {
        let layout = Layout::fitting(threads(), words.len());
        riscs.extend(Risc::ALL.into_iter().filter_map(|risc| layout?.read(node, risc, words)));
    }
    Counters { version: counters::VERSION, chip, riscs }
}
