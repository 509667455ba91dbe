//! Lays zones and bandwidth out in time, for either trace format.
//!
//! The logs are read twice: once to learn when each chip's clock starts, and once to write.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::Path;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::bandwidth::{Curve, SERIES};
use super::chrome::Chrome;
use super::labels::{Label, Labels};
use super::perfetto::Perfetto;
use crate::device_log::ChipInfo;
use crate::logs::{Detail, Logs, Scan};
use crate::report::summary::floor_plan;
use crate::run::site_map::ProbeKind;
use crate::site_table::RiscRun;
use crate::track::{LaunchId, Track};
use crate::warning::{Examples, Warning};
use crate::{Error, Result, clock};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Chrome,
    Perfetto,
}

/// A counter's parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Owner {
    Chip(u32),
    Risc(Track),
}

/// What a trace format has to write. Times are nanoseconds from the start of the track's chip.
pub(super) trait TraceWriter {
    /// Zones come in the order in which they ended, so inner ones first, if this is false;
    /// otherwise in the order in which they began.
    const OUTER_FIRST: bool;

    /// Called once, first.
    fn begin(&mut self, title: &str, chips: &[u32], tracks: &BTreeSet<Track>) -> io::Result<()>;
    /// What follows is on this track.
    fn select(&mut self, track: Track) -> io::Result<()>;
    /// `launch` describes the launch, on the zones that frame one.
    fn zone(&mut self, label: &Label, start: u64, end: u64, launch: Option<&str>)
    -> io::Result<()>;
    fn instant(&mut self, name: &str, time: u64) -> io::Result<()>;
    fn counter(&mut self, owner: Owner, name: &str, time: u64, value: f64) -> io::Result<()>;
    fn finish(&mut self) -> io::Result<()>;
}

/// What one pass over the logs has found, ready to be written.
pub struct Timeline<'a> {
    logs: &'a Logs,
    chip: ChipInfo,
    /// The first moment of each chip. Chips' clocks are unrelated, so each starts at 0.
    origins: BTreeMap<u32, i64>,
    tracks: BTreeSet<Track>,
    curves: Vec<Curve>,
    pub zones: u64,
    /// Instants and counter samples.
    pub other_events: u64,
    pub warnings: Vec<Warning>,
}

#[derive(Default)]
struct Survey {
    starts: HashMap<(LaunchId, u32), i64>,
    tracks: HashSet<Track>,
    zones: u64,
    other_events: u64,
    cut: Examples,
}

impl Survey {
    fn of(logs: &Logs) -> Result<(Self, Scan)> {
        let mut survey = Self::default();
        let scan = logs.scan(Detail::Everything, |run| survey.add(run))?;
        Ok((survey, scan))
    }

    fn add(&mut self, run: &RiscRun<'_>) {
        let times =
            run.zones.iter().map(|zone| zone.span.start).chain(run.data.iter().map(|d| d.time));
        let Some(first) = times.chain(run.kernel.map(|kernel| kernel.start)).min() else { return };
        let start = self.starts.entry((run.launch, run.track.place.chip)).or_insert(first);
        *start = first.min(*start);
        self.tracks.insert(run.track);
        self.zones += run.zones.len() as u64;
        self.other_events += shown_data(run).count() as u64 + u64::from(run.timeline_cut);
        if run.timeline_cut && !run.overflowed {
            self.cut.add(|| run.track.to_string());
        }
    }
}

/// NoC events in the device log are packed numbers; the traces have them decoded.
fn shown_data<'a>(run: &RiscRun<'a>) -> impl Iterator<Item = &'a crate::site_table::DataRecord> {
    run.data.iter().filter(|record| !run.sites[record.site].is_noc_event())
}

impl<'a> Timeline<'a> {
    pub fn survey(logs: &'a Logs) -> Result<Self> {
        // The second pass.
        logs.progress.expect(logs.device_log.iter().map(|log| &*log.path));
        let (survey, curves) = rayon::join(|| Survey::of(logs), || read_curves(logs));
        let ((survey, scan), mut curves) = (survey?, curves?);
        let mut origins = BTreeMap::new();
        let mut begins = |chip, time: i64| {
            origins
                .entry(chip)
                .and_modify(|first: &mut i64| *first = time.min(*first))
                .or_insert(time);
        };
        survey.starts.iter().for_each(|(&(_, chip), &start)| begins(chip, start));
        let mut warnings = scan.warnings;
        for curve in &mut curves {
            if let Some(&launch) = survey.starts.get(&(curve.info.launch, curve.info.chip)) {
                let relative = curve.info.relative_time;
                curve.anchor = if relative {
                    launch + curve.anchor
                } else {
                    clock::unwrap(curve.anchor, launch)
                };
            }
            curve.start().into_iter().for_each(|start| begins(curve.info.chip, start));
            warnings.extend(curve.info.warnings.drain(..).filter(|_| logs.device_log.is_some()));
        }
        warnings.extend(survey.cut.warning("timeline_cut", |_, list| {
            format!("only the first intervals were kept, so the timeline is marked as cut short for {list}")
        }));
        let chip = logs.chip_info();
        if chip.clock_mhz.is_none() {
            let message = "the clock frequency is unknown, so a nanosecond in the trace is a cycle";
            warnings.push(Warning::new("unknown_clock", message));
        }
        let samples =
            curves.iter().flat_map(|curve| (0..SERIES.len()).map(|s| curve.steps(s).len() as u64));
        let other_events = survey.other_events + samples.sum::<u64>();
        if survey.zones + other_events == 0 {
            return Err(logs.lacks("zones or NoC transfers to show"));
        }
        let tracks = survey.tracks.into_iter().collect();
        Ok(Self {
            logs,
            chip,
            origins,
            tracks,
            curves,
            zones: survey.zones,
            other_events,
            warnings,
        })
    }

