//! The answer at the top of the page, what it rests on, and the advice.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::Serialize;
use strum::IntoEnumIterator;
use ts_rs::TS;

use super::filter::FacetValues;
use super::{Explorer, Flag, Parts, Stack};
use crate::kernels::logs::Origin;
use crate::memory::{Coverage, clip};
use crate::ops::cause::MainCauses;
use crate::ops::figures::clipped;
use crate::ops::report::{
    Advice, GroupBy, Op, Peaks, Ranked, Remarks, Signpost, Totals, percent, sum,
};
use crate::ops::{Column, OpKind, OpRow};
use crate::warning::Warning;

const SLOWEST: usize = 10;
const TOP_ADVICE: usize = 3;
/// So many of the ops that a piece of advice applies to are named.
const EXAMPLES: usize = 3;
const MOST_SIGNPOSTS: usize = 500;
const LONGEST_WARNING: usize = 4000;

#[derive(Serialize, TS)]
pub struct Slowest {
    file: String,
    origin: Origin,
    /// Its times are lower bounds unless `timed_ops` is `device_ops`.
    totals: Totals,
    /// The gaps' share of device time and gaps.
    gap_percent: Option<f64>,
    /// What the gaps say of the chip, if anything.
    gap_verdict: Option<&'static str>,
    /// The signposts between which the ops lie.
    after: Option<String>,
    before: Option<String>,
    /// The one pass of several in which they lie, in words.
    pass: Option<String>,
    region: Option<String>,
    /// Why there are no ops, if the run lacks the pass or the region that was asked for.
    refusal: Option<String>,
    /// These leave out signposts, and an op on eight chips is eight rows.
    rows: usize,
    rows_in_file: usize,
    /// How the rows match the memory report's operations, if there is one of the same run.
    link: Option<Coverage>,
    /// Whether a range of operations was asked for and could be applied.
    narrowed: bool,
    /// The slowest of each set of alike ops, ranked by the set's summed time.
    slowest: Vec<OpRow>,
    slowest_op: Option<OpRow>,
    /// The slowest of the set that takes longest together.
    costliest: Option<OpRow>,
    by_op: Vec<Stack>,
    causes: Option<MainCauses>,
    remarks: Vec<Remarks>,
    /// The largest saving comes first.
    advice: Vec<AdviceRow>,
    warnings: Vec<Warning>,
}

#[derive(Serialize, TS)]
pub struct Summary {
    #[serde(flatten)]
    answer: Slowest,
    pub parts: Parts,
    peaks: Peaks,
    /// The chip whose clock the rows have, where another was assumed.
    suggested_arch: Option<&'static str>,
    /// Each name stands once.
    signposts: Vec<String>,
    /// The lowest and the highest id in the file.
    row_ids: Option<(u64, u64)>,
    /// Whether the ops differ in their sub-device or in the cores that they may use.
    partitioned: bool,
    columns: Vec<Column>,
    facets: Vec<FacetValues>,
    glossary: Vec<Term>,
}

/// Some of a report's ops, without signposts.
#[derive(Debug, Serialize, TS)]
pub struct Subtotal {
    pub ops: usize,
    pub device_time_us: Option<f64>,
    /// Whether every device op has a time. If not, the sum is a lower bound.
    pub complete: bool,
    /// Their share of the report's device time.
    pub percent: Option<f64>,
}

/// A flag or a piece of advice.
#[derive(Serialize, TS)]
struct Term {
    word: &'static str,
    meaning: &'static str,
    is_fault: bool,
}

#[derive(Serialize, TS)]
pub struct AdviceRow {
    /// The table shows its ops under the filter `advice:WORD`.
    word: &'static str,
    message: &'static str,
    /// The name of the column to sort those ops by.
    column: &'static str,
    /// A modelled best case. Savings on one op overlap.
    saving_us: Option<f64>,
    /// Its share of the device time, or `None` where it is the host's time that is saved.
    percent: Option<f64>,
    ops: usize,
    /// Where it would save most; of ops with one name and size, one.
    examples: Vec<Example>,
}

#[derive(Serialize, TS)]
struct Example {
    id: u64,
    name: String,
    saving_us: Option<f64>,
}

