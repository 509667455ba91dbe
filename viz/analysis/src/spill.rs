//! Append-only stores: in memory while they are small, and then in an unlinked temporary file.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use crate::{Error, Result};

/// How many bytes are read or written at a time.
const BATCH: usize = if cfg!(test) { 10_000 } else { 256 << 10 };

pub(crate) struct Spill {
    file: Option<File>,
    /// The length of the file, which `pending` follows.
    written: u64,
    pending: Vec<u8>,
    most_pending: usize,
}

impl Default for Spill {
    fn default() -> Self {
        Self::beyond(16 * BATCH)
    }
}

/// For `map_err` on whatever a [`Spill`] does.
pub(crate) fn failure(cause: io::Error) -> Error {
    let cause = format!("{cause}; a timeline needs room there, or in what TMPDIR names");
    Error::writing(&std::env::temp_dir())(io::Error::other(cause))
}

impl Spill {
    /// One that needs no file for its first `bytes`.
    pub fn beyond(bytes: usize) -> Self {
        Self { file: None, written: 0, pending: Vec::new(), most_pending: bytes }
    }

    fn end(&self) -> u64 {
        self.written + self.pending.len() as u64
    }

    /// Gives the place of the first of `records`.
    #[inline]
    fn append_bytes<R: AsRef<[u8]>>(
        &mut self,
        records: impl Iterator<Item = R>,
    ) -> io::Result<u64> {
        if self.pending.len() >= self.most_pending {
            let file = self.file.take().map_or_else(tempfile::tempfile, Ok)?;
            self.file.insert(file).write_all(&self.pending)?;
            (self.written, self.most_pending) = (self.end(), BATCH);
            self.pending.clear();
            self.pending.shrink_to(2 * BATCH);
        }
        let place = self.end();
        records.for_each(|record| self.pending.extend_from_slice(record.as_ref()));
        Ok(place)
    }

    fn read_bytes(&self, place: u64, bytes: &mut [u8]) -> io::Result<()> {
        let in_file = (self.written.saturating_sub(place) as usize).min(bytes.len());
        let (early, late) = bytes.split_at_mut(in_file);
        let from = place.saturating_sub(self.written) as usize;
        late.copy_from_slice(&self.pending[from..from + late.len()]);
        self.file.as_ref().map_or(Ok(()), |file| file.read_exact_at(early, place))
    }

    /// Gives the place from which [`Self::read`] gets the records back.
    #[inline]
    pub fn append<const N: usize>(
        &mut self,
        records: impl IntoIterator<Item = [u64; N]>,
    ) -> io::Result<u64> {
        self.append_bytes(records.into_iter().flatten().map(u64::to_le_bytes))
    }

    pub fn read<const N: usize, const COUNT: usize>(
        &self,
        place: u64,
    ) -> io::Result<[[u64; N]; COUNT]> {
        let mut records = [[[0; 8]; N]; COUNT];
        self.read_bytes(place, records.as_flattened_mut().as_flattened_mut())?;
        Ok(records.map(|record| record.map(u64::from_le_bytes)))
    }

    /// Visits all records in order, where all have `N` words.
    pub fn replay<const N: usize>(
        &self,
        mut visit: impl FnMut([u64; N]) -> io::Result<()>,
    ) -> io::Result<()> {
        let (size, mut batch) = (8 * N, Vec::new());
        for place in (0..self.end()).step_by(BATCH / size * size) {
            batch.resize(((self.end() - place) as usize).min(BATCH) / size, [[0; 8]; N]);
            self.read_bytes(place, batch.as_flattened_mut().as_flattened_mut())?;
            batch.iter().try_for_each(|record| visit(record.map(u64::from_le_bytes)))?;
        }
        Ok(())
    }
}

pub(crate) type Word = [u8; 4];

/// Numbered lists of words.
#[derive(Default)]
pub(crate) struct Lists {
    spill: Spill,
    starts: Vec<u64>,
}

impl Lists {
    pub fn push(&mut self, words: impl Iterator<Item = u32>) -> Result<()> {
        self.starts.push(self.spill.append_bytes(words.map(u32::to_ne_bytes)).map_err(failure)?);
        Ok(())
    }

    fn start(&self, list: usize) -> u64 {
        self.starts.get(list).copied().unwrap_or(self.spill.end())
    }

    /// The number of words in the longest list.
    pub fn longest(&self) -> usize {
        let bytes = (0..self.starts.len()).map(|list| self.start(list + 1) - self.start(list));
        bytes.max().unwrap_or(0) as usize / size_of::<Word>()
    }

    pub fn scan(&self, lists: Range<usize>, mut visit: impl FnMut(usize, &[Word])) -> Result<()> {
        let (mut first, mut batch) = (lists.start, Vec::new());
        while first < lists.end {
            let start = self.start(first);
            let within = |list: usize| (self.start(list) - start) as usize;
            let end = (first + 1..lists.end).find(|&list| within(list) >= BATCH);
            let end = end.unwrap_or(lists.end);
            batch.resize(within(end), 0);
            self.spill.read_bytes(start, &mut batch).map_err(failure)?;
            for list in first..end {
                visit(list, batch[within(list)..within(list + 1)].as_chunks().0);
            }
            first = end;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_come_back_from_the_file_and_from_memory() {
        let (records, mut spill) =
            (Vec::from_iter((0..5000).map(|n| [n, !n, 7])), Spill::beyond(100));
        let places = Vec::from_iter(records.iter().map(|&record| spill.append([record]).unwrap()));
        assert!(spill.written > 0 && !spill.pending.is_empty());
        for (pair, &place) in records.windows(2).zip(&places) {
            assert_eq!(spill.read::<3, 2>(place).unwrap(), pair);
        }
        let mut replayed = Vec::new();
        spill
            .replay(|record| {
                replayed.push(record);
                Ok(())
            })
            .unwrap();
        assert_eq!(replayed, records);
    }
}
