//! Short forms of what a report may hold at any length, which keep every answer bounded.

use serde::Serialize;
use ts_rs::TS;
use ttl_chip::Bytes;

use crate::memory::circular::Basis;
use crate::memory::usage::Usage;
use crate::memory::{Frame, Memory, MemoryReport, OperationId, OperationRef};

const NAME_BYTES: usize = 120;
const LINE_BYTES: usize = 500;
const MOST_FRAMES: usize = 64;

/// Some of a list.
#[derive(Debug, Serialize, TS)]
pub struct Excerpt<T> {
    pub shown: Vec<T>,
    pub total: usize,
}

/// Enough of an operation to name it.
#[derive(Debug, Serialize, TS)]
pub struct Call {
    pub id: OperationId,
    pub name: String,
    /// This is text such as `model.py:7`.
    pub place: Option<String>,
}

/// One bank at an operation's fullest moment.
#[derive(Debug, Serialize, TS)]
pub struct Held {
    pub device: u64,
    pub bytes: Bytes,
    /// False if `bytes` is a lower bound.
    pub complete: bool,
    /// Its circular buffers are those of an identical launch.
    pub inferred: bool,
    pub percent: Option<f64>,
}

impl<T> Excerpt<T> {
    pub fn of<I>(all: impl IntoIterator<Item = I>, most: usize, show: impl FnMut(I) -> T) -> Self {
        let mut all = all.into_iter();
        let shown = Vec::from_iter(all.by_ref().take(most).map(show));
        Self { total: shown.len() + all.count(), shown }
    }
}

impl Call {
    pub fn new(operation: &OperationRef) -> Self {
        let place = operation.location.as_ref().map(name);
        Self { id: operation.id, name: name(&operation.name), place }
    }

    pub fn of(report: &MemoryReport, id: OperationId) -> Option<Self> {
        Some(Self::new(&report.operation(id)?.reference()))
    }
}

impl Held {
    pub fn new(report: &MemoryReport, usage: &Usage, memory: Memory) -> Self {
        let capacity = report.device_for(usage.operation_id, Some(usage.device)).capacity(memory);
        let percent = |all: Bytes| 100.0 * usage.bytes.0 as f64 / all.0.max(1) as f64;
        let complete = report.is_complete(usage, memory);
        let inferred = usage.circular_basis == Basis::Inferred;
        Self {
            device: usage.device,
            bytes: usage.bytes,
            complete,
            inferred,
            percent: capacity.map(percent),
        }
    }
}

pub(crate) fn clip(text: &str, most_bytes: usize) -> String {
    match text.len() > most_bytes {
        true => format!("{}…", &text[..text.floor_char_boundary(most_bytes)]),
        false => text.to_owned(),
    }
}

pub fn name(text: impl ToString) -> String {
    clip(&text.to_string(), NAME_BYTES)
}

pub(super) fn line(text: impl ToString) -> String {
    clip(&text.to_string(), LINE_BYTES)
}

pub(super) fn frame(Frame { file, line: number, function, code }: &Frame) -> Frame {
    Frame { file: line(file), line: *number, function: name(function), code: line(code) }
}

pub(super) fn stack(frames: &[Frame]) -> Excerpt<Frame> {
    Excerpt::of(frames, MOST_FRAMES, frame)
}
