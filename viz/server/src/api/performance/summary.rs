//! The answer at the top of the page, what it rests on, and the advice.

use std::collections::BTreeSet;

use serde::Serialize;
use ts_rs::TS;
use ttl_analysis::Part;
use ttl_analysis::kernels::logs::Origin;
use ttl_analysis::memory::Coverage;
use ttl_analysis::ops::OpKind;
use ttl_analysis::ops::explore::{
    Entry, Explorer, FacetValues, Flag, Grouping, Stack, Subtotal, clipped,
};
use ttl_analysis::ops::report::{Advice, Alike, Peaks, Signpost, Totals};
use ttl_analysis::warning::{Warning, WarningKind};

use super::query::OpsQuery;
use super::rows::OpRow;
use crate::failure::Answer;
use crate::reports::Selection;

const SLOWEST: usize = 10;
const TOP_ADVICE: usize = 3;
/// Of the ops that a piece of advice applies to.
const EXAMPLES: usize = 3;
const MOST_SIGNPOSTS: usize = 500;
const LONGEST_WARNING: usize = 4000;

#[derive(Serialize, TS)]
pub(super) struct Slowest {
    file: String,
    origin: Origin,
    /// Its times are lower bounds unless `timed_ops` is `device_ops`.
    totals: Totals,
    /// The gaps' share of device time and gaps.
    gap_percent: Option<f64>,
    /// The signposts between which the ops lie.
    after: Option<String>,
    before: Option<String>,
    /// Without signposts; an op on eight chips is eight rows.
    rows: usize,
    rows_in_file: usize,
    /// How the rows match the memory report's operations, if there is one of the same run.
    link: Option<Coverage>,
    /// Whether a range of operations was asked for and could be applied.
    narrowed: bool,
    /// The slowest of each set of alike ops.
    slowest: Vec<OpRow>,
    /// Of the set that takes longest together.
    costliest: Option<OpRow>,
    by_op: Vec<Stack>,
    /// The largest saving first.
    advice: Vec<AdviceRow>,
    warnings: Vec<Warning>,
}

#[derive(Serialize, TS)]
pub(super) struct Summary {
    #[serde(flatten)]
    answer: Slowest,
    peaks: Peaks,
    /// The chip whose clock the rows have, where another was assumed.
    suggested_arch: Option<&'static str>,
    /// Each name once.
    signposts: Vec<String>,
    /// The lowest and the highest id in the file.
    row_ids: Option<(u64, u64)>,
    /// Whether the ops differ in their sub-device or in the cores that they may use.
    partitioned: bool,
    facets: Vec<FacetValues>,
    glossary: Vec<Term>,
}

/// A flag or a piece of advice.
#[derive(Serialize, TS)]
struct Term {
    word: &'static str,
    meaning: &'static str,
    is_fault: bool,
}

#[derive(Serialize, TS)]
pub(super) struct AdviceRow {
    /// The table shows its ops under the filter `advice:WORD`.
    word: &'static str,
    message: &'static str,
    /// A modelled best case. Savings on one op overlap.
    saving_us: Option<f64>,
    /// Of the device time; `None` where it is the host's time that is saved.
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
        let mut seen = BTreeSet::new();
        let entries = advice.op_ids.iter().filter_map(|&id| explorer.find(id));
        let unlike = entries.filter(|e| seen.insert((&e.op.op_code, &e.op.detail)));
        let example = |entry: Entry<'_>| Example {
            id: entry.op.id,
            name: entry.name(),
            saving_us: (entry.op.advice.iter().find(|own| own.kind == advice.kind))
                .and_then(|own| own.saving_us),
        };
        Self {
            word: advice.kind.words().0,
            message: advice.message,
            saving_us: advice.saving_us,
            percent: advice.percent_of(&explorer.report.totals),
            ops: advice.op_ids.len(),
            examples: unlike.take(EXAMPLES).map(example).collect(),
        }
    }
}

pub(super) fn shortened(warnings: &[Warning]) -> Vec<Warning> {
    let short = |Warning { kind, message }: &Warning| {
        Warning::new(*kind, &message[..message.floor_char_boundary(LONGEST_WARNING)])
    };
    warnings.iter().map(short).collect()
}

