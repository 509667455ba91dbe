//! Decides where each block value is computed.
//!
//! A value is fused into the store that needs it, and so lives only in DST, if that is its only
//! store, in the same body, and its inputs are still in their buffers by then. Any other value is
//! kept: it is stored to a variable where it is defined. Either way a line runs as often as Python
//! runs it. Values are also kept where a fused group would not fit in DST.
//!
//! Afterwards each op that gives a value, but for views, reaches exactly one sink.

use std::collections::{HashMap, HashSet};
use std::ops::RangeFrom;

use crate::diagnostic::Result;
use crate::dialect::{self, is_view};
use crate::format::Format;
use crate::kernel::Kernel;
use crate::mlir::{Attr, Builder, Op, OpName, Val};
use crate::tile_plan;

pub fn run(function: Op, kernel: &mut Kernel<'_>) -> Result<()> {
    let (variables, overwrites) =
        (dialect::unused_variables(function), Overwrites::in_function(function));
    let mut fusion = Fusion { variables, overwrites, sinks: HashMap::new() };
    function
        .find_all(OpName::Typecast)
        .into_iter()
        .for_each(|cast| fusion.round_through_buffer(cast));
    function.find_all(OpName::Set).into_iter().for_each(reuse_variable);
    if super::running_sums::add_in_place(function, kernel)? {
        fusion.overwrites = Overwrites::in_function(function);
    }
    loop {
        // Users come after what they use, so their sinks are settled first.
        fusion.sinks.clear();
        for op in function.walk().into_iter().rev().filter(|&op| dialect::gives_value(op)) {
            fusion.place(op);
        }
        let sinks = function.walk().into_iter().filter(|&op| dialect::is_sink(op));
        let crowded: Vec<_> =
            sinks.filter_map(|sink| tile_plan::plan(sink, kernel).err()).collect();
        if crowded.is_empty() {
            return Ok(());
        }
        for value in crowded {
            fusion.keep(value.op());
        }
    }
}

/// After `x = value`, read `x` rather than keep the value a second time.
fn reuse_variable(set: Op) {
    let value = set.operand(0);
    if value.shape().is_none() || is_view(value.op()) || value.op().is(OpName::Fill) {
        return;
    }
    let is_later = |user: &Op| {
        user.ancestor_in(set.container()).is_some_and(|user| user != set && set.is_before(user))
    };
    let later: Vec<_> = value.users().into_iter().filter(is_later).collect();
    if !later.is_empty() {
        let content = Builder::after(set).get_variable(set.int("variable"), value.ty());
        later.into_iter().for_each(|user| user.replace_operand(value, content));
    }
}

/// Whether `user` takes its operand from a buffer, never from DST.
fn needs_buffer(user: Op, operand: Op) -> bool {
    match user.name() {
        // A repeat's tiles are not in order.
        OpName::Reshape => !is_view(operand) || operand.is(OpName::Repeat),
        OpName::Matmul
        | OpName::Reduce
        | OpName::Broadcast
        | OpName::Transpose
        | OpName::Repeat
        | OpName::PrintTiles => !is_view(operand),
        _ => false,
    }
}

/// Where the tiles of a view are.
#[derive(PartialEq, Eq, Hash)]
enum Storage {
    Block(Val),
    Variable(i64),
}

/// The ops that take away what is in each block and variable.
struct Overwrites(HashMap<Storage, Vec<Op>>);

impl Overwrites {
    /// The variables that fusion adds later are assigned only once, just before they are read.
    fn in_function(function: Op) -> Self {
        let mut all = HashMap::<_, Vec<_>>::new();
        for op in function.walk() {
            let storage = match op.name() {
                OpName::Push | OpName::Pop => Storage::Block(op.operand(0)),
                OpName::Set => Storage::Variable(op.int("variable")),
                _ => continue,
            };
            all.entry(storage).or_default().push(op);
        }
        Self(all)
    }

    /// Whether the tiles behind `view` may be gone by the time `sink` runs.
    fn is_stale_at(&self, view: Op, sink: Op) -> bool {
        let storage = match view.name() {
            OpName::Load => Storage::Block(view.operand(0)),
            OpName::Get => Storage::Variable(view.int("variable")),
            _ => return is_view(view) && self.is_stale_at(view.operand(0).op(), sink),
        };
        let body = view.container();
        let Some(outer) = sink.ancestor_in(body) else { return true };
        let overwrites = self.0.get(&storage).into_iter().flatten();
        // A loop around the sink also runs what follows the sink in its body.
        overwrites.filter_map(|op| op.ancestor_in(body)).any(|op| match op == outer {
            true => outer != sink,
            false => view.is_before(op) && op.is_before(outer),
        })
    }
}

struct Fusion {
    variables: RangeFrom<i64>,
    overwrites: Overwrites,
    sinks: HashMap<Op, Vec<Op>>,
}

impl Fusion {
    fn sinks_through(&self, user: Op) -> Vec<Op> {
        self.sinks.get(&user).cloned().unwrap_or_else(|| vec![user])
    }

    fn place(&mut self, op: Op) {
        let users = op.result().users();
        let mut seen = HashSet::new();
        let sinks = users.iter().flat_map(|&user| self.sinks_through(user));
        let sinks: Vec<_> = sinks.filter(|&sink| seen.insert(sink)).collect();
        let inputs = match is_view(op) {
            true => vec![op],
            false => op
                .operands()
                .into_iter()
                .filter(|input| input.shape().is_some())
                .map(Val::op)
                .collect(),
        };
        let is_stale = sinks
            .iter()
            .any(|&sink| inputs.iter().any(|&input| self.overwrites.is_stale_at(input, sink)));
        let has_one_home = matches!(sinks[..], [sink] if sink.container() == op.container());
        // The packer masks a reduction's tile, so nothing can follow it in DST.
        let is_buried = op.is(OpName::Reduce) && !dialect::sums_rows(op) && users != sinks;
        if is_stale || is_buried || users.iter().any(|&user| needs_buffer(user, op)) {
            self.keep(op);
        } else if is_view(op) || has_one_home {
            self.sinks.insert(op, sinks);
        } else if matches!(op.name(), OpName::Fill | OpName::Splat | OpName::Broadcast) {
            // These cost no more than reading a kept copy would.
            for user in users {
                let copy = Builder::before(user).copy_of(op);
                user.replace_operand(op.result(), copy.result());
                self.sinks.insert(copy, self.sinks_through(user));
            }
            op.erase();
        } else {
            self.keep(op);
        }
    }

    fn store_in_variable(&mut self, at: Builder, value: Val) -> (Op, Val) {
        let variable = self.variables.next().unwrap_or_default();
        (at.set_variable(variable, value), at.get_variable(variable, value.ty()))
    }

    fn keep(&mut self, op: Op) {
        let users = op.result().users();
        let (set, content) = self.store_in_variable(Builder::after(op), op.result());
        users.into_iter().for_each(|user| user.replace_operand(op.result(), content));
        self.sinks.insert(op, vec![set]);
    }

    /// The packer is what rounds, so a cast is a trip through a buffer of that format.
    fn round_through_buffer(&mut self, cast: Op) {
        if cast.text("format") == Format::Float32.name() {
            return cast.replace_with(cast.operand(0));
        }
        let (set, content) = self.store_in_variable(Builder::before(cast), cast.operand(0));
        set.set("format", Attr::Text(cast.text("format")));
        cast.replace_with(content);
    }
}
