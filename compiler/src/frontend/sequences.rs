//! Tuples, lists and outer sets: what tells them apart, and how they are joined, grown and indexed.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use ruff_python_ast::Operator;

use super::Evaluator;
use super::growth::check_size;
use super::interval::Interval;
use super::loops::range_items;
use super::value::{Int, Value};
use crate::diagnostic::{Error, Result};
use crate::request::Captured;

#[derive(Clone, Copy)]
pub enum Kind<'a> {
    Tuple,
    /// With those of its attributes that the threads name.
    NamedTuple(&'a BTreeMap<String, Captured>),
    /// A tensor's shape: a tuple that also equals a list.
    Shape,
    /// With the number of the body that made it, where alone it may grow.
    List(Option<u32>),
    /// Its items are in the order in which Python goes through them.
    Set,
}

impl Kind<'_> {
    pub fn is_tuple(self) -> bool {
        matches!(self, Kind::Tuple | Kind::NamedTuple(_) | Kind::Shape)
    }

    pub fn is_list(self) -> bool {
        matches!(self, Kind::List(_))
    }

    /// Whether two of these kinds with the same items can stand for each other.
    pub fn is_interchangeable(self, other: Self) -> bool {
        match (self, other) {
            (Kind::NamedTuple(a), Kind::NamedTuple(b)) => std::ptr::eq(a, b),
            (Kind::Tuple, Kind::Tuple)
            | (Kind::Shape, Kind::Shape)
            | (Kind::List(None), Kind::List(None))
            | (Kind::Set, Kind::Set) => true,
            _ => false,
        }
    }
}

pub struct Sequence<'a> {
    pub kind: Kind<'a>,
    pub items: RefCell<Vec<Value<'a>>>,
    /// What stands for this list where a run-time index chose it, and would not grow with it.
    copies: RefCell<Vec<Weak<Sequence<'a>>>>,
}

impl<'a> Sequence<'a> {
    pub fn new(kind: Kind<'a>, items: impl IntoIterator<Item = Value<'a>>) -> Rc<Self> {
        let items = RefCell::new(items.into_iter().collect());
        Rc::new(Self { kind, items, copies: RefCell::default() })
    }

    pub fn to_vec(&self) -> Vec<Value<'a>> {
        self.items.borrow().clone()
    }
}

/// The positions that a slice takes of `length` items.
fn positions(parts: &[Option<Int>; 3], length: usize) -> Result<std::ops::Range<usize>> {
    let length = length as i64;
    let bound = |part: &Option<Int>, default| -> Result<usize> {
        let given = part.clone().map(|int| Value::Int(int).constant_int("this slice"));
        let n = given.transpose()?.unwrap_or(default);
        Ok((if n < 0 { n + length } else { n }).clamp(0, length) as usize)
    };
    if parts[2].is_some() {
        return Err(Error::new("a slice in a thread cannot have a step"));
    }
    let (start, stop) = (bound(&parts[0], 0)?, bound(&parts[1], length)?);
    Ok(start..stop.max(start))
}

