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
    /// How much of its wait the latest write spends in the queue, and not on the links.
    queued: u64,
}

pub(super) struct Memories {
    /// Each interface has the DRAM bank behind it, or `None` for L1.
    bank_behind: Vec<Option<u8>>,
    banks: Vec<Bank>,
    /// L1 is busy feeding each interface until then.
    l1_busy_until: Vec<u64>,
    /// Each node's banks are busy until then, with all that enters and leaves.
    l1_banks_busy_until: Vec<u64>,
    /// The time of a flit that leaves L1, by [`Access`].
    l1_paces: [u64; 3],
    l1_total_pace: u64,
    /// How far the banks may lag before a stream feels it.
    l1_slack: u64,
    dram_pace: u64,
    dram_turnaround: u64,
    /// The time of the flits that a bank can queue.
    dram_write_queue: u64,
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
            l1_banks_busy_until: vec![0; bank_behind.len() / 2],
            bank_behind,
            l1_paces: [timing.l1_read_rate, timing.l1_send_rate, timing.multicast_rate].map(pace),
            l1_total_pace: pace(timing.l1_total_rate),
            l1_slack: timing.buffer_flits.into(),
            dram_pace: pace(timing.dram_rate),
            dram_turnaround: timing.dram_turnaround.0 * FINE,
            dram_write_queue: u64::from(timing.dram_write_queue_flits) * pace(timing.dram_rate),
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
    #[inline(always)]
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
            if writing && with_header {
                bank.queued = free_at.saturating_sub(now).min(self.dram_write_queue);
            }
            bank.busy_until = free_at.max(now) + data * self.dram_pace;
            bank.flits += data;
            let taken = bank.busy_until.saturating_sub(u64::from(writing) * bank.queued);
            return taken.max(now + data * self.dram_pace) / FINE;
        }
        let occupy = |busy_until: &mut u64, pace: u64| {
            *busy_until = (*busy_until).max(now) + flits * pace;
            *busy_until / FINE
        };
        let banks = occupy(&mut self.l1_banks_busy_until[interface / 2], self.l1_total_pace)
            .saturating_sub(self.l1_slack);
        match self.l1_paces.get(access as usize) {
            Some(&pace) => occupy(&mut self.l1_busy_until[interface], pace).max(banks),
            None => banks,
        }
    }
}
