//! One tensor from its making to the next use of its address.

use std::sync::Arc;

use itertools::Itertools;
use serde::Serialize;
use ts_rs::TS;
use ttl_chip::Bytes;

use crate::memory::buffer::Buffer;
use crate::memory::late::LateTensors;
use crate::memory::lifetime::{BufferEntry, Lifetime};
use crate::memory::text::advice::{Advice, Saving};
use crate::memory::{
    Comparison, Memory, MemoryReport, OperationId, OperationRange, OperationRef, Tensor, TensorId,
    TensorSpec,
};

/// Of a longer list, so many from each end are named.
const EACH_END: usize = 20;
const MOST_VIEWS: usize = 40;

/// A tensor in a line.
#[derive(Clone, Debug, Serialize, TS)]
pub struct TensorEntry {
    pub id: TensorId,
    pub spec: Arc<TensorSpec>,
    /// `None` is the host.
    pub memory: Option<Memory>,
    pub address: Option<u64>,
    /// The size is that in each bank.
    pub bytes: Option<Bytes>,
    pub producer: Option<OperationRef>,
    /// If the tensor is no operation's output, this operation made its buffer.
    pub allocated_by: Option<OperationRef>,
    /// This counts deallocations too.
    pub consumers: usize,
    /// How many more take its buffer as another tensor.
    pub view_consumers: usize,
    /// It may read a view, and is never a deallocation.
    pub last_consumer: Option<OperationRef>,
    pub high_consumer: bool,
    pub lifetime: Option<Lifetime>,
    /// The worst of its checks against torch.
    pub comparison: Option<Comparison>,
}

#[derive(Debug, Serialize, TS)]
pub struct TensorStory {
    pub tensor: TensorEntry,
    pub comparisons: Vec<Comparison>,
    pub producers: Uses,
    pub consumers: Uses,
    pub view_consumers: Uses,
    pub buffer: Option<BufferEntry>,
    /// The first of the other tensors in its buffer, and how many there are.
    pub views: Vec<TensorEntry>,
    pub view_count: usize,
    /// This is `None` unless it is kept past its last use.
    pub advice: Option<Advice>,
    /// The first buffer to take any of its addresses after it.
    pub next_use: Option<BufferEntry>,
}

/// Operations in order, without the middle of a long list.
#[derive(Debug, Serialize, TS)]
pub struct Uses {
    pub first: Vec<OperationRef>,
    pub left_out: usize,
    pub last: Vec<OperationRef>,
}

impl Tensor {
    /// A failed check, else the one with the lowest PCC.
    pub fn worst_comparison(&self) -> Option<&Comparison> {
        let pcc = |c: &Comparison| c.actual_pcc.unwrap_or(f64::INFINITY);
        let order = |a: &&Comparison, b: &&Comparison| {
            a.matches.cmp(&b.matches).then(pcc(a).total_cmp(&pcc(b)))
        };
        self.comparisons.iter().min_by(order)
    }
}

impl MemoryReport {
    pub(crate) fn tensor_entry(&self, tensor: &Tensor) -> TensorEntry {
        let through_views = self.view_uses(tensor);
        TensorEntry {
            id: tensor.id,
            spec: tensor.spec.clone(),
            memory: tensor.memory,
            address: tensor.address,
            bytes: tensor.bytes,
            producer: self.reference(tensor.producers.first().copied()),
            allocated_by: self.reference(through_views.allocated_by),
            consumers: tensor.consumers.len(),
            view_consumers: through_views.view_consumers.len(),
            last_consumer: self.reference(self.last_consumer(tensor)),
            high_consumer: tensor.high_consumer,
            lifetime: self.tensor_lifetime(tensor),
            comparison: tensor.worst_comparison().cloned(),
        }
    }

    /// `late` is [`Self::late_tensors`] of the tensor's memory in the range.
    pub(crate) fn tensor_story(
        &self,
        tensor: &Tensor,
        range: OperationRange,
        late: &[LateTensors],
    ) -> TensorStory {
        let buffer = self.main_buffer(tensor);
        let sharing = buffer.map_or(&[][..], |buffer| &buffer.tensors);
        let views = || sharing.iter().filter(|&&id| id != tensor.id);
        let known_views = views().filter_map(|&id| self.tensor(id));
        let on_each_device = |buffer: &Buffer| {
            let devices = tensor.buffers.iter().map(|&id| self.buffers[id].device);
            BufferEntry { devices: devices.sorted().dedup().collect(), ..self.buffer_entry(buffer) }
        };
        TensorStory {
            tensor: self.tensor_entry(tensor),
            comparisons: tensor.comparisons.iter().take(EACH_END).cloned().collect(),
            producers: self.uses(&tensor.producers),
            consumers: self.uses(&tensor.consumers),
            view_consumers: self.uses(&self.view_uses(tensor).view_consumers),
            buffer: buffer.map(on_each_device),
            views: known_views.take(MOST_VIEWS).map(|view| self.tensor_entry(view)).collect(),
            view_count: views().count(),
            advice: buffer
                .filter(|b| b.idle_operations > 0)
                .map(|b| self.advice_for(tensor, b, range, late)),
            next_use: buffer.and_then(|b| self.next_use(b)).map(|next| self.buffer_entry(next)),
        }
    }

    fn uses(&self, ids: &[OperationId]) -> Uses {
        let named = |ids: &[OperationId]| {
            ids.iter().filter_map(|&id| self.reference(Some(id))).collect::<Vec<_>>()
        };
        let (first, rest) = ids.split_at(ids.len().min(EACH_END));
        let (middle, last) = rest.split_at(rest.len().saturating_sub(EACH_END));
        Uses { first: named(first), left_out: middle.len(), last: named(last) }
    }

    fn advice_for(
        &self,
        tensor: &Tensor,
        buffer: &Buffer,
        range: OperationRange,
        late: &[LateTensors],
    ) -> Advice {
        let scope = self.scope(buffer.memory, range);
        let all = tensor.buffers.iter().map(|&id| &self.buffers[id]);
        let idle =
            Vec::from_iter(all.filter(|b| b.memory == buffer.memory && b.idle_operations > 0));
        let alone = self.off_peak(scope, &idle);
        let name = self.main_tensor(buffer).map_or(tensor.id, |main| main.id);
        let group = late.iter().find(|group| group.tensor_ids.contains(&name));
        let group = group.filter(|group| group.off_peak > alone);
        let peak = self.peak_in(scope);
        self.advice(&Saving {
            buffer,
            scope,
            tensors: group.map_or(1, |group| group.tensor_ids.len()),
            off_peak: group.map_or(alone, |group| group.off_peak),
            alone: group.map(|_| alone),
            peak_operation: peak.map(|peak| peak.operation_id),
            idle_at_peak: peak.is_some_and(|peak| idle.iter().any(|b| peak.finds_idle(b))),
            read_as_view: buffer.last_use != self.last_own_reader(tensor),
        })
    }

    fn next_use(&self, buffer: &Buffer) -> Option<&Buffer> {
        let later = &self.buffers[self.buffers.partition_point(|b| b.from <= buffer.until)..];
        later.iter().find(|next| {
            (next.device, next.memory) == (buffer.device, buffer.memory)
                && next.address < buffer.end()
                && buffer.address < next.end()
        })
    }
}
