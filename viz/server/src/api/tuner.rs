//! The Tuner page: the candidates of a search, and any two of them compared.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_analysis::listing::{Paging, RowWindow};
use ttl_analysis::run::LaunchRow;
use ttl_analysis::text::list;
use ttl_analysis::tuning::{Candidate, Tuning};
use ttl_analysis::warning::{Warning, WarningKind};

use super::kernel::ComparedKernels;
use super::{Area, NoQuery};
use crate::failure::Answer;
use crate::reports::Selection;

const MOST_CHARTED: usize = 1000;

#[derive(Serialize, TS)]
struct TunerResult {
    tuning: Arc<Tuning>,
    /// The fastest first, and the rejected last. The baseline is always among them.
    ranking: Vec<Candidate>,
}

#[derive(Deserialize, TS)]
struct CandidatesQuery {
    sort: Option<String>,
    #[serde(default)]
    descending: bool,
}

#[derive(Deserialize, TS)]
struct CompareQuery {
    before: usize,
    after: usize,
    /// A launch of `after`, whose operation is shown line by line.
    launch: Option<usize>,
}

pub(super) fn add(area: &mut Area) {
    area.get("result", result).get_parts("candidates", candidates).get("compare", compare);
}

fn result(selection: &Selection, _: NoQuery) -> Answer<TunerResult> {
    let tuning = selection.tuning()?;
    let ranked = tuning.ranking().into_iter().enumerate();
    let kept = ranked.filter(|(at, its)| *at < MOST_CHARTED || its.id == tuning.baseline.id);
    Ok(TunerResult { ranking: kept.map(|(_, its)| its.clone()).collect(), tuning })
}

fn candidates(
    selection: &Selection,
    (query, paging): (CandidatesQuery, Paging),
) -> Answer<RowWindow<Candidate>> {
    let tuning = selection.tuning()?;
    let sorted = tuning.sorted(query.sort.as_deref(), query.descending);
    Ok(RowWindow::of(&sorted, paging, |&candidate| candidate.clone()))
}

fn compare(selection: &Selection, query: CompareQuery) -> Answer<ComparedKernels> {
    let runs = [selection.with_candidate(query.before)?, selection.with_candidate(query.after)?];
    let only = &selection.tuning()?.only;
    let counts = |row: &&LaunchRow| only.iter().any(|name| Some(&**name) == row.name.as_deref());
    let counted = runs[1].launches()?.all.iter().find(counts).map(|row| row.launch);
    let uncounted = counted.map(|_| {
        let message =
            format!("the totals are of all operations, though only {} counted", list(only, 8));
        Warning::new(WarningKind::LeftOut, message)
    });
    let compared = ComparedKernels::of_runs(runs.each_ref(), 1, query.launch.or(counted))?;
    Ok(compared.warning_of(runs.iter().filter_map(Selection::rejection).chain(uncounted)))
}
