//! Reads a table of integers straight from the pages of its file, several times as fast as SQL does.
//!
//! It knows the plain case of <https://www.sqlite.org/fileformat2.html#b_tree_pages> alone, and gives
//! up on anything else, damage included. The caller then asks SQLite, which also words the error.

use std::fs::File;
use std::os::unix::fs::FileExt;

use foldhash::HashSet;

const INTERIOR_PAGE: u8 = 5;
const LEAF_PAGE: u8 = 13;
/// A row longer than the page less this goes on in other pages.
const LEAF_MARGIN: usize = 35;
/// The bytes of a value, by its type. Type 0 is NULL, and 8 and 9 stand for the integers 0 and 1.
const WIDTHS: [u8; 10] = [0, 1, 2, 3, 4, 6, 8, 8, 0, 0];
const REAL: u8 = 7;

pub(super) struct TablePages {
    pub file: File,
    pub page_size: usize,
    /// The bytes at the end of each page that are not SQLite's.
    pub reserved: usize,
    pub root: u32,
    /// For each column of the table up to the last that is wanted, its place among the wanted.
    pub places: Vec<Option<usize>>,
}

impl TablePages {
    /// Visits the rows in the order of their rowids, each as so many cells. A cell is `None` if it is
    /// NULL or negative, or if no column has its place.
    pub fn scan(&self, width: usize, mut visit: impl FnMut(&[Option<u64>])) -> Option<()> {
        let longest_row = self.page_size.checked_sub(self.reserved + LEAF_MARGIN)?;
        let (mut page, mut cells) = (vec![0; self.page_size + 8], vec![None; width]);
        let (mut waiting, mut seen) = (vec![self.root], HashSet::default());
        while let Some(number) = waiting.pop() {
            // The first page holds the schema, and a page that comes twice would make a loop.
            if number < 2 || !seen.insert(number) {
                return None;
            }
            let offset = u64::from(number - 1) * self.page_size as u64;
            self.file.read_exact_at(&mut page[..self.page_size], offset).ok()?;
            let count = usize::from(u16::from_be_bytes(bytes(&page, 3)?));
            let starts = |header: usize| {
                let (pointers, _) = page.get(header..header + 2 * count)?.as_chunks();
                Some(pointers.iter().map(|&pointer| usize::from(u16::from_be_bytes(pointer))))
            };
            match page[0] {
                INTERIOR_PAGE => {
                    // The last child stands in the header, and the first must come off first.
                    for at in std::iter::once(8).chain(starts(12)?.rev()) {
                        waiting.push(u32::from_be_bytes(bytes(&page, at)?));
                    }
                }
                LEAF_PAGE => {
                    for at in starts(8)? {
                        let (rest, length) =
                            record(page.get(at..)?).filter(|it| it.1 <= longest_row)?;
                        self.decode(rest, length, &mut cells)?;
                        visit(&cells);
                    }
                }
                _ => return None,
            }
        }
        Some(())
    }

    /// A record is its header's length, the type of each value, and then the values. `rest` goes on
    /// after it, so that a value of any width can be read as eight bytes, without a branch.
    #[inline]
    fn decode(&self, rest: &[u8], length: usize, cells: &mut [Option<u64>]) -> Option<()> {
        let mut at = usize::from(*rest.first().filter(|&&header| header < 0x80)?);
        let types = rest.get(1..at)?.get(..self.places.len())?;
        for (&kind, place) in types.iter().zip(&self.places) {
            let width = WIDTHS.get(usize::from(kind)).map(|&width| usize::from(width));
            let Some(place) = *place else {
                at += width
                    .or_else(|| (12..0x80).contains(&kind).then(|| usize::from(kind - 12) / 2))?;
                continue;
            };
            let (width, word) =
                (width.filter(|_| kind != REAL)?, i64::from_be_bytes(bytes(rest, at)?));
            let number = if width == 0 { i64::from(kind) - 8 } else { word >> (64 - 8 * width) };
            cells[place] = u64::try_from(number).ok();
            at += width;
        }
        (at <= length).then_some(())
    }
}

fn bytes<const LENGTH: usize>(page: &[u8], at: usize) -> Option<[u8; LENGTH]> {
    page.get(at..)?.first_chunk().copied()
}

