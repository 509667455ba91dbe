//! The `ttl` dialect: its definition in IRDL, and what the passes need to know about its ops.

pub mod functions;

use crate::mlir::{self, Attr, Builder, Op, OpName, Ty, Val};
use crate::request::Layout;

pub const DEFINITION: &str = include_str!("ttl.mlir");

/// Marks a push or pop that the program does not spell out.
pub const IMPLICIT: &str = "ttl.implicit";

/// Marks the reserve with which `publish()` hands over what a tensor holds already.
pub const PUBLISHED: &str = "ttl.published";

/// A check that the host cannot rehearse has its number among the thread's here, counted from 1.
pub const LATE: &str = "ttl.late";

/// Marks the acquisition of a block whose copy is given to `ttl.wait_any`.
pub const CHOSEN: &str = "ttl.chosen";

/// Marks a receive that runs only if it has not yet, and so never after its block's release.
pub const IF_PENDING: &str = "ttl.if_pending";

/// Marks what a callback of `if_src` does, where the compiler chooses the threads.
pub const AT_SOURCE: &str = "ttl.at_source";

pub fn block_type() -> Ty {
    mlir::named_type("!ttl.block")
}

pub fn value_type(shape: &[i64]) -> Ty {
    value_type_in(Layout::Tile, shape)
}

fn unit_type(layout: Layout) -> Ty {
    mlir::named_type(if layout == Layout::Tile { "!ttl.tile" } else { "!ttl.element" })
}

pub fn value_type_in(layout: Layout, shape: &[i64]) -> Ty {
    mlir::tensor_type(shape, unit_type(layout))
}

/// Tells the layout of a block's value.
pub fn layout_of(value: Val) -> Layout {
    match value.element_type() == Some(unit_type(Layout::RowMajor)) {
        true => Layout::RowMajor,
        false => Layout::Tile,
    }
}

/// The bits of a float32 outside a block. A RISC has no floating point.
pub fn float_type() -> Ty {
    mlir::named_type("ui32")
}

/// The two ways to acquire a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Access {
    Reserve,
    Wait,
}

impl Access {
    /// How `op` acquires a block, if it does.
    pub fn of(op: Op) -> Option<Self> {
        match op.name() {
            OpName::Reserve => Some(Access::Reserve),
            OpName::Wait => Some(Access::Wait),
            _ => None,
        }
    }

    pub fn verb(self) -> &'static str {
        match self {
            Access::Reserve => "reserve",
            Access::Wait => "wait",
        }
    }

    pub fn release_verb(self) -> &'static str {
        match self {
            Access::Reserve => "push",
            Access::Wait => "pop",
        }
    }
}

/// The index of the buffer that a `!ttl.block` comes from.
pub fn buffer_of(block: Val) -> usize {
    block.op().int("buffer") as usize
}

/// Whether `op` acquires a block of the same buffer as `acquisition` does, in the same way.
pub fn is_at_same_end(op: Op, acquisition: Op) -> bool {
    op.is(acquisition.name()) && op.int("buffer") == acquisition.int("buffer")
}

pub fn is_release(op: Op) -> bool {
    op.is(OpName::Push) || op.is(OpName::Pop)
}

/// Whether `op` gives a block's value.
pub fn gives_value(op: Op) -> bool {
    op.results().first().is_some_and(|result| result.shape().is_some())
}

/// Whether `op` only names tiles that are in a buffer already.
pub fn is_view(op: Op) -> bool {
    matches!(op.name(), OpName::Load | OpName::Get | OpName::Reshape | OpName::Repeat)
}

/// Whether `op` takes a block's value and gives none, so that the value is computed there.
pub fn is_sink(op: Op) -> bool {
    !gives_value(op) && op.operands().first().is_some_and(|operand| operand.shape().is_some())
}

/// The sinks at which `value`, or a value computed from it, is needed.
pub fn sinks_of(value: Val) -> Vec<Op> {
    let mut seen = std::collections::HashSet::new();
    let mut stack = value.users();
    let mut sinks = Vec::new();
    while let Some(user) = stack.pop() {
        match seen.insert(user) {
            true if gives_value(user) => stack.extend(user.result().users()),
            true => sinks.push(user),
            false => {}
        }
    }
    sinks
}

/// Whether `op` sums each row of its operand's tiles, which a matmul does.
pub fn sums_rows(op: Op) -> bool {
    let last = || op.result().shape().map_or(0, |shape| shape.len() as i64) - 1;
    op.is(OpName::Reduce) && op.text("function") == "sum" && op.ints("dims").contains(&last())
}

