//! A core's own loads and stores outside its local RAM, and its sleep while it polls.

use std::ops::Range;

use super::address_checks::{Access, check_l1};
use super::core::Core;
use super::data_path::Location;
use super::journal::Event;
use super::stop::{Step, Wait, count, fault};
use super::world::{World, semaphore_offset};
use crate::interface::{
    AT_LEAST, COMMON_RUNTIME_ARGS, RUNTIME_ARGS, SEMAPHORES, WALL_CLOCK_HIGH, WALL_CLOCK_LATCHED,
    WALL_CLOCK_LOW,
};

/// A loop that makes more loads a round than this is not recognised, and so runs awake.
const LONGEST_ROUND: u32 = 32;

/// Recognises a loop that does nothing but look at L1: it comes back to the same load with the
/// same registers, having stored nothing and seen the same values.
#[derive(Default)]
pub(super) struct Polling {
    /// Whether the last thing that the core did outside itself was a load.
    quiet: bool,
    round: Option<Box<Round>>,
    /// The cycles that a round takes, while the core sleeps.
    pub period: u64,
}

struct Round {
    pc: u32,
    registers: [u32; 32],
    start: u64,
    /// The words loaded, with their values.
    seen: Vec<(u32, u32)>,
}

impl Polling {
    #[inline]
    pub fn reset(&mut self) {
        self.quiet = false;
    }
}

