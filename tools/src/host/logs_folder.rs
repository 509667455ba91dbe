//! A run's claim on a logs folder.
//!
//! The claim is a lock on the folder's [`Claim`]. A folder that is locked, or that holds someone
//! else's profiler files, is left alone for a sibling.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, Seek};
use std::path::{self, Component, Path, PathBuf};

use anyhow::Context;
use ttl_chip::Product;
use ttl_formats::claim::{self, Claim, Position};
use ttl_formats::{counters, launch, timeline};

pub const DEVICE_LOG: &str = "profile_log_device.csv";

pub struct LogsFolder {
    path: PathBuf,
    claim: File,
    record: Claim,
}

/// The process that wants a folder.
#[derive(Clone, Copy, Default)]
pub struct Claimant<'a> {
    /// The name that all processes of its run share.
    pub run: Option<&'a str>,
    /// The chip that it emulates, unless it uses a card.
    pub emulates: Option<Product>,
    /// Where the real tt-metal writes. Its files there are not in the way.
    pub tt_metal_logs: Option<&'a Path>,
}

impl Claimant<'_> {
    fn is_of(self, claim: &Claim) -> bool {
        self.run.is_some() && self.run == claim.run.as_deref()
    }

    /// Only the emulator can number its launches after those of another process.
    fn can_go_on_with(self, claim: &Claim) -> bool {
        let is_its_chip =
            claim.emulator.is_some_and(|position| Some(position.product) == self.emulates);
        let has_launched = claim.logs.as_ref().is_none_or(|logs| !logs.is_empty());
        claim.logs.is_some() && (is_its_chip || !has_launched)
    }
}

impl LogsFolder {
    /// Removes what an earlier run wrote, and goes on after an earlier process of this one.
    pub fn claim(wanted: &Path, claimant: Claimant<'_>) -> anyhow::Result<Self> {
        let (mut folder, obstacle) = Self::first_free(wanted, claimant)?;
        if let Some(obstacle) = obstacle {
            super::warn(format!("{obstacle}, so this run's logs are in {}", folder.path.display()));
        }
        folder.begin(claimant).with_context(|| cannot_use(&folder.path))?;
        Ok(folder)
    }

    /// Marks the logs that a run is about to replace, so that they are not taken for its own if it
    /// launches nothing. They stay until it does.
    pub fn announce(wanted: &Path, claimant: Claimant<'_>) {
        let claims = claim::siblings(wanted).take_while(|folder| folder.exists());
        let mut claims = claims.map(|folder| Claim::read(&folder.join(claim::FILE_NAME)));
        // What stands in the way of the run is reported when it needs the folder.
        if !log_files(wanted).is_empty()
            && !claims.any(|claim| claimant.is_of(&claim))
            && let Ok((mut folder, _)) = Self::first_free(wanted, claimant)
        {
            folder.record.superseded = true;
            folder.save_record().ok();
        }
    }

    /// With what was in the way of the wanted one.
    fn first_free(wanted: &Path, claimant: Claimant<'_>) -> anyhow::Result<(Self, Option<String>)> {
        fs::create_dir_all(wanted).with_context(|| cannot_use(wanted))?;
        let first = match wanted.file_name() {
            Some(_) => path::absolute(wanted)?,
            None => wanted.canonicalize()?,
        };
        let mut obstacle = None;
        for path in claim::siblings(&first) {
            match Self::lock(&path, claimant).with_context(|| cannot_use(&path))? {
                Ok(folder) => return Ok((folder, obstacle)),
                Err(why) => obstacle = obstacle.or(Some(format!("{} {why}", path.display()))),
            }
        }
        unreachable!("there are fewer runs than numbers")
    }

    /// The inner error says what is in the way. Afterwards the record lists only our own logs.
    fn lock(path: &Path, claimant: Claimant<'_>) -> io::Result<Result<Self, String>> {
        fs::create_dir_all(path)?;
        let note = path.join(claim::FILE_NAME);
        let shared = claimant.tt_metal_logs.is_some_and(|theirs| is_same_folder(theirs, path));
        let foreign = |name: &Path| format!("holds a {} that ttlc did not write", name.display());
        // Another run may make its note and its first log between the two looks.
        if !shared
            && !note.exists()
            && let Some(name) = log_files(path).keys().next()
            && !note.exists()
        {
            return Ok(Err(foreign(name)));
        }
        let claim = File::options().write(true).create(true).truncate(false).open(&note)?;
        // On a file system without locks, go on without one.
        if let Err(TryLockError::WouldBlock) = claim.try_lock() {
            return Ok(Err("is in use by another run".into()));
        }
        let mut record = Claim::read(&note);
        if claimant.is_of(&record) && !claimant.can_go_on_with(&record) {
            return Ok(Err("holds the launches of another process".into()));
        }
        let (ours, theirs): (BTreeMap<_, _>, BTreeMap<_, _>) =
            log_files(path).into_iter().partition(|(name, size)| {
                record.logs.as_ref().is_none_or(|logs| logs.get(name) == Some(size))
            });
        if let (false, Some(name)) = (shared, theirs.keys().next()) {
            return Ok(Err(foreign(name)));
        }
        record.logs = Some(ours);
        Ok(Ok(Self { path: path.to_owned(), claim, record }))
    }

    fn begin(&mut self, claimant: Claimant<'_>) -> io::Result<()> {
        if !claimant.is_of(&self.record) {
            let logs = self.record.logs.iter().flat_map(BTreeMap::keys);
            logs.chain(&self.record.kernel_files).try_for_each(|name| remove(&self.path, name))?;
            self.record = Claim { run: claimant.run.map(str::to_owned), ..Claim::default() };
        }
        (self.record.logs, self.record.superseded) = (None, false);
        self.save_record()
    }

    /// How far the run's emulator has got in this folder.
    pub fn position(&mut self) -> &mut Option<Position> {
        &mut self.record.emulator
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Makes a folder under `kernels/` for these files, and returns it relative to this one.
    pub fn add_kernels(&mut self, operation: &str, files: &[&str]) -> io::Result<String> {
        let mut names = folder_names(operation).map(|name| format!("kernels/{name}"));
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

    pub fn note_failure(&mut self) -> io::Result<()> {
        self.record.failed = true;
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

fn cannot_use(path: &Path) -> String {
    format!("cannot use {} as the logs folder", path.display())
}

/// The names that a folder for `operation` may take, in the order in which to try them.
pub fn folder_names(operation: &str) -> impl Iterator<Item = String> {
    let safe = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
    let stem: String = operation.chars().map(safe).take(100).collect();
    [stem.clone()].into_iter().chain((2..).map(move |number| format!("{stem}-{number}")))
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
        .filter(|(name, _)| name.ends_with(".json") || name.ends_with(timeline::EXTENSION))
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
