//! The methods of lists and tuples, and assignment to a list's items.

use std::rc::Rc;

use ruff_python_ast::Operator;

use super::Evaluator;
use super::arguments::Arguments;
use super::growth::check_size;
use super::sequences::{Sequence, positions, sliced};
use super::value::{Int, Value};
use crate::diagnostic::{Error, Result};
use crate::dialect::Predicate;

pub const OF_TUPLES: &[&str] = &["count", "index"];
pub const OF_LISTS: &[&str] = &[
    "append", "clear", "copy", "count", "extend", "index", "insert", "pop", "remove", "reverse",
    "sort",
];

impl<'a> Evaluator<'a, '_> {
    pub(super) fn sequence_method(
        &mut self,
        sequence: &Rc<Sequence<'a>>,
        name: &str,
        mut arguments: Arguments<'a>,
    ) -> Result<Value<'a>> {
        if name == "append" {
            let ([item], []) = arguments.bind(name, ["item"], [])?;
            return self.push_item(sequence, item).map(|()| Value::None);
        }
        let order = (name == "sort").then(|| (arguments.take("key"), arguments.take("reverse")));
        let (arguments, mut items) = (arguments.only_positional(name)?, sequence.to_vec());
        self.add_work(items.len() / 16)?;
        let mut result = Value::None;
        match (name, &arguments[..]) {
            ("copy", []) => return Ok(self.list(items)),
            ("count", [wanted]) => {
                return items.iter().try_fold(0.into(), |count, item| {
                    let is_one = self.equal_as_items(item, wanted)?;
                    self.operate(Operator::Add, &count, &is_one.into())
                });
            }
            ("index", [wanted]) => return self.index_of(&items, wanted).map(Value::Int),
            ("extend", [more]) => return self.extend(sequence, more).map(|()| Value::None),
            ("clear", []) => items.clear(),
            ("reverse", []) => items.reverse(),
            ("sort", []) => {
                let (key, reverse) = order.unwrap_or_default();
                items = self.sorted(items, key, reverse)?;
            }
            ("insert", [index, item]) => {
                let before = [Some(self.to_int(index, "an index")?), None, None];
                items.insert(positions(&before, items.len())?[0] as usize, item.clone());
            }
            ("pop", [] | [_]) => {
                let index = arguments.first().cloned().unwrap_or((-1).into());
                result = items.remove(self.constant_position(items.len(), &index)?);
            }
            ("remove", [wanted]) => {
                let position = Value::Int(self.index_of(&items, wanted)?);
                items.remove(position.constant_int("the item to remove")? as usize);
            }
            _ => {
                return Err(Error::new(format!(
                    "`{name}` cannot take these arguments in a thread"
                )));
            }
        }
        self.set_items(sequence, items).map(|()| result)
    }

    fn set_items(&mut self, list: &Rc<Sequence<'a>>, items: Vec<Value<'a>>) -> Result<()> {
        self.check_can_change(list)?;
        list.items.replace(items);
        check_size(&Value::Sequence(list.clone()))
    }

    fn constant_position(&mut self, length: usize, index: &Value<'a>) -> Result<usize> {
        let index = index.constant_int("the index of an item that changes")?;
        Ok(self.position_among(length, &index.into())?.known().unwrap_or_default() as usize)
    }

    fn index_of(&mut self, items: &[Value<'a>], wanted: &Value<'a>) -> Result<Int> {
        let position = self.first_equal(items, wanted)?;
        let is_found =
            self.compare_ints(Predicate::Less, &position, &Int::Known(items.len() as i64))?;
        self.require_found(is_found, "the item is not in the sequence").map(|()| position)
    }

    /// `list[index] = value`, or `del list[index]` without a value.
    pub(super) fn replace_items(
        &mut self,
        list: &Rc<Sequence<'a>>,
        index: &Value<'a>,
        value: Option<Value<'a>>,
    ) -> Result<()> {
        let (taken, new) = match (index, value) {
            (Value::Slice(parts), value) => {
                let new = value.map(|value| self.items(&value)).transpose()?;
                let length = list.items.borrow().len();
                let [start, stop, step] = positions(parts, length)?;
                if step != 1 {
                    return self.replace_spaced(
                        list,
                        sliced(&Vec::from_iter(0..length), parts)?,
                        new,
                    );
                }
                (start as usize..stop.max(start) as usize, new.unwrap_or_default())
            }
            (index, value) => {
                let position = self.constant_position(list.items.borrow().len(), index)?;
                (position..position + 1, Vec::from_iter(value))
            }
        };
        let mut items = list.to_vec();
        self.add_work((items.len() + new.len()) / 16)?;
        items.splice(taken, new);
        self.set_items(list, items)
    }

    fn replace_spaced(
        &mut self,
        list: &Rc<Sequence<'a>>,
        places: Vec<usize>,
        new: Option<Vec<Value<'a>>>,
    ) -> Result<()> {
        if new.as_ref().is_some_and(|new| new.len() != places.len()) {
            return Err(Error::new(format!("this slice takes exactly {} items", places.len())));
        }
        let mut items = Vec::from_iter(list.to_vec().into_iter().map(Some));
        self.add_work(items.len())?;
        let mut new = new.into_iter().flatten();
        places.into_iter().for_each(|place| items[place] = new.next());
        self.set_items(list, items.into_iter().flatten().collect())
    }
}
