//! Finds which kind of pass, or which region, of one run is which of the other.

use foldhash::HashMap;
use itertools::Itertools;
use serde::Serialize;
use ts_rs::TS;

use super::Change;
use crate::ops::report::{OpsReport, Part, PassChoice, Work};

/// Two kinds of pass may be one if they share so much of their ops' names.
const FEWEST_SHARED: f64 = 0.5;
/// From this likeness on, a pass does another's work over again.
const SAME_WORK: f64 = 0.9;
const MOST_LISTED: usize = 20;

/// A part of the runs beside the passes that are compared op by op.
#[derive(Clone, Debug, Serialize, TS)]
pub struct PartDiff {
    pub name: String,
    #[serde(flatten)]
    pub time: Change,
    /// Whether the change is large enough to mark.
    pub notable: bool,
}

/// What each run has of a part.
pub(super) type Pair<'a> = [Option<&'a Part>; 2];

impl PartDiff {
    pub(super) fn new(pair: &Pair<'_>) -> Self {
        let [before, after] = pair.map(|part| Some(part?.time_us));
        let name = pair.iter().flatten().map(|part| &part.name).dedup().join(" -> ");
        let time = Change::new(before, after, true);
        Self { name, time, notable: time.is_notable() }
    }
}

/// Those to list, the largest difference first.
pub(super) fn largest(parts: &[PartDiff]) -> impl Iterator<Item = &PartDiff> {
    parts.iter().sorted_by(|a, b| b.time.size().total_cmp(&a.time.size())).take(MOST_LISTED)
}

/// For each run, the pass to report in place of its own, so that both do the same work. Which trace
/// takes most time depends on how often each is replayed, and on the very change that is sought.
pub fn like_passes(runs: [&OpsReport; 2]) -> [Option<PassChoice>; 2] {
    let pairs = Vec::from_iter(matched(runs).into_iter().filter_map(|[a, b]| Some([a?, b?])));
    let pair = (0..2).find_map(|run| pairs.iter().find(|pair| is_reported(pair[run], runs[run])));
    [0, 1].map(|run| {
        let part = Some(pair?[run]).filter(|part| !is_reported(part, runs[run]))?;
        Some(PassChoice::Like(part.pass.as_ref()?.index))
    })
}

/// All but the reported passes.
pub(super) fn others(runs: [&OpsReport; 2]) -> Vec<Pair<'_>> {
    let pairs = matched(runs)
        .into_iter()
        .map(|pair| [0, 1].map(|run| pair[run].filter(|part| !is_reported(part, runs[run]))));
    pairs.filter(|pair| pair.iter().any(Option::is_some)).collect()
}

/// The time of what the `earlier` run did not do, in a part that only the later one has.
pub(super) fn added_us(part: &Part, earlier: &OpsReport) -> f64 {
    if part.pass.is_some() {
        let mut kinds = earlier.unreported.parts.iter().filter(|other| other.pass.is_some());
        let is_known = kinds.any(|other| shared(part, other, Work::key) >= SAME_WORK);
        return if is_known { 0.0 } else { part.time_us };
    }
    // A new signpost around old work adds nothing.
    let is_new = |work: &&Work| {
        !earlier.unreported.known.contains(&(work.name.clone(), work.inputs.clone()))
    };
    part.work.iter().filter(is_new).flat_map(|work| &work.times_us).sum()
}

pub(super) fn is_reported(part: &Part, run: &OpsReport) -> bool {
    part.pass.as_ref().is_some_and(|pass| Some(pass.index) == run.selection.pass)
}

/// Regions pair by their paths, and kinds of pass by their ops, the most alike first.
fn matched(runs: [&OpsReport; 2]) -> Vec<Pair<'_>> {
    let [old, new] = runs.map(|run| &run.unreported.parts);
    if old.is_empty() || new.is_empty() {
        return Vec::new();
    }
    let [old_kinds, new_kinds] =
        [old, new].map(|parts| Vec::from_iter(parts.iter().positions(|part| part.pass.is_some())));
    let scored = old_kinds.into_iter().cartesian_product(new_kinds).filter_map(|(a, b)| {
        let both_reported = is_reported(&old[a], runs[0]) && is_reported(&new[b], runs[1]);
        Some((likeness(&old[a], &new[b], both_reported)?, a, b))
    });
    let kinds = scored.sorted_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, a, b)| (a, b));
    let [old_named, new_named] =
        [old, new].map(|parts| parts.iter().enumerate().filter(|(_, part)| part.pass.is_none()));
    let by_name: HashMap<_, _> = new_named.map(|(at, part)| (&part.name, at)).collect();
    let regions = old_named.filter_map(|(at, part)| Some((at, *by_name.get(&part.name)?)));

    let mut pairs = Vec::from_iter(old.iter().map(|part| [Some(part), None]));
    let mut left = Vec::from_iter(new.iter().map(Some));
    for (a, b) in kinds.chain(regions) {
        if pairs[a][1].is_none() {
            pairs[a][1] = left[b].take();
        }
    }
    pairs.extend(left.into_iter().flatten().map(|part| [None, Some(part)]));
    pairs
}

/// The ops decide, and the rest only breaks near ties.
fn likeness(old: &Part, new: &Part, both_reported: bool) -> Option<f64> {
    let (one, other) = old.pass.as_ref().zip(new.pass.as_ref())?;
    let names = shared(old, new, |work| &work.name);
    let sizes = shared(old, new, |work| (&work.name, work.inputs.first().map(|its| its.padded)));
    let tie = match (one.kind == other.kind, one.trace_id == other.trace_id) {
        // A model that is now traced is held against its eager pass.
        (false, _) if both_reported => 0.2,
        (false, _) => 0.0,
        (true, false) => 0.05,
        (true, true) => 0.1,
    };
    (names >= FEWEST_SHARED).then_some(names + sizes + tie)
}

/// The share of both parts' launches that have a partner with the same key.
fn shared<'a, K: std::hash::Hash + Eq>(
    one: &'a Part,
    other: &'a Part,
    key: impl Fn(&'a Work) -> K,
) -> f64 {
    let mut counts = HashMap::<K, [usize; 2]>::default();
    for (side, part) in [one, other].into_iter().enumerate() {
        part.work
            .iter()
            .for_each(|work| counts.entry(key(work)).or_default()[side] += work.launches);
    }
    let paired: usize = counts.values().map(|&[a, b]| 2 * a.min(b)).sum();
    paired as f64 / counts.values().flatten().sum::<usize>().max(1) as f64
}
