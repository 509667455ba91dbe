//! The launches of a logs folder, in about a hundred bytes each, and a way into any one of them.

mod cpp;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use ttl_chip::Cycles;
use ttl_formats::site_map::Mode;

pub use self::cpp::GeneratedCpp;
use super::coverage::LaunchKey;
use super::lines::LineSite;
use crate::Result;
use crate::kernels::device_log::Stretches;
use crate::kernels::logs::{Detail, Logs};
use crate::kernels::site_table::SiteTotal;
use crate::kernels::zone_site::{PerSite, SIGNPOST_PREFIX};
use crate::noc::trace::TraceName;
use crate::track::{Call, LaunchId, Place};
use crate::warning::Warning;

#[derive(Debug)]
pub struct LaunchIndex {
    /// They are in dispatch order.
    pub launches: Vec<IndexedLaunch>,
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Default)]
pub struct IndexedLaunch {
    /// It comes from `ttlc`'s record, or else from the name of a NoC trace.
    pub name: Option<Arc<str>>,
    /// This is its id on its first chip. `None` for a launch of `ttlc` that left nothing in
    /// tt-metal's files.
    pub id: Option<LaunchId>,
    /// `None` for a launch of `ttlc`, which may span chips.
    pub chip: Option<u32>,
    /// The longest kernel on any node.
    pub cycles: Option<Cycles>,
    pub nodes: u64,
    pub has_lines: bool,
    pub has_signposts: bool,
    pub has_trace: bool,
    pub has_race: bool,
    record: Option<usize>,
    stretch: Option<Range<u64>>,
}

impl LaunchIndex {
    pub fn new(logs: &Logs) -> Result<Self> {
        let records = (0..logs.launches.len()).map(LaunchKey::Record);
        let mut found: BTreeMap<LaunchKey, (IndexedLaunch, Vec<Place>)> =
            records.map(|key| (key, Default::default())).collect();
        let (mut is_line, mut is_signpost) = (PerSite::default(), PerSite::default());
        let mut scan = logs.scan(Detail::Index, |run| {
            let (launch, places) = found.entry(LaunchKey::of(run)).or_default();
            launch.cycles = launch.cycles.max(run.kernel.map(|kernel| kernel.duration));
            if let Err(position) = places.binary_search(&run.track.place) {
                places.insert(position, run.track.place);
            }
            for &SiteTotal { site, .. } in run.totals {
                let name = &run.sites[site].name;
                launch.has_lines |= *is_line.get_or(site, || LineSite::from_name(name).is_some());
                launch.has_signposts |=
                    *is_signpost.get_or(site, || name.starts_with(SIGNPOST_PREFIX));
            }
        })?;
        for trace in logs.traces().iter().map(|path| TraceName::of(path)) {
            let Some(key) = key_of_trace(logs, &trace) else { continue };
            let (launch, _) = found.entry(key).or_default();
            launch.has_trace = true;
            launch.name = trace.op_name.map(Arc::from);
        }

        let mut launches = Vec::with_capacity(found.len());
        for (key, (mut launch, places)) in found {
            launch.nodes = places.len() as u64;
            match key {
                LaunchKey::Record(record) => launch.fill_from_record(logs, record)?,
                LaunchKey::Logged(id, chip) => {
                    (launch.id, launch.chip) = (Some(id), Some(chip));
                    launch.stretch = scan.stretches.get(&(id.first(), chip)).cloned();
                }
            }
            launches.push(launch);
        }
        locate_records(&mut launches, logs, &scan.stretches);
        if launches.is_empty() {
            scan.warnings.push(logs.nothing_recorded());
        }
        Ok(Self { launches, warnings: scan.warnings })
    }
}

fn key_of_trace(logs: &Logs, trace: &TraceName) -> Option<LaunchKey> {
    let run_host_id = trace.run_host_id?;
    let id = LaunchId { replay: trace.replay, run_host_id, repeat: 0 };
    let logged = LaunchKey::Logged(id, trace.chip.unwrap_or(0));
    Some(logs.record_of(run_host_id).map_or(logged, LaunchKey::Record))
}

/// The launches as a [`LaunchIndex`] lists them, for one who has scanned the logs already.
pub(crate) fn dispatch_order(
    logs: &Logs,
    scanned: impl Iterator<Item = LaunchKey>,
) -> Vec<LaunchKey> {
    let records = (0..logs.launches.len()).map(LaunchKey::Record);
    let traced = logs.traces().iter().filter_map(|path| key_of_trace(logs, &TraceName::of(path)));
    let mut keys = Vec::from_iter(records.chain(traced).chain(scanned));
    keys.sort_unstable();
    keys.dedup();
    keys
}

fn locate_records(launches: &mut [IndexedLaunch], logs: &Logs, stretches: &Stretches) {
    for ((id, _), part) in stretches {
        if let Some(record) = logs.record_of(id.run_host_id) {
            let whole = launches[record].stretch.get_or_insert(part.clone());
            *whole = whole.start.min(part.start)..whole.end.max(part.end);
        }
    }
}

impl IndexedLaunch {
    fn fill_from_record(&mut self, logs: &Logs, record: usize) -> Result<()> {
        let launch = &logs.launches[record];
        let id = |&run_host_id| LaunchId { run_host_id, ..LaunchId::default() };
        self.name = Some(launch.operation.as_str().into());
        self.has_race = !launch.races.is_empty();
        (self.record, self.id) = (Some(record), launch.run_host_ids.first().map(id));
        if let Some(map) = logs.site_maps.of(launch)? {
            self.has_lines = map.mode == Mode::Lines && self.nodes > 0;
            self.has_signposts &= map.mode != Mode::Lines;
            self.has_signposts |= map.mode == Mode::Signposts;
        }
        Ok(())
    }

    pub(crate) fn key(&self) -> LaunchKey {
        let logged = LaunchKey::Logged(self.id.unwrap_or_default(), self.chip.unwrap_or(0));
        self.record.map_or(logged, LaunchKey::Record)
    }

    /// One for each of its chips.
    pub fn calls(&self, logs: &Logs) -> Vec<Call> {
        let Some(record) = self.record else {
            return Vec::from_iter(self.id.map(|id| id.on(self.chip)));
        };
        let call = |&id| Call { id, replay: None, repeat: 0, chip: None };
        logs.launches[record].run_host_ids.iter().map(call).collect()
    }

    /// This launch alone, for any report to read. `logs` is what the index was made from.
    pub fn narrow(&self, logs: &Logs) -> Logs {
        let stretch = self.stretch.clone();
        match self.record {
            Some(record) => logs.only_record(record, stretch),
            None => logs.only_logged(self.id.unwrap_or_default(), self.chip.unwrap_or(0), stretch),
        }
    }
}
