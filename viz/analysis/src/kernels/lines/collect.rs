//! Folds the site table into each launch's totals: per site over all nodes, and per node in all.

use std::sync::Arc;

use foldhash::HashMap;
use ttl_chip::{Bytes, Cycles};
use ttl_formats::counters::Observed;
use ttl_formats::insight::Insight;
use ttl_formats::site_map::{Mode, ProbeKind, SiteKind, SiteMap, SourceFile};

use super::line_site::{LineSite, waits_for_buffer};
use super::nodes::RiscLoad;
use super::stalls::Split;
use super::thread::add_work;
use crate::Result;
use crate::kernels::coverage::LaunchKey;
use crate::kernels::logs::{Detail, Logs, Scan};
use crate::kernels::probes::ProbesSeen;
use crate::kernels::site_table::{RiscRun, SiteTotal, Tally};
use crate::kernels::zone_site::{PerSite, SiteId, ZoneSite};
use crate::track::{Place, Processor};

pub(super) struct Collected {
    /// They are in dispatch order.
    pub launches: Vec<(LaunchKey, LaunchTotals)>,
    pub scan: Scan,
    pub runs: u64,
}

#[derive(Default)]
pub(super) struct LaunchTotals {
    pub threads: Vec<ThreadTotals>,
    pub loads: Vec<RiscLoad>,
    pub probes: ProbesSeen,
    /// One a chip, from the emulator.
    pub insights: Vec<Insight>,
}

pub(super) struct ThreadTotals {
    pub processor: Processor,
    /// Empty if no line of this RISC is known.
    pub kernel: String,
    /// Sorted by id.
    pub sites: Vec<SiteSum>,
    pub probe_costs: Tally,
    pub observed: Option<Observed>,
    pub matched: bool,
    /// The node on which it ran longest, and for how long.
    pub longest: Option<(Place, Cycles)>,
}

/// One site of one RISC, over all nodes.
pub(super) struct SiteSum {
    id: SiteId,
    /// `None` for a zone that is no line's.
    pub site: Option<LineSite>,
    /// The probes' cost is taken off.
    pub tally: Tally,
    /// How many nodes entered it.
    pub nodes: u64,
    /// This much of it fell to the thread's longest run.
    pub in_longest: Cycles,
    pub split: Split,
}

pub(super) fn collect(
    logs: &Logs,
    maps: &[Option<Arc<SiteMap>>],
    source: Option<&SourceFile>,
) -> Result<Collected> {
    let source: Vec<&str> = source.iter().flat_map(|source| source.text.lines()).collect();
    let mut launches: HashMap<LaunchKey, LaunchTotals> = HashMap::default();
    let mut named_like_a_line = PerSite::default();
    let mut runs = 0;
    let mut scan = logs.scan(Detail::Totals, |run| {
        runs += 1;
        let key = LaunchKey::of(run);
        let map = run.record.and_then(|record| maps[record].as_deref());
        let mut is_line = |total: &SiteTotal| {
            let parses = || LineSite::from_name(&run.sites[total.site].name).is_some();
            *named_like_a_line.get_or(total.site, parses)
        };
        let wanted = match map {
            Some(map) => has_lines(logs, run, map),
            None => run.totals.iter().any(&mut is_line) || launches.contains_key(&key),
        };
        if wanted {
            launches.entry(key).or_default().add(run, map, &source);
        }
    })?;
    for (record, insight) in scan.insights.drain(..) {
        launches.entry(LaunchKey::Record(record)).and_modify(|it| it.insights.push(insight));
    }
    let mut launches = Vec::from_iter(launches);
    launches.sort_by_key(|(key, _)| *key);
    Ok(Collected { launches, scan, runs })
}

/// Under counters a RISC arrives twice, and its run from the device log has only the frames.
pub(super) fn has_lines(logs: &Logs, run: &RiscRun<'_>, map: &SiteMap) -> bool {
    let has_counters = run.record.is_some_and(|r| !logs.launches[r].counters.is_empty());
    map.mode == Mode::Lines && has_counters != (run.probes == ProbeKind::Zones)
}

/// A line's time without the probes' cost. Whatever lies inside its zone is another line's, or
/// the profiler's.
pub(super) fn line_time(run: &RiscRun<'_>, total: &SiteTotal) -> Tally {
    let mut net = SiteTotal { nested: 0, ..*total }.net(run.probe_cost);
    net.total = net.total.saturating_sub(total.tally.total.saturating_sub(total.own));
    net
}

