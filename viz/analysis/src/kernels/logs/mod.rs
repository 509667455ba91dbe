//! A logs folder: tt-metal's files and ours, joined into one stream of [`RiscRun`]s.
//!
//! ```no_run
//! use ttl_analysis::kernels::logs::{Detail, Logs};
//!
//! let logs = Logs::open("generated/profiler/.logs".as_ref())?;
//! logs.scan(Detail::Frames, |run| println!("{}: {:?}", run.track, run.kernel))?;
//! # Ok::<(), ttl_analysis::Error>(())
//! ```

mod counters;
mod find;
mod narrow;
mod site_maps;
mod trace_zones;

use std::ops::Range;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use serde::Serialize;
use ts_rs::TS;
use ttl_formats::launch::{self, Device, Launch};
use ttl_formats::site_map;

use self::find::Files;
pub use self::find::folders_below;
pub use self::site_maps::SiteMaps;
use crate::input::Progress;
use crate::kernels::device_log::{ChipInfo, DeviceLog, Rows, Stretches};
use crate::kernels::site_table::RiscRun;
use crate::kernels::zone_site::ZoneSites;
use crate::noc::trace::TraceName;
use crate::track::LaunchId;
use crate::warning::{Warning, WarningKind};
use crate::{Error, Result};

/// Where the figures come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// From the emulator.
    Modelled,
    /// From a card, in a run of `ttlc`.
    Measured,
    /// From a simulator that stood in for a card. Only its counts mean anything.
    Simulated,
    /// From a log that does not say what ran the kernels.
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
    /// Only the firmware and kernel zones.
    Frames,
    /// All of the device log, with [`Scan::stretches`]; counters only where it has no rows.
    Index,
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
}

