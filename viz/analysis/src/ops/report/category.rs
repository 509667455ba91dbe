//! What kind of work an op does, told from the words in its name, so that new ops find a place.

use serde::Serialize;
use ts_rs::TS;

use crate::ops::{OpKind, Row};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, TS)]
pub enum Category {
    Compute,
    /// Traffic between chips.
    #[serde(rename = "CCL")]
    Collective,
    /// A change of shape, layout or type.
    #[serde(rename = "TM")]
    TensorManipulation,
    /// A change of place.
    #[serde(rename = "DM")]
    DataMovement,
    Host,
    Other,
}

/// The first line that has a part of the name decides: a collective fused with a matmul computes.
const BY_WORD: [(Category, &str); 5] = [
    (Category::Compute, "Matmul RMS SDPA Sdpa DotProduct PostCombine"),
    (
        Category::Collective,
        "AllGather AllReduce AllToAll ReduceScatter Broadcast Send Recv Dispatch Combine \
         ReduceToRoot ReshardAsync PointToPoint",
    ),
    (Category::DataMovement, "Sharded Reshard Move Copy Clone Halo Cache Where"),
    (
        Category::TensorManipulation,
        "Heads Reshape Transpose Permute Slice Concat Split Repeat Tilize Untilize Typecast Pad \
         Fold Ternary",
    ),
    (
        Category::Compute,
        "Conv Binary Unary Norm Softmax Reduce Pool Sample Upsample Embedding Accumulation ArgMax \
         TopK Topk Sort Cumsum Bincount Ffn IntImg",
    ),
];

impl Category {
    pub(super) fn of(row: &Row) -> Self {
        if row.kind == OpKind::Host {
            return Self::Host;
        }
        let fits = |words: &str| words.split(' ').any(|word| row.op_code.contains(word));
        BY_WORD.iter().find(|(_, words)| fits(words)).map_or(Self::Other, |(category, _)| *category)
    }

    pub fn name(self) -> &'static str {
        ["Compute", "CCL", "TM", "DM", "Host", "Other"][self as usize]
    }
}
