//! The part of the map that is in view, in a size that does not grow with the run.

use serde::{Deserialize, Serialize};
use strum::VariantArray;
use ts_rs::TS;

use super::{AddressMap, Column, Raster, Shape};
use crate::memory::buffer::{Buffer, BufferId};
use crate::memory::lifetime::BufferEntry;
use crate::memory::{MemoryLayout, MemoryReport, OperationRef};
use crate::{Error, Result};

const MOST_MARKS: usize = 3000;
const MOST_CELLS: [usize; 2] = [1600, 600];
/// The smallest buffer that has room for words has so many cells.
const LABELLED: [f64; 2] = [36.0, 11.0];
const USUAL_PIXELS: [usize; 2] = [1000, 400];
const LONGEST_LABEL: usize = 80;

/// Positions across and heights up.
#[derive(Clone, Copy, Debug, Serialize, TS)]
pub struct Area {
    pub from: f64,
    pub until: f64,
    pub low: f64,
    pub high: f64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Overlays {
    /// Paints each buffer by its memory layout.
    pub layout: bool,
    /// Sets apart the idle end of each lifetime.
    pub late: bool,
}

/// What a buffer's colour says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS, VariantArray)]
#[serde(rename_all = "snake_case")]
pub enum Paint {
    Held,
    Unread,
    Temporary,
    Idle,
    Interleaved,
    HeightSharded,
    WidthSharded,
    BlockSharded,
    OtherSharded,
    UnknownLayout,
}

/// A buffer's rectangle.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Mark {
    pub buffer: BufferId,
    pub from: f64,
    pub idle_from: Option<f64>,
    pub until: f64,
    pub low: u64,
    pub high: u64,
    pub paint: Paint,
    pub label: Option<String>,
}

#[derive(Debug, Serialize, TS)]
pub struct MapPicture {
    pub area: Area,
    pub marks: Vec<Mark>,
    /// How many more buffers are in the area. They are in `raster`.
    pub merged: usize,
    pub raster: Option<Raster>,
    pub columns: Vec<Column>,
}

impl Paint {
    pub(super) fn by_lifetime(buffer: &Buffer) -> Self {
        match buffer.last_use {
            _ if buffer.is_temporary() => Self::Temporary,
            Some(_) => Self::Held,
            None => Self::Unread,
        }
    }

    pub(super) fn by_layout(layout: Option<MemoryLayout>, sharded: Option<bool>) -> Self {
        match layout {
            Some(MemoryLayout::Interleaved | MemoryLayout::SingleBank) => Self::Interleaved,
            Some(MemoryLayout::HeightSharded) => Self::HeightSharded,
            Some(MemoryLayout::WidthSharded) => Self::WidthSharded,
            Some(MemoryLayout::BlockSharded) => Self::BlockSharded,
            Some(MemoryLayout::NdSharded) => Self::OtherSharded,
            None if sharded == Some(true) => Self::OtherSharded,
            None => Self::UnknownLayout,
        }
    }
}

impl Shape {
    pub(super) fn mark(&self, overlays: Overlays) -> Mark {
        Mark {
            buffer: self.buffer,
            from: self.from,
            idle_from: self.idle_from.filter(|_| overlays.late),
            until: self.until,
            low: self.low,
            high: self.high,
            paint: if overlays.layout { self.by_layout } else { self.by_lifetime },
            label: None,
        }
    }

    /// The width and height of its part in the area, if it touches it.
    fn within(&self, area: &Area) -> Option<[f64; 2]> {
        let width = self.until.min(area.until) - self.from.max(area.from);
        let height = (self.high as f64).min(area.high) - (self.low as f64).max(area.low);
        (width >= 0.0 && height >= 0.0).then_some([width, height])
    }
}

/// A part of the map. An edge that is left out is the map's own.
#[derive(Clone, Copy, Debug, Default, Deserialize, TS)]
#[serde(default)]
pub struct AreaQuery {
    pub from: Option<f64>,
    pub until: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
    /// The size of the screen, in pixels.
    pub width: Option<usize>,
    pub height: Option<usize>,
    /// These two choose the [`Overlays`].
    pub layout: bool,
    pub late: bool,
}

/// What lies at the middle of an area.
#[derive(Debug, Serialize, TS)]
pub struct Point {
    pub operation: Option<OperationRef>,
    pub usage: Option<Column>,
    pub buffer: Option<BufferEntry>,
}

