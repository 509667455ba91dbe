//! Single elements of a block, which a data-movement thread reads, compares and writes.

use ruff_python_ast::Operator::{Add, BitAnd, Mult, RShift};
use ttl_chip::format::TILE_VALUES;

use super::Evaluator;
use super::arguments::{self, Arguments};
use super::conditions::Truth;
use super::interval::Interval;
use super::value::{Block, Int, Value};
use crate::diagnostic::{Error, Result};
use crate::dialect::{self, Predicate};
use crate::format::Format;
use crate::mlir::{self, Attr, OpName, Ty, Val};
use crate::request::{Captured, Layout, OperationRequest, TILE_SIDE};
use crate::shape;

const READ: &str = "ttl.raw_element_read";
const WRITE: &str = "ttl.raw_element_write";

/// Whether any function of the operation names the function that reads an element.
pub fn are_read_in(request: &OperationRequest) -> bool {
    fn names_it(captured: &Captured) -> bool {
        match captured {
            Captured::Intrinsic(name) => name == READ,
            Captured::Object { attributes, .. } => attributes.values().any(names_it),
            _ => false,
        }
    }
    let functions = request.functions.iter();
    functions.flat_map(|it| it.captures.values().chain(it.defaults.values())).any(names_it)
}

/// The float may be a constant that a loop changes, which unrolling makes known again.
pub fn no_arithmetic() -> Error {
    Error::new("a run-time float can only be compared, printed and written to a block")
        .help("`ttl.read_index` reads an element as an integer; other arithmetic is the compute thread's")
        .needs_constant()
}

/// The integers of a format that a kernel's integers can be.
fn range_of(format: Format) -> Interval {
    match format {
        Format::UInt8 => Interval::new(0, u8::MAX.into()),
        Format::UInt16 => Interval::new(0, u16::MAX.into()),
        Format::UInt32 => Interval::NATURAL,
        _ => Interval::ANY,
    }
}

