//! Lets the packer add to a running sum where it lies. This is a step of `fuse-expressions`.
//!
//! A carried variable has room for its old value and its new one. A variable that is only added to
//! until it is read needs half of that, which is worth having where L1 is short.

use std::collections::BTreeMap;

use crate::diagnostic::Result;
use crate::dialect::{self, Access};
use crate::kernel::Kernel;
use crate::mlir::{Builder, Op, OpName, Val};
use crate::request::Sums;

const LOSES_BITS: &str = "this sum is kept in bfloat16, since L1 has no room for float32; it is \
    rounded after each term";

/// A variable whose assignments all come before the reads of its result.
struct Sum {
    first: Op,
    /// Each later assignment, with the additions that lead to it and their terms.
    updates: Vec<(Op, Vec<(Op, Val)>)>,
    /// The op beside `first` that holds the last of them.
    last: Op,
    results: Vec<Op>,
}

/// Says whether it has changed anything.
pub fn add_in_place(function: Op, kernel: &mut Kernel<'_>) -> Result<bool> {
    if kernel.request.options.sums == Sums::Carried || !kernel.request.options.compiler_dfbs {
        return Ok(false);
    }
    let mut variables = BTreeMap::<i64, Vec<Op>>::new();
    for op in function.walk().into_iter().filter(|op| op.is(OpName::Set) || op.is(OpName::Get)) {
        if dialect::is_sink(op) || dialect::gives_value(op) {
            variables.entry(op.int("variable")).or_default().push(op);
        }
    }
    // Each is looked at only when those before it are done, since it may start from one of them.
    let mut sums = variables.values().filter_map(|accesses| Sum::of(accesses));
    sums.try_fold(false, |_, sum| sum.rewrite(kernel).map(|()| true))
}

impl Sum {
    fn of(accesses: &[Op]) -> Option<Self> {
        let (&first, mut rest) =
            accesses.split_first().filter(|(first, _)| first.is(OpName::Set))?;
        let mut updates = Vec::new();
        while let [get, set, following @ ..] = rest
            && set.is(OpName::Set)
        {
            updates.push((*set, additions(*get, *set)?));
            rest = following;
        }
        let beside_first = |op: Op| op.ancestor_in(first.container());
        let last = beside_first(updates.last()?.0)?;
        let is_result =
            |&op: &Op| op.is(OpName::Get) && beside_first(op).is_some_and(|op| op != last);
        rest.iter().all(is_result).then(|| Self { first, updates, last, results: rest.to_vec() })
    }

    fn rewrite(self, kernel: &mut Kernel<'_>) -> Result<()> {
        let Self { first, updates, last, results } = self;
        let (start, is_wide) = (first.operand(0), kernel.request.options.sums == Sums::InPlace);
        let format = kernel.dst.scratch_format(is_wide);
        if format != kernel.dst.scratch_format(true) {
            kernel.warn(updates[0].0, LOSES_BITS);
        }
        let tiles = start.shape().unwrap_or_default().iter().product();
        let buffer =
            kernel.buffers.add("sum", format, tiles, 1).map_err(|it| kernel.locate(it, first))?;
        let at = Builder::before(first);
        let block = at.acquire(Access::Reserve, buffer);
        at.store(start, block);

        let after = Builder::after(last).nowhere();
        after.release(Access::Reserve, block);
        let total = after.acquire(Access::Wait, buffer);
        for get in results {
            get.replace_with(Builder::before(get).load(total, start.ty()));
        }
        let uses =
            dialect::sinks_of(total).into_iter().filter_map(|op| op.ancestor_in(first.container()));
        let end = uses.fold(total.op(), |end, op| if end.is_before(op) { op } else { end });
        Builder::after(end).nowhere().release(Access::Wait, total);

        for (set, additions) in updates {
            for &(add, term) in &additions {
                let at = Builder::before(add);
                at.op(OpName::Accumulate, &[term, block, at.int(1)], &[]);
            }
            let (earliest, term) = additions[0];
            let get = earliest.operand(usize::from(earliest.operand(0) == term)).op();
            let sums = additions.into_iter().rev().map(|(add, _)| add);
            std::iter::once(set).chain(sums).chain([get]).for_each(Op::erase);
        }
        first.erase();
        Ok(())
    }
}

/// The additions that make what `set` assigns out of what `get` gives, if nothing else sees that.
fn additions(get: Op, set: Op) -> Option<Vec<(Op, Val)>> {
    let (mut sum, mut found) = (Some(get).filter(|get| get.is(OpName::Get))?.result(), Vec::new());
    let around = set.ancestor_in(get.container())?;
    if set.ancestors().take_while(|&op| Some(op) != around.parent()).any(|op| op.is(OpName::ScfFor))
    {
        return None;
    }
    loop {
        let [user] = sum.users()[..] else { return None };
        if user.container() != set.container() {
            return None;
        } else if user == set {
            return Some(found).filter(|found| !found.is_empty());
        } else if !user.is(OpName::Binary) || user.text("function") != "add" {
            return None;
        }
        found.push((user, user.operands().into_iter().find(|&operand| operand != sum)?));
        sum = user.result();
    }
}
