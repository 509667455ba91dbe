//! `<` and its like, and what is built on them: `min`, `max` and sorting.

use ruff_python_ast::BoolOp;

use super::arguments::Arguments;
use super::conditions::Truth;
use super::interval::Interval;
use super::value::{Int, Value};
use super::{Evaluator, constants};
use crate::diagnostic::{Error, Result};
use crate::dialect::Predicate;

impl<'a> Evaluator<'a, '_> {
    pub(super) fn ordered(
        &mut self,
        predicate: Predicate,
        left: &Value<'a>,
        right: &Value<'a>,
    ) -> Result<Truth> {
        match (left, right) {
            (Value::Str(a), Value::Str(b)) => Ok(Truth::Known(predicate.holds(Some(a.cmp(b))))),
            (Value::Sequence(a), Value::Sequence(b))
                if (a.kind.is_tuple() && b.kind.is_tuple())
                    || (a.kind.is_list() && b.kind.is_list()) =>
            {
                self.ordered_items(predicate, &a.to_vec(), &b.to_vec())
            }
            (Value::Float(_), _) | (_, Value::Float(_)) => {
                self.beside_float(predicate, left, right)
            }
            _ => {
                let role = "an operand of a comparison";
                let (left, right) = (self.to_int(left, role)?, self.to_int(right, role)?);
                self.compare_ints(predicate, &left, &right)
            }
        }
    }

    /// A comparison of two numbers, one or both of which are floats.
    pub(super) fn beside_float(
        &mut self,
        predicate: Predicate,
        left: &Value<'a>,
        right: &Value<'a>,
    ) -> Result<Truth> {
        if right.is_runtime_scalar() {
            return self.beside_float(predicate.mirrored(), right, left);
        }
        let bound = right.constant_number("an operand beside a float")?;
        if !left.is_runtime_scalar() {
            left.constant_number("an operand beside a float")?;
            return Ok(Truth::Known(predicate.holds(constants::order(left, right))));
        }
        let whole = match predicate {
            Predicate::Less | Predicate::GreaterOrEqual => bound.ceil(),
            Predicate::LessOrEqual | Predicate::Greater => bound.floor(),
            _ if bound.fract() == 0.0 => bound,
            _ => f64::NAN,
        };
        // Every integer of a kernel compares with any other float as 0 does.
        match whole.is_finite() && Interval::ANY.contains(whole as i64) {
            true => {
                self.compare_ints(predicate, &self.to_int(left, "")?, &Int::Known(whole as i64))
            }
            false => Ok(Truth::Known(predicate.holds(0.0_f64.partial_cmp(&whole)))),
        }
    }

    /// The first items that differ decide, or else the lengths.
    fn ordered_items(
        &mut self,
        predicate: Predicate,
        left: &[Value<'a>],
        right: &[Value<'a>],
    ) -> Result<Truth> {
        for (next, (a, b)) in (1..).zip(left.iter().zip(right)) {
            match self.equal_as_items(a, b)? {
                Truth::Known(true) => {}
                Truth::Known(false) => return self.ordered(predicate, a, b),
                same => {
                    let (differ, own) = (self.negate(same.clone()), self.ordered(predicate, a, b)?);
                    let rest = self.nested(|this| {
                        this.ordered_items(predicate, &left[next..], &right[next..])
                    })?;
                    let [here, later] =
                        [(differ, own), (same, rest)].map(|(a, b)| self.combine(BoolOp::And, a, b));
                    return Ok(self.combine(BoolOp::Or, here, later));
                }
            }
        }
        Ok(Truth::Known(predicate.holds(Some(left.len().cmp(&right.len())))))
    }

    fn is_ordered(
        &mut self,
        predicate: Predicate,
        left: &Value<'a>,
        right: &Value<'a>,
    ) -> Result<bool> {
        let holds = Value::from(self.ordered(predicate, left, right)?);
        Ok(holds.constant_int("the order of these items")? != 0)
    }

    /// Each item after what it is compared by.
    fn keyed(
        &mut self,
        items: Vec<Value<'a>>,
        key: Option<Value<'a>>,
    ) -> Result<Vec<(Value<'a>, Value<'a>)>> {
        let pairs = items.into_iter().map(|item| match &key {
            None | Some(Value::None) => Ok((item.clone(), item)),
            Some(key) => Ok((self.apply(key, vec![item.clone()])?, item)),
        });
        pairs.collect()
    }

    /// Equal items keep their order, also in reverse.
    pub(super) fn sorted(
        &mut self,
        items: Vec<Value<'a>>,
        key: Option<Value<'a>>,
        reverse: Option<Value<'a>>,
    ) -> Result<Vec<Value<'a>>> {
        let is_reversed = reverse.map_or(Ok(0), |flag| flag.constant_int("`reverse`"))? != 0;
        let precedes = if is_reversed { Predicate::Greater } else { Predicate::Less };
        // The standard library's sorts can neither fail, nor take the order of NaNs.
        let mut sorted: Vec<(Value<'a>, Value<'a>)> = Vec::new();
        for (key, item) in self.keyed(items, key)? {
            self.add_work(1 + sorted.len() / 64)?;
            let mut failure = Ok(());
            let place = sorted.partition_point(|(other, _)| {
                !self.is_ordered(precedes, &key, other).unwrap_or_else(|error| {
                    failure = Err(error);
                    false
                })
            });
            failure.map(|()| sorted.insert(place, (key, item)))?;
        }
        Ok(sorted.into_iter().map(|(_, item)| item).collect())
    }

    pub(super) fn min_or_max(
        &mut self,
        name: &str,
        mut arguments: Arguments<'a>,
    ) -> Result<Value<'a>> {
        let (key, default) = (arguments.take("key"), arguments.take("default"));
        let mut candidates = arguments.only_positional(name)?;
        if let [iterable] = &candidates[..] {
            candidates = self.items(iterable)?;
        }
        let is_plain = |item: &Value<'a>| !matches!(item, Value::Sequence(_) | Value::Str(_));
        if let Some(default) = default.filter(|_| candidates.is_empty()) {
            return Ok(default);
        } else if candidates.is_empty() || (key.is_none() && candidates.iter().all(is_plain)) {
            return self.extreme(name, &candidates);
        }
        let beats = if name == "min" { Predicate::Less } else { Predicate::Greater };
        let mut keyed = self.keyed(candidates, key)?;
        let first = keyed.remove(0);
        let best = keyed.into_iter().try_fold(first, |best, next| {
            Ok(if self.is_ordered(beats, &next.0, &best.0)? { next } else { best })
        });
        best.map(|(_, item)| item)
    }

    /// The least or the greatest of numbers, or of blocks element by element.
    pub(super) fn extreme(&mut self, name: &str, candidates: &[Value<'a>]) -> Result<Value<'a>> {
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
