//! The one rule for which of two runs is "before". The first of these that tells them apart decides:
//!
//! 1. The order of the server's paths. What is in the store comes after them all.
//! 2. A word in the name, such as `before` or `baseline`.
//! 3. The dates that tt-metal has put in both names.
//! 4. The order of uploading.
//! 5. The age of the files.

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;
use ttl_analysis::Part;

use super::selection::Within;
use super::{Catalog, Report, Selection};

const EARLY_WORDS: [&str; 3] = ["before", "baseline", "old"];
/// The places of stored reports. One whose name says that it is early comes before every path.
const EARLY_IN_STORE: usize = 0;
const IN_STORE: usize = usize::MAX;

pub(super) struct Placed {
    pub report: Arc<Report>,
    /// The position of its path among the server's, from 1.
    pub path: Option<usize>,
}

/// They are counted, since both runs of an upload called `before_after` have one.
fn early_words(name: &str) -> usize {
    let words = name.split(|c: char| !c.is_alphabetic());
    words.filter(|word| EARLY_WORDS.iter().any(|early| word.eq_ignore_ascii_case(early))).count()
}

impl Catalog {
    /// Some of the `reports` may be other visitors'.
    pub(super) fn earliest_first(&self, reports: impl Iterator<Item = Arc<Report>>) -> Vec<Placed> {
        let paths = self.paths_by_id();
        let keyed = reports.unique_by(|it| it.id.clone()).map(|report| {
            let (name, path) = (report.name(), paths.get(&report.id).copied());
            let early_words = early_words(&name);
            let place = path.unwrap_or(if early_words > 0 { EARLY_IN_STORE } else { IN_STORE });
            let age = (report.uploaded, report.modified, name.len(), name);
            ((place, Reverse(early_words)), age, Placed { report, path })
        });
        let sorted = keyed.sorted_by(|a, b| (a.0, &a.1).cmp(&(b.0, &b.1)));
        let groups = sorted.chunk_by(|(group, ..)| *group);
        groups.into_iter().flat_map(|(_, all)| by_dates(all.map(|it| it.2).collect())).collect()
    }
}

/// Those with a date in their names change places among themselves.
fn by_dates(all: Vec<Placed>) -> Vec<Placed> {
    let date = |placed: &Placed| placed.report.files().date_in_name().map(str::to_owned);
    let is_dated = Vec::from_iter(all.iter().map(|placed| date(placed).is_some()));
    let (dated, others): (Vec<_>, Vec<_>) = all.into_iter().partition(|it| date(it).is_some());
    let (mut dated, mut others) =
        (dated.into_iter().sorted_by_cached_key(date), others.into_iter());
    is_dated.into_iter().filter_map(|is| if is { dated.next() } else { others.next() }).collect()
}

impl Selection {
    /// This one and `others` from before to after, and this one's position among them. A run that
    /// was written over comes just before its successor, and a tuner's candidates go by number.
    pub fn lined_up<'a>(
        &'a self,
        others: &'a [Self],
        part: Part,
        is_swapped: bool,
    ) -> (Vec<&'a Self>, usize) {
        let runs = || others.iter().chain([self]);
        let order = self.catalog.earliest_first(runs().map(|run| run.owner_of(part).clone()));
        let key = |run: &&Self| -> (Option<usize>, Within) {
            (order.iter().position(|it| it.report.id == run.owner_of(part).id), run.within)
        };
        let mut all = Vec::from_iter(runs().sorted_by_key(key));
        if is_swapped {
            all.reverse();
        }
        let own = all.iter().position(|&run| std::ptr::eq(run, self)).unwrap_or_default();
        (all, own)
    }
}
