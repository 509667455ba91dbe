//! One launch's line report, laid out along its source: what the viewer shows.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::Serialize;
use ts_rs::TS;
use ttl_chip::Cycles;
use ttl_formats::inside;
use ttl_formats::launch::Launch;
use ttl_formats::race::{Race, Touch};
use ttl_formats::site_map::{self, SiteKind, SiteMap};

use super::line_cost::{Costs, LineCost};
use super::text::NO_ADVICE;
use super::{Line, LinesReport, OtherEnd, Program, TensorTraffic, Thread, Verdict};
use crate::Result;
use crate::kernels::device_log::ChipInfo;
use crate::kernels::logs::Logs;
use crate::text::{percent, thousands};
use crate::track::Processor;
use crate::warning::{Warning, WarningKind};

/// The limit is for all threads together. Where there are more, the costliest are kept.
const MOST_ROWS: usize = 3000;
const MOST_TENSORS: usize = 500;
const LONGEST_ROW: usize = 300;
const LARGEST_SCRIPT: u64 = 1 << 20;

#[derive(Debug, Default, Serialize, TS)]
pub struct Annotated {
    /// The verdict as a sentence, and what it rests on, each with its label.
    pub headline: Option<String>,
    pub findings: Vec<(&'static str, String)>,
    pub verdict: Option<Verdict>,
    /// What stands in place of advice, where a verdict has none.
    no_advice: Option<&'static str>,
    /// The tensors and the grid, which tell the launches of one name apart.
    arguments: Option<String>,
    /// Whether savings and stalls are inferred from probes, and not the emulator's.
    pub savings_inferred: bool,
    tensors: Vec<TensorRow>,
    races: Vec<RaceLines>,
    /// How the figures were taken.
    pub notes: Vec<String>,
    /// Without line figures these still hold the source, if there is a site map.
    pub listings: Vec<Listing>,
    /// What the lines were measured over. Under counters the kernel zone is longer, since it
    /// also holds their set-up.
    pub cycles: Option<Cycles>,
    micros: Option<f64>,
    /// Inferred, where the probes cost anything.
    unprobed_cycles: Option<Cycles>,
    nodes: u64,
    chips: u64,
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Serialize, TS)]
struct TensorRow {
    traffic: TensorTraffic,
    /// How many times what is needed is read, and written, where that is more than once.
    repeats: [Option<f64>; 2],
}

#[derive(Debug, Serialize, TS)]
struct RaceLines {
    /// The warning.
    message: String,
    tensor: Option<String>,
    write: OtherEnd,
    other: OtherEnd,
    other_writes: bool,
}

/// One thread's function.
#[derive(Debug, Serialize, TS)]
pub struct Listing {
    pub kernel: String,
    pub file: Option<String>,
    /// Its position in the site map, if C++ was generated for it.
    pub generated: Option<usize>,
    /// Those that have figures.
    pub riscs: Vec<RiscSplit>,
    pub rows: Vec<SourceRow>,
}

/// Percentages are of the time whose use is known, as in the text's thread summary.
#[derive(Debug, Serialize, TS)]
pub struct RiscSplit {
    pub risc: Processor,
    /// Summed over nodes.
    pub cycles: Cycles,
    pub nodes: u64,
    pub complete: bool,
    pub work_percent: Option<f64>,
    pub buffer_wait_percent: Option<f64>,
    /// The part of the wait that is inferred, and so lies in lines that look like work.
    pub inferred_percent: Option<f64>,
    pub noc_wait_percent: Option<f64>,
    /// What lies outside every line.
    pub other: Cycles,
}

#[derive(Debug, Serialize, TS)]
pub struct SourceRow {
    pub number: u32,
    pub text: Option<String>,
    /// Why a statement has no figures.
    pub silence: Option<String>,
    /// The signposts that open here.
    pub signposts: Vec<String>,
    pub cost: Option<LineCost>,
    /// They are in the order of [`Listing::riscs`].
    pub heat: Vec<Option<Heat>>,
}

#[derive(Debug, Serialize, TS)]
pub struct Heat {
    /// This is a share of the RISC's time.
    pub percent: Option<f64>,
    pub mean: Option<Cycles>,
    pub figures: Line,
}

