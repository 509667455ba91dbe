//! The table of buffers.

use std::collections::BTreeSet;
use std::fmt::Write;

use serde::Deserialize;
use ts_rs::TS;
use ttl_analysis::Part;
use ttl_analysis::memory::buffer::{Buffer, BufferId};
use ttl_analysis::memory::lifetime::BufferEntry;
use ttl_analysis::memory::scope::Scope;
use ttl_analysis::memory::{Memory, MemoryReport, OperationId, TensorId};

use super::scope_of;
use crate::api::tensors::{Key, searchable, sorted};
use crate::api::window::{RowWindow, Words};
use crate::failure::Answer;
use crate::reports::Selection;

#[derive(Deserialize, TS)]
pub(super) struct RowsQuery {
    memory: Memory,
    device: Option<u64>,
    first: Option<OperationId>,
    last: Option<OperationId>,
    /// Lists every device's buffers, and those that are alike once.
    #[serde(default)]
    merge: bool,
    filter: Option<String>,
    only: Option<Only>,
    sort: Option<BufferOrder>,
    #[serde(default)]
    descending: bool,
    offset: Option<usize>,
    limit: Option<usize>,
    /// Either asks for its row's position.
    tensor: Option<TensorId>,
    buffer: Option<BufferId>,
}

#[derive(Clone, Copy, Debug, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
enum Only {
    Late,
    Temporary,
    Unread,
    /// Held at the fullest moment.
    Peak,
}

#[derive(Clone, Copy, Debug, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
enum BufferOrder {
    Tensor,
    Layout,
    Address,
    Size,
    MadeBy,
    LastUse,
    Lifetime,
    Idle,
}

/// Each row's buffers: one, or one for each device.
struct Listed(Vec<Vec<BufferId>>);

pub(super) fn rows(selection: &Selection, query: RowsQuery) -> Answer<RowWindow<BufferEntry>> {
    let report = selection.memory()?;
    let scope = scope_of(&report, query.memory, query.device, [query.first, query.last])?;
    let RowsQuery { merge, filter, only, sort, descending, .. } = &query;
    let key = format!("{scope:?} {merge} {filter:?} {only:?} {sort:?} {descending}");
    let listed = selection.keep(Part::Memory, &key, || Ok(list(&report, scope, &query)))?;

    let entry = |ids: &Vec<BufferId>| {
        let mut buffers = ids.iter().map(|&id| &report.buffers[id]);
        let devices = buffers.clone().map(|buffer| buffer.device).collect();
        let on_map = buffers.find(|buffer| Some(buffer.device) == scope.device);
        BufferEntry { devices, ..report.buffer_entry(on_map.unwrap_or(&report.buffers[ids[0]])) }
    };
    let mut window = RowWindow::of(&listed.0, query.offset, query.limit, entry);
    let tensor = query.tensor.and_then(|id| report.tensor(id));
    let wanted = tensor.map_or(query.buffer.as_slice(), |tensor| &tensor.buffers);
    let wanted = BTreeSet::from_iter(wanted);
    window.found = listed.0.iter().position(|ids| ids.iter().any(|id| wanted.contains(id)));
    Ok(window)
}

fn list(report: &MemoryReport, scope: Scope, query: &RowsQuery) -> Listed {
    let mut rows = match query.merge {
        true => report.buffers_across_devices(scope.on(None)),
        false => report.buffers_in(scope).map(|buffer| vec![buffer.id]).collect(),
    };
    let (words, peak) = (Words::new(query.filter.as_deref()), report.peak_in(scope));
    let passes = |buffer: &Buffer| {
        query.only.is_none_or(|only| match only {
            Only::Late => buffer.idle_operations > 0,
            Only::Temporary => buffer.is_temporary(),
            Only::Unread => buffer.last_use.is_none() && !buffer.is_temporary(),
            Only::Peak => peak.is_some_and(|peak| peak.counts(buffer)),
        }) && words.occur_in(|| text(report, buffer))
    };
    rows.retain(|ids| ids.iter().any(|&id| passes(&report.buffers[id])));
    let Some(order) = query.sort else { return Listed(rows) };
    Listed(sorted(rows, query.descending, |ids| key(report, &report.buffers[ids[0]], order)))
}

fn text(report: &MemoryReport, buffer: &Buffer) -> String {
    let operations = [buffer.made_by, buffer.last_use];
    let mut text = searchable(report, report.tensor_of(buffer), Some(buffer.address), operations);
    buffer.tensors.iter().for_each(|id| _ = write!(text, " {id}"));
    text
}

fn key<'a>(report: &MemoryReport, buffer: &Buffer, order: BufferOrder) -> Option<Key<'a>> {
    Some(Key::Count(match order {
        BufferOrder::Tensor => report.tensor_of(buffer)?.id,
        BufferOrder::Layout => report.layout_of(buffer)? as u64,
        BufferOrder::Address => buffer.address,
        BufferOrder::Size => buffer.bytes.0,
        BufferOrder::MadeBy => buffer.made_by?,
        BufferOrder::LastUse => buffer.last_use?,
        BufferOrder::Lifetime => report.lifetime(buffer).operations() as u64,
        BufferOrder::Idle => buffer.idle_operations,
    }))
}
