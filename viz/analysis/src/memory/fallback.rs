//! Operations that were meant to leave their result in L1 and left it in DRAM.
//!
//! tt-metal does not record such a fallback, so it is inferred, and only a lead to check.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::read::database::Rows;
use super::{Memory, MemoryConfig, MemoryReport, Operation, OperationId};
use crate::Result;

/// A retry follows its failure within so many operations.
const RETRY_WITHIN: usize = 3;

impl MemoryReport {
    /// Those with an output in DRAM that asked for L1 alone, or retried a failure in L1.
    pub fn dram_fallbacks(&self) -> Result<BTreeSet<OperationId>> {
        let mut only_l1 = HashMap::<OperationId, bool>::default();
        let columns = ["operation_id", "value"];
        self.on_demand.database().scan("operation_arguments", &columns, Rows::All, |row| {
            if let Some((id, value)) = row.number(0).zip(row.text(1))
                && let Some(memory) = requested_memory(&value)
            {
                *only_l1.entry(id).or_insert(true) &= is_l1(memory);
            }
        })?;
        let asked = only_l1.iter().filter(|(_, only)| **only);
        let asked = asked.filter_map(|(&id, _)| self.operation(id));

        let failures = self.failures();
        let retries = failures.iter().filter(|f| is_l1(f.memory)).filter_map(|failure| {
            let next = self.operations.iter().skip(self.position(failure.operation_id?)? + 1);
            next.take(RETRY_WITHIN).find(|next| *next.name == failure.operation_name)
        });
        let ends_in_dram = |operation: &&Operation| {
            let mut outputs = operation.outputs.iter().filter_map(|&id| self.tensor(id));
            outputs.any(|tensor| tensor.memory == Some(Memory::Dram))
        };
        Ok(asked.chain(retries).filter(ends_in_dram).map(|operation| operation.id).collect())
    }
}

fn is_l1(memory: Memory) -> bool {
    matches!(memory, Memory::L1 | Memory::L1Small)
}

/// The argument must be a memory config. A tensor's text only holds one.
fn requested_memory(argument: &str) -> Option<Memory> {
    let is_config = argument.trim_start_matches("tt::tt_metal::").starts_with("MemoryConfig(");
    is_config.then(|| MemoryConfig::parse(argument))??.memory
}
