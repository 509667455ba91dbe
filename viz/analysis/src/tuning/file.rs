//! `tuning.json` as the tuner writes it. docs/tuner.md describes its fields.

use std::path::Path;

use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;
use ttl_formats::limit::Limit;

use super::{Edit, Effect};
use crate::input::{self, Progress};
use crate::{Error, Result};

const VERSION: u32 = 1;
/// Enough for some 50,000 candidates.
const LARGEST: Limit = Limit(64);
const EXPECTED: &str = "a tuner's result, as `ttlc tune` writes it";

#[derive(Deserialize)]
pub(super) struct File {
    pub name: Option<String>,
    pub origin: Option<String>,
    #[serde(default)]
    pub only: Vec<String>,
    #[serde(default)]
    pub space: IndexMap<String, Vec<IgnoredAny>>,
    #[serde(default)]
    pub interrupted: bool,
    pub best: Tried,
    #[serde(default)]
    pub close_to_best: usize,
    pub candidates: Vec<Tried>,
    #[serde(default)]
    pub effects: Vec<Effect>,
    #[serde(default)]
    pub changes: Vec<Edit>,
    #[serde(default)]
    pub notes: Vec<String>,
}

#[derive(Deserialize, PartialEq)]
pub(super) struct Tried {
    pub values: IndexMap<String, Value>,
    #[serde(default)]
    pub literals: IndexMap<String, String>,
    pub cycles: Option<u64>,
    pub rejected: Option<String>,
    pub l1_bytes: Option<u64>,
    pub verdict: Option<String>,
    #[serde(default)]
    pub gain_within_error: bool,
    #[serde(default)]
    pub warnings: Vec<String>,
    pub logs: Option<String>,
}

impl File {
    pub fn read(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: Option<u64>,
        }

        let stream = input::open(path, &Progress::default())?;
        let text = LARGEST.read(stream).map_err(Error::reading(path))?;
        if !text.trim_ascii().starts_with(b"{") {
            return Err(Error::malformed(path, 1, EXPECTED, input::describe(&text)));
        }
        match parse::<Versioned>(&text, path)?.version {
            Some(found) if found > u64::from(VERSION) => {
                Err(Error::NewerVersion { path: path.to_owned(), found, supported: VERSION })
            }
            _ => parse(&text, path),
        }
    }
}

fn parse<T: DeserializeOwned>(text: &[u8], path: &Path) -> Result<T> {
    serde_json::from_slice(text).map_err(|error| {
        let cause = match error.is_eof() {
            true => "the file is cut off".to_owned(),
            false => ttl_formats::json_cause(&error),
        };
        let found = format!("{cause}; copy it again, or run the tuner again");
        Error::malformed(path, error.line() as u64, EXPECTED, found)
    })
}
