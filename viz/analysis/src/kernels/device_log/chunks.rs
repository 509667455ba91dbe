//! Cuts a stream into chunks of whole lines, and has them parsed on all cores, in order.

use std::io::Read;
use std::sync::{Mutex, mpsc};
use std::{io, thread};

use crate::table::Table;

/// A chunk stays in a core's cache from being read to being parsed. No line may be longer.
pub(super) const CHUNK_BYTES: usize = 256 << 10;
/// More workers than this only wait for the one that is reading.
const MOST_WORKERS: usize = 8;
const RESULTS_AHEAD: usize = 32;

#[derive(Debug)]
pub(super) enum ChunkError {
    Read(io::Error),
    LongLine,
}

pub(super) struct Chunks {
    pub table: Table,
    /// The start of the line that the last chunk cut.
    carried: Vec<u8>,
    finished: bool,
}

impl Chunks {
    pub fn new(table: Table) -> Self {
        Self { table, carried: Vec::new(), finished: false }
    }

    fn next(&mut self, buffer: &mut [u8]) -> Result<usize, ChunkError> {
        let kept = self.carried.len();
        buffer[..kept].copy_from_slice(&self.carried);
        self.finished = true;
        let filled = kept + self.table.read(&mut buffer[kept..]).map_err(ChunkError::Read)?;
        if filled < buffer.len() {
            return Ok(filled);
        }
        let end = memchr::memrchr(b'\n', buffer).ok_or(ChunkError::LongLine)? + 1;
        buffer[end..].clone_into(&mut self.carried);
        self.finished = false;
        Ok(end)
    }

    /// Gives each chunk to one of several parsers, and the results to `consume` in file order,
    /// with the number of the parser.
    pub fn parse<P: FnMut(&[u8]) -> T, T: Send, E>(
        &mut self,
        new_parser: impl Fn() -> P + Sync,
        mut consume: impl FnMut(usize, Result<T, ChunkError>) -> Result<(), E>,
    ) -> Result<(), E> {
        let workers = thread::available_parallelism().map_or(1, usize::from).min(MOST_WORKERS);
        let chunks = Mutex::new(self);
        let (queue, results) = mpsc::sync_channel(RESULTS_AHEAD);
        thread::scope(|scope| {
            for worker in 0..workers {
                let (queue, chunks, new_parser) = (queue.clone(), &chunks, &new_parser);
                scope.spawn(move || {
                    let mut parse = new_parser();
                    let mut buffer = vec![0; CHUNK_BYTES];
                    while let Some(mut chunks) = chunks.lock().ok().filter(|c| !c.finished) {
                        // The place in the queue is taken under the lock, which keeps the order.
                        let (answer, place) = mpsc::sync_channel(1);
                        if queue.send(place).is_err() {
                            return;
                        }
                        let length = chunks.next(&mut buffer);
                        drop(chunks);
                        let result = length.map(|length| parse(&buffer[..length]));
                        if answer.send((worker, result)).is_err() {
                            return;
                        }
                    }
                });
            }
            drop(queue);
            let mut results = results.into_iter().map_while(|place| place.recv().ok());
            results.try_for_each(|(worker, result)| consume(worker, result))
        })
    }
}
