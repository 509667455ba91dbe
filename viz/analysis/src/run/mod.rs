//! [`Run`], which owns one run's files and answers all questions about them.
//!
//! Each file here adds the questions of one area, with the memos of their answers.

mod calls;
mod diff;
mod hottest;
mod kernels;
mod kinship;
mod launches;
mod link;
mod memo;
mod memory;
mod noc;
mod ops;
mod remains;
mod snapshot;
mod traffic;
mod tuning;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

pub use self::calls::{Calls, Row as JoinedRow, WantedLaunch};
pub use self::hottest::Hottest;
pub use self::kernels::LaunchSummary;
pub use self::kinship::Kinship;
pub use self::launches::{LaunchRow, Launches};
pub use self::memo::Memo;
pub use self::noc::{Curves, NocView};
pub use self::ops::{ComparedRuns, OpsScope, RUN_LETTERS};
pub use self::remains::Remains;
pub use self::snapshot::Snapshot;
pub use self::traffic::{NocFile, NocFiles};
use crate::cluster::Clusters;
use crate::find::{self, Files, LogFiles, Part};
use crate::input::Progress;
use crate::kernels::logs::Logs;
use crate::memory::MemoryReport;
pub use crate::memory::OperationRange;
use crate::noc::timeline::Sources;
use crate::ops::OpsTable;
use crate::{Error, Result};

/// One run of a program: its logs, ops CSV, memory report, NoC files and cluster descriptors, as
/// far as it has them. A file is read when a question first needs it, and each answer is kept.
#[derive(Default)]
pub struct Run {
    files: Files,
    /// The host to show of a memory report that has several.
    rank: Option<u64>,
    /// The size and time of the files that a new run may write over, as they were found.
    stamps: Vec<(PathBuf, Option<(u64, SystemTime)>)>,
    /// Counts what is read of the logs and the ops CSV.
    pub progress: Progress,
    /// What depends on one part alone is shared with each run that is combined from this one.
    logs: Arc<kernels::OfLogs>,
    ops: Arc<Memo<(), OpsTable>>,
    memory: Arc<Memo<(), MemoryReport>>,
    noc: Arc<noc::OfNoc>,
    sources: Memo<(), Sources>,
    clusters: Memo<(), Clusters>,
    joins: calls::Joins,
    memory_views: memory::MemoryViews,
    of_ops: ops::OfOps,
    ops_outline: Memo<(), kinship::Outline>,
    tuning: tuning::OfTuning,
}

fn stamp(file: &Path) -> Option<(u64, SystemTime)> {
    let about = file.metadata().ok()?;
    Some((about.len(), about.modified().ok()?))
}

