//! The list of open reports.

use std::sync::{Arc, Mutex};

use super::cache::lock;
use super::{Report, Selection};
use crate::failure::{Answer, Failure};

/// Between the ids of reports that are viewed as one.
const JOINER: &str = "~";

pub struct Catalog {
    reports: Mutex<Vec<Arc<Report>>>,
    /// What a tab shows until it chooses.
    default: Option<String>,
}

impl Catalog {
    /// The default view is the first report, with each later one whose parts it lacks.
    pub fn new(reports: Vec<Report>) -> Self {
        let mut joined: Vec<&Report> = Vec::new();
        for report in &reports {
            let has = |kind| joined.iter().any(|other| other.parts.contains_key(kind));
            if !report.parts.keys().any(has) {
                joined.push(report);
            }
        }
        let ids = Vec::from_iter(joined.iter().map(|report| &*report.id));
        let default = (!ids.is_empty()).then(|| ids.join(JOINER));
        Self { reports: Mutex::new(reports.into_iter().map(Arc::new).collect()), default }
    }

    pub(crate) fn all(&self) -> Vec<Arc<Report>> {
        lock(&self.reports).clone()
    }

    pub(crate) fn default_ids(&self) -> Option<&str> {
        self.default.as_deref()
    }

    /// `ids` names one report, or several, of which the first with a kind of part provides it.
    pub(crate) fn select(
        self: &Arc<Self>,
        ids: Option<&str>,
        rank: Option<u64>,
    ) -> Answer<Selection> {
        let ids = ids.or(self.default_ids());
        let ids = ids.ok_or_else(|| Failure::not_found("no report is open"))?;
        let all = self.all();
        let find = |id: &str| {
            all.iter().find(|report| report.id == id).cloned().ok_or_else(|| {
                Failure::not_found(format!("no report with the id {id} is open; choose another"))
            })
        };
        let reports = ids.split(JOINER).map(find).collect::<Answer<_>>()?;
        Ok(Selection { catalog: self.clone(), reports, rank })
    }
}
