//! The reports that one request is about, viewed as one run.

use std::ops::Deref;
use std::sync::Arc;

use itertools::Itertools;
use ttl_analysis::Run;

use super::{Catalog, Report};
use crate::failure::Answer;

#[derive(Clone)]
pub(crate) struct Selection {
    pub(super) catalog: Arc<Catalog>,
    /// Never empty.
    pub(super) reports: Vec<Arc<Report>>,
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
        self.reports.iter().map(|report| format!("{}:{}", report.id, report.revision)).join(",")
    }

    pub fn name(&self) -> String {
        self.reports.iter().map(|report| report.name()).join(" + ")
    }
}
