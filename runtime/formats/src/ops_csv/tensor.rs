//! An op's input or output, as the CSV describes it.

use serde::Serialize;
use ttl_chip::format::{DataFormat, TILE_SIDE, value_bits_of};

use super::Text;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Tensor {
    /// W, Z, Y and X as stored, with the padding to whole tiles.
    pub padded: Option<[u64; 4]>,
    /// The same without padding. The oldest CSVs do not have it.
    pub logical: Option<[u64; 4]>,
    /// `TILE` or `ROW_MAJOR`.
    pub layout: Option<Text>,
    /// `BFLOAT16`, `BFLOAT8_B` and so on.
    pub datatype: Option<Text>,
    /// Such as `DEV_0_DRAM_INTERLEAVED` or `DEV_0_L1_HEIGHT_SHARDED`.
    pub memory: Option<Text>,
}

/// The names of one tensor's columns.
pub struct TensorNames {
    /// These are for W, Z, Y and X.
    pub axes: [String; 4],
    /// These are for the layout, the datatype and the memory.
    pub texts: [String; 3],
}

impl TensorNames {
    /// `side` is `INPUT` or `OUTPUT`.
    pub fn new(side: &str, slot: usize) -> Self {
        Self {
            axes: ["W", "Z", "Y", "X"].map(|axis| format!("{side}_{slot}_{axis}_PAD[LOGICAL]")),
            texts: ["LAYOUT", "DATATYPE", "MEMORY"].map(|part| format!("{side}_{slot}_{part}")),
        }
    }
}

impl Tensor {
    /// The logical shape may have any rank; dimensions beyond four are folded into the first.
    pub fn new(shape: &[u64], layout: &str, datatype: &str, memory: &str) -> Self {
        let mut logical = [1u64; 4];
        for (from_end, &size) in shape.iter().rev().enumerate() {
            let slot = &mut logical[3usize.saturating_sub(from_end)];
            *slot = slot.saturating_mul(size);
        }
        let mut padded = logical;
        if layout == "TILE" {
            padded[2..].iter_mut().for_each(|size| *size = size.next_multiple_of(TILE_SIDE));
        }
        Self {
            padded: Some(padded),
            logical: Some(logical),
            layout: Some(layout.into()),
            datatype: Some(datatype.into()),
            memory: Some(memory.into()),
        }
    }

    /// The memory without its device: `DRAM_INTERLEAVED`.
    pub fn placement(&self) -> Option<&str> {
        let memory = self.memory.as_deref()?;
        let after_device = memory.strip_prefix("DEV_").and_then(|rest| rest.split_once('_'));
        Some(after_device.map_or(memory, |(_, placement)| placement))
    }

    pub fn in_dram(&self) -> Option<bool> {
        Some(self.memory.as_deref()?.contains("DRAM"))
    }

    pub fn elements(&self) -> Option<f64> {
        Some(self.padded?.iter().map(|&size| size as f64).product())
    }

    /// A block format's shared exponents, a byte for 16 elements, are left out as tt-perf-report
    /// leaves them out, so that the two tools' percentages can be compared.
    pub fn element_bytes(&self) -> Option<f64> {
        Some(value_bits_of(self.datatype.as_deref()?)? as f64 / 8.0)
    }

    pub fn format(&self) -> Option<DataFormat> {
        DataFormat::from_name(self.datatype.as_deref()?)
    }

    /// `BF16`, `BFP8`.
    pub fn short_datatype(&self) -> Option<&str> {
        self.format().map(DataFormat::short_name).or(self.datatype.as_deref())
    }

    /// `64x128`, padded, without leading ones.
    pub fn shape_text(&self) -> Option<String> {
        let padded = self.padded?;
        let ones = padded[..2].iter().take_while(|&&size| size == 1).count();
        Some(Vec::from_iter(padded[ones..].iter().map(u64::to_string)).join("x"))
    }
}
