//! Refuses two producers, or two consumers, of one buffer on one node.
//!
//! Each RISC keeps its own pointer into a buffer, so on a card both would use the same blocks.

use std::collections::BTreeMap;

use crate::diagnostic::{Error, Result};
use crate::dialect::{self, Access};
use crate::frontend::{Shared, Translation};
use crate::mlir::Op;
use crate::rehearsal::Script;
use crate::source::{Source, Span};

/// A thread, and the ops with which it uses something.
pub struct User<'a> {
    name: &'a str,
    source: &'a Source<'a>,
    function: Op,
    pub ops: Vec<Op>,
}

/// Two threads, each with the op that it gets to first.
pub type Both<'a> = [(&'a User<'a>, Op); 2];

impl<'a> User<'a> {
    pub fn new(thread: &'a Translation, sources: &'a [Source<'a>], ops: Vec<Op>) -> Self {
        let Translation { module, outline, .. } = thread;
        Self {
            name: &outline.name,
            source: &sources[outline.source],
            function: module.kernel(),
            ops,
        }
    }

    pub fn only(&self, keeps: impl Fn(Op) -> bool) -> Self {
        Self { ops: self.ops.iter().copied().filter(|&op| keeps(op)).collect(), ..*self }
    }

    pub fn span(&self, op: Op) -> Option<Span> {
        let place = op.ancestors().find_map(Op::place)?;
        Some(self.source.span_between(place.start, place.end))
    }
}

/// A node on which two of `users` get to one of their ops.
pub fn meeting<'a>(users: &'a [User<'a>], grid: [u32; 2]) -> Option<([u32; 2], Both<'a>)> {
    let script = |its: &User<'_>| Script::to(its.function, &its.ops, grid, its.source);
    let scripts = Vec::from_iter(users.iter().map(script));
    (0..grid[1]).flat_map(|y| (0..grid[0]).map(move |x| [x, y])).find_map(|[x, y]| {
        let mut reached = (users.iter().zip(&scripts))
            .filter_map(|(user, script)| Some((user, user.ops[script.goal_on(x, y)?])));
        Some(([x, y], [reached.next()?, reached.next()?]))
    })
}

/// Puts `error` at the second op, and `label` at the first.
pub fn pointing_at(error: Error, both: Both<'_>, label: &str) -> Error {
    match both.map(|(user, op)| user.span(op)) {
        [Some(first), Some(second)] => error.or_at(second).related(first, label),
        _ => error,
    }
}

pub fn check<'a>(
    threads: impl Iterator<Item = &'a Translation>,
    shared: &Shared<'a>,
) -> Result<()> {
    let mut ends: BTreeMap<(usize, Access), Vec<User<'_>>> = BTreeMap::new();
    for thread in threads {
        let mut own: BTreeMap<_, Vec<Op>> = BTreeMap::new();
        for op in thread.module.kernel().walk() {
            if let Some(access) = Access::of(op) {
                own.entry((dialect::buffer_of(op.result()), access)).or_default().push(op);
            }
        }
        for (end, acquisitions) in own {
            ends.entry(end).or_default().push(User::new(thread, shared.sources, acquisitions));
        }
    }
    // Threads may share an end if they do so on different nodes, as a pipe's two sides do.
    let grid = shared.request.grid;
    for ((buffer, access), users) in ends.into_iter().filter(|(_, users)| users.len() > 1) {
        if let Some(([x, y], both)) = meeting(&users, grid) {
            let node = (grid != [1, 1]).then(|| format!(" on node ({x}, {y})"));
            return Err(refusal(&shared.buffers[buffer].name, access, both, node));
        }
    }
    Ok(())
}

fn refusal(buffer: &str, access: Access, both: Both<'_>, node: Option<String>) -> Error {
    let [first, second] = both.map(|(user, op)| {
        let line = op.ancestors().find_map(Op::place).map(|it| format!(" (line {})", it.line()));
        format!("`{}`{}", user.name, line.unwrap_or_default())
    });
    let (verb, role, cure) = match access {
        Access::Wait => ("consume", "consumer", "have the producer write the block to both"),
        Access::Reserve => ("produce into", "producer", "have the consumer wait for both"),
    };
    let node = node.unwrap_or_default();
    let error = Error::new(format!(
        "two threads, {first} and {second}, both {verb} `{buffer}`{node}"
    ))
    .help(format!(
        "a buffer has one {role} on a node; give each thread a buffer of its own, and {cure}"
    ));
    pointing_at(error, both, &format!("`{}` is a {role} too", both[0].0.name))
}
