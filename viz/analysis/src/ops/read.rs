//! Reads the rows of one ops CSV as a stream.

use std::io::{self, Cursor, Read};
use std::path::Path;

use csv::ByteRecord;
use ttl_formats::limit::Limit;

use super::decode::Decoder;
use super::header::{self, Header};
use super::{Row, columns};
use crate::input::{self, Progress, Stream};
use crate::warning::{Examples, Warning, WarningKind};
use crate::{Error, text};

/// Holds any header: one with a thousand tensors takes 150 KiB.
const START_BYTES: usize = 1 << 18;
const LONGEST_ROW: Limit = Limit(4);

/// A stream that simply ends where a compressed file was cut short.
struct Source {
    stream: Stream,
    cut: bool,
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        input::fill(&mut self.stream, buffer, &mut self.cut)
    }
}

fn start(path: &Path, progress: &Progress) -> Result<(Vec<u8>, Source), Error> {
    let mut source = Source { stream: input::open(path, progress)?, cut: false };
    let mut start = vec![0; START_BYTES];
    let length = source.read(&mut start).map_err(Error::reading(path))?;
    start.truncate(length);
    Ok((start, source))
}

/// Whether the file has an ops CSV's header, whatever its name.
pub(crate) fn is_ops_csv(path: &Path) -> bool {
    path.is_file()
        && start(path, &Progress::default())
            .is_ok_and(|(start, _)| Header::find(&start, path).is_ok())
}

/// The rows, with ids from `next_id` on. What is skipped for a fault keeps its id.
pub(super) fn read(
    path: &Path,
    progress: &Progress,
    next_id: &mut u64,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<Row>, Error> {
    let (start, mut source) = start(path, progress)?;
    let header = Header::find(&start, path)?;
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(header.delimiter)
        .flexible(true)
        .buffer_capacity(1 << 16)
        .from_reader(
            Cursor::new(&start[header.bytes_above..]).chain(&mut source).take(LONGEST_ROW.bytes()),
        );
    let mut decoder = Decoder::new(&header);
    let (mut rows, mut misshapen) = (Vec::new(), Examples::default());
    let mut short_last_row = None;
    let mut short_rows = 0;
    let mut record = ByteRecord::new();
    let failed = |error: csv::Error| Error::reading(path)(error.into());
    let mut line = header.lines_above + 1;
    loop {
        let has_row = reader.read_byte_record(&mut record).map_err(failed)?;
        if reader.get_ref().limit() == 0 {
            let size = LONGEST_ROW.0;
            let found =
                format!("it is longer than {size} MiB; look for a quote that is not closed");
            return Err(Error::malformed(path, line + 1, "a row", found));
        }
        if !has_row {
            break;
        }
        reader.get_mut().set_limit(LONGEST_ROW.bytes());
        // A record's own position lies before any blank lines, and before the LF of a CRLF.
        let ended_on = reader.position().line() - u64::from(!header.has_return);
        line = header.lines_above + ended_on.max(record.position().map_or(0, csv::Position::line));
        let is_filled = |cell: &[u8]| !cell.trim_ascii().is_empty();
        if !record.iter().any(is_filled) {
            continue;
        }
        let op_code = decoder.op_code(&record);
        if op_code.is_some_and(|code| code.len() < 12 && is_title(&code)) {
            if !repeats(&record, &header) {
                let found = "a header with other columns; keep each run in a file of its own";
                return Err(Error::malformed(path, line, "a row", format!("found {found}")));
            }
            continue;
        }
        let (id, width) = (*next_id, header.names.len());
        *next_id += 1;
        if record.iter().skip(width).any(is_filled) {
            misshapen.add(|| format!("line {line} has {} cells, not {width}", record.len()));
        } else if !decoder.has_op_type(&record)
            || record.iter().filter(|c| is_filled(c)).nth(1).is_none()
        {
            misshapen.add(|| format!("line {line} is no op"));
        } else {
            rows.push(decoder.row(&record, id, line));
            short_rows += u64::from(record.len() < width);
            short_last_row = (record.len() < width).then_some(line);
        }
    }
    drop(reader);
    // Some tools leave blank cells off the end of every row; one short row at the end was cut.
    let cut_line = short_last_row.filter(|_| short_rows == 1 || source.cut);
    let file = path.display();
    if let Some(line) = cut_line {
        rows.pop();
        let message = format!("{file}:{line}: the last row is half written, and is left out");
        warnings.push(Warning::new(WarningKind::Truncated, message));
    } else if source.cut {
        let message = format!("{file} is cut short; the rows before the cut were read");
        warnings.push(Warning::new(WarningKind::Truncated, message));
    }
    warnings.extend(misshapen.warning(WarningKind::SkippedRows, |count, list| {
        format!("{file}: left out {}: {list}", text::plural(count, "row"))
    }));
    warnings.extend(decoder.unreadable.warning(WarningKind::UnreadableCells, |count, list| {
        format!("{file}: took {} as unknown: {list}", text::plural(count, "unreadable cell"))
    }));
    Ok(rows)
}

fn is_title(op_code: &str) -> bool {
    op_code.starts_with(['O', 'o']) && header::key(op_code) == header::key(columns::OP_CODE)
}

/// Whether the record is the header again, as in files joined with `cat`.
fn repeats(record: &ByteRecord, header: &Header) -> bool {
    let names = record.iter().map(|name| header::key(&String::from_utf8_lossy(name)));
    names.take(header.names.len()).eq(header.names.iter().map(|name| header::key(name)))
}
