//! Pairs start and end markers into zones, whatever order they come in, in bounded memory.
//!
//! Markers are collected per RISC and launch. When too many are held, each collection is sorted
//! by time and paired, and only its open zones are kept. So a small file may be in any order, and
//! a large one in any order that tt-metal writes, or sorted by time.

mod pairing;

use foldhash::HashMap;

use self::pairing::{Pairing, RunState};
use crate::kernels::clock::{self, ChipClock};
use crate::kernels::site_table::RiscRun;
use crate::kernels::zone_site::{SiteId, ZoneSites};
use crate::track::{LaunchId, Track};
use crate::warning::Warning;

/// How many markers are held before they are paired.
const HELD_MARKERS: usize = 1 << 17;
/// How many runs and how many zones may stay open, waiting for ends that may never come.
const WAITING_RUNS: usize = 1 << 15;
const WAITING_ZONES: usize = 1 << 19;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MarkerKind {
    Start,
    End,
    /// A sum zone, whose cycles are in `data`.
    Total,
    Data,
    /// A hardware counter. The upper half of `data` is the observed cycles, and the lower the count.
    Counter,
    Event,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Marker {
    pub time: i64,
    pub data: u64,
    /// This is its line in the file, or 0 when unknown.
    pub line: u64,
    pub site: SiteId,
    pub kind: MarkerKind,
}

struct PendingRun {
    state: RunState,
    markers: Vec<Marker>,
    last_time: i64,
    last_batch: u64,
}

pub(crate) struct Collector<'a> {
    runs: Vec<PendingRun>,
    index: HashMap<(Track, LaunchId), usize>,
    clocks: HashMap<u32, ChipClock>,
    spare: Vec<Vec<Marker>>,
    held: usize,
    batch: u64,
    pairing: Pairing<'a>,
}

impl<'a> Collector<'a> {
    /// `limited` says whether the markers went through a marker buffer that can overflow.
    pub fn new(limited: bool, sink: &'a mut dyn FnMut(RiscRun<'_>)) -> Self {
        Self {
            runs: Vec::new(),
            index: HashMap::default(),
            clocks: HashMap::default(),
            spare: Vec::new(),
            held: 0,
            batch: 0,
            pairing: Pairing::new(limited, sink),
        }
    }

    pub fn add(&mut self, track: Track, launch: LaunchId, markers: impl Iterator<Item = Marker>) {
        let mut markers = markers.peekable();
        let Some(first) = markers.peek() else { return };
        let index = *self.index.entry((track, launch)).or_insert_with(|| {
            self.runs.push(PendingRun {
                state: RunState::new(track, launch),
                markers: self.spare.pop().unwrap_or_default(),
                last_time: self.clocks.entry(track.place.chip).or_default().time(first.time),
                last_batch: 0,
            });
            self.runs.len() - 1
        });
        let run = &mut self.runs[index];
        let before = run.markers.len();
        let mut time = run.last_time;
        run.markers.extend(markers.map(|marker| {
            time = clock::unwrap(marker.time, time);
            Marker { time, ..marker }
        }));
        (run.last_time, run.last_batch) = (time, self.batch);
        self.held += run.markers.len() - before;
    }

    /// Call between stretches of input, so that memory can be given back.
    pub fn end_batch(&mut self, sites: &ZoneSites) {
        if self.held > HELD_MARKERS || self.runs.len() > 2 * WAITING_RUNS {
            self.drain(sites);
        }
        self.batch += 1;
    }

    fn drain(&mut self, sites: &ZoneSites) {
        let mut excess_runs = self.runs.len().saturating_sub(WAITING_RUNS);
        let mut waiting: usize = self.runs.iter().map(|run| run.state.retained()).sum();
        self.held = 0;
        self.runs.retain_mut(|run| {
            let idle = run.markers.is_empty();
            // The rest of a run that was just being read is likely to follow.
            if run.last_batch == self.batch && self.held + run.markers.len() < HELD_MARKERS / 2 {
                self.held += run.markers.len();
                return true;
            }
            let give_up = idle && (excess_runs > 0 || waiting > WAITING_ZONES);
            let ends = give_up || (idle && !run.state.has_open_zones());
            if ends {
                waiting -= run.state.retained();
            } else if idle {
                return true;
            }
            let ended = self.pairing.pair(&mut run.state, &mut run.markers, ends, sites);
            excess_runs = excess_runs.saturating_sub(usize::from(ended));
            let markers = std::mem::take(&mut run.markers);
            if (1..=512).contains(&markers.capacity()) && self.spare.len() < 2048 {
                self.spare.push(markers);
            }
            !ended
        });
        self.index.clear();
        self.index.extend(self.runs.iter().enumerate().map(|(at, run)| (run.state.key(), at)));
    }

    /// Ends every run.
    pub fn flush(&mut self, sites: &ZoneSites) {
        for mut run in self.runs.drain(..) {
            self.pairing.pair(&mut run.state, &mut run.markers, true, sites);
        }
        self.index.clear();
        self.held = 0;
    }

    /// Pairs what is left. `file` is what the warnings call the input.
    pub fn finish(mut self, sites: &ZoneSites, file: &str) -> Vec<Warning> {
        self.flush(sites);
        self.pairing.warnings(file)
    }
}
