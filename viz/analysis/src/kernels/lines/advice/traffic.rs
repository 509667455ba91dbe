//! Advice on moving fewer bytes.

use ttl_chip::format::DataFormat;
use ttl_chip::{Bytes, Cycles};

use super::{Case, Proposal, lines};
use crate::kernels::lines::facts::ROUND_TRIP;
use crate::kernels::lines::{Line, OtherEnd, TensorMemory, TensorTraffic};
use crate::text;

/// From this factor on, bytes that are moved again are worth a word.
const REPEATED: f64 = 1.2;
/// DRAM is the limit of any arrangement when the bytes that are needed take this share of the time.
const AT_LIMIT: f64 = 0.88;
/// A block that goes through a pipe is read, sent and copied out, at about these cycles a byte, and
/// waits for about so many round trips.
const PIPE_CYCLES_A_BYTE: f64 = 0.12;
const PIPE_ROUND_TRIPS: u64 = 3;

fn ratio(more: Bytes, less: Bytes) -> f64 {
    more.0 as f64 / less.0.max(1) as f64
}

fn names(tensors: &[&TensorTraffic]) -> String {
    text::list(&tensors.iter().map(|tensor| &tensor.quoted_name).collect::<Vec<_>>(), 3)
}

/// `8 times`, or `1.5 times`.
pub(super) fn times(factor: f64) -> String {
    format!("{} times", (factor * 10.0).round() / 10.0)
}

impl Case<'_> {
    fn lines_at<'c>(&'c self, ends: &'c [OtherEnd]) -> impl Iterator<Item = &'c Line> {
        self.facts.movers().flat_map(move |thread| {
            let is_one = move |line: &&Line| {
                ends.iter().any(|end| (&end.kernel, end.line) == (&thread.kernel, line.line))
            };
            thread.lines.iter().filter(is_one)
        })
    }

    /// What other nodes wrote over. Probes see only that a tensor is written as often as the grid
    /// has rows or columns, which then lack their coordinate.
    fn overwritten(&self, tensor: &TensorTraffic) -> (Bytes, [bool; 2]) {
        if let Some(seen) = &tensor.seen {
            return (seen.overwritten, seen.writes.same_along);
        }
        let [_, needed] = tensor.needed();
        let (factor, [columns, rows]) =
            (ratio(tensor.written_bytes, needed), self.facts.loads.grid());
        let explains = |nodes: u16| nodes > 1 && factor == f64::from(nodes);
        let along = match [explains(columns), explains(rows)] {
            _ if explains(columns.saturating_mul(rows)) => [columns > 1, rows > 1],
            [false, false] => return Default::default(),
            [true, true] => [false; 2],
            one => one,
        };
        (tensor.written_bytes.saturating_sub(needed), along)
    }
}

pub(super) fn duplicate_work(case: &Case<'_>) -> Proposal {
    let tensors = case.facts.tensors;
    let written: Bytes = tensors.iter().map(|tensor| tensor.written_bytes).sum();
    let again: Bytes = tensors.iter().map(|tensor| case.overwritten(tensor).0).sum();
    let factor = ratio(written, written.saturating_sub(again));
    let worst =
        tensors.iter().max_by_key(|it| case.overwritten(it).0).filter(|_| factor >= REPEATED)?;
    let [columns, rows] = case.facts.loads.grid();
    let (who, cure) = match case.overwritten(worst).1 {
        [true, true] => ("All nodes do".to_owned(), "no thread's tiles depend on `ttl.node`"),
        [false, true] => (
            format!("The {rows} rows of nodes do"),
            "the node's y coordinate, the second of `ttl.node(dims=2)`, is unused",
        ),
        [true, false] => (
            format!("The {columns} columns of nodes do"),
            "the node's x coordinate, the first of `ttl.node(dims=2)`, is unused",
        ),
        [false, false] => ("Several nodes do".to_owned(), "their shares overlap"),
    };
    let message = format!(
        "{who} the same work: each tile of {} is written {}, at {}, since {cure}. Give each node \
         its own tiles.",
        worst.quoted_name,
        times(ratio(
            worst.written_bytes,
            worst.written_bytes.saturating_sub(case.overwritten(worst).0)
        )),
        lines(&worst.written_by),
    );
    // The first block still has to come in, and the last to go out.
    let after = case.scaled(1.0 / factor) + Cycles(4 * ROUND_TRIP);
    let needed = case.facts.needed_dram_bytes().unwrap_or_default();
    Some((message, after.max(case.facts.dram_time(case.facts.best_layout, needed))))
}

