//! `ttl-trace zones`: every zone's time and its spread, grouped and filtered.

mod distribution;
mod text;
pub(super) mod totals;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::Serialize;
use ts_rs::TS;
use ttl_chip::{Cycles, NocCoord};

use self::distribution::Distributions;
use self::totals::{Group, Totals};
use super::counters::{self, Counted, Reading};
use super::coverage::{Coverage, CoverageCounter};
use crate::Result;
use crate::kernels::device_log::ChipInfo;
use crate::kernels::logs::{Detail, Logs, Origin, Scan};
use crate::kernels::site_table::RiscRun;
use crate::kernels::zone_site::{PerSite, SiteId};
use crate::track::{LaunchId, Place, Processor};
use crate::warning::{Warning, WarningKind};

/// Which rows to keep apart; RISCs always are.
#[derive(Clone, Copy, Debug, Default)]
pub struct GroupBy {
    pub launch: bool,
    pub chip: bool,
    pub node: bool,
    /// The C++ file and line.
    pub site: bool,
}

/// Which zones to count. An empty list allows everything.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Parts of the name, in any case.
    pub names: Vec<String>,
    /// Beginnings of the RISC's name, in any case.
    pub riscs: Vec<String>,
    pub chips: Vec<u32>,
    pub nodes: Vec<NocCoord>,
    pub run_host_ids: Vec<u64>,
}

impl Filter {
    fn allows_run(&self, run: &RiscRun<'_>) -> bool {
        let name = run.track.processor.name();
        let begins =
            |start: &String| name.get(..start.len()).is_some_and(|n| n.eq_ignore_ascii_case(start));
        allows(&self.chips, |&chip| chip == run.track.place.chip)
            && allows(&self.nodes, |&node| node == run.track.place.node)
            && allows(&self.run_host_ids, |&id| id == run.launch.run_host_id)
            && allows(&self.riscs, begins)
    }

    fn allows_name(&self, name: &str) -> bool {
        allows(&self.names, |part| name.to_lowercase().contains(&part.to_lowercase()))
    }
}

fn allows<T>(list: &[T], matches: impl FnMut(&T) -> bool) -> bool {
    list.is_empty() || list.iter().any(matches)
}

#[derive(Debug, Serialize, TS)]
pub struct ZonesReport {
    pub origin: Origin,
    #[serde(flatten)]
    pub chip: ChipInfo,
    pub summed_over: Coverage,
    /// They are sorted by group, and within one by falling total.
    pub zones: Vec<ZoneRow>,
    pub data_records: Vec<DataRow>,
    /// What the hardware counters say of each launch.
    pub counters: Vec<CounterRow>,
    pub warnings: Vec<Warning>,
}

/// The parts of a row's identity that were asked for.
#[derive(Clone, Copy, Debug, Serialize, TS)]
pub struct Scope {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub launch: Option<LaunchId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chip: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node: Option<NocCoord>,
}

impl From<Group> for Scope {
    fn from(group: Group) -> Self {
        Self { launch: group.launch, chip: group.chip, node: group.node }
    }
}

#[derive(Debug, Serialize, TS)]
pub struct ZoneRow {
    pub name: String,
    pub thread: Processor,
    #[serde(flatten)]
    pub scope: Scope,
    pub count: Option<u64>,
    pub total: Cycles,
    /// The zones inside do not count.
    #[serde(rename = "self")]
    pub own: Cycles,
    pub min: Option<Cycles>,
    /// Unknown where the durations were summed on the device.
    pub median: Option<Cycles>,
    pub p99: Option<Cycles>,
    pub max: Option<Cycles>,
    /// False if count and total are lower bounds.
    pub complete: bool,
    /// The median and p99 were rounded to save memory.
    pub rounded: bool,
    /// A sum zone, for which one entry is one RISC's sum over a launch.
    pub summed_on_device: bool,
    /// `file:line`, if the zone is opened in one known place.
    pub source: Option<String>,
    /// How many nodes ran it. That is not counted by launch.
    #[serde(skip)]
    pub nodes: Option<usize>,
    pub slowest_node: Option<SlowestNode>,
}

#[derive(Clone, Copy, Debug, Serialize, TS)]
pub struct SlowestNode {
    #[serde(flatten)]
    pub place: Place,
    pub total: Cycles,
}

/// Timestamped data, events and performance counters of one name.
#[derive(Debug, Serialize, TS)]
pub struct DataRow {
    pub name: String,
    pub thread: Processor,
    #[serde(flatten)]
    pub scope: Scope,
    pub count: u64,
    pub min_value: Option<u64>,
    pub max_value: Option<u64>,
    /// A hardware counter has the cycles in which it counted, and its values as a share of them.
    /// Both are summed over the records.
    pub observed_cycles: Option<Cycles>,
    pub percent: Option<f64>,
}

