//! Matching a call's arguments to a function's parameters.

use std::borrow::Cow;

use super::value::Value;
use crate::diagnostic::{Error, Result};

pub type Keywords<'a> = Vec<(Cow<'a, str>, Value<'a>)>;

#[derive(Clone, Default)]
pub struct Arguments<'a> {
    pub positional: Vec<Value<'a>>,
    pub keywords: Keywords<'a>,
}

impl<'a> Arguments<'a> {
    /// Takes a keyword's value out of the arguments.
    pub fn take(&mut self, keyword: &str) -> Option<Value<'a>> {
        let position = self.keywords.iter().position(|(name, _)| name == keyword)?;
        Some(self.keywords.remove(position).1)
    }

    /// A value, or none, for each parameter. Only the first `most_positional` can be given by
    /// position. A parameter that TT-Lang's versions name differently is written `old|new`.
    pub fn assign(
        self,
        function: &str,
        parameters: &[&str],
        most_positional: usize,
    ) -> Result<Vec<Option<Value<'a>>>> {
        if self.positional.len() > most_positional {
            let given = self.positional.len();
            return Err(Error::new(format!(
                "`{function}` takes at most {most_positional} positional arguments, and got {given}"
            )));
        }
        let mut values: Vec<_> = self.positional.into_iter().map(Some).collect();
        values.resize(parameters.len(), None);
        for (keyword, value) in self.keywords {
            let has_keyword = |names: &&str| names.split('|').any(|name| name == keyword);
            let Some(index) = parameters.iter().position(has_keyword) else {
                return Err(Error::new(format!("`{function}` has no parameter `{keyword}`")));
            };
            if values[index].replace(value).is_some() {
                return Err(Error::new(format!("`{function}` got `{keyword}` twice")));
            }
        }
        Ok(values)
    }

    pub fn bind<const REQUIRED: usize, const OPTIONAL: usize>(
        self,
        function: &str,
        required: [&str; REQUIRED],
        optional: [&str; OPTIONAL],
    ) -> Result<([Value<'a>; REQUIRED], [Option<Value<'a>>; OPTIONAL])> {
        let parameters = [&required[..], &optional[..]].concat();
        let mut values = self.assign(function, &parameters, parameters.len())?;
        if let Some(index) = values[..REQUIRED].iter().position(Option::is_none) {
            return Err(missing(function, required[index]));
        }
        let required = std::array::from_fn(|index| values[index].take().unwrap_or(Value::None));
        Ok((required, std::array::from_fn(|index| values[REQUIRED + index].take())))
    }

    /// The positional arguments of a function that takes no keywords.
    pub fn only_positional(self, function: &str) -> Result<Vec<Value<'a>>> {
        match self.keywords.first() {
            Some((keyword, _)) => {
                Err(Error::new(format!("`{function}` cannot take `{keyword}` in a thread")))
            }
            None => Ok(self.positional),
        }
    }
}

pub fn missing(function: &str, parameter: &str) -> Error {
    let name = parameter.rsplit('|').next().unwrap_or(parameter);
    Error::new(format!("`{function}` needs the argument `{name}`"))
}
