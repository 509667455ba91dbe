//! Turns the cells of each record into a [`Row`].

use std::borrow::Cow;
use std::path::Path;

use csv::ByteRecord;
use foldhash::HashSet;
use ttl_formats::ops_csv::{
    FIELDS, Field, FieldOf, FigureOf, MODELLED, Metric, OP_CODE, OP_TYPE, Reading, TensorNames,
};

use super::{OpKind, Row, Tensor, Text};
use crate::table::{self, BadNumber, Header, Spelling};
use crate::warning::{Examples, Warning, WarningKind};
use crate::{Error, Result};

/// Other tools write these for a blank.
const BLANKS: [&str; 8] = ["-", "nan", "n/a", "#n/a", "na", "none", "null", "<na>"];

pub(super) const UNNAMED: &str = "(unnamed)";

pub(super) fn is_blank(cell: &str) -> bool {
    cell.is_empty() || (cell.len() <= 4 && BLANKS.iter().any(|b| b.eq_ignore_ascii_case(cell)))
}

/// Names a cell that is taken as unknown.
pub(super) fn bad_cell(line: u64, column: &str, cell: &str, fault: BadNumber) -> String {
    let start = crate::text::printable(&String::from_iter(cell.chars().take(30)));
    let note = if fault == BadNumber::Rounded { ", rounded by a spreadsheet" } else { "" };
    format!("line {line}, {column}: `{start}`{note}")
}

pub(super) fn about_bad_cells(path: &Path, cells: &Examples) -> Option<Warning> {
    cells.warning(WarningKind::UnreadableCells, |count, list| {
        let count = crate::text::plural(count, "unreadable cell");
        format!("{}: took {count} as unknown: {list}", path.display())
    })
}

/// The cells of one op, with its id and its line.
#[derive(Clone, Default)]
pub(super) struct Record {
    pub cells: ByteRecord,
    pub id: u64,
    pub line: u64,
}

impl Record {
    /// The text of a cell, unless it is blank.
    pub fn text(&self, column: Option<usize>) -> Option<Cow<'_, str>> {
        let text = table::text(self.cells.get(column?).filter(|bytes| !bytes.is_empty())?);
        (!is_blank(&text)).then_some(text)
    }
}

/// One copy of each text.
#[derive(Default)]
struct Texts(HashSet<Text>);

impl Texts {
    fn of(&mut self, text: &str) -> Text {
        self.0.get(text).cloned().unwrap_or_else(|| {
            let text = Text::from(text);
            self.0.insert(text.clone());
            text
        })
    }

    /// Reads the names of an enum, which are in capitals and may follow the enum's own name.
    fn constant(&mut self, cell: &str) -> Text {
        match cell.bytes().any(|byte| byte.is_ascii_lowercase()) {
            true => self.of(&cell.rsplit([':', '.']).next().unwrap_or(cell).to_ascii_uppercase()),
            false => self.of(cell),
        }
    }
}

#[derive(Clone, Copy)]
struct TensorColumns {
    axes: [Option<usize>; 4],
    texts: [Option<usize>; 3],
}

impl TensorColumns {
    fn all(header: &Header, side: &str) -> Vec<Self> {
        let of_slot = |slot: usize| {
            let names = TensorNames::new(side, slot);
            let axes = names.axes.map(|name| find(header, &name));
            let texts = names.texts.map(|name| find(header, &name));
            axes.iter().chain(&texts).any(Option::is_some).then_some(Self { axes, texts })
        };
        (0..).map_while(of_slot).collect()
    }
}

/// Finds a column by its name, or by that which older generations gave it.
fn find(header: &Header, name: &str) -> Option<usize> {
    let older = || name.replace("_PAD[LOGICAL]", "").replace("KERNEL SOURCE", "KERNEL PATH");
    header.position(name).or_else(|| header.position(&older()))
}

pub(super) struct Decoder<'a> {
    header: &'a Header,
    pub op_code: Option<usize>,
    pub op_type: Option<usize>,
    fields: Vec<(usize, FieldOf)>,
    counters: Vec<(usize, Metric, FigureOf)>,
    tensors: [Vec<TensorColumns>; 2],
    texts: Texts,
    spelling: Spelling,
    rows: Vec<Row>,
    /// These wait, with their rows' positions, until the file has shown how it spells numbers.
    undecided: Vec<(usize, Record)>,
    /// The columns that could not be read in the latest record.
    faults: Vec<(usize, BadNumber)>,
    unreadable: Examples,
}

impl<'a> Decoder<'a> {
    pub fn new(header: &'a Header) -> Self {
        let present = |&(name, field): &(&str, FieldOf)| Some((find(header, name)?, field));
        let counted = |&metric: &Metric| {
            let columns = metric.columns();
            columns.filter_map(move |(title, it)| Some((header.position(&title)?, metric, it)))
        };
        Self {
            header,
            counters: Metric::ALL.iter().flat_map(counted).collect(),
            op_code: header.position(OP_CODE),
            op_type: header.position(OP_TYPE),
            fields: FIELDS.iter().filter_map(present).collect(),
            tensors: ["INPUT", "OUTPUT"].map(|side| TensorColumns::all(header, side)),
            texts: Texts::default(),
            spelling: Spelling::new(header.separator),
            rows: Vec::new(),
            undecided: Vec::new(),
            faults: Vec::new(),
            unreadable: Examples::default(),
        }
    }

