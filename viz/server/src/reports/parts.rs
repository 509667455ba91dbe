//! Finds the kinds of file that a path holds.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;
use ts_rs::TS;
use ttl_analysis::kernels::device_log;
use ttl_analysis::kernels::logs::Logs;
use ttl_analysis::noc::timeline as npe;
use ttl_analysis::{Error, cluster, memory, ops};

use super::discover::Fence;

/// A report has at most one part of each kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(rename = "PartKind")]
pub(crate) enum Kind {
    /// `db.sqlite`.
    Memory,
    /// An ops CSV.
    Ops,
    /// A device log, or what `ttlc` wrote.
    Logs,
    /// NoC traces, or tt-npe's timelines.
    Noc,
    /// Cluster descriptors.
    Cluster,
}

impl Kind {
    pub fn title(self) -> &'static str {
        match self {
            Self::Memory => "memory report",
            Self::Ops => "ops CSV",
            Self::Logs => "device log",
            Self::Noc => "NoC trace or timeline",
            Self::Cluster => "cluster descriptor",
        }
    }
}

/// For each kind, the path to hand to its reader.
pub(super) type Parts = BTreeMap<Kind, PathBuf>;

/// A memory report brings the ops CSV of its run, and that the logs beside it.
pub(super) fn find(path: &Path, fence: Fence<'_>) -> Parts {
    // Before all else, since any other file would pass for a device log or a trace.
    if npe::is_timeline_or_manifest(path) {
        return Parts::from([(Kind::Noc, path.to_owned())]);
    }
    let mut parts = Parts::new();
    let is_folder = path.is_dir();
    if memory::is_at(path) {
        let database = memory::find_all(path).into_iter().next().unwrap_or(path.to_owned());
        parts.extend(memory::link::ops_csv_within(&database, fence).map(|csv| (Kind::Ops, csv)));
        parts.insert(Kind::Memory, path.to_owned());
        let folder = Some(folder_of(&database)).filter(|folder| cluster::is_at(folder));
        parts.extend(folder.map(|folder| (Kind::Cluster, folder.to_owned())));
    }
    if cluster::is_at(path) {
        parts.entry(Kind::Cluster).or_insert(path.to_owned());
    }
    if ops::is_at(path) {
        parts.entry(Kind::Ops).or_insert(path.to_owned());
    }

    let of_ops = parts.get(&Kind::Ops).and_then(|at| folder_of_csv(at));
    let beside_ops = of_ops.clone().filter(|at| at.join(device_log::FILE_NAME).exists());
    let own = (is_folder || parts.is_empty()).then(|| path.to_owned());
    for candidate in own.into_iter().chain(beside_ops) {
        match Logs::open(&candidate) {
            Err(Error::Missing { .. } | Error::NotFound { .. }) => continue,
            Ok(logs) if !logs.traces.is_empty() => drop(parts.insert(Kind::Noc, candidate.clone())),
            // Logs that cannot be read are there all the same, and their pages say why.
            _ => {}
        }
        parts.insert(Kind::Logs, candidate);
        break;
    }
    if !parts.contains_key(&Kind::Noc) {
        let own = is_folder.then(|| path.to_owned());
        let beside_ops = of_ops.filter(|at| at.join(npe::FOLDER).is_dir());
        let found = own.into_iter().chain(beside_ops).find(|folder| npe::has_timelines(folder));
        parts.extend(found.map(|folder| (Kind::Noc, folder)));
    }
    // Below a run's folder, as in a checkout of tt-metal, they would be other machines'.
    if is_folder && parts.is_empty() && !cluster::find_all(path).is_empty() {
        parts.insert(Kind::Cluster, path.to_owned());
    }
    parts
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| *folder != Path::new("")).unwrap_or(".".as_ref())
}

fn folder_of_csv(at: &Path) -> Option<PathBuf> {
    let file = if at.is_dir() { ops::find_all(at).into_iter().next()? } else { at.to_owned() };
    Some(folder_of(&file).to_owned())
}
