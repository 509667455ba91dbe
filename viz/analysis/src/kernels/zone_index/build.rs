//! The one pass over the logs, which gives each event its lane.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use ttl_formats::site_map::ProbeKind;

use super::axis::{Activity, Axis};
use super::critical_path::CriticalPaths;
use super::lane::{Event, Lane, Shape};
use super::{LaunchSpan, Row, TrackRows, ZoneIndex};
use crate::Result;
use crate::kernels::coverage::LaunchKey;
use crate::kernels::export::labels::Labels;
use crate::kernels::launches::dispatch_order;
use crate::kernels::logs::{Detail, Logs, Scan};
use crate::kernels::site_table::{RiscRun, Span};
use crate::kernels::zone_site::{SIGNPOST_PREFIX, ZoneClass};
use crate::spill::Spill;
use crate::track::{LaunchId, Track};
use crate::warning::{Examples, WarningKind};

/// Zones that lie deeper share the last lane.
const DEEPEST: usize = 24;
/// Further from a chip's first event, a time is damaged. Sums of two such times still fit.
const LONGEST: i64 = 1 << 61;

/// The levels are in the order in which a track's lanes are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Firmware,
    Kernel,
    /// Nested zones count from 0 down. A very long run comes in pieces, and a zone around earlier
    /// pieces, whose lanes are settled, goes above 0.
    Depth(Layer, i8),
    Marks,
}

/// A kernel's own zones begin and end within its lines, so the two cannot share lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Layer {
    Logged,
    /// They come from the files of the counters or the emulator.
    Sites,
}

#[derive(Default)]
struct TrackState {
    lanes: BTreeMap<Level, Lane>,
    cut: bool,
    /// The index is the [`Layer`].
    nestings: [Nesting; 2],
}

#[derive(Default)]
struct Nesting {
    /// The launch of the latest piece, and the end of its last zone.
    reached: Option<(u32, i64)>,
    /// The starts and levels of that launch's outermost zones above 0.
    around: Vec<(i64, i8)>,
}

struct Builder {
    labels: Labels,
    pages: Spill,
    tracks: HashMap<Track, TrackState>,
    launches: Vec<LaunchSpan>,
    launch_numbers: HashMap<(LaunchId, u32), u32>,
    /// Also of launches with nothing to draw.
    keys: HashSet<LaunchKey>,
    activity: BTreeMap<u32, Activity>,
    cut_labels: BTreeSet<u32>,
    zones: u64,
    levels: Vec<Level>,
}

pub(super) fn build(logs: &Logs) -> Result<ZoneIndex> {
    let maps = logs.site_maps.of_all(&logs.launches)?;
    let mut builder = Builder {
        labels: Labels::new(maps),
        pages: Spill::default(),
        tracks: HashMap::default(),
        launches: Vec::new(),
        launch_numbers: HashMap::default(),
        keys: HashSet::default(),
        activity: BTreeMap::new(),
        cut_labels: BTreeSet::new(),
        zones: 0,
        levels: Vec::new(),
    };
    let mut stored = Ok(());
    let scan = logs.scan(Detail::Everything, |run| {
        if stored.is_ok() {
            stored = builder.add(run, logs);
        }
    })?;
    stored.map_err(crate::spill::failure)?;
    builder.finish(logs, scan)
}

