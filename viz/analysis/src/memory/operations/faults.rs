//! Recorded errors, with the cause and cure of those that are failed allocations.

use serde::Serialize;
use ts_rs::TS;
use ttl_chip::Bytes;

use crate::Result;
use crate::memory::brief::{self, Excerpt, clip};
use crate::memory::failure::Failure;
use crate::memory::{Frame, Memory, MemoryReport, OperationId, RecordedError, lacks};

const MOST_FAULTS: usize = 10;
const SENTENCES_BYTES: usize = 3000;
const MESSAGE_BYTES: usize = 30_000;

#[derive(Debug, Serialize, TS)]
pub struct Fault {
    /// Its position among the report's errors.
    pub index: usize,
    pub operation_id: Option<OperationId>,
    pub operation_name: String,
    pub kind: String,
    pub reason: String,
    pub message: String,
    pub stack: Excerpt<Frame>,
    pub failure: Option<Explained>,
}

/// A failed allocation in words. The map has its blockers.
#[derive(Debug, Serialize, TS)]
pub struct Explained {
    pub operation_id: Option<OperationId>,
    pub operation_name: String,
    pub location: Option<Frame>,
    pub survived: bool,
    pub device: u64,
    pub memory: Memory,
    pub wanted: Option<Bytes>,
    pub explanation: String,
    pub cure: String,
}

impl Fault {
    /// The one on which an allocation failed.
    pub fn device(&self) -> Option<u64> {
        self.failure.as_ref().map(|failure| failure.device)
    }
}

impl Explained {
    fn new(failure: Failure) -> Self {
        Self {
            operation_id: failure.operation_id,
            operation_name: brief::name(&failure.operation_name),
            location: failure.location.as_deref().map(brief::frame),
            survived: failure.survived,
            device: failure.device,
            memory: failure.memory,
            wanted: failure.wanted,
            explanation: clip(&failure.explanation, SENTENCES_BYTES),
            cure: clip(&failure.cure, SENTENCES_BYTES),
        }
    }
}

impl MemoryReport {
    /// `wanted` is asked about each error's operation, which is `None` if that is not in the report.
    /// The gravest come first.
    pub fn faults(&self, wanted: impl Fn(Option<OperationId>) -> bool) -> Excerpt<Fault> {
        let errors = self.gravest_errors(wanted).into_iter().map(|at| (at, &self.errors[at]));
        Excerpt::of(errors, MOST_FAULTS, |(index, error)| Fault {
            index,
            operation_id: error.operation_id,
            operation_name: brief::name(&error.operation_name),
            kind: brief::name(&error.kind),
            reason: clip(&error.reason, SENTENCES_BYTES),
            message: clip(&error.message, MESSAGE_BYTES),
            stack: brief::stack(&error.stack),
            failure: self.failure(error).map(Explained::new),
        })
    }

    pub(super) fn recorded_error(&self, index: usize) -> Result<&RecordedError> {
        self.errors.get(index).ok_or_else(|| lacks(format!("error {index}")))
    }

    /// Explains an error as [`Self::failure_as_told`] does.
    pub fn explain_as_told(&self, index: usize, told: &str) -> Result<Option<Explained>> {
        Ok(self.failure_as_told(self.recorded_error(index)?, told).map(Explained::new))
    }
}
