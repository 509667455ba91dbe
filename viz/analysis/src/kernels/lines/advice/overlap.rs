//! Advice on letting transfers and threads run at the same time.

use ttl_chip::Cycles;

use super::{Case, Proposal};
use crate::kernels::lines::facts::ROUND_TRIP;
use crate::kernels::lines::line_site::waits_for_buffer;
use crate::kernels::lines::{Part, Resource, Thread};
use crate::text::{self, percent};

/// With this many transfers in flight, a barrier's round trip hardly matters.
const DEEP_ENOUGH: u64 = 32;
/// A block that is all of a node's work is best cut into this many, of two tiles or more.
const PIECES: u32 = 4;

pub(super) fn shallow_barriers(case: &Case<'_>) -> Proposal {
    let (facts, thread) = (case.facts, case.limiting);
    let (line, _) = thread.barrier_parts().max_by_key(|(_, part)| part.cycles)?;
    let (work, barriers) = (thread.work_done()?, thread.barriers()?);
    let depth = work.transfers.saturating_add(barriers / 2).checked_div(barriers)?.max(1);
    let is_latency = matches!(
        case.verdict.resource,
        Resource::DramLatency
            | Resource::NocLatency
            | Resource::NocBandwidth
            | Resource::TransferIssue
    );
    let repeats = barriers / thread.nodes.max(1);
    let factor = [8, 4, 2].into_iter().find(|&factor| {
        depth * factor <= DEEP_ENOUGH && factor <= repeats && case.spare_l1(factor) >= 0.0
    });
    // More transfers at once only block each other where the links between L1s are half full.
    let factor = factor.filter(|_| is_latency && case.between_l1s() < case.scaled(0.5))?;
    let is_shallow_too = |other: &&Thread| {
        other.thread != thread.thread && 2 * other.barrier_wait().0 >= thread.barrier_wait().0
    };
    let other = facts.movers().find(is_shallow_too);
    let page = case.page();
    let each = if depth == 1 { format!("every {page}") } else { format!("every {depth} {page}s") };
    let message = format!(
        "Keep more transfers in flight: `{}` has a barrier for {each} and spends {:.0}% of its busy \
         time in them, most at line {}. Copy {} {page}s or more for each, with larger blocks, or by \
         starting all copies before waiting for any.{}",
        thread.kernel,
        percent(thread.barrier_wait(), thread.noc_wait? + thread.work)?,
        line.line,
        depth * factor,
        other.map(|it| format!(" Do the same in `{}`.", it.kernel)).unwrap_or_default(),
    );
    // What a barrier takes beyond a round trip is the bytes' own time.
    let latency = thread.barrier_wait().0.min(barriers.saturating_mul(ROUND_TRIP)) as f64;
    let saving = facts.on_slowest(thread, latency * (1.0 - 1.0 / factor as f64));
    let computing = case.units_need().unwrap_or_else(|| case.computing());
    Some((message, facts.time.saturating_sub(saving).max(case.moving()).max(computing)))
}

/// With one block, a buffer's two ends take turns, so even the limiting thread waits.
pub(super) fn single_block(case: &Case<'_>) -> Proposal {
    let facts = case.facts;
    let is_wait_on = |thread: &Thread, part: &Part, name: &String| {
        let on_others = part.other_end.iter().any(|end| end.kernel != thread.kernel);
        waits_for_buffer(part.kind) && on_others && part.buffer.as_ref() == Some(name)
    };
    // How often a node fills the buffer. The first time there is nothing to overlap with.
    let rounds = |name: &String| {
        let each = facts.threads.iter().map(|thread| {
            let waits = thread.parts().filter(|(_, part)| is_wait_on(thread, part, name));
            waits.filter_map(|(_, part)| part.count).sum::<u64>() as f64
                / thread.nodes.max(1) as f64
        });
        each.fold(0.0, f64::max)
    };
    let single = facts.map?.buffers.iter().filter(|b| b.block_count == 1 && !b.added_by_compiler);
    let names: Vec<&String> =
        single.map(|it| &it.name).filter(|name| rounds(name) >= 2.0).collect();
    let waited = |thread: &Thread| {
        let on_each = names.iter().map(|name| {
            let waits = thread.parts().filter(|(_, part)| is_wait_on(thread, part, name));
            waits.map(|(_, part)| part.cycles.0 as f64).sum::<f64>() * (1.0 - 1.0 / rounds(name))
        });
        on_each.sum::<f64>() / thread.accounted().0.max(1) as f64
    };
    let riscs = facts.threads.iter().filter(|thread| thread.kernel == case.limiting.kernel);
    let share = riscs.map(waited).fold(0.0, f64::max);
    let message = format!(
        "Give {} block_count=2: with one block the threads at a buffer's ends take turns, and `{}` \
         waits {:.0}% of its time.",
        text::list(&names, 6),
        case.limiting.kernel,
        100.0 * share
    );
    // The threads still start one after the other.
    let fewest = names.iter().map(|name| rounds(name)).reduce(f64::min)?;
    let busiest = facts.busiest(|_| true).max(case.moving());
    let ramp = Cycles((facts.time.saturating_sub(busiest).0 as f64 / fewest) as u64);
    // Sums cannot tell that a thread is the limit in one phase and waits in the next. Chains can.
    let by_chains = facts.second_blocks.map(|saving| facts.time.saturating_sub(saving));
    let after = by_chains.unwrap_or(case.scaled(1.0 - share)).max(busiest + ramp);
    (case.spare_l1(2) >= 0.0).then_some((message, after))
}

/// A node that takes all its work in one block runs its threads one after the other.
pub(super) fn split_block(case: &Case<'_>) -> Proposal {
    let facts = case.facts;
    let movers = facts.movers().flat_map(|thread| thread.parts().map(move |(_, it)| (thread, it)));
    let mut waits = movers.filter(|(_, part)| waits_for_buffer(part.kind)).peekable();
    waits.peek()?;
    let is_one_block = waits.all(|(thread, part)| part.count.is_some_and(|it| it <= thread.nodes));
    let (tiles, size) = case.largest_block()?;
    let message = format!(
        "Let the threads overlap: each node has one block of {size}, so it reads, computes \
         and writes in turn. If the work can be cut, loop over {PIECES} smaller blocks, with room \
         for two in each buffer."
    );
    // Each further block costs the busiest thread a round trip.
    let busiest = facts.busiest(|_| true).max(case.moving());
    let ramp = facts.time.saturating_sub(busiest).0 / u64::from(PIECES);
    let after = busiest + Cycles(ramp + u64::from(PIECES - 1) * ROUND_TRIP);
    (is_one_block && tiles >= 2 * PIECES).then_some((message, after))
}
