//! What the memory report of the same run adds to the rows of an ops CSV.

use std::collections::BTreeSet;

use foldhash::HashMap;
use serde::Serialize;
use ts_rs::TS;
use ttl_chip::Bytes;

use crate::Result;
use crate::memory::{Basis, Coverage, Link, Memory, MemoryReport, OperationId, Usage};
use crate::ops::OpsTable;
use crate::ops::report::percent;

pub(crate) struct Linked {
    pub coverage: Coverage,
    by_row: HashMap<u64, LinkedOperation>,
}

#[derive(Clone, Debug)]
pub struct LinkedOperation {
    pub id: OperationId,
    pub l1: Option<L1Pressure>,
    pub(super) failed_to_allocate: bool,
    pub(super) fell_back_to_dram: bool,
}

/// One bank of L1 at the operation's fullest moment.
#[derive(Clone, Copy, Debug, Serialize, TS)]
pub struct L1Pressure {
    pub bytes: Bytes,
    /// Its share of what tensors and circular buffers share.
    pub percent: Option<f64>,
    pub largest_free: Option<Bytes>,
    /// Where the circular buffers are unknown, the figures are lower bounds.
    pub circular_basis: Basis,
}

impl L1Pressure {
    fn of(usage: &Usage, memory: &MemoryReport) -> Self {
        let device = memory.devices.iter().find(|device| device.id == usage.device);
        let capacity = device.and_then(|device| device.capacity(Memory::L1));
        Self {
            bytes: usage.bytes,
            percent: percent(Some(usage.bytes.0 as f64), capacity.map(|bytes| bytes.0 as f64)),
            largest_free: usage.largest_free,
            circular_basis: usage.circular_basis,
        }
    }
}

impl Linked {
    pub fn new(memory: &MemoryReport, link: &Link, table: &OpsTable) -> Result<Self> {
        let usage: HashMap<_, _> = memory.usage(Memory::L1).map(|u| (u.operation_id, u)).collect();
        let failed = BTreeSet::from_iter(memory.failures().iter().filter_map(|f| f.operation_id));
        let fell_back = memory.dram_fallbacks()?;
        let mut by_row = HashMap::default();
        for (&id, rows) in &link.rows {
            let operation = LinkedOperation {
                id,
                l1: usage.get(&id).map(|usage| L1Pressure::of(usage, memory)),
                failed_to_allocate: failed.contains(&id),
                fell_back_to_dram: fell_back.contains(&id),
            };
            let rows = rows.iter().filter_map(|&at| table.rows.get(at));
            by_row.extend(rows.map(|row| (row.id, operation.clone())));
        }
        Ok(Self { coverage: link.coverage.clone(), by_row })
    }

    pub(super) fn operation_of(&self, row_id: u64) -> Option<&LinkedOperation> {
        self.by_row.get(&row_id)
    }
}
