//! One launch: its source and verdict, its nodes, zones, signposts and summary.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_analysis::kernels::launches::GeneratedCpp;
use ttl_analysis::kernels::lines::{Annotated, Measure, NodeMap};
use ttl_analysis::kernels::logs::Origin;
use ttl_analysis::kernels::signposts::SignpostsReport;
use ttl_analysis::kernels::zones::{Filter, GroupBy, ZonesReport};
use ttl_analysis::memory::OperationId;
use ttl_analysis::run::{LaunchRow, LaunchSummary, OperationRange, WantedLaunch};
use ttl_analysis::warning::{Warning, WarningKind};

use crate::failure::{Answer, Failure};
use crate::reports::Selection;

const MOST_ROWS: usize = 2000;
const MOST_PROGRAMS: usize = 64;

/// Without `launch`, `row` or `call`: the first launch of the range's operation with the most time,
/// or without line figures its slowest launch.
#[derive(Deserialize, TS)]
pub(super) struct LaunchQuery {
    launch: Option<usize>,
    row: Option<u64>,
    call: Option<u64>,
    /// Which replay of a metal trace, since they all have the same `call`.
    replay: Option<u32>,
    first: Option<OperationId>,
    last: Option<OperationId>,
}

#[derive(Serialize, TS)]
pub(super) struct LaunchView {
    origin: Origin,
    /// How many launches there are in all.
    launches: usize,
    /// The log tells launches apart by their chips.
    has_chips: bool,
    /// False if nothing joins launches to operations, so that a range narrows nothing.
    range_applies: bool,
    /// No launch was named, and there are several operations to choose from.
    has_choice: bool,
    /// The first launch in the range that has a race.
    first_race: Option<usize>,
    /// `None` if the range holds no launch.
    chosen: Option<Chosen>,
    /// They are about the whole log.
    warnings: Vec<Warning>,
}

#[derive(Serialize, TS)]
struct Chosen {
    row: LaunchRow,
    in_range: bool,
    /// Its neighbours in the range.
    previous: Option<usize>,
    next: Option<usize>,
    source: Arc<Annotated>,
}

pub(super) fn launch(selection: &Selection, query: LaunchQuery) -> Answer<LaunchView> {
    let LaunchQuery { launch, row, call, replay, first, last } = query;
    let (launches, wanted) = (selection.launches()?, WantedLaunch { launch, row, call, replay });
    let range = OperationRange { first, last };
    let listed = launches.within(range);
    // One damaged launch must not keep the others from being seen. The operations' route says why.
    let is_open = !wanted.is_named() && listed.len() > 1;
    let operations = is_open.then(|| launches.operations(range).ok()).flatten();
    let costliest = operations.as_ref().filter(|it| it.have_lines).and_then(|it| it.rows.first());
    let shown = match costliest {
        _ if wanted.is_named() => Some(launches.find(wanted)?),
        Some(operation) => Some(launches.get(operation.launch)?),
        None => listed.iter().rev().copied().max_by_key(|row| (row.has_lines, row.cycles)),
    };
    let numbers = || listed.iter().map(|row| row.launch);
    let chosen = |row: &LaunchRow| -> Answer<Chosen> {
        Ok(Chosen {
            source: selection.lines_of(row.launch)?,
            row: row.clone(),
            in_range: numbers().any(|other| other == row.launch),
            previous: numbers().rfind(|&other| other < row.launch),
            next: numbers().find(|&other| other > row.launch),
        })
    };
    Ok(LaunchView {
        origin: launches.origin(),
        launches: launches.all.len(),
        has_chips: launches.all.iter().any(|row| row.chip.is_some_and(|chip| chip > 0)),
        range_applies: launches.is_linked(),
        has_choice: operations.is_some_and(|operations| operations.rows.len() > 1),
        first_race: listed.iter().find(|row| row.has_race).map(|row| row.launch),
        chosen: shown.map(chosen).transpose()?,
        warnings: selection.rejection().into_iter().chain(launches.warnings().to_vec()).collect(),
    })
}

#[derive(Deserialize, TS)]
pub(super) struct CppQuery {
    launch: usize,
    /// A listing's `generated`.
    thread: usize,
}

pub(super) fn cpp(selection: &Selection, query: CppQuery) -> Answer<GeneratedCpp> {
    GeneratedCpp::new(&selection.launches()?.logs_of(query.launch)?, query.thread)?
        .ok_or_else(|| Failure::not_found("no C++ was generated for this thread"))
}

/// Kernel times, unless a line of a `kernel`, a zone or the busy time is asked for.
#[derive(Deserialize, TS)]
pub(super) struct NodesQuery {
    launch: usize,
    risc: Option<String>,
    kernel: Option<String>,
    line: Option<u32>,
    zone: Option<String>,
    #[serde(default)]
    busy: bool,
}

pub(super) fn nodes(selection: &Selection, query: NodesQuery) -> Answer<NodeMap> {
    let measure = match (query.kernel.as_deref().zip(query.line), query.zone.as_deref()) {
        (Some((kernel, line)), _) => Measure::Line(kernel, line),
        (_, Some(zone)) => Measure::Zone(zone),
        _ if query.busy => Measure::Busy,
        _ => Measure::Kernel,
    };
    let logs = selection.launches()?.logs_of(query.launch)?;
    Ok(NodeMap::new(&logs, measure, query.risc.as_deref())?)
}

#[derive(Deserialize, TS)]
pub(super) struct OneLaunch {
    launch: usize,
}

fn too_many(rows: usize, command: &str) -> Option<Warning> {
    let message = format!("only {MOST_ROWS} of {rows} rows are shown; `{command}` prints all");
    (rows > MOST_ROWS).then(|| Warning::new(WarningKind::ManyRows, message))
}

pub(super) fn zones(selection: &Selection, query: OneLaunch) -> Answer<ZonesReport> {
    let logs = selection.launches()?.logs_of(query.launch)?;
    let mut report = ZonesReport::new(&logs, GroupBy::default(), &Filter::default())?;
    let rows = report.zones.len().max(report.data_records.len());
    report.warnings.extend(too_many(rows, "ttl-trace zones"));
    report.keep_top(MOST_ROWS);
    report.data_records.truncate(MOST_ROWS);
    report.counters.truncate(MOST_ROWS);
    Ok(report)
}

pub(super) fn signposts(selection: &Selection, query: OneLaunch) -> Answer<SignpostsReport> {
    let mut report = SignpostsReport::new(&selection.launches()?.logs_of(query.launch)?)?;
    report.warnings.extend(too_many(report.zones.len(), "ttl-trace signposts"));
    report.zones.truncate(MOST_ROWS);
    report.silent.truncate(MOST_ROWS);
    Ok(report)
}

pub(super) fn summary(selection: &Selection, query: OneLaunch) -> Answer<LaunchSummary> {
    let mut summary = selection.summary_of(query.launch)?;
    summary.programs.truncate(MOST_PROGRAMS);
    summary.buffers.truncate(MOST_ROWS);
    Ok(summary)
}
