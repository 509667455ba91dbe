//! What to change. Each rule works out what following it would save, and is silent without a gain.

mod alignment;
mod compute;
mod duplicates;
mod overlap;
mod spread;
mod traffic;

use std::cmp::Reverse;

use serde::Serialize;
use ts_rs::TS;
use ttl_chip::noc::Timing;
use ttl_chip::{Bytes, Cycles};

use super::facts::Facts;
use super::line_site::waits_for_buffer;
use super::verdict::Verdict;
use super::{OtherEnd, TensorMemory, TensorTraffic, Thread};
use crate::text::{self, percent};

/// A smaller gain is within what the estimates can be wrong by.
const LEAST_SAVING_PERCENT: f64 = 5.0;
const MOST_ADVICE: usize = 3;
/// Chance alone gives the busiest bank up to this many times the average one's work.
const SKEWED: f64 = 1.6;
/// From this factor on, bytes that are moved again are worth a word.
const REPEATED: f64 = 1.2;
/// About how many links' worth the NoCs carry when all nodes fetch from all others' L1.
const L1_LINKS: f64 = 10.0;
/// The share of L1 that advice may ask buffers to take.
const L1_FOR_BUFFERS: f64 = 0.8;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct Advice {
    /// A stable word for scripts.
    pub kind: &'static str,
    pub message: String,
    /// Inferred, for this change alone.
    pub saving_cycles: Cycles,
}

/// A launch, its verdict, and the thread that limits it.
struct Case<'a> {
    facts: &'a Facts<'a>,
    verdict: &'a Verdict,
    limiting: &'a Thread,
}

/// What to do, and the launch's time afterwards.
type Proposal = Option<(String, Cycles)>;

/// The largest gain comes first.
pub(super) fn for_verdict(facts: &Facts<'_>, verdict: &Verdict, limiting: &Thread) -> Vec<Advice> {
    let case = Case { facts, verdict, limiting };
    let advice = |kind, proposal: Proposal| {
        let (text, after) = proposal?;
        let saving_cycles = facts.time.saturating_sub(after);
        let share = percent(saving_cycles, facts.time).filter(|&it| it >= LEAST_SAVING_PERCENT)?;
        let message = format!("{text} That saves about {:.0}%.", share.min(99.0));
        Some(Advice { kind, message, saving_cycles })
    };
    let on_transfers = |kind, proposal: Proposal| {
        advice(kind, proposal.map(|(text, after)| (text, case.behind_compute(after))))
    };
    // Each of these explains the queues and the bytes that those after it would be blamed for,
    // unless it is small beside them.
    let duplicate = advice("duplicate_work", duplicates::duplicate_work(&case));
    let mut found = Vec::from_iter(duplicate.clone());
    if duplicate.is_none() {
        let queues = on_transfers("spread_over_banks", spread::hot_spot(&case))
            .or_else(|| on_transfers("grid_shape", spread::grid_shape(&case)));
        let shared = on_transfers("shared_input", traffic::shared_input(&case));
        let nodes = advice("more_nodes", spread::more_nodes(&case));
        for next in [shared, queues, nodes].into_iter().flatten() {
            if found.iter().all(|cause| 2 * cause.saving_cycles.0 < next.saving_cycles.0) {
                found.push(next);
            }
        }
    }
    let others = [
        ("uneven_work", spread::uneven_work(&case)),
        ("repeated_reads", traffic::repeated_reads(&case)),
        ("repeated_math", compute::repeated_math(&case)),
        ("unaligned_rows", alignment::unaligned_rows(&case)),
        ("barrier_per_tile", overlap::shallow_barriers(&case)),
        ("single_block", overlap::single_block(&case)),
        ("split_block", overlap::split_block(&case)),
        ("lower_fidelity", compute::lower_fidelity(&case)),
        ("small_blocks", compute::small_blocks(&case)),
    ];
    found.extend(others.into_iter().filter_map(|(kind, proposal)| advice(kind, proposal)));
    if found.is_empty() {
        found.extend(advice(
            "at_limit",
            traffic::at_limit(&case).or_else(|| compute::at_limit(&case)),
        ));
    }
    let is_explained = |advice: &Advice| matches!(advice.kind, "at_limit" | "repeated_math");
    if duplicate.is_none() && !found.iter().any(is_explained) {
        found.extend(advice("costly_line", compute::costly_line(&case)));
    }
    found.sort_by_key(|advice| Reverse(advice.saving_cycles));
    found.truncate(MOST_ADVICE);
    found
}

