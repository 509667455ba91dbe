//! `==`, `is`, `in`, and searching for an item.

use ruff_python_ast::{BoolOp, Operator};

use super::Evaluator;
use super::conditions::Truth;
use super::dictionaries::Part;
use super::interval::Interval;
use super::ranges::range_items;
use super::sequences::{Kind, Sequence};
use super::value::{Int, Value};
use crate::diagnostic::{Error, Result};
use crate::dialect::Predicate;
use crate::mlir::{self, OpName};

/// Gives each of Python's own types a number that is the same where two values may be equal.
fn family(value: &Value<'_>) -> Option<u8> {
    match value {
        Value::Bool(_) | Value::Condition(_) | Value::Int(_) | Value::Float(_) => Some(0),
        Value::Str(_) => Some(1),
        Value::Sequence(_) => Some(2),
        Value::Range(_) => Some(3),
        Value::Dict(_) => Some(4),
        _ => None,
    }
}

fn is_shape(value: &Value<'_>) -> bool {
    matches!(value, Value::Sequence(sequence) if matches!(sequence.kind, Kind::Shape))
}

pub fn check_is_key(key: &Value<'_>) -> Result<()> {
    match key {
        Value::Sequence(tuple) if tuple.kind.is_tuple() => {
            tuple.items.borrow().iter().try_for_each(check_is_key)
        }
        _ if key.is_set() => Ok(()),
        Value::Sequence(_) | Value::Dict(_) => Err(Error::new(format!(
            "{} cannot be a dictionary's key or a set's item",
            key.describe()
        ))),
        _ => Ok(()),
    }
}

