//! The compute thread as its author sees it: one row a line, from the figures of its three RISCs.

use std::collections::BTreeMap;

use serde::Serialize;
use ts_rs::TS;
use ttl_chip::{Cycles, Risc};

use super::{Stall, StallCause, Thread, Units};

#[derive(Debug, Serialize, TS)]
pub struct ComputeLine {
    pub line: u32,
    pub count: Option<u64>,
    /// These are of the RISC that it keeps busiest.
    pub own_cycles: Cycles,
    /// Only the emulator sees them.
    pub units: Option<Units>,
    /// Each stall once, at the line where it begins.
    pub stall_cycles: Cycles,
    pub stalls: Vec<Stall>,
    pub saving_cycles: Cycles,
}

/// The unpacker's waits for input and the packer's for room hold up the other two as well, and so
/// does math. What is left is math's wait for either of them.
fn begins_on(risc: Option<Risc>, stall: &Stall) -> bool {
    match stall.cause {
        StallCause::Input => risc == Some(Risc::Trisc0),
        StallCause::Room => risc == Some(Risc::Trisc2),
        StallCause::Math => false,
        _ => true,
    }
}

pub(super) fn lines(threads: &[Thread]) -> Vec<ComputeLine> {
    let mut rows: BTreeMap<u32, ComputeLine> = BTreeMap::new();
    let has_math = threads.iter().any(|thread| thread.thread.risc() == Some(Risc::Trisc1));
    for thread in threads.iter().filter(|thread| thread.thread.is_compute()) {
        let risc = thread.thread.risc();
        for line in &thread.lines {
            let row = rows.entry(line.line).or_insert(ComputeLine {
                line: line.line,
                count: None,
                own_cycles: Cycles(0),
                units: None,
                stall_cycles: Cycles(0),
                stalls: Vec::new(),
                saving_cycles: line.saving_cycles,
            });
            row.count = row.count.max(line.count);
            row.units = line.units.map(|units| row.units.into_iter().chain([units]).sum());
            // Probes cannot tell the work of the other two from their waits for math.
            if line.units.is_some() || risc == Some(Risc::Trisc1) || !has_math {
                row.own_cycles = row.own_cycles.max(line.own_cycles);
            }
            for stall in line.stalls.iter().filter(|stall| begins_on(risc, stall)) {
                row.stall_cycles += stall.cycles;
                row.stalls.push(stall.clone());
            }
            row.stalls.sort_by_key(|stall| std::cmp::Reverse(stall.cycles));
        }
    }
    rows.into_values().collect()
}