pub(super) fn shared_input(case: &Case<'_>) -> Proposal {
    // Probes cannot tell which nodes read a tile again.
    let readers = |tensor: &TensorTraffic| {
        let at_most =
            || ratio(tensor.read_bytes, tensor.needed()[0]).min(tensor.reading_nodes as f64);
        let seen =
            tensor.seen.as_ref().map(|it| ratio(it.reads.distinct_by_node, it.reads.distinct));
        let is_input = tensor.memory == TensorMemory::Dram && tensor.written_bytes.0 == 0;
        Some(seen.unwrap_or_else(at_most)).filter(|&nodes| is_input && nodes >= 2.0)
    };
    let spared =
        |it: &TensorTraffic| it.read_bytes.0 as f64 * (1.0 - 1.0 / readers(it).unwrap_or(1.0));
    let most = case.facts.tensors.iter().max_by(|a, b| spared(a).total_cmp(&spared(b)))?;
    let (nodes, all) = (readers(most)?, case.facts.tensors.iter());
    let shared: Vec<&TensorTraffic> = all.filter(|it| spared(it) >= spared(most) / 4.0).collect();
    // Two tensors can come through both data movers at once.
    let piping = |tensor: &&TensorTraffic| {
        let blocks: u64 = case.lines_at(&tensor.read_by).filter_map(|line| line.count).sum();
        let waits = blocks as f64 * (PIPE_ROUND_TRIPS * ROUND_TRIP) as f64;
        let all_nodes = tensor.read_bytes.0 as f64 * PIPE_CYCLES_A_BYTE + waits;
        Cycles((all_nodes / tensor.reading_nodes.max(1) as f64) as u64)
    };
    let spared = Bytes(shared.iter().map(|tensor| spared(tensor) as u64).sum());
    let moving = case.facts.dram_time_without(case.facts.own_layout, [spared, Bytes(0)]);
    let after = shared.iter().map(piping).max()?.max(moving).max(case.computing());
    let among = match most.seen.as_ref().map(|seen| seen.reads.same_along) {
        Some([true, false]) if shared.len() == 1 => " of its row",
        Some([false, true]) if shared.len() == 1 => " of its column",
        _ => "",
    };
    let up_to = if most.seen.is_some() { "" } else { "up to " };
    let message = format!(
        "Multicast {}: {up_to}{nodes:.0} nodes each read the same tiles from DRAM, at {}. Let one node \
         read each block, and send it to the others{among} through a `ttl.PipeNet`.",
        names(&shared),
        lines(shared.iter().flat_map(|tensor| &tensor.read_by)),
    );
    Some((message, after))
}

pub(super) fn repeated_reads(case: &Case<'_>) -> Proposal {
    let proposal = |tensor: &TensorTraffic| {
        let factor = tensor.read_again().filter(|&factor| factor >= REPEATED)?;
        let a_node =
            Bytes((tensor.read_bytes.0 as f64 / factor) as u64 / tensor.reading_nodes.max(1));
        let (cure, spared) = match a_node.0 as f64 <= case.spare_l1(1) {
            true => (
                format!(
                    "Its {} a node fit in L1, so read each block once, and hold it or carry its value for as long as it is needed.",
                    text::bytes(a_node)
                ),
                1.0 - 1.0 / factor,
            ),
            false if case.spare_l1(2) >= 0.0 => (
                "Use each block for twice as many results before the next is read.".to_owned(),
                0.5_f64.min(1.0 - 1.0 / factor),
            ),
            false => return None,
        };
        let saving = case.lines_at(&tensor.read_by).map(|line| line.saving_cycles).max()?;
        let message = format!(
            "Reuse {}: a node reads each of its tiles {}, at {}. {cure}",
            tensor.quoted_name,
            times(factor),
            lines(&tensor.read_by)
        );
        Some((message, case.facts.time.saturating_sub(Cycles((saving.0 as f64 * spared) as u64))))
    };
    case.facts.tensors.iter().filter_map(proposal).min_by_key(|(_, after)| *after)
}

pub(super) fn at_limit(case: &Case<'_>) -> Proposal {
    let facts = case.facts;
    let least = facts.dram_time(facts.best_layout, facts.needed_dram_bytes()?);
    if least < case.scaled(AT_LIMIT) {
        return None;
    }
    let mut in_dram = facts.tensors.iter().filter(|tensor| tensor.memory == TensorMemory::Dram);
    let (narrower, name) = match in_dram.any(|tensor| tensor.dtype == "float32") {
        true => (DataFormat::Bfloat16, "bfloat16 in place of float32"),
        false => (DataFormat::Bfp8, "bfloat8_b"),
    };
    let mut spared = [Bytes(0); 2];
    for tensor in facts.tensors.iter().filter(|tensor| tensor.memory == TensorMemory::Dram) {
        let format = DataFormat::from_name(&tensor.dtype).filter(|format| !format.is_integer());
        let kept = format.map_or(1.0, |it| narrower.tile_bytes() as f64 / it.tile_bytes() as f64);
        for (spared, moved) in spared.iter_mut().zip([tensor.read_bytes, tensor.written_bytes]) {
            *spared += Bytes((moved.0 as f64 * (1.0 - kept)) as u64);
        }
    }
    let message = format!(
        "This is at the limit of DRAM bandwidth for the bytes that it needs. Only moving fewer \
         bytes will help: keep tensors in L1, or fuse it with the next operation. Or use {name}."
    );
    let left =
        facts.dram_time_without(facts.own_layout, spared).0 as f64 / case.moving().0.max(1) as f64;
    Some((message, case.scaled(left).max(case.computing())))
}
