//! `ttl-trace diff`: two runs compared in total, and by operation, shape, line and signpost.
//!
//! Each kind of input is boiled down to a [`side::Side`], and each section of the report compares
//! one field of the two. Another kind of input adds a field there and a section here.

mod align;
mod outline;
mod pairing;
mod side;
mod text;

use serde::Serialize;
use ts_rs::TS;

use self::align::{LineMatch, match_lines, pair_by_key};
pub use self::outline::KernelComparison;
use self::pairing::pair_operations;
use self::side::LaunchGroup;
pub(crate) use self::side::Side;
use crate::Result;
use crate::kernels::logs::{Logs, Origin};
use crate::kernels::operations::Signature;
use crate::text::{count, plural};
use crate::track::Processor;
use crate::warning::Warning;

/// Smaller changes are not coloured, and lines that move their thread by less are not listed.
const NOTABLE_PERCENT: f64 = 1.0;

#[derive(Debug, Serialize, TS)]
pub struct DiffReport {
    pub before: ComparedLogs,
    pub after: ComparedLogs,
    pub total: TotalDiff,
    /// One for each operation, shape and version of its code.
    pub operations: Vec<OperationDiff>,
    pub signposts: Vec<SignpostDiff>,
    /// Set by [`DiffReport::apply_gate`].
    pub gate: Option<Gate>,
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Serialize, TS)]
pub struct ComparedLogs {
    pub path: String,
    pub origin: Origin,
}

/// A figure in cycles on both sides. `None` means that the side does not have it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
pub struct Change {
    pub before: Option<f64>,
    pub after: Option<f64>,
    pub change_percent: Option<f64>,
    /// `None` unless the change is large enough to colour.
    pub trend: Option<Trend>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Trend {
    Faster,
    Slower,
}

impl Change {
    fn new(before: Option<f64>, after: Option<f64>) -> Self {
        let both = before.zip(after).filter(|&(before, _)| before > 0.0);
        let change_percent = both.map(|(b, a)| 100.0 * (a - b) / b);
        let notable = change_percent.filter(|percent| percent.abs() >= NOTABLE_PERCENT);
        let trend =
            notable.map(|percent| if percent > 0.0 { Trend::Slower } else { Trend::Faster });
        Self { before, after, change_percent, trend }
    }

    fn difference(&self) -> f64 {
        self.after.unwrap_or(0.0) - self.before.unwrap_or(0.0)
    }
}

/// The sum over all launches, each by its longest kernel.
#[derive(Debug, Serialize, TS)]
pub struct TotalDiff {
    /// The first is before, and the second after.
    pub launches: [u64; 2],
    #[serde(flatten)]
    pub cycles: Change,
}

/// Figures are means over the operation's launches.
#[derive(Debug, Serialize, TS)]
pub struct OperationDiff {
    pub name: String,
    /// The earlier name, if it was another.
    pub renamed_from: Option<String>,
    /// One for each tensor, or none if the logs do not list them.
    pub shapes: Vec<Vec<u64>>,
    /// The earlier shapes, if they were others.
    pub shapes_before: Option<Vec<Vec<u64>>>,
    /// These are the columns and rows, before and after.
    pub grids: [Option<[u32; 2]>; 2],
    /// The first is before, and the second after.
    pub launches: [u64; 2],
    /// The longest kernel on any node.
    #[serde(flatten)]
    pub cycles: Change,
    /// The sum over its launches.
    pub total: Change,
    pub threads: Vec<ThreadDiff>,
    /// What limits its first launch, before and after.
    pub verdicts: [Option<String>; 2],
    /// What the text calls it.
    pub title: String,
    /// The numbers of its launches, before and after.
    #[serde(skip)]
    numbers: [Vec<usize>; 2],
}

#[derive(Debug, Serialize, TS)]
pub struct ThreadDiff {
    pub thread: Processor,
    pub kernel: Option<String>,
    /// The kernel's time on the slowest node.
    #[serde(flatten)]
    pub cycles: Change,
    /// False if the lines' figures are lower bounds on either side.
    pub complete: bool,
    pub lines: Vec<LineDiff>,
}

#[derive(Debug, Serialize, TS)]
pub struct LineDiff {
    pub line_before: Option<u32>,
    pub line_after: Option<u32>,
    pub source: Option<String>,
    /// The earlier text, if the line was edited.
    pub source_before: Option<String>,
    /// These are of the average node.
    #[serde(flatten)]
    pub cycles: Change,
    /// Whether it moved its thread by enough for the text to list it.
    pub listed: bool,
}

#[derive(Debug, Serialize, TS)]
pub struct SignpostDiff {
    pub name: String,
    pub thread: Processor,
    /// Totals over the whole run, without the probes' cost where that is known.
    #[serde(flatten)]
    pub cycles: Change,
    pub complete: bool,
}

#[derive(Debug, Serialize, TS)]
pub struct Gate {
    pub fail_above_percent: f64,
    pub passed: bool,
    pub failures: Vec<String>,
}

impl DiffReport {
    pub fn new(before: &Logs, after: &Logs) -> Result<Self> {
        Ok(Self::of([&Side::read(before)?, &Side::read(after)?]))
    }

