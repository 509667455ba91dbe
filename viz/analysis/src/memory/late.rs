//! Tensors that are kept past their last use, and what freeing them there would gain.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;
use serde::Serialize;
use ttl_chip::Bytes;

use super::buffer::{Buffer, BufferId, Freed};
use super::scope::Scope;
use super::{Memory, MemoryReport, OperationId, OperationRef, TensorId, TensorSpec, Usage};
use crate::listing::partition;

/// Like tensors that one line makes and one line reads last, as in the layers of a model. One
/// `ttnn.deallocate` mends them all, and mending only one layer's would not lower the peak.
#[derive(Clone, Debug, Serialize)]
pub struct LateTensors {
    pub memory: Memory,
    /// The one that is kept longest comes first, and is the one that the other fields describe.
    pub tensor_ids: Vec<TensorId>,
    pub buffer: BufferId,
    pub tensor: Option<Arc<TensorSpec>>,
    /// Each of them takes this much in each bank.
    pub bytes: Bytes,
    pub made_by: Option<OperationRef>,
    /// Where to free them: just after this call.
    pub last_use: Option<OperationRef>,
    /// The calls from that line that read it. Of several, as with weights, only the last may free.
    pub reading_calls: usize,
    pub idle_operations: u64,
    pub never_freed: bool,
    /// How far the run's peak would fall, with another operation perhaps becoming the fullest.
    pub off_peak: Bytes,
    #[serde(skip)]
    pub(super) idle_at_peak: bool,
}

impl MemoryReport {
    /// Those that the scope holds, whenever they idle. Those that lower its peak most come first,
    /// and then those that idle most.
    pub(crate) fn late_tensors(&self, scope: Scope) -> Vec<LateTensors> {
        let site = |id: Option<OperationId>| self.operation(id?).map(|o| (&o.name, &o.location));
        let groups = partition(self.late_buffers(scope), |buffer| {
            let spec = self.main_tensor(buffer).map(|tensor| &tensor.spec);
            (site(buffer.made_by), site(buffer.last_use), buffer.bytes, spec)
        });
        let peak = self.peak_in(scope);
        let describe = |(_, mut buffers): (_, Vec<&Buffer>)| {
            buffers.sort_by_key(|buffer| Reverse(buffer.idle_operations));
            let longest = buffers[0];
            let is_in_peak = buffers.iter().any(|b| peak.is_some_and(|peak| peak.finds_idle(b)));
            let ids = buffers.iter().filter_map(|buffer| Some(self.main_tensor(buffer)?.id));
            LateTensors {
                memory: scope.memory,
                buffer: longest.id,
                tensor_ids: ids.unique().collect(),
                tensor: self.main_tensor(longest).map(|tensor| tensor.spec.clone()),
                bytes: longest.bytes,
                made_by: self.reference(longest.made_by),
                last_use: self.reference(longest.last_use),
                reading_calls: self.reading_calls(longest),
                idle_operations: longest.idle_operations,
                never_freed: longest.freed == Freed::Never,
                idle_at_peak: is_in_peak,
                off_peak: if is_in_peak { self.off_peak(scope, &buffers) } else { Bytes(0) },
            }
        };
        let mut late: Vec<_> = groups.into_iter().map(describe).collect();
        late.sort_by_key(|l| Reverse((l.off_peak, l.bytes.0.saturating_mul(l.idle_operations))));
        late
    }

    /// How far the peak would fall if every tensor were freed just after its last use.
    pub(crate) fn off_peak_if_all_freed(&self, scope: Scope) -> Bytes {
        self.off_peak(scope, &self.late_buffers(scope).collect::<Vec<_>>())
    }

    /// How many calls from the line of the buffer's last use read it.
    pub(super) fn reading_calls(&self, buffer: &Buffer) -> usize {
        let site = |id| self.operation(id).and_then(|o| Some((&o.name, o.location.as_ref()?)));
        let Some(last) = buffer.last_use.and_then(site) else { return 1 };
        let readers =
            buffer.tensors.iter().filter_map(|&id| self.tensor(id)).flat_map(|t| &t.consumers);
        BTreeSet::from_iter(readers.filter(|&&id| site(id) == Some(last))).len().max(1)
    }

    fn late_buffers(&self, scope: Scope) -> impl Iterator<Item = &Buffer> {
        self.buffers_in(scope).filter(|buffer| buffer.idle_operations > 0)
    }

    pub(super) fn off_peak(&self, scope: Scope, freed: &[&Buffer]) -> Bytes {
        if freed.is_empty() {
            return Bytes(0);
        }
        let (mut before, mut after) = (0, 0);
        for scope in self.each_device(scope) {
            let brief = |usage: Usage| (usage.operation_id, usage.moment, usage.bytes.0);
            let usage = Vec::from_iter(self.usage_in(scope).map(brief));
            // How the saving changes from one operation to the next.
            let mut steps = vec![0_i64; usage.len() + 1];
            for buffer in freed.iter().filter(|buffer| Some(buffer.device) == scope.device) {
                let first = usage.partition_point(|&(id, ..)| Some(id) <= buffer.last_use);
                let end = usage.partition_point(|&(_, moment, _)| moment < buffer.until).max(first);
                steps[first] += buffer.bytes.0 as i64;
                steps[end] -= buffer.bytes.0 as i64;
            }
            let mut saved = 0;
            for (&(.., bytes), step) in usage.iter().zip(steps) {
                saved += step;
                before = before.max(bytes);
                after = after.max(bytes.saturating_add_signed(-saved));
            }
        }
        Bytes(before.saturating_sub(after))
    }
}
