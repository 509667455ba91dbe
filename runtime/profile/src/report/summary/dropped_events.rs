//! Finds the traces that lost events when a RISC's profiler buffer in DRAM filled up.
//!
//! tt-metal only logs a warning, and leaves no sign in the files. The buffer is 48,000 bytes by
//! default; events take 16 each, and launches add up until the host reads it.

use foldhash::HashMap;

use super::traffic::TraceSums;
use crate::track::Track;
use crate::warning::{Examples, Warning};

/// Headers and zones take a part of the 3,000 places, which is larger the more launches there are.
const FULL_BUFFER: std::ops::RangeInclusive<u64> = 2_700..=3_000;

/// `traces` is in dispatch order. Marks those that are incomplete.
pub(super) fn mark(traces: &mut [TraceSums]) -> Option<Warning> {
    let mut totals: HashMap<Track, (u64, usize)> = HashMap::default();
    for (index, trace) in traces.iter().enumerate() {
        for risc in trace.riscs.iter().filter(|risc| risc.events > 0) {
            let (events, last_trace) = totals.entry(risc.track).or_default();
            (*events, *last_trace) = (*events + risc.events, index);
        }
    }
    let mut examples = Examples::default();
    let mut stopped = foldhash::HashSet::default();
    for (index, trace) in traces.iter_mut().enumerate() {
        for risc in &trace.riscs {
            let (events, last_trace) = totals.get(&risc.track).copied().unwrap_or_default();
            let fills = FULL_BUFFER.contains(&risc.events)
                || (FULL_BUFFER.contains(&events) && last_trace == index);
            if fills && !risc.lasts_to_the_end() {
                examples.add(|| format!("{} in launch {}", risc.track, trace.info.launch));
                stopped.extend((last_trace == index).then_some(risc.track));
                trace.info.complete = false;
            }
            trace.info.complete &= !stopped.contains(&risc.track);
        }
    }
    examples.warning("noc_events_dropped", |_, list| {
        format!(
            "NoC events stop where the profiler's DRAM buffer ends, so bytes, transfers and \
             bandwidth are lower bounds, for {list}. Raise TT_METAL_PROFILER_PROGRAM_SUPPORT_COUNT \
             (default 1000, about 2,900 events a RISC)"
        )
    })
}
