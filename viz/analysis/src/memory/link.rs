//! Joins a memory report to the ops CSV of the same run.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use serde::Serialize;
use ts_rs::TS;

use super::{MemoryReport, OperationId};
use crate::align;
use crate::kernels::zones::ZoneRow;
use crate::ops::{self, OpKind, OpsTable, Row};
use crate::warning::{Warning, WarningKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// By the global call count that both record: certain.
    CallCount,
    /// The link is inferred from the order of names.
    Order,
}

/// How much of each report found its counterpart.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Coverage {
    pub ops_csv: String,
    pub method: Method,
    /// These two count the operations that ran a program.
    pub linked_operations: usize,
    pub device_operations: usize,
    /// These two count the rows that are neither signposts nor host ops.
    pub linked_rows: usize,
    pub device_rows: usize,
}

#[derive(Debug)]
pub struct Link {
    pub coverage: Coverage,
    /// Each operation's positions in [`OpsTable::rows`], in the file's order.
    pub rows: BTreeMap<OperationId, Vec<usize>>,
    /// Set if the names agree but the tensors' sizes mostly do not.
    pub unlike_sizes: Option<Warning>,
}

/// One operation's way down to its kernels.
#[derive(Debug, Serialize)]
pub struct LinkDetail {
    #[serde(flatten)]
    pub coverage: Coverage,
    pub rows: Vec<Row>,
    /// The folder with the device log or the traces, if there is one.
    pub logs: Option<String>,
    /// The longest, summed over nodes.
    pub zones: Vec<ZoneRow>,
    pub noc_traces: Vec<String>,
}

/// A program in the memory report.
struct Program {
    operation: OperationId,
    name: String,
    /// Its place in the order of ends, where one device operation calls another.
    end: (OperationId, usize),
}

impl MemoryReport {
    pub fn link(&self, table: &OpsTable) -> Link {
        let programs = self.programs();
        let on_device = |&at: &usize| table.rows[at].kind == OpKind::Device;
        let device_rows: Vec<usize> = (0..table.rows.len()).filter(on_device).collect();
        let (method, pairs) = match self.join_on_call_count(&programs, table, &device_rows) {
            Some(pairs) => (Method::CallCount, pairs),
            None => (Method::Order, join_by_order(&programs, table, &device_rows)),
        };
        let mut rows = BTreeMap::<_, Vec<_>>::new();
        pairs.iter().for_each(|&(operation, row)| rows.entry(operation).or_default().push(row));
        rows.values_mut().for_each(|rows| rows.sort_unstable());
        let with_programs = programs.iter().map(|program| program.operation);
        let coverage = Coverage {
            ops_csv: table.files.first().map(|file| file.display().to_string()).unwrap_or_default(),
            method,
            linked_operations: rows.len(),
            device_operations: with_programs
                .chain(rows.keys().copied())
                .collect::<HashSet<_>>()
                .len(),
            linked_rows: pairs.len(),
            device_rows: device_rows.len(),
        };
        Link { unlike_sizes: self.unlike_sizes(table, &pairs), coverage, rows }
    }

    /// Some rows always differ, since an operation may pad or reshape what its kernels get.
    fn unlike_sizes(&self, table: &OpsTable, pairs: &[(OperationId, usize)]) -> Option<Warning> {
        let (mut compared, mut unlike) = (0, Vec::new());
        for &(id, at) in pairs {
            let (operation, row) = (self.operation(id)?, &table.rows[at]);
            let ours = operation.inputs.iter().chain(&operation.outputs);
            let ours = ours.filter_map(|&id| self.tensor(id)?.spec.extent());
            let ours = Vec::from_iter(ours.map(|[rows, columns]| rows as f64 * columns as f64));
            let theirs = Vec::from_iter(
                row.inputs.iter().chain(&row.outputs).filter_map(ops::Tensor::elements),
            );
            if !ours.is_empty() && !theirs.is_empty() {
                compared += 1;
                unlike
                    .extend(theirs.iter().all(|size| !ours.contains(size)).then_some((id, row.id)));
            }
        }
        let &(operation, row) = unlike.first().filter(|_| 2 * unlike.len() > compared)?;
        let message = format!(
            "{} of {compared} linked rows have tensors of other sizes than their operations (the \
             first is ID {row}, with operation {operation}), so the ops CSV may be of another run",
            unlike.len()
        );
        Some(Warning::new(WarningKind::UnlikeSizes, message))
    }

