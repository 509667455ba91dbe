//! How much sooner a launch would end if a line were free.

use std::ops::Range;

use foldhash::HashMap;
use ttl_chip::{Bytes, Cycles};
use ttl_formats::insight::Insight;
use ttl_formats::site_map::Role;

use super::facts::Facts;
use super::{Line, StallCause, Thread};

/// The share of a launch that its DRAM traffic needs, over which that becomes the limit.
const CROWDED: Range<f64> = 0.6..0.9;

/// The key is the thread and the line.
pub(super) type Savings = HashMap<(String, u32), Cycles>;

/// Also returns whether they come from the emulator's chains of dependences.
pub(super) fn of(facts: &Facts<'_>, insights: &[Insight]) -> (Savings, bool) {
    // The chips run one program, and the launch is as long as the slowest.
    let mut followed: HashMap<(Role, u32), Cycles> = HashMap::default();
    for saving in insights.iter().flat_map(|insight| &insight.savings) {
        let least = followed.entry((saving.role, saving.line)).or_insert(saving.cycles);
        *least = saving.cycles.min(*least);
    }
    let mut savings = Savings::default();
    for thread in facts.threads {
        let role = thread.thread.risc().map(Role::of);
        let is_inferred = followed.is_empty();
        if is_inferred && thread.thread.is_compute() && !facts.is_math_thread(thread) {
            continue;
        }
        for line in &thread.lines {
            let saving = match role.and_then(|role| followed.get(&(role, line.line))) {
                Some(&saving) => saving,
                None => inferred(facts, thread, line),
            };
            savings.insert((thread.kernel.clone(), line.line), within_dram(facts, line, saving));
        }
    }
    (savings, !followed.is_empty())
}

/// The chains keep each transfer's queueing much as it was. Where DRAM or the links to it are the
/// limit, the time follows the bytes that are left instead.
fn within_dram(facts: &Facts<'_>, line: &Line, by_chains: Cycles) -> Cycles {
    let (bytes, time) = (dram_bytes(facts, line), facts.time.0 as f64);
    let rest = facts.dram_time_without(facts.own_layout, bytes).0 as f64;
    let by_chains = (by_chains.0 as f64).min(time - rest);
    let load = facts.dram_load(facts.own_layout);
    if bytes == [Bytes(0); 2] || load <= CROWDED.start {
        return Cycles(by_chains as u64);
    }
    let computing = facts.busiest(|processor| processor.is_compute()).0 as f64;
    let by_bytes = time - (rest / load.min(1.0)).max(computing);
    let weight = ((load - CROWDED.start) / (CROWDED.end - CROWDED.start)).min(1.0);
    Cycles((by_chains + weight * (by_bytes - by_chains)) as u64)
}

/// Read, and written.
fn dram_bytes(facts: &Facts<'_>, line: &Line) -> [Bytes; 2] {
    [0, 1].map(|access| {
        let in_dram = line.moved.iter().filter(|moved| facts.is_in_dram(moved.tensor));
        let counted = line.parts.iter().map(|it| [it.work.dram_read, it.work.dram_written][access]);
        counted.sum::<Bytes>().max(in_dram.map(|moved| moved.bytes[access]).sum())
    })
}

/// All of the line's cost on the slowest node, until another thread would be the limit.
fn inferred(facts: &Facts<'_>, thread: &Thread, line: &Line) -> Cycles {
    let stalled = |line: &Line, cause| {
        let stalls = line.stalls.iter().filter(|stall| stall.cause == cause);
        stalls.map(|stall| stall.cycles.0 as f64).sum::<f64>()
    };
    let transfers = |line: &Line| {
        let copies = line.parts.iter().filter(|part| !part.pipe);
        copies.map(|part| part.work.transfers as f64).sum::<f64>()
    };
    // A barrier's wait is the cost of the copies before it, where those are known.
    let all_transfers: f64 = thread.lines.iter().map(transfers).sum();
    let barriers: f64 = thread.lines.iter().map(|it| stalled(it, StallCause::Transfers)).sum();
    let for_transfers = match all_transfers > 0.0 {
        true => barriers * transfers(line) / all_transfers,
        false => stalled(line, StallCause::Transfers),
    };
    let by_share = || facts.on_slowest(thread, line.own_cycles.0 as f64);
    let cost =
        line.own_on_slowest.unwrap_or_else(by_share) + facts.on_slowest(thread, for_transfers);
    cost.min(facts.time.saturating_sub(facts.busiest_beside(thread)))
}
