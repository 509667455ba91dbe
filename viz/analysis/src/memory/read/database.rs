//! A report's database, opened read-only, in which absent tables and columns read as empty.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::ops::RangeInclusive;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, OpenFlags, ffi};
use ttl_formats::limit::Limit;
use ttl_formats::memory_db::{PERFORMANCE_KEY, SCHEMA, WRITER, WRITER_KEY};

use super::capture;
use super::table_pages::TablePages;
use crate::input::plain_name;
use crate::kernels::logs::Origin;
use crate::memory::Source;
use crate::text::list;
use crate::warning::{Warning, WarningKind};
use crate::{Error, Result};

/// No address or size is this large, and sums of smaller ones cannot overflow.
pub const LARGEST_AMOUNT: u64 = 1 << 40;

const PATIENCE: Duration = Duration::from_secs(1);
/// Rowids may be sparse, and so promise more rows than there are.
const MOST_PARTS: u64 = 1024;
const HEADER_BYTES: u64 = 100;
const REQUIRED: [(&str, &[&str]); 3] = [
    ("operations", &["operation_id", "name"]),
    ("tensors", &["tensor_id"]),
    ("buffers", &["operation_id", "address", "max_size_per_bank", "buffer_type"]),
];

#[derive(Debug)]
pub struct Database {
    connection: Connection,
    layout: Layout,
}

/// What was learnt on opening.
#[derive(Clone, Debug, Default)]
struct Layout {
    path: PathBuf,
    columns: BTreeMap<String, Vec<String>>,
    metadata: BTreeMap<String, String>,
    rank: u64,
    ranks: Vec<u64>,
}

/// Which of a table's rows to read.
pub enum Rows {
    All,
    ByOperation,
    Within { rowids: RangeInclusive<i64> },
    Of { operation: u64, rowids: RangeInclusive<u64> },
    WithId(u64),
}

/// A row, whose cells are `None` where they are NULL or not of the kind asked for.
pub struct Cells<'a>(&'a rusqlite::Row<'a>);

impl Cells<'_> {
    #[inline]
    pub fn number(&self, column: usize) -> Option<u64> {
        match self.0.get_ref(column).ok()? {
            ValueRef::Integer(number) => number.try_into().ok(),
            ValueRef::Text(text) => str::from_utf8(text).ok()?.trim().parse().ok(),
            _ => None,
        }
    }

    /// An address or a size.
    pub fn amount(&self, column: usize) -> Option<u64> {
        self.number(column).filter(|&amount| amount < LARGEST_AMOUNT)
    }

    pub fn real(&self, column: usize) -> Option<f64> {
        self.0.get(column).ok().filter(|real: &f64| real.is_finite())
    }

    pub fn text(&self, column: usize) -> Option<Cow<'_, str>> {
        match self.0.get_ref(column).ok()? {
            ValueRef::Null => None,
            ValueRef::Integer(number) => Some(number.to_string().into()),
            ValueRef::Real(number) => Some(number.to_string().into()),
            ValueRef::Text(text) | ValueRef::Blob(text) => Some(match str::from_utf8(text) {
                Ok(text) => text.into(),
                Err(_) => String::from_utf8_lossy(text),
            }),
        }
    }

    pub fn string(&self, column: usize) -> String {
        self.text(column).unwrap_or_default().into_owned()
    }
}

impl Database {
    /// Without a `rank`, the lowest is read.
    pub fn open(path: &Path, rank: Option<u64>) -> Result<(Self, Vec<Warning>)> {
        let layout = Layout { path: path.to_owned(), ..Layout::default() };
        let mut database = Self { connection: connect(path)?, layout };
        database.layout.columns = database.columns().map_err(|cause| explain(path, cause))?;
        Header::read(path)?.check_length(path)?;
        let mut metadata = BTreeMap::new();
        database.scan("report_metadata", &["key", "value"], Rows::All, |row| {
            metadata.insert(row.string(0), row.string(1));
        })?;
        database.layout.metadata = metadata;
        let newer = database.check_version()?;
        database.check_tables()?;
        database.choose_rank(rank)?;
        Ok((database, newer.into_iter().collect()))
    }

    /// The tables that a graph capture was read into.
    pub(super) fn of_capture(
        connection: Connection,
        path: &Path,
        rank: u64,
        ranks: Vec<u64>,
    ) -> Result<Self> {
        let layout = Layout { path: path.to_owned(), rank, ranks, ..Layout::default() };
        let mut database = Self { connection, layout };
        database.layout.columns = database.columns().map_err(|cause| explain(path, cause))?;
        Ok(database)
    }

