//! The timelines and traces to choose from, and what the other reports know of each.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_analysis::memory::OperationId;
use ttl_analysis::noc::timeline::{Entry, Source, Sources};
use ttl_analysis::noc::trace::TraceName;
use ttl_analysis::warning::Warning;

use crate::api::window::{RowWindow, Words, sort_by};
use crate::failure::{Answer, Failure};
use crate::reports::{Kind, Selection};

#[derive(Clone, Copy, Serialize, TS)]
#[serde(rename_all = "snake_case")]
enum SourceKind {
    Timeline,
    Trace,
}

#[derive(Clone, Serialize, TS)]
pub(super) struct SourceRow {
    /// What the other routes take as `file`.
    file: String,
    kind: SourceKind,
    /// Its parts, or its chips' traces.
    files: usize,
    bytes: Option<u64>,
    /// Why it cannot be opened, as a clause about the file.
    problem: Option<&'static str>,
    call: Option<u64>,
    /// Which replay of a metal trace, since they all have the same `call`.
    replay: Option<u32>,
    op_name: Option<String>,
    /// The rest is from the ops CSV, and the memory report that it is linked to.
    row: Option<u64>,
    operation: Option<OperationId>,
    kernel_us: Option<f64>,
    congestion_percent: Option<f64>,
}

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
    first: Option<OperationId>,
    last: Option<OperationId>,
    search: Option<String>,
    #[serde(default)]
    sort: SourceOrder,
    #[serde(default)]
    descending: bool,
    offset: Option<usize>,
    limit: Option<usize>,
    /// The one to find.
    file: Option<String>,
}

#[derive(Deserialize, TS)]
pub(super) struct ChoiceQuery {
    first: Option<OperationId>,
    last: Option<OperationId>,
    file: Option<String>,
    call: Option<u64>,
    replay: Option<u32>,
}

#[derive(Serialize, TS)]
#[ts(rename = "SourceChoice")]
pub(super) struct Choice {
    /// What the query names, in the range or not; else the first there that can be opened.
    chosen: Option<SourceRow>,
    /// Among those in the range.
    position: Option<usize>,
    previous: Option<String>,
    next: Option<String>,
    in_range: usize,
    total: usize,
    /// Whether files can be told to operations, without which a range narrows nothing.
    is_linked: bool,
    warnings: Vec<Warning>,
}

pub(super) fn sources(selection: &Selection) -> Answer<Arc<Sources>> {
    let path = selection.path(Kind::Noc)?;
    selection.keep(Kind::Noc, "", || Ok(Sources::find(path)))
}

/// In the order of the entries.
fn rows(selection: &Selection) -> Answer<Arc<Vec<SourceRow>>> {
    selection.keep_joint("", || {
        let table = selection.ops().ok();
        let ops = table.as_ref().map_or(&[][..], |table| &table.rows);
        let mut by_call = HashMap::new();
        for (at, row) in ops.iter().enumerate() {
            for replay in [row.replay, None] {
                by_call.entry((row.call_count, replay)).or_insert(at);
            }
        }
        let operations = LazyCell::new(|| {
            let link = selection.link();
            let linked = link.iter().flat_map(|link| &link.rows);
            let pairs = linked.flat_map(|(&id, rows)| rows.iter().map(move |&at| (at, id)));
            pairs.collect::<HashMap<usize, OperationId>>()
        });
        let row = |entry: &Entry| {
            let replay =
                TraceName::of(entry.name.as_ref()).replay.map(|replay| replay.trace_id_counter);
            let find =
                |replay| entry.calls.iter().find_map(|&call| by_call.get(&(Some(call), replay)));
            let unreplayed = || find(None).filter(|&&at| ops[at].replay.is_none());
            let at = find(replay.map(u64::from)).or_else(unreplayed).copied();
            let op = at.map(|at| &ops[at]);
            let (kind, files, problem) = match &entry.source {
                Source::Timeline(files) => (SourceKind::Timeline, files.len(), None),
                Source::Traces(files) => (SourceKind::Trace, files.len(), None),
                Source::Unusable(why) => (SourceKind::Timeline, 1, Some(*why)),
            };
            SourceRow {
                file: entry.name.clone(),
                kind,
                files,
                bytes: entry.bytes,
                problem,
                call: entry.calls.first().copied(),
                replay,
                op_name: entry.op_name.clone().or(op.map(|op| op.op_code.to_string())),
                row: op.map(|op| op.id),
                operation: at.and_then(|at| operations.get(&at).copied()),
                kernel_us: op.and_then(|op| op.kernel_ns).map(|ns| ns / 1e3),
                congestion_percent: op.and_then(|op| op.npe_congestion_percent),
            }
        };
        Ok(sources(selection)?.entries.iter().map(row).collect())
    })
}

fn is_linked(rows: &[SourceRow]) -> bool {
    rows.iter().any(|row| row.operation.is_some())
}

fn in_range(
    rows: &[SourceRow],
    first: Option<OperationId>,
    last: Option<OperationId>,
) -> Vec<&SourceRow> {
    let applies = first.or(last).is_some() && is_linked(rows);
    let range = first.unwrap_or(0)..=last.unwrap_or(OperationId::MAX);
    let is_in = |row: &&SourceRow| !applies || row.operation.is_some_and(|id| range.contains(&id));
    rows.iter().filter(is_in).collect()
}

pub(super) fn list(selection: &Selection, query: SourcesQuery) -> Answer<RowWindow<SourceRow>> {
    let all = rows(selection)?;
    let mut rows = in_range(&all, query.first, query.last);
    let words = Words::new(query.search.as_deref());
    rows.retain(|row| {
        let call = || row.call.map(|call| call.to_string()).unwrap_or_default();
        words.occur_in(|| [&*row.file, row.op_name.as_deref().unwrap_or(""), &call()].join(" "))
    });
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
    Ok(RowWindow { found, ..RowWindow::of(&rows, query.offset, query.limit, |&row| row.clone()) })
}

pub(super) fn choose(selection: &Selection, query: ChoiceQuery) -> Answer<Choice> {
    let (sources, all) = (sources(selection)?, rows(selection)?);
    let rows = in_range(&all, query.first, query.last);
    let chosen = match (&query.file, query.call) {
        (Some(file), _) => all.iter().find(|row| row.file == *file),
        (_, Some(call)) => {
            let of_call =
                all.iter().zip(&sources.entries).filter(|pair| pair.1.calls.contains(&call));
            of_call.map(|pair| pair.0).min_by_key(|row| {
                (row.problem.is_some(), query.replay.is_some() && row.replay != query.replay)
            })
        }
        _ => rows.iter().copied().min_by_key(|row| row.problem.is_some()),
    };
    let position = chosen.and_then(|chosen| rows.iter().position(|row| row.file == chosen.file));
    let file_at = |at: Option<usize>| Some(rows.get(at?)?.file.clone());
    Ok(Choice {
        chosen: chosen.cloned(),
        position,
        previous: file_at(position.and_then(|at| at.checked_sub(1))),
        next: file_at(Some(position.map_or(0, |at| at + 1))),
        in_range: rows.len(),
        total: all.len(),
        is_linked: is_linked(&all),
        warnings: sources.warnings.clone(),
    })
}

/// A request's `file` is only ever compared with these names, and never opened.
pub(super) fn entry<'a>(sources: &'a Sources, file: &str) -> Answer<&'a Entry> {
    let entry = sources.entries.iter().find(|entry| entry.name == file);
    entry
        .ok_or_else(|| Failure::not_found(format!("this report has no timeline or trace `{file}`")))
}
