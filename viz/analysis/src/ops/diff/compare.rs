//! Holds any number of runs against the first, op by op. The command and the page both show this.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::scatter::Scatter;
use super::{Change, Outcome, PartDiff, align, doubts, part_in_words};
use crate::kernels::logs::Origin;
use crate::listing::{partition, sort_by};
use crate::ops::figures::clipped;
use crate::ops::report::{Op, OpsReport, Totals, sum};
use crate::ops::{OpKind, Tensor};
use crate::warning::{Warning, WarningKind};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Folding {
    /// Only the notable ops. Those with one name and size that changed in the same way are summed,
    /// since a change to a model shows in each of its layers.
    #[default]
    Alike,
    /// All ops of one op code are summed.
    Op,
    None,
}

/// One op, or the sum of several, in each run.
#[derive(Clone, Debug, Serialize, TS)]
pub struct ComparedOps {
    /// The sizes in it are those of the last run that has the op.
    pub name: String,
    pub runs: Vec<OpsInRun>,
    #[serde(skip)]
    op_code: String,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct OpsInRun {
    pub count: usize,
    /// The id of the op that differs most.
    pub id: Option<u64>,
    /// `after_us` is this run's time, and `before_us` the first run's.
    pub time: Change,
    /// Whether every op has a time. If not, the sum is a lower bound.
    pub complete: bool,
    /// Whether the change is large enough to mark, and more than chance.
    pub notable: bool,
    /// It moved no more than its like launches or its passes differ anyway, and so did their sum.
    pub within_scatter: bool,
    /// What else is different, such as `cores 8 -> 64`.
    pub changes: Vec<String>,
}

#[derive(Serialize, TS)]
pub struct ComparedRun {
    file: String,
    origin: Origin,
    /// The sum of the ops in the range that pass the filters.
    matched: OpsInRun,
    /// The totals of all its ops between the signposts.
    totals: Totals,
    /// Which part of the run counts, in words, unless all does.
    part: Option<String>,
    /// The other kinds of pass and the regions beside the passes, the largest difference first.
    parts: Vec<PartDiff>,
}

impl ComparedRun {
    /// `outcome` is that against the first run, if no op is left out.
    pub(crate) fn new(
        report: &OpsReport,
        mut matched: OpsInRun,
        outcome: Option<&Outcome>,
    ) -> Self {
        if let Some(&Outcome { device_time: time, .. }) = outcome {
            (matched.time, matched.notable) = (time, time.is_notable());
        }
        let parts = outcome.into_iter().flat_map(|outcome| super::parts::largest(&outcome.parts));
        Self {
            file: report.files.join(", "),
            origin: report.origin,
            matched,
            totals: report.totals.clone(),
            part: part_in_words(report),
            parts: parts.cloned().collect(),
        }
    }

    /// A range cuts across passes, so their number would not describe its ops.
    pub(crate) fn name_range(&mut self) {
        self.part = Some("the range".to_owned());
    }
}

/// One op in each run that has it.
pub(super) type Line<'a> = Vec<Option<&'a Op>>;

/// The device ops in the order in which they ran. Each run is aligned with all before it, so an op
/// that two later runs add stands once.
pub(super) fn lines<'a>(reports: impl IntoIterator<Item = &'a OpsReport>) -> Vec<Line<'a>> {
    let mut lines: Vec<Line<'a>> = Vec::new();
    for (run, report) in reports.into_iter().enumerate() {
        let known = Vec::from_iter(lines.iter().filter_map(|line| line.iter().find_map(|op| *op)));
        let ops = Vec::from_iter(report.ops.iter().filter(|op| op.kind == OpKind::Device));
        let mut earlier = lines.into_iter();
        let extend = |(old, new): align::Pair<'a>| {
            let mut line = old.and_then(|_| earlier.next()).unwrap_or_else(|| vec![None; run]);
            line.push(new);
            line
        };
        lines = align::align(&known, &ops).into_iter().map(extend).collect();
    }
    lines
}

/// Every device op of some runs, in the order in which they ran.
pub struct Comparison {
    pub ops: Vec<ComparedOps>,
    /// One for each run but the first.
    pub(crate) outcomes: Vec<Outcome>,
    pub warnings: Vec<Warning>,
}

impl Comparison {
    /// `runs` are the reports, each with what warnings should call it.
    pub fn new(runs: &[(&str, &OpsReport)]) -> Self {
        Self::of_lines(&lines(runs.iter().map(|run| run.1)), runs)
    }

