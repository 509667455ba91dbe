//! Finds the runs below a folder, and which of their files belong together.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::slice;
use std::time::SystemTime;

use ttl_analysis::input::plain_name;
use ttl_analysis::kernels::logs::folders_below;
use ttl_analysis::noc::timeline as npe;
use ttl_analysis::{memory, ops};

use super::marks::kind_by_name;
use super::parts::{self, Kind, Parts};

/// Bounds the time that a search takes, and the list that a page fetches.
pub(super) const MOST_RUNS: usize = 2000;
const MOST_SNIFFED: usize = 200;
const TIMELINES: &str = "npe_viz";

/// Whether a memory report may have its ops CSV in this place, which it names itself.
pub(super) type Fence<'a> = &'a dyn Fn(&Path) -> bool;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Run {
    pub path: PathBuf,
    pub parts: Parts,
    /// The paths of the runs that it was put together from, the chief one first.
    pub sources: Vec<PathBuf>,
    pub modified: Option<SystemTime>,
}

impl Run {
    fn new(path: &Path, parts: Parts, files: &[PathBuf]) -> Option<Self> {
        let modified = files.iter().filter_map(|file| file.metadata().ok()?.modified().ok()).max();
        let (path, sources) = (path.to_owned(), vec![path.to_owned()]);
        (!parts.is_empty()).then_some(Self { path, parts, sources, modified })
    }

    fn absorb(&mut self, other: Self) {
        for (kind, path) in other.parts {
            self.parts.entry(kind).or_insert(path);
        }
        self.sources.extend(other.sources);
        self.modified = self.modified.max(other.modified);
    }

    fn ops_csv(&self) -> Option<PathBuf> {
        let at = self.parts.get(&Kind::Ops)?;
        let file = if at.is_dir() { ops::find_all(at).into_iter().next()? } else { at.clone() };
        file.canonicalize().ok()
    }

    /// The sizes and ends of its logs, which hold timestamps enough to tell runs apart.
    fn fingerprint(&self) -> Option<Vec<(u64, Vec<u8>)>> {
        let folder = self.parts.get(&Kind::Logs)?;
        let end = |name: &str| {
            let mut file = File::open(folder.join(name)).ok()?;
            let (length, mut end) = (file.metadata().ok()?.len(), Vec::new());
            file.seek(SeekFrom::Start(length.saturating_sub(4096))).ok()?;
            file.take(4096).read_to_end(&mut end).ok().and(Some((length, end)))
        };
        let names = [ttl_analysis::kernels::device_log::FILE_NAME, ttl_formats::launch::FILE_NAME];
        Some(Vec::from_iter(names.into_iter().filter_map(end))).filter(|ends| !ends.is_empty())
    }
}

/// Whether one would hide what the other is about, were the two viewed as one.
pub(super) fn clash(a: &Parts, b: &Parts) -> bool {
    let hides = |a: &Parts, b: &Parts| {
        let is_chief = |kind: &Kind| [Kind::Memory, Kind::Ops, Kind::Logs].contains(kind);
        let has_chief = b.keys().any(is_chief);
        b.keys().any(|kind| (is_chief(kind) || !has_chief) && a.contains_key(kind))
    };
    hides(a, b) || hides(b, a)
}

/// What a path holds, the newest first. Parts that complete each other make one run.
pub(super) fn at(path: &Path, fence: Fence<'_>) -> Vec<Run> {
    if !path.is_dir() {
        return Vec::from_iter(Run::new(path, parts::find(path, fence), &[path.to_owned()]));
    }
    let mut runs = below(&[path.to_owned()], fence);
    let is_alone =
        |(at, run): (usize, &Run)| !runs[..at].iter().any(|r| clash(&r.parts, &run.parts));
    if !runs.iter().enumerate().all(is_alone) {
        return runs;
    }
    let parts = parts::find(path, fence);
    let mut whole = Run { path: path.to_owned(), parts, sources: Vec::new(), modified: None };
    runs.sort_by_key(|run| run.parts.keys().next().copied());
    runs.into_iter().for_each(|run| whole.absorb(run));
    if whole.modified.is_none() {
        whole.modified = path.metadata().and_then(|about| about.modified()).ok();
    }
    Vec::from_iter((!whole.parts.is_empty()).then_some(whole))
}