impl Builder {
    fn add(&mut self, run: &RiscRun<'_>, logs: &Logs) -> io::Result<()> {
        self.keys.insert(LaunchKey::of(run));
        // NoC events in the device log are packed numbers; the traces have them decoded.
        let data = || run.data.iter().filter(|record| !run.sites[record.site].is_noc_event());
        let spans = run.zones.iter().map(|zone| zone.span).chain(run.kernel);
        let bounds = spans.map(|span| (span.start, span.end()));
        let bounds = bounds.chain(data().map(|record| (record.time, record.time)));
        let Some((start, end)) = bounds.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))) else {
            return Ok(());
        };
        self.activity.entry(run.track.place.chip).or_default().add(start, end);
        let launch = self.launch(run, logs, start, end);
        let track = self.tracks.entry(run.track).or_default();
        let layer = if run.probes == ProbeKind::Zones { Layer::Logged } else { Layer::Sites };
        track.nestings[layer as usize].nest(run, (launch, layer), &mut self.levels);
        track.cut |= run.timeline_cut;
        let mut push = |level, start, amount, label: usize, shape| {
            let event = Event { start, amount, label: label as u32, launch, shape };
            track.lanes.entry(level).or_default().push(event, &mut self.pages)
        };

        self.zones += run.zones.len() as u64;
        for (zone, &level) in run.zones.iter().zip(self.levels.iter().rev()) {
            let label = self.labels.of(run, zone.site).index;
            push(level, zone.span.start, zone.span.duration.0, label, Shape::Span)?;
        }
        for record in data() {
            let label = self.labels.of(run, record.site).index;
            let shape = if record.value.is_some() { Shape::Value } else { Shape::Instant };
            push(Level::Marks, record.time, record.value.unwrap_or(0), label, shape)?;
        }
        if let Some((label, from)) = self.labels.cut(run) {
            let from = from.or(run.kernel.map(|kernel| kernel.start)).unwrap_or(start);
            let rest = run.kernel.map_or(end, Span::end).max(from).abs_diff(from);
            self.cut_labels.insert(label as u32);
            push(Level::Depth(layer, 0), from, rest, label, Shape::Span)?;
        }
        Ok(())
    }

    fn launch(&mut self, run: &RiscRun<'_>, logs: &Logs, start: i64, end: i64) -> u32 {
        let chip = run.track.place.chip;
        let number = *self.launch_numbers.entry((run.launch, chip)).or_insert_with(|| {
            self.launches.push(LaunchSpan {
                id: run.launch,
                chip,
                operation: run.record.map(|record| logs.launches[record].operation.clone()),
                key: LaunchKey::of(run),
                number: 0,
                probes: run.probes,
                start,
                end,
                last: run.track,
                critical_path: None,
            });
            self.launches.len() as u32 - 1
        });
        let launch = &mut self.launches[number as usize];
        if end > launch.end {
            launch.last = run.track;
        }
        (launch.start, launch.end) = (launch.start.min(start), launch.end.max(end));
        if run.probes != ProbeKind::Zones {
            launch.probes = run.probes;
        }
        number
    }

    fn finish(mut self, logs: &Logs, scan: Scan) -> Result<ZoneIndex> {
        let (mut starts, mut activity) = (BTreeMap::new(), Activity::default());
        for (&chip, own) in &mut self.activity {
            let spans = own.spans();
            let first = spans.first().map_or(0, |span| span.0);
            starts.insert(chip, first);
            spans.iter().for_each(|span| activity.add(since(first, span.0), since(first, span.1)));
        }
        let keys = dispatch_order(logs, self.keys.into_iter());
        for launch in &mut self.launches {
            launch.number = 1 + keys.partition_point(|key| *key < launch.key);
            let first = starts[&launch.chip];
            (launch.start, launch.end) = (since(first, launch.start), since(first, launch.end));
        }
        let (mut paths, mut warnings) = (CriticalPaths::default(), scan.warnings);
        let all_tracks = Vec::from_iter(self.tracks.keys().copied().sorted());
        for timeline in &scan.timelines {
            let Some(&at) = self.launch_numbers.get(&(timeline.launch, timeline.chip)) else {
                continue;
            };
            let place = (&all_tracks[..], starts[&timeline.chip]);
            self.launches[at as usize].critical_path =
                paths.add(timeline, place, &self.labels, &mut self.pages)?;
        }
        let mut order = Vec::from_iter(0..self.launches.len());
        order.sort_by_key(|&at| (self.launches[at].start, self.launches[at].chip));
        let mut positions = vec![0; order.len()];
        order.iter().enumerate().for_each(|(position, &at)| positions[at] = position);

        let (mut tracks, mut rows) = (Vec::new(), Vec::new());
        let mut overlaid = Examples::default();
        for (track, state) in BTreeMap::from_iter(self.tracks) {
            let has = |level| state.lanes.contains_key(&level);
            let kernels = state.lanes.get(&Level::Kernel).and_then(Lane::whole);
            if kernels.is_some_and(|all| all.busy > all.end.abs_diff(all.start)) {
                overlaid.add(|| track.to_string());
            }
            tracks.push(TrackRows {
                place: track.place,
                risc: track.processor,
                first_lane: rows.len(),
                firmware: has(Level::Firmware),
                kernel: has(Level::Kernel),
                depths: state
                    .lanes
                    .keys()
                    .filter(|level| matches!(level, Level::Depth(..)))
                    .count(),
                marks: has(Level::Marks),
                cut: state.cut,
            });
            let (track, zero) = (tracks.len() - 1, starts[&track.place.chip]);
            rows.extend(state.lanes.into_values().map(|lane| Row { lane, track, zero }));
        }
        warnings.extend(overlaid.warning(WarningKind::LaunchesOverlap, |_, list| {
            format!(
                "launches claim the same time on one RISC, as when logs of several runs are \
                 joined, and are drawn over each other, for {list}"
            )
        }));
        warnings.extend(logs.unknown_clock());
        if rows.is_empty() {
            warnings.insert(0, logs.nothing_recorded());
        }
        let spans = activity.spans();
        Ok(ZoneIndex {
            paths,
            squeezed: Axis::squeezed(spans),
            true_to_scale: Axis::true_to_scale(spans.last().map_or(0, |span| span.1)),
            launches: order.iter().map(|&at| self.launches[at].clone()).collect(),
            numbered_launches: keys.len(),
            launch_positions: positions,
            labels: self.labels.labels,
            cut_labels: self.cut_labels,
            pages: self.pages,
            zones: self.zones,
            tracks,
            rows,
            warnings,
        })
    }
}

