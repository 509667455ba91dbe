//! The Performance page: the ops of a CSV as a table, stacked, charted, and beside other runs.

mod compare;
mod detail;
mod query;
mod rows;
mod summary;

use ttl_analysis::ops::explore::{Charts, Stack};

use self::query::{OpsQuery, OpsSort};
use super::Area;
use super::window::{RowWindow, sort_by};
use crate::failure::Answer;
use crate::reports::Selection;

pub(super) fn add(area: &mut Area) {
    area.get("summary", summary::summary)
        .get("slowest", summary::slowest)
        .get("matched", summary::matched)
        .get("advice", summary::advice)
        .get("rows", rows::rows)
        .get("row", detail::row)
        .get("stacked", stacked)
        .get("charts", charts)
        .get("compare", compare::compare)
        .route::<OpsQuery, String>("csv", axum::routing::get(rows::csv));
}

fn stacked(selection: &Selection, query: OpsQuery) -> Answer<RowWindow<Stack>> {
    let explorer = query.explorer(selection)?;
    let mut stacks = explorer.stack(&query.matching(&explorer)?, query.group);
    match query.sort {
        Some(OpsSort::Name) => sort_by(&mut stacks, query.descending, |s| Some(s.name.clone())),
        Some(key) => sort_by(&mut stacks, query.descending, |stack| match key {
            OpsSort::Category => Some(f64::from(stack.category as u8)),
            OpsSort::Chip => stack.device.map(f64::from),
            OpsSort::Count => Some(stack.count as f64),
            OpsSort::Mean => stack.mean_us,
            OpsSort::Gap => stack.gap_us,
            OpsSort::Dram => stack.dram_percent,
            OpsSort::Flops => stack.flops_percent.map(|spread| spread.weighted_mean),
            OpsSort::Share => stack.percent,
            _ => stack.device_time_us,
        }),
        None => {}
    }
    Ok(RowWindow::of(&stacks, query.offset, query.limit, Stack::clone))
}

fn charts(selection: &Selection, query: OpsQuery) -> Answer<Charts> {
    let explorer = query.explorer(selection)?;
    Ok(explorer.charts(&query.matching(&explorer)?))
}
