//! Which thread each effect of an operation's body belongs to.
//!
//! Arithmetic and its blocks are the compute thread's. As in tt-lang, what `if_src` runs is the
//! writer's and other data movement the reader's. Where nothing is sent, the writer would be idle,
//! so it takes the writes to tensors, and reading need not wait for them.

use std::collections::{BTreeSet, HashMap, HashSet};

use ttl_formats::site_map::Role;

use super::error_at;
use crate::buffers::Buffers;
use crate::dependence;
use crate::diagnostic::{Error, Result};
use crate::dialect::{self, Access};
use crate::disjoint_sets::DisjointSets;
use crate::mlir::{Op, OpName};
use crate::source::Source;

pub type Owners = HashMap<Op, Role>;

/// How data movement is divided between its two threads.
#[derive(Clone, Copy, PartialEq)]
pub enum Spread {
    /// Each block stays in one thread.
    ByBlock,
    /// So does each end of a buffer.
    ByBuffer,
    Not,
}

/// What ops have in common that must stay in one thread, and so in their order.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Tie {
    Block(Op),
    End(usize, Access),
    SendsOn(i64),
    Tensor(i64),
}

pub fn assign(
    function: Op,
    spread: Spread,
    source: &Source<'_>,
    buffers: &Buffers,
) -> Result<Owners> {
    let ops = function.walk();
    let sinks = ops.iter().copied().filter(|&op| dialect::is_sink(op) && !op.is(OpName::Set));
    let sinks = Vec::from_iter(sinks);
    let computed = dependence::of(function, sinks.clone());
    let effects = ops.iter().copied().filter(|&op| has_effect(op));
    let live = dependence::of(function, effects.collect());
    let moves =
        ops.iter().copied().filter(|&op| moves_data(op) && (live.contains(&op) || is_checked(op)));
    let moves = Vec::from_iter(moves);
    if let Some(&op) = moves.iter().find(|op| computed.contains(op)) {
        return Err(only_for_data_movement(op, source));
    }
    let is_computed = |op: &Op| block_of(*op).is_some_and(|block| computed.contains(&block));
    if let Some(&op) = moves.iter().find(|op| is_computed(op)) {
        let name = &buffers[dialect::buffer_of(op.operand(0))].name;
        let message = format!(
            "this block of `{name}` is both computed with and copied, and these are two threads' work"
        );
        return Err(error_at(op, source, message).help(format!(
            "a buffer passes a block on: one step fills it after `{name}.reserve()`, and the next takes it with `{name}.wait()`"
        )));
    }

    let acquisitions = Vec::from_iter(ops.iter().copied().filter(|&op| Access::of(op).is_some()));
    let computes_at: HashSet<_> =
        acquisitions.iter().filter(|op| is_computed(op)).map(|&op| end_of(op)).collect();
    let moved: HashSet<_> = moves.iter().filter_map(|&op| block_of(op)).collect();
    // A block that nothing uses is skipped by the thread that takes its neighbours.
    let (of_compute, mut movers): (Vec<_>, Vec<_>) = acquisitions
        .into_iter()
        .partition(|op| !moved.contains(op) && computes_at.contains(&end_of(*op)));
    movers.extend(&moves);
    let mut owners: Owners =
        sinks.into_iter().chain(of_compute).map(|op| (op, Role::Compute)).collect();
    owners.extend(movers.iter().copied().zip(roles(&movers, spread)));
    add_followers(&ops, &mut owners);
    Ok(owners)
}

pub fn only_for_data_movement(op: Op, source: &Source<'_>) -> Error {
    let message =
        "only a data-movement thread has this number, and arithmetic on blocks depends on it";
    error_at(op, source, message.to_owned()).help("let it decide only what is copied, and where to")
}

/// Whether `op` is there for its own sake, and not for others that need it.
fn has_effect(op: Op) -> bool {
    let serves_others = [OpName::Set, OpName::BreakIf, OpName::Require].contains(&op.name());
    !dialect::is_pure(op) && !serves_others && op.bodies().is_empty() && !dialect::ends_body(op)
}

fn moves_data(op: Op) -> bool {
    let uses_block = Access::of(op).is_none()
        && block_of(op).is_some()
        && !dialect::is_release(op)
        && ![OpName::Load, OpName::PrintTiles].contains(&op.name());
    uses_block || op.is(OpName::WaitAny) || op.is(OpName::Semaphore)
}

