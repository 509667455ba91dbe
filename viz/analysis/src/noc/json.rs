//! Walks a JSON document of any length through a window.
//!
//! serde_json is several times faster on a string than on a reader, so each value is parsed from
//! the window, which moves on, or grows, when a value runs past its end.

use std::io::Read;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Deserializer, Value};
use ttl_chip::Bytes;

use crate::{Error, input, text};

const FIRST_SIZE: usize = if cfg!(test) { 64 } else { 256 << 10 };
/// A tree takes many times the room of its text, so no longer value is made into one.
const LONGEST_TREE: usize = 8 << 20;

/// A kind of document.
pub(super) struct Document {
    /// What an error says was expected.
    pub name: &'static str,
    /// The most bytes that one record may have.
    pub longest_record: usize,
}

pub(super) enum Stop {
    /// The text ends before the document does.
    CutOff,
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// Why a text does not begin with the value that is wanted.
pub(super) enum Unparsed {
    TooShort,
    /// `found` is a clause that follows "but".
    Fault {
        lines_below: u64,
        found: String,
    },
}

pub(super) struct Window<'a> {
    path: &'a Path,
    document: &'a Document,
    stream: &'a mut dyn Read,
    bytes: Vec<u8>,
    decoder: encoding_rs::Decoder,
    text: String,
    /// Where parsing goes on.
    at: usize,
    /// Where the text ends, but for a number at its end, which the window may have cut in two.
    sure: usize,
    ended: bool,
    first_line: u64,
    /// The key, and the index in its array, since a whole document may be one line.
    member: (String, Option<usize>),
}

impl Document {
    /// Reads a document that is small enough to be one value.
    pub fn read<T: DeserializeOwned>(
        &self,
        path: &Path,
        stream: &mut dyn Read,
    ) -> crate::Result<T> {
        let mut window = Window::new(path, self, stream);
        window.whole(Window::value).map_err(|stop| match stop {
            Stop::CutOff => Error::malformed(path, window.line(), self.name, "it is cut off"),
            Stop::Failed(error) => error,
        })
    }
}

impl<'a> Window<'a> {
    pub fn new(path: &'a Path, document: &'a Document, stream: &'a mut dyn Read) -> Self {
        Self {
            path,
            document,
            stream,
            bytes: Vec::new(),
            decoder: encoding_rs::UTF_8.new_decoder(),
            text: String::new(),
            at: 0,
            sure: 0,
            ended: false,
            first_line: 1,
            member: (String::new(), None),
        }
    }

    pub fn line(&self) -> u64 {
        let passed = &self.text.as_bytes()[..self.at];
        self.first_line + memchr::memchr_iter(b'\n', passed).count() as u64
    }

    /// `found` is a clause that follows "but".
    pub fn fault(&self, found: &str) -> Stop {
        self.fault_below(0, found)
    }

    fn fault_below(&self, lines: u64, found: &str) -> Stop {
        let found = match (&*self.member.0, self.member.1) {
            ("", None) => found.to_owned(),
            ("", Some(index)) => format!("in record {}, {found}", index + 1),
            (key, None) => format!("in {key}, {found}"),
            (key, Some(index)) => format!("in {key}[{index}], {found}"),
        };
        Error::malformed(self.path, self.line() + lines, self.document.name, found).into()
    }

    fn refill(&mut self) -> Result<(), Stop> {
        self.first_line = self.line();
        self.text.drain(..std::mem::take(&mut self.at));
        let (kept, longest) = (self.text.len(), self.document.longest_record);
        if kept >= longest {
            let longest = text::bytes(Bytes(longest as u64)).replace(".0", "");
            return Err(self.fault(&format!("one record is longer than {longest}")));
        }
        // With room for several values, few are begun twice.
        self.bytes.resize((3 * kept).max(FIRST_SIZE).min(longest - kept), 0);
        let fresh = input::fill(self.stream, &mut self.bytes, &mut false)
            .map_err(Error::reading(self.path))?;
        self.ended = fresh < self.bytes.len();
        self.text.reserve(self.decoder.max_utf8_buffer_length(fresh).unwrap_or_default());
        let _ = self.decoder.decode_to_string(&self.bytes[..fresh], &mut self.text, self.ended);
        self.sure = self
            .text
            .trim_end_matches(|c| matches!(c, '0'..='9' | '-' | '+' | '.' | 'e' | 'E'))
            .len();
        Ok(())
    }

    /// The next byte that is not white space.
    #[inline]
    fn peek(&mut self) -> Result<u8, Stop> {
        loop {
            match self.text.as_bytes().get(self.at) {
                Some(b' ' | b'\t' | b'\r' | b'\n' | 0x1a) => self.at += 1,
                Some(&byte) => return Ok(byte),
                None if self.ended => return Err(Stop::CutOff),
                None => self.refill()?,
            }
        }
    }

    #[inline]
    fn take(&mut self, byte: u8) -> Result<bool, Stop> {
        let found = self.peek()? == byte;
        self.at += usize::from(found);
        Ok(found)
    }

    /// Fails unless `byte` comes next, and leaves it there.
    pub fn expect(&mut self, byte: u8) -> Result<(), Stop> {
        if self.peek()? == byte { Ok(()) } else { Err(self.unexpected()) }
    }

    fn pass(&mut self, byte: u8) -> Result<(), Stop> {
        self.expect(byte).map(|()| self.at += 1)
    }

