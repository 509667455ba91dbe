//! Finds the buffers whose values are held against a maximum, as an argmax does.
//!
//! A float32 maximum has passed the matrix unit, which keeps 11 bits. No element would equal it
//! unless the elements are read with 11 bits too.

use std::collections::{BTreeSet, HashSet};

use crate::dialect;
use crate::mlir::{Op, OpName, Val};

const TESTS: [&str; 8] = ["eq", "ne", "lt", "le", "gt", "ge", "sign", "signbit"];

pub fn compared_buffers(function: Op) -> BTreeSet<usize> {
    let maxima = values_from_maxima(function);
    let is_test = |op: &Op| TESTS.contains(&op.text("function"));
    let compares = |op: &Op| {
        is_test(op) || (op.text("function") == "sub" && op.result().users().iter().any(is_test))
    };
    let comparisons = function.find_all(OpName::Binary).into_iter().filter(compares);
    let with_maxima = comparisons.filter(|op| op.operands().iter().any(|it| maxima.contains(it)));
    with_maxima.flat_map(Op::operands).filter_map(buffer_of_view).collect()
}

fn buffer_of_view(value: Val) -> Option<usize> {
    match value.op() {
        op if op.is(OpName::Load) => Some(dialect::buffer_of(op.operand(0))),
        op if dialect::is_view(op) => buffer_of_view(op.operand(0)),
        _ => None,
    }
}

/// Follows each maximum through other values, and through the buffers that it is stored in.
fn values_from_maxima(function: Op) -> HashSet<Val> {
    let (ops, mut values, mut buffers) = (function.walk(), HashSet::new(), HashSet::new());
    loop {
        let before = values.len() + buffers.len();
        for &op in &ops {
            let has_one = op.operands().iter().any(|operand| values.contains(operand))
                || (op.is(OpName::Reduce) && op.text("function") == "max")
                || (op.is(OpName::Load) && buffers.contains(&dialect::buffer_of(op.operand(0))));
            if has_one && dialect::gives_value(op) {
                values.insert(op.result());
            } else if has_one && op.is(OpName::Store) {
                buffers.insert(dialect::buffer_of(op.operand(1)));
            }
        }
        if values.len() + buffers.len() == before {
            return values;
        }
    }
}
