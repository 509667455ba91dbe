//! Buffers that are too many or too small to send one by one, as cells of about a pixel.

use serde::Serialize;
use strum::VariantArray;
use ts_rs::TS;

use super::{Area, Mark, Paint};

/// A cell keeps its paint in the low bits, below a weight that decides between rivals.
const PAINT_BITS: u32 = 4;

/// A cell is painted if any buffer touches it, however small, so nothing disappears.
#[derive(Debug, Serialize, TS)]
pub struct Raster {
    pub columns: usize,
    pub rows: usize,
    pub paints: Vec<Paint>,
    /// Row after row from the bottom. Each is 16 times a number of cells, plus 0 if they are empty
    /// and else 1 more than their position in `paints`.
    pub runs: Vec<u32>,
}

impl Raster {
    pub(super) fn new(
        area: &Area,
        [columns, rows]: [usize; 2],
        marks: impl Iterator<Item = Mark>,
    ) -> Self {
        let cells_of = |[from, to]: [f64; 2], [start, end]: [f64; 2], count: usize| {
            let cell = |value: f64| (value - start) * count as f64 / (end - start);
            let first = (cell(from) as usize).min(count - 1);
            first..(cell(to).ceil() as usize).clamp(first + 1, count)
        };
        // Column after column, since most of these marks are narrow and tall.
        let mut cells = vec![0_u16; columns * rows];
        for mark in marks {
            let up = cells_of([mark.low as f64, mark.high as f64], [area.low, area.high], rows);
            let busy = Some((mark.from, mark.idle_from.unwrap_or(mark.until), mark.paint));
            let idle = mark.idle_from.map(|from| (from, mark.until, Paint::Idle));
            for (from, until, paint) in busy.into_iter().chain(idle) {
                if until < area.from || from > area.until {
                    continue;
                }
                // The longest piece in a cell gives it its paint.
                let weight = (((until - from).max(0.0) * 16.0).ln_1p() * 200.0).min(4095.0) as u16;
                let value = (weight << PAINT_BITS) | (paint as u16 + 1);
                for column in cells_of([from, until], [area.from, area.until], columns) {
                    let touched = &mut cells[column * rows..][up.clone()];
                    touched.iter_mut().for_each(|cell| *cell = value.max(*cell));
                }
            }
        }

        let paint_of = |value: u32| value & ((1 << PAINT_BITS) - 1);
        let mut runs: Vec<u32> = Vec::new();
        for row in 0..rows {
            for column in 0..columns {
                let paint = paint_of(cells[column * rows + row].into());
                match runs.last_mut() {
                    Some(run) if paint_of(*run) == paint => *run += 1 << PAINT_BITS,
                    _ => runs.push((1 << PAINT_BITS) | paint),
                }
            }
        }
        Self { columns, rows, paints: Paint::VARIANTS.into(), runs }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_smallest_buffer_keeps_a_cell_and_the_longest_piece_paints_it() {
        let mark = |from, idle_from, until, low, high| Mark {
            buffer: 0,
            from,
            idle_from,
            until,
            low,
            high,
            paint: Paint::Held,
            label: None,
        };
        let area = Area { from: 0.0, until: 400.0, low: 0.0, high: 2000.0 };
        let marks = [mark(350.0, None, 350.1, 1999, 2000), mark(99.0, Some(101.0), 250.0, 0, 1000)];
        let raster = Raster::new(&area, [4, 2], marks.into_iter());
        let runs = Vec::from_iter(raster.runs.iter().map(|run| {
            (run / 16, (run % 16).checked_sub(1).map(|paint| raster.paints[paint as usize]))
        }));
        let (held, idle) = (Some(Paint::Held), Some(Paint::Idle));
        assert_eq!(runs, [(1, held), (2, idle), (4, None), (1, held)]);
    }
}
