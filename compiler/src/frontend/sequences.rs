//! Tuples, lists and outer sets: what tells them apart, and how they are joined, grown and indexed.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use ruff_python_ast::Operator;

use super::Evaluator;
use super::bare_pipes::BarePipe;
use super::growth::{check_count, check_size};
use super::interval::Interval;
use super::objects::NO_ATTRIBUTES;
use super::value::{Int, Value};
use crate::diagnostic::{Error, Result};
use crate::dialect::Predicate;
use crate::mlir::{self, OpName};
use crate::request::{Captured, Class};

/// A run-time index is compared with each position, unless all the items are constants.
const MOST_SELECTED: usize = 16;

#[derive(Clone, Copy)]
pub enum Kind<'a> {
    Tuple,
    /// The map has the properties that the host has worked out for it.
    NamedTuple(&'a Class, &'a BTreeMap<String, Captured>),
    /// A tensor's shape: a tuple that also equals a list.
    Shape,
    /// The number is that of the body that made it, where alone it may change.
    List(Option<u32>),
    /// Its items are in the order in which Python goes through them.
    Set,
    /// One that the thread made.
    UnorderedSet,
}

impl Kind<'_> {
    pub fn is_tuple(self) -> bool {
        matches!(self, Kind::Tuple | Kind::NamedTuple(..) | Kind::Shape)
    }

    pub fn is_list(self) -> bool {
        matches!(self, Kind::List(_))
    }

    /// The kind of a sequence that stands for whichever of several the kernel chooses.
    pub fn general(self) -> Self {
        match self {
            Kind::List(_) => Kind::List(None),
            Kind::NamedTuple(class, _) => Kind::NamedTuple(class, &NO_ATTRIBUTES),
            other => other,
        }
    }

    /// Whether two of these kinds with the same items can stand for each other.
    pub fn is_interchangeable(self, other: Self) -> bool {
        match (self, other) {
            (Kind::NamedTuple(a, _), Kind::NamedTuple(b, _)) => a.number == b.number,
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
    /// What stands for this list where a run-time index chose it, and would not change with it.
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

/// The start, stop and step of the positions that a slice takes of `length` items.
pub fn positions(parts: &[Option<Int>; 3], length: usize) -> Result<[i64; 3]> {
    let given = |index: usize| {
        parts[index].clone().map(|int| Value::Int(int).constant_int("this slice")).transpose()
    };
    let (length, step) = (length as i64, given(2)?.unwrap_or(1));
    let (first, last) = if step < 0 { (-1, length - 1) } else { (0, length) };
    let within = |n: i64| (if n < 0 { n + length } else { n }).clamp(first, last);
    let (start, stop) = (given(0)?.map(within), given(1)?.map(within));
    match step {
        0 => Err(Error::new("the step of a slice must not be zero")),
        1.. => Ok([start.unwrap_or(first), stop.unwrap_or(last), step]),
        _ => Ok([start.unwrap_or(last), stop.unwrap_or(first), step]),
    }
}

pub fn sliced<T: Clone>(items: &[T], parts: &[Option<Int>; 3]) -> Result<Vec<T>> {
    let [start, stop, step] = positions(parts, items.len())?;
    let count = super::ranges::trips(stop - start, step);
    Ok((0..count).map(|index| items[(start + index * step) as usize].clone()).collect())
}

/// The help for a list or dictionary that cannot change.
pub const MADE_ELSEWHERE: &str =
    "it can change only in the thread, run-time loop and branch that made it";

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

    /// `sequence * count`.
    pub(super) fn repeated(&self, sequence: &Sequence<'a>, count: &Value<'a>) -> Result<Value<'a>> {
        let items = sequence.to_vec();
        let count = count.constant_int("the number of repetitions")?.max(0) as usize;
        let length = items.len().saturating_mul(count);
        check_count(length)?;
        let items = items.into_iter().cycle().take(length);
        Ok(if sequence.kind.is_list() { self.list(items.collect()) } else { Value::tuple(items) })
    }

    pub(super) fn check_can_change(&self, list: &Sequence<'a>) -> Result<()> {
        let help = if !matches!(list.kind, Kind::List(Some(body)) if body == self.body) {
            format!("{MADE_ELSEWHERE}; `ttl.GroupTransfer()` collects transfers anywhere")
        } else if list.copies.borrow().iter().any(|copy| copy.strong_count() > 0) {
            "a run-time index may have chosen it; finish the list before that".to_owned()
        } else {
            return Ok(());
        };
        Err(Error::new("this list cannot change here").help(help).needs_constant())
    }

    pub(super) fn push_item(&self, list: &Sequence<'a>, item: Value<'a>) -> Result<()> {
        self.check_can_change(list)?;
        list.items.borrow_mut().push(item.clone());
        check_size(&item)
    }

    /// `list += more`, which every name of the list sees.
    pub(super) fn extend(&mut self, list: &Rc<Sequence<'a>>, more: &Value<'a>) -> Result<()> {
        self.check_can_change(list)?;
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
        let part = sliced(&items, parts)?;
        Ok(if sequence.kind.is_list() { self.list(part) } else { Value::tuple(part) })
    }

    pub(super) fn item_at(&mut self, items: &[Value<'a>], index: &Value<'a>) -> Result<Value<'a>> {
        match self.position_among(items.len(), index)? {
            Int::Known(position) => Ok(items[position as usize].clone()),
            position => self.item_at_run_time(items, &position),
        }
    }

    /// Checks an index, and counts a negative one from the end.
    pub(super) fn position_among(&mut self, length: usize, index: &Value<'a>) -> Result<Int> {
        let (index, length) = (self.to_int(index, "an index")?, length as i64);
        let message = format!("the index is out of range for {length} items");
        let allowed = Interval::new(-length, length - 1);
        match index {
            Int::Known(n) if !allowed.contains(n) => return Err(Error::new(message)),
            _ => self.require_within(&index, allowed, &message)?,
        }
        match self.interval(&index).low < 0 {
            true => self.arithmetic(Operator::Mod, &index, &Int::Known(length.max(1))),
            false => Ok(index),
        }
    }

    /// `ints[index]`, of one integer or more.
    fn selected(&mut self, ints: &[Int], index: &Int) -> Result<Int> {
        let (at, index) = (self.at_statement(), self.int_value(index)?);
        let (mut value, mut all) = (self.int_value(&ints[0])?, self.interval(&ints[0]));
        for (position, int) in (1..).zip(&ints[1..]) {
            let operands = [
                at.compare(Predicate::Equal, index, at.int(position)),
                self.int_value(int)?,
                value,
            ];
            value = at.value(OpName::ArithSelect, &operands, &[], mlir::int_type());
            all = all.hull(self.interval(int));
        }
        Ok(self.runtime_int(value, None, all))
    }

    /// A table of integers, or of tuples or lists of them, can be indexed by the running kernel.
    pub(super) fn item_at_run_time(
        &mut self,
        items: &[Value<'a>],
        index: &Int,
    ) -> Result<Value<'a>> {
        let pipes: Option<Vec<_>> = items.iter().map(Value::constant_pipe).collect();
        if let Some(among) = pipes.filter(|pipes| !pipes.is_empty()) {
            return Ok(Value::BarePipe(Rc::new(BarePipe { among, index: index.clone() })));
        }
        let not_a_table = || {
            Error::new("only a list or dictionary of integers can be indexed by a run-time value")
                .needs_constant()
        };
        let Some(Value::Sequence(first)) = items.first() else {
            if items.len() <= MOST_SELECTED && items.iter().any(Value::is_runtime_scalar) {
                let ints =
                    items.iter().map(|item| self.to_int(item, "").map_err(|_| not_a_table()));
                return self.selected(&ints.collect::<Result<Vec<_>>>()?, index).map(Value::Int);
            }
            let table = items.iter().map(|item| item.constant_int("").map_err(|_| not_a_table()));
            return self.lookup(&table.collect::<Result<Vec<_>>>()?, index).map(Value::Int);
        };
        let (kind, width) = (first.kind.general(), first.items.borrow().len());
        let rows = items.iter().map(|item| match item {
            Value::Sequence(row)
                if row.kind.general().is_interchangeable(kind)
                    && row.items.borrow().len() == width =>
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
