//! An append-only store: in memory while it is small, and then in an unlinked temporary file.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;

const MOST_IN_MEMORY: usize = if cfg!(test) { 10_000 } else { 4 << 20 };

#[derive(Default)]
pub(super) struct Pages {
    file: Option<File>,
    /// The length of the file, which `pending` follows.
    written: u64,
    pending: Vec<u8>,
}

impl Pages {
    /// Gives the place from which [`Self::read`] gets the records back.
    pub fn append<const N: usize>(
        &mut self,
        records: impl Iterator<Item = [u64; N]>,
    ) -> io::Result<u64> {
        if self.pending.len() >= MOST_IN_MEMORY {
            let file = self.file.take().map_or_else(tempfile::tempfile, Ok)?;
            self.file.insert(file).write_all(&self.pending)?;
            self.written += self.pending.len() as u64;
            self.pending.clear();
        }
        let place = self.written + self.pending.len() as u64;
        for record in records {
            self.pending.extend_from_slice(record.map(u64::to_le_bytes).as_flattened());
        }
        Ok(place)
    }

    pub fn read<const N: usize, const COUNT: usize>(
        &self,
        place: u64,
    ) -> io::Result<[[u64; N]; COUNT]> {
        let mut records = [[[0; 8]; N]; COUNT];
        let bytes = records.as_flattened_mut().as_flattened_mut();
        match &self.file {
            Some(file) if place < self.written => file.read_exact_at(bytes, place)?,
            _ => {
                let from = (place - self.written) as usize;
                bytes.copy_from_slice(&self.pending[from..from + bytes.len()]);
            }
        }
        Ok(records.map(|record| record.map(u64::from_le_bytes)))
    }
}
