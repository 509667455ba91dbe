//! Python source files, parsed, and positions in them.

use ruff_python_ast::ModModule;
use ruff_source_file::{LineIndex, OneIndexed};
use ruff_text_size::{TextRange, TextSize};
use ttl_formats::site_map::SourceFile;

use crate::diagnostic::{Error, Result};

/// A 1-based line and byte column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// A range of one of the [`Source`]s.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub source: usize,
    pub range: TextRange,
}

pub struct Source<'a> {
    pub index: usize,
    pub path: &'a str,
    pub text: &'a str,
    pub module: ModModule,
    lines: LineIndex,
}

impl<'a> Source<'a> {
    pub fn parse_all(files: &'a [SourceFile]) -> Result<Vec<Self>> {
        files.iter().enumerate().map(|(index, file)| Self::parse(index, file)).collect()
    }

    fn parse(index: usize, file: &'a SourceFile) -> Result<Self> {
        let parsed = ruff_python_parser::parse_module(&file.text).map_err(|error| {
            let span = Span { source: index, range: error.location };
            Error::at(span, format!("this is not valid Python: {}", error.error))
        })?;
        let lines = LineIndex::from_source_text(&file.text);
        Ok(Self { index, path: &file.path, text: &file.text, module: parsed.into_syntax(), lines })
    }

    pub fn span(&self, range: TextRange) -> Span {
        Span { source: self.index, range }
    }

    pub fn position(&self, offset: TextSize) -> Position {
        let line = self.lines.line_index(offset);
        let column = offset - self.lines.line_start(line, self.text);
        Position { line: line.get() as u32, column: column.to_u32() + 1 }
    }

    pub fn line_of(&self, offset: TextSize) -> u32 {
        self.position(offset).line
    }

    fn line_range(&self, line: u32) -> Option<TextRange> {
        let line = OneIndexed::new(line as usize).filter(|n| n.get() <= self.lines.line_count())?;
        Some(self.lines.line_range(line, self.text))
    }

    pub fn line_text(&self, line: u32) -> &'a str {
        self.line_range(line).map_or("", |range| self.text[range].trim())
    }

    /// The rest of the line, from `position` on.
    pub fn text_from(&self, position: Position) -> &'a str {
        let line = self.line_range(position.line).map_or("", |range| &self.text[range]);
        line.get(position.column.saturating_sub(1) as usize..).unwrap_or_default()
    }

    /// A line, without its indentation.
    pub fn line_span(&self, line: u32) -> Span {
        let whole = self.text_from(Position { line, column: 1 });
        let column = (whole.len() - whole.trim_start().len()) as u32 + 1;
        let end = Position { line, column: column + self.line_text(line).len() as u32 };
        self.span_between(Position { line, column }, end)
    }

    pub fn span_between(&self, start: Position, end: Position) -> Span {
        let offset = |position: Position| {
            self.line_range(position.line).map_or(TextSize::of(self.text), |line| {
                (line.start() + TextSize::new(position.column.saturating_sub(1))).min(line.end())
            })
        };
        self.span(TextRange::new(offset(start), offset(end).max(offset(start))))
    }
}
