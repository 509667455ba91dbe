//! Copyable handles to ops, values and blocks, with the queries that passes need.

use std::hash::{Hash, Hasher};
use std::iter::successors;

use melior::ir::attribute::{DenseI64ArrayAttribute, IntegerAttribute, StringAttribute};
use melior::ir::operation::{OperationLike, OperationMutLike, OperationRefMut, OperationResult};
use melior::ir::r#type::{RankedTensorType, ShapedTypeLike};
use melior::ir::{
    Attribute, AttributeLike, BlockLike, BlockRef, OperationRef, RegionLike, Value, ValueLike,
};

use super::{Attr, Place, Ty, interned};

#[derive(Clone, Copy)]
pub struct Op(pub(super) OperationRef<'static, 'static>);

#[derive(Clone, Copy)]
pub struct Val(pub(super) Value<'static, 'static>);

/// The one block of a region.
#[derive(Clone, Copy)]
pub struct Body(BlockRef<'static, 'static>);

macro_rules! identity_by_address {
    ($($handle:ty),*) => {$(
        impl PartialEq for $handle {
            fn eq(&self, other: &Self) -> bool {
                std::ptr::eq(self.0.to_raw().ptr, other.0.to_raw().ptr)
            }
        }

        impl Eq for $handle {}

        impl Hash for $handle {
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.0.to_raw().ptr.hash(state);
            }
        }
    )*};
}
identity_by_address!(Op, Val, Body);

impl Op {
    pub(super) fn detach_lifetime(op: OperationRef<'_, '_>) -> Self {
        // SAFETY: the context is never dropped; the module's lifetime is this layer's contract.
        Self(unsafe { OperationRef::from_raw(op.to_raw()) })
    }

    pub(super) fn mutable(self) -> OperationRefMut<'static, 'static> {
        // SAFETY: MLIR's mutators only need a live op.
        unsafe { OperationRefMut::from_raw(self.0.to_raw()) }
    }

    pub fn name(self) -> &'static str {
        // SAFETY: names are interned in the context.
        unsafe {
            interned(mlir_sys::mlirIdentifierStr(mlir_sys::mlirOperationGetName(self.0.to_raw())))
        }
    }

    pub fn is(self, name: &str) -> bool {
        self.name() == name
    }

    pub fn place(self) -> Option<Place> {
        self.file_and_place().map(|(_, place)| place)
    }

    pub fn file_and_place(self) -> Option<(String, Place)> {
        Place::from_location(self.0.location())
    }

    /// An operand that the verifier guarantees.
    pub fn operand(self, index: usize) -> Val {
        Val(self.0.operand(index).expect("the op was verified"))
    }

    pub fn operands(self) -> Vec<Val> {
        self.0.operands().map(Val).collect()
    }

    /// The first result, of an op that has one.
    pub fn result(self) -> Val {
        Val(self.0.result(0).expect("the op has a result").into())
    }

    pub fn results(self) -> Vec<Val> {
        self.0.results().map(|result| Val(result.into())).collect()
    }

    fn attribute<T: TryFrom<Attribute<'static>>>(self, name: &str) -> Option<T> {
        self.0.attribute(name).ok()?.try_into().ok()
    }

    pub fn has(self, name: &str) -> bool {
        self.0.has_attribute(name)
    }

    pub fn optional_int(self, name: &str) -> Option<i64> {
        self.attribute::<IntegerAttribute>(name).map(|value| value.value())
    }

    /// An integer attribute that the verifier guarantees.
    pub fn int(self, name: &str) -> i64 {
        self.optional_int(name).expect("the op was verified")
    }

    /// A string attribute, or nothing.
    pub fn text(self, name: &str) -> &'static str {
        // SAFETY: the attribute is a string, and so is interned in the context.
        let read = |text: StringAttribute| unsafe {
            interned(mlir_sys::mlirStringAttrGetValue(text.to_raw()))
        };
        self.attribute(name).map_or("", read)
    }

    /// An array attribute, or nothing.
    pub fn ints(self, name: &str) -> Vec<i64> {
        self.attribute::<DenseI64ArrayAttribute>(name)
            .map(|array| (0..array.len()).filter_map(|index| array.element(index).ok()).collect())
            .unwrap_or_default()
    }

    /// Any attribute, as MLIR prints it.
    pub fn printed(self, name: &str) -> Option<String> {
        self.0.attribute(name).ok().map(|attribute| attribute.to_string())
    }

    pub fn set(self, name: &str, value: Attr<'_>) {
        self.mutable().set_attribute(name, value.into_attribute());
    }

    pub fn bodies(self) -> Vec<Body> {
        self.0.regions().filter_map(|region| region.first_block()).map(Body).collect()
    }

    /// The first body, of an op that has one.
    pub fn body(self) -> Body {
        self.bodies()[0]
    }

    pub fn next(self) -> Option<Op> {
        self.0.next_in_block().map(Op)
    }

    pub fn parent(self) -> Option<Op> {
        self.0.parent_operation().map(Op)
    }

    /// The body that holds this op.
    pub fn container(self) -> Body {
        Body(self.0.block().expect("the op is in a function"))
    }

    /// This op, then each op around it.
    pub fn ancestors(self) -> impl Iterator<Item = Op> {
        successors(Some(self), |op| op.parent())
    }

    /// This op or the one around it that lies directly in `body`.
    pub fn ancestor_in(self, body: Body) -> Option<Op> {
        self.ancestors().find(|op| op.0.block().map(Body) == Some(body))
    }

    /// Whether this op comes before `other`, which is in the same body.
    pub fn is_before(self, other: Op) -> bool {
        self.0.is_before_in_block(other.0)
    }

    /// The ops after this one in its body.
    pub fn following(self) -> impl Iterator<Item = Op> {
        successors(self.next(), |op| op.next())
    }

    /// This op and all inside it, in the order of the text.
    pub fn walk(self) -> Vec<Op> {
        let mut ops = Vec::new();
        let mut stack = vec![self];
        while let Some(op) = stack.pop() {
            ops.push(op);
            stack.extend(
                op.bodies().into_iter().rev().flat_map(|body| body.ops().into_iter().rev()),
            );
        }
        ops
    }

    /// The ops of one name, among [`Op::walk`].
    pub fn find_all(self, name: &str) -> Vec<Op> {
        self.walk().into_iter().filter(|op| op.is(name)).collect()
    }

    pub fn replace_operand(self, old: Val, new: Val) {
        self.mutable().replace_uses_of_with(old.0, new.0);
    }

    pub fn move_before(self, other: Op) {
        self.mutable().move_before(other.0);
    }

    /// Removes the op, whose results must be unused.
    pub fn erase(self) {
        debug_assert!(self.results().iter().all(|result| result.users().is_empty()));
        // SAFETY: the op is live, and no handle to it is used again.
        unsafe { mlir_sys::mlirOperationDestroy(self.0.to_raw()) }
    }

    /// Makes the users of this op's result use `value`, and erases the op.
    pub fn replace_with(self, value: Val) {
        for user in self.result().users() {
            user.replace_operand(self.result(), value);
        }
        self.erase();
    }
}

