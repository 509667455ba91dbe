//! Expressions: names, literals and operators.

use std::rc::Rc;

use ruff_python_ast::{Expr, Number, Operator, UnaryOp};
use ruff_text_size::Ranged;

use super::calls::{Code, Scope};
use super::dictionaries::Dictionary;
use super::iterators::Element;
use super::objects::NO_ATTRIBUTES;
use super::sequences::{Kind, Sequence};
use super::value::{Int, Value};
use super::{Evaluator, builtins, constants, elements};
use crate::diagnostic::{Error, Result, closest};
use crate::request::Captured;

impl<'a> Evaluator<'a, '_> {
    pub(super) fn expression(&mut self, expression: &'a Expr) -> Result<Value<'a>> {
        let span = self.span(expression);
        let outer = std::mem::replace(&mut self.expression, expression.range());
        let value = self.nested(|evaluator| evaluator.evaluate(expression));
        let value = value.and_then(|value| self.count_work(expression, &value).map(|()| value));
        self.expression = outer;
        value.map_err(|error| error.or_at(span))
    }

    fn evaluate(&mut self, expression: &'a Expr) -> Result<Value<'a>> {
        Ok(match expression {
            Expr::Name(name) => self.look_up(&name.id)?,
            Expr::NoneLiteral(_) => Value::None,
            Expr::EllipsisLiteral(_) => {
                Value::Object { description: "`...`", attributes: &NO_ATTRIBUTES }
            }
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
            Expr::Dict(display) => self.dictionary_display(display)?,
            Expr::DictComp(comprehension) => self.dictionary_comprehension(comprehension)?,
            Expr::Set(set) => self.elements(&set.elts).and_then(|items| self.set_of(items))?,
            Expr::SetComp(set) => {
                let generator = self.generator(Element::One(&set.elt), &set.generators)?;
                self.items(&generator).and_then(|items| self.set_of(items))?
            }
            Expr::Named(named) => self.named_expression(named)?,
            Expr::ListComp(list) => {
                let generator = self.generator(Element::One(&list.elt), &list.generators)?;
                self.items(&generator).map(|items| self.list(items))?
            }
            Expr::Generator(generator) => {
                self.generator(Element::One(&generator.elt), &generator.generators)?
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
                    if frame.locals.as_ref().is_some_and(|own| own.names.contains(&name)) {
                        return Err(Error::new(format!("`{name}` is used before it is assigned"))
                            .help(
                                "a name that a function assigns anywhere is that function's own",
                            ));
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
            Captured::Tuple(items) => self.captured_items(Kind::Tuple, items)?,
            Captured::NamedTuple { class, items, attributes } => {
                self.captured_items(Kind::NamedTuple(class, attributes), items)?
            }
            Captured::Shape(items) => self.captured_items(Kind::Shape, items)?,
            Captured::List(items) => self.captured_items(Kind::List(None), items)?,
            Captured::Set(items) => self.captured_items(Kind::Set, items)?,
            Captured::Dict(entries) => {
                let entries = entries
                    .iter()
                    .map(|(key, value)| Ok((self.captured(key)?, self.captured(value)?)));
                Value::Dict(Dictionary::new(None, entries.collect::<Result<_>>()?))
            }
            Captured::Slice(parts) => Value::Slice(Rc::new(parts.map(|part| part.map(Int::Known)))),
            Captured::Range(parts) => Value::Range(Rc::new(parts.map(Int::Known))),
            Captured::Tensor(index) => Value::Tensor(*index),
            Captured::Buffer(index) => Value::Buffer(*index),
            Captured::Net(index) => Value::Net(*index),
            Captured::Pipe(pipe) => Value::pipe(*pipe),
            Captured::Semaphore(semaphore) => self.captured_semaphore(semaphore)?,
            Captured::PerNode(values) => self.per_node(values)?,
            Captured::Partial { function, arguments, keywords } => {
                self.captured_partial(function, arguments, keywords)?
            }
            Captured::Class(class) => Value::Class(class),
            Captured::Attributed { value, attributes } => {
                self.captured(value).inspect(|value| self.note_attributes(value, attributes))?
            }
            Captured::Function(index)
            | Captured::Method(index)
            | Captured::ClassMethod(index)
            | Captured::Property(index) => {
                Value::Function(super::calls::captured_function(self.shared, *index)?)
            }
            Captured::Dtype(name) => Value::Dtype(name),
            Captured::Intrinsic(name) => Value::Intrinsic(name),
            Captured::Unsupported(message, advice) => {
                return Err(Error::new(message.clone()).help(advice.clone()));
            }
            Captured::Object { description, attributes } => {
                Value::Object { description, attributes }
            }
        })
    }

    fn captured_items(&mut self, kind: Kind<'a>, items: &'a [Captured]) -> Result<Value<'a>> {
        let items = items.iter().map(|item| self.captured(item)).collect::<Result<Vec<_>>>()?;
        Ok(Value::Sequence(Sequence::new(kind, items)))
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

    pub(super) fn slice(&self, parts: &[Value<'a>; 3]) -> Result<Value<'a>> {
        let bound = |part: &Value<'a>| match part {
            Value::None => Ok(None),
            given => self.to_int(given, "the bound of a slice").map(Some),
        };
        Ok(Value::Slice(Rc::new([bound(&parts[0])?, bound(&parts[1])?, bound(&parts[2])?])))
    }

    pub(super) fn operate(
        &mut self,
        operator: Operator,
        left: &Value<'a>,
        right: &Value<'a>,
    ) -> Result<Value<'a>> {
        let is_scalar = |value: &Value<'_>| value.number().is_some() || value.is_runtime_scalar();
        let is_float = |value: &Value<'_>| matches!(value, Value::Float(_));
        let mismatch = || {
            let (left, right) = (left.describe(), right.describe());
            Error::new(format!("`{operator}` does not work on {left} and {right}"))
        };
        match (left, right) {
            (Value::Element(_), _) | (_, Value::Element(_)) => Err(elements::no_arithmetic()),
            _ if left.is_block() || right.is_block() => self.block_operator(operator, left, right),
            (Value::Sequence(a), Value::Sequence(b)) if operator == Operator::Add => self
                .joined(a, b)
                .ok_or_else(|| mismatch().help("`list(…)` and `tuple(…)` make them one kind")),
            (Value::Sequence(items), count) | (count, Value::Sequence(items))
                if operator == Operator::Mult
                    && (items.kind.is_tuple() || items.kind.is_list()) =>
            {
                self.repeated(items, count)
            }
            (Value::Str(text), count) | (count, Value::Str(text)) if operator == Operator::Mult => {
                super::strings::repeated(text, count)
            }
            (Value::Dict(_), Value::Dict(_)) if operator == Operator::BitOr => {
                self.merged(&[left.clone(), right.clone()])
            }
            (&Value::Bool(a), &Value::Bool(b))
                if matches!(operator, Operator::BitAnd | Operator::BitOr | Operator::BitXor) =>
            {
                constants::int_arithmetic(operator, a.into(), b.into()).map(|n| Value::Bool(n != 0))
            }
            (Value::Str(a), Value::Str(b)) if operator == Operator::Add => {
                Ok(Value::Str(format!("{a}{b}").into()))
            }
            _ if !is_scalar(left) || !is_scalar(right) => Err(mismatch()),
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

    pub(super) fn operate_on(
        &mut self,
        operator: UnaryOp,
        operand: Value<'a>,
    ) -> Result<Value<'a>> {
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
