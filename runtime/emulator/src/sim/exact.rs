//! `exact` probes: every cycle of a RISC goes to the site of the instruction that it is at.

use ttl_chip::Cycles;
use ttl_formats::counters::SiteCounter;
use ttl_formats::site_map::{Mode, ProbeKind, Site, SiteKind, Thread as MappedThread};

use crate::plan::Thread;
use crate::riscv::Observer;

const KEPT_INTERVALS: usize = 1024;
/// Loop control and the like.
const NO_SITE: u32 = u32::MAX;
/// Code of a function that several sites may call: it stays with its caller's.
const CALLER: u32 = u32::MAX - 1;

/// A thread's instructions by site.
pub(super) struct SiteTable {
    by_instruction: Vec<u32>,
    /// The signpost around each site, when signposts are what is measured.
    parents: Vec<u32>,
}

impl SiteTable {
    pub fn new(thread: &Thread) -> Option<Self> {
        let (map, mapped) =
            thread.source.mapped().filter(|(map, _)| map.probes == Some(ProbeKind::Exact))?;
        let (image, signposts) = (&thread.image, map.mode == Mode::Signposts);
        let last_line = mapped.sites.iter().map(|site| site.cpp_lines.last).max().unwrap_or(0);
        let by_line =
            sites_by_line(mapped, signposts, last_line.min(thread.source.text.len() as u32));
        let site_of =
            |line: &u32| by_line.get(*line as usize).copied().filter(|&site| site != NO_SITE);

        let instructions = &image.code.instructions;
        let mut sites: Vec<Option<u32>> = (0..instructions.len() as u32)
            .map(|pc| {
                let lines = image.lines(pc);
                let outside = if image.main.contains(&pc) { NO_SITE } else { CALLER };
                lines.iter().find_map(site_of).or((!lines.is_empty()).then_some(outside))
            })
            .collect();
        // An instruction with no line mostly prepares for those that follow it in its block.
        for pc in (1..sites.len()).rev() {
            let op = instructions[pc - 1].op;
            if sites[pc - 1].is_none() && !op.is_branch() && !op.is_jump() {
                sites[pc - 1] = sites[pc];
            }
        }
        let parent = |site: &Site| site.parent.filter(|_| signposts);
        Some(Self {
            by_instruction: sites.into_iter().map(|site| site.unwrap_or(CALLER)).collect(),
            parents: mapped
                .sites
                .iter()
                .map(|site| parent(site).map_or(NO_SITE, |at| at as u32))
                .collect(),
        })
    }

    /// A site and the signposts around it, innermost first.
    fn nest(&self, site: u32) -> impl Iterator<Item = u32> + '_ {
        let parent = |&site: &u32| self.parents.get(site as usize).copied();
        std::iter::successors(Some(site), parent)
            .take_while(|&site| site != NO_SITE)
            .take(self.parents.len())
    }
}

/// The innermost site of the measured kind at each line of the C++.
fn sites_by_line(thread: &MappedThread, signposts: bool, last_line: u32) -> Vec<u32> {
    let mut by_line = vec![NO_SITE; last_line as usize + 1];
    // Sites come in the order of the C++, so an inner one overwrites those around it.
    for (site, index) in thread.sites.iter().zip(0..) {
        if (site.kind == SiteKind::Signpost) == signposts {
            for line in site.cpp_lines.first..=site.cpp_lines.last.min(last_line) {
                by_line[line as usize] = index;
            }
        }
    }
    by_line
}

/// One RISC's cycles so far.
pub(super) struct Attribution<'a> {
    table: &'a SiteTable,
    kernel_start: u64,
    current: u32,
    /// By site: when it was last entered, and its total if it ever was.
    entered_at: Vec<u64>,
    totals: Vec<Option<u64>>,
    intervals: Vec<(usize, Cycles, Cycles)>,
    complete: bool,
}

/// The part of a [`RiscCounters`](ttl_formats::counters::RiscCounters) that is found here.
pub(crate) struct Attributed {
    pub sites: Vec<SiteCounter>,
    pub intervals: Vec<(usize, Cycles, Cycles)>,
    pub intervals_complete: bool,
}

impl Observer for Attribution<'_> {
    #[inline(always)]
    fn at(&mut self, pc: u32, time: u64) {
        let site = self.table.by_instruction[pc as usize];
        if site != self.current && site != CALLER {
            self.enter(site, time);
        }
    }
}

impl<'a> Attribution<'a> {
    pub fn new(table: &'a SiteTable, kernel_start: u64) -> Self {
        let sites = table.parents.len();
        Self {
            table,
            kernel_start,
            current: NO_SITE,
            entered_at: vec![0; sites],
            totals: vec![None; sites],
            intervals: Vec::new(),
            complete: true,
        }
    }

    fn enter(&mut self, next: u32, time: u64) {
        let (table, before) = (self.table, std::mem::replace(&mut self.current, next));
        for site in
            table.nest(before).take_while(|&site| table.nest(next).all(|other| other != site))
        {
            let (site, start) = (site as usize, self.entered_at[site as usize]);
            *self.totals[site].get_or_insert(0) += time - start;
            self.complete &= self.intervals.len() < KEPT_INTERVALS;
            if self.complete {
                self.intervals.push((
                    site,
                    Cycles(start - self.kernel_start),
                    Cycles(time - start),
                ));
            }
        }
        for site in
            table.nest(next).take_while(|&site| table.nest(before).all(|other| other != site))
        {
            self.entered_at[site as usize] = time;
        }
    }

    /// The optimiser interleaves neighbouring sites' instructions, so entries cannot be counted.
    pub fn finish(mut self, kernel_end: u64) -> Attributed {
        self.enter(NO_SITE, kernel_end);
        let counter = |(site, total): (usize, &Option<u64>)| {
            Some(SiteCounter { site, total: Cycles((*total)?), count: None, min: None, max: None })
        };
        Attributed {
            sites: self.totals.iter().enumerate().filter_map(counter).collect(),
            intervals: self.intervals,
            intervals_complete: self.complete,
        }
    }
}
