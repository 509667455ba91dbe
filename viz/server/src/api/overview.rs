//! What was loaded. The Overview page takes its figures from the other pages' routes.

use serde::Serialize;
use ts_rs::TS;

use super::{Area, NoQuery};
use crate::failure::Answer;
use crate::reports::{Kind, Selection};

#[derive(Serialize, TS)]
struct Part {
    kind: Kind,
    /// `None` if it is missing.
    path: Option<String>,
}

pub(super) fn add(area: &mut Area) {
    area.get("parts", parts);
}

fn parts(selection: &Selection, _: NoQuery) -> Answer<Vec<Part>> {
    let path = |kind| Some(selection.path(kind).ok()?.display().to_string());
    let kinds = [Kind::Memory, Kind::Ops, Kind::Logs, Kind::Noc, Kind::Cluster];
    Ok(kinds.map(|kind| Part { kind, path: path(kind) }).into())
}
