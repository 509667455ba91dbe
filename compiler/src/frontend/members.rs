//! Attributes, subscripts, and which method a name means.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::Evaluator;
use super::arguments::Arguments;
use super::sequences::{Kind, Sequence};
use super::value::{Int, Value};
use crate::diagnostic::{Error, Result, closest};
use crate::dialect::Access;
use crate::request::Captured;

fn methods(object: &Value<'_>) -> &'static [&'static str] {
    match object {
        Value::Buffer(_) => &["reserve", "wait", "push", "pop"],
        Value::Block(_) => &["store", "push", "pop"],
        Value::Transfer(_) => &["wait"],
        Value::Group(_) => &["add", "wait_all"],
        Value::Net(_) => &["if_src", "if_dst", "is_src", "is_dst", "is_active"],
        Value::Sequence(list) if list.kind.is_list() => &["append"],
        _ => &[],
    }
}

fn outer_attributes<'a>(object: &Value<'a>) -> Option<&'a BTreeMap<String, Captured>> {
    match object {
        Value::Object { attributes, .. } => Some(attributes),
        Value::Sequence(tuple) => match tuple.kind {
            Kind::NamedTuple(attributes) => Some(attributes),
            _ => None,
        },
        _ => None,
    }
}

impl<'a> Evaluator<'a, '_> {
    pub(super) fn attribute(&mut self, object: Value<'a>, name: &'a str) -> Result<Value<'a>> {
        let (request, buffers) = (self.shared.request, &self.shared.buffers);
        let bound = |part: &Option<Int>| part.clone().map_or(Value::None, Value::Int);
        if let Some(captured) = outer_attributes(&object).and_then(|all| all.get(name)) {
            return self.captured(captured);
        }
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
            (Value::Slice(parts), "start") => bound(&parts[0]),
            (Value::Slice(parts), "stop") => bound(&parts[1]),
            (Value::Slice(parts), "step") => bound(&parts[2]),
            (Value::Pipe(pipe), "src" | "dst") => self.pipe_coordinates(pipe, name == "src")?,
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
                    None => error,
                });
            }
        })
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
            (Value::Buffer(_) | Value::Block(_), "push" | "pop") => {
                arguments.bind(name, [], [])?;
                self.release(object, if name == "pop" { Access::Wait } else { Access::Reserve })?;
            }
            (&Value::Block(block), _) => {
                let ([value], [accumulate]) = arguments.bind(name, ["rhs|items|expr"], ["acc"])?;
                let accumulate = accumulate.map_or(Ok(0), |flag| flag.constant_int("`acc`"))?;
                self.store(block, &value, accumulate != 0)?;
            }
            (&Value::Transfer(transfer), _) => {
                arguments.bind(name, [], [])?;
                self.wait_for(&[transfer])?;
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
                self.wait_for(&group.borrow())?;
            }
            (&Value::Net(net), _) => return self.net_method(net, name, arguments),
            (Value::Sequence(list), _) => {
                let ([item], []) = arguments.bind(name, ["item"], [])?;
                self.push_item(list, item)?;
            }
            _ => return Err(Error::internal(format!("{} has no method", object.describe()))),
        }
        Ok(Value::None)
    }

    pub(super) fn subscript(&mut self, object: &Value<'a>, index: &Value<'a>) -> Result<Value<'a>> {
        match (object, index) {
            (&Value::Tensor(tensor), _) => self.tensor_slice(tensor, index),
            (Value::Dict(entries), _) => match self.find_key(entries, index)? {
                Some(position) => Ok(entries[position].1.clone()),
                None => Err(Error::new("the dictionary has no such key")),
            },
            (Value::Range(range), _) => self.index_range(range, index),
            (Value::Sequence(sequence), _) if !object.is_set() => {
                self.index_sequence(sequence, index)
            }
            (Value::Sequence(_) | Value::Iterator(_), _) => {
                Err(Error::new(format!("{} cannot be indexed", object.describe()))
                    .help("`list(…)` makes a list of its items"))
            }
            _ => Err(Error::new(format!("{} cannot be indexed", object.describe()))),
        }
    }
}
