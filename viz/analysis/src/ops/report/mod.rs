//! `ttl-trace ops`: which op is slow, why, and what to try.
//!
//! The rows' times are judged (`timing`), chips joined (`merge`), and ops picked (`select`). Each op's
//! `work` is then held against the `peaks`, and `advice`, `summary` and `totals` follow from that.

mod advice;
mod attention;
mod attributes;
mod category;
mod chart;
mod chips;
mod export;
mod merge;
mod op;
mod options;
mod parts_text;
mod pass_lines;
mod peaks;
mod recordings;
mod remarks;
mod select;
mod signposts;
mod stale;
mod summary;
mod tables;
mod text;
mod timing;
mod totals;
mod traffic;
mod unreported;
mod work;

use std::path::PathBuf;

use foldhash::HashMap;
use itertools::Itertools;
use serde::Serialize;

pub use self::advice::{Advice, AdviceKind, OpAdvice};
pub(super) use self::attributes::Attributes;
pub use self::attributes::{attribute_pairs, listed_items};
pub use self::category::Category;
pub use self::chips::{ChipSpread, ChipTime, UnevenOp};
use self::merge::Merged;
pub(crate) use self::op::BOUND_PERCENT;
pub use self::op::{Bound, Op};
pub use self::options::{GroupBy, IdRange, Options, PassChoice};
pub use self::pass_lines::PassLine;
pub use self::peaks::{Fidelity, Peaks, PeaksSource};
pub use self::remarks::Remarks;
use self::select::Divided;
pub use self::select::Selection;
pub use self::signposts::Signpost;
pub(super) use self::summary::group;
pub use self::summary::{Alike, Group, Ranked, Spread};
pub use self::text::View;
pub use self::timing::TimeFault;
pub(super) use self::timing::Timed;
pub use self::totals::Totals;
pub use self::traffic::DramBasis;
use self::unreported::Unreported;
pub(super) use self::unreported::{Part, Work};
pub use self::work::MatmulConfig;
use super::cause::CauseShare;
use super::{OpKind, OpsTable, Pass, Recompiled, Region, Row};
use crate::kernels::logs::Origin;
use crate::warning::{Warning, WarningKind};

#[derive(Clone, Debug, Serialize)]
pub struct OpsReport {
    pub files: Vec<String>,
    pub not_read: Vec<String>,
    pub origin: Origin,
    pub peaks: Peaks,
    pub selection: Selection,
    pub totals: Totals,
    /// Every pass of the run, whether or not it is selected.
    pub passes: Vec<Pass>,
    /// The device time of the run's ops that belong to no pass.
    pub outside_passes_us: Option<f64>,
    /// Each stands before those within it.
    pub regions: Vec<Region>,
    /// The device time of the selected ops that lie in no region, if the run has any.
    pub outside_regions_us: Option<f64>,
    pub chips: Vec<ChipTime>,
    pub uneven_ops: Vec<UnevenOp>,
    /// These are of the whole run.
    pub recompiled: Vec<Recompiled>,
    /// Ops that are alike stand once; those with the longest summed time are first.
    pub ranking: Vec<Ranked>,
    /// The device time by why it is spent, the longest first.
    pub causes: Vec<CauseShare>,
    pub advice: Vec<Advice>,
    pub group_by: GroupBy,
    pub summary: Vec<Group>,
    /// They are in the order in which they ran.
    pub ops: Vec<Op>,
    pub warnings: Vec<Warning>,
    /// How the text is laid out.
    #[serde(skip)]
    pub view: View,
    #[serde(skip)]
    pub(super) unreported: Unreported,
}

impl OpsReport {
    pub fn new(table: &OpsTable, options: &Options) -> Self {
        Self::narrowed(table, options, |_| Some(true))
    }

