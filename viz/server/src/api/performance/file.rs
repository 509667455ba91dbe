//! What a file of the Performance page holds: the chosen ops, and then other passes and regions.

use itertools::Itertools;
use ttl_analysis::ops::explore::{Explorer, Filter, Stack};
use ttl_analysis::ops::report::{GroupBy, Options, PassChoice};
use ttl_analysis::ops::{COLUMNS, OpKind, OpRow};
use ttl_analysis::text::plural;

use super::query::OpsQuery;
use crate::api::table::parse_query;
use crate::failure::{Answer, Failure};
use crate::page_file::{Params, Recording, Table};

/// The other choices of rows may add so many ops, or about 5 MB.
const MOST_OTHER_OPS: usize = 8000;
/// Each choice is made of all the CSV's rows again, so this many bound the time.
const MOST_ROWS_READ: usize = 500_000;

const GROUPS: [(&str, GroupBy); 4] = [
    ("memory", GroupBy::Memory),
    ("op", GroupBy::Op),
    ("category", GroupBy::Category),
    ("alike", GroupBy::Alike),
];

/// Returns where the page opens, and what the file holds in words.
pub(crate) fn record(file: &mut Recording<'_>, options: &Options) -> Answer<(Params, String)> {
    let none = Params::default();
    file.unspoken = none
        .with_any("start_signpost", options.start_signpost.as_ref())
        .with_any("end_signpost", options.end_signpost.as_ref())
        .with_any("arch", options.arch.map(|product| product.name()));
    let pass = match options.pass {
        Some(PassChoice::Index(index)) => none.with("pass", index),
        Some(PassChoice::All) => none.with("pass", "all"),
        _ => none.clone(),
    };
    let whole = none.with("ignore_signposts", true);
    let around = pass.with_any("ignore_signposts", options.ignore_signposts.then_some(true));
    let chosen = around.with_any("region", options.region.as_ref());

    let scope = |file: &Recording<'_>, rows: &Params| {
        parse_query::<OpsQuery>(&file.query(rows)).map(|query| query.scope())
    };
    let explore = |file: &Recording<'_>, rows: &Params| -> Answer<_> {
        Ok(file.run.explore_ops(&scope(file, rows)?)?)
    };
    let first = explore(file, &chosen)?;
    if let Some(why) = &first.report.selection.refusal {
        return Err(Failure::bad_request(why));
    }
    file.warnings.extend_from_slice(&first.report.warnings);
    record_rows(file, &chosen, &first)?;

    let wider = explore(file, &around)?;
    let parts = file.run.ops_summary(&scope(file, &around)?)?.parts;
    let passes = parts.passes.iter().map(|line| (none.with("pass", line.index), line.device_ops));
    let regions = parts.regions.iter().sorted_by_key(|region| region.depth).map(|region| {
        let rows = if region.selected { &around } else { &none };
        (rows.with("region", &region.path), region.device_ops)
    });
    let all = first.table.rows.len() / first.report.totals.chips.max(1);
    let sums = [(none.with("pass", "all"), all), (whole, all)];
    let others = [around.clone(), none.clone()].map(|rows| (rows, wider.report.ops.len()));
    let others = others.into_iter().chain(regions).chain(passes).chain(sums);

    let (mut ops_left, mut turns) =
        (MOST_OTHER_OPS, MOST_ROWS_READ / first.table.rows.len().max(1));
    let mut is_whole = true;
    for (rows, ops) in others.unique_by(|it| it.0.clone()).filter(|it| it.0 != chosen) {
        let fits = ops <= ops_left && turns > 0;
        if fits {
            (ops_left, turns) = (ops_left - ops, turns - 1);
            record_rows(file, &rows, &*explore(file, &rows)?)?;
        }
        is_whole &= fits;
    }

    let totals = &first.report.totals;
    let ops = plural((totals.device_ops + totals.host_ops) as u64, "op");
    let holds = match (parts.passes.len() > 1 || !parts.regions.is_empty(), is_whole) {
        (false, _) => ops,
        (true, true) => format!("{ops}, and the run's other passes and regions"),
        (true, false) => format!("{ops}, and those of the run's passes and regions that fit"),
    };
    let start = pass.with_any("whole", options.ignore_signposts.then_some(1));
    Ok((start.with_any("region", options.region.as_ref()), holds))
}

/// Every view of one choice of rows.
fn record_rows(file: &mut Recording<'_>, rows: &Params, explorer: &Explorer) -> Answer<()> {
    let views = ["performance/summary", "performance/advice", "performance/charts"];
    file.ask(&views.map(|route| (route, rows.clone())))?;
    file.table("performance/rows", rows, &table_of(explorer)?)?;
    let ops = explorer.matching(&Filter::default());
    for (name, group) in GROUPS {
        let stacks = explorer.stack(&ops, group);
        let mut table = Table::new(stacks.iter().map(|stack| (stack.slowest, stack)))?;
        for column in Stack::ORDERS {
            table.order(column, |descending| {
                let mut sorted = stacks.clone();
                Stack::sort(&mut sorted, column, descending);
                sorted.iter().map(|stack| stack.slowest).collect()
            });
        }
        file.table("performance/stacked", &rows.with("group", name), &table)?;
    }
    let details = explorer.report.ops.iter().map(|op| ("performance/row", rows.with("row", op.id)));
    file.ask(&Vec::from_iter(details))
}

fn table_of(explorer: &Explorer) -> Answer<Table> {
    let (ops, unfiltered) = (&explorer.report.ops, Filter::default());
    let mut table = Table::new(ops.iter().map(|op| (op.id, OpRow::of(op))))?;
    table.texts = ops.iter().map(|op| op.searchable()).collect();
    table.found_by = ops.iter().enumerate().map(|(position, op)| (op.id, position)).collect();
    for column in COLUMNS.iter() {
        table.order(column.name, |descending| {
            explorer.listed(&unfiltered, Some(column), descending).iter().map(|op| op.id).collect()
        });
    }
    let listed = ops.iter().filter(|op| op.kind != OpKind::Signpost);
    let terms = listed.flat_map(|op| {
        let alike = op.alike.map(|alike| format!("like:{}", alike.id));
        op.terms().chain(alike).map(|term| (term, op.id))
    });
    for (term, ids) in terms.into_group_map() {
        table.list(term, ids);
    }
    Ok(table)
}
