//! The one run that a command reads, from a file, its folder, or a folder above it.

use std::cmp::Reverse;
use std::io;
use std::path::{Path, PathBuf};

use ttl_formats::claim::{self, Claim};

use super::folder::{Folder, Names, folder_of};
use super::kinds::{Kind, sample};
use super::raw_logs::{is_made_from, is_raw};
use super::{Files, LogFiles, Part, modified};
use crate::input::plain_name;
use crate::memory::is_capture;
use crate::text::list;
use crate::warning::{Warning, WarningKind};
use crate::{Error, Result};

const USUAL_LOGS: &str = "generated/profiler/.logs";

pub(crate) fn how_to_record(part: Part) -> &'static str {
    match part {
        Part::Memory => {
            "Pass a report's folder as --path, or record one with `ttlc --report PROGRAM.py`. On \
             a card, run the model inside `with ttnn.graph.full_graph_capture(\"capture.json\"):`, \
             and then `ttl-trace memory --path capture.json`"
        }
        Part::Ops => {
            "Record one with `python -m tracy -r MODEL.py`, or without a card with `ttlc --report \
             PROGRAM.py`, and pass it or its folder as --path"
        }
        Part::Logs | Part::Noc => {
            "Record a run with `ttlc --auto-profile PROGRAM.py`, or run a tt-metal program with \
             TT_METAL_DEVICE_PROFILER=1, and pass its logs folder as --path"
        }
        Part::Tuning => "Make one with `ttlc tune PROGRAM.py --set NAME=V1,V2`",
        Part::Cluster => "TT-NN on a card writes cluster_descriptor.yaml beside its memory report",
    }
}

/// The newest run at `path` that has `part`, with a note if there were others.
pub(crate) fn newest(part: Part, path: &Path) -> Result<Files> {
    let about = path.metadata().map_err(|cause| match cause.kind() {
        io::ErrorKind::NotFound => {
            Error::NotFound { path: path.to_owned(), remedy: how_to_record(part) }
        }
        _ => Error::reading(path)(cause),
    })?;
    let mut files = match about.is_dir() {
        true => in_folder(part, path)?,
        // An ops CSV is read once, and so may come through a pipe.
        false if about.is_file() || part == Part::Ops => Files::of_file(path, taken_as(part, path)),
        false => {
            let cause = "it is a pipe or a device, which cannot be read twice; save it to a file";
            return Err(Error::reading(path)(io::Error::other(cause)));
        }
    };
    if let Some(database) = files.database.as_ref().filter(|_| part == Part::Memory) {
        let above = about.is_dir().then(|| path.to_owned());
        let places = [files.named_performance_report(), Some(folder_of(database).into()), above];
        files.take_performance_report(places.into_iter().flatten());
    }
    if let Some(logs) = files.logs.as_ref().filter(|_| part == Part::Logs && about.is_dir()) {
        let note = about_siblings(logs);
        files.notes.extend(note.map(|note| (part, note)));
    }
    Ok(files)
}

/// The newest raw logs at `path`, whether or not an ops CSV has been made of them.
pub(crate) fn newest_raw_logs(path: &Path) -> Result<Files> {
    let mut found = vec![path.to_owned()];
    if path.is_dir() {
        let top = Folder::list(path, Names::Usual)?;
        let below =
            || top.walk(Names::Usual, |_| false).0.iter().filter_map(Folder::raw_logs).collect();
        found = top.raw_logs().map_or_else(below, |here| vec![here]);
        found.sort_by_cached_key(|file| Reverse((modified(file), file.clone())));
    }
    let Some(chosen) = found.first().filter(|file| is_raw(file) || !file.exists()) else {
        let remedy = "Pass the `.logs` folder that `python -m tracy -r MODEL.py` leaves".to_owned();
        let wanted = "raw logs (tracy_ops_data.csv) to make an ops CSV of";
        return Err(Error::Missing { path: path.to_owned(), wanted, remedy });
    };
    let mut files = newest(Part::Ops, chosen)?;
    files.notes.extend(passed_over(Part::Ops, chosen, &found[1..]).map(|note| (Part::Ops, note)));
    Ok(files)
}

