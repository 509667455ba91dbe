//! Whether the files beside a device log are of its run.
//!
//! tt-metal starts each run with a new log, but leaves all other files where they are, and numbers
//! its launches afresh. So ids prove nothing, and only the chip's own clock tells.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use rayon::prelude::*;
use ttl_chip::Cycles;
use ttl_formats::launch::{Device, Launch};
use ttl_formats::site_map::ProbeKind;

use super::SiteMaps;
use crate::find::is_clearly_older;
use crate::kernels::clock;
use crate::kernels::device_log::{DeviceLog, Rows};
use crate::kernels::site_table::{RiscRun, Span};
use crate::noc::trace::{self, TraceName};
use crate::text::{list, plural};
use crate::track::LaunchId;
use crate::warning::{Warning, WarningKind};

/// A launch's first kernel ends within so many bytes of its rows.
const FIRST_ROWS: u64 = 4 << 20;

fn on_the_clock(kernel: Span) -> (u64, Cycles) {
    (clock::as_marker(kernel.start.unsigned_abs()) as u64, kernel.duration)
}

/// Visits a launch's rows: only the first few, unless all are asked for. A fault in the log is for
/// the reports to name.
fn visit(log: &DeviceLog, launch: &Launch, all: bool, mut visit: impl FnMut(RiscRun<'_>)) {
    let bytes = launch.device_log_bytes.clone().filter(|_| !all);
    let bytes =
        bytes.map(|bytes| bytes.start..bytes.end.min(bytes.start.saturating_add(FIRST_ROWS)));
    let rows = Rows { run_host_ids: Some(&launch.run_host_ids), bytes, ..Rows::default() };
    log.read(&rows, &Default::default(), &mut Default::default(), &mut visit).ok();
}

/// The start and length of a launch's first kernel in the log, for its record to be known by.
pub(super) fn first_kernel(log: &DeviceLog, launch: &Launch) -> Option<(u64, Cycles)> {
    let mut first = None;
    visit(log, launch, false, |run| first = first.or(run.kernel.map(on_the_clock)));
    first
}

/// Whether the launches of `file` are those in `log`.
pub(super) fn launches_belong(
    log: &DeviceLog,
    launches: &[Launch],
    file: &Path,
    maps: &SiteMaps,
) -> bool {
    let logged = Vec::from_iter(launches.iter().filter(|launch| !launch.run_host_ids.is_empty()));
    let (Some(first), Some(last)) = (logged.first(), logged.last()) else {
        // They ran with the device profiler off, and so wrote no log.
        return launches.is_empty();
    };
    if log.emulated && first.device == Device::Card {
        return false;
    }
    let Some(known) = first.first_kernel else { return sizes_fit(log, last, file, maps) };
    // `None` if the log has no kernel of the launch at all.
    let holds = |launch: &Launch, known| {
        let look = |all| {
            let mut found = None;
            visit(log, launch, all, |run| {
                found = found.max(run.kernel.map(|kernel| on_the_clock(kernel) == known));
            });
            found
        };
        look(false).filter(|&found| found).or_else(|| look(true))
    };
    // A log that was cut short lacks the last launch, or even the end of the first.
    holds(first, known).unwrap_or_else(|| !is_clearly_older(file, &log.path))
        && last.first_kernel.filter(|_| logged.len() > 1).and_then(|known| holds(last, known))
            != Some(false)
}

/// This serves records that name no kernel. A log that was saved again has another size too, but
/// keeps its zones.
fn sizes_fit(log: &DeviceLog, last: &Launch, file: &Path, maps: &SiteMaps) -> bool {
    let Some(bytes) = &last.device_log_bytes else { return true };
    let size = log.path.metadata().map_or(0, |about| about.len());
    // On a card, other programs may have added rows after the last launch.
    let fits = size == bytes.end || (last.device == Device::Card && size > bytes.end);
    let is_ours = log.emulated == (last.device == Device::Emulator);
    if is_ours && (fits || !is_clearly_older(file, &log.path)) {
        return true;
    }
    let map = maps.of(last).ok().flatten().filter(|_| last.probes == Some(ProbeKind::Zones));
    let mut has_its_zones = false;
    visit(log, last, true, |run| {
        let thread = map.as_ref().and_then(|map| run.track.processor.thread_in(map));
        let mut zones = run.totals.iter().map(|total| &run.sites[total.site]);
        has_its_zones |= thread.is_some_and(|its| zones.any(|zone| zone.site_in(its).is_some()));
    });
    has_its_zones
}

/// Looks for the first kernel of each NoC trace among the kernels of a device log.
pub(super) struct TraceCheck<'a> {
    traces: &'a [PathBuf],
    /// Each launch and chip has the position of each trace, and its first kernel.
    sought: HashMap<(LaunchId, u32), Vec<(usize, Span)>>,
    /// A trace has `None` while the log has shown no kernel of its launch.
    found: Vec<Option<bool>>,
}

impl<'a> TraceCheck<'a> {
    pub fn new(traces: &'a [PathBuf]) -> Self {
        let kernels: Vec<_> = traces.par_iter().map(|path| trace::first_kernel(path)).collect();
        let mut check =
            Self { traces, sought: HashMap::default(), found: vec![None; traces.len()] };
        for (at, kernel) in kernels.into_iter().enumerate() {
            if let Some((launch, chip, span)) = kernel {
                let sought = check.sought.entry((launch.first(), chip)).or_default();
                sought.push((at, span));
            }
        }
        check
    }

    pub fn add(&mut self, run: &RiscRun<'_>) {
        let sought = self.sought.get(&(run.launch.first(), run.track.place.chip));
        let Some((sought, kernel)) = sought.zip(run.kernel) else { return };
        for &(at, span) in sought {
            // The traces of 2025 count each RISC's time from its own start.
            let is_it = on_the_clock(span) == on_the_clock(kernel)
                || (span.start == 0 && span.duration == kernel.duration);
            self.found[at] = self.found[at].max(Some(is_it));
        }
    }

    /// The traces of the log's run, and a warning if there were others.
    pub fn finish(self, log: &Path) -> (Vec<PathBuf>, Option<Warning>) {
        let has_strangers = self.found.contains(&Some(false));
        // The log may lack a launch because it was cut short, or because that run had more.
        let belongs = |(trace, found): &(&PathBuf, Option<bool>)| {
            found.unwrap_or_else(|| {
                let is_tt_metals = TraceName::of(trace).run_host_id.is_some();
                !(is_tt_metals && (has_strangers || is_clearly_older(trace, log)))
            })
        };
        let (own, others): (Vec<_>, Vec<_>) = self.traces.iter().zip(self.found).partition(belongs);
        let names = others.iter().map(|(trace, _)| trace.file_name().unwrap_or_default().display());
        let message = format!(
            "{} beside {} {} left out, since the times of that log's kernels show another run: {}. \
             tt-metal does not remove old traces, so empty the folder before you record",
            plural(others.len() as u64, "NoC trace"),
            log.display(),
            if others.len() == 1 { "is" } else { "are" },
            list(&Vec::from_iter(names), 3)
        );
        let warning = (!others.is_empty()).then(|| Warning::new(WarningKind::EarlierRun, message));
        (own.into_iter().map(|(trace, _)| trace.clone()).collect(), warning)
    }
}
