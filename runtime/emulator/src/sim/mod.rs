//! Runs a planned launch on one chip.
//!
//! Each file named `*_calls.rs` holds one family of the calls that kernels make. Times count from
//! the start of the launch.

mod address_checks;
mod books;
mod buffer;
mod buffer_calls;
mod bus;
mod core;
mod data_path;
mod flights;
mod hazards;
mod helper;
mod journal;
mod math_calls;
mod messages;
mod noc_calls;
mod pack_calls;
mod pipeline;
mod print;
mod recorder;
mod ring;
mod scheduler;
mod scratch;
mod stop;
mod unpack_calls;
mod world;

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::Path;

use ttl_chip::{Cycles, Risc};
use ttl_formats::counters::Observed;
use ttl_formats::insight::Insight;
use ttl_formats::race::Race;

pub(crate) use self::books::{Attributed, SiteMarker};
use self::books::{Books, ChipProfile, SiteTables};
use self::core::{Core, State};
use self::helper::{Helper, Task};
use self::journal::{Event, Journal};
pub(crate) use self::recorder::{Marker, MarkerKind, Recording, TracedEvent};
use self::world::World;
use crate::memory::ChipMemory;
use crate::plan::{Plan, Thread};
use crate::{Error, Progress, Result};

/// Turns of the main loop between two reports of progress.
const REPORT_INTERVAL: u32 = 1 << 12;
/// The events that the books get at a time: enough to come back to each node while it is cached.
const BATCH: usize = 1 << 15;

pub(crate) struct Settings<'a> {
    /// The chip's wall clock.
    pub epoch: u64,
    /// Whether the host has a processor to spare for the tile arithmetic and the books.
    pub spare_processor: bool,
    /// Where `exact` probes write their zones.
    pub timeline: &'a Path,
    pub report: &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync),
}

/// What a chip did, as far as it got.
pub(crate) struct Outcome<'a> {
    /// They are sorted by node, then RISC.
    pub runs: Vec<KernelRun<'a>>,
    pub warnings: BTreeSet<String>,
    pub races: Vec<Race>,
    /// Only `exact` probes give it.
    pub insight: Option<Insight>,
    pub result: Result<()>,
}

/// One RISC's run of its kernel.
pub(crate) struct KernelRun<'a> {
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
    let (sites, journal) = (SiteTables::new(&plan.threads), Journal::default());
    let profile = ChipProfile::new(plan, &sites, settings.timeline)?;
    let is_profiled = profile.is_some();
    let books = Books::new(plan, profile);
    let mut cores: Vec<Option<Box<Core>>> = Vec::new();
    cores.resize_with(plan.grid.workers() * Risc::ALL.len(), || None);
    let mut threads = vec![None; cores.len()];
    for (thread, sites) in plan.threads.iter().zip(&sites.by_thread) {
        for &node in &thread.nodes {
            let core = Core::new(plan, (thread, sites.as_ref()), node, &journal, settings.epoch);
            let index = core.id.index();
            (cores[index], threads[index]) = (Some(Box::new(core)), Some(thread));
        }
    }

    let (result, warnings, mut books) = std::thread::scope(|scope| {
        let helpers = settings.spare_processor.then_some(scope);
        let mut world = World::new(plan, memory, helpers, (&journal, is_profiled))?;
        let (mut books, mut helper) = (Some(books), None);
        let result = run_to_end(&mut cores, &mut world, settings, |events| {
            if let Some(scope) = helpers
                && let Some(books) = books.take()
            {
                helper = Some(Helper::start(scope, books));
            }
            books.iter_mut().for_each(|books| books.work_through(events));
            helper.iter_mut().for_each(|helper| helper.take(events));
            events.clear();
        });
        let on_math = cores.iter_mut().flatten().filter(|core| core.risc == Risc::Trisc1);
        on_math.for_each(|core| core.check_scalers(&mut world));
        *memory = world.take_memory();
        let books = books.or(helper.map(Helper::stop)).expect("one of the two has them");
        Ok::<_, Error>((result, world.warnings, books))
    })?;
    books.work_through(&journal.events.borrow());

    let races = messages::races(&threads, &books.pages, plan.grid);
    let finished = cores.into_iter().flatten().zip(threads.into_iter().flatten());
    let runs = finished.map(|(core, thread)| {
        let end = core.hart.time;
        KernelRun {
            thread,
            node: core.node,
            start: plan.costs.firmware_before,
            end,
            firmware_end: core.unit_time() + plan.costs.firmware_after,
            observed: core.observed,
            recording: core.recording,
            printed: core.printer.finish(end),
            attributed: books.end(core.id, end),
        }
    });
    let runs = runs.collect();
    let insight = if result.is_ok() { books.finish()? } else { None };
    Ok(Outcome { runs, warnings, races, insight, result })
}

fn run_to_end(
    cores: &mut [Option<Box<Core>>],
    world: &mut World,
    settings: &Settings,
    mut keep_books: impl FnMut(&mut Vec<Event>),
) -> Result<()> {
    for core in cores.iter().flatten() {
        world.scheduler.wake_at(core.hart.time, core.id);
    }
    let mut turns = 0_u32;
    loop {
        if world.journal.events.borrow().len() >= BATCH {
            keep_books(&mut world.journal.events.borrow_mut());
        }
        turns = turns.wrapping_add(1);
        if turns.is_multiple_of(REPORT_INTERVAL) {
            let fraction = world.fraction_written();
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
