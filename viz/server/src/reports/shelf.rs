//! The reports of one path or one stored copy, from one search to the next.

use std::sync::Arc;

use ttl_analysis::find::{Files, Search, run_names};
use ttl_store::{Entry, Store};

use super::Report;

pub(super) struct Shelf<T> {
    pub origin: T,
    /// The newest first.
    pub reports: Vec<Arc<Report>>,
}

impl<T> Shelf<T> {
    /// Takes the result of a new search. A run keeps its id even if its path has changed, as when
    /// a second run appears beside it. If it is unchanged and not `stale`, it stays in memory too.
    pub fn restock(&mut self, mut found: Vec<Report>, stale: &[&str]) {
        for old in &self.reports {
            if found.iter().any(|new| new.answers_to(&old.id)) {
                continue;
            }
            let is_heir = |new: &&mut Report| {
                old.roots.first().is_some_and(|root| new.roots.contains(root))
                    && !self.reports.iter().any(|other| other.id == new.id)
            };
            if let Some(heir) = found.iter_mut().find(is_heir) {
                heir.id.clone_from(&old.id);
            }
        }
        let kept = |mut new: Report| {
            if let Some(old) = self.reports.iter().find(|old| old.id == new.id)
                && (old.files(), old.modified) == (new.files(), new.modified)
                && !old.run.is_outdated()
                && !stale.contains(&&*new.id)
            {
                return old.clone();
            }
            let mut earlier = self.reports.iter().filter(|old| new.answers_to(&old.id));
            new.is_replacement =
                earlier.any(|old| old.run.is_outdated() && new.modified > old.modified);
            Arc::new(new)
        };
        self.reports = found.into_iter().map(kept).collect();
    }
}

impl Shelf<Entry> {
    pub fn scan(&mut self, store: &Store, stale: &[&str]) {
        let (entry, root) = (&self.origin, store.files_of(&self.origin));
        let runs = Search::in_copy(&root).runs;
        let is_alone = runs.len() == 1;
        let written = root.metadata().and_then(|folder| folder.modified()).ok();
        let uploaded = entry.remote.is_none().then_some((entry.saved, written));
        let report = |run: Files| {
            let within = run.path.strip_prefix(&root).unwrap_or(&run.path);
            let id = if is_alone { entry.id.clone() } else { entry.id_of_report(within) };
            let (names, entry) = (run_names(within, true), Some(entry.id.clone()));
            Report { uploaded, ..Report::new(id, names, run.clone(), &root, entry) }
        };
        let found = runs.into_iter().map(report).collect();
        self.restock(found, stale);
    }

    /// The names that one of its reports may take.
    pub fn names(&self, report: &Report) -> Vec<String> {
        let name = &self.origin.name;
        match self.reports.len() {
            1 => vec![name.clone()],
            _ => report.names.iter().map(|own| format!("{name}/{own}")).collect(),
        }
    }
}
