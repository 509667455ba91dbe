//! The model's constants, one table a chip.
//!
//! Sources: "ISA" is Tenstorrent's ISA documentation (the NoC and DRAM tile chapters);
//! "microbenchmarks" is tt-metal's `noc_latencies.yaml`; "lone transfers" are the NoC event traces
//! of mesham/tt-sim; "ttnn's add" is the bandwidth of a large interleaved add in ops reports;
//! "fitted" means chosen on half of tt-npe's reshard traces.

use std::sync::LazyLock;

use super::route::{hops, multicast_receivers};
use super::transfer::{NocOperation, Transfer};
use crate::{Arch, Bytes, ChipError, Cycles, Product};

/// A flit takes this long from one router to the next, on both chips (ISA).
pub const HOP: Cycles = Cycles(9);

/// Wires and memories count in 256ths of a cycle, so that rates need no floating point.
pub(super) const FINE: u64 = 256;

/// Rates are in bytes a cycle. Latencies come on top of a [`HOP`] for each link and one for the
/// two ports.
#[derive(Clone, Debug, PartialEq)]
pub struct Timing {
    pub arch: Arch,
    /// What a link carries in a cycle, and the size of a packet's header.
    pub flit: Bytes,
    /// What a busy link sustains, headers included.
    pub link_rate: f64,
    /// Larger transfers are split.
    pub max_packet: Bytes,
    /// What one virtual channel can hold at a router's input.
    pub buffer_flits: u16,
    /// How many flits a packet books on a link at a turn.
    pub burst_flits: u16,
    /// How far a packet may book ahead of a busy link, for which the buffers before it stand.
    pub run_ahead: Cycles,
    /// How many read requests an interface in front of L1 takes before it has answered the first.
    pub l1_read_slots: u16,
    pub dram_read_slots: u16,
    /// L1 to the NoC, headers included, when answering a read.
    pub l1_read_rate: f64,
    /// L1 to the NoC, headers included, when sending a write.
    pub l1_send_rate: f64,
    /// A node's L1 takes in and gives out this much on both NoCs together; beyond it, they meet in
    /// its banks.
    pub l1_total_rate: f64,
    /// One bank has this rate, for reads and writes on both NoCs together.
    pub dram_rate: f64,
    /// What a bank loses when it turns from reading to writing, or back.
    pub dram_turnaround: Cycles,
    /// How much of a write a bank takes in while it is still busy with something else.
    pub dram_write_queue_flits: u16,
    /// This passes between the command and its first flit.
    pub command_latency: Cycles,
    /// This passes between a request's arrival and the first flit of its answer.
    pub l1_read_latency: Cycles,
    pub l1_write_latency: Cycles,
    pub dram_read_latency: Cycles,
    pub dram_write_latency: Cycles,
    /// This passes from an answer's arrival until the issuer's counter shows it.
    pub completion_latency: Cycles,
    /// A multicast has this rate on its reserved path.
    pub multicast_rate: f64,
    /// A traced kernel's own instructions from an event's timestamp to its command. The model
    /// does not add this or the next; those who replay traces do.
    pub traced_issue: Cycles,
    /// The same, from a transfer's completion to the timestamp of the barrier's end.
    pub traced_barrier: Cycles,
}

#[rustfmt::skip]
static WORMHOLE: Timing = Timing {
    arch: Arch::Wormhole,
    flit: Bytes(32),                  // ISA
    link_rate: 30.4,                  // fitted
    max_packet: Bytes(8192),          // ISA
    buffer_flits: 16,                 // ISA: 32 bytes of its own, 480 from a pool
    burst_flits: 33,                  // half a bf16 tile, for speed
    run_ahead: Cycles(64),            // fitted
    l1_read_slots: 2,                 // fitted
    dram_read_slots: 8,               // fitted
    l1_read_rate: 28.8,               // microbenchmarks
    l1_send_rate: 29.6,               // microbenchmarks: 26 alone, 31 in a stream
    l1_total_rate: 64.0,              // fitted
    dram_rate: 22.2,                  // ISA
    dram_turnaround: Cycles(22),      // ttnn's add
    dram_write_queue_flits: 32,       // ttnn's unary operations
    command_latency: Cycles(10),      // ISA: about 5 each to enter and leave
    l1_read_latency: Cycles(16),      // lone transfers
    l1_write_latency: Cycles(18),     // lone transfers
    dram_read_latency: Cycles(104),   // lone transfers
    dram_write_latency: Cycles(120),  // lone transfers
    completion_latency: Cycles(10),   // ISA, as for commands
    multicast_rate: 30.2,             // microbenchmarks
    traced_issue: Cycles(25),         // microbenchmarks: from one read to the next
    traced_barrier: Cycles(15),       // inferred: a poll and a clock read
};

