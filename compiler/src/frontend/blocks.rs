//! Acquiring, storing and releasing blocks, and Python's operators on them.

use ruff_python_ast::Operator;
use ttl_formats::site_map::Role;

use super::value::{Block, Tiles, Value};
use super::{Evaluator, layouts};
use crate::diagnostic::{Error, Result};
use crate::dialect::{self, Access, functions};
use crate::mlir::{Attr, Builder, OpName, Val};
use crate::shape;

impl<'a> Evaluator<'a, '_> {
    pub(super) fn acquire(&mut self, access: Access, buffer: usize) -> Block {
        self.finish_receives_at(buffer, access);
        let block = Block { handle: self.at_expression().acquire(access, buffer), buffer, access };
        self.note_side(block.handle.op());
        self.acquired.push(block);
        block
    }

    /// `block.push()` or `block.pop()`; older programs call them on the buffer.
    pub(super) fn release(&mut self, target: &Value<'a>, access: Access) -> Result<()> {
        let (acquire, release) = (access.verb(), access.release_verb());
        let block = match *target {
            Value::Buffer(buffer) => self
                .acquired
                .iter()
                .rev()
                .find(|block| (block.buffer, block.access) == (buffer, access)),
            Value::Block(ref block) => Some(block).filter(|block| block.access == access),
            _ => None,
        };
        let Some(&block) = block else {
            return Err(Error::new(format!("`{release}()` needs a block from `{acquire}()`"))
                .help("a reserved block is pushed, and one that was waited for is popped"));
        };
        self.finish_receives_into(block);
        self.at_expression().release(access, block.handle);
        Ok(())
    }

    /// Pushes all of a tensor-backed buffer as it is.
    pub(super) fn publish(&self, index: usize) -> Result<()> {
        let (at, buffer) = (self.at_expression(), &self.shared.buffers[index]);
        if buffer.backing.is_none() {
            let message = format!("`{}` has no tensor's data to publish", buffer.name);
            return Err(Error::new(message).help("make it with `ttl.make_tensor_backed_dfb`"));
        }
        let all = at.acquire(Access::Reserve, index);
        all.op().set("tiles", Attr::Int(buffer.block_tiles() * i64::from(buffer.block_count)));
        all.op().set(dialect::PUBLISHED, Attr::Unit);
        at.release(Access::Reserve, all);
        Ok(())
    }

    pub(super) fn can_compute_with(&self, block: Block) -> bool {
        self.role.is_none_or(|role| role == Role::Compute)
            && !self.shared.buffers[block.buffer].format.is_integer()
    }

    fn require_computable(&self, block: Block) -> Result<()> {
        self.require_role(true, "arithmetic on blocks")?;
        let buffer = &self.shared.buffers[block.buffer];
        match self.can_compute_with(block) {
            true => Ok(()),
            false => Err(Error::new(format!(
                "`{}` holds {} {}, which can be copied; computing with them is not supported",
                buffer.name,
                buffer.format.name(),
                buffer.layout.units()
            ))),
        }
    }

    /// The value of a block, or of a block expression.
    pub(super) fn tiles(&self, value: &Value<'a>) -> Result<Tiles> {
        match *value {
            Value::Tiles(tiles) => Ok(tiles),
            Value::Block(block) => {
                self.require_computable(block)?;
                let ty = self.shared.buffers[block.buffer].value_type();
                Ok(Tiles::new(self.at_expression().load(block.handle, ty)))
            }
            Value::Buffer(_) => Err(Error::new("this needs a block, and got a dataflow buffer")
                .help("`buffer.wait()` gives its next block")),
            Value::Tensor(_) | Value::TensorSlice(_) => {
                Err(Error::new("this needs a block, and got a tensor")
                    .help("a data-movement thread brings tiles into a block with `ttl.copy`"))
            }
            _ => Err(Error::new(format!("this needs a block, and got {}", value.describe()))),
        }
    }

    pub(super) fn filled(&self, scalar: &Value<'a>, shape: &[i64]) -> Result<Tiles> {
        self.require_role(true, "`fill`")?;
        let (at, ty) = (self.at_expression(), dialect::value_type(shape));
        if scalar.is_runtime_scalar() {
            let int = self.int_value(&self.to_int(scalar, "a filling")?)?;
            return Ok(Tiles::new(at.value(OpName::Splat, &[int], &[], ty)));
        }
        let number = scalar.constant_number("a scalar beside a block")?;
        Ok(Tiles { filling: Some(number), ..Tiles::new(at.fill(number as f32, ty)) })
    }

    /// `value` with the given shape, if it is a scalar or a broadcast that was given none.
    fn stretched(&self, value: &Value<'a>, shape: &[i64]) -> Result<Tiles> {
        if value.number().is_some() || value.is_runtime_scalar() {
            return self.filled(value, shape);
        }
        let tiles = self.tiles(value)?;
        let own = tiles.shape();
        let fits =
            own.len() == shape.len() && own.iter().zip(shape).all(|(a, b)| a == b || *a == 1);
        if !tiles.stretches || !fits {
            return Ok(tiles);
        }
        let broadcast = tiles.value.op();
        let attrs = [("kind", Attr::Text(broadcast.text("kind")))];
        let (at, ty) = (Builder::after(broadcast), dialect::value_type(shape));
        Ok(Tiles::new(at.value(OpName::Broadcast, &broadcast.operands(), &attrs, ty)))
    }

    /// Operands of one shape, from blocks and scalars of which at least one is a block.
    pub(super) fn alike<const N: usize>(
        &self,
        what: &str,
        operands: [&Value<'a>; N],
    ) -> Result<[Val; N]> {
        let blocks =
            operands.iter().filter(|operand| operand.is_block()).map(|block| self.tiles(block));
        let blocks = blocks.collect::<Result<Vec<_>>>()?;
        let layout = layouts::common(&blocks);
        let model = blocks.iter().find(|tiles| !tiles.stretches).or(blocks.first());
        let model = model.copied().map_or_else(|| self.tiles(operands[0]), Ok)?;
        let mut values = [model.value; N];
        for (value, operand) in values.iter_mut().zip(operands) {
            let tiles = self.laid_out(self.stretched(operand, &model.shape())?, layout)?;
            if tiles.shape() != model.shape() {
                let (a, b) = (shape::show(&model.shape()), shape::show(&tiles.shape()));
                return Err(Error::new(format!(
                    "the shapes in {what} do not match: {a} and {b} {}",
                    layout.units()
                ))
                .help("`ttl.block.broadcast` repeats a block to a larger shape"));
            }
            *value = tiles.value;
        }
        Ok(values)
    }

    pub(super) fn store(
        &mut self,
        block: Block,
        value: &Value<'a>,
        accumulate: bool,
    ) -> Result<()> {
        self.require_role(true, "`store`")?;
        self.require_computable(block)?;
        let buffer = &self.shared.buffers[block.buffer];
        let tiles = self.laid_out(self.stretched(value, &buffer.shape)?, buffer.layout)?;
        let at = self.at_expression();
        let value = match tiles.shape() {
            own if own == buffer.shape => tiles.value,
            own if shape::same_but_for_rank(&own, &buffer.shape) => {
                self.reshaped(tiles, &buffer.shape).value
            }
            own => {
                let (own, name, wanted) =
                    (shape::show(&own), &buffer.name, shape::show(&buffer.shape));
                return Err(Error::new(format!(
                    "the shapes do not match: the value has {own} {}, and a block of `{name}` has {wanted}",
                    buffer.layout.units()
                )));
            }
        };
        let name = if accumulate { OpName::Accumulate } else { OpName::Store };
        let store = at.op(name, &[value, block.handle], &[]);
        match block.access {
            Access::Wait => self.renew_copies(block, store),
            Access::Reserve => Ok(()),
        }
    }

    pub(super) fn reshaped(&self, tiles: Tiles, shape: &[i64]) -> Tiles {
        let (at, ty) = (self.at_expression(), dialect::value_type_in(tiles.layout(), shape));
        match tiles.filling {
            Some(number) => Tiles { value: at.fill(number as f32, ty), ..tiles },
            None => Tiles::new(at.value(OpName::Reshape, &[tiles.value], &[], ty)),
        }
    }

    /// A function of `ttl.unary`.
    pub(super) fn unary(
        &self,
        function: &str,
        operand: &Value<'a>,
        scalars: &[f64],
    ) -> Result<Value<'a>> {
        let operand = self.tiles(operand)?.value;
        let scalars: Vec<_> = scalars.iter().map(|&scalar| scalar as f32).collect();
        let value = self.at_expression().unary(function, operand, &scalars);
        Ok(Value::Tiles(Tiles::new(value)))
    }

    /// A function of `ttl.binary`. With a constant on one side it needs no second tile in DST.
    pub(super) fn elementwise(
        &self,
        function: &str,
        left: &Value<'a>,
        right: &Value<'a>,
    ) -> Result<Value<'a>> {
        let [a, b] = self.alike(&format!("this `{function}`"), [left, right])?;
        let constant = |value: &Value<'a>| match value {
            Value::Tiles(tiles) => tiles.filling,
            other => other.number(),
        };
        let mirrored = match function {
            "add" | "mul" | "max" | "min" | "eq" | "ne" => Some(function),
            "sub" => Some("rsub"),
            "lt" => Some("gt"),
            "gt" => Some("lt"),
            "le" => Some("ge"),
            "ge" => Some("le"),
            _ => None,
        };
        let with_scalar = |function, value, scalars: &[f64]| {
            self.unary(function, &Value::Tiles(Tiles::new(value)), scalars)
        };
        match (constant(left), constant(right), mirrored) {
            (_, Some(2.0), _) if function == "pow" => with_scalar("square", a, &[]),
            // Only a power of two has an exact reciprocal.
            (_, Some(divisor), _) if function == "div" && is_power_of_two(divisor) => {
                with_scalar("mul", a, &[1.0 / divisor])
            }
            (Some(1.0), _, _) if function == "div" => with_scalar("recip", b, &[]),
            (_, Some(scalar), _) if functions::unary(function).is_some() => {
                with_scalar(function, a, &[scalar])
            }
            (Some(scalar), _, Some(mirrored)) => with_scalar(mirrored, b, &[scalar]),
            _ => Ok(Value::Tiles(Tiles::new(self.at_expression().binary(function, a, b)))),
        }
    }

    pub(super) fn block_operator(
        &self,
        operator: Operator,
        left: &Value<'a>,
        right: &Value<'a>,
    ) -> Result<Value<'a>> {
        let function = match operator {
            Operator::Add => "add",
            Operator::Sub => "sub",
            Operator::Mult => "mul",
            Operator::Div => "div",
            Operator::Mod => "mod",
            Operator::Pow => "pow",
            Operator::MatMult => return self.matmul(left, right),
            Operator::FloorDiv => {
                return self.unary("floor", &self.elementwise("div", left, right)?, &[]);
            }
            _ => return Err(Error::new(format!("`{operator}` does not work on blocks"))),
        };
        self.elementwise(function, left, right)
    }
}

fn is_power_of_two(x: f64) -> bool {
    let (x, mantissa) = (x as f32, (1 << 23) - 1);
    x.is_normal() && x.recip().is_normal() && x.to_bits() & mantissa == 0
}
