//! Looks for new runs at the server's paths, for as long as a page asks.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::{Catalog, JOINER};
use crate::reports::history::History;
use crate::reports::{Report, Source, lock};

const SHORTEST_PAUSE: Duration = Duration::from_millis(500);
/// A pause is so many times as long as the search before it, so that a large tree costs little.
const PAUSE_FACTOR: u32 = 20;

#[derive(Default)]
pub(in crate::reports) struct Watch {
    pub history: History,
    /// When the sources may next be searched.
    next_look: Mutex<Option<Instant>>,
}

impl Catalog {
    pub(in crate::reports) fn sources(&self) -> &[Source] {
        &self.sources
    }

    /// The position of each report's path, from 1. The user gave no order to tt-metal's home and
    /// the folder that its profiler was moved to, so those are one.
    pub(in crate::reports) fn paths_by_id(&self) -> HashMap<String, usize> {
        let (mut paths, mut position) = (HashMap::new(), 0);
        for (source, shelf) in self.sources.iter().zip(&lock(&self.shelves).opened) {
            position += usize::from(position == 0 || !matches!(source, Source::Home(_)));
            for report in &shelf.reports {
                paths.entry(report.id.clone()).or_insert(position);
            }
        }
        paths
    }

    /// Takes in the runs that have ended since, and keeps what the next may write over. `ids` are
    /// those on the page. The answer changes whenever the reports at the paths do.
    pub(crate) fn watch(&self, ids: &str) -> String {
        self.look_again();
        let shelves = lock(&self.shelves);
        let all = || shelves.opened.iter().flat_map(|shelf| &shelf.reports);
        let state = format!("{}:{:?}", all().count(), all().map(|report| report.revision).max());
        let shown = all().filter(|report| ids.split(JOINER).any(|id| id == report.id));
        let history = &self.watch.history;
        let live = all().filter(|it| it.files().is_reused() || history.passes_to(it)).take(2);
        let to_keep = Vec::from_iter(shown.chain(live).cloned());
        drop(shelves);
        to_keep.iter().for_each(|report| history.note(report));
        state
    }

    fn look_again(&self) {
        // Another page's search serves this one too.
        let Ok(mut next) = self.watch.next_look.try_lock() else { return };
        let began = Instant::now();
        if next.is_some_and(|next| began < next) {
            return;
        }
        for (at, source) in self.sources.iter().enumerate() {
            let Ok((found, shortfall)) = source.scan() else { continue };
            let known = lock(&self.shelves).opened[at].reports.clone();
            if has_settled_change(&known, &found) {
                let mut shelves = lock(&self.shelves);
                shelves.opened[at].origin = shortfall;
                shelves.opened[at].restock(found, &[]);
                shelves.assign_names();
            }
        }
        *next = Some(Instant::now() + SHORTEST_PAUSE.max(PAUSE_FACTOR * began.elapsed()));
    }
}

/// A run that is still being written would be shown in pieces.
fn has_settled_change(known: &[Arc<Report>], found: &[Report]) -> bool {
    let mut gone: HashMap<_, _> = known.iter().map(|old| (&old.files().path, &**old)).collect();
    let mut changed = Vec::from_iter(found.iter().filter(|new| {
        let old = gone.remove(&new.files().path);
        old.is_none_or(|old| old.files() != new.files() || old.modified != new.modified)
    }));
    changed.extend(gone.into_values());
    !changed.is_empty() && !changed.iter().any(|report| report.files().is_unsettled())
}
