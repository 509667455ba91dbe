//! One run's files, and what has been worked out from them.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Instant, SystemTime};

use super::cache::{Cache, lock};
use super::discover::Run;
use super::parts::Kind;

static OPENED: AtomicU64 = AtomicU64::new(0);

/// The files are read when a page first needs them.
pub struct Report {
    /// The same for a path in every server, so that links outlast a restart.
    pub(crate) id: String,
    /// The id of the store's entry that holds it.
    pub(crate) entry: Option<String>,
    /// Changes when the files may have.
    pub(crate) revision: u64,
    /// Tells this reading of the files from any other.
    pub(super) serial: u64,
    pub(super) run: Run,
    /// Its run's sources, from the top of the search. They tell which run it is in a later search.
    pub(super) roots: Vec<PathBuf>,
    /// The names to choose from, and the one that the catalog chose.
    pub(super) names: Vec<String>,
    pub(super) name: Mutex<String>,
    pub(super) used: Mutex<Option<Instant>>,
    pub(super) cache: Cache,
}

impl Report {
    pub(super) fn new(
        id: String,
        names: Vec<String>,
        run: Run,
        top: &Path,
        entry: Option<String>,
    ) -> Self {
        let serial = OPENED.fetch_add(1, Ordering::Relaxed);
        let from_top = |path: &PathBuf| path.strip_prefix(top).unwrap_or(path).to_owned();
        Self {
            id,
            entry,
            revision: serial,
            serial,
            roots: run.sources.iter().map(from_top).collect(),
            run,
            names,
            name: Mutex::default(),
            used: Mutex::default(),
            cache: Cache::default(),
        }
    }

    /// The same report, with nothing of it in memory.
    pub(super) fn unloaded(&self) -> Self {
        let (id, names, entry) = (self.id.clone(), self.names.clone(), self.entry.clone());
        Self {
            revision: self.revision,
            roots: self.roots.clone(),
            name: Mutex::new(self.name()),
            ..Self::new(id, names, self.run.clone(), &self.run.path, entry)
        }
    }

    pub fn name(&self) -> String {
        lock(&self.name).clone()
    }

    pub fn path(&self) -> &Path {
        &self.run.path
    }

    /// Where its device log or traces are.
    pub fn logs(&self) -> Option<&Path> {
        self.run.parts.get(&Kind::Logs).map(|path| &**path)
    }

    /// Whether it would be empty without its logs.
    pub fn is_only_logs(&self) -> bool {
        self.logs().is_some() && self.kinds().all(|kind| matches!(kind, Kind::Logs | Kind::Noc))
    }

    /// What it holds, in words.
    pub fn contents(&self) -> String {
        Vec::from_iter(self.kinds().map(Kind::title)).join(", ")
    }

    pub(crate) fn kinds(&self) -> impl Iterator<Item = Kind> {
        self.run.parts.keys().copied()
    }

    pub(crate) fn modified(&self) -> Option<SystemTime> {
        self.run.modified
    }
}
