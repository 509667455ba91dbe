//! `ttl-trace lines`: cycles per source line and RISC, and what limits each launch.

mod advice;
mod annotated;
mod collect;
mod compute;
mod costs;
mod dram_model;
mod expected_error;
mod facts;
mod line_cost;
mod line_site;
mod node_map;
mod nodes;
mod savings;
mod shown_lines;
mod stalls;
mod tables;
mod tensors;
mod text;
mod thread;
mod unprobed;
mod verdict;
mod verdict_text;

use std::path::Path;

use serde::Serialize;
use ts_rs::TS;
use ttl_chip::{Bytes, Cycles};
use ttl_formats::limit::Limit;
use ttl_formats::site_map::{Mode, ProbeKind, SiteKind, SiteMap, SourceFile, Work};

pub use self::advice::Advice;
pub(crate) use self::annotated::script_of;
pub use self::annotated::{Annotated, Listing, SourceRow};
use self::collect::{Collected, LaunchTotals};
pub use self::compute::ComputeLine;
pub use self::costs::{Stall, StallCause, Units};
use self::dram_model::DramModel;
pub use self::expected_error::ExpectedError;
use self::facts::Facts;
pub(crate) use self::facts::ROUND_TRIP;
pub(crate) use self::line_site::LineSite;
pub use self::node_map::{Measure, NodeMap};
pub use self::nodes::{NodeTime, Nodes};
pub use self::tensors::{TensorMemory, TensorTraffic};
pub use self::verdict::{Bound, Dram, HotLine, Math, Resource, Verdict};
use super::coverage::LaunchKey;
use super::operations::{self, LaunchSignatures, Operation};
use super::probes::Probes;
use crate::input::{self, Progress};
use crate::kernels::device_log::ChipInfo;
use crate::kernels::logs::{Logs, Origin};
use crate::track::Processor;
use crate::warning::{Warning, WarningKind};
use crate::{Error, Result};

#[derive(Debug, Serialize, TS)]
pub struct LinesReport {
    pub origin: Origin,
    #[serde(flatten)]
    pub chip: ChipInfo,
    /// One a launch that has line figures, in dispatch order.
    pub programs: Vec<Program>,
    /// The same launches by operation, shapes and code. The one with the most time is first.
    pub operations: Vec<Operation>,
    pub warnings: Vec<Warning>,
    /// Whether the text has a table for each RISC, in place of one for each thread.
    #[serde(skip)]
    pub by_risc: bool,
    #[serde(skip)]
    pub(super) signatures: LaunchSignatures,
}

#[derive(Debug, Serialize, TS)]
pub struct Program {
    pub name: String,
    /// pytest's name for the test that made the launch.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(skip)]
    pub test: Option<String>,
    pub run_host_ids: Vec<u64>,
    /// The longest kernel on any node, probes included.
    pub duration: Cycles,
    /// The same without the probes: inferred, unless they cost nothing.
    pub unprobed_duration: Option<Cycles>,
    /// Whether the lines' savings and stalls are inferred from probes, and not the emulator's.
    pub savings_inferred: bool,
    pub probes: Option<Probes>,
    pub verdict: Option<Verdict>,
    /// This is the error of `duration`, if that is modelled.
    pub expected_error: Option<ExpectedError>,
    pub nodes: Nodes,
    /// NoC events were recorded too, at a cost that stays in the lines that cause them.
    pub noc_traced: bool,
    /// `ttnn` functions that ran on the host before this launch, and were not profiled.
    pub host_ops: Vec<String>,
    pub threads: Vec<Thread>,
    /// The lines of the three compute RISCs together.
    pub compute: Vec<ComputeLine>,
    pub tensors: Vec<TensorTraffic>,
    /// What the savings are shares of.
    #[serde(skip)]
    time: Cycles,
    /// What the figures take for granted about the card, as sentences.
    #[serde(skip)]
    assumptions: Vec<&'static str>,
    #[serde(skip)]
    pub(super) key: LaunchKey,
}

