//! Lists the timelines and NoC traces that a path holds, one entry an operation.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use ttl_chip::Arch;

use super::{Timeline, manifest};
use crate::input::{self, Progress, plain_name};
use crate::kernels::logs::{Logs, folders_below};
use crate::noc::estimate::launches;
use crate::noc::trace::TraceName;
use crate::warning::{Warning, WarningKind};
use crate::{Error, Result, ops};

/// Where a performance report keeps its timelines.
pub const FOLDER: &str = "npe_viz";
const ENDING: &str = ".npeviz";

pub enum Source {
    /// One file, or the parts of a timeline whose whole is not there.
    Timeline(Vec<PathBuf>),
    /// One for each chip.
    Traces(Vec<PathBuf>),
    /// A clause about the file.
    Unusable(&'static str),
}

pub struct Entry {
    /// Its first file's, which tells it from the others.
    pub name: String,
    pub op_name: Option<String>,
    /// The run host IDs, of which an operation has one a chip.
    pub calls: Vec<u64>,
    pub source: Source,
    /// On disk.
    pub bytes: Option<u64>,
}

pub struct Sources {
    path: PathBuf,
    /// In dispatch order; an operation's timeline before its trace.
    pub entries: Vec<Entry>,
    pub warnings: Vec<Warning>,
}

fn begins_with(path: &Path, bracket: u8, keys: &[&str]) -> bool {
    let mut start = Vec::new();
    if let Some(Ok(stream)) = path.is_file().then(|| input::open(path, &Progress::default())) {
        // What was read before a failure is enough to go by; the real read reports the failure.
        stream.take(1 << 16).read_to_end(&mut start).ok();
    }
    let holds =
        |key: &&str| memchr::memmem::find(&start, format!("\"{key}\"").as_bytes()).is_some();
    start.trim_ascii().first() == Some(&bracket) && keys.iter().any(holds)
}

fn has_usual_name(path: &Path) -> bool {
    plain_name(path).ends_with(ENDING)
}

fn is_timeline(path: &Path) -> bool {
    has_usual_name(path)
        || begins_with(path, b'{', &["common_info", "noc_transfers", "timestep_data"])
}

fn is_manifest(path: &Path) -> bool {
    begins_with(path, b'[', &["global_call_count"])
}

/// Whether `path` is such a file, whatever its name.
pub fn is_timeline_or_manifest(path: &Path) -> bool {
    path.is_file() && (is_timeline(path) || is_manifest(path))
}

/// Whether timelines, or a manifest of them, lie in or below `folder`.
pub fn has_timelines(folder: &Path) -> bool {
    !timeline_folders(folder).is_empty()
}

/// The timelines directly in `folder`. Unless `thorough`, only those with tt-npe's names.
fn timelines_in(folder: &Path, thorough: bool) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(move |path| {
        let name = plain_name(path);
        let may_be = thorough && name.ends_with(".json") && !name.starts_with("noc_trace");
        let is_here =
            || manifest::within(folder, path.file_name().unwrap_or_default().as_ref()).is_ok();
        has_usual_name(path) || (may_be && is_here() && is_timeline(path))
    })
}

/// The one to read comes first. Beside an ops CSV, only those of its run count.
fn timeline_folders(top: &Path) -> Vec<PathBuf> {
    let holds_some = |folder: &Path| {
        let thorough = folder == top || folder.ends_with(FOLDER);
        timelines_in(folder, thorough).next().is_some()
            || (thorough && is_manifest(&folder.join(manifest::FILE_NAME)))
    };
    if let Some(near) = [top.to_owned(), top.join(FOLDER)].into_iter().find(|at| holds_some(at)) {
        return vec![near];
    }
    let csv = ops::find_all(top).into_iter().next();
    let mut folders = folders_below(csv.as_deref().and_then(Path::parent).unwrap_or(top));
    folders.retain(|folder| holds_some(folder));
    let modified = |folder: &PathBuf| folder.metadata().and_then(|found| found.modified()).ok();
    folders.sort_by_cached_key(|folder| std::cmp::Reverse(modified(folder)));
    folders
}