impl LaunchTotals {
    fn add(&mut self, run: &RiscRun<'_>, map: Option<&SiteMap>, source: &[&str]) {
        let processor = run.track.processor;
        let known = self.threads.iter().position(|thread| thread.processor == processor);
        let index = known.unwrap_or_else(|| {
            let thread = map.and_then(|map| processor.thread_in(map));
            self.threads.push(ThreadTotals {
                processor,
                kernel: thread.map(|thread| thread.name.clone()).unwrap_or_default(),
                sites: Vec::new(),
                probe_costs: Tally::EMPTY,
                observed: None,
                matched: true,
                longest: None,
            });
            self.threads.len() - 1
        });
        let thread = &mut self.threads[index];
        self.probes.add(run, map);
        thread.probe_costs.add(run.probe_cost.map_or(Cycles(0), |cost| cost.per_interval));
        if let Some(observed) = run.observed {
            let sum = thread.observed.get_or_insert_default();
            add_work(&mut sum.work, &observed.work, 1);
            sum.barriers = sum.barriers.saturating_add(observed.barriers);
        }

        let mut load = RiscLoad::new(run);
        for total in run.totals {
            let position = thread.position_of(total.site, &run.sites[total.site], map, source);
            let SiteSum { site: Some(site), tally, nodes, .. } = &mut thread.sites[position] else {
                continue;
            };
            let net = line_time(run, total);
            tally.merge(&net);
            *nodes += u64::from(!net.is_empty());
            let in_all = |each: u64| each.saturating_mul(net.count.unwrap_or(0));
            load.least_work += Cycles(in_all(site.least_math.0));
            if run.observed.is_none() {
                load.dram = [0, 1].map(|at| load.dram[at] + Bytes(in_all(site.dram[at].0)));
            }
            thread.matched &= total.matched;
            load.recorded += net.total;
            load.entries = load.entries.zip(net.count).map(|(a, b)| a.saturating_add(b));
            load.active |= site.is_activity && !total.tally.is_empty();
            if site.waits_for_others {
                load.wait_for_others += net.total;
            }
            if waits_for_buffer(site.kind) {
                load.buffer_wait += net.total;
            } else if site.kind == SiteKind::NocWait {
                load.noc_wait += net.total;
            }
        }
        if thread.longest.is_none_or(|(_, cycles)| cycles < load.cycles()) {
            thread.longest = Some((load.place, load.cycles()));
            thread.sites.iter_mut().for_each(|sum| sum.in_longest = Cycles(0));
            for total in run.totals {
                let position = thread.position_of(total.site, &run.sites[total.site], map, source);
                thread.sites[position].in_longest = line_time(run, total).total;
            }
        }
        self.loads.push(load);
    }
}

impl ThreadTotals {
    fn position_of(
        &mut self,
        id: SiteId,
        zone: &ZoneSite,
        map: Option<&SiteMap>,
        source: &[&str],
    ) -> usize {
        self.sites.binary_search_by_key(&id, |sum| sum.id).unwrap_or_else(|position| {
            let site = self.resolve(zone, map, source);
            let (tally, nodes, in_longest, split) = Default::default();
            self.sites.insert(position, SiteSum { id, site, tally, nodes, in_longest, split });
            position
        })
    }

    fn resolve(
        &mut self,
        zone: &ZoneSite,
        map: Option<&SiteMap>,
        source: &[&str],
    ) -> Option<LineSite> {
        if let Some((map, thread)) = map.and_then(|map| Some((map, self.processor.thread_in(map)?)))
        {
            let (index, site) = zone.site_in(thread)?;
            return (site.kind != SiteKind::Signpost)
                .then(|| LineSite::from_map(map, thread, index, self.processor));
        }
        let (kernel, mut site) = LineSite::from_name(&zone.name)?;
        kernel.clone_into(&mut self.kernel);
        // On a data mover, a `.wait()` that is not a buffer's is a copy's.
        let text = source.get(site.line as usize - 1).map_or("", |text| text.trim());
        let is_lone_wait =
            text.contains(".wait()") && !text.starts_with("with ") && !text.contains('=');
        if site.kind == SiteKind::Work && !self.processor.is_compute() && is_lone_wait {
            site.kind = SiteKind::NocWait;
        }
        Some(site)
    }
}