/// Each run in or below `tops`, the newest first.
pub(super) fn below(tops: &[PathBuf], fence: Fence<'_>) -> Vec<Run> {
    let mut seen = HashSet::new();
    let mut folders = Vec::from_iter(tops.iter().flat_map(|top| folders_below(top)));
    folders.retain(|folder| folder.canonicalize().is_ok_and(|real| seen.insert(real)));
    let mut runs: Vec<Run> = Vec::new();
    for folder in &folders {
        let is_part = folder.ends_with(TIMELINES) && !tops.contains(folder);
        runs.extend(if is_part { Vec::new() } else { runs_in(folder, fence) });
    }
    let newest_first = |run: &Run| Reverse((run.modified, run.path.clone()));
    runs.sort_by_cached_key(newest_first);
    runs.truncate(MOST_RUNS);

    let has = |run: &Run, kind| run.parts.contains_key(&kind);
    merge(&mut runs, |run| has(run, Kind::Memory), Run::ops_csv, Run::absorb);
    // A performance report holds a copy of `.logs`, though on a card without its traces. Logs that
    // are newer than their copy are of a repeat with the same figures, but perhaps newer source.
    let take_logs = |report: &mut Run, logs: Run| {
        if logs.modified > report.modified || (has(&logs, Kind::Noc) && !has(report, Kind::Noc)) {
            report.parts.extend(logs.parts.clone());
        }
        report.absorb(logs);
    };
    merge(
        &mut runs,
        |run| has(run, Kind::Ops) || has(run, Kind::Memory),
        Run::fingerprint,
        take_logs,
    );
    runs.sort_by_cached_key(newest_first);
    runs
}

/// Joins each run that is not a host to the first host with the same key.
fn merge<K: PartialEq>(
    runs: &mut Vec<Run>,
    is_host: impl Fn(&Run) -> bool,
    key: impl Fn(&Run) -> Option<K>,
    join: impl Fn(&mut Run, Run),
) {
    let (mut hosts, guests): (Vec<_>, Vec<_>) = runs.drain(..).partition(is_host);
    let keys = Vec::from_iter(hosts.iter().map(|host| key(host).filter(|_| !guests.is_empty())));
    for guest in guests {
        let own = key(&guest);
        match keys.iter().position(|key| key.is_some() && *key == own) {
            Some(at) => join(&mut hosts[at], guest),
            None => runs.push(guest),
        }
    }
    runs.append(&mut hosts);
}

fn kind_of(file: &Path, may_read: bool) -> Option<Kind> {
    let name = plain_name(file);
    match kind_by_name(file) {
        _ if name == TIMELINES => Some(Kind::Noc),
        None if may_read && name.ends_with(".csv") => ops::is_at(file).then_some(Kind::Ops),
        None if may_read && name.ends_with(".sqlite") => {
            memory::is_at(file).then_some(Kind::Memory)
        }
        None if may_read && name.ends_with(".json") => {
            npe::is_timeline_or_manifest(file).then_some(Kind::Noc)
        }
        kind => kind,
    }
}

/// What lies in the folder itself: one run, or one for each database or each ops CSV.
fn runs_in(folder: &Path, fence: Fence<'_>) -> Vec<Run> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files = Vec::from_iter(entries.map(|entry| entry.path()));
    // A plain file sorts before its compressed copy.
    files.sort();
    files.dedup_by_key(|file| plain_name(file));
    let may_read = files.len() <= MOST_SNIFFED;
    let (kinds, files): (Vec<_>, Vec<_>) =
        files.into_iter().filter_map(|file| Some((kind_of(&file, may_read)?, file))).unzip();
    let of_kind = |wanted| {
        let all = kinds.iter().zip(&files).filter(move |(kind, _)| **kind == wanted);
        Vec::from_iter(all.map(|(_, file)| file.clone()))
    };
    let mut chief = of_kind(Kind::Memory);
    if chief.is_empty() {
        chief = of_kind(Kind::Ops);
        // Beside a run's own log and ops CSV, a table under another name was made from them.
        let is_usual = |file: &PathBuf| kind_by_name(file).is_some();
        if kinds.contains(&Kind::Logs) && chief.iter().any(is_usual) {
            chief.retain(is_usual);
        }
    }
    if chief.len() > 1 {
        let run = |file: &PathBuf| Run::new(file, parts::find(file, fence), slice::from_ref(file));
        return chief.iter().filter_map(run).collect();
    }
    // A search of the folder would also bring what belongs to the runs below it.
    let mut parts = chief.first().map(|file| parts::find(file, fence)).unwrap_or_default();
    let mut others = BTreeSet::from_iter(kinds.iter().copied());
    if others.contains(&Kind::Logs) || others.contains(&Kind::Noc) {
        others.extend([Kind::Logs, Kind::Noc]);
    }
    if others.iter().any(|kind| !parts.contains_key(kind)) {
        for (kind, path) in parts::find(folder, fence) {
            if others.contains(&kind) {
                parts.entry(kind).or_insert(path);
            }
        }
    }
    Vec::from_iter(Run::new(folder, parts, &files))
}

/// The runs of a copy in the store, which can name nothing outside itself.
pub(super) fn in_copy(root: &Path) -> Vec<Run> {
    let Ok(real) = root.canonicalize() else { return Vec::new() };
    // An archive wraps its folder in any number of others.
    let mut top = root.to_owned();
    while let Ok(entries) = fs::read_dir(&top)
        && let [only] = &Vec::from_iter(entries.flatten().take(2))[..]
        && only.file_type().is_ok_and(|kind| kind.is_dir())
    {
        top = only.path();
    }
    at(&top, &|place| place.starts_with(&real))
}

pub(crate) fn holds_report(root: &Path) -> bool {
    !in_copy(root).is_empty()
}
