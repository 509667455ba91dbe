//! The table of tensors.

use std::fmt::Write;

use serde::{Deserialize, Serialize};
use strum::EnumIter;
use ts_rs::TS;

use crate::listing::{Words, sorted};
use crate::memory::{Memory, MemoryLayout, MemoryReport, OperationId, OperationRange, Tensor};

/// Which tensors to list, and in which order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, TS)]
#[serde(default)]
pub struct TensorQuery {
    /// Each of these words must occur in its description or in its operations.
    pub filter: Option<String>,
    pub memory: Option<Place>,
    pub layout: Option<Layout>,
    pub high_consumers: bool,
    pub late: bool,
    pub mismatched: bool,
    pub sort: Option<TensorOrder>,
    pub descending: bool,
}

/// A buffer type, or the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS, EnumIter)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    L1,
    Dram,
    L1Small,
    Trace,
    System,
    Host,
}

/// How a tensor is spread over banks, or how its elements are ordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS, EnumIter)]
#[serde(rename_all = "snake_case")]
pub enum Layout {
    Interleaved,
    Sharded,
    HeightSharded,
    WidthSharded,
    BlockSharded,
    NdSharded,
    Tile,
    RowMajor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum TensorOrder {
    Id,
    Shape,
    Dtype,
    Memory,
    Address,
    Size,
    Producer,
    Consumers,
    LastConsumer,
    Lifetime,
    Idle,
    Pcc,
}

/// What a row is sorted by.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Key<'a> {
    Count(u64),
    Real(f64),
    Text(&'a str),
}

impl Place {
    pub fn of(tensor: &Tensor) -> Self {
        match tensor.memory {
            Some(Memory::L1) => Self::L1,
            Some(Memory::Dram) => Self::Dram,
            Some(Memory::L1Small) => Self::L1Small,
            Some(Memory::Trace) => Self::Trace,
            Some(Memory::System) => Self::System,
            None => Self::Host,
        }
    }
}

impl Layout {
    pub fn fits(self, tensor: &Tensor) -> bool {
        let is = |layout| memory_layout(tensor) == Some(layout);
        match self {
            Self::Interleaved => is(MemoryLayout::Interleaved),
            Self::Sharded => tensor.spec.is_sharded(),
            Self::HeightSharded => is(MemoryLayout::HeightSharded),
            Self::WidthSharded => is(MemoryLayout::WidthSharded),
            Self::BlockSharded => is(MemoryLayout::BlockSharded),
            Self::NdSharded => is(MemoryLayout::NdSharded),
            Self::Tile => tensor.spec.layout == "TILE",
            Self::RowMajor => tensor.spec.layout == "ROW_MAJOR",
        }
    }
}

/// A tensor on the host may still be given a config, which then means nothing.
fn memory_layout(tensor: &Tensor) -> Option<MemoryLayout> {
    tensor.memory.and(tensor.spec.memory_config.as_ref())?.layout
}

impl MemoryReport {
    /// Gives positions in [`Self::tensors`].
    pub(crate) fn list_tensors(&self, range: OperationRange, query: &TensorQuery) -> Vec<usize> {
        let words = Words::new(query.filter.as_deref());
        let text = |tensor: &Tensor| {
            let operations = [self.origin_of(tensor), self.last_consumer(tensor)];
            searchable(self, Some(tensor), tensor.address, operations)
        };
        let passes = |&(_, tensor): &(usize, &Tensor)| {
            query.memory.is_none_or(|place| Place::of(tensor) == place)
                && query.layout.is_none_or(|layout| layout.fits(tensor))
                && (!query.high_consumers || tensor.high_consumer)
                && (!query.late || tensor.late_deallocation)
                && (!query.mismatched || tensor.worst_comparison().is_some_and(|c| !c.matches))
                && words.occur_in(|| text(tensor))
        };
        let order = query.sort.unwrap_or(TensorOrder::Id);
        let rows = sorted(self.tensors_in(range).filter(passes), query.descending, |&(_, t)| {
            key(self, t, order)
        });
        rows.into_iter().map(|(at, _)| at).collect()
    }
}

fn key<'a>(report: &MemoryReport, tensor: &'a Tensor, order: TensorOrder) -> Option<Key<'a>> {
    let listed_lifetime = || report.tensor_lifetime(tensor).filter(|life| life.freed.is_some());
    Some(Key::Count(match order {
        TensorOrder::Dtype => return Some(Key::Text(&tensor.spec.dtype)),
        TensorOrder::Pcc => return tensor.worst_comparison()?.actual_pcc.map(Key::Real),
        TensorOrder::Id => tensor.id,
        TensorOrder::Shape => elements(&tensor.spec.shape)?,
        TensorOrder::Memory => {
            ((Place::of(tensor) as u64) << 8) | memory_layout(tensor).map_or(0, |l| l as u64 + 1)
        }
        TensorOrder::Address => tensor.address?,
        TensorOrder::Size => tensor.bytes?.0,
        TensorOrder::Producer => report.origin_of(tensor)?,
        TensorOrder::Consumers => tensor.consumers.len() as u64,
        TensorOrder::LastConsumer => report.last_consumer(tensor)?,
        TensorOrder::Lifetime => report.tensor_lifetime(tensor)?.operations() as u64,
        TensorOrder::Idle => listed_lifetime()?.idle_operations,
    }))
}

/// Counts the elements of a shape such as `[1, 20[32], 64]`, where an inner bracket holds a padded extent.
fn elements(shape: &str) -> Option<u64> {
    let extents = shape.split(',').map(|extent| extent.trim_matches([' ', '[', ']']));
    let mut logical = extents.filter_map(|e| e.split('[').next()).filter(|e| !e.is_empty());
    logical.try_fold(1_u64, |product, extent| Some(product.saturating_mul(extent.parse().ok()?)))
}

/// What a filter's words are looked for in, for a tensor or a buffer.
pub fn searchable(
    report: &MemoryReport,
    tensor: Option<&Tensor>,
    address: Option<u64>,
    operations: [Option<OperationId>; 2],
) -> String {
    let mut text = String::new();
    if let Some(tensor @ Tensor { id, spec, .. }) = tensor {
        let memory = tensor.memory.map_or("host", Memory::name);
        let layout = memory_layout(tensor).map_or("", MemoryLayout::name);
        _ = write!(text, "{id} {} {} {} {memory} {layout}", spec.shape, spec.dtype, spec.layout);
    }
    if let Some(address) = address {
        _ = write!(text, " {address} {address:#x}");
    }
    for operation in operations.into_iter().filter_map(|id| report.operation(id?)) {
        _ = write!(text, " {} {}", operation.id, operation.name);
        operation.location.iter().for_each(|line| _ = write!(text, " {line}"));
    }
    text
}
