//! What changed in memory with each operation, those without rows in `buffers` included.

use std::collections::{BTreeMap, BTreeSet};

use super::listings::{Changes, Listed, Listing, Listings};
use super::operations::Operation;
use super::tensors::{self, Tensor};
use crate::memory::buffer::Place;
use crate::text::plural;
use crate::warning::{Warning, WarningKind};

#[derive(Debug, Default)]
pub struct Snapshots {
    /// Each operation has one, unless its rows were not recorded.
    pub changes: Vec<Option<Changes>>,
    pub devices: BTreeSet<u64>,
    pub warnings: Vec<Warning>,
}

struct Builder<'a> {
    operations: &'a [Operation],
    tensors: &'a [Tensor],
    result: Snapshots,
    /// These were alive after the last operation that has rows.
    alive: BTreeMap<Place, Listing>,
}

impl Snapshots {
    pub fn new(listings: Listings, operations: &[Operation], tensors: &[Tensor]) -> Self {
        let Listings { listed, unusable_rows, .. } = listings;
        let mut builder =
            Builder { operations, tensors, result: Self::default(), alive: BTreeMap::new() };
        let has_no_rows = listed.is_empty();
        listed.into_iter().for_each(|listed| builder.add(listed));
        builder.pass_empty(operations.len(), has_no_rows);
        builder.finish(unusable_rows)
    }
}

impl Builder<'_> {
    fn add(&mut self, Listed { at, buffers, mut changes }: Listed) {
        let new = changes.iter().flat_map(|change| change.1).count();
        let was_emptied = self.pass_empty(at, buffers - new > self.operations[at].outputs.len());
        for &(place, listing) in changes.iter() {
            self.result.devices.insert(place.device);
            match listing {
                Some(listing) => self.alive.insert(place, listing),
                None => self.alive.remove(&place),
            };
        }
        if was_emptied {
            changes = self.alive.iter().map(|(&place, &listing)| (place, Some(listing))).collect();
        }
        self.result.changes.push(Some(changes));
    }

    /// Accounts for the operations before `next` that have no rows. Either nothing was alive, or
    /// the rows are lost, as they must be if buffers `survive` them or they made a tensor.
    /// Returns whether memory was empty after any.
    fn pass_empty(&mut self, next: usize, survive: bool) -> bool {
        let mut was_emptied = false;
        for operation in &self.operations[self.result.changes.len()..next] {
            let mut outputs = operation.outputs.iter();
            let allocates = outputs.any(|&id| {
                tensors::position(self.tensors, id)
                    .is_some_and(|t| self.tensors[t].address.is_some())
            });
            let is_lost = survive || allocates || operation.failed;
            let freed = self.alive.keys().take_while(|_| !was_emptied).map(|&place| (place, None));
            self.result.changes.push((!is_lost).then(|| freed.collect()));
            was_emptied |= !is_lost;
        }
        was_emptied
    }

    fn finish(mut self, unusable_rows: u64) -> Snapshots {
        let pairs = self.result.changes.iter().zip(self.operations);
        let lost =
            pairs.filter(|(changes, operation)| changes.is_none() && !operation.failed).count();
        if lost > 0 {
            let message = format!(
                "the report lists no buffers for {}; what is known of them comes from their \
                 captured graphs",
                plural(lost as u64, "operation")
            );
            self.result.warnings.push(Warning::new(WarningKind::MissingBuffers, message));
        }
        if unusable_rows > 0 {
            let message = format!(
                "left out {} of the table `buffers` without a known operation, buffer type, \
                 address or size",
                plural(unusable_rows, "row")
            );
            self.result.warnings.push(Warning::new(WarningKind::UnreadableRows, message));
        }
        self.result
    }
}
