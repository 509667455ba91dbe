//! The Timeline page: the zones of the lanes and the time that are in view.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_analysis::kernels::logs::Origin;
use ttl_analysis::kernels::zone_index::{
    Axis, Cursor, Found, Grid, LaneWindow, PathSummary, PathWindow, Scope, Stretch, TrackRows,
    Wanted, ZoneDetail, ZoneId, ZoneIndex, ZoneLabel,
};
use ttl_analysis::listing::Words;
use ttl_analysis::memory::OperationId;
use ttl_analysis::run::{Calls, JoinedRow, OperationRange, WantedLaunch};
use ttl_analysis::track::Place;
use ttl_analysis::warning::{Warning, WarningKind};
use ttl_formats::site_map::ProbeKind;

use super::Area;
use crate::failure::{Answer, Failure};
use crate::reports::Selection;

const MOST_TRACKS: usize = 25_000;
const LISTED_LAUNCHES: usize = 500;
/// A window is of one launch if that has this share of all launches' time in it.
const MAIN_SHARE: f64 = 0.9;
const MOST_LANES: usize = 400;
/// The limit is for all lanes together. With more in view, cells get wider than a pixel.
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
    /// A launch on one chip, by its position in time. A link names it as a [`WantedLaunch`].
    position: Option<usize>,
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
    /// Whose launches to name or to find.
    chip: Option<u32>,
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
    has_critical_path: bool,
    tracks: Vec<TrackRows>,
    /// The number of squeezed gaps, and their true length in cycles.
    idle: (usize, i64),
    /// The part of the axis that the range of operations covers, if any launch lies in it.
    bounds: Option<(i64, i64)>,
    /// Launches can be told from operations, so a range applies.
    linked: bool,
    /// A launch of `ttlc` counts once for all its chips.
    all_launches: usize,
    without_zones: usize,
    /// These three count the launches in the range, count them with each chip's apart, and give the
    /// longest.
    launches: usize,
    positions: usize,
    longest: Option<ShownLaunch>,
    warnings: Vec<Warning>,
}

#[derive(Serialize, TS)]
struct ShownLaunch {
    position: usize,
    /// Its operation's, else its ids.
    name: String,
    chip: u32,
    /// Its number, which the chips of one launch of `ttlc` share.
    launch: usize,
    operation: Option<OperationId>,
    probes: ProbeKind,
    /// They run from its first event on any node to its last.
    cycles: i64,
    from: i64,
    to: i64,
    /// The node that ends last.
    last: Place,
    critical_path: Option<PathSummary>,
}

/// The launches of the range, a page at a time.
#[derive(Serialize, TS)]
struct LaunchPage {
    listed: Vec<ShownLaunch>,
    /// These two say how many come before and after them, and give the position of the nearest.
    earlier: Option<(usize, usize)>,
    later: Option<(usize, usize)>,
}

/// The launches of one chip in a window.
#[derive(Serialize, TS)]
struct LaunchesSeen {
    /// The one that has nearly all of their time there.
    main: Option<ShownLaunch>,
    /// The positions of the first and the last, or in a gap of the next and the one before.
    first: Option<usize>,
    last: Option<usize>,
}

#[derive(Serialize, TS)]
struct Window {
    grid: Grid,
    lanes: Vec<LaneWindow>,
    /// They go by number, and say whether each matches the search.
    labels: Vec<(u32, ZoneLabel, bool)>,
    launches: Vec<ShownLaunch>,
    /// It is that of the chip whose launches are named.
    critical_path: Option<PathWindow>,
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
    area.get("outline", outline).get("window", window).get_parts("launch", launch);
    area.get("zone", zone).get("matches", matches).get("step", step);
    area.get("launches", launches).get("seen", seen);
}

struct TimelineView {
    index: Arc<ZoneIndex>,
    calls: Arc<Calls>,
    query: TimelineQuery,
}

impl TimelineView {
    fn of(selection: &Selection, query: TimelineQuery) -> Answer<Self> {
        Ok(Self { index: selection.zone_index()?, calls: selection.calls()?, query })
    }

    fn axis(&self) -> &Axis {
        self.index.axis(self.query.idle)
    }