    /// They come in the order of their starts. Without a graph, the operation's own name must do.
    fn programs(&self) -> Vec<Program> {
        let mut programs = Vec::new();
        for (operation, activity) in self.operations.iter().zip(&self.activities.all) {
            let id = operation.id;
            let program =
                |name, end| Program { operation: id, name: comparable(name), end: (id, end) };
            match activity {
                Some(activity) => {
                    let launches = activity.launches.iter().filter(|launch| launch.dispatched);
                    programs.extend(launches.map(|launch| program(&launch.name, launch.nodes.end)));
                }
                None if operation.is_deallocation() => {}
                None => programs.push(program(&operation.name, 0)),
            }
        }
        programs
    }

    /// Every run counts its calls from the same start, so the names must agree too.
    fn join_on_call_count(
        &self,
        programs: &[Program],
        table: &OpsTable,
        device_rows: &[usize],
    ) -> Option<Vec<(OperationId, usize)>> {
        let counts = self.activities.call_counts.iter();
        let by_count: HashMap<_, _> = counts.map(|&(at, count)| (count, at)).collect();
        let names: HashSet<_> = programs.iter().map(|p| (p.operation, p.name.as_str())).collect();
        let (mut pairs, mut contradicted) = (Vec::new(), 0);
        for &index in device_rows {
            let row = &table.rows[index];
            let Some(&at) = row.call_count.and_then(|count| by_count.get(&count)) else { continue };
            let (id, has_names) = (self.operations[at].id, self.activities.all[at].is_some());
            if !has_names || names.contains(&(id, comparable(&row.op_code).as_str())) {
                pairs.push((id, index));
            } else {
                contradicted += 1;
            }
        }
        (pairs.len() > 9 * contradicted).then_some(pairs)
    }
}

/// Each chip's rows are aligned on their own, so it does not matter how the file mixes them.
fn join_by_order(
    programs: &[Program],
    table: &OpsTable,
    device_rows: &[usize],
) -> Vec<(OperationId, usize)> {
    let mut chips = BTreeMap::<_, Vec<usize>>::new();
    device_rows.iter().for_each(|&at| chips.entry(table.rows[at].device).or_default().push(at));
    let mut orders = vec![programs.iter().collect::<Vec<_>>()];
    if !programs.is_sorted_by_key(|program| program.end) {
        orders.push(orders[0].clone());
        orders[1].sort_by_key(|program| program.end);
    }
    let align_chip = |rows: Vec<usize>| {
        let theirs: Vec<_> = rows.iter().map(|&at| comparable(&table.rows[at].op_code)).collect();
        let theirs: Vec<_> = theirs.iter().collect();
        let align = |order: &Vec<&Program>| -> Vec<_> {
            let ours: Vec<_> = order.iter().map(|program| &program.name).collect();
            let pairs = align::common(&ours, &theirs).into_iter();
            pairs.map(|(program, row)| (order[program].operation, rows[row])).collect()
        };
        orders.iter().rev().map(align).max_by_key(Vec::len).unwrap_or_default()
    };
    chips.into_values().flat_map(align_chip).collect()
}

/// `ttnn.layer_norm` and `LayerNormDeviceOperation` both give `layernorm`.
fn comparable(name: &str) -> String {
    let name = name.rsplit(['.', ':']).next().unwrap_or(name).replace('_', "").to_lowercase();
    ["deviceoperation", "operation"]
        .iter()
        .find_map(|e| name.strip_suffix(e))
        .unwrap_or(&name)
        .into()
}

impl Link {
    /// Whether so little matches that the two are unlikely to be of one run.
    pub fn is_doubtful(&self) -> bool {
        let Coverage { linked_operations, device_operations, linked_rows, device_rows, .. } =
            self.coverage;
        2 * linked_operations <= device_operations && 2 * linked_rows <= device_rows
    }
}
