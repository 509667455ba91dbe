//! A report to look around in: each op with its flags and its operation, to filter and group.
//!
//! ```no_run
//! use ttl_analysis::ops::OpsTable;
//! use ttl_analysis::ops::explore::{Explorer, Grouping};
//!
//! let table = OpsTable::open("generated/profiler/reports".as_ref())?;
//! let explorer = Explorer::new(table.into(), &Default::default(), None, None);
//! let all = Vec::from_iter(explorer.entries());
//! println!("{}", explorer.stack(&all, Grouping::Op)[0].name);
//! # Ok::<(), ttl_analysis::Error>(())
//! ```

mod charts;
mod filter;
mod flags;
mod linked;
mod stack;

use std::ops::RangeInclusive;
use std::sync::Arc;

use foldhash::HashMap;
use serde::Serialize;
use ts_rs::TS;

pub use self::charts::Charts;
pub use self::filter::{Facet, FacetValues, Filter};
pub use self::flags::Flag;
pub use self::linked::{L1Pressure, Linked, LinkedOperation};
pub use self::stack::{Grouping, Stack};
use super::report::{Alike, Op, OpsReport, Options, percent, sum};
use super::{OpKind, OpsTable, Row};
use crate::memory::OperationId;
use crate::warning::WarningKind;

/// tt-metal writes this as the ideal time of an op that it has no model of.
const NO_MODEL_NS: f64 = 1.0;
/// No real name is this long.
const LONGEST_NAME: usize = 200;

pub struct Explorer {
    pub table: Arc<OpsTable>,
    pub report: OpsReport,
    /// Whether the rows of an op on several chips stand apart.
    pub by_chip: bool,
    /// One for each of the report's ops.
    notes: Vec<Notes>,
    /// For the id of every row, the position of its op.
    positions: HashMap<u64, usize>,
}

struct Notes {
    /// Positions in the table and in the ranking.
    row: usize,
    alike: Option<usize>,
    operation: Option<LinkedOperation>,
    flags: Vec<Flag>,
}

/// An op with all that is known of it.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    /// In the order of the run.
    pub position: usize,
    pub op: &'a Op,
    pub row: &'a Row,
    /// `None` for an op without a time.
    pub alike: Option<&'a Alike>,
    pub operation: Option<&'a LinkedOperation>,
    pub flags: &'a [Flag],
}

/// Some of a report's ops, without signposts.
#[derive(Debug, Serialize, TS)]
pub struct Subtotal {
    pub ops: usize,
    pub device_time_us: Option<f64>,
    /// Whether every device op has a time. If not, the sum is a lower bound.
    pub complete: bool,
    /// Of the report's device time.
    pub percent: Option<f64>,
    pub gap_us: Option<f64>,
}

impl Explorer {
    /// `operations` narrows the report to the rows of those operations, if it is `linked`.
    pub fn new(
        table: Arc<OpsTable>,
        options: &Options,
        linked: Option<&Linked>,
        operations: Option<RangeInclusive<OperationId>>,
    ) -> Self {
        let mut report = OpsReport::narrowed(&table, options, |row| {
            let Some((linked, range)) = linked.zip(operations.as_ref()) else { return Some(true) };
            Some(range.contains(&linked.operation_of(row.id)?.id))
        });
        if linked.is_some() && operations.is_some() {
            for empty in
                report.warnings.iter_mut().filter(|warning| warning.kind == WarningKind::NoOps)
            {
                empty.message = "no row belongs to an operation in the range".to_owned();
            }
        }
        let rows = report.ops.iter().enumerate();
        let positions: HashMap<u64, usize> =
            rows.flat_map(|(at, op)| op.row_ids.iter().map(move |&id| (id, at))).collect();
        let ranked = report.ranking.iter().map(|alike| &report.ops[positions[&alike.id]]);
        let ranks: HashMap<_, usize> = ranked.map(Op::likeness).zip(0..).collect();
        let rebuilt = flags::rebuilt_programs(&table.rows);
        let notes_on = |op: &Op| {
            let row = table.rows.partition_point(|row| row.id < op.id);
            let alike = op.device_time_us.and_then(|_| ranks.get(&op.likeness()).copied());
            let operation = op.row_ids.iter().find_map(|&id| linked?.operation_of(id));
            let entry = Entry {
                position: 0,
                op,
                row: &table.rows[row],
                alike: alike.map(|rank| &report.ranking[rank]),
                operation,
                flags: &[],
            };
            Notes { row, alike, operation: operation.cloned(), flags: flags::of(entry, &rebuilt) }
        };
        let notes = report.ops.iter().map(notes_on).collect();
        drop(ranks);
        Self { table, report, by_chip: options.no_merge_devices, notes, positions }
    }

