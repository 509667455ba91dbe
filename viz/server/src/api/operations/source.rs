//! Source text, and only such as the report itself holds.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::brief;
use crate::failure::{Answer, Failure};
use crate::reports::Selection;

/// On each side of the line.
const MOST_LINES: usize = 2000;

#[derive(Deserialize, TS)]
pub(super) struct SourceQuery {
    file: u64,
    line: usize,
}

#[derive(Serialize, TS)]
pub(super) struct SourceText {
    path: String,
    /// The number of the first of `lines`, from 1.
    first: usize,
    lines: Vec<String>,
}

pub(super) fn source(selection: &Selection, query: SourceQuery) -> Answer<SourceText> {
    let file = selection.memory()?.source_file(query.file)?;
    let file = file.ok_or_else(|| Failure::not_found("this report holds no such source file"))?;
    let first = query.line.saturating_sub(MOST_LINES).max(1);
    let lines = file.text.lines().skip(first - 1).take(2 * MOST_LINES).map(brief::line);
    Ok(SourceText { path: brief::line(&file.path), first, lines: lines.collect() })
}
