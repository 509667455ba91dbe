//! Every zone of some logs, laid out in lanes, so that any window of time can be drawn at once.
//!
//! `build` reads the logs once into a `lane` for each RISC and depth, whose `pages` go to a
//! temporary file. A `window` or a `search` then reads only the pages that it needs. Times are
//! cycles from the first event of a zone's chip, and places are cycles along an [`Axis`].
//!
//! ```no_run
//! use ttl_analysis::kernels::logs::Logs;
//! use ttl_analysis::kernels::zone_index::{Grid, ZoneIndex};
//!
//! let index = ZoneIndex::build(&Logs::open("generated/profiler/.logs".as_ref())?)?;
//! let axis = index.axis(false);
//! let first_lane = index.window(0, axis, Grid::over(0, axis.length(), 1000), None)?;
//! # Ok::<(), ttl_analysis::Error>(())
//! ```

mod axis;
mod build;
mod critical_path;
mod lane;
mod search;
#[cfg(test)]
mod tests;
mod window;

use std::collections::BTreeSet;
use std::io;
use std::ops::Range;

use serde::Serialize;
use ts_rs::TS;
use ttl_formats::site_map::{ProbeKind, SiteKind};

pub use self::axis::{Axis, Stretch};
use self::critical_path::CriticalPaths;
pub use self::critical_path::{PathSummary, PathWindow};
use self::lane::{Lane, Shape};
pub use self::search::{Cursor, Found, Scope, Wanted};
pub use self::window::{Grid, LaneWindow};
use crate::kernels::coverage::LaunchKey;
use crate::kernels::export::labels::Label;
use crate::kernels::logs::Logs;
use crate::spill::Spill;
use crate::track::{Call, LaunchId, Place, Processor, Track};
use crate::warning::Warning;
use crate::{Error, Result};

/// The limit is for a name or a line of code. Longer ones are cut, so that answers stay small.
const LONGEST_TEXT: usize = 200;

pub struct ZoneIndex {
    /// They are sorted by chip, node and RISC.
    pub tracks: Vec<TrackRows>,
    /// They are sorted by their starts.
    pub launches: Vec<LaunchSpan>,
    /// How many the run has, each once for all its chips, and also those without a zone.
    pub numbered_launches: usize,
    pub zones: u64,
    pub warnings: Vec<Warning>,
    rows: Vec<Row>,
    paths: CriticalPaths,
    pages: Spill,
    labels: Vec<Label>,
    cut_labels: BTreeSet<u32>,
    /// The index is the number that an event has for its launch.
    launch_positions: Vec<usize>,
    squeezed: Axis,
    true_to_scale: Axis,
}

struct Row {
    lane: Lane,
    track: usize,
    /// The first moment of its chip. Chips' clocks are unrelated, so each starts at 0.
    zero: i64,
}

/// The lanes of one RISC: firmware, kernel, each depth of zones, and marks, where it has them.
#[derive(Clone, Debug, Serialize, TS)]
pub struct TrackRows {
    pub place: Place,
    pub risc: Processor,
    pub first_lane: usize,
    pub firmware: bool,
    pub kernel: bool,
    pub depths: usize,
    pub marks: bool,
    /// In some launch its zones stop before its kernel does.
    pub cut: bool,
}

impl TrackRows {
    pub fn lanes(&self) -> Range<usize> {
        let others = [self.firmware, self.kernel, self.marks].map(usize::from);
        self.first_lane..self.first_lane + self.depths + others.iter().sum::<usize>()
    }
}

/// One launch on one chip.
#[derive(Clone, Debug)]
pub struct LaunchSpan {
    pub id: LaunchId,
    pub chip: u32,
    /// What `ttlc` calls it.
    pub operation: Option<String>,
    key: LaunchKey,
    /// This is the number that [`Launches`](crate::run::Launches) gives it.
    pub number: usize,
    pub probes: ProbeKind,
    pub start: i64,
    pub end: i64,
    /// The RISC that ends last.
    pub last: Track,
    pub critical_path: Option<PathSummary>,
}

impl LaunchSpan {
    pub fn call(&self) -> Call {
        self.id.on(Some(self.chip))
    }
}

