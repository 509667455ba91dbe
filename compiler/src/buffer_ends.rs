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

/// A thread, and the ops with which it acquires blocks at one end of one buffer.
struct User<'a> {
    name: &'a str,
    source: &'a Source<'a>,
    function: Op,
    acquisitions: Vec<Op>,
}

pub fn check<'a>(
    threads: impl Iterator<Item = &'a Translation>,
    shared: &Shared<'a>,
) -> Result<()> {
    let mut ends: BTreeMap<(usize, Access), Vec<User<'_>>> = BTreeMap::new();
    for Translation { module, outline, .. } in threads {
        let (function, source) = (module.kernel(), &shared.sources[outline.source]);
        let mut own: BTreeMap<_, Vec<Op>> = BTreeMap::new();
        for op in function.walk() {
            if let Some(access) = Access::of(op) {
                own.entry((dialect::buffer_of(op.result()), access)).or_default().push(op);
            }
        }
        for (end, acquisitions) in own {
            let user = User { name: &outline.name, source, function, acquisitions };
            ends.entry(end).or_default().push(user);
        }
    }
    // Threads may share an end if they do so on different nodes, as a pipe's two sides do.
    let grid = shared.request.grid;
    for ((buffer, access), users) in ends.into_iter().filter(|(_, users)| users.len() > 1) {
        let script = |its: &User<'_>| Script::to(its.function, &its.acquisitions, grid, its.source);
        let scripts = Vec::from_iter(users.iter().map(script));
        for (x, y) in (0..grid[1]).flat_map(|y| (0..grid[0]).map(move |x| (x, y))) {
            let mut reached = (users.iter().zip(&scripts)).filter_map(|(user, script)| {
                Some((user, user.acquisitions[script.goal_on(x, y)?]))
            });
            if let Some(both) = reached.next().zip(reached.next()) {
                let node = (grid != [1, 1]).then(|| format!(" on node ({x}, {y})"));
                return Err(refusal(&shared.buffers[buffer].name, access, both.into(), node));
            }
        }
    }
    Ok(())
}

fn refusal(
    buffer: &str,
    access: Access,
    both: [(&User<'_>, Op); 2],
    node: Option<String>,
) -> Error {
    let places = both.map(|(user, op)| op.ancestors().find_map(Op::place).map(|its| (user, its)));
    let [first, second] = [0, 1].map(|at| {
        let line = places[at].map(|(_, place)| format!(" (line {})", place.line()));
        format!("`{}`{}", both[at].0.name, line.unwrap_or_default())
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
    let spans: [Option<Span>; 2] =
        places.map(|its| its.map(|(user, place)| user.source.span_between(place.start, place.end)));
    match spans {
        [Some(first), Some(second)] => {
            error.or_at(second).related(first, format!("`{}` is a {role} too", both[0].0.name))
        }
        _ => error,
    }
}
