//! Carries leads through the NoC.
//!
//! A transfer reaches each milestone after the one before, and after its RISC's previous transfer
//! has reached the same. What it takes beyond that is queueing, which is blamed on the lines by
//! their shares of the chip's recent traffic.

use ttl_chip::noc::{Timing, Transfer};
use ttl_chip::{Bytes, Noc, Risc};
use ttl_formats::insight::Cause;

use super::banks::Banks;
use super::costs::Costs;
use super::lead::Front;
use super::risc::{Handed, RiscProfile};
use crate::sim::flights::Counter;
use crate::sim::scheduler::CoreId;

/// Traffic is halved when it reaches this, so that the shares follow a launch's phases.
const RECENT_BYTES: f32 = (4 << 20) as f32;

#[derive(Clone, Default)]
struct UnderWay {
    core: CoreId,
    lane: usize,
    /// Where it stood when it was issued, and later when the NoC took it.
    front: Front,
    /// On an idle chip, these are its time at the node's port, and that from being taken to being
    /// done.
    sending: u64,
    rest: u64,
    /// Its DRAM bank, and its bytes.
    dram: Option<(usize, u64)>,
}

pub(in crate::sim::books) struct Transfers {
    timing: &'static Timing,
    /// The index is the transfer's number.
    under_way: Vec<UnderWay>,
    /// Each core, NoC and counter has its last transfer to get there.
    streams: Vec<[[Option<Box<Front>>; 6]; 2]>,
    recent: Vec<(usize, f32)>,
    recent_total: f32,
    banks: Banks,
}

impl Transfers {
    pub fn new(timing: &'static Timing, nodes: usize) -> Self {
        let streams = vec![Default::default(); nodes * Risc::ALL.len()];
        let (under_way, recent, recent_total, banks) = Default::default();
        Self { timing, under_way, streams, recent, recent_total, banks }
    }

    #[inline(always)]
    pub fn issued(
        &mut self,
        (core, number): (CoreId, usize),
        (transfer, bank): (&Transfer, Option<u8>),
        profile: &mut RiscProfile,
        now: u64,
    ) {
        profile.catch_up(now);
        self.under_way.resize_with(self.under_way.len().max(number + 1), UnderWay::default);
        let (new, timing, bytes) = (&mut self.under_way[number], self.timing, transfer.bytes);
        (new.core, new.lane, new.front.time) = (core, profile.lane, now);
        new.front.lead.copy(&profile.risc.lead);
        new.dram = bank.map(|bank| (bank.into(), bytes.0));
        new.sending = (bytes.0 as f64 / timing.l1_read_rate) as u64;
        new.rest = timing.round_trip(transfer).0 - timing.command_latency.0;

        match self.recent.iter_mut().find(|(lane, _)| *lane == profile.lane) {
            Some((_, recent)) => *recent += bytes.0 as f32,
            None => self.recent.push((profile.lane, bytes.0 as f32)),
        }
        self.recent_total += bytes.0 as f32;
        if self.recent_total > RECENT_BYTES {
            self.recent.iter_mut().for_each(|(_, bytes)| *bytes /= 2.0);
            self.recent_total /= 2.0;
        }
    }

    #[inline(always)]
    pub fn reached(&mut self, number: usize, (noc, counter): (Noc, Counter), time: u64) {
        let UnderWay { core, lane, front, sending, rest, dram } = &mut self.under_way[number];
        if let (Some((bank, bytes)), Counter::Reads | Counter::Writes) = (*dram, counter) {
            self.banks.served(bank, counter == Counter::Writes, bytes, time);
        }
        let (after_own, after_previous) = match counter {
            Counter::ReadCommands => (self.timing.command_latency.0, 0),
            Counter::WriteCommands => (self.timing.command_latency.0, *sending),
            Counter::UnsentWrites => (*sending, *sending),
            Counter::Reads | Counter::Writes | Counter::Atomics => (*rest, *sending),
        };
        let stream = &mut self.streams[core.index()][noc as usize][counter as usize];
        let stream = match stream {
            Some(stream) => stream,
            none => none.insert(Box::new(front.clone())),
        };
        stream.spend(*lane, time.min(stream.time + after_previous));
        let before = front.time;
        front.spend(*lane, time.min(before + after_own));
        stream.join(&front.lead, front.time);
        front.spend(*lane, before);

        let queueing = (time - stream.time) as f32 / self.recent_total;
        if queueing > 0.0 {
            for &(other, bytes) in self.recent.iter().filter(|(other, _)| other != lane) {
                stream.lead.credit(other, (queueing * bytes) as u64);
            }
        }
        stream.spend(*lane, time);
        if matches!(counter, Counter::ReadCommands | Counter::WriteCommands) {
            front.time = time;
            front.lead.copy(&stream.lead);
        }
    }

    pub fn busiest_bank(&self) -> [Bytes; 2] {
        self.banks.busiest()
    }

    /// What a signal hands to those who wait for it.
    pub fn arrived(&self, number: usize, time: u64) -> Handed {
        let UnderWay { core, lane, front, .. } = &self.under_way[number];
        let mut handed = Handed::default();
        (handed.lead, handed.from) = (front.lead.clone(), *core);
        handed.lead.credit(*lane, time.wrapping_sub(front.time));
        handed
    }

    /// A RISC has waited from `now` until a counter came down to zero.
    #[inline(always)]
    pub fn awaited(
        &self,
        (core, noc, counter): (CoreId, Noc, Counter),
        profile: &mut RiscProfile,
        now: u64,
        costs: &mut Costs,
    ) {
        let cause = match counter {
            Counter::ReadCommands | Counter::WriteCommands => Cause::BusyNoc,
            _ => Cause::Transfers,
        };
        if let Some(stream) = &self.streams[core.index()][noc as usize][counter as usize] {
            profile.wait_for_transfers(now, stream, cause, costs);
        }
    }
}
