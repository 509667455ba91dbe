//! A logs folder: tt-metal's files and ours, joined into one stream of [`RiscRun`]s.
//!
//! ```no_run
//! use ttl_analysis::kernels::logs::{Detail, Logs};
//!
//! let logs = Logs::open("generated/profiler/.logs".as_ref())?;
//! logs.scan(Detail::Frames, |run| println!("{}: {:?}", run.track, run.kernel))?;
//! # Ok::<(), ttl_analysis::Error>(())
//! ```

mod belonging;
mod counters;
mod narrow;
mod site_maps;
mod timeline;
mod trace_zones;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use foldhash::HashMap;
use serde::Serialize;
use ts_rs::TS;
use ttl_chip::Cycles;
use ttl_formats::insight::Insight;
use ttl_formats::launch::{self, Device, Launch};
use ttl_formats::site_map::ProbeKind;
use ttl_formats::{Launches, site_map};

use self::belonging::TraceCheck;
pub use self::site_maps::SiteMaps;
pub use self::timeline::TimelineFile;
use crate::find::{self, LogFiles, Part, how_to_record, is_clearly_older};
use crate::input::Progress;
use crate::kernels::device_log::{ChipInfo, DeviceLog, Rows, Stretches};
use crate::kernels::site_table::RiscRun;
use crate::kernels::zone_site::ZoneSites;
use crate::track::LaunchId;
use crate::warning::{Warning, WarningKind};
use crate::{Error, Result};

/// Where the figures come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// The figures come from the emulator.
    Modelled,
    /// They come from a card, in a run of `ttlc`.
    Measured,
    /// They come from a simulator that stood in for a card. Only its counts mean anything.
    Simulated,
    /// They come from a log that does not say what ran the kernels.
    Recorded,
}

impl Origin {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Modelled => "modelled by the emulator",
            Self::Measured => "measured on a card",
            Self::Simulated => "from a simulator, whose cycles mean nothing",
            Self::Recorded => "as measured by the device profiler",
        }
    }
}

/// How much of each run a scan needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Only the firmware and kernel zones, and the hardware counters.
    Frames,
    /// All of the device log, with [`Scan::stretches`]; counters only where it has no rows.
    Index,
    /// Every sum, but of the emulator's timelines nothing.
    Totals,
    Everything,
}

/// What is known once a scan is over.
#[derive(Debug, Default)]
pub struct Scan {
    pub sites: ZoneSites,
    /// Those of [`Logs::warnings`] too.
    pub warnings: Vec<Warning>,
    /// Rows were unreadable, so any total may be short.
    pub lost_rows: bool,
    pub stretches: Stretches,
    /// Each chip of a launch record may have one.
    pub insights: Vec<(usize, Insight)>,
    pub timelines: Vec<TimelineFile>,
}

#[derive(Debug)]
pub struct Logs {
    pub folder: PathBuf,
    pub device_log: Option<DeviceLog>,
    /// Some may be of another run, which only a scan of the log can tell.
    found_traces: Vec<PathBuf>,
    own_traces: OnceLock<(Vec<PathBuf>, Option<Warning>)>,
    /// Empty unless `ttlc` made the run.
    pub launches: Vec<Launch>,
    pub site_maps: SiteMaps,
    pub progress: Progress,
    /// They arose in finding and opening the files.
    warnings: Vec<Warning>,
    /// Everything but the one launch in `launches` is to be passed over.
    single_launch: bool,
    /// The same for a launch that has no record, with its chip.
    only: Option<(LaunchId, u32)>,
    /// The part of the device log that should hold the one launch.
    stretch: Option<Range<u64>>,
    records: HashMap<u64, usize>,
}

impl Logs {
    /// Opens a log or a trace, its folder, or a folder above it.
    pub fn open(path: &Path) -> Result<Self> {
        let files = find::newest(Part::Logs, path)?;
        Self::read(&files.logs.clone().unwrap_or_default(), files.notes_on(Part::Logs))
    }

    /// Reads the launches and the log's header, and leaves out whichever is of an earlier run.
    pub(crate) fn read(files: &LogFiles, warnings: Vec<Warning>) -> Result<Self> {
        let mut logs = Self { warnings, ..Self::new(files)? };
        let mut warn = |kind, message| logs.warnings.push(Warning::new(kind, message));
        if files.is_superseded() {
            let folder = files.folder.display();
            let message = format!(
                "the last run of ttlc launched nothing, so {folder} still holds an earlier one"
            );
            warn(WarningKind::EarlierRun, message);
        }
        let Some(file) = &files.launches else { return Ok(logs) };
        let Launches { mut launches, cut_line } = Launch::load_all(&files.folder)?;
        if let Some(line) = cut_line {
            let message = format!("{}:{line}: the last launch is half written", file.display());
            warn(WarningKind::Truncated, message);
        }
        if let Some(log) = &logs.device_log
            && !belonging::launches_belong(log, &launches, file, &logs.site_maps)
        {
            let log_is_stale = is_clearly_older(&log.path, file);
            let (old, new) = if log_is_stale { (&log.path, file) } else { (file, &log.path) };
            let (old, new) = (old.display(), new.display());
            warn(
                WarningKind::EarlierRun,
                format!("{old} is left out, since it is of another run than {new}"),
            );
            if log_is_stale {
                logs.device_log = None;
                logs.found_traces.retain(|trace| !is_clearly_older(trace, file));
            } else {
                launches.clear();
            }
        }
        if !launches.is_empty() && files.has_failed() {
            let folder = files.folder.display();
            let message =
                format!("the program that wrote {folder} failed, so its results may be wrong");
            warn(WarningKind::FailedRun, message);
        }
        Ok(logs.with_launches(launches))
    }

