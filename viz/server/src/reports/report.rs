//! A run as the list of reports knows it.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Instant, SystemTime};

use ttl_analysis::Run;
use ttl_analysis::find::Files;
use ttl_analysis::run::Memo;

use super::lock;

static OPENED: AtomicU64 = AtomicU64::new(0);

pub struct Report {
    /// The same for a path in every server, so that links outlast a restart.
    pub(crate) id: String,
    /// The ids that its sources have when they stand alone. That of `.logs` passes from run to run,
    /// so these lead to a report, and never become its own.
    pub(crate) other_ids: Vec<String>,
    /// The id of the store's entry that holds it.
    pub(crate) entry: Option<String>,
    /// Changes when the files may have.
    pub(crate) revision: u64,
    /// Tells this reading of the files from any other.
    pub(super) serial: u64,
    pub run: Arc<Run>,
    pub(crate) modified: Option<SystemTime>,
    /// When it came into the store: by its record, and more finely by its folder.
    pub(super) uploaded: Option<(u64, Option<SystemTime>)>,
    /// A new run has written over the one that a page had shown under this id.
    pub(crate) is_replacement: bool,
    /// Its run's sources, from the top of the search. They tell which run it is in a later search.
    pub(super) roots: Vec<PathBuf>,
    /// The names to choose from, and the one that the catalog chose.
    pub(super) names: Vec<String>,
    pub(super) name: Mutex<String>,
    pub(super) used: Mutex<Option<Instant>>,
    /// The views that begin with it, by the serials of their reports and by rank.
    pub(super) views: Memo<(Vec<u64>, Option<u64>), Run>,
}

impl Report {
    pub(super) fn new(
        id: String,
        names: Vec<String>,
        files: Files,
        top: &Path,
        entry: Option<String>,
    ) -> Self {
        let serial = OPENED.fetch_add(1, Ordering::Relaxed);
        let from_top = |path: &PathBuf| path.strip_prefix(top).unwrap_or(path).to_owned();
        Self {
            id,
            other_ids: Vec::new(),
            entry,
            revision: serial,
            serial,
            roots: files.sources.iter().map(from_top).collect(),
            modified: files.modified(),
            uploaded: None,
            is_replacement: false,
            run: Arc::new(Run::new(files)),
            names,
            name: Mutex::default(),
            used: Mutex::default(),
            views: Memo::default(),
        }
    }

    /// The same report, with nothing of it in memory.
    pub(super) fn unloaded(&self) -> Self {
        let (id, names, entry) = (self.id.clone(), self.names.clone(), self.entry.clone());
        Self {
            other_ids: self.other_ids.clone(),
            revision: self.revision,
            uploaded: self.uploaded,
            roots: self.roots.clone(),
            name: Mutex::new(self.name()),
            ..Self::new(id, names, self.files().clone(), &self.files().path, entry)
        }
    }

    pub(super) fn answers_to(&self, id: &str) -> bool {
        self.id == id || self.other_ids.iter().any(|other| other == id)
    }

    pub fn name(&self) -> String {
        lock(&self.name).clone()
    }

    pub fn files(&self) -> &Files {
        self.run.files()
    }
}
