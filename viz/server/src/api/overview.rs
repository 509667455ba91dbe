//! What was loaded. The Overview page takes its figures from the other pages' routes.

use serde::Serialize;
use ts_rs::TS;
use ttl_analysis::Part;

use super::{Area, NoQuery};
use crate::failure::Answer;
use crate::reports::Selection;

#[derive(Serialize, TS)]
struct Place {
    kind: Part,
    /// `None` if it is missing.
    path: Option<String>,
}

pub(super) fn add(area: &mut Area) {
    area.get("parts", parts);
}

fn parts(selection: &Selection, _: NoQuery) -> Answer<Vec<Place>> {
    let path = |kind| Some(selection.files().place_of(kind)?.display().to_string());
    let places = Part::ALL.into_iter().map(|kind| Place { kind, path: path(kind) });
    // No run lacks a tuner's result, which is a report by itself.
    Ok(places.filter(|place| place.kind != Part::Tuning || place.path.is_some()).collect())
}
