//! Holds a timeline's events until their chip's first moment is known: in memory while they are
//! few, and then in a temporary file.

use std::io::{self, BufReader, BufWriter, Read, Seek, Write};

use tempfile::SpooledTempFile;

const MOST_IN_MEMORY: usize = 48 << 20;
const BUFFER_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// What follows is on track `index`, in launch `value`.
    Run,
    /// The others' `index` is a label. A zone's `value` is its duration.
    Zone,
    Data,
    Instant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Item {
    pub kind: Kind,
    pub index: usize,
    pub time: i64,
    pub value: u64,
}

pub(super) struct Spool {
    file: BufWriter<SpooledTempFile>,
    items: u64,
}

impl Spool {
    pub fn new() -> Self {
        Self {
            file: BufWriter::with_capacity(BUFFER_BYTES, SpooledTempFile::new(MOST_IN_MEMORY)),
            items: 0,
        }
    }

    #[inline]
    pub fn push(&mut self, item: Item) -> io::Result<()> {
        self.items += 1;
        let words = [(item.index as u64) << 2 | item.kind as u64, item.time as u64, item.value];
        self.file.write_all(words.map(u64::to_le_bytes).as_flattened())
    }

    pub fn replay(self) -> io::Result<impl Iterator<Item = io::Result<Item>>> {
        let mut file = self.file.into_inner()?;
        file.rewind()?;
        let mut file = BufReader::with_capacity(BUFFER_BYTES, file);
        Ok((0..self.items).map(move |_| {
            let mut words = [[0; 8]; 3];
            file.read_exact(words.as_flattened_mut())?;
            let [head, time, value] = words.map(u64::from_le_bytes);
            let kind = [Kind::Run, Kind::Zone, Kind::Data, Kind::Instant][head as usize & 3];
            Ok(Item { kind, index: (head >> 2) as usize, time: time as i64, value })
        }))
    }
}
