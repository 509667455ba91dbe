//! One RISC running one kernel: takes each instruction that the hart cannot finish alone to the
//! part of the chip that does.

use ttl_chip::Risc;
use ttl_formats::counters::Observed;

use super::books::{InstructionSites, NO_SITE, SiteTable};
use super::bus::Polling;
use super::journal::{Event, Journal};
use super::noc_calls::Command;
use super::pipeline::Queue;
use super::print::Printer;
use super::recorder::Recording;
use super::scheduler::CoreId;
use super::stop::{Step, Stop, Wait, fault};
use super::world::World;
use crate::costs::Costs;
use crate::interface::{Arithmetic, Call, NocEvent, Print};
use crate::memory_map::firmware_variables;
use crate::plan::{Plan, Thread};
use crate::riscv::{Exit, Hart, Instruction, Observer, soft_arithmetic};

/// A RISC that runs this long without waiting, moving data or computing a tile is taken to be stuck.
const MAX_CYCLES_WITHOUT_WORK: u64 = 1 << 30;
/// No launch may take longer: about a minute on a card.
const MAX_CYCLES: u64 = 1 << 36;

/// The fields that every turn needs come first, so that they share few lines of the host's cache.
#[repr(C, align(64))]
pub(super) struct Core<'a> {
    pub id: CoreId,
    pub risc: Risc,
    pub state: State,
    pub node: usize,
    pub thread: &'a Thread<'a>,
    pub costs: &'static Costs,
    pub journal: &'a Journal,
    /// Only `exact` probes have it.
    pub sites: Option<&'a SiteTable<'a>>,
    last_work: u64,
    pub polling: Polling,
    pub queue: Queue,
    pub hart: Hart,

    /// Where a kernel without zones is.
    site: u32,
    pub arguments: &'a [u32],
    /// The wall clock when the launch began.
    pub epoch: u64,
    pub latched_clock: u32,
    /// When L1 takes the next store.
    pub next_store: u64,
    pub recording: Recording,
    pub printer: Printer,
    /// What it has issued.
    pub observed: Observed,
    /// The calls that have had their warning.
    pub warned_at: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    Running,
    Waiting(Wait),
    Finished,
}

/// Follows a kernel by its zones.
struct ByZone<'a>(&'a Journal);

impl Observer for ByZone<'_> {
    #[inline(always)]
    fn marks(&mut self, pc: u32, count: u8, now: u64) {
        self.0.note(Event::Marks { count, pc, now });
    }
}

/// Follows one that has none by its instructions' lines.
struct ByInstruction<'a>(&'a Journal, &'a InstructionSites, &'a mut u32);

impl Observer for ByInstruction<'_> {
    #[inline(always)]
    fn at(&mut self, pc: u32, now: u64) {
        let Self(journal, sites, current) = self;
        let site = sites.at(pc, **current);
        if site != std::mem::replace(*current, site) {
            journal.note(Event::Move { site, now });
        }
    }
}

