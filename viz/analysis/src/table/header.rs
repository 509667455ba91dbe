//! The line that names a table's columns.

use std::ops::Range;

use foldhash::HashMap;
use ttl_formats::ops_csv::OP_CODE;

use super::Cells;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TableKind {
    DeviceLog,
    Ops,
}

impl TableKind {
    pub fn expected(self) -> &'static str {
        match self {
            Self::DeviceLog => {
                "a device log, whose columns begin `PCIe slot, core_x, core_y, RISC processor type`"
            }
            Self::Ops => "an ops CSV, whose columns begin `OP CODE,OP TYPE,GLOBAL CALL COUNT`",
        }
    }

    /// The kind that is given by mistake for this one, and what to say then.
    pub(super) fn other(self) -> (Self, &'static str) {
        match self {
            Self::DeviceLog => (Self::Ops, "this is an ops CSV, which `ttl-trace ops` reads"),
            Self::Ops => (Self::DeviceLog, "this is a device log, which `ttl-trace zones` reads"),
        }
    }
}

/// Columns are found by name, whatever its case, spaces and punctuation.
#[derive(Clone, Debug)]
pub(crate) struct Header {
    pub separator: u8,
    /// The names go up to the last column that has one.
    pub names: Vec<String>,
    /// Where it stands in the file. Lines count from 1.
    pub line: u64,
    pub bytes: Range<usize>,
    pub(super) positions: HashMap<String, usize>,
}

fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_uppercase())
}

impl Header {
    /// Takes a line for a header, with the separator that occurs most in it.
    pub fn of(line: &[u8]) -> Self {
        let occurrences = |mark: &u8| line.iter().filter(|&byte| byte == mark).count();
        let separator = b"|\t;,".iter().copied().max_by_key(occurrences).unwrap_or(b',');
        let mut cells = Cells::new(separator);
        cells.split(line.trim_ascii_end());
        let mut names = Vec::from_iter((0..cells.len()).map(|at| cells.text(at).into_owned()));
        while names.pop_if(|name| name.is_empty()).is_some() {}
        let positions = names.iter().map(|name| letters(name).collect()).zip(0..).collect();
        Self { separator, names, line: 1, bytes: 0..line.len(), positions }
    }

    pub fn is_of(&self, kind: TableKind) -> bool {
        let of_logs = ["PCIe slot", "core_x", "core_y", "RISC processor type", "timer_id"];
        match kind {
            TableKind::DeviceLog => {
                of_logs.iter().filter_map(|name| self.position(name)).count() >= 2
            }
            TableKind::Ops => self.position(OP_CODE).is_some(),
        }
    }

    /// Refuses a name that stands twice, with a clause that follows "but".
    pub fn checked(self) -> Result<Self, String> {
        let is_repeated = |&(at, name): &(usize, &String)| {
            letters(name).next().is_some() && self.position(name) != Some(at)
        };
        match self.names.iter().enumerate().find(is_repeated) {
            Some((_, name)) => Err(format!("the column `{name}` stands twice; remove one")),
            None => Ok(self),
        }
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(&String::from_iter(letters(name))).copied()
    }

    /// The error is a clause that follows "but".
    pub fn require(&self, name: &str) -> Result<usize, String> {
        self.position(name).ok_or_else(|| format!("the column `{name}` is missing"))
    }

    /// Whether a cell repeats the name of its column, as in files that were joined with `cat`.
    pub fn is_name(&self, column: usize, cell: &str) -> bool {
        letters(cell).eq(letters(&self.names[column]))
    }
}
