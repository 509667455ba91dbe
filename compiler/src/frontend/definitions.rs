//! Which assignments reach which reads, and so which of them need a `ttl` variable.

use std::collections::HashSet;

use super::variables::Stored;
use crate::diagnostic::{Error, Result};
use crate::dialect::Predicate;
use crate::disjoint_sets::DisjointSets;
use crate::mlir::{self, Attr, Builder, Op, OpName, Val};
use crate::source::Span;

pub enum Origin {
    Unbound,
    Assignment { set: Option<(Op, Stored)>, span: Span },
    Join(Vec<usize>),
}

pub struct Definition<'a> {
    pub name: &'a str,
    pub origin: Origin,
    pub was_read: bool,
}

pub struct Read {
    pub get: Op,
    pub definition: usize,
    pub span: Span,
}

pub struct Definitions<'a> {
    pub all: Vec<Definition<'a>>,
    pub reads: Vec<Read>,
}

pub const UNBOUND: usize = 0;

impl<'a> Definitions<'a> {
    pub fn new() -> Self {
        let unbound = Definition { name: "", origin: Origin::Unbound, was_read: false };
        Self { all: vec![unbound], reads: Vec::new() }
    }

    pub fn add(&mut self, name: &'a str, origin: Origin) -> usize {
        self.all.push(Definition { name, origin, was_read: false });
        self.all.len() - 1
    }

    pub fn checkpoint(&self) -> (usize, usize) {
        (self.all.len(), self.reads.len())
    }

    pub fn roll_back(&mut self, (definitions, reads): (usize, usize)) {
        self.all.truncate(definitions);
        self.reads.truncate(reads);
    }

