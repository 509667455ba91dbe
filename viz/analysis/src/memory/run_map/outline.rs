//! What is needed to draw a map: which memory, its axes, and its landmarks.

use itertools::Itertools;
use serde::Serialize;
use ts_rs::TS;
use ttl_chip::Bytes;

use super::{AddressMap, Area, Band, FailureMark, Trail};
use crate::kernels::logs::Origin;
use crate::memory::scope::MAPPED_MEMORIES;
use crate::memory::usage::Usage;
use crate::memory::{BankView, Memory, MemoryReport, OperationId, OperationRef, Subject};
use crate::warning::Warning;

const MOST_TRAILS: usize = 50;

#[derive(Debug, Serialize, TS)]
pub struct MapOutline {
    pub origin: Origin,
    pub memory: Memory,
    pub memories: Vec<Memory>,
    pub device: u64,
    pub devices: Vec<DevicePeak>,
    /// These three are as they were asked for.
    pub first: Option<OperationId>,
    pub last: Option<OperationId>,
    pub to_scale: bool,
    /// How many operations the whole run has, and how many the range.
    pub run_operations: usize,
    pub operations: usize,
    pub area: Area,
    pub bands: Vec<Band>,
    /// The height at which circular buffers begin.
    pub floor: Option<u64>,
    pub capacity: Option<Bytes>,
    /// `None` if the range is empty, or the report records no allocation.
    pub peak: Option<PeakMark>,
    /// The smallest that the largest free block gets.
    pub least_free: Option<Bytes>,
    /// How many operations' figures are lower bounds.
    pub incomplete: usize,
    pub failures: Vec<FailureMark>,
    /// The range's failed allocations in other memories or on other devices, the gravest first.
    pub failures_elsewhere: Vec<(Memory, u64)>,
    pub followed: Vec<Trail>,
    /// Where what is followed lies, if that is another map.
    pub followed_elsewhere: Option<(Memory, u64)>,
    pub pointed_out: Option<usize>,
    pub has_timings: bool,
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Serialize, TS)]
pub struct DevicePeak {
    pub id: u64,
    pub bytes: Option<Bytes>,
}

#[derive(Debug, Serialize, TS)]
pub struct PeakMark {
    pub position: usize,
    pub operation: OperationRef,
    pub usage: Usage,
    /// What tensors without a listed buffer take beside that, inferred from their shapes.
    pub unlisted_bytes: Bytes,
}

impl MemoryReport {
    /// Fills in a view's memory and device from what is followed, or else from a failed allocation.
    pub(crate) fn aim(&self, view: BankView, subject: Subject) -> BankView {
        let followed = self.buffers_of(subject).into_iter().map(|b| (b.memory, b.device));
        let mut places = followed.chain(self.failed_banks(view));
        let fits = |memory| view.memory.map_or(memory != Memory::System, |asked| asked == memory);
        let (memory, device) = places.find(|place| fits(place.0)).unzip();
        BankView { memory: view.memory.or(memory), device: view.device.or(device), ..view }
    }

    fn failed_banks(&self, view: BankView) -> impl Iterator<Item = (Memory, u64)> {
        let in_range =
            self.failures().iter().filter(move |f| self.is_error_in(view.range(), f.operation_id));
        in_range.map(|failure| (failure.memory, failure.device)).unique()
    }
}

impl AddressMap {
    /// `view` is the one that the map was made for.
    pub(crate) fn outline(
        &self,
        report: &MemoryReport,
        view: BankView,
        subject: Subject,
        pointed_out: Option<OperationId>,
        has_timings: bool,
    ) -> MapOutline {
        let followed = report.buffers_of(subject);
        let (scope, memory, device) =
            (self.scope, self.scope.memory, self.scope.device.unwrap_or(0));
        let peak = report.peak_in(scope).and_then(|usage| {
            let position = report.position(usage.operation_id)?;
            let operation = report.operations[position].reference();
            let unlisted_bytes = report.unlisted_bytes(memory, operation.id);
            Some(PeakMark { position, operation, usage, unlisted_bytes })
        });
        let device_peak = |id| DevicePeak {
            id,
            bytes: report.peak_in(scope.on(Some(id))).map(|peak| peak.bytes),
        };
        let failed_in = report.failed_banks(view);
        let mut places = followed.iter().map(|buffer| (buffer.memory, buffer.device));
        let is_followed_here = places.clone().any(|place| place == (memory, device));
        let trails = followed.iter().filter_map(|buffer| self.trail(report, buffer.id));
        let is_offered = |m: &Memory| {
            matches!(m, Memory::L1 | Memory::Dram) || *m == memory || report.uses_memory(*m)
        };
        MapOutline {
            origin: report.source.origin,
            memory,
            memories: MAPPED_MEMORIES.into_iter().filter(is_offered).collect(),
            device,
            devices: report.devices.iter().map(|device| device_peak(device.id)).collect(),
            first: view.first,
            last: view.last,
            to_scale: view.to_scale,
            run_operations: report.operations.len(),
            operations: scope.positions().len(),
            area: self.whole_area(),
            bands: self.bands.0.clone(),
            floor: self.floor,
            capacity: report.device(device).capacity(memory),
            peak,
            least_free: report.usage_in(scope).filter_map(|usage| usage.largest_free).min(),
            incomplete: report.usage_in(scope).filter(|u| !report.is_complete(u, memory)).count(),
            failures: self.failures.clone(),
            failures_elsewhere: failed_in.filter(|&place| place != (memory, device)).collect(),
            followed: trails.take(MOST_TRAILS).collect(),
            followed_elsewhere: places.next().filter(|_| !is_followed_here),
            pointed_out: pointed_out
                .and_then(|id| report.position(id))
                .filter(|at| scope.positions().contains(at)),
            has_timings,
            warnings: report.warnings.clone(),
        }
    }
}
