//! What a thread can call of `math`, `itertools`, `functools` and `operator`.

use ruff_python_ast::{ExprBinOp, Operator, UnaryOp};

use super::arguments::{self, Arguments};
use super::growth::check_size;
use super::objects::Partial;
use super::value::{Int, Value};
use super::{Evaluator, constants};
use crate::diagnostic::{Error, Result};
use crate::dialect::Predicate;

const OPERATORS: [(&str, Operator); 13] = [
    ("add", Operator::Add),
    ("and_", Operator::BitAnd),
    ("floordiv", Operator::FloorDiv),
    ("lshift", Operator::LShift),
    ("matmul", Operator::MatMult),
    ("mod", Operator::Mod),
    ("mul", Operator::Mult),
    ("or_", Operator::BitOr),
    ("pow", Operator::Pow),
    ("rshift", Operator::RShift),
    ("sub", Operator::Sub),
    ("truediv", Operator::Div),
    ("xor", Operator::BitXor),
];

pub fn not_callable(name: &str) -> Error {
    Error::new(format!("`{name}` cannot be called in a thread"))
        .help("call it in the operation's body, and use the result in the thread")
}

impl<'a> Evaluator<'a, '_> {
    /// `name` begins with that of its module.
    pub(super) fn library_function(
        &mut self,
        name: &str,
        mut arguments: Arguments<'a>,
    ) -> Result<Value<'a>> {
        match name {
            "functools.partial" if arguments.positional.is_empty() => {
                Err(arguments::missing(name, "func"))
            }
            "functools.partial" => Ok(Partial::value(arguments.positional.remove(0), arguments)),
            "functools.reduce" => {
                let ([function, iterable], [initial]) =
                    arguments.bind(name, ["function", "iterable"], ["initial"])?;
                let mut items = initial.into_iter().chain(self.items(&iterable)?);
                let first =
                    items.next().ok_or_else(|| Error::new("`reduce` of nothing has no value"))?;
                items.try_fold(first, |so_far, item| {
                    self.apply(&function, vec![so_far, item])
                        .and_then(|next| check_size(&next).map(|()| next))
                })
            }
            "itertools.chain" => self.chain(arguments.only_positional(name)?),
            "itertools.product" => {
                let repeat = arguments
                    .take("repeat")
                    .map_or(Ok(1), |count| count.constant_int("`repeat`"))?;
                let product =
                    self.product(&arguments.only_positional(name)?, repeat.max(0) as usize)?;
                Ok(self.iterate_product(product))
            }
            "math.prod" => {
                let ([iterable], [start]) = arguments.bind(name, ["iterable"], ["start"])?;
                let mut factors = start.into_iter().chain(self.items(&iterable)?);
                let first = factors.next().unwrap_or(1.into());
                factors.try_fold(first, |product, factor| {
                    self.operate(Operator::Mult, &product, &factor)
                })
            }
            _ => self.plain_function(name, &arguments.only_positional(name)?),
        }
    }

    fn plain_function(&mut self, name: &str, arguments: &[Value<'a>]) -> Result<Value<'a>> {
        let role = format!("an argument of `{name}`");
        match (name.split_once('.').unwrap_or_default(), arguments) {
            (("math", "ceil" | "floor" | "trunc"), [whole @ Value::Int(_)]) => Ok(whole.clone()),
            (("math", function @ ("gcd" | "lcm" | "isqrt")), _) => {
                let integers = arguments.iter().map(|argument| argument.constant_int(&role));
                constants::integer_function(function, &integers.collect::<Result<Vec<_>>>()?)
                    .map(Value::from)
            }
            (("math", function), _) => {
                let numbers = arguments.iter().map(|argument| argument.constant_number(&role));
                constants::math_function(function, &numbers.collect::<Result<Vec<_>>>()?)
            }
            (("operator", "neg"), [operand]) => self.operate_on(UnaryOp::USub, operand.clone()),
            (("operator", function), [left, right]) => {
                let operator = OPERATORS.iter().find(|(known, _)| *known == function);
                self.operate(operator.ok_or_else(|| not_callable(name))?.1, left, right)
            }
            _ => Err(not_callable(name)),
        }
    }

    /// `math.ceil(a / b)` and the like, which of two integers needs no float.
    pub(super) fn rounded_quotient(
        &mut self,
        rounding: &'a str,
        quotient: &'a ExprBinOp,
    ) -> Result<Value<'a>> {
        let (left, right) = (self.expression(&quotient.left)?, self.expression(&quotient.right)?);
        let (a, b) = match (&left, &right) {
            (Value::Int(a), Value::Int(b)) if a.known().and(b.known()).is_none() => (a, b),
            _ => {
                let exact = self.operate(Operator::Div, &left, &right)?;
                return self.apply(&Value::Intrinsic(rounding), vec![exact]);
            }
        };
        let zero = Int::Known(0);
        let down = self.arithmetic(Operator::FloorDiv, a, b)?;
        if rounding == "math.floor" || (rounding == "int" && self.interval(&down).low >= 0) {
            return Ok(Value::Int(down));
        }
        let rest = self.arithmetic(Operator::Mod, a, b)?;
        let is_short = Value::from(self.compare_ints(Predicate::NotEqual, &rest, &zero)?);
        let up = self.arithmetic(Operator::Add, &down, &self.to_int(&is_short, "")?)?;
        if rounding == "math.ceil" {
            return Ok(Value::Int(up));
        }
        let up_to_zero = self.extremum(Predicate::Less, &up, &zero)?;
        self.extremum(Predicate::Greater, &down, &up_to_zero).map(Value::Int)
    }
}
