//! Tells a change from the scatter among like ops, and among the passes of the earlier run.

use foldhash::HashMap;
use itertools::Itertools;

use super::NOTABLE_PERCENT;
use super::compare::Line;
use crate::listing::partition;
use crate::ops::report::{Op, OpsReport};

/// Launches that differ by more than this share of their time are not really alike.
pub(super) const MOST_SCATTER: f64 = 0.15;
/// Of so many passes, the quickest and the slowest are taken for accidents.
const PASSES_AN_OUTLIER: usize = 8;
/// Passes scatter by up to so many times their median distance from the median.
const MEDIAN_DEVIATIONS: f64 = 3.0;
/// Fewer passes of one run may all be slower than those of another by chance.
const FEWEST_PASSES: usize = 3;

/// An op that has a time in both runs.
#[derive(Clone, Copy)]
pub(super) struct Paired<'a> {
    /// Its position among the lines.
    pub line: usize,
    pub old: &'a Op,
    pub new: &'a Op,
    pub before_us: f64,
    pub after_us: f64,
}

/// Ops that are alike within each run.
pub(super) struct LikeOps<'a> {
    pub ops: Vec<Paired<'a>>,
    pub before_us: f64,
    pub after_us: f64,
    /// How far their sum may move by chance.
    pub scatter_us: f64,
    pub slowest_before_us: f64,
    /// How far that lay from the quickest.
    range_us: f64,
}

pub(super) struct Scatter<'a> {
    pub groups: Vec<LikeOps<'a>>,
    before: Reruns<'a>,
    /// It is empty unless the later run is judged by its typical pass.
    after: Reruns<'a>,
}

/// The times of a run's ops in each of its like passes.
struct Reruns<'a> {
    positions: &'a HashMap<u64, usize>,
    times: Vec<&'a [Option<f64>]>,
}

impl<'a> Reruns<'a> {
    fn of(run: &'a OpsReport, counts: impl Fn(usize) -> bool) -> Self {
        let passes = run.unreported.reruns.iter().filter(|(index, _)| counts(*index));
        Self {
            positions: &run.unreported.positions,
            times: passes.map(|(_, times)| &times[..]).collect(),
        }
    }

    /// The sum of the ops with these ids in each pass, the least first and without outliers.
    fn sums(&self, ids: impl Iterator<Item = u64>) -> Vec<f64> {
        if self.times.is_empty() {
            return Vec::new();
        }
        let places = Vec::from_iter(ids.filter_map(|id| self.positions.get(&id)));
        let sum = |times: &&[Option<f64>]| places.iter().map(|&&at| times[at]).sum::<Option<f64>>();
        let sums = Vec::from_iter(self.times.iter().filter_map(sum).sorted_by(f64::total_cmp));
        let outliers = sums.len() / PASSES_AN_OUTLIER;
        sums[outliers..sums.len() - outliers].to_vec()
    }
}

