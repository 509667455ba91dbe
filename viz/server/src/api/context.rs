//! What every page shows of a memory report: the run at a glance, and what is being followed.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_analysis::memory::buffer::{Buffer, BufferId};
use ttl_analysis::memory::{Memory, OperationId, TensorId, TensorSpec};

use super::{Area, NoQuery};
use crate::failure::{Answer, Failure};
use crate::reports::Selection;

const STEPS: usize = 240;

#[derive(Serialize, TS)]
struct Run {
    rank: u64,
    ranks: Vec<u64>,
    /// The operations, in runs of equal length.
    steps: Vec<Step>,
}

#[derive(Serialize, TS)]
struct Step {
    first: OperationId,
    last: OperationId,
    /// The most that is held, in L1 or, if the run leaves that empty, in DRAM.
    bytes: u64,
}

#[derive(Deserialize, TS)]
struct FollowedQuery {
    tensor: Option<TensorId>,
    buffer: Option<BufferId>,
}

/// A tensor with its buffers, or a buffer with its tensors.
#[derive(Serialize, TS)]
struct Followed {
    tensors: Vec<TensorId>,
    buffers: Vec<Buffer>,
    spec: Option<Arc<TensorSpec>>,
    producers: Vec<OperationId>,
    consumers: Vec<OperationId>,
}

pub(super) fn add(area: &mut Area) {
    area.get("run", run).get("followed", followed);
}

fn run(selection: &Selection, _: NoQuery) -> Answer<Run> {
    let report = selection.memory()?;
    let held = [Memory::L1, Memory::Dram]
        .into_iter()
        .map(|memory| Vec::from_iter(report.usage(memory).map(|usage| usage.bytes.0)));
    let held = held.into_iter().find(|held| held.iter().any(|&b| b > 0)).unwrap_or_default();
    let length = report.operations.len().div_ceil(STEPS).max(1);
    let steps = report.operations.chunks(length).enumerate().map(|(step, operations)| Step {
        first: operations[0].id,
        last: operations[operations.len() - 1].id,
        bytes: held.iter().skip(step * length).take(length).copied().max().unwrap_or(0),
    });
    let (rank, ranks) = (report.source.rank, report.source.ranks.clone());
    Ok(Run { rank, ranks, steps: steps.collect() })
}

fn followed(selection: &Selection, query: FollowedQuery) -> Answer<Followed> {
    let report = selection.memory()?;
    let lacks = |what: &str| Failure::not_found(format!("this report has no such {what}"));
    let (tensors, buffers) = match (query.tensor, query.buffer) {
        (Some(id), _) => (vec![id], report.tensor(id).ok_or(lacks("tensor"))?.buffers.clone()),
        (_, Some(id)) => (report.buffers.get(id).ok_or(lacks("buffer"))?.tensors.clone(), vec![id]),
        _ => return Err(Failure::bad_request("name a tensor or a buffer")),
    };
    let known = || tensors.iter().filter_map(|&id| report.tensor(id));
    Ok(Followed {
        buffers: buffers.iter().map(|&id| report.buffers[id].clone()).collect(),
        spec: known().next().map(|tensor| tensor.spec.clone()),
        producers: known().flat_map(|tensor| &tensor.producers).copied().collect(),
        consumers: known().flat_map(|tensor| &tensor.consumers).copied().collect(),
        tensors,
    })
}
