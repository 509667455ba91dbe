//! How much one upload or sync may bring, and where it may put it.

use std::path::PathBuf;

use serde::Serialize;
use ts_rs::TS;
use ttl_analysis::text::{printable, thousands};

use crate::quota::too_large;
use crate::{Error, Result};

const GIB: u64 = 1 << 30;
/// Device logs shrink to about a twentieth.
const MOST_GROWTH: u64 = 500;
const LONGEST_PATH: usize = 1024;
const LONGEST_PART: usize = 255;
const DEEPEST: usize = 32;

#[derive(Clone, Copy, Debug, Serialize, TS)]
pub struct Limits {
    /// This is the size once unpacked.
    pub bytes: u64,
    /// This counts files and folders.
    pub entries: u64,
    /// Whether `bytes` is a hosted server's quota.
    #[serde(skip)]
    pub(crate) is_quota: bool,
}

impl Limits {
    pub const USUAL: Self = Self { bytes: 64 * GIB, entries: 200_000, is_quota: false };

    /// Scales the limits to an archive of this size, so that a small one cannot fill the disk.
    pub fn for_archive(self, packed: u64) -> Self {
        let bytes = packed.saturating_mul(MOST_GROWTH).max(GIB);
        if bytes < self.bytes { Self { bytes, is_quota: false, ..self } } else { self }
    }

    pub fn check(&self, entries: u64, bytes: u64) -> Result<()> {
        let excess = if entries > self.entries {
            format!("{} files and folders, which is the limit", thousands(self.entries))
        } else if bytes > self.bytes && self.is_quota {
            return Err(too_large(self.bytes));
        } else if bytes > self.bytes {
            format!(
                "{} bytes. The limit is {} GiB, and for an archive {MOST_GROWTH} times its size \
                 or 1 GiB, whichever is more",
                thousands(self.bytes),
                Self::USUAL.bytes / GIB
            )
        } else {
            return Ok(());
        };
        let message = format!(
            "this holds more than {excess}. Take one report at a time, or open it where it lies \
             with `ttl-trace serve --path`"
        );
        Err(Error::TooLarge(message))
    }
}

/// An entry's name as a path that stays below the folder to which it is joined.
pub(super) fn path_within(name: &str) -> Result<PathBuf> {
    let parts = Vec::from_iter(name.split('/').filter(|part| !["", "."].contains(part)));
    let fault = if name.starts_with('/') || parts.contains(&"..") {
        "leads outside the report"
    } else if name.contains('\0') {
        "holds a NUL"
    } else if name.len() > LONGEST_PATH
        || parts.len() > DEEPEST
        || parts.iter().any(|part| part.len() > LONGEST_PART)
    {
        "is too long or too deep"
    } else {
        return Ok(parts.into_iter().collect());
    };
    Err(bad_entry(name, fault))
}

pub(super) fn bad_entry(name: &str, fault: &str) -> Error {
    let name = printable(&String::from_iter(name.chars().take(200)));
    Error::Unusable(format!(
        "the entry `{name}` {fault}, so nothing was stored. Pack the report's folder again, as \
         with `tar czf report.tar.gz FOLDER`"
    ))
}
