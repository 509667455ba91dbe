//! Lets a program hold several blocks at one end of a buffer, where the kernel holds one.
//!
//! A block is released before the next is acquired. For that the next one is acquired only when it
//! is first used, or else the compute thread keeps the value of the first.

use crate::diagnostic::Result;
use crate::dialect::{self, Access};
use crate::kernel::Kernel;
use crate::mlir::{Builder, Op, OpName};

pub fn run(function: Op, _: &mut Kernel<'_>) -> Result<()> {
    let mut acquisitions = function.walk();
    acquisitions.retain(|&op| Access::of(op).is_some());
    acquisitions.into_iter().for_each(untangle);
    Ok(())
}

/// What cannot be untangled is left for `insert-releases` to refuse.
fn untangle(acquisition: Op) {
    let body = acquisition.container();
    let (releases, uses) = releases_and_uses(acquisition);
    let all = releases.iter().chain(&uses).filter_map(|op| op.ancestor_in(body));
    let Some(last) = all.reduce(later) else { return };
    let holds_another =
        |op: &Op| op.walk().into_iter().any(|op| dialect::is_at_same_end(op, acquisition));
    let within = acquisition.following().take_while(|&op| !last.is_before(op));
    let others = Vec::from_iter(within.filter(holds_another));
    let Some(&next) = others.first() else { return };
    if releases.len() > 1 || releases.iter().any(|op| op.container() != body || op.is_before(next))
    {
        return;
    }
    let is_late = |op: &Op| op.ancestor_in(body).is_some_and(|op| !op.is_before(next));
    let late = Vec::from_iter(uses.into_iter().filter(is_late));
    if let Some(last_use) = late.iter().filter_map(|op| op.ancestor_in(body)).reduce(later) {
        let others = Vec::from_iter(others.into_iter().filter(|&op| !last_use.is_before(op)));
        if !delay(&others, last_use) && !keep_value(acquisition, &late, next) {
            return;
        }
    }
    releases.iter().for_each(|release| release.move_before(next));
}

fn releases_and_uses(acquisition: Op) -> (Vec<Op>, Vec<Op>) {
    acquisition.result().users().into_iter().partition(|&op| dialect::is_release(op))
}

fn later(a: Op, b: Op) -> Op {
    if a.is_before(b) { b } else { a }
}

/// Moves `acquisitions` down to the first use of any, if that comes after `last_use`.
fn delay(acquisitions: &[Op], last_use: Op) -> bool {
    if acquisitions.iter().any(|&op| Access::of(op).is_none()) {
        return false;
    }
    let body = last_use.container();
    let users = acquisitions.iter().flat_map(|op| op.result().users());
    let first_use = users
        .filter_map(|op| op.ancestor_in(body))
        .reduce(|a, b| if a.is_before(b) { a } else { b });
    if first_use.is_some_and(|first| !last_use.is_before(first)) {
        return false;
    }
    // Later acquisitions must stay behind these.
    let is_limit = |&op: &Op| {
        Some(op) == first_use
            || dialect::ends_body(op)
            || op.walk().into_iter().any(|op| dialect::is_at_same_end(op, acquisitions[0]))
    };
    let limit = last_use.following().find(is_limit).expect("a terminator follows");
    acquisitions.iter().for_each(|op| op.move_before(limit));
    true
}

/// Has the `late` uses of a waited block take its value from before `next`.
fn keep_value(acquisition: Op, late: &[Op], next: Op) -> bool {
    if !acquisition.is(OpName::Wait) || !late.iter().all(|op| op.is(OpName::Load)) {
        return false;
    }
    let at = Builder::before(next).located_like(acquisition);
    let value = at.load(acquisition.result(), late[0].result().ty());
    late.iter().for_each(|load| load.replace_with(value));
    true
}
