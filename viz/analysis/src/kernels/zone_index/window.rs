//! What a lane looks like in a window of time: zones that can be seen, and blocks of the others.

use serde::Serialize;
use ts_rs::TS;

use super::lane::{Event, Summary, Visitor};
use super::{Axis, Row, Stretch, Wanted, ZoneIndex, unreadable};
use crate::Result;

const MOST_CELLS: usize = 8192;
const FURTHEST: i64 = 1 << 60;

/// A part of an axis, in cells of about a pixel.
#[derive(Clone, Copy, Debug, Serialize, TS)]
pub struct Grid {
    from: i64,
    /// It counts cycles.
    cell: i64,
    cells: usize,
}

impl Grid {
    /// The grid has at most `cells` cells.
    pub fn over(from: i64, to: i64, cells: usize) -> Self {
        let from = from.clamp(0, FURTHEST);
        let length = to.clamp(from + 1, FURTHEST + 1).abs_diff(from);
        let cell = length.div_ceil(cells.clamp(1, MOST_CELLS) as u64);
        Self { from, cell: cell as i64, cells: length.div_ceil(cell) as usize }
    }

    fn halved(self) -> Self {
        Self { cell: 2 * self.cell, cells: self.cells.div_ceil(2), ..self }
    }

    fn touches(&self, start: i64, end: i64) -> bool {
        end >= self.from && start <= self.from + self.cell * self.cells as i64
    }

    fn cell_of(&self, place: i64) -> usize {
        (((place - self.from).max(0) / self.cell) as usize).min(self.cells - 1)
    }

    /// Takes items in the order of their starts, and keeps those in view that start `apart` cells
    /// apart. Of two that are closer, the longer stays.
    fn thin<T>(&self, apart: usize, items: impl Iterator<Item = (i64, i64, T)>) -> Vec<T> {
        let mut kept: Vec<(usize, i64, T)> = Vec::new();
        for (start, end, item) in items.filter(|(start, end, _)| self.touches(*start, *end)) {
            let (slot, length) = (self.cell_of(start) / apart, end - start.max(self.from));
            kept.pop_if(|last| last.0 == slot && last.1 < length);
            if kept.last().is_none_or(|last| last.0 != slot) {
                kept.push((slot, length, item));
            }
        }
        kept.into_iter().map(|(_, _, item)| item).collect()
    }
}

#[derive(Debug, Serialize, TS)]
pub struct LaneWindow {
    pub lane: usize,
    /// Each is its start from the grid's, its cycles, its label and its ordinal.
    pub zones: Vec<(i64, u64, u32, u64)>,
    /// Zones narrower than a cell, merged. Each is its first cell, its number of cells, the label
    /// of its longest zone, its number of zones, the percentage of it that they fill, and 1 if
    /// one of them is wanted.
    pub blocks: Vec<(usize, usize, u32, u64, u8, u8)>,
}

#[derive(Clone, Copy, Default)]
struct Cell {
    /// A zone of at least a cell's width that starts here, with its ordinal.
    wide: Option<(Event, u64)>,
    narrow: Option<Summary>,
    /// The ordinal of the narrow zone, while there is only one.
    ordinal: u64,
    wanted: bool,
}

struct Painter<'a> {
    row: &'a Row,
    axis: &'a Axis,
    grid: Grid,
    wanted: Option<&'a Wanted>,
    cells: Vec<Cell>,
}

impl Painter<'_> {
    fn place(&self, clock: i64) -> i64 {
        self.axis.place(self.row.time(clock))
    }

    fn merge(&mut self, cell: usize, summary: Summary, ordinal: u64) {
        let cell = &mut self.cells[cell];
        cell.narrow = Some(cell.narrow.map_or(summary, |held| held.join(summary)));
        cell.ordinal = ordinal;
        cell.wanted |= self.wanted.is_some_and(|wanted| wanted.has(summary.longest.1));
    }
}

