//! The few buffers or operations that rank highest by some figure, to be picked out on the map.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{AddressMap, Mark};
use crate::memory::link::Link;
use crate::memory::{MemoryReport, OperationId, OperationRef, TensorId};
use crate::ops::OpsTable;
use crate::ops::report::{Op, OpsReport, Options};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Ranking {
    /// Buffers, by bytes.
    Largest,
    /// Buffers, by the operations that they idle through.
    Idle,
    /// Operations, by bytes held.
    Fullest,
    /// The rest rank operations by the ops CSV. This and the next are in microseconds.
    DeviceTime,
    Gap,
    DramPercent,
    FlopsPercent,
}

/// A buffer, with the operation that made it, or an operation.
#[derive(Debug, Serialize, TS)]
pub struct Ranked {
    pub value: f64,
    /// False if `value` is a lower bound.
    pub complete: bool,
    pub position: usize,
    pub operation: Option<OperationRef>,
    pub mark: Option<Mark>,
    pub tensor_id: Option<TensorId>,
}

/// The ops CSV's figures for each operation that is linked to it.
#[derive(Debug, Default)]
pub struct Timings(HashMap<OperationId, Timing>);

/// Of several programs, times are summed and shares are the highest.
#[derive(Clone, Copy, Debug, Default)]
struct Timing {
    device_time_us: Option<f64>,
    gap_us: Option<f64>,
    dram_percent: Option<f64>,
    flops_percent: Option<f64>,
    lacks_a_time: bool,
}

impl Ranking {
    pub fn needs_timings(self) -> bool {
        !matches!(self, Self::Largest | Self::Idle | Self::Fullest)
    }
}

impl Timings {
    pub fn new(link: &Link, table: &OpsTable) -> Self {
        let rows = link.rows.iter().flat_map(|(&id, rows)| rows.iter().map(move |&at| (at, id)));
        let owners: HashMap<_, _> = rows.map(|(at, id)| (table.rows[at].id, id)).collect();
        let options = Options {
            ignore_signposts: true,
            no_advice: true,
            no_summary: true,
            ..Options::default()
        };
        let mut timings = Self::default();
        for op in OpsReport::new(table, &options).ops {
            if let Some(&id) = op.row_ids.iter().find_map(|row| owners.get(row)) {
                timings.0.entry(id).or_default().add(&op);
            }
        }
        timings
    }
}

impl Timing {
    fn add(&mut self, op: &Op) {
        let join = |a: Option<f64>, b, how: fn(f64, f64) -> f64| a.into_iter().chain(b).reduce(how);
        self.device_time_us = join(self.device_time_us, op.device_time_us, |a, b| a + b);
        self.gap_us = join(self.gap_us, op.gap_us, |a, b| a + b);
        self.dram_percent = join(self.dram_percent, op.dram_percent, f64::max);
        self.flops_percent = join(self.flops_percent, op.flops_percent, f64::max);
        self.lacks_a_time |= op.device_time_us.is_none();
    }

    /// The figure, and whether it is complete.
    fn figure(&self, by: Ranking) -> Option<(f64, bool)> {
        match by {
            Ranking::DeviceTime => Some((self.device_time_us?, !self.lacks_a_time)),
            Ranking::Gap => Some((self.gap_us?, true)),
            Ranking::DramPercent => Some((self.dram_percent?, false)),
            Ranking::FlopsPercent => Some((self.flops_percent?, true)),
            Ranking::Largest | Ranking::Idle | Ranking::Fullest => None,
        }
    }
}

impl AddressMap {
    /// The highest first, and of equals the earliest. What is 0 or unknown does not rank.
    pub fn top(
        &self,
        report: &MemoryReport,
        by: Ranking,
        count: usize,
        timings: &Timings,
    ) -> Vec<Ranked> {
        let scope = self.scope;
        let buffers = || report.buffers_in(scope);
        // Each with a buffer's id or an operation's position.
        let mut figures: Vec<(usize, (f64, bool))> = match by {
            Ranking::Largest => buffers().map(|b| (b.id, (b.bytes.0 as f64, true))).collect(),
            Ranking::Idle => buffers().map(|b| (b.id, (b.idle_operations as f64, true))).collect(),
            Ranking::Fullest => (scope.positions().zip(report.usage_in(scope)))
                .filter(|&(at, _)| !report.operations[at].is_deallocation())
                .map(|(at, u)| (at, (u.bytes.0 as f64, report.is_complete(u, scope.memory))))
                .collect(),
            _ => (scope.positions())
                .filter_map(|at| Some((at, timings.0.get(&report.operations[at].id)?.figure(by)?)))
                .collect(),
        };
        figures.retain(|(_, (value, _))| *value > 0.0);
        figures.sort_by(|(_, (a, _)), (_, (b, _))| b.total_cmp(a));
        let describe = |(at, (value, complete)): (usize, (f64, bool))| {
            let buffer =
                matches!(by, Ranking::Largest | Ranking::Idle).then(|| &report.buffers[at]);
            let operation = buffer.map_or_else(|| Some(report.operations[at].id), |b| b.made_by);
            Ranked {
                value,
                complete,
                position: buffer.map_or(at, |buffer| report.lifetime(buffer).from),
                operation: report.reference(operation),
                mark: buffer.and_then(|buffer| self.mark(buffer.id)),
                tensor_id: buffer.and_then(|b| report.main_tensor(b)).map(|tensor| tensor.id),
            }
        };
        figures.into_iter().take(count).map(describe).collect()
    }
}
