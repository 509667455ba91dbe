//! The ops of several runs, held against those of the earliest.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_analysis::Part;
use ttl_analysis::listing::{Paging, RowWindow};
use ttl_analysis::ops::diff::{ComparedOps, ComparedRun, Folding, Tally};
use ttl_analysis::run::RUN_LETTERS;
use ttl_analysis::warning::Warning;

use super::query::OpsQuery;
use crate::api::compare::Compared;
use crate::failure::{Answer, Failure};
use crate::reports::Selection;

#[derive(Default, Deserialize, TS)]
#[serde(default)]
pub(super) struct CompareQuery {
    /// The reports to compare with, in any order.
    against: Vec<String>,
    /// Puts the latest first.
    swap: bool,
    fold: Folding,
}

#[derive(Serialize, TS)]
pub(super) struct ComparedWindow {
    #[serde(flatten)]
    window: RowWindow<ComparedOps>,
    /// They are in the order of `runs`, and of the runs of each row.
    reports: Vec<Compared>,
    /// The position of the selected one.
    own: usize,
    runs: Vec<ComparedRun>,
    tally: Tally,
    warnings: Vec<Warning>,
}

pub(super) fn compare(
    selection: &Selection,
    (query, with, paging): (OpsQuery, CompareQuery, Paging),
) -> Answer<ComparedWindow> {
    let most = RUN_LETTERS.len() - 1;
    if with.against.len() > most {
        return Err(Failure::bad_request(format!("compare with at most {most} reports")));
    }
    let others: Vec<_> =
        with.against.iter().map(|ids| selection.other(ids)).collect::<Answer<_>>()?;
    let (all, own) = selection.lined_up(&others, Part::Ops, with.swap);
    let mut runs = Vec::from_iter(all.iter().map(|&run| &**run));
    runs.remove(own);
    let mut compared =
        selection.compare_ops((&runs, own), &query.scope(), &query.filter()?, with.fold)?;
    ComparedOps::sort(&mut compared.ops, query.sort.as_deref(), query.descending);
    Ok(ComparedWindow {
        window: RowWindow::of(&compared.ops, paging, ComparedOps::clipped),
        reports: all.iter().map(|run| Compared::of(run, Part::Ops)).collect(),
        own,
        runs: compared.runs,
        tally: compared.tally,
        warnings: compared.warnings,
    })
}
