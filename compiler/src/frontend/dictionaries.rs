//! Dictionaries: making, reading and changing them.

use std::cell::RefCell;
use std::rc::Rc;

use ruff_python_ast::{ExprDict, ExprDictComp};

use super::Evaluator;
use super::arguments::Arguments;
use super::conditions::Truth;
use super::equality::check_is_key;
use super::growth::check_size;
use super::iterators::Element;
use super::sequences::MADE_ELSEWHERE;
use super::value::{Int, Value};
use crate::diagnostic::{Error, Result};
use crate::dialect::Predicate;

pub const METHODS: &[&str] =
    &["clear", "copy", "get", "items", "keys", "pop", "popitem", "setdefault", "update", "values"];
const NO_SUCH_KEY: &str = "the dictionary has no such key";

pub type Entries<'a> = Vec<(Value<'a>, Value<'a>)>;

pub struct Dictionary<'a> {
    /// The number of the body that made it, where alone it may change.
    made_in: Option<u32>,
    pub entries: RefCell<Entries<'a>>,
}

#[derive(Clone, Copy)]
pub enum Part {
    Keys,
    Values,
    Items,
}

impl<'a> Dictionary<'a> {
    pub fn new(made_in: Option<u32>, entries: Entries<'a>) -> Rc<Self> {
        Rc::new(Self { made_in, entries: RefCell::new(entries) })
    }

    pub fn len(&self) -> usize {
        self.entries.borrow().len()
    }

    pub fn item(&self, part: Part, position: usize) -> Option<Value<'a>> {
        let (key, value) = self.entries.borrow().get(position)?.clone();
        Some(match part {
            Part::Keys => key,
            Part::Values => value,
            Part::Items => Value::tuple([key, value]),
        })
    }

    pub fn all(&self, part: Part) -> Vec<Value<'a>> {
        (0..self.len()).filter_map(|position| self.item(part, position)).collect()
    }
}

/// What `**value` stands for.
pub fn spread<'a>(value: &Value<'a>) -> Result<Entries<'a>> {
    match value {
        Value::Dict(dictionary) => Ok(dictionary.entries.borrow().clone()),
        other => Err(Error::new(format!("`**` needs a dictionary, not {}", other.describe()))),
    }
}

