//! A source line's own cost, stalls and saving, with the three compute RISCs taken together.

use std::collections::BTreeMap;

use serde::Serialize;
use ts_rs::TS;
use ttl_chip::Cycles;

use super::tables::NOTABLE_PERCENT;
use super::{ComputeLine, OtherEnd, Program, Stall, Thread, Units};
use crate::text::percent;

/// Cycles are summed over nodes, and percentages are of the thread's time.
#[derive(Debug, Serialize, TS)]
pub struct LineCost {
    count: Option<u64>,
    own_cycles: Cycles,
    own_percent: Option<f64>,
    /// Only the emulator sees them.
    units: Option<Units>,
    stall_cycles: Cycles,
    /// The longest first.
    stalls: Vec<LineStall>,
    /// `None` where there is no verdict.
    saving_cycles: Option<Cycles>,
    /// Of the launch, as a figure and as the text has it. That is empty for a slight saving.
    saving_percent: Option<f64>,
    saves: String,
}

#[derive(Debug, Serialize, TS)]
struct LineStall {
    /// It follows "waits for", and names the lines of `other_end`.
    cause: String,
    other_end: Vec<OtherEnd>,
    on_noc: bool,
    cycles: Cycles,
    percent: Option<f64>,
    /// Whether it is long enough to be named beside its line.
    notable: bool,
}

/// The key is the line.
pub(super) type Costs = BTreeMap<u32, LineCost>;

impl Program {
    /// `riscs` are those that run one function.
    pub(super) fn costs(&self, riscs: &[Thread]) -> Costs {
        let Some(longest) = riscs.iter().max_by_key(|thread| thread.cycles) else {
            return Costs::new();
        };
        let cost = |line: &ComputeLine| (line.line, self.cost(line, longest.cycles));
        if longest.thread.is_compute() {
            return self.compute.iter().map(cost).collect();
        }
        let alone = longest.lines.iter().map(|line| ComputeLine {
            line: line.line,
            count: line.count,
            own_cycles: line.own_cycles,
            units: None,
            stall_cycles: line.stall_cycles,
            stalls: line.stalls.clone(),
            saving_cycles: line.saving_cycles,
        });
        alone.map(|line| cost(&line)).collect()
    }

    fn cost(&self, line: &ComputeLine, thread: Cycles) -> LineCost {
        let stall = |stall: &Stall| LineStall {
            cause: stall.describe(),
            other_end: stall.other_end.clone(),
            on_noc: stall.is_on_noc(),
            cycles: stall.cycles,
            percent: percent(stall.cycles, thread),
            notable: percent(stall.cycles, thread) >= Some(NOTABLE_PERCENT),
        };
        LineCost {
            count: line.count,
            own_cycles: line.own_cycles,
            own_percent: percent(line.own_cycles, thread),
            units: line.units,
            stall_cycles: line.stall_cycles,
            stalls: line.stalls.iter().map(stall).collect(),
            saving_cycles: self.verdict.is_some().then_some(line.saving_cycles),
            saving_percent: self.saving_percent(line.saving_cycles),
            saves: self.saving_cell(line.saving_cycles),
        }
    }
}