/// One RISC's time, summed over nodes, without the probes' cost.
#[derive(Debug, Serialize, TS)]
pub struct Thread {
    pub thread: Processor,
    /// The Python function.
    pub kernel: String,
    pub file: Option<String>,
    pub nodes: u64,
    pub cycles: Cycles,
    /// False if the lines' figures are lower bounds.
    pub complete: bool,
    /// The nodes whose marker buffer overflowed.
    pub overflowed: Vec<crate::track::Place>,
    /// With the two waits, this makes up `cycles`, or what was recorded of them.
    pub work: Cycles,
    pub buffer_wait: Cycles,
    /// The part of `buffer_wait` that is inferred: see [`nodes`].
    pub inferred_buffer_wait: Cycles,
    /// `None` where nothing tells waits for the NoC from work, which then includes them.
    pub noc_wait: Option<Cycles>,
    /// What lies outside every line: loop control and the like, and whatever was not recorded.
    pub other: Cycles,
    pub lines: Vec<Line>,
    /// Statements that have no figures.
    pub silent_lines: Vec<SilentLine>,
    #[serde(skip)]
    observed: Option<ttl_formats::counters::Observed>,
    /// The source lines to show, with their numbers.
    #[serde(skip)]
    listing: std::sync::Arc<[(u32, String)]>,
}

#[derive(Debug, Serialize, TS)]
pub struct Line {
    pub line: u32,
    pub source: Option<String>,
    /// Executions of the Python line.
    pub count: Option<u64>,
    pub cycles: Cycles,
    /// These two make up `cycles`.
    pub own_cycles: Cycles,
    pub stall_cycles: Cycles,
    pub stalls: Vec<Stall>,
    /// This is the work of this RISC's unit. Only the emulator sees it.
    pub units: Option<Units>,
    /// How much sooner the launch would end if the line, on all RISCs and nodes, were free.
    pub saving_cycles: Cycles,
    /// These two are of one execution. For a line in several pieces they are bounds, and
    /// `exact_range` is false.
    pub min: Option<Cycles>,
    pub max: Option<Cycles>,
    pub exact_range: bool,
    /// False if the line costs less than the probes can tell from nothing.
    pub resolved: bool,
    pub parts: Vec<Part>,
    #[serde(skip)]
    moved: Vec<tensors::Moved>,
    /// This is known if the RISC ran longest on the slowest node.
    #[serde(skip)]
    own_on_slowest: Option<Cycles>,
}

/// The sites of a line that are of one kind and concern one buffer.
#[derive(Debug, Serialize, TS)]
pub struct Part {
    pub kind: SiteKind,
    pub implicit: bool,
    /// A NoC wait that is a send or a receive on a pipe, and not a barrier.
    pub pipe: bool,
    pub buffer: Option<String>,
    /// Entries into the sites.
    pub count: Option<u64>,
    pub cycles: Cycles,
    pub min: Option<Cycles>,
    pub max: Option<Cycles>,
    /// If it waits on a buffer, these lines end the wait.
    pub other_end: Vec<OtherEnd>,
    /// This is the work of all entries together, if they were counted.
    #[serde(skip)]
    work: Work,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
pub struct OtherEnd {
    pub kernel: String,
    pub line: u32,
}

#[derive(Debug, Serialize, TS)]
pub struct SilentLine {
    pub line: u32,
    pub reason: String,
}

impl Line {
    /// The time that a compute RISC stalls here because another line waits for a buffer.
    pub(super) fn inherited_stall(&self) -> Cycles {
        let stalls = self.stalls.iter().filter(|stall| stall.is_on_buffer());
        let waits = self.parts.iter().filter(|part| line_site::waits_for_buffer(part.kind));
        let stalled: Cycles = stalls.map(|stall| stall.cycles).sum();
        stalled.saturating_sub(waits.map(|part| part.cycles).sum())
    }

    /// Its cycles without the stalls that show on another line, or on another compute RISC. Those
    /// trade places when a wait goes away, though the line is as it was.
    pub(super) fn comparable_cycles(&self) -> Cycles {
        let on_units = self.stalls.iter().filter(|it| !it.is_on_buffer() && !it.is_on_noc());
        let on_units: Cycles = on_units.map(|stall| stall.cycles).sum();
        self.cycles.saturating_sub(self.inherited_stall() + on_units)
    }

