//! An op's DRAM traffic: what was carried where that is known, and else what it cannot avoid, which
//! is each byte that it needs, moved once.

use serde::Serialize;
use ts_rs::TS;

use super::Category;
use crate::ops::{Row, Tensor};

/// Where a figure of DRAM traffic comes from. The surest is first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum DramBasis {
    /// The emulator counted it.
    Emulated,
    /// It is the sum of a whole NoC trace.
    Traced,
    /// It is inferred from the tensors, or is what a trace kept.
    LowerBound,
}

/// `least` is what the op's tensors suggest.
pub(super) fn best_known(row: &Row, least: Option<f64>) -> Option<(f64, DramBasis)> {
    match (row.emulated_dram_bytes, row.traced_dram) {
        (Some(bytes), _) => Some((bytes as f64, DramBasis::Emulated)),
        (None, Some(traced)) if traced.complete => Some((traced.bytes as f64, DramBasis::Traced)),
        (None, traced) => {
            let kept = traced.map(|traced| traced.bytes as f64).filter(|&bytes| bytes > 0.0);
            Some((least.into_iter().chain(kept).reduce(f64::max)?, DramBasis::LowerBound))
        }
    }
}

/// The bytes of `elements` of the tensor if it lies in DRAM, else 0.
pub(super) fn in_dram(tensor: &Tensor, elements: Option<f64>) -> Option<f64> {
    if tensor.in_dram()? { Some(elements? * tensor.element_bytes()?) } else { Some(0.0) }
}

fn is_any(row: &Row, words: &[&str]) -> bool {
    words.iter().any(|word| row.op_code.contains(word))
}

/// Whether it picks its output out of an input that may be far larger.
pub(super) fn reads_a_part(row: &Row) -> bool {
    let name = row.short_name();
    ["Slice", "PaddedSlice", "Embeddings", "Gather", "GridSample", "InterleavedToShardedPartial"]
        .contains(&name)
        || name.contains("Unpad")
}

/// `None` where the tensors do not tell.
pub(super) fn least_dram_bytes(row: &Row, category: Category) -> Option<f64> {
    let (first, outputs) = (row.inputs.first()?, &row.outputs[..]);
    let whole = |tensor: &Tensor| in_dram(tensor, tensor.elements());
    // How much these touch depends on the values in a tensor, or on its padding alone.
    let attends_so_far = is_any(row, &["Sdpa", "SDPA", "DotProduct"]) && is_any(row, &["Decode"]);
    if attends_so_far || is_any(row, &["FillPad", "Expert", "AllToAll", "Dispatch", "Combine"]) {
        let touches_dram = row.inputs.iter().chain(outputs).any(|t| t.in_dram() != Some(false));
        return (!touches_dram).then_some(0.0);
    }
    // These write one input into a part of a larger tensor.
    let part_and_whole = match row.short_name() {
        "SliceWrite" | "ShardedToInterleavedPartial" => Some((first, row.inputs.get(1))),
        name if name.contains("Cache") => Some((row.inputs.get(1)?, Some(first))),
        _ => None,
    };
    if let Some((part, target)) = part_and_whole {
        let target = target.or(outputs.first())?;
        let elements = part.logical.or(part.padded)?.iter().map(|&size| size as f64).product();
        return Some(in_dram(part, Some(elements))? + in_dram(target, Some(elements))?);
    }
    // An output that the caller allocated, and a collective's scratch, are listed as inputs too.
    let listed = row.inputs.len();
    let (read, outputs) = match row.short_name() {
        _ if category == Category::Collective => (1, &outputs[outputs.len().saturating_sub(1)..]),
        "Move" | "Copy" | "Unary" | "Typecast" | "Reshard" | "Slice" => (1, outputs),
        "InterleavedToSharded" | "ShardedToInterleaved" => (1, outputs),
        "Binary" | "BinaryNg" => (2, outputs),
        "Generic" | "GenericOp" if !row.modelled && row.inputs.last() == outputs.last() => {
            (listed - 1, outputs)
        }
        _ => (listed, outputs),
    };
    let most = if reads_a_part(row) { outputs.first()?.elements()? } else { f64::INFINITY };
    let inputs = row.inputs.iter().take(read).filter(|tensor| **tensor != Tensor::default());
    let reads = inputs.map(|tensor| in_dram(tensor, tensor.elements().map(|n| n.min(most))));
    reads.chain(outputs.iter().map(whole)).sum()
}
