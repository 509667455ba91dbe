//! Finds the header of an ops CSV, and each column by its name.

use std::path::Path;

use foldhash::HashMap;

use super::columns as c;
use crate::{Error, input};

/// How far down the header may stand, below titles and blank rows.
const SEARCHED_LINES: usize = 50;
const EXPECTED: &str = "an ops CSV, whose columns begin `OP CODE,OP TYPE,GLOBAL CALL COUNT`";

/// A column's name without case, spaces and punctuation.
pub(super) fn key(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_uppercase()).collect()
}

#[derive(Debug)]
pub(super) struct Header {
    pub delimiter: u8,
    /// The lines and bytes above it.
    pub lines_above: u64,
    pub bytes_above: usize,
    /// Whether a carriage return ends it.
    pub has_return: bool,
    /// Up to the last that has a name.
    pub names: Vec<String>,
    positions: HashMap<String, usize>,
}

impl Header {
    /// Looks in the first bytes of a file.
    pub fn find(start: &[u8], path: &Path) -> Result<Self, Error> {
        let mut bytes_above = 0;
        let mut lines_above = 0;
        for line in start.split_inclusive(|byte| b"\r\n".contains(byte)).take(2 * SEARCHED_LINES) {
            let occurrences = |mark: &u8| line.iter().filter(|&byte| byte == mark).count();
            let delimiter = b"|\t;,".iter().copied().max_by_key(occurrences).unwrap_or(b',');
            let names = names(line, delimiter);
            if names.iter().any(|name| key(name) == key(c::OP_CODE)) {
                let positions = HashMap::default();
                let has_return = line.ends_with(b"\r");
                return Self { delimiter, lines_above, bytes_above, has_return, names, positions }
                    .indexed()
                    .map_err(|found| Error::malformed(path, lines_above + 1, EXPECTED, found));
            }
            bytes_above += line.len();
            lines_above += u64::from(line.ends_with(b"\n"));
        }
        let found = match memchr::memmem::find(start, b"RISC processor type") {
            Some(_) => "this is a device log, which `ttl-trace zones` reads".to_owned(),
            None if start.starts_with(b"SQLite") => {
                "this is a database, which `ttl-trace memory` reads".to_owned()
            }
            None => input::describe(start),
        };
        Err(Error::malformed(path, 1, EXPECTED, found))
    }

    /// An error is a clause that follows "but".
    fn indexed(mut self) -> Result<Self, String> {
        for (position, name) in self.names.iter().enumerate() {
            let key = key(name);
            if !key.is_empty() && self.positions.insert(key, position).is_some() {
                return Err(format!("the column `{name}` stands twice; remove one"));
            }
        }
        if self.position("Op-to-Op Gap").is_some() {
            return Err("this is a report made from one; pass the ops_perf_results file".into());
        }
        match self.position(c::KERNEL_TIME) {
            Some(_) => Ok(self),
            None => Err(format!(
                "the column `{}` is missing; record with `python -m tracy -r` on a device",
                c::KERNEL_TIME
            )),
        }
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(&key(name)).copied()
    }
}

fn names(line: &[u8], delimiter: u8) -> Vec<String> {
    let mut reader =
        csv::ReaderBuilder::new().has_headers(false).delimiter(delimiter).from_reader(line);
    let record = reader.byte_records().next().and_then(Result::ok).unwrap_or_default();
    let mut names =
        Vec::from_iter(record.iter().map(|name| String::from_utf8_lossy(name).trim().to_owned()));
    while names.pop_if(|name| name.is_empty()).is_some() {}
    names
}
