//! Advice on where the work runs, and where its data lies.

use ttl_chip::Cycles;
use ttl_chip::format::TILE_SIDE;
use ttl_formats::site_map::SiteKind;

use super::{Case, Proposal, lines};
use crate::kernels::lines::dram_model::{DramModel, under_limits};
use crate::kernels::lines::facts::ROUND_TRIP;
use crate::kernels::lines::{Line, Resource, TensorMemory};
use crate::text;

/// The links to DRAM hold a launch back once its bytes need this share of its time on them.
const CROWDED: f64 = 0.7;
/// A change of the grid seldom gets all that a kernel made for streaming does.
const SHORT_OF_IDEAL: f64 = 1.1;

impl Case<'_> {
    /// What the launch's transfers would need on the whole chip.
    fn moving_at_best(&self) -> Cycles {
        let ideal = self.facts.dram_time_without(self.facts.best_layout, Default::default());
        Cycles((ideal.0 as f64 * SHORT_OF_IDEAL) as u64).max(self.between_l1s())
    }

    /// Whether the compute thread starts a buffer of its own once, and then feeds it from itself.
    fn carries_state(&self) -> bool {
        let Some(thread) = self.facts.math_thread() else { return false };
        let fills = || {
            let reserves =
                thread.parts().map(|(_, part)| part).filter(|it| it.kind == SiteKind::CbReserve);
            reserves.filter(|part| part.other_end.iter().any(|end| end.kernel == thread.kernel))
        };
        let once = Some(thread.nodes);
        fills().any(|first| {
            first.count == once && fills().any(|it| it.buffer == first.buffer && it.count > once)
        })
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
    Some((message, case.scaled(new_load / load).max(case.computing()).max(case.at_banks())))
}

pub(super) fn hot_spot(case: &Case<'_>) -> Proposal {
    let facts = case.facts;
    let (evidence, slowdown) = match facts.busiest_bank {
        Some(_) => {
            let skew = facts.hot_bank()?;
            (format!("at each moment one bank has {skew:.1} times its share"), skew)
        }
        // Probes show only that transfers queue, which crowded links would explain too.
        None => {
            let is_one = case.verdict.resource == Resource::DramHotSpot
                && facts.dram_load(facts.own_layout) < CROWDED;
            let dram = case.verdict.dram.as_ref()?.percent_of_peak.filter(|_| is_one)?;
            (
                format!("they queue though DRAM is at {} of its peak", text::share(dram)),
                facts.queueing(),
            )
        }
    };
    let banks = facts.chip.dram_bank_count()?;
    // A step down a column of such a tensor comes back to the same few banks.
    let repeats = facts.tensors.iter().filter(|tensor| {
        let width = tensor.shape.last().map_or(1, |width| width.div_ceil(TILE_SIDE));
        let shares_a_factor =
            (2..=u64::from(banks)).any(|it| width % it == 0 && u64::from(banks) % it == 0);
        tensor.is_tiled && tensor.memory == TensorMemory::Dram && shares_a_factor
    });
    let names: Vec<_> = repeats.map(|tensor| &tensor.quoted_name).collect();
    let or_pad = match names.is_empty() {
        true => String::new(),
        false => format!(
            ", or pad the width of {} to share no factor with {banks}",
            text::list(&names, 3)
        ),
    };
    let (pages, places) = if case.is_row_major() { ("Rows", "rows") } else { ("Tiles", "columns") };
    let message = format!(
        "Spread the transfers over DRAM's banks: {evidence}. {pages} lie on the {banks} banks in turn, \
         so let the nodes be at different {places} at each step, in what they read and in what they \
         write{or_pad}."
    );
    let moving = facts.dram_time_without(facts.own_layout, Default::default());
    let waiting = facts.movers().filter_map(|thread| {
        let round_trips = thread.barriers()?.saturating_mul(ROUND_TRIP) as f64;
        Some(facts.on_slowest(thread, round_trips + thread.work.0 as f64))
    });
    // Transfers that are spread well still queue at their links, which lengthens each round trip.
    let transfers = under_limits(&[moving.0 as f64, waiting.max().unwrap_or_default().0 as f64]);
    let floor = transfers.max(case.moving_at_best()).max(case.computing());
    Some((message, case.scaled(1.0 / slowdown.max(1.0)).max(floor)))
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
        "Use more nodes: the grid has {used} of the chip's {available}, and DRAM is at {} of its \
         peak.",
        text::share(dram)
    );
    // The fewer blocks are left to a node, the less its transfers overlap with its compute.
    let (moving, computing) = (case.moving_at_best().0 as f64, case.computing().0 as f64 / factor);
    let pipelined = moving.max(computing) + moving.min(computing) * factor / blocks;
    let after = (case.scaled(1.0 / factor) + Cycles(2 * ROUND_TRIP))
        .max(Cycles(pipelined as u64))
        .max(case.at_banks());
    (is_per_node
        && !case.carries_state()
        && factor >= 2.0
        && after <= case.scaled(1.0 / SHORT_OF_IDEAL))
    .then_some((message, after))
}
