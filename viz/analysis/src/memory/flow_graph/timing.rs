//! Each operation's time, and the chain of dependent operations that takes longest.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Flow, Role};
use crate::memory::on_device::OnDevice;
use crate::memory::{MemoryReport, Operation};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Clock {
    /// Kernel time, from the linked rows of the ops CSV.
    Device,
    /// The time of the call, with compilation and dispatch.
    Host,
}

#[derive(Debug)]
pub struct Timing {
    pub clock: Clock,
    /// Each step's time is in microseconds.
    pub times: Vec<Option<f64>>,
    /// A step is marked if some or all of its time is unknown, so sums that hold it are lower
    /// bounds.
    pub lacking: Vec<bool>,
    /// The steps of the critical path, in order.
    pub critical: Vec<usize>,
    pub total: Option<f64>,
}

impl Timing {
    /// Without `device`, it takes the host's times.
    pub fn new(report: &MemoryReport, flow: &Flow, device: Option<&OnDevice>) -> Self {
        let time_of = |(step, operation): (usize, &Operation)| {
            let Some(device) = device else {
                let seconds = operation.host_seconds.filter(|s| s.is_finite() && *s >= 0.0);
                return (seconds.map(|seconds| seconds * 1e6), seconds.is_none());
            };
            let (time, linked) = (device.time(operation.id), device.ops(operation.id).count());
            let programs = match &report.activities.all[flow.positions.start + step] {
                Some(activity) => {
                    let dispatched = activity.launches.iter().filter(|launch| launch.dispatched);
                    dispatched.count().max(activity.launches.len().min(1))
                }
                None => usize::from(flow.roles[step] == Role::Work),
            };
            let is_short = linked < programs || time.map_or(linked > 0, |time| !time.complete);
            (time.map(|time| time.us), is_short)
        };
        let (times, lacking): (Vec<_>, _) =
            flow.operations(report).iter().enumerate().map(time_of).unzip();
        let clock = if device.is_some() { Clock::Device } else { Clock::Host };
        let total = times.iter().flatten().copied().reduce(|a, b| a + b);
        Self { clock, critical: critical_path(flow, &times), total, times, lacking }
    }

    /// The sum of the times that are known, and whether all are.
    pub fn sum(&self, steps: impl Iterator<Item = usize> + Clone) -> (Option<f64>, bool) {
        let sum = steps.clone().filter_map(|step| self.times[step]).reduce(|a, b| a + b);
        (sum, !steps.into_iter().any(|step| self.lacking[step]))
    }

    /// The time of the slowest of some steps.
    pub fn longest(&self, steps: Range<usize>) -> Option<f64> {
        self.times[steps].iter().flatten().copied().reduce(f64::max)
    }

    /// The steps that take longest.
    pub fn slowest(&self, count: usize) -> Vec<usize> {
        let known = self.times.iter().enumerate().filter_map(|(step, time)| Some((step, (*time)?)));
        let mut known = Vec::from_iter(known.filter(|(_, time)| *time > 0.0));
        known.sort_by(|a, b| b.1.total_cmp(&a.1));
        known.into_iter().take(count).map(|(step, _)| step).collect()
    }
}

/// Nothing waits for a deallocation, so none is on the path.
fn critical_path(flow: &Flow, times: &[Option<f64>]) -> Vec<usize> {
    // The time of the longest chain that ends at each step, and the step before.
    let mut chains = Vec::<(f64, Option<usize>)>::with_capacity(times.len());
    let longest = |chains: &[(f64, Option<usize>)], steps: &mut dyn Iterator<Item = usize>| {
        steps.max_by(|&a, &b| chains[a].0.total_cmp(&chains[b].0))
    };
    for (inputs, time) in flow.inputs.iter().zip(times) {
        let before = longest(&chains, &mut inputs.iter().filter_map(|input| input.step));
        chains.push((before.map_or(0.0, |step| chains[step].0) + time.unwrap_or(0.0), before));
    }
    let mut ends = (0..times.len()).filter(|&step| flow.roles[step] != Role::Deallocation);
    let end = longest(&chains, &mut ends).filter(|&step| chains[step].0 > 0.0);
    let mut path = Vec::from_iter(std::iter::successors(end, |&step| chains[step].1));
    path.reverse();
    path
}
