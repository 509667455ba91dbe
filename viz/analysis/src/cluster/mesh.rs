//! `physical_chip_mesh_coordinate_mapping.yaml`: where tt-metal put each chip in the logical mesh.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::descriptor::Descriptor;
use super::hosts::{ranked, stem};
use super::yaml::{self, Number};
use crate::{Error, Result};

const STEM: &str = "physical_chip_mesh_coordinate_mapping";

/// Row and column, by the chip's id on its host.
pub(super) type Mapping = BTreeMap<u64, [u64; 2]>;

#[derive(Deserialize)]
struct Document {
    chips: Option<BTreeMap<Number, Vec<Number>>>,
}

/// The mapping of the same rank beside a descriptor. `is_alone`: the folder has no other cluster.
pub(super) fn file_for(descriptor: &Path, is_alone: bool) -> Option<PathBuf> {
    if !is_alone && !stem(descriptor).starts_with("cluster_descriptor") {
        return None;
    }
    let files = crate::find::mesh_mappings_beside(descriptor);
    let rank = |path: &Path| ranked(path).map(|(_, rank)| rank);
    let own = files.iter().find(|file| rank(file) == Some(rank(descriptor).unwrap_or(0)));
    own.or_else(|| files.iter().find(|file| rank(file).is_none())).cloned()
}

/// A file may hold a document for each host. The host's own is the one under which most of its
/// links join neighbours; among equals, the one at its `position`.
pub(super) fn read(path: &Path, hosts: &[Descriptor], position: usize) -> Result<Mapping> {
    let documents: Vec<Document> = yaml::documents(path, "a mesh coordinate mapping")?;
    if ranked(path).is_none() && documents.len() < hosts.len() {
        let expected = format!("a document for each of {} hosts", hosts.len());
        let found = format!("found {}; name it `{STEM}_<host>_of_<hosts>.yaml`", documents.len());
        return Err(Error::malformed(path, 1, expected, found));
    }
    let mappings = documents.into_iter().map(|document| {
        let chips = document.chips.into_iter().flatten();
        Mapping::from_iter(chips.filter_map(|(chip, coordinates)| match coordinates[..] {
            [column] => Some((chip.0, [0, column.0])),
            [row, column, ..] => Some((chip.0, [row.0, column.0])),
            [] => None,
        }))
    });
    let fit = |mapping: &Mapping| {
        let joins_neighbours = |[a, b]: [u64; 2]| {
            let (a, b) = (mapping.get(&a)?, mapping.get(&b)?);
            (a[0].abs_diff(b[0]).saturating_add(a[1].abs_diff(b[1])) == 1).then_some(())
        };
        hosts[position].connections.iter().filter_map(|link| joins_neighbours(link.chips)).count()
    };
    let best = mappings.enumerate().max_by_key(|(at, mapping)| (fit(mapping), *at == position));
    Ok(best.map(|(_, mapping)| mapping).unwrap_or_default())
}
