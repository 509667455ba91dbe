//! Which op is slow: the ops CSV as a report to explore, alone or beside other runs.

use std::sync::Arc;

use super::diff::pass_to_compare;
use super::{Memo, OperationRange, Run};
use crate::find::Part;
use crate::ops::diff::like_passes;
use crate::ops::diff::{ComparedOps, ComparedRun, Comparison, Folding, Tally};
use crate::ops::explore::{Explorer, Filter, Linked, OpDetail, Parts, Summary};
use crate::ops::report::{OpsReport, Options, PassChoice};
use crate::warning::{Warning, WarningKind};
use crate::{Error, Result};

/// A comparison of more than two runs calls them by these, and so do its warnings.
pub const RUN_LETTERS: [&str; 6] = ["A", "B", "C", "D", "E", "F"];

#[derive(Default)]
pub(super) struct OfOps {
    linked: Memo<(), Linked>,
    explorers: Memo<OpsScope, Explorer>,
    /// The key has the serial number of each explorer.
    comparisons: Memo<Vec<u64>, Comparison>,
}

/// What a report of ops covers and assumes. Totals and shares are of this.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct OpsScope {
    pub options: Options,
    /// This applies only where a memory report is linked. It sets aside the last signpost.
    pub operations: OperationRange,
}

impl OpsScope {
    pub(crate) fn is_narrowed(&self) -> bool {
        self.operations != OperationRange::default()
    }

    /// Keeps the assumptions, and drops all that chooses rows.
    fn unchosen(&self) -> Self {
        let options = Options {
            start_signpost: None,
            end_signpost: None,
            ignore_signposts: false,
            id_range: None,
            pass: None,
            region: None,
            ..self.options.clone()
        };
        Self { options, ..Self::default() }
    }

    /// Keeps the signposts, and drops any range of rows or operations.
    fn without_ranges(&self) -> Self {
        // A range of rows may lie in any pass.
        let pass = self.options.pass.or(self.options.id_range.map(|_| PassChoice::All));
        Self {
            options: Options { id_range: None, pass, ..self.options.clone() },
            ..Self::default()
        }
    }
}

/// The ops of some runs that pass a filter, held against those of the first.
pub struct ComparedRuns {
    pub ops: Vec<ComparedOps>,
    pub runs: Vec<ComparedRun>,
    pub tally: Tally,
    pub warnings: Vec<Warning>,
}

impl Run {
    /// The scope as it applies to this run.
    fn applied(&self, scope: &OpsScope) -> OpsScope {
        let mut scope = scope.clone();
        if self.link().is_none() {
            scope.operations = OperationRange::default();
        }
        let (is_narrowed, options) = (scope.is_narrowed(), &mut scope.options);
        let names_none = options.start_signpost.is_none() && options.end_signpost.is_none();
        options.ignore_signposts = names_none && (options.ignore_signposts || is_narrowed);
        (options.print_signposts, options.no_summary) = (true, true);
        scope
    }

    pub fn explore_ops(&self, scope: &OpsScope) -> Result<Arc<Explorer>> {
        let (table, scope) = (self.ops()?, self.applied(scope));
        self.of_ops.explorers.get(scope.clone(), || {
            let linked = self.link().map(|link| {
                self.of_ops.linked.get((), || Linked::new(&*self.memory()?, &link, &table))
            });
            Ok(Explorer::new(table, &scope, linked.transpose()?.as_deref(), self.why_unlinked()))
        })
    }

    /// The answer for a scope, with the passes and regions that could be chosen instead.
    pub fn ops_summary(&self, scope: &OpsScope) -> Result<Summary> {
        let (own, mut usual) = (self.explore_ops(scope)?, self.explore_ops(&scope.unchosen())?);
        let starts = |of: &Explorer| Vec::from_iter(of.report.passes.iter().map(|it| it.first_id));
        // Passes are also sought within the region, and their numbers then mean nothing outside it.
        let has_own_passes = starts(&own) != starts(&usual);
        let around = if has_own_passes {
            let mut other = scope.unchosen();
            other.options.region.clone_from(&scope.options.region);
            usual = self.explore_ops(&other)?;
            let options = Options { region: None, pass: None, ..scope.options.clone() };
            self.explore_ops(&OpsScope { options, ..scope.clone() })?
        } else {
            self.around_region(scope, &own.report)?
        };
        let mut parts = Parts::new(&own.report, &usual.report, &around.report, has_own_passes);
        if self.applied(scope).is_narrowed() {
            let options = Options { pass: None, ..scope.options.clone() };
            parts.mark_range(&self.explore_ops(&OpsScope { options, ..scope.clone() })?.report);
        }
        Ok(own.summary(parts))
    }

    /// The ops among which the scope's region was chosen, of which `own` is the report.
    fn around_region(&self, scope: &OpsScope, own: &OpsReport) -> Result<Arc<Explorer>> {
        let mut wider = scope.clone();
        let asked = wider.options.region.take();
        let around = self.explore_ops(&wider)?;
        let Some(asked) = asked.filter(|_| own.selection.refusal.is_none()) else {
            return Ok(around);
        };
        let ops_within = |report: &OpsReport| {
            let chosen = report.regions.iter().filter(|region| region.is_called(&asked));
            Vec::from_iter(chosen.map(|region| region.device_ops))
        };
        let pass = own.selection.pass;
        let is_same_pass = pass.is_none() || pass == around.report.selection.pass;
        if is_same_pass && ops_within(own) == ops_within(&around.report) {
            return Ok(around);
        }
        // A region is sought in the whole file, and so may lie in another pass than the usual.
        wider.options.pass = Some(pass.map_or(PassChoice::All, PassChoice::Index));
        wider.options.ignore_signposts = true;
        self.explore_ops(&wider)
    }

