//! Writes the files that tt-metal's profiler would, and those of `exact` probes.

mod device_log;
mod noc_trace;
mod topology;
mod zones;

use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::Path;

use ttl_chip::Cycles;
use ttl_formats::counters::{self, Counters, RiscCounters};
use ttl_formats::{Stored, output};

pub(crate) use self::device_log::append_device_log;
pub(crate) use self::noc_trace::write_noc_trace;
pub(crate) use self::topology::write_topology;
use crate::grid::Grid;
use crate::sim::Run;
use crate::{Error, Result};

/// One launch on one chip.
pub(crate) struct ChipLog<'a> {
    pub folder: &'a Path,
    pub grid: &'a Grid,
    pub chip: usize,
    pub run_host_id: u64,
    /// The chip's wall clock when the launch began.
    pub epoch: u64,
    pub runs: &'a [Run<'a>],
}

/// Returns the file's path within the folder, if any RISC had `exact` probes.
pub(crate) fn write_counters(log: &ChipLog) -> Result<Option<String>> {
    let risc = |run: &Run| {
        let attributed = run.attributed.as_ref()?;
        Some(RiscCounters {
            node: log.grid.physical(run.node),
            risc: run.thread.risc,
            start: Cycles(log.epoch + run.start),
            kernel: Cycles(run.end - run.start),
            probe_cost: None,
            observed: Some(run.observed),
            sites: attributed.sites.clone(),
            intervals: attributed.intervals.clone(),
            intervals_complete: attributed.intervals_complete,
        })
    };
    let riscs: Vec<_> = log.runs.iter().filter_map(risc).collect();
    if riscs.is_empty() {
        return Ok(None);
    }
    let name = format!("{}/dev{}_ID{}.json", counters::FOLDER, log.chip, log.run_host_id);
    Counters { version: counters::VERSION, chip: log.chip as u32, riscs }
        .save(&log.folder.join(&name))?;
    Ok(Some(name))
}

/// The file appears under its name only once it is whole.
fn write_whole(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> Result<()> {
    let attempt = || {
        fs::create_dir_all(path.with_file_name(""))?;
        output::write_whole(path, write)
    };
    attempt().map_err(Error::io(path))
}
