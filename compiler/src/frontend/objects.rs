//! The program's own classes: attributes and methods, named tuples, dataclasses and enums.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::Evaluator;
use super::arguments::{self, Arguments};
use super::sequences::{Kind, Sequence};
use super::value::Value;
use crate::diagnostic::{Error, Result};
use crate::request::{Captured, Class};

type Attributes = BTreeMap<String, Captured>;

pub static NO_ATTRIBUTES: Attributes = BTreeMap::new();

/// A tensor or an enum's member that the thread has met. Its value has no room for attributes, so
/// they are found by that value.
pub struct Attributed<'a>(Value<'a>, &'a Attributes);

/// A bound method, or what `functools.partial` gives.
pub struct Partial<'a> {
    pub callee: Value<'a>,
    arguments: Arguments<'a>,
}

impl<'a> Partial<'a> {
    pub fn value(callee: Value<'a>, arguments: Arguments<'a>) -> Value<'a> {
        Value::Partial(Rc::new(Self { callee, arguments }))
    }

    pub fn parts(&self) -> impl Iterator<Item = &Value<'a>> {
        let named = self.arguments.keywords.iter().map(|(_, value)| value);
        std::iter::once(&self.callee).chain(&self.arguments.positional).chain(named)
    }

    pub fn completed(&self, more: Arguments<'a>) -> Arguments<'a> {
        let mut all = self.arguments.clone();
        all.positional.extend(more.positional);
        for (name, value) in more.keywords {
            match all.keywords.iter_mut().find(|(other, _)| *other == name) {
                Some((_, earlier)) => *earlier = value,
                None => all.keywords.push((name, value)),
            }
        }
        all
    }
}

/// The class and the fields of a named tuple, or of a dataclass's instance that the thread made.
pub fn fields_of<'a>(object: &Value<'a>) -> Option<(&'a Class, Vec<Value<'a>>)> {
    match object {
        Value::Record(class, fields) => Some((class, fields.to_vec())),
        Value::Sequence(tuple) => match tuple.kind {
            Kind::NamedTuple(class, _) => Some((class, tuple.to_vec())),
            _ => None,
        },
        _ => None,
    }
}

fn field_names(class: &Class) -> Vec<&str> {
    class.fields.iter().map(String::as_str).collect()
}

