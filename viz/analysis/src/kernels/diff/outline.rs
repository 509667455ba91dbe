//! A comparison as a page shows it: every operation in brief, and one of them line by line.

use serde::Serialize;
use ts_rs::TS;

use super::{Change, DiffReport, OperationDiff, SignpostDiff, TotalDiff};
use crate::kernels::logs::Origin;
use crate::listing::sort_by;
use crate::warning::Warning;

const MOST_OPERATIONS: usize = 200;
const MOST_LINES: usize = 1000;

/// All pairs are before and after.
#[derive(Serialize, TS)]
pub struct KernelComparison {
    origins: [Origin; 2],
    total: TotalDiff,
    /// The largest difference first.
    operations: Vec<OperationChange>,
    /// How many more there are, with smaller differences.
    more_operations: usize,
    shown: Option<OperationDiff>,
    /// How many of its lines changed.
    tally: Option<String>,
    signposts: Vec<SignpostDiff>,
    pub warnings: Vec<Warning>,
}

#[derive(Serialize, TS)]
struct OperationChange {
    title: String,
    launches: [u64; 2],
    #[serde(flatten)]
    cycles: Change,
    /// The number of its first launch in each run.
    first_launch: [Option<usize>; 2],
    is_shown: bool,
}

impl KernelComparison {
    /// It shows the operation of the launch that has this number on this side, or else the one
    /// that differs most.
    pub fn new(diff: DiffReport, launch: Option<(usize, usize)>) -> Self {
        let DiffReport { before, after, total, mut operations, mut signposts, warnings, .. } = diff;
        sort_by(&mut operations, true, |its| Some(its.total.difference().abs()));
        let has_it = |its: &OperationDiff| {
            launch.is_none_or(|(side, number)| its.numbers[side].contains(&number))
        };
        let shown = operations.iter().position(has_it);
        let brief = |(at, its): (usize, &OperationDiff)| {
            (at < MOST_OPERATIONS || Some(at) == shown).then(|| OperationChange {
                title: its.title.clone(),
                launches: its.launches,
                cycles: its.cycles,
                first_launch: its.numbers.each_ref().map(|numbers| numbers.first().copied()),
                is_shown: Some(at) == shown,
            })
        };
        let listed = Vec::from_iter(operations.iter().enumerate().filter_map(brief));
        let more_operations = operations.len() - listed.len();
        let mut shown = shown.map(|at| operations.swap_remove(at));
        let tally = shown.as_ref().and_then(OperationDiff::lines_in_words);
        for thread in shown.iter_mut().flat_map(|operation| &mut operation.threads) {
            // A line is listed for a hundredth of its thread, so those are few.
            let mut position = 0;
            thread.lines.retain(|line| {
                position += 1;
                line.listed || position <= MOST_LINES
            });
        }
        signposts.truncate(MOST_LINES);
        let origins = [before.origin, after.origin];
        Self {
            origins,
            total,
            operations: listed,
            more_operations,
            shown,
            tally,
            signposts,
            warnings,
        }
    }
}
