//! The one join: from a launch's call to its ops row, and from that to its memory operation.

use std::sync::Arc;

use foldhash::HashMap;
use serde::Deserialize;
use ts_rs::TS;

use super::{Launches, Memo, NocFiles, Run};
use crate::Result;
use crate::memory::{Link, OnDevice, OperationId, OperationRange};
use crate::ops::{self, OpsTable};
use crate::track::Call;

/// The memos of what depends on several parts.
#[derive(Default)]
pub(super) struct Joins {
    pub link: Memo<(), Link>,
    pub on_device: Memo<(), OnDevice>,
    calls: Memo<(), Calls>,
    pub launches: Memo<(), Launches>,
    pub noc_files: Memo<(), NocFiles>,
}

/// What the ops CSV and the memory report know of each call. Either may be absent.
#[derive(Default)]
pub struct Calls {
    table: Arc<OpsTable>,
    /// Positions in the table, by call count and replay.
    rows: HashMap<(u64, Option<u64>), Vec<usize>>,
    operations: HashMap<usize, OperationId>,
}

/// An ops row, with the memory operation that it is a part of.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub row: &'a ops::Row,
    pub operation: Option<OperationId>,
}

impl Run {
    /// An ops CSV that cannot be read only costs the links; its own report says why.
    pub fn calls(&self) -> Result<Arc<Calls>> {
        self.joins.calls.get((), || {
            let mut calls = Calls { table: self.ops().unwrap_or_default(), ..Calls::default() };
            for (at, row) in calls.table.rows.iter().enumerate() {
                if let Some(call) = row.call_count {
                    calls.rows.entry((call, row.replay)).or_default().push(at);
                }
            }
            for (&operation, rows) in self.link().iter().flat_map(|link| &link.rows) {
                calls.operations.extend(rows.iter().map(|&row| (row, operation)));
            }
            Ok(calls)
        })
    }
}

impl Calls {
    /// Where a call repeats, its n-th launch goes with its n-th row.
    pub fn row_of(&self, call: Call) -> Option<Row<'_>> {
        let rows = self.rows.get(&(call.id, call.replay.map(u64::from)))?;
        let is_on_its_chip =
            |at: &&usize| self.table.rows[**at].device.zip(call.chip).is_none_or(|(a, b)| a == b);
        let &at = rows.iter().filter(is_on_its_chip).nth(call.repeat as usize)?;
        Some(Row { row: &self.table.rows[at], operation: self.operations.get(&at).copied() })
    }

    /// The call of the row with this id.
    pub fn call_of(&self, id: u64) -> Option<Call> {
        let row = self.table.row(id)?;
        let alike = self.rows.get(&(row.call_count?, row.replay))?;
        let alike = alike.iter().map(|&at| &self.table.rows[at]);
        let repeat = alike.filter(|other| other.device == row.device && other.id < id).count();
        let replay = row.replay.map(|replay| replay as u32);
        Some(Call { id: row.call_count?, replay, repeat: repeat as u32, chip: row.device })
    }
}

/// A launch as a link names it: by its number, by its ops row, or by its run host ID.
#[derive(Clone, Copy, Debug, Default, Deserialize, TS)]
pub struct WantedLaunch {
    pub launch: Option<usize>,
    pub row: Option<u64>,
    pub call: Option<u64>,
    pub replay: Option<u32>,
}

impl WantedLaunch {
    pub fn is_named(self) -> bool {
        self.launch.is_some() || self.row.is_some() || self.call.is_some()
    }

    /// The position of the wanted one among launches, each given by its number and its calls.
    /// An ID with no replay names the first launch that has it.
    pub fn among<C: IntoIterator<Item = Call>>(
        self,
        calls: &Calls,
        launches: impl IntoIterator<Item = (Option<usize>, C)>,
    ) -> Option<usize> {
        let of_row = self.row.and_then(|row| calls.call_of(row));
        let is_it = |call: Call| match self.row {
            Some(_) => of_row.is_some_and(|wanted| wanted.is(call)),
            None => {
                Some(call.id) == self.call && self.replay.is_none_or(|n| call.replay == Some(n))
            }
        };
        launches.into_iter().position(|(number, its)| match self.launch {
            Some(_) => number == self.launch,
            None => its.into_iter().any(is_it),
        })
    }
}

impl OperationRange {
    /// The positions of the items that it leaves, given each one's operation. It narrows nothing
    /// if no item is joined to any.
    pub fn leaves(self, operations: impl IntoIterator<Item = Option<OperationId>>) -> Vec<usize> {
        let operations = Vec::from_iter(operations);
        let applies = self != Self::default() && operations.iter().any(Option::is_some);
        let is_left = |&at: &usize| !applies || operations[at].is_some_and(|id| self.contains(id));
        (0..operations.len()).filter(is_left).collect()
    }
}