    pub(crate) fn of(sides: [&Side; 2]) -> Self {
        let [old, new] = sides;
        let pairs = pair_operations(&old.operations, &new.operations);
        let mut both = pairs.iter().filter_map(|(old, new)| old.zip(*new));
        // A log without launch records does not say which probes it had.
        let is_recorded = old.has_records && new.has_records;
        let other_probes =
            is_recorded && both.any(|(a, b)| a.signature.probes != b.signature.probes);
        let signposts =
            pair_by_key(&old.signposts, &new.signposts, |zone| (&zone.name, zone.thread));
        let signposts = signposts.into_iter().filter_map(|(old, new)| {
            let either = new.or(old)?;
            Some(SignpostDiff {
                name: either.name.clone(),
                thread: either.thread,
                cycles: Change::new(old.map(|z| z.net.0 as f64), new.map(|z| z.net.0 as f64)),
                complete: old.iter().chain(&new).all(|zone| zone.complete),
            })
        });
        let run = |side: &Side| ComparedLogs { path: side.folder.clone(), origin: side.origin };
        Self {
            before: run(old),
            after: run(new),
            total: TotalDiff {
                launches: sides.map(Side::launches),
                cycles: Change::new(old.total(), new.total()),
            },
            operations: pairs.into_iter().filter_map(|(old, new)| compare(old, new)).collect(),
            signposts: signposts.collect(),
            gate: None,
            warnings: Side::warnings(sides, other_probes),
        }
    }

    /// Fails the run if an operation's average launch, or the total, grew by more than `percent`.
    ///
    /// Lines and signposts are no part of it while there are kernel times: when one thread gets
    /// faster, the others' waits grow. A gate with nothing to compare fails.
    pub fn apply_gate(&mut self, percent: f64) {
        let operations = self.operations.iter().map(|op| (op.title.clone(), op.cycles));
        let signposts = self
            .signposts
            .iter()
            .map(|s| (format!("signpost {} on {}", s.name, s.thread), s.cycles));
        let comparable = |(name, cycles): (String, Change)| Some((name, cycles.change_percent?));
        let mut changes: Vec<_> = operations.filter_map(comparable).collect();
        if changes.is_empty() {
            changes.extend(signposts.filter_map(comparable));
        }
        let slower = changes.iter().filter(|(_, change)| *change > percent);
        let mut failures: Vec<String> =
            slower.map(|(name, change)| format!("{name} is {change:.1}% slower")).collect();
        failures.extend(self.total.failure(percent, failures.is_empty()));
        if [&self.before, &self.after].iter().any(|run| run.origin == Origin::Simulated) {
            failures = vec!["a simulator's cycles cannot be compared".to_owned()];
        } else if changes.is_empty() {
            failures.push("the runs have nothing in common to compare".to_owned());
        }
        self.gate =
            Some(Gate { fail_above_percent: percent, passed: failures.is_empty(), failures });
    }

