//! The uploads of a team's server. Each visitor has a store of their own, in `visitors/<owner>`,
//! so no listing, name or change can reach from one to another.

use std::collections::{HashMap, HashSet};
use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use siphasher::sip128::SipHasher;

use super::draft::now;
use super::entry::{FILES, IdLength, SHORT_ID, id_of};
use super::quota::{Claim, Quotas, charge_for};
use super::{Entry, Error, Result, Store, children, data_folder};

const VISITORS: &str = "visitors";

/// Names a visitor's store. Their secret cannot be worked out from it, and is kept nowhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Owner(u128);

impl Owner {
    pub fn of_secret(secret: u128) -> Self {
        Self(keyed_hash(secret, b"owner"))
    }
}

pub(super) fn keyed_hash(key: u128, text: &[u8]) -> u128 {
    SipHasher::new_with_key(&key.to_le_bytes()).hash(text).as_u128()
}

pub struct HostedStore {
    /// The folder of all visitors' stores, with no link in its path.
    visitors: PathBuf,
    pub quotas: Quotas,
    ledger: Mutex<Ledger>,
}

/// Who has what, so that no request has to read every visitor's records.
#[derive(Default)]
pub(super) struct Ledger {
    pub accounts: HashMap<Owner, Account>,
    /// The key is the start of an entry's id, which the ids of all its reports share.
    owners: HashMap<String, Owner>,
    /// What the accounts' entries and the uploads in progress take together.
    pub total: u64,
}

#[derive(Default)]
pub(super) struct Account {
    pub entries: Vec<Entry>,
    /// What the entries take.
    pub stored: u64,
    /// The uploads in progress, and what they have unpacked so far.
    pub claims: usize,
    pub claimed: u64,
}

impl HostedStore {
    /// Unless another folder is named, it lies beside the user's own store.
    pub fn open(folder: Option<&Path>, quotas: Quotas) -> Result<Arc<Self>> {
        let visitors = match folder {
            Some(folder) => folder.join(VISITORS),
            None => data_folder()?.join("ttl-tools-hosted").join(VISITORS),
        };
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&visitors);
        let visitors = made.and_then(|()| visitors.canonicalize()).map_err(|cause| {
            let place = visitors.display();
            Error::Unusable(format!("cannot make {place}: {cause}; pass another folder as --store"))
        })?;
        let store = Self { visitors, quotas, ledger: Mutex::default() };
        for owner in store.owners_on_disk() {
            store.of(owner).sweep();
            store.recount(owner, &mut store.ledger());
        }
        Ok(Arc::new(store))
    }

    pub fn root(&self) -> &Path {
        self.visitors.parent().unwrap_or(&self.visitors)
    }

    /// Nothing is made until the visitor stores something.
    pub fn of(&self, Owner(owner): Owner) -> Store {
        Store { root: self.visitors.join(format!("{owner:032x}")), ids: IdLength::Secret }
    }

    pub(super) fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn owners_on_disk(&self) -> Vec<Owner> {
        let owner = |folder: &PathBuf| {
            let owner = Owner(u128::from_str_radix(folder.file_name()?.to_str()?, 16).ok()?);
            (self.of(owner).root == *folder).then_some(owner)
        };
        children(&self.visitors).iter().filter_map(owner).collect()
    }

    /// Whose store to ask for a report. Only that store can tell whether the whole id is right.
    pub fn owner_of(&self, report: &str) -> Option<Owner> {
        self.ledger().owners.get(report.get(..SHORT_ID)?).copied()
    }

    /// When the upload that holds a report is deleted, in seconds since 1970.
    pub fn expiry_of(&self, report: &str) -> Option<u64> {
        let (ledger, start) = (self.ledger(), report.get(..SHORT_ID)?);
        let entries = &ledger.accounts.get(ledger.owners.get(start)?)?.entries;
        entries.iter().find(|it| it.id.starts_with(start)).map(|it| self.quotas.expiry_of(it))
    }

    /// The visitors who have uploads, stored or in progress.
    pub fn owners(&self) -> HashSet<Owner> {
        self.ledger().accounts.keys().copied().collect()
    }

    /// How much of their quota a visitor's uploads take.
    pub fn used_by(&self, owner: Owner) -> u64 {
        self.ledger().accounts.get(&owner).map_or(0, |account| account.stored)
    }

    /// Begins an upload, which the claim keeps within the quotas.
    pub fn claim(self: &Arc<Self>, owner: Owner) -> Claim {
        self.expire(owner);
        Claim::new(self.clone(), owner)
    }

    pub fn delete(&self, owner: Owner, id: &str) -> Result<()> {
        let deleted = self.of(owner).delete(id);
        self.recount(owner, &mut self.ledger());
        deleted
    }

    /// Deletes those of a visitor's uploads whose time is up.
    pub fn expire(&self, owner: Owner) {
        let is_due = |entry: &&Entry| self.quotas.expiry_of(entry) <= now();
        let due = (self.ledger().accounts.get(&owner))
            .map(|it| Vec::from_iter(it.entries.iter().filter(is_due).map(|it| it.id.clone())));
        for id in due.unwrap_or_default() {
            // Another request may have got there first.
            self.delete(owner, &id).ok();
        }
    }

    /// Deletes what has expired, and takes note of what was changed on the disk by others.
    pub fn keep_house(&self) {
        let mut owners = self.owners();
        owners.extend(self.owners_on_disk());
        for owner in owners {
            self.of(owner).expire_damaged(self.quotas.lifetime);
            self.recount(owner, &mut self.ledger());
            self.expire(owner);
        }
    }

    /// Reads a visitor's records into the ledger, and forgets a visitor who has nothing left.
    pub(super) fn recount(&self, owner: Owner, ledger: &mut Ledger) {
        let store = self.of(owner);
        let entries = Vec::from_iter(store.entries().into_iter().flatten().flatten());
        let key = |entry: &Entry| entry.id[..SHORT_ID].to_owned();
        let account = ledger.accounts.entry(owner).or_default();
        for entry in &account.entries {
            ledger.owners.remove(&key(entry));
        }
        ledger.owners.extend(entries.iter().map(|entry| (key(entry), owner)));
        let stored = entries.iter().map(charge_for).sum();
        ledger.total = ledger.total - account.stored + stored;
        (account.entries, account.stored) = (entries, stored);
        if account.entries.is_empty() && account.claims == 0 {
            ledger.accounts.remove(&owner);
            store.remove_if_empty();
        }
    }

    /// The text with each path in the store told from the top of its upload.
    pub fn without_paths(&self, text: &str) -> String {
        let plain = self.visitors.to_string_lossy();
        let quoted = serde_json::Value::from(&*plain).to_string();
        cut_paths(&cut_paths(text, &plain), &quoted[1..quoted.len() - 1])
    }
}

