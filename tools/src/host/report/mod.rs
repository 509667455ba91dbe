//! The memory report and ops CSV of an emulator run, in the folders where TT-NN puts its own.

mod changes;
mod performance;

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use anyhow::Context;
use serde::Deserialize;
use ttl_analysis::ops::{OpKind, Row};
use ttl_emulator::stand_in::journal::Event;
use ttl_formats::memory_db::{Call, Change, Writer};

/// As `ttl_tools/report.py` has resolved them.
#[derive(Clone, Debug, Deserialize)]
pub struct Wanted {
    /// The report's folder, unless an earlier run has taken that name.
    pub folder: PathBuf,
    /// TT-NN's configuration, for `config.json`.
    pub config: serde_json::Value,
}

#[derive(Debug, Deserialize)]
pub struct EndCall {
    #[serde(flatten)]
    call: Call,
    /// It is a launch, which allocates nothing but the counters' scratch.
    is_launch: bool,
}

/// A mark that the program has put between two ops.
#[derive(Debug, Deserialize)]
pub struct Signpost {
    name: String,
    note: Option<String>,
}

pub struct Recorder {
    writer: Writer,
    folder: PathBuf,
    performance_folder: PathBuf,
    rows: Vec<Row>,
}

impl Recorder {
    /// The performance report goes beside `logs`, as tt-metal's does.
    pub fn create(wanted: &Wanted, logs: &Path) -> anyhow::Result<Self> {
        let logs = std::path::absolute(logs)?;
        let profiler = logs.parent().filter(|_| logs.ends_with(".logs")).unwrap_or(&logs);
        let failed = || format!("cannot make the report's folder {}", wanted.folder.display());
        let (folder, performance_folder) =
            claim(&wanted.folder, &profiler.join("reports")).with_context(failed)?;
        fs::write(folder.join("config.json"), format!("{:#}\n", wanted.config))
            .with_context(failed)?;
        let detailed = wanted.config["enable_detailed_buffer_report"] == true;
        let way_there = relative(&folder, &performance_folder);
        let writer = Writer::create(&folder, detailed, Some(&way_there))?;
        Ok(Self { writer, folder, performance_folder, rows: Vec::new() })
    }

    /// The memory report's, which names the performance report's.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// `events` happened outside any call.
    pub fn begin_call(&mut self, events: &[Event]) -> anyhow::Result<()> {
        let changes = self.changes(events, "")?;
        self.writer.between(&changes);
        Ok(())
    }

    pub fn end_call(&mut self, end: &EndCall, events: &[Event]) -> anyhow::Result<()> {
        let name = end.call.name.trim_start_matches("ttnn.");
        let mut changes = self.changes(events, name)?;
        changes.retain(|change| !(end.is_launch && matches!(change, Change::Allocate(_))));
        for event in events {
            if let Event::Launched(launch) = event {
                self.rows.extend(performance::rows(name, &end.call, launch));
            }
        }
        Ok(self.writer.operation(&end.call, &changes)?)
    }

    /// tt-metal writes the note where an op has its attributes.
    pub fn signpost(&mut self, post: Signpost, events: &[Event]) -> anyhow::Result<()> {
        self.rows.push(Row {
            op_code: post.name.into(),
            kind: OpKind::Signpost,
            attributes: post.note.map(Into::into),
            modelled: true,
            ..Row::default()
        });
        self.begin_call(events)
    }

    /// `logs` is the run's logs folder, if anything was launched.
    pub fn finish(self, logs: Option<&Path>) -> anyhow::Result<()> {
        self.writer.finish()?;
        let mut note =
            format!("note: see the report with: ttl-trace memory --path {}", shown(&self.folder));
        let has_ops = self.rows.iter().any(|row| row.kind == OpKind::Device);
        if let Some(logs) = logs.filter(|_| has_ops) {
            performance::write(&self.performance_folder, logs, self.rows)?;
            note +=
                &format!("\n      and: ttl-trace ops --path {}", shown(&self.performance_folder));
        }
        crate::trace::console::note_lines(note);
        Ok(())
    }

    fn changes(&mut self, events: &[Event], program: &str) -> anyhow::Result<Vec<Change>> {
        for device in events.iter().filter_map(changes::device) {
            self.writer.add_device(&device)?;
        }
        Ok(events.iter().filter_map(|event| changes::of(event, program)).collect())
    }
}

/// Makes the memory report's folder, under a name that is free for the performance report too.
fn claim(wanted: &Path, performance_reports: &Path) -> io::Result<(PathBuf, PathBuf)> {
    let parent = wanted.parent().unwrap_or(wanted);
    fs::create_dir_all(parent)?;
    let parent = parent.canonicalize()?;
    fs::create_dir_all(performance_reports)?;
    let performance_reports = performance_reports.canonicalize()?;
    for number in 1.. {
        let mut name = wanted.file_name().unwrap_or_default().to_owned();
        name.push(if number > 1 { format!("_{number}") } else { String::new() });
        let folders = (parent.join(&name), performance_reports.join(&name));
        if !folders.1.exists() {
            match fs::create_dir(&folders.0) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                made => return made.and(Ok(folders)),
            }
        }
    }
    unreachable!("there are fewer runs than numbers")
}

/// The way between two canonical paths, so that the two can be moved together.
fn relative(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(to.components().skip(shared)).collect()
}

fn shown(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(here).unwrap_or(path).display().to_string()
}
