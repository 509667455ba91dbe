//! `ttl.Semaphore`: a number on each node, which other nodes can change.

use std::rc::Rc;

use super::Evaluator;
use super::arguments::Arguments;
use super::interval::Interval;
use super::places::Nodes;
use super::value::{Int, Value};
use crate::diagnostic::{Error, Result};
use crate::mlir::{Attr, OpName};
use crate::request::CapturedSemaphore;

#[derive(Clone)]
pub struct Semaphore {
    id: u32,
    initial: i64,
    /// Whose values it stands for, unless that is this node's.
    remote: Option<Nodes>,
}

impl Semaphore {
    pub fn is_static(&self) -> bool {
        self.corners().all(|part| part.known().is_some())
    }

    fn corners(&self) -> impl Iterator<Item = &Int> {
        self.remote.iter().flat_map(|nodes| nodes.first.iter().chain(&nodes.last))
    }

    pub fn methods(&self) -> &'static [&'static str] {
        match &self.remote {
            None => &["wait_eq", "wait_ge", "set", "get_remote", "get_remote_multicast"],
            Some(nodes) if nodes.is_one => &["set", "inc"],
            Some(_) => &["set"],
        }
    }
}

impl<'a> Evaluator<'a, '_> {
    pub(super) fn make_semaphore(&mut self, arguments: Arguments<'a>) -> Result<Value<'a>> {
        self.require_body("ttl.Semaphore")?;
        let ([], [initial]) = arguments.bind("ttl.Semaphore", [], ["value|initial_value"])?;
        let initial = initial.map_or(Ok(0), |it| it.constant_int("a semaphore's first value"))?;
        if !Interval::NATURAL.contains(initial) {
            return Err(Error::new(format!("a semaphore cannot start at {initial}")));
        }
        // Python's own semaphores count up from 0.
        let id = u32::MAX - self.next_number();
        Ok(Value::Semaphore(Rc::new(Semaphore { id, initial, remote: None })))
    }

    pub(super) fn captured_semaphore(
        &mut self,
        captured: &'a CapturedSemaphore,
    ) -> Result<Value<'a>> {
        let own = Semaphore { id: captured.id, initial: captured.initial, remote: None };
        let Some((method, place)) = &captured.remote else {
            return Ok(Value::Semaphore(own.into()));
        };
        let positional = vec![self.captured(place)?];
        self.semaphore_method(&own, method, Arguments { positional, keywords: Vec::new() })
    }

    pub(super) fn semaphore_method(
        &mut self,
        semaphore: &Semaphore,
        name: &str,
        arguments: Arguments<'a>,
    ) -> Result<Value<'a>> {
        let remote = match name {
            "get_remote" => {
                let ([node], []) = arguments.bind(name, ["node"], [])?;
                let only = Some(self.nodes(&node)?).filter(|nodes| nodes.is_one);
                only.ok_or_else(|| {
                    Error::new("`get_remote` takes one node")
                        .help("`get_remote_multicast` takes slices")
                })?
            }
            "get_remote_multicast" => {
                let ([], [nodes]) = arguments.bind(name, [], ["node_range"])?;
                let all = || Value::tuple([(); 2].map(|()| Value::Slice(Rc::default())));
                let nodes = nodes.filter(|nodes| !matches!(nodes, Value::None)).unwrap_or_else(all);
                let nodes = self.nodes(&nodes)?;
                if nodes.is_ragged {
                    return Err(Error::new("a semaphore's multicast needs a rectangle of nodes")
                        .help("give a slice for each of `(x, y)`")
                        .needs_constant());
                }
                Nodes { is_one: false, ..nodes }
            }
            _ => return self.use_semaphore(semaphore, name, arguments).map(|()| Value::None),
        };
        Ok(Value::Semaphore(Rc::new(Semaphore { remote: Some(remote), ..semaphore.clone() })))
    }

    fn use_semaphore(
        &mut self,
        semaphore: &Semaphore,
        action: &str,
        arguments: Arguments<'a>,
    ) -> Result<()> {
        self.require_role(false, "a semaphore")?;
        let ([value], []) = arguments.bind(action, ["value"], [])?;
        let value = self.to_int(&value, "a semaphore's value")?;
        self.require_within(&value, Interval::NATURAL, "a semaphore's value cannot be negative")?;
        let operands =
            std::iter::once(&value).chain(semaphore.corners()).map(|int| self.int_value(int));
        let attrs = [
            ("semaphore", Attr::Int(semaphore.id.into())),
            ("initial", Attr::Int(semaphore.initial)),
            ("action", Attr::Text(action)),
        ];
        let op = self.at_expression().op(
            OpName::Semaphore,
            &operands.collect::<Result<Vec<_>>>()?,
            &attrs,
        );
        self.note_side(op);
        Ok(())
    }
}
