//! Finds a memory report from its file, its folder, or a folder above it.

use std::cmp::Reverse;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::Error;
use crate::kernels::logs::folders_below;
use crate::warning::{Warning, WarningKind};

pub const FILE_NAME: &str = "db.sqlite";

const HOW_TO_RECORD: &str = "Pass a report's folder as --path, or record one with `ttlc --report \
    PROGRAM.py`. On a card, run the model inside `with ttnn.graph.full_graph_capture(\"capture.json\"):`, \
    and then `python -m ttnn.graph_report capture.json generated/ttnn/reports/mine`";

/// The reports in or below `folder`, the newest first. One in the folder itself hides the rest.
pub fn find_all(folder: &Path) -> Vec<PathBuf> {
    let here = folder.join(FILE_NAME);
    if here.is_file() {
        return vec![here];
    }
    let mut found: Vec<_> = folders_below(folder).iter().map(|f| f.join(FILE_NAME)).collect();
    found.retain(|file| file.is_file());
    found.sort_by_cached_key(|file| {
        (Reverse(file.metadata().and_then(|about| about.modified()).ok()), file.clone())
    });
    found
}

/// Whether `path` is a database, or a folder with a report in or below it.
pub fn is_at(path: &Path) -> bool {
    let is_database = || {
        let mut start = [0; 6];
        let read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
        path.ends_with(FILE_NAME) || (read.is_ok() && start == *b"SQLite")
    };
    if path.is_file() { is_database() } else { !find_all(path).is_empty() }
}

/// The file to read, and a warning if there were others.
pub fn find(path: &Path) -> Result<(PathBuf, Option<Warning>), Error> {
    let about = path.metadata().map_err(|cause| match cause.kind() {
        std::io::ErrorKind::NotFound => {
            Error::NotFound { path: path.to_owned(), remedy: HOW_TO_RECORD }
        }
        _ => Error::reading(path)(cause),
    })?;
    if about.is_file() {
        return Ok((path.to_owned(), None));
    }
    if !about.is_dir() {
        let cause = "it is a pipe or a device, and a database must be a file";
        return Err(Error::reading(path)(std::io::Error::other(cause)));
    }
    let found = find_all(path);
    let chosen = found.first().ok_or_else(|| Error::Missing {
        path: path.to_owned(),
        wanted: "memory report (db.sqlite)",
        remedy: HOW_TO_RECORD.to_owned(),
    })?;
    let passed_over = found.get(1).map(|other| {
        let message = format!(
            "reading only the newest, {}; pass --path for another of the {} reports here, such \
             as {}",
            chosen.display(),
            found.len(),
            other.display()
        );
        Warning::new(WarningKind::SeveralRuns, message)
    });
    Ok((chosen.clone(), passed_over))
}