    pub fn events(&self) -> u64 {
        self.zones + self.other_events
    }

    /// `name` is what an error calls `out`.
    pub fn write(&self, format: Format, out: impl Write, name: &Path) -> Result<()> {
        match format {
            Format::Chrome => self.write_with(Chrome::new(out), name),
            Format::Perfetto => self.write_with(Perfetto::new(out), name),
        }
    }

    fn write_with<W: TraceWriter>(&self, mut writer: W, name: &Path) -> Result<()> {
        let mut labels = Labels::new(self.logs.site_maps.of_all(&self.logs.launches)?);
        let unit = if self.chip.clock_mhz.is_some() { "" } else { ", 1 ns = 1 cycle" };
        let title = format!("{}{unit}", self.logs.origin().describe());
        let chips: Vec<u32> = self.origins.keys().copied().collect();
        let mut written = writer.begin(&title, &chips, &self.tracks);
        self.logs.scan_announced(Detail::Everything, |run| {
            // A log that is still growing may have tracks that the survey did not see.
            if written.is_ok() && self.tracks.contains(&run.track) {
                written = self.write_run(run, &mut labels, &mut writer);
            }
        })?;
        let finish = |()| self.write_curves(&mut writer).and_then(|()| writer.finish());
        written.and_then(finish).map_err(Error::writing(name))
    }

    /// Both ends of a zone are rounded alike, so that zones which nest in cycles still do.
    fn clock_of(&self, chip: u32) -> impl Fn(i64) -> u64 + use<> {
        let origin = self.origins.get(&chip).copied().unwrap_or(0);
        let megahertz = u64::from(self.chip.clock_mhz.unwrap_or(1000));
        move |time| match u64::try_from(time.saturating_sub(origin)).unwrap_or(0) {
            cycles if megahertz == 1000 => cycles,
            cycles => cycles.saturating_mul(1000).saturating_add(megahertz / 2) / megahertz,
        }
    }

    fn write_run<W: TraceWriter>(
        &self,
        run: &RiscRun<'_>,
        labels: &mut Labels,
        writer: &mut W,
    ) -> io::Result<()> {
        let nanoseconds = self.clock_of(run.track.place.chip);
        let operation = run.record.map(|record| &self.logs.launches[record].operation);
        let launch = match operation {
            Some(operation) => operation.clone(),
            None => run.launch.to_string(),
        };
        let mut zones = std::borrow::Cow::Borrowed(run.zones);
        if W::OUTER_FIRST {
            zones.to_mut().reverse();
            zones
                .to_mut()
                .sort_by_key(|zone| (zone.span.start, std::cmp::Reverse(zone.span.duration)));
        }
        writer.select(run.track)?;
        for zone in zones.iter() {
            let launch = run.sites[zone.site].class.is_frame().then_some(launch.as_str());
            let (start, end) = (nanoseconds(zone.span.start), nanoseconds(zone.span.end()));
            writer.zone(labels.of(run, zone.site), start, end, launch)?;
        }
        for record in shown_data(run) {
            let (name, time) = (&run.sites[record.site].name, nanoseconds(record.time));
            match record.value {
                Some(value) => writer.counter(Owner::Risc(run.track), name, time, value as f64)?,
                None => writer.instant(name, time)?,
            }
        }
        if run.timeline_cut {
            let inner = run.zones.iter().filter(|zone| !run.sites[zone.site].class.is_frame());
            let last = inner.map(|zone| zone.span.end()).max().or(run.kernel.map(|k| k.start));
            let why = match run.probes {
                ProbeKind::Zones => "timeline cut short: the marker buffer is full",
                _ => "timeline cut short: only the first intervals are kept",
            };
            last.map_or(Ok(()), |last| writer.instant(why, nanoseconds(last)))?;
        }
        Ok(())
    }

    fn write_curves(&self, writer: &mut impl TraceWriter) -> io::Result<()> {
        let unit = if self.chip.clock_mhz.is_some() { "GB/s" } else { "B/cycle" };
        for (series, name) in SERIES.iter().enumerate() {
            let name = format!("{name} ({unit} issued)");
            for &chip in self.origins.keys() {
                // A launch's last bin may reach into the next launch, where the two add up.
                let mut changes: BTreeMap<i64, f64> = BTreeMap::new();
                for curve in self.curves.iter().filter(|curve| curve.info.chip == chip) {
                    let mut before = 0.0;
                    for (time, rate) in curve.steps(series) {
                        *changes.entry(time).or_default() += rate - before;
                        before = rate;
                    }
                }
                let (nanoseconds, mut rate) = (self.clock_of(chip), 0.0);
                for (time, change) in changes {
                    rate += change;
                    let value = self.chip.gb_per_s(rate).unwrap_or(rate);
                    writer.counter(Owner::Chip(chip), &name, nanoseconds(time), value)?;
                }
            }
        }
        Ok(())
    }
}

fn read_curves(logs: &Logs) -> Result<Vec<Curve>> {
    let arch = floor_plan(logs)?;
    logs.progress.expect(logs.traces.iter().map(|path| &**path));
    let curves: Vec<_> =
        logs.traces.par_iter().map(|path| Curve::read(path, arch, &logs.progress)).collect();
    curves.into_iter().collect()
}
