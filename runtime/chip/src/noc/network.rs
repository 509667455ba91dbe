//! Transfers from command to acknowledgement: their packets, their answers and their notices.

use super::agenda::Agenda;
use super::multicast::{self, Multicasts};
use super::packet::{Header, Kind, Progress, Report};
use super::routers::Routers;
use super::slab::{Id, Slab};
use super::timing::{HOP, Timing};
use super::transfer::{Milestone, Milestones, Notice, Operation, Transfer};
use crate::{Arch, Bytes, ChipError, Cycles, NocCoord};

/// No memory at the issuer's end is nearly this large.
const MAX_TRANSFER: Bytes = Bytes(16 << 20);
/// Leaves room for fractions of a cycle in 64 bits; it is over 100 days.
const MAX_TIME: Cycles = Cycles(1 << 54);

/// Both NoCs and the DRAM of one chip. The same calls always give the same notices.
pub struct Network {
    timing: Timing,
    routers: Routers,
    multicasts: Multicasts,
    transfers: Slab<UnderWay>,
    /// Kept apart from `packets`, so that how early a command is submitted changes no order.
    commands: Agenda<Id>,
    /// Read requests in flight, and answers that a memory is preparing.
    packets: Agenda<Header>,
    notices: Agenda<(u64, Milestone, NocCoord)>,
    /// The time of the last thing that happened.
    now: u64,
}

struct UnderWay {
    transfer: Transfer,
    tag: u64,
    wanted: Milestones,
    /// By milestone: the packets that have yet to reach it, and the latest that has.
    packets_left: [u16; 4],
    reached_at: [u64; 4],
}

/// What can be due, in the order that breaks ties.
#[derive(Clone, Copy)]
enum Due {
    Notice,
    Turn,
    Packet,
    Multicast,
    Command,
}

impl Network {
    pub fn new(arch: Arch) -> Result<Network, ChipError> {
        Ok(Network::with_timing(Timing::of(arch)?.clone()))
    }

    /// A network with other constants, for calibration.
    pub fn with_timing(timing: Timing) -> Network {
        let routers = Routers::new(&timing);
        let links = routers.wires.len();
        Network {
            timing,
            routers,
            multicasts: Multicasts::new(links),
            transfers: Slab::new(),
            commands: Agenda::new(),
            packets: Agenda::new(),
            notices: Agenda::new(),
            now: 0,
        }
    }

    pub fn timing(&self) -> &Timing {
        &self.timing
    }

    /// Issues a transfer whose command register is written at `time`. Calls may come in any order
    /// and well ahead; a time that [`Self::next_notice`] has already passed counts as the present.
    /// One node's writes and atomics to one destination on one NoC arrive in order, as do its
    /// multicasts.
    pub fn submit(
        &mut self,
        time: Cycles,
        transfer: &Transfer,
        tag: u64,
        wanted: Milestones,
    ) -> Result<(), ChipError> {
        self.check(time, transfer)?;
        let packets = self.timing.packets(payload(transfer)) as u16;
        let id = self.transfers.insert(UnderWay {
            transfer: *transfer,
            tag,
            wanted,
            packets_left: [packets; 4],
            reached_at: [time.0; 4],
        });
        self.commands.push((time + self.timing.command_latency).0.max(self.now), id);
        Ok(())
    }

    /// Runs the network up to its next notice, but not past `until`. Notices come in the order of
    /// time, and the caller may answer one with a transfer at that very time.
    pub fn next_notice(&mut self, until: Cycles) -> Option<Notice> {
        loop {
            let (time, due) = self.next_due().filter(|&(time, _)| time <= until.0)?;
            self.now = time.max(self.now);
            let now = self.now;
            match due {
                Due::Notice => {
                    let (_, (tag, milestone, node)) = self.notices.pop_due(now)?;
                    return Some(Notice { time: Cycles(now), tag, milestone, node });
                }
                Due::Turn => self.routers.take_turn(now),
                Due::Packet => self.routers.launch(self.packets.pop_due(now)?.1, now),
                Due::Multicast => self.multicasts.take_turn(&self.timing, &mut self.routers, now),
                Due::Command => {
                    let (_, id) = self.commands.pop_due(now)?;
                    self.launch(id, now);
                }
            }
            self.follow_reports();
        }
    }

