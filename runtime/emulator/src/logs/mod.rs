//! Writes the files that tt-metal's profiler would, and those of `exact` probes.

mod device_log;
mod noc_trace;
mod topology;
mod zones;

use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::Path;

use ttl_chip::Cycles;
use ttl_formats::counters::{self, Counters, Observed, RiscCounters};
use ttl_formats::insight::Insight;
use ttl_formats::{Stored, output, timeline};

pub(crate) use self::device_log::append_device_log;
pub(crate) use self::noc_trace::write_noc_trace;
pub(crate) use self::topology::write_topology;
use crate::grid::Grid;
use crate::sim::{Attributed, KernelRun};
use crate::{Error, Result};

/// One launch on one chip.
pub(crate) struct ChipLog<'a> {
    pub folder: &'a Path,
    pub grid: &'a Grid,
    pub chip: usize,
    pub run_host_id: u64,
    /// The chip's wall clock when the launch began.
    pub epoch: u64,
    pub runs: &'a [KernelRun<'a>],
}

/// The name is relative to the logs folder.
pub(crate) fn timeline_name(chip: usize, run_host_id: u64) -> String {
    counters_name(chip, run_host_id, timeline::EXTENSION)
}

fn counters_name(chip: usize, run_host_id: u64, extension: &str) -> String {
    format!("{}/dev{chip}_ID{run_host_id}.{extension}", counters::FOLDER)
}

/// Returns the file's path within the folder.
pub(crate) fn write_counters(log: &ChipLog, insight: Insight) -> Result<String> {
    let risc = |run: &KernelRun| {
        let Attributed { sites, inherited_wait, .. } = run.attributed.as_ref()?;
        Some(RiscCounters {
            node: log.grid.physical(run.node),
            risc: run.thread.risc,
            start: Cycles(log.epoch + run.start),
            kernel: Cycles(run.end - run.start),
            probe_cost: None,
            observed: Some(Observed { inherited_wait: Some(*inherited_wait), ..run.observed }),
            sites: sites.clone(),
            intervals: Vec::new(),
            intervals_complete: true,
        })
    };
    let counters = Counters {
        version: counters::VERSION,
        chip: log.chip as u32,
        riscs: log.runs.iter().filter_map(risc).collect(),
        timeline: Some(timeline_name(log.chip, log.run_host_id)),
        insight: Some(insight),
    };
    let name = counters_name(log.chip, log.run_host_id, "json");
    counters.save(&log.folder.join(&name))?;
    Ok(name)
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