    pub fn mean(&self) -> Option<Cycles> {
        let count = self.count.filter(|&count| count > 0)?;
        Some(Cycles((self.cycles.0 as f64 / count as f64).round() as u64))
    }
}

impl LinesReport {
    /// `source` gives the text for kernels that have no site map, such as TT-Lang's own.
    pub fn new(logs: &Logs, source: Option<&Path>) -> Result<Self> {
        let source = source.map(read_source).transpose()?;
        let maps = logs.site_maps.of_all(&logs.launches)?;
        let Collected { launches, scan, runs } = collect::collect(logs, &maps, source.as_ref())?;
        let mut warnings = scan.warnings;
        let has_own = launches.iter().any(|(key, _)| matches!(key, LaunchKey::Record(_)));
        let traced = has_own.then(|| super::summary::traced_dram_bytes(logs)).transpose()?;
        let chip = logs.chip_info();
        let mut builder = Builder {
            logs,
            chip: &chip,
            source: source.as_ref(),
            lost_rows: scan.lost_rows,
            best_layout: DramModel::of_chip(&chip),
            listings: thread::Listings::default(),
        };
        let mut programs = Vec::new();
        for (key, totals) in launches {
            let record = if let LaunchKey::Record(record) = key { Some(record) } else { None };
            let map = record.and_then(|record| maps[record].as_deref());
            let traced = record.and_then(|record| traced.as_ref()?.get(&record));
            let program = builder.program(key, totals, map, traced.copied().flatten());
            programs.push(Program { noc_traced: traced.is_some(), ..program });
        }
        warnings.extend(logs.races());
        warnings.extend(source_warnings(&programs, source.as_ref()));
        if programs.is_empty() && warnings.iter().all(|warning| warning.kind != WarningKind::NoData)
        {
            let wanted = maps.iter().flatten().any(|map| map.mode == Mode::Lines);
            let message = "no line was profiled; run a TT-Lang program with `ttlc --auto-profile` \
                or TTLANG_AUTO_PROFILE=1, or see the zones that are here with `ttl-trace zones`";
            let none = || Warning::new(WarningKind::NoLines, message);
            warnings.push(if runs == 0 && (wanted || maps.is_empty()) {
                logs.nothing_recorded()
            } else {
                none()
            });
        }
        let (operations, signatures) = operations::of_programs(logs, &programs);
        let origin = logs.origin();
        Ok(Self { origin, chip, programs, operations, warnings, by_risc: false, signatures })
    }
}

fn read_source(path: &Path) -> Result<SourceFile> {
    let stream = input::open(path, &Progress::default())?;
    let text = Limit::SMALL_FILE.read(stream).map_err(Error::reading(path))?;
    Ok(SourceFile {
        path: path.display().to_string(),
        text: String::from_utf8_lossy(&text).into_owned(),
    })
}

/// Says when the text is missing, or is plainly not that of the kernels.
fn source_warnings(programs: &[Program], source: Option<&SourceFile>) -> Option<Warning> {
    let threads = || programs.iter().flat_map(|program| &program.threads);
    let lacks_text = |thread: &&Thread| thread.lines.iter().any(|line| line.source.is_none());
    let thread = threads().find(lacks_text)?;
    Some(match source {
        None => Warning::new(
            WarningKind::NoSource,
            "the log holds no source text; pass it with --source FILE",
        ),
        Some(source) => {
            let message = format!(
                "{} has no `def {}` with the lines that the log names",
                source.path, thread.kernel
            );
            Warning::new(WarningKind::SourceMismatch, message)
        }
    })
}

struct Builder<'a> {
    logs: &'a Logs,
    chip: &'a ChipInfo,
    source: Option<&'a SourceFile>,
    lost_rows: bool,
    best_layout: Option<DramModel>,
    listings: thread::Listings,
}