/// The same in every index of the same logs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
pub struct ZoneId {
    pub lane: usize,
    pub ordinal: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ZoneKind {
    /// A firmware or kernel zone.
    Frame,
    /// A line's arithmetic, transfers, pushes and pops.
    Work,
    BufferWait,
    NocWait,
    /// A signpost, or a hand-written zone or mark.
    Named,
    /// The rest of a kernel whose timeline is cut short.
    Cut,
}

/// What all entries into a zone share.
#[derive(Clone, Debug, Serialize, TS)]
pub struct ZoneLabel {
    pub name: String,
    pub kind: ZoneKind,
    /// This is a line of the Python source.
    pub line: Option<u32>,
    pub code: Option<String>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct ZoneDetail {
    pub id: ZoneId,
    pub label: ZoneLabel,
    /// The Python file and line where there is a site map, else the C++ ones.
    pub source: Option<(String, u32)>,
    /// Positions among the tracks and the launches.
    pub track: usize,
    pub launch: usize,
    pub start: i64,
    /// Its start on the axis.
    pub at: i64,
    /// They include what its probes cost. `None` for a mark.
    pub cycles: Option<u64>,
    /// What a data record holds, as text, since it may be too large for JSON's numbers.
    pub value: Option<String>,
    /// All entries into this zone on this RISC of this node, in every launch.
    pub entries: u64,
    pub mean_cycles: f64,
    pub longest_cycles: u64,
}

impl ZoneIndex {
    pub fn build(logs: &Logs) -> Result<Self> {
        build::build(logs)
    }

    pub fn axis(&self, true_to_scale: bool) -> &Axis {
        if true_to_scale { &self.true_to_scale } else { &self.squeezed }
    }

    pub fn has_lines(&self) -> bool {
        self.labels.iter().filter_map(|label| label.site).any(|site| site.1 != SiteKind::Signpost)
    }

    /// `number` is one that a window gave.
    pub fn label(&self, number: u32) -> ZoneLabel {
        let label = &self.labels[number as usize];
        let kind = match label.site.map(|(_, kind)| kind) {
            _ if label.is_frame => ZoneKind::Frame,
            _ if self.cut_labels.contains(&number) => ZoneKind::Cut,
            Some(SiteKind::Work | SiteKind::CbPush | SiteKind::CbPop) => ZoneKind::Work,
            Some(SiteKind::CbWait | SiteKind::CbReserve) => ZoneKind::BufferWait,
            Some(SiteKind::NocWait) => ZoneKind::NocWait,
            Some(SiteKind::Signpost) | None => ZoneKind::Named,
        };
        let short = |text: &String| text.chars().take(LONGEST_TEXT).collect();
        let (name, code) = (short(&label.name), label.code.as_ref().map(short));
        ZoneLabel { name, kind, line: label.site.map(|(line, _)| line), code }
    }

    pub fn zone(&self, id: ZoneId, axis: &Axis) -> Result<Option<ZoneDetail>> {
        let Some(row) = self.rows.get(id.lane) else { return Ok(None) };
        let event = row.lane.get(id.ordinal, &self.pages).map_err(unreadable)?;
        Ok(event.map(|event| {
            let lanes = &self.rows[self.tracks[row.track].lanes()];
            let tallies = || lanes.iter().filter_map(|row| row.lane.tallies.get(&event.label));
            let entries: u64 = tallies().map(|tally| tally.count).sum();
            let start = row.time(event.start);
            ZoneDetail {
                id,
                label: self.label(event.label),
                source: self.labels[event.label as usize].source.clone(),
                track: row.track,
                launch: self.launch_positions[event.launch as usize],
                start,
                at: axis.place(start),
                cycles: (event.shape == Shape::Span).then_some(event.amount),
                value: (event.shape == Shape::Value).then(|| event.amount.to_string()),
                entries,
                mean_cycles: tallies().map(|t| t.cycles as f64).sum::<f64>() / entries as f64,
                longest_cycles: tallies().map(|tally| tally.longest.0).max().unwrap_or(0),
            }
        }))
    }
}

impl Row {
    fn time(&self, clock: i64) -> i64 {
        build::since(self.zero, clock)
    }
}

fn unreadable(cause: io::Error) -> Error {
    Error::reading(&std::env::temp_dir())(cause)
}
