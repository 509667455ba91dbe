//! How long a node's cores and tile units take, in cycles: one table a chip.
//!
//! "ISA" is Tenstorrent's ISA documentation. "Measured" figures were timed on cards by others, and
//! "fitted" ones chosen to match such a time; `docs/accuracy.md` lists both. "Counted" ones are the
//! instructions of tt-metal's library. A call's figure comes on top of the instructions that set up
//! its arguments. The vector unit's costs are in `tile/vector_costs.csv`.

mod calls;
mod units;

use ttl_chip::noc::HOP;
use ttl_chip::{Arch, Risc};

pub(crate) use self::calls::{Calls, Issue};
use self::units::Units;

#[derive(Debug)]
pub(crate) struct Costs {
    // The RISC-V cores (ISA).
    pub multiply_blocks: u8,
    pub multiply_latency: u8,
    pub misprediction: u64,
    pub local_load_latency: u8,
    pub l1_load_latency: u8,
    pub register_load_latency: u8,
    pub l1_store_interval: u64,

    // Firmware, from a traced launch on silicon.
    pub firmware_before: u64,
    pub firmware_after: u64,

    // A kernel's start (fitted to the RISCs' times in ops reports).
    /// How much later than the compute RISCs the data movers start.
    pub mover_delay: u64,
    /// What each circular buffer delays the RISCs that keep its pointers: all but math.
    pub buffer_setup: u64,
    /// What a kernel takes that does nothing.
    pub kernel_entry: u64,

    // Circular buffers (counted).
    pub buffer_poll: u64,
    pub buffer_advance: u64,
    pub buffer_field: u64,

    // The NoC (fitted to the microbenchmarks' issue intervals and lone transfers).
    pub read_issue: u64,
    /// Through a `TensorAccessor`, beside working out the address.
    pub page_read_issue: u64,
    pub write_issue: u64,
    /// The part of an issue that comes after the command is given.
    pub issue_tail: u64,
    pub barrier_poll: u64,

    // The profiler (fitted to the empty zones and NoC traces of silicon).
    /// A marker takes these cycles before and after its clock read.
    pub marker: (u64, u64),
    pub dropped_marker: u64,
    pub noc_event: (u64, u64),
    pub print: u64,

    pub calls: Calls,
    pub units: Units,
}

const WORMHOLE: Costs = Costs {
    multiply_blocks: 2,
    multiply_latency: 0,
    misprediction: 2,
    local_load_latency: 2,
    l1_load_latency: 8,
    register_load_latency: 7,
    l1_store_interval: 5,
    firmware_before: 760,
    firmware_after: 118,
    mover_delay: 150,
    buffer_setup: 50,
    kernel_entry: 170,
    buffer_poll: 10,
    buffer_advance: 14,
    buffer_field: 1,
    read_issue: 21,
    page_read_issue: 18,
    write_issue: 19,
    issue_tail: 14,
    barrier_poll: 6,
    marker: (9, 13),
    dropped_marker: 5,
    noc_event: (12, 20),
    print: 60,
    calls: calls::WORMHOLE,
    units: units::WORMHOLE,
};

const BLACKHOLE: Costs = Costs {
    multiply_blocks: 1,
    multiply_latency: 2,
    misprediction: 4,
    firmware_before: 500,
    firmware_after: 104,
    mover_delay: 50,
    buffer_setup: 0,
    read_issue: 31,
    write_issue: 29,
    noc_event: (10, 14),
    calls: calls::BLACKHOLE,
    units: units::BLACKHOLE,
    ..WORMHOLE
};

impl Costs {
    pub fn of(arch: Arch) -> &'static Self {
        if arch == Arch::Blackhole { &BLACKHOLE } else { &WORMHOLE }
    }

    /// From the launch's start to a RISC's first instruction, on a node that has `buffers` circular
    /// buffers, and that the dispatcher's multicast reaches `hops` after the first node.
    pub fn start_up(&self, risc: Risc, hops: u64, buffers: u64) -> u64 {
        let firmware = match risc {
            Risc::Trisc1 => 0,
            Risc::Trisc0 | Risc::Trisc2 => self.buffer_setup * buffers,
            Risc::Brisc | Risc::Ncrisc => self.buffer_setup * buffers + self.mover_delay,
        };
        HOP.0 * hops + firmware + self.kernel_entry
    }
}
