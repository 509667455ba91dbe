//! `manifest.json`, which joins a row of the ops report to its timeline.

use std::io::{BufReader, Read};
use std::path::{Component, Path, PathBuf};

use serde::Deserialize;

use crate::input::{self, Progress};
use crate::{Error, Result};

const LONGEST: u64 = 64 << 20;

#[derive(Deserialize)]
pub(super) struct Listed {
    pub global_call_count: u64,
    pub file: String,
}

pub(super) fn read(path: &Path) -> Result<Vec<Listed>> {
    let text = BufReader::new(input::open(path, &Progress::default())?.take(LONGEST));
    serde_json::from_reader(text).map_err(|error| {
        let found = format!("the JSON has a fault: {error}");
        Error::malformed(path, error.line() as u64, "a manifest of timelines", found)
    })
}

/// The file `name` in `folder`, which a manifest or a link must not lead out of. The error is a
/// clause about the file.
pub(super) fn within(folder: &Path, name: &Path) -> Result<PathBuf, &'static str> {
    const OUTSIDE: &str = "lies outside the folder of timelines, and so is not read; move it there";
    const MISSING: &str = "is in the manifest but not in its folder; copy the whole folder again";
    // Before the disk is asked, so that the answer does not tell what exists elsewhere.
    if !name.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        return Err(OUTSIDE);
    }
    let path = folder.join(name);
    match (path.canonicalize(), folder.canonicalize()) {
        (Ok(file), Ok(folder)) if !file.starts_with(&folder) => Err(OUTSIDE),
        (Ok(file), Ok(_)) if file.is_file() => Ok(path),
        _ => Err(MISSING),
    }
}
