//! One operation while its nodes come in, and its rows once they have.

use std::collections::BTreeSet;

use foldhash::HashMap;
use itertools::Itertools;
use rusqlite::{Connection, params};
use serde_json::value::RawValue;

use super::is_storable;
use super::json::{ITEM, Stored};
use super::python_calls::{PythonCall, Raised};
use crate::memory::read::graph::{Node, Value};
use crate::memory::{OperationId, TensorId};

/// The numbers of the nodes that a function takes and gives.
#[derive(Default)]
pub struct Operands {
    pub inputs: Vec<u64>,
    pub outputs: Vec<u64>,
}

#[derive(Default)]
pub struct Draft {
    pub name: String,
    pub first_node: u64,
    pub has_ended: bool,
    pub seconds: f64,
    pub own: Operands,
    /// What the graph says of its failure.
    pub fault: Option<Raised>,
    python: PythonCall,
    last_node: u64,
    arguments: String,
    /// The nodes' text, with a bracket or a comma before each.
    graph: String,
    inner: Vec<Operands>,
    freed: Vec<TensorId>,
    /// The keys are the numbers of their nodes.
    tensors: HashMap<u64, TensorId>,
}

impl Draft {
    pub fn new(name: &str, number: u64, start: &Node<'_>, python: Option<PythonCall>) -> Self {
        Self {
            name: name.to_owned(),
            first_node: number,
            own: Operands { inputs: start.input_tensors.numbers(), outputs: Vec::new() },
            python: python.unwrap_or_default(),
            arguments: start.arguments.raw().to_owned(),
            ..Self::default()
        }
    }

    /// Nothing more is kept of such an operation.
    pub fn is_too_long(&self) -> bool {
        self.graph.len() as u64 > ITEM.bytes()
    }

    pub fn add_node(&mut self, number: u64, text: &str) {
        self.last_node = number;
        if !self.is_too_long() {
            self.graph.push(if self.graph.is_empty() { '[' } else { ',' });
            self.graph.push_str(text);
        }
    }

    pub fn add_tensor(&mut self, number: u64, id: TensorId) {
        if !self.is_too_long() || self.has_ended {
            self.tensors.insert(number, id);
        }
    }

    pub fn add_inner(&mut self, function: Operands) {
        if !self.is_too_long() {
            self.inner.push(function);
        }
    }

    pub fn add_freed(&mut self, tensor: Option<TensorId>) {
        if !self.is_too_long() {
            self.freed.extend(tensor);
        }
    }

    /// The tensors that the graph shows it to take and to give. A Python function names none
    /// itself, and has those that pass into and out of the functions inside it.
    fn operands(&self, earlier: impl Fn(u64) -> Option<TensorId>) -> [Vec<TensorId>; 2] {
        let tensors = |nodes: &[u64]| -> Vec<TensorId> {
            nodes.iter().filter_map(|&n| self.tensors.get(&n).copied().or(earlier(n))).collect()
        };
        let (mut taken, mut given, mut made) =
            (Vec::new(), Vec::new(), BTreeSet::<TensorId>::new());
        for function in &self.inner {
            let (inputs, outputs) = (tensors(&function.inputs), tensors(&function.outputs));
            made.extend(outputs.iter().filter(|id| !inputs.contains(id)));
            taken.extend(inputs);
            given.extend(outputs);
        }
        let passed_on = BTreeSet::from_iter(taken.iter().filter(|id| made.contains(*id)));
        given.retain(|id| !passed_on.contains(id));
        let taken = taken.iter().chain(&self.freed).filter(|id| !made.contains(*id));
        [(&self.own.inputs, taken.copied().collect()), (&self.own.outputs, given)].map(
            |(own, inner): (_, Vec<TensorId>)| {
                let own = tensors(own);
                if own.is_empty() { inner } else { own }.into_iter().unique().collect()
            },
        )
    }

    /// `earlier` gives the tensor of a node before this operation's.
    pub fn write(
        mut self,
        scratch: &Connection,
        id: OperationId,
        earlier: impl Fn(u64) -> Option<TensorId>,
    ) -> Stored {
        let run = |statement, values: &[&dyn rusqlite::ToSql]| {
            scratch.prepare_cached(statement)?.execute(values)
        };
        let row = params![id, self.name, self.seconds, self.last_node];
        run("INSERT INTO operations VALUES (?, ?, ?, ?)", row)?;

        let [inputs, outputs] = self.operands(earlier);
        let ids = |ids: Option<Box<RawValue>>| {
            let ids = ids.map(|ids| Value::of(&ids).numbers()).unwrap_or_default();
            Vec::from_iter(ids.into_iter().filter(|&id| is_storable(id)))
        };
        let named = [self.python.input_tensor_ids.take(), self.python.output_tensor_ids.take()];
        let [named_inputs, named_outputs]: [Vec<TensorId>; 2] = named.map(ids);
        let last_made = &outputs[outputs.len().saturating_sub(named_outputs.len())..];
        for (named, made) in named_outputs.iter().zip(last_made).filter(|(a, b)| a != b) {
            run("INSERT INTO renamed_tensors VALUES (?, ?)", params![named, made])?;
        }
        for (insert, named, seen) in [
            ("INSERT INTO input_tensors VALUES (?, ?, ?)", named_inputs, inputs),
            ("INSERT INTO output_tensors VALUES (?, ?, ?)", named_outputs, outputs),
        ] {
            let tensors = if named.is_empty() { seen } else { named };
            for (index, tensor) in tensors.into_iter().unique().enumerate() {
                run(insert, params![id, index, tensor])?;
            }
        }

        let named = self.python.arguments.as_ref().map(|arguments| arguments.get());
        let (prefix, arguments) = match named.filter(|named| named.contains('"')) {
            Some(named) => ("", named),
            None => ("arg_", &*self.arguments),
        };
        let insert = "INSERT INTO operation_arguments SELECT ?1, ?2 || key, value \
                      FROM json_each(iif(json_valid(?3), ?3, '[]')) WHERE key IS NOT NULL";
        run(insert, params![id, prefix, arguments])?;
        let stack = self.python.python_stack_trace.take().unwrap_or_default().join("\n");
        if !stack.is_empty() {
            run("INSERT INTO stack_traces VALUES (?, ?)", params![id, stack])?;
        }
        let unfinished = (!self.has_ended).then(|| Raised {
            kind: "incomplete_operation".to_owned(),
            message: format!("Operation '{}' started but never completed", self.name),
        });
        if let Some(error) = self.python.error.take().or(self.fault.take()).or(unfinished) {
            let row = params![id, self.name, error.kind, error.message, stack];
            run("INSERT INTO errors VALUES (?, ?, ?, ?, ?)", row)?;
        }
        if !self.is_too_long() {
            self.graph.push(']');
            run("INSERT INTO captured_graph VALUES (?, ?)", params![id, self.graph])?;
        }
        Ok(())
    }
}
