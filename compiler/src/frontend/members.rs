//! Attributes, subscripts, and which method a name means.

use std::rc::Rc;

use super::arguments::Arguments;
use super::sequences::{Kind, Sequence};
use super::value::{Int, Value};
use super::{Evaluator, dictionaries, list_methods, strings};
use crate::diagnostic::{Error, Result, closest};
use crate::dialect::Access;
use crate::format::Format;
use crate::mlir::{Op, Val};
use crate::request::TILE_SIDE;

fn methods(object: &Value<'_>) -> &'static [&'static str] {
    match object {
        Value::Buffer(_) => &["reserve", "wait", "push", "pop", "publish"],
        Value::Block(_) => &["store", "push", "pop"],
        Value::Transfer(_) => &["wait"],
        Value::Group(_) => &["add", "wait_all"],
        Value::Net(_) => {
            &["if_src", "if_dst", "is_src", "is_dst", "is_active", "destination_count"]
        }
        Value::ReadyReceive(_) => &["index"],
        Value::Semaphore(semaphore) => semaphore.methods(),
        Value::Sequence(sequence) => match sequence.kind {
            Kind::List(_) => list_methods::OF_LISTS,
            Kind::NamedTuple(..) => &["count", "index", "_asdict", "_replace"],
            Kind::Tuple | Kind::Shape => list_methods::OF_TUPLES,
            Kind::Set | Kind::UnorderedSet => &[],
        },
        Value::Dict(_) => dictionaries::METHODS,
        Value::Str(_) => strings::METHODS,
        Value::Int(_) | Value::Bool(_) => &["bit_length", "bit_count"],
        Value::Float(_) => &["is_integer"],
        _ => &[],
    }
}

impl<'a> Evaluator<'a, '_> {
    pub(super) fn attribute(&mut self, object: Value<'a>, name: &'a str) -> Result<Value<'a>> {
        if let Some(value) = self.outer_attribute(&object, name)? {
            return Ok(value);
        }
        let (request, buffers) = (self.shared.request, &self.shared.buffers);
        let bound = |part: &Option<Int>| part.clone().map_or(Value::None, Value::Int);
        Ok(match (&object, name) {
            (Value::Tensor(tensor), "shape") => {
                let extents = request.tensors[*tensor].shape.iter().map(|&extent| extent.into());
                Value::Sequence(Sequence::new(Kind::Shape, extents))
            }
            (Value::Tensor(tensor), "dtype") => Value::Dtype(&request.tensors[*tensor].dtype),
            (Value::Buffer(buffer), "shape") => Value::shape(&buffers[*buffer].shape),
            (Value::Buffer(buffer), "dtype") => Value::Dtype(buffers[*buffer].format.name()),
            (Value::Buffer(buffer), "block_count") => {
                i64::from(buffers[*buffer].block_count).into()
            }
            (Value::Block(block), "shape") => Value::shape(&buffers[block.buffer].shape),
            (Value::Tiles(tiles), "shape") => Value::shape(&tiles.shape()),
            (Value::Block(block), "dtype") => Value::Dtype(buffers[block.buffer].format.name()),
            (Value::Buffer(_) | Value::Block(_) | Value::Tiles(_), "tile") => {
                Value::shape(&[TILE_SIDE; 2])
            }
            (Value::Sequence(shape), "rank") if matches!(shape.kind, Kind::Shape) => {
                (shape.items.borrow().len() as i64).into()
            }
            (Value::Range(parts), "start") => Value::Int(parts[0].clone()),
            (Value::Range(parts), "stop") => Value::Int(parts[1].clone()),
            (Value::Range(parts), "step") => Value::Int(parts[2].clone()),
            (Value::Tiles(tiles), "dtype") => Value::Dtype(self.format_of(tiles.value).name()),
            (Value::Slice(parts), "start") => bound(&parts[0]),
            (Value::Slice(parts), "stop") => bound(&parts[1]),
            (Value::Slice(parts), "step") => bound(&parts[2]),
            (Value::Pipe(pipe), "src" | "dst") => {
                self.pipe_coordinates(&self.shared.nets[pipe.net].pipes.clone(), &pipe.pipe, name)?
            }
            (Value::BarePipe(pipe), "src" | "dst") => {
                self.pipe_coordinates(&pipe.among, &pipe.index, name)?
            }
            _ if methods(&object).contains(&name) => Value::Method(Rc::new(object), name),
            (Value::Tiles(_), "store" | "push" | "pop") => {
                return Err(Error::new(format!("a computed block value has no `{name}`")).help(
                    "only a block from `reserve()` or `wait()` has, inside the `if` or `for` that acquired it",
                ));
            }
            _ => {
                let error = Error::new(format!("{} has no attribute `{name}`", object.describe()));
                return Err(match closest(name, methods(&object).iter().copied()) {
                    Some(similar) => error.help(format!("did you mean `{similar}`?")),
                    // It may be a member of an enum of integers.
                    None if object.is_runtime_scalar() => error.needs_constant(),
                    None => error,
                });
            }
        })
    }

    /// A computed value has the type of its first operand. A variable may hold any, so it has the widest.
    fn format_of(&self, value: Val) -> Format {
        let first_operand = |op: &Op| op.operands().first()?.definition();
        let own = std::iter::successors(value.definition(), first_operand).find_map(|op| {
            let buffer =
                op.optional_int("buffer").map(|index| self.shared.buffers[index as usize].format);
            buffer.or(Format::from_name(op.text("format")))
        });
        let has_float32 =
            || self.shared.buffers.iter().any(|buffer| buffer.format == Format::Float32);
        own.unwrap_or_else(|| if has_float32() { Format::Float32 } else { Format::Bfloat16 })
    }

    pub(super) fn call_method(
        &mut self,
        object: &Value<'a>,
        name: &str,
        arguments: Arguments<'a>,
    ) -> Result<Value<'a>> {
        match (object, name) {
            (&Value::Buffer(buffer), "reserve" | "wait") => {
                arguments.bind(name, [], ["name"])?;
                let access = if name == "wait" { Access::Wait } else { Access::Reserve };
                return Ok(Value::Block(self.acquire(access, buffer)));
            }
            (&Value::Buffer(buffer), "publish") => {
                arguments.bind(name, [], [])?;
                self.publish(buffer)?;
            }
            (Value::Buffer(_) | Value::Block(_), "push" | "pop") => {
                // The block's other uses say which thread releases it.
                arguments.bind(name, [], ["kernel"])?;
                self.release(object, if name == "pop" { Access::Wait } else { Access::Reserve })?;
            }
            (&Value::Block(block), _) => {
                let ([value], [accumulate]) = arguments.bind(name, ["rhs|items|expr"], ["acc"])?;
                let accumulate = accumulate.map_or(Ok(0), |flag| flag.constant_int("`acc`"))?;
                self.store(block, &value, accumulate != 0)?;
            }
            (&Value::Transfer(transfer), _) => {
                arguments.bind(name, [], [])?;
                self.wait_for(&[transfer]);
            }
            (Value::Group(group), "add") => match arguments.bind(name, ["xf"], [])? {
                ([Value::Transfer(transfer)], []) => group.borrow_mut().push(transfer),
                ([other], []) => {
                    return Err(Error::new(format!(
                        "a group takes transfers, not {}",
                        other.describe()
                    )));
                }
            },
            (Value::Group(group), _) => {
                arguments.bind(name, [], [])?;
                self.wait_for(&group.borrow());
            }
            (Value::ReadyReceive(index), _) => {
                return arguments.bind(name, [], []).map(|_| Value::Int(index.clone()));
            }
            (Value::Semaphore(it), _) => return self.semaphore_method(it, name, arguments),
            (&Value::Net(net), _) => return self.net_method(net, name, arguments),
            (Value::Sequence(tuple), "_asdict" | "_replace") => {
                return self.named_tuple_method(tuple, name, arguments);
            }
            (Value::Sequence(sequence), _) => {
                return self.sequence_method(sequence, name, arguments);
            }
            (Value::Dict(dictionary), _) => {
                return self.dictionary_method(dictionary, name, arguments);
            }
            (Value::Str(text), _) => return self.string_method(text, name, arguments),
            (Value::Float(x), _) => {
                return arguments.bind(name, [], []).map(|_| Value::Bool(x.fract() == 0.0));
            }
            (Value::Int(_) | Value::Bool(_), _) => {
                arguments.bind(name, [], [])?;
                let n =
                    object.constant_int(&format!("the integer before `.{name}()`"))?.unsigned_abs();
                let bits = if name == "bit_count" {
                    n.count_ones()
                } else {
                    u64::BITS - n.leading_zeros()
                };
                return Ok(i64::from(bits).into());
            }
            _ => return Err(Error::internal(format!("{} has no method", object.describe()))),
        }
        Ok(Value::None)
    }

    pub(super) fn subscript(&mut self, object: &Value<'a>, index: &Value<'a>) -> Result<Value<'a>> {
        match (object, index) {
            (&Value::Tensor(tensor), _) => self.tensor_slice(tensor, index),
            (Value::Dict(dictionary), _) => self.value_of(dictionary, index, None),
            (Value::Str(text), _) => self.index_string(text, index),
            (Value::Range(range), _) => self.index_range(range, index),
            (Value::Sequence(sequence), _) if !object.is_set() => {
                self.index_sequence(sequence, index)
            }
            (Value::Sequence(_) | Value::Iterator(_) | Value::View(..), _) => {
                Err(Error::new(format!("{} cannot be indexed", object.describe()))
                    .help("`list(…)` makes a list of its items"))
            }
            _ => Err(Error::new(format!("{} cannot be indexed", object.describe()))),
        }
    }
}
