//! Nodes that do the same work: they read the same tiles, and write the same tiles or none.

use ttl_chip::{Bytes, Cycles};

use super::{Case, Proposal, REPEATED, lines, names, ratio, times};
use crate::kernels::lines::TensorTraffic;
use crate::kernels::lines::facts::ROUND_TRIP;

/// How many nodes do each piece of work, whether they differ in x and in y, and how it shows.
type Finding = (f64, [bool; 2], String);

pub(super) fn duplicate_work(case: &Case<'_>) -> Proposal {
    let facts = case.facts;
    let (factor, along, evidence) = match facts.tensors.iter().all(|tensor| tensor.seen.is_some()) {
        true => overwriting(case).or_else(|| discarding(case))?,
        false => inferred(case)?,
    };
    let [columns, rows] = facts.loads.grid();
    let unit = case.unit();
    let unused = format!(", since no {unit} depends on `ttl.node`");
    let (who, cause) = match along {
        [true, true] => ("All nodes".to_owned(), &*unused),
        [false, true] => (
            format!("The {rows} rows of nodes"),
            ", since the node's y coordinate, the second of `ttl.node(dims=2)`, is unused",
        ),
        [true, false] => (
            format!("The {columns} columns of nodes"),
            ", since the node's x coordinate, the first of `ttl.node(dims=2)`, is unused",
        ),
        [false, false] => ("Several nodes".to_owned(), ""),
    };
    let message =
        format!("{who} do the same work: {evidence}{cause}. Give each node its own {unit}s.");
    // The first block still has to come in, and the last to go out.
    let after = case.scaled(1.0 / factor) + Cycles(4 * ROUND_TRIP);
    let needed = facts.dram_time(facts.best_layout, facts.needed_dram_bytes().unwrap_or_default());
    (factor >= REPEATED).then_some((message, after.max(needed)))
}

fn written_again(tensor: &TensorTraffic, factor: f64) -> String {
    let (name, place) = (&tensor.quoted_name, lines(&tensor.written_by));
    format!("each {} of {name} is written {}, at {place}", tensor.unit(), times(factor))
}

/// How many nodes read each tile of the inputs. Pipes hide that.
fn readers(case: &Case<'_>) -> f64 {
    let tensors = || case.facts.tensors.iter();
    let by_node = |it: &TensorTraffic| {
        it.seen.as_ref().map_or(it.read_bytes, |seen| seen.reads.distinct_by_node)
    };
    let once: Bytes = tensors().map(|tensor| tensor.needed()[0]).sum();
    match once.0 == 0 || case.facts.movers().any(|thread| thread.pipe_wait().0 > 0) {
        true => f64::INFINITY,
        false => ratio(tensors().map(by_node).sum(), once),
    }
}

/// Nodes that only write to the same place have a race, and no work to spare.
fn overwriting(case: &Case<'_>) -> Option<Finding> {
    let uses =
        || case.facts.tensors.iter().filter_map(|tensor| Some((tensor, tensor.seen.as_ref()?)));
    let factor = |written: Bytes, again| ratio(written, written.saturating_sub(again));
    let written = uses().map(|(_, seen)| seen.writes.distinct_by_node).sum();
    let in_all = factor(written, uses().map(|(_, seen)| seen.overwritten).sum()).min(readers(case));
    let (worst, seen) =
        uses().max_by_key(|(_, seen)| seen.overwritten).filter(|_| in_all >= REPEATED)?;
    let reads_agree =
        |axis: usize| uses().all(|(_, it)| it.reads.nodes == 0 || it.reads.same_along[axis]);
    let along = [0, 1].map(|axis| seen.writes.same_along[axis] && reads_agree(axis));
    Some((
        in_all,
        along,
        written_again(worst, factor(seen.writes.distinct_by_node, seen.overwritten)),
    ))
}

/// All nodes of a row or column read the same, and only one of them writes.
fn discarding(case: &Case<'_>) -> Option<Finding> {
    let tensors = case.facts.tensors;
    let inputs: Vec<&TensorTraffic> = tensors.iter().filter(|it| it.read_bytes.0 > 0).collect();
    let agree =
        |axis| inputs.iter().filter_map(|it| it.seen.as_ref()).all(|it| it.reads.same_along[axis]);
    let (along, grid) = ([0, 1].map(agree), case.facts.loads.grid());
    let alike: u64 = (0..2).filter(|&axis| along[axis]).map(|axis| u64::from(grid[axis])).product();
    let reading = inputs.iter().map(|tensor| tensor.reading_nodes).max()?;
    let writing: u64 = tensors.iter().map(|tensor| tensor.writing_nodes).max()?;
    let evidence = format!(
        "they read the same {}s of {}, at {}, and only one of them writes",
        case.unit(),
        names(&inputs),
        lines(inputs.iter().flat_map(|tensor| &tensor.read_by))
    );
    let is_discarded = writing > 0 && writing * alike <= reading && readers(case).is_finite();
    is_discarded.then_some((alike as f64, along, evidence))
}

/// Probes see only that tiles are read and written as often as the grid has rows or columns.
fn inferred(case: &Case<'_>) -> Option<Finding> {
    let worst = case.facts.tensors.iter().max_by_key(|tensor| tensor.written_bytes)?;
    let (factor, [columns, rows]) =
        (ratio(worst.written_bytes, worst.needed()[1]), case.facts.loads.grid());
    let explains = |nodes: u16| nodes > 1 && factor == f64::from(nodes);
    let along = match [explains(columns), explains(rows)] {
        // Any of them may be the cause, and a loop may be a part of it.
        [true, true] => [false; 2],
        [false, false] if explains(columns.saturating_mul(rows)) => [false; 2],
        [false, false] => return None,
        one => one,
    };
    Some((
        factor.min(readers(case)),
        along,
        written_again(worst, factor) + " (inferred from counts)",
    ))
}