impl Visitor for Painter<'_> {
    fn enters(&mut self, summary: &Summary, first: u64) -> bool {
        let (start, end) = (self.place(summary.start), self.place(summary.end));
        if !self.grid.touches(start, end) {
            return false;
        }
        let cell = self.grid.cell_of(start);
        let may_hide_a_match = self.wanted.is_some_and(|wanted| {
            wanted.may_be_in(summary) && !wanted.has(summary.longest.1) && !self.cells[cell].wanted
        });
        let is_cut_by_edge = !self.grid.touches(start, start) || !self.grid.touches(end, end);
        if end - start >= self.grid.cell || may_hide_a_match || is_cut_by_edge {
            return true;
        }
        self.merge(cell, *summary, first);
        false
    }

    fn event(&mut self, event: &Event, ordinal: u64) {
        let start = self.place(event.start);
        let end = start.saturating_add_unsigned(event.duration());
        if !self.grid.touches(start, end) {
            return;
        }
        let cell = self.grid.cell_of(start);
        if end - start < self.grid.cell {
            return self.merge(cell, Summary::of(event), ordinal);
        }
        // Two meet only at the window's edge, or where launches are drawn over each other.
        let wide = &mut self.cells[cell].wide;
        if wide.is_none_or(|(held, _)| held.end() < event.end()) {
            *wide = Some((*event, ordinal));
        }
    }
}

impl ZoneIndex {
    /// `lane` is one of a track's.
    pub fn window(
        &self,
        lane: usize,
        axis: &Axis,
        grid: Grid,
        wanted: Option<&Wanted>,
    ) -> Result<LaneWindow> {
        self.paint(&self.rows[lane], lane, axis, grid, wanted)
    }

    pub(super) fn paint(
        &self,
        row: &Row,
        lane: usize,
        axis: &Axis,
        grid: Grid,
        wanted: Option<&Wanted>,
    ) -> Result<LaneWindow> {
        let wanted = wanted.filter(|wanted| wanted.is_in(&row.lane));
        let cells = vec![Cell::default(); grid.cells];
        let mut painter = Painter { row, axis, grid, wanted, cells };
        row.lane.walk(&self.pages, &mut painter).map_err(unreadable)?;

        let mut zones = Vec::new();
        let mut blocks: Vec<(usize, usize, Summary, bool)> = Vec::new();
        let offset = |clock| painter.place(clock) - grid.from;
        for (at, cell) in painter.cells.iter().enumerate() {
            let continues = |last: &(usize, usize, Summary, bool), next: &Summary| {
                (last.0 + last.1, last.2.longest.1, last.3) == (at, next.longest.1, cell.wanted)
            };
            match (cell.narrow, blocks.last_mut()) {
                (None, _) => {}
                (Some(next), Some(last)) if continues(last, &next) => {
                    (last.1, last.2) = (last.1 + 1, last.2.join(next));
                }
                (Some(one), _) if one.count == 1 => {
                    zones.push((offset(one.start), one.busy, one.longest.1, cell.ordinal));
                }
                (Some(next), _) => blocks.push((at, 1, next, cell.wanted)),
            }
            zones.extend(
                cell.wide.map(|(e, ordinal)| (offset(e.start), e.amount, e.label, ordinal)),
            );
        }
        let block = |(first, cells, all, wanted): (usize, usize, Summary, bool)| {
            let filled = 100.0 * all.busy as f64 / (cells as f64 * grid.cell as f64);
            (first, cells, all.longest.1, all.count, filled.min(100.0) as u8, u8::from(wanted))
        };
        Ok(LaneWindow { lane, zones, blocks: blocks.into_iter().map(block).collect() })
    }

    /// The windows of several lanes, on a coarser grid if they would have over `most` pieces.
    pub fn windows(
        &self,
        lanes: &[usize],
        axis: &Axis,
        mut grid: Grid,
        wanted: Option<&Wanted>,
        most: usize,
    ) -> Result<(Grid, Vec<LaneWindow>)> {
        let (mut windows, mut pieces) = (Vec::new(), 0);
        while let Some(&lane) = lanes.get(windows.len()) {
            let window = self.window(lane, axis, grid, wanted)?;
            pieces += window.zones.len() + window.blocks.len();
            windows.push(window);
            if pieces > most && grid.cells > 1 {
                (grid, windows, pieces) = (grid.halved(), Vec::new(), 0);
            }
        }
        Ok((grid, windows))
    }

    /// The positions of a chip's launches that can be told apart on the grid.
    pub fn launches_in(&self, chip: u32, axis: &Axis, grid: Grid) -> Vec<usize> {
        let on_chip = self.launches.iter().enumerate().filter(|(_, launch)| launch.chip == chip);
        grid.thin(6, on_chip.map(|(at, l)| (axis.place(l.start), axis.place(l.end), at)))
    }
}

impl Axis {
    /// Those that can be told apart on the grid.
    pub fn stretches_in(&self, grid: Grid) -> Vec<Stretch> {
        grid.thin(4, self.stretches.iter().map(|s| (s.at, s.at + s.length + self.gap, *s)))
    }
}
