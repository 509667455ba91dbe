//! The Timeline page: the zones of the lanes and the time that are in view.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_analysis::kernels::logs::Origin;
use ttl_analysis::kernels::zone_index::{
    Axis, Cursor, Found, Grid, LaneWindow, Scope, Stretch, TrackRows, Wanted, ZoneDetail, ZoneId,
    ZoneIndex, ZoneLabel,
};
use ttl_analysis::memory::OperationId;
use ttl_analysis::warning::{Warning, WarningKind};
use ttl_formats::site_map::ProbeKind;

use super::Area;
use super::window::Words;
use crate::failure::{Answer, Failure};
use crate::reports::{Kind, Selection};

const MOST_TRACKS: usize = 25_000;
const LISTED_LAUNCHES: usize = 500;
const MOST_LANES: usize = 400;
/// Over all lanes. With more in view, cells get wider than a pixel.
const MOST_PIECES: usize = 60_000;
const MOST_LABELS: usize = 2000;

/// What is shown. Each route takes all of it, and uses what it needs.
#[derive(Default, Deserialize, TS)]
#[serde(default)]
struct TimelineQuery {
    first: Option<OperationId>,
    last: Option<OperationId>,
    /// Idle gaps keep their true length.
    idle: bool,
    risc: Option<String>,
    search: Option<String>,
    /// A launch, by its position or its run host ID.
    position: Option<usize>,
    call: Option<u64>,
    replay: Option<u32>,
    /// A zone.
    lane: Option<usize>,
    ordinal: u64,
    backwards: bool,
    /// A window: places on the axis, and positions among the tracks, both ends included.
    from: i64,
    to: i64,
    cells: usize,
    first_track: usize,
    last_track: usize,
    /// Whose launches to name.
    chip: u32,
}

#[derive(Serialize, TS)]
struct Outline {
    origin: Origin,
    clock_mhz: Option<u32>,
    zones: u64,
    nodes: usize,
    chips: usize,
    cut_tracks: usize,
    /// Some zones are lines of a TT-Lang program.
    has_lines: bool,
    tracks: Vec<TrackRows>,
    /// The number of squeezed gaps, and their true length in cycles.
    idle: (usize, i64),
    /// The part of the axis that the range of operations covers, if any launch lies in it.
    bounds: Option<(i64, i64)>,
    /// Launches can be told from operations, so a range applies.
    linked: bool,
    all_launches: usize,
    /// Of those in the range: their number, the first few, the last and the longest.
    launches: usize,
    listed: Vec<ShownLaunch>,
    last_position: Option<usize>,
    longest: Option<ShownLaunch>,
    warnings: Vec<Warning>,
}

#[derive(Serialize, TS)]
struct ShownLaunch {
    position: usize,
    /// Its operation's, else its ids.
    name: String,
    call: u64,
    chip: u32,
    /// Its position on the Kernel page.
    dispatched: usize,
    operation: Option<OperationId>,
    probes: ProbeKind,
    /// From its first event on any node to its last.
    cycles: i64,
    from: i64,
    to: i64,
}

#[derive(Serialize, TS)]
struct Window {
    grid: Grid,
    lanes: Vec<LaneWindow>,
    /// By number, with whether each matches the search.
    labels: Vec<(u32, ZoneLabel, bool)>,
    launches: Vec<ShownLaunch>,
    stretches: Vec<Stretch>,
    /// The width of a squeezed gap.
    gap: i64,
}

#[derive(Serialize, TS)]
struct ShownZone {
    zone: ZoneDetail,
    launch: ShownLaunch,
}

pub(super) fn add(area: &mut Area) {
    area.get("outline", outline).get("window", window).get("launch", launch);
    area.get("zone", zone).get("matches", matches).get("step", step);
}

/// What the other reports know of each run host ID.
#[derive(Default)]
struct Calls {
    names: HashMap<u64, Arc<str>>,
    operations: HashMap<u64, OperationId>,
}

impl Calls {
    fn of(selection: &Selection) -> Self {
        let Ok(table) = selection.ops() else { return Self::default() };
        let mut calls = Self::default();
        let named =
            table.rows.iter().filter_map(|row| Some((row.call_count?, row.op_code.clone())));
        calls.names.extend(named);
        for (&operation, rows) in selection.link().iter().flat_map(|link| &link.rows) {
            let ids = rows.iter().filter_map(|&at| table.rows[at].call_count);
            calls.operations.extend(ids.map(|call| (call, operation)));
        }
        calls
    }
}

