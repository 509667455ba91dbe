//! Any number of runs aligned op by op, each held against the first.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Change, align, changes, warnings};
use crate::ops::OpKind;
use crate::ops::explore::clipped;
use crate::ops::report::{Op, OpsReport, partition};
use crate::warning::Warning;

/// In the order of the run: for each op, its position in each report that has it.
pub struct Alignment(pub Vec<Vec<Option<usize>>>);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Folding {
    /// Ops with one name and size that changed in the same way are summed, as in a model's layers.
    #[default]
    Alike,
    /// All ops of one op code are summed.
    Op,
    None,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct ComparedOps {
    pub name: String,
    /// One for each run.
    pub runs: Vec<OpsInRun>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct OpsInRun {
    pub count: usize,
    /// Of the op that differs most.
    pub id: Option<u64>,
    /// `after_us` is this run's time, and `before_us` the first run's.
    pub time: Change,
    /// Whether every op has a time. If not, the sum is a lower bound.
    pub complete: bool,
    /// Whether the change is large enough to mark.
    pub notable: bool,
    /// What else is different, such as `cores 8 -> 64`.
    pub changes: Vec<String>,
}

/// One op in each run.
type Line<'a> = Vec<Option<&'a Op>>;

impl Alignment {
    /// Each run is aligned with all before it, so an op that two later runs add stands once.
    pub fn new(reports: &[&OpsReport]) -> Self {
        let mut lines: Vec<(&Op, Vec<Option<usize>>)> = Vec::new();
        for (run, report) in reports.iter().enumerate() {
            let on_device =
                report.ops.iter().enumerate().filter(|(_, op)| op.kind == OpKind::Device);
            let (positions, ops): (Vec<usize>, Vec<&Op>) = on_device.unzip();
            let pairs = align::align(&Vec::from_iter(lines.iter().map(|line| line.0)), &ops);
            let (mut known, mut positions) = (lines.into_iter(), positions.into_iter());
            let extend = |(old, new): align::Pair<'_>| {
                let position = new.and_then(|_| positions.next());
                let (op, mut line) = match old {
                    Some(_) => known.next()?,
                    None => (&report.ops[position?], vec![None; run]),
                };
                line.push(position);
                Some((op, line))
            };
            lines = pairs.into_iter().filter_map(extend).collect();
        }
        Self(lines.into_iter().map(|(_, line)| line).collect())
    }

    /// `runs` are the reports with their names.
    pub fn warnings(&self, runs: &[(&str, &OpsReport)]) -> Vec<Warning> {
        let mut all = Vec::new();
        for (run, &other) in runs.iter().enumerate().skip(1) {
            let paired = self.0.iter().filter(|line| line[0].and(line[run]).is_some()).count();
            for warning in warnings([runs[0], other], paired) {
                if !all.contains(&warning) {
                    all.push(warning);
                }
            }
        }
        all
    }
}

impl ComparedOps {
    /// `lines` are some of an [`Alignment`] of `reports`. The result keeps their order.
    pub fn fold(reports: &[&OpsReport], lines: &[&[Option<usize>]], by: Folding) -> Vec<Self> {
        let lines = resolve(reports, lines);
        let parts = partition(lines.iter().enumerate(), |(place, line)| {
            let name = line.iter().flatten().next().map(|op| match by {
                Folding::Op => op.short_name().to_owned(),
                _ => op.label(false),
            });
            let how = |op: &Option<&Op>| match by {
                Folding::Op => None,
                _ => op.map(|new| line[0].map(|old| changes(old, new)).unwrap_or_default()),
            };
            // What grew must not cancel what shrank.
            let direction = |op: &Option<&Op>| {
                let time = Change::of_ops(line[0].as_slice(), op.as_slice());
                (by == Folding::Alike && time.is_notable())
                    .then_some(time.difference_us > Some(0.0))
            };
            let directions = Vec::from_iter(line.iter().map(direction));
            let apart = (directions, (by == Folding::None).then_some(place));
            (name, Vec::from_iter(line.iter().map(how)), apart)
        });
        let sum_up = parts.into_iter().map(|((name, how, _), members)| {
            let members = Vec::from_iter(members.into_iter().map(|(_, line)| line));
            let mut runs = in_each_run(&members, reports.len());
            for (run, changes) in runs.iter_mut().zip(how) {
                run.changes = changes.iter().flatten().map(|c| clipped(c).to_owned()).collect();
            }
            Self { name: clipped(&name.unwrap_or_default()).to_owned(), runs }
        });
        sum_up.collect()
    }

    /// The sum of `lines` in each run.
    pub fn total(reports: &[&OpsReport], lines: &[&[Option<usize>]]) -> Vec<OpsInRun> {
        in_each_run(&Vec::from_iter(&resolve(reports, lines)), reports.len())
    }

    /// The largest difference from the first run.
    pub fn size_us(&self) -> f64 {
        self.runs.iter().map(|run| run.time.size()).fold(0.0, f64::max)
    }
}

fn resolve<'a>(reports: &[&'a OpsReport], lines: &[&[Option<usize>]]) -> Vec<Line<'a>> {
    let ops = |line: &&[Option<usize>]| {
        line.iter().zip(reports).map(|(at, &report)| report.ops.get((*at)?)).collect()
    };
    lines.iter().map(ops).collect()
}

fn in_each_run(lines: &[&Line<'_>], runs: usize) -> Vec<OpsInRun> {
    let ops_in = |run: usize| Vec::from_iter(lines.iter().filter_map(|line| line[run]));
    let size = |line: &Line<'_>| {
        let change = |op: &Option<&Op>| Change::of_ops(line[0].as_slice(), op.as_slice()).size();
        line.iter().map(change).fold(0.0, f64::max)
    };
    let first = ops_in(0);
    let in_run = |run: usize| {
        let ops = ops_in(run);
        let time = Change::of_ops(&first, &ops);
        let present = lines.iter().rev().filter(|line| line[run].is_some());
        let differs_most = present.max_by(|a, b| size(a).total_cmp(&size(b)));
        OpsInRun {
            count: ops.len(),
            id: differs_most.and_then(|line| line[run]).map(|op| op.id),
            time,
            complete: ops.iter().all(|op| op.device_time_us.is_some()),
            notable: time.is_notable(),
            changes: Vec::new(),
        }
    };
    (0..runs).map(in_run).collect()
}