    /// Opens one launch of a folder, such that nothing of the others is read.
    pub fn open_launch(folder: &Path, launch: &Launch) -> Result<Self> {
        let mut files = LogFiles::in_folder(folder)?;
        files.device_log.take_if(|_| launch.run_host_ids.is_empty());
        let all = Self::new(&files)?;
        Ok(all.only_launch(launch, &files.traces, launch.device_log_bytes.clone()))
    }

    /// What [`Launch::first_kernel`] should be for the launch that this was opened with.
    pub fn first_kernel(&self) -> Option<(u64, Cycles)> {
        belonging::first_kernel(self.device_log.as_ref()?, self.launches.first()?)
    }

    fn new(files: &LogFiles) -> Result<Self> {
        let device_log = files.device_log.as_deref().map(DeviceLog::open).transpose()?;
        Ok(Self::bare(&files.folder, device_log, files.traces.clone()))
    }

    fn bare(folder: &Path, device_log: Option<DeviceLog>, found_traces: Vec<PathBuf>) -> Self {
        Self {
            folder: folder.to_owned(),
            device_log,
            found_traces,
            own_traces: OnceLock::new(),
            launches: Vec::new(),
            site_maps: SiteMaps::new(folder),
            progress: Progress::default(),
            warnings: Vec::new(),
            single_launch: false,
            only: None,
            stretch: None,
            records: HashMap::default(),
        }
    }

    fn with_launches(self, launches: Vec<Launch>) -> Self {
        let ids = launches
            .iter()
            .enumerate()
            .flat_map(|(record, launch)| launch.run_host_ids.iter().map(move |&id| (id, record)));
        Self { records: ids.collect(), launches, ..self }
    }

    /// The run's own NoC traces, in dispatch order. Before any scan, this reads the device log.
    pub fn traces(&self) -> &[PathBuf] {
        if self.needs_trace_check() {
            // A log that cannot be read contradicts nothing, and its own reports say why.
            self.scan_device_log(Detail::Frames, &mut Scan::default(), &mut |_| {}).ok();
        }
        self.own_traces.get().map_or(&self.found_traces, |(traces, _)| traces)
    }

    fn needs_trace_check(&self) -> bool {
        self.device_log.is_some()
            && !self.found_traces.is_empty()
            && self.own_traces.get().is_none()
    }

    /// What there is to say of the files, as far as they have been read.
    pub fn warnings(&self) -> Vec<Warning> {
        let of_traces = self.own_traces.get().and_then(|(_, warning)| warning.clone());
        self.warnings.iter().cloned().chain(of_traces).collect()
    }

    /// Each once, however many launches have it.
    pub(crate) fn races(&self) -> Vec<Warning> {
        let messages = self.launches.iter().flat_map(|launch| {
            launch.races.iter().map(|race| race.describe(&launch.operation, &launch.tensors))
        });
        let distinct = std::collections::BTreeSet::from_iter(messages);
        distinct.into_iter().map(|message| Warning::new(WarningKind::Race, message)).collect()
    }

    /// Joins what the device log says with what `ttlc` noted.
    pub fn chip_info(&self) -> ChipInfo {
        let product = self.launches.first().and_then(|launch| launch.product);
        let mut logged = match (&self.device_log, self.launches.first()) {
            (Some(log), _) => log.chip_info().clone(),
            (None, Some(launch)) => ChipInfo::nominal(product.unwrap_or(launch.arch.into())),
            (None, None) => ChipInfo::default(),
        };
        logged.modelled_card = product.filter(|product| product.is_specific());
        match self.launches.first().and_then(|launch| launch.card.as_ref()) {
            Some(card) => logged.on(card),
            None => logged,
        }
    }

    pub fn origin(&self) -> Origin {
        match self.launches.first().map(|launch| launch.device) {
            Some(Device::Emulator) => Origin::Modelled,
            Some(Device::Card) if self.launches[0].is_simulated() => Origin::Simulated,
            Some(Device::Card) => Origin::Measured,
            None if self.device_log.as_ref().is_some_and(|log| log.emulated) => Origin::Modelled,
            None => Origin::Recorded,
        }
    }