/// A named file is taken for what was asked for, so that its reader says what is wrong with it.
pub(super) fn taken_as(part: Part, file: &Path) -> Kind {
    let is_json =
        || plain_name(file).ends_with(".json") || sample(file).trim_ascii().starts_with(b"[");
    match part {
        Part::Memory if is_capture(file) => Kind::GraphCapture,
        Part::Memory => Kind::Database,
        Part::Ops => Kind::by_name(file).filter(|_| is_raw(file)).unwrap_or(Kind::OpsCsv),
        Part::Cluster => Kind::Descriptor,
        Part::Tuning => Kind::Tuning,
        _ if Kind::by_name(file) == Some(Kind::Launches) => Kind::Launches,
        _ if is_json() => Kind::Trace,
        _ => Kind::DeviceLog,
    }
}

/// The runs of one folder that have `part`, each with the file or folder that stands for it.
fn candidates(part: Part, folder: &Folder) -> Vec<(PathBuf, Files)> {
    let files = || folder.files();
    let with_log = |log: &PathBuf| (log.clone(), Files::of_file(log, Kind::DeviceLog));
    match part {
        Part::Memory => {
            let with = |file: PathBuf| (file.clone(), Files { database: Some(file), ..files() });
            folder.memory_reports().into_iter().map(with).collect()
        }
        Part::Ops => {
            let with = |csv: PathBuf| (csv.clone(), Files { ops_csvs: vec![csv], ..files() });
            folder.ops_csvs().into_iter().map(with).collect()
        }
        Part::Logs => match &folder.device_logs()[..] {
            [first, others @ ..] if !others.is_empty() && Part::of_name(first).is_none() => {
                [(first.clone(), files())].into_iter().chain(others.iter().map(with_log)).collect()
            }
            _ => Vec::from_iter(folder.logs().map(|logs| (logs.folder, files()))),
        },
        Part::Tuning => {
            let with = |file: PathBuf| (file.clone(), Files::of_file(&file, Kind::Tuning));
            folder.all(Kind::Tuning).into_iter().map(with).collect()
        }
        Part::Noc | Part::Cluster => {
            Vec::from_iter(Some((folder.path.clone(), files())).filter(|found| found.1.has(part)))
        }
    }
}

fn in_folder(part: Part, path: &Path) -> Result<Files> {
    let top = Folder::list(path, Names::Any)?;
    let (mut found, mut folders) = (candidates(part, &top), Vec::new());
    if found.is_empty() {
        let is_last = |folder: &Folder| part == Part::Logs && folder.logs().is_some();
        folders = top.walk(Names::Usual, is_last).0;
        found = folders.iter().flat_map(|folder| candidates(part, folder)).collect();
        if part == Part::Ops {
            let places = Vec::from_iter(found.iter().map(|(place, _)| place.clone()));
            found.retain(|(raw, _)| {
                !is_raw(raw) || !places.iter().any(|csv| is_made_from(csv, raw))
            });
        }
        let is_usual = |place: &Path| {
            let below = claim::first_sibling(place.strip_prefix(path).unwrap_or(place));
            part == Part::Logs && Path::new(USUAL_LOGS).ends_with(below)
        };
        found.sort_by_cached_key(|(place, files)| {
            let logs = files.logs.as_ref().filter(|_| part == Part::Logs);
            let time = logs.map_or_else(|| modified(place), LogFiles::modified);
            Reverse((is_usual(place), time, (part == Part::Ops).then(|| place.clone())))
        });
    }
    folders.insert(0, top);
    let mut found = found.into_iter();
    let (place, mut chosen) = found.next().ok_or_else(|| missing(part, path, &folders))?;
    let others = found.filter(|(_, other)| part != Part::Logs || !is_copy(other, &chosen));
    let others = Vec::from_iter(others.map(|(place, _)| place));
    let notes = [passed_over(part, &place, &others), after_an_empty_run(&place, &folders)];
    chosen.notes.extend(notes.into_iter().flatten().map(|note| (part, note)));
    Ok(chosen)
}