impl Run {
    /// Opens the newest run at a file, its folder, or a folder above it, with all its parts.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let runs = find::Search::at(path.as_ref())?.of_programs(path.as_ref())?;
        let runs = Vec::from_iter(&runs);
        Ok(Self::new(Files::combined(find::newest_sitting(&runs).into_iter().map(|at| runs[at]))))
    }

    /// Opens the newest run there that has `part`. Its reports warn if there were others.
    pub fn with(part: Part, path: impl AsRef<Path>) -> Result<Self> {
        let files = find::newest(part, path.as_ref())?;
        let logs = files.logs.as_ref().filter(|_| part == Part::Logs && path.as_ref().is_dir());
        match logs.filter(|logs| logs.is_superseded()) {
            Some(logs) => Err(launched_nothing(logs)),
            None => Ok(Self::new(files)),
        }
    }

    /// Opens the logs, where tt-metal was told to write its NoC traces to another folder.
    pub fn with_moved_traces(path: &Path, folder: &Path) -> Result<Self> {
        let traces = LogFiles::in_folder(folder)?.traces;
        match Self::with(Part::Logs, path) {
            Err(Error::NotFound { .. } | Error::Missing { .. }) if !traces.is_empty() => {
                Self::with(Part::Logs, folder)
            }
            Ok(mut run) if !traces.is_empty() => {
                // `ttlc` copies its run's traces into its logs folder.
                let logs = run.files.logs.iter_mut().find(|logs| logs.launches.is_none());
                logs.into_iter().for_each(|logs| logs.traces.clone_from(&traces));
                Ok(run)
            }
            opened => opened,
        }
    }

    /// Opens the ops CSVs that several hosts wrote as one run.
    pub fn of_hosts(paths: &[impl AsRef<Path>]) -> Result<Self> {
        let mut files = Files::default();
        for path in paths {
            let mut host = find::newest(Part::Ops, path.as_ref())?;
            files.ops_csvs.append(&mut host.ops_csvs);
            files.notes.append(&mut host.notes);
            files.absorb(host);
        }
        Ok(Self::new(files))
    }

    /// Opens the newest raw logs there, also where tt-metal has made an ops CSV of them.
    pub fn of_raw_logs(path: impl AsRef<Path>) -> Result<Self> {
        find::newest_raw_logs(path.as_ref()).map(Self::new)
    }

    pub fn new(files: Files) -> Self {
        let logs = files.logs.iter().flat_map(LogFiles::telling);
        let replaceable = logs.chain(&files.ops_csvs).chain(&files.tuning);
        let stamps = replaceable.map(|file| (file.clone(), stamp(file))).collect();
        Self { files, stamps, ..Self::default() }
    }

    /// Views several runs as one. The first that has a part provides it.
    pub fn combined(runs: &[&Self], rank: Option<u64>) -> Self {
        let owner = |part| runs.iter().find(|run| run.files.has(part));
        let memory = owner(Part::Memory).filter(|run| run.rank == rank);
        Self {
            rank,
            stamps: owner(Part::Logs).map(|run| run.stamps.clone()).unwrap_or_default(),
            logs: owner(Part::Logs).map(|run| run.logs.clone()).unwrap_or_default(),
            ops: owner(Part::Ops).map(|run| run.ops.clone()).unwrap_or_default(),
            memory: memory.map(|run| run.memory.clone()).unwrap_or_default(),
            noc: owner(Part::Noc).map(|run| run.noc.clone()).unwrap_or_default(),
            ..Self::new(Files::combined(runs.iter().map(|run| &run.files)))
        }
    }

    pub fn files(&self) -> &Files {
        &self.files
    }

    pub fn has(&self, part: Part) -> bool {
        self.files.has(part)
    }

    /// Whether another run has written over its files, so that a new answer would mix the two.
    pub fn is_outdated(&self) -> bool {
        self.stamps.iter().any(|(file, then)| stamp(file) != *then)
    }

    fn need(&self, part: Part) -> Result<()> {
        let lack =
            || Error::Absent(format!("{} has no {}", self.files.path.display(), part.title()));
        self.has(part).then_some(()).ok_or_else(lack)
    }

    pub fn logs(&self) -> Result<Arc<Logs>> {
        self.need(Part::Logs)?;
        self.logs.logs.get((), || {
            let files = self.files.logs.clone().unwrap_or_default();
            let mut logs = Logs::read(&files, self.files.notes_on(Part::Logs))?;
            logs.progress = self.progress.clone();
            Ok(logs)
        })
    }

    pub fn ops(&self) -> Result<Arc<OpsTable>> {
        self.need(Part::Ops)?;
        self.ops.get((), || OpsTable::read(&self.files, &self.progress))
    }

    pub fn memory(&self) -> Result<Arc<MemoryReport>> {
        self.need(Part::Memory)?;
        self.memory.get((), || MemoryReport::of_files(&self.files, self.rank, &self.progress))
    }

    pub fn noc_sources(&self) -> Result<Arc<Sources>> {
        self.need(Part::Noc)?;
        // Logs that cannot be read cost the timelines nothing, and their own pages say why.
        let timelines = self.files.timelines.as_ref();
        let logs = self.logs().map(Some).or_else(|error| timelines.map(|_| None).ok_or(error))?;
        self.sources.get((), || Ok(Sources::new(timelines, logs)))
    }

    pub fn clusters(&self) -> Result<Arc<Clusters>> {
        self.need(Part::Cluster)?;
        self.clusters.get((), || Ok(Clusters::read(&self.files.descriptors)))
    }
}

fn launched_nothing(logs: &LogFiles) -> Error {
    let earlier = logs.launches.as_ref().or(logs.device_log.as_ref()).map(|file| {
        format!(". The files there are of the run before it; pass {} to read them", file.display())
    });
    let (folder, earlier) = (logs.folder.display(), earlier.unwrap_or_default());
    Error::Absent(format!("the last run of ttlc that wrote to {folder} launched nothing{earlier}"))
}
