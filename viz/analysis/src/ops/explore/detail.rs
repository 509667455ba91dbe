//! One op in full, and the way on to its operation.

use serde::Serialize;
use ts_rs::TS;

use crate::kernels::counters::{Finding, Reading};
use crate::memory::{MemoryReport, OperationRef, TensorId, clip};
use crate::ops::cause::{CauseBasis, what_to_record};
use crate::ops::figures::clipped;
use crate::ops::report::{Op, attribute_pairs, listed_items};
use crate::ops::{OpRow, OpsTable, Row, Tensor};

/// No more tensors, attributes, kernels or chips than this are listed.
const MOST_ITEMS: usize = 128;
const LONGEST_VALUE: usize = 4000;

#[derive(Serialize, TS)]
pub struct OpDetail {
    row: OpRow,
    op_code: String,
    /// It lies outside the signposts or the range, so its shares are of the whole file.
    outside: bool,
    /// The pass of the whole file that shows it, if it lies outside and there are several.
    in_pass: Option<usize>,
    inputs: Vec<OpTensor>,
    outputs: Vec<OpTensor>,
    /// How many inputs and outputs the lists above leave out.
    more_tensors: usize,
    attributes: Vec<(String, String)>,
    kernels: Vec<String>,
    /// How sure its cause is, and the reason in sentences.
    reason: Option<(CauseBasis, String)>,
    to_record: Option<&'static str>,
    /// Each piece comes with what it could save at best.
    advice: Vec<(&'static str, Option<f64>)>,
    /// Its rows, with their cells as the CSV has them.
    chips: Vec<ChipRow>,
    /// What the difference between its chips means, if it ran on several.
    chips_verdict: Option<String>,
    counters: Vec<Counter>,
    /// What the counters show, where they show anything.
    counters_finding: Option<String>,
    /// If tt-npe was run, these are its NoC use, DRAM use and cost of congestion, in percent.
    npe_percents: [Option<f64>; 3],
    operation: Option<OperationRef>,
    operation_inputs: Vec<TensorId>,
    operation_outputs: Vec<TensorId>,
}

#[derive(Serialize, TS)]
struct OpTensor {
    padded: Option<[u64; 4]>,
    logical: Option<[u64; 4]>,
    datatype: Option<String>,
    layout: Option<String>,
    memory: Option<String>,
}

#[derive(Serialize, TS)]
#[ts(rename = "OpCounter")]
struct Counter {
    #[serde(flatten)]
    reading: Reading,
    name: &'static str,
    /// The figure that stands for its cores.
    typical: Option<f64>,
    is_ratio: bool,
    is_utilisation: bool,
    is_stall: bool,
}

impl Counter {
    fn of(&reading: &Reading) -> Self {
        let metric = reading.metric;
        Self {
            reading,
            name: metric.words(),
            typical: reading.typical(),
            is_ratio: metric.is_ratio(),
            is_utilisation: metric.is_utilisation(),
            is_stall: metric.is_stall(),
        }
    }
}

#[derive(Serialize, TS)]
struct ChipRow {
    id: u64,
    device: Option<u32>,
    kernel_ns: Option<f64>,
    gap_ns: Option<f64>,
}

impl OpDetail {
    pub(crate) fn new(
        op: &Op,
        table: &OpsTable,
        memory: Option<&MemoryReport>,
        outside: bool,
        in_pass: Option<usize>,
    ) -> Self {
        let row = &*op.row;
        let operation =
            op.operation.as_ref().zip(memory).and_then(|(its, all)| all.operation(its.id));
        let some_of = |ids: &[TensorId]| Vec::from_iter(ids.iter().copied().take(MOST_ITEMS));
        let attributes = row.attributes.as_deref().map(attribute_pairs).unwrap_or_default();
        let attribute =
            |(name, value): (&str, &str)| (clipped(name).to_owned(), clip(value, LONGEST_VALUE));
        let kernels = [&row.compute_kernels, &row.data_movement_kernels].into_iter().flatten();
        let chips = op.row_ids.iter().take(MOST_ITEMS).filter_map(|&id| table.row(id));
        let chip = |row: &Row| ChipRow {
            id: row.id,
            device: row.device,
            kernel_ns: row.kernel_ns,
            gap_ns: row.gap_ns,
        };
        Self {
            row: OpRow::of(op),
            op_code: clipped(&op.op_code).to_owned(),
            outside,
            in_pass,
            inputs: tensors(&op.inputs),
            outputs: tensors(&op.outputs),
            more_tensors: [&op.inputs, &op.outputs]
                .map(|t| t.len().saturating_sub(MOST_ITEMS))
                .iter()
                .sum(),
            attributes: attributes.into_iter().take(MOST_ITEMS).map(attribute).collect(),
            kernels: kernels
                .flat_map(|cell| listed_items(cell))
                .take(MOST_ITEMS)
                .map(|kernel| clip(kernel, LONGEST_VALUE))
                .collect(),
            reason: op.cause.map(|cause| (cause.basis, cause.to_string())),
            to_record: what_to_record(op),
            advice: op
                .advice
                .iter()
                .map(|advice| (advice.kind.words().1, advice.saving_us))
                .collect(),
            chips: chips.map(chip).collect(),
            chips_verdict: op.chip_spread.as_ref().map(|spread| spread.verdict()),
            counters: row.counters.iter().map(Counter::of).collect(),
            counters_finding: Finding::of(&row.counters).map(|finding| finding.to_string()),
            npe_percents: [row.npe_noc_percent, row.npe_dram_percent, row.npe_congestion_percent],
            operation: operation.map(|operation| operation.reference()),
            operation_inputs: operation.map(|its| some_of(&its.inputs)).unwrap_or_default(),
            operation_outputs: operation.map(|its| some_of(&its.outputs)).unwrap_or_default(),
        }
    }
}

fn tensors(all: &[Tensor]) -> Vec<OpTensor> {
    let text = |text: Option<&str>| text.map(|text| clipped(text).to_owned());
    let describe = |tensor: &Tensor| OpTensor {
        padded: tensor.padded,
        logical: tensor.logical,
        datatype: text(tensor.short_datatype()),
        layout: text(tensor.layout.as_deref()),
        memory: text(tensor.placement()),
    };
    all.iter().take(MOST_ITEMS).map(describe).collect()
}
