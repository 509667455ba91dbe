//! Writes CSV in which no text can become a spreadsheet's formula.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use crate::{Error, Result, output};

/// A cell that is safe to write.
#[derive(Clone, Debug, Default)]
pub struct Cell(String);

/// What a spreadsheet takes for the start of a formula.
pub const FORMULA_STARTS: [char; 4] = ['=', '+', '-', '@'];

impl Cell {
    /// An apostrophe marks as text what would otherwise be evaluated.
    pub fn text<'a>(text: impl Into<Option<&'a str>>) -> Self {
        let text = text.into().unwrap_or_default().replace(char::is_control, " ");
        match text.trim_start().starts_with(FORMULA_STARTS) {
            true => Self(format!("'{text}")),
            false => Self(text),
        }
    }

    pub fn number(number: Option<impl Display + Copy>) -> Self {
        Self(number.map(|number| number.to_string()).unwrap_or_default())
    }

    /// Spells the flag as Python does.
    pub fn flag(flag: Option<bool>) -> Self {
        Self::text(flag.map(|flag| if flag { "True" } else { "False" }))
    }
}

pub fn write(
    to: &mut dyn Write,
    titles: &[impl AsRef<[u8]>],
    lines: impl IntoIterator<Item = Vec<Cell>>,
) -> io::Result<()> {
    let mut out = csv::Writer::from_writer(to);
    out.write_record(titles).map_err(cause)?;
    for line in lines {
        out.write_record(line.iter().map(|cell| &cell.0)).map_err(cause)?;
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

pub fn write_file(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let written = output::write_whole(path, |file| fill(file));
    written.map_err(Error::writing(path))
}
