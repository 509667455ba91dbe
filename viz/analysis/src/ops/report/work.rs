//! What an op has to do, inferred from its tensors and attributes: arithmetic and DRAM traffic.

use serde::Serialize;

use super::attention::Attention;
use super::attributes::Attributes;
use super::{Category, traffic};
use crate::ops::{Row, Tensor};

/// How a matmul's program divides it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct MatmulConfig {
    pub dram_sharded: bool,
    pub sparse: bool,
    pub inner_block: Option<u64>,
    pub subblock_height: Option<u64>,
    pub subblock_width: Option<u64>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Work {
    /// What tells this op from others of its name: `32 x 64 x 128`, or `ADD 32x64`.
    pub detail: String,
    pub flops: Option<f64>,
    pub dram_bytes: Option<f64>,
    pub matmul: Option<MatmulConfig>,
    pub is_convolution: bool,
    pub attention: Option<Attention>,
    /// It is a sparse matmul, and nothing says how many of its batches ran.
    pub lacks_active_count: bool,
}

impl Work {
    pub fn of(row: &Row, category: Category, active_experts: Option<u32>) -> Self {
        let attributes = Attributes::of(row);
        if row.op_code.contains("Matmul") {
            let config = matmul_config(row, attributes);
            let work = matmul(row, attributes, config.sparse, active_experts);
            return Self { matmul: Some(config), ..work.unwrap_or_default() };
        }
        let dram_bytes = traffic::least_dram_bytes(row, category);
        if row.op_code.contains("Conv2d") || row.op_code.contains("OptimizedConv") {
            let work = convolution(row, attributes).unwrap_or_default();
            return Self { dram_bytes, is_convolution: true, ..work };
        }
        let variant = match row.short_name() {
            "Halo" => window(attributes),
            name if name.starts_with("Binary") => {
                attributes.variant_of("BinaryOpType").map(Into::into)
            }
            "Unary" => attributes.variant_of("UnaryOpType").map(Into::into),
            _ => None,
        };
        let shown = if traffic::reads_a_part(row) { &row.outputs } else { &row.inputs };
        let words = variant.into_iter().chain(shown.first().and_then(Tensor::shape_text));
        let (detail, attention) = (Vec::from_iter(words).join(" "), Attention::of(row, attributes));
        let flops = attention.map(|attention| attention.flops);
        Self { detail, dram_bytes, flops, attention, ..Self::default() }
    }
}

fn matmul_config(row: &Row, attributes: Attributes<'_>) -> MatmulConfig {
    // The second names are MinimalMatmul's.
    let either = |name, other| attributes.number(name).or_else(|| attributes.number(other));
    MatmulConfig {
        dram_sharded: attributes.mention("DRAMShardedProgramConfig"),
        sparse: row.op_code.contains("SparseMatmul"),
        inner_block: either("in0_block_w", "K_block_size"),
        subblock_height: either("out_subblock_h", "subblock_h"),
        subblock_width: either("out_subblock_w", "subblock_w"),
    }
}

fn sizes(tensor: &Tensor) -> Option<[f64; 4]> {
    Some(tensor.padded.filter(|sizes| !sizes.contains(&0))?.map(|size| size as f64))
}

fn matmul(
    row: &Row,
    attributes: Attributes<'_>,
    sparse: bool,
    active_experts: Option<u32>,
) -> Option<Work> {
    let tensors = [row.inputs.first()?, row.inputs.get(1)?, row.outputs.first()?];
    let ([a_w, a_z, mut m, mut k], [b_w, b_z, b_y, mut n]) =
        (sizes(tensors[0])?, sizes(tensors[1])?);
    // Older releases transposed first and kept the attribute, so the output has the last word.
    let [.., out_y, out_x] = sizes(tensors[2])?;
    if attributes.flag("transpose_a") == Some(true) && out_y == k {
        (m, k) = (k, m);
    }
    if attributes.flag("transpose_b") == Some(true) && out_x == b_y {
        n = b_y;
    }
    let shape = format!("{m} x {k} x {n}");
    if !sparse {
        let batch = a_w.max(b_w) * a_z.max(b_z);
        return Some(Work {
            detail: if batch > 1.0 { format!("b={{{batch}}} x {shape}") } else { shape },
            flops: Some(2.0 * batch * m * k * n),
            dram_bytes: tensors.iter().map(|t| traffic::in_dram(t, t.elements())).sum(),
            ..Work::default()
        });
    }
    let (groups, batches) = sparse_batches(attributes, a_w * a_z, b_w * b_z);
    let counted = attributes.number("nnz").map(|count| count as f64);
    let active = counted.or(active_experts.map(|experts| f64::from(experts) * groups));
    let bytes = |(tensor, each): (&&Tensor, f64)| traffic::in_dram(tensor, Some(each * active?));
    Some(Work {
        detail: format!(
            "active={}/{batches} x {shape}",
            active.map_or("?".into(), |n| n.to_string())
        ),
        flops: active.map(|active| 2.0 * active * m * k * n),
        dram_bytes: tensors.iter().zip([m * k, k * n, m * n]).map(bytes).sum(),
        lacks_active_count: active.is_none(),
        ..Work::default()
    })
}

/// The groups that each choose their own experts, and the batches if all were chosen.
fn sparse_batches(attributes: Attributes<'_>, a_batch: f64, b_batch: f64) -> (f64, f64) {
    let a_is_sparse = attributes.flag("is_input_a_sparse").unwrap_or(false);
    let b_is_sparse = attributes.flag("is_input_b_sparse").unwrap_or(true);
    let groups = match (a_is_sparse, b_is_sparse) {
        (true, true) => 1.0,
        (true, false) => (a_batch / b_batch).floor().max(1.0),
        (false, true) => a_batch,
        (false, false) => return (a_batch, a_batch.max(b_batch)),
    };
    (groups, groups * b_batch)
}

/// Counts it as a matmul of output positions by window and input channels by output channels.
fn convolution(row: &Row, attributes: Attributes<'_>) -> Option<Work> {
    let [height, width] = attributes.numbers("window_hw")?.map(|size| size as f64);
    let m = sizes(row.outputs.first()?)?[2];
    let k = sizes(row.inputs.first()?)?[3] * height * width;
    let n = sizes(row.inputs.get(1)?)?[3];
    let mut detail = format!("{m} x {k} x {n}");
    detail.extend(attributes.number("act_block_h_ntiles").map(|tiles| format!(" ABH={tiles}")));
    for (name, mark) in [("enable_act_double_buffer", " ADB"), ("enable_split_reader", " SR")] {
        detail.extend((attributes.flag(name) == Some(true)).then_some(mark));
    }
    Some(Work { detail, flops: Some(2.0 * m * k * n).filter(|&f| f > 0.0), ..Work::default() })
}

/// `w=3x3 s=2x2 p=1`, without what is neutral.
fn window(attributes: Attributes<'_>) -> Option<String> {
    let [height, width] = attributes.numbers("window_hw")?;
    let mut text = format!("w={height}x{width}");
    for (name, mark) in [("stride_hw", 's'), ("dilation_hw", 'd')] {
        let steps = attributes.numbers(name).filter(|&steps| steps != [1, 1]);
        text.extend(steps.map(|[y, x]| format!(" {mark}={y}x{x}")));
    }
    match attributes.numbers("padding") {
        None | Some([0, 0, 0, 0]) => {}
        Some(sides) if sides == [sides[0]; 4] => text += &format!(" p={}", sides[0]),
        Some(sides) => text += &format!(" p={}", sides.map(|side| side.to_string()).join(",")),
    }
    Some(text)
}
