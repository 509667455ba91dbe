//! An operation's rows in the ops CSV.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_analysis::kernels::logs::Origin;
use ttl_analysis::memory::{Excerpt, KernelTime, Method, OperationId, brief_name};
use ttl_analysis::ops::report::{Bound, Op};

use crate::failure::Answer;
use crate::reports::Selection;

const MOST_ROWS: usize = 100;

#[derive(Deserialize, TS)]
pub(super) struct KernelsQuery {
    id: OperationId,
}

#[derive(Serialize, TS)]
pub(super) struct Kernels {
    origin: Origin,
    method: Method,
    /// How much of the two reports is linked, in words.
    coverage: String,
    time: Option<KernelTime>,
    rows: Excerpt<KernelRow>,
}

#[derive(Serialize, TS)]
struct KernelRow {
    /// This is the id that `ttl-trace ops` prints.
    id: u64,
    op_code: String,
    chips: usize,
    cores: Option<u32>,
    device_time_us: Option<f64>,
    /// Its share of the run's device time.
    kernel_percent: Option<f64>,
    bound: Option<Bound>,
    dram_percent: Option<f64>,
    flops_percent: Option<f64>,
}

/// `None` if no ops CSV is linked.
pub(super) fn kernels(selection: &Selection, query: KernelsQuery) -> Answer<Option<Kernels>> {
    let Some((link, timed)) = selection.link().zip(selection.on_device()) else { return Ok(None) };
    Ok(Some(Kernels {
        origin: timed.origin,
        method: link.coverage.method,
        coverage: link.coverage.to_string(),
        time: timed.time(query.id),
        rows: Excerpt::of(timed.ops(query.id), MOST_ROWS, row),
    }))
}

fn row(op: &Op) -> KernelRow {
    KernelRow {
        id: op.id,
        op_code: brief_name(&op.op_code),
        chips: op.row_ids.len(),
        cores: op.cores,
        device_time_us: op.device_time_us,
        kernel_percent: op.kernel_percent,
        bound: op.bound,
        dram_percent: op.dram_percent,
        flops_percent: op.flops_percent,
    }
}
