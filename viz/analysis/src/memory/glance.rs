//! What every page shows of a memory report: the run at a glance, and what is being followed.

use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::memory::buffer::{Buffer, BufferId};
use crate::memory::{Memory, MemoryReport, OperationId, TensorId, TensorSpec, lacks};
use crate::{Error, Result};

const STEPS: usize = 240;
const MOST_VIEWS: usize = 100;

#[derive(Debug, Serialize, TS)]
pub struct Glance {
    pub rank: u64,
    pub ranks: Vec<u64>,
    /// The operations, in runs of equal length.
    pub steps: Vec<Step>,
}

#[derive(Debug, Serialize, TS)]
pub struct Step {
    pub first: OperationId,
    pub last: OperationId,
    /// The most that is held, in L1 or, if the run leaves that empty, in DRAM.
    pub bytes: u64,
}

/// A tensor or a buffer to follow. The tensor counts if both are named.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, TS)]
pub struct Subject {
    pub tensor: Option<TensorId>,
    pub buffer: Option<BufferId>,
}

/// A tensor with its buffers, or a buffer with its tensors.
#[derive(Debug, Serialize, TS)]
pub struct Followed {
    pub tensors: Vec<TensorId>,
    /// The first of the other tensors in its buffers.
    pub views: Vec<TensorId>,
    pub buffers: Vec<Buffer>,
    pub spec: Option<Arc<TensorSpec>>,
    /// These two count what is done through its views.
    pub producers: Vec<OperationId>,
    pub consumers: Vec<OperationId>,
}

impl MemoryReport {
    pub fn glance(&self) -> Glance {
        let memory =
            [Memory::L1, Memory::Dram].into_iter().find(|&memory| self.uses_memory(memory));
        let held = Vec::from_iter(memory.iter().flat_map(|&m| self.usage(m)).map(|u| u.bytes.0));
        let length = self.operations.len().div_ceil(STEPS).max(1);
        let steps = self.operations.chunks(length).enumerate().map(|(step, operations)| Step {
            first: operations[0].id,
            last: operations[operations.len() - 1].id,
            bytes: held.iter().skip(step * length).take(length).copied().max().unwrap_or(0),
        });
        let (rank, ranks) = (self.source.rank, self.source.ranks.clone());
        Glance { rank, ranks, steps: steps.collect() }
    }

    pub fn follow(&self, subject: Subject) -> Result<Followed> {
        let absent = |what, id| lacks(format!("{what} {id}"));
        let (tensors, buffers) = match (subject.tensor, subject.buffer) {
            (Some(id), _) => {
                (vec![id], self.tensor(id).ok_or(absent("tensor", id))?.buffers.to_vec())
            }
            (_, Some(id)) => (
                self.buffers.get(id).ok_or(absent("buffer", id as u64))?.tensors.to_vec(),
                vec![id],
            ),
            _ => return Err(Error::BadQuestion("name a tensor or a buffer")),
        };
        let known = || tensors.iter().filter_map(|&id| self.tensor(id));
        let first = known().next();
        let views = first.into_iter().flat_map(|tensor| self.views_of(tensor));
        let through = first.map(|tensor| self.view_uses(tensor)).unwrap_or_default();
        let producers = known().flat_map(|tensor| &tensor.producers).chain(&through.allocated_by);
        let consumers = known().flat_map(|tensor| &tensor.consumers).chain(&through.view_consumers);
        Ok(Followed {
            views: views.take(MOST_VIEWS).collect(),
            buffers: buffers.iter().map(|&id| self.buffers[id].clone()).collect(),
            spec: first.map(|tensor| tensor.spec.clone()),
            producers: producers.copied().sorted().dedup().collect(),
            consumers: consumers.copied().sorted().dedup().collect(),
            tensors,
        })
    }

    /// A subject that the report lacks has no buffers.
    pub(super) fn buffers_of(&self, subject: Subject) -> Vec<Buffer> {
        self.follow(subject).map(|followed| followed.buffers).unwrap_or_default()
    }
}