    pub(super) fn of_lines(lines: &[Line<'_>], runs: &[(&str, &OpsReport)]) -> Self {
        let mut warnings = Vec::from_iter(runs.iter().flat_map(|&(name, run)| caveats(name, run)));
        let mut ops = Vec::from_iter(lines.iter().map(|line| ComparedOps::of(line)));
        let mut outcomes = Vec::new();
        for (at, (_, other)) in runs.iter().enumerate().skip(1) {
            let explained = Scatter::of(lines, at, runs[0].1, other).explains(lines.len());
            for (op, _) in ops.iter_mut().zip(explained).filter(|(_, is_chance)| *is_chance) {
                (op.runs[at].within_scatter, op.runs[at].notable) = (true, false);
            }
            outcomes.push(Outcome::new([runs[0].1, other]));
            let paired = lines.iter().filter(|line| line[0].and(line[at]).is_some()).count();
            for doubt in doubts::warnings([runs[0].1, other], paired) {
                if !warnings.contains(&doubt) {
                    warnings.push(doubt);
                }
            }
        }
        Self { ops, outcomes, warnings }
    }
}

impl ComparedOps {
    fn of(line: &[Option<&Op>]) -> Self {
        let is_complete = |op: Option<&Op>| op.is_none_or(|op| op.device_time_us.is_some());
        let in_run = |(run, &op): (usize, &Option<&Op>)| {
            let [before, after] = [line[0], op].map(|op| op?.device_time_us);
            let time = Change::new(before, after, is_complete(line[0]) && is_complete(op));
            let both = line[0].zip(op).filter(|_| run > 0);
            OpsInRun {
                count: usize::from(op.is_some()),
                id: op.map(|op| op.id),
                time,
                complete: is_complete(op),
                notable: time.is_notable(),
                within_scatter: false,
                changes: both.map(|(old, new)| changes(old, new)).unwrap_or_default(),
            }
        };
        let last = line.iter().flatten().next_back();
        Self {
            name: last.map(|op| op.label(false)).unwrap_or_default(),
            runs: line.iter().enumerate().map(in_run).collect(),
            op_code: last.map(|op| op.short_name().to_owned()).unwrap_or_default(),
        }
    }

    /// The result keeps the order of `ops`.
    pub fn fold(ops: &[&Self], by: Folding) -> Vec<Self> {
        let summed = |name: &String, ops: &[&Self]| Self {
            name: name.clone(),
            runs: Self::total(ops, ops[0].runs.len()),
            op_code: ops[0].op_code.clone(),
        };
        match by {
            Folding::None => ops.iter().map(|&op| op.clone()).collect(),
            Folding::Op => {
                let parts = partition(ops.iter().copied(), |op| &op.op_code);
                parts.iter().map(|(op_code, ops)| summed(op_code, ops)).collect()
            }
            Folding::Alike => {
                let parts = partition(ops.iter().copied().filter(|op| op.is_notable()), |op| {
                    (&op.name, Vec::from_iter(op.runs.iter().map(OpsInRun::how_it_changed)))
                });
                let with_changes = parts.iter().map(|((name, how), ops)| {
                    let mut all = summed(name, ops);
                    all.runs.iter_mut().zip(how).for_each(|(run, how)| {
                        (run.changes, run.notable) = (how.0.to_vec(), how.2.is_some())
                    });
                    all
                });
                with_changes.collect()
            }
        }
    }

    /// The sum of `ops` in each of so many runs.
    pub fn total(ops: &[&Self], runs: usize) -> Vec<OpsInRun> {
        let each = |run: usize| ops.iter().map(move |op| &op.runs[run]);
        let complete = |run| each(run).all(|op| op.complete);
        let in_run = |run: usize| {
            let [before, after] = [0, run].map(|run| sum(each(run).map(|op| op.time.after_us)));
            let time = Change::new(before, after, complete(0) && complete(run));
            let present = ops.iter().rev().filter(|op| op.runs[run].count > 0);
            let differs_most = present.max_by(|a, b| a.size_us().total_cmp(&b.size_us()));
            OpsInRun {
                count: each(run).map(|op| op.count).sum(),
                id: differs_most.and_then(|op| op.runs[run].id),
                time,
                complete: complete(run),
                notable: time.is_notable(),
                within_scatter: false,
                changes: Vec::new(),
            }
        };
        (0..runs).map(in_run).collect()
    }

