//! The zones inside NoC traces, for folders that have no device log.

use super::{Logs, Scan};
use crate::Result;
use crate::kernels::clock::LATEST_TIME;
use crate::kernels::markers::{Collector, Marker, MarkerKind};
use crate::kernels::site_table::RiscRun;
use crate::noc::trace::{self, Edge, Record};
use crate::warning::{Warning, WarningKind};

pub(super) fn scan(logs: &Logs, scan: &mut Scan, sink: &mut dyn FnMut(RiscRun<'_>)) -> Result<()> {
    if logs.traces().is_empty() {
        return Ok(());
    }
    logs.progress.expect(logs.traces().iter().map(|path| &**path));
    let mut collector = Collector::new(true, sink);
    let mut repeats = foldhash::HashMap::default();
    let mut next_start = foldhash::HashMap::default();
    let mut without_ends = 0;
    for path in logs.traces() {
        let chips = trace::read(path, &logs.progress, |markers: &mut Vec<_>, _, record| {
            if let Record::Zone(zone) = record {
                let kind =
                    if zone.edge == Edge::Start { MarkerKind::Start } else { MarkerKind::End };
                let site = scan.sites.intern(zone.name, "", 0);
                let time = zone.time.0.min(LATEST_TIME) as i64;
                markers.push((zone.track, Marker { time, data: 0, line: 0, site, kind }));
            }
        })?;
        for (mut info, mut markers) in chips {
            scan.warnings.extend(
                info.warnings.into_iter().filter(|warning| warning.kind == WarningKind::Truncated),
            );
            if markers.iter().all(|(_, marker)| marker.kind == MarkerKind::Start) {
                without_ends += 1;
                continue;
            }
            if info.relative_time {
                // Each begins at 0, so they are laid end to end.
                let start: &mut i64 = next_start.entry(info.chip).or_default();
                markers.iter_mut().for_each(|(_, marker)| {
                    marker.time = (marker.time + *start).min(LATEST_TIME as i64)
                });
                *start = markers.iter().map(|(_, marker)| marker.time + 1).max().unwrap_or(*start);
            }
            // Traces with no ids are still separate launches.
            info.launch.repeat =
                *repeats.entry((info.chip, info.launch)).and_modify(|n| *n += 1).or_insert(0);
            for run in markers.chunk_by(|a, b| a.0 == b.0) {
                collector.add(run[0].0, info.launch, run.iter().map(|(_, marker)| *marker));
            }
            collector.flush(&scan.sites);
        }
    }
    scan.warnings.extend(collector.finish(&scan.sites, "the NoC traces"));
    let mut message = "there is no profile_log_device.csv, so zones come from the NoC traces, which \
        lack firmware zones, compute kernel times and the clock; TT_METAL_DEVICE_PROFILER=1 records it"
        .to_owned();
    if without_ends > 0 {
        message += &format!(". {without_ends} of the traces record no zone ends");
    }
    scan.warnings.push(Warning::new(WarningKind::NoDeviceLog, message));
    Ok(())
}