struct Timeline {
    index: Arc<ZoneIndex>,
    calls: Arc<Calls>,
    query: TimelineQuery,
}

impl Timeline {
    fn of(selection: &Selection, query: TimelineQuery) -> Answer<Self> {
        let index =
            selection.keep(Kind::Logs, "", || Ok(ZoneIndex::build(&*selection.logs()?)?))?;
        let calls = selection.keep_joint("", || Ok(Calls::of(selection)))?;
        Ok(Self { index, calls, query })
    }

    fn axis(&self) -> &Axis {
        self.index.axis(self.query.idle)
    }

    fn operation_of(&self, position: usize) -> Option<OperationId> {
        self.calls.operations.get(&self.index.launches[position].id.run_host_id).copied()
    }

    fn is_linked(&self) -> bool {
        (0..self.index.launches.len()).any(|position| self.operation_of(position).is_some())
    }

    /// The positions of the launches that the range of operations leaves.
    fn in_range(&self) -> Vec<usize> {
        let TimelineQuery { first, last, .. } = self.query;
        let ids = first.unwrap_or(0)..=last.unwrap_or(OperationId::MAX);
        let narrows = first.or(last).is_some() && self.is_linked();
        let is_left =
            |&at: &usize| !narrows || self.operation_of(at).is_some_and(|id| ids.contains(&id));
        (0..self.index.launches.len()).filter(is_left).collect()
    }

    fn times(&self, positions: &[usize]) -> Option<RangeInclusive<i64>> {
        let launches = || positions.iter().map(|&at| &self.index.launches[at]);
        Some(launches().map(|l| l.start).min()?..=launches().map(|l| l.end).max()?)
    }

    fn launch(&self, position: usize) -> ShownLaunch {
        let launch = &self.index.launches[position];
        let call = launch.id.run_host_id;
        let name = launch.operation.as_deref().or(self.calls.names.get(&call).map(|name| &**name));
        let name = name.map(|name| name.chars().take(120).collect());
        ShownLaunch {
            position,
            name: name.unwrap_or_else(|| format!("ID {}", launch.id)),
            call,
            chip: launch.chip,
            dispatched: launch.dispatched,
            operation: self.operation_of(position),
            probes: launch.probes,
            cycles: launch.end - launch.start,
            from: self.axis().place(launch.start),
            to: self.axis().place(launch.end),
        }
    }

    fn wanted(&self) -> Wanted {
        let words = Words::new(self.query.search.as_deref());
        self.index.wanted(|text| words.occur_in(|| text))
    }

    /// `None` if the range leaves nothing.
    fn scope<'a>(&'a self, wanted: &'a Wanted) -> Option<Scope<'a>> {
        let times = self.times(&self.in_range())?;
        Some(Scope { wanted, risc: self.query.risc.as_deref(), times })
    }

    fn named_zone(&self) -> Option<ZoneId> {
        self.query.lane.map(|lane| ZoneId { lane, ordinal: self.query.ordinal })
    }

    fn zone(&self, id: Option<ZoneId>) -> Answer<Option<ShownZone>> {
        let zone = id.map(|id| self.index.zone(id, self.axis())).transpose()?.flatten();
        Ok(zone.map(|zone| ShownZone { launch: self.launch(zone.launch), zone }))
    }
}

fn outline(selection: &Selection, query: TimelineQuery) -> Answer<Outline> {
    let (logs, timeline) = (selection.logs()?, Timeline::of(selection, query)?);
    let (index, axis, in_range) = (&timeline.index, timeline.axis(), timeline.in_range());
    let places = BTreeSet::from_iter(index.tracks.iter().map(|track| track.place));
    let length = |&&at: &&usize| index.launches[at].end - index.launches[at].start;
    let mut warnings = index.warnings.clone();
    if index.tracks.len() > MOST_TRACKS {
        let message = format!("only the first {MOST_TRACKS} RISCs are drawn; Perfetto gets all");
        warnings.push(Warning::new(WarningKind::ManyTracks, message));
    }
    Ok(Outline {
        origin: logs.origin(),
        clock_mhz: logs.chip_info().clock_mhz,
        zones: index.zones,
        nodes: places.len(),
        chips: BTreeSet::from_iter(places.iter().map(|place| place.chip)).len(),
        cut_tracks: index.tracks.iter().filter(|track| track.cut).count(),
        has_lines: index.has_lines(),
        tracks: index.tracks.iter().take(MOST_TRACKS).cloned().collect(),
        idle: index.axis(false).idle(),
        bounds: timeline.times(&in_range).map(|t| (axis.place(*t.start()), axis.place(*t.end()))),
        linked: timeline.is_linked(),
        all_launches: index.launches.len(),
        launches: in_range.len(),
        listed: in_range.iter().take(LISTED_LAUNCHES).map(|&at| timeline.launch(at)).collect(),
        last_position: in_range.last().copied(),
        longest: in_range.iter().rev().max_by_key(length).map(|&at| timeline.launch(at)),
        warnings,
    })
}

