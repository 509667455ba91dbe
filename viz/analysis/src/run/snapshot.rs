//! A run as it was at one moment, for a reader that outlives the next run in the same folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::{Memo, OpsScope, Run, launched_nothing, stamp};
use crate::find::{self, Files, LogFiles, Part};
use crate::warning::{Warning, WarningKind};
use crate::{Error, Result};

/// The parts that questions are asked of, in the order in which comparisons prefer them.
const PARTS: [Part; 3] = [Part::Ops, Part::Logs, Part::Memory];
/// A larger device log of a card is read only when a question needs it.
pub(super) const SMALL_LOG: u64 = 16 << 20;

#[derive(Default, PartialEq)]
struct Stamps(Vec<(PathBuf, Option<(u64, SystemTime)>)>);

impl Stamps {
    fn of(files: &Files) -> Self {
        Self(files.telling().into_iter().map(|file| (file.clone(), stamp(&file))).collect())
    }

    fn still_hold(&self) -> bool {
        self.0.iter().all(|(file, then)| stamp(file) == *then)
    }
}

/// It reads at once what two runs are compared by, so that it can be held against its successor.
/// Everything else is read from the files, which is safe only while it [is current](Self::is_current).
pub struct Snapshot {
    run: Arc<Run>,
    ranks: Memo<u64, Run>,
    stamps: Stamps,
    /// If its own files are a copy, these stand for the logs folder that the next run would write
    /// to.
    live_logs: Stamps,
    held: Vec<Part>,
    pub written: Option<SystemTime>,
    /// The parts that are there but cannot be read, each with the reason.
    pub faults: Vec<(Part, String)>,
    /// How the run was chosen among others.
    pub warnings: Vec<Warning>,
}

impl Snapshot {
    /// Takes the newest run at `path`, with the memory report at `memory` in place of its own.
    pub fn take(path: &Path, memory: Option<&Path>) -> Result<Self> {
        let last_logs = path.is_dir().then(|| find::newest(Part::Logs, path).ok()).flatten();
        let live_logs = last_logs.as_ref().map(Stamps::of).unwrap_or_default();
        let (mut files, mut warnings) = newest_run(path, last_logs)?;
        if let Some(memory) = memory {
            let mut report = find::newest(Part::Memory, memory)?;
            warnings.extend(report.notes_on(Part::Memory));
            files.database = report.database.take();
        }
        let stamps = Stamps::of(&files);
        let (written, run) = (files.modified(), Arc::new(Run::new(files)));
        let (mut held, mut faults) = (Vec::new(), Vec::new());
        for part in PARTS.into_iter().filter(|&part| run.has(part)) {
            match run.hold(part) {
                Ok(is_held) => held.extend(is_held.then_some(part)),
                Err(error) => faults.push((part, error.to_string())),
            }
        }
        // A part that failed would be tried again by any join, and then be another run's.
        held.retain(|_| faults.is_empty());
        let ranks = Memo::default();
        let taken = Self { run, ranks, stamps, live_logs, held, written, faults, warnings };
        if !taken.is_current() {
            let path = path.display();
            let message = format!("a run is writing to {path}; let it finish, and try again");
            return Err(Error::Absent(message));
        }
        match taken.faults.first().filter(|_| taken.parts().next().is_none()) {
            Some((_, why)) => Err(Error::Absent(why.clone())),
            None => Ok(taken),
        }
    }

    pub fn run(&self) -> Arc<Run> {
        self.run.clone()
    }

    /// The same run as another of its hosts saw it, which is read from the files.
    pub fn at_rank(&self, rank: u64) -> Result<Arc<Run>> {
        self.ranks.get(rank, || Ok(Run::combined(&[&self.run], Some(rank))))
    }

    /// Those of the ops CSV, the logs and the memory report that it has and can read.
    pub fn parts(&self) -> impl Iterator<Item = Part> {
        let is_sound = |part| self.faults.iter().all(|fault| fault.0 != part);
        PARTS.into_iter().filter(move |&part| self.run.has(part) && is_sound(part))
    }

    /// False once one of its files has been changed or removed.
    pub fn is_current(&self) -> bool {
        self.stamps.still_hold()
    }

    /// False also once a later run has written its logs there, and left this one's report alone.
    pub fn is_latest(&self) -> bool {
        self.is_current() && self.live_logs.still_hold()
    }

    /// Whether a part can be compared without the files. The ops and the totals of memory can then
    /// be asked for too.
    pub fn holds(&self, part: Part) -> bool {
        self.held.contains(&part)
    }

    /// Whether its logs are known to have no figures by source line.
    pub fn lacks_lines(&self) -> bool {
        self.holds(Part::Logs) && self.run.kernels_to_compare().is_ok_and(|side| !side.has_lines())
    }

    pub fn is_same_run(&self, other: &Self) -> bool {
        !self.stamps.0.is_empty() && self.stamps == other.stamps
    }

    /// What both can be compared by, the most telling first: lines if both runs are `ttlc`'s.
    pub fn parts_in_common(&self, other: &Self) -> Vec<Part> {
        let mut parts = Vec::from_iter(self.parts().filter(|&p| other.parts().any(|q| p == q)));
        let by_line = [self, other].iter().all(|side| side.run.is_of_ttlc());
        parts.sort_by_key(|&part| !(by_line && part == Part::Logs));
        parts
    }
}

impl Run {
    pub(super) fn is_of_ttlc(&self) -> bool {
        self.files.logs.as_ref().is_some_and(|logs| logs.launches.is_some())
    }

    /// Reads a part, and says whether a comparison of it needs no more from the files.
    pub(super) fn hold(&self, part: Part) -> Result<bool> {
        match part {
            Part::Ops => self.explore_ops(&OpsScope::default()).map(|_| true),
            Part::Memory => self.memory().map(|_| true),
            _ => {
                self.logs()?;
                let mut files = self.files.logs.iter().flat_map(LogFiles::telling);
                let is_small = files.all(|file| stamp(file).is_some_and(|it| it.0 <= SMALL_LOG));
                // Logs with nothing to compare may still have zones.
                Ok((is_small || self.is_of_ttlc()) && self.kernels_to_compare().is_ok())
            }
        }
    }
}

/// Fails if the last run there launched nothing, since its predecessor would pass for it.
fn newest_run(path: &Path, last_logs: Option<Files>) -> Result<(Files, Vec<Warning>)> {
    let runs = find::Search::at(path)?.of_programs(path)?;
    let chosen = find::newest_sitting(&Vec::from_iter(&runs));
    let files = Files::combined(chosen.iter().map(|&at| &runs[at]));
    let mut warnings = Vec::new();
    if let Some(last) = last_logs {
        let is_later = |logs: &&LogFiles| {
            logs.claim.as_deref().and_then(stamp).map(|(_, time)| time) >= files.modified()
        };
        if let Some(logs) = last.logs.as_ref().filter(|logs| logs.is_superseded()).filter(is_later)
        {
            return Err(launched_nothing(logs));
        }
        warnings = last.notes_on(Part::Logs);
        warnings.retain(|warning| warning.kind == WarningKind::EarlierRun);
    }
    if let Some(other) = (0..runs.len()).find(|at| !chosen.contains(at)) {
        let (newest, other) = (files.path.display(), runs[other].path.display());
        let message = format!(
            "reading only {newest}, the newest run here; pass --path for another, such as {other}"
        );
        warnings.push(Warning::new(WarningKind::SeveralRuns, message));
    }
    Ok((files, warnings))
}
