//! Transfers from command to acknowledgement: their packets, their answers and their notices.

use super::agenda::Due;
use super::multicast::{self, Multicasts};
use super::packet::{Header, Kind, Progress, Report};
use super::routers::Routers;
use super::slab::{Id, Slab};
use super::timing::{HOP, Timing};
use super::transfer::{Milestone, Milestones, NocOperation, Notice, Transfer};
use crate::{Arch, Bytes, ChipError, Cycles};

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
}

struct UnderWay {
    transfer: Transfer,
    tag: u64,
    wanted: Milestones,
    /// Each milestone has the packets that have yet to reach it, and the latest that has.
    packets_left: [u16; 4],
    reached_at: [u64; 4],
}

impl Network {
    pub fn new(arch: Arch) -> Result<Network, ChipError> {
        Ok(Network::with_timing(Timing::of(arch)?.clone()))
    }

    /// A network with other constants, for calibration.
    pub fn with_timing(timing: Timing) -> Network {
        let routers = Routers::new(&timing);
        let links = routers.links;
        Network { timing, routers, multicasts: Multicasts::new(links), transfers: Slab::new() }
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
        let agenda = &mut self.routers.agenda;
        agenda.push((time + self.timing.command_latency).0.max(agenda.now()), Due::Command(id));
        Ok(())
    }

    /// Runs the network up to its next notice, but not past `until`. Notices come in the order of
    /// time, and the caller may answer one with a transfer at that very time.
    pub fn next_notice(&mut self, until: Cycles) -> Option<Notice> {
        loop {
            match *self.routers.agenda.pop(until.0)? {
                Due::Notice { tag, milestone, node } => {
                    return Some(Notice { time: Cycles(self.now()), tag, milestone, node });
                }
                Due::Turn(id) => self.routers.take_turn(id, self.now()),
                Due::Packet(header) => self.routers.launch(header, self.now()),
                Due::Multicast(source) => {
                    self.multicasts.take_turn(&self.timing, &mut self.routers, source);
                }
                Due::Command(id) => self.launch(id, self.now()),
            }
            self.follow_reports();
        }
    }

    /// No notice comes before this time; `None` if nothing is under way.
    pub fn next_time(&self) -> Option<Cycles> {
        self.routers.agenda.next_time().map(Cycles)
    }

    /// How many submitted transfers have packets that are not yet delivered.
    pub fn in_flight(&self) -> usize {
        self.transfers.len()
    }

    /// The flits that each link has carried by `time`, up to which the network must have been run
    /// and no further. By [`Link::index`](super::Link::index).
    pub fn link_flits(&self, time: Cycles) -> impl Iterator<Item = u64> + '_ {
        let wires = &self.routers.wires[..self.routers.links];
        wires.iter().map(move |wire| wire.flits_by(time.0, self.routers.limits.pace))
    }

    /// Likewise what each DRAM bank has read and written, in whole flits.
    pub fn bank_bytes(&self, time: Cycles) -> impl Iterator<Item = Bytes> + '_ {
        self.routers.memories.bank_flits(time.0).map(|flits| Bytes(flits * self.timing.flit.0))
    }

    fn now(&self) -> u64 {
        self.routers.agenda.now()
    }

    fn check(&self, time: Cycles, transfer: &Transfer) -> Result<(), ChipError> {
        let arch = self.timing.arch;
        let (first, second) = match transfer.operation {
            NocOperation::Read { from: node }
            | NocOperation::Write { to: node, .. }
            | NocOperation::Atomic { to: node, .. } => (node, node),
            NocOperation::Multicast { start, end, .. } => (start, end),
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

    fn launch(&mut self, id: Id, now: u64) {
        let transfer = self.transfers[id].transfer;
        let Transfer { noc, issuer, .. } = transfer;
        let packets = self.timing.packet_flits(payload(&transfer));
        let (kind, target) = match transfer.operation {
            NocOperation::Read { from } => (Kind::ReadRequest, from),
            NocOperation::Write { to, .. } => (Kind::Write, to),
            NocOperation::Atomic { to, .. } => (Kind::Atomic, to),
            NocOperation::Multicast { start, end, loopback, linked } => {
                let reach = (noc, issuer, (start, end), loopback);
                for flits in packets {
                    self.multicasts.launch(
                        &self.timing,
                        id,
                        reach,
                        (flits, linked),
                        &mut self.routers.agenda,
                    );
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
            let arrival = now + self.routers.flight(from, to);
            self.routers.agenda.push(arrival, Due::Packet(header));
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
        match progress {
            Progress::Started => _ = self.reach(id, Milestone::Accepted, time, header.from),
            Progress::Left => _ = self.reach(id, Milestone::Departed, time, header.from),
            Progress::Delivered => self.deliver(header, time),
        }
    }

    fn deliver(&mut self, header: Header, time: u64) {
        let (id, timing) = (header.transfer, &self.timing);
        let answer = |kind| {
            Due::Packet(Header {
                kind,
                announce: false,
                from: header.to,
                to: header.from,
                ..header
            })
        };
        let (read_latency, write_latency) = if self.routers.memories.is_dram(header.to) {
            (timing.dram_read_latency, timing.dram_write_latency)
        } else {
            (timing.l1_read_latency, timing.l1_write_latency)
        };
        let completed = time + timing.completion_latency.0;
        let finished = match header.kind {
            Kind::ReadRequest => {
                self.routers.agenda.push(time + read_latency.0, answer(Kind::ReadAnswer));
                false
            }
            Kind::Write | Kind::Atomic => {
                let stored = time + write_latency.0;
                let posted = matches!(
                    self.transfers[id].transfer.operation,
                    NocOperation::Write { posted: true, .. }
                        | NocOperation::Atomic { posted: true, .. }
                );
                if !posted {
                    self.routers.agenda.push(stored, answer(Kind::Acknowledgement));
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
                let notice = Due::Notice { tag, milestone: Milestone::Arrived, node };
                self.routers.agenda.push(stored + hops * HOP.0, notice);
            }
        }
        if wanted.contains(Milestone::Acknowledged) {
            let acknowledged =
                stored + (tree.round_trip + 1) * HOP.0 + self.timing.completion_latency.0;
            let (milestone, node) = (Milestone::Acknowledged, transfer.issuer);
            self.routers.agenda.push(acknowledged, Due::Notice { tag, milestone, node });
        }
        self.transfers.remove(id);
    }

    /// Counts a packet as having reached `milestone`, and says whether it was the last to.
    #[inline(always)]
    fn reach(&mut self, id: Id, milestone: Milestone, time: u64, interface: u16) -> bool {
        let transfer = &mut self.transfers[id];
        let index = milestone as usize;
        let time =
            time.max(transfer.reached_at[index]).max(transfer.reached_at[index.saturating_sub(1)]);
        transfer.reached_at[index] = time;
        transfer.packets_left[index] -= 1;
        let last = transfer.packets_left[index] == 0;
        if last && transfer.wanted.contains(milestone) {
            let (tag, node) = (transfer.tag, self.routers.routes.node(interface));
            self.routers.agenda.push(time, Due::Notice { tag, milestone, node });
        }
        last
    }
}

fn payload(transfer: &Transfer) -> Bytes {
    match transfer.operation {
        NocOperation::Atomic { .. } => Bytes(0),
        _ => transfer.bytes,
    }
}
