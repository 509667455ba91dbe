//! Finds an ops CSV from a file, its folder, or a folder above it.

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};

use super::read::is_ops_csv;
use crate::Error;
use crate::input::plain_name;
use crate::kernels::logs::folders_below;
use crate::warning::{Warning, WarningKind};

const HOW_TO_RECORD: &str = "Record one with `python -m tracy -r MODEL.py`, or without a card \
    with `ttlc --report PROGRAM.py`, and pass it or its folder as --path";

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files = Vec::from_iter(entries.map(|entry| entry.path()));
    files.sort();
    files
}

fn has_usual_name(path: &Path) -> bool {
    let name = plain_name(path);
    name.starts_with("ops_perf_results") && name.ends_with(".csv") && path.is_file()
}

/// The ops CSVs in `folder`, whatever their names, or else below it; the newest first.
pub fn find_all(folder: &Path) -> Vec<PathBuf> {
    let mut found = files_in(folder);
    found.retain(|file| plain_name(file).ends_with(".csv") && is_ops_csv(file));
    if found.is_empty() {
        found = folders_below(folder).iter().flat_map(|folder| files_in(folder)).collect();
        found.retain(|file| has_usual_name(file));
    }
    // Names hold the date, which decides between files that were copied at one time.
    found.sort_by_cached_key(|file| {
        let modified = file.metadata().and_then(|file| file.modified()).ok();
        Reverse((modified, file.clone()))
    });
    found
}

/// Whether `path` is an ops CSV, or a folder with one in or below it.
pub fn is_at(path: &Path) -> bool {
    if path.is_dir() {
        !find_all(path).is_empty()
    } else {
        has_usual_name(path) || is_ops_csv(path)
    }
}

pub(super) fn find(path: &Path, warnings: &mut Vec<Warning>) -> Result<PathBuf, Error> {
    if !path.try_exists().map_err(Error::reading(path))? {
        return Err(Error::NotFound { path: path.to_owned(), remedy: HOW_TO_RECORD });
    }
    if !path.is_dir() {
        return Ok(path.to_owned());
    }
    match &find_all(path)[..] {
        [] => {
            let has_log = path.join(crate::kernels::device_log::FILE_NAME).exists();
            let log = if has_log { "`ttl-trace zones` reads its device log. " } else { "" };
            Err(Error::Missing {
                path: path.to_owned(),
                wanted: "ops CSV (ops_perf_results*.csv)",
                remedy: format!("{log}{HOW_TO_RECORD}"),
            })
        }
        [only] => Ok(only.clone()),
        all @ [newest, next, ..] => {
            let message = format!(
                "reading only {}, the newest; pass --path for another of the {} ops CSVs here, \
                 such as {}",
                newest.display(),
                all.len(),
                next.display()
            );
            warnings.push(Warning::new(WarningKind::SeveralRuns, message));
            Ok(newest.clone())
        }
    }
}

/// The files in the CSV's folder that `wanted` picks by name.
pub(super) fn beside(csv: &Path, wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let folder = csv.parent().filter(|parent| *parent != Path::new("")).unwrap_or(".".as_ref());
    files_in(folder).into_iter().filter(|file| wanted(&plain_name(file))).collect()
}
