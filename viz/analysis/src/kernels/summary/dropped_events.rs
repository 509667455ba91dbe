//! Finds the traces that lost events when a RISC's profiler buffer in DRAM filled up.
//!
//! tt-metal only logs a warning, and leaves no sign in the files. The buffer has 48 bytes for each
//! unit of `TT_METAL_PROFILER_PROGRAM_SUPPORT_COUNT`. Events take 16 each, and launches add up until
//! the host reads it, which `ttlc` does around every launch.

use foldhash::HashMap;

use super::traffic::TraceSums;
use crate::kernels::logs::Logs;
use crate::track::Track;
use crate::warning::{Examples, Warning, WarningKind};

const USUAL_SIZE: u64 = 1000;
const EVENTS_A_UNIT: u64 = 3;
/// Headers and zones take up to a tenth of the places, the more the more launches there are.
const LEAST_FOR_EVENTS: f64 = 0.9;

fn fills(events: u64, size: u64) -> bool {
    let places = size.saturating_mul(EVENTS_A_UNIT);
    (places as f64 * LEAST_FOR_EVENTS) as u64 <= events && events <= places
}

/// `traces` is in dispatch order. Marks those that are incomplete.
pub(super) fn mark(traces: &mut [TraceSums], logs: &Logs) -> Option<Warning> {
    let mut totals: HashMap<Track, (u64, usize)> = HashMap::default();
    for (index, trace) in traces.iter().enumerate() {
        for risc in trace.riscs.iter().filter(|risc| risc.events > 0) {
            let (events, last_trace) = totals.entry(risc.track).or_default();
            (*events, *last_trace) = (*events + risc.events, index);
        }
    }
    let mut examples = Examples::default();
    let mut stopped = foldhash::HashSet::default();
    let (mut had, mut needed) = (0, 0.0_f64);
    for (index, trace) in traces.iter_mut().enumerate() {
        let launch = logs.record_of(trace.info.launch.run_host_id).map(|at| &logs.launches[at]);
        let size = launch.and_then(|launch| Some(launch.card.as_ref()?.profiler_buffer));
        let size = size.unwrap_or(USUAL_SIZE);
        for risc in &trace.riscs {
            let (events, last_trace) = totals.get(&risc.track).copied().unwrap_or_default();
            let is_last_unread = launch.is_none() && last_trace == index;
            let is_full = fills(risc.events, size) || (is_last_unread && fills(events, size));
            if is_full && !risc.lasts_to_the_end() {
                examples.add(|| format!("{} in launch {}", risc.track, trace.info.launch));
                stopped.extend(is_last_unread.then_some(risc.track));
                trace.info.complete = false;
                had = had.max(size);
                needed = needed.max(launch.and(risc.extrapolated_events()).unwrap_or(0.0));
            }
            trace.info.complete &= !stopped.contains(&risc.track);
        }
    }
    let enough = (needed / EVENTS_A_UNIT as f64 / LEAST_FOR_EVENTS / 1000.0).ceil() * 1000.0;
    let target = (enough > had as f64).then(|| format!(" to about {enough}, by the events' rate"));
    examples.warning(WarningKind::NocEventsDropped, |_, list| {
        format!(
            "NoC events stop where the profiler's DRAM buffer ends, so bytes, transfers and \
             bandwidth are lower bounds, for {list}. Raise TT_METAL_PROFILER_PROGRAM_SUPPORT_COUNT \
             from {had}{}; each 1000 holds about 2,900 events a RISC",
            target.as_deref().unwrap_or_default()
        )
    })
}