impl Case<'_> {
    /// The launch's time, multiplied.
    fn scaled(&self, factor: f64) -> Cycles {
        Cycles((self.facts.time.0 as f64 * factor) as u64)
    }

    /// Whether most of the bytes that it copies are of row-major tensors.
    fn is_row_major(&self) -> bool {
        let moved = |is_tiled| {
            let alike = self.facts.tensors.iter().filter(|tensor| tensor.is_tiled == is_tiled);
            alike.map(|tensor| tensor.read_bytes + tensor.written_bytes).sum::<Bytes>()
        };
        moved(false) > moved(true)
    }

    /// What the launch's subscripts count.
    fn unit(&self) -> &'static str {
        if self.is_row_major() { "element" } else { "tile" }
    }

    /// What one of its transfers moves.
    fn page(&self) -> &'static str {
        if self.is_row_major() { "row" } else { "tile" }
    }

    /// The tiles that its largest block takes, and that block's size in its own unit.
    fn largest_block(&self) -> Option<(u32, String)> {
        let buffers = self.facts.map?.buffers.iter();
        // Where rows are staged, the compiler's buffer may be the largest.
        let own = buffers.filter(|buffer| !(buffer.added_by_compiler && self.is_row_major()));
        let largest = own.max_by_key(|buffer| (buffer.block_tiles, buffer.block_elements))?;
        let size = match largest.block_elements {
            Some(elements) => text::plural(elements.into(), "element"),
            None => text::plural(largest.block_tiles.into(), "tile"),
        };
        Some((largest.block_tiles, size))
    }

    fn nodes_a_chip(&self) -> u64 {
        self.facts.nodes.count / self.facts.nodes.chips.max(1)
    }

    /// What the slowest node's compute thread needs, whatever happens to the data.
    fn computing(&self) -> Cycles {
        self.facts.busiest(|processor| processor.is_compute())
    }

    /// A time that faster transfers promise, or else what compute needs once its first block has
    /// come and until its last has gone.
    fn behind_compute(&self, after: Cycles) -> Cycles {
        let one_block = |thread: &Thread| {
            let waits = thread.parts().filter(|(_, part)| waits_for_buffer(part.kind));
            let blocks = waits.filter_map(|(_, part)| part.count).max()? / thread.nodes.max(1);
            self.facts.busiest(|processor| processor == thread.thread).0.checked_div(blocks)
        };
        let ramps: u64 = self.facts.movers().filter_map(one_block).sum();
        let speed_up = after.0 as f64 / self.facts.time.0.max(1) as f64;
        after.max(self.computing() + Cycles((ramps as f64 * speed_up) as u64))
    }

    /// What the launch's transfers need, whatever happens to its threads.
    fn moving(&self) -> Cycles {
        self.facts
            .dram_time_without(self.facts.own_layout, Default::default())
            .max(self.at_banks())
            .max(self.between_l1s())
    }

    /// What the tensors that are spread over L1 need, on any grid.
    fn between_l1s(&self) -> Cycles {
        let in_l1 = self.facts.tensors.iter().filter(|tensor| tensor.memory == TensorMemory::L1);
        let bytes: Bytes = in_l1.map(|tensor| tensor.read_bytes + tensor.written_bytes).sum();
        let link =
            self.facts.chip.arch.and_then(|arch| Timing::of(arch).ok()).map(|it| it.link_rate);
        let chips = self.facts.nodes.chips.max(1) as f64;
        Cycles(link.map_or(0, |link| (bytes.0 as f64 / chips / (L1_LINKS * link)) as u64))
    }

    /// What the busiest banks need, as long as the nodes take the tiles in the same order.
    fn at_banks(&self) -> Cycles {
        let skewed = self.facts.bank_load().filter(|&(_, skew)| skew >= SKEWED);
        self.scaled(skewed.map_or(0.0, |(load, _)| load.min(1.0)))
    }

    /// The bytes of L1 that advice may still spend on a node, if the buffers grow by `factor`.
    fn spare_l1(&self, factor: u64) -> f64 {
        let buffers = self.facts.map.iter().flat_map(|map| &map.buffers);
        let bytes: f64 = buffers
            .map(|b| f64::from(b.block_tiles) * f64::from(b.block_count) * b.tile_size.0 as f64)
            .sum();
        let l1 = self.facts.floor_plan().map_or(0.0, |chip| chip.l1_size.0 as f64);
        L1_FOR_BUFFERS * l1 - bytes * factor as f64
    }
}

fn ratio(more: Bytes, less: Bytes) -> f64 {
    more.0 as f64 / less.0.max(1) as f64
}

fn names(tensors: &[&TensorTraffic]) -> String {
    text::list(&tensors.iter().map(|tensor| &tensor.quoted_name).collect::<Vec<_>>(), 3)
}

/// `8 times`, or `1.5 times`.
fn times(factor: f64) -> String {
    format!("{} times", (factor * 10.0).round() / 10.0)
}

/// `line 12`, or `lines 12 and 20`.
fn lines<'a>(ends: impl IntoIterator<Item = &'a OtherEnd>) -> String {
    let numbers = std::collections::BTreeSet::from_iter(ends.into_iter().map(|end| end.line));
    let noun = if numbers.len() == 1 { "line" } else { "lines" };
    format!("{noun} {}", text::list(&Vec::from_iter(numbers), 4))
}
