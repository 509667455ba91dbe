//! Our own copies of reports, uploaded or synced over SSH, in the user's data folder.
//! docs/viewer-reports.md gives the format.
//!
//! Any number of processes may use one store. Whoever changes it holds its lock. Readers take
//! none, since each change shows by the renaming of one file.
//!
//! ```no_run
//! use ttl_store::{Remote, Store};
//!
//! let remote: Remote = "me@box:tt-metal/generated".parse()?;
//! let synced = remote.sync(&Store::of_user()?, None, &mut |_progress| true)?;
//! println!("{} is in {}", synced.name, synced.folder.display());
//! # Ok::<(), ttl_store::Error>(())
//! ```

mod archive;
mod connections;
mod draft;
mod entry;
mod error;
mod hosted;
mod limits;
mod quota;
mod ssh;
#[cfg(test)]
mod tests;
mod upload;

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use ttl_formats::Stored;

use self::archive::{is_litter, unpack_tar};
pub use self::connections::Connection;
use self::draft::{Draft, Stamps};
pub use self::entry::Entry;
use self::entry::IdLength;
pub use self::error::{Error, Result};
pub use self::hosted::{HostedStore, Owner};
pub use self::limits::Limits;
pub use self::quota::{Claim, Quotas};
pub use self::ssh::{CopyState, Remote, RemoteListing, RemoteReport, SyncProgress, Synced};

/// This is the version of the layout and of every file in it.
const VERSION: u32 = 1;
const MARK: &str = "store.json";
const LOCK: &str = "lock";
const REPORTS: &str = "reports";
const WORK: &str = "work";
const LONGEST_NAME: usize = 200;

#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
    ids: IdLength,
}

#[derive(Serialize, Deserialize)]
struct Mark {
    version: u32,
}

impl Stored for Mark {
    const VERSION: u32 = VERSION;
    const DESCRIPTION: &'static str = "the version of the store";
}

/// Proof that the store exists, is of our version, and is being changed by nobody else.
struct Locked {
    _file: File,
}

impl Store {
    /// Nothing is made until something is stored.
    pub fn of_user() -> Result<Self> {
        Ok(Self { root: data_folder()?.join("ttl-tools"), ids: IdLength::Short })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Whether there is a store yet. One of a later release is an error.
    fn exists(&self) -> Result<bool> {
        Ok(load::<Mark>(&self.root.join(MARK))?.is_some())
    }

    fn lock(&self) -> Result<Locked> {
        self.exists()?;
        let take = || {
            DirBuilder::new().recursive(true).mode(0o700).create(&self.root)?;
            let file = lock_file(&self.root)?;
            file.lock().and(Ok(file))
        };
        let locked = Locked { _file: take().map_err(writing(&self.root))? };
        if !self.exists()? {
            save(&locked, &self.root.join(MARK), &Mark { version: VERSION })?;
        }
        for folder in [REPORTS, WORK].map(|name| self.root.join(name)) {
            fs::create_dir_all(&folder).map_err(writing(&folder))?;
        }
        Ok(locked)
    }

    /// Removes what killed processes have left. What cannot be removed waits for the next time.
    pub fn sweep(&self) {
        if let Ok(true) = self.exists()
            && let Ok(locked) = self.lock()
        {
            self.sweep_work(&locked, None);
            self.sweep_entries(&locked);
        }
    }

    /// A draft's lock ends with its process, however that ends.
    fn sweep_work(&self, _: &Locked, spared_prefix: Option<&str>) {
        for folder in children(&self.root.join(WORK)) {
            let name = folder.file_name().unwrap_or_default().to_string_lossy();
            let is_spared = spared_prefix.is_some_and(|prefix| name.starts_with(prefix));
            if !is_spared && lock_file(&folder).is_ok_and(|file| file.try_lock().is_ok()) {
                fs::remove_dir_all(&folder).ok();
            }
        }
    }
}

fn data_folder() -> Result<PathBuf> {
    let lack = "there is no data folder to keep reports in; set XDG_DATA_HOME or HOME";
    dirs::data_dir().ok_or_else(|| Error::Absent(lack.to_owned()))
}

fn lock_file(folder: &Path) -> io::Result<File> {
    File::options().create(true).append(true).open(folder.join(LOCK))
}

/// The folders in `folder`, without links.
fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    folders.map(|entry| entry.path()).collect()
}

/// `None` if there is no such file.
fn load<T: Stored>(path: &Path) -> Result<Option<T>> {
    match T::load(path) {
        Ok(value) => Ok(Some(value)),
        Err(_) if matches!(path.try_exists(), Ok(false)) => Ok(None),
        Err(error) => Err(error.into()),
    }
}

/// Replaces a file in one step.
fn save(_: &Locked, path: &Path, value: &impl Serialize) -> Result<()> {
    let partial = path.with_extension("partial");
    let write = || {
        let mut file = File::create(&partial)?;
        file.write_all((serde_json::to_string_pretty(value)? + "\n").as_bytes())?;
        file.sync_all()?;
        fs::rename(&partial, path)
    };
    write().map_err(writing(path))
}

fn writing(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::Write { path: path.to_owned(), cause }
}

/// What the user calls a report or a connection.
fn checked_name(name: &str) -> Result<String> {
    let name = name.trim();
    if name.is_empty() || name.chars().count() > LONGEST_NAME || name.contains(char::is_control) {
        let rule = format!("a name has 1 to {LONGEST_NAME} characters, on one line");
        return Err(Error::Invalid(rule));
    }
    Ok(name.to_owned())
}
