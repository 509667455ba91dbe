//! Advice on where the work runs, and where its data lies.

use ttl_chip::Cycles;

use super::{Case, Proposal, lines};
use crate::kernels::lines::dram_model::DramModel;
use crate::kernels::lines::facts::ROUND_TRIP;
use crate::kernels::lines::{Line, Resource};
use crate::text;

/// The links to DRAM hold a launch back once its bytes need this share of its time on them.
const CROWDED: f64 = 0.7;

impl Case<'_> {
    /// What the launch's transfers would need on the whole chip.
    fn moving_at_best(&self) -> Cycles {
        self.facts.dram_time_without(self.facts.best_layout, Default::default())
    }
}

pub(super) fn uneven_work(case: &Case<'_>) -> Proposal {
    let nodes = case.facts.nodes;
    let imbalance = nodes.imbalance.filter(|_| case.verdict.resource == Resource::UnevenWork)?;
    let idle = match nodes.idle.len() {
        0 => String::new(),
        idle => format!(
            " {} no work at all; if there are fewer blocks than nodes, make the blocks smaller.",
            if idle == 1 { "One node has".to_owned() } else { format!("{idle} nodes have") }
        ),
    };
    let message = format!(
        "Spread the work evenly: node {} has {imbalance:.1} times the average node's, and the \
         launch lasts as long as its slowest node.{idle}",
        nodes.slowest?
    );
    let [columns, rows] = case.facts.loads.grid();
    let even = DramModel::of_grid(case.facts.chip, columns, rows);
    let moving = case.facts.dram_time_without(even, Default::default());
    Some((message, case.scaled(1.0 / imbalance).max(moving)))
}

/// A node's data comes along the row of its DRAM bank and then down the node's column, so the nodes
/// of one column share most of the way.
pub(super) fn grid_shape(case: &Case<'_>) -> Proposal {
    let (facts, [columns, rows]) = (case.facts, case.facts.loads.grid());
    let (nodes, chip) = (columns.checked_mul(rows)?, facts.floor_plan()?.worker_grid());
    let widest = (columns + 1..=chip.columns).rev().find(|width| nodes % width == 0)?;
    // Where some nodes fetch for others, or have more to do, another grid is another algorithm.
    let is_even = !matches!(case.verdict.resource, Resource::UnevenWork | Resource::Pipes);
    let load = facts.dram_load(DramModel::of_grid(facts.chip, columns, rows));
    let load = Some(load).filter(|&load| is_even && load >= CROWDED)?;
    let new_load = facts.dram_load(DramModel::of_grid(facts.chip, widest, nodes / widest));
    let copies = facts.tensors.iter().flat_map(|it| it.read_by.iter().chain(&it.written_by));
    let place =
        if facts.tensors.is_empty() { String::new() } else { format!(", at {}", lines(copies)) };
    let message = format!(
        "Lay the nodes out in rows, as grid=({widest}, {}): the {rows} nodes of a column share \
         their links to DRAM, and their transfers queue there{place}.",
        nodes / widest
    );
    Some((message, case.scaled(new_load / load).max(case.computing())))
}

pub(super) fn hot_spot(case: &Case<'_>) -> Proposal {
    let (facts, is_one) = (case.facts, case.verdict.resource == Resource::DramHotSpot);
    let banks = facts.chip.dram_bank_count().filter(|_| is_one)?;
    let message = format!(
        "Spread the transfers over DRAM's banks: they queue though DRAM is at {} of its peak. Tiles \
         lie on the {banks} banks in turn, so copy along rows, pad the width to share no factor \
         with {banks}, or start each node at another column.",
        text::share(case.verdict.dram.as_ref()?.percent_of_peak?)
    );
    let unhindered = case.scaled(1.0 / facts.queueing().max(1.0));
    let after = unhindered.max(case.moving()).max(case.computing());
    (facts.dram_load(facts.own_layout) < CROWDED).then_some((message, after))
}

pub(super) fn more_nodes(case: &Case<'_>) -> Proposal {
    let (facts, used, available) = (case.facts, case.nodes_a_chip(), case.facts.chip_nodes()?);
    let is_per_node = !matches!(
        case.verdict.resource,
        Resource::UnevenWork | Resource::Pipes | Resource::NocLatency | Resource::DataMovement
    );
    // Each block of the output can go to another node; without one, each block of the input.
    let blocks = |access: usize| {
        let copies = |line: &&Line| {
            let counted =
                line.parts.iter().any(|it| [it.work.dram_read, it.work.dram_written][access].0 > 0);
            counted || line.moved.iter().any(|moved| moved.bytes[access].0 > 0)
        };
        let each = facts.movers().flat_map(|thread| {
            thread.lines.iter().filter(copies).filter_map(|line| line.count.or(thread.barriers()))
        });
        each.max()
    };
    let blocks = blocks(1).or_else(|| blocks(0))? as f64 / facts.nodes.count as f64;
    let factor = blocks.min(available as f64 / used.max(1) as f64);
    let dram = case.verdict.dram.as_ref()?.percent_of_peak?;
    let message = format!(
        "Use more nodes: the grid has {used} of the chip's {available}, and DRAM is at {} of its peak.",
        text::share(dram)
    );
    let after = (case.scaled(1.0 / factor) + Cycles(2 * ROUND_TRIP)).max(case.moving_at_best());
    (is_per_node && factor >= 2.0).then_some((message, after))
}