impl AdviceRow {
    fn of(advice: &Advice, explorer: &Explorer) -> Self {
        let ops = advice.op_ids.iter().filter_map(|&id| explorer.find(id));
        let unlike = ops.unique_by(|op| (&op.op_code, &op.detail));
        let example = |op: &Op| Example {
            id: op.id,
            name: op.name(),
            saving_us: (op.advice.iter().find(|own| own.kind == advice.kind))
                .and_then(|own| own.saving_us),
        };
        Self {
            word: advice.kind.words().0,
            message: advice.message,
            column: advice.kind.column(),
            saving_us: advice.saving_us,
            percent: advice.percent_of(&explorer.report.totals),
            ops: advice.op_ids.len(),
            examples: unlike.take(EXAMPLES).map(example).collect(),
        }
    }
}

pub(crate) fn shortened(warnings: &[Warning]) -> Vec<Warning> {
    let short = |Warning { kind, message }: &Warning| {
        Warning::new(*kind, &message[..message.floor_char_boundary(LONGEST_WARNING)])
    };
    warnings.iter().map(short).collect()
}

impl Explorer {
    pub fn slowest(&self) -> Slowest {
        let report = &self.report;
        let row = |ranked: &Ranked| self.find(ranked.alike.id).map(OpRow::of);
        let name = |end: &Option<Signpost>| end.as_ref().map(|end| clipped(&end.name).to_owned());
        let mut by_op = self.stack(&Vec::from_iter(&report.ops), GroupBy::Op);
        by_op.truncate(SLOWEST);
        Slowest {
            file: report.files.join(", "),
            origin: report.origin,
            totals: report.totals.clone(),
            gap_percent: report.totals.gap_percent(),
            gap_verdict: report.totals.gap_verdict(),
            after: name(&report.selection.after),
            before: name(&report.selection.before),
            pass: report.pass_in_words(),
            region: report.selection.region.as_deref().map(|name| clipped(name).to_owned()),
            refusal: report.selection.refusal.as_deref().map(|why| clip(why, LONGEST_WARNING)),
            rows: report.selection.rows,
            rows_in_file: report.selection.rows_in_file,
            narrowed: self.narrowed,
            link: self.link.clone(),
            slowest: report.ranking.iter().take(SLOWEST).filter_map(row).collect(),
            slowest_op: report.slowest().map(OpRow::of),
            costliest: report.ranking.first().and_then(row),
            by_op,
            causes: MainCauses::of(report),
            remarks: report.remarks(),
            advice: report.advice.iter().take(TOP_ADVICE).map(|a| AdviceRow::of(a, self)).collect(),
            warnings: shortened(&[&report.warnings, self.why_unlinked.as_slice()].concat()),
        }
    }

    pub(crate) fn summary(&self, parts: Parts) -> Summary {
        let report = &self.report;
        let names = report.selection.signposts.iter().map(|signpost| clipped(&signpost.name));
        let on_device = report.ops.iter().filter(|op| op.kind == OpKind::Device);
        let budgets = BTreeSet::from_iter(on_device.map(|op| (&op.sub_device, op.available_cores)));
        let flags = Flag::iter().map(|flag| (flag.words(), flag.is_fault()));
        let terms = flags.chain(report.advice.iter().map(|advice| (advice.kind.words(), false)));
        let terms = terms.map(|((word, meaning), is_fault)| Term { word, meaning, is_fault });
        Summary {
            answer: self.slowest(),
            parts,
            peaks: Peaks { arch: clipped(&report.peaks.arch).to_owned(), ..report.peaks.clone() },
            suggested_arch: report.peaks.suggested_arch().map(|(_, name)| name),
            signposts: names.unique().take(MOST_SIGNPOSTS).map(Into::into).collect(),
            row_ids: self.table.id_range(),
            partitioned: budgets.len() > 1,
            columns: Column::of_page(report, self.link.is_some()),
            facets: self.facets(),
            glossary: terms.collect(),
        }
    }

    pub fn subtotal(&self, ops: &[&Op]) -> Subtotal {
        let device_time_us = sum(ops.iter().map(|op| op.device_time_us));
        Subtotal {
            ops: ops.len(),
            device_time_us,
            complete: ops.iter().all(|op| op.time_fault.is_none()),
            percent: percent(device_time_us, self.report.totals.device_time_us),
        }
    }

    pub fn advice(&self, ops: &[&Op]) -> Vec<AdviceRow> {
        let advice = Advice::gather(ops.iter().copied());
        advice.iter().map(|advice| AdviceRow::of(advice, self)).collect()
    }
}
