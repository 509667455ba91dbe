//! The launches to choose from.

use serde::{Deserialize, Serialize};
use strum::{EnumIter, IntoStaticStr};
use ts_rs::TS;
use ttl_analysis::kernels::operations::OperationRow;
use ttl_analysis::listing::{Paging, RowWindow, Words, sort_by};
use ttl_analysis::memory::OperationId;
use ttl_analysis::run::{Hottest, LaunchRow, OperationRange, WantedLaunch};

use crate::failure::Answer;
use crate::reports::Selection;

#[derive(Deserialize, TS)]
pub(super) struct LaunchesQuery {
    first: Option<OperationId>,
    last: Option<OperationId>,
    search: Option<String>,
    sort: Option<LaunchOrder>,
    #[serde(default)]
    descending: bool,
    /// The launch whose place in the list is wanted.
    find: Option<usize>,
    offset: Option<usize>,
    limit: Option<usize>,
}

#[derive(Clone, Copy, Deserialize, TS, EnumIter, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(super) enum LaunchOrder {
    Launch,
    Name,
    Cycles,
    Nodes,
}

impl LaunchOrder {
    pub fn sort(self, rows: &mut [&LaunchRow], descending: bool) {
        match self {
            Self::Launch => sort_by(rows, descending, |row| Some(row.launch)),
            Self::Name => sort_by(rows, descending, |&row| row.name.as_ref()),
            Self::Cycles => sort_by(rows, descending, |row| row.cycles),
            Self::Nodes => sort_by(rows, descending, |row| Some(row.nodes)),
        }
    }
}

/// The words of a launch's row.
pub(super) fn searchable(row: &LaunchRow) -> String {
    let holds = [
        (row.has_lines, "lines"),
        (row.has_signposts, "signposts"),
        (row.has_trace, "NoC trace"),
        (row.has_race, "race"),
    ];
    let mut words = vec![row.launch.to_string()];
    words.extend(row.name.as_deref().map(str::to_owned));
    words.extend(row.call.map(|call| call.to_string()));
    words.extend(holds.iter().filter(|(has, _)| *has).map(|&(_, what)| what.to_owned()));
    words.extend(row.chip.map(|chip| format!("chip {chip}")));
    words.extend(row.replay.map(|replay| format!("replay {replay}")));
    words.join(" ")
}

pub(super) fn launches(
    selection: &Selection,
    query: LaunchesQuery,
) -> Answer<RowWindow<LaunchRow>> {
    let (launches, words) = (selection.launches()?, Words::new(query.search.as_deref()));
    let mut listed = launches.within(OperationRange { first: query.first, last: query.last });
    listed.retain(|row| words.occur_in(|| searchable(row)));
    query.sort.unwrap_or(LaunchOrder::Launch).sort(&mut listed, query.descending);
    let found = listed.iter().position(|row| Some(row.launch) == query.find);
    Ok(RowWindow {
        found,
        ..RowWindow::of(&listed, Paging { offset: query.offset, limit: query.limit }, |&row| {
            row.clone()
        })
    })
}

#[derive(Deserialize, TS)]
pub(super) struct OperationsQuery {
    first: Option<OperationId>,
    last: Option<OperationId>,
    /// The launch whose operation is to be found.
    find: Option<usize>,
    offset: Option<usize>,
    limit: Option<usize>,
}

#[derive(Serialize, TS)]
pub(super) struct RankedOperations {
    #[serde(flatten)]
    window: RowWindow<OperationRow>,
    /// Only launches with line figures count, as in `ttl-trace lines`.
    have_lines: bool,
    /// The launches that count nowhere.
    left_out: usize,
}

pub(super) fn operations(
    selection: &Selection,
    query: OperationsQuery,
) -> Answer<RankedOperations> {
    let OperationsQuery { first, last, find, offset, limit } = query;
    let list = selection.launches()?.operations(OperationRange { first, last })?;
    let window = RowWindow::of(&list.rows, Paging { offset, limit }, OperationRow::clone);
    Ok(RankedOperations {
        window: RowWindow { found: find.and_then(|launch| list.position_of(launch)), ..window },
        have_lines: list.have_lines,
        left_out: list.left_out,
    })
}

#[derive(Deserialize, TS)]
pub(super) struct HottestQuery {
    first: Option<OperationId>,
    last: Option<OperationId>,
}

pub(super) fn hottest(selection: &Selection, query: HottestQuery) -> Answer<Hottest> {
    Ok(selection.hottest(OperationRange { first: query.first, last: query.last })?)
}

#[derive(Deserialize, TS)]
pub(super) struct RecordedQuery {
    /// The id of an ops row.
    row: u64,
}

/// What else was recorded of an ops row.
#[derive(Serialize, TS)]
pub(super) struct Recorded {
    launch: Option<LaunchRow>,
    noc_file: Option<String>,
}

/// It is asked apart from the row, which should not wait while a large log is indexed.
pub(super) fn recorded(selection: &Selection, query: RecordedQuery) -> Answer<Recorded> {
    let wanted = WantedLaunch { row: Some(query.row), ..WantedLaunch::default() };
    Ok(Recorded {
        launch: selection.launches().and_then(|all| all.find(wanted).cloned()).ok(),
        noc_file: selection.noc_file_of(wanted).ok().flatten().map(|found| found.file),
    })
}
