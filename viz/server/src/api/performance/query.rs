//! The parameters that the page's routes share.

use itertools::Itertools;
use serde::Deserialize;
use ts_rs::TS;
use ttl_analysis::memory::OperationId;
use ttl_analysis::ops::explore::{Explorer, Filter};
use ttl_analysis::ops::report::{GroupBy, IdRange, Op, Options, PassChoice};
use ttl_analysis::ops::{COLUMNS, Column};
use ttl_analysis::run::{OperationRange, OpsScope};
use ttl_chip::Product;

use crate::failure::{Answer, Failure};
use crate::reports::Selection;

#[derive(Default, Deserialize, TS)]
#[serde(default)]
pub(super) struct OpsQuery {
    // What the report covers and assumes, as the flags of `ttl-trace ops` say it.
    start_signpost: Option<String>,
    end_signpost: Option<String>,
    ignore_signposts: bool,
    /// A pass's number, `warm` or `all`.
    #[ts(as = "Option<String>")]
    pass: Option<PassChoice>,
    /// A region's name or path.
    region: Option<String>,
    first_row: Option<u64>,
    last_row: Option<u64>,
    /// The range of the memory report's operations. It sets aside the last signpost.
    first: Option<OperationId>,
    last: Option<OperationId>,
    arch: Option<Product>,
    active_experts: Option<u32>,
    tracing_mode: bool,
    no_merge_devices: bool,
    no_host_ops: bool,

    /// Words in the op's row.
    search: Option<String>,
    /// Terms such as `op:Matmul` or `flag:suspect`.
    only: Vec<String>,
    min_us: Option<f64>,
    max_us: Option<f64>,
    /// The id of an op, for those that are alike it.
    like: Option<u64>,

    /// The name of a column of the view.
    pub sort: Option<String>,
    pub descending: bool,
    /// The id of a row to find or to describe.
    pub row: Option<u64>,
    pub group: GroupBy,
}

impl OpsQuery {
    pub fn scope(&self) -> OpsScope {
        let (first, last) = (self.first_row.unwrap_or(0), self.last_row.unwrap_or(u64::MAX));
        let options = Options {
            start_signpost: self.start_signpost.clone(),
            end_signpost: self.end_signpost.clone(),
            ignore_signposts: self.ignore_signposts,
            id_range: self.first_row.or(self.last_row).map(|_| IdRange { first, last }),
            pass: self.pass,
            region: self.region.clone(),
            arch: self.arch,
            active_experts: self.active_experts,
            tracing_mode: self.tracing_mode,
            no_merge_devices: self.no_merge_devices,
            no_host_ops: self.no_host_ops,
            ..Options::default()
        };
        OpsScope { options, operations: OperationRange { first: self.first, last: self.last } }
    }

    pub fn filter(&self) -> Answer<Filter<'_>> {
        let mut filter = Filter::default();
        for term in &self.only {
            filter.allow(term).map_err(Failure::bad_request)?;
        }
        (filter.min_us, filter.max_us) = (self.min_us, self.max_us);
        (filter.search, filter.like) = (self.search.as_deref(), self.like);
        Ok(filter)
    }

    /// What `describe` makes of the ops that pass the filter.
    pub fn of_matching<A>(
        &self,
        run: &Selection,
        describe: fn(&Explorer, &[&Op]) -> A,
    ) -> Answer<A> {
        let explorer = run.explore_ops(&self.scope())?;
        Ok(describe(&explorer, &explorer.matching(&self.filter()?)))
    }

    /// The column of the table to sort by.
    pub fn column(&self) -> Answer<Option<&'static Column>> {
        let named = |name: &String| {
            COLUMNS.iter().find(|column| column.name == name).ok_or_else(|| {
                let names = COLUMNS.iter().map(|column| column.name).join(", ");
                Failure::bad_request(format!("`sort` names no column; the columns are {names}"))
            })
        };
        self.sort.as_ref().map(named).transpose()
    }
}
