//! The timelines and traces to choose from, and what the other reports know of each.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_analysis::listing::{Paging, RowWindow, Words, sort_by};
use ttl_analysis::noc::timeline::{Entry, Sources};
use ttl_analysis::run::{NocFile, OperationRange, WantedLaunch};
use ttl_analysis::warning::Warning;

use crate::failure::{Answer, Failure};
use crate::reports::Selection;

#[derive(Clone, Copy, Default, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
enum SourceOrder {
    #[default]
    Call,
    Name,
    Time,
    Bytes,
}

#[derive(Deserialize, TS)]
pub(super) struct SourcesQuery {
    search: Option<String>,
    #[serde(default)]
    sort: SourceOrder,
    #[serde(default)]
    descending: bool,
    /// The one to find.
    file: Option<String>,
}

#[derive(Deserialize, TS)]
pub(super) struct ChoiceQuery {
    file: Option<String>,
}

#[derive(Serialize, TS)]
#[ts(rename = "SourceChoice")]
pub(super) struct Choice {
    /// What the query names, in the range or not; else the first there that can be opened.
    chosen: Option<NocFile>,
    /// It counts among those in the range.
    position: Option<usize>,
    previous: Option<String>,
    next: Option<String>,
    in_range: usize,
    total: usize,
    /// Whether files can be told to operations, without which a range narrows nothing.
    is_linked: bool,
    warnings: Vec<Warning>,
}

pub(super) fn list(
    selection: &Selection,
    (range, query, paging): (OperationRange, SourcesQuery, Paging),
) -> Answer<RowWindow<NocFile>> {
    let files = selection.noc_files()?;
    let mut rows = files.within(range);
    let words = Words::new(query.search.as_deref());
    rows.retain(|row| words.occur_in(|| row.searchable()));
    let descending = query.descending;
    match query.sort {
        SourceOrder::Call => sort_by(&mut rows, descending, |row| row.call),
        SourceOrder::Name => {
            sort_by(&mut rows, descending, |&row| Some(row.op_name.as_ref().unwrap_or(&row.file)));
        }
        SourceOrder::Time => sort_by(&mut rows, descending, |row| row.kernel_us),
        SourceOrder::Bytes => sort_by(&mut rows, descending, |row| row.bytes),
    }
    let found = rows.iter().position(|row| Some(&row.file) == query.file.as_ref());
    Ok(RowWindow { found, ..RowWindow::of(&rows, paging, |&row| row.clone()) })
}

pub(super) fn choose(
    selection: &Selection,
    (range, wanted, ChoiceQuery { file }): (OperationRange, WantedLaunch, ChoiceQuery),
) -> Answer<Choice> {
    let files = selection.noc_files()?;
    let rows = files.within(range);
    let chosen = match file {
        Some(file) => files.all.iter().find(|row| row.file == file).cloned(),
        None if wanted.is_named() => selection.noc_file_of(wanted)?,
        None => rows.iter().copied().min_by_key(|row| row.problem.is_some()).cloned(),
    };
    let position = chosen.as_ref().and_then(|it| rows.iter().position(|row| row.file == it.file));
    let file_at = |at: Option<usize>| Some(rows.get(at?)?.file.clone());
    Ok(Choice {
        chosen,
        position,
        previous: file_at(position.and_then(|at| at.checked_sub(1))),
        next: file_at(Some(position.map_or(0, |at| at + 1))),
        in_range: rows.len(),
        total: files.all.len(),
        is_linked: files.is_linked(),
        warnings: files.sources.warnings.clone(),
    })
}

/// A request's `file` is only ever compared with these names, and never opened.
pub(super) fn entry<'a>(sources: &'a Sources, file: &str) -> Answer<&'a Entry> {
    let entry = sources.entries.iter().find(|entry| entry.name == file);
    entry
        .ok_or_else(|| Failure::not_found(format!("this report has no timeline or trace `{file}`")))
}
