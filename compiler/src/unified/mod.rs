//! Makes three threads of an operation that has no hand-written ones.
//!
//! The front end translates the whole body as one function. `owners.rs` gives each op that has an
//! effect to a thread, and each thread is a copy of the function with only what its own ops need.

mod owners;

use std::collections::{BTreeSet, HashSet};

use owners::{Owners, Spread};
use ttl_formats::site_map::Role;

use crate::diagnostic::{Error, Result};
use crate::dialect;
use crate::frontend::{Shared, Translation};
use crate::mlir::{Attr, Builder, Op, OpName};
use crate::outline::Outline;
use crate::source::Source;
use crate::{buffer_ends, dependence};

const ROLES: [Role; 3] = [Role::Reader, Role::Compute, Role::Writer];

/// Keeps both data-movement threads at work if it can, and else takes a plainer way.
pub fn split(whole: &Translation, shared: &Shared<'_>) -> Result<Vec<(Role, Translation)>> {
    let attempt = |spread| {
        let threads = split_by(spread, whole, shared)?;
        buffer_ends::check(threads.iter().map(|(_, thread)| thread), shared).map(|()| threads)
    };
    attempt(Spread::ByBlock)
        .or_else(|_| attempt(Spread::ByBuffer))
        .or_else(|_| attempt(Spread::Not))
}

fn split_by(
    spread: Spread,
    whole: &Translation,
    shared: &Shared<'_>,
) -> Result<Vec<(Role, Translation)>> {
    let (function, source) = (whole.module.kernel(), &shared.sources[whole.outline.source]);
    let owners = owners::assign(function, spread, source, &shared.buffers)?;
    let mut parts = ROLES.map(|role| Part::new(role, function, &owners));
    parts.iter().try_for_each(|part| part.check(&owners, source))?;
    add_checks(&mut parts, function, &owners);

    let ops = function.walk();
    let mut silences = whole.silences.clone();
    let is_unused = |op: &&Op| parts.iter().all(|part| !part.ops.contains(op));
    ops.iter().filter(is_unused).for_each(|&op| silences.note_dead(op));
    let lines = parts.each_ref().map(|part| part.lines(&whole.outline));
    let sends = !function.find_all(OpName::Send).is_empty();
    let threads = parts.iter().zip(&lines).map(|(part, own)| {
        let module = whole.module.copy();
        // Users come after what they use.
        for (original, copy) in ops.iter().zip(module.kernel().walk()).rev() {
            if !part.ops.contains(original) && !dialect::ends_body(copy) {
                copy.erase();
            }
        }
        if part.role == Role::Compute {
            print_from_compute(module.kernel(), shared);
        }
        let name = match part.role {
            Role::Compute => "compute",
            Role::Reader if part.has(OpName::Write) => "mover",
            Role::Reader => "reader",
            Role::Writer if sends => "sender",
            Role::Writer => "writer",
        };
        let mut outline = Outline { name: name.to_owned(), ..whole.outline.clone() };
        outline.statements.retain(|&first, &mut last| {
            let has = |lines: &BTreeSet<u32>| lines.range(first..=last).next().is_some();
            // What no thread runs is explained once.
            has(own)
                || (part.role == Role::Compute
                    && !lines.iter().any(has)
                    && silences.is_dead(first, last))
        });
        module.verify()?;
        Ok((part.role, Translation { module, outline, silences: silences.clone() }))
    });
    threads.collect()
}

/// The ops of the whole function that one thread keeps.
struct Part {
    role: Role,
    ops: HashSet<Op>,
}

impl Part {
    fn new(role: Role, function: Op, owners: &Owners) -> Self {
        let own = owners.iter().filter(|(_, owner)| **owner == role).map(|(&op, _)| op);
        Self { role, ops: dependence::of(function, own.collect()) }
    }

    fn has(&self, name: OpName) -> bool {
        self.ops.iter().any(|op| op.is(name))
    }