    pub fn add(&mut self, record: &Record) {
        let row = self.row(record).unwrap_or_else(|_| {
            self.undecided.push((self.rows.len(), record.clone()));
            Row::default()
        });
        self.rows.push(row);
    }

    pub fn finish(mut self, path: &Path, warnings: &mut Vec<Warning>) -> Result<Vec<Row>> {
        self.spelling.settle();
        for (position, record) in std::mem::take(&mut self.undecided) {
            self.rows[position] = self.row(&record).map_err(|column| {
                let cell = record.text(Some(column)).unwrap_or_default();
                let (expected, found) = BadNumber::ambiguity(&self.header.names[column], &cell);
                Error::malformed(path, record.line, expected, found)
            })?;
        }
        warnings.extend(about_bad_cells(path, &self.unreadable));
        Ok(self.rows)
    }

    /// The error is the column of an ambiguous number.
    fn row(&mut self, record: &Record) -> Result<Row, usize> {
        let op_code = record.text(self.op_code).unwrap_or(Cow::Borrowed(UNNAMED));
        let kind = OpKind::of(&record.text(self.op_type).unwrap_or_default(), &op_code);
        let mut row =
            Row { id: record.id, op_code: self.texts.of(&op_code), kind, ..Row::default() };
        self.faults.clear();
        for index in 0..self.fields.len() {
            let (column, field) = self.fields[index];
            if let Some(cell) = record.text(Some(column))
                && let Err(fault) = self.store(field(&mut row), &cell)
            {
                self.faults.push((column, fault));
            }
        }
        for &(column, metric, figure) in &self.counters {
            match record.text(Some(column)).map(|cell| table::percentage(&cell)) {
                Some(Ok(number)) => {
                    *figure(Reading::among(&mut row.counters, metric)) = Some(number)
                }
                Some(Err(fault)) => self.faults.push((column, fault)),
                None => {}
            }
        }
        [row.inputs, row.outputs] = [0, 1].map(|side| self.tensors(record, side));
        if let Some(&(column, _)) = self.faults.iter().find(|f| f.1 == BadNumber::Ambiguous) {
            return Err(column);
        }
        for &(column, fault) in &self.faults {
            self.unreadable.add(|| {
                let cell = record.text(Some(column)).unwrap_or_default();
                bad_cell(record.line, &self.header.names[column], &cell, fault)
            });
        }
        Ok(row)
    }

    fn store(&mut self, field: Field<'_>, cell: &str) -> Result<(), BadNumber> {
        match field {
            Field::Id(id) => *id = Some(self.spelling.whole(cell)?),
            Field::Chip(chip) => *chip = Some(self.spelling.whole(cell)?),
            Field::Cores(cores) => *cores = Some(self.spelling.whole(cell)?).filter(|&n| n > 0),
            Field::Nanoseconds(time) => *time = Some(self.spelling.number(cell)?),
            Field::Percent(percent) => *percent = Some(table::percentage(cell)?),
            Field::Text(text) => *text = Some(self.texts.of(cell)),
            Field::Label(label) => match self.spelling.whole::<u64>(cell) {
                Ok(number) => *label = Some(self.texts.of(itoa::Buffer::new().format(number))),
                Err(BadNumber::Ambiguous) => return Err(BadNumber::Ambiguous),
                Err(_) => *label = Some(self.texts.of(cell)),
            },
            Field::Flag(flag) => *flag = Some(table::flag(cell).ok_or(BadNumber::Unreadable)?),
            Field::Origin(modelled) => *modelled = cell.eq_ignore_ascii_case(MODELLED),
            Field::Derived(_) => {}
        }
        Ok(())
    }

    /// Reads up to the last slot that is filled, so that each tensor keeps its index.
    fn tensors(&mut self, record: &Record, side: usize) -> Vec<Tensor> {
        let is_filled = |slot: &TensorColumns| {
            [slot.axes[3], slot.texts[2]].into_iter().any(|column| record.text(column).is_some())
        };
        let count = self.tensors[side].iter().rposition(is_filled).map_or(0, |last| last + 1);
        (0..count).map(|slot| self.tensor(record, self.tensors[side][slot])).collect()
    }

    fn tensor(&mut self, record: &Record, columns: TensorColumns) -> Tensor {
        let sizes = columns.axes.map(|column| {
            let size = self.size(&record.text(column)?);
            self.faults.extend(column.zip(size.err()));
            size.ok()
        });
        let whole = |[w, z, y, x]: [Option<u64>; 4]| Some([w?, z?, y?, x?]);
        let [layout, datatype, memory] =
            columns.texts.map(|column| Some(self.texts.constant(&record.text(column)?)));
        Tensor {
            padded: whole(sizes.map(|size| Some(size?.0))),
            logical: whole(sizes.map(|size| size?.1)),
            layout,
            datatype,
            memory,
        }
    }

    /// The padded size and the logical one, from `32[3]` or `32`.
    fn size(&mut self, cell: &str) -> Result<(u64, Option<u64>), BadNumber> {
        let mut whole = |text: &str| self.spelling.whole(text.trim());
        match cell.strip_suffix(']').and_then(|cell| cell.split_once('[')) {
            Some((padded, logical)) => Ok((whole(padded)?, Some(whole(logical)?))),
            None => Ok((whole(cell)?, None)),
        }
    }
}
