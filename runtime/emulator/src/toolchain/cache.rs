//! Built kernels on disk. An entry is named by a hash of all that went into it, and appears by a
//! rename once it is whole, so any number of runs can share the folder.
//!
//! Entries lie on shelves, by the first digit of their names. Each shelf has its share of the
//! limit, so that making room reads only one of them.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tempfile::TempDir;

use crate::{Error, Result};

const LIMIT_VARIABLE: &str = "TTLC_CACHE_MB";
const USUAL_MEGABYTES: f64 = 256.0;
const SHELVES: f64 = 16.0;
const DISK_BLOCK: u64 = 4096;
/// A use is noted at most this often, which spares most runs a write.
const NOTED_EVERY: Duration = Duration::from_secs(3600);
/// What other releases have unpacked goes once it has not been used for so long.
const KEPT_UNUSED: Duration = Duration::from_secs(30 * 24 * 3600);

/// Where ttl-tools keeps what it can make again.
pub fn cache_folder() -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).map(PathBuf::from).filter(|p| p.is_absolute());
    let base = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    base.map(|base| base.join("ttl-tools"))
}

fn unused_for(path: &Path) -> Option<Duration> {
    path.metadata().and_then(|it| it.modified()).ok()?.elapsed().ok()
}

/// Keeps a file or folder of the cache from being removed as unused.
pub fn note_use(path: &Path) {
    if unused_for(path) > Some(NOTED_EVERY) {
        File::open(path).and_then(|file| file.set_modified(SystemTime::now())).ok();
    }
}

/// Removes those of a folder's entries that `is_candidate` names, and that have long been unused.
pub fn remove_unused(folder: &Path, is_candidate: impl Fn(&str) -> bool) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = entry.path();
        if is_candidate(&entry.file_name().to_string_lossy())
            && unused_for(&path) > Some(KEPT_UNUSED)
        {
            fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).ok();
        }
    }
}

pub(super) struct Cache {
    folder: PathBuf,
    shelf_bytes: u64,
    /// Stands in for the user's cache folder when that cannot be written.
    _temporary: Option<TempDir>,
}

fn limit_in_megabytes() -> Result<f64> {
    let Some(text) = std::env::var_os(LIMIT_VARIABLE).filter(|text| !text.is_empty()) else {
        return Ok(USUAL_MEGABYTES);
    };
    let limit = text.to_string_lossy().parse().ok().filter(|&limit: &f64| limit >= 0.0);
    limit.ok_or_else(|| {
        Error::InvalidProgram(format!(
            "{LIMIT_VARIABLE} is `{}`; set it to a number of megabytes, such as {USUAL_MEGABYTES}",
            text.display()
        ))
    })
}

impl Cache {
    pub fn open() -> Result<Self> {
        let shelf_bytes = (limit_in_megabytes()? * 1e6 / SHELVES) as u64;
        let writable = |folder: &PathBuf| {
            fs::create_dir_all(folder).is_ok() && tempfile::tempfile_in(folder).is_ok()
        };
        if let Some(folder) = cache_folder().map(|cache| cache.join("kernels")).filter(writable) {
            return Ok(Self { folder, shelf_bytes, _temporary: None });
        }
        let temporary = TempDir::new().map_err(Error::io(&std::env::temp_dir()))?;
        Ok(Self { folder: temporary.path().to_owned(), shelf_bytes, _temporary: Some(temporary) })
    }

    pub fn holds(&self, path: &Path) -> bool {
        path.starts_with(&self.folder)
    }

    fn entry(&self, key: u128, kind: &str) -> PathBuf {
        let name = format!("{key:032x}.{kind}");
        self.folder.join(&name[..1]).join(name)
    }

    pub fn read(&self, key: u128, kind: &str) -> Option<Vec<u8>> {
        let entry = self.entry(key, kind);
        note_use(&entry);
        fs::read(entry).ok()
    }

    /// Moves `file` in, and then the entries that were used longest ago out until the rest fit.
    pub fn keep(&self, key: u128, kind: &str, file: &Path) -> io::Result<()> {
        let entry = self.entry(key, kind);
        let shelf = entry.with_file_name("");
        fs::create_dir_all(&shelf)?;
        fs::rename(file, &entry)?;
        // Another run may remove any of them meanwhile.
        let mut entries = Vec::from_iter(fs::read_dir(shelf)?.flatten().filter_map(|entry| {
            let file = entry.metadata().ok()?;
            Some((file.modified().ok()?, file.len().next_multiple_of(DISK_BLOCK), entry.path()))
        }));
        entries.sort();
        let mut bytes = 0;
        for (_, size, path) in entries.iter().rev() {
            bytes += size;
            if bytes > self.shelf_bytes {
                fs::remove_file(path).ok();
            }
        }
        Ok(())
    }

    /// A folder for work in progress, from which a result can be renamed into the cache.
    pub fn scratch(&self) -> Result<TempDir> {
        fs::create_dir_all(&self.folder)
            .and_then(|()| TempDir::with_prefix_in("building-", &self.folder))
            .map_err(Error::io(&self.folder))
    }

    /// Makes sure of a folder that holds `files` and whatever `complete` adds to them.
    pub fn folder_of(
        &self,
        name: &str,
        files: &BTreeMap<PathBuf, String>,
        complete: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let folder = self.folder.join(name);
        note_use(&folder);
        if folder.exists() {
            return Ok(folder);
        }
        let is_no_shelf = |name: &str| name.len() > 1;
        remove_unused(&self.folder, is_no_shelf);
        let scratch = self.scratch()?;
        for (path, text) in files {
            let path = scratch.path().join(path);
            fs::create_dir_all(path.with_file_name(""))
                .and_then(|()| fs::write(&path, text))
                .map_err(Error::io(&path))?;
        }
        complete(scratch.path())?;
        match fs::rename(scratch.path(), &folder) {
            // Another run may have got there first.
            Err(error) if !folder.exists() => Err(Error::io(&folder)(error)),
            _ => Ok(folder),
        }
    }
}
