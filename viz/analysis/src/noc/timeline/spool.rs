//! A list of words for each step, kept in an unlinked temporary file.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use crate::{Error, Result};

/// How many bytes are read or written at a time.
const BATCH: usize = 1 << 18;

pub(super) type Word = [u8; 4];

pub(super) struct Spool {
    file: File,
    /// Where each step begins, and where the last ends.
    offsets: Vec<u64>,
    unwritten: Vec<u8>,
}

fn failure(cause: io::Error) -> Error {
    let cause = format!("{cause}; a timeline's index needs room there, or in what TMPDIR names");
    Error::writing(&std::env::temp_dir())(io::Error::other(cause))
}

impl Spool {
    pub fn new() -> Result<Self> {
        let file = tempfile::tempfile().map_err(failure)?;
        Ok(Self { file, offsets: vec![0], unwritten: Vec::new() })
    }

    pub fn push(&mut self, words: impl Iterator<Item = u32>) -> Result<()> {
        let before = self.unwritten.len();
        words.for_each(|word| self.unwritten.extend_from_slice(&word.to_ne_bytes()));
        let end = self.offsets[self.offsets.len() - 1] + (self.unwritten.len() - before) as u64;
        self.offsets.push(end);
        if self.unwritten.len() < BATCH { Ok(()) } else { self.flush() }
    }

    /// Must follow the last `push`.
    pub fn flush(&mut self) -> Result<()> {
        self.file.write_all(&self.unwritten).map_err(failure)?;
        self.unwritten.clear();
        Ok(())
    }

    /// The number of words of each step.
    pub fn lengths(&self) -> impl Iterator<Item = usize> + '_ {
        self.offsets.windows(2).map(|ends| (ends[1] - ends[0]) as usize / size_of::<Word>())
    }

    pub fn scan(&self, steps: Range<usize>, mut visit: impl FnMut(usize, &[Word])) -> Result<()> {
        let (mut first, mut batch) = (steps.start, Vec::new());
        while first < steps.end {
            let start = self.offsets[first];
            let within = |step: usize| (self.offsets[step] - start) as usize;
            let end = (first + 1..steps.end).find(|&step| within(step) >= BATCH);
            let end = end.unwrap_or(steps.end);
            batch.resize(within(end), 0);
            self.file.read_exact_at(&mut batch, start).map_err(failure)?;
            for step in first..end {
                visit(step, batch[within(step)..within(step + 1)].as_chunks().0);
            }
            first = end;
        }
        Ok(())
    }
}
