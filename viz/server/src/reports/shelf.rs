//! The reports of one path or one stored copy, from one search to the next.

use std::path::Path;
use std::sync::Arc;

use super::Report;
use super::discover::{self, Run};
use super::names::{id_of, run_names};
use crate::store::{Entry, Store};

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
            if found.iter().any(|new| new.id == old.id) {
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
        let kept = |new: Report| {
            let is_same = |old: &&Arc<Report>| old.id == new.id && old.run == new.run;
            let old = self.reports.iter().find(is_same).filter(|_| !stale.contains(&&*new.id));
            old.cloned().unwrap_or_else(|| Arc::new(new))
        };
        self.reports = found.into_iter().map(kept).collect();
    }
}

impl Shelf<Entry> {
    pub fn scan(&mut self, store: &Store, stale: &[&str]) {
        let (entry, root) = (&self.origin, store.files_of(&self.origin));
        let runs = discover::in_copy(&root);
        let is_alone = runs.len() == 1;
        let report = |run: Run| {
            let within = run.path.strip_prefix(&root).unwrap_or(&run.path);
            let id =
                if is_alone { entry.id.clone() } else { id_of(&Path::new(&entry.id).join(within)) };
            Report::new(id, run_names(within, true), run.clone(), &root, Some(entry.id.clone()))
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
