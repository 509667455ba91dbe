//! About how much of an op's time its busiest core needs for unpacking, math and packing.
//!
//! The costs are in cycles. They are rounded from replicas of ttnn's kernels that ran on the
//! emulator with their transfers taken out.

use ttl_chip::format::{TILE_SIDE, TILE_VALUES};

use super::clues::{Clues, is_sharded_in_l1, tiles_wide};
use crate::ops::report::{Attributes, Category};

/// Every kernel sets up its units first.
const SETUP: f64 = 1000.0;
/// One pass of the matrix unit over a pair of tiles, and unpacking the pair.
const PHASE: f64 = 16.0;
const UNPACK_PAIR: f64 = 24.0;
const PACK: f64 = 30.0;
/// A tile that is only copied, tilized, added or reduced.
const LIGHT_TILE: f64 = 70.0;
/// A vector function such as silu or gelu.
const ACTIVATION: f64 = 1500.0;
/// The first is for each tile, and the second for each row of tiles.
const NORM: [f64; 2] = [700.0, 2500.0];
const SOFTMAX: [f64; 2] = [450.0, 1000.0];
/// Attention's softmax has an approximate exp, and divides once a row.
const SCORE_TILE: f64 = 300.0;
/// When an elementwise op's reader ends, compute has at most this many tiles left.
const TILES_IN_FLIGHT: f64 = 4.0;

/// The estimate is in percent of the op's time. It is unknown for an op whose kernel we know
/// nothing of.
pub(super) fn estimate(clues: &Clues<'_>) -> Option<f64> {
    let op = clues.op;
    let cycles = if op.multiplies() {
        products(clues)?
    } else if clues.is_named(&["LayerNorm", "RMSNorm", "RmsNorm"]) {
        by_rows(clues, NORM)?
    } else if clues.is_named(&["Softmax"]) {
        by_rows(clues, SOFTMAX)?
    } else if only_adds(clues) || only_arranges(clues) || op.short_name() == "Reduce" {
        clues.tiles_a_core()? * LIGHT_TILE
    } else if is_elementwise(clues) {
        let tiles = clues.tiles_a_core()?;
        tiles * backlog(clues)? / tiles.min(TILES_IN_FLIGHT)
    } else {
        return None;
    };
    Some(clues.percent_of(SETUP + cycles))
}

/// How long compute goes on after the reader has ended, in cycles.
pub(super) fn backlog(clues: &Clues<'_>) -> Option<f64> {
    let ends = clues.ends?;
    let reader = ends.ncrisc.zip(ends.brisc).map_or(ends.ncrisc, |(a, b)| Some(a.min(b)))?;
    Some(clues.cycles_in(ends.compute? - reader).max(0.0))
}

pub(super) fn is_elementwise(clues: &Clues<'_>) -> bool {
    clues.is_named(&["Unary", "Binary", "Ternary", "Where", "Typecast", "Bcast"])
}

/// Whether it adds, subtracts or multiplies, and applies no function besides.
pub(super) fn only_adds(clues: &Clues<'_>) -> bool {
    let variant = clues.op.detail.split(' ').next().unwrap_or_default();
    clues.op.op_code.starts_with("Binary")
        && ["ADD", "SUB", "MUL"].contains(&variant)
        && !has_activation(clues)
}

fn only_arranges(clues: &Clues<'_>) -> bool {
    matches!(clues.op.category, Some(Category::TensorManipulation | Category::DataMovement))
        && !is_elementwise(clues)
}

/// The packer applies relu at no cost.
fn has_activation(clues: &Clues<'_>) -> bool {
    Attributes::of(&clues.op.row).variant_of("UnaryOpType").is_some_and(|name| name != "RELU")
}

/// A core takes whole rows of tiles, unless the tensor is sharded.
fn by_rows(clues: &Clues<'_>, [a_tile, a_row]: [f64; 2]) -> Option<f64> {
    let input = clues.op.inputs.first()?;
    let width = tiles_wide(input)?;
    let rows = (clues.tiles()? / width / clues.cores?).ceil();
    let tiles = if is_sharded_in_l1(input) { clues.tiles_a_core()? } else { rows * width };
    Some(tiles * a_tile + rows * a_row)
}

fn products(clues: &Clues<'_>) -> Option<f64> {
    let (op, tile) = (clues.op, TILE_VALUES as f64);
    let output = op.outputs.first()?;
    let mut cores = clues.cores?.min((output.elements()? / tile).max(1.0));
    // This one gives each line of the grid its own rows of tiles, even where there are too few.
    if clues.is_named(&["MinimalMatmul"]) {
        let rows = output.elements()? / output.padded?[3].max(1) as f64 / TILE_SIDE as f64;
        cores = cores.min(rows.max(1.0) * cores.sqrt());
    }
    let products = op.flops? / (2.0 * tile * TILE_SIDE as f64) / cores;
    let math = products * (PHASE * f64::from(op.fidelity? as u8 + 1)).max(UNPACK_PAIR);
    if let Some(attention) = op.attention {
        return Some(
            (math + attention.scores / tile / cores * SCORE_TILE) * attention.busiest_chip,
        );
    }
    let outputs = (output.elements()? / tile / cores).ceil();
    // The partial sums are packed after each block of the inner dimension.
    let block = op.matmul.and_then(|config| config.inner_block).filter(|&block| block > 0);
    let packs = block.map_or(outputs, |block| (products / block as f64).max(outputs));
    // A convolution tilizes each tile of windows before it multiplies it by a row of weights.
    let weights_wide = tiles_wide(output)?;
    let tilized = if op.is_convolution { products / weights_wide } else { 0.0 };
    let activations = if has_activation(clues) { outputs } else { 0.0 };
    Some(math + packs * PACK + tilized * LIGHT_TILE + activations * ACTIVATION)
}
