//! The kinds of file that a run leaves, and how each is known.

use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_formats::{claim, launch};

use crate::input::{self, Progress, plain_name};
use crate::memory::capture_files;

/// How much of a file with an unusual name is read to learn its kind.
const SAMPLE_BYTES: u64 = 1 << 16;

/// What a run may have, at most once. Each question needs one or more of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(rename = "PartKind")]
pub enum Part {
    /// `db.sqlite`, or a graph capture.
    Memory,
    /// An ops CSV, or the raw logs that tt-metal makes one of.
    Ops,
    /// A device log, what `ttlc` wrote, or the zones in NoC traces.
    Logs,
    /// NoC traces, or tt-npe's timelines.
    Noc,
    /// Cluster descriptors.
    Cluster,
    /// What `ttlc tune` found. It is a report by itself, and no part of another.
    Tuning,
}

impl Part {
    pub const ALL: [Self; 6] =
        [Self::Memory, Self::Ops, Self::Logs, Self::Noc, Self::Cluster, Self::Tuning];

    pub fn title(self) -> &'static str {
        match self {
            Self::Memory => "memory report",
            Self::Ops => "ops CSV",
            Self::Logs => "device log",
            Self::Noc => "NoC trace or timeline",
            Self::Cluster => "cluster descriptor",
            Self::Tuning => "tuner's result",
        }
    }

    /// The part that a file with one of the usual names belongs to.
    pub fn of_name(file: &Path) -> Option<Self> {
        let name = plain_name(file);
        KINDS.iter().find(|row| row.is_usual(&name))?.part
    }

    /// Shell patterns for the usual names, compressed or not.
    pub fn name_patterns() -> impl Iterator<Item = String> {
        let marks = KINDS.iter().filter(|row| row.part.is_some());
        marks.map(|row| format!("{}*{}*", row.usual.0, row.usual.1))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Database,
    GraphCapture,
    OpsCsv,
    /// Tracy's export of the host's messages.
    Messages,
    /// Tracy's export of the host's zones.
    HostZones,
    /// What tt-metal's C++ sums up of each launch.
    DeviceReport,
    DeviceLog,
    Launches,
    /// The note by which a run of `ttlc` takes a folder.
    Claim,
    Trace,
    Timeline,
    Manifest,
    Descriptor,
    /// Where tt-metal put each chip in the logical mesh.
    MeshMapping,
    /// Tracy's own, which nothing here reads.
    Capture,
    Tuning,
}

struct Row {
    kind: Kind,
    /// `None` if the name alone is no sign of a run.
    part: Option<Part>,
    /// How its usual name begins and ends, less any `.gz` or `.zst`.
    usual: (&'static str, &'static str),
    /// The endings under which a renamed one is looked for.
    endings: &'static [&'static str],
    /// Whether a file that begins with these bytes is one.
    is_it: fn(&Path, &[u8]) -> bool,
}

