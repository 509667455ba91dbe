//! The buffer map: what is in view, what is under the pointer, and what to pick out.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_analysis::Part;
use ttl_analysis::memory::failure::Failure as FailedAllocation;
use ttl_analysis::memory::lifetime::BufferEntry;
use ttl_analysis::memory::run_map::top::{Ranked, Ranking};
use ttl_analysis::memory::run_map::{AddressMap, Area, Column, Overlays, Picture};
use ttl_analysis::memory::scope::Scope;
use ttl_analysis::memory::{Memory, OperationId, OperationRef};

use super::scope_of;
use crate::failure::{Answer, Failure};
use crate::reports::Selection;

const USUAL_PIXELS: [usize; 2] = [1000, 400];
const USUAL_RANKED: usize = 10;
const MOST_RANKED: usize = 50;

#[derive(Deserialize, TS)]
pub(super) struct AreaQuery {
    memory: Memory,
    device: Option<u64>,
    first: Option<OperationId>,
    last: Option<OperationId>,
    #[serde(default)]
    to_scale: bool,
    /// An edge that is left out is the map's own.
    from: Option<f64>,
    until: Option<f64>,
    low: Option<f64>,
    high: Option<f64>,
    /// In pixels.
    width: Option<usize>,
    height: Option<usize>,
    #[serde(default)]
    layout: bool,
    #[serde(default)]
    late: bool,
}

/// What lies at the middle of an area.
#[derive(Serialize, TS)]
pub(super) struct Point {
    operation: Option<OperationRef>,
    usage: Option<Column>,
    buffer: Option<BufferEntry>,
}

#[derive(Deserialize, TS)]
pub(super) struct TopQuery {
    memory: Memory,
    device: Option<u64>,
    first: Option<OperationId>,
    last: Option<OperationId>,
    #[serde(default)]
    to_scale: bool,
    by: Ranking,
    count: Option<usize>,
}

pub(super) fn failures(selection: &Selection) -> Answer<Arc<Vec<FailedAllocation>>> {
    let report = selection.memory()?;
    selection.keep(Part::Memory, "all failures", || Ok(report.failures()))
}

pub(super) fn address_map(
    selection: &Selection,
    scope: Scope,
    to_scale: bool,
) -> Answer<Arc<AddressMap>> {
    let (report, failures) = (selection.memory()?, failures(selection)?);
    let make = || Ok(AddressMap::new(&report, scope, &failures, to_scale));
    selection.keep(Part::Memory, &format!("{scope:?} {to_scale}"), make)
}

impl AreaQuery {
    fn locate(&self, selection: &Selection) -> Answer<(Arc<AddressMap>, Area)> {
        let report = selection.memory()?;
        let scope = scope_of(&report, self.memory, self.device, [self.first, self.last])?;
        let map = address_map(selection, scope, self.to_scale)?;
        let whole = map.whole_area();
        let area = Area {
            from: self.from.unwrap_or(whole.from),
            until: self.until.unwrap_or(whole.until),
            low: self.low.unwrap_or(whole.low),
            high: self.high.unwrap_or(whole.high),
        };
        if !area.is_sound() {
            return Err(Failure::bad_request("from must be below until, and low below high"));
        }
        Ok((map, area))
    }
}

pub(super) fn picture(selection: &Selection, query: AreaQuery) -> Answer<Picture> {
    let (map, area) = query.locate(selection)?;
    let pixels = [query.width.unwrap_or(USUAL_PIXELS[0]), query.height.unwrap_or(USUAL_PIXELS[1])];
    let overlays = Overlays { layout: query.layout, late: query.late };
    Ok(map.picture(&*selection.memory()?, area, pixels, overlays))
}

pub(super) fn point(selection: &Selection, query: AreaQuery) -> Answer<Point> {
    let (report, (map, area)) = (selection.memory()?, query.locate(selection)?);
    let from = area.from.midpoint(area.until).floor();
    let usage = map.columns(&report, &Area { from, until: from + 1.0, ..area }, 1).pop();
    Ok(Point {
        operation: usage.as_ref().map(|column| report.operations[column.position].reference()),
        usage,
        buffer: map.buffer_at(&area).map(|id| report.buffer_entry(&report.buffers[id])),
    })
}

pub(super) fn top(selection: &Selection, query: TopQuery) -> Answer<Vec<Ranked>> {
    let report = selection.memory()?;
    let scope = scope_of(&report, query.memory, query.device, [query.first, query.last])?;
    let map = address_map(selection, scope, query.to_scale)?;
    let unlinked = || Failure::not_found("this ranking needs an ops CSV of the same run");
    let times = query.by.needs_ops_csv().then(|| selection.on_device().ok_or_else(unlinked));
    let times = times.transpose()?;
    let count = query.count.unwrap_or(USUAL_RANKED).min(MOST_RANKED);
    Ok(map.top(&report, query.by, count, times.as_deref()))
}
