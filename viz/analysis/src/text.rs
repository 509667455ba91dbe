//! What the text reports share: numbers, tables and paragraphs for a terminal of 100 columns.
//!
//! Reports always write their colours; the command takes them out where they are not wanted.

use std::fmt::{self, Write};
use std::sync::LazyLock;

use anstyle::{AnsiColor, Style};
use textwrap::core::display_width;
use textwrap::{WordSeparator, WordSplitter, WrapAlgorithm};
use ttl_chip::{Bytes, Cycles};

pub const WIDTH: usize = 100;
pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::BrightRed.on_default();
pub const YELLOW: Style = AnsiColor::BrightYellow.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
/// Stands for a figure that is not known.
pub const UNKNOWN: &str = "-";

/// `1234567` as `1,234,567`.
pub fn thousands(number: u64) -> String {
    let digits = number.to_string();
    let mut text = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

pub fn cycles(cycles: impl Into<Option<Cycles>>) -> String {
    count(cycles.into().map(|cycles| cycles.0))
}

pub fn count(count: impl Into<Option<u64>>) -> String {
    count.into().map_or_else(|| UNKNOWN.to_owned(), thousands)
}

/// Marks `figure` as a lower bound unless it is `complete`.
pub fn at_least(figure: String, complete: bool) -> String {
    if complete || figure == UNKNOWN { figure } else { format!(">={figure}") }
}

/// `3 nodes`, `1 node`.
pub fn plural(count: u64, noun: &str) -> String {
    let ending = match count {
        1 => "",
        _ if noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", thousands(count))
}

/// The units are powers of 1,024.
pub fn bytes(bytes: Bytes) -> String {
    let units = [(30, "GiB"), (20, "MiB"), (10, "KiB")];
    match units.into_iter().find(|(shift, _)| bytes.0 >> shift > 0) {
        Some((shift, unit)) => format!("{:.1} {unit}", bytes.0 as f64 / f64::from(1 << shift)),
        None => format!("{} B", bytes.0),
    }
}

/// `12,345 cycles (12.3 us)`, or only the cycles if the clock is unknown.
pub fn duration(time: Cycles, clock_mhz: Option<u32>) -> String {
    let cycles = format!("{} cycles", thousands(time.0));
    match clock_mhz.map(|clock| time.0 as f64 / f64::from(clock)) {
        Some(us) if us >= 1e6 => format!("{cycles} ({:.2} s)", us / 1e6),
        Some(us) if us >= 1e3 => format!("{cycles} ({:.2} ms)", us / 1e3),
        Some(us) => format!("{cycles} ({us:.1} us)"),
        None => cycles,
    }
}

/// `part` in percent of `whole`. A share of nothing is unknown.
pub fn percent(part: Cycles, whole: Cycles) -> Option<f64> {
    (whole.0 > 0).then(|| 100.0 * part.0 as f64 / whole.0 as f64)
}

/// A percentage with a fixed number of decimals.
pub fn percentage(percent: Option<f64>, decimals: usize) -> String {
    percent.map_or_else(|| UNKNOWN.to_owned(), |percent| format!("{percent:.decimals$}%"))
}

/// A percentage, with as many digits as are worth reading.
pub fn share(percent: f64) -> String {
    match percent {
        0.0 => "0%".to_owned(),
        ..0.1 => "<0.1%".to_owned(),
        ..10.0 => format!("{percent:.1}%"),
        _ => format!("{percent:.0}%"),
    }
}

/// `a, b and c`, with those beyond `most` only counted.
pub fn list<T: fmt::Display>(items: &[T], most: usize) -> String {
    let mut words: Vec<String> = items.iter().take(most).map(T::to_string).collect();
    if items.len() > most {
        words.push(format!("{} more", items.len() - most));
    }
    match words.split_last() {
        Some((last, others @ [_, ..])) => format!("{} and {last}", others.join(", ")),
        _ => words.concat(),
    }
}

/// Whether a terminal would obey `c` and not show it. Some marks reverse the rest of a line.
fn is_command(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text from a file as one line that is safe for a terminal.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if is_command(c) { ' ' } else { c }).collect()
}

/// Whole lines made safe for a terminal. Only line ends and this module's styles pass.
pub fn printable_lines(text: &str) -> String {
    static CODES: LazyLock<Vec<String>> = LazyLock::new(|| {
        let styles = [BOLD, DIM, RED, YELLOW, GREEN].map(|style| style.to_string());
        [&["\n".to_owned(), format!("{BOLD:#}")], &styles[..]].concat()
    });
    let is_ours = |at: usize| CODES.iter().any(|code| text[at..].starts_with(code));
    text.char_indices().map(|(at, c)| if is_command(c) && !is_ours(at) { ' ' } else { c }).collect()
}

/// The columns of a terminal that `text` fills. A wide character takes two.
pub fn width(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { display_width(&printable(text)) }
}

/// `text` as one line of at most `most` columns, which ends in `...` if it was cut.
pub fn clip(text: &str, most: usize) -> String {
    let mut text = printable(text);
    if width(&text) > most {
        let word = textwrap::core::Word::from(&text);
        let kept = word.break_apart(most.saturating_sub(3)).next().map_or("", |part| part.word);
        text = format!("{kept}...");
    }
    text.trim_end().to_owned()
}

/// Breaks `text` into lines of at most `columns`, at spaces where there are any.
pub fn wrap(text: &str, columns: usize) -> Vec<String> {
    let options = textwrap::Options::new(columns.max(1))
        .wrap_algorithm(WrapAlgorithm::FirstFit)
        .word_separator(WordSeparator::AsciiSpace)
        .word_splitter(WordSplitter::NoHyphenation);
    textwrap::wrap(&printable(text), options).into_iter().map(String::from).collect()
}

/// Writes `text` after `label`, with later lines indented to match.
pub fn paragraph(out: &mut impl Write, label: &str, text: &str, style: Style) -> fmt::Result {
    let mut label = printable(label);
    for line in wrap(text, WIDTH.saturating_sub(width(&label))) {
        writeln!(out, "{label}{style}{line}{style:#}")?;
        label = " ".repeat(width(&label));
    }
    Ok(())
}

/// A title between two rules.
pub fn heading(out: &mut impl Write, title: &str) -> fmt::Result {
    writeln!(out, "{}", "=".repeat(WIDTH))?;
    paragraph(out, "", title, BOLD)?;
    writeln!(out, "{}", "=".repeat(WIDTH))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Align {
    Left,
    Right,
    /// The cell stands to the left, and is wrapped if the table would otherwise be too wide.
    Wrap,
}

/// Columns as wide as their contents, under a header and a rule.
#[derive(Debug)]
pub struct Table {
    columns: Vec<(&'static str, Align)>,
    rows: Vec<(Style, Vec<String>)>,
    indent: usize,
}

impl Table {
    const NARROWEST_WRAPPED: usize = 12;

    pub fn new(columns: impl IntoIterator<Item = (&'static str, Align)>) -> Self {
        Self { columns: columns.into_iter().collect(), rows: Vec::new(), indent: 0 }
    }

    pub fn indented(self, indent: usize) -> Self {
        Self { indent, ..self }
    }

    /// Cells left out at the end are blank.
    pub fn row(&mut self, style: Style, cells: impl IntoIterator<Item = String>) {
        let cells = cells.into_iter().chain(std::iter::repeat(String::new()));
        self.rows.push((style, cells.take(self.columns.len()).collect()));
    }

    /// Takes out the columns that no row fills.
    pub fn without_blank_columns(mut self) -> Self {
        for column in (0..self.columns.len()).rev() {
            if self.rows.iter().all(|(_, cells)| cells[column].is_empty()) {
                self.columns.remove(column);
                self.rows.iter_mut().for_each(|(_, cells)| drop(cells.remove(column)));
            }
        }
        self
    }

    /// The width of each column, and of the gap between them.
    fn layout(&self) -> (Vec<usize>, usize) {
        let widest = |(column, (title, _)): (usize, &(&str, Align))| {
            let cells = self.rows.iter().map(|(_, cells)| width(&cells[column]));
            cells.fold(title.len(), usize::max)
        };
        let mut widths: Vec<usize> = self.columns.iter().enumerate().map(widest).collect();
        let gaps = widths.len().saturating_sub(1);
        let needed = self.indent + widths.iter().sum::<usize>();
        let gap = if needed + 2 * gaps <= WIDTH { 2 } else { 1 };
        for _ in WIDTH..needed + gap * gaps {
            let wrapped = widths.iter_mut().zip(&self.columns).filter(|(_, c)| c.1 == Align::Wrap);
            match wrapped.map(|(width, _)| width).max() {
                Some(width) if *width > Self::NARROWEST_WRAPPED => *width -= 1,
                _ => break,
            }
        }
        (widths, gap)
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (widths, gap) = self.layout();
        let titles = (PLAIN, self.columns.iter().map(|(title, _)| title.to_string()).collect());
        let rule = (PLAIN, widths.iter().map(|&width| "-".repeat(width)).collect());
        for (style, cells) in [&titles, &rule].into_iter().chain(&self.rows) {
            let cells: Vec<Vec<String>> = cells
                .iter()
                .zip(&widths)
                .map(|(cell, &width)| wrap_indented(cell, width))
                .collect();
            for depth in 0..cells.iter().map(Vec::len).max().unwrap_or(0) {
                let mut line = " ".repeat(self.indent);
                for ((cell, &room), (_, align)) in cells.iter().zip(&widths).zip(&self.columns) {
                    let part = cell.get(depth).map_or("", String::as_str);
                    let spare = room.saturating_sub(width(part));
                    let before = if *align == Align::Right { spare } else { 0 };
                    write!(
                        line,
                        "{:before$}{part}{:after$}",
                        "",
                        "",
                        after = spare - before + gap
                    )?;
                }
                writeln!(f, "{style}{}{style:#}", line.trim_end())?;
            }
        }
        Ok(())
    }
}

/// Wraps a cell such that later lines stand a little deeper than the first.
fn wrap_indented(cell: &str, columns: usize) -> Vec<String> {
    let cell = printable(cell);
    let (cell, body) = (cell.trim_end(), cell.trim_matches(' '));
    if width(cell) <= columns {
        return vec![cell.to_owned()];
    }
    let depth = cell.bytes().take_while(|&byte| byte == b' ').count();
    let first = wrap(body, columns.saturating_sub(depth)).swap_remove(0);
    let indent = (depth + 3).min(columns / 3);
    let later = wrap(body[first.len()..].trim_start(), columns - indent);
    let later = later.iter().map(|line| format!("{:indent$}{line}", ""));
    [format!("{:depth$}{first}", "")].into_iter().chain(later).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_well() {
        assert_eq!([0, 999, 1000, 1234567].map(thousands), ["0", "999", "1,000", "1,234,567"]);
        assert_eq!([32, 2048, 3 << 19].map(|n| bytes(Bytes(n))), ["32 B", "2.0 KiB", "1.5 MiB"]);
        assert_eq!(duration(Cycles(2700), Some(1350)), "2,700 cycles (2.0 us)");
        assert_eq!(list(&[1, 2, 3, 4], 2), "1, 2 and 2 more");
    }

    #[test]
    fn a_wide_table_wraps_and_loses_nothing() {
        let mut table = Table::new([("NAME", Align::Wrap), ("N", Align::Right)]);
        table.row(PLAIN, ["é".repeat(250), "12".to_owned()]);
        let text = table.to_string();
        assert!(text.lines().all(|line| line.chars().count() <= WIDTH), "{text}");
        assert_eq!(text.matches('é').count(), 250);
    }

    #[test]
    fn escape_codes_from_a_file_do_not_reach_the_terminal() {
        assert_eq!(wrap("a\x1b[2Jb", 80), ["a [2Jb"]);
        let report = format!("{RED}a\x1b]0;T\x07\u{9b}2J\x1b[8m\u{202e}\rb{RED:#}\n");
        assert_eq!(printable_lines(&report), "\x1b[91ma ]0;T  2J [8m  b\x1b[0m\n");
    }

    #[test]
    fn wide_and_combining_characters_keep_columns_in_line() {
        let mut table = Table::new([("NAME", Align::Wrap), ("N", Align::Right)]);
        table.row(PLAIN, ["読み込み", "1"].map(String::from));
        table.row(PLAIN, ["e\u{301}", "20"].map(String::from));
        let lines = ["NAME       N", "--------  --", "読み込み   1", "e\u{301}         20"];
        assert_eq!(Vec::from_iter(table.to_string().lines()), lines);
        assert_eq!(wrap("読み込み", 5), ["読み", "込み"]);
        assert_eq!(clip("読み込み", 7), "読み...");
    }
}
