//! The joined ops, as rows for a report or as the text of an ops CSV.

use std::path::{Path, PathBuf};

use csv::ByteRecord;
use foldhash::HashSet;
use itertools::Itertools;
use ttl_formats::sheet::{self, Cell};

use super::columns::{Columns, Parts, Value};
use super::host_zones::HostZones;
use super::join::Line;
use super::launches::LaunchFigures;
use super::messages::{Host, HostOp};
use super::python;
use crate::Result;
use crate::ops::Row;
use crate::ops::decode::{Decoder, Record, UNNAMED};
use crate::table::Header;
use crate::warning::Warning;

/// The ops CSV that the raw logs of one host would give.
pub struct Sheet {
    /// Those that it was made from.
    pub(crate) files: Vec<PathBuf>,
    host: Host,
    zones: HostZones,
    launches: Vec<LaunchFigures>,
    lines: Vec<Line>,
    columns: Columns,
}

impl std::fmt::Debug for Sheet {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.files.fmt(f)
    }
}

impl Sheet {
    pub(super) fn new(
        files: Vec<PathBuf>,
        host: Host,
        zones: HostZones,
        launches: Vec<LaunchFigures>,
        lines: Vec<Line>,
    ) -> Self {
        Self {
            columns: Columns::all(&host, &zones, &launches),
            files,
            host,
            zones,
            launches,
            lines,
        }
    }

    fn parts(&self, line: Line) -> Parts<'_> {
        let launch = line.launch().map(|at| &self.launches[at]);
        match (line, line.op().map(|at| &self.host.ops[at])) {
            (Line::Signpost(at), _) => {
                let signpost = &self.host.signposts[at];
                Parts {
                    op_code: &signpost.name,
                    op_type: "signpost",
                    attributes: &signpost.note,
                    host_start: Some(signpost.time),
                    ..Parts::default()
                }
            }
            (_, Some(op)) => {
                let zone = self.zones.of(op);
                Parts {
                    op_code: &op.program.op_code,
                    op_type: &op.program.op_type,
                    attributes: &op.program.attributes,
                    op: Some(op),
                    launch,
                    host_start: Some(zone.map_or(op.time, |zone| zone.start)),
                    host_duration: zone.map(|zone| zone.duration),
                    host_functions: op.call_count.and_then(|call| self.zones.functions.get(&call)),
                }
            }
            (_, None) => {
                let op_code = launch.and_then(|launch| launch.name.as_deref()).unwrap_or(UNNAMED);
                Parts { op_code, op_type: "tt_dnn_device", launch, ..Parts::default() }
            }
        }
    }

    /// The rows that reading the written CSV would give, with ids from `next_id` on. The ops of a
    /// trace that was never replayed are left out, since they would pass for ops that lost a time.
    pub(crate) fn rows(&self, next_id: &mut u64, warnings: &mut Vec<Warning>) -> Result<Vec<Row>> {
        let titles =
            self.columns.titles().map(|title| title.replace([',', '"', '\n'], " ")).join(",");
        let header = Header::of(titles.as_bytes());
        let (mut decoder, mut record) = (Decoder::new(&header), Record::default());
        let launched = HashSet::from_iter(self.launches.iter().filter_map(|launch| launch.trace));
        let never_ran = |op: &HostOp| {
            op.trace.zip(op.chip).is_some_and(|(trace, chip)| {
                !launched.contains(&trace) && self.host.replays_of(trace, chip).is_empty()
            })
        };
        for (&line, number) in self.lines.iter().zip(2..) {
            (record.id, record.line) = (*next_id, number);
            *next_id += 1;
            if !matches!(line, Line::Op(at) if never_ran(&self.host.ops[at])) {
                self.fill(line, &mut record.cells);
                decoder.add(&record);
            }
        }
        decoder.finish(self.files.first().map_or(Path::new(""), PathBuf::as_path), warnings)
    }

    fn fill(&self, line: Line, cells: &mut ByteRecord) {
        cells.clear();
        for value in self.columns.values(self.parts(line)) {
            match value {
                Value::Text(Some(text)) => cells.push_field(text.as_bytes()),
                Value::Number(Some(n)) => {
                    cells.push_field(itoa::Buffer::new().format(n).as_bytes())
                }
                Value::Float(Some(float)) => cells.push_field(python::float(float).as_bytes()),
                _ => cells.push_field(b""),
            }
        }
    }

    pub(crate) fn write(&self, path: &Path) -> Result<()> {
        let cell = |value| match value {
            Value::Text(Some(text)) if text.parse::<i64>().is_ok() => Cell::number(Some(text)),
            Value::Text(text) => Cell::text(text),
            Value::Number(number) => Cell::number(number),
            Value::Float(float) => Cell::number(float.map(python::float).as_deref()),
        };
        // A host function's name is the input's, and may look like a formula.
        let titles = Vec::from_iter(
            self.columns.titles().map(|t| t.trim_start_matches(sheet::FORMULA_STARTS)),
        );
        let cells = |&line| self.columns.values(self.parts(line)).map(cell).collect();
        let lines = self.lines.iter().map(cells);
        sheet::write_file(path, |file| sheet::write(file, &titles, lines))
    }
}
