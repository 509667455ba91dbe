//! `manifest.json`, which joins a row of the ops report to its timeline.

use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::input::{self, Progress};
use crate::noc::json::Document;

const MANIFEST: Document = Document { name: "a manifest of timelines", longest_record: 64 << 20 };

#[derive(Serialize, Deserialize)]
pub(crate) struct Listed {
    pub global_call_count: u64,
    pub file: String,
}

pub(crate) fn read(path: &Path) -> Result<Vec<Listed>> {
    MANIFEST.read(path, &mut input::open(path, &Progress::default())?)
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