    fn row_of(&self, position: usize) -> Option<JoinedRow<'_>> {
        self.calls.row_of(self.index.launches[position].call())
    }

    fn operations(&self) -> impl Iterator<Item = Option<OperationId>> {
        (0..self.index.launches.len()).map(|position| self.row_of(position)?.operation)
    }

    /// The positions of the launches that the range of operations leaves.
    fn in_range(&self) -> Vec<usize> {
        OperationRange { first: self.query.first, last: self.query.last }.leaves(self.operations())
    }

    fn times(&self, positions: &[usize]) -> Option<RangeInclusive<i64>> {
        let launches = || positions.iter().map(|&at| &self.index.launches[at]);
        Some(launches().map(|l| l.start).min()?..=launches().map(|l| l.end).max()?)
    }

    fn launch(&self, position: usize) -> ShownLaunch {
        let launch = &self.index.launches[position];
        let joined = self.row_of(position);
        let name = launch.operation.as_deref().or(joined.map(|joined| &*joined.row.op_code));
        let name = name.map(|name| name.chars().take(120).collect());
        ShownLaunch {
            position,
            name: name.unwrap_or_else(|| format!("ID {}", launch.id)),
            chip: launch.chip,
            launch: launch.number,
            operation: joined.and_then(|joined| joined.operation),
            probes: launch.probes,
            cycles: launch.end - launch.start,
            from: self.axis().place(launch.start),
            to: self.axis().place(launch.end),
            last: launch.last.place,
            critical_path: launch.critical_path.clone(),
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
    let (logs, timeline) = (selection.logs()?, TimelineView::of(selection, query)?);
    let (index, axis, in_range) = (&timeline.index, timeline.axis(), timeline.in_range());
    let places = BTreeSet::from_iter(index.tracks.iter().map(|track| track.place));
    let length = |&&at: &&usize| index.launches[at].end - index.launches[at].start;
    let drawn = index.launches.iter().map(|launch| launch.number).unique().count();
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
        has_critical_path: index.has_critical_path(),
        tracks: index.tracks.iter().take(MOST_TRACKS).cloned().collect(),
        idle: index.axis(false).idle(),
        bounds: timeline.times(&in_range).map(|t| (axis.place(*t.start()), axis.place(*t.end()))),
        linked: timeline.operations().any(|operation| operation.is_some()),
        all_launches: index.numbered_launches,
        without_zones: index.numbered_launches.saturating_sub(drawn),
        launches: in_range.iter().map(|&at| index.launches[at].number).unique().count(),
        positions: in_range.len(),
        longest: in_range.iter().rev().max_by_key(length).map(|&at| timeline.launch(at)),
        warnings,
    })
}

fn window(selection: &Selection, query: TimelineQuery) -> Answer<Window> {
    let timeline = TimelineView::of(selection, query)?;
    let (index, axis, query) = (&timeline.index, timeline.axis(), &timeline.query);
    let tracks = index.tracks.iter().take(query.last_track.saturating_add(1));
    let is_shown = |t: &&TrackRows| query.risc.as_ref().is_none_or(|risc| risc == t.risc.name());
    let lanes = tracks.skip(query.first_track).filter(is_shown).flat_map(TrackRows::lanes);
    let lanes = Vec::from_iter(lanes.take(MOST_LANES));
    let grid = Grid::over(query.from, query.to, query.cells);
    let wanted = query.search.as_ref().map(|_| timeline.wanted());
    let (grid, lanes) = index.windows(&lanes, axis, grid, wanted.as_ref(), MOST_PIECES)?;
    // The widest come first, since only they have room for their names.
    let widths = lanes.iter().flat_map(|lane| {
        let blocks = lane.blocks.iter().map(|block| (block.2, 0));
        lane.zones.iter().map(|zone| (zone.2, zone.1)).chain(blocks)
    });
    let widths = widths.into_grouping_map().max();
    let used = widths.into_iter().sorted_by_key(|&(label, width)| (Reverse(width), label));
    let label = |(at, _)| (at, index.label(at), wanted.as_ref().is_some_and(|w| w.has(at)));
    let launches = index.launches_in(query.chip.unwrap_or(0), axis, grid).into_iter();
    Ok(Window {
        grid,
        lanes,
        labels: used.take(MOST_LABELS).map(label).collect(),
        launches: launches.map(|at| timeline.launch(at)).collect(),
        critical_path: index.critical_path(query.chip.unwrap_or(0), axis, grid)?,
        stretches: axis.stretches_in(grid),
        gap: axis.gap,
    })
}

