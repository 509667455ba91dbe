//! The graph as one query shows it, from which every answer about it is taken.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Clock, Flow, Folding, Picture, Timing};
use crate::memory::link::Method;
use crate::memory::on_device::OnDevice;
use crate::memory::{MemoryReport, Operation, OperationId, TensorId};

/// How to show the graph.
#[derive(Debug, Default, Deserialize, TS)]
#[serde(default)]
pub struct GraphQuery {
    /// The default is the device's clock, unless it has no times.
    pub clock: Option<Clock>,
    pub hide_deallocations: bool,
    pub collapse_loads: bool,
    pub fold_repeats: bool,
    /// The keys of the folds to open and to shut.
    pub open: Vec<String>,
    pub shut: Vec<String>,
    /// The selected operation, which is never hidden.
    pub op: Option<OperationId>,
    pub search: Option<String>,
    pub regex: bool,
    /// These tensors are being followed.
    pub tensors: Vec<TensorId>,
}

/// The operations of a range and the tensors between them, folded, laid out and timed.
pub struct OperationGraph {
    pub(crate) report: Arc<MemoryReport>,
    pub(crate) flow: Arc<Flow>,
    pub(crate) picture: Arc<Picture>,
    pub(crate) timing: Arc<Timing>,
    /// The device's times, if there are any, and how they were linked.
    pub(crate) device: Option<(Arc<OnDevice>, Method)>,
    pub(crate) query: GraphQuery,
}

/// The time of some operations.
#[derive(Debug, Serialize, TS)]
pub struct Sum {
    pub operations: usize,
    pub micros: Option<f64>,
    /// This is its share of the range's time.
    pub percent: Option<f64>,
    pub complete: bool,
}

impl GraphQuery {
    pub(crate) fn folding(&self, report: &MemoryReport, flow: &Flow) -> Folding {
        Folding {
            hide_deallocations: self.hide_deallocations,
            collapse_loads: self.collapse_loads,
            fold_repeats: self.fold_repeats,
            open: self.open.iter().cloned().collect(),
            shut: self.shut.iter().cloned().collect(),
            reveal: self.op.and_then(|id| flow.step_of(report, id)),
        }
    }
}

impl OperationGraph {
    pub(super) fn operations(&self) -> &[Operation] {
        self.flow.operations(&self.report)
    }

    pub(super) fn selected(&self) -> Option<usize> {
        self.flow.step_of(&self.report, self.query.op?)
    }

    /// The steps that match the search, in order.
    pub(super) fn found(&self) -> Result<Vec<usize>, String> {
        let text = self.query.search.as_deref().filter(|text| !text.trim().is_empty());
        text.map_or(Ok(Vec::new()), |text| self.flow.search(&self.report, text, self.query.regex))
    }

    pub(super) fn is_followed(&self, step: usize) -> bool {
        let operation = &self.operations()[step];
        operation.inputs.iter().chain(&operation.outputs).any(|id| self.query.tensors.contains(id))
    }

    pub(super) fn sum(&self, steps: impl Iterator<Item = usize> + Clone) -> Sum {
        let (micros, complete) = self.timing.sum(steps.clone());
        let whole = self.timing.total.filter(|&total| total > 0.0);
        let percent = micros.zip(whole).map(|(part, whole)| 100.0 * part / whole);
        Sum { operations: steps.count(), micros, percent, complete }
    }
}