impl Annotated {
    /// Annotates the first launch in `logs`. Without a site map, the text comes from a script in
    /// the logs folder that defines the launch's threads.
    pub fn new(logs: &Logs) -> Result<Self> {
        let map = logs.launches.first().map(|l| logs.site_maps.of(l)).transpose()?.flatten();
        let mut report = LinesReport::new(logs, None)?;
        let unmapped = report.programs.first().filter(|_| map.is_none());
        let script = unmapped.and_then(|program| script_of(program, logs));
        if script.is_some() {
            report = LinesReport::new(logs, script.as_deref())?;
        }
        let mut annotated = Self { warnings: report.warnings, ..Self::default() };
        annotated.warnings.retain(|warning| warning.kind != WarningKind::NoLines);
        for warning in annotated.warnings.iter_mut().filter(|w| w.kind == WarningKind::NoSource) {
            warning.message = "the log holds no source text; copy the program into the logs \
                folder to see its lines"
                .to_owned();
        }
        let mut program = report.programs.into_iter().next();
        if let Some(program) = &program {
            annotated.describe(program, &report.chip);
        }
        annotated.listings = listings(program.as_mut(), map.as_deref());
        if let Some(Program { verdict, tensors, .. }) = program {
            let row = |traffic: TensorTraffic| TensorRow { repeats: traffic.repeats(), traffic };
            annotated.tensors = tensors.into_iter().take(MOST_TENSORS).map(row).collect();
            annotated.verdict = verdict;
        }
        annotated.arguments = report.operations.first().and_then(|it| it.describe_arguments());
        if let Some(launch) = logs.launches.first() {
            let races = launch.races.iter().take(MOST_TENSORS);
            annotated.races = races.map(|race| RaceLines::new(race, launch)).collect();
        }
        annotated.shorten();
        Ok(annotated)
    }

    fn describe(&mut self, program: &Program, chip: &ChipInfo) {
        if let Some(verdict) = &program.verdict {
            self.headline = Some(program.headline(verdict));
            self.findings = program.findings(verdict, chip);
            self.no_advice = verdict.advice.is_empty().then_some(NO_ADVICE);
        }
        (self.notes, self.savings_inferred) = (program.notes(true), program.savings_inferred);
        (self.cycles, self.micros) = (Some(program.duration), chip.microseconds(program.duration));
        self.unprobed_cycles = program.unprobed_duration.filter(|&it| it != program.duration);
        (self.nodes, self.chips) = (program.nodes.count, program.nodes.chips);
    }

    fn shorten(&mut self) {
        let most = MOST_ROWS / self.listings.len().max(1);
        for listing in self.listings.iter_mut().filter(|listing| listing.rows.len() > most) {
            let message = format!(
                "`{}` has {} lines, of which the {} costliest are shown; `ttl-trace lines` prints all",
                listing.kernel,
                thousands(listing.rows.len() as u64),
                thousands(most as u64)
            );
            self.warnings.push(Warning::new(WarningKind::LongSource, message));
            let cost = |row: &SourceRow| row.heat.iter().flatten().map(|h| h.figures.cycles).max();
            listing.rows.sort_by_key(|row| std::cmp::Reverse(cost(row)));
            listing.rows.truncate(most);
            listing.rows.sort_by_key(|row| row.number);
        }
    }
}

impl RaceLines {
    fn new(race: &Race, launch: &Launch) -> Self {
        let end = |touch: &Touch| OtherEnd { kernel: touch.thread.clone(), line: touch.line };
        Self {
            message: race.describe(&launch.operation, &launch.tensors),
            tensor: launch.tensors.get(race.tensor).map(|tensor| tensor.name.clone()),
            write: end(&race.touches[0]),
            other: end(&race.touches[1]),
            other_writes: race.touches[1].writes,
        }
    }
}

pub(crate) fn script_of(program: &Program, logs: &Logs) -> Option<PathBuf> {
    let entries = std::fs::read_dir(&logs.folder).ok()?.flatten();
    let names = entries.map(|entry| PathBuf::from(entry.file_name()));
    let scripts = BTreeSet::from_iter(names.filter(|name| name.extension() == Some("py".as_ref())));
    let defines_threads = |path: &PathBuf| {
        let is_small = path.metadata().is_ok_and(|file| file.len() <= LARGEST_SCRIPT);
        let text =
            is_small.then(|| std::fs::read_to_string(path).ok()).flatten().unwrap_or_default();
        program.threads.iter().all(|thread| text.contains(&format!("def {}(", thread.kernel)))
    };
    scripts.iter().filter_map(|name| inside(&logs.folder, name).ok()).find(defines_threads)
}

