//! One launch: its source and verdict, its nodes, zones, signposts and summary.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_analysis::kernels::device_log::ChipInfo;
use ttl_analysis::kernels::launches::GeneratedCpp;
use ttl_analysis::kernels::lines::{Annotated, Measure, NodeMap};
use ttl_analysis::kernels::logs::Origin;
use ttl_analysis::kernels::signposts::SignpostsReport;
use ttl_analysis::kernels::summary::{Program, SummaryReport, Traffic};
use ttl_analysis::kernels::zones::{Filter, GroupBy, ZonesReport};
use ttl_analysis::memory::OperationId;
use ttl_analysis::warning::{Warning, WarningKind};
use ttl_formats::site_map::Buffer;

use super::run::{LaunchRow, Run};
use crate::failure::{Answer, Failure};
use crate::reports::Selection;

const MOST_ROWS: usize = 2000;
const MOST_PROGRAMS: usize = 64;

/// Without `launch` or `call`: the slowest of the range, one with line figures if there is any.
#[derive(Deserialize, TS)]
pub(super) struct LaunchQuery {
    launch: Option<usize>,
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
    /// False if nothing joins launches to operations, so that a range narrows nothing.
    range_applies: bool,
    /// `None` if the range holds no launch.
    chosen: Option<Chosen>,
    /// Of the whole log.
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
    let run = Run::of(selection)?;
    let (all, listed) = (&run.index.launches, run.within(query.first, query.last));
    let replayed = query.call.zip(query.replay).and_then(|(call, replay)| {
        all.iter().position(|launch| launch.id.is_some_and(|id| id.is_replay_of(call, replay)))
    });
    let position = match (query.launch.or(replayed), query.call) {
        (Some(position), _) => Some(position),
        (_, Some(call)) => Some(run.index.position_of(&run.logs, call).ok_or_else(|| {
            Failure::not_found(format!("these logs have no launch with the run host ID {call}"))
        })?),
        _ => listed.iter().rev().copied().max_by_key(|&at| (all[at].has_lines, all[at].cycles)),
    };
    let chosen = |at: usize| -> Answer<Chosen> {
        Ok(Chosen {
            source: run.annotated(selection, at)?,
            row: run.row(at),
            in_range: listed.binary_search(&at).is_ok(),
            previous: listed.iter().copied().rfind(|&other| other < at),
            next: listed.iter().copied().find(|&other| other > at),
        })
    };
    Ok(LaunchView {
        origin: run.logs.origin(),
        launches: all.len(),
        range_applies: run.is_linked(),
        chosen: position.map(chosen).transpose()?,
        warnings: run.index.warnings.clone(),
    })
}

#[derive(Deserialize, TS)]
pub(super) struct CppQuery {
    launch: usize,
    /// A listing's `generated`.
    thread: usize,
}

pub(super) fn cpp(selection: &Selection, query: CppQuery) -> Answer<GeneratedCpp> {
    GeneratedCpp::new(&Run::of(selection)?.narrow(query.launch)?, query.thread)?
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
    let logs = Run::of(selection)?.narrow(query.launch)?;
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
    let logs = Run::of(selection)?.narrow(query.launch)?;
    let mut report = ZonesReport::new(&logs, GroupBy::default(), &Filter::default())?;
    let rows = report.zones.len().max(report.data_records.len());
    report.warnings.extend(too_many(rows, "ttl-trace zones"));
    report.keep_top(MOST_ROWS);
    report.data_records.truncate(MOST_ROWS);
    Ok(report)
}

pub(super) fn signposts(selection: &Selection, query: OneLaunch) -> Answer<SignpostsReport> {
    let mut report = SignpostsReport::new(&Run::of(selection)?.narrow(query.launch)?)?;
    report.warnings.extend(too_many(report.zones.len(), "ttl-trace signposts"));
    report.zones.truncate(MOST_ROWS);
    report.silent.truncate(MOST_ROWS);
    Ok(report)
}

#[derive(Serialize, TS)]
pub(super) struct LaunchSummary {
    chip: ChipInfo,
    /// One for each chip.
    programs: Vec<ChipSummary>,
    buffers: Vec<Buffer>,
    warnings: Vec<Warning>,
}

#[derive(Serialize, TS)]
struct ChipSummary {
    program: Program,
    /// `None` without a NoC trace.
    traffic: Option<Box<Traffic>>,
    gb_per_s: Option<f64>,
}

pub(super) fn summary(selection: &Selection, query: OneLaunch) -> Answer<LaunchSummary> {
    let run = Run::of(selection)?;
    let (launch, logs) = (run.launch(query.launch)?, run.narrow(query.launch)?);
    let SummaryReport { chip, mut programs, warnings, .. } = SummaryReport::new(&logs, &[])?;
    // A trace whose name has no ids may be any launch's.
    if let Some((id, on)) = launch.id.zip(launch.chip) {
        programs.retain(|p| (p.program_id, p.chip, p.replay) == (id.run_host_id, on, id.replay));
    }
    let programs = programs.into_iter().take(MOST_PROGRAMS).map(|mut program| ChipSummary {
        traffic: program.traffic.take(),
        gb_per_s: program.bytes_per_cycle.and_then(|rate| chip.gb_per_s(rate)),
        program,
    });
    let programs = programs.collect();
    let maps = logs.site_maps.of_all(&logs.launches)?;
    let buffers = maps.iter().flatten().flat_map(|map| &map.buffers).take(MOST_ROWS);
    Ok(LaunchSummary { programs, buffers: buffers.cloned().collect(), chip, warnings })
}
