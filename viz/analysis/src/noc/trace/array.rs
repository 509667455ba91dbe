//! Walks a JSON array of any length through a small window.
//!
//! serde_json is several times faster on a string than on a reader, so each element is parsed
//! from the window, which moves on when an element runs past its end.

use std::path::Path;

use ttl_formats::json_cause;

use super::flat_object;
use super::object::Object;
use crate::input::{self, Stream};
use crate::{Error, Result};

/// Also the longest that one record may be.
const WINDOW: usize = 256 << 10;
const EXPECTED: &str = "a NoC trace (a JSON array of events)";

/// Returns the line at which the file stops, if that is before the array's end.
///
/// `visit` fails with a clause that says what an object lacks.
pub(super) fn read(
    path: &Path,
    mut stream: Stream,
    mut visit: impl FnMut(&Object<'_>) -> Result<(), String>,
) -> Result<Option<u64>> {
    let mut window = vec![0; WINDOW];
    let (mut kept, mut first_line) = (0, 1);
    let (mut opened, mut closed, mut cut) = (false, false, false);
    loop {
        let fresh = input::fill(&mut stream, &mut window[kept..], &mut cut)
            .map_err(Error::reading(path))?;
        let filled = kept + fresh;
        let text = valid_text(&mut window[..filled]);
        let line_at = |offset: usize| {
            first_line + memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count() as u64
        };
        let mut at = 0;
        while let Some(&byte) = text.as_bytes().get(at) {
            match byte {
                b' ' | b'\t' | b'\r' | b'\n' | 0x1a => at += 1,
                b'[' if !opened => (opened, at) = (true, at + 1),
                b',' if opened && !closed => at += 1,
                b']' if opened && !closed => (closed, at) = (true, at + 1),
                b'{' if opened && !closed => {
                    let (object, length) = match read_object(&text[at..]) {
                        Ok(found) => found,
                        Err(error) if error.is_eof() => break,
                        Err(error) => {
                            let line = line_at(at) + (error.line() as u64).saturating_sub(1);
                            return Err(Error::malformed(path, line, EXPECTED, json_cause(&error)));
                        }
                    };
                    visit(&object).map_err(|found| {
                        Error::malformed(path, line_at(at), "a NoC event or a zone", found)
                    })?;
                    at += length;
                }
                _ => {
                    let found = input::describe(&text.as_bytes()[at..]);
                    let expected = if closed { "the end of the trace" } else { EXPECTED };
                    return Err(Error::malformed(path, line_at(at), expected, found));
                }
            }
        }
        first_line = line_at(at);
        if filled < WINDOW {
            if !opened {
                return Err(Error::malformed(path, 1, EXPECTED, input::describe(b"")));
            }
            return Ok((!closed).then_some(first_line));
        }
        if at == 0 {
            let found = format!("one record is longer than {} KiB", WINDOW >> 10);
            return Err(Error::malformed(path, first_line, EXPECTED, found));
        }
        window.copy_within(at..filled, 0);
        kept = filled - at;
    }
}

/// The object that `text` begins with, and its length.
#[inline]
fn read_object(text: &str) -> serde_json::Result<(Object<'_>, usize)> {
    if let Some(found) = flat_object::read(text) {
        return Ok(found);
    }
    let mut objects = serde_json::Deserializer::from_str(text).into_iter();
    let object = objects.next().unwrap_or_else(|| serde_json::from_str(""))?;
    Ok((object, objects.byte_offset()))
}

/// `bytes` up to a character that its end cuts in two, with `?` for bytes that are not UTF-8.
fn valid_text(bytes: &mut [u8]) -> &str {
    let mut valid = 0;
    if bytes.is_ascii() {
        valid = bytes.len();
    }
    while valid < bytes.len() {
        match std::str::from_utf8(&bytes[valid..]) {
            Ok(_) => valid = bytes.len(),
            Err(error) => {
                valid += error.valid_up_to();
                if error.error_len().is_none() {
                    break;
                }
                bytes[valid] = b'?';
            }
        }
    }
    std::str::from_utf8(&bytes[..valid]).unwrap_or_default()
}
