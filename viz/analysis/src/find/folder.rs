//! What one folder holds, and the one walk down from a folder.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::kinds::Kind;
use super::{Files, LogFiles, TIMELINES_FOLDER, TimelineFiles, is_clearly_older, modified};
use crate::input::plain_name;
use crate::kernels::device_log;
use crate::memory::capture_files;
use crate::noc::trace::TraceName;
use crate::{Error, Result};

/// Enough to reach `generated/profiler/reports/<name>/<date>` from above a project.
const DEEPEST: usize = 6;
const MOST_FOLDERS: usize = 20_000;
const CANDIDATES: &str = "candidates";
const NEVER_SEARCHED: [&str; 5] =
    [".git", "node_modules", "site-packages", "target", "__pycache__"];

/// Whether files with unusual names are read to learn their kind.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Names {
    Usual,
    Any,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Folder {
    pub path: PathBuf,
    /// They are in the order of their names.
    files: Vec<(Kind, PathBuf)>,
    subfolders: Vec<PathBuf>,
}

pub(super) fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| *folder != Path::new("")).unwrap_or(".".as_ref())
}

impl Folder {
    pub fn list(path: &Path, names: Names) -> Result<Self> {
        let entries = fs::read_dir(path).map_err(Error::reading(path))?.flatten();
        // A plain file sorts before its compressed copy, and is the one that is taken.
        let entries = BTreeMap::from_iter(entries.map(|e| (e.path(), e.file_type().ok())));
        let (mut folder, mut seen) =
            (Self { path: path.to_owned(), ..Self::default() }, HashSet::new());
        for (entry, file_type) in entries {
            let is_link = file_type.is_none_or(|file_type| file_type.is_symlink());
            if file_type.is_some_and(|file_type| file_type.is_dir()) || (is_link && entry.is_dir())
            {
                folder.subfolders.push(entry);
            } else if seen.insert(plain_name(&entry)) {
                let by_content = || (names == Names::Any).then(|| Kind::by_content(&entry, false));
                let kind = Kind::by_name(&entry).or_else(|| by_content().flatten());
                // A page shows the faults of these, which would quote whatever a link led to.
                let leads_out = |kind: &Kind| {
                    let name = entry.file_name().unwrap_or_default().as_ref();
                    matches!(kind, Kind::Descriptor | Kind::MeshMapping | Kind::Tuning)
                        && ttl_formats::inside(path, name).is_err()
                };
                folder.files.extend(kind.filter(|kind| !leads_out(kind)).map(|kind| (kind, entry)));
            }
        }
        Ok(folder)
    }

    /// Each folder below this one, the shallowest first, and whether that is all of them.
    /// Nothing below a folder that `is_last` is visited.
    pub fn walk(&self, names: Names, is_last: impl Fn(&Self) -> bool) -> (Vec<Self>, bool) {
        let (mut found, mut level) = (Vec::new(), self.to_search(names));
        let (mut seen, mut is_whole) = (HashSet::from([self.path.canonicalize().ok()]), true);
        for _ in 0..DEEPEST {
            level.retain(|folder| !NEVER_SEARCHED.iter().any(|name| folder.ends_with(name)));
            // In a large tree, tt-metal's own place must not be crowded out.
            level.sort_by_key(|folder| !folder.iter().any(|part| part == "generated"));
            let allowance = MOST_FOLDERS.saturating_sub(found.len()).max(100);
            is_whole &= level.len() <= allowance;
            let unseen =
                level.iter().take(allowance).filter(|at| seen.insert(at.canonicalize().ok()));
            let listed = Vec::from_iter(unseen.filter_map(|path| Self::list(path, names).ok()));
            let open = listed.iter().filter(|folder| !is_last(folder));
            level = open.flat_map(|folder| folder.to_search(names)).collect();
            found.extend(listed);
        }
        (found, is_whole)
    }

    /// A search for every run leaves out a tuner's candidates, which its result leads to.
    fn to_search(&self, names: Names) -> Vec<PathBuf> {
        let is_tuned = names == Names::Any && self.has(Kind::Tuning);
        let is_kept = |folder: &&PathBuf| !(is_tuned && folder.ends_with(CANDIDATES));
        self.subfolders.iter().filter(is_kept).cloned().collect()
    }

    pub fn all(&self, kind: Kind) -> Vec<PathBuf> {
        self.files.iter().filter(|file| file.0 == kind).map(|file| file.1.clone()).collect()
    }