impl Builder<'_> {
    fn program(
        &mut self,
        key: LaunchKey,
        mut totals: LaunchTotals,
        map: Option<&SiteMap>,
        traced_dram: Option<Bytes>,
    ) -> Program {
        let (name, run_host_ids, host_ops) = match key {
            LaunchKey::Record(record) => {
                let launch = &self.logs.launches[record];
                (launch.operation.clone(), launch.run_host_ids.clone(), launch.host_ops.clone())
            }
            LaunchKey::Logged(id, 0) => (format!("launch {id}"), vec![id.run_host_id], Vec::new()),
            LaunchKey::Logged(id, chip) => {
                (format!("launch {id} on chip {chip}"), vec![id.run_host_id], Vec::new())
            }
        };
        let loads = nodes::NodeLoads::new(std::mem::take(&mut totals.loads));
        totals.threads.sort_by_key(|thread| thread.processor);
        stalls::split(&mut totals.threads, &totals.insights);
        let mut threads: Vec<Thread> = (totals.threads.iter())
            .filter(|thread| !thread.kernel.is_empty())
            .map(|totals| {
                let mut thread =
                    thread::build(totals, &loads, map, self.source, &mut self.listings);
                thread.complete &= !self.lost_rows;
                thread
            })
            .collect();
        let nodes = loads.describe(map.is_some());
        let record = match key {
            LaunchKey::Record(record) => Some(&self.logs.launches[record]),
            LaunchKey::Logged(..) => None,
        };
        let listed = record.map_or(&[][..], |launch| &launch.tensors);
        let tensors = tensors::traffic((listed, nodes.chips), &threads, &totals.insights);
        let probes = totals.probes.finish();
        let is_free = probes.as_ref().is_some_and(|it| it.kind == Some(ProbeKind::Exact));
        let own_layout = DramModel::new(self.chip, &loads.movers());
        let unprobed = unprobed::duration(&loads, &threads, own_layout, is_free);
        let facts = Facts {
            threads: &[],
            compute: &[],
            loads: &loads,
            nodes: &nodes,
            map,
            chip: self.chip,
            traced_dram,
            tensors: &tensors,
            time: unprobed
                .filter(|&(_, as_lines)| as_lines)
                .map_or(loads.duration(), |(time, _)| time),
            own_layout,
            best_layout: self.best_layout,
            busiest_bank: totals
                .insights
                .iter()
                .map(|it| it.busiest_bank)
                .max_by_key(|[a, b]| *a + *b),
            second_blocks: totals.insights.iter().filter_map(|it| it.second_blocks).min(),
        };
        let (savings, followed) =
            savings::of(&Facts { threads: &threads, ..facts }, &totals.insights);
        for thread in &mut threads {
            for line in &mut thread.lines {
                let saving = savings.get(&(thread.kernel.clone(), line.line));
                line.saving_cycles = saving.copied().unwrap_or_default();
            }
        }
        let (compute, time) = (compute::lines(&threads), facts.time);
        let verdict = Facts { threads: &threads, compute: &compute, ..facts }.verdict();
        let keeps_time = self.logs.origin() != Origin::Simulated;
        Program {
            name,
            test: record.and_then(|launch| launch.test.clone()),
            run_host_ids,
            duration: loads.duration(),
            unprobed_duration: unprobed.map(|(time, _)| time).filter(|_| keeps_time),
            savings_inferred: !followed,
            time,
            probes,
            expected_error: (verdict.as_ref().filter(|_| self.logs.origin() == Origin::Modelled))
                .map(ExpectedError::of),
            verdict: verdict.filter(|_| keeps_time),
            compute,
            tensors,
            nodes,
            noc_traced: false,
            host_ops,
            threads,
            assumptions: self.assumptions(key),
            key,
        }
    }

    fn assumptions(&self, key: LaunchKey) -> Vec<&'static str> {
        let (LaunchKey::Record(record), Origin::Measured) = (key, self.logs.origin()) else {
            return Vec::new();
        };
        let clock = "Seconds and GB/s assume the chip's nominal clock, since only tt-metal's \
            device profiler records the real one.";
        let positions = "It is not known which nodes of the card are fused off, so NoC positions \
            are those of a whole chip.";
        let positions = self.logs.launches[record].assumes_positions().then_some(positions);
        self.logs.device_log.is_none().then_some(clock).into_iter().chain(positions).collect()
    }
}
