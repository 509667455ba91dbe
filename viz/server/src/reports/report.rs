//! What one path holds.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use super::cache::Cache;
use super::parts::{self, Kind, Parts};
use crate::failure::{Answer, Failure};

static OPENED: AtomicU64 = AtomicU64::new(0);

pub struct Report {
    /// The same for a path in every server, so that links outlast a restart.
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) path: PathBuf,
    pub(super) parts: Parts,
    /// Tells this opening of the path from any other.
    pub(super) serial: u64,
    pub(super) cache: Cache,
}

impl Report {
    /// Finds what `path` holds. The files are read when a page first needs them.
    pub fn open(path: &Path) -> Answer<Self> {
        let full = path.canonicalize().map_err(ttl_profile::Error::reading(path))?;
        let parts = parts::find(path);
        if parts.is_empty() {
            return Err(Failure::not_found(format!(
                "{} holds no memory report, ops CSV, device log, NoC trace or cluster descriptor. \
                 Record a run with `ttlc --report --auto-profile PROGRAM.py`, or pass the folder \
                 of one as --path",
                path.display()
            )));
        }
        Ok(Self {
            id: id_of(&full),
            name: name_of(&full),
            path: path.to_owned(),
            parts,
            serial: OPENED.fetch_add(1, Ordering::Relaxed),
            cache: Cache::default(),
        })
    }

    /// Where its device log or traces are.
    pub fn logs(&self) -> Option<&Path> {
        self.parts.get(&Kind::Logs).map(|path| &**path)
    }

    /// What it holds, in words.
    pub fn contents(&self) -> String {
        Vec::from_iter(self.parts.keys().map(|kind| kind.title())).join(", ")
    }

    pub(crate) fn parts(&self) -> impl Iterator<Item = (Kind, &Path)> {
        self.parts.iter().map(|(&kind, path)| (kind, &**path))
    }
}

/// FNV-1a, which unlike the standard library's hash is the same in every release.
fn id_of(path: &Path) -> String {
    let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let hash = path.as_os_str().as_encoded_bytes().iter().fold(0xcbf2_9ce4_8422_2325, step);
    format!("{:012x}", (hash ^ (hash >> 48)) & 0xffff_ffff_ffff)
}

/// The last part of the path that is not the same for every run.
fn name_of(path: &Path) -> String {
    const USUAL: [&str; 7] = [
        ".logs",
        "db.sqlite",
        "generated",
        "profile_log_device.csv",
        "profiler",
        "reports",
        "ttnn",
    ];
    let mut parts = path.iter().rev().map(|part| part.to_string_lossy());
    parts.find(|part| !USUAL.contains(&&**part)).unwrap_or_default().into_owned()
}