#[derive(Debug)]
pub struct Logs {
    /// What was opened, and the folder in which the files were found.
    pub path: PathBuf,
    pub folder: PathBuf,
    pub device_log: Option<DeviceLog>,
    /// In dispatch order.
    pub traces: Vec<PathBuf>,
    /// Empty unless `ttlc` made the run.
    pub launches: Vec<Launch>,
    pub site_maps: SiteMaps,
    pub progress: Progress,
    /// From finding and opening the files.
    pub warnings: Vec<Warning>,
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
        let mut files = Files::find(path)?;
        let mut launches = Vec::new();
        if files.has_launches {
            let found = Launch::load_all(&files.folder)?;
            launches = found.launches;
            files.warnings.extend(found.cut_line.map(|line| {
                let file = files.folder.join(launch::FILE_NAME);
                let message = format!("{}:{line}: the last launch is half written", file.display());
                Warning::new(WarningKind::Truncated, message)
            }));
        }
        Ok(Self { path: path.to_owned(), ..Self::new(files, launches, false)? })
    }

    /// As [`Self::open`], where tt-metal was told to write its NoC traces to another folder.
    pub fn open_with_traces(path: &Path, traces: &Path) -> Result<Self> {
        let moved = Files::list(traces, false)?.traces;
        match Self::open(path) {
            // `ttlc` copies its run's traces into its logs folder.
            Ok(logs) if logs.launches.is_empty() && !moved.is_empty() => {
                Ok(Self { traces: moved, ..logs })
            }
            Err(Error::NotFound { .. } | Error::Missing { .. }) if !moved.is_empty() => {
                Self::open(traces)
            }
            opened => opened,
        }
    }

    /// Opens one launch of a folder, such that nothing of the others is read.
    pub fn open_launch(folder: &Path, launch: &Launch) -> Result<Self> {
        let mut files = Files::list(folder, false)?;
        files.traces.retain(|trace| {
            TraceName::of(trace).run_host_id.is_some_and(|id| launch.run_host_ids.contains(&id))
        });
        files.device_log.take_if(|_| launch.run_host_ids.is_empty());
        let stretch = launch.device_log_bytes.clone();
        Ok(Self { stretch, ..Self::new(files, vec![launch.clone()], true)? })
    }

    fn new(files: Files, launches: Vec<Launch>, single_launch: bool) -> Result<Self> {
        let ids = launches
            .iter()
            .enumerate()
            .flat_map(|(record, launch)| launch.run_host_ids.iter().map(move |&id| (id, record)));
        Ok(Self {
            device_log: files.device_log.as_deref().map(DeviceLog::open).transpose()?,
            site_maps: SiteMaps::new(&files.folder),
            records: ids.collect(),
            path: files.folder.clone(),
            folder: files.folder,
            traces: files.traces,
            launches,
            progress: Progress::default(),
            warnings: files.warnings,
            single_launch,
            only: None,
            stretch: None,
        })
    }

    /// From the device log, and from what `ttlc` noted.
    pub fn chip_info(&self) -> ChipInfo {
        let logged = match (&self.device_log, self.launches.first()) {
            (Some(log), _) => log.chip_info().clone(),
            (None, Some(launch)) => ChipInfo::nominal(launch.arch),
            (None, None) => ChipInfo::default(),
        };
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
            let named = launch.counters.iter().map(PathBuf::from);
            named.chain([
                launch::FILE_NAME.into(),
                Path::new(&launch.kernels).join(site_map::FILE_NAME),
            ])
        });
        let logs = self.device_log.iter().map(|log| &log.path).chain(&self.traces).cloned();
        logs.chain(own.map(|file| self.folder.join(file)))
    }

    /// Hands `sink` what each RISC did in each launch: from the device log, or else from the
    /// zones in the NoC traces, and then from the counters files.
    pub fn scan(&self, detail: Detail, mut sink: impl FnMut(&RiscRun<'_>)) -> Result<Scan> {
        self.progress.expect(self.device_log.iter().map(|log| &*log.path));
        let mut scan = Scan { warnings: self.warnings.clone(), ..Scan::default() };
        let mut zoned = vec![false; self.launches.len()];
        let mut joined = |run: RiscRun<'_>| {
            if self.only.is_some_and(|only| only != (run.launch, run.track.place.chip)) {
                return;
            }
            let record = self.record_of(run.launch.run_host_id);
            if let Some(record) = record {
                zoned[record] = true;
            }
            sink(&RiscRun { record, ..run });
        };
        if let Some(log) = &self.device_log {
            self.scan_log(log, detail, &mut scan, &mut joined)?;
        } else if self.launches.iter().all(|launch| launch.counters.is_empty()) {
            trace_zones::scan(self, &mut scan, &mut joined)?;
        }
        for (record, zoned) in zoned.into_iter().enumerate() {
            if detail == Detail::Everything || !zoned {
                counters::scan(self, record, !zoned, &mut scan, &mut sink)?;
            }
        }
        Ok(scan)
    }

    fn scan_log(
        &self,
        log: &DeviceLog,
        detail: Detail,
        scan: &mut Scan,
        sink: &mut dyn FnMut(RiscRun<'_>),
    ) -> Result<()> {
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
        let outcome = outcome?;
        scan.lost_rows = outcome.lost_rows;
        scan.stretches = outcome.stretches;
        scan.warnings.extend(outcome.warnings);
        Ok(())
    }

    /// The error for a command that has nothing to work from.
    pub(crate) fn lacks(&self, wanted: &'static str) -> Error {
        let path = self.device_log.as_ref().map_or(&self.folder, |log| &log.path).clone();
        Error::Missing { path, wanted, remedy: find::HOW_TO_RECORD.to_owned() }
    }

    /// The warning for a report that found nothing at all.
    pub(crate) fn nothing_recorded(&self) -> Warning {
        let path = self.device_log.as_ref().map_or(&self.folder, |log| &log.path).display();
        Warning::new(
            WarningKind::NoZones,
            format!("{path} holds no complete zones. {}", find::HOW_TO_RECORD),
        )
    }

    /// The warning for a report that would give times in seconds if it could.
    pub(crate) fn unknown_clock(&self) -> Option<Warning> {
        let message = "the clock frequency is unknown (missing, or 0), so times are in cycles only";
        let is_unknown = self.chip_info().clock_mhz.is_none() && self.origin() != Origin::Simulated;
        is_unknown.then(|| Warning::new(WarningKind::UnknownClock, message))
    }
}