    fn why_unlinked(&self) -> Option<Warning> {
        let why = match self.has(Part::Memory).then(|| self.attempted_link())? {
            Ok(link) if !link.is_doubtful() => return None,
            Ok(_) => "too few of them match; are they of one run?".to_owned(),
            Err(error) => error.to_string(),
        };
        let message = format!("the rows are not linked to the memory report's operations: {why}");
        Some(Warning::new(WarningKind::DoubtfulLink, message))
    }

    /// The op that has this row. One outside the scope is shown as a part of the whole file.
    pub fn op_detail(&self, scope: &OpsScope, id: u64) -> Result<OpDetail> {
        let mut explorer = self.explore_ops(scope)?;
        let outside = explorer.find(id).is_none();
        if outside {
            let mut whole = scope.unchosen();
            (whole.options.ignore_signposts, whole.options.no_host_ops) = (true, false);
            explorer = self.explore_ops(&whole)?;
        }
        let Some(op) = explorer.find(id) else {
            let known = match explorer.table.id_range() {
                Some((first, last)) => format!("its IDs run from {first} to {last}"),
                None => "it has none at all".to_owned(),
            };
            return Err(Error::Absent(format!("the ops CSV has no row {id}; {known}")));
        };
        let memory = op.operation.as_ref().map(|_| self.memory()).transpose()?;
        let in_pass = explorer.report.pass_with(op).filter(|_| outside);
        Ok(OpDetail::new(op, &explorer.table, memory.as_deref(), outside, in_pass))
    }

    /// Holds some runs against the first of them. They are `others`, with this one at the position
    /// `own`, and no more than there are [`RUN_LETTERS`]. `scope` and `filter` name this run's rows.
    pub fn compare_ops(
        &self,
        (others, own): (&[&Self], usize),
        scope: &OpsScope,
        filter: &Filter<'_>,
        folding: Folding,
    ) -> Result<ComparedRuns> {
        let mut runs = others.to_vec();
        runs.insert(own, self);
        // A range names rows of this run alone, so whole runs are aligned and then cut.
        let scope = self.applied(scope);
        let whole = scope.without_ranges();
        let sides = like_explorers(&runs, &whole)?;
        let serials = sides.iter().map(|side| side.serial).collect();
        let comparison = self.of_ops.comparisons.get(serials, || {
            let names = if sides.len() == 2 { &["before", "after"][..] } else { &RUN_LETTERS };
            let reports = sides.iter().map(|side| &side.report);
            Ok(Comparison::new(&Vec::from_iter(names.iter().copied().zip(reports))))
        })?;

        let mut ops = Vec::from_iter(&comparison.ops);
        if scope != whole {
            let ranged = self.explore_ops(&scope)?;
            let is_inside =
                |op: &&ComparedOps| op.runs[own].id.and_then(|id| ranged.find(id)).is_some();
            ops.truncate(ops.iter().rposition(is_inside).map_or(0, |last| last + 1));
            ops.drain(..ops.iter().position(is_inside).unwrap_or(0));
            ops.retain(|op| op.runs[own].id.is_none() || is_inside(op));
        }
        let passes = sides[own].passes(filter);
        ops.retain(|op| {
            let each = op.runs.iter().zip(&sides);
            each.filter_map(|(run, side)| side.find(run.id?)).any(&passes)
        });
        let is_whole = ops.len() == comparison.ops.len();
        let outcomes = comparison.outcomes.iter().map(|outcome| is_whole.then_some(outcome));
        let totals = sides.iter().zip(ComparedOps::total(&ops, sides.len()));
        let totals = totals.zip([None].into_iter().chain(outcomes));
        let mut runs =
            Vec::from_iter(totals.map(|((side, sum), it)| ComparedRun::new(&side.report, sum, it)));
        if scope != whole {
            runs.iter_mut().for_each(ComparedRun::name_range);
        }
        Ok(ComparedRuns {
            runs,
            tally: Tally::of(&ops),
            ops: ComparedOps::fold(&ops, folding),
            warnings: crate::ops::explore::shortened(&comparison.warnings),
        })
    }
}

/// The ops of each run in the pass that [`Run::diff_ops`] takes. The first two runs decide the kind.
fn like_explorers(runs: &[&Run], scope: &OpsScope) -> Result<Vec<Arc<Explorer>>> {
    let in_pass = |run: &Run, pass| {
        let options = Options { pass, ..scope.options.clone() };
        let explorer = run.explore_ops(&OpsScope { options, ..scope.clone() })?;
        explorer.report.check().map(|()| explorer)
    };
    // Without signposts the typical pass is the usual one, whose explorer the page has already.
    let Options { start_signpost, end_signpost, pass, .. } = &scope.options;
    let names_signposts = start_signpost.is_some() || end_signpost.is_some();
    let usual = if names_signposts { pass_to_compare(&scope.options) } else { *pass };
    let mut sides = runs.iter().map(|run| in_pass(run, usual)).collect::<Result<Vec<_>>>()?;
    for later in 1..runs.len() {
        let [first, other] = like_passes([&sides[0].report, &sides[later].report]);
        for (at, pass) in [(0, first.filter(|_| later == 1)), (later, other)] {
            if pass.is_some() {
                sides[at] = in_pass(runs[at], pass)?;
            }
        }
    }
    Ok(sides)
}
