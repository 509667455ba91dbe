//! Opens a text file as UTF-8, whether it is plain, gzip or zstd, or was saved as UTF-16.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::{Error, Result};

pub type Stream = Box<dyn Read + Send>;

/// Counts the bytes taken from disk, for a progress bar on another thread to watch.
#[derive(Clone, Debug, Default)]
pub struct Progress {
    expected: Arc<AtomicU64>,
    done: Arc<AtomicU64>,
}

impl Progress {
    /// Announces that these files are about to be read.
    pub fn expect<'a>(&self, files: impl IntoIterator<Item = &'a Path>) {
        let sizes = files.into_iter().filter_map(|file| file.metadata().ok());
        self.expected.fetch_add(sizes.map(|file| file.len()).sum(), Ordering::Relaxed);
    }

    /// The bytes read and the bytes announced.
    pub fn position(&self) -> (u64, u64) {
        (self.done.load(Ordering::Relaxed), self.expected.load(Ordering::Relaxed))
    }
}

struct Counted(File, Progress);

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        self.1.done.fetch_add(length as u64, Ordering::Relaxed);
        Ok(length)
    }
}

/// The text of a file, without a byte order mark. Its first bytes decide, not its name.
///
/// UTF-8 passes through unchecked, so that a position in a plain file's text is that on disk.
pub fn open(path: &Path, progress: &Progress) -> Result<Stream> {
    let decode = || -> io::Result<Stream> {
        let file = Counted(File::open(path)?, progress.clone());
        let plain: Stream = match niffler::send::get_reader(Box::new(file)) {
            Ok((plain, _)) => plain,
            Err(niffler::Error::FileTooShort) => Box::new(File::open(path)?),
            Err(niffler::Error::IOError(cause)) => return Err(cause),
            Err(niffler::Error::FeatureDisabled) => {
                return Err(io::Error::other("it is bzip2 or xz; unpack it, or use gzip or zstd"));
            }
        };
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(plain);
        // Compressed data that is cut before its first byte must not pass for an empty file.
        let mut text = BufReader::new(text);
        text.fill_buf()?;
        Ok(Box::new(text))
    };
    decode().map_err(Error::reading(path))
}

/// Reads until `buffer` is full or the stream ends, and returns the length read.
///
/// A compressed file that was cut short ends there too, and sets `cut`.
pub fn fill(stream: &mut dyn Read, buffer: &mut [u8], cut: &mut bool) -> io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() && !*cut {
        match stream.read(&mut buffer[filled..]) {
            Ok(0) => break,
            Ok(length) => filled += length,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => *cut = true,
            Err(error) => return Err(error),
        }
    }
    Ok(filled)
}

/// A file's name without `.gz` or `.zst`, and with its ending in lower case.
pub fn plain_name(path: &Path) -> String {
    let mut name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let ending = |name: &str, among: &[&str]| {
        name.rfind('.')
            .filter(|&dot| among.iter().any(|ending| name[dot..].eq_ignore_ascii_case(ending)))
    };
    name.truncate(ending(&name, &[".gz", ".zst", ".zstd"]).unwrap_or(name.len()));
    if let Some(dot) = ending(&name, &[".csv", ".json"]) {
        name[dot..].make_ascii_lowercase();
    }
    name
}

/// Describes the text that stood where something else was expected, as a clause after "but".
pub fn describe(text: &[u8]) -> String {
    let text = text.trim_ascii();
    let line = text.split(|&byte| byte == b'\n').next().unwrap_or_default();
    let start: String = String::from_utf8_lossy(line).trim().chars().take(60).collect();
    if text.is_empty() {
        "the file is empty".to_owned()
    } else if text.starts_with(b"PK\x03\x04") {
        "this is a zip archive or a spreadsheet; unpack it, or save it as CSV".to_owned()
    } else if text.starts_with(b"version https://git-lfs") {
        "this is a Git LFS pointer; fetch the file with `git lfs pull`".to_owned()
    } else if start.chars().any(|c| c.is_control() && c != '\t' && c != '\r') {
        "the file holds binary data".to_owned()
    } else {
        format!("found `{}`", start.replace('\r', " "))
    }
}