/// A `while` is an `scf.for` with the step 0, which only a `ttl.break_if` ends.
pub fn is_while(op: Op) -> bool {
    let is_zero = |step: Op| step.is(OpName::ArithConstant) && step.int("value") == 0;
    op.is(OpName::ScfFor) && op.operand(2).definition().is_some_and(is_zero)
}

/// Whether `op` can go when its result is unused.
pub fn is_pure(op: Op) -> bool {
    !op.results().is_empty() && Access::of(op).is_none() && !op.is(OpName::WaitAny)
}

pub fn ends_body(op: Op) -> bool {
    op.is(OpName::ScfYield) || op.is(OpName::FuncReturn)
}

/// Whether the result of `op` depends on a tensor's values or on timing, so that the host cannot
/// work it out before the launch. Once such an op is lowered, it is a call in EmitC.
pub fn is_unknown_to_host(op: Op) -> bool {
    matches!(
        op.name(),
        OpName::ReadElement | OpName::Scalar | OpName::WaitAny | OpName::EmitcCallOpaque
    )
}

/// Hands out variable numbers that `function` does not use yet.
pub fn unused_variables(function: Op) -> std::ops::RangeFrom<i64> {
    let used = function.walk().into_iter().filter_map(|op| op.optional_int("variable"));
    used.max().map_or(0, |highest| highest + 1)..
}

impl Builder {
    pub fn acquire(self, access: Access, buffer: usize) -> Val {
        let name = match access {
            Access::Reserve => OpName::Reserve,
            Access::Wait => OpName::Wait,
        };
        self.value(name, &[], &[("buffer", Attr::Int(buffer as i64))], block_type())
    }

    pub fn release(self, access: Access, block: Val) -> Op {
        let name = match access {
            Access::Reserve => OpName::Push,
            Access::Wait => OpName::Pop,
        };
        self.op(name, &[block], &[])
    }

    pub fn release_implicitly(self, access: Access, block: Val) {
        self.release(access, block).set(IMPLICIT, Attr::Unit);
    }

    pub fn load(self, block: Val, ty: Ty) -> Val {
        self.value(OpName::Load, &[block], &[], ty)
    }

    pub fn store(self, value: Val, block: Val) -> Op {
        self.op(OpName::Store, &[value, block], &[])
    }

    pub fn set_variable(self, variable: i64, value: Val) -> Op {
        self.op(OpName::Set, &[value], &[("variable", Attr::Int(variable))])
    }

    pub fn get_variable(self, variable: i64, ty: Ty) -> Val {
        self.value(OpName::Get, &[], &[("variable", Attr::Int(variable))], ty)
    }

    pub fn fill(self, number: f32, ty: Ty) -> Val {
        self.value(OpName::Fill, &[], &[("bits", Attr::Int(number.to_bits().into()))], ty)
    }

    pub fn unary(self, function: &str, operand: Val, scalars: &[f32]) -> Val {
        let bits: Vec<i64> = scalars.iter().map(|scalar| scalar.to_bits().into()).collect();
        let attrs = [("function", Attr::Text(function)), ("scalars", Attr::Ints(&bits))];
        self.value(OpName::Unary, &[operand], &attrs, operand.ty())
    }

    pub fn select(self, condition: Val, if_nonzero: Val, if_zero: Val) -> Val {
        self.value(OpName::Select, &[condition, if_nonzero, if_zero], &[], condition.ty())
    }

    pub fn binary(self, function: &str, left: Val, right: Val) -> Val {
        self.value(OpName::Binary, &[left, right], &[("function", Attr::Text(function))], left.ty())
    }

    pub fn require(self, condition: Val, message: &str) {
        self.op(OpName::Require, &[condition], &[("message", Attr::Text(message))]);
    }

    pub fn compare(self, predicate: Predicate, left: Val, right: Val) -> Val {
        let attrs = [("predicate", Attr::Int(predicate as i64))];
        self.value(OpName::ArithCompare, &[left, right], &attrs, mlir::bool_type())
    }
}

/// `arith.cmpi`'s signed predicates, with its numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Predicate {
    Equal = 0,
    NotEqual = 1,
    Less = 2,
    LessOrEqual = 3,
    Greater = 4,
    GreaterOrEqual = 5,
}
