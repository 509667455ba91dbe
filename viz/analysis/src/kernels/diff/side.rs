//! One run, boiled down to what can be compared.

use std::collections::BTreeMap;

use foldhash::HashMap;
use indexmap::IndexMap;
use itertools::Itertools;
use ttl_chip::Cycles;

use crate::Result;
use crate::kernels::coverage::LaunchKey;
use crate::kernels::device_log::ChipInfo;
use crate::kernels::launches::dispatch_order;
use crate::kernels::lines::{self, LinesReport, script_of};
use crate::kernels::logs::{Detail, Logs, Origin};
use crate::kernels::operations::{Signature, Signatures};
use crate::kernels::signposts::{Signpost, SignpostsReport};
use crate::noc::trace::TraceName;
use crate::track::Processor;
use crate::warning::{Warning, WarningKind};

pub(crate) struct Side {
    pub folder: String,
    pub has_records: bool,
    pub(super) operations: Vec<LaunchGroup>,
    pub signposts: Vec<Signpost>,
    pub origin: Origin,
    chip: ChipInfo,
    warnings: Vec<Warning>,
}

/// The launches that have one signature.
#[derive(Clone, Default)]
pub(super) struct LaunchGroup {
    pub signature: Signature,
    /// The name is the program's or tt-metal's, and not made up from the log.
    pub is_named: bool,
    /// The name is only a position in the run.
    numbered: bool,
    pub launches: u64,
    /// The numbers that the viewer calls them by, the least first.
    pub numbers: Vec<usize>,
    /// That of the first launch that has one, as a sentence.
    pub verdict: Option<String>,
    pub cycles: Mean,
    pub threads: Vec<Thread>,
}

#[derive(Clone)]
pub(super) struct Thread {
    pub processor: Processor,
    pub kernel: Option<String>,
    pub cycles: Mean,
    pub complete: bool,
    pub lines: Vec<SourceLine>,
    profiled_launches: u64,
}

#[derive(Clone)]
pub(super) struct SourceLine {
    pub number: u32,
    pub source: Option<String>,
    /// These are of the average launch, on the average node.
    pub cycles: f64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Mean {
    sum: f64,
    count: u64,
}

impl Mean {
    fn add(&mut self, cycles: Cycles) {
        self.sum += cycles.0 as f64;
        self.count += 1;
    }

    pub fn mean(self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / self.count as f64)
    }

    pub fn total(self) -> Option<f64> {
        (self.count > 0).then_some(self.sum)
    }
}

/// The kernel zones of one launch.
#[derive(Default)]
struct Kernels {
    longest: BTreeMap<Processor, Cycles>,
    count: u64,
}

impl Side {
    pub fn read(logs: &Logs) -> Result<Self> {
        let mut launches: BTreeMap<LaunchKey, Kernels> = BTreeMap::new();
        let scan = logs.scan(Detail::Frames, |run| {
            if let Some(kernel) = run.kernel {
                let kernels = launches.entry(LaunchKey::of(run)).or_default();
                kernels.count += 1;
                let longest = kernels.longest.entry(run.track.processor).or_default();
                *longest = kernel.duration.max(*longest);
            }
        })?;
        let (lines, signposts) = (lines_with_text(logs)?, SignpostsReport::new(logs)?);
        let programs: HashMap<LaunchKey, &lines::Program> =
            lines.programs.iter().map(|p| (p.key, p)).collect();
        for key in programs.keys() {
            launches.entry(*key).or_default();
        }
        if launches.is_empty() && signposts.zones.is_empty() {
            return Err(logs.lacks("kernel times, lines or signposts to compare"));
        }

        let traced = logs.traces().iter().map(|path| TraceName::of(path));
        let op_names: HashMap<u64, String> =
            traced.filter_map(|n| n.run_host_id.zip(n.op_name)).collect();
        let mut operations: IndexMap<Signature, LaunchGroup> = IndexMap::new();
        let (mut signatures, mut unnamed) = (Signatures::new(&logs.folder), 0);
        let order = dispatch_order(logs, launches.keys().copied());
        for (key, kernels) in launches {
            let program = programs.get(&key).copied();
            let (signature, is_named, numbered) = match (key, program) {
                (LaunchKey::Record(record), _) => {
                    (signatures.of(&logs.launches[record]), true, false)
                }
                (_, Some(program)) => (Signature::of_unrecorded(program), false, false),
                (LaunchKey::Logged(id, _), None) => {
                    let known = op_names.get(&id.run_host_id);
                    unnamed += u64::from(known.is_none());
                    let name = known.cloned().unwrap_or_else(|| format!("launch #{unnamed}"));
                    // Such a log tells the launches of one name apart by their kernels' number alone.
                    let signature = Signature { name, code: kernels.count, ..Signature::default() };
                    (signature, known.is_some(), known.is_none())
                }
            };
            let operation =
                operations.entry(signature).or_insert_with_key(|signature| LaunchGroup {
                    signature: signature.clone(),
                    is_named,
                    numbered,
                    ..Default::default()
                });
            operation.add(&kernels.longest, program);
            operation.numbers.push(1 + order.partition_point(|other| *other < key));
        }
        let faults = signposts
            .warnings
            .into_iter()
            .filter(|warning| warning.kind != WarningKind::NoSignposts);
        let mut warnings = scan.warnings;
        for warning in faults {
            warnings.retain(|known| known.kind != warning.kind);
            warnings.push(warning);
        }
        Ok(Self {
            folder: logs.folder.display().to_string(),
            has_records: !logs.launches.is_empty(),
            operations: operations.into_values().collect(),
            signposts: signposts.zones,
            origin: logs.origin(),
            chip: logs.chip_info(),
            warnings,
        })
    }

