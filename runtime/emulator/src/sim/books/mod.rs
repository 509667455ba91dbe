//! All that is found out about a launch beside its timing: races, traffic and the profile.
//!
//! The books only read the [journal](super::journal), so they can be kept on another processor.

mod order;
mod pages;
mod profile;
mod trail;

use ttl_chip::noc::Transfer;
use ttl_chip::{Bytes, Risc};
use ttl_formats::insight::{Cause, Insight};

use self::order::{Fences, Message, Order};
pub(super) use self::pages::{Conflict, Pages, Touch};
pub(crate) use self::profile::{Attributed, SiteMarker};
pub(super) use self::profile::{ChipProfile, InstructionSites, NO_SITE, SiteTable, SiteTables};
use self::profile::{Handed, RiscProfile};
use self::trail::{Known, Signals};
use super::address_checks::Access;
use super::helper::Task;
use super::journal::{Event, Trail};
use super::scheduler::CoreId;
use crate::Result;
use crate::plan::Plan;
use crate::tile::vectorised;

pub(super) struct Books<'a> {
    plan: &'a Plan<'a>,
    /// The index is the core.
    riscs: Vec<RiscBooks<'a>>,
    current: CoreId,
    /// The index is the [`Trail`].
    trails: Vec<Known>,
    /// The index is the node.
    signals: Vec<Signals>,
    /// What each signal's sender knew, by the transfer's number.
    messages: Vec<Option<Message>>,
    pub pages: Pages,
    profile: Option<ChipProfile<'a>>,
}

#[derive(Default)]
struct RiscBooks<'a> {
    order: Order,
    fences: Fences,
    profile: Option<RiscProfile<'a>>,
}

impl<'a> Books<'a> {
    pub fn new(plan: &'a Plan<'a>, mut profile: Option<ChipProfile<'a>>) -> Self {
        let nodes = plan.grid.workers();
        let mut riscs: Vec<_> =
            (0..nodes * Risc::ALL.len()).map(|_| RiscBooks::default()).collect();
        for (position, thread) in plan.threads.iter().enumerate() {
            for core in thread.nodes.iter().map(|&node| CoreId::new(node, thread.risc)) {
                riscs[core.index()].profile =
                    profile.as_mut().and_then(|it| it.follow(position, core));
            }
        }
        Self {
            plan,
            riscs,
            current: CoreId::default(),
            trails: vec![Known::default()],
            signals: (0..nodes).map(|_| Signals::default()).collect(),
            messages: Vec::new(),
            pages: Pages::new(nodes, plan.program.tensors.iter().map(|it| it.pages)),
            profile,
        }
    }

    /// Closes the zones of a RISC that has ended, and gives its counters if it was profiled.
    pub fn end(&mut self, core: CoreId, time: u64) -> Option<Attributed> {
        Some(self.profile.as_mut()?.end(core, self.riscs[core.index()].profile.take()?, time))
    }

    /// Publishes the timeline, once all RISCs have ended.
    pub fn finish(self) -> Result<Option<Insight>> {
        let insight = self.profile.map(ChipProfile::finish).transpose()?;
        Ok(insight.map(|insight| Insight { tensors: self.pages.uses(self.plan.grid), ..insight }))
    }