impl Val {
    pub fn ty(self) -> Ty {
        self.0.r#type()
    }

    /// `None` for a loop's variable.
    pub fn definition(self) -> Option<Op> {
        OperationResult::try_from(self.0).ok().map(|result| Op::detach_lifetime(result.owner()))
    }

    /// The op behind a block or a block's value, which are never block arguments.
    pub fn op(self) -> Op {
        self.definition().expect("only integers are block arguments")
    }

    /// The extents of a tensor; `None` for any other type.
    pub fn shape(self) -> Option<Vec<i64>> {
        let tensor = RankedTensorType::try_from(self.ty()).ok()?;
        // SAFETY: the type is shaped, and each index is below its rank.
        let extent = |dim| unsafe {
            mlir_sys::mlirShapedTypeGetDimSize(melior::ir::TypeLike::to_raw(&tensor), dim as isize)
        };
        Some((0..tensor.rank()).map(extent).collect())
    }

    /// Each op that uses this value, once.
    pub fn users(self) -> Vec<Op> {
        let mut users = Vec::new();
        // SAFETY: the use list is not changed while it is read.
        unsafe {
            let mut operand = mlir_sys::mlirValueGetFirstUse(self.0.to_raw());
            while !mlir_sys::mlirOpOperandIsNull(operand) {
                let user = Op(OperationRef::from_raw(mlir_sys::mlirOpOperandGetOwner(operand)));
                if !users.contains(&user) {
                    users.push(user);
                }
                operand = mlir_sys::mlirOpOperandGetNextUse(operand);
            }
        }
        users
    }
}

impl Body {
    pub(super) fn detach_lifetime(block: BlockRef<'_, '_>) -> Self {
        // SAFETY: as for ops.
        Self(unsafe { BlockRef::from_raw(block.to_raw()) })
    }

    pub(super) fn block(self) -> BlockRef<'static, 'static> {
        self.0
    }

    pub fn ops(self) -> Vec<Op> {
        successors(self.0.first_operation().map(Op), |op| op.next()).collect()
    }

    /// The first op, which may be the terminator.
    pub fn first(self) -> Op {
        Op(self.0.first_operation().expect("a body has a terminator"))
    }

    pub fn terminator(self) -> Op {
        Op(self.0.terminator().expect("a body has a terminator"))
    }

    pub fn argument(self, index: usize) -> Val {
        Val(self.0.argument(index).expect("the body has the argument").into())
    }
}
