//! Writes CSV in which no text can become a spreadsheet's formula.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use crate::Result;

/// A cell that is safe to write.
#[derive(Clone, Debug, Default)]
pub(super) struct Cell(String);

/// What a spreadsheet takes for the start of a formula.
pub(super) const FORMULA_STARTS: [char; 4] = ['=', '+', '-', '@'];

impl Cell {
    /// An apostrophe marks as text what would otherwise be evaluated.
    pub fn text<'a>(text: impl Into<Option<&'a str>>) -> Self {
        let text = crate::text::printable(text.into().unwrap_or_default());
        match text.trim_start().starts_with(FORMULA_STARTS) {
            true => Self(format!("'{text}")),
            false => Self(text),
        }
    }

    pub fn number(number: Option<impl Display + Copy>) -> Self {
        Self(number.map(|number| number.to_string()).unwrap_or_default())
    }

    /// As Python spells it.
    pub fn flag(flag: Option<bool>) -> Self {
        Self::text(flag.map(|flag| if flag { "True" } else { "False" }))
    }
}

type Line = Vec<(std::borrow::Cow<'static, str>, Cell)>;

/// `line` gives the titles and cells of one item, and of `blank` for the header.
pub(super) fn write<T>(
    path: &Path,
    blank: &T,
    items: &[T],
    line: impl Fn(&T) -> Line,
) -> Result<()> {
    write_file(path, |file| write_to(file, blank, items, line))
}

pub(super) fn write_to<'a, T: 'a>(
    to: &mut dyn Write,
    blank: &T,
    items: impl IntoIterator<Item = &'a T>,
    line: impl Fn(&T) -> Line,
) -> io::Result<()> {
    let mut out = csv::Writer::from_writer(to);
    out.write_record(line(blank).iter().map(|(title, _)| title.as_bytes())).map_err(cause)?;
    for item in items {
        out.write_record(line(item).iter().map(|(_, cell)| &cell.0)).map_err(cause)?;
    }
    out.flush()
}

/// csv's own conversion would hide what kind of error it is, such as a closed pipe.
fn cause(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}

pub(super) fn write_file(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let written = ttl_formats::output::write_whole(path, |file| fill(file));
    written.map_err(crate::Error::writing(path))
}