impl AddressMap {
    pub fn whole_area(&self) -> Area {
        let positions = self.scope.positions();
        let (from, until) = (positions.start as f64, positions.end.max(positions.start + 1) as f64);
        Area { from, until, low: 0.0, high: self.bands.height(u64::MAX).max(1) as f64 }
    }

    fn area(&self, query: AreaQuery) -> Result<Area> {
        let whole = self.whole_area();
        let (from, until) = (query.from.unwrap_or(whole.from), query.until.unwrap_or(whole.until));
        let (low, high) = (query.low.unwrap_or(whole.low), query.high.unwrap_or(whole.high));
        if ![until - from, high - low].iter().all(|&side| side.is_finite() && side > 0.0) {
            return Err(Error::BadQuestion("from must be below until, and low below high"));
        }
        Ok(Area { from, until, low, high })
    }

    pub fn picture(&self, report: &MemoryReport, query: AreaQuery) -> Result<MapPicture> {
        let (area, overlays) =
            (self.area(query)?, Overlays { layout: query.layout, late: query.late });
        let pixels =
            [query.width.unwrap_or(USUAL_PIXELS[0]), query.height.unwrap_or(USUAL_PIXELS[1])];
        let cells = [0, 1].map(|side| pixels[side].clamp(1, MOST_CELLS[side]));
        let across = cells[0] as f64 / (area.until - area.from);
        let up = cells[1] as f64 / (area.high - area.low);
        let in_cells = |[width, height]: [f64; 2]| [width * across, height * up];
        let visible = self.shapes.iter().filter_map(|s| Some((s, in_cells(s.within(&area)?))));
        let (mut exact, mut merged): (Vec<_>, Vec<_>) = (visible.collect(), Vec::new());
        if exact.len() > MOST_MARKS {
            (exact, merged) = exact.into_iter().partition(|(_, [w, h])| w.min(*h) >= 2.0);
            exact.sort_by(|(_, a), (_, b)| (b[0] * b[1]).total_cmp(&(a[0] * a[1])));
            merged.extend(exact.drain(exact.len().min(MOST_MARKS)..));
        }
        let labelled = |(shape, [width, height]): (&Shape, [f64; 2])| {
            let has_room = width >= LABELLED[0] && height >= LABELLED[1];
            let tensor = has_room.then(|| report.main_tensor(&report.buffers[shape.buffer]));
            let words = tensor.flatten().map(|tensor| format!("{} · {}", tensor.id, tensor.spec));
            let label = words.map(|words| words.chars().take(LONGEST_LABEL).collect());
            Mark { label, ..shape.mark(overlays) }
        };
        let small = merged.iter().map(|(shape, _)| shape.mark(overlays));
        Ok(MapPicture {
            marks: exact.into_iter().map(labelled).collect(),
            merged: merged.len(),
            raster: (!merged.is_empty()).then(|| Raster::new(&area, cells, small)),
            columns: self.columns(report, &area, cells[0].div_ceil(2)),
            area,
        })
    }

    pub fn point(&self, report: &MemoryReport, query: AreaQuery) -> Result<Point> {
        let area = self.area(query)?;
        let from = area.from.midpoint(area.until).floor();
        let usage = self.columns(report, &Area { from, until: from + 1.0, ..area }, 1).pop();
        Ok(Point {
            operation: usage.as_ref().map(|column| report.operations[column.position].reference()),
            usage,
            buffer: self.buffer_at(&area).map(|id| report.buffer_entry(&report.buffers[id])),
        })
    }

    /// The buffer at the middle of `area`, or else the nearest within it.
    fn buffer_at(&self, area: &Area) -> Option<BufferId> {
        let off = |[from, to]: [f64; 2], [start, end]: [f64; 2]| {
            let middle = start.midpoint(end);
            (from - middle).max(middle - to).max(0.0) / (end - start)
        };
        let distance = |shape: &Shape| {
            off([shape.from, shape.until], [area.from, area.until])
                + off([shape.low as f64, shape.high as f64], [area.low, area.high])
        };
        let near = self.shapes.iter().filter(|shape| shape.within(area).is_some());
        near.min_by(|a, b| distance(a).total_cmp(&distance(b))).map(|shape| shape.buffer)
    }
}