/// A performance report holds a copy of the logs that it was made from.
fn is_copy(report: &Files, original: &Files) -> bool {
    let length =
        |files: &Files| Some(files.logs.as_ref()?.device_log.as_ref()?.metadata().ok()?.len());
    report.has(Part::Ops) && length(report).is_some() && length(report) == length(original)
}

fn missing(part: Part, path: &Path, searched: &[Folder]) -> Error {
    let csv = searched.iter().flat_map(Folder::ops_csvs).find(|csv| !is_raw(csv));
    let (wanted, hint) = match part {
        Part::Memory => ("memory report (db.sqlite) or graph capture", None),
        Part::Ops => (
            "ops CSV (ops_perf_results*.csv) and no raw logs of ops (tracy_ops_data.csv)",
            hint_without_ops(searched),
        ),
        Part::Logs => (
            "device log (profile_log_device.csv) and no NoC trace (noc_trace*.json)",
            csv.map(|csv| {
                format!("{} is an ops CSV, which has no zones or NoC events. ", csv.display())
            }),
        ),
        Part::Noc | Part::Cluster | Part::Tuning => (part.title(), None),
    };
    let remedy = hint.unwrap_or_default() + how_to_record(part);
    Error::Missing { path: path.to_owned(), wanted, remedy }
}

fn hint_without_ops(searched: &[Folder]) -> Option<String> {
    let capture = searched.iter().find_map(|folder| folder.all(Kind::Capture).pop());
    let export = capture.map(|capture| {
        let messages = capture.with_file_name("tracy_ops_data.csv");
        let (capture, messages) = (capture.display(), messages.display());
        format!("`tracy-csvexport -m -s ';' {capture} > {messages}` exports its capture. ")
    });
    let zones = searched[0].has(Kind::DeviceLog);
    export.or_else(|| zones.then(|| "`ttl-trace zones` reads its device log. ".to_owned()))
}

fn passed_over(part: Part, chosen: &Path, others: &[PathBuf]) -> Option<Warning> {
    let (chosen, all, other) = (chosen.display(), others.len() + 1, others.first()?.display());
    let (chosen, what) = match part {
        Part::Memory => (format!("the newest, {chosen}"), "reports"),
        Part::Ops => (format!("{chosen}, the newest"), "ops CSVs"),
        _ => (chosen.to_string(), "runs"),
    };
    let message = format!(
        "reading only {chosen}; pass --path for another of the {all} {what} here, such as {other}"
    );
    Some(Warning::new(WarningKind::SeveralRuns, message))
}

/// A run that fails writes no report, so the newest one is then an earlier run's.
fn after_an_empty_run(chosen: &Path, searched: &[Folder]) -> Option<Warning> {
    let mut empty = searched.iter().filter_map(Folder::logs).filter(LogFiles::is_superseded);
    let is_later = |logs: &LogFiles| logs.claim.as_deref().and_then(modified) > modified(chosen);
    let later = empty.find(|logs| logs.folder != chosen && is_later(logs))?;
    let (chosen, later) = (chosen.display(), later.folder.display());
    let message = format!(
        "{chosen} is of an earlier run: the last run of ttlc, in {later}, launched nothing"
    );
    Some(Warning::new(WarningKind::EarlierRun, message))
}

/// The logs in `folder`, and in the numbered folders that `ttlc` took when that was not free.
fn siblings(folder: &Path) -> Vec<LogFiles> {
    let list = |folder: PathBuf| LogFiles::in_folder(&folder).ok();
    let numbered = claim::siblings(folder).skip(1).map_while(list);
    let ours = numbered.filter(|logs| logs.claim.is_some());
    list(folder.to_owned()).into_iter().chain(ours).collect()
}

