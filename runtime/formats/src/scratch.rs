//! The L1 scratch in which counter probes keep their readings, and how it is read back.
//!
//! Each RISC owns a slice: a header, the sums of each of its thread's sites and of an empty one,
//! and a log of clock readings. The compiler's `prelude/counters.hpp` writes it, and says how.

use ttl_chip::{Cycles, NocCoord, Risc};

use super::counters::{self, Counters, ProbeCost, RiscCounters, SiteCounter};
use super::site_map::{Role, SiteMap};

/// "ttl" and the layout's version. A RISC writes it last.
const MAGIC: u32 = 0x7474_6C01;
const HEADER_WORDS: usize = 12;
const SITE_WORDS: usize = 6;
const RECORD_WORDS: usize = 2;
const FEWEST_RECORDS: usize = 16;
const MOST_RECORDS: usize = 1536;
/// Sizes are aligned to 64 bytes on the way to the host.
const ALIGNMENT_WORDS: usize = 16;

/// The low bits of a record's first word. The site is above them.
const CHARGE: u32 = 1;
const OPEN: u32 = 2;
const CLOSE: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// For each RISC, the number of its thread's sites.
    sites: [usize; 5],
    /// The length of each RISC's log.
    pub records: usize,
}

impl Layout {
    /// The layout with the longest logs that fits in `words`, for threads with so many sites.
    pub fn fitting(threads: impl IntoIterator<Item = (Role, usize)>, words: usize) -> Option<Self> {
        let mut layout = Self { sites: [0; 5], records: 0 };
        for (role, count) in threads {
            role.riscs().iter().for_each(|&risc| layout.sites[risc as usize] = count);
        }
        let spare = (words - words % ALIGNMENT_WORDS).checked_sub(layout.words_before(5))?;
        // In steps that are larger than the alignment, so that padding never counts as room.
        layout.records = (spare / (5 * RECORD_WORDS) / 4 * 4).min(MOST_RECORDS);
        (layout.records >= FEWEST_RECORDS).then_some(layout)
    }

    fn words_before(&self, riscs: usize) -> usize {
        let slice =
            |&sites: &usize| HEADER_WORDS + (sites + 1) * SITE_WORDS + self.records * RECORD_WORDS;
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
        let [MAGIC, .., logged, summed, probe_cycles, _, _] = *header else { return None };
        let [start, end, paused] = [1, 3, 5].map(|at| wide(&header[at..]));
        let count = self.sites[risc as usize];
        let (sums, log) = rest.split_at_checked((count + 1) * SITE_WORDS)?;
        let timeline =
            intervals(log.as_chunks().0.get(..self.records.min(logged as usize))?, count);
        let mut sites: Vec<_> = sums.as_chunks().0.iter().take(count).map(counter).collect();
        for &(site, _, cycles) in &timeline {
            let cycles = Cycles(cycles.into());
            let (count, total, min, max) =
                sites[site].get_or_insert((0, Cycles(0), cycles, cycles));
            (*count, *total, *min, *max) =
                (*count + 1, *total + cycles, cycles.min(*min), cycles.max(*max));
        }
        let sites = sites.into_iter().enumerate().filter_map(|(site, sums)| {
            let (count, total, min, max) = sums?;
            Some(SiteCounter { site, total, count: Some(count), min: Some(min), max: Some(max) })
        });
        let since_start = |time: u32| Cycles(time.wrapping_sub(start as u32).into());
        let (probes, probe_cycles) =
            (u64::from(logged) + u64::from(summed), u64::from(probe_cycles));
        Some(RiscCounters {
            node,
            risc,
            start: Cycles(start),
            kernel: Cycles(end.checked_sub(start)?),
            probe_cost: Some(ProbeCost {
                per_interval: Cycles(probe_cycles),
                per_nested_interval: Cycles(2 * probe_cycles),
                total: Cycles(paused.saturating_add(probes.saturating_mul(probe_cycles))),
            }),
            sites: sites.collect(),
            intervals: timeline
                .into_iter()
                .map(|(site, began, cycles)| (site, since_start(began), Cycles(cycles.into())))
                .collect(),
            intervals_complete: summed == 0,
            observed: None,
        })
    }
}

fn wide(words: &[u32]) -> u64 {
    u64::from(words[0]) | u64::from(words[1]) << 32
}

/// A site's count, total, least and most, if it was entered.
fn counter(words: &[u32; SITE_WORDS]) -> Option<(u64, Cycles, Cycles, Cycles)> {
    let [count, _, _, least, most, _] = words.map(u64::from);
    (count > 0).then(|| (count, Cycles(wide(&words[1..])), Cycles(least), Cycles(most)))
}

/// The site, beginning and length of each interval that ends in `log`.
fn intervals(log: &[[u32; RECORD_WORDS]], sites: usize) -> Vec<(usize, u32, u32)> {
    let (mut previous, mut opened, mut intervals) = (0, vec![0; sites], Vec::new());
    for &[tag, now] in log {
        let site = (tag / 4) as usize;
        match (tag % 4, opened.get_mut(site)) {
            (CHARGE, Some(_)) => intervals.push((site, previous, now.wrapping_sub(previous))),
            (CLOSE, Some(&mut began)) => intervals.push((site, began, now.wrapping_sub(began))),
            (OPEN, Some(began)) => *began = now,
            _ => {}
        }
        previous = now;
    }
    intervals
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
    Counters { version: counters::VERSION, chip, riscs, timeline: None, insight: None }
}
