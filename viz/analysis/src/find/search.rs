//! Every run at a path, each listed once.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::folder::{Folder, Names, folder_of};
use super::kinds::Kind;
use super::newest::taken_as;
use super::raw_logs::{is_made_from, is_raw};
use super::{Files, Part};
use crate::input::plain_name;
use crate::text::thousands;
use crate::{Error, Result};

/// Bounds the list that a page fetches.
const MOST_RUNS: usize = 2000;
/// A memory report and a performance report are recorded one after the other.
const ONE_SITTING: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Debug, Default)]
pub struct Search {
    /// The newest first.
    pub runs: Vec<Files>,
    /// Says so if a limit kept runs off the list.
    pub shortfall: Option<String>,
}

/// Whether a memory report may have its ops CSV in this place, which it names itself.
type Fence<'a> = &'a dyn Fn(&Path) -> bool;

/// The emulator's ops CSV lies in `reports/<name>`, wherever its logs were sent.
fn near(path: &Path) -> Result<impl Fn(&Path) -> bool> {
    let real = path.canonicalize().map_err(Error::reading(path))?;
    let is_report = |place: &Path| place.parent().is_some_and(|above| above.ends_with("reports"));
    Ok(move |place: &Path| place.starts_with(&real) || is_report(place))
}

impl Search {
    /// A run's file or folder, or a folder above any number of runs.
    pub fn at(path: &Path) -> Result<Self> {
        Ok(Self::within(path, &near(path)?))
    }

    /// The places under tt-metal's home where it writes.
    pub fn in_home(home: &Path) -> Result<Self> {
        let generated =
            if home == Path::new(".") { "generated".into() } else { home.join("generated") };
        let places = ["ttnn/reports", "profiler", "tuning"].map(|at| generated.join(at));
        Ok(Self::below(&places, &near(home)?))
    }

    /// An upload or a synced copy, which can name nothing outside itself.
    pub fn in_copy(root: &Path) -> Self {
        let Ok(real) = root.canonicalize() else { return Self::default() };
        // An archive wraps its folder in any number of others.
        let mut top = root.to_owned();
        while let Ok(entries) = fs::read_dir(&top)
            && let [only] = &Vec::from_iter(entries.flatten().take(2))[..]
            && only.file_type().is_ok_and(|kind| kind.is_dir())
        {
            top = only.path();
        }
        Self::within(&top, &|place| place.starts_with(&real))
    }

    /// The same, or an error if nothing was found at `path`.
    pub fn some(self, path: &Path) -> Result<Self> {
        Some(self).filter(|search| !search.runs.is_empty()).ok_or_else(|| Error::Missing {
            path: path.to_owned(),
            wanted: "memory report, ops CSV, device log, NoC trace, timeline, cluster descriptor or \
                     tuner's result",
            remedy: "Record a run with `ttlc --report --auto-profile PROGRAM.py`, or pass the \
                     folder of one as --path"
                .to_owned(),
        })
    }

    /// The runs but for tuners' results, or an error if that leaves none.
    pub(crate) fn of_programs(self, path: &Path) -> Result<Vec<Files>> {
        let mut runs = self.some(path)?.runs;
        runs.retain(|run| !run.has(Part::Tuning));
        Some(runs).filter(|runs| !runs.is_empty()).ok_or_else(|| Error::Missing {
            path: path.to_owned(),
            wanted: "single run, but a tuner's result",
            remedy: "Pass one of the folders in `candidates`, such as candidates/0".to_owned(),
        })
    }

    fn within(path: &Path, fence: Fence<'_>) -> Self {
        if !path.is_dir() {
            let is_yaml = [".yaml", ".yml"].iter().any(|end| plain_name(path).ends_with(end));
            let kind = Kind::by_name(path).or_else(|| Kind::by_content(path, true));
            let otherwise = || taken_as(if is_yaml { Part::Cluster } else { Part::Logs }, path);
            let run = finished(Files::of_file(path, kind.unwrap_or_else(otherwise)), fence);
            return Self { runs: Vec::from_iter(run), shortfall: None };
        }
        let mut search = Self::below(&[path.to_owned()], fence);
        let tunings = Vec::from_iter(search.runs.extract_if(.., |run| run.has(Part::Tuning)));
        // Runs of which none has a part that another has are the parts of one.
        let is_single = |part| search.runs.iter().filter(|run| run.has(part)).count() < 2;
        if !search.runs.is_empty() && Part::ALL.into_iter().all(is_single) {
            let mut whole = Files { path: path.to_owned(), ..Files::default() };
            search.runs.sort_by_key(|run| run.parts().next());
            search.runs.drain(..).for_each(|run| whole.absorb(run));
            search.runs.push(whole);
        }
        if !tunings.is_empty() {
            search.runs.extend(tunings);
            newest_first(&mut search.runs);
        }
        search
    }