impl<'a> Evaluator<'a, '_> {
    pub(super) fn equal(&mut self, left: &Value<'a>, right: &Value<'a>) -> Result<Truth> {
        let is_float = |value: &Value<'_>| matches!(value, Value::Float(_));
        let is_number = |value: &Value<'_>| value.number().is_some() || value.is_runtime_scalar();
        match (left, right) {
            _ if is_number(left) && is_number(right) && (is_float(left) || is_float(right)) => {
                self.beside_float(Predicate::Equal, left, right)
            }
            _ if is_number(left) && is_number(right) => {
                let (left, right) = (self.to_int(left, "")?, self.to_int(right, "")?);
                self.compare_ints(Predicate::Equal, &left, &right)
            }
            (Value::Sequence(a), Value::Sequence(b)) => self.equal_sequences(a, b),
            (Value::Range(a), Value::Range(b)) => {
                self.equal_items(&range_items(a)?, &range_items(b)?)
            }
            (Value::Dict(a), Value::Dict(b)) if a.len() != b.len() => Ok(Truth::Known(false)),
            (Value::Dict(a), Value::Dict(b)) => {
                let cursor = self.iterate(Value::View(a.clone(), Part::Items))?;
                let others = Value::View(b.clone(), Part::Items);
                self.add_work(a.len() * b.len() / 8)?;
                self.search(BoolOp::And, &cursor, &|this, item| this.contains(&others, item))
            }
            // What else a shape equals is up to `ttnn`.
            _ if family(left).zip(family(right)).is_some_and(|(a, b)| a != b)
                && !is_shape(left)
                && !is_shape(right) =>
            {
                Ok(Truth::Known(false))
            }
            _ => self.identical(left, right).map(Truth::Known),
        }
    }

    fn equal_sequences(&mut self, a: &Sequence<'a>, b: &Sequence<'a>) -> Result<Truth> {
        let (left, right) = (a.to_vec(), b.to_vec());
        match (a.kind, b.kind) {
            (Kind::Set | Kind::UnorderedSet, Kind::Set | Kind::UnorderedSet)
                if left.len() == right.len() =>
            {
                self.add_work(left.len() * right.len() / 8)?;
                let right = Value::tuple(right);
                let cursor = self.iterate(Value::tuple(left))?;
                self.search(BoolOp::And, &cursor, &|this, item| this.contains(&right, item))
            }
            (Kind::List(_) | Kind::Shape, Kind::List(_) | Kind::Shape) => {
                self.equal_items(&left, &right)
            }
            (a, b) if a.is_tuple() && b.is_tuple() => self.equal_items(&left, &right),
            _ => Ok(Truth::Known(false)),
        }
    }

    fn equal_items(&mut self, left: &[Value<'a>], right: &[Value<'a>]) -> Result<Truth> {
        let mut all = Truth::Known(left.len() == right.len());
        for (a, b) in left.iter().zip(right) {
            if matches!(all, Truth::Known(false)) {
                break;
            }
            let next = self.equal_as_items(a, b)?;
            all = self.combine(BoolOp::And, all, next);
        }
        Ok(all)
    }

    /// In a collection, Python takes an object to equal itself without asking it.
    pub(super) fn equal_as_items(&mut self, left: &Value<'a>, right: &Value<'a>) -> Result<Truth> {
        match (left, right) {
            (Value::Float(a), Value::Float(b)) if a.is_nan() && b.is_nan() => {
                Err(Error::new("a thread cannot tell whether two NaNs are one object"))
            }
            _ if left.is_same(right) => Ok(Truth::Known(true)),
            _ => self.equal(left, right),
        }
    }

    pub(super) fn identical(&self, left: &Value<'a>, right: &Value<'a>) -> Result<bool> {
        let has_identity = |value: &Value<'a>| {
            use Value::*;
            matches!(value, None | Bool(_) | Str(_) | Dtype(_) | Tensor(_) | Buffer(_) | Net(_))
                || matches!(value, Intrinsic(_) | Class(_))
                || self.is_attributed(value)
        };
        match (left, right) {
            (Value::None, _) | (_, Value::None) => Ok(left.is_same(right)),
            _ if has_identity(left) && has_identity(right) => Ok(left.is_same(right)),
            _ => {
                let (left, right) = (left.describe(), right.describe());
                Err(Error::new(format!("{left} cannot be compared with {right} in a thread")))
            }
        }
    }

    pub(super) fn contains(&mut self, collection: &Value<'a>, item: &Value<'a>) -> Result<Truth> {
        if let Value::Range(range) = collection
            && let [start, stop, Int::Known(step @ 1..)] = &**range
        {
            let item = self.to_int(item, "an item of a range")?;
            let from = self.compare_ints(Predicate::GreaterOrEqual, &item, start)?;
            let until = self.compare_ints(Predicate::Less, &item, stop)?;
            let offset = self.arithmetic(Operator::Sub, &item, start)?;
            let phase = self.arithmetic(Operator::Mod, &offset, &Int::Known(*step))?;
            let in_step = self.compare_ints(Predicate::Equal, &phase, &Int::Known(0))?;
            let between = self.combine(BoolOp::And, from, until);
            return Ok(self.combine(BoolOp::And, between, in_step));
        }
        if let Value::Str(text) = collection {
            return Ok(Truth::Known(text.contains(&*item.constant_str("what a string contains")?)));
        }
        if collection.is_set() || matches!(collection, Value::Dict(_)) {
            check_is_key(item)?;
        }
        let cursor = self.iterate(super::sets::in_some_order(collection))?;
        self.search(BoolOp::Or, &cursor, &|this, candidate| this.equal_as_items(item, candidate))
    }

    /// The position of the first item that equals `wanted`, or else the number of items.
    pub(super) fn first_equal(&mut self, items: &[Value<'a>], wanted: &Value<'a>) -> Result<Int> {
        self.add_work(items.len() / 16)?;
        let (mut candidates, mut last) = (Vec::new(), items.len() as i64);
        for (position, item) in (0..).zip(items) {
            match self.equal_as_items(item, wanted)? {
                Truth::Known(false) => {}
                Truth::Runtime(condition) => candidates.push((position, condition.value)),
                Truth::Known(true) => {
                    last = position;
                    break;
                }
            }
        }
        let Some(&(first, _)) = candidates.first() else { return Ok(Int::Known(last)) };
        let at = self.at_statement();
        let value =
            candidates.into_iter().rev().fold(at.int(last), |later, (position, is_equal)| {
                at.value(
                    OpName::ArithSelect,
                    &[is_equal, at.int(position), later],
                    &[],
                    mlir::int_type(),
                )
            });
        Ok(self.runtime_int(value, None, Interval::new(first, last)))
    }

    pub(super) fn require_found(&mut self, is_found: Truth, message: &str) -> Result<()> {
        match is_found {
            Truth::Known(true) => {}
            Truth::Known(false) => return Err(Error::new(message)),
            Truth::Runtime(found) => {
                self.at_statement().require(found.value, message);
                self.facts.extend(found.if_true);
            }
        }
        Ok(())
    }
}
