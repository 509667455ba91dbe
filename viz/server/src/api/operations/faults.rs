//! Recorded errors, with the cause and cure of those that are failed allocations.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_analysis::memory::failure::Failure as FailedAllocation;
use ttl_analysis::memory::{Frame, Memory, MemoryReport, OperationId, RecordedError};
use ttl_chip::Bytes;

use super::brief::{self, Excerpt, clip};
use crate::api::NoQuery;
use crate::failure::{Answer, Failure};
use crate::reports::Selection;

const MOST_FAULTS: usize = 10;
const SENTENCES_BYTES: usize = 3000;
const MESSAGE_BYTES: usize = 30_000;

#[derive(Serialize, TS)]
pub(super) struct Fault {
    /// Its position among the report's errors.
    index: usize,
    operation_id: Option<OperationId>,
    operation_name: String,
    kind: String,
    reason: String,
    message: String,
    stack: Excerpt<Frame>,
    failure: Option<Explained>,
}

/// A failed allocation in words. The map has its blockers.
#[derive(Serialize, TS)]
pub(super) struct Explained {
    operation_id: Option<OperationId>,
    operation_name: String,
    location: Option<Frame>,
    device: u64,
    memory: Memory,
    wanted: Option<Bytes>,
    explanation: String,
    cure: String,
}

#[derive(Deserialize, TS)]
pub(super) struct ToldQuery {
    error: usize,
    /// The program's own message, or the bytes that it wanted in each bank.
    told: String,
}

impl Fault {
    /// The one on which an allocation failed.
    pub fn device(&self) -> Option<u64> {
        self.failure.as_ref().map(|failure| failure.device)
    }
}

impl Explained {
    fn new(failure: FailedAllocation) -> Self {
        Self {
            operation_id: failure.operation_id,
            operation_name: brief::name(&failure.operation_name),
            location: failure.location.as_deref().map(brief::frame),
            device: failure.device,
            memory: failure.memory,
            wanted: failure.wanted,
            explanation: clip(&failure.explanation, SENTENCES_BYTES),
            cure: clip(&failure.cure, SENTENCES_BYTES),
        }
    }
}

pub(super) fn faults(
    report: &MemoryReport,
    wanted: impl Fn(Option<OperationId>) -> bool,
) -> Excerpt<Fault> {
    let errors = report.errors.iter().enumerate().filter(|(_, error)| wanted(error.operation_id));
    Excerpt::of(errors, MOST_FAULTS, |(index, error)| Fault {
        index,
        operation_id: error.operation_id,
        operation_name: brief::name(&error.operation_name),
        kind: brief::name(&error.kind),
        reason: clip(&error.reason, SENTENCES_BYTES),
        message: clip(&error.message, MESSAGE_BYTES),
        stack: brief::stack(&error.stack),
        failure: report.failure(error).map(Explained::new),
    })
}

pub(super) fn recorded(report: &MemoryReport, index: usize) -> Answer<&RecordedError> {
    report.errors.get(index).ok_or_else(|| Failure::not_found("this report has no such error"))
}

/// The errors of operations that are not in the report.
pub(super) fn unlisted(selection: &Selection, _: NoQuery) -> Answer<Excerpt<Fault>> {
    Ok(faults(&*selection.memory()?, |id| id.is_none()))
}

/// `None` if what was told has no figures.
pub(super) fn told(selection: &Selection, query: ToldQuery) -> Answer<Option<Explained>> {
    let report = selection.memory()?;
    Ok(report.failure_as_told(recorded(&report, query.error)?, &query.told).map(Explained::new))
}