#[rustfmt::skip]
static BLACKHOLE: Timing = Timing {
    arch: Arch::Blackhole,
    flit: Bytes(64),                  // ISA
    link_rate: 62.0,                  // microbenchmarks: one stream
    max_packet: Bytes(16384),         // ISA
    buffer_flits: 16,                 // as Wormhole
    burst_flits: 33,                  // as Wormhole
    run_ahead: Cycles(64),            // as Wormhole
    l1_read_slots: 2,                 // as Wormhole
    dram_read_slots: 8,               // as Wormhole
    l1_read_rate: 62.0,               // microbenchmarks
    l1_send_rate: 62.0,               // microbenchmarks
    l1_total_rate: 128.0,             // as Wormhole: two flits a cycle
    dram_rate: 44.0,                  // microbenchmarks: 41 to 47 by size
    dram_turnaround: Cycles(9),       // ttnn's add
    dram_write_queue_flits: 32,       // as Wormhole
    command_latency: Cycles(10),      // as Wormhole
    l1_read_latency: Cycles(18),      // lone transfers
    l1_write_latency: Cycles(16),     // lone transfers
    dram_read_latency: Cycles(130),   // lone transfers
    dram_write_latency: Cycles(20),   // lone transfers
    completion_latency: Cycles(10),   // as Wormhole
    multicast_rate: 60.0,             // microbenchmarks
    traced_issue: Cycles(35),         // microbenchmarks: from one read to the next
    traced_barrier: Cycles(15),       // as Wormhole
};

impl Timing {
    /// A product has its generation's constants, but for a bank's rate, which follows its peak.
    /// The network always has all of a generation's banks, since a lost one only gets no traffic.
    pub fn of(product: impl Into<Product>) -> Result<&'static Timing, ChipError> {
        static ALL: LazyLock<Vec<Option<Timing>>> =
            LazyLock::new(|| Product::all().map(Timing::derive).collect());
        let product = product.into();
        ALL[product as usize].as_ref().ok_or(ChipError::NoTimingModel(product))
    }

    fn derive(product: Product) -> Option<Timing> {
        let usual = [&WORMHOLE, &BLACKHOLE].into_iter().find(|it| it.arch == product.arch())?;
        let speed = product.chip().peak_bank_gb_per_s() / usual.arch.chip().peak_bank_gb_per_s();
        product
            .is_modelled()
            .then(|| Timing { dram_rate: usual.dram_rate * speed, ..usual.clone() })
    }

    /// The time of a flit at `rate`, in units of [`FINE`].
    pub(super) fn pace(&self, rate: f64) -> u64 {
        (self.flit.0 as f64 / rate * FINE as f64).round() as u64
    }

    /// How many packets carry `bytes`.
    pub fn packets(&self, bytes: Bytes) -> u64 {
        bytes.0.div_ceil(self.max_packet.0).max(1)
    }

    /// How many flits carry `bytes`, headers included: the cycles for which they occupy a link.
    pub fn flits(&self, bytes: Bytes) -> u64 {
        self.packets(bytes) + bytes.0.div_ceil(self.flit.0)
    }

    /// How fast the transfer's source gives its data when nothing holds it up.
    pub fn source_rate(&self, transfer: &Transfer) -> f64 {
        match transfer.operation {
            NocOperation::Read { from } if self.arch.chip().dram_controller(from).is_some() => {
                self.dram_rate
            }
            NocOperation::Read { .. } => self.l1_read_rate,
            NocOperation::Write { .. } | NocOperation::Atomic { .. } => self.l1_send_rate,
            NocOperation::Multicast { .. } => self.multicast_rate,
        }
    }

    /// Gives the time from the command until the data begins to leave its source, when nothing
    /// holds it up.
    pub fn lead_time(&self, transfer: &Transfer) -> Cycles {
        let (chip, Transfer { noc, issuer, .. }) = (self.arch.chip(), *transfer);
        let way_to = |node| u64::from(hops(chip, noc, issuer, node)) * HOP.0;
        self.command_latency
            + match transfer.operation {
                NocOperation::Read { from } => {
                    let dram = chip.dram_controller(from).is_some();
                    Cycles(way_to(from))
                        + HOP
                        + if dram { self.dram_read_latency } else { self.l1_read_latency }
                }
                NocOperation::Write { .. } | NocOperation::Atomic { .. } => Cycles(0),
                NocOperation::Multicast { start, end, loopback, .. } => {
                    let receivers = multicast_receivers(chip, noc, issuer, (start, end), loopback);
                    Cycles(2 * receivers.into_iter().map(way_to).max().unwrap_or(0))
                }
            }
    }

    /// Gives the time from the command until its issuer knows that it is done, when nothing holds
    /// it up.
    pub fn round_trip(&self, transfer: &Transfer) -> Cycles {
        let (chip, Transfer { noc, issuer, .. }) = (self.arch.chip(), *transfer);
        let way = |from, to| Cycles(u64::from(hops(chip, noc, from, to) + 1) * HOP.0);
        let there_and_back = |to| {
            let dram = chip.dram_controller(to).is_some();
            let memory = if dram { self.dram_write_latency } else { self.l1_write_latency };
            way(issuer, to) + memory + way(to, issuer)
        };
        let rest = match transfer.operation {
            NocOperation::Read { from } => way(from, issuer),
            NocOperation::Write { to, .. } | NocOperation::Atomic { to, .. } => there_and_back(to),
            NocOperation::Multicast { end, .. } => there_and_back(end),
        };
        let sending = Cycles((transfer.bytes.0 as f64 / self.source_rate(transfer)) as u64);
        self.lead_time(transfer) + sending + rest + self.completion_latency
    }

    /// The flits of each packet that carries `bytes`.
    pub(super) fn packet_flits(&self, bytes: Bytes) -> impl Iterator<Item = u16> + use<> {
        let (max, flit) = (self.max_packet.0, self.flit.0);
        (0..self.packets(bytes))
            .map(move |packet| 1 + (bytes.0 - packet * max).min(max).div_ceil(flit) as u16)
    }
}
