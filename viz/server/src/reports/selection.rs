//! The reports that one request is about, viewed as one run.

use std::ops::Deref;
use std::sync::Arc;

use itertools::Itertools;
use ttl_analysis::warning::{Warning, WarningKind};
use ttl_analysis::{Part, Run};

use super::{Catalog, Report};
use crate::failure::{Answer, Failure};

/// This stands between a report's id and that of a run within it.
pub(super) const WITHIN: char = '.';
const REPLACED: &str = "replaced";

/// Which run of a report is meant, the earliest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Within {
    /// The one that it has written over, which can only be compared with.
    Replaced,
    Whole,
    Candidate(usize),
}

impl Within {
    pub fn id_in(self, report: &Report) -> String {
        match self {
            Self::Replaced => format!("{}{WITHIN}{REPLACED}", report.id),
            Self::Whole => report.id.clone(),
            Self::Candidate(id) => format!("{}{WITHIN}{id}", report.id),
        }
    }

    pub fn name_in(self, report: &Report) -> String {
        let name = report.name();
        match self {
            Self::Replaced => format!("{name} (previous run)"),
            Self::Whole => name,
            Self::Candidate(id) => {
                let title = report.run.tuning().and_then(|it| Ok(it.title_of(it.candidate(id)?)));
                format!("{name} {}", title.unwrap_or_default())
            }
        }
    }
}

#[derive(Clone)]
pub(crate) struct Selection {
    pub catalog: Arc<Catalog>,
    /// Never empty.
    pub reports: Vec<Arc<Report>>,
    pub(super) within: Within,
    pub(super) run: Arc<Run>,
}

impl Deref for Selection {
    type Target = Run;

    fn deref(&self) -> &Run {
        &self.run
    }
}

impl Selection {
    /// Another of the open reports, to compare with.
    pub fn other(&self, ids: &str) -> Answer<Self> {
        let Some((ids, REPLACED)) = ids.split_once(WITHIN) else {
            return self.catalog.select(Some(ids), None);
        };
        let successor = self.catalog.select(Some(ids), None)?;
        let run = self.catalog.watch.history.run_before(&successor.reports[0]);
        let run = run.ok_or_else(|| Failure::not_found("the previous run is no longer kept"))?;
        Ok(Self { within: Within::Replaced, run, ..successor })
    }

    /// A candidate of the selected tuner's result.
    pub fn with_candidate(&self, id: usize) -> Answer<Self> {
        let run = self.reports[0].run.candidate(id)?;
        Ok(Self { within: Within::Candidate(id), run, ..self.clone() })
    }

    /// A candidate that skips work looks like a gain, unless this stands beside its figures.
    pub fn rejection(&self) -> Option<Warning> {
        let Within::Candidate(id) = self.within else { return None };
        let why = self.tuning().ok()?.candidate(id).ok()?.rejected.clone()?;
        Some(Warning::new(WarningKind::FailedRun, format!("#{id} is rejected: {why}")))
    }

    /// False for a run that has been written over. See [`ttl_analysis::run::Remains`].
    pub fn has_files(&self) -> bool {
        self.within != Within::Replaced
    }

    /// The report that provides a part.
    pub(super) fn owner_of(&self, part: Part) -> &Arc<Report> {
        self.reports.iter().find(|report| report.run.has(part)).unwrap_or(&self.reports[0])
    }

    pub fn id_of(&self, part: Part) -> String {
        self.within.id_in(self.owner_of(part))
    }

    pub fn name_of(&self, part: Part) -> String {
        self.within.name_in(self.owner_of(part))
    }

    /// It changes when a page's earlier answers no longer hold.
    pub fn revisions(&self) -> String {
        self.reports.iter().map(|report| format!("{}:{}", report.id, report.revision)).join(",")
    }
}
