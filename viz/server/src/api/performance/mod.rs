//! The Performance page: the ops of a CSV as a table, stacked, charted, and beside other runs.

mod compare;
pub(super) mod file;
mod query;

use axum::extract::RawQuery;
use axum::http::header;
use axum::response::IntoResponse;
use ttl_analysis::listing::{Paging, RowWindow};
use ttl_analysis::ops::explore::{Explorer, OpDetail, Stack};
use ttl_analysis::ops::{OpKind, OpRow};

use self::query::OpsQuery;
use super::Area;
use super::table::{parse_query, select};
use crate::caller::Caller;
use crate::failure::{Answer, Failure};
use crate::reports::Selection;

pub(super) fn add(area: &mut Area) {
    area.get("summary", |run, query: OpsQuery| Ok(run.ops_summary(&query.scope())?))
        .get("slowest", |run, query: OpsQuery| Ok(run.explore_ops(&query.scope())?.slowest()))
        .get("matched", |run, query: OpsQuery| query.of_matching(run, Explorer::subtotal))
        .get("advice", |run, query: OpsQuery| query.of_matching(run, Explorer::advice))
        .get("charts", |run, query: OpsQuery| query.of_matching(run, Explorer::charts))
        .get_parts("rows", rows)
        .get("row", row)
        .get_parts("stacked", stacked)
        .get_parts("compare", compare::compare)
        .route::<OpsQuery, String>("csv", axum::routing::get(csv));
}

fn rows(selection: &Selection, (query, paging): (OpsQuery, Paging)) -> Answer<RowWindow<OpRow>> {
    let explorer = selection.explore_ops(&query.scope())?;
    let ops = explorer.listed(&query.filter()?, query.column()?, query.descending);
    let wanted = query.row.and_then(|id| explorer.find(id));
    let found = wanted.and_then(|wanted| ops.iter().position(|op| op.id == wanted.id));
    Ok(RowWindow { found, ..RowWindow::of(&ops, paging, |op| OpRow::of(op)) })
}

fn row(selection: &Selection, query: OpsQuery) -> Answer<OpDetail> {
    let id = query.row.ok_or_else(|| Failure::bad_request("name a row"))?;
    Ok(selection.op_detail(&query.scope(), id)?)
}

/// What `ttl-trace ops --csv` writes, for the rows of the table.
async fn csv(caller: Caller, RawQuery(query): RawQuery) -> Answer<impl IntoResponse> {
    let file = caller.work(move |catalog| {
        let address = query.unwrap_or_default();
        let query: OpsQuery = parse_query(&address)?;
        let explorer = select(catalog, &address)?.explore_ops(&query.scope())?;
        let mut ops = explorer.listed(&query.filter()?, query.column()?, query.descending);
        ops.retain(|op| op.kind != OpKind::Signpost);
        let mut file = Vec::new();
        explorer.report.write_csv_of(ops, true, &mut file).map_err(Failure::internal)?;
        Ok(file)
    });
    Ok(([(header::CONTENT_TYPE, "text/csv; charset=utf-8")], file.await?))
}

fn stacked(selection: &Selection, (query, paging): (OpsQuery, Paging)) -> Answer<RowWindow<Stack>> {
    let explorer = selection.explore_ops(&query.scope())?;
    let mut stacks = explorer.stack(&explorer.matching(&query.filter()?), query.group);
    query.sort.inspect(|by| Stack::sort(&mut stacks, by, query.descending));
    Ok(RowWindow::of(&stacks, paging, Stack::clone))
}
