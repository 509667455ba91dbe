//! What a run can be compared with, and what it is compared with unless the user chooses.

use std::collections::HashMap;

use serde::Serialize;
use ts_rs::TS;
use ttl_analysis::Part;
use ttl_analysis::run::Kinship;

use super::order::Placed;
use super::selection::Within;
use super::{Selection, Source};

/// Each must be read to be judged, so only so many of the nearest are.
const MOST_JUDGED: usize = 12;
const MOST_CANDIDATES: usize = 1000;
const MOST_LINKED: usize = 50;

#[derive(Serialize, TS)]
pub(crate) struct Partners {
    /// The name of the report that the selection has the part from.
    own: String,
    /// The earliest first, and a tuner's candidates before them.
    choices: Vec<Partner>,
    usual: Option<String>,
    /// The last run of the same program at the same path.
    previous: Option<String>,
}

#[derive(Serialize, TS)]
struct Partner {
    id: String,
    name: String,
    /// False for a run that has been written over, of which only the figures to compare are left.
    has_files: bool,
}

impl Selection {
    /// `linked` are the ids of other visitors' reports, to which this one was given links.
    pub fn partners(&self, part: Part, linked: &[String]) -> Partners {
        let linked = linked.iter().take(MOST_LINKED).filter_map(|id| self.catalog.linked(id));
        let own = self.owner_of(part);
        let listed = self.catalog.snapshot().reports.into_iter();
        let mut all = self.catalog.earliest_first(listed.chain(linked).chain([own.clone()]));
        all.retain(|it| {
            let is_selected = self.reports.iter().any(|report| report.id == it.report.id);
            it.report.id == own.id || (it.report.run.has(part) && !is_selected)
        });
        let replaced = self.catalog.watch.history.run_before(own).filter(|run| run.has(part));
        let replaced = replaced.map(|_| Within::Replaced.id_in(own));
        let (mut choices, in_tuning) = self.other_candidates().unwrap_or_default();
        for Placed { report, .. } in &all {
            choices.extend(match report.id == own.id {
                true => replaced.clone().map(|id| Partner {
                    id,
                    name: Within::Replaced.name_in(own),
                    has_files: false,
                }),
                false => {
                    Some(Partner { id: report.id.clone(), name: report.name(), has_files: true })
                }
            });
        }
        let (usual, previous) = match all.iter().position(|it| it.report.id == own.id) {
            Some(at) if self.within == Within::Whole => self.choose(part, &all, at, replaced),
            _ => (in_tuning, None),
        };
        Partners { own: self.name_of(part), choices, usual, previous }
    }

    /// Those of its tuner that have logs, and the baseline's id, or for the baseline the best's.
    fn other_candidates(&self) -> Option<(Vec<Partner>, Option<String>)> {
        let (Within::Candidate(own), report) = (self.within, &self.reports[0]) else { return None };
        let tuning = report.run.tuning().ok()?;
        let mut others = tuning.ranking();
        others.retain(|other| other.has_logs && other.id != own);
        others.sort_by_key(|other| other.id != tuning.baseline.id);
        let partners = Vec::from_iter(others.iter().take(MOST_CANDIDATES).map(|other| {
            let within = Within::Candidate(other.id);
            Partner { id: within.id_in(report), name: within.name_in(report), has_files: true }
        }));
        let usual = partners.first().map(|first| first.id.clone());
        Some((partners, usual))
    }

    /// The usual partner and the previous run, for the report at `own` in `all`.
    fn choose(
        &self,
        part: Part,
        all: &[Placed],
        own: usize,
        replaced: Option<String>,
    ) -> (Option<String>, Option<String>) {
        let (earlier, later) = (all[..own].iter().rev(), all[own + 1..].iter());
        let nearest = Vec::from_iter(earlier.clone().chain(later));
        let id = |it: &Placed| it.report.id.clone();
        let mut judged = HashMap::new();
        let mut kinship = |id: &String| {
            *judged.entry(id.clone()).or_insert_with(|| {
                let kinship = self.other(id).ok().and_then(|other| self.kinship(&other, part).ok());
                // A run that gave the same figures again is no copy.
                let is_repeat = kinship == Some(Kinship::Copy) && replaced.as_ref() == Some(id);
                if is_repeat { Some(Kinship::Alike) } else { kinship }
            })
        };
        let mut closest = |mut ids: Vec<String>, kinds: &[Kinship]| {
            ids.truncate(MOST_JUDGED);
            kinds.iter().find_map(|&kind| ids.iter().find(|id| kinship(id) == Some(kind)).cloned())
        };
        let related = [Kinship::Alike, Kinship::Similar];

        let here = earlier.filter(|it| it.path.is_some() && it.path == all[own].path);
        let previous = closest(Vec::from_iter(replaced.clone()), &related)
            .or_else(|| closest(here.map(id).collect(), &related));

        // As for `ttl-trace diff`, each of the server's paths stands for its newest run.
        let mut newest = HashMap::new();
        for it in all.iter().filter(|it| it.path.is_some()) {
            let known = newest.entry(it.path).or_insert(&it.report);
            if it.report.modified >= known.modified {
                *known = &it.report;
            }
        }
        let stands_for_path =
            |it: &Placed| newest.get(&it.path).is_some_and(|its| its.id == it.report.id);
        let named = nearest.iter().filter(|it| stands_for_path(&all[own]) && stands_for_path(it));
        let named = Vec::from_iter(named.map(|it| id(it)));
        // Whoever names just two paths wants those compared, however they differ.
        let is_pair = matches!(self.catalog.sources(), [Source::Path(_), Source::Path(_)]);
        let usual = closest(named.clone(), &related)
            .or_else(|| closest(named, &[Kinship::Unrelated]).filter(|_| is_pair))
            .or_else(|| previous.clone())
            .or_else(|| closest(nearest.iter().map(|it| id(it)).collect(), &related));
        (usual, previous)
    }
}
