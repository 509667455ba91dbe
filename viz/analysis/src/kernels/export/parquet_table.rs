//! Writes a Parquet file row by row, a row group at a time.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use parquet::basic::{Compression, ZstdLevel};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use parquet::schema::types::Type;
use ttl_formats::output::Draft;

use crate::{Error, Result};

const ROWS_A_GROUP: u64 = 1 << 16;

#[derive(Clone, Copy, Debug)]
pub(super) enum Kind {
    Number,
    Text,
    Flag,
}

/// A cell, which must be of its column's kind.
#[derive(Clone, Copy, Debug)]
pub(super) enum Cell<'a> {
    Number(Option<i64>),
    Text(Option<&'a str>),
    Flag(bool),
}

impl Cell<'_> {
    /// Null if absent, or too large for the column.
    pub fn number<T: TryInto<i64>>(value: Option<T>) -> Self {
        Cell::Number(value.and_then(|value| value.try_into().ok()))
    }
}

/// Only the values of its own kind are used.
#[derive(Default)]
struct Column {
    present: Vec<i16>,
    numbers: Vec<i64>,
    texts: Vec<ByteArray>,
    flags: Vec<bool>,
}

pub(super) struct ParquetTable {
    path: PathBuf,
    draft: Draft,
    writer: SerializedFileWriter<File>,
    columns: Vec<(Kind, Column)>,
    /// So that equal texts share their bytes.
    texts: HashMap<String, ByteArray>,
    rows: u64,
}

/// A whole table that does not have its name yet.
pub(super) struct Finished {
    path: PathBuf,
    draft: Draft,
    rows: u64,
}

impl Finished {
    /// Returns the file and its number of rows.
    pub fn publish(self) -> Result<(PathBuf, u64)> {
        self.draft.publish().map_err(Error::writing(&self.path))?;
        Ok((self.path, self.rows))
    }
}

fn failure(path: &Path) -> impl Fn(ParquetError) -> Error {
    |error| Error::writing(path)(std::io::Error::other(error))
}

fn schema(columns: &[(&str, Kind)]) -> Result<Type, ParquetError> {
    let fields = columns.iter().map(|(name, kind)| match kind {
        Kind::Number => format!("optional int64 {name};"),
        Kind::Text => format!("optional binary {name} (STRING);"),
        Kind::Flag => format!("optional boolean {name};"),
    });
    parse_message_type(&format!("message row {{ {} }}", fields.collect::<String>()))
}

impl ParquetTable {
    /// Whether `path` is a table that [`Self::create`] made with these columns.
    pub fn was_written_with(path: &Path, columns: &[&[(&str, Kind)]]) -> bool {
        let file = path.is_file().then(|| File::open(path).ok()).flatten();
        let table = file.and_then(|file| SerializedFileReader::new(file).ok());
        let both = table.zip(schema(&columns.concat()).ok());
        both.is_some_and(|(table, ours)| *table.metadata().file_metadata().schema() == ours)
    }

    pub fn create(path: &Path, columns: &[&[(&str, Kind)]]) -> Result<Self> {
        let columns = columns.concat();
        let properties =
            WriterProperties::builder().set_compression(Compression::ZSTD(ZstdLevel::default()));
        let draft = Draft::new(path).map_err(Error::writing(path))?;
        let file = draft.file().try_clone().map_err(Error::writing(path))?;
        let writer = schema(&columns).and_then(|schema| {
            SerializedFileWriter::new(file, Arc::new(schema), Arc::new(properties.build()))
        });
        Ok(Self {
            path: path.to_owned(),
            draft,
            writer: writer.map_err(failure(path))?,
            columns: columns.iter().map(|(_, kind)| (*kind, Column::default())).collect(),
            texts: HashMap::default(),
            rows: 0,
        })
    }

    /// `cells` holds the row in parts, as `create` had the columns.
    pub fn row(&mut self, cells: &[&[Cell<'_>]]) -> Result<()> {
        for (cell, (_, column)) in cells.iter().copied().flatten().zip(&mut self.columns) {
            column.present.push((!matches!(cell, Cell::Number(None) | Cell::Text(None))).into());
            match *cell {
                Cell::Number(number) => column.numbers.extend(number),
                Cell::Flag(flag) => column.flags.push(flag),
                Cell::Text(None) => {}
                Cell::Text(Some(text)) => {
                    let known = self.texts.get(text).cloned();
                    let new = || self.texts.entry(text.to_owned()).or_insert(text.into()).clone();
                    column.texts.push(known.unwrap_or_else(new));
                }
            }
        }
        self.rows += 1;
        if self.rows.is_multiple_of(ROWS_A_GROUP) {
            self.write_group().map_err(failure(&self.path))?;
        }
        Ok(())
    }

    fn write_group(&mut self) -> Result<(), ParquetError> {
        let mut group = self.writer.next_row_group()?;
        for (kind, column) in &mut self.columns {
            let Column { present, numbers, texts, flags } = std::mem::take(column);
            let Some(mut writer) = group.next_column()? else { break };
            let present = Some(&present[..]);
            match kind {
                Kind::Number => writer.typed::<Int64Type>().write_batch(&numbers, present, None)?,
                Kind::Text => writer.typed::<ByteArrayType>().write_batch(&texts, present, None)?,
                Kind::Flag => writer.typed::<BoolType>().write_batch(&flags, present, None)?,
            };
            writer.close()?;
        }
        self.texts.clear();
        group.close().map(drop)
    }

    pub fn finish(mut self) -> Result<Finished> {
        if !self.rows.is_multiple_of(ROWS_A_GROUP) {
            self.write_group().map_err(failure(&self.path))?;
        }
        self.writer.close().map_err(failure(&self.path))?;
        Ok(Finished { path: self.path, draft: self.draft, rows: self.rows })
    }
}
