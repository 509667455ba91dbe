//! The ops of a run that has no ops CSV, from the files in `.logs` that tt-metal makes one of.
//!
//! The host's `messages` describe each op, and `host_zones` times it there. Its `launches` on the
//! chip come from `device_report`, or else from `device_log`. `join` pairs and orders them, and
//! `columns` spells the cells as tt-metal does, so that the `sheet` can go to the reader of ops CSVs.

mod columns;
mod device_log;
mod device_report;
mod host_zones;
mod join;
mod launches;
mod losses;
mod messages;
mod program;
mod python;
mod records;
mod sheet;
mod sub_devices;

use std::path::{Path, PathBuf};
use std::time::Duration;

use foldhash::HashSet;

use self::host_zones::HostZones;
use self::launches::{Figure, LaunchFigures};
use self::messages::Host;
pub use self::sheet::Sheet;
use crate::find::RawLogs;
use crate::input::Progress;
use crate::warning::{Warning, WarningKind};
use crate::{Error, Result};

/// Tracy exports its messages after the run, so only a slow copy leaves them the older file.
const SLOWEST_COPY: Duration = Duration::from_secs(600);

/// A file that cannot be read costs only what it holds, unless no other has any op.
pub(super) fn read(
    files: &RawLogs,
    progress: &Progress,
    warnings: &mut Vec<Warning>,
) -> Result<Sheet> {
    let mut reading = Reading { progress, warnings, read: Vec::new(), faults: Vec::new() };
    let host = reading.file(&files.messages, "the ops have no names or tensors", Host::read);
    let host = host.unwrap_or_default();
    let (mut launches, device_file) = reading.launches(files, &host);
    if host.ops.is_empty() && launches.is_empty() && !reading.faults.is_empty() {
        return Err(reading.faults.swap_remove(0));
    }
    let zones = reading.file(&files.host_zones, "host times are unknown", HostZones::read);
    let read = std::mem::take(&mut reading.read);
    if !launches.is_empty() {
        reading.file(&files.device_log, "sub-devices are unknown", |log, progress, _| {
            sub_devices::add(&mut launches, log, progress)
        });
    }

    let untimed = zones.as_ref().zip(files.host_zones.as_deref());
    warnings.extend(untimed.and_then(|(zones, file)| losses::of_host_zones(&host, zones, file)));
    let zones = zones.unwrap_or_default();
    let lines = join::lines(&host, &zones, &mut launches);
    warnings.extend(losses::of_launches(&host, &launches, &lines, files, device_file));
    warnings.extend(files.messages.as_deref().zip(device_file).and_then(of_two_runs));
    Ok(Sheet::new(read, host, zones, launches, lines))
}

struct Reading<'a> {
    progress: &'a Progress,
    warnings: &'a mut Vec<Warning>,
    read: Vec<PathBuf>,
    faults: Vec<Error>,
}

impl Reading<'_> {
    /// `loss` says what follows if the file cannot be read.
    fn file<T>(
        &mut self,
        file: &Option<PathBuf>,
        loss: &str,
        read: impl FnOnce(&Path, &Progress, &mut Vec<Warning>) -> Result<T>,
    ) -> Option<T> {
        let file = file.as_deref()?;
        self.progress.expect([file]);
        let outcome = read(file, self.progress, self.warnings).map_err(|fault| {
            let message = format!("{fault}; so {loss}");
            self.warnings.push(Warning::new(WarningKind::UnreadableLogs, message));
            self.faults.push(fault);
        });
        outcome.inspect(|_| self.read.push(file.to_owned())).ok()
    }

    /// Those of the C++ report, and any that only the device log has. The log is far larger, so it
    /// is read only if some are missing. The file is the last that gave any.
    fn launches<'a>(
        &mut self,
        files: &'a RawLogs,
        host: &Host,
    ) -> (Vec<LaunchFigures>, Option<&'a Path>) {
        let loss = "its times are left out";
        let mut launches =
            self.file(&files.device_report, loss, device_report::read).unwrap_or_default();
        let mut file = files.device_report.as_deref().filter(|_| !launches.is_empty());
        if file.is_none() || launches.len() < host.launch_count() {
            let reported = HashSet::from_iter(launches.iter().map(LaunchFigures::key));
            let mut logged =
                self.file(&files.device_log, loss, device_log::read).unwrap_or_default();
            logged.retain(|launch| !reported.contains(&launch.key()));
            if !logged.is_empty() {
                // The report's gaps run across the launches that it lacks.
                for launch in launches.iter_mut().filter(|launch| launch.start().is_some()) {
                    (launch[Figure::Gap], launch[Figure::MoversGap]) = (None, None);
                }
                launches.append(&mut logged);
                file = files.device_log.as_deref();
            }
        }
        (launches, file)
    }
}

/// Call counts begin anew in every run, and the host's files hold no time of the chip's.
fn of_two_runs((messages, device_file): (&Path, &Path)) -> Option<Warning> {
    let written = |file: &Path| file.metadata().ok()?.modified().ok();
    (written(messages)? + SLOWEST_COPY < written(device_file)?).then(|| {
        let (messages, device_file) = (messages.display(), device_file.display());
        let message = format!(
            "{messages} is older than {device_file}, so the ops' names may be an earlier run's; \
             `python -m tracy -r` records both"
        );
        Warning::new(WarningKind::EarlierRun, message)
    })
}