/// Where the last run that was sent to `folder` put its logs.
pub fn latest_logs_folder(folder: &Path) -> PathBuf {
    let all = siblings(folder);
    let Some(last) = all.iter().rev().max_by_key(|logs| logs.modified()) else {
        return folder.to_owned();
    };
    // Of the processes of one run, the first that launched anything stands for it.
    let first = all.iter().find(|logs| !logs.is_empty() && is_same_run(logs, last));
    first.unwrap_or(last).folder.clone()
}

fn is_same_run(a: &LogFiles, b: &LogFiles) -> bool {
    let run = |logs: &LogFiles| Claim::read(logs.claim.as_ref()?).run;
    run(a).is_some() && run(a) == run(b)
}

fn about_siblings(logs: &LogFiles) -> Option<Warning> {
    let mut others = siblings(&claim::first_sibling(&logs.folder));
    others.retain(|other| other.folder.file_name() != logs.folder.file_name());
    let (same_run, other_runs): (Vec<_>, Vec<_>) =
        others.iter().partition(|other| is_same_run(other, logs));
    let here = logs.folder.display();
    let later = other_runs.into_iter().filter(|other| other.claim.is_some());
    if let Some(later) = later.max_by_key(|other| other.modified())
        && later.modified() > logs.modified()
    {
        let later = later.folder.display();
        let message = format!("{here} is of an earlier run: ttlc has since written to {later}");
        return Some(Warning::new(WarningKind::EarlierRun, message));
    }
    let same_run = same_run.into_iter().filter(|other| !other.is_empty());
    let folders = Vec::from_iter(same_run.map(|other| other.folder.display()));
    let message = format!(
        "reading only {here}; processes of the same run that worked at the same time wrote to {}",
        list(&folders, 3)
    );
    (!folders.is_empty()).then(|| Warning::new(WarningKind::SeveralRuns, message))
}

/// What two paths are compared by. A folder that holds several parts stands for its times: by
/// line if both runs are `ttlc`'s, and else by op.
pub fn part_to_compare(sides: [&Path; 2]) -> Part {
    let has = |part, path: &Path| match path.is_dir() {
        true => newest(part, path).is_ok(),
        false => {
            let kind = Kind::by_name(path).or_else(|| Kind::by_content(path, true));
            kind.is_some() && kind == Some(taken_as(part, path))
        }
    };
    let is_memory = |path: &&Path| {
        let is_named = path.is_file()
            || Folder::list(path, Names::Usual).is_ok_and(|f| !f.memory_reports().is_empty());
        has(Part::Memory, path) && (is_named || !(has(Part::Ops, path) || has(Part::Logs, path)))
    };
    let logs = sides.map(|path| newest(Part::Logs, path).ok().and_then(|files| files.logs));
    let is_ours = |logs: &Option<LogFiles>| logs.as_ref().is_some_and(|l| l.launches.is_some());
    let has_failed = logs.iter().flatten().any(LogFiles::is_superseded);
    let is_csv = |path: &&Path| !path.is_dir() && has(Part::Ops, path);
    // Without the host's messages the ops have no names, and a device log tells more.
    let is_nameless = |path: &Path| {
        let first = newest(Part::Ops, path).ok().and_then(|mut files| files.ops_csvs.pop());
        first.is_some_and(|file| Kind::by_name(&file) == Some(Kind::DeviceReport))
    };
    let has_csvs = || {
        sides.iter().all(|path| has(Part::Ops, path))
            && !(logs.iter().all(Option::is_some) && sides.into_iter().any(is_nameless))
    };
    if sides.iter().any(is_memory) {
        Part::Memory
    } else if sides.iter().any(is_csv) || (!has_failed && !logs.iter().all(is_ours) && has_csvs()) {
        Part::Ops
    } else {
        Part::Logs
    }
}
