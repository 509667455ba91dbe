//! What can stand to the left of `=`, and after `del`.

use ruff_python_ast::{Expr, ExprNamed, Operator, StmtAugAssign};
use ruff_text_size::Ranged;

use super::Evaluator;
use super::calls::Scope;
use super::value::Value;
use crate::diagnostic::{Error, Result};
use crate::dialect::Access;

fn not_assignable() -> Error {
    Error::new("only names, and the items of a list or dictionary, can be assigned in a thread")
        .help("`block.store(…)` writes a block, and `ttl.copy(…)` a tensor")
}

impl<'a> Evaluator<'a, '_> {
    pub(super) fn bind(&mut self, target: &'a Expr, value: Value<'a>) -> Result<()> {
        let span = self.span(target);
        match target {
            Expr::Name(name) => {
                self.expression = name.range();
                self.assign_name(&name.id, value)
            }
            Expr::Tuple(tuple) => self.unpack(&tuple.elts, &value),
            Expr::List(list) => self.unpack(&list.elts, &value),
            Expr::Subscript(item) => {
                let (object, index) =
                    (self.expression(&item.value)?, self.expression(&item.slice)?);
                self.set_item(&object, &index, Some(value))
            }
            _ => Err(not_assignable()),
        }
        .map_err(|error| error.or_at(span))
    }

    fn unpack(&mut self, targets: &'a [Expr], value: &Value<'a>) -> Result<()> {
        let items = self.items(value)?;
        let (values, star) = (items.len(), targets.iter().position(Expr::is_starred_expr));
        let Some(items) = self.shared_out(items, targets.len(), star) else {
            let names = targets.len();
            return Err(Error::new(format!(
                "{values} values cannot be unpacked into {names} names"
            )));
        };
        targets.iter().zip(items).try_for_each(|(target, item)| match target {
            Expr::Starred(rest) => self.bind(&rest.value, item),
            _ => self.bind(target, item),
        })
    }

    /// A value for each of `count` targets, of which the one at `star` gets a list of the spare items.
    pub(super) fn shared_out(
        &self,
        mut items: Vec<Value<'a>>,
        count: usize,
        star: Option<usize>,
    ) -> Option<Vec<Value<'a>>> {
        if let Some(star) = star {
            let spare = (items.len() + 1).checked_sub(count)?;
            let rest = self.list(items.drain(star..star + spare).collect());
            items.insert(star, rest);
        }
        (items.len() == count).then_some(items)
    }

    /// Without a value, the item is deleted.
    fn set_item(
        &mut self,
        object: &Value<'a>,
        index: &Value<'a>,
        value: Option<Value<'a>>,
    ) -> Result<()> {
        match (object, value) {
            (Value::Sequence(list), value) if list.kind.is_list() => {
                self.replace_items(list, index, value)
            }
            (Value::Dict(dictionary), Some(value)) => self.insert(dictionary, index.clone(), value),
            (Value::Dict(dictionary), None) => self.remove_key(dictionary, index, None).map(drop),
            _ => Err(not_assignable()),
        }
    }

    pub(super) fn delete(&mut self, target: &'a Expr) -> Result<()> {
        match target {
            Expr::Name(name) => match self.bindings().remove(name.id.as_str()) {
                Some(_) => Ok(()),
                None => Err(Error::new(format!("this function has no `{}` to delete", name.id))),
            },
            Expr::Tuple(tuple) => tuple.elts.iter().try_for_each(|target| self.delete(target)),
            Expr::Subscript(item) => {
                let (object, index) =
                    (self.expression(&item.value)?, self.expression(&item.slice)?);
                self.set_item(&object, &index, None)
            }
            _ => Err(not_assignable()),
        }
    }

    pub(super) fn is_nonlocal(&self, name: &str) -> bool {
        self.frames[self.frame].locals.as_ref().is_some_and(|own| own.nonlocals.contains(&name))
    }

    /// The current frame and those around it, from the innermost on.
    fn enclosing_frames(&self) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(self.frame), |&frame| match self.frames[frame].outer {
            Scope::Frame(outer) => Some(outer),
            Scope::Captures(_) => None,
        })
    }

    pub(super) fn assign_name(&mut self, name: &'a str, value: Value<'a>) -> Result<()> {
        if !self.is_nonlocal(name) {
            return self.assign(name, value);
        }
        let owner = self.enclosing_frames().find(|&frame| {
            let frame = &self.frames[frame];
            frame.bindings.contains_key(name)
                || frame.locals.as_ref().is_some_and(|own| own.names.contains(&name))
        });
        let owner = owner.ok_or_else(|| {
            Error::new(format!("`{name}` belongs to no function of this thread"))
                .help("a thread can read outer variables, but not assign them")
        })?;
        self.assign_in(owner, name, value)
    }

    /// A run-time loop or branch keeps track of its own function's names only.
    fn assign_in(&mut self, owner: usize, name: &'a str, value: Value<'a>) -> Result<()> {
        if self.frames[owner].called_in != Some(self.body) {
            return Err(Error::new(format!(
                "an inner function or a comprehension cannot assign `{name}` in a run-time loop or branch"
            ))
            .help("return the new value, and assign it in the function that has the name")
            .needs_constant());
        }
        let inner = std::mem::replace(&mut self.frame, owner);
        let outcome = self.assign(name, value);
        self.frame = inner;
        outcome
    }

    /// `name := value`, which in a comprehension assigns the name of the function around it.
    pub(super) fn named_expression(&mut self, named: &'a ExprNamed) -> Result<Value<'a>> {
        let value = self.expression(&named.value)?;
        let function =
            self.enclosing_frames().find(|&frame| self.frames[frame].called_in.is_some());
        match (function, &*named.target) {
            (Some(owner), Expr::Name(name)) if owner != self.frame => {
                self.assign_in(owner, &name.id, value.clone())?
            }
            (_, target) => self.bind(target, value.clone())?,
        }
        Ok(value)
    }

    pub(super) fn augmented_assignment(&mut self, assignment: &'a StmtAugAssign) -> Result<()> {
        let item = match &*assignment.target {
            Expr::Subscript(item) => {
                Some((self.expression(&item.value)?, self.expression(&item.slice)?))
            }
            _ => None,
        };
        let current = match &item {
            Some((object, index)) => self.subscript(object, index)?,
            None => self.expression(&assignment.target)?,
        };
        let operand = self.expression(&assignment.value)?;
        match (&current, assignment.op) {
            (&Value::Block(block), Operator::Add) if block.access == Access::Reserve => {
                self.store(block, &operand, true)
            }
            (&Value::Block(block), operator) if block.access == Access::Reserve => {
                let value = self.operate(operator, &current, &operand)?;
                self.store(block, &value, false)
            }
            (Value::Sequence(list), Operator::Add) if list.kind.is_list() => {
                self.extend(list, &operand)
            }
            (Value::Sequence(list), Operator::Mult) if list.kind.is_list() => {
                let repeated = self.operate(Operator::Mult, &current, &operand)?;
                self.replace_items(
                    list,
                    &self.slice(&[Value::None, Value::None, Value::None])?,
                    Some(repeated),
                )
            }
            (Value::Dict(dictionary), Operator::BitOr) => self.update(dictionary, &operand),
            (_, operator) => {
                let value = self.operate(operator, &current, &operand)?;
                super::growth::check_size(&value)?;
                match item {
                    Some((object, index)) => self.set_item(&object, &index, Some(value)),
                    None => self.bind(&assignment.target, value),
                }
            }
        }
    }
}