    fn foreign<'a>(&self, ops: &'a HashSet<Op>, owners: &'a Owners) -> impl Iterator<Item = Op> {
        ops.iter()
            .copied()
            .filter(move |op| owners.get(op).is_some_and(|&owner| owner != self.role))
    }

    /// Only blocks pass between threads.
    fn check(&self, owners: &Owners, source: &Source<'_>) -> Result<()> {
        let numbers = self.foreign(&self.ops, owners).filter(|&op| dialect::is_unknown_to_host(op));
        match numbers.min_by_key(|op| op.place().map(|place| place.start)) {
            None => Ok(()),
            Some(op) => Err(owners::only_for_data_movement(op, source)),
        }
    }

    /// The lines include those of the calls that lead to them.
    fn lines(&self, outline: &Outline) -> BTreeSet<u32> {
        let places = self.ops.iter().filter_map(|op| op.place());
        let with_callers = places.flat_map(|place| {
            std::iter::successors(Some(place), |place| {
                outline.callers.get(&place.instance).copied()
            })
        });
        with_callers.map(|place| place.line()).collect()
    }
}

/// A check goes where its statement runs. An `assert` runs nowhere, so it goes to each thread that
/// comes by, since later code counts on it.
fn add_checks(parts: &mut [Part; 3], function: Op, owners: &Owners) {
    let statement = |op: Op| op.place().map(|place| place.instance);
    let mut checks = function.find_all(OpName::Require);
    let has_unknowns = owners.keys().any(|&op| dialect::is_unknown_to_host(op));
    let add = |part: &mut Part, mut checks: Vec<Op>| {
        checks.retain(|check| !part.ops.contains(check));
        checks.retain(|&check| {
            !has_unknowns
                || part.foreign(&dependence::of(function, vec![check]), owners).next().is_none()
        });
        let is_new = !checks.is_empty();
        part.ops.extend(dependence::of(function, checks));
        is_new
    };
    let add_own = |part: &mut Part, checks: &[Op]| loop {
        let own: HashSet<_> = part.ops.iter().filter_map(|&op| statement(op)).collect();
        let due =
            checks.iter().filter(|&&check| statement(check).is_some_and(|it| own.contains(&it)));
        if !add(part, due.copied().collect()) {
            break;
        }
    };
    parts.iter_mut().for_each(|part| add_own(part, &checks));
    let all = checks.clone();
    let is_left = |parts: &[Part], check: &Op| parts.iter().all(|part| !part.ops.contains(check));
    checks.retain(|check| is_left(parts, check));
    for part in parts.iter_mut().filter(|part| part.ops.len() > 1) {
        let comes_by = |check: &&Op| check.parent().is_some_and(|outer| part.ops.contains(&outer));
        add(part, checks.iter().filter(comes_by).copied().collect());
    }
    for index in 0..parts.len() {
        checks.retain(|check| is_left(parts, check));
        add(&mut parts[index], checks.clone());
        add_own(&mut parts[index], &all);
    }
}

/// The front end leaves each `print` as a data-movement thread would have it.
fn print_from_compute(function: Op, shared: &Shared<'_>) {
    for op in function.find_all(OpName::PrintTiles).into_iter().filter(|op| !dialect::is_sink(*op))
    {
        let block = op.operand(0);
        let ty = shared.buffers[dialect::buffer_of(block)].value_type();
        op.replace_operand(block, Builder::before(op).load(block, ty));
    }
    for op in function.find_all(OpName::Print).into_iter().filter(|op| op.text("risc").is_empty()) {
        let risc = if owners::printed_tiles(op).is_some() { "unpack" } else { "math" };
        op.set("risc", Attr::Text(risc));
    }
}

fn error_at(op: Op, source: &Source<'_>, message: String) -> Error {
    match op.ancestors().find_map(Op::place) {
        Some(place) => Error::at(source.span_between(place.start, place.end), message),
        None => Error::new(message),
    }
}