fn window(selection: &Selection, query: TimelineQuery) -> Answer<Window> {
    let timeline = Timeline::of(selection, query)?;
    let (index, axis, query) = (&timeline.index, timeline.axis(), &timeline.query);
    let tracks = index.tracks.iter().take(query.last_track.saturating_add(1));
    let is_shown = |t: &&TrackRows| query.risc.as_ref().is_none_or(|risc| risc == t.risc.name());
    let lanes = tracks.skip(query.first_track).filter(is_shown).flat_map(TrackRows::lanes);
    let lanes = Vec::from_iter(lanes.take(MOST_LANES));
    let grid = Grid::over(query.from, query.to, query.cells);
    let wanted = query.search.as_ref().map(|_| timeline.wanted());
    let (grid, lanes) = index.windows(&lanes, axis, grid, wanted.as_ref(), MOST_PIECES)?;
    // The widest come first, since only they have room for their names.
    let mut widths = BTreeMap::<u32, u64>::new();
    for lane in &lanes {
        let blocks = lane.blocks.iter().map(|block| (block.2, 0));
        for (label, width) in lane.zones.iter().map(|zone| (zone.2, zone.1)).chain(blocks) {
            widths.entry(label).and_modify(|most| *most = width.max(*most)).or_insert(width);
        }
    }
    let mut used = Vec::from_iter(widths);
    used.sort_by_key(|&(_, width)| std::cmp::Reverse(width));
    let label = |(at, _)| (at, index.label(at), wanted.as_ref().is_some_and(|w| w.has(at)));
    let launches = index.launches_in(query.chip, axis, grid).into_iter();
    Ok(Window {
        grid,
        lanes,
        labels: used.into_iter().take(MOST_LABELS).map(label).collect(),
        launches: launches.map(|at| timeline.launch(at)).collect(),
        stretches: axis.stretches_in(grid),
        gap: axis.gap,
    })
}

/// `None` for a launch that the logs do not hold, as a link from another page may name.
fn launch(selection: &Selection, query: TimelineQuery) -> Answer<Option<ShownLaunch>> {
    let timeline = Timeline::of(selection, query)?;
    let (launches, query) = (&timeline.index.launches, &timeline.query);
    let by_call = || launches.iter().position(|launch| Some(launch.id.run_host_id) == query.call);
    let replayed = query.call.zip(query.replay).and_then(|(call, replay)| {
        launches.iter().position(|launch| launch.id.is_replay_of(call, replay))
    });
    let position = query.position.or(replayed).or_else(by_call).filter(|&at| at < launches.len());
    Ok(position.map(|at| timeline.launch(at)))
}

fn zone(selection: &Selection, query: TimelineQuery) -> Answer<ShownZone> {
    let timeline = Timeline::of(selection, query)?;
    let zone = timeline.zone(timeline.named_zone())?;
    zone.ok_or_else(|| Failure::not_found("these logs have no such zone"))
}

fn matches(selection: &Selection, query: TimelineQuery) -> Answer<Found> {
    let timeline = Timeline::of(selection, query)?;
    let wanted = timeline.wanted();
    let found = timeline.scope(&wanted).map(|scope| timeline.index.find(&scope));
    Ok(found.transpose()?.unwrap_or_default())
}

/// The match after or before the named zone, or else the first or last of the window.
fn step(selection: &Selection, query: TimelineQuery) -> Answer<Option<ShownZone>> {
    let timeline = Timeline::of(selection, query)?;
    let TimelineQuery { from, to, backwards, .. } = timeline.query;
    let edge = Cursor::Time(timeline.axis().time(if backwards { to } else { from }));
    let (wanted, from) = (timeline.wanted(), timeline.named_zone().map_or(edge, Cursor::Zone));
    let id = timeline.scope(&wanted).map(|scope| timeline.index.step(&scope, from, backwards));
    timeline.zone(id.transpose()?.flatten())
}
