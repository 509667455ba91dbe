//! Brings the store's copy of a remote path up to date.

use std::io::ErrorKind::{Interrupted, WouldBlock};
use std::io::{self, Read};
use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;
use ts_rs::TS;
use ttl_analysis::find::name_of;
use ttl_analysis::text::printable;
use ttl_analysis::warning::{Warning, WarningKind};

use super::Remote;
use super::explain::explain;
use super::session::Session;
use super::survey::Survey;
use crate::{Draft, Error, Limits, Result, Stamps, Store, checked_name, unpack_tar};

/// Packs the files that stdin names.
const PACK: &str = "exec tar -c -f - --no-recursion --hard-dereference --null -T -";
/// How soon a sync that is getting nothing notices that it was cancelled.
const HEARTBEAT: Duration = Duration::from_millis(200);

/// Counts the bytes of the files that have changed.
#[derive(Clone, Copy, Debug, Serialize, TS)]
pub struct SyncProgress {
    pub done: u64,
    pub total: u64,
}

#[derive(Debug, Serialize, TS)]
pub struct Synced {
    /// This is the id of the stored copy.
    pub id: String,
    pub name: String,
    pub folder: PathBuf,
    pub copied_files: u64,
    pub copied_bytes: u64,
    pub unchanged_files: u64,
    pub removed_files: u64,
    pub warnings: Vec<Warning>,
}

/// Is told how far a sync has come, and answers whether to go on.
type Watcher<'a> = &'a mut dyn FnMut(SyncProgress) -> bool;

struct Watched<'a> {
    stream: &'a mut dyn Read,
    progress: SyncProgress,
    watcher: Watcher<'a>,
    has_ended: bool,
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while (self.watcher)(self.progress) {
            let length = match self.stream.read(buffer) {
                Err(cause) if matches!(cause.kind(), WouldBlock | Interrupted) => continue,
                other => other?,
            };
            self.has_ended |= length == 0 && !buffer.is_empty();
            self.progress.done = (self.progress.done + length as u64).min(self.progress.total);
            return Ok(length);
        }
        Err(io::Error::other("cancelled"))
    }
}

impl Remote {
    /// Copies the files that are new or have changed, and drops those that are gone. Unless all
    /// of that succeeds, the earlier copy stays as it is.
    pub fn sync(&self, store: &Store, name: Option<&str>, watcher: Watcher<'_>) -> Result<Synced> {
        let name = name.map(checked_name).transpose()?;
        let mut draft = store.draft(Limits::USUAL)?;
        let survey = Survey::of(self, store)?;
        if survey.files.is_empty() {
            return Err(Error::Absent(format!(
                "{self} holds no memory report (db.sqlite), ops CSV, device log or NoC trace. Pass \
                 a report's folder, or one above it such as tt-metal's `generated`"
            )));
        }
        let bytes = survey.files.values().fold(0, |sum, file| file.size.saturating_add(sum));
        Limits::USUAL.check(survey.files.len() as u64, bytes)?;

        let id = survey.id();
        let earlier = store.entry(&id)?;
        let known = earlier.as_ref().map(|entry| store.stamps_of(entry)).unwrap_or_default();
        let (mut wanted, mut total) = (Vec::new(), 0);
        for (name, file) in &survey.files {
            match earlier.as_ref().filter(|_| known.get(name) == Some(&file.stamp)) {
                Some(earlier) if draft.keep(earlier, name, file.size)? => {}
                _ => {
                    wanted.push(&**name);
                    total += file.size;
                }
            }
        }
        let removed = known.keys().filter(|name| !survey.files.contains_key(*name)).count();
        let mut warnings = survey.warnings.clone();
        if !wanted.is_empty() {
            warnings.extend(fetch(&survey.remote, &wanted, total, &mut draft, watcher)?);
        }
        if !watcher(SyncProgress { done: total, total }) {
            return Err(Error::Cancelled("sync"));
        }
        survey.left_out.iter().for_each(|name| draft.leave_out(name));
        warnings.extend(draft.warnings());

        let entry = match earlier {
            // Servers keep what they have read of a copy that stays.
            Some(entry)
                if wanted.is_empty()
                    && removed == 0
                    && entry.remote.as_ref() == Some(&survey.remote) =>
            {
                entry
            }
            _ => {
                let stamps = survey.files.iter().map(|(name, f)| (name.clone(), f.stamp.clone()));
                let origin = (survey.remote.clone(), Stamps::from_iter(stamps));
                let usual = format!("{}:{}", self.host, name_of(survey.remote.path.as_ref()));
                draft.commit(&id, &printable(&usual), Some(origin))?
            }
        };
        if let Some(name) = &name {
            store.rename(&id, name)?;
        }
        Ok(Synced {
            id,
            folder: store.files_of(&entry),
            name: name.unwrap_or(entry.name),
            copied_files: wanted.len() as u64,
            copied_bytes: total,
            unchanged_files: (survey.files.len() - wanted.len()) as u64,
            removed_files: removed as u64,
            warnings,
        })
    }
}

/// Gives a warning if a file was being written.
fn fetch(
    remote: &Remote,
    names: &[&str],
    total: u64,
    draft: &mut Draft,
    watcher: Watcher<'_>,
) -> Result<Option<Warning>> {
    let list = String::from_iter(names.iter().flat_map(|name| ["./", name, "\0"]));
    let mut session = Session::start(remote, PACK, list.as_bytes())?;
    session.output.get_ref().set_read_timeout(Some(HEARTBEAT)).map_err(Error::system)?;
    let progress = SyncProgress { done: 0, total };
    let mut stream = Watched { stream: &mut session.output, progress, watcher, has_ended: false };
    let unpacked = unpack_tar(&mut stream, draft);
    // If the other side was still sending, the fault is on ours.
    if unpacked.is_err() && !stream.has_ended {
        return unpacked.and(Ok(None));
    }
    let ending = session.end();
    // A file that shrinks is padded with zeros, but one that grows is only cut short.
    let grew = ending.status == Some(1)
        && ending.complaints.contains("changed as we read it")
        && !ending.complaints.contains("shrank");
    if ending.status != Some(0) && !grew {
        return Err(explain(remote, &ending));
    }
    unpacked?;
    if let Some(name) = names.iter().find(|name| !draft.has(name)) {
        let name = printable(name);
        return Err(Error::Unusable(format!("`{name}` did not arrive; sync again")));
    }
    let message = "files were still being written; sync again when the run has ended";
    Ok(grew.then(|| Warning::new(WarningKind::StillWritten, message)))
}
