//! The reports that one request is about, and their analyses.

use std::path::Path;
use std::sync::Arc;

use ttl_analysis::kernels::logs::Logs;
use ttl_analysis::memory::MemoryReport;
use ttl_analysis::memory::link::Link;
use ttl_analysis::ops::OpsTable;

use super::{Catalog, Kind, Report};
use crate::failure::{Answer, Failure};

#[derive(Clone)]
pub(crate) struct Selection {
    pub(super) catalog: Arc<Catalog>,
    /// Never empty.
    pub(super) reports: Vec<Arc<Report>>,
    /// The host to show of a memory report that has several.
    pub(super) rank: Option<u64>,
}

impl Selection {
    /// Another of the open reports, to compare with.
    pub fn other(&self, ids: &str) -> Answer<Self> {
        self.catalog.select(Some(ids), None)
    }

    pub fn name(&self) -> String {
        Vec::from_iter(self.reports.iter().map(|report| report.name())).join(" + ")
    }

    pub fn has(&self, kind: Kind) -> bool {
        self.owner(kind).is_ok()
    }

    pub fn path(&self, kind: Kind) -> Answer<&Path> {
        Ok(&self.owner(kind)?.run.parts[&kind])
    }

    fn owner(&self, kind: Kind) -> Answer<&Report> {
        let owner = self.reports.iter().find(|report| report.run.parts.contains_key(&kind));
        let lack = || Failure::not_found(format!("{} has no {}", self.name(), kind.title()));
        owner.map(|report| &**report).ok_or_else(lack)
    }

    /// Keeps a value that depends on one part alone, by its type and `key`.
    pub fn keep<T: Send + Sync + 'static>(
        &self,
        kind: Kind,
        key: &str,
        make: impl FnOnce() -> Answer<T>,
    ) -> Answer<Arc<T>> {
        let rank = self.rank.filter(|_| kind == Kind::Memory);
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

    pub fn memory(&self) -> Answer<Arc<MemoryReport>> {
        let path = self.path(Kind::Memory)?;
        self.keep(Kind::Memory, "", || Ok(MemoryReport::open(path, self.rank)?))
    }

    pub fn ops(&self) -> Answer<Arc<OpsTable>> {
        let path = self.path(Kind::Ops)?;
        self.keep(Kind::Ops, "", || Ok(OpsTable::open(path)?))
    }

    pub fn logs(&self) -> Answer<Arc<Logs>> {
        let path = self.path(Kind::Logs)?;
        self.keep(Kind::Logs, "", || Ok(Logs::open(path)?))
    }

    /// How the memory report's operations match the ops CSV's rows, however poorly.
    pub fn attempted_link(&self) -> Answer<Arc<Link>> {
        self.keep_joint("", || Ok(self.memory()?.link(&*self.ops()?)))
    }

    /// The same, if both are there and seem to be of one run.
    pub fn link(&self) -> Option<Arc<Link>> {
        let has_both = self.has(Kind::Memory) && self.has(Kind::Ops);
        has_both.then(|| self.attempted_link().ok())?.filter(|link| !link.is_doubtful())
    }
}