/// A leaf's cell is its record's length, its rowid and then its record. This gives the bytes from
/// the record on, and that length.
#[inline]
fn record(cell: &[u8]) -> Option<(&[u8], usize)> {
    let (length, rest) = match cell {
        [length @ 0..=0x7f, rest @ ..] => (usize::from(*length), rest),
        [high, low @ 0..=0x7f, rest @ ..] => {
            (usize::from(high & 0x7f) << 7 | usize::from(*low), rest)
        }
        _ => return None,
    };
    let rowid_bytes = rest.iter().take(8).position(|&byte| byte < 0x80).map_or(9, |last| last + 1);
    Some((rest.get(rowid_bytes..)?, length))
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use rusqlite::Connection;

    use crate::memory::read::database::{Database, Rows};

    const COLUMNS: [&str; 4] = ["operation_id", "address", "absent", "buffer_type"];
    type Table = Vec<[Option<u64>; 4]>;

    /// It has integers of every width, holes, two ranks and a column of text that nobody wants.
    fn write(path: &Path, page_size: usize, afterwards: &str) {
        let script = format!(
            "PRAGMA page_size = {page_size};
             CREATE TABLE operations (operation_id int, name text, rank int);
             INSERT INTO operations VALUES (1, 'a', 0), (1, 'a', 1);
             CREATE TABLE buffers (buffer_type int, note text, operation_id int, address int,
                                   max_size_per_bank int, rank int);
             WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 3000)
             INSERT INTO buffers SELECT nullif(i % 4, 3), printf('%.*c', i % 40, 'x'), i,
                                        (1 << (i % 64)) - i % 3, 0.5, i % 5 = 0 FROM n;
             DELETE FROM buffers WHERE operation_id BETWEEN 500 AND 900;
             UPDATE buffers SET rowid = -rowid WHERE operation_id = 7;
             {afterwards}"
        );
        Connection::open(path).unwrap().execute_batch(&script).unwrap();
    }

    fn from_pages(database: &Database) -> Option<Table> {
        let mut rows = Table::new();
        database.scan_pages("buffers", COLUMNS, |cells| rows.push(cells)).map(|()| rows)
    }

    #[test]
    fn the_pages_give_what_sqlite_does() {
        let folder = tempfile::tempdir().unwrap();
        for (page_size, rank) in [(512, 0), (4096, 1), (65536, 0)] {
            let path = folder.path().join(page_size.to_string());
            write(&path, page_size, "");
            let (database, mut rows) = (Database::open(&path, Some(rank)).unwrap().0, Table::new());
            let scanned = database.scan("buffers", &COLUMNS, Rows::All, |row| {
                rows.push([0, 1, 2, 3].map(|column| row.number(column)));
            });
            assert!(scanned.is_ok() && rows.len() > 500);
            assert_eq!(from_pages(&database), Some(rows));
        }
    }

    #[test]
    fn an_unusual_table_is_left_to_sqlite() {
        let folder = tempfile::tempdir().unwrap();
        let changes = [
            "UPDATE buffers SET buffer_type = 'L1' WHERE operation_id = 2001",
            "UPDATE buffers SET note = printf('%.*c', 5000, 'x') WHERE operation_id = 2001",
            "ALTER TABLE buffers ADD absent int DEFAULT 3",
            "DROP TABLE buffers; CREATE TABLE buffers (operation_id integer PRIMARY KEY,
             address int, max_size_per_bank int, buffer_type int)",
        ];
        for (at, change) in changes.into_iter().enumerate() {
            let path = folder.path().join(at.to_string());
            write(&path, 4096, change);
            assert_eq!(from_pages(&Database::open(&path, None).unwrap().0), None, "{change}");
        }
        let path = folder.path().join("still written");
        write(&path, 4096, "PRAGMA journal_mode = WAL");
        let writer = Connection::open(&path).unwrap();
        writer.execute("DELETE FROM buffers", []).unwrap();
        assert_eq!(from_pages(&Database::open(&path, None).unwrap().0), None);
    }

    #[test]
    fn damaged_pages_end_the_scan() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("db");
        write(&path, 512, "");
        let (whole, mut random) = (std::fs::read(&path).unwrap(), fastrand::Rng::with_seed(1));
        let refused = (0..100).filter(|_| {
            let mut damaged = whole.clone();
            (0..8).for_each(|_| damaged[random.usize(1024..whole.len())] = random.u8(..));
            std::fs::write(&path, damaged).unwrap();
            from_pages(&Database::open(&path, None).unwrap().0).is_none()
        });
        assert!(refused.count() > 10);
    }
}
