//! The Parquet tables: a row for each zone, and one for each NoC event.

use std::fs;
use std::path::{Path, PathBuf};

use ttl_chip::Cycles;
use ttl_formats::site_map::ProbeKind;

use super::labels::Labels;
use super::parquet_table::Kind::{Flag, Number, Text};
use super::parquet_table::{Cell, Finished, Kind, ParquetTable};
use crate::kernels::logs::{Detail, Logs};
use crate::kernels::site_table::RiscRun;
use crate::kernels::summary::floor_plan;
use crate::kernels::zone_site::SiteId;
use crate::noc::trace::{self, Action, Direction, Event, Record, Target};
use crate::track::{LaunchId, Track};
use crate::warning::Warning;
use crate::{Error, Result};

const ZONES: &str = "zones.parquet";
const NOC_EVENTS: &str = "noc_events.parquet";
const COUNTERS: &str = "counters.parquet";

type Columns = &'static [(&'static str, Kind)];

const LAUNCH: Columns = &[
    ("operation", Text),
    ("run_host_id", Number),
    ("trace_id", Number),
    ("trace_id_counter", Number),
    ("repeat", Number),
    ("freq_mhz", Number),
    ("chip", Number),
    ("x", Number),
    ("y", Number),
    ("thread", Text),
];
const SITE: Columns = &[("name", Text), ("source_file", Text), ("source_line", Number)];
const ZONE: Columns =
    &[("start", Number), ("duration", Number), ("self", Number), ("complete", Flag)];
const COUNTER: Columns = &[("count", Number), ("total", Number), ("min", Number), ("max", Number)];
const EVENT: Columns = &[
    ("time", Number),
    ("type", Text),
    ("noc", Number),
    ("vc", Number),
    ("direction", Text),
    ("bytes", Number),
    ("memory", Text),
    ("target_x", Number),
    ("target_y", Number),
    ("target_end_x", Number),
    ("target_end_y", Number),
];

/// What was written.
#[derive(Debug)]
pub struct Tables {
    /// Each file with its number of rows.
    pub files: Vec<(PathBuf, u64)>,
    /// A table of an earlier export that this one has no rows for.
    pub removed: Option<PathBuf>,
    pub warnings: Vec<Warning>,
}

#[derive(Default)]
struct Drafts {
    files: Vec<Finished>,
    warnings: Vec<Warning>,
}

/// Writes the tables into `folder`. If that fails, any earlier tables there are left as they were.
pub fn write_parquet(logs: &Logs, folder: &Path) -> Result<Tables> {
    fs::create_dir_all(folder).map_err(Error::writing(folder))?;
    let mut drafts = Drafts::default();
    write_zones(logs, folder, &mut drafts)?;
    write_events(logs, folder, &mut drafts)?;
    let files: Vec<_> = drafts.files.into_iter().map(Finished::publish).collect::<Result<_>>()?;
    // The counters of an earlier export would not belong with these zones. Any other file stays.
    let counters = folder.join(COUNTERS);
    let is_stale = files.iter().all(|(file, _)| *file != counters)
        && ParquetTable::was_written_with(&counters, &[LAUNCH, SITE, COUNTER]);
    let removed = (is_stale && fs::remove_file(&counters).is_ok()).then_some(counters);
    Ok(Tables { files, removed, warnings: drafts.warnings })
}

fn launch_cells<'a>(
    operation: Option<&'a str>,
    launch: LaunchId,
    clock_mhz: Option<u32>,
    track: &'a Track,
) -> [Cell<'a>; 10] {
    [
        Cell::Text(operation),
        Cell::number(Some(launch.run_host_id)),
        Cell::number(launch.replay.map(|replay| replay.trace_id)),
        Cell::number(launch.replay.map(|replay| replay.trace_id_counter)),
        Cell::number(Some(launch.repeat)),
        Cell::number(clock_mhz),
        Cell::number(Some(track.place.chip)),
        Cell::number(Some(track.place.node.x)),
        Cell::number(Some(track.place.node.y)),
        Cell::Text(Some(track.processor.name())),
    ]
}

fn cycles(cycles: impl Into<Option<Cycles>>) -> Cell<'static> {
    Cell::number(cycles.into().map(|cycles| cycles.0))
}

