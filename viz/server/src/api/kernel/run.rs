//! The launches of the selected logs, joined to their ops rows and memory operations.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Serialize;
use ts_rs::TS;
use ttl_analysis::kernels::launches::{IndexedLaunch, LaunchIndex};
use ttl_analysis::kernels::lines::Annotated;
use ttl_analysis::kernels::logs::Logs;
use ttl_analysis::memory::OperationId;
use ttl_analysis::ops::Row;
use ttl_chip::Cycles;

use crate::failure::{Answer, Failure};
use crate::reports::{Kind, Selection};

pub(super) struct Run {
    pub logs: Arc<Logs>,
    pub index: Arc<LaunchIndex>,
    /// One for each launch.
    joins: Vec<Join>,
}

#[derive(Default)]
struct Join {
    op_code: Option<Arc<str>>,
    row: Option<u64>,
    operation: Option<OperationId>,
}

#[derive(Serialize, TS)]
pub(super) struct LaunchRow {
    /// Its position in dispatch order, from 0.
    launch: usize,
    /// The operation, where anything names it.
    name: Option<Arc<str>>,
    /// The run host ID.
    call: Option<u64>,
    chip: Option<u32>,
    /// Which replay of a metal trace it was a part of.
    replay: Option<u32>,
    /// The longest kernel on any node.
    cycles: Option<Cycles>,
    micros: Option<f64>,
    nodes: u64,
    has_lines: bool,
    has_signposts: bool,
    has_trace: bool,
    /// Its id in `ttl-trace ops`, and in the memory report.
    row: Option<u64>,
    operation: Option<OperationId>,
}

impl Run {
    pub fn of(selection: &Selection) -> Answer<Arc<Self>> {
        selection.keep_joint("", || {
            let logs = selection.logs()?;
            let index = selection.keep(Kind::Logs, "", || Ok(LaunchIndex::new(&logs)?))?;
            Ok(Self { joins: join(selection, &index), logs, index })
        })
    }

    pub fn launch(&self, position: usize) -> Answer<&IndexedLaunch> {
        self.index.launches.get(position).ok_or_else(|| match self.index.launches.len() {
            0 => Failure::not_found("these logs hold no launch"),
            n => Failure::not_found(format!("there is no launch {position}, only 0 to {}", n - 1)),
        })
    }

    /// The logs of one launch.
    pub fn narrow(&self, position: usize) -> Answer<Logs> {
        Ok(self.launch(position)?.narrow(&self.logs))
    }

    pub fn annotated(&self, selection: &Selection, position: usize) -> Answer<Arc<Annotated>> {
        let make = || Ok(Annotated::new(&self.narrow(position)?)?);
        selection.keep(Kind::Logs, &position.to_string(), make)
    }

    pub fn name(&self, position: usize) -> Option<&Arc<str>> {
        self.index.launches[position].name.as_ref().or(self.joins[position].op_code.as_ref())
    }

    /// Whether a range of operations can narrow the launches.
    pub fn is_linked(&self) -> bool {
        self.joins.iter().any(|join| join.operation.is_some())
    }

    /// The launches of a range of operations, or all if it cannot apply.
    pub fn within(&self, first: Option<OperationId>, last: Option<OperationId>) -> Vec<usize> {
        let applies = first.or(last).is_some() && self.is_linked();
        let range = first.unwrap_or(0)..=last.unwrap_or(OperationId::MAX);
        let is_in = |&at: &usize| self.joins[at].operation.is_some_and(|id| range.contains(&id));
        (0..self.joins.len()).filter(|at| !applies || is_in(at)).collect()
    }

    pub fn row(&self, position: usize) -> LaunchRow {
        let (launch, join) = (&self.index.launches[position], &self.joins[position]);
        LaunchRow {
            launch: position,
            name: self.name(position).cloned(),
            call: launch.id.map(|id| id.run_host_id),
            chip: launch.chip,
            replay: launch.id.and_then(|id| id.replay).map(|replay| replay.trace_id_counter),
            cycles: launch.cycles,
            micros: launch.cycles.and_then(|cycles| self.logs.chip_info().microseconds(cycles)),
            nodes: launch.nodes,
            has_lines: launch.has_lines,
            has_signposts: launch.has_signposts,
            has_trace: launch.has_trace,
            row: join.row,
            operation: join.operation,
        }
    }
}

/// An ops CSV that cannot be read only costs the links; its own page says why.
fn join(selection: &Selection, index: &LaunchIndex) -> Vec<Join> {
    let (table, link) = (selection.ops().ok(), selection.link());
    let rows: &[Row] = table.as_ref().map_or(&[], |table| &table.rows);
    let operations: HashMap<usize, OperationId> = (link.iter().flat_map(|link| &link.rows))
        .flat_map(|(&operation, rows)| rows.iter().map(move |&row| (row, operation)))
        .collect();
    let mut by_call: HashMap<(u64, Option<u64>), Vec<usize>> = HashMap::new();
    for (at, row) in rows.iter().enumerate() {
        if let Some(call) = row.call_count {
            by_call.entry((call, row.replay)).or_default().push(at);
        }
    }
    let find = |launch: &IndexedLaunch| {
        let id = launch.id.filter(|id| id.repeat == 0)?;
        let replay = id.replay.map(|replay| u64::from(replay.trace_id_counter));
        let calls = |replay| by_call.get(&(id.run_host_id, replay));
        let on_its_chip =
            |&at: &usize| rows[at].device.zip(launch.chip).is_none_or(|(a, b)| a == b);
        let at = calls(replay).or_else(|| calls(None))?.iter().copied().find(on_its_chip)?;
        Some(Join {
            op_code: Some(rows[at].op_code.clone()),
            row: Some(rows[at].id),
            operation: operations.get(&at).copied(),
        })
    };
    index.launches.iter().map(|launch| find(launch).unwrap_or_default()).collect()
}
