//! `ttl-trace diff` of two ops CSVs: the totals, each kind of op, and each op.

mod align;
mod compare;
mod doubts;
mod gate;
mod parts;
mod scatter;
mod tally;
mod text;

use serde::Serialize;
use ts_rs::TS;

pub use self::compare::{ComparedOps, ComparedRun, Comparison, Folding, OpsInRun};
use self::gate::{Evidence, Growth};
pub use self::parts::{PartDiff, like_passes};
use self::scatter::Scatter;
pub use self::tally::Tally;
use super::Pass;
use super::report::{OpsReport, Selection, Totals, sum};
use crate::kernels::diff::Gate;
use crate::kernels::logs::Origin;
use crate::warning::Warning;

/// Smaller changes are not coloured, and ops that change by less are not listed.
const NOTABLE_PERCENT: f64 = 1.0;

#[derive(Debug, Serialize)]
pub struct OpsDiff {
    pub before: OpsSide,
    pub after: OpsSide,
    pub device_time: Change,
    pub gaps: Change,
    pub elapsed: Change,
    /// The largest difference comes first.
    pub op_codes: Vec<OpCodeDiff>,
    /// The device ops, the largest difference first.
    pub ops: Vec<OpDiff>,
    /// The ops that came, went or changed notably, summed over those that did so alike.
    pub notable: Vec<OpDiff>,
    /// The other kinds of pass, and the regions beside the passes.
    pub parts: Vec<PartDiff>,
    /// [`OpsDiff::apply_gate`] sets this.
    pub gate: Option<Gate>,
    pub warnings: Vec<Warning>,
    #[serde(skip)]
    evidence: Evidence,
    #[serde(skip)]
    tally: Tally,
}

/// How the whole of a run differs from an earlier one.
pub(crate) struct Outcome {
    device_time: Change,
    gaps: Change,
    elapsed: Change,
    parts: Vec<PartDiff>,
    /// Why the runs' times say nothing of each other.
    obstacles: Vec<String>,
}

impl Outcome {
    fn new(runs: [&OpsReport; 2]) -> Self {
        let others = parts::others(runs);
        let obstacles = doubts::obstacles(runs, &others);
        let is_comparable = obstacles.is_empty() && runs.iter().all(|run| run.totals.is_complete());
        let of_totals = |time: fn(&Totals) -> Option<f64>| {
            let [old, new] = runs.map(|run| time(&run.totals));
            Change::new(old, new, is_comparable && old.and(new).is_some())
        };
        Self {
            device_time: of_totals(|totals| totals.device_time_us),
            gaps: of_totals(|totals| totals.gap_us),
            elapsed: of_totals(|totals| totals.elapsed_us),
            parts: others.iter().map(PartDiff::new).collect(),
            obstacles,
        }
    }
}

#[derive(Debug, Serialize)]
pub struct OpsSide {
    pub path: String,
    pub origin: Origin,
    pub totals: Totals,
    pub selection: Selection,
    pub passes: Vec<Pass>,
    /// Which part of the run counts, in words, unless all does.
    #[serde(skip)]
    part: Option<String>,
}

/// A time on both sides. `None` means that the side does not have it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
pub struct Change {
    pub before_us: Option<f64>,
    pub after_us: Option<f64>,
    /// Both are `None` where a time is missing, rather than the op.
    pub difference_us: Option<f64>,
    pub change_percent: Option<f64>,
}

impl Change {
    /// `comparable` says that neither side lacks a time that it should have.
    fn new(before_us: Option<f64>, after_us: Option<f64>, comparable: bool) -> Self {
        let difference_us = sum([after_us, before_us.map(|time| -time)]).filter(|_| comparable);
        let base = before_us.filter(|&time| time > 0.0 && after_us.is_some());
        let change_percent = difference_us.zip(base).map(|(more, base)| 100.0 * more / base);
        Self { before_us, after_us, difference_us, change_percent }
    }

    fn is_notable(&self) -> bool {
        self.change_percent.map_or(self.size() > 0.0, |percent| percent.abs() >= NOTABLE_PERCENT)
    }

    fn size(&self) -> f64 {
        self.difference_us.map_or(0.0, f64::abs)
    }
}

