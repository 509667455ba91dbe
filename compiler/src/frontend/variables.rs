//! Python's variables across run-time branches and loops.
//!
//! A name mostly stands for a value that the evaluator holds. Where control flow joins, that value
//! is no longer one thing, and the name is read from a `ttl` variable instead. Every assignment
//! leaves a `ttl.set` in case a later read needs it; `Definitions::resolve` erases the others.
//! A short tuple has a variable for each of its items.

use std::collections::BTreeMap;

use super::Evaluator;
use super::definitions::{Origin, Read, UNBOUND};
use super::interval::{Interval, Linear, Unknown};
use super::sequences::{Kind, Sequence};
use super::value::{Block, Tiles, Value};
use crate::diagnostic::{Error, Result};
use crate::dialect::{self, Access};
use crate::mlir::{self, Builder, Op, Ty, Val};

/// The longest tuple that can change in a run-time branch or loop.
const MOST_PARTS: usize = 8;

pub type Bindings<'a> = BTreeMap<&'a str, Binding<'a>>;

#[derive(Clone)]
pub struct Binding<'a> {
    definition: usize,
    pub content: Content<'a>,
    /// One for each item of a short tuple.
    parts: Vec<Binding<'a>>,
}

impl<'a> Binding<'a> {
    /// That of the tuple which its parts make up, if it has any.
    fn kind(&self) -> Option<Kind<'a>> {
        match &self.content {
            _ if self.parts.is_empty() => None,
            Content::Held(Value::Sequence(tuple)) => Some(tuple.kind.general()),
            Content::Parts(kind) => Some(*kind),
            _ => None,
        }
    }

    fn has_parts_like(&self, other: &Self) -> bool {
        self.parts.len() == other.parts.len()
            && self.kind().zip(other.kind()).is_some_and(|(a, b)| a.is_interchangeable(b))
    }
}