    /// Fails if the run lacks the pass or the region, so that no gate judges the wrong ops.
    pub fn check(&self) -> crate::Result<()> {
        let refuse = |why| crate::Error::Absent(format!("{}: {why}", self.files.join(", ")));
        self.selection.refusal.as_ref().map(refuse).map_or(Ok(()), Err)
    }

    /// The op with the longest device time.
    pub fn slowest(&self) -> Option<&Op> {
        self.ops.iter().find(|op| op.rank == Some(1))
    }

    /// Which of several passes has this op. A signpost goes with the pass whose rows surround it.
    pub(crate) fn pass_with(&self, op: &Op) -> Option<usize> {
        let surrounds = |pass: &&Pass| {
            op.kind == OpKind::Signpost && (pass.first_id..=pass.last_id).contains(&op.id)
        };
        let index = op.pass.or_else(|| Some(self.passes.iter().rfind(surrounds)?.index));
        index.filter(|_| self.passes.len() > 1)
    }

    /// Only the ops with a row that `is_inside`, and between them those of which it cannot tell.
    pub(super) fn narrowed(
        table: &OpsTable,
        options: &Options,
        is_inside: impl Fn(&Row) -> Option<bool>,
    ) -> Self {
        let mut warnings = table.warnings.clone();
        let peaks = Peaks::new(table, options.arch, &mut warnings);
        let mut run = Divided::new(table, options);
        let (selected, selection) = run.select(options, &mut warnings);
        let unreported = Unreported::new(&run, &selection);
        let all = std::mem::take(&mut run.ops).into_iter().zip(selected);
        let mut merged =
            Vec::from_iter(all.filter_map(|(op, is_selected)| is_selected.then_some(op)));
        if options.no_merge_devices {
            let rows = merged.into_iter().flat_map(|op| op.members);
            merged = rows.sorted_by_key(|row| row.place).map(Merged::alone).collect();
        }
        let ids = merged.iter().flat_map(|op| &op.members).map(|member| member.row.id);
        let ids = ids.minmax().into_option();
        let verdict = |op: &Merged<'_>| op.members.iter().filter_map(|m| is_inside(m.row)).max();
        let is_known_inside = |op: &Merged<'_>| verdict(op) == Some(true);
        merged.truncate(merged.iter().rposition(is_known_inside).map_or(0, |last| last + 1));
        merged.drain(..merged.iter().position(is_known_inside).unwrap_or(0));
        merged.retain(|op| verdict(op) != Some(false) && is_wanted(op, options));

        let mut ops = analyse(table, &merged, &peaks, options);
        let totals = Totals {
            compile_gap_us: run.compile_gap_us(&ops, &merged),
            ..Totals::new(&ops, &merged, &peaks)
        };
        let shown = Vec::from_iter(merged.iter().map(|op| op.shown));
        if !options.no_merge_devices {
            warnings.extend(chips::partial(&merged, totals.chips, run.by_call_count));
        }
        let ranking = rank(&mut ops, &totals);
        warnings.extend(totals::caveats(&ops, &merged, &peaks));
        if totals.device_ops + totals.host_ops == 0 {
            warnings.push(why_empty(&selection, ids, options));
        }
        let names = |paths: &[PathBuf]| paths.iter().map(|p| p.display().to_string()).collect();
        Self {
            files: names(&table.files),
            not_read: names(&table.not_read),
            origin: table.origin(),
            causes: CauseShare::gather(&ops, totals.device_time_us),
            advice: Advice::gather(&ops),
            group_by: options.group_by,
            summary: if options.no_summary { Vec::new() } else { summary::groups(&ops, options) },
            passes: run.assign_passes(&mut ops, &shown),
            outside_passes_us: run.outside_passes_us(),
            regions: run.regions.timed(&run.steps, &shown),
            outside_regions_us: run.outside_regions_us(&shown),
            chips: chips::times(&merged),
            uneven_ops: chips::uneven(&ops),
            recompiled: Recompiled::find(&run.steps, &run.passes),
            unreported,
            peaks,
            selection,
            totals,
            ranking,
            ops,
            warnings,
            view: View::default(),
        }
    }
}

