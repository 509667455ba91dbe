//! `ttl-trace memory`: the peak and what it consists of, where else it is tight, and what to free.

use std::cmp::Reverse;

use foldhash::HashMap;
use serde::Serialize;
use ts_rs::TS;
use ttl_chip::Bytes;

use super::buffer::{Buffer, Resident};
use super::circular::Basis;
use super::dataflow::Edge;
use super::failure::{Failure, may_be_failure};
use super::late::LateTensors;
use super::link::Coverage;
use super::scope::Scope;
use super::usage::{Parts, Usage};
use super::{
    Device, Memory, MemoryReport, Operation, OperationId, OperationRef, RecordedError, Source,
    Tensor,
};
use crate::warning::Warning;

const TIGHTEST: usize = 10;
const MOST_LATE_TENSORS: usize = 100;
const MOST_RESIDENTS: usize = 100;

#[derive(Debug, Serialize)]
pub struct Summary {
    #[serde(flatten)]
    pub source: Source,
    pub operations: usize,
    pub tensors: usize,
    pub sharded_tensors: usize,
    pub high_consumer_tensors: usize,
    /// This counts lifetimes, not rows.
    pub buffers: usize,
    pub peak_l1: Peak,
    pub peak_dram: Peak,
    /// These two are `None` unless the run has a buffer there.
    pub peak_l1_small: Option<Peak>,
    pub peak_trace: Option<Peak>,
    pub tightest: Vec<Tight>,
    /// Those in L1 come first, and then those in DRAM.
    pub late_tensors: Vec<LateTensors>,
    pub circular_buffers: CircularCoverage,
    pub failures: Vec<Failure>,
    /// The errors that are not about memory.
    pub errors: Vec<RecordedError>,
    /// The caller sets this, if there is an ops CSV.
    pub link: Option<Coverage>,
    /// The caller sets this, for those who want everything.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub all: Option<Listing>,
    pub warnings: Vec<Warning>,
}

/// The whole run.
#[derive(Debug, Serialize)]
pub struct Listing {
    pub devices: Vec<Device>,
    pub operations: Vec<Operation>,
    pub tensors: Vec<Tensor>,
    pub buffers: Vec<Buffer>,
    pub edges: Vec<Edge>,
    /// Each operation's usage is that of its fullest device.
    pub l1: Vec<Usage>,
    pub dram: Vec<Usage>,
}

/// The fullest moment of one bank. All is `None` if the report records no allocation.
#[derive(Debug, Serialize, TS)]
pub struct Peak {
    pub memory: Memory,
    pub bytes: Option<Bytes>,
    /// What tensors without a listed buffer take beside `bytes`, inferred from their shapes.
    pub unlisted_bytes: Bytes,
    pub operation_id: Option<OperationId>,
    pub operation: Option<OperationRef>,
    pub device: Option<u64>,
    pub capacity: Option<Bytes>,
    /// False if `bytes` is a lower bound.
    pub complete: bool,
    pub parts: Option<Parts>,
    pub circular_basis: Option<Basis>,
    pub largest_free: Option<Bytes>,
    pub buffer_count: usize,
    /// Only the largest are listed.
    pub buffers: Vec<Resident>,
    /// How many tensors are kept past their last use, and how far freeing all would lower the peak.
    pub late_tensors: usize,
    pub off_peak_if_all_freed: Bytes,
}

/// The fullest of the calls from one line, or without stack traces of those with one name.
#[derive(Debug, Serialize, TS)]
pub struct Tight {
    pub operation: OperationRef,
    /// How many of these calls are as full.
    pub calls: usize,
    #[serde(flatten)]
    pub usage: Usage,
}

/// How many of the operations that ran a program have their circular buffers known in each way.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct CircularCoverage {
    pub recorded: usize,
    pub inferred: usize,
    pub unknown: usize,
}

impl Peak {
    /// All that is known to be held, listed or not.
    pub fn total(&self) -> Option<Bytes> {
        Some(self.bytes? + self.unlisted_bytes)
    }
}

impl MemoryReport {
    pub fn summary(&self) -> Summary {
        let [l1, dram] = [Memory::L1, Memory::Dram].map(|memory| self.whole_run(memory));
        let late = [l1, dram].map(|scope| self.late_tensors(scope));
        let errors = self.gravest_errors(|_| true).into_iter().map(|at| &self.errors[at]);
        Summary {
            source: self.source.clone(),
            operations: self.operations.len(),
            tensors: self.tensors.len(),
            sharded_tensors: self.tensors.iter().filter(|t| t.spec.is_sharded()).count(),
            high_consumer_tensors: self.tensors.iter().filter(|t| t.high_consumer).count(),
            buffers: self.buffers.len(),
            peak_l1: self.describe_peak(l1, &late[0]),
            peak_dram: self.describe_peak(dram, &late[1]),
            peak_l1_small: self.peak_if_used(Memory::L1Small),
            peak_trace: self.peak_if_used(Memory::Trace),
            tightest: self.tightest(l1, TIGHTEST),
            late_tensors: late
                .into_iter()
                .flat_map(|l| l.into_iter().take(MOST_LATE_TENSORS))
                .collect(),
            circular_buffers: self.circular_coverage(),
            errors: errors.filter(|error| !may_be_failure(error)).cloned().collect(),
            failures: self.failures().to_vec(),
            link: None,
            all: None,
            warnings: self.warnings.clone(),
        }
    }

