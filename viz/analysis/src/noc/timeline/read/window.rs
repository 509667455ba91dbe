//! Walks a JSON document of any length through a window.
//!
//! serde_json is several times faster on a slice than on a reader, so each value is parsed from
//! the window, which moves on, or grows, when a value runs past its end.

use std::io::Read;
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::{Error, input};

const FIRST_SIZE: usize = if cfg!(test) { 64 } else { 1 << 20 };
const LARGEST_SIZE: usize = 128 << 20;
const EXPECTED: &str = "a tt-npe timeline";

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

pub(super) struct Window<'a> {
    path: &'a Path,
    stream: &'a mut dyn Read,
    buffer: Vec<u8>,
    /// What is not yet parsed lies between these.
    at: usize,
    filled: usize,
    ended: bool,
    first_line: u64,
    /// The key, and the index in its array, since a whole timeline may be one line.
    member: (String, Option<usize>),
}

impl<'a> Window<'a> {
    pub fn new(path: &'a Path, stream: &'a mut dyn Read) -> Self {
        let (buffer, member) = (vec![0; FIRST_SIZE], (String::new(), None));
        Self { path, stream, buffer, at: 0, filled: 0, ended: false, first_line: 1, member }
    }

    fn line(&self) -> u64 {
        self.first_line + memchr::memchr_iter(b'\n', &self.buffer[..self.at]).count() as u64
    }

    /// `found` is a clause that follows "but".
    pub fn fault(&self, found: &str) -> Stop {
        self.fault_below(0, found)
    }

    fn fault_below(&self, lines: u64, found: &str) -> Stop {
        let found = match &self.member {
            (key, _) if key.is_empty() => found.to_owned(),
            (key, None) => format!("in {key}, {found}"),
            (key, Some(index)) => format!("in {key}[{index}], {found}"),
        };
        Error::malformed(self.path, self.line() + lines, EXPECTED, found).into()
    }

    fn refill(&mut self) -> Result<(), Stop> {
        self.first_line = self.line();
        self.buffer.copy_within(self.at..self.filled, 0);
        (self.at, self.filled) = (0, self.filled - self.at);
        if self.filled >= LARGEST_SIZE {
            return Err(self.fault(&format!("one value is over {} MiB long", LARGEST_SIZE >> 20)));
        }
        // With room for several values, few are begun twice.
        self.buffer.resize(self.buffer.len().max(self.filled * 4).min(LARGEST_SIZE), 0);
        let room = &mut self.buffer[self.filled..];
        let fresh =
            input::fill(self.stream, room, &mut false).map_err(Error::reading(self.path))?;
        self.ended = fresh < room.len();
        self.filled += fresh;
        Ok(())
    }

    /// The next byte that is not white space.
    fn peek(&mut self) -> Result<u8, Stop> {
        loop {
            match self.buffer[..self.filled].get(self.at) {
                Some(b' ' | b'\t' | b'\r' | b'\n' | 0x1a) => self.at += 1,
                Some(&byte) => return Ok(byte),
                None if self.ended => return Err(Stop::CutOff),
                None => self.refill()?,
            }
        }
    }

    fn take(&mut self, byte: u8) -> Result<bool, Stop> {
        let found = self.peek()? == byte;
        self.at += usize::from(found);
        Ok(found)
    }

    fn expect(&mut self, byte: u8) -> Result<(), Stop> {
        if self.take(byte)? { Ok(()) } else { Err(self.unexpected()) }
    }

    fn unexpected(&self) -> Stop {
        self.fault(&input::describe(&self.buffer[self.at..self.filled]))
    }

    pub fn value<T: DeserializeOwned>(&mut self) -> Result<T, Stop> {
        self.peek()?;
        // A number that the window cuts in two can pass for whole, or look like a fault. So a fault
        // counts only if more text does not move it.
        let mut last_fault = None;
        loop {
            let text = &self.buffer[self.at..self.filled];
            let mut values = serde_json::Deserializer::from_slice(text).into_iter::<T>();
            match values.next() {
                Some(Ok(value)) if self.ended || values.byte_offset() < text.len() => {
                    self.at += values.byte_offset();
                    return Ok(value);
                }
                Some(Err(error)) if !error.is_eof() => {
                    let message = error.to_string();
                    if self.ended || last_fault.as_ref() == Some(&message) {
                        let cause = message.rsplit_once(" at line ").map_or(&*message, |cut| cut.0);
                        let cause = &cause[..cause.floor_char_boundary(300)];
                        let lines = error.line().saturating_sub(1) as u64;
                        return Err(
                            self.fault_below(lines, &format!("the JSON has a fault: {cause}"))
                        );
                    }
                    last_fault = Some(message);
                }
                _ if self.ended => return Err(Stop::CutOff),
                _ => {}
            }
            self.refill()?;
        }
    }

    /// Walks the one object that the text holds. `visit` must take the value of each key.
    pub fn members(
        &mut self,
        mut visit: impl FnMut(&mut Self, &str) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        if let Err(Stop::CutOff) = self.peek() {
            return Err(self.unexpected());
        }
        self.expect(b'{')?;
        let mut is_first = true;
        while !self.take(b'}')? {
            if !std::mem::take(&mut is_first) {
                self.expect(b',')?;
            }
            let key: String = self.value()?;
            self.member = (key.chars().take(60).collect(), None);
            self.expect(b':')?;
            visit(self, &key)?;
        }
        self.member = (String::new(), None);
        match self.peek() {
            Err(Stop::CutOff) => Ok(()),
            Err(failure) => Err(failure),
            Ok(_) => Err(self.fault("more text follows its end")),
        }
    }

    /// Walks an array, for which `null` may stand.
    pub fn elements<T: DeserializeOwned>(
        &mut self,
        mut visit: impl FnMut(&Self, T) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        if self.peek()? == b'n' {
            return self.value();
        }
        self.expect(b'[')?;
        let mut index = 0;
        while !self.take(b']')? {
            if index > 0 {
                self.expect(b',')?;
            }
            self.member.1 = Some(index);
            let element = self.value()?;
            visit(self, element)?;
            index += 1;
        }
        Ok(())
    }
}
