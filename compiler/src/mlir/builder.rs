//! Builds ops at a point in a function.

use melior::ir::attribute::{DenseI64ArrayAttribute, IntegerAttribute, StringAttribute};
use melior::ir::operation::{OperationBuilder, OperationLike, OperationMutLike};
use melior::ir::r#type::IntegerType;
use melior::ir::{
    Attribute, Block, BlockLike, Identifier, Location, Operation, Region, RegionLike,
};

use super::{Body, Op, OpName, Place, Ty, Val, bool_type, context, int_type};

#[derive(Clone, Copy)]
pub enum Attr<'a> {
    Int(i64),
    Ints(&'a [i64]),
    Text(&'a str),
    /// A constant of an integer type.
    Typed(i64, Ty),
    /// An attribute in MLIR's own syntax.
    Parsed(&'a str),
    Unit,
}

impl Attr<'_> {
    pub(super) fn into_attribute(self) -> Attribute<'static> {
        match self {
            Attr::Int(n) => IntegerAttribute::new(IntegerType::new(context(), 64).into(), n).into(),
            Attr::Ints(values) => DenseI64ArrayAttribute::new(context(), values).into(),
            Attr::Text(text) => StringAttribute::new(context(), text).into(),
            Attr::Typed(n, ty) => IntegerAttribute::new(ty, n).into(),
            Attr::Parsed(text) => {
                Attribute::parse(context(), text).expect("the compiler spells attributes rightly")
            }
            Attr::Unit => Attribute::unit(context()),
        }
    }
}

pub type Attrs<'a> = &'a [(&'a str, Attr<'a>)];

/// An insertion point and the location that new ops get.
#[derive(Clone, Copy)]
pub struct Builder {
    before: Op,
    location: Location<'static>,
}

impl Builder {
    /// Builds before `op`, with its location.
    pub fn before(op: Op) -> Self {
        Self { before: op, location: op.raw().location() }
    }

    /// Builds right after `op`, which is no terminator, with its location.
    pub fn after(op: Op) -> Self {
        Self { before: op.next().expect("a terminator follows"), location: op.raw().location() }
    }

    /// Builds at the end of `body`, with this builder's location.
    pub fn inside(self, body: Body) -> Self {
        Self { before: body.terminator(), ..self }
    }

    /// Builds before `op`, with this builder's location.
    pub fn moved_before(self, op: Op) -> Self {
        Self { before: op, ..self }
    }

    /// The op that new ones go before.
    pub fn next_op(self) -> Op {
        self.before
    }

    pub fn at(self, file: &str, place: Place) -> Self {
        Self { location: place.to_location(file), ..self }
    }

    pub fn located_like(self, op: Op) -> Self {
        Self { location: op.raw().location(), ..self }
    }

    /// Builds code that belongs to no line.
    pub fn nowhere(self) -> Self {
        Self { location: Location::unknown(context()), ..self }
    }

    fn insert(self, operation: Operation<'static>) -> Op {
        let block = self.before.container().raw();
        let inserted = block.insert_operation_before(self.before.raw(), operation);
        // SAFETY: the op is now beside a live one.
        unsafe { Op::from_raw(inserted.to_raw()) }
    }

