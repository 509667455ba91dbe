//! Issues reads, writes, multicasts and atomics, and waits for them.

use ttl_chip::noc::{NocOperation, Transfer};
use ttl_chip::{Bytes, Cycles, Noc};

use super::address_checks::Access;
use super::core::Core;
use super::data_path::{Location, Work};
use super::flights::{Cargo, Counter, Flight, Target};
use super::journal::{Event, LARGEST_SIGNAL, Page};
use super::stop::{Step, fault};
use super::world::{World, semaphore_offset};
use crate::interface::{ATOMICS, LOOPBACK, OF_PAGE, READS, WRITES};

/// The arguments that all transfers share.
#[derive(Clone, Copy)]
pub(super) struct Command {
    pub remote: u32,
    /// The upper word of the NoC address.
    pub coordinates: u32,
    /// An atomic keeps its step here.
    pub local: u32,
    pub bytes: u32,
    pub noc: Noc,
    /// A page's tensor and number; or a multicast's receivers and whether it is linked.
    pub rest: [u32; 2],
}

pub(super) fn noc(number: u32) -> Step<Noc> {
    match Noc::ALL.get(number as usize) {
        Some(&noc) => Ok(noc),
        None => fault!("uses NoC {number}; a chip has 0 and 1"),
    }
}

impl Command {
    #[inline]
    pub fn new(
        [remote, coordinates, local, bytes, number, first, second, _]: [u32; 8],
    ) -> Step<Self> {
        if bytes == 0 {
            fault!("starts a transfer of 0 bytes, which hangs a card's NoC");
        }
        Ok(Self { remote, coordinates, local, bytes, noc: noc(number)?, rest: [first, second] })
    }
}

