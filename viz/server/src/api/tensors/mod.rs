//! The Tensors page.

mod rows;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_analysis::kernels::logs::Origin;
use ttl_analysis::memory::tensor_story::TensorStory;
use ttl_analysis::memory::{Memory, MemoryReport, OperationId, Tensor, TensorId};
use ttl_analysis::warning::Warning;
use ttl_chip::Bytes;

pub(super) use self::rows::{Key, searchable, sorted};
use self::rows::{Layout, Place};
use super::Area;
use super::buffers::late_tensors;
use crate::failure::{Answer, Failure};
use crate::reports::Selection;

#[derive(Deserialize, TS)]
struct TotalsQuery {
    first: Option<OperationId>,
    last: Option<OperationId>,
}

/// Counts of the tensors in the range. A place or layout without any is left out.
#[derive(Serialize, TS)]
struct Totals {
    origin: Origin,
    run_operations: usize,
    run_tensors: usize,
    tensors: usize,
    places: Vec<(Place, usize)>,
    layouts: Vec<(Layout, usize)>,
    high_consumers: usize,
    late: usize,
    /// The same without views, as the Buffers page and the command count.
    late_buffers: usize,
    /// Checked against torch, and failing such a check.
    compared: usize,
    mismatched: usize,
    /// What freeing every tensor just after its last use would take off each peak.
    off_peak: Vec<(Memory, Bytes)>,
    warnings: Vec<Warning>,
}

#[derive(Deserialize, TS)]
struct StoryQuery {
    tensor: TensorId,
}

pub(super) fn add(area: &mut Area) {
    area.get("totals", totals).get("rows", rows::rows).get("story", story);
}

/// Those that hold memory, or are used, during any of the operations, with their positions.
fn in_range(
    report: &MemoryReport,
    [first, last]: [Option<OperationId>; 2],
) -> impl Iterator<Item = (usize, &Tensor)> {
    let positions = report.scope(Memory::L1, first, last).positions();
    report.tensors.iter().enumerate().filter(move |(_, tensor)| {
        (first, last) == (None, None)
            || report
                .tensor_lifetime(tensor)
                .is_some_and(|life| life.from.max(positions.start) < life.until.min(positions.end))
    })
}

fn totals(selection: &Selection, TotalsQuery { first, last }: TotalsQuery) -> Answer<Totals> {
    let report = selection.memory()?;
    let tensors = Vec::from_iter(in_range(&report, [first, last]).map(|(_, tensor)| tensor));
    let count = |passes: &dyn Fn(&Tensor) -> bool| tensors.iter().filter(|t| passes(t)).count();
    let places = Place::ALL.map(|place| (place, count(&|tensor| Place::of(tensor) == place)));
    let layouts = Layout::ALL.map(|layout| (layout, count(&|tensor| layout.fits(tensor))));
    let off_peak = [Memory::L1, Memory::Dram]
        .map(|memory| (memory, report.off_peak_if_all_freed_in(report.scope(memory, first, last))));
    let late = tensors.iter().filter(|tensor| tensor.late_deallocation);
    let late_buffers =
        std::collections::BTreeSet::from_iter(late.filter_map(|tensor| tensor.buffers.first()));
    Ok(Totals {
        origin: report.source.origin,
        run_operations: report.operations.len(),
        run_tensors: report.tensors.len(),
        tensors: tensors.len(),
        places: places.into_iter().filter(|&(_, count)| count > 0).collect(),
        layouts: layouts.into_iter().filter(|&(_, count)| count > 0).collect(),
        high_consumers: count(&|tensor| tensor.high_consumer),
        late: count(&|tensor| tensor.late_deallocation),
        late_buffers: late_buffers.len(),
        compared: count(&|tensor| !tensor.comparisons.is_empty()),
        mismatched: count(&|tensor| tensor.worst_comparison().is_some_and(|c| !c.matches)),
        off_peak: off_peak.into_iter().filter(|(_, bytes)| bytes.0 > 0).collect(),
        warnings: report.warnings.clone(),
    })
}

fn story(selection: &Selection, StoryQuery { tensor: id }: StoryQuery) -> Answer<TensorStory> {
    let report = selection.memory()?;
    let lack = || Failure::not_found(format!("this report has no tensor {id}"));
    let tensor = report.tensor(id).ok_or_else(lack)?;
    let buffer = tensor.buffers.first().filter(|_| tensor.late_deallocation);
    let late = match buffer {
        Some(&id) => late_tensors(selection, report.whole_run(report.buffers[id].memory))?,
        None => Default::default(),
    };
    Ok(report.tensor_story(tensor, &late))
}
