//! A copy in the making, under `work/`. Nobody sees it until it is whole.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use ttl_analysis::find::Search;
use ttl_analysis::text::{list, printable};
use ttl_analysis::warning::{Warning, WarningKind};
use ttl_formats::Stored;

use super::archive::damaged;
use super::entry::{FILES, IdLength, RECORD, free_name};
use super::limits::{bad_entry, path_within};
use super::quota::{BLOCK, Claim, Stay};
use super::{Entry, Limits, Store, VERSION, WORK, load, lock_file, save, writing};
use crate::ssh::Remote;
use crate::{Error, Result};

const COPY: &str = "copy";
const STAMPS: &str = "stamps.json";

/// For each file of a synced copy, what the remote machine said of its size and times.
pub(crate) type Stamps = BTreeMap<String, String>;

#[derive(Serialize, Deserialize)]
struct StampsFile {
    version: u32,
    stamps: Stamps,
}

impl Stored for StampsFile {
    const VERSION: u32 = VERSION;
    const DESCRIPTION: &'static str = "a list of synced files";
}

/// Dropping it removes all that it has written.
pub(crate) struct Draft {
    store: Store,
    folder: TempDir,
    _lock: File,
    pub(super) limits: Limits,
    files: HashSet<PathBuf>,
    folders: HashSet<PathBuf>,
    entries: u64,
    bytes: u64,
    left_out: Vec<String>,
    /// Only a hosted store has one. It comes after `folder`, so the room is free when given back.
    pub(super) claim: Option<Claim>,
}

impl Store {
    pub(crate) fn draft(&self, limits: Limits) -> Result<Draft> {
        // Under the store's lock, so that no sweep comes between the folder and its own lock.
        let locked = self.lock()?;
        // Our own drafts are alive, and there may be hundreds.
        let prefix = format!("draft-{}-", std::process::id());
        self.sweep_work(&locked, Some(&prefix));
        let work = self.root.join(WORK);
        let begin = || {
            let folder = tempfile::Builder::new().prefix(&prefix).tempdir_in(&work)?;
            let lock = lock_file(folder.path())?;
            lock.lock()?;
            fs::create_dir_all(folder.path().join(COPY).join(FILES))?;
            Ok(Draft {
                store: self.clone(),
                folder,
                _lock: lock,
                limits,
                files: HashSet::new(),
                folders: HashSet::new(),
                entries: 0,
                bytes: 0,
                left_out: Vec::new(),
                claim: None,
            })
        };
        begin().map_err(writing(&work))
    }

    /// Without them, every file is copied again.
    pub(crate) fn stamps_of(&self, entry: &Entry) -> Stamps {
        let file = load::<StampsFile>(&self.files_of(entry).with_file_name(STAMPS));
        file.ok().flatten().map(|file| file.stamps).unwrap_or_default()
    }
}

impl Draft {
    fn root(&self) -> PathBuf {
        self.folder.path().join(COPY).join(FILES)
    }

    /// A file that is no part of the copy.
    pub(super) fn scratch(&self) -> Result<File> {
        tempfile::tempfile_in(self.folder.path()).map_err(writing(self.folder.path()))
    }

    /// Charges an entry to the limits, whether or not it is kept.
    pub(super) fn count(&mut self, name: &str, size: u64) -> Result<PathBuf> {
        self.entries += 1;
        self.bytes = self.bytes.saturating_add(size);
        self.limits.check(self.entries.max(self.folders.len() as u64), self.bytes)?;
        path_within(name)
    }

    fn claim(&mut self, bytes: u64, stay: Stay) -> Result<()> {
        self.claim.as_mut().map_or(Ok(()), |claim| claim.take(bytes, stay))
    }

    /// Unlike `io::copy`, this tells a fault of the source from one of the disk.
    pub(super) fn copy(
        &mut self,
        from: &mut dyn Read,
        to: &mut File,
        path: &Path,
        stay: Stay,
    ) -> Result<u64> {
        let (mut buffer, mut copied) = ([0; 1 << 16], 0);
        loop {
            match from.read(&mut buffer) {
                Ok(0) => return Ok(copied),
                Ok(length) => {
                    self.claim(length as u64, stay)?;
                    to.write_all(&buffer[..length]).map_err(writing(path))?;
                    copied += length as u64;
                }
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                Err(cause) => return Err(damaged(cause)),
            }
        }
    }

    /// Makes the folders of a new file. Only files and folders are ever made, so no link can lead
    /// a later entry astray.
    fn place(&mut self, name: &str, size: u64) -> Result<PathBuf> {
        let path = self.count(name, size)?;
        let above = || path.ancestors().skip(1);
        if path.as_os_str().is_empty() {
            return Err(bad_entry(name, "has no name"));
        }
        if self.folders.contains(&path) || path.ancestors().any(|at| self.files.contains(at)) {
            return Err(bad_entry(name, "takes the place of an earlier one"));
        }
        let known = self.folders.len();
        self.folders.extend(above().map(Path::to_owned));
        self.claim(BLOCK * (1 + self.folders.len() - known) as u64, Stay::Kept)?;
        let folder = self.root().join(above().next().unwrap_or(Path::new("")));
        fs::create_dir_all(&folder).map_err(writing(&folder))?;
        let full = self.root().join(&path);
        self.files.insert(path);
        Ok(full)
    }

