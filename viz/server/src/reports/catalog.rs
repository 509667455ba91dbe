//! The list of reports: those at the server's paths, and those in the store.

use std::cmp::Reverse;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use itertools::Itertools;
use ttl_analysis::Run;
use ttl_analysis::find::distinct_names;
use ttl_store::{Entry, Limits, Store};

use self::watch::Watch;
use super::hosting::Tenant;
use super::selection::{WITHIN, Within};
use super::shelf::Shelf;
use super::source::{first_view, newest_run};
use super::{Report, Selection, Source, lock};
use crate::failure::{Answer, Failure};

mod watch;

/// This stands between the ids of reports that are viewed as one.
pub(crate) const JOINER: &str = "~";
/// This many of the reports last used stay in memory. The others go once they have been idle.
const KEPT_LOADED: usize = 3;
const IDLE: Duration = Duration::from_secs(60);

pub struct Catalog {
    sources: Vec<Source>,
    store: Answer<Store>,
    tenant: Option<Tenant>,
    shelves: Mutex<Shelves>,
    pub(super) watch: Watch,
}

#[derive(Default)]
struct Shelves {
    /// One for each source, with why its last search failed or fell short.
    opened: Vec<Shelf<Option<String>>>,
    /// The oldest first.
    stored: Vec<Shelf<Entry>>,
    unreadable: Vec<Failure>,
}

/// The catalog at one moment.
pub(crate) struct Snapshot {
    pub reports: Vec<Arc<Report>>,
    /// Each with the ids of its newest run, if it has one.
    pub entries: Vec<(Entry, Option<String>)>,
    pub default: Option<String>,
    pub problems: Vec<String>,
}

fn joined(view: &[Arc<Report>]) -> Option<String> {
    (!view.is_empty()).then(|| view.iter().map(|report| &report.id).join(JOINER))
}

impl Catalog {
    /// Searches the sources. A path with no report is an error, but an unusable store is not.
    pub fn new(sources: Vec<Source>, store: ttl_store::Result<Store>) -> Answer<Self> {
        let mut shelves = Shelves::default();
        for source in &sources {
            let (reports, shortfall) = source.scan()?;
            let reports = reports.into_iter().map(Arc::new).collect();
            shelves.opened.push(Shelf { origin: shortfall, reports });
        }
        shelves.assign_names();
        let store = store.map_err(Failure::from);
        Ok(Self {
            sources,
            store,
            tenant: None,
            shelves: Mutex::new(shelves),
            watch: Watch::default(),
        })
    }

    pub(super) fn of_tenant(tenant: Tenant) -> Self {
        let store = Ok(tenant.store.of(tenant.owner));
        Self {
            sources: Vec::new(),
            store,
            tenant: Some(tenant),
            shelves: Mutex::default(),
            watch: Watch::default(),
        }
    }

    pub(crate) fn tenant(&self) -> Option<&Tenant> {
        self.tenant.as_ref()
    }

    /// What one upload may bring.
    pub(crate) fn limits(&self) -> Limits {
        self.tenant().map_or(Limits::USUAL, |tenant| tenant.store.quotas.limits())
    }

    pub(crate) fn delete(&self, copy: &str) -> Answer<()> {
        Ok(match self.tenant() {
            Some(tenant) => tenant.store.delete(tenant.owner, copy),
            None => self.store()?.delete(copy),
        }?)
    }

    /// For each source, the reports of its newest run, and how many others it has.
    pub fn newest_runs(&self) -> Vec<(&Source, Vec<Arc<Report>>, usize)> {
        let shelves = lock(&self.shelves);
        let describe = |(source, shelf): (_, &Shelf<_>)| {
            let run = newest_run(&shelf.reports);
            let others = shelf.reports.len() - run.len();
            (source, run, others)
        };
        self.sources.iter().zip(&shelves.opened).map(describe).collect()
    }

    pub(crate) fn store(&self) -> Answer<&Store> {
        self.store.as_ref().map_err(Failure::clone)
    }

    /// Why the store cannot be used, if that is so.
    pub fn store_problem(&self) -> Option<Failure> {
        self.store().and_then(|store| Ok(store.entries()?)).err()
    }