impl<'a> Evaluator<'a, '_> {
    /// The entries' keys must all differ.
    pub(super) fn dictionary(&self, entries: Entries<'a>) -> Value<'a> {
        Value::Dict(Dictionary::new(Some(self.body), entries))
    }

    pub(super) fn dictionary_display(&mut self, display: &'a ExprDict) -> Result<Value<'a>> {
        let dictionary = Dictionary::new(Some(self.body), Entries::new());
        for item in &display.items {
            let key = item.key.as_ref().map(|key| self.expression(key)).transpose()?;
            let value = self.expression(&item.value)?;
            let entries = match key {
                Some(key) => vec![(key, value)],
                None => spread(&value)?,
            };
            entries
                .into_iter()
                .try_for_each(|(key, value)| self.insert(&dictionary, key, value))?;
        }
        Ok(Value::Dict(dictionary))
    }

    pub(super) fn dictionary_comprehension(
        &mut self,
        whole: &'a ExprDictComp,
    ) -> Result<Value<'a>> {
        let key = whole.key.as_deref().ok_or_else(|| Error::new("`**` cannot be compiled here"))?;
        let pairs = self.generator(Element::Pair(key, &whole.value), &whole.generators)?;
        self.merged(&[pairs])
    }

    /// A new dictionary, of other ones or of pairs.
    pub(super) fn merged(&mut self, sources: &[Value<'a>]) -> Result<Value<'a>> {
        let dictionary = Dictionary::new(Some(self.body), Entries::new());
        sources.iter().try_for_each(|source| self.update(&dictionary, source))?;
        Ok(Value::Dict(dictionary))
    }

    /// The arguments of `dict` and of `update`, with the keywords as one more dictionary.
    pub(super) fn sources_of_entries(&self, arguments: Arguments<'a>) -> Vec<Value<'a>> {
        let named = arguments.keywords.into_iter().map(|(name, value)| (Value::text(name), value));
        arguments.positional.into_iter().chain([self.dictionary(named.collect())]).collect()
    }

    pub(super) fn update(&mut self, dictionary: &Dictionary<'a>, source: &Value<'a>) -> Result<()> {
        let pairs = match source {
            Value::Dict(other) => other.all(Part::Items),
            other => self.items(other)?,
        };
        pairs.iter().try_for_each(|pair| match <[_; 2]>::try_from(self.items(pair)?) {
            Ok([key, value]) => self.insert(dictionary, key, value),
            Err(_) => Err(Error::new("a dictionary is made of pairs of a key and a value")),
        })
    }

    fn check_is_own(&self, dictionary: &Dictionary<'a>) -> Result<()> {
        match dictionary.made_in == Some(self.body) {
            true => Ok(()),
            false => Err(Error::new("this dictionary cannot change here")
                .help(MADE_ELSEWHERE)
                .needs_constant()),
        }
    }

    /// The number of entries, if none has the key.
    fn position_of_key(&mut self, dictionary: &Dictionary<'a>, key: &Value<'a>) -> Result<Int> {
        check_is_key(key)?;
        self.first_equal(&dictionary.all(Part::Keys), key)
    }

    fn find_key(&mut self, dictionary: &Dictionary<'a>, key: &Value<'a>) -> Result<Option<usize>> {
        let position =
            Value::Int(self.position_of_key(dictionary, key)?).constant_int("this key")?;
        Ok(Some(position as usize).filter(|&position| position < dictionary.len()))
    }

    pub(super) fn insert(
        &mut self,
        dictionary: &Dictionary<'a>,
        key: Value<'a>,
        value: Value<'a>,
    ) -> Result<()> {
        self.check_is_own(dictionary)?;
        match self.find_key(dictionary, &key)? {
            Some(position) => dictionary.entries.borrow_mut()[position].1 = value.clone(),
            None => dictionary.entries.borrow_mut().push((key, value.clone())),
        }
        check_size(&value)
    }

    pub(super) fn remove_key(
        &mut self,
        dictionary: &Dictionary<'a>,
        key: &Value<'a>,
        default: Option<Value<'a>>,
    ) -> Result<Value<'a>> {
        self.check_is_own(dictionary)?;
        let removed =
            self.find_key(dictionary, key)?.map(|at| dictionary.entries.borrow_mut().remove(at).1);
        removed.or(default).ok_or_else(|| Error::new(NO_SUCH_KEY))
    }

    /// The running kernel can look a key up too, if the values are integers.
    pub(super) fn value_of(
        &mut self,
        dictionary: &Dictionary<'a>,
        key: &Value<'a>,
        default: Option<Value<'a>>,
    ) -> Result<Value<'a>> {
        let position = self.position_of_key(dictionary, key)?;
        if let Int::Known(position) = position {
            let value = dictionary.item(Part::Values, position as usize);
            return value.or(default).ok_or_else(|| Error::new(NO_SUCH_KEY));
        }
        let found =
            self.compare_ints(Predicate::Less, &position, &Int::Known(dictionary.len() as i64))?;
        let read =
            |this: &mut Self| this.item_at_run_time(&dictionary.all(Part::Values), &position);
        match (found, default) {
            (Truth::Runtime(found), Some(default)) => self.choose(&found, read, |_| Ok(default)),
            (found, _) => self.require_found(found, NO_SUCH_KEY).and_then(|()| read(self)),
        }
    }

    pub(super) fn dictionary_method(
        &mut self,
        dictionary: &Rc<Dictionary<'a>>,
        name: &str,
        arguments: Arguments<'a>,
    ) -> Result<Value<'a>> {
        if name == "update" {
            let sources = self.sources_of_entries(arguments);
            sources.iter().try_for_each(|source| self.update(dictionary, source))?;
            return Ok(Value::None);
        }
        let arguments = arguments.only_positional(name)?;
        let default = arguments.get(1).cloned();
        Ok(match (name, &arguments[..]) {
            ("keys", []) => Value::View(dictionary.clone(), Part::Keys),
            ("values", []) => Value::View(dictionary.clone(), Part::Values),
            ("items", []) => Value::View(dictionary.clone(), Part::Items),
            ("copy", []) => self.dictionary(dictionary.entries.borrow().clone()),
            ("get", [key] | [key, _]) => {
                self.value_of(dictionary, key, default.or(Some(Value::None)))?
            }
            ("pop", [key] | [key, _]) => self.remove_key(dictionary, key, default)?,
            ("setdefault", [key] | [key, _]) => {
                if self.find_key(dictionary, key)?.is_none() {
                    self.insert(dictionary, key.clone(), default.unwrap_or(Value::None))?;
                }
                self.value_of(dictionary, key, None)?
            }
            ("popitem", []) => {
                self.check_is_own(dictionary)?;
                let last = dictionary.entries.borrow_mut().pop();
                Value::tuple(<[_; 2]>::from(
                    last.ok_or_else(|| Error::new("the dictionary is empty"))?,
                ))
            }
            ("clear", []) => {
                self.check_is_own(dictionary)?;
                dictionary.entries.take();
                Value::None
            }
            _ => {
                return Err(Error::new(format!(
                    "`{name}` cannot take these arguments in a thread"
                )));
            }
        })
    }
}
