//! Truth, comparisons, and the operators that short-circuit.

use std::cmp::Ordering;

use ruff_python_ast::{BoolOp, CmpOp, Expr, ExprCompare, ExprIf};

use super::Evaluator;
use super::interval::{Fact, Interval};
use super::sequences::{Kind, Sequence};
use super::value::{Condition, Int, Value};
use crate::diagnostic::{Error, Result};
use crate::dialect::Predicate;
use crate::mlir;
use crate::mlir::OpName;

#[derive(Clone)]
pub enum Truth {
    Known(bool),
    Runtime(Condition),
}

impl From<Truth> for Value<'_> {
    fn from(truth: Truth) -> Self {
        match truth {
            Truth::Known(truth) => Value::Bool(truth),
            Truth::Runtime(condition) => Value::Condition(condition),
        }
    }
}

/// What `left <predicate> right` proves about `left`, given where `right` lies.
fn bound(predicate: Predicate, right: Interval) -> Interval {
    let Interval { low, high } = Interval::ANY;
    match predicate {
        Predicate::Equal => right,
        Predicate::NotEqual => Interval::ANY,
        Predicate::Less => Interval::new(low, right.high - 1),
        Predicate::LessOrEqual => Interval::new(low, right.high),
        Predicate::Greater => Interval::new(right.low + 1, high),
        Predicate::GreaterOrEqual => Interval::new(right.low, high),
    }
}

impl Predicate {
    fn negated(self) -> Self {
        use Predicate::*;
        [NotEqual, Equal, GreaterOrEqual, Greater, LessOrEqual, Less][self as usize]
    }

    /// The same comparison with its sides swapped.
    pub(super) fn mirrored(self) -> Self {
        use Predicate::*;
        [Equal, NotEqual, Greater, GreaterOrEqual, Less, LessOrEqual][self as usize]
    }

    pub(super) fn holds(self, order: Option<Ordering>) -> bool {
        let Some(order) = order else { return self == Predicate::NotEqual };
        [order.is_eq(), order.is_ne(), order.is_lt(), order.is_le(), order.is_gt(), order.is_ge()]
            [self as usize]
    }

    /// The name of the function that compares blocks.
    pub(super) fn function(self) -> &'static str {
        ["eq", "ne", "lt", "le", "gt", "ge"][self as usize]
    }
}