    /// With whatever this or any other process has done to the store.
    fn current(&self, stale: &[&str]) -> MutexGuard<'_, Shelves> {
        if let Some(tenant) = self.tenant() {
            tenant.store.expire(tenant.owner);
        }
        let mut shelves = lock(&self.shelves);
        if let Ok(store) = self.store() {
            shelves.follow(store, stale);
        }
        shelves
    }

    fn default_ids(&self, shelves: &Shelves) -> Option<String> {
        let reports = shelves.opened.iter().map(|shelf| &shelf.reports[..]);
        joined(&first_view(self.sources.iter().zip(reports)))
    }

    pub(crate) fn snapshot(&self) -> Snapshot {
        let is_outdated = |report: &Arc<Report>| {
            lock(&report.used).is_some() && report.run.is_outdated() && !report.files().is_taken()
        };
        if lock(&self.shelves).all().any(is_outdated) {
            self.refresh("");
        }
        let shelves = self.current(&[]);
        let empty = shelves.stored.iter().filter(|shelf| shelf.reports.is_empty());
        let empty = empty.map(|shelf| {
            format!("the stored files of {} are gone; delete it, or sync again", shelf.origin.name)
        });
        let failed = shelves.opened.iter().flat_map(|shelf| shelf.origin.clone());
        let failed = failed.chain(shelves.unreadable.iter().map(Failure::to_string));
        let entry =
            |shelf: &Shelf<Entry>| (shelf.origin.clone(), joined(&newest_run(&shelf.reports)));
        Snapshot {
            reports: shelves.all().cloned().collect(),
            entries: shelves.stored.iter().map(entry).collect(),
            default: self.default_ids(&shelves),
            problems: failed.chain(empty).collect(),
        }
    }

    /// Searches the sources again, and forgets what was read of the reports that `ids` names.
    pub(crate) fn refresh(&self, ids: &str) {
        let stale = Vec::from_iter(ids.split(JOINER).filter_map(|id| id.split(WITHIN).next()));
        let found = Vec::from_iter(self.sources.iter().map(Source::scan));
        let mut shelves = self.current(&stale);
        for (shelf, found) in shelves.opened.iter_mut().zip(found) {
            let (reports, problem) =
                found.unwrap_or_else(|why| (Vec::new(), Some(why.to_string())));
            shelf.origin = problem;
            shelf.restock(reports, &stale);
        }
        shelves.assign_names();
    }

    /// `ids` names one report, or several, of which the first with a part provides it. Where a
    /// new run has written over one of them, the new one is taken.
    pub(crate) fn select(
        self: &Arc<Self>,
        ids: Option<&str>,
        rank: Option<u64>,
    ) -> Answer<Selection> {
        if let Some((ids, within)) = ids.and_then(|ids| ids.split_once(WITHIN)) {
            let unknown = |_| Failure::not_found(format!("{within} is no candidate's number"));
            return self.select(Some(ids), rank)?.with_candidate(within.parse().map_err(unknown)?);
        }
        // A folder is empty for a moment between two runs, and then its id is unknown.
        let known = self.select_known(ids, rank).ok().filter(|found| !found.is_outdated());
        known.map(Ok).unwrap_or_else(|| {
            self.refresh("");
            self.select_known(ids, rank)
        })
    }

    /// The ids of the newest run in a stored copy.
    pub(crate) fn newest_of(&self, copy: &str) -> Option<String> {
        let shelves = self.current(&[]);
        joined(&newest_run(&shelves.stored.iter().find(|shelf| shelf.origin.id == copy)?.reports))
    }

    /// What a request means if it names no report. For a visitor, that is their last upload.
    fn unnamed_ids(&self) -> Option<String> {
        match self.tenant {
            Some(_) => joined(&newest_run(&self.current(&[]).stored.last()?.reports)),
            None => self.default_ids(&lock(&self.shelves)),
        }
    }

    fn own(&self, id: &str) -> Option<Arc<Report>> {
        let by_path = lock(&self.shelves).find(id).filter(|it| it.entry.is_none()).cloned();
        by_path.or_else(|| self.current(&[]).find(id).cloned())
    }

    /// Any visitor's report, for one who knows its whole id.
    pub(crate) fn linked(&self, id: &str) -> Option<Arc<Report>> {
        self.tenant()?.keeper_of(id)?.own(id)
    }

    fn select_known(self: &Arc<Self>, ids: Option<&str>, rank: Option<u64>) -> Answer<Selection> {
        let ids = ids.map(str::to_owned).or_else(|| self.unnamed_ids());
        let ids = ids.ok_or_else(|| Failure::not_found("no report is open"))?;
        let find = |id: &str| {
            let report = if self.tenant.is_some() { self.linked(id) } else { self.own(id) };
            let report = report.ok_or_else(|| {
                Failure::not_found(format!("no report with the id {id} is open; choose another"))
            })?;
            *lock(&report.used) = Some(Instant::now());
            Ok(report)
        };
        let found: Vec<_> = ids.split(JOINER).unique().map(find).collect::<Answer<_>>()?;
        let reports = Vec::from_iter(found.into_iter().unique_by(|report| report.serial));
        let runs = Vec::from_iter(reports.iter().map(|report| &*report.run));
        let key = (reports.iter().map(|report| report.serial).collect(), rank);
        let run = match (&reports[..], rank) {
            ([only], None) => only.run.clone(),
            _ => reports[0].views.get(key, || Ok(Run::combined(&runs, rank)))?,
        };
        Ok(Selection { catalog: self.clone(), reports, within: Within::Whole, run })
    }

    /// Frees the memory of reports that nobody is looking at. They are read again when asked for.
    pub(crate) fn unload_idle(catalogs: &[Arc<Self>], now: Instant) {
        let uses = |catalog: &Arc<Self>| {
            Vec::from_iter(lock(&catalog.shelves).all().filter_map(|report| *lock(&report.used)))
        };
        let mut latest = catalogs.iter().flat_map(uses).sorted_by_key(|&used| Reverse(used));
        let Some(last_unkept) = latest.nth(KEPT_LOADED) else { return };
        let is_idle = |used: Instant| used <= last_unkept && now.duration_since(used) >= IDLE;
        for catalog in catalogs {
            let Shelves { opened, stored, .. } = &mut *lock(&catalog.shelves);
            let all = opened.iter_mut().flat_map(|shelf| &mut shelf.reports);
            for report in all.chain(stored.iter_mut().flat_map(|shelf| &mut shelf.reports)) {
                // A request that is still at work holds a reference.
                let is_free =
                    lock(&report.used).is_some_and(is_idle) && Arc::strong_count(report) == 1;
                if is_free && !report.run.is_outdated() {
                    *report = Arc::new(report.unloaded());
                }
            }
        }
    }
}

