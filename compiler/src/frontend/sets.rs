//! The sets that a thread makes. They never change, and their order is CPython's secret.

use super::Evaluator;
use super::equality::check_is_key;
use super::sequences::{Kind, Sequence};
use super::value::Value;
use crate::diagnostic::{Error, Result};

/// The built-in functions whose result does not depend on the order of their argument's items.
pub const IN_ANY_ORDER: &[&str] =
    &["all", "any", "frozenset", "len", "max", "min", "set", "sorted", "sum"];

pub fn check_has_order(sequence: &Sequence<'_>) -> Result<()> {
    match sequence.kind {
        Kind::UnorderedSet => {
            Err(Error::new("a thread cannot tell in which order Python keeps this set")
                .help("`sorted(…)` makes a list of its items"))
        }
        _ => Ok(()),
    }
}

/// `value`, with an order given to it if it has none.
pub fn in_some_order<'a>(value: &Value<'a>) -> Value<'a> {
    match value {
        Value::Sequence(set) if matches!(set.kind, Kind::UnorderedSet) => {
            Value::Sequence(Sequence::new(Kind::Set, set.to_vec()))
        }
        other => other.clone(),
    }
}

impl<'a> Evaluator<'a, '_> {
    pub(super) fn set_of(&mut self, items: Vec<Value<'a>>) -> Result<Value<'a>> {
        let mut distinct = Vec::new();
        for item in items {
            check_is_key(&item)?;
            let position = Value::Int(self.first_equal(&distinct, &item)?);
            if position.constant_int("an item of a set")? == distinct.len() as i64 {
                distinct.push(item);
            }
        }
        Ok(Value::Sequence(Sequence::new(Kind::UnorderedSet, distinct)))
    }
}