pub(super) fn since(zero: i64, time: i64) -> i64 {
    time.saturating_sub(zero).clamp(0, LONGEST)
}

impl Nesting {
    /// Fills `levels` for the run's zones, from the last to the first. They come in the order in
    /// which they ended, so backwards each comes before those that it holds.
    fn nest(&mut self, run: &RiscRun<'_>, (launch, layer): (u32, Layer), levels: &mut Vec<Level>) {
        let reached = self.reached.filter(|(of, _)| *of == launch).map(|(_, end)| end);
        if reached.is_none() {
            self.around.clear();
        }
        levels.clear();
        // Each with whether a zone without length at its start may lie within it.
        let mut open: Vec<(Span, bool)> = Vec::new();
        for zone in run.zones.iter().rev() {
            let span = zone.span;
            levels.push(match run.sites[zone.site].class {
                ZoneClass::Firmware => Level::Firmware,
                ZoneClass::Kernel => Level::Kernel,
                _ if reached.is_some_and(|end| span.start < end && span.end() >= end) => {
                    Level::Depth(layer, -1)
                }
                _ => {
                    let is_after = |&mut (outer, holds): &mut (Span, bool)| {
                        outer.start >= span.end() && (outer.start > span.start || !holds)
                    };
                    while open.pop_if(is_after).is_some() {}
                    let is_line = layer == Layer::Sites
                        && !run.sites[zone.site].name.starts_with(SIGNPOST_PREFIX);
                    open.push((span, span.duration.0 > 0 && !is_line));
                    Level::Depth(layer, (open.len().min(DEEPEST) - 1) as i8)
                }
            });
        }
        for (zone, level) in run.zones.iter().zip(levels.iter_mut().rev()) {
            let Level::Depth(_, depth) = level else { continue };
            if *depth < 0 {
                while let Some((_, inner)) = self.around.pop_if(|(at, _)| *at >= zone.span.start) {
                    *depth = (inner - 1).clamp(-(DEEPEST as i8), *depth);
                }
                self.around.push((zone.span.start, *depth));
            }
            self.reached = Some((launch, zone.span.end()));
        }
    }
}
