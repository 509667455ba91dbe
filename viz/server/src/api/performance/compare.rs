//! The ops of other open reports, aligned with this one's.

use serde::Serialize;
use ts_rs::TS;
use ttl_analysis::kernels::logs::Origin;
use ttl_analysis::ops::diff::several::{Alignment, ComparedOps, OpsInRun};
use ttl_analysis::ops::report::Totals;
use ttl_analysis::warning::Warning;

use super::query::{OpsQuery, OpsSort};
use super::summary::shortened;
use crate::api::window::{RowWindow, sort_by};
use crate::failure::{Answer, Failure};
use crate::reports::Selection;

/// Reports often share a name, so the page and its warnings call them by these.
const LETTERS: [&str; 6] = ["A", "B", "C", "D", "E", "F"];
const MOST_OTHERS: usize = LETTERS.len() - 1;

#[derive(Serialize, TS)]
pub(super) struct Comparison {
    #[serde(flatten)]
    window: RowWindow<ComparedOps>,
    /// This report first.
    runs: Vec<ComparedRun>,
    warnings: Vec<Warning>,
}

#[derive(Serialize, TS)]
struct ComparedRun {
    name: String,
    file: String,
    origin: Origin,
    /// Of the ops in the range that pass the filters.
    matched: OpsInRun,
    /// Of all its ops between the signposts.
    totals: Totals,
}

pub(super) fn compare(selection: &Selection, query: OpsQuery) -> Answer<Comparison> {
    if query.against.len() > MOST_OTHERS {
        return Err(Failure::bad_request(format!("compare with at most {MOST_OTHERS} reports")));
    }
    let others = query.against.iter().map(|ids| selection.other(ids));
    let sides: Vec<_> = [Ok(selection.clone())].into_iter().chain(others).collect::<Answer<_>>()?;
    // A range names rows of this report alone, so whole runs are aligned and then cut.
    let whole = query.without_ranges(selection);
    let explorers: Vec<_> = sides.iter().map(|side| whole.explorer(side)).collect::<Answer<_>>()?;
    let reports = Vec::from_iter(explorers.iter().map(|explorer| &explorer.report));
    let key = Vec::from_iter(sides.iter().map(|side| side.identity() + &whole.key(side)));
    let alignment = selection.keep_joint(&key.join(" "), || Ok(Alignment::new(&reports)))?;

    let mut lines = Vec::from_iter(alignment.0.iter().map(|line| &line[..]));
    if query.has_range() {
        let ranged = query.explorer(selection)?;
        let is_inside = |line: &&[Option<usize>]| {
            line[0].is_some_and(|at| ranged.find(reports[0].ops[at].id).is_some())
        };
        lines.truncate(lines.iter().rposition(is_inside).map_or(0, |last| last + 1));
        lines.drain(..lines.iter().position(is_inside).unwrap_or(0));
        lines.retain(|line| line[0].is_none() || is_inside(line));
    }
    let passes = query.filter(&explorers[0])?;
    lines.retain(|line| {
        line.iter().zip(&explorers).any(|(at, side)| at.is_some_and(|at| passes(side.at(at))))
    });

    let mut rows = ComparedOps::fold(&reports, &lines, query.fold);
    match query.sort {
        Some(OpsSort::Order) if query.descending => rows.reverse(),
        Some(OpsSort::Order) => {}
        Some(OpsSort::Name) => sort_by(&mut rows, query.descending, |row| Some(row.name.clone())),
        Some(OpsSort::Time) => sort_by(&mut rows, query.descending, |r| r.runs[0].time.after_us),
        Some(OpsSort::Change) => sort_by(&mut rows, query.descending, |row| Some(row.size_us())),
        _ => sort_by(&mut rows, true, |row| Some(row.size_us())),
    }
    let named = Vec::from_iter(LETTERS.into_iter().zip(reports.iter().copied()));
    let runs = sides.iter().zip(&reports).zip(ComparedOps::total(&reports, &lines));
    let runs = runs.map(|((side, report), matched)| ComparedRun {
        name: side.name(),
        file: report.files.join(", "),
        origin: report.origin,
        matched,
        totals: report.totals.clone(),
    });
    Ok(Comparison {
        window: RowWindow::of(&rows, query.offset, query.limit, ComparedOps::clone),
        runs: runs.collect(),
        warnings: shortened(&alignment.warnings(&named)),
    })
}
