//! Python's built-in functions, and those of `ttl` that are not about blocks.

use std::rc::Rc;

use ruff_python_ast::{BoolOp, Operator};

use super::arguments::Arguments;
use super::growth::check_size;
use super::value::Value;
use super::{Evaluator, constants};
use crate::diagnostic::{Error, Result};
use crate::dialect::Predicate;

/// The built-in names that a thread can use.
pub const NAMES: &[&str] = &[
    "abs",
    "all",
    "any",
    "bool",
    "divmod",
    "enumerate",
    "float",
    "int",
    "len",
    "list",
    "max",
    "min",
    "pow",
    "print",
    "range",
    "reversed",
    "round",
    "slice",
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
        match name {
            "ttl.copy" => {
                let ([source, destination], []) = arguments.bind(name, ["src", "dst"], [])?;
                self.copy(&source, &destination).map(Value::Transfer)
            }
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
                let start = start.map_or(Ok(0), |start| start.constant_int("`start`"))?;
                self.enumerate(iterable, start)
            }
            _ => {
                let arguments = arguments.only_positional(name)?;
                let Some(function) = name.strip_prefix("math.") else {
                    return self.builtin(name, &arguments);
                };
                let role = format!("an argument of `{name}`");
                let numbers = arguments.iter().map(|argument| argument.constant_number(&role));
                constants::math_function(function, &numbers.collect::<Result<Vec<_>>>()?)
            }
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
            ("zip", iterables) => self.zip(iterables)?,
            ("len", [Value::Iterator(_)]) => {
                return Err(Error::new("an iterator has no length")
                    .help("`list(…)` makes a list of its items"));
            }
            ("len", [Value::Block(block)]) => {
                self.shared.buffers[block.buffer].block_tiles().into()
            }
            ("len", [iterable]) => (self.items(iterable)?.len() as i64).into(),
            ("min" | "max", [iterable]) => {
                self.items(iterable).and_then(|items| self.extreme(name, &items))?
            }
            ("min" | "max", several) => self.extreme(name, several)?,
            ("sum", [iterable, start @ ..]) if start.len() <= 1 => {
                let mut terms = start.iter().cloned().chain(self.items(iterable)?).peekable();
                // Adding a block to 0 would only cost time.
                let first = terms.next_if(|first| first.is_block() || !start.is_empty());
                terms.try_fold(first.unwrap_or(0.into()), |sum, term| {
                    let sum = self.operate(Operator::Add, &sum, &term)?;
                    check_size(&sum).map(|()| sum)
                })?
            }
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
            ("int" | "round", [n]) => {
                Value::Int(self.to_int(n, &format!("the argument of `{name}`"))?)
            }
            ("float", [Value::Str(text)]) => Value::Float(
                text.trim().parse().map_err(|_| Error::new(format!("{text:?} is not a number")))?,
            ),
            ("float", [x]) => Value::Float(x.constant_number("the argument of `float`")?),
            _ if !NAMES.contains(&name) => {
                return Err(Error::new(format!("`{name}` cannot be called in a thread"))
                    .help("call it in the operation's body, and use the result in the thread"));
            }
            _ => {
                return Err(Error::new(format!(
                    "`{name}` cannot take these arguments in a thread"
                )));
            }
        })
    }

    fn range(&self, start: &Value<'a>, stop: &Value<'a>, step: &Value<'a>) -> Result<Value<'a>> {
        if step.number() == Some(0.0) {
            return Err(Error::new("the step of a range must not be zero"));
        }
        let bound = |value| self.to_int(value, "an argument of `range`");
        Ok(Value::Range(Rc::new([bound(start)?, bound(stop)?, bound(step)?])))
    }

    fn extreme(&mut self, name: &str, candidates: &[Value<'a>]) -> Result<Value<'a>> {
        let [first, rest @ ..] = candidates else {
            return Err(Error::new(format!("`{name}` of nothing has no value")));
        };
        let predicate = if name == "min" { Predicate::Less } else { Predicate::Greater };
        let role = format!("an argument of `{name}`");
        rest.iter().try_fold(first.clone(), |best, next| match (&best, next) {
            _ if best.is_block() || next.is_block() => self.elementwise(name, &best, next),
            (Value::Float(_), _) | (_, Value::Float(_)) | (Value::Bool(_), Value::Bool(_)) => {
                let (a, b) = (best.constant_number(&role)?, next.constant_number(&role)?);
                let is_better = if predicate == Predicate::Less { b < a } else { b > a };
                Ok(if is_better { next.clone() } else { best })
            }
            _ => {
                let (a, b) = (self.to_int(&best, &role)?, self.to_int(next, &role)?);
                self.extremum(predicate, &a, &b).map(Value::Int)
            }
        })
    }
}
