//! Finds the profiler's files from a file, its folder, or a folder above it.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ttl_formats::launch;

use crate::input::{self, Progress, plain_name};
use crate::noc::trace::TraceName;
use crate::warning::{Warning, WarningKind};
use crate::{Error, Result};

/// Enough to reach `generated/profiler/reports/<name>/<date>` from above a project.
const DEEPEST: usize = 6;
const MOST_FOLDERS: usize = 20_000;
const NEVER_SEARCHED: [&str; 5] =
    [".git", "node_modules", "site-packages", "target", "__pycache__"];

pub(super) const HOW_TO_RECORD: &str = "Record a run with `ttlc --auto-profile PROGRAM.py`, or run \
    a tt-metal program with TT_METAL_DEVICE_PROFILER=1, and pass its logs folder as --path";

#[derive(Debug, Default)]
pub(super) struct Files {
    pub folder: PathBuf,
    pub device_log: Option<PathBuf>,
    pub traces: Vec<PathBuf>,
    pub has_launches: bool,
    pub warnings: Vec<Warning>,
    /// An ops CSV, which is not for these reports but deserves a mention.
    ops_csv: Option<PathBuf>,
    subfolders: Vec<PathBuf>,
}

impl Files {
    pub fn find(path: &Path) -> Result<Self> {
        let metadata = path.metadata().map_err(|cause| match cause.kind() {
            std::io::ErrorKind::NotFound => {
                Error::NotFound { path: path.to_owned(), remedy: HOW_TO_RECORD }
            }
            _ => Error::reading(path)(cause),
        })?;
        if metadata.is_dir() {
            Self::search(path)
        } else if metadata.is_file() {
            Self::around(path)
        } else {
            let cause = "it is a pipe or a device, which cannot be read twice; save it to a file";
            Err(Error::reading(path)(std::io::Error::other(cause)))
        }
    }

    /// The files directly in `folder`. Unless `thorough`, only those with tt-metal's names.
    pub fn list(folder: &Path, thorough: bool) -> Result<Self> {
        let entries = fs::read_dir(folder).map_err(Error::reading(folder))?;
        let mut entries: Vec<_> =
            entries.flatten().map(|e| (e.path(), e.file_type().ok())).collect();
        // A plain file sorts before its compressed copy, and is the one that is taken.
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by_key(|(path, _)| plain_name(path));
        let mut files = Self { folder: folder.to_owned(), ..Self::default() };
        let mut renamed_logs = Vec::new();
        for (path, kind) in entries {
            let name = plain_name(&path);
            if kind.is_some_and(|kind| kind.is_dir() || (kind.is_symlink() && path.is_dir())) {
                files.subfolders.push(path);
            } else if name == crate::kernels::device_log::FILE_NAME {
                files.device_log = Some(path);
            } else if path.ends_with(launch::FILE_NAME) {
                files.has_launches = true;
            } else if name.starts_with("ops_perf_results") {
                files.ops_csv = Some(path);
            } else if name.ends_with(".json") {
                if name.starts_with("noc_trace") || (thorough && looks_like_trace(&path)) {
                    files.traces.push(path);
                }
            } else if thorough && name.ends_with(".csv") && looks_like_log(&path) {
                renamed_logs.push(path);
            }
        }
        if let (None, [first, others @ ..]) = (&files.device_log, &renamed_logs[..]) {
            files.warnings.extend(passed_over(first, others));
            files.device_log = Some(first.clone());
        }
        files.traces.sort_by_cached_key(|path| {
            let name = TraceName::of(path);
            (name.replay, name.run_host_id, name.chip)
        });
        Ok(files)
    }

    fn is_empty(&self) -> bool {
        self.device_log.is_none() && self.traces.is_empty() && !self.has_launches
    }

    /// A file comes with its neighbours only if it has the name that ties it to them.
    fn around(file: &Path) -> Result<Self> {
        let folder =
            file.parent().filter(|parent| *parent != Path::new("")).unwrap_or(".".as_ref());
        let name = plain_name(file);
        let is_trace = name.ends_with(".json") || start_of(file).trim_ascii().starts_with(b"[");
        let mut files = Self { folder: folder.to_owned(), ..Self::default() };
        if name.starts_with("noc_trace")
            || [crate::kernels::device_log::FILE_NAME, launch::FILE_NAME].contains(&&*name)
        {
            files = Self::list(folder, false)?;
        }
        if is_trace {
            files.traces = vec![file.to_owned()];
        } else if name != launch::FILE_NAME {
            files.device_log = Some(file.to_owned());
        }
        Ok(files)
    }

