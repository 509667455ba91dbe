//! Transfers that are under way: the NoC model times them, and their data lands when it says so.

use std::ops::Range;

use slab::Slab;
use ttl_chip::noc::{Milestone, Milestones, Network, NocOperation, Notice, Timing, Transfer};
use ttl_chip::{Cycles, Noc, Risc};

use super::data_path::{Location, Work};
use super::journal::{Event, LARGEST_SIGNAL};
use super::scheduler::CoreId;
use super::stop::{Step, Wait, fault};
use super::world::{World, semaphore_offset};
use crate::grid::Grid;
use crate::{Error, Result};

/// What a RISC can wait to come down to zero, on each NoC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Counter {
    Reads,
    Writes,
    Atomics,
    UnsentWrites,
    /// Commands that the interface has not yet taken from their buffer.
    ReadCommands,
    WriteCommands,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    pending: u32,
    changed_at: u64,
    awaited: bool,
}

pub(super) enum Cargo {
    Read {
        from: Location,
        node: u16,
    },
    /// The data waits in the data path, unless semaphores are involved and it is here.
    Write {
        to: Target,
        data: Option<Vec<u8>>,
    },
    Increment {
        address: u32,
        step: u32,
    },
}

#[derive(Clone, Copy)]
pub(super) enum Target {
    /// It lies on whichever nodes the transfer reaches.
    L1 {
        address: u32,
    },
    Dram {
        bank: u16,
        address: u32,
    },
}

pub(super) struct Flight {
    pub core: CoreId,
    pub noc: Noc,
    /// The bytes of the issuer's L1 that are read into or written from.
    pub local: Range<u32>,
    pub cargo: Cargo,
    pub receivers: u32,
}

struct Entry {
    flight: Flight,
    notices_left: u32,
    sent: bool,
}

pub(super) struct Flights {
    network: Network,
    entries: Slab<Entry>,
    /// They go by core, NoC and counter.
    tallies: Vec<[[Tally; 6]; 2]>,
}

impl Flights {
    pub fn new(grid: &Grid) -> Result<Self> {
        let timing = Timing::of(grid.product).map_err(|_| Error::NotModelled(grid.product))?;
        Ok(Self {
            network: Network::with_timing(timing.clone()),
            entries: Slab::new(),
            tallies: vec![Default::default(); grid.workers() * Risc::ALL.len()],
        })
    }

    #[inline]
    fn tally(&mut self, core: CoreId, noc: Noc, counter: Counter) -> &mut Tally {
        &mut self.tallies[core.index()][noc as usize][counter as usize]
    }

    /// When a counter came down to zero. If it has not, the core sleeps until it does.
    #[inline]
    pub fn settled(&mut self, core: CoreId, noc: Noc, counter: Counter) -> Step<u64> {
        let tally = self.tally(core, noc, counter);
        tally.awaited = tally.pending > 0;
        if tally.awaited { Err(Wait::Noc.into()) } else { Ok(tally.changed_at) }
    }

    #[inline]
    pub fn pending(&self, core: CoreId, counter: Counter) -> bool {
        self.tallies[core.index()].iter().any(|noc| noc[counter as usize].pending > 0)
    }

    pub fn reads_into(&self, core: CoreId, span: Range<u32>) -> bool {
        self.touching(core, span).any(|entry| matches!(entry.flight.cargo, Cargo::Read { .. }))
    }

    pub fn writes_from(&self, core: CoreId, span: Range<u32>) -> bool {
        self.touching(core, span)
            .any(|entry| !entry.sent && matches!(entry.flight.cargo, Cargo::Write { .. }))
    }

    fn touching(&self, core: CoreId, span: Range<u32>) -> impl Iterator<Item = &Entry> {
        self.entries.iter().map(|(_, entry)| entry).filter(move |Entry { flight, .. }| {
            flight.core == core && flight.local.start < span.end && span.start < flight.local.end
        })
    }

    /// Returns the transfer's number.
    #[inline]
    pub fn launch(&mut self, time: u64, transfer: &Transfer, flight: Flight) -> Step<u32> {
        use Milestone::{Accepted, Acknowledged, Arrived};
        let (counters, milestones): (&[Counter], _) = match flight.cargo {
            Cargo::Read { .. } => {
                (&[Counter::ReadCommands, Counter::Reads], Milestones::of(&[Accepted, Arrived]))
            }
            Cargo::Write { .. } => {
                (&[Counter::WriteCommands, Counter::UnsentWrites, Counter::Writes], Milestones::ALL)
            }
            Cargo::Increment { .. } => (
                &[Counter::WriteCommands, Counter::Atomics],
                Milestones::of(&[Accepted, Arrived, Acknowledged]),
            ),
        };
        let number = self.entries.vacant_key();
        if let Err(error) = self.network.submit(Cycles(time), transfer, number as u64, milestones) {
            fault!("starts a transfer that the NoC cannot make: {error}");
        }
        for &counter in counters {
            self.tally(flight.core, flight.noc, counter).pending += 1;
        }
        let is_read = matches!(transfer.operation, NocOperation::Read { .. });
        let notices_left = counters.len() as u32 + if is_read { 0 } else { flight.receivers };
        self.entries.insert(Entry { flight, notices_left, sent: false });
        Ok(number as u32)
    }

