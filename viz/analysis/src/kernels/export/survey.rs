//! One pass over the logs, which puts every event of the timeline on a spool. They wait there until
//! their chip's first moment is known.

use std::io;

use foldhash::HashMap;
use ttl_formats::site_map::ProbeKind;

use super::labels::Labels;
use super::timeline::Owner;
use crate::Result;
use crate::kernels::logs::{Detail, Logs, TimelineFile};
use crate::kernels::site_table::{RiscRun, Zone};
use crate::spill::{self, Spill};
use crate::track::LaunchId;
use crate::warning::{Examples, Warning, WarningKind};

const MOST_IN_MEMORY: usize = 48 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// What follows is in row `index`, in launch `value`.
    Run,
    /// The others' `index` is a label. A zone's `value` is its duration.
    Zone,
    Data,
    Instant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Item {
    pub kind: Kind,
    pub index: usize,
    pub time: i64,
    pub value: u64,
}

impl Item {
    fn pack(self) -> [u64; 3] {
        [(self.index as u64) << 2 | self.kind as u64, self.time as u64, self.value]
    }

    pub fn unpack([head, time, value]: [u64; 3]) -> Self {
        let kind = [Kind::Run, Kind::Zone, Kind::Data, Kind::Instant][head as usize & 3];
        Self { kind, index: (head >> 2) as usize, time: time as i64, value }
    }
}

pub(super) struct Survey {
    pub spool: Spill,
    pub labels: Labels,
    /// Each row's number on the spool.
    pub rows: HashMap<Owner, usize>,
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
            spool: Spill::beyond(MOST_IN_MEMORY),
            labels: Labels::new(logs.site_maps.of_all(&logs.launches)?),
            rows: HashMap::default(),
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
        spooled.map_err(spill::failure)?;
        scan.timelines.iter().try_for_each(|timeline| survey.add_critical_path(timeline))?;
        survey.warnings = scan.warnings;
        survey.warnings.extend(cut.warning(WarningKind::TimelineCut, |_, list| {
            format!("only the first intervals were kept, so the timeline is marked as cut short for {list}")
        }));
        Ok(survey)
    }

    fn add_critical_path(&mut self, timeline: &TimelineFile) -> Result<()> {
        let Some(&(launch, time)) = self.launches.get(&(timeline.launch, timeline.chip)) else {
            return Ok(());
        };
        let rows = self.rows.len();
        let index = *self.rows.entry(Owner::CriticalPath(timeline.chip)).or_insert(rows);
        timeline.critical_path(|legs| {
            self.other_events += legs.len() as u64;
            let legs = legs.iter().map(|&(track, span)| {
                let index = self.labels.leg(timeline.record, track);
                Item { kind: Kind::Zone, index, time: span.start, value: span.duration.0 }
            });
            let items = [Item { kind: Kind::Run, index, time, value: launch as u64 }]
                .into_iter()
                .chain(legs);
            self.spool.append(items.map(Item::pack)).map(drop).map_err(spill::failure)
        })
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
        let mut row = |owner| {
            let rows = self.rows.len();
            *self.rows.entry(owner).or_insert(rows)
        };
        let launch_probes = run.record.and_then(|record| logs.launches[record].probes);
        let is_beside_lines =
            run.probes == ProbeKind::Zones && launch_probes == Some(ProbeKind::Exact);
        let is_apart = |zone: &&Zone| is_beside_lines && !run.sites[zone.site].class.is_frame();
        let index = row(Owner::Risc(run.track));
        let apart = run.zones.iter().find(is_apart).map(|_| row(Owner::OwnZones(run.track)));
        let mut push = |kind, index, time, value| {
            self.spool.append([Item { kind, index, time, value }.pack()])
        };

        self.zones += run.zones.len() as u64;
        for row in apart.into_iter().chain([index]) {
            push(Kind::Run, row, first, launch.0 as u64)?;
            for zone in run.zones.iter().filter(|zone| is_apart(zone) == (row != index)) {
                let label = self.labels.of(run, zone.site).index;
                push(Kind::Zone, label, zone.span.start, zone.span.duration.0)?;
            }
        }
        for record in data() {
            let index = self.labels.of(run, record.site).index;
            let kind = if record.value.is_some() { Kind::Data } else { Kind::Instant };
            self.other_events += 1;
            push(kind, index, record.time, record.value.unwrap_or(0))?;
        }
        if let Some((index, time)) = self.labels.cut(run) {
            let time = time.unwrap_or(first);
            self.other_events += 1;
            push(Kind::Instant, index, time, 0)?;
        }
        Ok(())
    }
}