    /// No notice comes before this time; `None` if nothing is under way.
    pub fn next_time(&self) -> Option<Cycles> {
        self.next_due().map(|(time, _)| Cycles(time))
    }

    /// How many submitted transfers have packets that are not yet delivered.
    pub fn in_flight(&self) -> usize {
        self.transfers.len()
    }

    /// The flits that each link has carried by `time`, up to which the network must have been run
    /// and no further. By [`Link::index`](super::Link::index).
    pub fn link_flits(&self, time: Cycles) -> impl Iterator<Item = u64> + '_ {
        self.routers.wires.iter().map(move |wire| wire.flits_by(time.0, self.routers.wire_pace))
    }

    /// Likewise what each DRAM bank has read and written, in whole flits.
    pub fn bank_bytes(&self, time: Cycles) -> impl Iterator<Item = Bytes> + '_ {
        self.routers.memories.bank_flits(time.0).map(|flits| Bytes(flits * self.timing.flit.0))
    }

    fn check(&self, time: Cycles, transfer: &Transfer) -> Result<(), ChipError> {
        let arch = self.timing.arch;
        let (first, second) = match transfer.operation {
            Operation::Read { from: node }
            | Operation::Write { to: node, .. }
            | Operation::Atomic { to: node, .. } => (node, node),
            Operation::Multicast { start, end, .. } => (start, end),
        };
        if let Some(&coord) =
            [transfer.issuer, first, second].iter().find(|&&node| !arch.chip().contains(node))
        {
            return Err(ChipError::OffChip { arch, coord });
        }
        if transfer.bytes > MAX_TRANSFER {
            return Err(ChipError::TransferTooLarge(transfer.bytes));
        }
        if time > MAX_TIME {
            return Err(ChipError::TimeTooLate(time));
        }
        Ok(())
    }

    #[inline]
    fn next_due(&self) -> Option<(u64, Due)> {
        let mut next = (u64::MAX, Due::Notice);
        for (time, due) in [
            (self.notices.next_time(), Due::Notice),
            (self.routers.next_turn(), Due::Turn),
            (self.packets.next_time(), Due::Packet),
            (self.multicasts.next_turn(), Due::Multicast),
            (self.commands.next_time(), Due::Command),
        ] {
            let time = time.unwrap_or(u64::MAX);
            next = if time < next.0 { (time, due) } else { next };
        }
        (next.0 < u64::MAX).then_some(next)
    }

    fn launch(&mut self, id: Id, now: u64) {
        let transfer = self.transfers[id].transfer;
        let Transfer { noc, issuer, .. } = transfer;
        let packets = self.timing.packet_flits(payload(&transfer));
        let (kind, target) = match transfer.operation {
            Operation::Read { from } => (Kind::ReadRequest, from),
            Operation::Write { to, .. } => (Kind::Write, to),
            Operation::Atomic { to, .. } => (Kind::Atomic, to),
            Operation::Multicast { start, end, loopback, linked } => {
                let reach = (noc, issuer, (start, end), loopback);
                for flits in packets {
                    self.multicasts.launch(&self.timing, id, reach, (flits, linked), now);
                }
                return;
            }
        };
        let [from, to] = [issuer, target].map(|node| self.routers.routes.interface(noc, node));
        let announce = kind != Kind::ReadRequest || self.routers.is_backed_up(from);
        for data_flits in packets {
            let header = Header { transfer: id, kind, announce, data_flits, from, to };
            if kind != Kind::ReadRequest {
                self.routers.launch(header, now);
                continue;
            }
            self.packets.push(now + self.routers.flight(from, to), header);
            if !announce {
                self.reach(id, Milestone::Accepted, now, from);
            }
        }
    }

    fn follow_reports(&mut self) {
        for report in 0..self.routers.reports.len() {
            self.follow(self.routers.reports[report]);
        }
        self.routers.reports.clear();
        if !self.multicasts.reports.is_empty() {
            for report in std::mem::take(&mut self.multicasts.reports) {
                self.follow_multicast(report);
            }
        }
    }

    fn follow(&mut self, Report { header, progress, time }: Report) {
        let id = header.transfer;
        match (progress, header.kind) {
            (Progress::Started, _) => _ = self.reach(id, Milestone::Accepted, time, header.from),
            (Progress::Left, Kind::ReadRequest | Kind::Acknowledgement) => {}
            (Progress::Left, _) => _ = self.reach(id, Milestone::Departed, time, header.from),
            (Progress::Delivered, _) => self.deliver(header, time),
        }
    }

    fn deliver(&mut self, header: Header, time: u64) {
        let (id, timing) = (header.transfer, &self.timing);
        let answer =
            |kind| Header { kind, announce: false, from: header.to, to: header.from, ..header };
        let (read_latency, write_latency) = if self.routers.memories.is_dram(header.to) {
            (timing.dram_read_latency, timing.dram_write_latency)
        } else {
            (timing.l1_read_latency, timing.l1_write_latency)
        };
        let completed = time + timing.completion_latency.0;
        let finished = match header.kind {
            Kind::ReadRequest => {
                self.packets.push(time + read_latency.0, answer(Kind::ReadAnswer));
                false
            }
            Kind::Write | Kind::Atomic => {
                let stored = time + write_latency.0;
                let posted = matches!(
                    self.transfers[id].transfer.operation,
                    Operation::Write { posted: true, .. } | Operation::Atomic { posted: true, .. }
                );
                if !posted {
                    self.packets.push(stored, answer(Kind::Acknowledgement));
                }
                self.reach(id, Milestone::Arrived, stored, header.to) && posted
            }
            Kind::ReadAnswer => {
                self.reach(id, Milestone::Arrived, completed, header.to);
                self.reach(id, Milestone::Acknowledged, completed, header.to)
            }
            Kind::Acknowledgement => self.reach(id, Milestone::Acknowledged, completed, header.to),
        };
        if finished {
            self.transfers.remove(id);
        }
    }

    /// A multicast's acknowledgements are timed as if the links were free.
    fn follow_multicast(&mut self, report: multicast::Report) {
        let multicast::Report { transfer: id, tree, sent, time } = report;
        let UnderWay { transfer, tag, wanted, .. } = self.transfers[id];
        let source = self.routers.routes.interface(transfer.noc, transfer.issuer);
        let milestone = if sent { Milestone::Departed } else { Milestone::Accepted };
        if !(self.reach(id, milestone, time, source) && sent) {
            return;
        }
        let stored = time + HOP.0 + self.timing.l1_write_latency.0;
        if wanted.contains(Milestone::Arrived) {
            for &(node, hops) in &tree.receivers {
                self.notices.push(stored + hops * HOP.0, (tag, Milestone::Arrived, node));
            }
        }
        if wanted.contains(Milestone::Acknowledged) {
            let acknowledged =
                stored + (tree.round_trip + 1) * HOP.0 + self.timing.completion_latency.0;
            self.notices.push(acknowledged, (tag, Milestone::Acknowledged, transfer.issuer));
        }
        self.transfers.remove(id);
    }

    /// Counts a packet as having reached `milestone`, and says whether it was the last to.
    #[inline]
    fn reach(&mut self, id: Id, milestone: Milestone, time: u64, interface: u16) -> bool {
        let transfer = &mut self.transfers[id];
        let index = milestone as usize;
        let time =
            time.max(transfer.reached_at[index]).max(transfer.reached_at[index.saturating_sub(1)]);
        transfer.reached_at[index] = time;
        transfer.packets_left[index] -= 1;
        let last = transfer.packets_left[index] == 0;
        if last && transfer.wanted.contains(milestone) {
            self.notices.push(time, (transfer.tag, milestone, self.routers.routes.node(interface)));
        }
        last
    }
}

fn payload(transfer: &Transfer) -> Bytes {
    match transfer.operation {
        Operation::Atomic { .. } => Bytes(0),
        _ => transfer.bytes,
    }
}