impl<'a> Scatter<'a> {
    /// `later` is the position of `after` in each line.
    pub fn of(
        lines: &[Line<'a>],
        later: usize,
        before: &'a OpsReport,
        after: &'a OpsReport,
    ) -> Self {
        // The pass that is being judged must not excuse itself.
        let judged = after.selection.pass.filter(|_| before.files == after.files);
        let mut scatter = Self {
            groups: Vec::new(),
            before: Reruns::of(before, |index| Some(index) != judged),
            after: Reruns::of(after, |_| after.selection.is_typical),
        };
        let paired = lines.iter().enumerate().filter_map(|(line, ops)| {
            let (old, new) = ops[0].zip(ops[later])?;
            Some(Paired {
                line,
                old,
                new,
                before_us: old.device_time_us?,
                after_us: new.device_time_us?,
            })
        });
        let groups = partition(paired, |op| (op.old.likeness(), op.new.likeness()));
        scatter.groups = groups.into_iter().map(|(_, ops)| scatter.group(ops)).collect();
        scatter
    }

    /// The ops of each program that a group runs more than once, if it has several programs.
    pub fn by_program(&self, group: &LikeOps<'a>) -> Vec<LikeOps<'a>> {
        let programs = partition(group.ops.iter().copied(), |Paired { old, .. }| {
            (&old.row.program_hash, &old.row.attributes)
        });
        let parts = programs.into_iter().map(|(_, ops)| ops);
        parts
            .filter(|ops| (2..group.ops.len()).contains(&ops.len()))
            .map(|ops| self.group(ops))
            .collect()
    }

    fn group(&self, ops: Vec<Paired<'a>>) -> LikeOps<'a> {
        let before = || ops.iter().map(|op| op.before_us);
        let before_us: f64 = before().sum();
        // Like ops may differ for good reasons, but then they differ alike in both runs.
        let among_ops = deviation_of_sum(before())
            .min(deviation_of_sum(ops.iter().map(|op| op.after_us - op.before_us)));
        let (least, most) = before().minmax().into_option().unwrap_or_default();
        LikeOps {
            before_us,
            after_us: ops.iter().map(|op| op.after_us).sum(),
            scatter_us: among_ops.min(MOST_SCATTER * before_us).max(self.among_passes(&ops)),
            slowest_before_us: most,
            range_us: most - least,
            ops,
        }
    }

    /// How far the sum of these ops differs among the earlier run's passes.
    pub fn among_passes<'b>(&self, ops: impl IntoIterator<Item = &'b Paired<'b>>) -> f64 {
        chance_among(&self.before.sums(ops.into_iter().map(|op| op.old.id)))
    }

    /// The sum of these ops in the later run's quickest pass, less that in the earlier run's slowest.
    pub fn least_growth(&self, ops: &[Paired<'_>]) -> Option<f64> {
        let before = self.before.sums(ops.iter().map(|op| op.old.id));
        let after = self.after.sums(ops.iter().map(|op| op.new.id));
        if before.len().min(after.len()) < FEWEST_PASSES {
            return None;
        }
        let usual = |sums: &[f64]| {
            let median = sums[sums.len() / 2];
            let is_near = |sum: &&f64| (*sum - median).abs() <= MOST_SCATTER * median;
            let most_agree = 2 * sums.iter().filter(is_near).count() > sums.len();
            sums.iter().filter(|sum| !most_agree || is_near(sum)).copied().minmax().into_option()
        };
        Some(usual(&after)?.0 - usual(&before)?.1)
    }

    /// For each of so many lines, whether it moved no more than it would by chance.
    pub fn explains(&self, lines: usize) -> Vec<bool> {
        let mut explained = vec![false; lines];
        for group in &self.groups {
            let still = group.scatter_us.max(group.before_us * NOTABLE_PERCENT / 100.0);
            if (group.after_us - group.before_us).abs() >= still {
                continue;
            }
            for op in group.ops.iter().filter(|op| op.old.likeness() == op.new.likeness()) {
                let among_ops = (group.range_us + op.before_us * NOTABLE_PERCENT / 100.0)
                    .min(MOST_SCATTER * op.before_us);
                explained[op.line] =
                    (op.after_us - op.before_us).abs() < among_ops.max(self.among_passes([op]));
            }
        }
        explained
    }
}

/// The median of some passes' times, and how far they scatter. One outlier among three adds nothing.
pub(super) fn spread(times: &[f64]) -> Option<(f64, f64)> {
    let times = Vec::from_iter(times.iter().copied().sorted_by(f64::total_cmp));
    let median = times[times.len().checked_sub(1)? / 2];
    let distances = times.iter().map(|time| (time - median).abs());
    let usual = distances.sorted_by(f64::total_cmp).nth(times.len() / 2)?;
    Some((median, (MEDIAN_DEVIATIONS * usual).min(times[times.len() - 1] - times[0])))
}

/// How much growth the times of some passes excuse.
pub(super) fn chance_among(times: &[f64]) -> f64 {
    spread(times).map_or(0.0, |(median, spread)| spread.min(MOST_SCATTER * median))
}

/// The standard deviation of the sum of so many values that vary as these do.
pub(super) fn deviation_of_sum(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let mean = values.clone().sum::<f64>() / values.clone().count() as f64;
    values.map(|value| (value - mean).powi(2)).sum::<f64>().sqrt()
}
