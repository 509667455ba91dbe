//! Ranges, and their `zip`s and products: sequences whose items follow from their positions.

use std::rc::Rc;

use ruff_python_ast::Operator;

use super::Evaluator;
use super::sequences::positions;
use super::value::{Int, Value};
use crate::diagnostic::{Error, Result};
use crate::dialect::Predicate;

/// The most trips that a loop is unrolled to.
pub const MOST_UNROLLED: i64 = 1024;

/// A `zip` of at most so many items is unrolled, so that they are constants.
const MOST_ZIPPED: i64 = 32;

pub struct Product<'a> {
    /// Ranges and tuples, each with its length.
    factors: Vec<(Value<'a>, Int)>,
    pub length: Int,
}

/// What a run-time loop can go through by counting positions.
pub enum Indexed<'a> {
    /// A range, a tuple or a list.
    Plain(Value<'a>),
    /// The numbers from this one on.
    Count(Int),
    /// With whether the columns must end together.
    Zip(Vec<Indexed<'a>>, bool),
    Product(Rc<Product<'a>>),
}

impl Indexed<'_> {
    fn has_range(&self) -> bool {
        match self {
            Indexed::Zip(columns, _) => columns.iter().any(Self::has_range),
            other => matches!(other, Indexed::Plain(Value::Range(_)) | Indexed::Product(_)),
        }
    }
}

/// The length of `range(0, distance, step)`.
pub fn trips(distance: i64, step: i64) -> i64 {
    (-super::constants::floor_div(distance.saturating_neg(), step)).max(0)
}

pub fn range_items<'a>(range: &[Int; 3]) -> Result<Vec<Value<'a>>> {
    let bound = |index: usize| Value::Int(range[index].clone()).constant_int("this range");
    let (start, stop, step) = (bound(0)?, bound(1)?, bound(2)?);
    match trips(stop.saturating_sub(start), step) {
        count @ ..=MOST_UNROLLED => Ok((0..count).map(|i| (start + i * step).into()).collect()),
        count => Err(Error::new(format!(
            "this range must be unrolled, and its {count} items are more than {MOST_UNROLLED}"
        ))),
    }
}

impl<'a> Evaluator<'a, '_> {
    pub(super) fn range(
        &self,
        start: &Value<'a>,
        stop: &Value<'a>,
        step: &Value<'a>,
    ) -> Result<Value<'a>> {
        if step.number() == Some(0.0) {
            return Err(Error::new("the step of a range must not be zero"));
        }
        let bound = |value| self.to_int(value, "an argument of `range`");
        Ok(Value::Range(Rc::new([bound(start)?, bound(stop)?, bound(step)?])))
    }

    pub(super) fn range_length(&mut self, [start, stop, step]: &[Int; 3]) -> Result<Int> {
        let back = self.arithmetic(Operator::Sub, start, stop)?;
        let steps_back = self.arithmetic(Operator::FloorDiv, &back, step)?;
        let steps = self.arithmetic(Operator::Sub, &Int::Known(0), &steps_back)?;
        self.extremum(Predicate::Greater, &steps, &Int::Known(0))
    }

    fn range_item(&mut self, [start, _, step]: &[Int; 3], position: &Int) -> Result<Int> {
        let offset = self.arithmetic(Operator::Mult, position, step)?;
        self.arithmetic(Operator::Add, start, &offset)
    }

    pub(super) fn index_range(&mut self, range: &[Int; 3], index: &Value<'a>) -> Result<Value<'a>> {
        let length = Value::Int(self.range_length(range)?).constant_int("this range")?;
        let Value::Slice(parts) = index else {
            let position = self.position_among(length as usize, index)?;
            return self.range_item(range, &position).map(Value::Int);
        };
        let [start, stop, step] = positions(parts, length as usize)?.map(Int::Known);
        let step = self.arithmetic(Operator::Mult, &step, &range[2])?;
        Ok(Value::Range(Rc::new([
            self.range_item(range, &start)?,
            self.range_item(range, &stop)?,
            step,
        ])))
    }

    /// The range of its positions, unless it is better unrolled.
    pub(super) fn positions_in(&mut self, indexed: &Indexed<'a>) -> Result<Option<[Int; 3]>> {
        let length = if indexed.has_range() { self.length_of(indexed)? } else { None };
        let is_long = |length: &Int| length.known().is_none_or(|length| length > MOST_ZIPPED);
        let length =
            length.filter(|length| matches!(indexed, Indexed::Product(_)) || is_long(length));
        Ok(length.map(|length| [Int::Known(0), length, Int::Known(1)]))
    }

    /// `None` if it has no end.
    fn length_of(&mut self, indexed: &Indexed<'a>) -> Result<Option<Int>> {
        let (columns, is_strict) = match indexed {
            Indexed::Plain(Value::Range(range)) => return self.range_length(range).map(Some),
            Indexed::Plain(other) => return Ok(Some(Int::Known(self.items(other)?.len() as i64))),
            Indexed::Count(_) => return Ok(None),
            Indexed::Product(product) => return Ok(Some(product.length.clone())),
            Indexed::Zip(columns, is_strict) => (columns, *is_strict),
        };
        let mut shortest = None;
        for column in columns {
            let Some(length) = self.length_of(column)? else { continue };
            let Some(other) = shortest.replace(length.clone()) else { continue };
            if is_strict {
                let agree = self.compare_ints(Predicate::Equal, &other, &length)?;
                self.require_found(agree, super::iterators::UNEQUAL_COLUMNS)?;
            }
            shortest = Some(self.extremum(Predicate::Less, &other, &length)?);
        }
        Ok(shortest)
    }

    pub(super) fn item_of(&mut self, indexed: &Indexed<'a>, position: &Int) -> Result<Value<'a>> {
        match indexed {
            Indexed::Plain(Value::Range(range)) => self.range_item(range, position).map(Value::Int),
            Indexed::Plain(other) => self.subscript(other, &Value::Int(position.clone())),
            Indexed::Count(start) => {
                self.arithmetic(Operator::Add, start, position).map(Value::Int)
            }
            Indexed::Product(product) => self.product_item(product, position.clone()),
            Indexed::Zip(columns, _) => {
                let row = columns.iter().map(|column| self.item_of(column, position));
                row.collect::<Result<Vec<_>>>().map(Value::tuple)
            }
        }
    }

    pub(super) fn product(
        &mut self,
        iterables: &[Value<'a>],
        repeat: usize,
    ) -> Result<Product<'a>> {
        super::growth::check_count(iterables.len().saturating_mul(repeat).saturating_mul(1024))?;
        let mut factors = Vec::new();
        for iterable in iterables {
            factors.push(match iterable {
                Value::Range(range) => (iterable.clone(), self.range_length(range)?),
                other => {
                    let items = self.items(other)?;
                    let length = Int::Known(items.len() as i64);
                    (Value::tuple(items), length)
                }
            });
        }
        let factors = Vec::from_iter(factors.iter().cycle().take(factors.len() * repeat).cloned());
        let length = (factors.iter())
            .try_fold(Int::Known(1), |all, (_, own)| self.arithmetic(Operator::Mult, &all, own))?;
        Ok(Product { factors, length })
    }

    /// The last factor varies fastest.
    pub(super) fn product_item(
        &mut self,
        product: &Product<'a>,
        mut rest: Int,
    ) -> Result<Value<'a>> {
        let mut items = Vec::new();
        for (factor, length) in product.factors.iter().rev() {
            let position = self.arithmetic(Operator::Mod, &rest, length)?;
            rest = self.arithmetic(Operator::FloorDiv, &rest, length)?;
            items.push(self.item_of(&Indexed::Plain(factor.clone()), &position)?);
        }
        Ok(Value::tuple(items.into_iter().rev()))
    }
}
