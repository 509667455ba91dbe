//! What to change. Each rule speaks only when the launch's figures support it.

use serde::Serialize;
use ttl_chip::Cycles;

use super::Thread;
use super::line_site::waits_for_buffer;
use super::verdict::{Bound, Facts, Resource, Verdict};
use crate::run::site_map::SiteKind;
use crate::text::{self, percent, plural};

/// With this many transfers in flight, a barrier's round trip no longer dominates.
const DEEP_ENOUGH: f64 = 8.0;
/// A wait is worth a change when it is this many percent of the limiting thread's time.
const NOTABLE_PERCENT: f64 = 10.0;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Advice {
    /// A stable word for scripts.
    pub kind: &'static str,
    pub message: String,
}

/// The likeliest gain comes first.
pub(super) fn for_verdict(facts: &Facts<'_>, verdict: &Verdict, limiting: &Thread) -> Vec<Advice> {
    let rules = [
        ("uneven_work", uneven_work(facts, verdict)),
        ("barrier_per_tile", shallow_barriers(verdict, limiting)),
        ("single_block", single_block(facts, verdict, limiting)),
        ("small_blocks", small_blocks(facts, verdict, limiting)),
        ("more_nodes", more_nodes(facts, verdict, limiting)),
    ];
    let advice = |(kind, message): (_, Option<String>)| Some(Advice { kind, message: message? });
    let mut found: Vec<Advice> = rules.into_iter().filter_map(advice).collect();
    if found.is_empty() {
        found.extend(advice(("at_limit", at_limit(facts, verdict))));
    }
    found
}

fn uneven_work(facts: &Facts<'_>, verdict: &Verdict) -> Option<String> {
    let imbalance = facts.nodes.imbalance.filter(|_| verdict.resource == Resource::UnevenWork)?;
    Some(format!(
        "Spread the work evenly: node {} has {imbalance:.1} times the average node's, and the \
         launch lasts as long as its slowest node.",
        facts.nodes.slowest?
    ))
}

fn shallow_barriers(verdict: &Verdict, thread: &Thread) -> Option<String> {
    let waits = thread.parts().filter(|(_, part)| part.kind == SiteKind::NocWait);
    let (line, wait) = waits.max_by_key(|(_, part)| part.cycles)?;
    let depth = thread.work_done()?.transfers as f64 / thread.barriers()? as f64;
    let applies = verdict.resource == Resource::DramLatency && depth > 0.0 && depth < DEEP_ENOUGH;
    let each = match depth.round() as u64 {
        ..=1 => "every tile".to_owned(),
        tiles => format!("every {tiles} tiles"),
    };
    applies.then_some(format!(
        "Keep more transfers in flight: {} has a barrier for {each}, and line {} waits {} cycles \
         each time. Copy blocks of {DEEP_ENOUGH} or more tiles, and start all copies before \
         waiting for any.",
        thread.kernel,
        line.line,
        text::cycles(Cycles(wait.cycles.0.checked_div(wait.count?)?)),
    ))
}

/// With one block, a buffer's two ends take turns, so even the limiting thread waits.
fn single_block(facts: &Facts<'_>, verdict: &Verdict, limiting: &Thread) -> Option<String> {
    let riscs = || facts.threads.iter().filter(|thread| thread.kernel == limiting.kernel);
    let waited = |name: &String| {
        let share = |thread: &Thread| {
            let waits = thread.parts().map(|(_, part)| part).filter(|part| {
                let on_others = part.other_end.iter().any(|end| end.kernel != thread.kernel);
                waits_for_buffer(part.kind) && on_others && part.buffer.as_ref() == Some(name)
            });
            percent(waits.map(|part| part.cycles).sum(), thread.cycles)
        };
        riscs().map(share).fold(0.0, f64::max)
    };
    let single = facts.map?.buffers.iter().filter(|b| b.block_count == 1 && !b.added_by_compiler);
    let names: Vec<&String> = single.map(|buffer| &buffer.name).collect();
    let share = names.iter().map(|name| waited(name)).fold(0.0, f64::max);
    let applies = share >= NOTABLE_PERCENT && verdict.resource != Resource::DramBandwidth;
    applies.then(|| {
        format!(
            "Give {} block_count=2: with one block the threads at a buffer's ends take turns, and \
             {} waits {share:.0}% of its time.",
            text::list(&names, 6),
            limiting.kernel
        )
    })
}

/// Each block costs a fixed number of instructions to reserve, push and set up.
fn small_blocks(facts: &Facts<'_>, verdict: &Verdict, limiting: &Thread) -> Option<String> {
    let largest = facts.map?.buffers.iter().map(|buffer| buffer.block_tiles).max()?;
    let overhead = limiting
        .parts()
        .filter(|(_, part)| matches!(part.kind, SiteKind::CbPush | SiteKind::CbPop));
    let overhead = limiting.other + overhead.map(|(_, part)| part.cycles).sum();
    let share = percent(overhead, limiting.cycles);
    let by_instructions = matches!(verdict.resource, Resource::TransferIssue | Resource::Math);
    let applies = by_instructions && largest <= 2 && share >= NOTABLE_PERCENT && limiting.complete;
    applies.then(|| {
        format!(
            "Use larger blocks: with {} a block, {} spends {share:.0}% of its time on loop control \
             and on releasing buffers.",
            plural(largest.into(), "tile"),
            limiting.kernel
        )
    })
}

fn more_nodes(facts: &Facts<'_>, verdict: &Verdict, limiting: &Thread) -> Option<String> {
    let (used, available) = (facts.nodes.count / facts.nodes.chips.max(1), facts.chip_nodes()?);
    let repeats =
        limiting.lines.iter().filter_map(|line| line.count).max()? / limiting.nodes.max(1);
    let shared_limit = matches!(
        verdict.resource,
        Resource::DramBandwidth
            | Resource::UnevenWork
            | Resource::NocLatency
            | Resource::DataMovement
    );
    let dram = verdict.dram.as_ref()?.percent_of_peak?;
    let has_room = dram < super::verdict::DRAM_SATURATED_PERCENT / 1.5;
    (!shared_limit && has_room && 2 * used <= available && repeats >= 2).then(|| {
        format!(
            "Use more nodes: the grid has {used} of the chip's {available}, and DRAM is at \
             {dram:.0}% of its peak."
        )
    })
}

fn at_limit(facts: &Facts<'_>, verdict: &Verdict) -> Option<String> {
    let fills_chip = 2 * facts.nodes.count > facts.chip_nodes()? * facts.nodes.chips;
    match verdict.resource {
        Resource::DramBandwidth => Some(
            "This is at the limit of DRAM bandwidth. Only moving fewer bytes will help: reuse \
             blocks, share them through pipes, keep tensors in L1, or use a narrower data type."
                .to_owned(),
        ),
        Resource::Math
            if verdict.bound == Bound::Compute && fills_chip && verdict.busy_percent >= 80.0 =>
        {
            Some(format!(
                "This is at the limit of the compute units. Only less or cheaper arithmetic will \
                 help, starting at line {}.",
                verdict.lines.first()?.line
            ))
        }
        _ => None,
    }
}
