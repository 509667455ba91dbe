//! A report to look around in: each op with its flags and its operation, to filter and group.
//!
//! ```no_run
//! use ttl_analysis::ops::explore::Filter;
//! use ttl_analysis::ops::report::GroupBy;
//!
//! let explorer = ttl_analysis::Run::open("generated")?.explore_ops(&Default::default())?;
//! let all = explorer.matching(&Filter::default());
//! println!("{}", explorer.stack(&all, GroupBy::Op)[0].group.name);
//! # Ok::<(), ttl_analysis::Error>(())
//! ```

mod charts;
mod detail;
mod filter;
mod flags;
mod linked;
mod parts;
mod stack;
mod summary;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::HashMap;

pub use self::charts::Charts;
pub use self::detail::OpDetail;
use self::filter::Facet;
pub use self::filter::Filter;
pub use self::flags::Flag;
pub(crate) use self::linked::Linked;
pub use self::linked::{L1Pressure, LinkedOperation};
pub use self::parts::Parts;
pub use self::stack::Stack;
pub(crate) use self::summary::shortened;
pub use self::summary::{AdviceRow, Slowest, Subtotal, Summary};
use super::OpsTable;
use super::report::{Op, OpsReport};
use crate::memory::{Coverage, OperationId};
use crate::run::OpsScope;
use crate::warning::{Warning, WarningKind};

pub struct Explorer {
    pub table: Arc<OpsTable>,
    pub report: OpsReport,
    /// No other explorer has this number, so it can key what is made of several.
    pub(crate) serial: u64,
    /// Whether the rows of an op on several chips stand apart.
    by_chip: bool,
    /// Whether a range of operations applies.
    narrowed: bool,
    link: Option<Coverage>,
    why_unlinked: Option<Warning>,
    /// For the id of every row, the position of its op.
    positions: HashMap<u64, usize>,
}

impl Explorer {
    pub(crate) fn new(
        table: Arc<OpsTable>,
        scope: &OpsScope,
        linked: Option<&Linked>,
        why_unlinked: Option<Warning>,
    ) -> Self {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let (narrowed, range) = (scope.is_narrowed(), scope.operations);
        let range = range.first.unwrap_or(0)..=range.last.unwrap_or(OperationId::MAX);
        let mut report = OpsReport::narrowed(&table, &scope.options, |row| match narrowed {
            true => Some(range.contains(&linked?.operation_of(row.id)?.id)),
            false => Some(true),
        });
        for empty in report.warnings.iter_mut().filter(|w| narrowed && w.kind == WarningKind::NoOps)
        {
            empty.message = "no row belongs to an operation in the range".to_owned();
        }
        let rebuilt = flags::rebuilt_programs(&table.rows);
        let mut positions = HashMap::default();
        for (position, op) in report.ops.iter_mut().enumerate() {
            op.operation = op.row_ids.iter().find_map(|&id| linked?.operation_of(id)).cloned();
            op.flags = flags::of(op, &rebuilt);
            positions.extend(op.row_ids.iter().map(|&id| (id, position)));
        }
        Self {
            table,
            report,
            serial: MADE.fetch_add(1, Ordering::Relaxed),
            by_chip: scope.options.no_merge_devices,
            narrowed,
            link: linked.map(|linked| linked.coverage.clone()),
            why_unlinked,
            positions,
        }
    }

    /// The op that has this row, on any of its chips.
    pub fn find(&self, row_id: u64) -> Option<&Op> {
        Some(&self.report.ops[*self.positions.get(&row_id)?])
    }
}
