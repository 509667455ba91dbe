//! Two whole runs compared, by their kernels, their ops or their memory.

use std::sync::Arc;

use super::Run;
use crate::Result;
use crate::kernels::diff::{DiffReport, Side};
use crate::memory::MemoryDiff;
use crate::ops::diff::{OpsDiff, like_passes};
use crate::ops::report::{OpsReport, Options, PassChoice};

/// Two runs may hold different numbers of passes between the same signposts.
pub(super) fn pass_to_compare(options: &Options) -> Option<PassChoice> {
    options.pass.or((!options.ignore_signposts).then_some(PassChoice::Typical))
}

impl Run {
    pub(super) fn kernels_to_compare(&self) -> Result<Arc<Side>> {
        self.logs.side.get((), || Side::read(&*self.logs()?))
    }

    pub fn diff_kernels(&self, after: &Self) -> Result<DiffReport> {
        Ok(DiffReport::of([&*self.kernels_to_compare()?, &*after.kernels_to_compare()?]))
    }

    /// One launch of each run, by their numbers. The two may be the same run.
    pub fn diff_launches(&self, after: &Self, numbers: [usize; 2]) -> Result<DiffReport> {
        let before = self.launches()?.logs_of(numbers[0])?;
        DiffReport::new(&before, &after.launches()?.logs_of(numbers[1])?)
    }

    pub fn diff_memory(&self, after: &Self) -> Result<MemoryDiff> {
        Ok(MemoryDiff::new(&*self.memory()?, &*after.memory()?))
    }

    pub fn diff_ops(
        &self,
        after: &Self,
        options: &Options,
        passes: [Option<PassChoice>; 2],
    ) -> Result<OpsDiff> {
        let usual = pass_to_compare(options);
        let [old, new] = self.like_ops(after, options, passes.map(|own| own.or(usual)))?;
        Ok(OpsDiff::new(&old, &new))
    }

    /// The ops of this run and of `after`, each in its one of `passes`. Where that leaves a
    /// choice, the two do the same work.
    pub fn like_ops(
        &self,
        after: &Self,
        options: &Options,
        passes: [Option<PassChoice>; 2],
    ) -> Result<[OpsReport; 2]> {
        let analyse = |run: &Self, pass| {
            let options = Options { pass, no_advice: true, no_summary: true, ..options.clone() };
            let report = OpsReport::new(&*run.ops()?, &options);
            report.check().map(|()| report)
        };
        let mut reports = [analyse(self, passes[0])?, analyse(after, passes[1])?];
        let like = like_passes(reports.each_ref());
        for ((report, run), pass) in reports.iter_mut().zip([self, after]).zip(like) {
            if pass.is_some() {
                *report = analyse(run, pass)?;
            }
        }
        Ok(reports)
    }
}
