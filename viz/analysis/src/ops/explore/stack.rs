//! The groups of the summary as the page shows them, each with the filter that picks its ops.

use serde::Serialize;
use ts_rs::TS;

use super::{Explorer, Facet};
use crate::listing::sort_by;
use crate::ops::figures::clipped;
use crate::ops::report::{Group, GroupBy, Op, group, sum};

#[derive(Clone, Debug, Serialize, TS)]
pub struct Stack {
    #[serde(flatten)]
    pub group: Group,
    /// Whether every device op has a time. If not, the sum is a lower bound.
    pub complete: bool,
    /// The mean of the ops that have a time.
    pub mean_us: Option<f64>,
    pub gap_us: Option<f64>,
    /// The id of its slowest op.
    pub slowest: u64,
    /// The filter that picks its ops.
    pub only: Vec<String>,
    pub like: Option<u64>,
}

impl Stack {
    /// The columns of the page that [`Self::sort`] knows.
    pub const ORDERS: [&str; 10] =
        ["name", "category", "chip", "count", "mean", "gap", "dram", "flops", "share", "time"];

    /// Sorts by a column of the page, or else by time.
    pub fn sort(stacks: &mut [Self], by: &str, descending: bool) {
        if by == "name" {
            return sort_by(stacks, descending, |stack| Some(stack.group.name.clone()));
        }
        sort_by(stacks, descending, |Self { group, mean_us, gap_us, .. }| match by {
            "category" => Some(f64::from(group.category as u8)),
            "chip" => group.device.map(f64::from),
            "count" => Some(group.count as f64),
            "mean" => *mean_us,
            "gap" => *gap_us,
            "dram" => group.dram_percent,
            "flops" => group.flops_percent.map(|spread| spread.weighted_mean),
            "share" => group.percent,
            _ => group.device_time_us,
        });
    }
}

/// Unlike tt-perf-report's names, these tell host ops apart, and L1's shards from DRAM's.
fn names(op: &Op) -> (&str, Option<&str>) {
    (clipped(op.short_name()), op.inputs.first().and_then(|input| input.placement()).map(clipped))
}

impl Explorer {
    /// The longest comes first. Where the report keeps the chips apart, so does this.
    pub fn stack(&self, ops: &[&Op], by: GroupBy) -> Vec<Stack> {
        let by_chip = self.by_chip && self.report.totals.chips > 1;
        self.stacks(ops, by, by_chip).into_iter().map(|(stack, _)| stack).collect()
    }

    pub(super) fn stacks<'a>(
        &self,
        ops: &[&'a Op],
        by: GroupBy,
        by_chip: bool,
    ) -> Vec<(Stack, Vec<&'a Op>)> {
        let mut facets = match by {
            GroupBy::Memory => vec![Facet::Op, Facet::Memory, Facet::Layout],
            GroupBy::Op => vec![Facet::Op],
            GroupBy::Category => vec![Facet::Category],
            GroupBy::Alike => vec![],
        };
        facets.extend(by_chip.then_some(Facet::Chip));
        let stack = |(group, ops): (Group, Vec<&'a Op>)| {
            let timed = ops.iter().filter_map(|op| op.rank).count();
            let slowest = ops.iter().min_by_key(|op| op.rank.unwrap_or(usize::MAX));
            let term = |facet: &Facet| format!("{facet}:{}", facet.values(ops[0]).concat());
            let stack = Stack {
                complete: ops.iter().all(|op| op.time_fault.is_none()),
                mean_us: group.device_time_us.map(|time| time / timed as f64),
                gap_us: sum(ops.iter().map(|op| op.gap_us)),
                slowest: slowest.unwrap_or(&ops[0]).id,
                only: facets.iter().map(term).collect(),
                like: ops[0].alike.filter(|_| by == GroupBy::Alike).map(|alike| alike.id),
                group,
            };
            (stack, ops)
        };
        group(ops, &self.report.ops, by, by_chip, names).into_iter().map(stack).collect()
    }
}