    /// Whether no figure and no line's text tells the runs apart.
    pub(crate) fn is_empty(&self) -> bool {
        let is_same = |change: &Change| change.before == change.after;
        let is_kept = |line: &LineDiff| is_same(&line.cycles) && line.source_before.is_none();
        let mut threads = self.operations.iter().flat_map(|operation| &operation.threads);
        is_same(&self.total.cycles)
            && threads.all(|thread| is_same(&thread.cycles) && thread.lines.iter().all(is_kept))
            && self.signposts.iter().all(|signpost| is_same(&signpost.cycles))
    }
}

impl TotalDiff {
    /// Where an operation has failed, the same number of launches has nothing to add.
    fn failure(&self, percent: f64, is_alone: bool) -> Option<String> {
        let change = self.cycles.change_percent.filter(|&change| change > percent)?;
        let [before, after] = self.launches;
        let launches = (before != after)
            .then(|| format!(", in {} and not {}", plural(after, "launch"), count(before)));
        (is_alone || launches.is_some())
            .then(|| format!("the total is {change:.1}% slower{}", launches.unwrap_or_default()))
    }
}

fn compare(old: Option<&LaunchGroup>, new: Option<&LaunchGroup>) -> Option<OperationDiff> {
    let signatures = [old, new].map(|side| side.map(|operation| &operation.signature));
    let (earlier, latest) = (signatures[0], signatures[1].or(signatures[0])?);
    let shapes = latest.shapes();
    let [old_threads, new_threads] = [old, new].map(|side| side.map_or(&[][..], |op| &op.threads));
    let threads = pair_by_key(old_threads, new_threads, |thread| thread.processor);
    let threads = threads.into_iter().filter_map(|(old, new)| {
        let both = old.zip(new).filter(|(old, new)| !old.lines.is_empty() && !new.lines.is_empty());
        let lines = both.map_or_else(Vec::new, |(old, new)| match_lines(&old.lines, &new.lines));
        Some(ThreadDiff {
            thread: new.or(old)?.processor,
            kernel: new.iter().chain(&old).find_map(|thread| thread.kernel.clone()),
            cycles: Change::new(
                old.and_then(|t| t.cycles.mean()),
                new.and_then(|t| t.cycles.mean()),
            ),
            complete: old.iter().chain(&new).all(|thread| thread.complete),
            lines: compare_lines(lines),
        })
    });
    Some(OperationDiff {
        name: latest.name.clone(),
        renamed_from: earlier.map(|old| old.name.clone()).filter(|old| *old != latest.name),
        shapes_before: earlier
            .map(Signature::shapes)
            .filter(|old| !old.is_empty() && *old != shapes),
        shapes,
        grids: signatures.map(|signature| signature?.grid),
        title: text::title(earlier, latest),
        total: Change::new(
            old.and_then(|op| op.cycles.total()),
            new.and_then(|op| op.cycles.total()),
        ),
        launches: [old, new].map(|side| side.map_or(0, |operation| operation.launches)),
        cycles: Change::new(
            old.and_then(|op| op.cycles.mean()),
            new.and_then(|op| op.cycles.mean()),
        ),
        threads: threads.collect(),
        verdicts: [old, new].map(|side| side?.verdict.clone()),
        numbers: [old, new].map(|side| side.map(|its| its.numbers.clone()).unwrap_or_default()),
    })
}

/// All the lines of one thread.
fn compare_lines(lines: Vec<LineMatch<'_>>) -> Vec<LineDiff> {
    let before: f64 = lines.iter().filter_map(|(old, _)| Some(old.as_ref()?.cycles)).sum();
    let after: f64 = lines.iter().filter_map(|(_, new)| Some(new.as_ref()?.cycles)).sum();
    let least = before.max(after).max(1.0) * NOTABLE_PERCENT / 100.0;
    let compare = |(old, new): LineMatch<'_>| {
        let source = new.or(old).and_then(|line| line.source.clone());
        let cycles = Change::new(old.map(|line| line.cycles), new.map(|line| line.cycles));
        LineDiff {
            line_before: old.map(|line| line.number),
            line_after: new.map(|line| line.number),
            source_before: old
                .and_then(|line| line.source.clone())
                .filter(|old| Some(old) != source.as_ref()),
            source,
            cycles,
            listed: cycles.difference().abs() >= least,
        }
    };
    lines.into_iter().map(compare).collect()
}
