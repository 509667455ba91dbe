//! What to change. Each rule speaks only when the launch's figures support it.

use serde::Serialize;
use ts_rs::TS;
use ttl_formats::site_map::SiteKind;

use super::Thread;
use super::line_site::waits_for_buffer;
use super::facts::Facts;
use super::verdict::{Bound, DRAM_SATURATED_PERCENT, Resource, Verdict};
use crate::text::{self, percent, plural};

/// With this many transfers in flight, a barrier's round trip hardly matters.
const DEEP_ENOUGH: u64 = 32;
/// Barriers are worth a change when they are this many percent of the time that a thread is busy.
const NOTABLE_BARRIER_PERCENT: f64 = 30.0;
/// The share of L1 that advice may ask buffers to take.
const L1_FOR_BUFFERS: f64 = 0.8;
/// A wait is worth a change when it is this many percent of the limiting thread's time.
const NOTABLE_PERCENT: f64 = 10.0;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct Advice {
    /// A stable word for scripts.
    pub kind: &'static str,
    pub message: String,
}

/// The likeliest gain comes first.
pub(super) fn for_verdict(facts: &Facts<'_>, verdict: &Verdict, limiting: &Thread) -> Vec<Advice> {
    let rules = [
        ("uneven_work", uneven_work(facts, verdict)),
        ("spread_over_banks", hot_spot(facts, verdict)),
        ("barrier_per_tile", shallow_barriers(facts, verdict, limiting)),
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
    let idle = match facts.nodes.idle.len() {
        0 => String::new(),
        idle => format!(
            " {} no work at all; if there are fewer blocks than nodes, make the blocks smaller.",
            if idle == 1 { "One node has".to_owned() } else { format!("{idle} nodes have") }
        ),
    };
    Some(format!(
        "Spread the work evenly: node {} has {imbalance:.1} times the average node's, and the \
         launch lasts as long as its slowest node.{idle}",
        facts.nodes.slowest?
    ))
}

fn hot_spot(facts: &Facts<'_>, verdict: &Verdict) -> Option<String> {
    (verdict.resource == Resource::DramHotSpot).then(|| how_to_spread(facts, verdict))?
}

fn how_to_spread(facts: &Facts<'_>, verdict: &Verdict) -> Option<String> {
    let banks = facts.floor_plan()?.dram_banks.len();
    let dram = text::share(verdict.dram.as_ref()?.percent_of_peak?);
    Some(format!(
        "Spread the transfers: they queue though DRAM is at {dram} of its peak. Tiles lie on the \
         {banks} banks in turn, so copy along rows, pad the width to share no factor with {banks}, or \
         start each node at another column. Nodes in a row crowd the links less than in a column. \
         `--perf-dump` counts the banks used, and `ttl-trace noc` then names the links."
    ))
}

fn shallow_barriers(facts: &Facts<'_>, verdict: &Verdict, thread: &Thread) -> Option<String> {
    let (line, _) = thread.barrier_parts().max_by_key(|(_, part)| part.cycles)?;
    let (work, barriers) = (thread.work_done()?, thread.barriers()?);
    let depth = work.transfers.saturating_add(barriers / 2).checked_div(barriers)?.max(1);
    let share = percent(thread.barrier_wait(), thread.noc_wait? + thread.work)?;
    let is_latency = match verdict.resource {
        Resource::DramLatency | Resource::TransferIssue => true,
        // Where transfers queue anyway, only the shallowest pipelines gain.
        Resource::DramBandwidth => depth == 1 && !is_saturated(verdict),
        _ => false,
    };
    let has_dram = (work.dram_read + work.dram_written).0 > 0;
    if !is_latency || !has_dram || depth >= DEEP_ENOUGH || share < NOTABLE_BARRIER_PERCENT {
        return None;
    }
    let each = if depth == 1 { "every tile".to_owned() } else { format!("every {depth} tiles") };
    let factor = [8, 4, 2]
        .into_iter()
        .find(|&factor| depth * factor <= DEEP_ENOUGH.max(2 * depth) && fits_l1(facts, factor));
    let larger =
        factor.map(|factor| format!("Copy blocks of {} tiles or more, and s", depth * factor));
    Some(format!(
        "Keep more transfers in flight: `{}` has a barrier for {each} and spends {share:.0}% of its \
         busy time in them, most at line {}. {}tart all copies before waiting for any.",
        thread.kernel,
        line.line,
        larger.as_deref().unwrap_or("S"),
    ))
}

/// Whether the buffers could be `factor` times as large.
fn fits_l1(facts: &Facts<'_>, factor: u64) -> bool {
    let buffers = facts.map.iter().flat_map(|map| &map.buffers);
    let bytes: f64 = buffers
        .map(|b| f64::from(b.block_tiles) * f64::from(b.block_count) * b.tile_size.0 as f64)
        .sum();
    facts
        .floor_plan()
        .is_some_and(|chip| bytes * factor as f64 <= L1_FOR_BUFFERS * chip.l1_size.0 as f64)
}

fn is_saturated(verdict: &Verdict) -> bool {
    verdict.dram.as_ref().and_then(|dram| dram.percent_of_peak) >= Some(DRAM_SATURATED_PERCENT)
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
        riscs().filter_map(share).fold(0.0, f64::max)
    };
    let single = facts.map?.buffers.iter().filter(|b| b.block_count == 1 && !b.added_by_compiler);
    let names: Vec<&String> = single.map(|buffer| &buffer.name).collect();
    let share = names.iter().map(|name| waited(name)).fold(0.0, f64::max);
    let applies = share >= NOTABLE_PERCENT && !is_saturated(verdict) && fits_l1(facts, 2);
    applies.then(|| {
        format!(
            "Give {} block_count=2: with one block the threads at a buffer's ends take turns, and \
             `{}` waits {share:.0}% of its time.",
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
    let share = percent(overhead, limiting.cycles)?;
    let by_instructions = matches!(verdict.resource, Resource::TransferIssue | Resource::Math);
    let applies = by_instructions && largest <= 2 && share >= NOTABLE_PERCENT && limiting.complete;
    applies.then(|| {
        format!(
            "Use larger blocks: with {} a block, `{}` spends {share:.0}% of its time on loop control \
             and on releasing buffers.",
            plural(largest.into(), "tile"),
            limiting.kernel
        )
    })
}

fn more_nodes(facts: &Facts<'_>, verdict: &Verdict, limiting: &Thread) -> Option<String> {
    let (used, available) = (facts.nodes.count / facts.nodes.chips.max(1), facts.chip_nodes()?);
    let repeats = limiting.lines.iter().filter_map(|line| line.count).max();
    let can_be_split = repeats.is_none_or(|repeats| repeats >= 2 * limiting.nodes);
    let is_per_node = !matches!(
        verdict.resource,
        Resource::UnevenWork
            | Resource::DramHotSpot
            | Resource::Pipes
            | Resource::NocLatency
            | Resource::DataMovement
    );
    let dram = verdict.dram.as_ref()?.percent_of_peak?;
    (is_per_node && !is_saturated(verdict) && 2 * used <= available && can_be_split).then(|| {
        format!(
            "Use more nodes: the grid has {used} of the chip's {available}, and DRAM is at {} of its peak.",
            text::share(dram)
        )
    })
}

fn at_limit(facts: &Facts<'_>, verdict: &Verdict) -> Option<String> {
    let fills_chip = 2 * facts.nodes.count > facts.chip_nodes()? * facts.nodes.chips;
    match verdict.resource {
        Resource::DramBandwidth if !is_saturated(verdict) => Some(format!(
            "This is near the limit of DRAM bandwidth. Moving fewer bytes helps most. {}",
            how_to_spread(facts, verdict)?
        )),
        Resource::DramBandwidth => Some(
            "This is at the limit of DRAM bandwidth. Only moving fewer bytes will help: reuse \
             blocks, share them through pipes, keep tensors in L1, or use a narrower data type."
                .to_owned(),
        ),
        Resource::Math
            if verdict.bound == Bound::Compute && fills_chip && verdict.busy_percent >= 60.0 =>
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
