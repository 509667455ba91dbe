//! Reads a small YAML file within limits, so that no file can take long or much memory.

use std::fmt;
use std::io::Read;
use std::path::Path;

use serde::de::{self, DeserializeOwned, Visitor};
use serde::{Deserialize, Deserializer};

use crate::input::{self, Progress};
use crate::{Error, Result};

/// A Galaxy's descriptor has 30 kB.
const MOST_BYTES: u64 = 2 << 20;
const MOST_DEPTH: usize = 16;
const MOST_REPLAYED_EVENTS: usize = 50_000;

pub(super) fn text_of(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let mut stream = input::open(path, &Progress::default())?.take(MOST_BYTES + 1);
    stream.read_to_end(&mut bytes).map_err(Error::reading(path))?;
    if bytes.len() as u64 > MOST_BYTES {
        let cause = format!("it is larger than {} MiB, which no descriptor is", MOST_BYTES >> 20);
        return Err(Error::reading(path)(std::io::Error::other(cause)));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Each document of the file. `expected` says what it should be, with its article.
pub(super) fn documents<T: DeserializeOwned>(path: &Path, expected: &str) -> Result<Vec<T>> {
    let text = text_of(path)?;
    let mut options = serde_saphyr::options! {
        with_snippet: false,
        budget: serde_saphyr::budget! { max_depth: MOST_DEPTH },
    };
    options.alias_limits.max_total_replayed_events = MOST_REPLAYED_EVENTS;
    let documents = serde_saphyr::from_multiple_with_options(&text, options).map_err(|error| {
        let line = error.location().map_or(1, |location| location.line());
        let message = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        let cause: String = cause.chars().take(200).collect();
        Error::malformed(path, line, expected, format!("the YAML has a fault: {cause}"))
    })?;
    if documents.is_empty() {
        return Err(Error::malformed(path, 1, expected, input::describe(text.as_bytes())));
    }
    Ok(documents)
}

/// A whole number, which some generations write in hexadecimal and in quotes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Number(pub u64);

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NumberVisitor)
    }
}

struct NumberVisitor;

impl Visitor<'_> for NumberVisitor {
    type Value = Number;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a whole number that is not negative")
    }

    fn visit_u64<E>(self, number: u64) -> Result<Number, E> {
        Ok(Number(number))
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Number, E> {
        let negative = |_| E::invalid_value(de::Unexpected::Signed(number), &self);
        u64::try_from(number).map(Number).map_err(negative)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Number, E> {
        let parsed = match text.trim().strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16),
            None => text.trim().parse(),
        };
        parsed.map(Number).map_err(|_| E::invalid_value(de::Unexpected::Str(text), &self))
    }
}