/// Launches are always kept apart, since a mean over different programs describes none of them.
#[derive(Debug, Serialize, TS)]
pub struct CounterRow {
    #[serde(flatten)]
    pub scope: Scope,
    pub nodes: usize,
    /// These are of the node whose counters ran longest.
    pub observed_cycles: Cycles,
    pub readings: Vec<Reading>,
}

impl ZoneRow {
    pub fn mean(&self) -> Option<f64> {
        self.count.filter(|&count| count > 0).map(|count| self.total.0 as f64 / count as f64)
    }
}

impl CounterRow {
    fn new(scope: Scope, counted: &Counted) -> Self {
        let (nodes, observed_cycles) = (counted.node_count(), counted.observed());
        Self { scope, nodes, observed_cycles, readings: counted.readings(None) }
    }
}

impl ZonesReport {
    pub fn new(logs: &Logs, by: GroupBy, filter: &Filter) -> Result<Self> {
        let mut builder = Builder {
            by,
            filter,
            totals: Totals::new(by.site),
            distributions: Distributions::default(),
            nodes: Vec::new(),
            data: HashMap::default(),
            counters: counters::Collector::default(),
            allowed: PerSite::default(),
            row_in_run: PerSite::default(),
            coverage: CoverageCounter::default(),
            runs: 0,
        };
        let scan = logs.scan(Detail::Everything, |run| builder.add(run))?;
        Ok(builder.finish(logs, scan))
    }

    /// Keeps the `count` rows with the largest totals.
    pub fn keep_top(&mut self, count: usize) {
        self.zones.sort_by_key(|row| Reverse(row.total));
        self.zones.truncate(count);
    }
}

/// A row's total on each node. In one launch each node comes once, and only the slowest is kept.
#[derive(Default)]
struct NodeTotals {
    all: HashMap<Place, Cycles>,
    slowest: Option<(Cycles, Reverse<Place>)>,
}

#[derive(Clone, Copy, Default)]
struct Values {
    count: u64,
    range: Option<(u64, u64)>,
    /// The sums of a hardware counter's values and of its observed cycles.
    counted: Option<(Cycles, Cycles)>,
}

struct Builder<'a> {
    by: GroupBy,
    filter: &'a Filter,
    totals: Totals,
    distributions: Distributions,
    nodes: Vec<NodeTotals>,
    data: HashMap<(Group, SiteId), Values>,
    counters: counters::Collector,
    allowed: PerSite<bool>,
    row_in_run: PerSite<Option<usize>>,
    coverage: CoverageCounter,
    runs: u64,
}

