//! How long a launch would have taken without its probes.
//!
//! The launch loses the probes of its busiest RISC, but for those that ran while that RISC would
//! have waited anyway.

use ttl_chip::Cycles;
use ttl_formats::site_map::SiteKind;

use super::Thread;
use super::dram_model::DramModel;
use super::nodes::{NodeLoads, RiscLoad};

/// What a zone takes on a card, and one that the full buffer drops, for a log that does not say.
const ZONE_CYCLES: f64 = 44.0;
const DROPPED_ZONE_CYCLES: f64 = 10.0;
/// A wait that takes longer than this found its buffer not yet ready.
const LONGEST_POLL: u64 = 30;

/// Also returns whether the lines' figures are without the probes too. `are_free` is for `exact`.
pub(super) fn duration(
    loads: &NodeLoads,
    threads: &[Thread],
    layout: Option<DramModel>,
    are_free: bool,
) -> Option<(Cycles, bool)> {
    let is_measured = |load: &RiscLoad| are_free || load.probe_total.0 > 0;
    let probes = |load: &RiscLoad| match is_measured(load) {
        true => load.probe_total.0 as f64,
        false => {
            let each = ZONE_CYCLES + DROPPED_ZONE_CYCLES * (load.scale() - 1.0).max(0.0);
            load.entries.unwrap_or(0) as f64 * each
        }
    };
    let thread_of = |load: &RiscLoad| threads.iter().find(|thread| thread.thread == load.processor);
    let busiest = loads.slowest().iter().max_by_key(|load| load.busy() + load.probe_total)?;
    let thread = thread_of(busiest)?;
    // The first block and the last pass the other threads, and about half of a round's probes.
    let ramp = |load: &RiscLoad| {
        let other = thread_of(load).filter(|other| other.kernel != thread.kernel)?;
        let rounds = other.lines.iter().filter_map(|line| line.count).max()? / other.nodes.max(1);
        let riscs = if load.processor.is_compute() { 3.0 } else { 1.0 };
        Some(probes(load) / rounds.max(1) as f64 / 2.0 / riscs)
    };
    let ramps: f64 = loads.slowest().iter().filter_map(ramp).sum();
    let visible = Cycles((probes(busiest) * (1.0 - hidden_share(thread, threads)) + ramps) as u64);
    // Probes that run while DRAM is the limit cost nothing either.
    let bytes = [0, 1].map(|access| loads.movers().iter().map(|it| it.2[access].0 as f64).sum());
    let moving = layout.map_or(Cycles(0), |layout| layout.time(bytes));
    let time = loads.duration().saturating_sub(visible).max(moving).min(loads.duration());
    Some((time, is_measured(busiest)))
}

/// A data mover's probe before a barrier runs while the transfers do. A compute thread's after a
/// release runs while its result is on the way, if it then waits for that.
fn hidden_share(thread: &Thread, threads: &[Thread]) -> f64 {
    let waits_for_itself = |risc: &Thread| {
        risc.parts().any(|(_, part)| {
            let is_slow = part.cycles.0 > LONGEST_POLL.saturating_mul(part.count.unwrap_or(0));
            is_slow && part.other_end.iter().any(|end| end.kernel == risc.kernel)
        })
    };
    let is_a_chain = threads.iter().filter(|it| it.kernel == thread.kernel).any(waits_for_itself);
    let entries = |is_wanted: &dyn Fn(SiteKind) -> bool| {
        let parts = thread.parts().filter(|(_, part)| is_wanted(part.kind));
        parts.map(|(_, part)| part.count.unwrap_or(0) as f64).sum::<f64>()
    };
    let hidden = entries(&|kind| match kind {
        SiteKind::CbPush | SiteKind::CbPop => thread.thread.is_compute() && is_a_chain,
        kind => kind == SiteKind::NocWait,
    });
    hidden / entries(&|_| true).max(1.0)
}
