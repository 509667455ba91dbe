//! Loading and saving the versioned JSON files of a logs folder.

use std::fs::{self, File, OpenOptions};
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Component, Path};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::counters::{self, Counters};
use super::launch::{self, Launch};
use super::launch_plan::{self, LaunchPlan};
use super::site_map::{self, SiteMap};
use crate::error::{Error, Result, json_cause};
use crate::limit::Limit;
use crate::output::write_whole;

/// Ten times the counters of a full Blackhole.
const LARGEST_FILE: Limit = Limit(256);
const LONGEST_LAUNCH: Limit = Limit(64);

/// A format with a version. A file from a newer release is refused, not misread.
pub trait Stored: Serialize + DeserializeOwned {
    const VERSION: u32;
    /// What to call it in a message, with its article.
    const DESCRIPTION: &'static str;

    /// Checks what the types cannot, so that readers may trust indices and paths.
    fn check(&self) -> Result<(), String> {
        Ok(())
    }

    fn load(path: &Path) -> Result<Self> {
        parse(&LARGEST_FILE.read_file(path).map_err(Error::reading(path))?, path, 1)
    }

    /// Writes the file, and its folder if need be.
    fn save(&self, path: &Path) -> Result<()> {
        let write = || {
            fs::create_dir_all(path.parent().unwrap_or(Path::new("")))?;
            write_whole(path, |out| out.write_all(&json_line(self)?))
        };
        write().map_err(Error::writing(path))
    }
}

fn json_line(value: &impl Serialize) -> std::io::Result<Vec<u8>> {
    let mut text = serde_json::to_vec(value)?;
    text.push(b'\n');
    Ok(text)
}

fn parse<T: Stored>(text: &[u8], path: &Path, first_line: u64) -> Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }

    let text = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text);
    let malformed = |error: serde_json::Error| {
        let line = first_line + (error.line() as u64).saturating_sub(1);
        Error::malformed(path, line, T::DESCRIPTION, json_cause(&error))
    };
    let found = serde_json::from_slice::<Versioned>(text).map_err(malformed)?.version;
    if found > u64::from(T::VERSION) {
        return Err(Error::NewerVersion { path: path.to_owned(), found, supported: T::VERSION });
    }
    let value: T = serde_json::from_slice(text).map_err(malformed)?;
    value.check().map_err(|problem| Error::Inconsistent { path: path.to_owned(), problem })?;
    Ok(value)
}

impl Stored for LaunchPlan {
    const VERSION: u32 = launch_plan::VERSION;
    const DESCRIPTION: &'static str = "a launch plan";
}

impl Stored for Counters {
    const VERSION: u32 = counters::VERSION;
    const DESCRIPTION: &'static str = "a counters file";
}

impl Stored for SiteMap {
    const VERSION: u32 = site_map::VERSION;
    const DESCRIPTION: &'static str = "a site map";

    fn check(&self) -> Result<(), String> {
        for thread in &self.threads {
            if thread.source >= self.sources.len() {
                return Err(format!("thread {} names a source that is not there", thread.name));
            }
            for (index, site) in thread.sites.iter().enumerate() {
                // Sites are in the order of the C++, so a signpost comes before what it holds.
                if site.parent.is_some_and(|parent| parent >= index) {
                    return Err(format!("site {} comes before its signpost", site.zone));
                }
            }
        }
        Ok(())
    }
}

impl Stored for Launch {
    const VERSION: u32 = launch::VERSION;
    const DESCRIPTION: &'static str = "a launch record";

    fn check(&self) -> Result<(), String> {
        let stays_inside = |path: &str| {
            Path::new(path)
                .components()
                .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
        };
        match self.counters.iter().chain([&self.kernels]).find(|path| !stays_inside(path)) {
            Some(path) => Err(format!("{path} lies outside the logs folder")),
            None => Ok(()),
        }
    }
}

/// The contents of `launches.jsonl`.
#[derive(Debug, Default)]
pub struct Launches {
    pub launches: Vec<Launch>,
    /// The number of a last line that was only half written, and is left out.
    pub cut_line: Option<u64>,
}

impl Launch {
    /// Appends this launch to the `launches.jsonl` of a logs folder.
    pub fn append(&self, folder: &Path) -> Result<()> {
        let path = folder.join(launch::FILE_NAME);
        let write = || {
            OpenOptions::new().create(true).append(true).open(&path)?.write_all(&json_line(self)?)
        };
        write().map_err(Error::writing(&path))
    }

    /// Every launch of a logs folder.
    pub fn load_all(folder: &Path) -> Result<Launches> {
        let path = folder.join(launch::FILE_NAME);
        let mut file = BufReader::new(File::open(&path).map_err(Error::reading(&path))?);
        let mut found = Launches::default();
        let mut text = Vec::new();
        for line in 1.. {
            text.clear();
            let mut bounded = file.by_ref().take(LONGEST_LAUNCH.bytes());
            if bounded.read_until(b'\n', &mut text).map_err(Error::reading(&path))? == 0 {
                break;
            }
            if bounded.limit() == 0 {
                return Err(Error::malformed(&path, line, Self::DESCRIPTION, too_long()));
            }
            if text.trim_ascii().is_empty() {
                continue;
            }
            match parse(text.trim_ascii_end(), &path, line) {
                Ok(launch) => found.launches.push(launch),
                Err(Error::Malformed { .. }) if !text.ends_with(b"\n") => {
                    found.cut_line = Some(line);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(found)
    }

    /// The newest launch of a logs folder, found without reading the earlier ones.
    pub fn load_last(folder: &Path) -> Result<Self> {
        let path = folder.join(launch::FILE_NAME);
        parse(&last_line(&path).map_err(Error::reading(&path))?, &path, 1)
    }
}

fn too_long() -> String {
    format!("the line is longer than {} MiB", LONGEST_LAUNCH.0)
}

fn last_line(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    let length = file.metadata()?.len();
    let mut window = 4096;
    loop {
        let mut tail = Vec::new();
        file.seek(SeekFrom::Start(length.saturating_sub(window)))?;
        file.read_to_end(&mut tail)?;
        let tail = tail.trim_ascii_end();
        match tail.iter().rposition(|&byte| byte == b'\n') {
            Some(newline) => return Ok(tail[newline + 1..].to_vec()),
            None if window >= length => return Ok(tail.to_vec()),
            None if window >= LONGEST_LAUNCH.bytes() => {
                return Err(std::io::Error::other(too_long()));
            }
            None => window *= 4,
        }
    }
}
