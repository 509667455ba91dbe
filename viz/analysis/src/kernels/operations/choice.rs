//! Which launches get a report of their own: `--launches` and `--only`.

use std::str::FromStr;

use foldhash::HashMap;
use serde::Deserialize;
use ttl_formats::launch::Tensor;

use super::Signature;
use crate::text;

/// A constant that changes at each step, such as a position, makes new code for each launch.
const MOST_VERSIONS: usize = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WhichLaunches {
    /// The first of each signature.
    #[default]
    First,
    All,
    None,
}

impl WhichLaunches {
    pub const NAMES: [&str; 3] = ["first", "all", "none"];
}

impl FromStr for WhichLaunches {
    type Err = serde::de::value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::deserialize(serde::de::value::StrDeserializer::new(name))
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Choice {
    pub launches: WhichLaunches,
    /// The names of operations. If there are none, all are wanted.
    pub only: Vec<String>,
}

/// The signatures that have had their report, by test, name and tensors.
#[derive(Debug, Default)]
pub struct Reported(HashMap<Versioned, Vec<Signature>>);

type Versioned = (Option<String>, String, Vec<Tensor>);

impl Choice {
    pub fn wants(&self, name: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|only| only == name)
    }

    /// Whether the next launch gets a report. Each test has first launches of its own.
    pub fn takes(&self, launch: &Signature, test: Option<&str>, reported: &mut Reported) -> bool {
        match self.launches {
            _ if !self.wants(&launch.name) => false,
            WhichLaunches::All => true,
            WhichLaunches::None => false,
            WhichLaunches::First => {
                let key = (test.map(str::to_owned), launch.name.clone(), launch.tensors.clone());
                let versions = reported.0.entry(key).or_default();
                let is_new = versions.len() < MOST_VERSIONS && !versions.contains(launch);
                versions.extend(is_new.then(|| launch.clone()));
                is_new
            }
        }
    }

    /// What to say if `--only` has a name that is not among a run's.
    pub(super) fn unknown_names<'a>(&self, names: impl Iterator<Item = &'a str>) -> Option<String> {
        let names = std::collections::BTreeSet::from_iter(names);
        let unknown = self.only.iter().filter(|only| !names.contains(only.as_str()));
        let unknown = Vec::from_iter(unknown.map(|name| format!("`{name}`")));
        let valid = Vec::from_iter(names.iter().map(|name| format!("`{name}`")));
        let valid = if valid.is_empty() { "none".to_owned() } else { text::list(&valid, 100) };
        (!unknown.is_empty()).then(|| {
            let unknown = unknown.join(" or ");
            format!("--only: no profiled operation is called {unknown}; the run has {valid}")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_that_is_new_at_every_launch_does_not_print_for_ever() {
        let (choice, mut reported) = (Choice::default(), Reported::default());
        let mut takes = |name: &str, code| {
            let launch = Signature { name: name.to_owned(), code, ..Signature::default() };
            choice.takes(&launch, None, &mut reported)
        };
        assert_eq!((0..500).filter(|&position| takes("decode", position)).count(), 16);
        assert_eq!([takes("sample", 0), takes("sample", 0)], [true, false]);
    }
}