impl Store {
    /// A damaged record has no date to read, so its folder's stands in.
    fn expire_damaged(&self, lifetime: Duration) {
        let is_due = |folder: &Path| {
            let changed = folder.metadata().and_then(|found| found.modified());
            changed.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > lifetime))
        };
        let reports = self.root.join(super::REPORTS);
        match self.exists() {
            Ok(_) => {
                for folder in children(&reports).iter().filter(|folder| is_due(folder)) {
                    let failure = id_of(folder).and_then(|id| self.entry(id).err());
                    if failure.is_some_and(|failure| failure.is_damage()) {
                        fs::remove_dir_all(folder).ok();
                    }
                }
            }
            Err(failure) if failure.is_damage() && is_due(&reports) => {
                fs::remove_dir_all(&self.root).ok();
            }
            Err(_) => {}
        }
    }

    fn remove_if_empty(&self) {
        let is_empty = |name: &&str| children(&self.root.join(name)).is_empty();
        // A store of a later release is left as it is.
        if self.exists().is_ok() && [super::REPORTS, super::WORK].iter().all(is_empty) {
            fs::remove_dir_all(&self.root).ok();
        }
    }
}

/// An upload's files lie in `<owner>/reports/<id>/<copy>/files`, and a draft's as deep.
fn cut_paths(text: &str, visitors: &str) -> String {
    const LEVELS: usize = 5;
    let mut pieces = text.split(visitors);
    let mut cut = pieces.next().unwrap_or_default().to_owned();
    for mut rest in pieces {
        let mut last = "";
        for _ in 0..LEVELS {
            let Some(below) = rest.strip_prefix('/') else { break };
            let end = below.find(|c: char| !c.is_ascii_alphanumeric() && c != '-');
            (last, rest) = below.split_at(end.unwrap_or(below.len()));
        }
        cut.extend(match rest.strip_prefix('/') {
            Some(within) if last == FILES => ["", within],
            _ if last == FILES => ["the upload", rest],
            _ => ["the store", rest.trim_start_matches(".json").trim_start_matches(".partial")],
        });
    }
    cut
}

#[cfg(test)]
mod tests {
    use super::cut_paths;

    #[test]
    fn a_path_is_told_from_the_top_of_its_upload() {
        let cases = [
            ("@/0a/reports/1b/2c/files/run/db.sqlite: bad", "run/db.sqlite: bad"),
            ("in @/0a/reports/1b/2c/files, or", "in the upload, or"),
            ("@/0a/work/draft-x9/copy/files/files/a and @/0a: full", "files/a and the store: full"),
            ("@/0a/reports/1b/report.json is newer", "the store is newer"),
            ("/home/theirs/model.py", "/home/theirs/model.py"),
        ];
        for (text, cut) in cases {
            assert_eq!(
                cut_paths(&text.replace('@', "/srv/a b/visitors"), "/srv/a b/visitors"),
                cut
            );
        }
    }
}