    #[inline(always)]
    fn enter(&mut self, event: &Event) {
        let (core, nodes) = (self.current, self.signals.len());
        let risc = &mut self.riscs[core.index()];
        macro_rules! profiles {
            () => {
                risc.profile.as_mut().zip(self.profile.as_mut())
            };
        }
        match *event {
            Event::Turn(core) => self.current = core,
            Event::Leave { trail: Trail(trail), now } => {
                if self.trails.len() == trail as usize {
                    self.trails.push(Known::default());
                }
                let known = &mut self.trails[trail as usize];
                known.order.copy(&risc.order);
                if let Some((profile, _)) = profiles!() {
                    profile.hand_over(
                        now,
                        match &mut known.handed {
                            Some(handed) => handed,
                            none => none.insert(Box::default()),
                        },
                    );
                }
            }
            Event::Wait { trail, cause, time, now } => {
                risc.wait(now, (time, cause), &self.trails[trail.0 as usize], &mut self.profile);
            }
            Event::Learn(trail) => risc.order.join(&self.trails[trail.0 as usize].order),

            Event::Store { looks_like_flag, address, time, now } => {
                let handed = profiles!().filter(|_| looks_like_flag).map(|(profile, _)| {
                    let mut handed = Handed::default();
                    profile.hand_over(now, &mut handed);
                    handed
                });
                self.signals[core.node()].note((address, 1), time, &risc.order, handed.as_ref());
            }
            // What the RISC does next comes after the writes that it has seen in the word.
            Event::Load { address, now } => {
                if let Some((time, known)) = self.signals[core.node()].at(address) {
                    risc.wait(now, (now.min(*time), Cause::Signal), known, &mut self.profile);
                }
            }
            Event::Wake { address, time, now } => {
                let signal = self.signals[core.node()].at(address).filter(|(at, _)| *at == time);
                let known = signal.map_or(&self.trails[Trail::NONE.0 as usize], |(_, known)| known);
                risc.wait(now, (time, Cause::Signal), known, &mut self.profile);
            }

            Event::Touch { noc, access, page, address, bytes, coordinates, call } => {
                let touch = Touch {
                    node: core.node() as u16,
                    risc: core.risc(),
                    access,
                    addresses: address..address + bytes,
                    barriers: risc.order.barriers_here(core.risc(), access),
                    call,
                };
                self.pages.touch(page, touch, &risc.order);
                risc.fences.touch(noc, access, coordinates);
                if let Some((profile, chip)) = profiles!() {
                    profile.moved(page.tensor as usize, access, bytes, &mut chip.costs);
                }
            }
            Event::Barrier { noc, access } => {
                if risc.fences.end(noc, access) {
                    risc.order.pass_barrier(core.risc(), access);
                }
            }
            Event::Send { noc, number, coordinates } => {
                if risc.fences.precede(noc, coordinates) && risc.fences.end(noc, Access::Write) {
                    risc.order.pass_barrier(core.risc(), Access::Write);
                }
                self.messages.resize(self.messages.len().max(number as usize + 1), None);
                self.messages[number as usize] = Some(risc.order.send(core.node(), nodes));
            }
            Event::Receive { bytes, node, number, address, time } => {
                if let Some(message) = self.messages[number as usize].clone() {
                    self.receive((number, message), node, (address, bytes), time);
                }
            }
            Event::Fetch { bytes, node, number, address, from: (other, source), time } => {
                if let Some((_, known)) = self.signals[usize::from(other)].at(source) {
                    let message = known.order.send(other.into(), nodes);
                    self.receive((number, message), node, (address, bytes), time);
                }
            }
            Event::Reach { noc, counter, number, time } => {
                if let Some(chip) = &mut self.profile {
                    chip.transfers.reached(number as usize, (noc, counter), time);
                }
            }

            Event::Marks { count, pc, now } => {
                let Some((profile, chip)) = profiles!() else { return };
                profile.pass_marks(
                    pc as usize..pc as usize + usize::from(count),
                    now,
                    &mut chip.streams,
                );
            }
            Event::Move { site, now } => {
                let Some((profile, chip)) = profiles!() else { return };
                profile.move_to(site, now, &mut chip.streams);
            }
            Event::Run { unit, giver, left, cycles, trail, time, now } => {
                let Some((profile, chip)) = profiles!() else { return };
                let known = &self.trails[trail.0 as usize];
                if trail != Trail::NONE {
                    risc.order.join(&known.order);
                }
                let awaited = known.handed.as_deref().map(|handed| (time, giver, handed));
                profile.run(now, awaited, (cycles.into(), unit), &mut chip.costs);
                profile.leave_queue(left);
                profile.join_queue();
            }
            Event::LeaveQueue { left, now } => {
                let Some((profile, _)) = profiles!() else { return };
                profile.catch_up(now);
                profile.leave_queue(left);
            }
            Event::FollowUnit { rest, now } => {
                let Some((profile, _)) = profiles!() else { return };
                profile.follow_unit(now, rest);
            }
            Event::Shift { trail, from, to } => {
                let handed = self.trails[trail.0 as usize].handed.as_mut();
                let Some(((profile, _), handed)) = profiles!().zip(handed) else { return };
                profile.shift(handed, from, to);
            }
            Event::Issue { noc, operation, bank, number, bytes, now } => {
                let Some((profile, chip)) = profiles!() else { return };
                let issuer = self.plan.grid.physical(core.node());
                let transfer = Transfer { noc, issuer, operation, bytes: Bytes(bytes.into()) };
                chip.transfers.issued((core, number as usize), (&transfer, bank), profile, now);
            }
            Event::AwaitCounter { noc, counter, now } => {
                let Some((profile, chip)) = profiles!() else { return };
                chip.transfers.awaited((core, noc, counter), profile, now, &mut chip.costs);
            }
        }
    }

    fn receive(
        &mut self,
        (number, message): (u32, Message),
        node: u16,
        (address, bytes): (u32, u8),
        time: u64,
    ) {
        let handed =
            self.profile.as_ref().map(|chip| chip.transfers.arrived(number as usize, time));
        let order = Order::received(message, node.into());
        self.signals[usize::from(node)].note(
            (address, bytes.into()),
            time,
            &order,
            handed.as_ref(),
        );
    }
}

impl RiscBooks<'_> {
    #[inline(always)]
    fn wait(
        &mut self,
        now: u64,
        until: (u64, Cause),
        known: &Known,
        chip: &mut Option<ChipProfile>,
    ) {
        self.order.join(&known.order);
        if let Some((profile, chip)) = self.profile.as_mut().zip(chip.as_mut()) {
            profile.wait(now, until, known.handed.as_deref(), (&mut chip.streams, &mut chip.costs));
        }
    }
}

impl Task for Books<'_> {
    type Item = Event;

    fn work_through(&mut self, events: &[Event]) {
        vectorised(
            #[inline(always)]
            || {
                for event in events {
                    self.enter(event);
                }
            },
        );
    }
}
