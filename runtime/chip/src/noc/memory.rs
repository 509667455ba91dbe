//! How fast L1 and DRAM give data to the NoC and take it.

use super::timing::{HOP, Timing};
use crate::{Chip, Noc, NocCoord};

/// Times here are in 256ths of a cycle, so that rates need no floating point.
const FINE: u64 = 256;

/// How a packet's data meets a memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Answer,
    Send,
    Multicast,
    Receive,
}

/// The time of one flit and its inverse, which spares the inner loop a division.
#[derive(Clone, Copy)]
struct Pace {
    per_flit: u64,
    inverse: u64,
}

impl Pace {
    fn new(timing: &Timing, rate: f64) -> Pace {
        let per_flit = (timing.flit.0 as f64 / rate * FINE as f64).round() as u64;
        Pace { per_flit, inverse: (1 << 32) / per_flit }
    }

    /// How many flits can begin within `time`.
    fn flits_in(self, time: u64) -> u16 {
        if time == 0 { 0 } else { (((time - 1) * self.inverse) >> 32) as u16 + 1 }
    }
}

pub(super) struct Memories {
    /// By interface: the DRAM bank behind it, or `None` for L1.
    banks: Vec<Option<u8>>,
    bank_busy_until: Vec<u64>,
    bank_flits: Vec<u64>,
    /// By interface: until when L1 is busy feeding it.
    l1_busy_until: Vec<u64>,
    /// By [`Access`], for those that leave L1.
    l1_paces: [Pace; 3],
    dram_pace: Pace,
    dram_burst: u64,
    arrival_conflict: u64,
    departure_conflict: u64,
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
        let banks: Vec<_> =
            chip.nodes().flat_map(|(node, _)| Noc::ALL.map(|_| bank_behind(chip, node))).collect();
        let l1_rates = [timing.l1_read_rate, timing.l1_send_rate, timing.multicast_rate];
        Self {
            bank_busy_until: vec![0; chip.dram_banks.len()],
            bank_flits: vec![0; chip.dram_banks.len()],
            l1_busy_until: vec![0; banks.len()],
            banks,
            l1_paces: l1_rates.map(|rate| Pace::new(timing, rate)),
            dram_pace: Pace::new(timing, timing.dram_rate),
            dram_burst: timing.dram_burst.0 * FINE,
            arrival_conflict: (timing.l1_arrival_conflict * FINE as f64) as u64,
            departure_conflict: (timing.l1_departure_conflict * FINE as f64) as u64,
        }
    }

    pub fn is_dram(&self, interface: u16) -> bool {
        self.banks[usize::from(interface)].is_some()
    }

    /// The data flits that each bank has read or written.
    pub fn bank_flits(&self) -> &[u64] {
        &self.bank_flits
    }

    /// Moves as many of `wanted` flits as the memory behind `interface` manages in the step that
    /// begins at `now`, and returns their number. `with_header` says that the first is a header.
    #[inline]
    pub fn take(
        &mut self,
        interface: u16,
        access: Access,
        now: u64,
        wanted: u16,
        with_header: bool,
    ) -> u16 {
        let interface = usize::from(interface);
        let (begin, end) = (now * FINE, (now + HOP.0) * FINE);
        if let Some(bank) = self.banks[interface].map(usize::from) {
            let start = self.bank_busy_until[bank].max(begin.saturating_sub(self.dram_burst));
            let header = u16::from(with_header);
            let data = (wanted - header).min(self.dram_pace.flits_in(end.saturating_sub(start)));
            self.bank_busy_until[bank] = start + u64::from(data) * self.dram_pace.per_flit;
            self.bank_flits[bank] += u64::from(data);
            return data + header;
        }
        if access == Access::Receive {
            for either in [interface, interface ^ 1] {
                self.occupy(either, begin, u64::from(wanted) * self.arrival_conflict);
            }
            return wanted;
        }
        let pace = self.l1_paces[access as usize];
        let flits =
            wanted.min(pace.flits_in(end.saturating_sub(self.l1_busy_until[interface].max(begin))));
        self.occupy(interface, begin, u64::from(flits) * pace.per_flit);
        self.occupy(interface ^ 1, begin, u64::from(flits) * self.departure_conflict);
        flits
    }

    fn occupy(&mut self, interface: usize, begin: u64, time: u64) {
        let busy_until = &mut self.l1_busy_until[interface];
        *busy_until = (*busy_until).max(begin) + time;
    }
}