impl<'a> Core<'a> {
    pub fn new(
        plan: &Plan,
        (thread, sites): (&'a Thread<'a>, Option<&'a SiteTable<'a>>),
        node: usize,
        journal: &'a Journal,
        epoch: u64,
    ) -> Self {
        let Thread { kernel, risc, image, .. } = thread;
        let (grid, costs, logical) = (plan.grid, plan.costs, plan.grid.node(node));
        let (x, y) = grid.translated(grid.physical(node));
        let left = kernel.nodes.iter().map(|range| range.start.x).min().unwrap_or(0);
        let top = kernel.nodes.iter().map(|range| range.start.y).min().unwrap_or(0);
        let firmware = [logical.x, logical.y, logical.x - left, logical.y - top, x, x, y, y];
        let mut local_ram = image.variables.clone();
        local_ram[..firmware.len()].copy_from_slice(&firmware.map(|value| value as u8));
        local_ram.resize(grid.chip.local_ram(*risc).0 as usize, 0);

        let stack_limit = image.variables.len() + firmware_variables(grid.chip.arch, *risc);
        let start = costs.firmware_before + plan.start_up(node, *risc);
        let arguments = kernel.runtime_args.iter().rev().find(|(node, _)| *node == logical);
        let trisc = (*risc as usize).saturating_sub(Risc::Trisc0 as usize);
        Self {
            id: CoreId::new(node, *risc),
            node,
            risc: *risc,
            thread,
            costs,
            arguments: arguments.map_or(&[], |(_, arguments)| arguments),
            hart: Hart::new(image.entry, local_ram.into(), stack_limit as u32, start),
            state: State::Running,
            epoch,
            latched_clock: 0,
            next_store: 0,
            polling: Polling::default(),

            queue: Queue::new(costs.calls.queue_slots[trisc]),
            recording: Recording::default(),
            printer: Printer::default(),
            journal,
            sites,
            site: NO_SITE,
            observed: Observed::default(),
            warned_at: Vec::new(),
            last_work: start,
        }
    }

    /// Runs until the kernel ends or has to wait. An error is the cause of a fault.
    pub fn run(&mut self, world: &mut World) -> Result<(), Box<str>> {
        self.journal.note(Event::Turn(self.id));
        if let State::Waiting(Wait::Memory { address, .. }) = self.state {
            self.wake_from_polling(world, address);
            self.last_work = self.hart.time;
        }
        self.state = State::Running;
        match self.run_until_stopped(world) {
            Ok(()) => self.state = State::Finished,
            Err(Stop::Turn(time)) => world.scheduler.wake_at(time, self.id),
            Err(Stop::Pause) => world.scheduler.resume(self.id),
            Err(Stop::Wait(wait)) => self.state = State::Waiting(wait),
            Err(Stop::Fault(cause)) => return Err(cause),
        }
        Ok(())
    }

    #[inline]
    pub fn instruction(&self) -> Instruction {
        self.thread.image.code.instructions[self.hart.pc as usize]
    }

    #[inline]
    fn run_until_stopped(&mut self, world: &mut World) -> Step {
        let code = &self.thread.image.code;
        loop {
            let (hart, journal) = (&mut self.hart, self.journal);
            let exit = match self.sites.and_then(|sites| sites.by_instruction.as_ref()) {
                Some(sites) => {
                    hart.run(code, self.costs, &mut ByInstruction(journal, sites, &mut self.site))
                }
                None => hart.run(code, self.costs, &mut ByZone(journal)),
            };
            match exit {
                Exit::Call(request) => {
                    self.call(world, request)?;
                    self.hart.pc += 1;
                    self.polling.reset();
                }
                Exit::Load { address } => self.load(world, address)?,
                Exit::Store { address, value } => self.store(world, address, value)?,
                Exit::Pause => {
                    self.check_progress()?;
                    return Err(Stop::Pause);
                }
                Exit::Returned => return Ok(()),
                Exit::Trap => fault!("{}", self.trap_cause()),
                Exit::StackOverflow => fault!(
                    "overflows its stack: {} has {} B of local RAM, with the firmware's; keep large arrays in L1",
                    self.risc.name(),
                    self.hart.local_ram.len()
                ),
                Exit::Lost => fault!("jumps to an address where there is no code"),
            }
        }
    }

    fn check_progress(&self) -> Step {
        let time = self.hart.time;
        if self.thread.image.code.can_end.get(self.hart.pc as usize) == Some(&false) {
            fault!("is in an endless loop: no path leads out of it");
        } else if time - self.last_work > MAX_CYCLES_WITHOUT_WORK {
            fault!("seems to be in an endless loop: it has done no work for a billion cycles");
        } else if time > MAX_CYCLES {
            fault!(
                "seems to be in an endless loop: it has run for {} billion cycles",
                time / 1_000_000_000
            );
        }
        Ok(())
    }

