//! A streaming, parallel reader of `profile_log_device.csv`, in every generation.
//!
//! Worker threads parse chunks of lines into markers; the calling thread pairs them into zones.
//! Most callers want [`crate::kernels::logs::Logs`], which also knows the files beside the log.

mod batch;
mod chunks;
mod fast_row;
mod header;
mod row;

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use self::batch::{Batch, Parser};
use self::chunks::{CHUNK_BYTES, ChunkError, Chunks};
pub use self::header::ChipInfo;
use self::header::Layout;
use self::row::Fault;
use crate::input::Progress;
use crate::kernels::markers::{Collector, Marker};
use crate::kernels::site_table::RiscRun;
use crate::kernels::zone_site::{SiteId, ZoneSites};
use crate::table::{Header, Spelling, Table, TableKind};
use crate::track::LaunchId;
use crate::warning::{Examples, Warning, WarningKind};
use crate::{Error, Result};

pub const FILE_NAME: &str = "profile_log_device.csv";
/// The rows in this many bytes show who wrote the log, and how it spells numbers.
const SAMPLE_BYTES: usize = 16 << 10;

/// A device log whose header has been read.
#[derive(Clone, Debug)]
pub struct DeviceLog {
    pub path: PathBuf,
    /// Our emulator wrote it, as its firmware zones show.
    pub emulated: bool,
    chip: ChipInfo,
    header: Header,
    layout: Layout,
    spelling: Spelling,
    old_mac: bool,
}

/// Which rows to read.
#[derive(Clone, Debug, Default)]
pub struct Rows<'a> {
    /// Only the firmware and kernel zones, which is quicker.
    pub frames_only: bool,
    /// Only these run host IDs.
    pub run_host_ids: Option<&'a [u64]>,
    /// Only this launch, and its repeats, on this chip.
    pub launch: Option<(LaunchId, u32)>,
    /// Fills [`Outcome::stretches`].
    pub locate: bool,
    /// Only this part of the file, which must be whole lines of a plain one.
    pub bytes: Option<Range<u64>>,
}

/// A launch with its repeats has, for each chip, the whole lines of the log that hold all its rows.
pub type Stretches = HashMap<(LaunchId, u32), Range<u64>>;

/// How a read went.
#[derive(Debug, Default)]
pub struct Outcome {
    pub warnings: Vec<Warning>,
    /// Rows were unreadable, other than a half-written last one, so any zone may be short.
    pub lost_rows: bool,
    /// This is empty for a file that must be decoded from its start.
    pub stretches: Stretches,
}

impl DeviceLog {
    pub fn open(path: &Path) -> Result<Self> {
        let (table, kind) = (Table::open(path, &Progress::default())?, TableKind::DeviceLog);
        let header = table.header(kind, path, |line| ChipInfo::parse(line).is_some())?;
        let layout = Layout::of(&header)
            .map_err(|found| Error::malformed(path, header.line, kind.expected(), found))?;
        let mut above = table.start()[..header.bytes.start].split(|&byte| byte == b'\n');
        let rows = &table.start()[header.bytes.end..];
        let sample = &rows[..rows.len().min(SAMPLE_BYTES)];
        Ok(Self {
            path: path.to_owned(),
            emulated: memchr::memmem::find(sample, b",ttl-emulator/").is_some(),
            chip: above.find_map(ChipInfo::parse).unwrap_or_default(),
            spelling: layout.spelling(sample),
            header,
            layout,
            old_mac: table.old_mac,
        })
    }

    pub fn chip_info(&self) -> &ChipInfo {
        &self.chip
    }