    pub fn at(&self, position: usize) -> Entry<'_> {
        let notes = &self.notes[position];
        Entry {
            position,
            op: &self.report.ops[position],
            row: &self.table.rows[notes.row],
            alike: notes.alike.map(|rank| &self.report.ranking[rank]),
            operation: notes.operation.as_ref(),
            flags: &notes.flags,
        }
    }

    /// In the order of the run.
    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        (0..self.notes.len()).map(|position| self.at(position))
    }

    /// The op that has this row, on any of its chips.
    pub fn find(&self, row_id: u64) -> Option<Entry<'_>> {
        Some(self.at(*self.positions.get(&row_id)?))
    }

    pub fn subtotal(&self, entries: &[Entry<'_>]) -> Subtotal {
        let ops = || entries.iter().map(|entry| entry.op).filter(|op| op.kind != OpKind::Signpost);
        let device_time_us = sum(ops().map(|op| op.device_time_us));
        Subtotal {
            ops: ops().count(),
            device_time_us,
            complete: ops().all(|op| op.time_fault.is_none()),
            percent: percent(device_time_us, self.report.totals.device_time_us),
            gap_us: sum(ops().map(|op| op.gap_us)),
        }
    }

    /// The gaps' share of device time and gaps.
    pub fn gap_percent(&self) -> Option<f64> {
        let totals = &self.report.totals;
        percent(totals.gap_us, sum([totals.gap_us, Some(totals.device_time_us?)]))
    }
}

impl Entry<'_> {
    pub fn name(self) -> String {
        let label = match self.op.kind {
            OpKind::Signpost => self.op.op_code.to_string(),
            _ => self.op.label(false),
        };
        clipped(&label).to_owned()
    }

    /// By tt-metal's own performance model, on all the cores that the op could have used.
    pub fn ideal_us(self) -> Option<f64> {
        let ideal = self.row.ideal_ns.filter(|&ns| ns > NO_MODEL_NS && !self.op.stale_sizes);
        ideal.map(|ns| ns / 1000.0)
    }

    /// The ideal time on the cores that it used, of its time. The model of an op that does not
    /// multiply knows nothing of cores, so such an op has none.
    pub fn utilisation_percent(self) -> Option<f64> {
        let op = self.op;
        let share_of_cores = f64::from(op.cores?) / f64::from(op.available_cores?);
        let ideal = self.ideal_us().filter(|_| op.multiplies())?;
        // Fewer cores slow the arithmetic, and not the memory.
        let compute = self.row.ideal_compute_ns.map_or(ideal, |ns| ns / 1000.0);
        percent(Some(ideal.max(compute / share_of_cores)), op.device_time_us)
    }

    /// The most that one piece of advice could save of its device time.
    pub fn saving_us(self) -> Option<f64> {
        let on_device = self.op.advice.iter().filter(|advice| advice.kind.is_about_the_device());
        on_device.filter_map(|advice| advice.saving_us).reduce(f64::max)
    }

    /// Its kernels' times on BRISC, NCRISC, the three TRISCs and Ethernet's RISC.
    pub fn risc_times_us(self) -> [Option<f64>; 6] {
        let [brisc, ncrisc, unpack, math, pack] = self.row.risc_ns;
        let is_trusted = |ns: &f64| *ns >= 0.0 && !self.flags.contains(&Flag::Suspect);
        [brisc, ncrisc, unpack, math, pack, self.row.ethernet_ns]
            .map(|ns| ns.filter(is_trusted).map(|ns| ns / 1000.0))
    }
}

/// As much of a name as is worth showing, so that no file can make an answer large.
pub fn clipped(name: &str) -> &str {
    &name[..name.floor_char_boundary(LONGEST_NAME)]
}