    #[inline]
    fn call(&mut self, world: &mut World, request: u32) -> Step {
        let ([a0, a1, a2, a3], variant) = (self.hart.arguments(), request >> 8);
        let pair = |low: u32, high: u32| u64::from(high) << 32 | u64::from(low);
        let unknown = || Stop::Fault("runs an instruction that the core does not have".into());
        let call = Call::from_code(request & 0xFF).ok_or_else(unknown)?;
        match call {
            Call::Reserve => self.reserve(world, a0, a1)?,
            Call::Push => self.push(world, a0, a1)?,
            Call::Wait => self.wait(world, a0, a1)?,
            Call::Pop => self.pop(world, a0, a1)?,
            Call::BufferField => self.buffer_field(world, variant, a0)?,

            Call::Read => self.read(world, variant, Command::new(self.hart.arguments())?)?,
            Call::Write => self.write(world, variant, Command::new(self.hart.arguments())?)?,
            Call::Multicast => {
                self.multicast(world, variant, Command::new(self.hart.arguments())?)?
            }
            Call::Increment => {
                self.increment(world, Command::new(self.hart.arguments())?, false)?
            }
            Call::IncrementMulticast => {
                self.increment(world, Command::new(self.hart.arguments())?, true)?
            }
            Call::Barrier => self.barrier(world, variant, a0)?,
            Call::SemaphoreWait => self.semaphore_wait(world, variant, a0, a1)?,

            Call::UnpackFormats => self.unpack_formats(world, variant, [a0, a1])?,
            Call::UnpackInit => self.unpack_init(world, variant, a0)?,
            Call::Unpack => self.unpack(world, variant, self.hart.arguments())?,
            Call::UnpackBlock => self.unpack_block(world, self.hart.arguments())?,
            Call::MathInit => self.math_init(world, variant, a0)?,
            Call::Math => self.math(world, variant, a0)?,
            Call::MathBlock => self.math_block(world, [a0, a1, a2])?,
            Call::VectorInit => self.vector_init(world, variant, a0),
            Call::Vector => self.vector(world, variant, self.hart.arguments())?,
            Call::DstReset => self.dst_reset(world)?,
            Call::DstAcquire => self.dst_acquire(world)?,
            Call::DstCommit => self.dst_commit(world)?,
            Call::DstWait => self.dst_wait(world)?,
            Call::DstRelease => self.dst_release(world)?,
            Call::DstWord => self.dst_word(world, a0)?,
            Call::PackFormat => self.pack_format(world, variant, a0)?,
            Call::PackAccumulate => self.pack_accumulate(world, a0),
            Call::PackMask => self.pack_mask(world, a0),
            Call::Pack => self.pack(world, variant != 0, [a0, a1, a2])?,
            Call::Drain => self.drain(),

            Call::ZoneStart => self.zone_start(a0),
            Call::ZoneEnd => self.zone_end(),
            Call::ZoneData => self.zone_data(a0, pair(a1, a2)),
            Call::TraceNoc => {
                self.trace_noc(
                    NocEvent::from_code(variant).ok_or_else(unknown)?,
                    [a0, a1, a2, a3],
                )?;
            }
            Call::Print => self.print(Print::from_code(variant).ok_or_else(unknown)?, pair(a0, a1)),
            Call::PrintTile => self.print_tile(world, self.hart.arguments())?,
            Call::Arithmetic => {
                let operation = Arithmetic::from_code(variant).ok_or_else(unknown)?;
                let (result, cycles) = soft_arithmetic(operation, pair(a0, a1), pair(a2, a3));
                self.hart.set_result(0, result as u32);
                self.hart.set_result(1, (result >> 32) as u32);
                self.hart.time += cycles;
            }
        }
        if !matches!(call, Call::ZoneStart | Call::ZoneEnd | Call::Arithmetic) {
            self.last_work = self.hart.time;
        }
        Ok(())
    }
}
