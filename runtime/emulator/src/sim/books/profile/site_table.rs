//! Which site a RISC is in, and which lane that site's line has.

use std::collections::BTreeSet;

use ttl_formats::site_map::{Mode, ProbeKind, Role, SiteKind, Thread as MappedThread};

use crate::interface::Call;
use crate::plan::Thread;
use crate::riscv::{Instruction, Opcode};

/// Loop control and the like.
pub(in crate::sim) const NO_SITE: u32 = u32::MAX;
/// Code of a function that several sites may call: it stays with its caller's.
const CALLER: u32 = u32::MAX - 1;
/// Every hand-over takes time for each lane, so beyond this neighbouring lines share one.
const MOST_LANES: usize = 256;

/// The tables of all the threads of a launch.
pub(in crate::sim) struct SiteTables<'a> {
    pub(super) lanes: Lanes,
    /// `None` for a thread without `exact` probes.
    pub by_thread: Vec<Option<SiteTable<'a>>>,
}

impl<'a> SiteTables<'a> {
    pub fn new(threads: &'a [Thread]) -> Self {
        let lanes = Lanes::new(threads);
        Self { by_thread: threads.iter().map(|it| SiteTable::new(it, &lanes)).collect(), lanes }
    }
}

/// The lane in which no line is free, but each buffer of one block has two.
pub(super) const SECOND_BLOCKS: usize = 1;
const FIRST_LINE: usize = 2;

/// The lines of all threads. Lane 0 is for what lies outside them.
pub(super) struct Lanes {
    pub lines: Vec<(Role, u32)>,
}

impl Lanes {
    pub fn new(threads: &[Thread]) -> Self {
        let mapped = threads.iter().filter_map(|thread| thread.source.mapped());
        let lines = mapped
            .filter(|(map, _)| map.mode == Mode::Lines)
            .flat_map(|(_, thread)| thread.sites.iter().map(move |site| (thread.role, site.line)));
        Self { lines: BTreeSet::from_iter(lines).into_iter().collect() }
    }

    pub fn count(&self) -> usize {
        (FIRST_LINE + self.lines.len()).min(MOST_LANES)
    }

    pub fn of(&self, line: (Role, u32)) -> usize {
        let lanes = self.count() - FIRST_LINE;
        let spread = |position| FIRST_LINE + position * lanes / self.lines.len();
        self.lines.binary_search(&line).map_or(0, spread)
    }
}

pub(in crate::sim) struct SiteTable<'a> {
    pub mapped: &'a MappedThread,
    /// Each instruction has the site that its mark enters, or `NO_SITE` if it leaves one.
    pub marks: Vec<Option<u32>>,
    pub by_instruction: Option<InstructionSites>,
    /// The index is the site.
    pub lanes: Vec<usize>,
    /// The indices of the program's own buffers of one block.
    pub single_blocks: Vec<u32>,
}

/// What an instruction may do. A line has a site for each, if it calls a function of the kernel's.
const DOINGS: [SiteKind; 4] =
    [SiteKind::Work, SiteKind::CbReserve, SiteKind::CbWait, SiteKind::NocWait];

/// The sites of a kernel that has no zones, taken from its debug information.
pub(in crate::sim) struct InstructionSites {
    /// Each instruction has its line's site, and its place in [`DOINGS`].
    instructions: Vec<(u32, u8)>,
    /// Each site has its line's site for each of [`DOINGS`].
    for_doing: Vec<[u32; DOINGS.len()]>,
}

impl InstructionSites {
    fn new(thread: &Thread, mapped: &MappedThread, by_line: &[u32]) -> Self {
        let doings = thread.image.code.instructions.iter().map(doing);
        let mut for_doing = Vec::new();
        for line in mapped.sites.chunk_by(|a, b| a.line == b.line) {
            let site = |kind| line.iter().position(|site| site.kind == kind).unwrap_or(0);
            let sites = DOINGS.map(|kind| (for_doing.len() + site(kind)) as u32);
            for_doing.extend(line.iter().map(|_| sites));
        }
        let instructions = sites_by_instruction(thread, by_line).into_iter().zip(doings).collect();
        Self { instructions, for_doing }
    }

    /// The site of an instruction that is reached from the site `current`.
    #[inline(always)]
    pub fn at(&self, pc: u32, current: u32) -> u32 {
        let (site, doing) = self.instructions[pc as usize];
        let site = if site == CALLER { current } else { site };
        self.for_doing.get(site as usize).map_or(site, |sites| sites[usize::from(doing)])
    }
}

fn doing(instruction: &Instruction) -> u8 {
    let kind =
        match Call::from_code(instruction.imm & 0xFF).filter(|_| instruction.op == Opcode::Call) {
            Some(Call::Reserve) => SiteKind::CbReserve,
            Some(Call::Wait) => SiteKind::CbWait,
            Some(Call::Barrier | Call::SemaphoreWait) => SiteKind::NocWait,
            _ => SiteKind::Work,
        };
    DOINGS.iter().position(|&other| other == kind).unwrap_or(0) as u8
}

impl<'a> SiteTable<'a> {
    fn new(thread: &'a Thread, lanes: &Lanes) -> Option<Self> {
        let (map, mapped) =
            thread.source.mapped().filter(|(map, _)| map.probes == Some(ProbeKind::Exact))?;
        let last_line = mapped.sites.iter().map(|site| site.cpp_lines.last).max().unwrap_or(0);
        let last_line = last_line.min(thread.source.text.len() as u32);
        let by_line = sites_by_line(mapped, map.mode == Mode::Signposts, last_line);
        let has_zones = thread.source.has_free_zones() || map.mode == Mode::Signposts;
        let mark = |instruction: &Instruction| {
            let (line, ends) = instruction.mark()?;
            let site = by_line.get(line as usize).copied().filter(|&site| site != NO_SITE)?;
            Some(if ends { NO_SITE } else { site })
        };
        let single = map.buffers.iter().filter(|it| it.block_count == 1 && !it.added_by_compiler);
        Some(Self {
            mapped,
            single_blocks: single.map(|buffer| buffer.index).collect(),
            by_instruction: (!has_zones).then(|| InstructionSites::new(thread, mapped, &by_line)),
            marks: thread.image.code.instructions.iter().map(mark).collect(),
            lanes: mapped.sites.iter().map(|site| lanes.of((mapped.role, site.line))).collect(),
        })
    }
}

fn sites_by_instruction(Thread { image, .. }: &Thread, by_line: &[u32]) -> Vec<u32> {
    let site_of = |line: &u32| by_line.get(*line as usize).copied().filter(|&site| site != NO_SITE);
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
    sites.into_iter().map(|site| site.unwrap_or(CALLER)).collect()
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
