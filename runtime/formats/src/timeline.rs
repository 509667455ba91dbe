//! Every zone of a launch on one chip, and its critical path, as the emulator streams them out.
//!
//! The file is a row of [`Chunk`]s in the postcard encoding, each after its length as a
//! little-endian `u32`. Its version is that of the counters that name it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use ttl_chip::{NocCoord, Risc};

use crate::{Error, Result};

pub const EXTENSION: &str = "timeline";
/// The most zones or legs in a chunk.
pub const CHUNK_ITEMS: usize = 1024;
const LARGEST_CHUNK: u32 = 64 * CHUNK_ITEMS as u32;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Chunk {
    /// They are in the order in which they ended, which a RISC's chunks keep too.
    Zones {
        node: NocCoord,
        risc: Risc,
        /// What the first zone's step counts from, in cycles since the kernel began.
        after: u64,
        zones: Vec<Zone>,
    },
    /// The legs go from the launch's end backwards. These follow all zones.
    CriticalPath(Vec<Leg>),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Zone {
    /// Index into the thread's sites.
    pub site: u32,
    /// This passes between the end of the zone before and the end of this one.
    pub step: u64,
    pub duration: u64,
}

/// A stretch in which the launch's end depends on one thread of one node.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Leg {
    pub node: NocCoord,
    /// The math RISC stands for the compute thread.
    pub risc: Risc,
    /// It counts cycles since the kernels began.
    pub start: u64,
    pub duration: u64,
}

impl Chunk {
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let bytes = postcard::to_extend(self, Vec::with_capacity(4 * CHUNK_ITEMS));
        let bytes = bytes.map_err(io::Error::other)?;
        out.write_all(&(bytes.len() as u32).to_le_bytes())?;
        out.write_all(&bytes)
    }
}

/// A [`Chunk::Zones`] in the making. A launch can have hundreds of millions of zones, so each is
/// encoded as it comes, and without serde.
#[derive(Default)]
pub struct ZoneChunk {
    bytes: Vec<u8>,
    count: usize,
}

impl ZoneChunk {
    #[inline(always)]
    pub fn push(&mut self, Zone { site, step, duration }: Zone) {
        self.count += 1;
        if (u64::from(site) | step | duration) < 0x80 {
            return self.bytes.extend_from_slice(&[site as u8, step as u8, duration as u8]);
        }
        // A varint has seven bits a byte, and the eighth says that more follow.
        for mut number in [site.into(), step, duration] {
            while number >= 0x80 {
                self.bytes.push(number as u8 | 0x80);
                number >>= 7;
            }
            self.bytes.push(number as u8);
        }
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.count = 0;
    }

    pub fn write(
        &self,
        node: NocCoord,
        risc: Risc,
        after: u64,
        out: &mut impl Write,
    ) -> io::Result<()> {
        const VARIANT: u32 = 0;
        let head = postcard::to_extend(&(VARIANT, node, risc, after, self.count), Vec::new());
        let head = head.map_err(io::Error::other)?;
        out.write_all(&((head.len() + self.bytes.len()) as u32).to_le_bytes())?;
        out.write_all(&head)?;
        out.write_all(&self.bytes)
    }
}

pub struct Reader<'a> {
    path: &'a Path,
    file: BufReader<File>,
    /// The next chunk begins here.
    pub offset: u64,
}

impl<'a> Reader<'a> {
    pub fn open(path: &'a Path, offset: u64) -> Result<Self> {
        let mut file = BufReader::new(File::open(path).map_err(Error::reading(path))?);
        file.seek(SeekFrom::Start(offset)).map_err(Error::reading(path))?;
        Ok(Self { path, file, offset })
    }

    pub fn next_chunk(&mut self) -> Result<Option<Chunk>> {
        if self.file.fill_buf().map_err(Error::reading(self.path))?.is_empty() {
            return Ok(None);
        }
        let chunk = self.decode().ok_or_else(|| Error::Inconsistent {
            path: self.path.to_owned(),
            problem: format!("it cannot be read from byte {} on", self.offset),
        });
        chunk.map(Some)
    }

    fn decode(&mut self) -> Option<Chunk> {
        let mut length = [0; 4];
        self.file.read_exact(&mut length).ok()?;
        let length = Some(u32::from_le_bytes(length)).filter(|&it| it <= LARGEST_CHUNK)?;
        let mut bytes = vec![0; length as usize];
        self.file.read_exact(&mut bytes).ok()?;
        let chunk = postcard::from_bytes(&bytes).ok()?;
        self.offset += 4 + u64::from(length);
        Some(chunk)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zones_that_are_encoded_one_by_one_have_the_bytes_of_postcard() {
        let numbers = [0, 1, 127, 128, 16_383, 16_384, u32::MAX.into(), u64::MAX];
        let pairs = numbers.iter().flat_map(|&step| numbers.map(|duration| (step, duration)));
        let zone = |(site, (step, duration))| Zone { site, step, duration };
        let zones: Vec<_> = (0..200).zip(pairs.cycle()).map(zone).collect();
        let mut chunk = ZoneChunk::default();
        zones.iter().for_each(|&zone| chunk.push(zone));

        let (node, risc, after) = (NocCoord::new(3, 200), Risc::Trisc2, 70_000);
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        chunk.write(node, risc, after, &mut ours).unwrap();
        Chunk::Zones { node, risc, after, zones }.write(&mut theirs).unwrap();
        assert_eq!(ours, theirs);
    }
}
