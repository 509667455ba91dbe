//! One pass over the logs, which puts every event of the timeline on the spool.

use std::io;

use foldhash::HashMap;

use super::labels::Labels;
use super::spool::{Item, Kind, Spool};
use crate::kernels::logs::{Detail, Logs};
use crate::kernels::site_table::RiscRun;
use crate::track::{LaunchId, Track};
use crate::warning::{Examples, Warning, WarningKind};
use crate::{Error, Result};

pub(super) struct Survey {
    pub spool: Spool,
    pub labels: Labels,
    /// Each track's number on the spool.
    pub tracks: HashMap<Track, usize>,
    /// The number and the first moment of each launch on each chip.
    pub launches: HashMap<(LaunchId, u32), (usize, i64)>,
    pub launch_names: Vec<String>,
    pub zones: u64,
    pub other_events: u64,
    pub warnings: Vec<Warning>,
}

impl Survey {
    pub fn of(logs: &Logs) -> Result<Self> {
        let mut survey = Self {
            spool: Spool::new(),
            labels: Labels::new(logs.site_maps.of_all(&logs.launches)?),
            tracks: HashMap::default(),
            launches: HashMap::default(),
            launch_names: Vec::new(),
            zones: 0,
            other_events: 0,
            warnings: Vec::new(),
        };
        let mut cut = Examples::default();
        let mut spooled = Ok(());
        let scan = logs.scan(Detail::Everything, |run| {
            if spooled.is_ok() {
                spooled = survey.add(run, logs);
            }
            if run.timeline_cut && !run.overflowed {
                cut.add(|| run.track.to_string());
            }
        })?;
        spooled.map_err(Error::writing(&std::env::temp_dir()))?;
        survey.warnings = scan.warnings;
        survey.warnings.extend(cut.warning(WarningKind::TimelineCut, |_, list| {
            format!("only the first intervals were kept, so the timeline is marked as cut short for {list}")
        }));
        Ok(survey)
    }

    fn add(&mut self, run: &RiscRun<'_>, logs: &Logs) -> io::Result<()> {
        // NoC events in the device log are packed numbers; the traces have them decoded.
        let data = || run.data.iter().filter(|record| !run.sites[record.site].is_noc_event());
        let times =
            run.zones.iter().map(|zone| zone.span.start).chain(data().map(|record| record.time));
        let Some(first) = times.chain(run.kernel.map(|kernel| kernel.start)).min() else {
            return Ok(());
        };
        let launch = self.launches.entry((run.launch, run.track.place.chip)).or_insert_with(|| {
            let operation = run.record.map(|record| logs.launches[record].operation.clone());
            self.launch_names.push(operation.unwrap_or_else(|| run.launch.to_string()));
            (self.launch_names.len() - 1, first)
        });
        launch.1 = launch.1.min(first);
        let tracks = self.tracks.len();
        let index = *self.tracks.entry(run.track).or_insert(tracks);
        self.spool.push(Item { kind: Kind::Run, index, time: first, value: launch.0 as u64 })?;

        self.zones += run.zones.len() as u64;
        for zone in run.zones {
            let index = self.labels.of(run, zone.site).index;
            self.spool.push(Item {
                kind: Kind::Zone,
                index,
                time: zone.span.start,
                value: zone.span.duration.0,
            })?;
        }
        for record in data() {
            let index = self.labels.of(run, record.site).index;
            let kind = if record.value.is_some() { Kind::Data } else { Kind::Instant };
            self.other_events += 1;
            self.spool.push(Item {
                kind,
                index,
                time: record.time,
                value: record.value.unwrap_or(0),
            })?;
        }
        if let Some((index, time)) = self.labels.cut(run) {
            let time = time.unwrap_or(first);
            self.other_events += 1;
            self.spool.push(Item { kind: Kind::Instant, index, time, value: 0 })?;
        }
        Ok(())
    }
}
