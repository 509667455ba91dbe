//! The `buffers` table, which lists all that is alive after each operation, boiled down as it
//! streams by to what changed.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use ttl_profile::text::plural;
use ttl_profile::warning::Warning;

use super::database::{Cells, Database, Rows};
use super::operations::{self, Operation};
use super::tensors::{self, Tensor};
use crate::Result;
use crate::memory::buffer::Place;
use crate::memory::memory_config::Memory;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Listing {
    pub bytes: u64,
    pub sharded: Option<bool>,
}

/// What a place now holds, where that is not what it held before.
pub type Changes = Vec<(Place, Option<Listing>)>;

#[derive(Debug, Default)]
pub struct Snapshots {
    /// For each operation; `None` where its rows were not recorded.
    pub changes: Vec<Option<Changes>>,
    pub devices: BTreeSet<u64>,
    pub warnings: Vec<Warning>,
}

struct Builder<'a> {
    operations: &'a [Operation],
    tensors: &'a [Tensor],
    result: Snapshots,
    previous: Vec<(Place, Listing)>,
    current: Vec<(Place, Listing)>,
    /// The position of the operation whose rows are arriving.
    at: Option<usize>,
    in_order: bool,
    unusable: u64,
}

impl Snapshots {
    pub fn read(database: &Database, operations: &[Operation], tensors: &[Tensor]) -> Result<Self> {
        let columns = [
            "operation_id",
            "device_id",
            "address",
            "max_size_per_bank",
            "buffer_type",
            "buffer_layout",
        ];
        let scan = |rows| -> Result<_> {
            let mut builder = Builder::new(operations, tensors);
            database.scan("buffers", &columns, rows, |row| builder.add(row))?;
            Ok(builder)
        };
        // TT-NN writes the rows in order, and sorting millions of them takes seconds.
        let builder = scan(Rows::All)?;
        Ok(if builder.in_order { builder } else { scan(Rows::ByOperation)? }.finish())
    }
}

impl<'a> Builder<'a> {
    fn new(operations: &'a [Operation], tensors: &'a [Tensor]) -> Self {
        Self {
            operations,
            tensors,
            result: Snapshots::default(),
            previous: Vec::new(),
            current: Vec::new(),
            at: None,
            in_order: true,
            unusable: 0,
        }
    }

    fn add(&mut self, row: &Cells<'_>) {
        let id = row.number(0);
        let same = self.at.filter(|&at| Some(self.operations[at].id) == id);
        let at = same.or_else(|| operations::position(self.operations, id?));
        let memory = match row.number(4) {
            Some(code) => Memory::from_code(code),
            None => row.text(4).and_then(|name| Memory::parse(&name)),
        };
        let (Some(at), Some(memory), Some(address), Some(bytes)) =
            (at, memory, row.amount(2), row.amount(3))
        else {
            self.unusable += 1;
            return;
        };
        self.in_order &= self.at <= Some(at);
        if !self.in_order {
            return;
        }
        if same.is_none() {
            self.end_operation();
            self.at = Some(at);
        }
        let place = Place { device: row.number(1).unwrap_or(0), memory, address };
        let sharded = row.number(5).map(|layout| layout != 0);
        self.current.push((place, Listing { bytes, sharded }));
    }

    fn end_operation(&mut self) {
        let Some(at) = self.at else { return };
        let mut current = std::mem::take(&mut self.current);
        current.sort_unstable_by_key(|&(place, listing)| (place, Reverse(listing.bytes)));
        current.dedup_by_key(|(place, _)| *place);
        if self.result.changes.len() < at {
            let new = differences(&self.previous, &current).iter().flat_map(|c| c.1).count();
            self.pass_empty(at, current.len() - new > self.operations[at].outputs.len());
        }
        let changes = differences(&self.previous, &current);
        self.result.devices.extend(changes.iter().map(|(place, _)| place.device));
        self.result.changes.push(Some(changes));
        self.current = std::mem::replace(&mut self.previous, current);
        self.current.clear();
    }

    /// Accounts for the operations before `next` that have no rows. Either nothing was alive, or
    /// the rows are lost, as they must be if buffers `survive` them or they made a tensor.
    fn pass_empty(&mut self, next: usize, survive: bool) {
        for operation in &self.operations[self.result.changes.len()..next] {
            let mut outputs = operation.outputs.iter();
            let allocates = outputs.any(|&id| {
                tensors::position(self.tensors, id)
                    .is_some_and(|t| self.tensors[t].address.is_some())
            });
            let is_lost = survive || allocates || operation.failed;
            let emptied = (!is_lost).then(|| differences(&std::mem::take(&mut self.previous), &[]));
            self.result.changes.push(emptied);
        }
    }

    fn finish(mut self) -> Snapshots {
        self.end_operation();
        self.pass_empty(self.operations.len(), self.at.is_none());
        let pairs = self.result.changes.iter().zip(self.operations);
        let lost =
            pairs.filter(|(changes, operation)| changes.is_none() && !operation.failed).count();
        if lost > 0 {
            let message = format!(
                "the report lists no buffers for {}; what is known of them comes from their \
                 captured graphs",
                plural(lost as u64, "operation")
            );
            self.result.warnings.push(Warning::new("missing_buffers", message));
        }
        if self.unusable > 0 {
            let message = format!(
                "left out {} of the table `buffers` without a known operation, buffer type, \
                 address or size",
                plural(self.unusable, "row")
            );
            self.result.warnings.push(Warning::new("unreadable_rows", message));
        }
        self.result
    }
}

/// Both lists are sorted by place.
fn differences(before: &[(Place, Listing)], after: &[(Place, Listing)]) -> Changes {
    let mut changes = Vec::new();
    let mut before = before.iter().peekable();
    for &(place, listing) in after {
        while let Some((gone, _)) = before.next_if(|old| old.0 < place) {
            changes.push((*gone, None));
        }
        if before.next_if(|old| old.0 == place).is_none_or(|old| old.1 != listing) {
            changes.push((place, Some(listing)));
        }
    }
    changes.extend(before.map(|(gone, _)| (*gone, None)));
    changes
}
