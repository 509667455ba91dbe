//! What stands above the list: the fullest and slowest operations of the range, and its errors.

use itertools::Itertools;
use serde::Serialize;
use ts_rs::TS;

use super::faults::Fault;
use crate::kernels::logs::Origin;
use crate::memory::brief::{self, Call, Excerpt, Held};
use crate::memory::on_device::{KernelTime, OnDevice};
use crate::memory::{Memory, MemoryReport, OperationRange};
use crate::warning::Warning;

const MOST_NAMES: usize = 500;

#[derive(Debug, Serialize, TS)]
pub struct OperationsOutline {
    pub origin: Origin,
    pub in_report: usize,
    pub in_range: usize,
    pub failed: usize,
    /// Whether the report says where any operation was called.
    pub has_locations: bool,
    /// False if each operation is itself the one device operation, as in a C++ capture.
    pub has_inner_operations: bool,
    /// It is sought in L1 or, if the range leaves that empty, in DRAM.
    pub fullest: Option<(Call, Memory, Held)>,
    pub slowest: Option<(Call, KernelTime)>,
    /// Where the device times come from, if an ops CSV is linked.
    pub timed: Option<Origin>,
    pub devices: Vec<u64>,
    /// These are the range's errors, the gravest first.
    pub faults: Excerpt<Fault>,
    /// How many of them are failed allocations.
    pub failures: usize,
    /// These are the ones whose operations are not in the report.
    pub unlisted: Excerpt<Fault>,
    /// Each name, and how many of the range's operations launch it.
    pub device_operations: Vec<(String, usize)>,
    pub warnings: Vec<Warning>,
}

impl MemoryReport {
    pub(crate) fn operations_outline(
        &self,
        range: OperationRange,
        device: Option<u64>,
        timed: Option<&OnDevice>,
    ) -> OperationsOutline {
        let operations = || self.operations[self.positions(range)].iter();

        let fullest = [Memory::L1, Memory::Dram].into_iter().find_map(|memory| {
            let scope = self.scope(memory, range).on(device);
            let usage = self.peak_in(scope).filter(|u| u.bytes.0 > 0)?;
            let mut held = Held::new(self, &usage, memory);
            // Another operation, of which less is known, may be fuller.
            held.complete = self.usage_in(scope).all(|usage| self.is_complete(&usage, memory));
            Some((Call::of(self, usage.operation_id)?, memory, held))
        });
        let times = operations().filter_map(|o| Some((o.id, timed?.time(o.id)?)));
        let slowest = times.rev().max_by(|a, b| a.1.us.total_cmp(&b.1.us));

        let launched = operations().flat_map(|o| self.device_operations(o.id).unique()).counts();
        let launched = launched.into_iter().sorted().take(MOST_NAMES);

        let in_range = |id| self.is_error_in(range, id);
        OperationsOutline {
            origin: self.source.origin,
            in_report: self.operations.len(),
            in_range: operations().count(),
            failed: operations().filter(|operation| operation.failed).count(),
            has_locations: self.operations.iter().any(|operation| operation.location.is_some()),
            has_inner_operations: (self.operations.iter())
                .any(|o| self.device_operations(o.id).any(|name| name != &*o.name)),
            fullest,
            slowest: slowest.and_then(|(id, time)| Some((Call::of(self, id)?, time))),
            timed: timed.map(|timed| timed.origin),
            devices: self.devices.iter().map(|device| device.id).collect(),
            faults: self.faults(in_range),
            failures: self.failures().iter().filter(|f| in_range(f.operation_id)).count(),
            unlisted: self.faults(|id| id.is_none() && in_range(id)),
            device_operations: launched.map(|(name, count)| (brief::name(name), count)).collect(),
            warnings: self.warnings.clone(),
        }
    }
}
