//! A whole timeline in a few figures.

use std::cmp::Reverse;
use std::ops::Range;

use itertools::Itertools;
use serde::Serialize;
use ts_rs::TS;
use ttl_chip::Cycles;

use super::floor::Floor;
use super::format::{NOC_NAMES, OUR_MODEL};
use super::{Timeline, Traffic};
use crate::Result;
use crate::kernels::logs::Origin;
use crate::noc::estimate::TraceEstimate;
use crate::text::{percent, plural};
use crate::warning::{Warning, WarningKind};

/// How many event types, and how many zones, a summary names.
const MOST_NAMES: usize = 1000;

#[derive(Clone, Debug, Serialize, TS)]
#[ts(rename = "TimelineSummary")]
pub struct Summary {
    pub floor: Floor,
    /// `tt-npe` or `ttl-tools`.
    pub model: &'static str,
    /// Where the traces' measured cycles come from. A timeline's file has none.
    pub origin: Option<Origin>,
    /// False if it lacks part of the run.
    pub complete: bool,
    pub steps: usize,
    pub window_steps: usize,
    pub start_cycle: Cycles,
    /// `None` if the steps differ in length or have gaps.
    pub cycles_per_step: Option<Cycles>,
    /// When the last transfer ends.
    pub estimated_cycles: Cycles,
    #[serde(flatten)]
    pub traffic: Traffic,
    /// These are as the timeline states them, over all chips.
    pub dram_percent: Option<f64>,
    pub link_percent: Option<f64>,
    pub noc_percent: [Option<f64>; 2],
    pub multicast_percent: Option<f64>,
    /// One for each chip's trace, the longest first.
    pub estimates: Vec<ChipEstimate>,
    pub event_types: Vec<String>,
    pub zones: Vec<String>,
    pub warnings: Vec<Warning>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct ChipEstimate {
    pub trace: TraceEstimate,
    /// Congestion's share of the estimated cycles.
    pub congestion_percent: Option<f64>,
}

fn length(step: &Range<u64>) -> u64 {
    step.end - step.start
}

fn sorted<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    names.take(MOST_NAMES).map(str::to_owned).sorted().collect()
}

impl Timeline {
    /// `traffic` is all that there is.
    pub fn summary(&self, traffic: Traffic) -> Result<Summary> {
        let (stated, transfers) = (&self.stated, &self.transfers.all);
        let usual = length(&self.steps[0]);
        let is_even = self.steps.windows(2).all(|pair| pair[1].start - pair[0].start == usual);
        let mut warnings = self.warnings.clone();
        let mean_demand = f64::from(traffic.mean_demand_percent);
        warnings.extend(self.undescribed()?.into_iter().chain(self.disagreement(mean_demand)));
        Ok(Summary {
            floor: self.floor.clone(),
            model: if stated.is_ours() { OUR_MODEL } else { "tt-npe" },
            origin: self.estimate.as_ref().map(|estimate| estimate.origin),
            complete: self.complete,
            steps: self.steps.len(),
            window_steps: self.window_steps(),
            start_cycle: Cycles(self.steps[0].start),
            cycles_per_step: is_even.then_some(Cycles(usual)),
            estimated_cycles: Cycles(transfers.iter().map(|one| one.cycles.end).max().unwrap_or(0)),
            traffic,
            dram_percent: stated.dram_bw_util,
            link_percent: stated.link_util,
            noc_percent: NOC_NAMES.map(|noc| stated.noc.get(noc)?.avg_link_util),
            multicast_percent: stated.mcast_write_link_util,
            estimates: self.estimates(),
            event_types: sorted(self.transfers.events.iter()),
            zones: sorted(self.zones.names.iter()),
            warnings,
        })
    }

    fn estimates(&self) -> Vec<ChipEstimate> {
        let traces = self.estimate.iter().flat_map(|estimate| &estimate.traces);
        let mut estimates = Vec::from_iter(traces.map(|trace| ChipEstimate {
            congestion_percent: percent(trace.congestion.congestion_cycles, trace.estimated_cycles),
            trace: trace.clone(),
        }));
        estimates.sort_by_key(|estimate| Reverse(estimate.trace.estimated_cycles));
        estimates
    }

    /// tt-npe leaves a transfer that spans two parts out of both.
    fn undescribed(&self) -> Result<Option<Warning>> {
        let mut ids = foldhash::HashSet::default();
        self.active.scan(0..self.steps.len(), |_, active| {
            let active = active.iter().map(|&id| u32::from_ne_bytes(id));
            ids.extend(active.filter(|&id| self.transfers.position(id).is_none()));
        })?;
        let message = format!(
            "the steps name {} that the file does not describe; their demand is shown, but they are \
             in no list or count",
            plural(ids.len() as u64, "transfer")
        );
        Ok((!ids.is_empty()).then(|| Warning::new(WarningKind::UndescribedTransfers, message)))
    }

    fn disagreement(&self, mean_demand: f64) -> Option<Warning> {
        let stated = self.stated.link_demand.filter(|_| self.complete)?;
        let message = format!(
            "the file states a mean link demand of {stated:.1}%, but its steps come to \
             {mean_demand:.1}% of {} bytes a cycle; DRAM and link utilisation are as it states \
             them, and all demand is from its steps",
            self.floor.link_capacity
        );
        let differs = (stated - mean_demand).abs() > 0.1 + 0.1 * stated;
        differs.then(|| Warning::new(WarningKind::InconsistentDemand, message))
    }
}
