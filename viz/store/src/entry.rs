//! One upload or synced folder: `reports/<id>/report.json`, and the copy that it names.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use ttl_formats::Stored;

use super::{Locked, REPORTS, Store, VERSION, checked_name, children, load, save, writing};
use crate::ssh::Remote;
use crate::{Error, Result};

pub(super) const RECORD: &str = "report.json";
pub(super) const FILES: &str = "files";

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
    pub files: u64,
    pub bytes: u64,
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
    word.len() == 12 && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub(super) fn random_id() -> Result<String> {
    Ok(format!("{:012x}", getrandom::u64().map_err(Error::system)? >> 16))
}

fn id_of(folder: &Path) -> Option<&str> {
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
            Ok(entry) => Ok((entry.saved, entry.id.clone())),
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
        let locked = self.lock()?;
        let entry = Entry { name, ..self.known(id)? };
        save(&locked, &self.folder_of(id).join(RECORD), &entry)
    }

    pub fn delete(&self, id: &str) -> Result<()> {
        let _locked = self.lock()?;
        self.known(id)?;
        let folder = self.folder_of(id);
        // The record goes first, so that what a kill leaves is no report.
        fs::remove_file(folder.join(RECORD)).map_err(writing(&folder))?;
        fs::remove_dir_all(&folder).ok();
        Ok(())
    }

    fn known(&self, id: &str) -> Result<Entry> {
        self.entry(id)?.ok_or_else(|| {
            Error::Absent(
                "the store has no such report. Only uploads and synced copies can be renamed or \
                 deleted, and never a folder that was opened by its path"
                    .to_owned(),
            )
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