impl<'a> Evaluator<'a, '_> {
    pub(super) fn list(&self, items: Vec<Value<'a>>) -> Value<'a> {
        Value::Sequence(Sequence::new(Kind::List(Some(self.body)), items))
    }

    /// `left + right`; `None` if Python does not join their kinds.
    pub(super) fn joined(&self, left: &Sequence<'a>, right: &Sequence<'a>) -> Option<Value<'a>> {
        let items = || [left.to_vec(), right.to_vec()].concat();
        match (left.kind, right.kind) {
            (Kind::List(_), Kind::List(_)) => Some(self.list(items())),
            (a, b) => (a.is_tuple() && b.is_tuple()).then(|| Value::tuple(items())),
        }
    }

    fn check_can_grow(&self, list: &Sequence<'a>) -> Result<()> {
        let help = if !matches!(list.kind, Kind::List(Some(body)) if body == self.body) {
            "a list grows only in the thread, loop and branch that made it; \
             `ttl.GroupTransfer()` collects transfers anywhere"
        } else if list.copies.borrow().iter().any(|copy| copy.strong_count() > 0) {
            "a run-time index may have chosen it; finish the list before that"
        } else {
            return Ok(());
        };
        Err(Error::new("this list cannot grow here").help(help).needs_constant())
    }

    pub(super) fn push_item(&self, list: &Sequence<'a>, item: Value<'a>) -> Result<()> {
        self.check_can_grow(list)?;
        list.items.borrow_mut().push(item.clone());
        check_size(&item)
    }

    /// `list += more`, which every name of the list sees.
    pub(super) fn extend(&mut self, list: &Rc<Sequence<'a>>, more: &Value<'a>) -> Result<()> {
        self.check_can_grow(list)?;
        if let Value::Iterator(cursor) = more {
            // It may read the list as it grows.
            while let Some(item) = self.next_item(cursor)? {
                self.push_item(list, item)?;
            }
        } else {
            let items = self.items(more)?;
            self.add_work(items.len())?;
            list.items.borrow_mut().extend(items);
        }
        check_size(&Value::Sequence(list.clone()))
    }

    pub(super) fn index_sequence(
        &mut self,
        sequence: &Sequence<'a>,
        index: &Value<'a>,
    ) -> Result<Value<'a>> {
        let items = sequence.to_vec();
        let Value::Slice(parts) = index else { return self.item_at(&items, index) };
        let part = items[positions(parts, items.len())?].to_vec();
        Ok(if sequence.kind.is_list() { self.list(part) } else { Value::tuple(part) })
    }

    pub(super) fn index_range(&mut self, range: &[Int; 3], index: &Value<'a>) -> Result<Value<'a>> {
        let items = range_items(range)?;
        let Value::Slice(parts) = index else { return self.item_at(&items, index) };
        let taken = positions(parts, items.len())?;
        let mut at = |position: usize| {
            let offset =
                self.arithmetic(Operator::Mult, &Int::Known(position as i64), &range[2])?;
            self.arithmetic(Operator::Add, &range[0], &offset)
        };
        Ok(Value::Range(Rc::new([at(taken.start)?, at(taken.end)?, range[2].clone()])))
    }

    fn item_at(&mut self, items: &[Value<'a>], index: &Value<'a>) -> Result<Value<'a>> {
        let (index, length) = (self.to_int(index, "an index")?, items.len() as i64);
        let message = format!("the index is out of range for {length} items");
        let Some(known) = index.known() else {
            self.require_within(&index, Interval::new(-length, length - 1), &message)?;
            let index = match self.interval(&index).low < 0 {
                true => self.arithmetic(Operator::Mod, &index, &Int::Known(length))?,
                false => index,
            };
            return self.item_at_run_time(items, &index);
        };
        let position = usize::try_from(if known < 0 { known + length } else { known });
        position.ok().and_then(|at| items.get(at).cloned()).ok_or_else(|| Error::new(message))
    }

    /// A table of integers, or of tuples or lists of them, can be indexed by the running kernel.
    fn item_at_run_time(&mut self, items: &[Value<'a>], index: &Int) -> Result<Value<'a>> {
        let not_a_table = || {
            Error::new("only a list of constant integers can be indexed by a run-time value")
                .needs_constant()
        };
        let Some(Value::Sequence(first)) = items.first() else {
            let table = items.iter().map(|item| item.constant_int("").map_err(|_| not_a_table()));
            return self.lookup(&table.collect::<Result<Vec<_>>>()?, index).map(Value::Int);
        };
        let kind_of = |row: &Sequence<'a>| match row.kind {
            Kind::List(_) => Kind::List(None),
            other => other,
        };
        let (kind, width) = (kind_of(first), first.items.borrow().len());
        let rows = items.iter().map(|item| match item {
            Value::Sequence(row)
                if kind_of(row).is_interchangeable(kind) && row.items.borrow().len() == width =>
            {
                Ok(row)
            }
            _ => Err(not_a_table()),
        });
        let rows = rows.collect::<Result<Vec<_>>>()?;
        let columns = (0..width).map(|column| {
            let column = Vec::from_iter(rows.iter().map(|row| row.items.borrow()[column].clone()));
            self.item_at_run_time(&column, index)
        });
        let chosen = Sequence::new(kind, columns.collect::<Result<Vec<_>>>()?);
        for row in rows.iter().filter(|row| matches!(row.kind, Kind::List(Some(_)))) {
            let mut copies = row.copies.borrow_mut();
            copies.retain(|copy| copy.strong_count() > 0);
            copies.push(Rc::downgrade(&chosen));
        }
        Ok(Value::Sequence(chosen))
    }
}
