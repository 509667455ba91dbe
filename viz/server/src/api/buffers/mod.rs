//! The Buffers page: one memory of one device over the run.

mod map;
mod outline;
mod rows;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_analysis::Part;
use ttl_analysis::memory::late::LateTensors;
use ttl_analysis::memory::scope::Scope;
use ttl_analysis::memory::summary::{Peak, Tight};
use ttl_analysis::memory::{Memory, MemoryReport, OperationId};
use ttl_chip::Bytes;

use super::Area;
use crate::failure::{Answer, Failure};
use crate::reports::Selection;

const TIGHTEST: usize = 10;
const MOST_LATE: usize = 20;

#[derive(Deserialize, TS)]
struct PressureQuery {
    memory: Memory,
    device: Option<u64>,
    first: Option<OperationId>,
    last: Option<OperationId>,
}

/// Why the memory is full, and what would relieve it.
#[derive(Serialize, TS)]
struct Pressure {
    peak: Peak,
    tightest: Vec<TightOperation>,
    /// Those that gain most. Of each group's tensors only the first is named.
    late: Vec<LateGroup>,
    late_groups: usize,
}

#[derive(Serialize, TS)]
struct TightOperation {
    tight: Tight,
    complete: bool,
}

#[derive(Serialize, TS)]
struct LateGroup {
    tensors: LateTensors,
    alike: usize,
}

pub(super) fn add(area: &mut Area) {
    area.get("outline", outline::outline)
        .get("picture", map::picture)
        .get("point", map::point)
        .get("top", map::top)
        .get("pressure", pressure)
        .get("rows", rows::rows);
}

/// Without a device, it is the one that is fullest in the range.
fn scope_of(
    report: &MemoryReport,
    memory: Memory,
    device: Option<u64>,
    [first, last]: [Option<OperationId>; 2],
) -> Answer<Scope> {
    let scope = report.scope(memory, first, last);
    let fullest = || report.peak_in(scope).map_or(report.devices[0].id, |peak| peak.device);
    let device = device.unwrap_or_else(fullest);
    if report.devices.iter().all(|known| known.id != device) {
        return Err(Failure::not_found(format!("this report has no buffers on device {device}")));
    }
    Ok(scope.on(Some(device)))
}

/// The tensors that idle within a scope.
pub(super) fn late_tensors(selection: &Selection, scope: Scope) -> Answer<Arc<Vec<LateTensors>>> {
    let report = selection.memory()?;
    selection.keep(Part::Memory, &format!("{scope:?}"), || Ok(report.late_tensors_in(scope)))
}

fn pressure(selection: &Selection, query: PressureQuery) -> Answer<Pressure> {
    let report = selection.memory()?;
    let scope = scope_of(&report, query.memory, query.device, [query.first, query.last])?;
    let late = late_tensors(selection, scope)?;
    let group = |tensors: &LateTensors| {
        let (mut tensors, alike) = (tensors.clone(), tensors.tensor_ids.len().max(1));
        tensors.tensor_ids.truncate(1);
        LateGroup { tensors, alike }
    };
    let tight = |tight: Tight| TightOperation {
        complete: report.is_complete(&tight.usage, scope.memory),
        tight,
    };
    Ok(Pressure {
        peak: report.describe_peak_in(scope, &late),
        tightest: report.tightest_in(scope, TIGHTEST).into_iter().map(tight).collect(),
        late: late.iter().take(MOST_LATE).map(group).collect(),
        late_groups: late.len(),
    })
}

fn capacity(report: &MemoryReport, scope: Scope) -> Option<Bytes> {
    report.devices.iter().find(|device| Some(device.id) == scope.device)?.capacity(scope.memory)
}
