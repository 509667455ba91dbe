//! The results as text, and the phrases and tables that they share.

pub(super) mod advice;
mod detail;
mod diff;
pub(super) mod failure;
mod link;
mod summary;

use std::fmt::{self, Formatter};

use ttl_chip::Bytes;

use super::buffer::{Resident, Role};
use super::circular::Basis;
use super::usage::Parts;
use super::{OperationRef, Source};
use crate::kernels::logs::Origin;
use crate::text::{self, Align, BOLD, PLAIN, Table, YELLOW, paragraph, plural, thousands};

/// Sizes are exact, since they are held against the allocator's messages.
fn exact(bytes: Bytes) -> String {
    format!("{} B", thousands(bytes.0))
}

fn number(bytes: impl Into<Option<Bytes>>) -> String {
    text::count(bytes.into().map(|bytes| bytes.0))
}

fn share(part: Bytes, whole: Option<Bytes>) -> String {
    let whole = whole.filter(|whole| whole.0 > 0);
    whole.map(|whole| format!("{:.1}%", 100.0 * part.0 as f64 / whole.0 as f64)).unwrap_or_default()
}

/// `, 50.0% of 1.3 MiB`, or nothing.
fn of_capacity(bytes: Bytes, capacity: Option<Bytes>) -> String {
    let phrase = |all| format!(", {} of {}", share(bytes, capacity), text::bytes(all));
    capacity.map(phrase).unwrap_or_default()
}

fn counted(count: usize, noun: &str) -> String {
    plural(count as u64, noun)
}

fn say(f: &mut Formatter<'_>, sentence: &str) -> fmt::Result {
    paragraph(f, "", sentence, PLAIN)
}

fn section(f: &mut Formatter<'_>, title: &str) -> fmt::Result {
    writeln!(f)?;
    paragraph(f, "", title, BOLD)
}

fn origin(source: &Source) -> &'static str {
    match source.origin {
        Origin::Modelled => source.origin.describe(),
        Origin::Measured | Origin::Simulated | Origin::Recorded => "as recorded by TT-NN",
    }
}

/// Drops the ending that nearly all of a C++ capture's names have.
fn short(name: &str) -> &str {
    name.strip_suffix("DeviceOperation").filter(|short| !short.is_empty()).unwrap_or(name)
}

/// `12 ttnn.add (model.py:7)`.
fn called(operation: &OperationRef) -> String {
    let place = operation.location.as_ref().map(|at| format!(" ({at})")).unwrap_or_default();
    format!("{} {}{place}", operation.id, short(&operation.name))
}

fn role_name(role: Role) -> &'static str {
    match role {
        Role::Operand => "input or output",
        Role::Temporary => "temporary",
        Role::NeededLater => "needed later",
        Role::Stale => "past last use",
        Role::Unread => "never read",
    }
}

fn residents_table() -> Table {
    Table::new([
        ("ADDRESS", Align::Right),
        ("BYTES", Align::Right),
        ("TENSOR", Align::Wrap),
        ("STATE", Align::Left),
        ("MADE BY", Align::Wrap),
    ])
    .indented(2)
}

fn resident_cells(resident: &Resident) -> [String; 5] {
    let tensor = resident.tensor_id.zip(resident.tensor.as_ref());
    [
        thousands(resident.address),
        number(resident.bytes),
        tensor.map_or("none".to_owned(), |(id, spec)| format!("{id} {spec}")),
        role_name(resident.role).to_owned(),
        resident.made_by.as_ref().map_or("outside the capture".to_owned(), called),
    ]
}

fn add_resident(table: &mut Table, resident: &Resident) {
    table.row(if resident.role == Role::Stale { YELLOW } else { PLAIN }, resident_cells(resident));
}

fn named_parts(parts: &Parts) -> [(&'static str, Option<Bytes>); 6] {
    [
        ("inputs and outputs", Some(parts.operands)),
        ("temporaries", Some(parts.temporaries)),
        ("circular buffers", parts.circular_buffers),
        ("needed later", Some(parts.needed_later)),
        ("past last use", Some(parts.stale)),
        ("never read", Some(parts.unread)),
    ]
}

fn parts_table(parts: &Parts, basis: Basis, total: Bytes) -> Table {
    let columns = [("KIND", Align::Left), ("BYTES", Align::Right), ("SHARE", Align::Right)];
    let mut table = Table::new(columns.into_iter().chain([("NOTE", Align::Wrap)])).indented(2);
    for (name, bytes) in named_parts(parts).into_iter().filter(|part| part.1 != Some(Bytes(0))) {
        let note = match (name, basis) {
            ("circular buffers", Basis::Inferred) => "inferred from an identical launch",
            ("circular buffers", Basis::Unknown) if bytes.is_none() => "not recorded",
            ("circular buffers", Basis::Unknown) => "not all recorded",
            _ => "",
        };
        let of_total = bytes.map(|bytes| share(bytes, Some(total))).unwrap_or_default();
        table.row(PLAIN, [name.to_owned(), number(bytes), of_total, note.to_owned()]);
    }
    table.without_blank_columns()
}
