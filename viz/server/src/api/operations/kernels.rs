//! An operation's rows in the ops CSV, and which other pages know their calls.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_analysis::kernels::logs::{Logs, Origin};
use ttl_analysis::memory::OperationId;
use ttl_analysis::memory::link::Method;
use ttl_analysis::memory::on_device::{KernelTime, OnDevice};
use ttl_analysis::noc::trace::TraceName;
use ttl_analysis::ops::report::{Bound, Op};

use super::brief::{self, Excerpt};
use crate::failure::Answer;
use crate::reports::{Kind, Selection};

const MOST_ROWS: usize = 100;

#[derive(Deserialize, TS)]
pub(super) struct KernelsQuery {
    id: OperationId,
}

#[derive(Serialize, TS)]
pub(super) struct Kernels {
    id: OperationId,
    origin: Origin,
    method: Method,
    /// How much of the two reports is linked, in words.
    coverage: String,
    time: Option<KernelTime>,
    rows: Excerpt<KernelRow>,
}

#[derive(Serialize, TS)]
struct KernelRow {
    /// As `ttl-trace ops` prints it.
    id: u64,
    op_code: String,
    call: Option<u64>,
    chips: usize,
    cores: Option<u32>,
    device_time_us: Option<f64>,
    /// Its share of the run's device time.
    kernel_percent: Option<f64>,
    bound: Option<Bound>,
    dram_percent: Option<f64>,
    flops_percent: Option<f64>,
    has_lines: bool,
    has_zones: bool,
    has_noc: bool,
}

/// The device times, if an ops CSV of the same run is open.
pub(crate) fn on_device(selection: &Selection) -> Option<Arc<OnDevice>> {
    let link = selection.link()?;
    selection.keep_joint("", || Ok(OnDevice::new(&link, &*selection.ops()?))).ok()
}

/// `None` if no ops CSV is linked. It never reads a device log's rows.
pub(super) fn kernels(selection: &Selection, query: KernelsQuery) -> Answer<Option<Kernels>> {
    let Some((link, timed)) = selection.link().zip(on_device(selection)) else { return Ok(None) };
    let logs = selection.logs().ok();
    let row = |op| row(op, logs.as_deref(), selection.has(Kind::Noc));
    Ok(Some(Kernels {
        id: query.id,
        origin: timed.origin,
        method: link.coverage.method,
        coverage: link.coverage.to_string(),
        time: timed.time(query.id),
        rows: Excerpt::of(timed.ops(query.id), MOST_ROWS, row),
    }))
}

fn row(op: &Op, logs: Option<&Logs>, has_noc_files: bool) -> KernelRow {
    let (launches, traces) = logs.map_or((&[][..], &[][..]), |logs| (&logs.launches, &logs.traces));
    let is_known = op.call_count.is_some();
    let call = op.call_count.unwrap_or_default();
    let is_ours = is_known && launches.iter().any(|launch| launch.run_host_ids.contains(&call));
    // Without traces, the NoC files are timelines, and only their own page knows their calls.
    let is_traced =
        traces.is_empty() || traces.iter().any(|t| TraceName::of(t).run_host_id == Some(call));
    KernelRow {
        id: op.id,
        op_code: brief::name(&op.op_code),
        call: op.call_count,
        chips: op.row_ids.len(),
        cores: op.cores,
        device_time_us: op.device_time_us,
        kernel_percent: op.kernel_percent,
        bound: op.bound,
        dram_percent: op.dram_percent,
        flops_percent: op.flops_percent,
        has_lines: is_ours,
        has_zones: is_ours || (is_known && logs.is_some_and(|logs| logs.device_log.is_some())),
        has_noc: is_known && has_noc_files && is_traced,
    }
}
