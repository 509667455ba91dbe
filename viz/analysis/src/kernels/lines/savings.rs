//! How much sooner a launch would end if a line were free.

use foldhash::HashMap;
use ttl_chip::{Bytes, Cycles};
use ttl_formats::insight::Insight;
use ttl_formats::site_map::Role;

use super::facts::Facts;
use super::{Line, StallCause, Thread};

/// By thread and line.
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
            // The chains do not know that the other transfers would then crowd each other more.
            let rest = facts.dram_time_without(dram_bytes(facts, line));
            savings.insert((thread.kernel.clone(), line.line), saving.min(facts.time.saturating_sub(rest)));
        }
    }
    (savings, !followed.is_empty())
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
    let cost = line.own_cycles.0 as f64 + for_transfers;
    let slowest = facts.loads.slowest().iter().find(|load| load.processor == thread.thread);
    let all_busy: f64 = facts.loads.of(thread.thread).map(|load| load.accounted_busy().0 as f64).sum();
    let on_slowest = cost * slowest.map_or(0.0, |load| load.busy().0 as f64) / all_busy.max(1.0);
    Cycles(on_slowest as u64).min(facts.time.saturating_sub(facts.busiest_beside(thread)))
}
