//! What an op depends on: all that decides its operands, and whether it is reached.

use std::collections::{HashMap, HashSet};

use crate::mlir::{Op, OpName, Val};

/// `ops`, and all in `function` that they depend on.
pub fn of(function: Op, ops: Vec<Op>) -> HashSet<Op> {
    up_to(function, ops, |_| false)
}

/// Works as [`of`] does, but leaves out the operands of the ops for which `stops` holds.
pub fn up_to(function: Op, mut pending: Vec<Op>, stops: fn(Op) -> bool) -> HashSet<Op> {
    let mut assignments = HashMap::<i64, Vec<Op>>::new();
    for set in function.find_all(OpName::Set) {
        assignments.entry(set.int("variable")).or_default().push(set);
    }
    let mut needed = HashSet::from([function]);
    while let Some(op) = pending.pop() {
        if !needed.insert(op) {
            continue;
        }
        pending.extend(op.parent());
        if !stops(op) {
            pending.extend(op.operands().into_iter().filter_map(Val::definition));
        }
        match op.name() {
            OpName::Get => {
                pending.extend(assignments.remove(&op.int("variable")).unwrap_or_default())
            }
            OpName::ScfFor => {
                pending.extend(op.body().ops().into_iter().filter(|op| op.is(OpName::BreakIf)))
            }
            _ => {}
        }
    }
    needed
}
