//! The cells of one line, as tt-metal writes them or as a spreadsheet saves them.

use std::borrow::Cow;

pub(super) struct Cells {
    reader: csv_core::Reader,
    bytes: Vec<u8>,
    ends: Vec<usize>,
    count: usize,
}

impl Cells {
    pub fn new(delimiter: u8) -> Self {
        let reader = csv_core::ReaderBuilder::new()
            .delimiter(delimiter)
            .terminator(csv_core::Terminator::Any(b'\n'))
            .build();
        Self { reader, bytes: Vec::new(), ends: Vec::new(), count: 0 }
    }

    /// `line` has no line ending. An unclosed quote ends with the line, and harms no other.
    pub fn split(&mut self, line: &[u8]) {
        if self.bytes.len() < line.len() + 2 {
            self.bytes.resize(line.len() + 2, 0);
            self.ends.resize(line.len() + 2, 0);
        }
        self.reader.reset();
        let (_, _, written, ended) = self.reader.read_record(line, &mut self.bytes, &mut self.ends);
        let (bytes, ends) = (&mut self.bytes[written..], &mut self.ends[ended..]);
        self.count = ended + self.reader.read_record(&[], bytes, ends).3;
    }

    pub fn len(&self) -> usize {
        self.count
    }

    pub fn are_blank(&self) -> bool {
        (0..self.count).all(|column| self.get(column).is_empty())
    }

    /// Without padding; empty beyond the line's end.
    pub fn get(&self, column: usize) -> &[u8] {
        let cell = self.range(column, column + 1).trim_ascii();
        // Quotes after padding are not CSV's, so the reader left them.
        let unquoted = cell.strip_prefix(b"\"").and_then(|cell| cell.strip_suffix(b"\""));
        unquoted.map_or(cell, <[u8]>::trim_ascii)
    }

    pub fn text(&self, column: usize) -> Cow<'_, str> {
        trim(String::from_utf8_lossy(self.get(column)))
    }

    /// The cells from `column` on, run together.
    pub fn rest(&self, column: usize) -> &[u8] {
        self.range(column, self.count)
    }

    fn range(&self, first: usize, end: usize) -> &[u8] {
        if first >= self.count {
            return &[];
        }
        let start = first.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.bytes[start..self.ends[end - 1]]
    }
}

/// Also takes off no-break spaces.
fn trim(text: Cow<'_, str>) -> Cow<'_, str> {
    match text {
        Cow::Borrowed(text) => Cow::Borrowed(text.trim()),
        Cow::Owned(text) => Cow::Owned(text.trim().to_owned()),
    }
}

/// Reads a whole number, also as `175104.0` or with its thousands set apart.
pub(super) fn whole_number(cell: &str) -> Option<u64> {
    if let Ok(number) = cell.parse() {
        return Some(number);
    }
    // Scientific notation will do if it has kept every digit.
    if let Some((mantissa, exponent)) = cell.split_once(['E', 'e']) {
        let (first, decimals) = mantissa.split_once(['.', ',']).unwrap_or((mantissa, ""));
        let (digits, beyond) = decimals.split_at_checked(exponent.parse().ok()?)?;
        return format!("{first}{digits}")
            .parse()
            .ok()
            .filter(|_| beyond.bytes().all(|digit| digit == b'0'));
    }
    let zeros = [".0", ".00", ",0", ",00"].iter().find_map(|zeros| cell.strip_suffix(zeros));
    let mut groups = zeros.unwrap_or(cell).split([',', '.', ' ', '\'', '\u{a0}', '\u{202f}']);
    let first = groups.next()?.parse().ok()?;
    groups.try_fold(first, |number: u64, group| {
        let group: u64 = Some(group).filter(|group| group.len() == 3)?.parse().ok()?;
        number.checked_mul(1000)?.checked_add(group)
    })
}

/// Whether a spreadsheet has turned the cell into something like `1.09273E+10`.
pub(super) fn is_scientific(cell: &str) -> bool {
    cell.contains(['E', 'e']) && cell.replace(',', ".").parse::<f64>().is_ok()
}
