//! What stands above the list: the fullest and slowest operations of the range, and its errors.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_analysis::kernels::logs::Origin;
use ttl_analysis::memory::on_device::KernelTime;
use ttl_analysis::memory::{Memory, OperationId};
use ttl_analysis::warning::{Warning, WarningKind};

use super::brief::{self, Call, Excerpt, Held};
use super::faults::{Fault, faults};
use crate::failure::Answer;
use crate::reports::Selection;

const MOST_NAMES: usize = 500;

#[derive(Deserialize, TS)]
pub(super) struct OutlineQuery {
    first: Option<OperationId>,
    last: Option<OperationId>,
}

#[derive(Serialize, TS)]
pub(super) struct Outline {
    origin: Origin,
    in_report: usize,
    in_range: usize,
    failed: usize,
    /// Whether the report says where any operation was called.
    has_locations: bool,
    /// False if each operation is itself the one device operation, as in a C++ capture.
    has_inner_operations: bool,
    /// In L1 or, if the range leaves that empty, in DRAM.
    fullest: Option<(Call, Memory, Held)>,
    slowest: Option<(Call, KernelTime)>,
    /// Where the device times come from, if an ops CSV is linked.
    timed: Option<Origin>,
    /// Those of the range's operations.
    faults: Excerpt<Fault>,
    unlisted: Excerpt<Fault>,
    /// Each name, and how many of the range's operations launch it.
    device_operations: Vec<(String, usize)>,
    warnings: Vec<Warning>,
}

pub(super) fn outline(selection: &Selection, query: OutlineQuery) -> Answer<Outline> {
    let (report, timed) = (selection.memory()?, selection.on_device());
    let range = query.first.unwrap_or(0)..=query.last.unwrap_or(OperationId::MAX);
    let operations = || report.operations.iter().filter(|operation| range.contains(&operation.id));

    let fullest = [Memory::L1, Memory::Dram].into_iter().find_map(|memory| {
        let usages = || report.usage(memory).filter(|usage| range.contains(&usage.operation_id));
        let usage = usages().rev().max_by_key(|usage| usage.bytes).filter(|u| u.bytes.0 > 0)?;
        let mut held = Held::new(&report, usage, memory);
        // Another operation, of which less is known, may be fuller.
        held.complete = usages().all(|usage| report.is_complete(usage, memory));
        Some((Call::of(&report, usage.operation_id)?, memory, held))
    });
    let times = operations().filter_map(|o| Some((o.id, timed.as_ref()?.time(o.id)?)));
    let slowest = times.rev().max_by(|a, b| a.1.us.total_cmp(&b.1.us));

    let mut launched = BTreeMap::<&str, (usize, Option<OperationId>)>::new();
    for operation in operations() {
        for name in report.device_operations(operation.id) {
            let (count, last) = launched.entry(name).or_default();
            *count += usize::from(last.replace(operation.id) != Some(operation.id));
        }
    }
    let launched = launched.into_iter().take(MOST_NAMES);

    let mut warnings = report.warnings.clone();
    if let Some(link) = selection.attempted_link().ok().filter(|link| link.is_doubtful()) {
        let message =
            format!("the ops CSV seems to be of another run, and is not used. {}", link.coverage);
        warnings.push(Warning::new(WarningKind::DoubtfulLink, message));
    }
    warnings.extend(selection.link().and_then(|link| link.unlike_sizes.clone()));
    Ok(Outline {
        origin: report.source.origin,
        in_report: report.operations.len(),
        in_range: operations().count(),
        failed: operations().filter(|operation| operation.failed).count(),
        has_locations: report.operations.iter().any(|operation| operation.location.is_some()),
        has_inner_operations: (report.operations.iter())
            .any(|o| report.device_operations(o.id).any(|name| name != o.name)),
        fullest,
        slowest: slowest.and_then(|(id, time)| Some((Call::of(&report, id)?, time))),
        timed: timed.map(|timed| timed.origin),
        faults: faults(&report, |id| id.is_some_and(|id| range.contains(&id))),
        unlisted: faults(&report, |id| id.is_none()),
        device_operations: launched.map(|(name, (count, _))| (brief::name(name), count)).collect(),
        warnings,
    })
}
