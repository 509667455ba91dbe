//! Attributes, subscripts, and which method a name means.

use std::rc::Rc;

use ruff_python_ast::Operator;

use super::Evaluator;
use super::arguments::Arguments;
use super::conditions::Truth;
use super::interval::Interval;
use super::value::{Int, Value};
use crate::diagnostic::{Error, Result, closest};
use crate::dialect::Access;

fn methods(object: &Value<'_>) -> &'static [&'static str] {
    match object {
        Value::Buffer(_) => &["reserve", "wait", "push", "pop"],
        Value::Block(_) => &["store", "push", "pop"],
        Value::Transfer(_) => &["wait"],
        Value::Group(_) => &["add", "wait_all"],
        Value::Net(_) => &["if_src", "if_dst", "is_src", "is_dst", "is_active"],
        Value::Sequence(_) => &["append"],
        _ => &[],
    }
}

impl<'a> Evaluator<'a, '_> {
    pub(super) fn attribute(&mut self, object: Value<'a>, name: &'a str) -> Result<Value<'a>> {
        let (request, buffers) = (self.shared.request, &self.shared.buffers);
        let bound = |part: &Option<Int>| part.clone().map_or(Value::None, Value::Int);
        Ok(match (&object, name) {
            (Value::Object { attributes, .. }, _) if attributes.contains_key(name) => {
                self.captured(&attributes[name])?
            }
            (Value::Tensor(tensor), "shape") => Value::shape(&request.tensors[*tensor].shape),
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
            (Value::Sequence(list), _) if list.grows_at == Some(self.depth) => {
                let ([item], []) = arguments.bind(name, ["item"], [])?;
                list.items.borrow_mut().push(item.clone());
                super::growth::check_size(&item)?;
            }
            _ => {
                return Err(Error::new("this list cannot grow here")
                    .help(
                        "a list grows only in the thread, loop and branch that made it; \
                         `ttl.GroupTransfer()` collects transfers anywhere",
                    )
                    .needs_constant());
            }
        }
        Ok(Value::None)
    }

    pub(super) fn subscript(&mut self, object: &Value<'a>, index: &Value<'a>) -> Result<Value<'a>> {
        match (object, index) {
            (&Value::Tensor(tensor), _) => self.tensor_slice(tensor, index),
            (Value::Dict(entries), _) => {
                for (key, value) in entries.iter().rev() {
                    match self.equal(key, index)? {
                        Truth::Known(true) => return Ok(value.clone()),
                        Truth::Known(false) => {}
                        Truth::Runtime(_) => {
                            return Err(
                                Error::new("a key must be known at compile time").needs_constant()
                            );
                        }
                    }
                }
                Err(Error::new("the dictionary has no such key"))
            }
            (Value::Sequence(_) | Value::Range(_), Value::Slice(parts)) => {
                let items = self.items(object)?;
                let length = items.len() as i64;
                let bound = |part: &Option<Int>, default| {
                    let given = part.clone().map(|int| Value::Int(int).constant_int("this slice"));
                    let n = given.transpose()?.unwrap_or(default);
                    Ok((if n < 0 { n + length } else { n }).clamp(0, length) as usize)
                };
                if parts[2].is_some() {
                    return Err(Error::new("a slice in a thread cannot have a step"));
                }
                let (start, stop): (usize, usize) =
                    (bound(&parts[0], 0)?, bound(&parts[1], length)?);
                Ok(Value::tuple(items[start..stop.max(start)].iter().cloned()))
            }
            (Value::Sequence(_) | Value::Range(_), _) => {
                let (items, index) = (self.items(object)?, self.to_int(index, "an index")?);
                let length = items.len() as i64;
                let message = format!("the index is out of range for {length} items");
                let Some(known) = index.known() else {
                    self.require_within(&index, Interval::new(-length, length - 1), &message)?;
                    let index = match self.interval(&index).low < 0 {
                        true => self.arithmetic(Operator::Mod, &index, &Int::Known(length))?,
                        false => index,
                    };
                    return self.item_at_run_time(&items, &index);
                };
                let position = usize::try_from(if known < 0 { known + length } else { known });
                position
                    .ok()
                    .and_then(|at| items.get(at).cloned())
                    .ok_or_else(|| Error::new(message))
            }
            _ => Err(Error::new(format!("{} cannot be indexed", object.describe()))),
        }
    }

    /// A table of integers, or of tuples of them, can be indexed by the running kernel.
    fn item_at_run_time(&mut self, items: &[Value<'a>], index: &Int) -> Result<Value<'a>> {
        let not_a_table = || {
            Error::new("only a list of constant integers can be indexed by a run-time value")
                .needs_constant()
        };
        if let Some(Value::Sequence(_)) = items.first() {
            let rows = items.iter().map(|item| self.items(item)).collect::<Result<Vec<_>>>()?;
            if rows.iter().any(|row| row.len() != rows[0].len()) {
                return Err(not_a_table());
            }
            let columns = (0..rows[0].len()).map(|column| {
                let column: Vec<_> = rows.iter().map(|row| row[column].clone()).collect();
                self.item_at_run_time(&column, index)
            });
            return Ok(Value::tuple(columns.collect::<Result<Vec<_>>>()?));
        }
        let table = items.iter().map(|item| item.constant_int("").map_err(|_| not_a_table()));
        self.lookup(&table.collect::<Result<Vec<_>>>()?, index).map(Value::Int)
    }
}
