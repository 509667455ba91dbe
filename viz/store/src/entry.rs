//! One upload or synced folder: `reports/<id>/report.json`, and the copy that it names.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use ttl_analysis::find::id_of as hash_of;
use ttl_formats::Stored;

use super::hosted::keyed_hash;
use super::{Locked, REPORTS, Store, VERSION, checked_name, children, load, save, writing};
use crate::ssh::Remote;
use crate::{Error, Result};

pub(super) const RECORD: &str = "report.json";
pub(super) const FILES: &str = "files";
/// The lengths of ids, in hexadecimal digits.
pub(super) const SHORT_ID: usize = 12;
const SECRET_ID: usize = 32;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub version: u32,
    #[serde(skip)]
    pub id: String,
    pub name: String,
    /// Where it was synced from. An upload has none.
    pub remote: Option<Remote>,
    /// The folder beside this record that is current. Its contents never change.
    pub copy: String,
    /// This is in seconds since 1970.
    pub saved: u64,
    /// This orders the entries that were saved within one second.
    #[serde(default)]
    pub sequence: u64,
    pub files: u64,
    #[serde(default)]
    pub folders: u64,
    pub bytes: u64,
}

impl Entry {
    /// The id of one of its several reports. In a hosted store it tells nothing of the others' ids.
    pub fn id_of_report(&self, within: &Path) -> String {
        match u128::from_str_radix(&self.id, 16) {
            Ok(key) if self.id.len() == SECRET_ID => {
                let hash = keyed_hash(key, within.as_os_str().as_encoded_bytes());
                format!("{}{hash:032x}", &self.id[..SHORT_ID])
            }
            _ => hash_of(&Path::new(&self.id).join(within)),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum IdLength {
    Short,
    /// On a hosted server, whoever knows a report's id may read it.
    Secret,
}

impl IdLength {
    pub fn random(self) -> Result<String> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(Error::system)?;
        let mut id = format!("{:032x}", u128::from_le_bytes(bytes));
        id.truncate(if matches!(self, Self::Short) { SHORT_ID } else { SECRET_ID });
        Ok(id)
    }
}

impl Stored for Entry {
    const VERSION: u32 = VERSION;
    const DESCRIPTION: &'static str = "the record of a stored report";

    fn check(&self) -> Result<(), String> {
        is_id(&self.copy).then_some(()).ok_or_else(|| "its copy is not a folder's id".to_owned())
    }
}

/// Only such a word becomes part of a path.
fn is_id(word: &str) -> bool {
    [SHORT_ID, SECRET_ID].contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The name, with a number if it is taken. That is stored, so no later deletion changes it.
pub(super) fn free_name(name: &str, others: &[Entry]) -> String {
    let numbered = (2..).map(|number| format!("{name} ({number})"));
    let mut names = std::iter::once(name.to_owned()).chain(numbered);
    names.find(|name| others.iter().all(|other| other.name != *name)).unwrap_or_default()
}

pub(super) fn id_of(folder: &Path) -> Option<&str> {
    folder.file_name()?.to_str().filter(|name| is_id(name))
}

impl Store {
    /// Each entry, the oldest first, and then why others cannot be read.
    pub fn entries(&self) -> Result<Vec<Result<Entry>>> {
        if !self.exists()? {
            return Ok(Vec::new());
        }
        let folders = children(&self.root.join(REPORTS));
        let read = folders.iter().filter_map(|folder| self.entry(id_of(folder)?).transpose());
        let mut entries = Vec::from_iter(read);
        entries.sort_by_cached_key(|entry| match entry {
            Ok(entry) => Ok((entry.saved, entry.sequence, entry.id.clone())),
            Err(failure) => Err(failure.to_string()),
        });
        Ok(entries)
    }

    pub fn entry(&self, id: &str) -> Result<Option<Entry>> {
        if !is_id(id) {
            return Ok(None);
        }
        let entry = load::<Entry>(&self.folder_of(id).join(RECORD))?;
        Ok(entry.map(|entry| Entry { id: id.to_owned(), ..entry }))
    }

    pub(super) fn folder_of(&self, id: &str) -> PathBuf {
        self.root.join(REPORTS).join(id)
    }

    pub fn files_of(&self, entry: &Entry) -> PathBuf {
        self.folder_of(&entry.id).join(&entry.copy).join(FILES)
    }

    pub fn rename(&self, id: &str, name: &str) -> Result<()> {
        let name = checked_name(name)?;
        self.known(id)?;
        let locked = self.lock()?;
        let entry = Entry { name: free_name(&name, &self.others(id)?), ..self.known(id)? };
        save(&locked, &self.folder_of(id).join(RECORD), &entry)
    }

    pub fn delete(&self, id: &str) -> Result<()> {
        // Before the lock too, since taking it would make a store where there is none.
        self.known(id)?;
        let _locked = self.lock()?;
        self.known(id)?;
        let folder = self.folder_of(id);
        // The record goes first, so that what a kill leaves is no report.
        fs::remove_file(folder.join(RECORD)).map_err(writing(&folder))?;
        fs::remove_dir_all(&folder).ok();
        Ok(())
    }

    /// The entries beside the one with this id.
    pub(super) fn others(&self, id: &str) -> Result<Vec<Entry>> {
        Ok(self.entries()?.into_iter().flatten().filter(|entry| entry.id != id).collect())
    }

    fn known(&self, id: &str) -> Result<Entry> {
        self.entry(id)?.ok_or_else(|| {
            let why = match self.ids {
                IdLength::Short => {
                    "the store has no such report. Only uploads and synced copies can be renamed \
                     or deleted, and never a folder that was opened by its path"
                }
                IdLength::Secret => {
                    "you have no such upload. Only whoever uploaded a report can rename or delete it"
                }
            };
            Error::Absent(why.to_owned())
        })
    }

    /// Removes each copy that no record names. A record that cannot be read keeps all of its own.
    pub(super) fn sweep_entries(&self, _: &Locked) {
        for folder in children(&self.root.join(REPORTS)) {
            let unused = match id_of(&folder).map(|id| self.entry(id)) {
                Some(Ok(None)) => vec![folder],
                Some(Ok(Some(entry))) => Vec::from_iter(
                    children(&folder).into_iter().filter(|copy| !copy.ends_with(&entry.copy)),
                ),
                _ => Vec::new(),
            };
            for folder in unused {
                fs::remove_dir_all(folder).ok();
            }
        }
    }
}