/// They come in the order of the source.
fn listings(mut program: Option<&mut Program>, map: Option<&SiteMap>) -> Vec<Listing> {
    let mut threads =
        program.as_mut().map(|program| std::mem::take(&mut program.threads)).unwrap_or_default();
    let add = |listing: &mut Listing, riscs: Vec<Thread>| {
        let costs = program.as_ref().map(|program| program.costs(&riscs));
        listing.add(riscs, costs.unwrap_or_default());
    };
    let mut all = Vec::new();
    if let Some(map) = map {
        for (position, mapped) in map.threads.iter().enumerate() {
            let runs_it = |thread: &mut Thread| {
                thread.thread.risc().is_some_and(|risc| mapped.role.riscs().contains(&risc))
            };
            let mut listing = Listing::of_mapped(map, mapped, position);
            add(&mut listing, threads.extract_if(.., runs_it).collect());
            all.push(listing);
        }
    }
    while let Some(first) = threads.first() {
        let (kernel, is_compute) = (first.kernel.clone(), first.thread.is_compute());
        let rows = first.listing.iter().map(|(number, text)| SourceRow::new(*number, Some(text)));
        let mut listing = Listing {
            kernel: kernel.clone(),
            file: first.file.clone(),
            generated: None,
            riscs: Vec::new(),
            rows: rows.collect(),
        };
        let runs_it = |t: &mut Thread| t.kernel == kernel && t.thread.is_compute() == is_compute;
        add(&mut listing, threads.extract_if(.., runs_it).collect());
        all.push(listing);
    }
    all.sort_by_key(|listing| (listing.file.clone(), listing.rows.last().map(|row| row.number)));
    all
}

impl SourceRow {
    fn new(number: u32, text: Option<&str>) -> Self {
        let clip =
            |text: &str| text.trim_end().replace('\t', "    ").chars().take(LONGEST_ROW).collect();
        Self {
            number,
            text: text.map(clip),
            silence: None,
            signposts: Vec::new(),
            cost: None,
            heat: Vec::new(),
        }
    }
}

impl Listing {
    /// The thread's function, and the lines of the helpers that were inlined into it.
    fn of_mapped(map: &SiteMap, thread: &site_map::Thread, position: usize) -> Self {
        let source = &map.sources[thread.source];
        let mut signposts: BTreeMap<u32, BTreeSet<&str>> = BTreeMap::new();
        for site in &thread.sites {
            let name = site.zone.strip_prefix(crate::kernels::zone_site::SIGNPOST_PREFIX);
            let name = name.filter(|_| site.kind == SiteKind::Signpost);
            signposts.entry(site.line).or_default().extend(name);
        }
        let own = super::shown_lines::of(map, thread);
        let is_shown = |number| own.contains(&number) || signposts.contains_key(&number);
        let rows = (1u32..).zip(source.text.lines()).filter(|&(number, _)| is_shown(number));
        let rows = rows.map(|(number, text)| SourceRow {
            signposts: signposts.get(&number).into_iter().flatten().map(|&n| n.into()).collect(),
            ..SourceRow::new(number, Some(text))
        });
        let is_hand_written =
            [".cpp", ".cc", ".hpp", ".h"].iter().any(|e| source.path.ends_with(e));
        Self {
            kernel: thread.name.clone(),
            file: Some(source.path.clone()),
            generated: (!is_hand_written).then_some(position),
            riscs: Vec::new(),
            rows: rows.collect(),
        }
    }

    fn add(&mut self, threads: Vec<Thread>, mut costs: Costs) {
        let mut rows: BTreeMap<u32, SourceRow> =
            self.rows.drain(..).map(|row| (row.number, row)).collect();
        self.riscs = threads.iter().map(RiscSplit::of).collect();
        for (column, thread) in threads.into_iter().enumerate() {
            for silent in thread.silent_lines {
                rows.entry(silent.line).and_modify(|row| row.silence = Some(silent.reason));
            }
            for mut line in thread.lines {
                let text = line.source.take();
                let new_row = || SourceRow::new(line.line, text.as_deref());
                let row = rows.entry(line.line).or_insert_with(new_row);
                row.heat.resize_with(column, || None);
                row.heat.push(Some(Heat {
                    percent: percent(line.cycles, thread.cycles),
                    mean: line.mean(),
                    figures: line,
                }));
            }
        }
        self.rows = rows.into_values().collect();
        for row in self.rows.iter_mut().filter(|row| !row.heat.is_empty()) {
            (row.silence, row.cost) = (None, costs.remove(&row.number));
        }
    }
}

impl RiscSplit {
    fn of(thread: &Thread) -> Self {
        let share = |part| percent(part, thread.accounted());
        Self {
            risc: thread.thread,
            cycles: thread.cycles,
            nodes: thread.nodes,
            complete: thread.complete,
            work_percent: share(thread.work),
            buffer_wait_percent: share(thread.buffer_wait),
            inferred_percent: share(thread.inferred_buffer_wait),
            noc_wait_percent: thread.noc_wait.and_then(share),
            other: thread.other,
        }
    }
}
