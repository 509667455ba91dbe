//! A thread's generated C++, and the source line that each of its lines came from.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::Serialize;
use ts_rs::TS;
use ttl_formats::inside;
use ttl_formats::site_map::SiteKind;

use crate::kernels::logs::Logs;
use crate::{Error, Result};

/// Far more than fits a RISC's code space.
const MOST_BYTES: u64 = 500_000;

#[derive(Debug, Serialize, TS)]
pub struct GeneratedCpp {
    pub file: String,
    pub text: String,
    /// False if `text` is only the start of the file.
    pub complete: bool,
    /// For each line of `text`, the source line; 0 where there is none.
    pub source_lines: Vec<u32>,
}

impl GeneratedCpp {
    /// `None` unless the first launch of `logs` has a site map with a thread at `position`.
    pub fn new(logs: &Logs, position: usize) -> Result<Option<Self>> {
        let Some(launch) = logs.launches.first() else { return Ok(None) };
        let map = logs.site_maps.of(launch)?;
        let Some(thread) = map.as_ref().and_then(|map| map.threads.get(position)) else {
            return Ok(None);
        };
        let path = inside(&logs.folder, &Path::new(&launch.kernels).join(&thread.cpp))?;
        let mut bytes = Vec::new();
        File::open(&path)
            .and_then(|file| file.take(MOST_BYTES).read_to_end(&mut bytes))
            .map_err(Error::reading(&path))?;
        let text = String::from_utf8_lossy(&bytes).into_owned();

        let mut source_lines = vec![0; text.lines().count()];
        let headers = thread.control_lines.iter().map(|&(cpp, line)| (cpp, cpp, line));
        let sites = thread.sites.iter().filter(|site| site.kind != SiteKind::Signpost);
        let sites = sites.map(|site| (site.cpp_lines.first, site.cpp_lines.last, site.line));
        for (first, last, line) in headers.chain(sites) {
            let (start, end) = (first.saturating_sub(1) as usize, last as usize);
            source_lines.iter_mut().take(end).skip(start).for_each(|source| *source = line);
        }
        let complete = (bytes.len() as u64) < MOST_BYTES;
        Ok(Some(Self { file: thread.cpp.clone(), text, complete, source_lines }))
    }
}