    fn below(tops: &[PathBuf], fence: Fence<'_>) -> Self {
        let (mut runs, mut shortfall) = (Vec::new(), None);
        for top in tops.iter().filter_map(|top| Folder::list(top, Names::Any).ok()) {
            let (folders, is_whole) = top.walk(Names::Any, |_| false);
            if !is_whole {
                shortfall = Some(format!("{} has too many folders to search", top.path.display()));
            }
            runs.extend([top].iter().chain(&folders).flat_map(runs_in));
        }
        let csvs = Vec::from_iter(runs.iter().flat_map(|run: &Files| run.ops_csvs.clone()));
        for run in &mut runs {
            run.ops_csvs
                .retain(|raw| !is_raw(raw) || !csvs.iter().any(|csv| is_made_from(csv, raw)));
        }
        let mut runs = Vec::from_iter(runs.into_iter().filter_map(|run| finished(run, fence)));

        // A report's timelines were found twice: with it, and as a folder of their own.
        let timelines = |run: &Files| run.timelines.as_ref()?.folder.canonicalize().ok();
        let is_more = |run: &Files| run.timelines.as_ref().is_some_and(|t| t.folder != run.path);
        let only_timelines = |run: &Files| timelines(run).filter(|_| is_more(run) || is_bare(run));
        merge(&mut runs, is_more, only_timelines, |_, _| {});
        let ops_csv = |run: &Files| run.ops_csvs.first()?.canonicalize().ok();
        merge(&mut runs, |run| run.has(Part::Memory), ops_csv, Files::absorb);
        merge(&mut runs, |run| run.has(Part::Ops) || run.has(Part::Memory), ends, take_logs);

        newest_first(&mut runs);
        if runs.len() > MOST_RUNS {
            let (all, most) = (thousands(runs.len() as u64), thousands(MOST_RUNS as u64));
            shortfall = Some(format!("only the newest {most} of {all} reports are listed"));
            runs.truncate(MOST_RUNS);
        }
        let advised = |cause| format!("{cause}; pass a folder further down as --path");
        Self { runs, shortfall: shortfall.map(advised) }
    }
}

fn newest_first(runs: &mut [Files]) {
    runs.sort_by_cached_key(|run| Reverse((run.modified(), run.path.clone())));
}

fn is_bare(run: &Files) -> bool {
    run.parts().eq([Part::Noc])
}

/// `None` if there is nothing to show of it.
fn finished(mut run: Files, fence: Fence<'_>) -> Option<Files> {
    let named = run.named_performance_report().filter(|place| fence(place));
    let below = run.database.as_deref().filter(|_| !run.has(Part::Ops)).map(folder_of);
    run.take_performance_report([named, below.map(Path::to_owned)].into_iter().flatten());
    // The list shows the other runs that these are about.
    run.notes.clear();
    run.sources = vec![run.path.clone()];
    let has_any = run.parts().next().is_some();
    has_any.then_some(run)
}

/// One run, and one more for each further database, ops CSV or device log, and each tuner's result.
fn runs_in(folder: &Folder) -> Vec<Files> {
    let (databases, mut csvs) = (folder.memory_reports(), folder.ops_csvs());
    // Beside a run's own log and ops CSV, a table under another name was made from them.
    let is_usual = |file: &PathBuf| Part::of_name(file).is_some();
    if folder.logs().is_some() && csvs.iter().any(is_usual) {
        csvs.retain(is_usual);
    }
    let first = Files { ops_csvs: csvs.iter().take(1).cloned().collect(), ..folder.files() };
    let with_database = |file: &PathBuf| Files {
        path: file.clone(),
        database: Some(file.clone()),
        ..first.clone()
    };
    let with_csv = |file: &PathBuf| Files {
        path: file.clone(),
        database: None,
        ops_csvs: vec![file.clone()],
        ..first.clone()
    };
    let mut runs = match (databases.len(), csvs.len()) {
        (0, 2..) => vec![with_csv(&csvs[0])],
        (2.., _) => databases.iter().map(with_database).collect(),
        _ => vec![first.clone()],
    };
    runs.extend(csvs.iter().skip(1).map(with_csv));
    let logs = folder.device_logs();
    runs.extend(logs.iter().skip(1).map(|log| Files::of_file(log, Kind::DeviceLog)));
    runs.extend(folder.all(Kind::Tuning).iter().map(|file| Files::of_file(file, Kind::Tuning)));
    runs
}