impl Shelves {
    /// Two sources may reach one report.
    fn all(&self) -> impl Iterator<Item = &Arc<Report>> {
        let opened = self.opened.iter().flat_map(|shelf| &shelf.reports);
        let stored = self.stored.iter().rev().flat_map(|shelf| &shelf.reports);
        opened.chain(stored).unique_by(|&report| &report.id)
    }

    fn find(&self, id: &str) -> Option<&Arc<Report>> {
        let own = self.all().find(|report| report.id == id);
        own.or_else(|| self.all().find(|report| report.answers_to(id)))
    }

    fn follow(&mut self, store: &Store, stale: &[&str]) {
        let mut earlier = std::mem::take(&mut self.stored);
        self.unreadable.clear();
        for entry in store.entries().unwrap_or_default() {
            match entry {
                Ok(entry) => {
                    let known = earlier.iter().position(|shelf| shelf.origin.id == entry.id);
                    let known = known.map(|at| earlier.swap_remove(at));
                    let is_current = known.as_ref().is_some_and(|shelf| {
                        let is_stale = |report: &Arc<Report>| stale.contains(&&*report.id);
                        shelf.origin.copy == entry.copy && !shelf.reports.iter().any(is_stale)
                    });
                    let reports = known.map(|shelf| shelf.reports).unwrap_or_default();
                    let mut shelf = Shelf { origin: entry, reports };
                    if !is_current {
                        shelf.scan(store, stale);
                    }
                    self.stored.push(shelf);
                }
                Err(error) => self.unreadable.push(error.into()),
            }
        }
        self.assign_names();
    }

    /// Of two reports that want one name, the older keeps it.
    fn assign_names(&self) {
        let opened = self.all().filter(|report| report.entry.is_none());
        let opened = opened.map(|report| (report, report.names.clone()));
        let stored = (self.stored.iter())
            .flat_map(|shelf| shelf.reports.iter().map(|report| (report, shelf.names(report))));
        let (reports, wishes): (Vec<_>, Vec<_>) = opened.chain(stored).unzip();
        for (report, name) in reports.into_iter().zip(distinct_names(&wishes)) {
            *lock(&report.name) = name;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn idle_reports_leave_memory_but_for_the_three_last_used() {
        let folder = tempfile::tempdir().unwrap();
        for run in 0..5 {
            std::fs::write(
                folder.path().join(format!("ops_perf_results_{run}.csv")),
                "OP CODE,DEVICE KERNEL DURATION [ns]\nAdd,5\n",
            )
            .unwrap();
        }
        let sources = vec![Source::Path(folder.path().to_owned())];
        let catalog =
            Arc::new(Catalog::new(sources, Err(ttl_store::Error::Absent("none".into()))).unwrap());
        let ids = Vec::from_iter(catalog.snapshot().reports.iter().map(|report| report.id.clone()));
        let held = Vec::from_iter(ids.iter().map(|id| {
            std::thread::sleep(Duration::from_millis(1));
            let selection = catalog.select(Some(id), None).unwrap();
            Arc::downgrade(&selection.ops().unwrap())
        }));
        let loaded = || Vec::from_iter(held.iter().map(|value| value.strong_count()));
        Catalog::unload_idle(std::slice::from_ref(&catalog), Instant::now());
        assert_eq!(loaded(), [1; 5]);
        Catalog::unload_idle(std::slice::from_ref(&catalog), Instant::now() + IDLE);
        assert_eq!(loaded(), [0, 0, 1, 1, 1]);
        let again = catalog.select(Some(&ids[0]), None).unwrap();
        assert_eq!(again.ops().unwrap().rows.len(), 1);
    }
}