/// What a timeline's files have in common, and which part `path` is.
fn stem_and_part(path: &Path) -> (String, Option<u64>) {
    let name = plain_name(path);
    let stem = name.strip_suffix(ENDING).or(name.strip_suffix(".json")).unwrap_or(&name);
    let part =
        stem.rsplit_once("_split_").and_then(|(whole, part)| Some((whole, part.parse().ok()?)));
    let named = |stem: &str| format!("{stem}{}", if name.ends_with(ENDING) { "" } else { ".json" });
    part.map_or((named(stem), None), |(whole, part)| (named(whole), Some(part)))
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

impl Entry {
    fn new(name: String, named: &[TraceName], source: Source) -> Self {
        let bytes = match &source {
            Source::Timeline(files) | Source::Traces(files) => {
                files.iter().map(|file| Some(file.metadata().ok()?.len())).sum()
            }
            Source::Unusable(_) => None,
        };
        let op_name = named.iter().find_map(|name| name.op_name.clone());
        let calls = named.iter().filter_map(|name| name.run_host_id).collect();
        Self { name, op_name, calls, source, bytes }
    }

    fn timeline(name: String, files: Result<Vec<PathBuf>, &'static str>) -> Self {
        // `<op>_ID<n>[_traceID<t>]` is also how a trace's name ends.
        let stem = stem_and_part(name.as_ref()).0;
        let mut named = TraceName::of(format!("noc_trace_dev0_{stem}").as_ref());
        named.op_name.take_if(|_| named.run_host_id.is_none());
        Self::new(name, &[named], files.map_or_else(Source::Unusable, Source::Timeline))
    }
}

impl Sources {
    /// `path` is a timeline, a manifest or a trace, their folder, or a folder above it.
    pub fn find(path: &Path) -> Self {
        let mut sources = Self { path: path.to_owned(), entries: Vec::new(), warnings: Vec::new() };
        if path.is_dir() {
            let folders = timeline_folders(path);
            if let [chosen, other, ..] = &folders[..] {
                let (chosen, other) = (chosen.display(), other.display());
                let message = format!(
                    "reading only the timelines in {chosen}, the newest; pass --path for others, \
                     such as {other}"
                );
                sources.warnings.push(Warning::new(WarningKind::SeveralRuns, message));
            }
            if let Some(folder) = folders.first() {
                let manifest = manifest::within(folder, manifest::FILE_NAME.as_ref()).ok();
                sources.add_timelines(folder, manifest.as_deref());
            }
            sources.add_traces();
        } else if is_timeline(path) {
            sources.entries.push(Entry::timeline(file_name(path), Ok(vec![path.to_owned()])));
        } else if is_manifest(path) {
            let folder = path.parent().filter(|folder| *folder != Path::new(""));
            sources.add_timelines(folder.unwrap_or(".".as_ref()), Some(path));
        } else {
            sources.add_traces();
        }
        sources.entries.sort_by_key(|entry| entry.calls.iter().copied().min().unwrap_or(u64::MAX));
        sources
    }

    fn add_timelines(&mut self, folder: &Path, manifest: Option<&Path>) {
        // By stem and part. The whole sorts before the parts, and a plain file before its packed copy.
        let mut found = BTreeMap::<String, BTreeMap<Option<u64>, String>>::new();
        let mut names = Vec::from_iter(timelines_in(folder, true).map(|path| file_name(&path)));
        names.sort();
        for name in names {
            let (stem, part) = stem_and_part(name.as_ref());
            found.entry(stem).or_default().entry(part).or_insert(name);
        }
        let entry = |names: Vec<&String>| {
            let files = names.iter().map(|name| manifest::within(folder, name.as_ref()));
            Entry::timeline(names[0].clone(), files.collect())
        };
        let mut entries = BTreeMap::from_iter(found.iter().map(|(stem, parts)| {
            let names =
                parts.get(&None).map_or_else(|| parts.values().collect(), |whole| vec![whole]);
            (stem.clone(), entry(names))
        }));

        let listed = manifest.map(manifest::read).transpose().unwrap_or_else(|error| {
            self.warnings.push(Warning::new(
                WarningKind::BadManifest,
                format!("{error}; going on without it"),
            ));
            None
        });
        let mut calls = BTreeMap::<String, Vec<u64>>::new();
        for manifest::Listed { global_call_count, mut file } in listed.unwrap_or_default() {
            file.truncate(file.floor_char_boundary(1024));
            let is_bare = !file.trim_start_matches("./").contains('/');
            let key = if is_bare { stem_and_part(file.as_ref()).0 } else { file.clone() };
            entries.entry(key.clone()).or_insert_with(|| entry(vec![&file]));
            calls.entry(key).or_default().push(global_call_count);
        }
        for (key, mut entry) in entries {
            entry.calls = calls.remove(&key).unwrap_or(entry.calls);
            self.entries.push(entry);
        }
    }

    fn add_traces(&mut self) {
        let traces = Logs::open(&self.path).map(|logs| logs.traces).unwrap_or_default();
        for traces in launches(&traces) {
            let named = Vec::from_iter(traces.iter().map(|trace| TraceName::of(trace)));
            self.entries.push(Entry::new(file_name(&traces[0]), &named, Source::Traces(traces)));
        }
    }

    /// `arch` overrides the chip that traces are timed as.
    pub fn open(&self, entry: &Entry, arch: Option<Arch>, progress: &Progress) -> Result<Timeline> {
        match &entry.source {
            Source::Timeline(files) => Timeline::read(files, progress),
            Source::Traces(traces) => Timeline::estimate(&self.path, traces, arch),
            Source::Unusable(why) => {
                Err(Error::reading(entry.name.as_ref())(io::Error::other(format!("it {why}"))))
            }
        }
    }
}
