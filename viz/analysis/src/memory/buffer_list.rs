//! The table of buffers.

use std::collections::BTreeSet;
use std::fmt::Write;

use serde::Deserialize;
use ts_rs::TS;

use super::buffer::{Buffer, BufferId};
use super::lifetime::BufferEntry;
use super::scope::Scope;
use super::tensors::searchable;
use super::{MemoryLayout, MemoryReport, Subject};
use crate::listing::{Paging, RowWindow, Words, sorted};

/// Which buffers to list, and in which order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, TS)]
#[serde(default)]
pub struct BufferQuery {
    /// Lists every device's buffers, and those that are alike once.
    pub merge: bool,
    pub filter: Option<String>,
    pub only: Option<Only>,
    pub sort: Option<BufferOrder>,
    pub descending: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Only {
    Late,
    Temporary,
    Unread,
    /// It is held at the fullest moment.
    Peak,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum BufferOrder {
    Tensor,
    Layout,
    Address,
    Size,
    MadeBy,
    LastUse,
    Lifetime,
    Idle,
}

impl MemoryReport {
    /// `rows` come from [`Self::list_buffers`]. The window says which row holds `subject`.
    pub(crate) fn buffer_window(
        &self,
        scope: Scope,
        rows: &[Vec<BufferId>],
        paging: Paging,
        subject: Subject,
    ) -> RowWindow<BufferEntry> {
        let mut window = RowWindow::of(rows, paging, |ids| {
            let mut buffers = ids.iter().map(|&id| &self.buffers[id]);
            let devices = buffers.clone().map(|buffer| buffer.device).collect();
            let on_map = buffers.find(|buffer| Some(buffer.device) == scope.device);
            BufferEntry { devices, ..self.buffer_entry(on_map.unwrap_or(&self.buffers[ids[0]])) }
        });
        let wanted = BTreeSet::from_iter(self.buffers_of(subject).iter().map(|buffer| buffer.id));
        window.found = rows.iter().position(|ids| ids.iter().any(|id| wanted.contains(id)));
        window
    }

    /// A row has one buffer, or one for each device.
    pub(crate) fn list_buffers(&self, scope: Scope, query: &BufferQuery) -> Vec<Vec<BufferId>> {
        let mut rows = match query.merge {
            true => self.buffers_across_devices(scope.on(None)),
            false => self.buffers_in(scope).map(|buffer| vec![buffer.id]).collect(),
        };
        let (words, peak) = (Words::new(query.filter.as_deref()), self.peak_in(scope));
        let passes = |buffer: &Buffer| {
            query.only.is_none_or(|only| match only {
                Only::Late => buffer.idle_operations > 0,
                Only::Temporary => buffer.is_temporary(),
                Only::Unread => buffer.last_use.is_none() && !buffer.is_temporary(),
                Only::Peak => peak.is_some_and(|peak| peak.counts(buffer)),
            }) && words.occur_in(|| text(self, buffer))
        };
        rows.retain(|ids| ids.iter().any(|&id| passes(&self.buffers[id])));
        let Some(order) = query.sort else { return rows };
        sorted(rows, query.descending, |ids| key(self, &self.buffers[ids[0]], order))
    }
}

fn text(report: &MemoryReport, buffer: &Buffer) -> String {
    let operations = [buffer.made_by, buffer.last_use];
    let mut text = searchable(report, report.main_tensor(buffer), Some(buffer.address), operations);
    buffer.tensors.iter().for_each(|id| _ = write!(text, " {id}"));
    if report.main_tensor(buffer).is_none() {
        _ = write!(text, " none (buffer {})", buffer.id);
    }
    let sharded = (buffer.sharded == Some(true)).then_some("sharded");
    let layout = report.layout_of(buffer).map(MemoryLayout::name).or(sharded);
    let unread = if buffer.is_temporary() { "temporary" } else { "never read" };
    for words in layout.into_iter().chain(buffer.last_use.is_none().then_some(unread)) {
        text.extend([" ", words]);
    }
    text
}

fn key(report: &MemoryReport, buffer: &Buffer, order: BufferOrder) -> Option<u64> {
    Some(match order {
        BufferOrder::Tensor => report.main_tensor(buffer)?.id,
        BufferOrder::Layout => report.layout_of(buffer)? as u64,
        BufferOrder::Address => buffer.address,
        BufferOrder::Size => buffer.bytes.0,
        BufferOrder::MadeBy => buffer.made_by?,
        BufferOrder::LastUse => buffer.last_use?,
        BufferOrder::Lifetime => report.lifetime(buffer).operations() as u64,
        BufferOrder::Idle => buffer.idle_operations,
    })
}