    #[inline]
    pub fn next_notice(&mut self, until: Option<u64>) -> Option<Notice> {
        if self.entries.is_empty() {
            return None;
        }
        self.network.next_notice(Cycles(until.unwrap_or(u64::MAX)))
    }
}

impl World<'_, '_> {
    pub fn take_notice(&mut self, notice: Notice) {
        let (number, time) = (notice.tag as usize, notice.time.0);
        self.scheduler.now = self.scheduler.now.max(time);
        if notice.milestone == Milestone::Arrived {
            self.signal(number, notice);
            self.land(number, notice);
        }
        let entry = &mut self.flights.entries[number];
        let counter = match (&entry.flight.cargo, notice.milestone) {
            (Cargo::Read { .. }, Milestone::Accepted) => Some(Counter::ReadCommands),
            (Cargo::Read { .. }, _) => Some(Counter::Reads),
            (_, Milestone::Accepted) => Some(Counter::WriteCommands),
            (_, Milestone::Departed) => Some(Counter::UnsentWrites),
            (_, Milestone::Arrived) => None,
            (Cargo::Write { .. }, Milestone::Acknowledged) => Some(Counter::Writes),
            (Cargo::Increment { .. }, Milestone::Acknowledged) => Some(Counter::Atomics),
        };
        entry.sent |= notice.milestone == Milestone::Departed;
        entry.notices_left -= 1;
        let (core, noc) = (entry.flight.core, entry.flight.noc);
        if entry.notices_left == 0 {
            self.flights.entries.remove(number);
        }
        if let Some(counter) = counter {
            if self.is_profiled {
                self.journal.note(Event::Reach { noc, counter, number: number as u32, time });
            }
            let tally = self.flights.tally(core, noc, counter);
            tally.pending -= 1;
            tally.changed_at = time;
            if tally.pending == 0 && std::mem::take(&mut tally.awaited) {
                self.scheduler.wake(core);
            }
        }
    }

    fn signal(&self, number: usize, notice: Notice) {
        let Flight { local, cargo, .. } = &self.flights.entries[number].flight;
        if local.len() > LARGEST_SIGNAL as usize {
            return;
        }
        let (number, time, bytes) = (number as u32, notice.time.0, local.len() as u8);
        let node = self.plan.grid.worker_at(notice.node).unwrap_or_default() as u16;
        match *cargo {
            Cargo::Write { to: Target::L1 { address }, .. } | Cargo::Increment { address, .. } => {
                self.journal.note(Event::Receive { bytes, node, number, address, time });
            }
            Cargo::Read { from: Location::L1 { node: other, address: source }, .. } => {
                let (address, from) = (local.start, (other, source));
                self.journal.note(Event::Fetch { bytes, node, number, address, from, time });
            }
            _ => {}
        }
    }

    fn land(&mut self, number: usize, notice: Notice) {
        let Flight { local, cargo, .. } = &self.flights.entries[number].flight;
        let (time, bytes) = (notice.time.0, local.len() as u32);
        // Issuing checked that only workers' L1 is written.
        let receiver = || self.plan.grid.worker_at(notice.node).unwrap_or_default() as u16;
        match *cargo {
            Cargo::Read { from, node } => {
                let address = local.start;
                let among_semaphores = |address| semaphore_offset(address, bytes).is_some();
                match from {
                    Location::L1 { node: other, address: source }
                        if among_semaphores(source) || among_semaphores(address) =>
                    {
                        let data = self.l1(other.into(), source, bytes).to_vec();
                        self.write(Location::L1 { node, address }, &data, time);
                    }
                    Location::Dram { bank, address: source } if among_semaphores(address) => {
                        let mut data = vec![0; bytes as usize];
                        self.data.memory().dram[usize::from(bank)].read(source as usize, &mut data);
                        self.write(Location::L1 { node, address }, &data, time);
                    }
                    _ => {
                        self.data.push(Work::Fetch { from, node, address, bytes });
                        self.written(node.into(), address, bytes, time);
                    }
                }
            }
            Cargo::Write { to, ref data } => {
                let to = match to {
                    Target::L1 { address } => Location::L1 { node: receiver(), address },
                    Target::Dram { bank, address } => Location::Dram { bank, address },
                };
                if let Some(data) = data.clone() {
                    return self.write(to, &data, time);
                }
                self.data.push(Work::Deliver { transfer: number as u32, to });
                if let Location::L1 { node, address } = to {
                    self.written(node.into(), address, bytes, time);
                }
            }
            Cargo::Increment { address, step } => {
                let node = receiver();
                let value = self.l1_word(node.into(), address).wrapping_add(step);
                self.write(Location::L1 { node, address }, &value.to_le_bytes(), time);
            }
        }
    }
}
