//! `ttl-trace diff` of two ops CSVs: the totals, each kind of op, and each op.

mod align;
mod scatter;
pub mod several;
mod text;

use std::collections::BTreeMap;

use serde::Serialize;
use ts_rs::TS;

use super::report::{Op, OpsReport, Totals, sum};
use super::{OpKind, Tensor};
use crate::kernels::diff::Gate;
use crate::kernels::logs::Origin;
use crate::warning::{Warning, WarningKind};

/// A kernel's time varies by up to this much from run to run, however short it is.
const JITTER_US: f64 = 1.0;
/// Smaller changes are not coloured, and ops that change by less are not listed.
const NOTABLE_PERCENT: f64 = 1.0;

#[derive(Debug, Serialize, TS)]
pub struct OpsDiff {
    pub before: Run,
    pub after: Run,
    pub device_time: Change,
    pub gaps: Change,
    pub elapsed: Change,
    /// The largest difference first.
    pub op_codes: Vec<OpCodeDiff>,
    /// The device ops, the largest difference first.
    pub ops: Vec<OpDiff>,
    /// The ops that came, went or changed notably, summed over those that did so alike.
    pub notable: Vec<OpDiff>,
    /// Set by [`OpsDiff::apply_gate`].
    pub gate: Option<Gate>,
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Serialize, TS)]
pub struct Run {
    pub path: String,
    pub origin: Origin,
    pub totals: Totals,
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

    fn of_ops(before: &[&Op], after: &[&Op]) -> Self {
        let total = |ops: &[&Op]| sum(ops.iter().map(|op| op.device_time_us));
        let comparable = before.iter().chain(after).all(|op| op.device_time_us.is_some());
        Self::new(total(before), total(after), comparable)
    }

    fn of_totals(before: &Totals, after: &Totals, time: fn(&Totals) -> Option<f64>) -> Self {
        let (old, new) = (time(before), time(after));
        Self::new(old, new, before.is_complete() && after.is_complete() && old.and(new).is_some())
    }

    fn is_notable(&self) -> bool {
        self.change_percent.map_or(self.size() > 0.0, |percent| percent.abs() >= NOTABLE_PERCENT)
    }

    fn size(&self) -> f64 {
        self.difference_us.map_or(0.0, f64::abs)
    }
}

#[derive(Debug, Serialize, TS)]
pub struct OpCodeDiff {
    /// Without `DeviceOperation`, which newer releases add.
    pub name: String,
    /// Before and after.
    pub counts: [usize; 2],
    #[serde(flatten)]
    pub time: Change,
}

#[derive(Clone, Debug, Serialize, TS)]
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
    /// It moved no more than its like launches differ anyway, and their sum stood still.
    pub within_scatter: bool,
}

impl OpsDiff {
    pub fn new(before: &OpsReport, after: &OpsReport) -> Self {
        let [old, new] = [before, after]
            .map(|side| Vec::from_iter(side.ops.iter().filter(|op| op.kind == OpKind::Device)));
        let pairs = align::align(&old, &new);
        let scatter = scatter::Scatter::of(&pairs);
        let mut ops =
            Vec::from_iter(pairs.iter().map(|&pair| compare(pair, scatter.explains(pair))));
        ops.sort_by(|a, b| b.time.size().total_cmp(&a.time.size()));
        let of_totals = |time: fn(&Totals) -> Option<f64>| {
            Change::of_totals(&before.totals, &after.totals, time)
        };
        let paired = ops.iter().filter(|op| op.id_before.and(op.id_after).is_some()).count();
        let run = |side: &OpsReport| Run {
            path: side.files.join(", "),
            origin: side.origin,
            totals: side.totals.clone(),
        };
        Self {
            before: run(before),
            after: run(after),
            device_time: of_totals(|totals| totals.device_time_us),
            gaps: of_totals(|totals| totals.gap_us),
            elapsed: of_totals(|totals| totals.elapsed_us),
            op_codes: by_op_code(&old, &new),
            warnings: warnings([("before", before), ("after", after)], paired),
            notable: fold_notable(&ops),
            ops,
            gate: None,
        }
    }