/// Joins each run that is not a host to the first host with the same key.
fn merge<K: PartialEq>(
    runs: &mut Vec<Files>,
    is_host: impl Fn(&Files) -> bool,
    key: impl Fn(&Files) -> Option<K>,
    join: impl Fn(&mut Files, Files),
) {
    let (mut hosts, guests): (Vec<_>, Vec<_>) = runs.drain(..).partition(is_host);
    let keys = Vec::from_iter(hosts.iter().map(|host| key(host).filter(|_| !guests.is_empty())));
    for guest in guests {
        let own = key(&guest).filter(|_| !hosts.is_empty());
        match keys.iter().position(|key| key.is_some() && *key == own) {
            Some(at) => join(&mut hosts[at], guest),
            None => runs.push(guest),
        }
    }
    runs.append(&mut hosts);
}

/// The sizes and ends of a run's logs, which hold timestamps enough to tell runs apart.
fn ends(run: &Files) -> Option<Vec<(u64, Vec<u8>)>> {
    let end = |path: &PathBuf| {
        let mut file = File::open(path).ok().filter(|_| path.is_file())?;
        let (length, mut end) = (file.metadata().ok()?.len(), Vec::new());
        file.seek(SeekFrom::Start(length.saturating_sub(4096))).ok()?;
        file.take(4096).read_to_end(&mut end).ok().and(Some((length, end)))
    };
    let logs = run.logs.as_ref()?;
    let files = logs.device_log.iter().chain(&logs.launches).filter(|path| path.is_file());
    Some(Vec::from_iter(files.filter_map(end))).filter(|ends| !ends.is_empty())
}

/// A performance report holds a copy of `.logs`, though on a card without its traces. Logs that
/// are newer than their copy are of a repeat with the same figures, but perhaps newer source.
fn take_logs(report: &mut Files, logs: Files) {
    let is_traced = |run: &Files| run.logs.as_ref().is_some_and(|logs| !logs.traces.is_empty());
    if (is_traced(&logs), logs.modified()) > (is_traced(report), report.modified()) {
        report.logs = None;
    }
    report.absorb(logs);
}

/// Whether `other` hides nothing that the runs of `view` are about, and they nothing of it.
pub fn completes(view: &[&Files], other: &Files) -> bool {
    let hides = |a: &[Part], b: &[Part]| {
        let is_chief = |part: &Part| [Part::Memory, Part::Ops, Part::Logs].contains(part);
        let has_chief = b.iter().any(is_chief);
        b.iter().any(|part| (is_chief(part) || !has_chief) && a.contains(part))
    };
    let ours = Vec::from_iter(view.iter().flat_map(|run| run.parts()));
    let theirs = Vec::from_iter(other.parts());
    let is_apart = !view.is_empty() && [&ours, &theirs].iter().any(|it| it.contains(&Part::Tuning));
    !is_apart && !hides(&ours, &theirs) && !hides(&theirs, &ours)
}

/// The positions of the newest of `runs`, and of the newest of each other sort that completes it.
pub fn newest_sitting(runs: &[&Files]) -> Vec<usize> {
    let (mut chosen, mut seen) = (Vec::<usize>::new(), Vec::new());
    let mut order = Vec::from_iter(0..runs.len());
    // A descriptor by itself is no run.
    order.sort_by_key(|&at| runs[at].parts().eq([Part::Cluster]));
    for at in order {
        let view = Vec::from_iter(chosen.iter().map(|&at| runs[at]));
        let is_recent = || {
            let times = view.first().and_then(|newest| newest.modified().zip(runs[at].modified()));
            let age = times.and_then(|(newest, this)| newest.duration_since(this).ok());
            age.is_none_or(|age| age < ONE_SITTING)
        };
        let is_new_sort = runs[at].parts().next().is_some_and(|chief| !seen.contains(&chief));
        if is_new_sort && completes(&view, runs[at]) && is_recent() {
            chosen.push(at);
        }
        seen.extend(runs[at].parts());
    }
    chosen.sort_by_key(|&at| runs[at].parts().next());
    chosen
}