impl<'a> Evaluator<'a, '_> {
    pub(super) fn raw_element_read(&mut self, arguments: Arguments<'a>) -> Result<Value<'a>> {
        self.read_element(READ, arguments)
    }

    pub(super) fn read_index(&mut self, arguments: Arguments<'a>) -> Result<Int> {
        let index = match self.read_element("ttl.read_index", arguments)? {
            Value::Element(bits) => {
                let index = self.scalar("to_index", &[bits], mlir::int_type());
                self.runtime_int(index, None, Interval::ANY)
            }
            int => self.to_int(&int, "an index")?,
        };
        self.narrowed(index, Interval::NATURAL, "the index is not a number from 0 to 2**31 - 1")
    }

    pub(super) fn raw_element_write(&mut self, mut arguments: Arguments<'a>) -> Result<()> {
        let named = arguments.keywords.pop_if(|(name, _)| *name == "value").map(|(_, it)| it);
        let mut arguments = arguments.only_positional(WRITE)?;
        let value = named.or_else(|| arguments.pop());
        let value = value.ok_or_else(|| arguments::missing(WRITE, "value"))?;
        let (block, position) = self.element_at(WRITE, &arguments)?;
        let format = self.shared.buffers[block.buffer].format;
        let element = if format.is_integer() {
            let int = self.to_int(&value, &format!("an element of {}", format.name()))?;
            let message = format!("the value does not fit in {}", format.name());
            self.require_within(&int, range_of(format), &message)?;
            self.int_value(&int)?
        } else {
            self.float_bits(&value)?
        };
        self.at_expression().op(OpName::WriteElement, &[block.handle, position, element], &[]);
        Ok(())
    }

    fn read_element(&mut self, function: &str, arguments: Arguments<'a>) -> Result<Value<'a>> {
        let (block, position) = self.element_at(function, &arguments.only_positional(function)?)?;
        let format = self.shared.buffers[block.buffer].format;
        let ty = if format.is_integer() { mlir::int_type() } else { dialect::float_type() };
        let element =
            self.at_expression().value(OpName::ReadElement, &[block.handle, position], &[], ty);
        if !format.is_integer() {
            return Ok(Value::Element(element));
        }
        let loaded = if format == Format::UInt32 { Interval::ANY } else { range_of(format) };
        let int = self.runtime_int(element, None, loaded);
        self.narrowed(int, range_of(format), "the element is above 2**31 - 1").map(Value::Int)
    }

    /// `int`, of which it is known from here on that it lies in `allowed`.
    fn narrowed(&mut self, int: Int, allowed: Interval, otherwise: &str) -> Result<Int> {
        self.require_within(&int, allowed, otherwise)?;
        Ok(match &int {
            Int::Known(_) => int,
            Int::Runtime(own) => {
                let interval = self.interval(&int).meet(allowed).unwrap_or(allowed);
                self.runtime_int(own.value, Some(own.form.clone()), interval)
            }
        })
    }

    /// The block that `arguments` begin with, and where in its memory the others point.
    fn element_at(&mut self, function: &str, arguments: &[Value<'a>]) -> Result<(Block, Val)> {
        self.require_role(false, &format!("`{function}`"))?;
        let [Value::Block(block), coordinates @ ..] = arguments else {
            let given = arguments.first().map_or("nothing", Value::describe);
            return Err(Error::new(format!("`{function}` needs a block, and got {given}"))
                .help("`buffer.wait()` and `buffer.reserve()` give one"));
        };
        let buffer = self.shared.buffers[block.buffer].clone();
        let (name, format, rank) = (&buffer.name, buffer.format, buffer.shape.len());
        if format.shares_exponents() {
            let message = format!("`{function}` is not supported on {}", format.name());
            return Err(Error::new(message).help("its elements share exponents; use bfloat16"));
        }
        if coordinates.len() != rank {
            return Err(Error::new(format!(
                "a block of `{name}` has {rank} dimensions, and this gives {} coordinates",
                coordinates.len()
            )));
        }
        let mut extents = buffer.shape.clone();
        let tiled_dimensions = if buffer.layout == Layout::Tile { 2 } else { 0 };
        extents.iter_mut().rev().take(tiled_dimensions).for_each(|extent| *extent *= TILE_SIDE);
        let outside = format!(
            "the element lies outside the block of `{name}`, which has {} elements",
            shape::show(&extents)
        );
        let mut position = Int::Known(0);
        for (dim, stride) in shape::strides(&buffer.shape).into_iter().enumerate() {
            let coordinate = self.to_int(&coordinates[dim], "a coordinate")?;
            let allowed = Interval::new(0, extents[dim] - 1);
            let coordinate = self.narrowed(coordinate, allowed, &outside)?;
            // Each field of the coordinate's bits, as its shift, its mask and the step that it makes.
            // A tile is four faces of 16 x 16, row by row.
            let step = stride * TILE_VALUES as i64;
            let fields: &[_] = match (buffer.layout, rank - dim) {
                (Layout::RowMajor, _) => &[(0, None, stride)],
                (_, 1) => &[(5, None, step), (4, Some(1), 256), (0, Some(15), 1)],
                (_, 2) => &[(5, None, step), (4, Some(1), 512), (0, Some(15), 16)],
                _ => &[(0, None, step)],
            };
            for &(shift, mask, step) in fields {
                let mut field = self.arithmetic(RShift, &coordinate, &Int::Known(shift))?;
                if let Some(mask) = mask {
                    field = self.arithmetic(BitAnd, &field, &Int::Known(mask))?;
                }
                let distance = self.arithmetic(Mult, &field, &Int::Known(step))?;
                position = self.arithmetic(Add, &position, &distance)?;
            }
        }
        self.finish_receives_into(*block);
        Ok((*block, self.int_value(&position)?))
    }

    pub(super) fn scalar(&self, function: &str, operands: &[Val], ty: Ty) -> Val {
        let attrs = [("function", Attr::Text(function))];
        self.at_expression().value(OpName::Scalar, operands, &attrs, ty)
    }

    /// A number, rounded to float32.
    pub(super) fn float_bits(&self, value: &Value<'a>) -> Result<Val> {
        let (function, int) = match (value, value.number()) {
            (Value::Element(bits), _) => return Ok(*bits),
            (_, Some(x)) => ("same_bits", Int::Known(((x as f32).to_bits() as i32).into())),
            _ if value.is_runtime_scalar() => ("from_int", self.to_int(value, "")?),
            _ => {
                return Err(Error::new(format!("this needs a number, not {}", value.describe())));
            }
        };
        Ok(self.scalar(function, &[self.int_value(&int)?], dialect::float_type()))
    }

    pub(super) fn compare_floats(
        &mut self,
        predicate: Predicate,
        left: &Value<'a>,
        right: &Value<'a>,
    ) -> Result<Truth> {
        let (a, b) = (self.float_bits(left)?, self.float_bits(right)?);
        let (function, operands) = match predicate {
            Predicate::Equal | Predicate::NotEqual => ("equal", [a, b]),
            Predicate::Less => ("less", [a, b]),
            Predicate::Greater => ("less", [b, a]),
            Predicate::LessOrEqual => ("at_most", [a, b]),
            Predicate::GreaterOrEqual => ("at_most", [b, a]),
        };
        let holds = self.scalar(function, &operands, mlir::int_type());
        let holds = self.runtime_int(holds, None, Interval::new(0, 1));
        let wanted = Int::Known((predicate != Predicate::NotEqual).into());
        self.compare_ints(Predicate::Equal, &holds, &wanted)
    }
}
