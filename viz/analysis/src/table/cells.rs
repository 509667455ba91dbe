//! The cells of one line, as tt-metal writes them or as a spreadsheet saves them.

use std::borrow::Cow;

use ttl_formats::sheet::FORMULA_STARTS;

pub(crate) struct Cells {
    reader: csv_core::Reader,
    bytes: Vec<u8>,
    ends: Vec<usize>,
    count: usize,
}

impl Cells {
    pub fn new(separator: u8) -> Self {
        let reader = csv_core::ReaderBuilder::new()
            .delimiter(separator)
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
        (0..self.count).all(|column| self.text(column).is_empty())
    }

    /// A cell beyond the line's end is empty.
    pub fn text(&self, column: usize) -> Cow<'_, str> {
        text(self.range(column, column + 1))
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

/// A cell without its padding, and without the apostrophe that keeps it from being a formula.
pub(crate) fn text(cell: &[u8]) -> Cow<'_, str> {
    fn bare(text: &str) -> &str {
        let text = text.trim();
        // Quotes after padding are not CSV's, so the reader left them.
        let text = text.strip_prefix('"').and_then(|t| t.strip_suffix('"')).map_or(text, str::trim);
        text.strip_prefix('\'').filter(|rest| rest.starts_with(FORMULA_STARTS)).unwrap_or(text)
    }
    // This check is several times as fast as the one within `from_utf8_lossy`.
    match str::from_utf8(cell) {
        Ok(text) => Cow::Borrowed(bare(text)),
        Err(_) => Cow::Owned(bare(&String::from_utf8_lossy(cell)).to_owned()),
    }
}

pub(crate) fn flag(cell: &str) -> Option<bool> {
    let is_any = |words: [&str; 3]| words.iter().any(|word| word.eq_ignore_ascii_case(cell));
    is_any(["true", "1", "yes"]).then_some(true).or(is_any(["false", "0", "no"]).then_some(false))
}
