//! Built kernels on disk. An entry is named by a hash of all that went into it, and appears by a
//! rename once it is whole, so any number of runs can share the folder.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::{Error, Result};

/// Where ttl-tools keeps what it can make again.
pub fn cache_folder() -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).map(PathBuf::from).filter(|p| p.is_absolute());
    let base = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    base.map(|base| base.join("ttl-tools"))
}

pub(super) struct Cache {
    folder: PathBuf,
    /// Stands in for the user's cache folder when that cannot be written.
    _temporary: Option<TempDir>,
}

impl Cache {
    pub fn open() -> Result<Self> {
        let writable = |folder: &PathBuf| {
            fs::create_dir_all(folder).is_ok() && tempfile::tempfile_in(folder).is_ok()
        };
        if let Some(folder) = cache_folder().map(|cache| cache.join("kernels")).filter(writable) {
            return Ok(Self { folder, _temporary: None });
        }
        let temporary = TempDir::new().map_err(Error::io(&std::env::temp_dir()))?;
        Ok(Self { folder: temporary.path().to_owned(), _temporary: Some(temporary) })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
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
        let folder = self.path(name);
        if folder.exists() {
            return Ok(folder);
        }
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
