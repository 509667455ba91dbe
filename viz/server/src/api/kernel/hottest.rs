//! The slowest launches, and the lines that matter most in them.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_analysis::kernels::lines::{Advice, Bound};
use ttl_analysis::kernels::logs::Origin;
use ttl_analysis::memory::OperationId;
use ttl_analysis::track::Processor;
use ttl_analysis::warning::Warning;

use super::run::{LaunchRow, Run};
use crate::api::window::sort_by;
use crate::failure::Answer;
use crate::reports::Selection;

const SLOWEST: usize = 10;
/// Each takes a read of its rows, and all fit the cache together.
const JUDGED: usize = 4;

#[derive(Deserialize, TS)]
pub(super) struct HottestQuery {
    first: Option<OperationId>,
    last: Option<OperationId>,
}

#[derive(Serialize, TS)]
pub(super) struct Hottest {
    origin: Origin,
    /// How many launches are in the range.
    launches: usize,
    /// False if nothing joins launches to operations, so that a range narrows nothing.
    range_applies: bool,
    slowest: Vec<LaunchRow>,
    /// For the slowest launch of each of the slowest operations that have line figures.
    verdicts: Vec<LaunchVerdict>,
    /// Those of each verdict in turn, the costliest first.
    lines: Vec<HottestLine>,
    warnings: Vec<Warning>,
}

#[derive(Serialize, TS)]
struct LaunchVerdict {
    launch: LaunchRow,
    bound: Bound,
    /// A sentence, with code in backticks.
    headline: Option<String>,
    advice: Vec<Advice>,
}

#[derive(Serialize, TS)]
struct HottestLine {
    launch: usize,
    /// The operation, and the thread's function.
    name: Option<String>,
    kernel: String,
    file: Option<String>,
    line: u32,
    text: Option<String>,
    risc: Processor,
    /// Of that RISC's time, without waits for other threads.
    percent: f64,
    /// False if zones were dropped, so that the share is that of the start of the run.
    complete: bool,
}

pub(super) fn hottest(selection: &Selection, query: HottestQuery) -> Answer<Hottest> {
    let run = Run::of(selection)?;
    let all = &run.index.launches;
    let mut listed = run.within(query.first, query.last);
    sort_by(&mut listed, true, |&at| all[at].cycles);
    let timed = listed.iter().filter(|&&at| all[at].cycles.is_some());
    let mut hottest = Hottest {
        origin: run.logs.origin(),
        launches: listed.len(),
        range_applies: run.is_linked(),
        slowest: timed.take(SLOWEST).map(|&at| run.row(at)).collect(),
        verdicts: Vec::new(),
        lines: Vec::new(),
        warnings: run.index.warnings.clone(),
    };
    let mut names = HashSet::new();
    let is_new = |&at: &usize| all[at].has_lines && run.name(at).is_none_or(|n| names.insert(n));
    for at in listed.iter().copied().filter(is_new).take(JUDGED) {
        let annotated = run.annotated(selection, at)?;
        for warning in &annotated.warnings {
            if hottest.warnings.iter().all(|known| known.kind != warning.kind) {
                hottest.warnings.push(warning.clone());
            }
        }
        let Some(verdict) = &annotated.verdict else { continue };
        hottest.verdicts.push(LaunchVerdict {
            launch: run.row(at),
            bound: verdict.bound,
            headline: annotated.headline.clone(),
            advice: verdict.advice.clone(),
        });
        hottest.lines.extend(verdict.lines.iter().map(|hot| {
            let listing = annotated.listings.iter().find(|listing| listing.kernel == hot.kernel);
            HottestLine {
                launch: at,
                name: run.name(at).map(|name| name.to_string()),
                kernel: hot.kernel.clone(),
                file: listing.and_then(|listing| listing.file.clone()),
                line: hot.line,
                text: hot.source.clone(),
                risc: hot.thread,
                percent: hot.percent,
                complete: verdict.complete,
            }
        }));
    }
    Ok(hottest)
}