impl Core<'_> {
    #[inline]
    pub(super) fn load(&mut self, world: &mut World, address: u32) -> Step {
        let (word, latency) = match address & !3 {
            aligned @ (WALL_CLOCK_LOW | WALL_CLOCK_HIGH | WALL_CLOCK_LATCHED) => {
                (self.clock_word(aligned), self.costs.register_load_latency)
            }
            RUNTIME_ARGS..SEMAPHORES => (self.argument(address)?, self.costs.l1_load_latency),
            aligned => (self.load_l1(world, aligned)?, self.costs.l1_load_latency),
        };
        let instruction = self.instruction();
        self.hart.finish_load(instruction, address, word, latency);
        Ok(())
    }

    #[inline]
    pub(super) fn store(&mut self, world: &mut World, address: u32, value: u32) -> Step {
        let bytes = self.instruction().op.width();
        let address = address & !(bytes - 1);
        check_l1(world.plan.map, address, bytes, Access::Write)?;
        let time = self.hart.time.max(self.next_store);
        let scratch = world.nodes[self.node].scratch.as_mut();
        // Part of a word is merged with the rest.
        let shift = address % 4 * 8;
        let whole = match bytes {
            4 => Some(value),
            _ => scratch.as_ref().and_then(|scratch| scratch.load(address)).map(|word| {
                let mask = ((1 << (8 * bytes)) - 1) << shift;
                word & !mask | value << shift & mask
            }),
        };
        if !whole.zip(scratch).is_some_and(|(word, scratch)| scratch.store(address, word)) {
            world.scheduler.turn(self.hart.time)?;
            self.signal(world, address, time);
            let to = Location::L1 { node: self.node as u16, address };
            world.write(to, &value.to_le_bytes()[..bytes as usize], time);
        }
        self.next_store = time + self.costs.l1_store_interval;
        self.hart.time = time + 1;
        self.hart.pc += 1;
        Ok(())
    }

    fn signal(&self, world: &World, address: u32, time: u64) {
        let mut watches = world.nodes[self.node].watches.iter();
        let looks_like_flag = watches.any(|(_, watched)| watched.contains(&address))
            || semaphore_offset(address, 1).is_some();
        self.journal.note(Event::Store { looks_like_flag, address, time, now: self.hart.time });
    }

    pub(super) fn semaphore_wait(
        &mut self,
        world: &mut World,
        variant: u32,
        address: u32,
        wanted: u32,
    ) -> Step {
        check_l1(world.plan.map, address, 4, Access::Read)?;
        world.scheduler.turn(self.hart.time)?;
        let (value, at_least) = (world.l1_word(self.node, address), variant == AT_LEAST);
        let period = u64::from(self.costs.l1_load_latency) + 1;
        if value == wanted || at_least && value > wanted {
            self.journal.note(Event::Load { address, now: self.hart.time });
            self.hart.time += period;
            return Ok(());
        }
        self.sleep_on(world, address..address + 4, period);
        Err(Wait::Memory { address, value: Some((wanted, at_least)) }.into())
    }

    fn clock_word(&mut self, register: u32) -> u32 {
        // A loop that reads the clock is not waiting for memory alone.
        self.polling.reset();
        let clock = self.epoch + self.hart.time;
        match register {
            WALL_CLOCK_LOW => {
                self.latched_clock = (clock >> 32) as u32;
                clock as u32
            }
            WALL_CLOCK_HIGH => (clock >> 32) as u32,
            _ => self.latched_clock,
        }
    }

    fn argument(&self, address: u32) -> Step<u32> {
        let (arguments, base, kind) = match address {
            COMMON_RUNTIME_ARGS.. => (
                &self.thread.kernel.common_runtime_args[..],
                COMMON_RUNTIME_ARGS,
                "common run-time",
            ),
            _ => (self.arguments, RUNTIME_ARGS, "run-time"),
        };
        let index = (address - base) as usize / 4;
        match arguments.get(index) {
            Some(&value) => Ok(value),
            None => {
                let given = count(arguments.len() as u64, "argument");
                fault!("reads {kind} argument {index}, but was given {given} of that kind")
            }
        }
    }

    #[inline]
    fn load_l1(&mut self, world: &mut World, address: u32) -> Step<u32> {
        check_l1(world.plan.map, address, 4, Access::Read)?;
        if let Some(word) =
            world.nodes[self.node].scratch.as_ref().and_then(|scratch| scratch.load(address))
        {
            return Ok(word);
        }
        world.scheduler.turn(self.hart.time)?;
        let value = world.l1_word(self.node, address);
        if std::mem::take(&mut self.hart.stored) || !self.polling.quiet {
            self.polling.round = None;
        } else {
            self.sleep_if_polling(world, address, value)?;
        }
        self.polling.quiet = true;
        self.journal.note(Event::Load { address, now: self.hart.time });
        Ok(value)
    }

    fn sleep_if_polling(&mut self, world: &mut World, address: u32, value: u32) -> Step {
        let (pc, time) = (self.hart.pc, self.hart.time);
        match self.polling.round.take() {
            Some(mut round) if round.pc != pc && round.seen.len() < LONGEST_ROUND as usize => {
                round.seen.push((address, value));
                self.polling.round = Some(round);
            }
            Some(round)
                if round.pc == pc
                    && round.registers == *self.hart.registers()
                    && round
                        .seen
                        .iter()
                        .all(|&(at, value)| world.l1_word(self.node, at) == value) =>
            {
                let words = || round.seen.iter().map(|(at, _)| *at);
                let watched = words().fold(address, u32::min)..words().fold(address, u32::max) + 4;
                self.sleep_on(world, watched, time - round.start);
                return Err(Wait::Memory { address, value: None }.into());
            }
            _ => {
                let (registers, seen) = (*self.hart.registers(), vec![(address, value)]);
                self.polling.round = Some(Box::new(Round { pc, registers, start: time, seen }));
            }
        }
        Ok(())
    }

    fn sleep_on(&mut self, world: &mut World, addresses: Range<u32>, period: u64) {
        world.nodes[self.node].watches.push((self.risc, addresses));
        self.polling.period = period.max(1);
    }

    /// After such a sleep, goes on with the first round that would have seen the write.
    pub(super) fn wake_from_polling(&mut self, world: &World, address: u32) {
        let (now, time) = (self.hart.time, world.nodes[self.node].woken_at[self.risc as usize]);
        self.journal.note(Event::Wake { address, time, now });
        self.hart.time += time.saturating_sub(now).next_multiple_of(self.polling.period);
    }
}