const KINDS: &[Row] = &[
    Row {
        kind: Kind::Database,
        part: Some(Part::Memory),
        usual: ("db", ".sqlite"),
        endings: &[".sqlite"],
        is_it: |_, start| start.starts_with(b"SQLite"),
    },
    Row {
        kind: Kind::GraphCapture,
        part: Some(Part::Memory),
        usual: (capture_files::USUAL_STEM, ".json"),
        endings: &[".json"],
        is_it: |file, start| {
            let keys = [
                "capture_start",
                "buffer_pages",
                "buffer_pages_by_address",
                "per_operation_buffers",
            ];
            let is_it = is_json(start, b'{', &keys) || is_json(start, b'[', &keys[..1]);
            is_it && !capture_files::is_sidecar(file)
        },
    },
    Row {
        kind: Kind::OpsCsv,
        part: Some(Part::Ops),
        usual: ("ops_perf_results", ".csv"),
        endings: &[".csv"],
        is_it: |file, _| crate::ops::is_ops_csv(file),
    },
    Row {
        kind: Kind::DeviceLog,
        part: Some(Part::Logs),
        usual: ("profile_log_device", ".csv"),
        endings: &[".csv"],
        is_it: |_, start| holds(&start.to_ascii_lowercase(), "risc processor type"),
    },
    Row::only_named(Kind::Messages, Some(Part::Ops), ("tracy_ops_data", ".csv")),
    Row::only_named(Kind::DeviceReport, Some(Part::Ops), ("cpp_device_perf_report", ".csv")),
    Row::only_named(Kind::HostZones, None, ("tracy_ops_times", ".csv")),
    Row::only_named(Kind::Launches, Some(Part::Logs), ("launches", ".jsonl")),
    Row::only_named(Kind::Claim, None, (claim::FILE_NAME, "")),
    Row {
        kind: Kind::Trace,
        part: Some(Part::Noc),
        usual: ("noc_trace", ".json"),
        endings: &[".json"],
        is_it: |_, start| is_json(start, b'[', &["sx"]),
    },
    Row {
        kind: Kind::Timeline,
        part: Some(Part::Noc),
        usual: ("", ".npeviz"),
        endings: &[".json"],
        is_it: |_, start| is_json(start, b'{', &["common_info", "noc_transfers", "timestep_data"]),
    },
    Row {
        kind: Kind::Manifest,
        part: None,
        usual: ("manifest", ".json"),
        endings: &[],
        is_it: |_, start| is_json(start, b'[', &["global_call_count"]),
    },
    Row {
        kind: Kind::Descriptor,
        part: Some(Part::Cluster),
        usual: ("cluster_descriptor", ".yaml"),
        endings: &[".yaml", ".yml"],
        // One that only has the name counts too, so that what is wrong with it gets said.
        is_it: |file, start| {
            plain_name(file).replace('-', "_").contains("cluster_desc")
                || holds(start, "ethernet_connections")
                || holds(start, "chips_with_mmio")
        },
    },
    Row {
        kind: Kind::Tuning,
        part: Some(Part::Tuning),
        usual: ("tuning.json", ""),
        endings: &[".json"],
        is_it: |_, start| ["baseline", "rejected"].iter().all(|key| is_json(start, b'{', &[key])),
    },
    Row::only_named(Kind::MeshMapping, None, ("physical_chip_mesh_coordinate_mapping", "ml")),
    Row::only_named(Kind::Capture, None, ("", ".tracy")),
];

impl Row {
    const fn only_named(
        kind: Kind,
        part: Option<Part>,
        usual: (&'static str, &'static str),
    ) -> Self {
        Self { kind, part, usual, endings: &[], is_it: |_, _| false }
    }

    fn is_usual(&self, name: &str) -> bool {
        name.starts_with(self.usual.0) && name.ends_with(self.usual.1)
    }
}

fn holds(bytes: &[u8], text: &str) -> bool {
    memchr::memmem::find(bytes, text.as_bytes()).is_some()
}

fn is_json(start: &[u8], bracket: u8, keys: &[&str]) -> bool {
    start.trim_ascii().first() == Some(&bracket)
        && keys.iter().any(|key| holds(start, &format!("\"{key}\"")))
}

pub(super) fn sample(file: &Path) -> Vec<u8> {
    let mut start = Vec::new();
    if let Some(Ok(stream)) = file.is_file().then(|| input::open(file, &Progress::default())) {
        // What was read before a failure is enough to go by; the real read reports the failure.
        stream.take(SAMPLE_BYTES).read_to_end(&mut start).ok();
    }
    start
}

impl Kind {
    /// Many programs write a `manifest.json`, so that name must be borne out.
    pub fn by_name(file: &Path) -> Option<Self> {
        let name = plain_name(file);
        let row = KINDS.iter().find(|row| row.is_usual(&name))?;
        let is_it = match row.kind {
            Self::Manifest => (row.is_it)(file, &sample(file)),
            Self::Launches => file.ends_with(launch::FILE_NAME),
            Self::Tuning => name == row.usual.0,
            Self::GraphCapture => !capture_files::is_sidecar(file),
            _ => true,
        };
        is_it.then_some(row.kind)
    }

    /// How its usual name begins.
    pub fn stem(self) -> &'static str {
        KINDS.iter().find(|row| row.kind == self).map_or("", |row| row.usual.0)
    }

    /// Only a file with a likely ending is read, unless it `is_chosen` by the user.
    pub fn by_content(file: &Path, is_chosen: bool) -> Option<Self> {
        let name = plain_name(file).to_ascii_lowercase();
        let is_likely = |row: &&Row| {
            row.endings.iter().any(|ending| name.ends_with(ending))
                || (is_chosen && row.kind != Self::Descriptor)
        };
        let start = std::cell::LazyCell::new(|| sample(file));
        Some(KINDS.iter().filter(is_likely).find(|row| (row.is_it)(file, &start))?.kind)
    }
}