#[derive(Debug, Serialize)]
pub struct OpCodeDiff {
    /// The op code without `DeviceOperation`, which newer releases add.
    pub name: String,
    /// The counts before and after.
    pub counts: [usize; 2],
    #[serde(flatten)]
    pub time: Change,
}

#[derive(Clone, Debug, Serialize)]
pub struct OpDiff {
    pub id_before: Option<u64>,
    pub id_after: Option<u64>,
    /// How many ops the times are summed over; the ids are those of the largest difference.
    pub count: usize,
    pub name: String,
    #[serde(flatten)]
    pub time: Change,
    /// What else is different, such as `cores 8 -> 64`.
    pub changes: Vec<String>,
    /// It moved no more than its like launches or its passes differ anyway, and so did their sum.
    pub within_scatter: bool,
}

impl OpsDiff {
    pub fn new(before: &OpsReport, after: &OpsReport) -> Self {
        let lines = compare::lines([before, after]);
        let Comparison { mut ops, mut outcomes, warnings } =
            Comparison::of_lines(&lines, &[("before", before), ("after", after)]);
        let Outcome { device_time, gaps, elapsed, parts, obstacles } = outcomes.remove(0);
        let all = Vec::from_iter(&ops);
        let [op_codes, notable] = [Folding::Op, Folding::Alike].map(|folding| {
            let mut sums = ComparedOps::fold(&all, folding);
            ComparedOps::sort(&mut sums, None, true);
            sums.into_iter()
        });
        let tally = Tally::of(&all);
        ops.sort_by(|a, b| b.size_us().total_cmp(&a.size_us()));

        let (scatter, others) =
            (Scatter::of(&lines, 1, before, after), parts::others([before, after]));
        let run = |side: &OpsReport| OpsSide {
            path: side.files.join(", "),
            origin: side.origin,
            totals: side.totals.clone(),
            selection: side.selection.clone(),
            passes: side.passes.clone(),
            part: part_in_words(side),
        };
        Self {
            before: run(before),
            after: run(after),
            device_time,
            gaps,
            elapsed,
            op_codes: op_codes.map(OpCodeDiff::new).collect(),
            ops: ops.into_iter().map(OpDiff::new).collect(),
            notable: notable.map(OpDiff::new).collect(),
            parts,
            tally,
            warnings,
            gate: None,
            evidence: Evidence::new(&lines, &scatter, &others, obstacles, [before, after]),
        }
    }

    /// Fails what grew by more than `percent`, and by more than chance explains. What has lost its
    /// time fails too, and so do runs that cannot be compared.
    pub fn apply_gate(&mut self, percent: f64) {
        self.warnings.extend(self.evidence.bluntness(percent));
        let grown = self.evidence.above(percent).into_iter().map(Growth::in_words);
        let failures = Vec::from_iter(grown.chain(self.evidence.unknown.iter().cloned()));
        self.gate =
            Some(Gate { fail_above_percent: percent, passed: failures.is_empty(), failures });
    }
}

fn summed_passes(run: &OpsReport) -> usize {
    run.passes.iter().filter(|pass| pass.selected).count()
}

fn part_in_words(run: &OpsReport) -> Option<String> {
    let summed = summed_passes(run);
    let passes = run.pass_in_words().or((summed > 1).then(|| format!("{summed} passes")));
    let region = run.selection.region.as_ref().map(|name| format!("the region `{name}`"));
    region.into_iter().chain(passes).reduce(|region, passes| format!("{region} of {passes}"))
}

impl OpDiff {
    fn new(mut op: ComparedOps) -> Self {
        Self {
            id_before: op.runs[0].id,
            id_after: op.runs[1].id,
            count: op.runs[0].count.max(op.runs[1].count),
            name: op.name,
            time: op.runs[1].time,
            changes: std::mem::take(&mut op.runs[1].changes),
            within_scatter: op.runs[1].within_scatter,
        }
    }
}

impl OpCodeDiff {
    fn new(ComparedOps { name, runs, .. }: ComparedOps) -> Self {
        Self { name, counts: [runs[0].count, runs[1].count], time: runs[1].time }
    }
}