    /// The index in [`Self::launches`] of the launch that had this run host ID.
    pub fn record_of(&self, run_host_id: u64) -> Option<usize> {
        self.records.get(&run_host_id).copied()
    }

    /// Every file that may be read.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        let own = self.launches.iter().flat_map(|launch| {
            let named = launch.counters.iter().map(PathBuf::from).flat_map(|counters| {
                [counters.with_extension(ttl_formats::timeline::EXTENSION), counters]
            });
            named.chain([
                launch::FILE_NAME.into(),
                Path::new(&launch.kernels).join(site_map::FILE_NAME),
            ])
        });
        let logs = self.device_log.iter().map(|log| &log.path).chain(&self.found_traces).cloned();
        logs.chain(own.map(|file| self.folder.join(file)))
    }

    /// Hands `sink` what each RISC did in each launch: from the device log, or else from the
    /// zones in the NoC traces, and then from the counters files.
    pub fn scan(&self, detail: Detail, mut sink: impl FnMut(&RiscRun<'_>)) -> Result<Scan> {
        let mut scan = Scan::default();
        let mut zoned = vec![false; self.launches.len()];
        let mut joined = |run: RiscRun<'_>| {
            if self.only.is_some_and(|only| only != (run.launch, run.track.place.chip)) {
                return;
            }
            let record = self.record_of(run.launch.run_host_id);
            if let Some(record) = record {
                zoned[record] = true;
            }
            let run = RiscRun { record, ..run };
            match record.filter(|&record| self.launches[record].probes == Some(ProbeKind::Exact)) {
                Some(record) => counters::without_sites(self, record, &run, &mut sink),
                None => sink(&run),
            }
        };
        if self.device_log.is_some() {
            self.scan_device_log(detail, &mut scan, &mut joined)?;
        } else if self.launches.iter().all(|launch| launch.counters.is_empty()) {
            trace_zones::scan(self, &mut scan, &mut joined)?;
        }
        for (record, zoned) in zoned.into_iter().enumerate() {
            if matches!(detail, Detail::Totals | Detail::Everything) || !zoned {
                let wants_timeline = detail == Detail::Everything;
                counters::scan(self, record, (!zoned, wants_timeline), &mut scan, &mut sink)?;
            }
        }
        scan.warnings.splice(..0, self.warnings());
        Ok(scan)
    }

    fn scan_device_log(
        &self,
        detail: Detail,
        scan: &mut Scan,
        sink: &mut dyn FnMut(RiscRun<'_>),
    ) -> Result<()> {
        let Some(log) = &self.device_log else { return Ok(()) };
        self.progress.expect([&*log.path]);
        let mut check = self.needs_trace_check().then(|| TraceCheck::new(&self.found_traces));
        let sink = &mut |run: RiscRun<'_>| {
            check.iter_mut().for_each(|check| check.add(&run));
            sink(run);
        };
        let only = self.launches.first().filter(|_| self.single_launch);
        let mut rows = Rows {
            frames_only: detail == Detail::Frames,
            run_host_ids: only.map(|launch| &launch.run_host_ids[..]),
            launch: self.only,
            locate: detail == Detail::Index,
            bytes: self.stretch.clone(),
        };
        let mut found = false;
        let mut outcome = log.read(&rows, &self.progress, &mut scan.sites, &mut |run| {
            found = true;
            sink(run);
        });
        // The bytes are only a hint.
        if !found && rows.bytes.take().is_some() {
            outcome = log.read(&rows, &self.progress, &mut scan.sites, sink);
        }
        if let Some(check) = check {
            self.own_traces.get_or_init(|| check.finish(&log.path));
        }
        let outcome = outcome?;
        scan.lost_rows = outcome.lost_rows;
        scan.stretches = outcome.stretches;
        scan.warnings.extend(outcome.warnings);
        Ok(())
    }

    /// The error for a command that has nothing to work from.
    pub(crate) fn lacks(&self, wanted: &'static str) -> Error {
        let path = self.device_log.as_ref().map_or(&self.folder, |log| &log.path).clone();
        Error::Missing { path, wanted, remedy: how_to_record(Part::Logs).to_owned() }
    }

    /// The warning for a report that found nothing at all.
    pub(crate) fn nothing_recorded(&self) -> Warning {
        let path = self.device_log.as_ref().map_or(&self.folder, |log| &log.path).display();
        Warning::new(
            WarningKind::NoZones,
            format!("{path} holds no complete zones. {}", how_to_record(Part::Logs)),
        )
    }

    /// The warning for a report that would give times in seconds if it could.
    pub(crate) fn unknown_clock(&self) -> Option<Warning> {
        let message = "the clock frequency is unknown (missing, or 0), so times are in cycles only";
        let is_unknown = self.chip_info().clock_mhz.is_none() && self.origin() != Origin::Simulated;
        is_unknown.then(|| Warning::new(WarningKind::UnknownClock, message))
    }
}