    pub fn has_lines(&self) -> bool {
        let mut threads = self.operations.iter().flat_map(|operation| &operation.threads);
        threads.any(|thread| !thread.lines.is_empty())
    }

    pub fn launches(&self) -> u64 {
        self.operations.iter().map(|operation| operation.launches).sum()
    }

    pub fn total(&self) -> Option<f64> {
        self.operations.iter().filter_map(|its| its.cycles.total()).reduce(|a, b| a + b)
    }

    /// Warns when launches that have no names cannot be trusted to line up.
    fn misalignment(sides: [&Self; 2]) -> Option<Warning> {
        let [before, after] =
            sides.map(|side| side.operations.iter().filter(|op| op.numbered).count());
        (before != after && before.min(after) > 0).then(|| {
            let message = format!(
                "launches without names are compared in dispatch order, but there are {before} \
                 before and {after} after"
            );
            Warning::new(WarningKind::LaunchCount, message)
        })
    }

    /// `other_probes` says whether an operation that both have was profiled in another way.
    pub fn warnings([before, after]: [&Self; 2], other_probes: bool) -> Vec<Warning> {
        let labelled =
            [("before", before), ("after", after)].into_iter().flat_map(|(label, side)| {
                side.warnings
                    .iter()
                    .map(move |w| Warning::new(w.kind, format!("{label}: {}", w.message)))
            });
        let chip = |side: &Self| {
            let card = side
                .chip
                .floor_plan()
                .map(|it| (it.worker_grid().node_count(), it.peak_dram_gb_per_s));
            (side.chip.arch_name.clone(), side.chip.clock_mhz, card)
        };
        let modelled = |side: &Self| side.origin == Origin::Modelled;
        let differences = [
            (
                other_probes,
                WarningKind::DifferentProbes,
                "the runs used different probes, whose cost is a part of kernel times; pass both the same --probes",
            ),
            (
                chip(before) != chip(after),
                WarningKind::DifferentChips,
                "the runs are of different chips or clocks, and are compared in cycles",
            ),
            (
                modelled(before) != modelled(after),
                WarningKind::DifferentOrigins,
                "one run is modelled and the other is not",
            ),
            (
                [before, after].iter().any(|side| side.origin == Origin::Simulated),
                WarningKind::Simulated,
                "a simulator's cycles mean nothing, and neither do these changes",
            ),
        ];
        let differences = differences.into_iter().filter(|difference| difference.0);
        let labelled = labelled.chain(Self::misalignment([before, after]));
        labelled.chain(differences.map(|(_, kind, message)| Warning::new(kind, message))).collect()
    }
}

/// Without a site map the text comes from a copy of the program in the logs folder, if there is one.
fn lines_with_text(logs: &Logs) -> Result<LinesReport> {
    let report = LinesReport::new(logs, None)?;
    let unmapped = report.programs.iter().filter(|_| logs.launches.is_empty());
    match unmapped.map(|program| script_of(program, logs)).all_equal_value() {
        Ok(Some(script)) => LinesReport::new(logs, Some(&script)),
        _ => Ok(report),
    }
}

impl LaunchGroup {
    fn add(&mut self, riscs: &BTreeMap<Processor, Cycles>, program: Option<&lines::Program>) {
        self.launches += 1;
        if self.verdict.is_none() {
            self.verdict = program.and_then(|its| Some(its.headline(its.verdict.as_ref()?)));
        }
        if let Some(longest) = riscs.values().max().copied().or(program.map(|p| p.duration)) {
            self.cycles.add(longest);
        }
        for (&processor, &cycles) in riscs {
            // A compute RISC may end before its unit does, and its lines hold the unit's time too.
            let mut profiled = program.iter().flat_map(|program| &program.threads);
            let lines = profiled.find(|thread| thread.thread == processor);
            let lines = lines.map(|thread| Cycles(thread.cycles.0 / thread.nodes.max(1)));
            self.thread(processor).cycles.add(cycles.max(lines.unwrap_or_default()));
        }
        for profiled in program.iter().flat_map(|program| &program.threads) {
            self.thread(profiled.thread).add_lines(profiled);
        }
    }

    fn thread(&mut self, processor: Processor) -> &mut Thread {
        let known = self.threads.binary_search_by_key(&processor, |thread| thread.processor);
        let position = known.unwrap_or_else(|position| {
            let (kernel, cycles, lines) = Default::default();
            self.threads.insert(
                position,
                Thread { processor, kernel, cycles, complete: true, lines, profiled_launches: 0 },
            );
            position
        });
        &mut self.threads[position]
    }
}

impl Thread {
    fn add_lines(&mut self, profiled: &lines::Thread) {
        self.kernel = Some(profiled.kernel.clone());
        self.complete &= profiled.complete;
        self.profiled_launches += 1;
        let weight = 1.0 / self.profiled_launches as f64;
        self.lines.iter_mut().for_each(|line| line.cycles *= 1.0 - weight);
        for line in &profiled.lines {
            let known = self.lines.binary_search_by_key(&line.line, |known| known.number);
            let position = known.unwrap_or_else(|position| {
                self.lines.insert(
                    position,
                    SourceLine { number: line.line, source: line.source.clone(), cycles: 0.0 },
                );
                position
            });
            self.lines[position].cycles +=
                weight * line.comparable_cycles().0 as f64 / profiled.nodes.max(1) as f64;
        }
    }
}
