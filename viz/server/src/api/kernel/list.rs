//! The launches to choose from.

use serde::Deserialize;
use ts_rs::TS;
use ttl_analysis::memory::OperationId;

use super::run::{LaunchRow, Run};
use crate::api::window::{RowWindow, Words, sort_by};
use crate::failure::Answer;
use crate::reports::Selection;

#[derive(Deserialize, TS)]
pub(super) struct LaunchesQuery {
    first: Option<OperationId>,
    last: Option<OperationId>,
    search: Option<String>,
    sort: Option<LaunchOrder>,
    #[serde(default)]
    descending: bool,
    /// The launch whose place in the list is wanted.
    find: Option<usize>,
    offset: Option<usize>,
    limit: Option<usize>,
}

#[derive(Clone, Copy, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
enum LaunchOrder {
    Launch,
    Name,
    Cycles,
    Nodes,
}

pub(super) fn launches(
    selection: &Selection,
    query: LaunchesQuery,
) -> Answer<RowWindow<LaunchRow>> {
    let run = Run::of(selection)?;
    let (all, words) = (&run.index.launches, Words::new(query.search.as_deref()));
    let mut listed = run.within(query.first, query.last);
    listed.retain(|&at| {
        words.occur_in(|| {
            let call = all[at].id.map(|id| id.run_host_id.to_string()).unwrap_or_default();
            format!("{at} {call} {}", run.name(at).map_or("", |name| name))
        })
    });
    let descending = query.descending;
    match query.sort.unwrap_or(LaunchOrder::Launch) {
        LaunchOrder::Launch => sort_by(&mut listed, descending, |&at| Some(at)),
        LaunchOrder::Name => sort_by(&mut listed, descending, |&at| run.name(at)),
        LaunchOrder::Cycles => sort_by(&mut listed, descending, |&at| all[at].cycles),
        LaunchOrder::Nodes => sort_by(&mut listed, descending, |&at| Some(all[at].nodes)),
    }
    let found = listed.iter().position(|&at| Some(at) == query.find);
    Ok(RowWindow { found, ..RowWindow::of(&listed, query.offset, query.limit, |&at| run.row(at)) })
}