    /// Hands `sink` what each RISC did in each launch, in the order of the file.
    pub fn read(
        &self,
        rows: &Rows<'_>,
        progress: &Progress,
        sites: &mut ZoneSites,
        sink: &mut dyn FnMut(RiscRun<'_>),
    ) -> Result<Outcome> {
        let (table, lines, label) = self.rows_stream(rows.bytes.as_ref(), progress)?;
        let limited = !self.layout.streaming && self.layout.name_and_type.is_some();
        let mut reading = Reading {
            path: &self.path,
            wanted: rows,
            offset: self.header.bytes.end as u64,
            stretches: Stretches::default(),
            collector: Collector::new(limited, sink),
            sites,
            site_ids: Vec::new(),
            lines,
            rows: 0,
            lost: Examples::default(),
            first_fault: None,
        };
        let mut chunks = Chunks::new(table);
        let new_parser = || {
            let mut parser = Parser::new(self, rows.frames_only);
            move |chunk: &[u8]| parser.parse(chunk)
        };
        chunks.parse(new_parser, |worker, batch| reading.take(worker, batch))?;
        reading.finish(&label, chunks.table.cut)
    }

    /// The rows, the number of lines before them, and what warnings should call them.
    fn rows_stream(
        &self,
        bytes: Option<&Range<u64>>,
        progress: &Progress,
    ) -> Result<(Table, u64, String)> {
        let name = self.path.display().to_string();
        let header = self.header.bytes.end as u64;
        let Some(bytes) = bytes else {
            let table = Table::open(&self.path, progress)?.starting_at(self.header.bytes.end);
            return Ok((table, self.header.line, name));
        };
        let start = bytes.start.max(header);
        let mut file = File::open(&self.path).map_err(Error::reading(&self.path))?;
        file.seek(SeekFrom::Start(start)).map_err(Error::reading(&self.path))?;
        let table = Table::part(Box::new(file.take(bytes.end.saturating_sub(start))), self.old_mac);
        if start == header {
            return Ok((table, self.header.line, name));
        }
        Ok((table, 0, format!("{name} (lines counted from byte {start})")))
    }
}

/// The calling thread's side of a read.
struct Reading<'a> {
    path: &'a Path,
    wanted: &'a Rows<'a>,
    /// The next batch begins at this byte, when the whole file is read.
    offset: u64,
    stretches: Stretches,
    collector: Collector<'a>,
    sites: &'a mut ZoneSites,
    /// For each worker, our ids of its sites.
    site_ids: Vec<Vec<SiteId>>,
    lines: u64,
    rows: u64,
    lost: Examples,
    first_fault: Option<(u64, String)>,
}

impl Reading<'_> {
    fn take(&mut self, worker: usize, batch: Result<Batch, ChunkError>) -> Result<()> {
        let batch = batch.map_err(|error| match error {
            ChunkError::Read(cause) => Error::reading(self.path)(cause),
            ChunkError::LongLine => {
                let found = format!("the line is longer than {} KiB", CHUNK_BYTES >> 10);
                Error::malformed(self.path, self.lines + 1, "a row", found)
            }
        })?;
        let lost_before = self.lost.count;
        for (line, fault) in batch.faults {
            let line = self.lines + line;
            match fault {
                Fault::File { expected, found } => {
                    return Err(Error::malformed(self.path, line, expected, found));
                }
                Fault::Row(cause) => {
                    self.lost.add(|| format!("line {line}, {cause}"));
                    self.first_fault.get_or_insert((line, cause));
                }
            }
        }
        self.lost.count = lost_before + batch.lost_rows;

        self.site_ids.resize(self.site_ids.len().max(worker + 1), Vec::new());
        let ids = &mut self.site_ids[worker];
        ids.extend(batch.new_sites.iter().map(|s| self.sites.intern(&s.name, &s.file, s.line)));
        let ends = batch.runs.iter().skip(1).map(|run| run.2).chain([batch.markers.len()]);
        for (&(track, launch, start), end) in batch.runs.iter().zip(ends) {
            let key = (launch, track.place.chip);
            if self.wanted.locate {
                self.stretches.entry(key).or_insert(self.offset..0).end = self.offset + batch.bytes;
            }
            if self.wanted.run_host_ids.is_none_or(|wanted| wanted.contains(&launch.run_host_id))
                && self.wanted.launch.is_none_or(|(id, chip)| (id.first(), chip) == key)
            {
                let markers = batch.markers[start..end].iter().map(|marker| Marker {
                    site: ids[marker.site.index()],
                    line: self.lines + marker.line,
                    ..*marker
                });
                self.collector.add(track, launch, markers);
            }
        }
        self.collector.end_batch(self.sites);
        self.offset += batch.bytes;
        self.lines += batch.lines;
        self.rows += batch.rows;
        Ok(())
    }

    fn finish(self, label: &str, cut: bool) -> Result<Outcome> {
        let lost_rows = self.first_fault.as_ref().is_some_and(|(line, _)| *line < self.lines);
        if let Some((line, cause)) = self.first_fault.filter(|_| self.rows == 0) {
            return Err(Error::malformed(self.path, line, "a row of a device log", cause));
        }
        let mut warnings = Vec::from_iter(self.lost.warning(WarningKind::BadRow, |count, list| {
            format!("{label}: rows that cannot be read are left out ({count}): {list}")
        }));
        if cut {
            let message = format!("{label}: the compressed data stops after line {}", self.lines);
            warnings.push(Warning::new(WarningKind::Truncated, message));
        }
        warnings.extend(self.collector.finish(self.sites, label));
        let is_plain = self.path.metadata().is_ok_and(|file| file.len() == self.offset);
        let stretches = if is_plain { self.stretches } else { Stretches::default() };
        Ok(Outcome { warnings, lost_rows: lost_rows || cut, stretches })
    }
}
