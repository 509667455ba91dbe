//! The real tt-metal's two lists of zones, in which no two may have the same 16-bit id.
//!
//! Each kernel that it builds adds its zones to the run's list. Each read of the device adds those
//! to the list of all runs, and throws if two ids clash. So our zones keep off the ids of all others,
//! and are listed only while they can run: none is left to clash with a later kernel or a later edit.
//! The lines of other kernels are never changed.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use ttl_formats::output::write_whole;
use ttl_formats::zone_id::zone_id;

const OF_ALL_RUNS: &str = "zone_src_locations.log";
const OF_THIS_RUN: &str = "new_zone_src_locations.log";
/// A line is a compiler's note, with the zone between these two.
const OPENING: &str = "'#pragma message: ";
const CLOSING: &str = ",KERNEL_PROFILER'";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Zone {
    name: String,
    file: String,
    line: u32,
}

impl Zone {
    pub fn id(&self) -> u16 {
        zone_id(&self.name, &self.file, self.line)
    }

    /// The zones in the C++ of `file`.
    pub fn all_in(file: &str, text: &str) -> Vec<Self> {
        let zone = |(line, code): (u32, &str)| {
            let arguments = code.split_once("DeviceZoneScoped")?.1.split_once("(\"")?.1;
            Some(Self { name: arguments.split_once("\")")?.0.into(), file: file.into(), line })
        };
        (1..).zip(text.lines()).filter_map(zone).collect()
    }

    fn listed_in(line: &[u8]) -> Option<Self> {
        let line = String::from_utf8_lossy(line);
        let (rest, number) =
            line.split_once(OPENING)?.1.trim_end().strip_suffix(CLOSING)?.rsplit_once(',')?;
        // The id is of the whole text, so a comma in either part does no harm.
        let (name, file) = rest.rsplit_once(',')?;
        Some(Self { name: name.into(), file: file.into(), line: number.parse().ok()? })
    }

    /// Our kernels name themselves without a folder, where tt-metal names each file by its path.
    fn is_ours(&self) -> bool {
        self.file.ends_with(".cpp") && !self.file.contains('/') && !self.name.contains('/')
    }
}

pub struct ZoneLists {
    folder: PathBuf,
    /// Those of launches in a metal trace.
    kept: BTreeSet<Zone>,
}

impl ZoneLists {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), kept: BTreeSet::new() }
    }

    pub fn ids_of_others(&self) -> anyhow::Result<HashSet<u16>> {
        let mut zones = BTreeSet::new();
        for list in [OF_ALL_RUNS, OF_THIS_RUN] {
            zones.extend(lines(&self.read(list)?).filter_map(Zone::listed_in));
        }
        zones.retain(|zone| !zone.is_ours());
        Ok(zones.iter().chain(&around_kernels(&zones)).map(Zone::id).collect())
    }

    /// Lists `zones` for the rest of the run.
    pub fn keep(&mut self, zones: Vec<Zone>) -> anyhow::Result<()> {
        self.kept.extend(zones);
        self.list_only(&[])
    }

    /// Makes these, and the kept ones, the only zones of ours in the lists.
    pub fn list_only(&self, zones: &[Zone]) -> anyhow::Result<()> {
        let mut wanted = BTreeSet::from_iter(self.kept.iter().chain(zones));
        if !wanted.is_empty() {
            // A trace cannot be compiled again, so a zone of its that has lost its id gives way.
            let taken = self.ids_of_others()?;
            wanted.retain(|zone| !taken.contains(&zone.id()));
        }
        self.replace_ours(OF_ALL_RUNS, &BTreeSet::new())?;
        self.replace_ours(OF_THIS_RUN, &wanted)
    }

    fn replace_ours(&self, list: &str, zones: &BTreeSet<&Zone>) -> anyhow::Result<()> {
        let before = self.read(list)?;
        let others = lines(&before).filter(|l| !Zone::listed_in(l).is_some_and(|z| z.is_ours()));
        let mut after = Vec::new();
        for Zone { name, file, line } in zones {
            writeln!(after, "{OPENING}{name},{file},{line}{CLOSING}")?;
        }
        after.extend(others.flatten());
        if after == before {
            return Ok(());
        }
        let path = self.folder.join(list);
        fs::create_dir_all(&self.folder)
            .and_then(|()| write_whole(&path, |file| file.write_all(&after)))
            .with_context(|| format!("cannot write tt-metal's list of zones, {}", path.display()))
    }

    fn read(&self, list: &str) -> anyhow::Result<Vec<u8>> {
        let path = self.folder.join(list);
        match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            read => read.with_context(|| format!("cannot read {}", path.display())),
        }
    }
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
}

/// `TRISC-KERNEL` and its like are first listed when a kernel is built, which may be ours. Their
/// files lie beside the firmware's, which is built when the device opens: `trisck.cc` by `trisc.cc`.
fn around_kernels(listed: &BTreeSet<Zone>) -> Vec<Zone> {
    let firmware = listed.iter().filter(|zone| zone.name.ends_with("-FW"));
    let files = firmware.filter_map(|zone| Some(format!("{}k.cc", zone.file.strip_suffix(".cc")?)));
    let zones = |file: String| Zone::all_in(&file, &fs::read_to_string(&file).unwrap_or_default());
    files.flat_map(zones).collect()
}
