//! The reports that one request is about, viewed as one run.

use std::ops::Deref;
use std::sync::Arc;

use ttl_analysis::{Part, Run};

use super::{Catalog, Report};
use crate::failure::{Answer, Failure};

#[derive(Clone)]
pub(crate) struct Selection {
    pub(super) catalog: Arc<Catalog>,
    /// Never empty.
    pub(super) reports: Vec<Arc<Report>>,
    /// The host to show of a memory report that has several.
    pub(super) rank: Option<u64>,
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
        self.catalog.select(Some(ids), None)
    }

    /// It changes when a page's earlier answers no longer hold.
    pub fn revisions(&self) -> String {
        Vec::from_iter(
            self.reports.iter().map(|report| format!("{}:{}", report.id, report.revision)),
        )
        .join(",")
    }

    pub fn name(&self) -> String {
        Vec::from_iter(self.reports.iter().map(|report| report.name())).join(" + ")
    }

    fn owner(&self, kind: Part) -> Answer<&Report> {
        let owner = self.reports.iter().find(|report| report.run.has(kind));
        let lack = || Failure::not_found(format!("{} has no {}", self.name(), kind.title()));
        owner.map(|report| &**report).ok_or_else(lack)
    }

    /// Keeps a value that depends on one part alone, by its type and `key`.
    pub fn keep<T: Send + Sync + 'static>(
        &self,
        kind: Part,
        key: &str,
        make: impl FnOnce() -> Answer<T>,
    ) -> Answer<Arc<T>> {
        let rank = self.rank.filter(|_| kind == Part::Memory);
        self.owner(kind)?.cache.get(&format!("{rank:?} {key}"), make)
    }

    /// Keeps a value that depends on several parts.
    pub fn keep_joint<T: Send + Sync + 'static>(
        &self,
        key: &str,
        make: impl FnOnce() -> Answer<T>,
    ) -> Answer<Arc<T>> {
        self.reports[0].cache.get(&format!("{} {key}", self.identity()), make)
    }

    /// For the key of a value that depends on this selection too. It changes on a refresh.
    pub fn identity(&self) -> String {
        let serials = Vec::from_iter(self.reports.iter().map(|report| report.serial));
        format!("{serials:?} {:?}", self.rank)
    }
}