    /// The names whose values from before a checkpoint have been read at run time since.
    pub fn read_from_before(
        &self,
        (first, reads): (usize, usize),
    ) -> impl Iterator<Item = &'a str> {
        let is_earlier = move |&index: &usize| index != UNBOUND && index < first;
        let direct = self.reads[reads..].iter().map(|read| read.definition).filter(is_earlier);
        let joined = self.all[first..].iter().filter(move |definition| {
            definition.was_read
                && matches!(&definition.origin, Origin::Join(inputs) if inputs.iter().any(is_earlier))
        });
        direct.map(|index| &self.all[index]).chain(joined).map(|definition| definition.name)
    }

    pub fn mark_read(&mut self, definition: usize) {
        let mut stack = vec![definition];
        while let Some(next) = stack.pop() {
            let definition = &mut self.all[next];
            if !std::mem::replace(&mut definition.was_read, true)
                && let Origin::Join(inputs) = &definition.origin
            {
                stack.extend(inputs);
            }
        }
    }

    /// The assignments whose values may arrive at `definition`, or [`UNBOUND`].
    fn reaching(&self, definition: usize) -> Vec<usize> {
        let (mut seen, mut stack, mut found) = (HashSet::new(), vec![definition], Vec::new());
        while let Some(next) = stack.pop() {
            match &self.all[next].origin {
                _ if !seen.insert(next) => {}
                Origin::Join(inputs) => stack.extend(inputs),
                _ => found.push(next),
            }
        }
        found.sort_unstable();
        found
    }

    pub fn conflict(&self, definition: usize) -> Error {
        let name = match self.all[definition].name {
            hidden if hidden.starts_with('$') => "this value".to_owned(),
            name => format!("`{name}`"),
        };
        let error = Error::new(format!("{name} is not one kind of thing on every path to here"))
            .help(
                "only integers, block values of one shape, and short tuples of these can change in \
                 a run-time branch or loop and be used after it",
            );
        let latest = self.reaching(definition).pop().map(|index| &self.all[index].origin);
        match latest {
            Some(Origin::Assignment { span, .. }) => error.related(*span, "assigned here"),
            _ => error,
        }
        .needs_constant()
    }

    /// The place of each assignment of the program's, and whether anything reads it.
    pub fn assignments(&self) -> impl Iterator<Item = (Span, bool)> {
        self.all.iter().filter_map(|definition| match definition.origin {
            Origin::Assignment { span, .. } if !definition.name.starts_with('$') => {
                Some((span, definition.was_read))
            }
            _ => None,
        })
    }

    /// A variable holds a copy of a block, which a later store to the block would not reach.
    fn check_is_fresh(&self, assignment: usize, get: Op) -> Result<()> {
        let Origin::Assignment { set: Some((set, _)), span } = self.all[assignment].origin else {
            return Ok(());
        };
        let load = set.operand(0).definition().filter(|op| op.is(OpName::Load));
        match load.is_some_and(|load| may_be_stored_between(load.operand(0), load, get)) {
            false => Ok(()),
            true => Err(Error::at(
                span,
                "this block is stored into after a run-time `if` or `for` may have replaced it",
            )
            .help("keep the new value in a name, as in `x = x + 1`, instead of storing it")),
        }
    }

    /// Gives one variable to each web of assignments that share a read, and erases the other sets.
    pub fn resolve(&self) -> Result<()> {
        let mut webs = DisjointSets::new(self.all.len());
        let mut reads = Vec::new();
        for read in &self.reads {
            let mut assignments = self.reaching(read.definition);
            let may_be_unbound = assignments.first() == Some(&UNBOUND);
            assignments.retain(|&index| index != UNBOUND);
            let fits = |&index: &usize| {
                matches!(self.all[index].origin, Origin::Assignment { set: Some((_, stored)), .. }
                    if stored.ty() == read.get.result().ty())
            };
            let Some(&first) = assignments.first().filter(|_| assignments.iter().all(fits)) else {
                return Err(self.conflict(read.definition).or_at(read.span));
            };
            assignments.iter().try_for_each(|&index| self.check_is_fresh(index, read.get))?;
            assignments.iter().for_each(|&other| webs.join(first, other));
            reads.push((read, first, may_be_unbound));
        }
        // A web's variable is numbered evenly, and the flag that says it is bound comes next.
        let (mut needed, mut flagged) = (HashSet::new(), HashSet::new());
        for (read, assignment, may_be_unbound) in reads {
            let variable = 2 * webs.root(assignment) as i64;
            read.get.set("variable", Attr::Int(variable));
            needed.insert(variable);
            if may_be_unbound {
                flagged.insert(variable);
                let at = Builder::before(read.get);
                let flag = at.get_variable(variable + 1, mlir::int_type());
                let name = self.all[read.definition].name.trim_start_matches('$');
                let message = format!("`{name}` is used before it is assigned");
                at.require(at.compare(Predicate::NotEqual, flag, at.int(0)), &message);
            }
        }
        for (index, definition) in self.all.iter().enumerate() {
            let Origin::Assignment { set: Some((set, _)), .. } = definition.origin else {
                continue;
            };
            let variable = 2 * webs.root(index) as i64;
            if flagged.contains(&variable) {
                let at = Builder::after(set);
                at.set_variable(variable + 1, at.int(1));
            }
            match needed.contains(&variable) {
                true => set.set("variable", Attr::Int(variable)),
                false => set.erase(),
            }
        }
        Ok(())
    }
}

/// Whether a store to `block` can run after its `load`, and before what `get` gives is used.
fn may_be_stored_between(block: Val, load: Op, get: Op) -> bool {
    let within = block.op().parent();
    let uses = get.result().users();
    // Under another name, or in a later life of the block, it may be used at any time.
    let escapes = uses.iter().any(|op| op.is(OpName::Set)) || !may_precede(block.op(), get, within);
    block.users().into_iter().any(|store| {
        (store.is(OpName::Store) || store.is(OpName::Accumulate))
            && may_precede(load, store, within)
            && (escapes || uses.iter().any(|&op| may_precede(store, op, within)))
    })
}

/// Whether `first` stands before `second`, or both are in one loop, inside the op `within`.
fn may_precede(first: Op, second: Op, within: Option<Op>) -> bool {
    // An op that lies outside `within` is followed up to the function, and no further.
    let is_inside = move |op: &Op| Some(*op) != within && op.parent().is_some();
    let around = |op: Op| op.ancestors().take_while(is_inside);
    around(first).any(|a| {
        around(second).any(|b| match a == b {
            true => a.is(OpName::ScfFor),
            false => a.container() == b.container() && a.is_before(b),
        })
    })
}
