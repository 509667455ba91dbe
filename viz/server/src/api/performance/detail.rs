//! One op in full, and the way on to its operation.

use serde::Serialize;
use ts_rs::TS;
use ttl_analysis::memory::{OperationRef, TensorId};
use ttl_analysis::ops::explore::{Entry, clipped};
use ttl_analysis::ops::report::{attribute_pairs, listed_items};
use ttl_analysis::ops::{OpsTable, Row, Tensor};

use super::query::OpsQuery;
use super::rows::{OpRow, text};
use crate::failure::{Answer, Failure};
use crate::reports::Selection;

/// Of tensors, attributes, kernels and chips.
const MOST_ITEMS: usize = 128;
const LONGEST_VALUE: usize = 4000;

#[derive(Serialize, TS)]
pub(super) struct OpDetail {
    row: OpRow,
    op_code: String,
    /// It lies outside the signposts or the range, so its shares are of the whole file.
    outside: bool,
    inputs: Vec<OpTensor>,
    outputs: Vec<OpTensor>,
    /// Of inputs and outputs, if the lists above are cut short.
    more_tensors: usize,
    attributes: Vec<(String, String)>,
    kernels: Vec<String>,
    /// With what each could save at best.
    advice: Vec<(&'static str, Option<f64>)>,
    /// Its rows, with their cells as the CSV has them.
    chips: Vec<ChipRow>,
    /// From tt-npe, where it was run: NoC use, DRAM use and the cost of congestion, in percent.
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
struct ChipRow {
    id: u64,
    device: Option<u32>,
    kernel_ns: Option<f64>,
    gap_ns: Option<f64>,
}

pub(super) fn row(selection: &Selection, query: OpsQuery) -> Answer<OpDetail> {
    let id = query.row.ok_or_else(|| Failure::bad_request("name a row"))?;
    let mut explorer = query.explorer(selection)?;
    let outside = explorer.find(id).is_none();
    if outside {
        explorer = query.whole_file(selection).explorer(selection)?;
    }
    let entry = explorer.find(id).ok_or_else(|| no_such_row(id, &explorer.table))?;
    let Entry { op, row, .. } = entry;
    let memory = entry.operation.map(|_| selection.memory()).transpose()?;
    let operation = entry.operation.zip(memory.as_deref()).and_then(|(its, m)| m.operation(its.id));
    let some_of = |ids: &[TensorId]| Vec::from_iter(ids.iter().copied().take(MOST_ITEMS));
    let attributes = row.attributes.as_deref().map(attribute_pairs).unwrap_or_default();
    let attribute = |(name, value): (&str, &str)| (clipped(name).to_owned(), shortened(value));
    let kernels = [&row.compute_kernels, &row.data_movement_kernels].into_iter().flatten();
    let chips = op.row_ids.iter().take(MOST_ITEMS).filter_map(|&id| explorer.table.row(id));
    let chip = |row: &Row| ChipRow {
        id: row.id,
        device: row.device,
        kernel_ns: row.kernel_ns,
        gap_ns: row.gap_ns,
    };
    Ok(OpDetail {
        row: OpRow::of(entry),
        op_code: clipped(&op.op_code).to_owned(),
        outside,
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
            .map(shortened)
            .collect(),
        advice: op.advice.iter().map(|advice| (advice.kind.words().1, advice.saving_us)).collect(),
        chips: chips.map(chip).collect(),
        npe_percents: [row.npe_noc_percent, row.npe_dram_percent, row.npe_congestion_percent],
        operation: operation.map(|operation| operation.reference()),
        operation_inputs: operation.map(|its| some_of(&its.inputs)).unwrap_or_default(),
        operation_outputs: operation.map(|its| some_of(&its.outputs)).unwrap_or_default(),
    })
}

fn no_such_row(id: u64, table: &OpsTable) -> Failure {
    let known = match table.rows.first().zip(table.rows.last()) {
        Some((first, last)) => format!("its IDs run from {} to {}", first.id, last.id),
        None => "it has none at all".to_owned(),
    };
    Failure::not_found(format!("the ops CSV has no row {id}; {known}"))
}

fn shortened(value: &str) -> String {
    match value.len() > LONGEST_VALUE {
        true => format!("{}…", &value[..value.floor_char_boundary(LONGEST_VALUE)]),
        false => value.to_owned(),
    }
}

fn tensors(all: &[Tensor]) -> Vec<OpTensor> {
    let describe = |tensor: &Tensor| OpTensor {
        padded: tensor.padded,
        logical: tensor.logical,
        datatype: text(tensor.short_datatype()),
        layout: text(tensor.layout.as_deref()),
        memory: text(tensor.placement()),
    };
    all.iter().take(MOST_ITEMS).map(describe).collect()
}
