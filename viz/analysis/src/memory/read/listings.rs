//! The `buffers` table, which lists all that is alive after each operation, boiled down as it
//! streams by to what changed. It has millions of rows, so it is read without SQL where it can be.

use std::cmp::Reverse;
use std::sync::Arc;

use super::database::{Database, LARGEST_AMOUNT, Rows};
use super::operations::{self, Operation};
use crate::Result;
use crate::memory::Memory;
use crate::memory::buffer::Place;

const TABLE: &str = "buffers";
const COLUMNS: [&str; 6] =
    ["operation_id", "device_id", "address", "max_size_per_bank", "buffer_type", "buffer_layout"];
const MEMORY_COLUMN: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Listing {
    pub bytes: u64,
    pub sharded: Option<bool>,
}

/// What a place now holds, where that is not what it held before. Layers may share a list.
pub type Changes = Arc<[Change]>;
pub type Change = (Place, Option<Listing>);

/// The rows of one operation.
pub struct Listed {
    /// The operation's position.
    pub at: usize,
    pub buffers: usize,
    /// They count from the last operation that has rows.
    pub changes: Changes,
}

#[derive(Default)]
pub struct Listings {
    pub listed: Vec<Listed>,
    pub unusable_rows: u64,
}

impl Listings {
    pub fn of(listed: Vec<Listed>) -> Self {
        Self { listed, ..Self::default() }
    }

    pub fn read(database: &Database, operations: &[Operation]) -> Result<Self> {
        let by_query = |rows| {
            let mut reader = Reader::new(operations);
            let scanned = database.scan(TABLE, &COLUMNS, rows, |row| {
                let mut cells = std::array::from_fn(|column| row.number(column));
                let named = || Some(Memory::parse(&row.text(MEMORY_COLUMN)?)? as u64);
                cells[MEMORY_COLUMN] = cells[MEMORY_COLUMN].or_else(named);
                reader.add(cells);
            });
            scanned.map(|()| reader)
        };
        let mut reader = Reader::new(operations);
        if database.scan_pages(TABLE, COLUMNS, |cells| reader.add(cells)).is_none() {
            reader = by_query(Rows::All)?;
        }
        // TT-NN writes the rows in order, and sorting millions of them takes seconds.
        if reader.out_of_order {
            reader = by_query(Rows::ByOperation)?;
        }
        reader.end_operation();
        Ok(reader.listings)
    }
}

#[derive(Default)]
struct Reader<'a> {
    operations: &'a [Operation],
    listings: Listings,
    /// The position of the operation whose rows are coming, and those that have come.
    arriving: Option<usize>,
    current: Vec<(Place, Listing)>,
    /// What the operation before it leaves alive, by place.
    last: Vec<(Place, Listing)>,
    out_of_order: bool,
}

impl<'a> Reader<'a> {
    fn new(operations: &'a [Operation]) -> Self {
        Self { operations, ..Self::default() }
    }

    #[inline]
    fn add(&mut self, [id, cells @ ..]: [Option<u64>; COLUMNS.len()]) {
        let same = self.arriving.filter(|&at| Some(self.operations[at].id) == id);
        let at = same.or_else(|| operations::position(self.operations, id?));
        let Some((at, buffer)) = at.zip(buffer(cells)) else {
            self.listings.unusable_rows += 1;
            return;
        };
        self.out_of_order |= self.arriving > Some(at);
        if self.out_of_order {
            return;
        }
        if self.arriving != Some(at) {
            self.end_operation();
            self.arriving = Some(at);
        }
        self.current.push(buffer);
    }

    fn end_operation(&mut self) {
        let Some(at) = self.arriving else { return };
        sort_by_place(&mut self.current);
        let changes = differences(&self.last, &self.current).into();
        self.listings.listed.push(Listed { at, buffers: self.current.len(), changes });
        std::mem::swap(&mut self.last, &mut self.current);
        self.current.clear();
    }
}

#[inline]
fn buffer([device, address, bytes, memory, layout]: [Option<u64>; 5]) -> Option<(Place, Listing)> {
    let amount = |cell: Option<u64>| cell.filter(|&amount| amount < LARGEST_AMOUNT);
    let (device, memory) = (device.unwrap_or(0), Memory::from_code(memory?)?);
    let listing = Listing { bytes: amount(bytes)?, sharded: layout.map(|layout| layout != 0) };
    Some((Place { device, memory, address: amount(address)? }, listing))
}

/// Of several at one place, the largest is kept.
pub fn sort_by_place(rows: &mut Vec<(Place, Listing)>) {
    // The stable sort is the one that gains from rows that come in sorted runs.
    rows.sort_by_key(|&(place, listing)| (place, Reverse(listing.bytes)));
    rows.dedup_by_key(|(place, _)| *place);
}

/// Both lists are sorted by place.
pub fn differences(before: &[(Place, Listing)], after: &[(Place, Listing)]) -> Vec<Change> {
    let mut changes = Vec::new();
    let mut before = before.iter().peekable();
    for &(place, listing) in after {
        while let Some((gone, _)) = before.next_if(|old| old.0 < place) {
            changes.push((*gone, None));
        }
        if before.next_if(|old| old.0 == place).is_none_or(|old| old.1 != listing) {
            changes.push((place, Some(listing)));
        }
    }
    changes.extend(before.map(|(gone, _)| (*gone, None)));
    changes
}
