//! Why one bank is full, and what would relieve it.

use serde::Serialize;
use ts_rs::TS;
use ttl_chip::Bytes;

use super::MemoryReport;
use super::late::LateTensors;
use super::lifetime::BufferEntry;
use super::scope::Scope;
use super::summary::{Peak, Tight};
use super::text::advice::{Advice, Saving};

const TIGHTEST: usize = 10;
const MOST_LATE: usize = 20;

#[derive(Debug, Serialize, TS)]
pub struct Pressure {
    pub peak: Peak,
    pub tightest: Vec<TightOperation>,
    /// What freeing every tensor in time would gain.
    pub advice: String,
    /// These are the groups that gain most.
    pub late: Vec<LateGroup>,
}

#[derive(Debug, Serialize, TS)]
pub struct TightOperation {
    pub tight: Tight,
    pub complete: bool,
}

/// Like tensors that one deallocation would free, by the one that is kept longest.
#[derive(Debug, Serialize, TS)]
pub struct LateGroup {
    pub buffer: BufferEntry,
    pub off_peak: Bytes,
    pub advice: Advice,
}

impl MemoryReport {
    /// `late` is the scope's [`Self::late_tensors`].
    pub(crate) fn pressure(&self, scope: Scope, late: &[LateTensors]) -> Pressure {
        let peak = self.describe_peak(scope, late);
        let group = |late: &LateTensors| {
            let buffer = &self.buffers[late.buffer];
            let advice = self.advice(&Saving {
                buffer,
                scope,
                tensors: late.tensor_ids.len(),
                off_peak: late.off_peak,
                alone: None,
                peak_operation: peak.operation_id,
                idle_at_peak: late.idle_at_peak,
                read_as_view: false,
            });
            LateGroup { buffer: self.buffer_entry(buffer), off_peak: late.off_peak, advice }
        };
        let tight = |tight: Tight| TightOperation {
            complete: self.is_complete(&tight.usage, scope.memory),
            tight,
        };
        Pressure {
            tightest: self.tightest(scope, TIGHTEST).into_iter().map(tight).collect(),
            advice: peak.advice(&self.within(scope)),
            late: late.iter().take(MOST_LATE).map(group).collect(),
            peak,
        }
    }
}
