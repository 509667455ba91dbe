//! Finds the checks that the host cannot rehearse, and lets the thread go on when one fails.
//!
//! A kernel that stops hangs a card. So such a late check only notes its number for the launcher.
//! From then on the thread still acquires and releases its blocks, but touches no memory at an
//! address that the failure may have spoilt.

use std::collections::HashSet;

use crate::diagnostic::Result;
use crate::dialect::{self, Predicate};
use crate::kernel::Kernel;
use crate::mlir::{Attr, Builder, Op, OpName, Val};

pub fn run(function: Op, _: &mut Kernel<'_>) -> Result<()> {
    let unknown = depending_on_unknowns(function);
    // A remainder always fits.
    let can_fail = |op: &&Op| {
        op.is(OpName::Require) || (op.is(OpName::Integer) && op.text("function") != "mod")
    };
    let checks = Vec::from_iter(unknown.iter().filter(can_fail));
    if checks.is_empty() {
        return Ok(());
    }
    for (check, number) in checks.into_iter().zip(1..) {
        check.set(dialect::LATE, Attr::Int(number));
    }
    for op in unknown {
        let at = Builder::before(op);
        match op.name() {
            OpName::Read | OpName::Write | OpName::WriteElement => {
                let at = at.nowhere();
                let failed = at.call_for_int("ttl::late::has_failed", &[]);
                let branch = at.branch(at.compare(Predicate::Equal, failed, at.int(0)));
                op.move_before(branch.body().terminator());
            }
            OpName::ReadElement | OpName::Lookup => {
                let index = op.operand(usize::from(op.is(OpName::ReadElement)));
                if index.definition().is_none_or(|it| !it.is(OpName::ArithConstant)) {
                    op.replace_operand(index, at.call_for_int("ttl::late::or_zero", &[index]));
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// Lists in their order the ops whose operands, or whether they run, the host cannot work out.
fn depending_on_unknowns(function: Op) -> Vec<Op> {
    let ops = function.walk();
    if !ops.iter().any(|&op| dialect::is_unknown_to_host(op)) {
        return Vec::new();
    }
    let (mut found, mut variables) = (HashSet::new(), HashSet::new());
    loop {
        let before = found.len();
        for &op in &ops {
            let mut deciding =
                op.operands().into_iter().filter_map(Val::definition).chain(op.parent());
            if dialect::is_unknown_to_host(op)
                || deciding.any(|other| found.contains(&other))
                || (op.is(OpName::Get) && variables.contains(&op.int("variable")))
            {
                found.insert(op);
                found.extend(op.parent().filter(|_| op.is(OpName::BreakIf)));
                variables.extend(op.optional_int("variable").filter(|_| op.is(OpName::Set)));
            }
        }
        if found.len() == before {
            return ops.into_iter().filter(|op| found.contains(op)).collect();
        }
    }
}
