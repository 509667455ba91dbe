//! Device time by groups of ops, each with the filter that picks its ops.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::filter::NONE;
use super::{Entry, Explorer, Facet};
use crate::ops::OpKind;
use crate::ops::report::{Category, Spread, partition, percent, sum, total_time};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Grouping {
    /// The op and the memory of its first input.
    #[default]
    Memory,
    Op,
    Category,
    /// The timed ops with the same name, tensors, cores and fidelity.
    Alike,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Stack {
    pub name: String,
    /// Of input 0, when grouped by that: `L1 HEIGHT_SHARDED`.
    pub memory: Option<String>,
    /// Where the chips are kept apart.
    pub device: Option<u32>,
    pub category: Category,
    pub count: usize,
    /// Whether every device op has a time. If not, the sum is a lower bound.
    pub complete: bool,
    pub device_time_us: Option<f64>,
    /// Over the ops that have a time.
    pub mean_us: Option<f64>,
    /// Of the report's device time, or of its chip's.
    pub percent: Option<f64>,
    pub gap_us: Option<f64>,
    /// Weighted by time.
    pub dram_percent: Option<f64>,
    pub flops_percent: Option<Spread>,
    /// The id of its slowest op.
    pub slowest: u64,
    /// The filter that picks its ops.
    pub only: Vec<String>,
    pub like: Option<u64>,
}

impl Grouping {
    fn facets(self) -> &'static [Facet] {
        match self {
            Self::Memory => &[Facet::Op, Facet::Memory, Facet::Layout],
            Self::Op => &[Facet::Op],
            Self::Category => &[Facet::Category],
            Self::Alike => &[],
        }
    }
}

impl Explorer {
    /// The longest first. Where the report keeps the chips apart, so does this.
    pub fn stack(&self, entries: &[Entry<'_>], by: Grouping) -> Vec<Stack> {
        let by_chip = self.by_chip && self.report.totals.chips > 1;
        self.groups(entries, by, by_chip).into_iter().map(|(stack, _)| stack).collect()
    }

    pub(super) fn groups<'a>(
        &self,
        entries: &[Entry<'a>],
        by: Grouping,
        by_chip: bool,
    ) -> Vec<(Stack, Vec<Entry<'a>>)> {
        let chips = partition(self.report.ops.iter(), |op| op.device.filter(|_| by_chip));
        let wholes: HashMap<_, _> = chips.iter().map(|(c, ops)| (*c, total_time(ops))).collect();
        let facets = [by.facets(), if by_chip { &[Facet::Chip] } else { &[] }].concat();
        let counted = entries.iter().copied().filter(|entry| match by {
            Grouping::Alike => entry.alike.is_some(),
            _ => entry.op.kind != OpKind::Signpost,
        });
        let parts = partition(counted, |entry| {
            let like = entry.alike.filter(|_| by == Grouping::Alike).map(|alike| alike.id);
            (Vec::from_iter(facets.iter().flat_map(|facet| facet.values(entry))), like)
        });
        let mut groups = Vec::from_iter(parts.into_iter().map(|((values, like), members)| {
            let ops = Vec::from_iter(members.iter().map(|entry| entry.op));
            let device = ops[0].device.filter(|_| by_chip);
            let (time, timed) = (total_time(&ops), ops.iter().filter_map(|op| op.rank).count());
            let memory = values.iter().skip(1).take(2).map(|v| &**v).filter(|&v| v != NONE);
            let memory = Vec::from_iter(memory).join(" ");
            let terms = facets.iter().zip(&values);
            let stack = Stack {
                name: if like.is_some() { members[0].name() } else { values[0].to_string() },
                memory: Some(memory).filter(|words| by == Grouping::Memory && !words.is_empty()),
                device,
                category: ops[0].category.unwrap_or(Category::Other),
                count: ops.len(),
                complete: ops.iter().all(|op| op.time_fault.is_none()),
                device_time_us: time,
                mean_us: time.map(|time| time / timed as f64),
                percent: percent(time, wholes.get(&device).copied().flatten()),
                gap_us: sum(ops.iter().map(|op| op.gap_us)),
                dram_percent: Spread::of(&ops, |op| op.dram_percent).map(|all| all.weighted_mean),
                flops_percent: Spread::of(&ops, |op| op.flops_percent),
                slowest: ops
                    .iter()
                    .min_by_key(|op| op.rank.unwrap_or(usize::MAX))
                    .map_or(0, |op| op.id),
                only: terms.map(|(facet, value)| format!("{}:{value}", facet.name())).collect(),
                like,
            };
            (stack, members)
        }));
        let time = |stack: &Stack| stack.device_time_us.unwrap_or(-1.0);
        groups.sort_by(|(a, _), (b, _)| time(b).total_cmp(&time(a)));
        groups
    }
}
