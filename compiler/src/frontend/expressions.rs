//! Expressions: names, literals, operators and comprehensions.

use std::cell::RefCell;
use std::rc::Rc;

use ruff_python_ast::{Comprehension, Expr, ExprDict, Number, Operator, UnaryOp};
use ruff_text_size::Ranged;

use super::calls::{Code, Frame, Scope};
use super::value::{Int, Sequence, Value};
use super::{Evaluator, builtins, constants};
use crate::diagnostic::{Error, Result, closest};
use crate::request::Captured;

/// Of expressions and calls together. CPython's own compiler stops well before.
const MOST_NESTING: u32 = 4000;

impl<'a> Evaluator<'a, '_> {
    pub(super) fn expression(&mut self, expression: &'a Expr) -> Result<Value<'a>> {
        let span = self.span(expression);
        if self.nesting >= MOST_NESTING {
            return Err(Error::at(span, "expressions or calls are nested too deeply here"));
        }
        let outer = std::mem::replace(&mut self.expression, expression.range());
        self.nesting += 1;
        let value = self.evaluate(expression);
        let value = value.and_then(|value| self.count_work(expression, &value).map(|()| value));
        self.nesting -= 1;
        self.expression = outer;
        value.map_err(|error| error.or_at(span))
    }

    fn evaluate(&mut self, expression: &'a Expr) -> Result<Value<'a>> {
        Ok(match expression {
            Expr::Name(name) => self.look_up(&name.id)?,
            Expr::NoneLiteral(_) | Expr::EllipsisLiteral(_) => Value::None,
            Expr::BooleanLiteral(literal) => Value::Bool(literal.value),
            Expr::StringLiteral(literal) => Value::Str(literal.value.to_str().into()),
            Expr::NumberLiteral(literal) => match &literal.value {
                Number::Float(x) => Value::Float(*x),
                Number::Int(n) => {
                    n.as_i64().ok_or_else(|| Error::new("this does not fit in 64 bits"))?.into()
                }
                Number::Complex { .. } => {
                    return Err(Error::new("a kernel has no complex numbers"));
                }
            },
            Expr::FString(text) => self.constant_f_string(text)?,
            Expr::Tuple(tuple) => Value::tuple(self.elements(&tuple.elts)?),
            Expr::List(list) => self.elements(&list.elts).map(|items| self.list(items))?,
            Expr::Dict(dict) => self.dict(dict)?,
            Expr::ListComp(list) => self.comprehension(&list.elt, &list.generators)?,
            Expr::Generator(generator) => {
                self.comprehension(&generator.elt, &generator.generators)?
            }
            Expr::Slice(slice) => {
                let mut parts = [Value::None, Value::None, Value::None];
                for (part, given) in parts.iter_mut().zip([&slice.lower, &slice.upper, &slice.step])
                {
                    *part =
                        given.as_ref().map_or(Ok(Value::None), |given| self.expression(given))?;
                }
                self.slice(&parts)?
            }
            Expr::BinOp(operation) => {
                let left = self.expression(&operation.left)?;
                let right = self.expression(&operation.right)?;
                self.operate(operation.op, &left, &right)?
            }
            Expr::UnaryOp(operation) => {
                let operand = self.expression(&operation.operand)?;
                self.operate_on(operation.op, operand)?
            }
            Expr::BoolOp(operation) => self.boolean(operation.op, &operation.values)?,
            Expr::Compare(chain) => self.comparison(chain)?,
            Expr::If(choice) => self.conditional(choice)?,
            Expr::Attribute(attribute) => {
                let object = self.expression(&attribute.value)?;
                self.attribute(object, &attribute.attr)?
            }
            Expr::Subscript(subscript) => {
                let object = self.expression(&subscript.value)?;
                let index = self.expression(&subscript.slice)?;
                self.subscript(&object, &index)?
            }
            Expr::Call(call) => self.call_expression(call)?,
            Expr::Lambda(lambda) => self.closure(Code::Lambda(lambda))?,
            _ => return Err(Error::new("this kind of expression cannot be compiled in a thread")),
        })
    }

    fn look_up(&mut self, name: &'a str) -> Result<Value<'a>> {
        let mut scope = Scope::Frame(self.frame);
        let captures = loop {
            match scope {
                Scope::Captures(captures) => break captures,
                Scope::Frame(frame) => {
                    let frame = &self.frames[frame];
                    if let Some(binding) = frame.bindings.get(name) {
                        return self.read(binding.clone(), self.at_statement());
                    }
                    scope = frame.outer;
                }
            }
        };
        if let Some(captured) = captures.get(name) {
            return self.captured(captured);
        }
        if builtins::NAMES.contains(&name) {
            return Ok(Value::Intrinsic(name));
        }
        let mut visible = builtins::NAMES.to_vec();
        visible.extend(self.frames[self.frame].bindings.keys());
        visible.extend(captures.keys().map(String::as_str));
        let error = Error::new(format!("the name `{name}` is not defined"));
        Err(match closest(name, visible) {
            Some(similar) => error.help(format!("did you mean `{similar}`?")),
            None => error,
        })
    }

    pub(super) fn captured(&mut self, captured: &'a Captured) -> Result<Value<'a>> {
        Ok(match captured {
            Captured::None => Value::None,
            Captured::Bool(truth) => Value::Bool(*truth),
            Captured::Int(n) => (*n).into(),
            Captured::Float(text) => Value::Float(text.parse().unwrap_or(f64::NAN)),
            Captured::Str(text) => Value::Str(text.as_str().into()),
            Captured::Sequence(items) => Value::tuple(
                items.iter().map(|item| self.captured(item)).collect::<Result<Vec<_>>>()?,
            ),
            Captured::Dict(entries) => {
                let entries = entries
                    .iter()
                    .map(|(key, value)| Ok((self.captured(key)?, self.captured(value)?)));
                Value::Dict(entries.collect::<Result<_>>()?)
            }
            Captured::Slice(parts) => Value::Slice(Rc::new(parts.map(|part| part.map(Int::Known)))),
            Captured::Range(parts) => Value::Range(Rc::new(parts.map(Int::Known))),
            Captured::Tensor(index) => Value::Tensor(*index),
            Captured::Buffer(index) => Value::Buffer(*index),
            Captured::Net(index) => Value::Net(*index),
            Captured::Function(index) => {
                Value::Function(super::calls::captured_function(self.shared, *index)?)
            }
            Captured::Dtype(name) => Value::Dtype(name),
            Captured::Intrinsic(name) => Value::Intrinsic(name),
            Captured::Object { description, attributes } => {
                Value::Object { description, attributes }
            }
        })
    }

    /// The values of a tuple's or a call's elements, with `*items` spread out.
    pub(super) fn elements(&mut self, elements: &'a [Expr]) -> Result<Vec<Value<'a>>> {
        let mut values = Vec::new();
        for element in elements {
            match element {
                Expr::Starred(starred) => {
                    let iterable = self.expression(&starred.value)?;
                    values.extend(self.items(&iterable)?);
                }
                other => values.push(self.expression(other)?),
            }
        }
        Ok(values)
    }

    pub(super) fn list(&self, items: Vec<Value<'a>>) -> Value<'a> {
        Value::Sequence(Rc::new(Sequence {
            items: RefCell::new(items),
            grows_at: Some(self.depth),
        }))
    }

    fn dict(&mut self, dict: &'a ExprDict) -> Result<Value<'a>> {
        let mut entries: Vec<(Value<'a>, Value<'a>)> = Vec::new();
        for item in &dict.items {
            let key =
                item.key.as_ref().ok_or_else(|| Error::new("`**` cannot be compiled here"))?;
            let (key, value) = (self.expression(key)?, self.expression(&item.value)?);
            match entries.iter_mut().find(|(other, _)| {
                other.is_same(&key)
                    || (key.number().is_some()
                        && constants::order(other, &key).is_some_and(|order| order.is_eq()))
            }) {
                Some(entry) => entry.1 = value,
                None => entries.push((key, value)),
            }
        }
        Ok(Value::Dict(entries.into()))
    }

    pub(super) fn slice(&self, parts: &[Value<'a>; 3]) -> Result<Value<'a>> {
        let bound = |part: &Value<'a>| match part {
            Value::None => Ok(None),
            given => self.to_int(given, "the bound of a slice").map(Some),
        };
        Ok(Value::Slice(Rc::new([bound(&parts[0])?, bound(&parts[1])?, bound(&parts[2])?])))
    }

    fn comprehension(
        &mut self,
        element: &'a Expr,
        clauses: &'a [Comprehension],
    ) -> Result<Value<'a>> {
        let outer = self.frame;
        let Frame { source, caller, .. } = self.frames[outer];
        self.frames.push(Frame { caller, ..Frame::new(source, Scope::Frame(outer)) });
        self.frame = self.frames.len() - 1;
        let mut items = Vec::new();
        let outcome = self.generate(element, clauses, &mut items);
        self.frame = outer;
        outcome.map(|()| self.list(items))
    }

    fn generate(
        &mut self,
        element: &'a Expr,
        clauses: &'a [Comprehension],
        items: &mut Vec<Value<'a>>,
    ) -> Result<()> {
        let [clause, inner @ ..] = clauses else {
            self.count_step()?;
            items.push(self.expression(element)?);
            return Ok(());
        };
        let iterable = self.expression(&clause.iter)?;
        'items: for item in self.items(&iterable)? {
            self.count_step()?;
            self.bind(&clause.target, item)?;
            for filter in &clause.ifs {
                let holds = Value::from(self.test(filter)?);
                if holds.constant_int("the filter of a comprehension")? == 0 {
                    continue 'items;
                }
            }
            self.generate(element, inner, items)?;
        }
        Ok(())
    }

    pub(super) fn operate(
        &mut self,
        operator: Operator,
        left: &Value<'a>,
        right: &Value<'a>,
    ) -> Result<Value<'a>> {
        let is_scalar = |value: &Value<'_>| value.number().is_some() || value.is_runtime_scalar();
        let is_float = |value: &Value<'_>| matches!(value, Value::Float(_));
        match (left, right) {
            _ if left.is_block() || right.is_block() => self.block_operator(operator, left, right),
            (Value::Sequence(_), Value::Sequence(_)) if operator == Operator::Add => {
                Ok(Value::tuple([self.items(left)?, self.items(right)?].concat()))
            }
            (Value::Str(a), Value::Str(b)) if operator == Operator::Add => {
                Ok(Value::Str(format!("{a}{b}").into()))
            }
            _ if !is_scalar(left) || !is_scalar(right) => {
                let (left, right) = (left.describe(), right.describe());
                Err(Error::new(format!("`{operator}` does not work on {left} and {right}")))
            }
            _ => {
                let is_reciprocal =
                    operator == Operator::Pow && right.number().is_some_and(|n| n < 0.0);
                let gives_float = is_float(left) || is_float(right) || is_reciprocal;
                if gives_float
                    || (operator == Operator::Div && left.number().and(right.number()).is_some())
                {
                    let role = "an operand beside a float";
                    let (a, b) = (left.constant_number(role)?, right.constant_number(role)?);
                    return constants::float_arithmetic(operator, a, b).map(Value::Float);
                }
                let (left, right) =
                    (self.to_int(left, "an operand")?, self.to_int(right, "an operand")?);
                self.arithmetic(operator, &left, &right).map(Value::Int)
            }
        }
    }

    fn operate_on(&mut self, operator: UnaryOp, operand: Value<'a>) -> Result<Value<'a>> {
        match (operator, &operand) {
            (UnaryOp::Not, _) => self.truth(&operand).map(|truth| self.negate(truth).into()),
            (UnaryOp::UAdd, Value::Float(_) | Value::Block(_) | Value::Tiles(_)) => Ok(operand),
            (UnaryOp::USub, Value::Float(x)) => Ok(Value::Float(-x)),
            (UnaryOp::USub, Value::Block(_) | Value::Tiles(_)) => self.unary("neg", &operand, &[]),
            _ => {
                let int = self.to_int(&operand, &format!("the operand of `{operator}`"))?;
                match operator {
                    UnaryOp::UAdd => Ok(int),
                    UnaryOp::USub => self.arithmetic(Operator::Sub, &Int::Known(0), &int),
                    _ => self.arithmetic(Operator::Sub, &Int::Known(-1), &int),
                }
                .map(Value::Int)
            }
        }
    }
}
