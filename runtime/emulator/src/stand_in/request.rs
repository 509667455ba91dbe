//! What Python asks for.

use serde::{Deserialize, Deserializer, de};

use super::layout::{Layout, Memory};
use super::ops::TensorOp;
use super::raw::Element;
use crate::DataFormat;

pub type TensorId = u64;
pub type DeviceId = u64;

#[derive(Debug, Deserialize)]
#[serde(transparent)]
pub struct Request(pub(super) Call);

#[derive(Debug, Deserialize)]
#[serde(tag = "call", rename_all = "snake_case")]
pub(super) enum Call {
    /// What each chip is like.
    Chip,
    OpenDevice {
        chips: Vec<usize>,
        l1_small_size: u64,
        /// 0 leaves it as it is.
        worker_l1_size: u64,
    },
    CloseDevice {
        device: DeviceId,
    },
    /// How full L1 and DRAM are.
    MemoryView {
        device: DeviceId,
    },
    Buffers {
        device: DeviceId,
    },
    /// A device tensor whose memory stays as it is.
    Allocate {
        shape: Vec<usize>,
        output: Output,
    },
    Compute {
        op: TensorOp,
        inputs: Vec<Input>,
        output: Output,
    },
    /// Another shape for the same memory, or null if the pages would differ.
    View {
        tensor: TensorId,
        shape: Vec<usize>,
    },
    /// A tensor for each chip's part.
    Parts {
        tensor: TensorId,
    },
    Read {
        tensor: TensorId,
        element: Element,
    },
    /// One part's pages, as if it were interleaved.
    ReadPages {
        tensor: TensorId,
        part: usize,
    },
    Deallocate {
        tensor: TensorId,
        /// Frees the memory even if a view still shares it.
        force: bool,
    },
    IsAllocated {
        tensor: TensorId,
    },
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub(super) enum Input {
    Tensor(TensorId),
    Scalar(Number),
}

#[derive(Debug, Deserialize)]
pub(super) struct Output {
    #[serde(deserialize_with = "data_format")]
    pub dtype: DataFormat,
    pub layout: Layout,
    /// `None` is the host.
    pub place: Option<(DeviceId, Memory)>,
    /// A tensor to write into, in place of a new one.
    pub into: Option<TensorId>,
    pub pad_value: Option<Number>,
}

#[derive(Debug, Default)]
pub struct Reply {
    pub value: serde_json::Value,
    pub bytes: Vec<u8>,
}

/// A number that comes as text, since JSON has no infinity.
#[derive(Clone, Copy, Debug)]
pub struct Number(pub f64);

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        String::deserialize(from)?.parse().map(Number).map_err(de::Error::custom)
    }
}

pub(super) fn data_format<'de, D: Deserializer<'de>>(from: D) -> Result<DataFormat, D::Error> {
    let name = String::deserialize(from)?;
    DataFormat::from_name(&name).ok_or_else(|| de::Error::custom(format!("no data type {name}")))
}
