//! How much a hosted server keeps, and for how long.
//!
//! An upload is charged for what it has written, not for what it announces, so one that pauses
//! holds no room that it does not fill.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use ttl_analysis::text::plural;
use ttl_chip::Bytes;

use super::hosted::{HostedStore, Owner};
use super::{Entry, Error, Limits, Result};

/// A file or folder takes a block of the disk, however empty it is.
pub(super) const BLOCK: u64 = 4096;
/// Every request of a visitor reads all of their records.
const MOST_UPLOADS: usize = 200;

/// The sizes are in bytes, once unpacked.
#[derive(Clone, Copy, Debug)]
pub struct Quotas {
    pub upload: u64,
    pub visitor: u64,
    pub store: u64,
    pub lifetime: Duration,
}

fn size(bytes: u64) -> String {
    ttl_analysis::text::bytes(Bytes(bytes))
}

impl Quotas {
    pub fn limits(&self) -> Limits {
        let bytes = self.upload.min(self.visitor).min(self.store);
        Limits { bytes, is_quota: true, ..Limits::USUAL }
    }

    /// It counts seconds since 1970. `saved` was rounded down, and nothing may go early.
    pub(super) fn expiry_of(&self, entry: &Entry) -> u64 {
        entry.saved.saturating_add(self.lifetime.as_secs()).saturating_add(1)
    }
}

/// The terms, as the banner and the Reports page state them.
impl fmt::Display for Quotas {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seconds = self.lifetime.as_secs();
        let units = [(86_400, "day"), (3600, "hour"), (60, "minute")];
        let whole = units.into_iter().find(|&(length, _)| seconds.is_multiple_of(length));
        let (length, unit) = whole.unwrap_or((1, "second"));
        write!(
            out,
            "The quotas are {} for an upload, {} for a visitor and {} for the whole server. An \
             upload expires after {}, and is then deleted.",
            size(self.limits().bytes),
            size(self.visitor.min(self.store)),
            size(self.store),
            plural(seconds / length, unit)
        )
    }
}

pub(super) fn too_large(quota: u64) -> Error {
    Error::TooLarge(format!(
        "this holds more than {} once unpacked, which is the quota for an upload here. Upload one \
         report at a time, or open it on your own machine with `ttl-trace serve --path`",
        size(quota)
    ))
}

pub(super) fn charge_for(entry: &Entry) -> u64 {
    entry.bytes + BLOCK * (entry.files + entry.folders)
}

/// The room that one upload in progress takes. Dropping it gives back what was not stored.
pub struct Claim {
    store: Arc<HostedStore>,
    owner: Owner,
    kept: u64,
    passing: u64,
}

/// What bytes are written for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stay {
    Kept,
    /// A zip until it is unpacked, which fills the disk but is not held against its visitor.
    Passing,
}

impl Claim {
    pub(super) fn new(store: Arc<HostedStore>, owner: Owner) -> Self {
        store.ledger().accounts.entry(owner).or_default().claims += 1;
        Self { store, owner, kept: 0, passing: 0 }
    }

    /// Whether a visitor who has this many uploads may store another.
    pub(super) fn check_count(&self, uploads: usize) -> Result<()> {
        if uploads < MOST_UPLOADS {
            return Ok(());
        }
        Err(Error::TooLarge(format!(
            "you have {MOST_UPLOADS} uploads, which is the quota for a visitor. Delete some first"
        )))
    }

    /// To be called before the bytes are written.
    pub(super) fn take(&mut self, bytes: u64, stay: Stay) -> Result<()> {
        let (quotas, ledger) = (&self.store.quotas, &mut *self.store.ledger());
        let account = ledger.accounts.entry(self.owner).or_default();
        let kept = if stay == Stay::Kept { bytes } else { 0 };
        if account.stored + account.claimed + kept > quotas.visitor {
            return Err(Error::TooLarge(format!(
                "with this your uploads would pass {}, which is the quota for a visitor. They take \
                 {} now, so delete some first",
                size(quotas.visitor),
                size(account.stored)
            )));
        }
        if ledger.total + bytes > quotas.store {
            return Err(Error::Full(format!(
                "the server has no room for this, since its quota for all uploads is {}. Delete \
                 some of yours, wait for others to expire, or ask whoever runs the server",
                size(quotas.store)
            )));
        }
        account.claimed += kept;
        ledger.total += bytes;
        self.kept += kept;
        self.passing += bytes - kept;
        Ok(())
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let ledger = &mut *self.store.ledger();
        let account = ledger.accounts.entry(self.owner).or_default();
        account.claims -= 1;
        account.claimed -= self.kept;
        ledger.total -= self.kept + self.passing;
        self.store.recount(self.owner, ledger);
    }
}