    fn unexpected(&self) -> Stop {
        self.fault(&input::describe(&self.text.as_bytes()[self.at..]))
    }

    pub fn value<T: DeserializeOwned>(&mut self) -> Result<T, Stop> {
        self.value_with(|text| parse(text))
    }

    /// Takes a value with `parse`, which gets the text from there on and says how much it used.
    #[inline]
    pub fn value_with<T>(
        &mut self,
        mut parse: impl FnMut(&str) -> Result<(T, usize), Unparsed>,
    ) -> Result<T, Stop> {
        self.peek()?;
        loop {
            match parse(&self.text[self.at..self.sure.max(self.at)]) {
                Ok((value, length)) => {
                    self.at += length;
                    return Ok(value);
                }
                Err(Unparsed::Fault { lines_below, found }) => {
                    return Err(self.fault_below(lines_below, &found));
                }
                Err(Unparsed::TooShort) if self.ended => return Err(Stop::CutOff),
                Err(Unparsed::TooShort) => self.refill()?,
            }
        }
    }

    /// Takes the one value that the text holds, with `walk`.
    pub fn whole<T>(&mut self, walk: impl FnOnce(&mut Self) -> Result<T, Stop>) -> Result<T, Stop> {
        match self.peek() {
            Err(Stop::CutOff) => return Err(self.unexpected()),
            first => first?,
        };
        let value = walk(self)?;
        self.member = (String::new(), None);
        match self.peek() {
            Err(Stop::CutOff) => Ok(value),
            Err(failure) => Err(failure),
            Ok(_) => Err(self.fault("more text follows its end")),
        }
    }

    /// Walks an object. `visit` must take the value of each key.
    pub fn members(
        &mut self,
        mut visit: impl FnMut(&mut Self, &str) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        self.pass(b'{')?;
        while !self.take(b'}')? {
            let key: String = self.value()?;
            self.member = (key.chars().take(60).collect(), None);
            self.pass(b':')?;
            visit(self, &key)?;
            self.take(b',')?;
        }
        Ok(())
    }

    /// Walks an array, for which `null` may stand after a key. `visit` must take each element.
    pub fn elements(
        &mut self,
        mut visit: impl FnMut(&mut Self) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        if self.peek()? == b'n' && !self.member.0.is_empty() {
            return self.value();
        }
        self.pass(b'[')?;
        while !self.take(b']')? {
            if !self.take(b',')? {
                self.member.1 = Some(self.member.1.map_or(0, |index| index + 1));
                visit(self)?;
            }
        }
        Ok(())
    }
}

/// The value that `text` begins with, and its length.
///
/// One that does not fit `T` is read again as a tree. That takes what scripts and data frames make
/// of a file, `3.0` for 3 and `null` for an absent key, and it finds the key of any other fault.
pub(super) fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<(T, usize), Unparsed> {
    let error = match first_value(text) {
        Err(error) if !error.is_eof() => error,
        found => return found.map_err(|_| Unparsed::TooShort),
    };
    let fault = |error: &serde_json::Error, key: &str, cause| Unparsed::Fault {
        lines_below: error.line().saturating_sub(1) as u64,
        found: describe(key, cause),
    };
    match first_value(&text[..text.floor_char_boundary(LONGEST_TREE)]) {
        Ok((mut tree, length)) => {
            tidy(&mut tree);
            let value = serde_path_to_error::deserialize::<Value, T>(tree);
            let value = value
                .map_err(|bad| fault(&error, &bad.path().to_string(), bad.inner().to_string()))?;
            Ok((value, length))
        }
        Err(syntax) if !syntax.is_eof() => Err(fault(&syntax, ".", syntax.to_string())),
        Err(_) if text.len() < LONGEST_TREE => Err(Unparsed::TooShort),
        Err(_) => Err(fault(&error, ".", error.to_string())),
    }
}

fn first_value<'a, T: Deserialize<'a>>(text: &'a str) -> serde_json::Result<(T, usize)> {
    let mut values = Deserializer::from_str(text).into_iter();
    let value = values.next().unwrap_or_else(|| serde_json::from_str(""))?;
    Ok((value, values.byte_offset()))
}

fn tidy(tree: &mut Value) {
    /// Above this, a float may have lost digits.
    const EXACT: f64 = (1u64 << 53) as f64;
    match tree {
        Value::Array(elements) => elements.iter_mut().for_each(tidy),
        Value::Object(members) => {
            members.retain(|_, value| !value.is_null());
            members.values_mut().for_each(tidy);
        }
        _ => {
            if let Some(whole) = tree.as_f64().filter(|n| n.fract() == 0.0 && n.abs() < EXACT) {
                *tree = (whole as i64).into();
            }
        }
    }
}

/// serde's `cause` without its position, and without the names of Rust's types.
fn describe(key: &str, cause: String) -> String {
    let cause = cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause);
    let cause = match cause.rsplit_once(", expected ") {
        Some((found, "i32" | "i64")) => format!("{found}, expected a whole number"),
        Some((found, "f32" | "f64")) => format!("{found}, expected a number"),
        Some((found, wanted @ ("u16" | "u32" | "u64"))) => {
            format!("{found}, expected a whole number from 0 to below 2^{}", &wanted[1..])
        }
        _ => cause.to_owned(),
    };
    let place = if key == "." { String::new() } else { format!(" at `{}`", text::clip(key, 100)) };
    format!("the JSON has a fault{place}: {}", text::clip(&cause, 300))
}