/// `None` for a launch that the logs do not hold, as a link from another page may name.
fn launch(
    selection: &Selection,
    (query, wanted): (TimelineQuery, WantedLaunch),
) -> Answer<Option<ShownLaunch>> {
    let timeline = TimelineView::of(selection, query)?;
    let TimelineQuery { position, chip, .. } = timeline.query;
    let all = &timeline.index.launches;
    let number = |at: usize| chip.is_none_or(|chip| chip == all[at].chip).then_some(all[at].number);
    let candidates = (0..all.len()).map(|at| (number(at), [all[at].call()]));
    let position = position.or_else(|| wanted.among(&timeline.calls, candidates));
    Ok(position.filter(|&at| at < all.len()).map(|at| timeline.launch(at)))
}

/// The page that holds `position`.
fn launches(selection: &Selection, query: TimelineQuery) -> Answer<LaunchPage> {
    let timeline = TimelineView::of(selection, query)?;
    let all = timeline.in_range();
    let at = all.iter().position(|&at| Some(at) == timeline.query.position).unwrap_or(0);
    let (earlier, rest) = all.split_at(at - at % LISTED_LAUNCHES);
    let (page, later) = rest.split_at(rest.len().min(LISTED_LAUNCHES));
    Ok(LaunchPage {
        listed: page.iter().map(|&at| timeline.launch(at)).collect(),
        earlier: earlier.last().map(|&at| (earlier.len(), at)),
        later: later.first().map(|&at| (later.len(), at)),
    })
}

fn seen(selection: &Selection, query: TimelineQuery) -> Answer<LaunchesSeen> {
    let timeline = TimelineView::of(selection, query)?;
    let (all, axis) = (&timeline.index.launches, timeline.axis());
    let TimelineQuery { from, to, chip, .. } = timeline.query;
    let mut on_chip = timeline.in_range();
    on_chip.retain(|&at| chip.is_none_or(|chip| chip == all[at].chip));
    let (start, end) = (|at: usize| axis.place(all[at].start), |at: usize| axis.place(all[at].end));
    let shown = |&at: &usize| end(at).min(to).saturating_sub(start(at).max(from)).max(0) as f64;
    let total: f64 = on_chip.iter().map(shown).sum();
    let main = on_chip.iter().find(|&at| shown(at) > MAIN_SHARE * total);
    Ok(LaunchesSeen {
        main: main.map(|&at| timeline.launch(at)),
        first: on_chip.iter().copied().find(|&at| end(at) > from),
        last: on_chip.iter().copied().rfind(|&at| start(at) < to),
    })
}

fn zone(selection: &Selection, query: TimelineQuery) -> Answer<ShownZone> {
    let timeline = TimelineView::of(selection, query)?;
    let zone = timeline.zone(timeline.named_zone())?;
    zone.ok_or_else(|| Failure::not_found("these logs have no such zone"))
}

fn matches(selection: &Selection, query: TimelineQuery) -> Answer<Found> {
    let timeline = TimelineView::of(selection, query)?;
    let wanted = timeline.wanted();
    let found = timeline.scope(&wanted).map(|scope| timeline.index.find(&scope));
    Ok(found.transpose()?.unwrap_or_default())
}

/// The match after or before the named zone, or else the first or last of the window.
fn step(selection: &Selection, query: TimelineQuery) -> Answer<Option<ShownZone>> {
    let timeline = TimelineView::of(selection, query)?;
    let TimelineQuery { from, to, backwards, .. } = timeline.query;
    let edge = Cursor::Time(timeline.axis().time(if backwards { to } else { from }));
    let (wanted, from) = (timeline.wanted(), timeline.named_zone().map_or(edge, Cursor::Zone));
    let id = timeline.scope(&wanted).map(|scope| timeline.index.step(&scope, from, backwards));
    timeline.zone(id.transpose()?.flatten())
}