impl<'a> Evaluator<'a, '_> {
    pub(super) fn note_attributes(&mut self, value: &Value<'a>, attributes: &'a Attributes) {
        let is_same =
            |Attributed(other, its): &Attributed<'a>| other.is_same(value) && *its == attributes;
        if !self.attributed.iter().any(is_same) {
            self.attributed.push(Attributed(value.clone(), attributes));
        }
    }

    pub(super) fn is_attributed(&self, value: &Value<'a>) -> bool {
        self.attributed.iter().any(|Attributed(other, _)| other.is_same(value))
    }

    pub(super) fn captured_partial(
        &mut self,
        function: &'a Captured,
        positional: &'a [Captured],
        keywords: &'a [(String, Captured)],
    ) -> Result<Value<'a>> {
        let positional =
            positional.iter().map(|value| self.captured(value)).collect::<Result<_>>()?;
        let keywords =
            keywords.iter().map(|(name, value)| Ok((name.into(), self.captured(value)?)));
        let arguments = Arguments { positional, keywords: keywords.collect::<Result<_>>()? };
        Ok(Partial::value(self.captured(function)?, arguments))
    }

    /// An attribute that the program defines, and not Python or TT-Lang.
    pub(super) fn outer_attribute(
        &mut self,
        object: &Value<'a>,
        name: &str,
    ) -> Result<Option<Value<'a>>> {
        let mut class = None;
        if let Some((own, fields)) = fields_of(object) {
            if let Some((_, field)) =
                own.fields.iter().zip(fields).find(|(field, _)| *field == name)
            {
                return Ok(Some(field));
            }
            class = Some(own);
        }
        let found = match object {
            Value::Object { attributes, .. } => attributes.get(name),
            Value::Class(own) => class.insert(own).members.get(name),
            Value::Sequence(tuple) => match tuple.kind {
                Kind::NamedTuple(_, attributes) => attributes.get(name),
                _ => None,
            },
            _ => self.noted_attribute(object, name)?,
        };
        let Some(member) = found.or_else(|| class?.members.get(name)) else { return Ok(None) };
        let value = self.captured(member)?;
        let bound = |first| {
            Partial::value(
                value.clone(),
                Arguments { positional: vec![first], keywords: Vec::new() },
            )
        };
        Ok(Some(match (member, class) {
            (Captured::ClassMethod(_), Some(class)) => bound(Value::Class(class)),
            _ if matches!(object, Value::Class(_)) => value,
            (Captured::Method(_), _) => bound(object.clone()),
            (Captured::Property(_), _) => self.apply(&value, vec![object.clone()])?,
            _ => value,
        }))
    }

    fn noted_attribute(&self, object: &Value<'a>, name: &str) -> Result<Option<&'a Captured>> {
        let alike = self.attributed.iter().filter(|Attributed(value, _)| value.is_same(object));
        let mut found = alike.filter_map(|Attributed(_, attributes)| attributes.get(name));
        let first = found.next();
        match found.all(|other| Some(other) == first) {
            true => Ok(first),
            false => Err(Error::new(format!(
                "members of two enums have this value, and differ in `{name}`"
            ))
            .help("read the attribute in the operation's body, and use the result in the thread")),
        }
    }

    pub(super) fn instantiate(
        &mut self,
        class: &'a Class,
        arguments: Arguments<'a>,
    ) -> Result<Value<'a>> {
        let (name, fields) = (&class.name, field_names(class));
        if !class.is_plain {
            return Err(Error::new(format!(
                "`{name}` has a constructor of its own, so a thread cannot make one"
            ))
            .help("make it in the operation's body"));
        }
        let given = arguments.assign(name, &fields, fields.len())?;
        let values = fields.into_iter().zip(given).map(|(field, given)| match given {
            Some(value) => Ok(value),
            None => self.captured(
                class.defaults.get(field).ok_or_else(|| arguments::missing(name, field))?,
            ),
        });
        let values = values.collect::<Result<Vec<_>>>()?;
        Ok(match class.is_tuple {
            true => Value::Sequence(Sequence::new(Kind::NamedTuple(class, &NO_ATTRIBUTES), values)),
            false => Value::Record(class, values.into()),
        })
    }

    pub(super) fn named_tuple_method(
        &mut self,
        tuple: &Sequence<'a>,
        name: &str,
        arguments: Arguments<'a>,
    ) -> Result<Value<'a>> {
        let Kind::NamedTuple(class, _) = tuple.kind else {
            return Err(Error::internal(format!("only a named tuple has `{name}`")));
        };
        if name == "_asdict" {
            arguments.bind(name, [], [])?;
            return Ok(
                self.dictionary(class.fields.iter().map(Value::text).zip(tuple.to_vec()).collect())
            );
        }
        let given = arguments.assign(name, &field_names(class), 0)?;
        let items = given.into_iter().zip(tuple.to_vec()).map(|(new, old)| new.unwrap_or(old));
        Ok(Value::Sequence(Sequence::new(tuple.kind.general(), items)))
    }

    /// Python's `isinstance`, for its own types and the classes of named tuples.
    pub(super) fn is_instance(&self, object: &Value<'a>, class: &Value<'a>) -> Result<bool> {
        let kind = if let Value::Sequence(sequence) = object { Some(sequence.kind) } else { None };
        let answer = match (class, object) {
            (Value::Sequence(classes), _) => {
                let each =
                    classes.to_vec().into_iter().map(|class| self.is_instance(object, &class));
                Some(each.collect::<Result<Vec<_>>>()?.contains(&true))
            }
            // What these derive from is not known here.
            _ if matches!(kind, Some(Kind::Shape)) => None,
            (Value::Intrinsic("str"), Value::Str(_)) if self.is_attributed(object) => None,
            (Value::Intrinsic("bool"), Value::Int(int)) if int.known().is_none() => None,
            (Value::Class(_), Value::Object { .. }) => None,
            (Value::Class(class), _) => match fields_of(object) {
                Some((own, _)) => (own.number == class.number).then_some(true),
                None => Some(false),
            },
            (&Value::Intrinsic(name), _) => match name {
                "bool" => Some(matches!(object, Value::Bool(_) | Value::Condition(_))),
                "int" => {
                    Some(matches!(object, Value::Bool(_) | Value::Condition(_) | Value::Int(_)))
                }
                "float" => Some(matches!(object, Value::Float(_))),
                "str" => Some(matches!(object, Value::Str(_))),
                "tuple" => Some(kind.is_some_and(Kind::is_tuple)),
                "list" => Some(kind.is_some_and(Kind::is_list)),
                "dict" => Some(matches!(object, Value::Dict(_))),
                "slice" => Some(matches!(object, Value::Slice(_))),
                "range" => Some(matches!(object, Value::Range(_))),
                _ => None,
            },
            _ => None,
        };
        answer.ok_or_else(|| {
            Error::new(format!(
                "a thread cannot tell whether {} is of this class",
                object.describe()
            ))
            .help("ask in the operation's body, and use the answer in the thread")
            .needs_constant()
        })
    }
}
