//! Unpacks zip and tar into a draft. Nothing that an archive says of itself is trusted.

use std::cell::Cell;
use std::fmt::Display;
use std::io::{self, BufReader, Cursor, Read, Seek};

use infer::archive::{is_gz, is_tar, is_zip, is_zst};
use tar::EntryType;

use super::draft::{Draft, now};
use super::limits::bad_entry;
use super::quota::Stay;
use crate::{Error, Result};

const BLOCK: u64 = 512;
/// This allows for the headers of one entry, which the tar reader holds in memory, and for the last
/// padding.
const MOST_OVERHEAD: u64 = 4 << 20;

pub(super) fn damaged(cause: impl Display) -> Error {
    let cause = String::from_iter(cause.to_string().chars().take(300));
    Error::Unusable(format!(
        "the archive is damaged or cut short ({}), so nothing was stored. Pack or send it again",
        ttl_analysis::text::printable(&cause)
    ))
}

/// Tells the format by its first bytes.
pub(super) fn unpack(stream: &mut dyn Read, draft: &mut Draft) -> Result<()> {
    let (start, stream) = peek(stream)?;
    let mut decoded: Box<dyn Read + '_> = match &start[..] {
        start if is_zip(start) => return unpack_zip(stream, draft),
        start if is_gz(start) => Box::new(flate2::read::MultiGzDecoder::new(stream)),
        start if is_zst(start) => Box::new(zstd::Decoder::new(stream).map_err(damaged)?),
        _ => Box::new(stream),
    };
    let (start, mut stream) = peek(&mut decoded)?;
    if !is_tar(&start) {
        return Err(Error::Unusable(
            "this is not a zip or a tar (plain, gzip or zstd). Unpack it, and upload the folder"
                .to_owned(),
        ));
    }
    unpack_tar(&mut stream, draft)
}

/// The first block, and the whole stream.
fn peek(stream: &mut dyn Read) -> Result<(Vec<u8>, impl Read)> {
    let mut start = Vec::new();
    (&mut *stream).take(BLOCK).read_to_end(&mut start).map_err(damaged)?;
    Ok((start.clone(), Cursor::new(start).chain(stream)))
}

/// What macOS adds to the archives that it makes.
pub fn is_litter(name: &str) -> bool {
    name.split('/').any(|part| part == "__MACOSX" || part == ".DS_Store" || part.starts_with("._"))
}

/// A tar ends with a mark, so its stream may not end by itself; nor may it outrun its allowance.
struct Rationed<'a> {
    stream: &'a mut dyn Read,
    allowance: &'a Cell<u64>,
}

impl Read for Rationed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.stream.read(buffer)?;
        if length == 0 && !buffer.is_empty() {
            return Err(io::Error::other("it ends too soon"));
        }
        let left = self.allowance.get().checked_sub(length as u64);
        self.allowance.set(left.ok_or_else(|| io::Error::other("a header is far too long"))?);
        Ok(length)
    }
}

pub fn unpack_tar(stream: &mut dyn Read, draft: &mut Draft) -> Result<()> {
    let allowance = Cell::new(MOST_OVERHEAD);
    let mut archive = tar::Archive::new(Rationed { stream: &mut *stream, allowance: &allowance });
    for entry in archive.entries().map_err(damaged)? {
        let mut entry = entry.map_err(damaged)?;
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let (size, kind) = (entry.size(), entry.header().entry_type());
        allowance.set(size.saturating_add(MOST_OVERHEAD));
        match kind {
            EntryType::Directory | EntryType::XGlobalHeader => drop(draft.count(&name, size)?),
            _ if is_litter(&name) => drop(draft.count(&name, size)?),
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                draft.add(&name, size, entry.header().mtime().unwrap_or(0), &mut entry)?;
            }
            EntryType::Link if size == 0 => {
                let target = entry.link_name_bytes().unwrap_or_default();
                draft.add_twin(&name, &String::from_utf8_lossy(&target))?;
            }
            _ => {
                draft.count(&name, size)?;
                draft.leave_out(&name);
            }
        }
        io::copy(&mut entry, &mut io::sink()).map_err(damaged)?;
        allowance.set(MOST_OVERHEAD);
    }
    // A compressed stream has its checksum at the end.
    io::copy(&mut stream.take(MOST_OVERHEAD), &mut io::sink()).map(drop).map_err(damaged)
}

/// A zip has its index at the end, so it goes to disk first.
fn unpack_zip(stream: impl Read, draft: &mut Draft) -> Result<()> {
    let mut file = draft.scratch()?;
    let mut stream = stream.take(draft.limits.bytes + 1);
    let packed = draft.copy(&mut stream, &mut file, "the uploaded zip".as_ref(), Stay::Passing)?;
    draft.limits.check(0, packed)?;
    file.rewind().map_err(damaged)?;
    let mut archive = zip::ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
    if archive.has_duplicate_names() {
        return Err(damaged("two entries have one name"));
    }
    draft.limits.check(archive.len() as u64, 0)?;
    // Its own times have no zone. With one time for all, the dates in names decide what is newest.
    let modified = now();
    for index in 0..archive.len() {
        let about = archive.by_index_raw(index).map_err(damaged)?;
        let name = about.name().map_err(damaged)?.replace('\\', "/");
        let is_plain = matches!(about.unix_mode().unwrap_or(0) >> 12, 0 | 0o10);
        let size = about.size();
        drop(about);
        if name.ends_with('/') || is_litter(&name) {
            draft.count(&name, 0)?;
        } else if is_plain {
            let unreadable = |cause| bad_entry(&name, &format!("cannot be unpacked ({cause})"));
            draft.add(&name, size, modified, &mut archive.by_index(index).map_err(unreadable)?)?;
        } else {
            draft.count(&name, 0)?;
            draft.leave_out(&name);
        }
    }
    Ok(())
}
