//! Nodes and rectangles of nodes, as a program spells them, and what differs from node to node.

use std::rc::Rc;

use ruff_python_ast::Operator;

use super::Evaluator;
use super::interval::Interval;
use super::value::{Int, Value};
use crate::diagnostic::{Error, Result};
use crate::dialect::Predicate;
use crate::request::Captured;

/// Nodes of the grid.
#[derive(Clone)]
pub struct Nodes {
    pub first: [Int; 2],
    /// Included.
    pub last: [Int; 2],
    /// Whether it was spelt with the numbers of `ttl.node(dims=1)`.
    pub linear: bool,
    pub is_one: bool,
    /// Whether they are those numbered from `first` to `last`, and may be no rectangle.
    pub is_ragged: bool,
}

impl<'a> Evaluator<'a, '_> {
    /// `place` is `(x, y)` or a node's number, and either may hold slices.
    pub(super) fn nodes(&mut self, place: &Value<'a>) -> Result<Nodes> {
        let [columns, rows] = self.shared.request.grid.map(i64::from);
        let parts = match place {
            Value::Sequence(parts) => parts.to_vec(),
            single => vec![single.clone()],
        };
        let is_one = !parts.iter().any(|part| matches!(part, Value::Slice(_)));
        match &parts[..] {
            [x, y] => {
                let ([x0, x1], [y0, y1]) = (self.ends(x, columns)?, self.ends(y, rows)?);
                Ok(Nodes {
                    first: [x0, y0],
                    last: [x1, y1],
                    linear: false,
                    is_one,
                    is_ragged: false,
                })
            }
            [number] => {
                let [first, last] = self.ends(number, columns * rows)?;
                let mut split = |number: &Int| -> Result<[Int; 2]> {
                    let rows = Int::Known(rows);
                    let x = self.arithmetic(Operator::FloorDiv, number, &rows)?;
                    Ok([x, self.arithmetic(Operator::Mod, number, &rows)?])
                };
                let (first, last) = (split(&first)?, split(&last)?);
                let known = |[x, y]: &[Int; 2]| x.known().zip(y.known());
                let is_rectangle = known(&first)
                    .zip(known(&last))
                    .is_some_and(|(a, b)| a.0 == b.0 || (a.1, b.1) == (0, rows - 1));
                let is_ragged = !is_one && !is_rectangle;
                Ok(Nodes { first, last, linear: true, is_one, is_ragged })
            }
            _ => {
                Err(Error::new(format!("a node is `(x, y)` or a number, not {}", place.describe())))
            }
        }
    }

    /// The first and the last of the coordinates that `part` stands for.
    fn ends(&mut self, part: &Value<'a>, extent: i64) -> Result<[Int; 2]> {
        let [columns, rows] = self.shared.request.grid;
        let outside = format!("this lies outside the grid of {columns} x {rows} nodes");
        let Value::Slice(bounds) = part else {
            let only = self.to_int(part, "a node's coordinate")?;
            self.require_within(&only, Interval::new(0, extent - 1), &outside)?;
            return Ok([only.clone(), only]);
        };
        let [start, stop, step] = (**bounds).clone();
        if step.is_some_and(|step| step.known() != Some(1)) {
            return Err(Error::new("a slice of nodes cannot have a step"));
        }
        let first = start.unwrap_or(Int::Known(0));
        let last =
            self.arithmetic(Operator::Sub, &stop.unwrap_or(Int::Known(extent)), &Int::Known(1))?;
        let width = self.arithmetic(Operator::Sub, &last, &first)?;
        self.require_within(&width, Interval::NATURAL, "this slice holds no node")?;
        for end in [&first, &last] {
            self.require_within(end, Interval::new(0, extent - 1), &outside)?;
        }
        Ok([first, last])
    }

    /// `table[index]`, which is a constant if the index is.
    pub(super) fn entry(&mut self, table: &[i64], index: &Int) -> Result<Int> {
        match index.known() {
            Some(index) => Ok(Int::Known(table[index as usize])),
            None => self.lookup(table, index),
        }
    }

    /// What an operation's body worked out from `ttl.node`, given for each node in turn.
    pub(super) fn per_node(&mut self, values: &'a [Captured]) -> Result<Value<'a>> {
        let node = self.node_number()?;
        let mut part = |of: &dyn Fn(&Captured) -> Option<i64>| {
            let table: Option<Vec<_>> = values.iter().map(of).collect();
            table.map(|table| self.entry(&table, &node)).transpose()
        };
        let mut parts = |of: &dyn Fn(&Captured, usize) -> Option<i64>| -> Result<_> {
            Ok([part(&|it| of(it, 0))?, part(&|it| of(it, 1))?, part(&|it| of(it, 2))?])
        };
        let found = parts(&|value, index| match *value {
            Captured::Bool(truth) if index == 0 => Some(truth.into()),
            Captured::Int(n) if index == 0 => Some(n),
            Captured::Range(bounds) => Some(bounds[index]),
            Captured::Slice(bounds) => bounds[index],
            _ => None,
        })?;
        let are_truths = values.iter().all(|value| matches!(value, Captured::Bool(_)));
        Ok(match (values.first(), found) {
            (Some(Captured::Slice(_)), bounds) => Value::Slice(Rc::new(bounds)),
            (_, [Some(start), Some(stop), Some(step)]) => {
                Value::Range(Rc::new([start, stop, step]))
            }
            (_, [Some(truth), ..]) if are_truths => {
                self.compare_ints(Predicate::NotEqual, &truth, &Int::Known(0))?.into()
            }
            (_, [Some(int), ..]) => Value::Int(int),
            _ => return Err(Error::internal("these values cannot differ by node".to_owned())),
        })
    }
}