impl Core<'_> {
    pub(super) fn read(&mut self, world: &mut World, variant: u32, command: Command) -> Step {
        let free_at = world.flights.settled(self.id, command.noc, Counter::ReadCommands)?;
        let page = self.check_page(world, variant, command, Access::Read)?;
        let (position, from) = self.check_remote(world, command, Access::Read)?;
        self.check_local(world, command, Access::Write)?;
        self.touch_all(world, (page, from), command, Access::Read);
        let cargo = Cargo::Read { from, node: self.node as u16 };
        let cycles =
            if variant == OF_PAGE { self.costs.page_read_issue } else { self.costs.read_issue };
        self.issue(
            world,
            command,
            (free_at, cycles),
            (NocOperation::Read { from: position }, 1),
            cargo,
        )?;
        Ok(())
    }

    pub(super) fn write(&mut self, world: &mut World, variant: u32, command: Command) -> Step {
        let free_at = self.prepare_write(world, command)?;
        let page = self.check_page(world, variant, command, Access::Write)?;
        let (position, to) = self.check_remote(world, command, Access::Write)?;
        self.touch_all(world, (page, to), command, Access::Write);
        let to = match to {
            Location::L1 { address, .. } => Target::L1 { address },
            Location::Dram { bank, address } => Target::Dram { bank, address },
        };
        self.send(
            world,
            command,
            free_at,
            (NocOperation::Write { to: position, posted: false }, 1),
            to,
        )
    }

    pub(super) fn multicast(&mut self, world: &mut World, variant: u32, command: Command) -> Step {
        let free_at = self.prepare_write(world, command)?;
        let route = self.check_multicast(world, command, variant == LOOPBACK)?;
        self.check_alignment(command, world.plan.map.l1_alignment)?;
        self.send(world, command, free_at, route, Target::L1 { address: command.remote })
    }

    pub(super) fn increment(&mut self, world: &mut World, command: Command, many: bool) -> Step {
        let free_at = world.flights.settled(self.id, command.noc, Counter::WriteCommands)?;
        let cargo = Cargo::Increment { address: command.remote & !3, step: command.local };
        let command = Command { local: command.remote, ..command };
        let route = if many {
            self.check_multicast(world, command, false)?
        } else {
            match self.check_remote(world, command, Access::Write)? {
                (to, Location::L1 { .. }) => (NocOperation::Atomic { to, posted: false }, 1),
                (_, Location::Dram { .. }) => {
                    fault!("increments a word in DRAM, which has no atomics")
                }
            }
        };
        self.issue(world, command, (free_at, self.costs.write_issue), route, cargo)?;
        Ok(())
    }

    pub(super) fn barrier(&mut self, world: &mut World, variant: u32, number: u32) -> Step {
        let counter = match variant {
            READS => Counter::Reads,
            WRITES => Counter::Writes,
            ATOMICS => Counter::Atomics,
            _ => Counter::UnsentWrites,
        };
        let noc = noc(number)?;
        let settled = world.flights.settled(self.id, noc, counter)?;
        self.observed.barriers += u64::from(matches!(variant, READS | WRITES));
        match counter {
            Counter::Reads => self.journal.note(Event::Barrier { noc, access: Access::Read }),
            Counter::Writes => self.journal.note(Event::Barrier { noc, access: Access::Write }),
            _ => {}
        }
        self.await_counter((noc, counter), settled);
        self.hart.time += self.costs.barrier_poll;
        Ok(())
    }

    #[inline]
    fn await_counter(&mut self, (noc, counter): (Noc, Counter), settled: u64) {
        self.note_if_profiled(Event::AwaitCounter { noc, counter, now: self.hart.time });
        self.hart.time = self.hart.time.max(settled);
    }

    /// A transfer by its address may run on into the next pages of its bank.
    #[inline]
    fn touch_all(
        &mut self,
        world: &mut World,
        (named, mut location): (Option<Page>, Location),
        mut command: Command,
        access: Access,
    ) {
        if let Some(page) = named {
            return self.touch(world, page, command, access);
        }
        while let Some((page, rest)) = page_at(world, location).filter(|_| command.bytes > 0) {
            let bytes = rest.min(command.bytes);
            self.touch(world, page, Command { bytes, ..command }, access);
            (command.remote, command.bytes) = (command.remote + bytes, command.bytes - bytes);
            if let Location::Dram { address, .. } = &mut location {
                *address += bytes;
            }
        }
    }

    #[inline]
    fn touch(&mut self, world: &mut World, page: Page, command: Command, access: Access) {
        let Command { remote: address, bytes, noc, coordinates, .. } = command;
        let call = self.call_in_kernel();
        self.journal.note(Event::Touch { noc, access, page, address, bytes, coordinates, call });
        world.page_writes[page.tensor as usize] += u64::from(access == Access::Write);
    }

    /// Returns when the command buffer became free.
    fn prepare_write(&mut self, world: &mut World, command: Command) -> Step<u64> {
        let free_at = world.flights.settled(self.id, command.noc, Counter::WriteCommands)?;
        if semaphore_offset(command.local, command.bytes).is_some() {
            world.scheduler.turn(self.hart.time)?;
        }
        self.check_local(world, command, Access::Read)?;
        Ok(free_at)
    }

    /// The data is taken now, and held until it arrives.
    fn send(
        &mut self,
        world: &mut World,
        command: Command,
        free_at: u64,
        route: (NocOperation, u32),
        to: Target,
    ) -> Step {
        let Command { local, remote, bytes, .. } = command;
        let small = semaphore_offset(local, bytes).is_some()
            || matches!(to, Target::L1 { .. }) && semaphore_offset(remote, bytes).is_some();
        let data = small.then(|| world.l1(self.node, local, bytes).to_vec());
        let transfer = self.issue(
            world,
            command,
            (free_at, self.costs.write_issue),
            route,
            Cargo::Write { to, data },
        )?;
        if !small {
            world.data.push(Work::Stage {
                transfer,
                node: self.node as u16,
                address: local,
                bytes,
            });
        }
        Ok(())
    }

    #[inline]
    fn issue(
        &mut self,
        world: &mut World,
        Command { local, bytes, noc, coordinates, .. }: Command,
        (free_at, cycles): (u64, u64),
        (operation, receivers): (NocOperation, u32),
        cargo: Cargo,
    ) -> Step<u32> {
        let is_read = matches!(cargo, Cargo::Read { .. });
        let commands = if is_read { Counter::ReadCommands } else { Counter::WriteCommands };
        self.hart.time += cycles - self.costs.issue_tail;
        self.observed.blocked += Cycles(free_at.saturating_sub(self.hart.time));
        self.await_counter((noc, commands), free_at);
        let given_at = self.hart.time;
        self.hart.time += self.costs.issue_tail;
        let (work, size) = (&mut self.observed.work, Bytes(bytes.into()));
        let (moved, bank) = match cargo {
            Cargo::Read { from: Location::Dram { bank, .. }, .. } => {
                (&mut work.dram_read, Some(bank as u8))
            }
            Cargo::Write { to: Target::Dram { bank, .. }, .. } => {
                (&mut work.dram_written, Some(bank as u8))
            }
            _ => (&mut work.l1_moved, None),
        };
        *moved += size;
        work.transfers += 1;
        let issuer = world.plan.grid.physical(self.node);
        let transfer = Transfer { noc, issuer, operation, bytes: size };
        let local = local..local + bytes;
        let flight = Flight { core: self.id, noc, local, cargo, receivers };
        let number = world.flights.launch(given_at, &transfer, flight)?;
        if !is_read && bytes <= LARGEST_SIGNAL {
            self.journal.note(Event::Send { noc, number, coordinates });
        }
        self.note_if_profiled(Event::Issue { noc, operation, bank, number, bytes, now: given_at });
        Ok(number)
    }
}

/// The page of a DRAM tensor at an address that the kernel has worked out by itself, and the
/// bytes from there to its end.
fn page_at(world: &World, location: Location) -> Option<(Page, u32)> {
    let Location::Dram { bank, address } = location else { return None };
    let tensors = world.plan.program.tensors.iter().enumerate();
    tensors.filter(|(_, tensor)| tensor.in_dram).find_map(|(index, tensor)| {
        let offset = address.checked_sub(tensor.address)?;
        let row = offset.checked_div(tensor.page_size)?;
        let rest = tensor.page_size - offset % tensor.page_size;
        let number = row.checked_mul(world.plan.map.dram_banks)?.checked_add(bank.into())?;
        (number < tensor.pages).then_some((Page { tensor: index as u32, number }, rest))
    })
}
