//! Feeds the files of the `counters` and `exact` probes into the site table.

use ttl_chip::Cycles;
use ttl_formats::counters::{Counters, RiscCounters};
use ttl_formats::site_map::{ProbeKind, Site, Thread};
use ttl_formats::{Stored, inside};

use super::{Logs, Scan, TimelineFile};
use crate::kernels::clock::{self, LATEST_TIME};
use crate::kernels::site_table::{RiscRun, SiteTotal, Span, Tally, Zone};
use crate::kernels::zone_site::{SiteId, ZoneSites};
use crate::track::{LaunchId, Place, Processor, Track};
use crate::warning::{Warning, WarningKind};
use crate::{Error, Result};

/// `add_kernel_zones` makes up for a launch that has no rows in the device log.
pub(super) fn scan(
    logs: &Logs,
    record: usize,
    (add_kernel_zones, wants_timeline): (bool, bool),
    scan: &mut Scan,
    sink: &mut impl FnMut(&RiscRun<'_>),
) -> Result<()> {
    let launch = &logs.launches[record];
    for (position, file) in launch.counters.iter().enumerate() {
        let path = match inside(&logs.folder, file.as_ref()) {
            Err(Error::Read { path, cause }) if cause.kind() == std::io::ErrorKind::NotFound => {
                let message = format!(
                    "{} is missing, so {} has no line figures; copy the whole logs folder",
                    path.display(),
                    launch.operation
                );
                scan.warnings.push(Warning::new(WarningKind::MissingCounters, message));
                scan.lost_rows = true;
                continue;
            }
            found => found?,
        };
        let damaged = |problem: String| Error::Inconsistent { path: path.clone(), problem };
        let mut counters = Counters::load(&path)?;
        if counters.riscs.is_empty() {
            let message = format!(
                "no data came back from chip {} for {}: its counters were blank, as they are when \
                 a device accepts kernels but does not run them",
                counters.chip, launch.operation
            );
            scan.warnings.push(Warning::new(WarningKind::NoData, message));
            continue;
        }
        let map = (logs.site_maps.of(launch)?)
            .ok_or_else(|| damaged(format!("{} has no site map for it", launch.kernels)))?;
        let id = match launch.run_host_ids.get(position) {
            Some(&run_host_id) => LaunchId { run_host_id, ..LaunchId::default() },
            None => LaunchId { repeat: record as u32, ..LaunchId::default() },
        };
        // Beside a device log, the intervals must lie on its shorter clock.
        let start_of = |risc: &RiscCounters| match add_kernel_zones {
            true => risc.start.0.min(LATEST_TIME) as i64,
            false => clock::as_marker(risc.start.0),
        };
        scan.insights.extend(counters.insight.take().map(|insight| (record, insight)));
        let timeline = counters.timeline.as_ref().filter(|_| wants_timeline).map(|name| {
            let place = (record, id, counters.chip);
            TimelineFile::open(&logs.folder, name, place, start_of(&counters.riscs[0]))
        });
        let timeline = timeline.transpose()?;
        let is_cut = matches!(timeline, Some(None));
        for risc in &counters.riscs {
            let (processor, start) = (Processor::from(risc.risc), start_of(risc));
            let (mut totals, mut zones) = match processor.thread_in(&map) {
                Some(thread) => {
                    read_risc(risc, start, thread, &mut scan.sites).ok_or_else(|| {
                        damaged(format!("it counts a site that {} does not have", thread.name))
                    })?
                }
                None => Default::default(),
            };
            let kernel = Span { start, duration: risc.kernel };
            if add_kernel_zones {
                let stem = if processor.is_compute() { "TRISC" } else { processor.name() };
                let site = scan.sites.intern(&format!("{stem}-KERNEL"), "", 0);
                let own = kernel.duration.saturating_sub(totals.iter().map(|t| t.own).sum());
                let mut total = SiteTotal { own, ..SiteTotal::empty(site) };
                total.tally.add(kernel.duration);
                totals.push(total);
                zones.push(Zone { site, span: kernel, own });
            }
            sink(&RiscRun {
                track: Track { place: Place { chip: counters.chip, node: risc.node }, processor },
                launch: id,
                record: Some(record),
                probes: launch
                    .probes
                    .filter(|&kind| kind == ProbeKind::Exact)
                    .unwrap_or(ProbeKind::Counters),
                kernel: Some(kernel),
                probe_cost: risc.probe_cost,
                observed: risc.observed,
                overflowed: false,
                timeline_cut: is_cut || !risc.intervals_complete,
                totals: &totals,
                zones: &zones,
                data: &[],
                sites: &scan.sites,
            });
        }
        if let Some(mut timeline) = timeline.flatten() {
            timeline.zones(&counters.riscs, &map, &mut scan.sites, sink)?;
            scan.timelines.push(timeline);
        }
    }
    Ok(())
}

/// A short launch's free zones are in the device log too, and must not count twice.
pub(super) fn without_sites(
    logs: &Logs,
    record: usize,
    run: &RiscRun<'_>,
    sink: &mut impl FnMut(&RiscRun<'_>),
) {
    // A site map that cannot be read is reported when the counters are.
    let map = logs.site_maps.of(&logs.launches[record]).ok().flatten();
    let Some(thread) = map.as_ref().and_then(|map| run.track.processor.thread_in(map)) else {
        return sink(run);
    };
    let is_other = |total: &&SiteTotal| run.sites[total.site].site_in(thread).is_none();
    let totals: Vec<SiteTotal> = run.totals.iter().filter(is_other).copied().collect();
    let is_kept = |zone: &&Zone| totals.iter().any(|total| total.site == zone.site);
    let zones: Vec<Zone> = run.zones.iter().filter(is_kept).copied().collect();
    sink(&RiscRun { totals: &totals, zones: &zones, ..*run });
}

pub(super) fn site_ids(thread: &Thread, sites: &mut ZoneSites) -> Vec<SiteId> {
    let intern = |site: &Site| sites.intern(&site.zone, &thread.cpp, site.cpp_lines.first);
    thread.sites.iter().map(intern).collect()
}

/// `None` if the counters name a site that the thread does not have.
fn read_risc(
    risc: &RiscCounters,
    kernel_start: i64,
    thread: &Thread,
    sites: &mut ZoneSites,
) -> Option<(Vec<SiteTotal>, Vec<Zone>)> {
    let ids = site_ids(thread, sites);
    let mut totals: Vec<SiteTotal> = ids.iter().copied().map(SiteTotal::empty).collect();
    for counter in &risc.sites {
        let total = totals.get_mut(counter.site)?;
        total.tally.merge(&Tally::new(counter.count, counter.total, counter.min.zip(counter.max)));
        total.own += counter.total;
    }
    // A signpost comes before what it holds, so going backwards sums up every depth.
    for (index, site) in thread.sites.iter().enumerate().rev() {
        let inner = totals[index];
        if let Some(outer) = site.parent.map(|parent| &mut totals[parent]) {
            outer.own = outer.own.saturating_sub(inner.tally.total);
            let entries = inner.nested.saturating_add(inner.tally.count.unwrap_or(0));
            outer.nested = outer.nested.saturating_add(entries);
        }
    }
    totals.retain(|total| !total.tally.is_empty());

    let mut zones = Vec::with_capacity(risc.intervals.len());
    for &(site, offset, duration) in &risc.intervals {
        let start = kernel_start + offset.0.min(LATEST_TIME) as i64;
        zones.push(Zone { site: *ids.get(site)?, span: Span { start, duration }, own: duration });
    }
    zones.sort_by_key(|zone| (zone.span.end(), zone.span.duration));
    subtract_nested(&mut zones);
    Some((totals, zones))
}

/// `zones` is in the order in which they ended.
fn subtract_nested(zones: &mut [Zone]) {
    let mut outermost: Vec<Span> = Vec::new();
    for zone in zones {
        let inside = std::iter::from_fn(|| outermost.pop_if(|span| span.start >= zone.span.start));
        zone.own = zone.own.saturating_sub(inside.map(|span| span.duration).sum::<Cycles>());
        outermost.push(zone.span);
    }
}
