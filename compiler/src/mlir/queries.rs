//! What passes ask of ops, values and blocks, and the small changes that they make to them.

use std::iter::successors;

use melior::StringRef;
use melior::ir::attribute::{DenseI64ArrayAttribute, IntegerAttribute, StringAttribute};
use melior::ir::operation::{
    OperationLike, OperationMutLike, OperationRefMut, WalkOrder, WalkResult,
};
use melior::ir::r#type::{RankedTensorType, ShapedTypeLike};
use melior::ir::{Attribute, AttributeLike, BlockLike, RegionLike, TypeLike, Value, ValueLike};

use super::handles::{RawOp, spelling};
use super::{Attr, Body, Op, OpName, Place, Ty, Val, interned};

/// This and [`value`] take what was just reached from a handle that has been checked.
fn op(raw: RawOp) -> Op {
    // SAFETY: an op is only ever linked to live ops of its own module.
    unsafe { Op::from_raw(raw.to_raw()) }
}

fn value(raw: impl Into<Value<'static, 'static>>) -> Val {
    // SAFETY: as for ops.
    unsafe { Val::from_raw(raw.into()) }
}

impl Op {
    pub(super) fn mutable(self) -> OperationRefMut<'static, 'static> {
        // SAFETY: MLIR's mutators only need a live op.
        unsafe { OperationRefMut::from_raw(self.raw().to_raw()) }
    }

    pub fn is(self, name: OpName) -> bool {
        self.name() == name
    }

