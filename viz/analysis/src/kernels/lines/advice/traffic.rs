//! Advice on moving fewer bytes.

use ttl_chip::format::DataFormat;
use ttl_chip::{Bytes, Cycles};

use super::{Case, Proposal, REPEATED, lines, names, ratio, times};
use crate::kernels::lines::facts::ROUND_TRIP;
use crate::kernels::lines::tensors::Moved;
use crate::kernels::lines::{Line, OtherEnd, TensorMemory, TensorTraffic};
use crate::text;

/// DRAM is the limit of any arrangement when the bytes that are needed take this share of the time.
const AT_LIMIT: f64 = 0.88;
/// A block that goes through a pipe is read, sent and copied out, at about these cycles a byte, and
/// waits for about so many round trips.
const PIPE_CYCLES_A_BYTE: f64 = 0.12;
const PIPE_ROUND_TRIPS: u64 = 3;

impl Case<'_> {
    fn lines_at<'c>(&'c self, ends: &'c [OtherEnd]) -> impl Iterator<Item = &'c Line> {
        self.facts.movers().flat_map(move |thread| {
            let is_one = move |line: &&Line| {
                ends.iter().any(|end| (&end.kernel, end.line) == (&thread.kernel, line.line))
            };
            thread.lines.iter().filter(is_one)
        })
    }

    /// What the launch would gain if the tensor were not read at all.
    fn saving_of_reads(&self, tensor: &TensorTraffic) -> f64 {
        let each = self.lines_at(&tensor.read_by).map(|line| {
            let is_it = |moved: &&Moved| {
                self.facts.tensors.get(moved.tensor).is_some_and(|it| std::ptr::eq(it, tensor))
            };
            let own = line.moved.iter().filter(is_it).map(|moved| moved.bytes[0]).sum();
            let all = line.moved.iter().flat_map(|moved| moved.bytes).sum();
            line.saving_cycles.0 as f64 * ratio(own, all)
        });
        each.sum()
    }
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
    let at_most = Cycles(shared.iter().map(|tensor| case.saving_of_reads(tensor) as u64).sum());
    let after = after.max(case.facts.time.saturating_sub(at_most));
    let among = match most.seen.as_ref().map(|seen| seen.reads.same_along) {
        Some([true, false]) if shared.len() == 1 => " of its row",
        Some([false, true]) if shared.len() == 1 => " of its column",
        _ => "",
    };
    let up_to = if most.seen.is_some() { "" } else { "up to " };
    let message = format!(
        "Multicast {}: {up_to}{nodes:.0} nodes each read the same {}s from DRAM, at {}. Let \
         one node read each block, and send it to the others{among} through a `ttl.PipeNet`.",
        names(&shared),
        most.unit(),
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
                    "Its {} a node fit in L1, so read each block once, and hold it or carry its \
                     value for as long as it is needed.",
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
        let saving = Cycles((case.saving_of_reads(tensor) * spared) as u64);
        let message = format!(
            "Reuse {}: a node reads each of its {}s {}, at {}. {cure}",
            tensor.quoted_name,
            tensor.unit(),
            times(factor),
            lines(&tensor.read_by)
        );
        Some((message, case.facts.time.saturating_sub(saving)))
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
