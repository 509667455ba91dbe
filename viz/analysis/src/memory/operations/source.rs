//! Source text, and only such as the report itself holds.

use serde::Serialize;
use ts_rs::TS;

use crate::Result;
use crate::memory::{MemoryReport, brief, lacks};

/// So many lines are given on each side of the one that was asked for.
const MOST_LINES: usize = 2000;

#[derive(Debug, Serialize, TS)]
pub struct SourceText {
    pub path: String,
    /// The number of the first of `lines`, from 1.
    pub first: usize,
    pub lines: Vec<String>,
}

impl MemoryReport {
    pub fn source_around(&self, file: u64, line: usize) -> Result<SourceText> {
        let file = self.source_file(file)?.ok_or_else(|| lacks(format!("source file {file}")))?;
        let first = line.saturating_sub(MOST_LINES).max(1);
        let lines = file.text.lines().skip(first - 1).take(2 * MOST_LINES).map(brief::line);
        Ok(SourceText { path: brief::line(&file.path), first, lines: lines.collect() })
    }
}