    fn search(top: &Path) -> Result<Self> {
        let mut here = Self::list(top, true)?;
        if !here.is_empty() {
            return Ok(here);
        }
        let mut found = Vec::new();
        descend(std::mem::take(&mut here.subfolders), |folder| {
            let Ok(files) = Self::list(folder, false) else { return Vec::new() };
            here.ops_csv = here.ops_csv.take().or(files.ops_csv.clone());
            if files.is_empty() {
                return files.subfolders;
            }
            found.push(files);
            Vec::new()
        });
        found.sort_by_cached_key(|files| {
            let is_usual = files
                .folder
                .strip_prefix(top)
                .is_ok_and(|below| Path::new("generated/profiler/.logs").ends_with(below));
            std::cmp::Reverse((is_usual, files.modified()))
        });
        let mut found = found.into_iter();
        let Some(mut chosen) = found.next() else {
            let ops = here.ops_csv.map(|csv| {
                format!("{} is an ops CSV, which has no zones or NoC events. ", csv.display())
            });
            return Err(Error::Missing {
                path: top.to_owned(),
                wanted: "device log (profile_log_device.csv) and no NoC trace (noc_trace*.json)",
                remedy: ops.unwrap_or_default() + HOW_TO_RECORD,
            });
        };
        let others = found.filter(|other| !other.is_copy_of(&chosen));
        let others: Vec<_> = others.map(|files| files.folder).collect();
        chosen.warnings.extend(passed_over(&chosen.folder, &others));
        Ok(chosen)
    }

    /// A performance report holds a copy of the logs that it was made from.
    fn is_copy_of(&self, original: &Self) -> bool {
        let length = |files: &Self| Some(files.device_log.as_ref()?.metadata().ok()?.len());
        self.ops_csv.is_some() && length(self).is_some() && length(self) == length(original)
    }

    fn modified(&self) -> Option<SystemTime> {
        let file = self.device_log.as_ref().or(self.traces.last()).unwrap_or(&self.folder);
        file.metadata().ok()?.modified().ok()
    }
}

/// Visits folders a level at a time, within the limits. `visit` gives those to visit next.
fn descend(mut level: Vec<PathBuf>, mut visit: impl FnMut(&Path) -> Vec<PathBuf>) {
    let mut allowance = MOST_FOLDERS;
    for _ in 0..DEEPEST {
        level.retain(|folder| !NEVER_SEARCHED.iter().any(|name| folder.ends_with(name)));
        // In a large tree, tt-metal's own place must not be crowded out.
        level.sort_by_key(|folder| !folder.iter().any(|part| part == "generated"));
        level.truncate(allowance.max(100));
        allowance = allowance.saturating_sub(level.len());
        level = level.iter().flat_map(|folder| visit(folder)).collect();
    }
}

/// `top` and the folders below it in which a report may lie, the shallowest first.
pub fn folders_below(top: &Path) -> Vec<PathBuf> {
    let subfolders = |folder: &Path| {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        Vec::from_iter(entries.map(|entry| entry.path()).filter(|path| path.is_dir()))
    };
    let mut folders = vec![top.to_owned()];
    descend(subfolders(top), |folder| {
        folders.push(folder.to_owned());
        subfolders(folder)
    });
    folders
}

fn passed_over(chosen: &Path, others: &[PathBuf]) -> Option<Warning> {
    let message = format!(
        "reading only {}; pass --path for another of the {} runs here, such as {}",
        chosen.display(),
        others.len() + 1,
        others.first()?.display()
    );
    Some(Warning::new(WarningKind::SeveralRuns, message))
}

fn start_of(path: &Path) -> Vec<u8> {
    let mut start = Vec::new();
    if let Some(stream) =
        path.is_file().then(|| input::open(path, &Progress::default()).ok()).flatten()
    {
        // What was read before a failure is enough to go by; the real read reports the failure.
        stream.take(2048).read_to_end(&mut start).ok();
    }
    start
}

fn looks_like_trace(path: &Path) -> bool {
    let start = start_of(path);
    start.trim_ascii().starts_with(b"[") && memchr::memmem::find(&start, b"\"sx\"").is_some()
}

fn looks_like_log(path: &Path) -> bool {
    memchr::memmem::find(&start_of(path), b"RISC processor type").is_some()
}