    /// Visits what a capture says of the cores of the buffer at `address` after an operation.
    pub fn allocated_chunks(
        &self,
        address: u64,
        operation: u64,
        mut visit: impl FnMut(&Cells<'_>),
    ) -> Result<()> {
        if !self.has("allocated_chunks", "node") {
            return Ok(());
        }
        let mut run = || {
            let mut statement = self.connection.prepare_cached(capture::CHUNKS_AFTER_OPERATION)?;
            let mut rows = statement.query([address, operation])?;
            while let Some(row) = rows.next()? {
                visit(&Cells(row));
            }
            Ok(())
        };
        run().map_err(|cause| explain(&self.layout.path, cause))
    }

    /// Another connection, for another thread.
    pub fn reopen(&self) -> Result<Self> {
        Ok(Self { connection: connect(&self.layout.path)?, layout: self.layout.clone() })
    }

    pub fn source(&self, chips: usize) -> Source {
        let Layout { path, metadata, rank, ranks, .. } = &self.layout;
        let is_ours = metadata.get(WRITER_KEY).is_some_and(|writer| writer == WRITER);
        Source {
            path: path.clone(),
            name: report_name(path),
            schema_version: metadata.get("schema_version").cloned(),
            origin: if is_ours { Origin::Modelled } else { Origin::Recorded },
            chips,
            rank: *rank,
            ranks: ranks.clone(),
        }
    }

    /// The same run's performance report, if the emulator wrote the two.
    pub fn performance_report(&self) -> Option<PathBuf> {
        let Layout { path, metadata, .. } = &self.layout;
        path.parent()?.join(metadata.get(PERFORMANCE_KEY)?).canonicalize().ok()
    }

    pub fn has(&self, table: &str, column: &str) -> bool {
        self.layout.columns.get(table).is_some_and(|names| names.iter().any(|name| name == column))
    }

    /// Visits the rank's rows. `table` and `columns` go into the query as they are.
    pub fn scan(
        &self,
        table: &'static str,
        columns: &[&'static str],
        rows: Rows,
        mut visit: impl FnMut(&Cells<'_>),
    ) -> Result<()> {
        let needed = match rows {
            Rows::All | Rows::Within { .. } => columns[0],
            Rows::ByOperation | Rows::Of { .. } => "operation_id",
            Rows::WithId(_) => "id",
        };
        if !self.has(table, needed) {
            return Ok(());
        }
        let cell = |&name: &&'static str| match name == "rowid" || self.has(table, name) {
            true => name,
            false => "NULL",
        };
        let cells = columns.iter().map(cell).collect::<Vec<_>>().join(", ");
        let rank = match self.layout.ranks.len() > 1 && self.has(table, "rank") {
            true => format!("+rank = {}", self.layout.rank),
            false => "1".to_owned(),
        };
        let rest = match rows {
            Rows::All => String::new(),
            Rows::ByOperation => "ORDER BY operation_id".to_owned(),
            Rows::Of { operation, rowids } => {
                let (first, last) = rowids.into_inner();
                format!("AND rowid BETWEEN {first} AND {last} AND +operation_id = {operation}")
            }
            Rows::Within { rowids } => {
                format!("AND rowid BETWEEN {} AND {}", rowids.start(), rowids.end())
            }
            Rows::WithId(id) => format!("AND id = {id}"),
        };
        let mut run = || {
            let query = format!("SELECT {cells} FROM {table} WHERE {rank} {rest}");
            let mut statement = self.connection.prepare(&query)?;
            let mut rows = statement.query([])?;
            while let Some(row) = rows.next()? {
                visit(&Cells(row));
            }
            Ok(())
        };
        run().map_err(|cause| explain(&self.layout.path, cause))
    }

    /// Visits the rank's rows as [`Self::scan`] does, but far faster. It gives `None`, perhaps after
    /// some rows, unless the file is at rest and those columns hold plain integers.
    pub fn scan_pages<const N: usize>(
        &self,
        table: &'static str,
        columns: [&'static str; N],
        mut visit: impl FnMut([Option<u64>; N]),
    ) -> Option<()> {
        let Layout { path, columns: stored, rank, ranks, .. } = &self.layout;
        // Closing the file lets go of this process's locks on it, so that comes first.
        let header = Header::read(path).ok()?;
        // From its first query on, this keeps writers out.
        let lock = self.connection.unchecked_transaction().ok()?;
        // A key may stand for the rowid, and a generated column need not be stored.
        let root = lock.query_row(
            "SELECT rootpage FROM sqlite_master t WHERE type = 'table' AND name = ?1 AND NOT EXISTS \
             (SELECT 1 FROM pragma_table_xinfo(t.name) WHERE pk OR hidden)",
            [table],
            |row| row.get(0),
        );
        if header.uses_write_ahead_log() && beside(path, "-wal").exists() {
            return None;
        }
        let by_rank = ranks.len() > 1 && self.has(table, "rank");
        let wanted = || columns.iter().chain(by_rank.then_some(&"rank"));
        let place = |name: &String| wanted().position(|wanted| wanted == name);
        let mut places = Vec::from_iter(stored.get(table)?.iter().map(place));
        places.truncate(places.iter().rposition(Option::is_some)? + 1);
        let pages = TablePages {
            file: File::open(path).ok()?,
            page_size: header.page_size().filter(|&size| size >= 512)? as usize,
            reserved: header.field(20, 1)? as usize,
            root: root.ok()?,
            places,
        };
        pages.scan(N + 1, |cells| {
            if let Some(own) = cells.first_chunk().filter(|_| !by_rank || cells[N] == Some(*rank)) {
                visit(*own);
            }
        })
    }

    /// Cuts a table into parts of about `least_rows` or more, each of which
    /// begins where the operation changes. A table that cannot be cut is one part.
    pub fn split(&self, table: &'static str, least_rows: u64) -> Vec<Rows> {
        let number = |query: String| self.connection.query_row(&query, [], |row| row.get(0)).ok();
        let [first, last]: [i64; 2] = ["min", "max"]
            .map(|end| number(format!("SELECT {end}(rowid) FROM {table}")).unwrap_or(0));
        let length = last.abs_diff(first);
        let parts = (length / least_rows).min(MOST_PARTS);
        if parts < 2 {
            return vec![Rows::All];
        }
        let mut starts = vec![first];
        for part in 1..parts {
            let near = first.saturating_add_unsigned(length / parts * part);
            if starts.last().is_some_and(|&start| start > near) {
                continue;
            }
            let Some(start) = number(format!(
                "SELECT rowid FROM {table} WHERE rowid > {near} AND +operation_id IS NOT (SELECT \
                 operation_id FROM {table} WHERE rowid >= {near} ORDER BY rowid) ORDER BY rowid"
            )) else {
                break;
            };
            starts.push(start);
        }
        let ends = starts.iter().skip(1).map(|next| next - 1).chain([last]);
        starts.iter().zip(ends).map(|(&start, end)| Rows::Within { rowids: start..=end }).collect()
    }

    fn columns(&self) -> rusqlite::Result<BTreeMap<String, Vec<String>>> {
        let mut statement = self.connection.prepare(
            "SELECT lower(t.name), lower(c.name) FROM sqlite_master t, pragma_table_info(t.name) c \
             WHERE t.type = 'table' AND t.rootpage > 0",
        )?;
        let mut columns = BTreeMap::<_, Vec<_>>::new();
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            columns.entry(row.get(0)?).or_default().push(row.get(1)?);
        }
        Ok(columns)
    }

    /// A later minor version only adds, so it is read, with a warning.
    fn check_version(&self) -> Result<Option<Warning>> {
        let Some(found) = self.layout.metadata.get("schema_version") else { return Ok(None) };
        let mut numbers = found.trim().split('.').map(|part| part.parse::<u64>().ok());
        let (major, minor) = (numbers.next().flatten(), numbers.next().flatten().unwrap_or(0));
        let known = format!("{}.{}", SCHEMA.0, SCHEMA.1);
        let found = found.escape_debug().to_string();
        match major {
            Some(major) if (major, minor) <= SCHEMA => Ok(None),
            Some(major) if major > SCHEMA.0 => {
                Err(Error::NewerSchema { path: self.layout.path.clone(), found, known })
            }
            _ => {
                let message = format!(
                    "the report has schema version {found}, and the newest that this release knows \
                     is {known}; what a newer one adds is not read"
                );
                Ok(Some(Warning::new(WarningKind::NewerSchema, message)))
            }
        }
    }

    fn check_tables(&self) -> Result<()> {
        let foreign = |why| Err(Error::NotAMemoryReport { path: self.layout.path.clone(), why });
        if !self.layout.columns.contains_key("operations") {
            let tables: Vec<_> = self.layout.columns.keys().map(|t| t.escape_debug()).collect();
            return foreign(match tables.is_empty() {
                true => "it is an SQLite database without tables".to_owned(),
                false => format!("it has no table `operations`, only {}", list(&tables, 5)),
            });
        }
        for (table, columns) in REQUIRED {
            let missing = columns.iter().find(|column| !self.has(table, column));
            if let Some(column) = missing.filter(|_| self.layout.columns.contains_key(table)) {
                return foreign(format!("its table `{table}` has no column `{column}`"));
            }
        }
        Ok(())
    }

    fn choose_rank(&mut self, wanted: Option<u64>) -> Result<()> {
        let mut ranks = std::collections::BTreeSet::new();
        self.scan("operations", &["rank"], Rows::All, |row| ranks.extend(row.number(0)))?;
        let ranks: Vec<u64> = if ranks.is_empty() { vec![0] } else { ranks.into_iter().collect() };
        let rank = wanted.unwrap_or(ranks[0]);
        if !ranks.contains(&rank) {
            let (path, known) = (self.layout.path.clone(), list(&ranks, 16));
            return Err(Error::NoSuchRank { path, rank, known });
        }
        (self.layout.rank, self.layout.ranks) = (rank, ranks);
        Ok(())
    }
}

/// The start of the file, which says more about a broken one than SQLite's errors do.
struct Header {
    bytes: Vec<u8>,
    length: u64,
}

impl Header {
    fn read(path: &Path) -> Result<Self> {
        let read = || {
            let (file, mut bytes) = (File::open(path)?, Vec::new());
            let length = file.metadata()?.len();
            file.take(HEADER_BYTES).read_to_end(&mut bytes)?;
            Ok(Self { bytes, length })
        };
        read().map_err(crate::Error::reading(path))
    }

    fn check_kind(&self, path: &Path) -> Result<()> {
        let why = match &self.bytes[..] {
            [] => "the file is empty",
            bytes if bytes.starts_with(b"SQLite format 3\0") => return Ok(()),
            bytes if bytes.starts_with(b"version https://git-lfs") => {
                "it is a Git LFS pointer, which `git lfs pull` replaces with the file"
            }
            _ => "it is not an SQLite database, nor a graph capture",
        };
        Err(Error::NotAMemoryReport { path: path.to_owned(), why: why.to_owned() })
    }

    fn field(&self, at: usize, bytes: usize) -> Option<u64> {
        let field = self.bytes.get(at..at + bytes)?;
        Some(field.iter().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    fn page_size(&self) -> Option<u64> {
        self.field(16, 2).map(|size| if size == 1 { 1 << 16 } else { size })
    }

    fn check_length(&self, path: &Path) -> Result<()> {
        // The page count holds only if the two change counters agree.
        let pages = self.field(28, 4).filter(|_| self.field(24, 4) == self.field(92, 4));
        let (pages, page_size) = (pages.unwrap_or(0), self.page_size().unwrap_or(0));
        let expected = (pages * page_size).max(HEADER_BYTES);
        match self.length < expected && !beside(path, "-wal").exists() {
            true => Err(Error::CutOff { path: path.to_owned(), length: self.length, expected }),
            false => Ok(()),
        }
    }

    fn uses_write_ahead_log(&self) -> bool {
        self.bytes.get(18) == Some(&2)
    }
}

fn beside(path: &Path, ending: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(ending);
    name.into()
}

fn connect(path: &Path) -> Result<Connection> {
    let header = Header::read(path)?;
    header.check_kind(path)?;
    // SQLite would otherwise make files beside it, or fail in a folder that is read-only.
    let is_at_rest = header.uses_write_ahead_log() && !beside(path, "-wal").exists();
    let escaped: String = path.as_os_str().as_bytes().iter().map(|b| format!("%{b:02x}")).collect();
    let uri = format!("file:{escaped}?immutable={}", u8::from(is_at_rest));
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
        | OpenFlags::SQLITE_OPEN_URI
        | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    Connection::open_with_flags(uri, flags)
        .and_then(|connection| connection.busy_timeout(PATIENCE).and(Ok(connection)))
        .map_err(|cause| explain(path, cause))
}

fn explain(file: &Path, cause: rusqlite::Error) -> Error {
    let path = file.to_owned();
    match cause.sqlite_error().map(|error| (error.code, error.extended_code.get())) {
        Some((ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked, _)) => Error::Locked { path },
        Some((_, ffi::SQLITE_READONLY_ROLLBACK)) => Error::HalfWritten { path },
        _ => match Header::read(file).and_then(|header| header.check_length(file)) {
            Ok(()) => Error::Damaged { path, cause: cause.to_string() },
            Err(error) => error,
        },
    }
}

/// Takes the name in `config.json`, or else the folder's.
fn report_name(path: &Path) -> String {
    let configured = || {
        let text = Limit::SMALL_FILE.read_file(&path.with_file_name("config.json")).ok()?;
        let config: serde_json::Value = serde_json::from_slice(&text).ok()?;
        config["report_name"].as_str().filter(|name| !name.is_empty()).map(str::to_owned)
    };
    let whole = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let is_usual = [crate::memory::FILE_NAME, capture::beside::USUAL_NAME]
        .contains(&&*plain_name(&whole))
        || capture::beside::host_of(&whole).is_some();
    let named = whole.parent().filter(|_| is_usual).unwrap_or(&whole);
    configured().unwrap_or_else(|| named.file_name().unwrap_or_default().to_string_lossy().into())
}
