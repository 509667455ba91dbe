//! Bounds on what a thread works out at compile time.
//!
//! Each `x = x + x` doubles a tuple, and a list can hold itself, so a count of statements bounds
//! neither memory nor time.

use std::rc::Rc;

use ruff_python_ast::Expr;

use super::Evaluator;
use super::value::Value;
use crate::diagnostic::{Error, Result};

/// Items and characters in one value, at every depth.
const MOST_ITEMS: usize = 1 << 18;
const MOST_DEPTH: usize = 100;
/// The expressions that a thread evaluates, and the items of all the values that they build.
const MOST_WORK: usize = 1 << 22;
/// Expressions, calls and iterators count together. CPython's own compiler stops well before.
const MOST_NESTING: u32 = 4000;

impl Evaluator<'_, '_> {
    /// Counts an expression, and checks its value if that is new.
    pub(super) fn count_work(&mut self, expression: &Expr, value: &Value<'_>) -> Result<()> {
        let built = match value {
            // These give what was captured, or was counted when it was built.
            _ if matches!(expression, Expr::Name(_) | Expr::Attribute(_)) => 0,
            Value::Str(text) if Rc::strong_count(text) == 1 => text.len(),
            Value::Sequence(list) if Rc::strong_count(list) == 1 => list.items.borrow().len(),
            Value::Dict(table) if Rc::strong_count(table) == 1 => table.entries.borrow().len(),
            Value::Iterator(cursor) if Rc::strong_count(cursor) == 1 => 1,
            Value::Record(..) | Value::Partial(_) => 1,
            _ => 0,
        };
        self.add_work(1 + built)?;
        if built > 0 { check_size(value) } else { Ok(()) }
    }

    pub(super) fn add_work(&mut self, amount: usize) -> Result<()> {
        self.work += amount;
        if self.work > MOST_WORK {
            return Err(Error::new("the thread works out too much at compile time")
                .help("work it out in the operation's body, and use the result in the thread"));
        }
        Ok(())
    }

    /// Runs a step of the evaluator that may lead back to itself.
    pub(super) fn nested<T>(&mut self, run: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting >= MOST_NESTING {
            return Err(Error::new("expressions or calls are nested too deeply here"));
        }
        self.nesting += 1;
        let outcome = run(self);
        self.nesting -= 1;
        outcome
    }
}

pub(super) fn check_size(value: &Value<'_>) -> Result<()> {
    measure(value, 0, &mut 0)
}

/// For what is about to be built.
pub(super) fn check_count(items: usize) -> Result<()> {
    if items > MOST_ITEMS {
        return Err(Error::new(format!("this holds more than {MOST_ITEMS} items or characters"))
            .help("a kernel has no room for so much; pass it in a tensor"));
    }
    Ok(())
}

fn measure(value: &Value<'_>, depth: usize, items: &mut usize) -> Result<()> {
    *items += if let Value::Str(text) = value { text.len().max(1) } else { 1 };
    check_count(*items)?;
    if depth > MOST_DEPTH {
        return Err(Error::new(format!(
            "this holds itself, or is nested more than {MOST_DEPTH} deep"
        )));
    }
    let mut inner = |item: &Value<'_>| measure(item, depth + 1, items);
    match value {
        Value::Sequence(sequence) => sequence.items.borrow().iter().try_for_each(inner),
        Value::Record(_, fields) => fields.iter().try_for_each(inner),
        Value::Partial(partial) => partial.parts().try_for_each(inner),
        Value::Dict(dictionary) | Value::View(dictionary, _) => {
            let entries = dictionary.entries.borrow();
            entries.iter().try_for_each(|(key, value)| inner(key).and_then(|()| inner(value)))
        }
        Value::Iterator(cursor) => {
            cursor.sources().into_iter().try_for_each(|source| inner(&Value::Iterator(source)))
        }
        Value::Method(receiver, _) => inner(receiver),
        _ => Ok(()),
    }
}
