//! The parameters that the page's routes share, and the ops that they pick.

use std::sync::Arc;

use serde::Deserialize;
use ts_rs::TS;
use ttl_analysis::memory::OperationId;
use ttl_analysis::ops::OpKind;
use ttl_analysis::ops::diff::several::Folding;
use ttl_analysis::ops::explore::{Entry, Explorer, Filter, Grouping, Linked};
use ttl_analysis::ops::report::{Card, IdRange, Options};

use crate::api::window::Words;
use crate::failure::{Answer, Failure};
use crate::reports::Selection;

#[derive(Clone, Default, Deserialize, TS)]
#[serde(default)]
pub(super) struct OpsQuery {
    // What the report covers and assumes, as the flags of `ttl-trace ops` say it.
    start_signpost: Option<String>,
    end_signpost: Option<String>,
    ignore_signposts: bool,
    first_row: Option<u64>,
    last_row: Option<u64>,
    /// The range of the memory report's operations. It sets aside the last signpost.
    first: Option<OperationId>,
    last: Option<OperationId>,
    arch: Option<Card>,
    active_experts: Option<u32>,
    tracing_mode: bool,
    no_merge_devices: bool,
    no_host_ops: bool,

    /// Words in the op's name.
    search: Option<String>,
    /// Terms such as `op:Matmul` or `flag:suspect`.
    only: Vec<String>,
    min_us: Option<f64>,
    max_us: Option<f64>,
    /// The id of an op, for those that are alike it.
    like: Option<u64>,

    pub sort: Option<OpsSort>,
    pub descending: bool,
    pub offset: Option<usize>,
    pub limit: Option<usize>,
    /// The id of a row to find or to describe.
    pub row: Option<u64>,
    pub group: Grouping,
    /// The reports to compare with.
    pub against: Vec<String>,
    pub fold: Folding,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub(super) enum OpsSort {
    /// That of the run.
    Order,
    Name,
    Category,
    Chip,
    Time,
    Share,
    Total,
    Gap,
    Host,
    Cores,
    Bound,
    Dram,
    DramRate,
    Flops,
    Tflops,
    Ideal,
    Utilisation,
    Fidelity,
    Types,
    Memory,
    Brisc,
    Ncrisc,
    Trisc0,
    Trisc1,
    Trisc2,
    Erisc,
    Hash,
    Cache,
    Call,
    Operation,
    L1,
    Saving,
    Count,
    Mean,
    Change,
}

impl OpsQuery {
    pub fn has_operation_range(&self) -> bool {
        self.first.or(self.last).is_some()
    }

    pub fn has_range(&self) -> bool {
        self.has_operation_range() || self.first_row.or(self.last_row).is_some()
    }

    fn options(&self, is_narrowed: bool) -> Options {
        let names_none = self.start_signpost.is_none() && self.end_signpost.is_none();
        let (first, last) = (self.first_row.unwrap_or(0), self.last_row.unwrap_or(u64::MAX));
        Options {
            start_signpost: self.start_signpost.clone(),
            end_signpost: self.end_signpost.clone(),
            ignore_signposts: names_none && (self.ignore_signposts || is_narrowed),
            print_signposts: true,
            id_range: self.first_row.or(self.last_row).map(|_| IdRange { first, last }),
            arch: self.arch,
            active_experts: self.active_experts,
            tracing_mode: self.tracing_mode,
            no_merge_devices: self.no_merge_devices,
            no_host_ops: self.no_host_ops,
            no_summary: true,
            ..Options::default()
        }
    }

    /// Tells the reports of different queries apart.
    pub fn key(&self, selection: &Selection) -> String {
        let range = selection.link().and(Some((self.first, self.last)));
        let is_narrowed = range.is_some() && self.has_operation_range();
        format!("{:?} {range:?}", self.options(is_narrowed))
    }

    pub fn explorer(&self, selection: &Selection) -> Answer<Arc<Explorer>> {
        let table = selection.ops()?;
        let linked = selection.link().map(|link| {
            selection.keep_joint("", || Ok(Linked::new(&*selection.memory()?, &link, &table)?))
        });
        let linked = linked.transpose()?;
        let range = (linked.is_some() && self.has_operation_range())
            .then(|| self.first.unwrap_or(0)..=self.last.unwrap_or(OperationId::MAX));
        let options = self.options(range.is_some());
        selection.keep_joint(&self.key(selection), || {
            Ok(Explorer::new(table, &options, linked.as_deref(), range))
        })
    }

    /// The same between the same signposts, with no range of rows or operations.
    pub fn without_ranges(&self, selection: &Selection) -> Self {
        let is_narrowed = self.has_operation_range() && selection.link().is_some();
        let ignore_signposts = self.ignore_signposts || is_narrowed;
        Self {
            first: None,
            last: None,
            first_row: None,
            last_row: None,
            ignore_signposts,
            ..self.clone()
        }
    }

    pub fn whole_file(&self, selection: &Selection) -> Self {
        Self {
            start_signpost: None,
            end_signpost: None,
            ignore_signposts: true,
            no_host_ops: false,
            ..self.without_ranges(selection)
        }
    }

    /// Whether an op passes the filters. `like` names an op of `explorer`.
    pub fn filter<'a>(&'a self, explorer: &'a Explorer) -> Answer<impl Fn(Entry<'_>) -> bool + 'a> {
        let mut filter = Filter::default();
        for term in &self.only {
            filter.allow(term).map_err(Failure::bad_request)?;
        }
        let like = self.like.map(|id| explorer.find(id));
        (filter.min_us, filter.max_us) = (self.min_us, self.max_us);
        filter.like = like.flatten().map(|entry| entry.op);
        let is_lost = like.is_some_and(|found| found.is_none());
        let words = Words::new(self.search.as_deref());
        Ok(move |entry: Entry<'_>| {
            let text = || format!("{} {}", entry.name(), entry.op.op_code);
            !is_lost && filter.passes(entry) && words.occur_in(text)
        })
    }

    /// In the order of the run, without signposts.
    pub fn matching<'a>(&self, explorer: &'a Explorer) -> Answer<Vec<Entry<'a>>> {
        let passes = self.filter(explorer)?;
        let ops = explorer.entries().filter(|entry| entry.op.kind != OpKind::Signpost);
        Ok(ops.filter(|&entry| passes(entry)).collect())
    }
}
