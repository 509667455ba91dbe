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
mod exact;
mod flights;
mod hazards;
mod math_calls;
mod messages;
mod noc_calls;
mod pack_calls;
mod pipeline;
mod print;
mod recorder;
mod scheduler;
mod scratch;
mod stop;
mod unpack_calls;
mod world;

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use ttl_chip::{Cycles, Risc};
use ttl_formats::counters::Observed;

use self::core::{Core, State};
pub(crate) use self::exact::Attributed;
use self::exact::SiteTable;
pub(crate) use self::recorder::{Marker, MarkerKind, Recording, TracedEvent};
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
    pub report: &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync),
}

/// What a chip did, as far as it got.
pub(crate) struct Outcome<'a> {
    /// By node, then RISC.
    pub runs: Vec<Run<'a>>,
    pub warnings: BTreeSet<String>,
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
    /// How long it kept the matrix and vector units busy.
    pub math_cycles: u64,
}

pub(crate) fn run<'a>(
    plan: &'a Plan<'a>,
    memory: &mut ChipMemory,
    settings: &Settings,
) -> Result<Outcome<'a>> {
    let tables: Vec<_> = plan.threads.iter().map(SiteTable::new).collect();
    let mut world = World::new(plan, memory, settings.spare_processor)?;
    let mut cores: Vec<Option<Box<Core>>> = Vec::new();
    cores.resize_with(plan.grid.workers() * Risc::ALL.len(), || None);
    let mut threads = vec![None; cores.len()];
    for (thread, table) in plan.threads.iter().zip(&tables) {
        for &node in &thread.nodes {
            let core = Core::new(plan, (thread, table.as_ref()), node, settings.epoch);
            let index = core.id.index();
            world.scheduler.wake_at(core.hart.time, core.id);
            (cores[index], threads[index]) = (Some(Box::new(core)), Some(thread));
        }
    }

    let result = run_to_end(&mut cores, &mut world, settings);
    let on_math = cores.iter_mut().flatten().filter(|core| core.risc == Risc::Trisc1);
    on_math.for_each(|core| core.check_scalers(&mut world));
    *memory = world.take_memory();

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
            math_cycles: core.math_cycles,
            recording: core.recording,
            printed: core.printer.finish(end),
            attributed: core.attribution.map(|attribution| attribution.finish(end)),
        }
    });
    Ok(Outcome { runs: runs.collect(), warnings: world.warnings, result })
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
            let progress =
                Progress { cycles: Cycles(world.scheduler.now), fraction: world.fraction_done() };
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