    /// `modified` is in seconds since 1970. It decides which of several runs is the newest.
    pub(super) fn add(
        &mut self,
        name: &str,
        size: u64,
        modified: u64,
        contents: &mut dyn Read,
    ) -> Result<()> {
        let path = self.place(name, size)?;
        let mut file = File::create_new(&path).map_err(writing(&path))?;
        // One more byte shows a size that lies, and lets a reader verify its checksum.
        if self.copy(&mut contents.take(size + 1), &mut file, &path, Stay::Kept)? != size {
            return Err(bad_entry(name, "is not of the size that it states"));
        }
        if let Some(time) = UNIX_EPOCH.checked_add(Duration::from_secs(modified)) {
            file.set_modified(time).ok();
        }
        Ok(())
    }

    /// A second name for a file of this draft. Any other target is left out.
    pub(super) fn add_twin(&mut self, name: &str, target: &str) -> Result<()> {
        match path_within(target).ok().filter(|target| self.files.contains(target)) {
            Some(target) => {
                let source = self.root().join(target);
                let size = source.metadata().map_err(writing(&source))?.len();
                let path = self.place(name, size)?;
                self.claim(size, Stay::Kept)?;
                fs::copy(source, &path).map(drop).map_err(writing(&path))
            }
            None => self.count(name, 0).map(|_| self.leave_out(name)),
        }
    }

    /// Takes a file over from an earlier copy, if it is still there and of this size.
    pub fn keep(&mut self, earlier: &Entry, name: &str, size: u64) -> Result<bool> {
        let source = self.store.files_of(earlier).join(path_within(name)?);
        if !source.symlink_metadata().is_ok_and(|about| about.is_file() && about.len() == size) {
            return Ok(false);
        }
        // Another sync may remove the source at any time, and not every file system has links.
        let held = self.folder.path().join("held");
        if fs::hard_link(&source, &held).or_else(|_| fs::copy(&source, &held).map(drop)).is_err() {
            fs::remove_file(&held).ok();
            return Ok(false);
        }
        let path = self.place(name, size)?;
        fs::rename(&held, &path).map_err(writing(&path)).and(Ok(true))
    }

    pub fn has(&self, name: &str) -> bool {
        self.files.contains(Path::new(name))
    }

    pub fn leave_out(&mut self, name: &str) {
        self.left_out.push(printable(name));
    }

    pub fn warnings(&self) -> Vec<Warning> {
        let message = format!(
            "only plain files are stored, and no links or devices, so this lacks {}",
            list(&self.left_out, 3)
        );
        Vec::from_iter(
            (!self.left_out.is_empty()).then(|| Warning::new(WarningKind::LeftOut, message)),
        )
    }

    /// Makes this the copy of the entry `id`. An entry that exists keeps its name.
    pub fn commit(self, id: &str, name: &str, origin: Option<(Remote, Stamps)>) -> Result<Entry> {
        if Search::in_copy(&self.root()).runs.is_empty() {
            return Err(Error::Unusable(format!(
                "{name} holds no memory report (db.sqlite), ops CSV, device log, NoC trace or \
                 timeline, cluster descriptor or tuner's result, so nothing was stored"
            )));
        }
        let (store, made) = (&self.store, self.folder.path().join(COPY));
        let (remote, stamps) = origin.unzip();
        let locked = store.lock()?;
        let others = store.others(id)?;
        self.claim.iter().try_for_each(|claim| claim.check_count(others.len()))?;
        if let Some(stamps) = stamps {
            save(&locked, &made.join(STAMPS), &StampsFile { version: VERSION, stamps })?;
        }
        let entry = Entry {
            version: VERSION,
            id: id.to_owned(),
            name: store.entry(id)?.map_or_else(|| free_name(name, &others), |earlier| earlier.name),
            remote,
            copy: IdLength::Short.random()?,
            saved: now(),
            sequence: others
                .iter()
                .map(|other| other.sequence.saturating_add(1))
                .max()
                .unwrap_or(0),
            files: self.files.len() as u64,
            folders: self.folders.len() as u64,
            bytes: self.bytes,
        };
        let folder = store.folder_of(id);
        let moved = fs::create_dir_all(&folder).and(fs::rename(&made, folder.join(&entry.copy)));
        let saved = moved
            .map_err(writing(&folder))
            .and_then(|()| save(&locked, &folder.join(RECORD), &entry));
        store.sweep_entries(&locked);
        saved.and(Ok(entry))
    }
}

pub(super) fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}
