//! What each operation took on the device: its linked rows, as `ttl-trace ops` judges and joins them.

use std::collections::BTreeMap;

use foldhash::HashMap;
use itertools::Itertools;
use serde::Serialize;
use ts_rs::TS;

use super::OperationId;
use super::link::Link;
use crate::kernels::logs::Origin;
use crate::ops::OpsTable;
use crate::ops::report::{Op, OpsReport, Options};

#[derive(Debug)]
pub struct OnDevice {
    pub origin: Origin,
    ops: Vec<Op>,
    /// Positions in `ops`.
    by_operation: BTreeMap<OperationId, Vec<usize>>,
}

/// The sum of an operation's kernel times.
#[derive(Clone, Copy, Debug, Serialize, TS)]
pub struct KernelTime {
    pub us: f64,
    /// False if one of its rows has no time that can be trusted.
    pub complete: bool,
}

impl OnDevice {
    pub fn new(link: &Link, table: &OpsTable) -> Self {
        let options = Options { ignore_signposts: true, no_summary: true, ..Options::default() };
        let OpsReport { ops, origin, .. } = OpsReport::new(table, &options);
        let rows = ops.iter().enumerate();
        let by_row: HashMap<u64, usize> =
            rows.flat_map(|(at, op)| op.row_ids.iter().map(move |&id| (id, at))).collect();
        let positions = |rows: &[usize]| {
            let found = rows.iter().filter_map(|&row| by_row.get(&table.rows[row].id));
            found.copied().sorted().dedup().collect()
        };
        let by_operation = link.rows.iter().map(|(&id, rows)| (id, positions(rows))).collect();
        Self { origin, ops, by_operation }
    }

    pub fn ops(&self, id: OperationId) -> impl Iterator<Item = &Op> {
        self.by_operation.get(&id).into_iter().flatten().map(|&at| &self.ops[at])
    }

    pub fn time(&self, id: OperationId) -> Option<KernelTime> {
        let times = || self.ops(id).map(|op| op.device_time_us);
        let us = times().flatten().reduce(|sum, time| sum + time)?;
        Some(KernelTime { us, complete: times().all(|time| time.is_some()) })
    }
}