impl<'a> Evaluator<'a, '_> {
    pub(super) fn truth(&mut self, value: &Value<'a>) -> Result<Truth> {
        Ok(Truth::Known(match value {
            Value::Condition(condition) => return Ok(Truth::Runtime(condition.clone())),
            Value::Int(int) => return self.compare_ints(Predicate::NotEqual, int, &Int::Known(0)),
            Value::Element(_) => return self.compare_floats(Predicate::NotEqual, value, &0.into()),
            Value::None => false,
            Value::Bool(truth) => *truth,
            Value::Float(x) => *x != 0.0,
            Value::Str(text) => !text.is_empty(),
            Value::Sequence(sequence) => !sequence.items.borrow().is_empty(),
            Value::Dict(dictionary) | Value::View(dictionary, _) => dictionary.len() > 0,
            Value::Range(range) => {
                let length = self.range_length(range)?;
                return self.truth(&Value::Int(length));
            }
            // The host gives this for an object whose class does not define its truth.
            Value::Object { attributes, .. } if attributes.contains_key("$true") => true,
            Value::Block(_) | Value::Tiles(_) => {
                return Err(Error::new("a block is not true or false")
                    .help("`ttl.block.where` chooses element by element"));
            }
            Value::Object { .. } | Value::Tensor(_) => {
                return Err(Error::new(format!("{} cannot be a condition", value.describe())));
            }
            _ => true,
        }))
    }

    pub(super) fn test(&mut self, test: &'a Expr) -> Result<Truth> {
        let value = self.expression(test)?;
        self.truth(&value).map_err(|error| error.or_at(self.span(test)))
    }

    pub(super) fn negate(&mut self, truth: Truth) -> Truth {
        let condition = match truth {
            Truth::Known(truth) => return Truth::Known(!truth),
            Truth::Runtime(condition) => condition,
        };
        let at = self.at_statement();
        Truth::Runtime(Condition {
            value: at.value(
                OpName::ArithXor,
                &[condition.value, at.bool(true)],
                &[],
                mlir::bool_type(),
            ),
            number: self.next_number(),
            if_true: condition.if_false,
            if_false: condition.if_true,
        })
    }

    pub(super) fn compare_ints(
        &mut self,
        predicate: Predicate,
        left: &Int,
        right: &Int,
    ) -> Result<Truth> {
        if let (Int::Known(left), Int::Known(right)) = (left, right) {
            return Ok(Truth::Known(predicate.holds(Some(left.cmp(right)))));
        }
        let at = self.at_statement();
        let value = at.compare(predicate, self.int_value(left)?, self.int_value(right)?);
        let facts = |predicate: Predicate| {
            let about = |int: &Int, predicate, other| Fact {
                form: int.form(),
                interval: bound(predicate, self.interval(other)),
            };
            vec![about(left, predicate, right), about(right, predicate.mirrored(), left)]
        };
        let (if_true, if_false) = (facts(predicate), facts(predicate.negated()));
        Ok(Truth::Runtime(Condition { value, number: self.next_number(), if_true, if_false }))
    }

    /// `a and b` or `a or b`, where both are computed already.
    pub(super) fn combine(&mut self, operator: BoolOp, left: Truth, right: Truth) -> Truth {
        let is_and = operator == BoolOp::And;
        let (a, b) = match (left, right) {
            (Truth::Known(known), other) | (other, Truth::Known(known)) => {
                return if known == is_and { other } else { Truth::Known(known) };
            }
            (Truth::Runtime(a), Truth::Runtime(b)) => (a, b),
        };
        let name = if is_and { OpName::ArithAnd } else { OpName::ArithOr };
        let value = self.at_statement().value(name, &[a.value, b.value], &[], mlir::bool_type());
        let (if_true, if_false) = match is_and {
            true => ([a.if_true, b.if_true].concat(), Vec::new()),
            false => (Vec::new(), [a.if_false, b.if_false].concat()),
        };
        Truth::Runtime(Condition { value, number: self.next_number(), if_true, if_false })
    }

    fn compare(
        &mut self,
        operator: CmpOp,
        left: &Value<'a>,
        right: &Value<'a>,
    ) -> Result<Value<'a>> {
        let predicate = match operator {
            CmpOp::Is | CmpOp::IsNot => {
                return Ok(Value::Bool(self.identical(left, right)? == (operator == CmpOp::Is)));
            }
            CmpOp::In => return self.contains(right, left).map(Value::from),
            CmpOp::NotIn => return self.contains(right, left).map(|is| self.negate(is).into()),
            CmpOp::Eq => Predicate::Equal,
            CmpOp::NotEq => Predicate::NotEqual,
            CmpOp::Lt => Predicate::Less,
            CmpOp::LtE => Predicate::LessOrEqual,
            CmpOp::Gt => Predicate::Greater,
            CmpOp::GtE => Predicate::GreaterOrEqual,
        };
        let truth = match (left, right) {
            _ if left.is_block() || right.is_block() => {
                return self.elementwise(predicate.function(), left, right);
            }
            (Value::Element(_), _) | (_, Value::Element(_)) => {
                self.compare_floats(predicate, left, right)?
            }
            (Value::Int(left), Value::Int(right)) => self.compare_ints(predicate, left, right)?,
            _ if predicate == Predicate::Equal => self.equal(left, right)?,
            _ if predicate == Predicate::NotEqual => {
                let equal = self.equal(left, right)?;
                self.negate(equal)
            }
            _ => self.ordered(predicate, left, right)?,
        };
        Ok(truth.into())
    }

    pub(super) fn comparison(&mut self, chain: &'a ExprCompare) -> Result<Value<'a>> {
        let left = self.expression(&chain.left)?;
        self.compare_chain(&left, &chain.ops, &chain.comparators)
    }

    fn compare_chain(
        &mut self,
        left: &Value<'a>,
        operators: &[CmpOp],
        rest: &'a [Expr],
    ) -> Result<Value<'a>> {
        let right = match (operators, &rest[0]) {
            ([CmpOp::In | CmpOp::NotIn], Expr::Set(set)) => {
                Value::Sequence(Sequence::new(Kind::Set, self.elements(&set.elts)?))
            }
            (_, other) => self.expression(other)?,
        };
        let outcome = self.compare(operators[0], left, &right)?;
        match rest.len() {
            1 => Ok(outcome),
            _ => self.short_circuit(BoolOp::And, outcome, |evaluator| {
                evaluator.compare_chain(&right, &operators[1..], &rest[1..])
            }),
        }
    }

    pub(super) fn boolean(&mut self, operator: BoolOp, operands: &'a [Expr]) -> Result<Value<'a>> {
        let first = self.expression(&operands[0])?;
        match &operands[1..] {
            [] => Ok(first),
            rest => {
                self.short_circuit(operator, first, |evaluator| evaluator.boolean(operator, rest))
            }
        }
    }

    /// `first and rest` or `first or rest`: `rest` runs only where Python would run it.
    pub(super) fn short_circuit(
        &mut self,
        operator: BoolOp,
        first: Value<'a>,
        rest: impl FnOnce(&mut Self) -> Result<Value<'a>>,
    ) -> Result<Value<'a>> {
        let is_and = operator == BoolOp::And;
        let first_holds = match self.truth(&first)? {
            Truth::Known(truth) if truth == is_and => return rest(self),
            Truth::Known(_) => return Ok(first),
            Truth::Runtime(condition) => condition,
        };
        let mut second = Value::None;
        let rest = |evaluator: &mut Self| rest(evaluator).inspect(|value| second = value.clone());
        let keep = |_: &mut Self| Ok(first.clone());
        let value = match is_and {
            true => self.choose(&first_holds, rest, keep)?,
            false => self.choose(&first_holds, keep, rest)?,
        };
        if matches!((&first, &second), (Value::Condition(_), Value::Bool(truth)) if *truth == is_and)
        {
            return Ok(first);
        }
        // Two truths give a truth, and what each of them proves is worth keeping.
        let (Value::Condition(_), Value::Condition(second)) = (&first, second) else {
            return Ok(value);
        };
        let mut truth = self.truth(&value)?;
        match &mut truth {
            Truth::Runtime(both) if is_and => {
                both.if_true = [first_holds.if_true, second.if_true].concat()
            }
            Truth::Runtime(either) => {
                either.if_false = [first_holds.if_false, second.if_false].concat()
            }
            Truth::Known(_) => {}
        }
        Ok(truth.into())
    }

    pub(super) fn conditional(&mut self, choice: &'a ExprIf) -> Result<Value<'a>> {
        match self.test(&choice.test)? {
            Truth::Known(true) => self.expression(&choice.body),
            Truth::Known(false) => self.expression(&choice.orelse),
            Truth::Runtime(condition) => self.choose(
                &condition,
                |evaluator| evaluator.expression(&choice.body),
                |evaluator| evaluator.expression(&choice.orelse),
            ),
        }
    }
}
