//! Python's built-in functions, and those of `ttl` that are not about blocks.

use std::rc::Rc;

use ruff_python_ast::{BoolOp, Operator};

use super::arguments::Arguments;
use super::growth::check_size;
use super::value::{Int, Value};
use super::{Evaluator, constants, library, sets};
use crate::diagnostic::{Error, Result};

/// The built-in names that a thread can use.
pub const NAMES: &[&str] = &[
    "abs",
    "all",
    "any",
    "bool",
    "dict",
    "divmod",
    "enumerate",
    "filter",
    "float",
    "frozenset",
    "getattr",
    "int",
    "isinstance",
    "iter",
    "len",
    "list",
    "map",
    "max",
    "min",
    "next",
    "pow",
    "print",
    "range",
    "reversed",
    "round",
    "set",
    "slice",
    "sorted",
    "str",
    "sum",
    "tuple",
    "zip",
];

impl<'a> Evaluator<'a, '_> {
    pub(super) fn call_intrinsic(
        &mut self,
        name: &str,
        mut arguments: Arguments<'a>,
    ) -> Result<Value<'a>> {
        if let Some(function) = name.strip_prefix("ttl.math.") {
            // A shape or `dims` may come from an iterator.
            let named = arguments.keywords.iter_mut().map(|(_, value)| value);
            for value in arguments.positional.iter_mut().chain(named) {
                if matches!(value, Value::Iterator(_)) {
                    *value = Value::tuple(self.items(value)?);
                }
            }
            return self.block_function(function, arguments);
        }
        if sets::IN_ANY_ORDER.contains(&name)
            && let Some(first) = arguments.positional.first_mut()
            && !arguments.keywords.iter().any(|(keyword, _)| keyword == "key")
        {
            *first = sets::in_some_order(first);
        }
        if let Some(maker) = name.strip_prefix("ttl._buffers.") {
            return self.make_buffer(maker, arguments);
        }
        match name {
            "ttl.Pipe" => self.make_pipe(arguments),
            "ttl.PipeNet" => self.make_net(arguments),
            "ttl.Semaphore" => self.make_semaphore(arguments),
            "ttl.wait_any" => self.wait_any(arguments),
            "ttl.copy" => {
                let ([source, destination], []) = arguments.bind(name, ["src", "dst"], [])?;
                self.copy(&source, &destination).map(Value::Transfer)
            }
            "ttl.raw_element_read" => self.raw_element_read(arguments),
            "ttl.raw_element_write" => self.raw_element_write(arguments).map(|()| Value::None),
            "ttl.read_index" => self.read_index(arguments).map(Value::Int),
            "ttl.GroupTransfer" => {
                arguments.bind(name, [], []).map(|_| Value::Group(Rc::default()))
            }
            "ttl.signpost" => {
                let ([text], []) = arguments.bind(name, ["name"], [])?;
                text.constant_str("the name of a signpost").map(Value::Signpost)
            }
            "ttl.node" | "ttl.grid_size" => {
                let ([], [dims]) = arguments.bind(name, [], ["dims"])?;
                self.grid_query(
                    name == "ttl.node",
                    dims.map_or(Ok(2), |dims| dims.constant_int("`dims`"))?,
                )
            }
            "enumerate" => {
                let ([iterable], [start]) = arguments.bind(name, ["iterable"], ["start"])?;
                let start = self.to_int(&start.unwrap_or(0.into()), "`start`")?;
                self.enumerate(iterable, start)
            }
            "zip" => {
                let strict =
                    arguments.take("strict").map_or(Ok(0), |flag| flag.constant_int("`strict`"))?;
                self.zip(&arguments.only_positional(name)?, strict != 0)
            }
            "min" | "max" => self.min_or_max(name, arguments),
            "sorted" => {
                let ([iterable], [key, reverse]) =
                    arguments.bind(name, ["iterable"], ["key", "reverse"])?;
                let items = self.items(&iterable)?;
                self.sorted(items, key, reverse).map(|items| self.list(items))
            }
            "sum" => {
                let ([iterable], [start]) = arguments.bind(name, ["iterable"], ["start"])?;
                let has_start = start.is_some();
                let mut terms = start.into_iter().chain(self.items(&iterable)?).peekable();
                // Adding a block to 0 would only cost time.
                let first = terms.next_if(|first| first.is_block() || has_start);
                terms.try_fold(first.unwrap_or(0.into()), |sum, term| {
                    let sum = self.operate(Operator::Add, &sum, &term)?;
                    check_size(&sum).map(|()| sum)
                })
            }
            "dict" => self.merged(&self.sources_of_entries(arguments)),
            // The host has called a method of a tensor already.
            "$result" => arguments.bind("this method", ["result"], []).map(|([result], [])| result),
            _ if name.contains('.') => self.library_function(name, arguments),
            _ => self.builtin(name, &arguments.only_positional(name)?),
        }
    }

    /// The node's coordinates or the grid's extents, flattened or padded to `dims`.
    fn grid_query(&mut self, node: bool, dims: i64) -> Result<Value<'a>> {
        let [columns, rows] = self.shared.request.grid.map(i64::from);
        let (pair, padding) = match (dims, node) {
            (1, true) => return self.node_number().map(Value::Int),
            (1, false) => return Ok((columns * rows).into()),
            (2..=8, true) => ([0, 1].map(|axis| Value::Int(self.node_coordinate(axis))), 0),
            (2..=8, false) => ([columns.into(), rows.into()], 1),
            _ => return Err(Error::new(format!("`dims` must be from 1 to 8, not {dims}"))),
        };
        Ok(Value::tuple(pair.into_iter().chain((2..dims).map(|_| padding.into()))))
    }

    fn builtin(&mut self, name: &str, arguments: &[Value<'a>]) -> Result<Value<'a>> {
        Ok(match (name, arguments) {
            ("range", [stop]) => self.range(&0.into(), stop, &1.into())?,
            ("range", [start, stop]) => self.range(start, stop, &1.into())?,
            ("range", [start, stop, step]) => self.range(start, stop, step)?,
            ("slice", [stop]) => self.slice(&[Value::None, stop.clone(), Value::None])?,
            ("slice", [start, stop]) => self.slice(&[start.clone(), stop.clone(), Value::None])?,
            ("slice", [start, stop, step]) => {
                self.slice(&[start.clone(), stop.clone(), step.clone()])?
            }
            ("reversed", [iterable]) => self.reversed(iterable)?,
            ("tuple", [iterable]) => Value::tuple(self.items(iterable)?),
            ("list", []) => self.list(Vec::new()),
            ("list", [iterable]) => self.items(iterable).map(|items| self.list(items))?,
            ("set" | "frozenset", []) => self.set_of(Vec::new())?,
            ("set" | "frozenset", [iterable]) => {
                self.items(iterable).and_then(|items| self.set_of(items))?
            }
            ("tuple", []) => Value::tuple([]),
            ("map", [function, iterables @ ..]) => self.map(function.clone(), iterables)?,
            ("filter", [function, iterable]) => self.filter(function.clone(), iterable.clone())?,
            ("iter", [iterable]) => Value::Iterator(self.iterate(iterable.clone())?),
            ("next", [Value::Iterator(cursor), default @ ..]) if default.len() <= 1 => {
                let item = self.next_item(cursor)?.or(default.first().cloned());
                item.ok_or_else(|| Error::new("this iterator has no more items"))?
            }
            ("isinstance", [object, class]) => Value::Bool(self.is_instance(object, class)?),
            ("getattr", [object, Value::Str(attribute)]) => {
                let missing = || {
                    Error::new(format!(
                        "{} has no attribute `{attribute}` that a thread can find",
                        object.describe()
                    ))
                };
                self.outer_attribute(object, attribute)?.ok_or_else(missing)?
            }
            ("str", [value]) => Value::Str(self.text_of(value)?),
            ("len", [Value::Range(range)]) => Value::Int(self.range_length(range)?),
            ("len", [Value::Iterator(_)]) => {
                return Err(Error::new("an iterator has no length")
                    .help("`list(…)` makes a list of its items"));
            }
            ("len", [Value::Block(block)]) => {
                self.shared.buffers[block.buffer].shape.iter().product::<i64>().into()
            }
            ("len", [iterable]) => (self.items(iterable)?.len() as i64).into(),
            ("all" | "any", [iterable]) => {
                let operator = if name == "all" { BoolOp::And } else { BoolOp::Or };
                let cursor = self.iterate(iterable.clone())?;
                self.search(operator, &cursor, &Self::truth)?.into()
            }
            ("abs", [x]) if x.is_block() => self.unary("abs", x, &[])?,
            ("abs", [Value::Float(x)]) => Value::Float(x.abs()),
            ("abs", [n]) => {
                let negated = self.operate(Operator::Sub, &0.into(), n)?;
                self.extreme("max", &[n.clone(), negated, 0.into()])?
            }
            ("pow", [base, exponent]) => self.operate(Operator::Pow, base, exponent)?,
            ("divmod", [a, b]) => Value::tuple([
                self.operate(Operator::FloorDiv, a, b)?,
                self.operate(Operator::Mod, a, b)?,
            ]),
            ("bool", [value]) => self.truth(value)?.into(),
            ("int", [Value::Float(x)]) => constants::whole(*x)?.into(),
            ("round", [Value::Float(x)]) => constants::whole(x.round_ties_even())?.into(),
            ("round", [Value::Float(x), Value::Int(Int::Known(digits @ 0..=300))]) => {
                Value::Float(format!("{x:.0$}", *digits as usize).parse().unwrap_or(*x))
            }
            ("int", [Value::Str(text)]) => text
                .trim()
                .parse::<i64>()
                .map_err(|_| Error::new(format!("{text:?} is not an integer")))?
                .into(),
            ("int" | "round", [n]) => {
                Value::Int(self.to_int(n, &format!("the argument of `{name}`"))?)
            }
            ("float", [Value::Str(text)]) => Value::Float(
                text.trim().parse().map_err(|_| Error::new(format!("{text:?} is not a number")))?,
            ),
            ("float", [x]) => Value::Float(x.constant_number("the argument of `float`")?),
            _ if !NAMES.contains(&name) => return Err(library::not_callable(name)),
            _ => {
                return Err(Error::new(format!(
                    "`{name}` cannot take these arguments in a thread"
                )));
            }
        })
    }
}