    /// Fails if the device time, or any op, grew by more than `percent`. What has lost its time
    /// fails too, since nothing shows that it did not.
    pub fn apply_gate(&mut self, percent: f64) {
        let growth = |time: &Change| time.change_percent.filter(|&growth| growth > percent);
        let mut failures = Vec::new();
        if self.device_time.before_us.is_none() || self.device_time.after_us.is_none() {
            failures.push("a run has no device time".to_owned());
        }
        // An op that lacks its time on both sides does not hide what the others did.
        let known = sum(self.ops.iter().map(|op| op.time.difference_us));
        let before = self.device_time.before_us;
        let total = Change::new(before, before.zip(known).map(|(time, more)| time + more), true);
        failures.extend(growth(&total).map(|growth| format!("the device time {growth:+.1}%")));
        for op in &self.ops {
            let Some(id) = op.id_after else { continue };
            if let Some(growth) =
                growth(&op.time).filter(|_| op.time.size() > JITTER_US && !op.within_scatter)
            {
                failures.push(format!("{} (ID {id}) {growth:+.1}%", op.name));
            } else if op.time.before_us.is_some() && op.time.after_us.is_none() {
                failures.push(format!("{} (ID {id}) has no time", op.name));
            }
        }
        self.gate =
            Some(Gate { fail_above_percent: percent, passed: failures.is_empty(), failures });
    }
}

fn compare((old, new): align::Pair<'_>, within_scatter: bool) -> OpDiff {
    OpDiff {
        id_before: old.map(|op| op.id),
        id_after: new.map(|op| op.id),
        count: 1,
        name: new.or(old).map(|op| op.label(false)).unwrap_or_default(),
        time: Change::of_ops(old.as_slice(), new.as_slice()),
        changes: old.zip(new).map(|(old, new)| changes(old, new)).unwrap_or_default(),
        within_scatter,
    }
}

/// A change to a model shows in each of its layers, and would fill the list on its own.
fn fold_notable(ops: &[OpDiff]) -> Vec<OpDiff> {
    let mut alike: BTreeMap<_, OpDiff> = BTreeMap::new();
    for op in ops.iter().filter(|op| op.time.is_notable() && !op.within_scatter) {
        let is_slower = op.time.difference_us > Some(0.0);
        let key = (&op.name, &op.changes, op.id_before.is_some(), op.id_after.is_some(), is_slower);
        let add = |all: &mut OpDiff| {
            let before = sum([all.time.before_us, op.time.before_us]);
            all.time = Change::new(before, sum([all.time.after_us, op.time.after_us]), true);
            all.count += 1;
        };
        alike.entry(key).and_modify(add).or_insert_with(|| op.clone());
    }
    let mut folded = Vec::from_iter(alike.into_values());
    folded.sort_by(|a, b| b.time.size().total_cmp(&a.time.size()));
    folded
}

fn changes(old: &Op, new: &Op) -> Vec<String> {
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

fn by_op_code(old: &[&Op], new: &[&Op]) -> Vec<OpCodeDiff> {
    let mut sides: BTreeMap<&str, [Vec<&Op>; 2]> = BTreeMap::new();
    for (side, ops) in [old, new].into_iter().enumerate() {
        for &op in ops {
            sides.entry(op.short_name()).or_default()[side].push(op);
        }
    }
    let mut all = Vec::from_iter(sides.into_iter().map(|(name, [old, new])| OpCodeDiff {
        name: name.to_owned(),
        counts: [old.len(), new.len()],
        time: Change::of_ops(&old, &new),
    }));
    all.sort_by(|a, b| b.time.size().total_cmp(&a.time.size()));
    all
}

/// `sides` are the two runs with their names, of whose ops so many are `paired`.
fn warnings(sides: [(&str, &OpsReport); 2], paired: usize) -> Vec<Warning> {
    let [(_, before), (_, after)] = sides;
    // No figure here is taken of a peak.
    let about_peaks = [
        WarningKind::AssumedArch,
        WarningKind::UnknownArch,
        WarningKind::BeyondPeak,
        WarningKind::SparseMatmul,
        WarningKind::UnknownFidelity,
        WarningKind::StaleSizes,
    ];
    let mut warnings = Vec::new();
    for (name, side) in sides {
        let own = side.warnings.iter().filter(|warning| !about_peaks.contains(&warning.kind));
        warnings.extend(own.map(|w| Warning::new(w.kind, format!("{name}: {}", w.message))));
        warnings.extend(side.selection.after.as_ref().map(|signpost| {
            let signpost = crate::text::printable(&signpost.name);
            let message = format!("{name}: only the ops after the signpost `{signpost}` count");
            Warning::new(WarningKind::AfterSignpost, message)
        }));
    }
    if before.origin != after.origin {
        let message = "one run is modelled and the other measured, so a change may be the model's";
        warnings.push(Warning::new(WarningKind::MixedOrigin, message));
    }
    let fewer = before.totals.device_ops.min(after.totals.device_ops);
    if 2 * paired < fewer {
        let message = format!("only {paired} of {fewer} ops pair up; are these runs of one model?");
        warnings.push(Warning::new(WarningKind::UnlikeRuns, message));
    }
    warnings
}