#[derive(Clone)]
pub enum Content<'a> {
    Held(Value<'a>),
    Stored(Stored),
    /// A tuple, whose items are in the binding's parts.
    Parts(Kind<'a>),
    /// The name was unbound before the loop that assigns it, and this is that loop's top.
    NotYet,
    /// Differs from path to path, and is nothing that a variable can hold.
    Unusable,
}

#[derive(Clone, Copy)]
pub enum Stored {
    Int(Interval),
    Float,
    Tiles(Ty),
}

impl Stored {
    pub fn ty(self) -> Ty {
        match self {
            Stored::Int(_) => mlir::int_type(),
            Stored::Float => dialect::float_type(),
            Stored::Tiles(ty) => ty,
        }
    }

    fn widened(self) -> Self {
        match self {
            Stored::Int(_) => Stored::Int(Interval::ANY),
            tiles => tiles,
        }
    }
}

impl<'a> Evaluator<'a, '_> {
    pub(super) fn bindings(&mut self) -> &mut Bindings<'a> {
        &mut self.frames[self.frame].bindings
    }

    fn storable(&self, value: &Value<'a>) -> Option<Stored> {
        match value {
            Value::Bool(_) | Value::Condition(_) => Some(Stored::Int(Interval::new(0, 1))),
            Value::Int(int) => {
                Some(self.interval(int)).filter(|all| all.is_within(Interval::ANY)).map(Stored::Int)
            }
            Value::Float(_) | Value::Element(_) if self.reads_elements => Some(Stored::Float),
            Value::Tiles(tiles) => Some(Stored::Tiles(tiles.value.ty())),
            Value::Block(block)
                if block.access == Access::Wait && self.can_compute_with(*block) =>
            {
                Some(Stored::Tiles(self.shared.buffers[block.buffer].value_type()))
            }
            _ => None,
        }
    }

    fn stored(&self, content: &Content<'a>) -> Option<Stored> {
        match content {
            Content::Held(value) => self.storable(value),
            Content::Stored(stored) => Some(*stored),
            Content::Parts(_) | Content::NotYet | Content::Unusable => None,
        }
    }

    pub(super) fn assign(&mut self, name: &'a str, value: Value<'a>) -> Result<()> {
        self.name_buffers(name, &value);
        self.assign_with(self.at_statement(), name, value)
    }

    /// This is for bookkeeping that is no work of the current line.
    pub(super) fn assign_quietly(&mut self, name: &'a str, value: Value<'a>) -> Result<()> {
        self.assign_with(self.builder.nowhere(), name, value)
    }

    fn assign_with(&mut self, at: Builder, name: &'a str, value: Value<'a>) -> Result<()> {
        let mut parts = Vec::new();
        if let Value::Sequence(tuple) = &value
            && tuple.kind.is_tuple()
            && let items = tuple.items.borrow()
            && items.len() <= MOST_PARTS
            && !items.iter().any(|item| matches!(item, Value::Block(_)))
        {
            parts = items
                .iter()
                .map(|item| self.define(at, name, item.clone()))
                .collect::<Result<_>>()?;
        }
        let binding = Binding { parts, ..self.define(at, name, value)? };
        self.bindings().insert(name, binding);
        Ok(())
    }

    fn define(&mut self, at: Builder, name: &'a str, value: Value<'a>) -> Result<Binding<'a>> {
        let mut set = None;
        if let Some(stored) = self.storable(&value) {
            let content: Val = match stored {
                Stored::Int(_) => self.int_value(&self.to_int(&value, "a variable")?)?,
                Stored::Float => self.float_bits(&value)?,
                Stored::Tiles(_) => self.tiles(&value)?.value,
            };
            set = Some((at.set_variable(0, content), stored));
        }
        let span = self.span(&self.expression);
        let definition = self.definitions.add(name, Origin::Assignment { set, span });
        Ok(Binding { definition, content: Content::Held(value), parts: Vec::new() })
    }

    /// After a store to `block`, renews the copies that its names in this body have set aside.
    pub(super) fn renew_copies(&mut self, block: Block, store: Op) -> Result<()> {
        for Binding { definition, content, .. } in self.bindings().clone().into_values() {
            if let Content::Held(value @ Value::Block(held)) = &content
                && *held == block
                && let Origin::Assignment { set: Some((set, _)), .. } =
                    self.definitions.all[definition].origin
                && set.container() == store.container()
            {
                let renewed = self.at_expression().set_variable(0, self.tiles(value)?.value);
                if let Origin::Assignment { set: Some((set, _)), .. } =
                    &mut self.definitions.all[definition].origin
                {
                    std::mem::replace(set, renewed).erase();
                }
            }
        }
        Ok(())
    }

    pub(super) fn read(&mut self, binding: Binding<'a>, at: Builder) -> Result<Value<'a>> {
        let Binding { definition, content, parts } = binding;
        self.definitions.mark_read(definition);
        let stored = match content {
            Content::Held(value) => return Ok(value),
            Content::Stored(stored) => stored,
            Content::Parts(kind) => {
                let items = parts.into_iter().map(|part| self.read(part, at));
                return Ok(Value::Sequence(Sequence::new(
                    kind,
                    items.collect::<Result<Vec<_>>>()?,
                )));
            }
            Content::NotYet => self.assigned_earlier_in_loop(definition)?,
            Content::Unusable => return Err(self.definitions.conflict(definition)),
        };
        let value = at.get_variable(0, stored.ty());
        let span = self.span(&self.expression);
        self.definitions.reads.push(Read { get: value.op(), definition, span });
        Ok(match stored {
            Stored::Int(interval) => {
                let form = Linear::unknown(Unknown::Variable(definition));
                Value::Int(self.runtime_int(value, Some(form), interval))
            }
            Stored::Float => Value::Element(value),
            Stored::Tiles(_) => Value::Tiles(Tiles::new(value)),
        })
    }

    /// The type in `if k == 0: total = x` / `else: total = total + x`.
    fn assigned_earlier_in_loop(&self, header: usize) -> Result<Stored> {
        let name = self.definitions.all[header].name;
        let earlier =
            self.definitions.all[header..].iter().rev().find_map(|other| match other.origin {
                Origin::Assignment { set: Some((_, stored)), .. } if other.name == name => {
                    Some(stored)
                }
                _ => None,
            });
        earlier.map(Stored::widened).ok_or_else(|| {
            Error::new(format!("`{name}` is used before it is assigned"))
                .help("give it a value before the loop")
                .needs_constant()
        })
    }

    /// The binding of `name` where two paths meet. A path on which it is unbound gives `None`.
    fn join(&mut self, name: &'a str, paths: [Option<&Binding<'a>>; 2]) -> Binding<'a> {
        let content = match paths.map(|path| path.map(|binding| &binding.content)) {
            [Some(Content::Held(a)), Some(Content::Held(b))] if a.is_same(b) => {
                Content::Held(a.clone())
            }
            // Python could give nothing else here, short of an exception.
            [Some(Content::Held(only)), None] | [None, Some(Content::Held(only))]
                if only.is_static() =>
            {
                Content::Held(only.clone())
            }
            // Whichever barrier this leads to, a later pass adds any that is missing.
            [
                Some(held @ Content::Held(Value::Transfer(_))),
                Some(Content::NotYet | Content::Held(Value::Transfer(_))),
            ]
            | [Some(Content::NotYet), Some(held @ Content::Held(Value::Transfer(_)))] => {
                held.clone()
            }
            [Some(Content::NotYet), Some(other)] | [Some(other), Some(Content::NotYet)] => self
                .stored(other)
                .map_or(Content::Unusable, |stored| Content::Stored(stored.widened())),
            [Some(only), None] | [None, Some(only)] => {
                self.stored(only).map_or(Content::Unusable, Content::Stored)
            }
            [Some(a), Some(b)] => match (self.stored(a), self.stored(b)) {
                (Some(Stored::Int(a)), Some(Stored::Int(b))) => {
                    Content::Stored(Stored::Int(a.hull(b)))
                }
                (Some(a), Some(b)) if a.ty() == b.ty() => Content::Stored(a),
                _ => Content::Unusable,
            },
            [None, None] => Content::Unusable,
        };
        let tuple = match paths {
            [Some(a), Some(b)] => Some(a).filter(|a| a.has_parts_like(b)),
            [a, b] => a.or(b).filter(|only| only.kind().is_some()),
        };
        let parts = (0..tuple.map_or(0, |tuple| tuple.parts.len()))
            .map(|index| self.join(name, paths.map(|path| path.map(|tuple| &tuple.parts[index]))))
            .collect();
        let content = match (content, tuple.and_then(Binding::kind)) {
            (Content::Unusable, Some(kind)) => Content::Parts(kind),
            (content, _) => content,
        };
        let inputs = paths.map(|path| path.map_or(UNBOUND, |binding| binding.definition));
        Binding {
            definition: self.definitions.add(name, Origin::Join(inputs.to_vec())),
            content,
            parts,
        }
    }

    /// Makes the current bindings those that hold after either of two paths.
    pub(super) fn join_paths(&mut self, first: &Bindings<'a>, second: &Bindings<'a>) {
        let mut joined = Bindings::new();
        for &name in first.keys().chain(second.keys().filter(|name| !first.contains_key(*name))) {
            let binding = match [first.get(name), second.get(name)] {
                [Some(a), Some(b)] if a.definition == b.definition => b.clone(),
                paths => self.join(name, paths),
            };
            joined.insert(name, binding);
        }
        *self.bindings() = joined;
    }

    /// At the top of a loop's body, the `assigned` names may also come from the last iteration.
    pub(super) fn open_loop(&mut self, assigned: &[&'a str]) -> Bindings<'a> {
        let mut header = Bindings::new();
        for &name in assigned {
            if !self.is_nonlocal(name) {
                let before = self.bindings().get(name).cloned();
                header.insert(name, self.at_top_of_loop(name, before.as_ref()));
            }
        }
        self.bindings().extend(header.clone());
        header
    }

    fn at_top_of_loop(&mut self, name: &'a str, before: Option<&Binding<'a>>) -> Binding<'a> {
        let content = match (before, before.and_then(Binding::kind)) {
            (None, _) => Content::NotYet,
            (_, Some(kind)) => Content::Parts(kind),
            (Some(Binding { content, .. }), None) => self
                .stored(content)
                .map_or_else(|| content.clone(), |stored| Content::Stored(stored.widened())),
        };
        let parts = before.iter().flat_map(|tuple| &tuple.parts);
        let parts = parts.map(|part| self.at_top_of_loop(name, Some(part))).collect();
        let entry = before.map_or(UNBOUND, |binding| binding.definition);
        Binding {
            definition: self.definitions.add(name, Origin::Join(vec![entry])),
            content,
            parts,
        }
    }

    /// Adds the back edge, and checks that what was taken to stay the same did.
    pub(super) fn close_loop(&mut self, header: &Bindings<'a>) -> Result<()> {
        header.iter().try_for_each(|(name, top)| match self.bindings().get(name).cloned() {
            Some(bottom) => self.add_back_edge(top, &bottom),
            None => Ok(()),
        })
    }

    fn add_back_edge(&mut self, top: &Binding<'a>, bottom: &Binding<'a>) -> Result<()> {
        if top.has_parts_like(bottom) {
            top.parts.iter().zip(&bottom.parts).try_for_each(|(a, b)| self.add_back_edge(a, b))?;
        }
        let definition = &mut self.definitions.all[top.definition];
        if let Origin::Join(inputs) = &mut definition.origin {
            inputs.push(bottom.definition);
        }
        if !definition.was_read || bottom.definition == top.definition {
            return Ok(());
        }
        self.definitions.mark_read(bottom.definition);
        let agrees = match (&top.content, &bottom.content) {
            (Content::Held(Value::Transfer(_)), _) => true,
            (Content::Held(a), end) => matches!(end, Content::Held(b) if a.is_same(b)),
            (Content::Stored(a), end) => self.stored(end).is_some_and(|b| a.ty() == b.ty()),
            (Content::Parts(_), _) => top.has_parts_like(bottom),
            (Content::NotYet | Content::Unusable, _) => true,
        };
        if agrees { Ok(()) } else { Err(self.definitions.conflict(top.definition)) }
    }

    /// Makes the current bindings, from the end of a body that ran at least once, hold after it.
    pub(super) fn leave_body(&mut self, before: &Bindings<'a>) {
        for (name, end) in self.bindings().clone() {
            let old = before.get(name);
            let outlives_body = match (&end.content, old.map(|old| &old.content)) {
                _ if old.is_some_and(|old| old.definition == end.definition) => true,
                (Content::Held(new), Some(Content::Held(old))) if new.is_same(old) => true,
                (Content::Held(value), _) => value.is_static(),
                _ => false,
            };
            if !outlives_body {
                let binding = self.after_body(name, &end);
                self.bindings().insert(name, binding);
            }
        }
    }

    fn after_body(&mut self, name: &'a str, end: &Binding<'a>) -> Binding<'a> {
        let content = match (&end.content, end.kind()) {
            (_, Some(kind)) => Content::Parts(kind),
            (Content::Held(value), _) if value.is_static() => return end.clone(),
            (other, _) => self.stored(other).map_or(Content::Unusable, Content::Stored),
        };
        let parts = end.parts.iter().map(|part| self.after_body(name, part)).collect();
        Binding {
            definition: self.definitions.add(name, Origin::Join(vec![end.definition])),
            content,
            parts,
        }
    }
}