    pub fn into_listing(self) -> Listing {
        let [l1, dram] = [Memory::L1, Memory::Dram].map(|m| self.usage(m).collect());
        let edges = self.edges();
        let Self { devices, operations, tensors, buffers, .. } = self;
        Listing { devices, operations, tensors, buffers, edges, l1, dram }
    }

    /// The fullest operations.
    pub(crate) fn tightest(&self, scope: Scope, count: usize) -> Vec<Tight> {
        let operations = &self.operations[scope.positions()];
        let mut by_site = HashMap::<_, (Usage, usize)>::default();
        for (operation, usage) in operations.iter().zip(self.usage_in(scope)) {
            if usage.bytes.0 > 0 && !operation.is_deallocation() {
                let fullest =
                    by_site.entry((&operation.name, &operation.location)).or_insert((usage, 0));
                if usage.bytes > fullest.0.bytes {
                    *fullest = (usage, 0);
                }
                fullest.1 += usize::from(usage.bytes == fullest.0.bytes);
            }
        }
        let mut sites: Vec<_> = by_site.into_values().collect();
        sites.sort_by_key(|(usage, _)| (Reverse(usage.bytes), usage.operation_id));
        let describe = |(usage, calls): (Usage, usize)| {
            Some(Tight { operation: self.reference(Some(usage.operation_id))?, calls, usage })
        };
        sites.into_iter().take(count).filter_map(describe).collect()
    }

    pub(crate) fn circular_coverage(&self) -> CircularCoverage {
        let mut coverage = CircularCoverage::default();
        for (at, operation) in self.operations.iter().enumerate() {
            match self.activities.basis(at, operation) {
                Basis::NoProgram => {}
                Basis::Recorded => coverage.recorded += 1,
                Basis::Inferred => coverage.inferred += 1,
                Basis::Unknown => coverage.unknown += 1,
            }
        }
        coverage
    }

    pub(super) fn peak_if_used(&self, memory: Memory) -> Option<Peak> {
        let scope = self.whole_run(memory);
        let is_used = self.uses_memory(memory) || !self.lists_all(memory);
        is_used.then(|| self.describe_peak(scope, &self.late_tensors(scope)))
    }

    /// `late` is the scope's [`Self::late_tensors`].
    pub(crate) fn describe_peak(&self, scope: Scope, late: &[LateTensors]) -> Peak {
        self.describe_fullest(scope, self.peak_in(scope), late)
    }

    pub(super) fn describe_fullest(
        &self,
        scope: Scope,
        usage: Option<Usage>,
        late: &[LateTensors],
    ) -> Peak {
        let memory = scope.memory;
        let at = usage.and_then(|usage| self.position(usage.operation_id));
        let residents =
            |(usage, at): (Usage, _)| self.residents(at, usage.moment, usage.device, memory);
        let mut buffers = usage.zip(at).map(residents).unwrap_or_default();
        let buffer_count = buffers.len();
        buffers.sort_by_key(|resident| Reverse(resident.bytes));
        buffers.truncate(MOST_RESIDENTS);
        let operation_id = usage.map(|usage| usage.operation_id);
        Peak {
            memory,
            bytes: usage.map(|usage| usage.bytes),
            unlisted_bytes: operation_id.map_or(Bytes(0), |id| self.unlisted_bytes(memory, id)),
            operation_id,
            operation: self.reference(operation_id),
            device: usage.map(|usage| usage.device),
            capacity: self.device(usage.map_or(0, |usage| usage.device)).capacity(memory),
            complete: usage.is_some() && self.usage_in(scope).all(|u| self.is_complete(&u, memory)),
            parts: usage.map(|usage| usage.parts),
            circular_basis: usage.map(|usage| usage.circular_basis),
            largest_free: usage.and_then(|usage| usage.largest_free),
            buffer_count,
            buffers,
            late_tensors: late.iter().map(|late| late.tensor_ids.len().max(1)).sum(),
            off_peak_if_all_freed: self.off_peak_if_all_freed(scope),
        }
    }
}