/// An element that only a check reads still needs a thread.
fn is_checked(op: Op) -> bool {
    op.results().iter().any(|result| !result.users().is_empty())
}

/// The op that acquired the block that `op` acquires, or takes first.
fn block_of(op: Op) -> Option<Op> {
    let first = op.operands().first().and_then(|operand| operand.definition());
    [Some(op), first].into_iter().flatten().find(|&op| Access::of(op).is_some())
}

fn end_of(acquisition: Op) -> Tie {
    let access = Access::of(acquisition).expect("the op acquires a block");
    Tie::End(dialect::buffer_of(acquisition.result()), access)
}

/// Gives each of `movers` to one of the two data-movement threads.
fn roles(movers: &[Op], spread: Spread) -> Vec<Role> {
    let has = |name| movers.iter().any(|op| op.is(name));
    let tensors = |name| -> BTreeSet<i64> {
        movers.iter().filter(|op| op.is(name)).map(|op| op.int("tensor")).collect()
    };
    let in_place = &tensors(OpName::Read) & &tensors(OpName::Write);
    let sends = has(OpName::Send);
    // A semaphore or a send may tell another node that a tensor has been written.
    let signals = has(OpName::Semaphore) || (sends && !in_place.is_empty());
    let (mut groups, mut firsts) = (DisjointSets::new(movers.len()), HashMap::new());
    for (index, &op) in movers.iter().enumerate() {
        let block = block_of(op);
        let ties = [
            block.map(Tie::Block),
            block.filter(|_| spread == Spread::ByBuffer).map(end_of),
            op.is(OpName::Send).then(|| Tie::SendsOn(op.int("net"))),
            op.optional_int("tensor").filter(|it| !sends && in_place.contains(it)).map(Tie::Tensor),
        ];
        for tie in ties.into_iter().flatten() {
            groups.join(index, *firsts.entry(tie).or_insert(index));
        }
    }
    let groups_with = |holds: &dyn Fn(Op) -> bool| -> HashSet<usize> {
        (0..movers.len())
            .filter(|&index| holds(movers[index]))
            .map(|index| groups.root(index))
            .collect()
    };
    let (leaving, staying) = match sends {
        true => (OpName::Send, OpName::Receive),
        false => (OpName::Write, OpName::Read),
    };
    let drawn =
        groups_with(&|op| (sends && op.has(dialect::AT_SOURCE)) || (op.is(leaving) && !signals));
    let held = groups_with(&|op| op.is(staying) || spread == Spread::Not);
    let role = |group| {
        if drawn.contains(&group) && !held.contains(&group) { Role::Writer } else { Role::Reader }
    };
    (0..movers.len()).map(|index| role(groups.root(index))).collect()
}

/// The block or value that goes with the text of a `print`.
pub fn printed_tiles(print: Op) -> Option<Op> {
    let same_call = print.following().take_while(|op| op.place() == print.place());
    same_call.into_iter().find(|op| op.is(OpName::PrintTiles))
}

/// Releases go with their block, barriers with the last copy, and text with what is done around it.
fn add_followers(ops: &[Op], owners: &mut Owners) {
    for &op in ops.iter().filter(|op| dialect::is_release(**op) || op.is(OpName::PrintTiles)) {
        let owner = block_of(op).map(|block| owners[&block]);
        owners.extend(owner.map(|owner| (op, owner)));
    }
    let (mut reading, mut writing, mut working) = (Role::Reader, Role::Reader, Role::Reader);
    for &op in ops {
        let own = owners.get(&op).copied();
        working = own.unwrap_or(working);
        match op.name() {
            OpName::Read => reading = working,
            OpName::Write | OpName::Send => writing = working,
            OpName::ReadBarrier => _ = owners.insert(op, reading),
            OpName::WriteBarrier => _ = owners.insert(op, writing),
            OpName::Print if !op.text("risc").is_empty() => _ = owners.insert(op, Role::Compute),
            OpName::Print => {
                let of_tiles = printed_tiles(op).map(|tiles| owners[&tiles]);
                let needs = dependence::of(ops[0], vec![op]);
                let of_numbers =
                    ops.iter().filter(|it| needs.contains(it)).find_map(|it| owners.get(it));
                let owner = of_tiles.or(of_numbers.copied()).unwrap_or(working);
                owners.insert(op, owner);
            }
            _ => {}
        }
    }
}