    /// Sorts by a column of the page, or else with the largest change first.
    pub fn sort(ops: &mut [Self], by: Option<&str>, descending: bool) {
        match by {
            Some("order") if descending => ops.reverse(),
            Some("order") => {}
            Some("name") => sort_by(ops, descending, |op| Some(op.name.clone())),
            Some("time") => sort_by(ops, descending, |op| op.runs[0].time.after_us),
            _ => {
                ops.sort_by(|a, b| {
                    b.size_us().total_cmp(&a.size_us()).then_with(|| a.tie().cmp(&b.tie()))
                });
                if by == Some("change") && !descending {
                    ops.reverse();
                }
            }
        }
    }

    /// This orders differences of one size.
    fn tie(&self) -> impl Ord {
        let (first, last) = (&self.runs[0], &self.runs[self.runs.len() - 1]);
        let is_slower = last.time.difference_us > Some(0.0);
        (&self.name, &last.changes, first.id.is_some(), last.id.is_some(), is_slower)
    }

    pub fn is_notable(&self) -> bool {
        self.runs.iter().any(|run| run.notable)
    }

    /// A copy whose texts are short enough for the page.
    pub fn clipped(&self) -> Self {
        let mut copy = self.clone();
        let changes = copy.runs.iter_mut().flat_map(|run| &mut run.changes);
        changes.chain([&mut copy.name]).for_each(|text| text.truncate(clipped(text).len()));
        copy
    }

    /// The largest difference from the first run.
    pub fn size_us(&self) -> f64 {
        self.runs.iter().map(|run| run.time.size()).fold(0.0, f64::max)
    }
}

impl OpsInRun {
    /// The direction is a part of it, since what grew must not cancel what shrank.
    fn how_it_changed(&self) -> (&[String], usize, Option<bool>) {
        (&self.changes, self.count, self.notable.then_some(self.time.difference_us > Some(0.0)))
    }
}

fn changes(old: &Op, new: &Op) -> Vec<String> {
    // Most ops are unchanged, and wording each aspect of them would take most of a diff's time.
    if (old.likeness(), old.matmul, old.stale_sizes)
        == (new.likeness(), new.matmul, new.stale_sizes)
    {
        return Vec::new();
    }
    fn memory(tensor: Option<&Tensor>) -> Option<String> {
        Some(tensor?.placement()?.to_owned())
    }
    type Aspect = fn(&Op) -> Option<String>;
    let aspects: [(&str, Aspect); 9] = [
        ("sizes", |op| Some(op.detail.replace(" x ", "x")).filter(|_| !op.stale_sizes)),
        ("cores", |op| Some(op.cores?.to_string())),
        ("fidelity", |op| Some(op.math_fidelity.as_ref()?.to_string())),
        ("types", |op| Some(op.datatypes())),
        ("input 0", |op| memory(op.inputs.first())),
        ("input 1", |op| memory(op.inputs.get(1))),
        ("output", |op| memory(op.outputs.first())),
        ("in0_block_w", |op| Some(op.matmul?.inner_block?.to_string())),
        ("subblock", |op| {
            Some(format!("{}x{}", op.matmul?.subblock_height?, op.matmul?.subblock_width?))
        }),
    ];
    let changed = |(name, of): (&str, Aspect)| {
        let (old, new) = (of(old), of(new));
        let shown = |side: &Option<String>| side.clone().unwrap_or_else(|| "unknown".to_owned());
        (old != new).then(|| format!("{name} {} -> {}", shown(&old), shown(&new)))
    };
    aspects.into_iter().filter_map(changed).collect()
}

/// The warnings of one run that bear on a comparison, in which no figure is taken of a peak.
fn caveats(name: &str, run: &OpsReport) -> Vec<Warning> {
    let about_peaks = [
        WarningKind::AssumedArch,
        WarningKind::UnknownArch,
        WarningKind::BeyondPeak,
        WarningKind::SparseMatmul,
        WarningKind::UnknownFidelity,
        WarningKind::StaleSizes,
    ];
    let own = run.warnings.iter().filter(|warning| !about_peaks.contains(&warning.kind));
    let named = own.map(|w| Warning::new(w.kind, format!("{name}: {}", w.message)));
    let ends = [("after", &run.selection.after), ("before", &run.selection.before)];
    let ends = ends.into_iter().filter_map(|(word, signpost)| {
        Some(format!("{word} the signpost `{}`", crate::text::printable(&signpost.as_ref()?.name)))
    });
    let ends = ends.filter(|_| run.selection.rows < run.selection.rows_in_file);
    let after = ends.reduce(|after, before| format!("{after} and {before}")).map(|ends| {
        Warning::new(WarningKind::AfterSignpost, format!("{name}: only the ops {ends} count"))
    });
    named.chain(after).collect()
}
