//! The slowest launches, and the lines that matter most in them.

use std::cmp::Reverse;
use std::collections::HashSet;

use serde::Serialize;
use ts_rs::TS;

use super::{LaunchRow, OperationRange, Run};
use crate::Result;
use crate::kernels::lines::{Advice, Annotated, Bound};
use crate::kernels::logs::Origin;
use crate::track::Processor;
use crate::warning::Warning;

const SLOWEST: usize = 10;
/// Each takes a read of its rows, and all fit the cache together.
const JUDGED: usize = 4;

#[derive(Serialize, TS)]
pub struct Hottest {
    origin: Origin,
    /// How many launches are in the range.
    launches: usize,
    /// False if nothing joins launches to operations, so that a range narrows nothing.
    range_applies: bool,
    slowest: Vec<LaunchRow>,
    /// They are of the slowest launch of each of the slowest operations that have line figures.
    verdicts: Vec<LaunchVerdict>,
    /// Those of each verdict in turn, the largest saving first.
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
    /// This share of the launch would go if the line were free.
    percent: f64,
    /// The figure comes from probes, and not from the emulator.
    inferred: bool,
}

impl Run {
    pub fn hottest(&self, range: OperationRange) -> Result<Hottest> {
        let launches = self.launches()?;
        let mut listed = launches.within(range);
        listed.sort_by_key(|launch| Reverse(launch.cycles));
        let timed = listed.iter().filter(|launch| launch.cycles.is_some());
        let mut hottest = Hottest {
            origin: launches.origin(),
            launches: listed.len(),
            range_applies: launches.is_linked(),
            slowest: timed.take(SLOWEST).map(|&launch| launch.clone()).collect(),
            verdicts: Vec::new(),
            lines: Vec::new(),
            warnings: launches.warnings().to_vec(),
        };
        let mut names = HashSet::new();
        listed.retain(|it| it.has_lines && it.name.as_ref().is_none_or(|name| names.insert(name)));
        for launch in listed.into_iter().take(JUDGED) {
            hottest.add(launch, &*self.lines_of(launch.launch)?);
        }
        Ok(hottest)
    }
}

impl Hottest {
    fn add(&mut self, launch: &LaunchRow, annotated: &Annotated) {
        for warning in &annotated.warnings {
            if self.warnings.iter().all(|known| known.kind != warning.kind) {
                self.warnings.push(warning.clone());
            }
        }
        let Some(verdict) = &annotated.verdict else { return };
        self.verdicts.push(LaunchVerdict {
            launch: launch.clone(),
            bound: verdict.bound,
            headline: annotated.headline.clone(),
            advice: verdict.advice.clone(),
        });
        self.lines.extend(verdict.lines.iter().map(|hot| {
            let listing = annotated.listings.iter().find(|listing| listing.kernel == hot.kernel);
            HottestLine {
                launch: launch.launch,
                name: launch.name.as_deref().map(str::to_owned),
                kernel: hot.kernel.clone(),
                file: listing.and_then(|listing| listing.file.clone()),
                line: hot.line,
                text: hot.source.clone(),
                risc: hot.thread,
                percent: hot.saving_percent,
                inferred: annotated.savings_inferred,
            }
        }));
    }
}
