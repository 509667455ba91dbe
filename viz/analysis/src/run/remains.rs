//! What is kept of a run in memory, so that it can be compared with the one that writes over it.

use std::sync::Arc;
use std::time::SystemTime;

use super::snapshot::SMALL_LOG;
use super::{Run, stamp};
use crate::find::{Files, Part};

pub struct Remains {
    /// It answers only [`Run::diff_kernels`], [`Run::compare_ops`] and [`Run::kinship`]. Any other
    /// question would read the next run's files.
    pub run: Arc<Run>,
    written: Option<SystemTime>,
    beginning: Vec<u8>,
}

impl Run {
    /// Reads what two runs are compared by. `None` if that is too much, or cannot be read.
    pub fn remains(&self) -> Option<Remains> {
        let (written, beginning) = (self.files.modified(), self.files.beginning());
        let has_logs = self.hold(Part::Logs).unwrap_or(false) && self.outline_of_logs().is_ok();
        let csvs = &self.files.ops_csvs;
        let has_ops = csvs.iter().all(|file| stamp(file).is_some_and(|it| it.0 <= SMALL_LOG))
            && self.ops().is_ok();
        let files = Files {
            path: self.files.path.clone(),
            logs: self.files.logs.clone().filter(|_| has_logs),
            ops_csvs: if has_ops { csvs.clone() } else { Vec::new() },
            ..Files::default()
        };
        let (stamps, logs, ops) = (self.stamps.clone(), self.logs.clone(), self.ops.clone());
        let run = Arc::new(Self { files, stamps, logs, ops, ..Self::default() });
        ((has_logs || has_ops) && !self.is_outdated()).then_some(Remains {
            run,
            written,
            beginning,
        })
    }
}

impl Remains {
    /// False if `later` is the same run, which has only gone on.
    pub fn is_replaced_by(&self, later: &Run) -> bool {
        // A run that has a lasting copy is not written over, and only gives up its place.
        (self.run.is_outdated() || later.files.path != self.run.files.path)
            && later.files.modified() > self.written
            && !later.files.beginning().starts_with(&self.beginning)
    }
}
