//! `profile_log_device.csv`.

use std::fs::{self, OpenOptions};
use std::io::Write;

use super::ChipLog;
use super::zones::{Zone, Zones};
use crate::sim::{KernelRun, Marker, MarkerKind, SiteMarker};
use crate::{Error, Result};

const FILE_NAME: &str = "profile_log_device.csv";
const COLUMNS: &str = "PCIe slot, core_x, core_y, RISC processor type, timer_id, \
    time[cycles since reset], data, run host ID, trace id, trace id counter, zone name, type, \
    source line, source file, meta data";
/// A marker has this many bits for its time.
const CLOCK_MASK: u64 = (1 << 44) - 1;
/// Free zones have their own file. A launch with few of them also has them here, for other tools.
const MOST_FREE_MARKERS: usize = 8192;

/// With `afresh`, what the file held is dropped, as when tt-metal's profiler starts.
pub(crate) fn append_device_log(log: &ChipLog, afresh: bool) -> Result<()> {
    let path = log.folder.join(FILE_NAME);
    let append = || {
        fs::create_dir_all(log.folder)?;
        let mut file = OpenOptions::new().create(true).append(true).open(&path)?;
        if afresh {
            file.set_len(0)?;
        }
        let mut text = String::new();
        if file.metadata()?.len() == 0 {
            let chip = log.grid.chip;
            let (arch, clock, cores) = (chip.arch.log_name(), chip.clock_mhz, log.grid.workers());
            text = format!(
                "ARCH: {arch}, CHIP_FREQ[MHz]: {clock}, Max Compute Cores: {cores}\n{COLUMNS}\n"
            );
        }
        rows(log, &mut text);
        // One write, so that an interrupt leaves no half of a launch.
        file.write_all(text.as_bytes())
    };
    append().map_err(Error::io(&path))
}

fn free_markers<'r>(run: &'r KernelRun) -> Option<&'r [SiteMarker]> {
    run.attributed.as_ref()?.markers.as_deref()
}

fn rows(log: &ChipLog, text: &mut String) {
    use std::fmt::Write;
    let mut zones = Zones::default();
    let free: Option<usize> = log.runs.iter().map(|run| Some(free_markers(run)?.len())).sum();
    let has_free_zones = free.is_some_and(|markers| markers <= MOST_FREE_MARKERS);
    for run in log.runs {
        let (node, risc) = (log.grid.physical(run.node), run.thread.risc);
        let start = format!("{},{},{},{}", log.chip, node.x, node.y, risc.name());
        let mut row = |zone: &Zone, time: u64, kind: MarkerKind| {
            let (kind, data) = match kind {
                MarkerKind::Start => ("ZONE_START", 0),
                MarkerKind::End => ("ZONE_END", 0),
                MarkerKind::Data(data) => ("TS_DATA", data),
            };
            let (time, id) = ((log.epoch + time) & CLOCK_MASK, log.run_host_id);
            // Nothing is quoted, so tt-metal's host loses the names that would break a row.
            let breaks_row = [&zone.name, &zone.file].iter().any(|text| text.contains([',', '\n']));
            let (name, line, file) =
                if breaks_row { ("", 0, "") } else { (&*zone.name, zone.line, &*zone.file) };
            let _ = writeln!(
                text,
                "{start},{},{time},{data},{id},,,{name},{kind},{line},{file},",
                zone.id
            );
        };
        let [firmware, kernel] = Zone::built_in(risc);
        row(&firmware, 0, MarkerKind::Start);
        row(&kernel, run.start, MarkerKind::Start);
        for &Marker { time, site, kind } in &run.recording.markers {
            row(zones.get(run, site), time, kind);
        }
        for marker in free_markers(run).filter(|_| has_free_zones).unwrap_or_default() {
            let kind = if marker.ends { MarkerKind::End } else { MarkerKind::Start };
            // A unit may still be at work when its RISC has ended.
            if let Some(zone) = zones.of_site(run, marker.site) {
                row(zone, marker.time.min(run.end), kind);
            }
        }
        row(&kernel, run.end, MarkerKind::End);
        row(&firmware, run.firmware_end, MarkerKind::End);
    }
}