fn write_zones(logs: &Logs, folder: &Path, tables: &mut Drafts) -> Result<()> {
    let mut labels = Labels::new(logs.site_maps.of_all(&logs.launches)?);
    let mut zones = ParquetTable::create(&folder.join(ZONES), &[LAUNCH, SITE, ZONE])?;
    let has_counters = logs.launches.iter().any(|launch| !launch.counters.is_empty());
    let create = || ParquetTable::create(&folder.join(COUNTERS), &[LAUNCH, SITE, COUNTER]);
    let mut counters = has_counters.then(create).transpose()?;
    let clock_mhz = logs.chip_info().clock_mhz;

    let mut write_run = |run: &RiscRun<'_>| -> Result<()> {
        let operation = run.record.map(|record| logs.launches[record].operation.as_str());
        let launch = launch_cells(operation, run.launch, clock_mhz, &run.track);
        let mut row = |table: &mut ParquetTable, site: SiteId, figures: [Cell<'_>; 4]| {
            let label = labels.of(run, site);
            let (file, line) =
                label.source.as_ref().map(|(file, line)| (file.as_str(), *line)).unzip();
            let site = [Cell::Text(Some(&label.name)), Cell::Text(file), Cell::number(line)];
            table.row(&[&launch, &site, &figures])
        };
        for zone in run.zones {
            let complete = Cell::Flag(!run.timeline_cut || run.sites[zone.site].class.is_frame());
            let start = Cell::Number(Some(zone.span.start));
            row(
                &mut zones,
                zone.site,
                [start, cycles(zone.span.duration), cycles(zone.own), complete],
            )?;
        }
        for total in run.totals {
            if total.summed {
                let sum = cycles(total.tally.total);
                row(&mut zones, total.site, [Cell::Number(None), sum, sum, Cell::Flag(true)])?;
            } else if let Some(counters) =
                counters.as_mut().filter(|_| run.probes != ProbeKind::Zones)
            {
                let net =
                    total.net(run.probe_cost.filter(|_| !run.sites[total.site].class.is_frame()));
                let figures = [
                    Cell::number(net.count),
                    cycles(net.total),
                    cycles(net.min()),
                    cycles(net.max()),
                ];
                row(counters, total.site, figures)?;
            }
        }
        Ok(())
    };
    let mut written = Ok(());
    let scan = logs.scan(Detail::Everything, |run| {
        if written.is_ok() {
            written = write_run(run);
        }
    })?;
    written?;
    tables.warnings = scan.warnings;
    for table in [Some(zones), counters].into_iter().flatten() {
        tables.files.push(table.finish()?);
    }
    Ok(())
}

fn write_events(logs: &Logs, folder: &Path, tables: &mut Drafts) -> Result<()> {
    let mut table =
        ParquetTable::create(&folder.join(NOC_EVENTS), &[LAUNCH, &[("file", Text)], EVENT])?;
    let (arch, clock_mhz) = (floor_plan(logs)?, logs.chip_info().clock_mhz);
    logs.progress.expect(logs.traces().iter().map(|path| &**path));
    for path in logs.traces() {
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        let mut written = Ok(());
        let chips = trace::read(path, &logs.progress, |(), info, record| {
            if let (Record::Event(event), Ok(())) = (record, &written) {
                let record = logs.record_of(info.launch.run_host_id);
                let named = record.map(|record| &*logs.launches[record].operation);
                let operation = named.or(info.op_name.as_deref());
                let launch = launch_cells(operation, info.launch, clock_mhz, &event.track);
                written =
                    table.row(&[&launch, &[Cell::Text(Some(&file))], &event_cells(&event, arch)]);
            }
        })?;
        written?;
        tables.warnings.extend(chips.into_iter().flat_map(|(info, ())| info.warnings));
    }
    tables.files.push(table.finish()?);
    Ok(())
}

fn event_cells<'a>(event: &Event<'a>, arch: Option<ttl_chip::Arch>) -> [Cell<'a>; 11] {
    let (transfer, target) = match event.action {
        Action::Transfer(transfer) => (Some(transfer), transfer.target),
        Action::Semaphore { target: Some(node) } => (None, Target::Node(node)),
        _ => (None, Target::Unknown),
    };
    let (first, last) = match target {
        Target::Node(node) => (Some(node), None),
        Target::Rectangle(first, last) => (Some(first), Some(last)),
        Target::Unknown => (None, None),
    };
    [
        cycles(event.time),
        Cell::Text(Some(event.type_name)),
        Cell::number(event.noc.map(|noc| noc as i64)),
        Cell::number(event.virtual_channel),
        Cell::Text(transfer.map(|t| if t.direction == Direction::Read { "read" } else { "write" })),
        Cell::number(transfer.map(|transfer| transfer.bytes.0)),
        Cell::Text(transfer.map(|transfer| transfer.memory(arch).name())),
        Cell::number(first.map(|node| node.x)),
        Cell::number(first.map(|node| node.y)),
        Cell::number(last.map(|node| node.x)),
        Cell::number(last.map(|node| node.y)),
    ]
}
