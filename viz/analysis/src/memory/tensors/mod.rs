//! The tensors of a run: their totals, their list, and the story of one.

mod list;
mod story;

use std::collections::BTreeSet;

use serde::Serialize;
use strum::IntoEnumIterator;
use ts_rs::TS;

pub(super) use self::list::searchable;
pub use self::list::{Layout, Place, TensorOrder, TensorQuery};
pub use self::story::{TensorEntry, TensorStory};
use super::text::advice::freeing_all;
use super::{Memory, MemoryReport, OperationRange, Tensor};
use crate::kernels::logs::Origin;
use crate::warning::Warning;

/// Counts of the tensors in the range. A place or layout without any is left out.
#[derive(Debug, Serialize, TS)]
pub struct TensorTotals {
    pub origin: Origin,
    pub run_operations: usize,
    pub run_tensors: usize,
    pub devices: usize,
    pub tensors: usize,
    pub places: Vec<(Place, usize)>,
    pub layouts: Vec<(Layout, usize)>,
    pub high_consumers: usize,
    pub late: usize,
    /// This leaves views out, as the Buffers page and the command count.
    pub late_buffers: usize,
    /// How many were checked against torch, and how many failed such a check.
    pub compared: usize,
    pub mismatched: usize,
    /// A sentence for each memory whose peak would fall if every tensor were freed just after its
    /// last use, or else one that says that none would.
    pub advice: Vec<(Option<Memory>, String)>,
    pub warnings: Vec<Warning>,
}

impl MemoryReport {
    /// Those that hold memory, or are used, during any of the operations, with their positions.
    fn tensors_in(&self, range: OperationRange) -> impl Iterator<Item = (usize, &Tensor)> {
        let positions = self.positions(range);
        self.tensors.iter().enumerate().filter(move |(_, tensor)| {
            range == OperationRange::default()
                || self.tensor_lifetime(tensor).is_some_and(|life| {
                    life.from.max(positions.start) < life.until.min(positions.end)
                })
        })
    }

    pub fn tensor_totals(&self, range: OperationRange) -> TensorTotals {
        let tensors = Vec::from_iter(self.tensors_in(range).map(|(_, tensor)| tensor));
        let count = |passes: &dyn Fn(&Tensor) -> bool| tensors.iter().filter(|t| passes(t)).count();
        let places =
            Place::iter().map(|place| (place, count(&|tensor| Place::of(tensor) == place)));
        let layouts = Layout::iter().map(|layout| (layout, count(&|tensor| layout.fits(tensor))));
        let gains = [Memory::L1, Memory::Dram]
            .map(|memory| (memory, self.off_peak_if_all_freed(self.scope(memory, range))));
        let late = tensors.iter().filter(|tensor| tensor.late_deallocation);
        let late_buffers = BTreeSet::from_iter(late.filter_map(|tensor| tensor.buffers.first()));
        TensorTotals {
            origin: self.source.origin,
            run_operations: self.operations.len(),
            run_tensors: self.tensors.len(),
            devices: self.devices.len(),
            tensors: tensors.len(),
            places: places.filter(|&(_, count)| count > 0).collect(),
            layouts: layouts.filter(|&(_, count)| count > 0).collect(),
            high_consumers: count(&|tensor| tensor.high_consumer),
            late: count(&|tensor| tensor.late_deallocation),
            late_buffers: late_buffers.len(),
            compared: count(&|tensor| !tensor.comparisons.is_empty()),
            mismatched: count(&|tensor| tensor.worst_comparison().is_some_and(|c| !c.matches)),
            advice: freeing_all(&gains, &self.within(self.scope(Memory::L1, range))),
            warnings: self.warnings.clone(),
        }
    }
}
