//! A run's claim on a logs folder.
//!
//! The claim is a lock on a file that also lists what the run wrote, so that the next run removes
//! that and nothing else. A folder that is locked, or that holds someone else's profiler files, is
//! left alone for a sibling.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, Seek};
use std::path::{self, Component, Path, PathBuf};

use anyhow::Context;
use serde::{Deserialize, Serialize};
use ttl_formats::{counters, launch};

pub const DEVICE_LOG: &str = "profile_log_device.csv";
const CLAIM: &str = ".ttlc-run";

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Record {
    /// The files that a launch adds or appends to, with their sizes: a file of another size has
    /// since been written by someone else. `None` until the run ends, when all of them are its.
    logs: Option<BTreeMap<PathBuf, u64>>,
    kernel_files: Vec<PathBuf>,
}

pub struct LogsFolder {
    path: PathBuf,
    claim: File,
    record: Record,
}

impl LogsFolder {
    /// `tt_metal_logs` is where the real tt-metal writes; its files there are not in the way.
    pub fn claim(wanted: &Path, tt_metal_logs: Option<&Path>) -> anyhow::Result<Self> {
        let failed = |path: &Path| format!("cannot use {} as the logs folder", path.display());
        fs::create_dir_all(wanted).with_context(|| failed(wanted))?;
        let first = match wanted.file_name() {
            Some(_) => path::absolute(wanted)?.components().collect(),
            None => wanted.canonicalize()?,
        };
        let (mut path, mut obstacle) = (first.clone(), None);
        for number in 2.. {
            let shared = tt_metal_logs.is_some_and(|theirs| is_same_folder(theirs, &path));
            match Self::try_claim(&path, shared).with_context(|| failed(&path))? {
                Ok(folder) => {
                    if let Some(why) = obstacle {
                        let (first, path) = (first.display(), path.display());
                        super::warn(format!("{first} {why}, so this run's logs are in {path}"));
                    }
                    return Ok(folder);
                }
                Err(why) => obstacle = obstacle.or(Some(why)),
            }
            path = first.clone();
            path.as_mut_os_string().push(format!("-{number}"));
        }
        unreachable!("there are fewer runs than numbers")
    }

    /// The inner error says what is in the way.
    fn try_claim(path: &Path, shared: bool) -> io::Result<Result<Self, String>> {
        fs::create_dir_all(path)?;
        let foreign = |name: &Path| format!("holds a {} that ttlc did not write", name.display());
        if !shared
            && !path.join(CLAIM).exists()
            && let Some(name) = log_files(path).keys().next()
            && !path.join(CLAIM).exists()
        {
            return Ok(Err(foreign(name)));
        }
        let mut options = File::options();
        let claim = options.read(true).write(true).create(true).open(path.join(CLAIM))?;
        // On a file system without locks, go on without one.
        if let Err(TryLockError::WouldBlock) = claim.try_lock() {
            return Ok(Err("is in use by another run".into()));
        }
        let none_written = || Record { logs: Some(BTreeMap::new()), ..Record::default() };
        let earlier: Record =
            serde_json::from_reader(io::BufReader::new(&claim)).unwrap_or_else(|_| none_written());
        let (ours, theirs): (Vec<_>, Vec<_>) =
            log_files(path).into_iter().partition(|(name, size)| {
                earlier.logs.as_ref().is_none_or(|logs| logs.get(name) == Some(size))
            });
        if let (false, Some((name, _))) = (shared, theirs.first()) {
            return Ok(Err(foreign(name)));
        }
        for name in ours.iter().map(|(name, _)| name).chain(&earlier.kernel_files) {
            remove(path, name)?;
        }
        let mut folder = Self { path: path.to_owned(), claim, record: Record::default() };
        folder.save_record()?;
        Ok(Ok(folder))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Makes a folder under `kernels/` for these files, and returns it relative to this one.
    pub fn add_kernels(&mut self, operation: &str, files: &[&str]) -> io::Result<String> {
        let safe = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
        let stem: String = operation.chars().map(safe).take(100).collect();
        let numbered = (2..).map(|number| format!("kernels/{stem}-{number}"));
        let mut names = [format!("kernels/{stem}")].into_iter().chain(numbered);
        let name = names.find(|name| !self.path.join(name).exists()).unwrap_or_default();
        self.record.kernel_files.extend(files.iter().map(|file| Path::new(&name).join(file)));
        self.save_record()?;
        fs::create_dir_all(self.path.join(&name))?;
        Ok(name)
    }

    /// Notes the logs as they now are. Later changes to them are not this run's.
    pub fn seal(&mut self) -> io::Result<()> {
        self.record.logs = Some(log_files(&self.path));
        self.save_record()
    }

    fn save_record(&mut self) -> io::Result<()> {
        let text = serde_json::to_vec(&self.record)?;
        self.claim.rewind()?;
        io::Write::write_all(&mut self.claim, &text)?;
        self.claim.set_len(text.len() as u64)
    }
}

impl Drop for LogsFolder {
    fn drop(&mut self) {
        // An unsealed record only makes the next run take all logs there for ours.
        if self.record.logs.is_none() {
            let _ = self.seal();
        }
    }
}

pub fn is_same_folder(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

pub fn is_noc_trace(name: &str) -> bool {
    name.starts_with("noc_trace") && name.ends_with(".json")
}

/// The names and sizes of the files in a folder; none if it is not there.
pub fn files_in(folder: &Path) -> impl Iterator<Item = (String, u64)> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| {
        Some((entry.file_name().into_string().ok()?, entry.metadata().ok()?.len()))
    })
}

/// The files that reports would take for a run's, relative to the folder, with their sizes.
fn log_files(folder: &Path) -> BTreeMap<PathBuf, u64> {
    let fixed = [DEVICE_LOG, launch::FILE_NAME, "topology.json"];
    let is_log = |name: &str| fixed.contains(&name) || is_noc_trace(name);
    let logs = files_in(folder).filter(|(name, _)| is_log(name));
    let counters = files_in(&folder.join(counters::FOLDER))
        .filter(|(name, _)| name.ends_with(".json"))
        .map(|(name, size)| (format!("{}/{name}", counters::FOLDER), size));
    logs.chain(counters).map(|(name, size)| (name.into(), size)).collect()
}

/// Removes a file, and the folders that this leaves empty.
fn remove(folder: &Path, name: &Path) -> io::Result<()> {
    if !name.components().all(|part| matches!(part, Component::Normal(_))) {
        return Ok(());
    }
    match fs::remove_file(folder.join(name)) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    for parent in name.ancestors().skip(1).filter(|parent| !parent.as_os_str().is_empty()) {
        let _ = fs::remove_dir(folder.join(parent));
    }
    Ok(())
}
