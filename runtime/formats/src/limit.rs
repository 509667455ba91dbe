//! Bounds on the files that are read whole, and not as a stream. docs/limits.md lists them.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// A size in MiB.
#[derive(Clone, Copy, Debug)]
pub struct Limit(pub u64);

impl Limit {
    /// This suits source text, and JSON that holds settings or names.
    pub const SMALL_FILE: Self = Self(16);

    pub const fn bytes(self) -> u64 {
        self.0 << 20
    }

    /// All of a stream, which may be unpacked as it is read.
    pub fn read(self, stream: impl Read) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let length = stream.take(self.bytes() + 1).read_to_end(&mut bytes)?;
        self.check(length as u64).map(|()| bytes)
    }

    /// All of a plain file.
    pub fn read_file(self, path: &Path) -> io::Result<Vec<u8>> {
        let file = File::open(path)?;
        self.check(file.metadata()?.len())?;
        self.read(file)
    }

    fn check(self, length: u64) -> io::Result<()> {
        if length <= self.bytes() {
            return Ok(());
        }
        let cause = format!("it holds more than {} MiB, the limit for such a file", self.0);
        Err(io::Error::new(io::ErrorKind::FileTooLarge, cause))
    }
}
