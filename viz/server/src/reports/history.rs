//! The runs that new ones have written over, kept in memory so that the two can be compared.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use ttl_analysis::Run;
use ttl_analysis::run::Remains;

use super::{Report, lock};

/// So many reports are kept, those last noted.
const KEPT: usize = 4;

#[derive(Default)]
pub(super) struct History(Mutex<VecDeque<Kept>>);

struct Kept {
    id: String,
    /// That of the report when it was last noted.
    revision: u64,
    latest: Option<Remains>,
    earlier: Option<Arc<Run>>,
}

impl Kept {
    fn run_before(&self, report: &Report) -> Option<Arc<Run>> {
        let replaced = self.latest.as_ref().filter(|latest| latest.is_replaced_by(&report.run));
        replaced.map(|latest| latest.run.clone()).or_else(|| self.earlier.clone())
    }
}

/// Where a source that the report has taken in is kept.
fn taken_in(all: &VecDeque<Kept>, report: &Report) -> Option<usize> {
    all.iter().position(|kept| report.other_ids.contains(&kept.id))
}

/// What was kept of such a source is the later, and so comes first.
fn position(all: &VecDeque<Kept>, report: &Report) -> Option<usize> {
    taken_in(all, report).or_else(|| all.iter().position(|kept| kept.id == report.id))
}

impl History {
    /// Whether the report has taken in a source of which a run is kept.
    pub fn passes_to(&self, report: &Report) -> bool {
        taken_in(&lock(&self.0), report).is_some()
    }

    /// Reads what a report is compared by, while its files are still there.
    pub fn note(&self, report: &Report) {
        let is_noted = |kept: &Kept| kept.id == report.id && kept.revision == report.revision;
        // A part of a run would pass for the run before the whole of it.
        if lock(&self.0).iter().any(is_noted) || report.files().is_taken() {
            return;
        }
        let remains = report.run.remains();
        let mut all = lock(&self.0);
        let known = position(&all, report).and_then(|at| all.remove(at));
        all.retain(|kept| kept.id != report.id);
        all.push_front(Kept {
            id: report.id.clone(),
            revision: report.revision,
            earlier: known.as_ref().and_then(|known| known.run_before(report)),
            latest: remains.or(known.and_then(|known| known.latest)),
        });
        all.truncate(KEPT);
    }

    /// The run that this report has replaced.
    pub fn run_before(&self, report: &Report) -> Option<Arc<Run>> {
        let all = lock(&self.0);
        all[position(&all, report)?].run_before(report)
    }
}
