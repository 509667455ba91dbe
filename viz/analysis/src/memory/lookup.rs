//! Finding operations and tensors, and the buffers that each operation leaves behind.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use ttl_chip::Bytes;

use super::read::database::Rows;
use super::read::stack;
use super::{Memory, MemoryReport, Operation, OperationId, Tensor, TensorId, lacks};
use crate::{Error, Result};

/// The buffers of one memory that are held when an operation ends, on its fullest device.
pub struct Footprint {
    pub buffers: usize,
    pub bytes: Bytes,
}

impl MemoryReport {
    /// The error says which ids there are.
    pub fn find_operation(&self, id: OperationId) -> Result<&Operation> {
        Ok(&self.operations[self.position_or_error(id)?])
    }

    /// The error says which ids there are.
    pub fn find_tensor(&self, id: TensorId) -> Result<&Tensor> {
        self.tensor(id).ok_or_else(|| {
            let (below, above) = self.tensors.split_at(self.tensors.partition_point(|t| t.id < id));
            let known = match (self.tensors.first(), below.last(), above.first(), above.last()) {
                (None, ..) => "it has none at all".to_owned(),
                (Some(first), Some(before), Some(after), Some(last)) => format!(
                    "its ids run from {} to {}, and the nearest are {} and {}",
                    first.id, last.id, before.id, after.id
                ),
                (Some(first), ..) => {
                    let last = self.tensors.last().unwrap_or(first);
                    format!("its ids run from {} to {}", first.id, last.id)
                }
            };
            lacks(format!("tensor {id}; {known}"))
        })
    }

    /// The operations with `name` in their name, and `caller` in their stack trace or as the
    /// `file:line` of one of its frames. Case does not count.
    pub fn search_operations(&self, name: &str, caller: Option<&str>) -> Result<Vec<&Operation>> {
        let name = name.to_lowercase();
        let called = caller.map(|caller| self.called_from(&caller.to_lowercase())).transpose()?;
        let matches = |operation: &&Operation| {
            operation.name.to_lowercase().contains(&name)
                && called.as_ref().is_none_or(|ids| ids.contains(&operation.id))
        };
        Ok(self.operations.iter().filter(matches).collect())
    }

    fn called_from(&self, caller: &str) -> Result<BTreeSet<OperationId>> {
        let (mut ids, mut has_traces) = (BTreeSet::new(), false);
        let columns = ["operation_id", "stack_trace"];
        self.on_demand.database().scan("stack_traces", &columns, Rows::All, |row| {
            let trace = row.string(1);
            has_traces |= !trace.trim().is_empty();
            let mut places = stack::frames(&trace).map(|at| format!("{}:{}", at.file, at.line));
            if trace.to_lowercase().contains(caller)
                || (caller.contains(':') && places.any(|at| at.to_lowercase().ends_with(caller)))
            {
                ids.extend(row.number(0));
            }
        })?;
        let lack = || Error::Absent("this report has no stack traces; search by name".to_owned());
        has_traces.then_some(ids).ok_or_else(lack)
    }

    /// The operations that leave anything in a memory, the fullest first. Circular buffers and
    /// what an operation frees again are no part of it.
    pub fn fullest_after(&self, memory: Memory) -> Vec<(&Operation, Bytes)> {
        let left = self.usage(memory).filter(|usage| usage.after.bytes.0 > 0);
        let mut all =
            Vec::from_iter(left.filter_map(|usage| {
                Some((self.operation(usage.operation_id)?, usage.after.bytes))
            }));
        all.sort_by_key(|&(_, bytes)| Reverse(bytes));
        all
    }

    pub fn footprint(&self, id: OperationId, memory: Memory) -> Option<Footprint> {
        let at = self.position(id)?;
        let (usage, end) = (self.usage_at(at, memory)?, self.operations[at].end);
        let here = self.buffers.iter().filter(|b| (b.memory, b.device) == (memory, usage.device));
        let buffers = here.filter(|buffer| buffer.is_held_at(end)).count();
        (buffers > 0).then_some(Footprint { buffers, bytes: usage.after.bytes })
    }
}