    pub fn dialect(self) -> &'static str {
        spelling(self.raw()).split_once('.').map_or("", |(dialect, _)| dialect)
    }

    pub fn place(self) -> Option<Place> {
        self.file_and_place().map(|(_, place)| place)
    }

    pub fn file_and_place(self) -> Option<(&'static str, Place)> {
        Place::from_location(self.raw().location())
    }

    /// An operand that the verifier guarantees.
    pub fn operand(self, index: usize) -> Val {
        value(self.raw().operand(index).expect("the op was verified"))
    }

    pub fn operands(self) -> Vec<Val> {
        self.raw().operands().map(value).collect()
    }

    /// The first result, of an op that has one.
    pub fn result(self) -> Val {
        value(self.raw().result(0).expect("the op has a result"))
    }

    pub fn results(self) -> Vec<Val> {
        self.raw().results().map(value).collect()
    }

    /// melior's own look-up builds an error each time that it finds nothing, which is most times.
    fn any_attribute(self, name: &str) -> Option<Attribute<'static>> {
        let (op, name) = (self.raw().to_raw(), StringRef::new(name).to_raw());
        // SAFETY: the op is live, and attributes are interned in the context.
        unsafe { Attribute::from_option_raw(mlir_sys::mlirOperationGetAttributeByName(op, name)) }
    }

    fn attribute<T: TryFrom<Attribute<'static>>>(self, name: &str) -> Option<T> {
        self.any_attribute(name)?.try_into().ok()
    }

    pub fn has(self, name: &str) -> bool {
        self.any_attribute(name).is_some()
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
        self.any_attribute(name).map(|attribute| attribute.to_string())
    }

    pub fn set(self, name: &str, value: Attr<'_>) {
        self.mutable().set_attribute(name, value.into_attribute());
    }

    pub fn bodies(self) -> Vec<Body> {
        let raw = self.raw();
        let blocks = raw.regions().filter_map(|region| region.first_block());
        // SAFETY: these are the blocks of a live op.
        blocks.map(|block| unsafe { Body::from_raw(block.to_raw()) }).collect()
    }

    /// The first body, of an op that has one.
    pub fn body(self) -> Body {
        self.bodies()[0]
    }

    pub fn next(self) -> Option<Op> {
        self.raw().next_in_block().map(op)
    }

    pub fn parent(self) -> Option<Op> {
        self.raw().parent_operation().map(op)
    }

    fn optional_container(self) -> Option<Body> {
        // SAFETY: this is the block around a live op.
        self.raw().block().map(|block| unsafe { Body::from_raw(block.to_raw()) })
    }

    /// The body that holds this op.
    pub fn container(self) -> Body {
        self.optional_container().expect("the op is in a function")
    }

    /// This op, then each op around it.
    pub fn ancestors(self) -> impl Iterator<Item = Op> {
        successors(Some(self), |op| op.parent())
    }

    /// This op or the one around it that lies directly in `body`.
    pub fn ancestor_in(self, body: Body) -> Option<Op> {
        let block = Some(body.raw());
        self.ancestors().find(|op| op.raw().block() == block)
    }

    /// Whether this op comes before `other`, which is in the same body.
    pub fn is_before(self, other: Op) -> bool {
        assert!(self.container() == other.container(), "the ops are in different bodies");
        self.raw().is_before_in_block(other.raw())
    }

    /// The ops after this one in its body.
    pub fn following(self) -> impl Iterator<Item = Op> {
        successors(self.next(), |op| op.next())
    }

    /// This op and all inside it, in the order of the text.
    pub fn walk(self) -> Vec<Op> {
        let mut ops = Vec::new();
        self.raw().walk(WalkOrder::PreOrder, |inner| {
            // SAFETY: this op is inside a live one.
            ops.push(unsafe { Op::from_raw(inner.to_raw()) });
            WalkResult::Advance
        });
        ops
    }

    /// The ops of one name, among [`Op::walk`].
    pub fn find_all(self, name: OpName) -> Vec<Op> {
        self.walk().into_iter().filter(|op| op.is(name)).collect()
    }

    pub fn replace_operand(self, old: Val, new: Val) {
        self.mutable().replace_uses_of_with(old.raw(), new.raw_beside(self));
    }

    pub fn move_before(self, other: Op) {
        self.assert_is_in_function();
        other.assert_is_in_function();
        assert!(other.ancestors().skip(1).all(|outer| outer != self), "an op is moved into itself");
        self.mutable().move_before(other.raw_beside(self));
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
        self.raw().r#type()
    }

    /// The op behind a block or a block's value, which are never block arguments.
    pub fn op(self) -> Op {
        self.definition().expect("only integers are block arguments")
    }

    /// The extents of a tensor; `None` for any other type.
    pub fn shape(self) -> Option<Vec<i64>> {
        let ty = Some(self.ty()).filter(TypeLike::is_ranked_tensor)?;
        let tensor = RankedTensorType::try_from(ty).ok()?;
        // SAFETY: the type is shaped, and each index is below its rank.
        let extent = |dim| unsafe { mlir_sys::mlirShapedTypeGetDimSize(ty.to_raw(), dim as isize) };
        Some((0..tensor.rank()).map(extent).collect())
    }

    /// What a tensor holds; `None` for any other type.
    pub fn element_type(self) -> Option<Ty> {
        let ty = Some(self.ty()).filter(TypeLike::is_ranked_tensor)?;
        Some(RankedTensorType::try_from(ty).ok()?.element())
    }

    pub fn set_type(self, ty: Ty) {
        // SAFETY: the value is live, and types are interned in the context.
        unsafe { mlir_sys::mlirValueSetType(self.raw().to_raw(), ty.to_raw()) }
    }

    /// Each op that uses this value, once.
    pub fn users(self) -> Vec<Op> {
        let (raw, mut users) = (self.raw(), Vec::new());
        // SAFETY: the use list is not changed while it is read, and holds only live ops.
        unsafe {
            let mut operand = mlir_sys::mlirValueGetFirstUse(raw.to_raw());
            while !mlir_sys::mlirOpOperandIsNull(operand) {
                let user = Op::from_raw(mlir_sys::mlirOpOperandGetOwner(operand));
                // A value may have thousands of users, so the list is searched only if need be.
                let uses = user.raw().operands().filter(|&other| other == raw).count();
                if uses == 1 || !users.contains(&user) {
                    users.push(user);
                }
                operand = mlir_sys::mlirOpOperandGetNextUse(operand);
            }
        }
        users
    }
}

impl Body {
    pub fn ops(self) -> Vec<Op> {
        successors(self.raw().first_operation(), |raw| raw.next_in_block()).map(op).collect()
    }

    /// The first op, which may be the terminator.
    pub fn first(self) -> Op {
        op(self.raw().first_operation().expect("a body has a terminator"))
    }

    pub fn terminator(self) -> Op {
        op(self.raw().terminator().expect("a body has a terminator"))
    }

    pub fn argument(self, index: usize) -> Val {
        value(self.raw().argument(index).expect("the body has the argument"))
    }
}