impl Builder<'_> {
    fn add(&mut self, run: &RiscRun<'_>) {
        self.runs += 1;
        if !self.filter.allows_run(run) {
            return;
        }
        let place = run.track.place;
        let group = Group {
            launch: self.by.launch.then_some(run.launch),
            chip: (self.by.chip || self.by.node || self.by.launch).then_some(place.chip),
            node: self.by.node.then_some(place.node),
            processor: run.track.processor,
        };
        self.coverage.add(run);
        self.totals.note_overflow(group, run);
        for total in run.totals {
            let row = self.allows(total.site, run).then(|| self.totals.add(group, run, total));
            // Counters show only their first intervals, which say little about the spread.
            let has_all_durations = run.probes == ttl_formats::site_map::ProbeKind::Zones;
            *self.row_in_run.get_or(total.site, || None) = row.filter(|_| has_all_durations);
            if let Some(row) = row {
                self.add_to_node(row, place, total.tally.total);
            }
        }
        for zone in run.zones {
            // The emulator's timeline follows its totals. Without counts, its zones are fragments.
            if run.probes == ttl_formats::site_map::ProbeKind::Exact {
                let row = self.totals.row_of(group, zone.site, run.sites);
                let counted = row.filter(|&row| self.totals.rows[row].recorded.count.is_some());
                counted.inspect(|&row| self.distributions.add(row, zone.span.duration));
            } else if let Some(row) = *self.row_in_run.get_or(zone.site, || None) {
                self.distributions.add(row, zone.span.duration);
            }
        }
        if run.data.iter().any(|record| record.observed.is_some() && self.allows(record.site, run))
        {
            self.counters.add(run);
        }
        for record in run.data {
            if self.allows(record.site, run) {
                let site = self.totals.representative(record.site, run.sites);
                let values = self.data.entry((group, site)).or_default();
                values.count += 1;
                if let Some(value) = record.value {
                    let (min, max) = values.range.unwrap_or((value, value));
                    values.range = Some((min.min(value), max.max(value)));
                    if let Some(observed) = record.observed {
                        let (sum, all) = values.counted.unwrap_or_default();
                        values.counted = Some((sum + Cycles(value), all + observed));
                    }
                }
            }
        }
    }

    fn allows(&mut self, site: SiteId, run: &RiscRun<'_>) -> bool {
        *self.allowed.get_or(site, || self.filter.allows_name(&run.sites[site].name))
    }

    fn add_to_node(&mut self, row: usize, place: Place, cycles: Cycles) {
        self.nodes.resize_with(self.totals.rows.len(), NodeTotals::default);
        let nodes = &mut self.nodes[row];
        if self.by.launch && !nodes.all.contains_key(&place) {
            nodes.all.clear();
        }
        let total = nodes.all.entry(place).or_default();
        *total += cycles;
        nodes.slowest = nodes.slowest.max(Some((*total, Reverse(place))));
    }

    fn finish(mut self, logs: &Logs, mut scan: Scan) -> ZonesReport {
        let sites = &scan.sites;
        let mut order: Vec<usize> = (0..self.totals.rows.len()).collect();
        order.retain(|&index| !self.totals.rows[index].recorded.is_empty());
        order.sort_by_key(|&index| {
            let row = &self.totals.rows[index];
            (row.group.launch, row.group.chip, row.group.node, Reverse(row.shown.total))
        });
        let row_at = |index: usize| {
            let row = &self.totals.rows[index];
            let (site, tally) = (&sites[row.site], row.shown);
            let spread = self.distributions.take(index).filter(|q| Some(q.count) == tally.count);
            let within = |value: Cycles| Some(value.clamp(tally.min()?, tally.max()?));
            let slowest = self.nodes[index].slowest;
            ZoneRow {
                name: site.name.clone(),
                thread: row.group.processor,
                scope: row.group.into(),
                count: tally.count,
                total: tally.total,
                own: row.own,
                min: tally.min(),
                median: spread.as_ref().and_then(|spread| within(spread.median)),
                p99: spread.as_ref().and_then(|spread| within(spread.p99)),
                max: tally.max(),
                complete: !scan.lost_rows && self.totals.is_complete(row, sites),
                rounded: spread.is_some_and(|spread| spread.rounded),
                summed_on_device: row.summed,
                source: (row.one_site && site.line > 0)
                    .then(|| format!("{}:{}", site.file, site.line)),
                nodes: (!self.by.launch).then(|| self.nodes[index].all.len()),
                slowest_node: slowest.map(|(total, Reverse(place))| SlowestNode { place, total }),
            }
        };
        let zones: Vec<ZoneRow> = order.into_iter().map(row_at).collect();
        let data_row = |((group, site), values): ((Group, SiteId), Values)| {
            let name = sites[site].name.clone();
            let range = values.range.filter(|_| !sites[site].is_noc_event());
            let (min_value, max_value) = range.unzip();
            // BRISC only reads the counters out.
            let tensix = values.counted.and_then(|_| Processor::named("Tensix"));
            DataRow {
                name,
                thread: tensix.unwrap_or(group.processor),
                observed_cycles: values.counted.map(|(_, observed)| observed),
                percent: values.counted.and_then(|(sum, all)| crate::text::percent(sum, all)),
                scope: group.into(),
                count: values.count,
                min_value,
                max_value,
            }
        };
        let data_records: Vec<_> =
            BTreeMap::from_iter(self.data).into_iter().map(data_row).collect();
        if zones.is_empty() && data_records.is_empty() {
            scan.warnings.push(match self.runs {
                0 => logs.nothing_recorded(),
                _ => Warning::new(WarningKind::NoZones, "no complete zone passes the filters"),
            });
        }
        let mut counters = Vec::new();
        for ((launch, chip), counted) in self.counters.finish() {
            let scope = |node| Scope { launch: Some(launch), chip: Some(chip), node };
            if self.by.node {
                let nodes = counted.by_node();
                counters.extend(nodes.map(|(node, own)| CounterRow::new(scope(Some(node)), &own)));
            } else {
                counters.push(CounterRow::new(scope(None), &counted));
            }
        }
        ZonesReport {
            counters,
            origin: logs.origin(),
            chip: logs.chip_info(),
            summed_over: self.coverage.finish(),
            zones,
            data_records,
            warnings: scan.warnings,
        }
    }
}
