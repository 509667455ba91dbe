//! A run as a whole: its launches grouped into operations, and ranked by their total time.

mod choice;
mod closing;
mod listed;
mod of_lines;
mod signature;
mod text;

use std::sync::Arc;

use indexmap::IndexMap;
use serde::Serialize;
use ts_rs::TS;
use ttl_chip::Cycles;

pub use self::choice::{Choice, Reported, WhichLaunches};
pub use self::closing::ClosingReport;
pub use self::listed::{OperationList, OperationRow, TimedLaunches};
pub(super) use self::of_lines::{LaunchSignatures, of_programs};
pub(crate) use self::signature::hash_of;
pub use self::signature::{Signature, Signatures};
pub use self::text::Caption;
use super::coverage::LaunchKey;
use crate::text::percent;

/// The launches that have one [`Signature`].
#[derive(Clone, Debug, Serialize, TS)]
#[ts(rename = "RankedOperation")]
pub struct Operation {
    pub name: String,
    /// One for each tensor. These two are empty where the logs do not list the tensors.
    pub shapes: Vec<Vec<u64>>,
    pub dtypes: Vec<String>,
    /// Columns and rows.
    pub grid: Option<[u32; 2]>,
    /// The launch's number, from 1. In a log without launch records it is the run host ID.
    pub first_launch: u64,
    pub launches: u64,
    /// The sum over its launches, each by its longest kernel.
    pub cycles: Cycles,
    /// This is a share of all operations of the run.
    pub percent: Option<f64>,
    pub min: Cycles,
    pub max: Cycles,
    /// From the shortest launch to the longest, as a share of the mean.
    pub spread_percent: Option<f64>,
    /// That of its first launch, in a few words.
    pub verdict: Option<&'static str>,
    #[serde(skip)]
    signature: Arc<Signature>,
    #[serde(skip)]
    first: LaunchKey,
}

impl Operation {
    fn mean(&self) -> Cycles {
        Cycles((self.cycles.0 as f64 / self.launches as f64).round() as u64)
    }

    /// Its tensors and its grid, as far as they are known. Without a record, only its threads are.
    pub(super) fn describe_arguments(&self) -> Option<String> {
        if let LaunchKey::Logged(..) = self.first {
            return Some(self.name.clone());
        }
        let grid = self.grid.map(|_| format!("grid {}", self.signature.describe_grid()));
        let tensors = (!self.shapes.is_empty()).then(|| self.signature.describe_tensors());
        tensors.into_iter().chain(grid).reduce(|tensors, grid| format!("{tensors}, {grid}"))
    }
}

impl LaunchKey {
    fn number(self) -> u64 {
        match self {
            Self::Record(record) => record as u64 + 1,
            Self::Logged(id, _) => id.run_host_id,
        }
    }
}

#[derive(Default)]
struct Ranking(IndexMap<Arc<Signature>, Operation>);

impl Ranking {
    /// Takes the launches in dispatch order, and returns the operation that each belongs to.
    fn add(&mut self, key: LaunchKey, signature: Signature, cycles: Cycles) -> &mut Operation {
        let signature = Arc::new(signature);
        let operation = self.0.entry(signature.clone()).or_insert_with(|| Operation {
            name: signature.name.clone(),
            shapes: signature.shapes(),
            dtypes: signature.tensors.iter().map(|tensor| tensor.dtype.clone()).collect(),
            grid: signature.grid,
            first_launch: key.number(),
            launches: 0,
            cycles: Cycles(0),
            percent: None,
            min: cycles,
            max: cycles,
            spread_percent: None,
            verdict: None,
            signature,
            first: key,
        });
        operation.launches += 1;
        operation.cycles += cycles;
        (operation.min, operation.max) = (operation.min.min(cycles), operation.max.max(cycles));
        operation
    }

    /// The one with the most time comes first.
    fn finish(self) -> Vec<Operation> {
        let mut operations = Vec::from_iter(self.0.into_values());
        let total = operations.iter().map(|operation| operation.cycles).sum();
        for operation in &mut operations {
            operation.percent = percent(operation.cycles, total);
            let range = percent(operation.max.saturating_sub(operation.min), operation.cycles);
            operation.spread_percent = range.map(|range| range * operation.launches as f64);
        }
        operations.sort_by_key(|operation| std::cmp::Reverse(operation.cycles));
        operations
    }
}
