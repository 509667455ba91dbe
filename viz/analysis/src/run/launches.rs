//! A run's launches, each with one number, joined to their ops rows and memory operations.

use std::sync::Arc;

use serde::Serialize;
use ts_rs::TS;
use ttl_chip::Cycles;

use super::{Calls, Memo, OperationRange, Run, WantedLaunch};
use crate::kernels::launches::{IndexedLaunch, LaunchIndex};
use crate::kernels::logs::{Logs, Origin};
use crate::kernels::operations::{OperationList, TimedLaunches};
use crate::memory::OperationId;
use crate::track::Call;
use crate::warning::Warning;
use crate::{Error, Result};

/// A run's launches, in dispatch order.
pub struct Launches {
    pub all: Vec<LaunchRow>,
    logs: Arc<Logs>,
    index: Arc<LaunchIndex>,
    calls: Arc<Calls>,
    timed: Memo<(), TimedLaunches>,
    operations: Memo<OperationRange, OperationList>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct LaunchRow {
    /// Its number in dispatch order, from 1. Every page and link calls it by this.
    pub launch: usize,
    /// The operation, where anything names it.
    pub name: Option<Arc<str>>,
    /// The run host ID.
    pub call: Option<u64>,
    pub chip: Option<u32>,
    /// Which replay of a metal trace it was a part of.
    pub replay: Option<u32>,
    /// The longest kernel on any node.
    pub cycles: Option<Cycles>,
    pub micros: Option<f64>,
    pub nodes: u64,
    pub has_lines: bool,
    pub has_signposts: bool,
    pub has_trace: bool,
    pub has_race: bool,
    /// Its id in `ttl-trace ops`.
    pub row: Option<u64>,
    /// Its id in the memory report.
    pub operation: Option<OperationId>,
}

impl Run {
    pub fn launches(&self) -> Result<Arc<Launches>> {
        self.joins.launches.get((), || {
            let (logs, calls) = (self.logs()?, self.calls()?);
            let index = self.logs.index.get((), || LaunchIndex::new(&logs))?;
            let chip = logs.chip_info();
            let row = |(launch, number): (&IndexedLaunch, usize)| {
                let call = launch.calls(&logs).first().copied();
                let joined = call.and_then(|call| calls.row_of(call));
                LaunchRow {
                    launch: number,
                    name: launch.name.clone().or(joined.map(|its| its.row.op_code.clone())),
                    call: call.map(|call| call.id),
                    chip: launch.chip,
                    replay: call.and_then(|call| call.replay),
                    cycles: launch.cycles,
                    micros: launch.cycles.and_then(|cycles| chip.microseconds(cycles)),
                    nodes: launch.nodes,
                    has_lines: launch.has_lines,
                    has_signposts: launch.has_signposts,
                    has_trace: launch.has_trace,
                    has_race: launch.has_race,
                    row: joined.map(|its| its.row.id),
                    operation: joined.and_then(|its| its.operation),
                }
            };
            let all = index.launches.iter().zip(1..).map(row).collect();
            let (timed, operations) = Default::default();
            Ok(Launches { all, logs, index, calls, timed, operations })
        })
    }
}

impl Launches {
    pub fn origin(&self) -> Origin {
        self.logs.origin()
    }

    /// Those about the whole log.
    pub fn warnings(&self) -> &[Warning] {
        &self.index.warnings
    }

    pub fn get(&self, number: usize) -> Result<&LaunchRow> {
        number.checked_sub(1).and_then(|at| self.all.get(at)).ok_or_else(|| {
            Error::Absent(match self.all.len() {
                0 => "these logs hold no launch".to_owned(),
                last => format!("there is no launch {number}, only 1 to {last}"),
            })
        })
    }

    pub fn find(&self, wanted: WantedLaunch) -> Result<&LaunchRow> {
        let calls = self.all.iter().map(|row| (Some(row.launch), self.calls_of(row)));
        let what = match (wanted.among(&self.calls, calls), wanted) {
            (Some(at), _) => return Ok(&self.all[at]),
            (_, WantedLaunch { launch: Some(number), .. }) => return self.get(number),
            (_, WantedLaunch { row: Some(row), .. }) => format!("of row {row} of the ops CSV"),
            _ => format!("with the run host ID {}", wanted.call.unwrap_or_default()),
        };
        Err(Error::Absent(format!("these logs have no launch {what}")))
    }

    /// The launch of the ops row with this id.
    pub fn of_row(&self, id: u64) -> Result<&LaunchRow> {
        self.find(WantedLaunch { row: Some(id), ..WantedLaunch::default() })
    }

    /// One for each of its chips.
    pub fn calls_of(&self, launch: &LaunchRow) -> Vec<Call> {
        self.index.launches[launch.launch - 1].calls(&self.logs)
    }

    /// The logs of one launch, for any report to read.
    pub fn logs_of(&self, number: usize) -> Result<Logs> {
        self.get(number)?;
        Ok(self.index.launches[number - 1].narrow(&self.logs))
    }

    /// Whether a range of operations can narrow them.
    pub fn is_linked(&self) -> bool {
        self.all.iter().any(|launch| launch.operation.is_some())
    }

    pub fn within(&self, range: OperationRange) -> Vec<&LaunchRow> {
        let left = range.leaves(self.all.iter().map(|launch| launch.operation));
        left.into_iter().map(|at| &self.all[at]).collect()
    }

    /// The range's launches by operation. With line figures these are those of `ttl-trace lines`.
    pub fn operations(&self, range: OperationRange) -> Result<Arc<OperationList>> {
        self.operations.get(range, || {
            let timed = self.timed.get((), || TimedLaunches::new(&self.logs, &self.index))?;
            Ok(timed.rank(&self.index, &self.within(range)))
        })
    }

    /// The nearest other launch of the same operation, or else of any, and an earlier one if
    /// there is one.
    pub fn neighbour(&self, launch: &LaunchRow) -> usize {
        let own = launch.launch;
        let others = self.all.iter().filter(|other| other.launch != own);
        let distance =
            |it: &&LaunchRow| (it.name != launch.name, it.launch > own, it.launch.abs_diff(own));
        others.min_by_key(distance).map_or(own, |found| found.launch)
    }
}
