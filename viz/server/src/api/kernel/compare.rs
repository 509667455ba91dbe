//! Two runs compared by their kernels, or two launches.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use ttl_analysis::Part;
use ttl_analysis::kernels::diff::KernelComparison;
use ttl_analysis::warning::Warning;

use crate::api::compare::Compared;
use crate::failure::{Answer, Failure};
use crate::reports::Selection;

#[derive(Deserialize, TS)]
pub(super) struct CompareQuery {
    /// The launch whose operation is shown line by line.
    launch: usize,
    /// The report to compare with. Without it, two launches of this one are compared.
    against: Option<String>,
    /// One launch there, to hold against `launch` alone.
    base: Option<usize>,
    /// Turns round which is before and which after.
    #[serde(default)]
    swap: bool,
}

/// All pairs are before and after.
#[derive(Serialize, TS)]
pub(in crate::api) struct ComparedKernels {
    runs: [Compared; 2],
    /// The side that the request's `launch` is of.
    own: usize,
    /// `None` where whole runs are compared.
    launches: Option<[usize; 2]>,
    diff: KernelComparison,
}

impl ComparedKernels {
    /// What `ttl-trace diff` says of them.
    pub fn of_runs(runs: [&Selection; 2], own: usize, launch: Option<usize>) -> Answer<Self> {
        let diff = runs[0].diff_kernels(runs[1])?;
        let diff = KernelComparison::new(diff, launch.map(|launch| (own, launch)));
        Ok(Self { runs: runs.map(|run| Compared::of(run, Part::Logs)), own, launches: None, diff })
    }

    pub fn warning_of(mut self, warnings: impl IntoIterator<Item = Warning>) -> Self {
        self.diff.warnings.splice(..0, warnings);
        self
    }

    fn of_launches(runs: [&Selection; 2], own: usize, launches: [usize; 2]) -> Answer<Self> {
        if !runs.iter().all(|run| run.has_files()) {
            return Err(Failure::not_found("of the previous run, no single launch is kept"));
        }
        let diff = KernelComparison::new(runs[0].diff_launches(runs[1], launches)?, None);
        let runs = runs.map(|run| Compared::of(run, Part::Logs));
        Ok(Self { runs, own, launches: Some(launches), diff })
    }
}

pub(super) fn compare(selection: &Selection, query: CompareQuery) -> Answer<ComparedKernels> {
    let CompareQuery { launch, against, base, swap } = query;
    let pair = |own, base| if own == 0 { [launch, base] } else { [base, launch] };
    let Some(ids) = against else {
        let launches = selection.launches()?;
        let base = base.unwrap_or(launches.neighbour(launches.get(launch)?));
        let own = usize::from((base <= launch) != swap);
        return ComparedKernels::of_launches([selection; 2], own, pair(own, base));
    };
    let other = [selection.other(&ids)?];
    let (runs, own) = selection.lined_up(&other, Part::Logs, swap);
    let compared = match base {
        Some(base) => ComparedKernels::of_launches([runs[0], runs[1]], own, pair(own, base)),
        None => ComparedKernels::of_runs([runs[0], runs[1]], own, Some(launch)),
    };
    // The page itself warns of the open run.
    Ok(compared?.warning_of(other[0].rejection()))
}
