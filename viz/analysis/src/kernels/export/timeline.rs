//! Lays zones and bandwidth out in time, for either trace format.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::Path;

use super::background;
use super::bandwidth::{Curve, SERIES};
use super::chrome::Chrome;
use super::labels::Label;
use super::perfetto::Perfetto;
use super::survey::{Item, Kind, Survey};
use crate::kernels::clock;
use crate::kernels::device_log::ChipInfo;
use crate::kernels::logs::{Logs, Origin};
use crate::kernels::summary::floor_plan;
use crate::noc::trace;
use crate::track::Track;
use crate::warning::{Warning, WarningKind};
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Chrome,
    Perfetto,
}

/// What zones and counters belong to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Owner {
    Chip(u32),
    CriticalPath(u32),
    Risc(Track),
    /// A kernel's own zones, where its lines are traced too. The two do not nest.
    OwnZones(Track),
}

pub(super) const CRITICAL_PATH: &str = "critical path";

impl Owner {
    fn chip(self) -> u32 {
        match self {
            Self::Chip(chip) | Self::CriticalPath(chip) => chip,
            Self::Risc(track) | Self::OwnZones(track) => track.place.chip,
        }
    }

    pub fn track(&self) -> Option<Track> {
        if let Self::Risc(track) = self { Some(*track) } else { None }
    }

    /// The rows of one RISC, with their names.
    pub fn of_risc(track: Track, rows: &BTreeSet<Self>) -> impl Iterator<Item = (Self, String)> {
        let own = (Self::OwnZones(track), format!("{} zones", track.processor));
        let all = [(Self::Risc(track), track.processor.to_string()), own];
        all.into_iter().filter(move |(row, _)| rows.contains(row))
    }
}

/// What a trace format has to write. Times are nanoseconds from the start of the track's chip.
pub(super) trait TraceWriter {
    /// Zones come in the order in which they ended, so inner ones first, if this is false;
    /// otherwise in the order in which they began.
    const OUTER_FIRST: bool;

    /// Called once, first.
    fn begin(
        &mut self,
        title: &str,
        chips: &[u32],
        rows: &BTreeSet<Owner>,
        labels: &[Label],
    ) -> io::Result<()>;
    /// What follows is in this row.
    fn select(&mut self, row: Owner) -> io::Result<()>;
    /// `launch` describes the launch, on the zones that frame one.
    fn zone(&mut self, label: &Label, start: u64, end: u64, launch: Option<&str>)
    -> io::Result<()>;
    fn instant(&mut self, name: &str, time: u64) -> io::Result<()>;
    fn counter(&mut self, owner: Owner, name: &str, time: u64, value: f64) -> io::Result<()>;
    fn finish(&mut self) -> io::Result<()>;
}

/// The zones, data records and NoC bandwidth of some logs, ready to be written.
pub struct TimelineExport {
    survey: Survey,
    axis: TimeAxis,
    origin: Origin,
    curves: Vec<Curve>,
    pub zones: u64,
    /// Instants and counter samples.
    pub other_events: u64,
    pub warnings: Vec<Warning>,
}

struct TimeAxis {
    chip: ChipInfo,
    /// The first moment of each chip. Chips' clocks are unrelated, so each starts at 0.
    starts: BTreeMap<u32, i64>,
}

impl TimeAxis {
    /// Both ends of a zone are rounded alike, so that zones which nest in cycles still do.
    fn nanoseconds(&self, chip: u32) -> impl Fn(i64) -> u64 + use<> {
        let start = self.starts.get(&chip).copied().unwrap_or(0);
        let megahertz = u64::from(self.chip.clock_mhz.unwrap_or(1000));
        move |time| match u64::try_from(time.saturating_sub(start)).unwrap_or(0) {
            cycles if megahertz == 1000 => cycles,
            cycles => cycles.saturating_mul(1000).saturating_add(megahertz / 2) / megahertz,
        }
    }
}

impl TimelineExport {
    pub fn survey(logs: &Logs) -> Result<Self> {
        // The survey also tells which traces are this run's, so it comes first.
        let (mut survey, mut curves) = (Survey::of(logs)?, read_curves(logs)?);
        let mut starts = BTreeMap::new();
        let mut begins = |chip, time: i64| {
            starts
                .entry(chip)
                .and_modify(|first: &mut i64| *first = time.min(*first))
                .or_insert(time);
        };
        survey.launches.iter().for_each(|(&(_, chip), &(_, start))| begins(chip, start));
        let mut warnings = std::mem::take(&mut survey.warnings);
        for curve in &mut curves {
            if let Some(&(_, launch)) = survey.launches.get(&(curve.info.launch, curve.info.chip)) {
                let relative = curve.info.relative_time;
                curve.anchor = if relative {
                    launch + curve.anchor
                } else {
                    clock::unwrap(curve.anchor, launch)
                };
            }
            curve.start().into_iter().for_each(|start| begins(curve.info.chip, start));
            curve.info.warnings.retain(|warning| !warnings.contains(warning));
            warnings.append(&mut curve.info.warnings);
        }
        let chip = logs.chip_info();
        if chip.clock_mhz.is_none() {
            let message = "the clock frequency is unknown, so a nanosecond in the trace is a cycle";
            warnings.push(Warning::new(WarningKind::UnknownClock, message));
        }
        let axis = TimeAxis { chip, starts };
        let (zones, other_events) =
            (survey.zones, survey.other_events + samples(&curves, &axis).count() as u64);
        if zones + other_events == 0 {
            return Err(logs.lacks("zones or NoC transfers to show"));
        }
        Ok(Self { survey, axis, origin: logs.origin(), curves, zones, other_events, warnings })
    }