pub(super) fn slowest(selection: &Selection, query: OpsQuery) -> Answer<Slowest> {
    let explorer = query.explorer(selection)?;
    let report = &explorer.report;
    let row = |alike: &Alike| explorer.find(alike.id).map(OpRow::of);
    let name = |end: &Option<Signpost>| end.as_ref().map(|end| clipped(&end.name).to_owned());
    let costliest =
        report.ranking.iter().rev().max_by(|a, b| a.device_time_us.total_cmp(&b.device_time_us));
    let mut by_op = explorer.stack(&Vec::from_iter(explorer.entries()), Grouping::Op);
    by_op.truncate(SLOWEST);
    let link = selection.link();
    let mut warnings = shortened(&report.warnings);
    if link.is_none() && selection.has(Part::Memory) {
        let why = selection.attempted_link().err().map(|failure| failure.to_string());
        let why = why.unwrap_or("too few of them match; are they of one run?".to_owned());
        let message = format!("the rows are not linked to the memory report's operations: {why}");
        warnings.push(Warning::new(WarningKind::DoubtfulLink, message));
    }
    Ok(Slowest {
        file: report.files.join(", "),
        origin: report.origin,
        totals: report.totals.clone(),
        gap_percent: explorer.gap_percent(),
        after: name(&report.selection.after),
        before: name(&report.selection.before),
        rows: report.selection.rows,
        rows_in_file: report.selection.rows_in_file,
        narrowed: link.is_some() && query.has_operation_range(),
        link: link.map(|link| link.coverage.clone()),
        slowest: report.ranking.iter().take(SLOWEST).filter_map(row).collect(),
        costliest: costliest.and_then(row),
        by_op,
        advice: report
            .advice
            .iter()
            .take(TOP_ADVICE)
            .map(|a| AdviceRow::of(a, &explorer))
            .collect(),
        warnings,
    })
}

pub(super) fn summary(selection: &Selection, query: OpsQuery) -> Answer<Summary> {
    let explorer = query.explorer(selection)?;
    let (report, rows) = (&explorer.report, &explorer.table.rows);
    let mut seen = BTreeSet::new();
    let names = report.selection.signposts.iter().map(|signpost| clipped(&signpost.name));
    let on_device = report.ops.iter().filter(|op| op.kind == OpKind::Device);
    let budgets = BTreeSet::from_iter(on_device.map(|op| (&op.sub_device, op.available_cores)));
    let flags = Flag::ALL.into_iter().map(|flag| (flag.words(), flag.is_fault()));
    let terms = flags.chain(report.advice.iter().map(|advice| (advice.kind.words(), false)));
    Ok(Summary {
        peaks: Peaks { arch: clipped(&report.peaks.arch).to_owned(), ..report.peaks.clone() },
        suggested_arch: report.peaks.suggested_arch().map(|(_, name)| name),
        signposts: names.filter(|&n| seen.insert(n)).take(MOST_SIGNPOSTS).map(Into::into).collect(),
        row_ids: rows.first().zip(rows.last()).map(|(first, last)| (first.id, last.id)),
        partitioned: budgets.len() > 1,
        facets: explorer.facets(),
        glossary: terms
            .map(|((word, meaning), is_fault)| Term { word, meaning, is_fault })
            .collect(),
        answer: slowest(selection, query)?,
    })
}

/// The ops that pass the filters.
pub(super) fn matched(selection: &Selection, query: OpsQuery) -> Answer<Subtotal> {
    let explorer = query.explorer(selection)?;
    Ok(explorer.subtotal(&query.matching(&explorer)?))
}

pub(super) fn advice(selection: &Selection, query: OpsQuery) -> Answer<Vec<AdviceRow>> {
    let explorer = query.explorer(selection)?;
    let advice = Advice::gather(query.matching(&explorer)?.into_iter().map(|entry| entry.op));
    Ok(advice.iter().map(|advice| AdviceRow::of(advice, &explorer)).collect())
}
