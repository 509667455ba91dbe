//! Waits for each copy that the program does not wait for, before anything depends on it.

use crate::diagnostic::Result;
use crate::dialect;
use crate::kernel::Kernel;
use crate::mlir::{Body, Builder, Op, OpName};

pub fn run(function: Op, _: &mut Kernel<'_>) -> Result<()> {
    follow(function.body(), &mut Vec::new());
    Ok(())
}

fn barrier_of(copy: Op) -> OpName {
    if copy.is(OpName::Read) { OpName::ReadBarrier } else { OpName::WriteBarrier }
}

/// Whether `op` must not start while `copy` is in flight.
fn depends_on(op: Op, copy: Op) -> bool {
    let same_block = op.operands().first() == Some(&copy.operand(0));
    let changes_block = matches!(op.name(), OpName::Read | OpName::Receive | OpName::WriteElement)
        || dialect::is_release(op);
    let same_tensor = op.optional_int("tensor") == copy.optional_int("tensor");
    (same_block && (copy.is(OpName::Read) || changes_block))
        || (same_tensor && op.name() != copy.name())
}

/// `in_flight` holds the copies that may not be complete.
fn follow(body: Body, in_flight: &mut Vec<Op>) {
    for op in body.ops() {
        while let Some(&copy) = in_flight.iter().find(|&&copy| depends_on(op, copy)) {
            Builder::before(op).located_like(copy).op(barrier_of(copy), &[], &[]);
            in_flight.retain(|&other| barrier_of(other) != barrier_of(copy));
        }
        match op.name() {
            OpName::Read | OpName::Write => in_flight.push(op),
            OpName::ReadBarrier | OpName::WriteBarrier => {
                in_flight.retain(|&copy| !op.is(barrier_of(copy)))
            }
            OpName::ScfIf => {
                let mut otherwise = in_flight.clone();
                follow(op.bodies()[0], in_flight);
                op.bodies().get(1).inspect(|&&body| follow(body, &mut otherwise));
                add_all(in_flight, otherwise);
            }
            // Until an iteration leaves nothing new in flight for the next.
            OpName::ScfFor => loop {
                let mut after = in_flight.clone();
                follow(op.body(), &mut after);
                if !add_all(in_flight, after) {
                    break;
                }
            },
            _ => {}
        }
    }
}

fn add_all(copies: &mut Vec<Op>, more: Vec<Op>) -> bool {
    let new: Vec<_> = more.into_iter().filter(|copy| !copies.contains(copy)).collect();
    copies.extend(&new);
    !new.is_empty()
}
