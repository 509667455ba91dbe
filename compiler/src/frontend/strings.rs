//! Strings, which exist only at compile time.

use super::Evaluator;
use super::arguments::Arguments;
use super::growth::check_count;
use super::sequences::sliced;
use super::value::Value;
use crate::diagnostic::{Error, Result};

pub const METHODS: &[&str] = &[
    "endswith",
    "format",
    "join",
    "lower",
    "lstrip",
    "removeprefix",
    "removesuffix",
    "replace",
    "rstrip",
    "split",
    "startswith",
    "strip",
    "upper",
];

/// `text * count`.
pub fn repeated<'a>(text: &str, count: &Value<'a>) -> Result<Value<'a>> {
    let count = count.constant_int("the number of repetitions")?.max(0) as usize;
    check_count(text.len().saturating_mul(count))?;
    Ok(Value::text(text.repeat(count)))
}

impl<'a> Evaluator<'a, '_> {
    pub(super) fn index_string(&mut self, text: &str, index: &Value<'a>) -> Result<Value<'a>> {
        self.add_work(text.len() / 16)?;
        let characters = Vec::from_iter(text.chars());
        Ok(Value::text(match index {
            Value::Slice(parts) => String::from_iter(sliced(&characters, parts)?),
            index => {
                let position = Value::Int(self.position_among(characters.len(), index)?);
                characters[position.constant_int("an index into a string")? as usize].to_string()
            }
        }))
    }

    fn formatted(&self, pattern: &str, values: &[Value<'a>]) -> Result<Value<'a>> {
        let pieces = Vec::from_iter(pattern.split("{}"));
        if pieces.len() > values.len() + 1 || pieces.iter().any(|piece| piece.contains(['{', '}']))
        {
            return Err(Error::new(
                "in a thread, `format` takes a value for each `{}`, and no other fields",
            ));
        }
        let mut text = pieces[0].to_owned();
        for (value, piece) in values.iter().zip(&pieces[1..]) {
            text.extend([&*self.text_of(value)?, piece]);
            check_count(text.len())?;
        }
        Ok(Value::text(text))
    }

    pub(super) fn string_method(
        &mut self,
        text: &str,
        name: &str,
        arguments: Arguments<'a>,
    ) -> Result<Value<'a>> {
        self.add_work(text.len() / 16)?;
        let mut arguments = arguments.only_positional(name)?;
        if name == "format" {
            return self.formatted(text, &arguments);
        }
        let takes_several = matches!(name, "startswith" | "endswith");
        if let [only] = &arguments[..]
            && (name == "join" || (takes_several && !matches!(only, Value::Str(_))))
        {
            arguments = self.items(only)?;
        }
        let role = format!("an argument of `{name}`");
        let strings =
            arguments.iter().map(|it| it.constant_str(&role)).collect::<Result<Vec<_>>>()?;
        let strings = Vec::from_iter(strings.iter().map(|it| &**it));
        let is_stripped =
            |c: char| strings.first().map_or(c.is_whitespace(), |set| set.contains(c));
        Ok(match (name, &strings[..]) {
            ("lower", []) => Value::text(text.to_lowercase()),
            ("upper", []) => Value::text(text.to_uppercase()),
            ("strip", [] | [_]) => Value::text(text.trim_matches(is_stripped)),
            ("lstrip", [] | [_]) => Value::text(text.trim_start_matches(is_stripped)),
            ("rstrip", [] | [_]) => Value::text(text.trim_end_matches(is_stripped)),
            ("startswith", starts) => {
                Value::Bool(starts.iter().any(|start| text.starts_with(start)))
            }
            ("endswith", ends) => Value::Bool(ends.iter().any(|end| text.ends_with(end))),
            ("removeprefix", [start]) => Value::text(text.strip_prefix(start).unwrap_or(text)),
            ("removesuffix", [end]) => Value::text(text.strip_suffix(end).unwrap_or(text)),
            ("split", []) => self.list(text.split_whitespace().map(Value::text).collect()),
            ("split", [separator]) if !separator.is_empty() => {
                self.list(text.split(separator).map(Value::text).collect())
            }
            ("replace", [old, new]) => {
                check_count(text.matches(old).count() * new.len())?;
                Value::text(text.replace(old, new))
            }
            ("join", parts) => {
                check_count(parts.iter().map(|part| part.len() + text.len()).sum())?;
                Value::text(parts.join(text))
            }
            _ => {
                return Err(Error::new(format!(
                    "`{name}` cannot take these arguments in a thread"
                )));
            }
        })
    }
}
