//! A launch beside an earlier one, of the same report or of another.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_analysis::kernels::diff::DiffReport;

use super::run::{LaunchRow, Run};
use crate::failure::Answer;
use crate::reports::Selection;

const MOST_LINES: usize = 1000;

#[derive(Deserialize, TS)]
pub(super) struct CompareQuery {
    launch: usize,
    /// The report that holds the launch to compare with; else this one.
    against: Option<String>,
    /// That launch; else the likeliest counterpart.
    base: Option<usize>,
}

#[derive(Serialize, TS)]
pub(super) struct Comparison {
    before: LaunchRow,
    after: LaunchRow,
    /// Each side's verdict, before and after.
    headlines: [Option<String>; 2],
    diff: DiffReport,
}

pub(super) fn compare(selection: &Selection, query: CompareQuery) -> Answer<Comparison> {
    let other = query.against.as_deref().map(|ids| selection.other(ids)).transpose()?;
    let other = other.as_ref().unwrap_or(selection);
    let (old, new) = (Run::of(other)?, Run::of(selection)?);
    let after = new.narrow(query.launch)?;
    let base = query.base.unwrap_or_else(|| match query.against {
        Some(_) => counterpart(&old, &new, query.launch),
        None => neighbour(&new, query.launch),
    });
    let sides = [old.annotated(other, base)?, new.annotated(selection, query.launch)?];
    let scripts = sides.each_ref().map(|side| side.script.as_deref());
    let mut diff = DiffReport::with_sources(&old.narrow(base)?, &after, scripts)?;
    diff.signposts.truncate(MOST_LINES);
    for thread in diff.operations.iter_mut().flat_map(|operation| &mut operation.threads) {
        thread.lines.truncate(MOST_LINES);
    }
    Ok(Comparison {
        before: old.row(base),
        after: new.row(query.launch),
        headlines: sides.map(|side| side.headline.clone()),
        diff,
    })
}

fn namesakes(run: &Run, name: Option<&str>) -> Vec<usize> {
    (0..run.index.launches.len()).filter(|&at| run.name(at).map(|n| &**n) == name).collect()
}

/// The n-th launch of an operation goes with its n-th in the other run.
fn counterpart(old: &Run, new: &Run, launch: usize) -> usize {
    let name = new.name(launch).map(|name| &**name);
    let (earlier, nth) =
        (namesakes(old, name), namesakes(new, name).partition_point(|&at| at < launch));
    let by_position = launch.min(old.index.launches.len().saturating_sub(1));
    earlier.get(nth).or(earlier.last()).copied().unwrap_or(by_position)
}

/// The nearest other launch of the same operation, or else of any; an earlier one if there is one.
fn neighbour(run: &Run, launch: usize) -> usize {
    let nearest = |among: Vec<usize>| {
        let others = among.into_iter().filter(|&at| at != launch);
        others.min_by_key(|&at| (at > launch, at.abs_diff(launch)))
    };
    nearest(namesakes(run, run.name(launch).map(|name| &**name)))
        .or_else(|| nearest((0..run.index.launches.len()).collect()))
        .unwrap_or(launch)
}