fn is_wanted(op: &Merged<'_>, options: &Options) -> bool {
    let row = op.shown.row;
    options.id_range.is_none_or(|range| (range.first..=range.last).contains(&row.id))
        && match row.kind {
            OpKind::Device => true,
            OpKind::Host => !options.no_host_ops,
            OpKind::Signpost => options.print_signposts,
        }
}

fn analyse(table: &OpsTable, merged: &[Merged<'_>], peaks: &Peaks, options: &Options) -> Vec<Op> {
    let stale = stale::stale_sizes(&table.rows);
    let mut categories = HashMap::default();
    let mut started = std::collections::BTreeSet::new();
    let analyse_one = |merged: &Merged<'_>| {
        let row = merged.shown.row;
        let key = (row.op_code.clone(), row.kind);
        let category = *categories.entry(key).or_insert_with(|| Category::of(row));
        let mut op = Op::new(
            merged,
            table.share(row),
            category,
            stale.contains(&row.id),
            peaks,
            options.active_experts,
        );
        if row.kind == OpKind::Device {
            // The gap before a chip's first op lies outside what is reported.
            op.gap_us.take_if(|_| !started.contains(&row.device));
            started.extend(merged.members.iter().map(|member| member.row.device));
        }
        if !options.no_advice {
            op.advice = advice::advise(&op, peaks);
        }
        op
    };
    merged.iter().map(analyse_one).collect()
}

/// Gives each op its shares, its rank and the ops that are alike it.
fn rank(ops: &mut [Op], totals: &Totals) -> Vec<Ranked> {
    let with_gaps = sum([totals.device_time_us, totals.gap_us]);
    for op in ops.iter_mut() {
        op.kernel_percent = percent(op.device_time_us, totals.device_time_us);
        op.total_percent = percent(sum([op.device_time_us, op.gap_us]), with_gaps);
    }
    let time = |at: usize| ops[at].device_time_us.unwrap_or_default();
    let mut ranked = Vec::from_iter((0..ops.len()).filter(|&at| ops[at].device_time_us.is_some()));
    ranked.sort_by(|&a, &b| time(b).total_cmp(&time(a)));
    ranked.iter().zip(1..).for_each(|(&at, rank)| ops[at].rank = Some(rank));
    summary::fold_alike(ops, &ranked)
}

/// `ids` are the lowest and the highest of the selection.
fn why_empty(selection: &Selection, ids: Option<(u64, u64)>, options: &Options) -> Warning {
    let message = match ids {
        _ if selection.refusal.is_some() => selection.refusal.clone().unwrap_or_default(),
        _ if selection.rows_in_file == 0 => {
            "the file holds no ops; the program ran none, or the profiler stopped early".to_owned()
        }
        Some((first, last)) if selection.rows > 0 && options.id_range.is_some() => {
            let wider = match selection.rows < selection.rows_in_file {
                true => ", or add --ignore-signposts for the whole file",
                false => "",
            };
            format!("no op is within --id-range; pass IDs from {first} to {last}{wider}")
        }
        _ if selection.rows > 0 => "all are host ops; leave out --no-host-ops".to_owned(),
        _ if selection.pass.is_some() => {
            "that pass has no op within those signposts or that region".to_owned()
        }
        _ => {
            "no op lies within those signposts; name others, or pass --ignore-signposts".to_owned()
        }
    };
    Warning::new(WarningKind::NoOps, message)
}

/// The sum of the figures that are known, if any is.
pub(super) fn sum(figures: impl IntoIterator<Item = Option<f64>>) -> Option<f64> {
    figures.into_iter().flatten().reduce(|sum, figure| sum + figure)
}

pub(super) fn percent(part: Option<f64>, whole: Option<f64>) -> Option<f64> {
    Some(100.0 * part? / whole.filter(|&whole| whole > 0.0)?)
}
