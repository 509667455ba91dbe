//! How fast L1 and DRAM give data to the NoC and take it.

use super::timing::{FINE, Timing};
use crate::{Chip, Noc, NocCoord};

/// How a packet's data meets a memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Answer,
    Send,
    Multicast,
    Receive,
}

#[derive(Clone, Copy, Default)]
struct Bank {
    busy_until: u64,
    flits: u64,
    writing: bool,
}

pub(super) struct Memories {
    /// By interface: the DRAM bank behind it, or `None` for L1.
    bank_behind: Vec<Option<u8>>,
    banks: Vec<Bank>,
    /// By interface: until when L1 is busy feeding it.
    l1_busy_until: Vec<u64>,
    /// The time of a flit that leaves L1, by [`Access`].
    l1_paces: [u64; 3],
    dram_pace: u64,
    dram_turnaround: u64,
    arrival_conflict: u64,
}

/// A trace does not show which bank is meant at a node that workers do not use: take the
/// controller's first.
fn bank_behind(chip: &Chip, node: NocCoord) -> Option<u8> {
    let controller = chip.dram_controller(node)?;
    let first = || chip.dram_banks.iter().position(|bank| bank.controller == controller);
    chip.dram_bank_at(node).or_else(first).map(|bank| bank as u8)
}

impl Memories {
    pub fn new(timing: &Timing) -> Self {
        let chip = timing.arch.chip();
        let bank_behind: Vec<_> =
            chip.nodes().flat_map(|(node, _)| [bank_behind(chip, node); Noc::ALL.len()]).collect();
        let pace = |rate| timing.pace(rate);
        Self {
            banks: vec![Bank::default(); chip.dram_banks.len()],
            l1_busy_until: vec![0; bank_behind.len()],
            bank_behind,
            l1_paces: [timing.l1_read_rate, timing.l1_send_rate, timing.multicast_rate].map(pace),
            dram_pace: pace(timing.dram_rate),
            dram_turnaround: timing.dram_turnaround.0 * FINE,
            arrival_conflict: (timing.l1_arrival_conflict * FINE as f64).round() as u64,
        }
    }

    pub fn is_dram(&self, interface: u16) -> bool {
        self.bank_behind[usize::from(interface)].is_some()
    }

    /// The data flits that each bank has read or written by `time`.
    pub fn bank_flits(&self, time: u64) -> impl Iterator<Item = u64> + '_ {
        self.banks.iter().map(move |bank| {
            let backlog = bank.busy_until.saturating_sub(time.saturating_mul(FINE));
            bank.flits.saturating_sub(backlog / self.dram_pace)
        })
    }

    /// Books `flits` with the memory behind `interface`, and returns when it will be through with
    /// them. `with_header` says that the first is a header, which DRAM does not see.
    #[inline]
    pub fn book(
        &mut self,
        interface: u16,
        access: Access,
        now: u64,
        flits: u16,
        with_header: bool,
    ) -> u64 {
        let (interface, flits, now) = (usize::from(interface), u64::from(flits), now * FINE);
        if let Some(bank) = self.bank_behind[interface] {
            let bank = &mut self.banks[usize::from(bank)];
            let data = flits - u64::from(with_header);
            let writing = access == Access::Receive;
            let turned = std::mem::replace(&mut bank.writing, writing) != writing;
            let free_at = bank.busy_until + u64::from(turned) * self.dram_turnaround;
            bank.busy_until = free_at.max(now) + data * self.dram_pace;
            bank.flits += data;
            return bank.busy_until / FINE;
        }
        if access == Access::Receive {
            for either in [interface, interface ^ 1] {
                // Only what is leaving at the moment is slowed.
                let busy_until = &mut self.l1_busy_until[either];
                *busy_until += u64::from(*busy_until >= now) * flits * self.arrival_conflict;
            }
            return 0;
        }
        let busy_until = &mut self.l1_busy_until[interface];
        *busy_until = (*busy_until).max(now) + flits * self.l1_paces[access as usize];
        *busy_until / FINE
    }
}