    pub fn has(&self, kind: Kind) -> bool {
        self.files.iter().any(|file| file.0 == kind)
    }

    /// The chief one comes first. A database stands for the capture that it was made from, and
    /// the first host's capture for those of all hosts.
    pub fn memory_reports(&self) -> Vec<PathBuf> {
        let (mut databases, mut captures) =
            (self.all(Kind::Database), self.all(Kind::GraphCapture));
        databases.sort_by_key(|file| !file.ends_with(crate::memory::FILE_NAME));
        let mut runs = HashSet::new();
        captures
            .retain(|file| capture_files::host_of(file).is_none_or(|(_, all)| runs.insert(all)));
        captures.retain(|capture| databases.iter().all(|file| is_clearly_older(file, capture)));
        captures.sort_by_cached_key(|file| Reverse(modified(file)));
        captures.into_iter().chain(databases).collect()
    }

    /// Names hold the date, which decides between files that were copied at one time. Raw logs
    /// stand first, unless a CSV here may have been made of them.
    pub fn ops_csvs(&self) -> Vec<PathBuf> {
        let mut files = self.all(Kind::OpsCsv);
        files.sort_by_cached_key(|file| Reverse((modified(file), file.clone())));
        let is_unreported = |raw: &PathBuf| files.iter().all(|csv| is_clearly_older(csv, raw));
        self.raw_logs().filter(is_unreported).into_iter().chain(files).collect()
    }

    /// The one with tt-metal's name comes first.
    pub fn device_logs(&self) -> Vec<PathBuf> {
        let mut files = self.all(Kind::DeviceLog);
        files.sort_by_key(|file| plain_name(file) != device_log::FILE_NAME);
        files
    }

    /// They come in dispatch order. tt-npe merges an operation's traces into one more, which is
    /// left out.
    fn traces(&self) -> Vec<PathBuf> {
        let named = self.all(Kind::Trace).into_iter().map(|file| (TraceName::of(&file), file));
        let mut traces = Vec::from_iter(named);
        if traces.iter().any(|(name, _)| name.chip.is_some()) {
            let originals = Vec::from_iter(traces.iter().map(|(name, _)| name.clone()));
            traces.retain(|(_, file)| !is_merged_from(file, &originals));
        }
        traces.sort_by_key(|(name, _)| (name.replay, name.run_host_id, name.chip));
        traces.into_iter().map(|(_, file)| file).collect()
    }

    pub fn logs(&self) -> Option<LogFiles> {
        let logs = LogFiles {
            folder: self.path.clone(),
            device_log: self.device_logs().into_iter().next(),
            launches: self.all(Kind::Launches).pop(),
            traces: self.traces(),
            claim: self.all(Kind::Claim).pop(),
        };
        (!logs.is_empty() || logs.claim.is_some()).then_some(logs)
    }

    pub fn own_timelines(&self) -> Option<TimelineFiles> {
        let (files, manifest) = (self.all(Kind::Timeline), self.all(Kind::Manifest).pop());
        let has_any = !files.is_empty() || manifest.is_some();
        has_any.then(|| TimelineFiles { folder: self.path.clone(), files, manifest })
    }

    /// Its own, or else those in the subfolder where a performance report keeps them.
    pub fn timelines(&self) -> Option<TimelineFiles> {
        let below = || {
            let folder =
                self.subfolders.iter().find(|folder| folder.ends_with(TIMELINES_FOLDER))?;
            Self::list(folder, Names::Any).ok()?.own_timelines()
        };
        self.own_timelines().or_else(below)
    }

    /// All that lies here, with the first of each kind that a run has once.
    pub fn files(&self) -> Files {
        Files {
            path: self.path.clone(),
            database: self.memory_reports().into_iter().next(),
            ops_csvs: self.ops_csvs().into_iter().take(1).collect(),
            logs: self.logs(),
            timelines: self.timelines(),
            descriptors: self.all(Kind::Descriptor),
            ..Files::default()
        }
    }
}

/// Whether `file` is tt-npe's `noc_trace_*_merged.json` of an operation among `originals`.
fn is_merged_from(file: &Path, originals: &[TraceName]) -> bool {
    plain_name(file).ends_with("_merged.json")
        && crate::noc::trace::identify(file).is_ok_and(|merged| {
            let is_its = |name: &TraceName| name.run_host_id == Some(merged.launch.run_host_id);
            originals.iter().any(|name| name.chip.is_some() && is_its(name))
        })
}