    pub fn events(&self) -> u64 {
        self.zones + self.other_events
    }

    /// `name` is what an error calls `out`.
    pub fn write(self, format: Format, out: impl Write + Send, name: &Path) -> Result<()> {
        let written = background::write(out, |out| match format {
            Format::Chrome => self.write_with(Chrome::new(out)),
            Format::Perfetto => self.write_with(Perfetto::new(out)),
        });
        written.map_err(Error::writing(name))
    }

    fn write_with(self, mut writer: impl TraceWriter) -> io::Result<()> {
        let Self { survey, axis, origin, curves, .. } = self;
        let (time_unit, rate_unit) = match axis.chip.clock_mhz {
            Some(_) => ("", "GB/s"),
            None => (", 1 ns = 1 cycle", "B/cycle"),
        };
        let figures = match origin {
            Origin::Modelled => "modelled",
            Origin::Simulated => "a simulator's cycles, which mean nothing",
            Origin::Measured | Origin::Recorded => "measured",
        };
        let title = format!("{figures}{time_unit}");
        let (chips, labels) = (Vec::from_iter(axis.starts.keys().copied()), &survey.labels.labels);
        writer.begin(&title, &chips, &survey.rows.keys().copied().collect(), labels)?;

        let mut rows = Vec::from_iter(survey.rows);
        rows.sort_by_key(|(_, number)| *number);
        // A run's own item, and then its events.
        let mut items = Vec::new();
        let mut write_items = |items: &mut [Item]| {
            let [run, events @ ..] = items else { return Ok(()) };
            let launch = &survey.launch_names[run.value as usize];
            write_run(&mut writer, rows[run.index].0, launch, events, labels, &axis)
        };
        survey.spool.replay(|words| {
            let item = Item::unpack(words);
            if item.kind == Kind::Run {
                write_items(&mut items)?;
                items.clear();
            }
            items.push(item);
            Ok(())
        })?;
        write_items(&mut items)?;

        let names = SERIES.map(|name| format!("{name} ({rate_unit} issued)"));
        for (series, chip, time, rate) in samples(&curves, &axis) {
            writer.counter(Owner::Chip(chip), &names[series], time, rate)?;
        }
        writer.finish()
    }
}

fn write_run<W: TraceWriter>(
    writer: &mut W,
    row: Owner,
    launch: &str,
    events: &mut [Item],
    labels: &[Label],
    axis: &TimeAxis,
) -> io::Result<()> {
    if W::OUTER_FIRST {
        events.reverse();
        events.sort_by_key(|event| (event.time, std::cmp::Reverse(event.value)));
    }
    let nanoseconds = axis.nanoseconds(row.chip());
    writer.select(row)?;
    for event in events {
        let (label, time) = (&labels[event.index], nanoseconds(event.time));
        match event.kind {
            Kind::Zone => {
                let end = nanoseconds(event.time.saturating_add_unsigned(event.value));
                writer.zone(label, time, end, label.is_frame.then_some(launch))?;
            }
            Kind::Data => writer.counter(row, &label.name, time, event.value as f64)?,
            Kind::Instant | Kind::Run => writer.instant(&label.name, time)?,
        }
    }
    Ok(())
}

/// Each change of bandwidth, as series, chip, time and rate.
fn samples<'a>(
    curves: &'a [Curve],
    axis: &'a TimeAxis,
) -> impl Iterator<Item = (usize, u32, u64, f64)> + 'a {
    let pairs =
        axis.starts.keys().flat_map(|&chip| (0..SERIES.len()).map(move |series| (series, chip)));
    pairs.flat_map(move |(series, chip)| {
        // A launch's last bin may reach into the next launch, where the two add up.
        let mut changes: BTreeMap<i64, f64> = BTreeMap::new();
        for curve in curves.iter().filter(|curve| curve.info.chip == chip) {
            let mut before = 0.0;
            for (time, rate) in curve.steps(series) {
                *changes.entry(time).or_default() += rate - before;
                before = rate;
            }
        }
        let (nanoseconds, mut rate) = (axis.nanoseconds(chip), 0.0);
        changes.into_iter().map(move |(time, change)| {
            rate += change;
            (series, chip, nanoseconds(time), axis.chip.gb_per_s(rate).unwrap_or(rate))
        })
    })
}

fn read_curves(logs: &Logs) -> Result<Vec<Curve>> {
    let arch = floor_plan(logs)?;
    trace::each(logs.traces(), &logs.progress, |path| Curve::read(path, arch, &logs.progress))
}
