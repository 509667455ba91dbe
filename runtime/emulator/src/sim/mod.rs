//! Runs a planned launch on one chip.
//!
//! Each file named `*_calls.rs` holds one family of the calls that kernels make. Times count from
//! the start of the launch.

mod address_checks;
mod buffer;
mod buffer_calls;
mod bus;
mod core;
mod data_path;
mod flights;
mod hazards;
mod math_calls;
mod messages;
mod noc_calls;
mod order;
mod pack_calls;
mod pages;
mod pipeline;
mod print;
mod profile;
mod recorder;
mod scheduler;
mod scratch;
mod stop;
mod trail;
mod unpack_calls;
mod world;

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::Path;

use ttl_chip::{Cycles, Risc};
use ttl_formats::counters::Observed;
use ttl_formats::insight::Insight;
use ttl_formats::race::Race;

use self::core::{Core, State};
pub(crate) use self::profile::{Attributed, SiteMarker};
use self::profile::{ChipProfile, Ended};
pub(crate) use self::recorder::{Marker, MarkerKind, Recording, TracedEvent};
use self::scheduler::CoreId;
use self::world::World;
use crate::memory::ChipMemory;
use crate::plan::{Plan, Thread};
use crate::{Error, Progress, Result};

/// Turns of the main loop between two reports of progress.
const REPORT_INTERVAL: u32 = 1 << 12;

pub(crate) struct Settings<'a> {
    /// The chip's wall clock.
    pub epoch: u64,
    /// Whether the host has a processor to spare for the tile arithmetic.
    pub spare_processor: bool,
    /// Where `exact` probes write their zones.
    pub timeline: &'a Path,
    pub report: &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync),
}

/// What a chip did, as far as it got.
pub(crate) struct Outcome<'a> {
    /// By node, then RISC.
    pub runs: Vec<Run<'a>>,
    pub warnings: BTreeSet<String>,
    pub races: Vec<Race>,
    /// With `exact` probes.
    pub insight: Option<Insight>,
    pub result: Result<()>,
}

/// One RISC's run of its kernel.
pub(crate) struct Run<'a> {
    pub thread: &'a Thread<'a>,
    pub node: usize,
    pub start: u64,
    pub end: u64,
    /// When its queued tile operations were done and its firmware had finished.
    pub firmware_end: u64,
    pub recording: Recording,
    pub printed: Vec<(u64, String)>,
    pub attributed: Option<Attributed>,
    pub observed: Observed,
}

pub(crate) fn run<'a>(
    plan: &'a Plan<'a>,
    memory: &mut ChipMemory,
    settings: &Settings,
) -> Result<Outcome<'a>> {
    let profile = ChipProfile::new(plan, settings.timeline)?;
    let mut world = World::new(plan, memory, settings.spare_processor, profile.is_some())?;
    let mut cores: Vec<Option<Box<Core>>> = Vec::new();
    cores.resize_with(plan.grid.workers() * Risc::ALL.len(), || None);
    let mut threads = vec![None; cores.len()];
    for (position, thread) in plan.threads.iter().enumerate() {
        for &node in &thread.nodes {
            let id = CoreId::new(node, thread.risc);
            let mut core = Box::new(Core::new(plan, thread, node, settings.epoch));
            core.profile = profile.as_ref().and_then(|profile| profile.follow(position, id));
            world.scheduler.wake_at(core.hart.time, id);
            (cores[id.index()], threads[id.index()]) = (Some(core), Some(thread));
        }
    }

    let result = run_to_end(&mut cores, &mut world, settings);
    let on_math = cores.iter_mut().flatten().filter(|core| core.risc == Risc::Trisc1);
    on_math.for_each(|core| core.check_scalers(&mut world));
    *memory = world.take_memory();

    let races = messages::races(&threads, &world);
    let mut ended = Ended::default();
    let finished = cores.into_iter().flatten().zip(threads.into_iter().flatten());
    let runs = finished.map(|(core, thread)| {
        let end = core.hart.time;
        Run {
            thread,
            node: core.node,
            start: plan.costs.firmware_before,
            end,
            firmware_end: core.unit_time() + plan.costs.firmware_after,
            observed: core.observed,
            recording: core.recording,
            printed: core.printer.finish(end),
            attributed: core.profile.map(|profile| ended.add(core.id, *profile, end)),
        }
    });
    let runs = runs.collect();
    let insight = profile.filter(|_| result.is_ok()).map(|profile| profile.finish(ended));
    let insight = insight.transpose()?.map(|insight| Insight {
        tensors: world.pages.uses(plan.grid),
        busiest_bank: world.flights.profile.map(|it| it.busiest_bank()).unwrap_or_default(),
        ..insight
    });
    Ok(Outcome { runs, warnings: world.warnings, races, insight, result })
}

fn run_to_end(
    cores: &mut [Option<Box<Core>>],
    world: &mut World,
    settings: &Settings,
) -> Result<()> {
    let mut turns = 0_u32;
    loop {
        turns = turns.wrapping_add(1);
        if turns.is_multiple_of(REPORT_INTERVAL) {
            let fraction = world.pages.fraction_written();
            let progress = Progress { cycles: Cycles(world.scheduler.now), fraction };
            if (settings.report)(progress).is_break() {
                return Err(Error::Cancelled);
            }
        }
        let next = match world.scheduler.next_ready() {
            Some(ready) => ready,
            None => {
                if let Some(notice) = world.flights.next_notice(world.scheduler.next_time()) {
                    world.take_notice(notice);
                    continue;
                }
                let Some(timed) = world.scheduler.next_timed() else { break };
                timed
            }
        };
        if let Some(core) = &mut cores[next.index()] {
            core.run(world).map_err(|cause| Error::Fault(core.fault_message(world, &cause)))?;
        }
    }
    let cores: Vec<&Core> = cores.iter().flatten().map(|core| &**core).collect();
    if cores.iter().all(|core| core.state == State::Finished) {
        Ok(())
    } else {
        Err(Error::Deadlock(messages::deadlock_message(&cores, world)))
    }
}