    pub(super) fn describe(
        location: Location<'static>,
        name: OpName,
        attrs: Attrs<'_>,
    ) -> OperationBuilder<'static> {
        let attrs: Vec<_> = attrs
            .iter()
            .map(|(name, value)| (Identifier::new(context(), name), value.into_attribute()))
            .collect();
        OperationBuilder::new(name.spelling(), location).add_attributes(&attrs)
    }

    fn start(self, name: OpName, operands: &[Val], attrs: Attrs<'_>) -> OperationBuilder<'static> {
        let operands: Vec<_> = operands.iter().map(|value| value.raw_beside(self.before)).collect();
        Self::describe(self.location, name, attrs).add_operands(&operands)
    }

    fn finish(self, op: OperationBuilder<'static>) -> Op {
        self.insert(op.build().expect("result types are given"))
    }

    /// An op without results.
    pub fn op(self, name: OpName, operands: &[Val], attrs: Attrs<'_>) -> Op {
        self.finish(self.start(name, operands, attrs))
    }

    /// An op with one result.
    pub fn value(self, name: OpName, operands: &[Val], attrs: Attrs<'_>, ty: Ty) -> Val {
        self.finish(self.start(name, operands, attrs).add_results(&[ty])).result()
    }

    /// Gives `op` this builder's location.
    pub fn relocate(self, op: Op) {
        op.mutable().set_location(self.location);
    }

    /// A copy of `op`, with this builder's location.
    pub fn copy_of(self, op: Op) -> Op {
        let mut copy: Operation<'static> = (*op.raw_beside(self.before)).clone();
        copy.set_location(self.location);
        self.insert(copy)
    }

    pub fn int(self, n: i64) -> Val {
        self.value(OpName::ArithConstant, &[], &[("value", Attr::Typed(n, int_type()))], int_type())
    }

    pub fn bool(self, truth: bool) -> Val {
        let value = Attr::Typed(truth.into(), bool_type());
        self.value(OpName::ArithConstant, &[], &[("value", value)], bool_type())
    }

    pub(super) fn region(
        location: Location<'static>,
        arguments: &[Ty],
        terminator: OpName,
    ) -> Region<'static> {
        let arguments: Vec<_> = arguments.iter().map(|&ty| (ty, location)).collect();
        let block = Block::new(&arguments);
        let last = Self::describe(location, terminator, &[]).build().expect("it has no results");
        block.append_operation(last);
        let region = Region::new();
        region.append_block(block);
        region
    }

    /// An `scf.for` with an empty body.
    pub fn for_loop(self, start: Val, stop: Val, step: Val) -> Op {
        let body = Self::region(self.location, &[int_type()], OpName::ScfYield);
        let op = self.start(OpName::ScfFor, &[start, stop, step], &[]);
        self.finish(op.add_regions([body]))
    }

    /// A builder inside nested loops, and the variable of each. An extent of 1 needs none.
    pub fn nested_loops(mut self, extents: &[i64]) -> (Self, Vec<Option<Val>>) {
        let mut variables = Vec::new();
        for &extent in extents {
            let open = || self.for_loop(self.number(0), self.number(extent), self.number(1)).body();
            let body = (extent > 1).then(open);
            self = body.map_or(self, |body| self.inside(body));
            variables.push(body.map(|body| body.argument(0)));
        }
        (self, variables)
    }

    /// An `scf.if` with two empty bodies.
    pub fn branch(self, condition: Val) -> Op {
        let bodies = [(); 2].map(|()| Self::region(self.location, &[], OpName::ScfYield));
        self.finish(self.start(OpName::ScfIf, &[condition], &[]).add_regions(bodies))
    }

    /// C++ text that is written wherever the value is used.
    pub fn literal(self, text: &str) -> Val {
        self.value(OpName::EmitcLiteral, &[], &[("value", Attr::Text(text))], int_type())
    }

    pub fn number(self, n: i64) -> Val {
        self.literal(&n.to_string())
    }

    pub fn verbatim(self, text: &str) -> Op {
        self.op(OpName::EmitcVerbatim, &[], &[("value", Attr::Text(text))])
    }

    pub fn call(self, callee: &str, arguments: &[Val]) -> Op {
        self.op(OpName::EmitcCallOpaque, arguments, &[("callee", Attr::Text(callee))])
    }

    pub fn call_for(self, callee: &str, arguments: &[Val], ty: Ty) -> Val {
        self.value(OpName::EmitcCallOpaque, arguments, &[("callee", Attr::Text(callee))], ty)
    }

    pub fn call_for_int(self, callee: &str, arguments: &[Val]) -> Val {
        self.call_for(callee, arguments, int_type())
    }

    /// An uninitialised C++ variable of the type `ty`, unless `initial` gives it a value.
    pub fn variable(self, ty: Ty, initial: &str) -> Val {
        let initial = format!("#emitc.opaque<\"{initial}\">");
        let lvalue = super::named_type(&format!("!emitc.lvalue<{ty}>"));
        self.value(OpName::EmitcVariable, &[], &[("value", Attr::Parsed(&initial))], lvalue)
    }

    /// `offset + Σ value * factor`, as one C++ expression. A missing value counts as 0.
    pub fn affine(self, terms: impl IntoIterator<Item = (Option<Val>, i64)>, offset: i64) -> Val {
        let terms = terms.into_iter().filter(|&(_, factor)| factor != 0);
        let terms: Vec<_> = terms.filter_map(|(value, factor)| Some((value?, factor))).collect();
        match terms[..] {
            [] => return self.number(offset),
            [(value, 1)] if offset == 0 => return value,
            _ => {}
        }
        // An expression is isolated from above, so all that it uses arrives as arguments.
        let mut operands = Vec::new();
        let mut argument = |value| {
            operands.iter().position(|&known| known == value).unwrap_or_else(|| {
                operands.push(value);
                operands.len() - 1
            })
        };
        let mut addends: Vec<_> = terms
            .iter()
            .map(|&(value, factor)| {
                (argument(value), (factor != 1).then(|| argument(self.number(factor))))
            })
            .collect();
        if offset != 0 {
            addends.push((argument(self.number(offset)), None));
        }
        let region =
            Self::region(self.location, &vec![int_type(); operands.len()], OpName::EmitcYield);
        let op = self.start(OpName::EmitcExpression, &operands, &[]);
        let expression = self.finish(op.add_regions([region]).add_results(&[int_type()]));
        let body = expression.body();
        let inner = self.inside(body);
        let binary = |name, left, right| inner.value(name, &[left, right], &[], int_type());
        let sum = addends
            .into_iter()
            .map(|(value, factor)| match factor {
                Some(factor) => {
                    binary(OpName::EmitcMul, body.argument(value), body.argument(factor))
                }
                None => body.argument(value),
            })
            .reduce(|sum, addend| binary(OpName::EmitcAdd, sum, addend));
        let empty_yield = body.terminator();
        inner.op(OpName::EmitcYield, sum.as_slice(), &[]);
        empty_yield.erase();
        expression.result()
    }
}
