//! Reads the tables that tt-metal writes, also after a spreadsheet or pandas has saved them.
//!
//! A [`Table`] finds its [`Header`] and separator, and then streams its rows. [`text`] cleans a
//! cell, and [`Spelling`] reads the numbers. The readers of the device log and of the ops CSV add
//! only what their columns mean.

mod cells;
mod header;
mod spelling;

use std::io::{self, Cursor, Read};
use std::path::Path;

pub(crate) use self::cells::{Cells, flag, text};
pub(crate) use self::header::{Header, TableKind};
pub(crate) use self::spelling::{BadNumber, Spelling, percentage};
use crate::input::{self, Progress, Stream};
use crate::{Error, Result};

/// This holds any header: one with a thousand tensors takes 150 KiB.
const START_BYTES: usize = 256 << 10;
/// The header may stand this far down, below titles and blank rows.
const SEARCHED_LINES: usize = 50;

/// The text of a table, in which every line ends in a line feed. A read fills its whole buffer
/// unless the text ends.
pub(crate) struct Table {
    start: Cursor<Vec<u8>>,
    rest: Stream,
    /// The file's lines end in a bare carriage return.
    pub old_mac: bool,
    /// The file is compressed, and stops before its end.
    pub cut: bool,
}

impl Table {
    pub fn open(path: &Path, progress: &Progress) -> Result<Self> {
        let mut table = Self::part(input::open(path, progress)?, false);
        let mut start = vec![0; START_BYTES];
        let length = table.read(&mut start).map_err(Error::reading(path))?;
        start.truncate(length);
        let first_line = start.split(|&byte| byte == b'\n').next().unwrap_or_default();
        table.old_mac = first_line.trim_ascii_end().contains(&b'\r');
        table.mend_line_ends(&mut start);
        Ok(Self { start: Cursor::new(start), ..table })
    }

    /// Some whole lines of a table whose header has been read before.
    pub fn part(lines: Stream, old_mac: bool) -> Self {
        Self { start: Cursor::default(), rest: lines, old_mac, cut: false }
    }

    /// The first bytes, which hold the header and some rows.
    pub fn start(&self) -> &[u8] {
        self.start.get_ref()
    }

    /// Makes reading begin at this byte of the start.
    pub fn starting_at(mut self, byte: usize) -> Self {
        self.start.set_position(byte as u64);
        self
    }

    /// If there is no header, the error describes what follows the lines that `may_precede` one.
    pub fn header(
        &self,
        wanted: TableKind,
        path: &Path,
        may_precede: impl Fn(&[u8]) -> bool,
    ) -> Result<Header> {
        let fault = |line, found| Error::malformed(path, line, wanted.expected(), found);
        let (other, mistake) = wanted.other();
        let (mut start, mut unexplained) = (0, (1, 0));
        let lines = self.start().split_inclusive(|&byte| byte == b'\n');
        for (text, line) in lines.take(SEARCHED_LINES).zip(1..) {
            let bytes = start..start + text.len();
            start = bytes.end;
            let header = Header { line, bytes, ..Header::of(text) };
            if header.is_of(wanted) {
                return header.checked().map_err(|found| fault(line, found));
            } else if header.is_of(other) {
                return Err(fault(line, mistake.to_owned()));
            } else if may_precede(text) {
                unexplained = (line + 1, start);
            }
        }
        let (line, rest) = (unexplained.0, &self.start()[unexplained.1..]);
        let found = if rest.starts_with(b"SQLite") {
            "this is a database, which `ttl-trace memory` reads".to_owned()
        } else if line > 1 && rest.trim_ascii().is_empty() {
            "the file ends there".to_owned()
        } else {
            input::describe(rest)
        };
        Err(fault(line, found))
    }

    fn mend_line_ends(&self, text: &mut [u8]) {
        if self.old_mac {
            text.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        }
    }
}

impl Read for Table {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let kept = self.start.read(buffer)?;
        let length = kept + input::fill(&mut self.rest, &mut buffer[kept..], &mut self.cut)?;
        self.mend_line_ends(&mut buffer[kept..length]);
        Ok(length)
    }
}
