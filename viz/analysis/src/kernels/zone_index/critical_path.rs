//! The threads that each launch's end waited for, as one more lane for each chip.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use indexmap::IndexSet;
use serde::Serialize;
use ts_rs::TS;

use super::lane::{Event, Lane, Shape};
use super::{Axis, Grid, LaneWindow, Row, ZoneIndex};
use crate::Result;
use crate::kernels::export::labels::Labels;
use crate::kernels::logs::TimelineFile;
use crate::spill::{self, Spill};
use crate::track::Track;

/// A thread on one node.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, TS)]
pub struct PathThread {
    /// Its function's.
    name: String,
    /// Its position among the tracks. That of a compute thread is its math RISC's.
    track: usize,
}

/// One launch's critical path in brief.
#[derive(Clone, Debug, Serialize, TS)]
pub struct PathSummary {
    /// Each function's percentage of it, the largest first.
    shares: Vec<(String, f64)>,
    /// How many nodes it passes, and the track that has most of it.
    nodes: usize,
    track: usize,
}

#[derive(Debug, Serialize, TS)]
pub struct PathWindow {
    legs: LaneWindow,
    /// They go by the labels of the legs.
    threads: Vec<(u32, PathThread)>,
}

#[derive(Default)]
pub(super) struct CriticalPaths {
    /// The key is the chip. An event's label is a position in `threads`.
    rows: BTreeMap<u32, Row>,
    threads: IndexSet<PathThread>,
}

impl CriticalPaths {
    /// `tracks` are in order, and `zero` is the first moment of the timeline's chip.
    pub fn add(
        &mut self,
        timeline: &TimelineFile,
        (tracks, zero): (&[Track], i64),
        labels: &Labels,
        pages: &mut Spill,
    ) -> Result<Option<PathSummary>> {
        let new = || Row { lane: Lane::default(), track: 0, zero };
        let row = self.rows.entry(timeline.chip).or_insert_with(new);
        let mut by_track = BTreeMap::<usize, (usize, u64)>::new();
        timeline.critical_path(|legs| {
            for (track, span) in legs {
                let Ok(at) = tracks.binary_search(track) else { continue };
                let (thread, cycles) = by_track.entry(at).or_insert_with(|| {
                    let name = labels.thread_name(timeline.record, &track.processor).to_owned();
                    (self.threads.insert_full(PathThread { name, track: at }).0, 0)
                });
                *cycles = cycles.saturating_add(span.duration.0);
                let (start, amount, label) = (span.start, span.duration.0, *thread as u32);
                let event = Event { start, amount, label, launch: 0, shape: Shape::Span };
                row.lane.push(event, pages).map_err(spill::failure)?;
            }
            Ok(())
        })?;

        let total: f64 = by_track.values().map(|&(_, cycles)| cycles as f64).sum();
        let mut shares = BTreeMap::<String, f64>::new();
        for &(thread, cycles) in by_track.values() {
            let share = shares.entry(self.threads[thread].name.clone()).or_default();
            *share += 100.0 * cycles as f64 / total;
        }
        let mut shares = Vec::from_iter(shares);
        shares.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut places = Vec::from_iter(by_track.keys().map(|&at| tracks[at].place));
        places.dedup();
        let most = by_track.iter().min_by_key(|(_, (_, cycles))| Reverse(*cycles));
        Ok(most.map(|(&track, _)| PathSummary { shares, nodes: places.len(), track }))
    }
}

impl ZoneIndex {
    /// Only the emulator traces it, under exact probes.
    pub fn has_critical_path(&self) -> bool {
        !self.paths.rows.is_empty()
    }

    pub fn critical_path(&self, chip: u32, axis: &Axis, grid: Grid) -> Result<Option<PathWindow>> {
        let Some(row) = self.paths.rows.get(&chip) else { return Ok(None) };
        let legs = self.paint(row, 0, axis, grid, None)?;
        let labels = legs.zones.iter().map(|leg| leg.2).chain(legs.blocks.iter().map(|it| it.2));
        let threads = labels.map(|label| (label, self.paths.threads[label as usize].clone()));
        let threads = Vec::from_iter(BTreeMap::from_iter(threads));
        Ok(Some(PathWindow { legs, threads }))
    }
}
