//! What must hold for any input that only the viewer reads. The fuzz targets use this file too.

use std::path::Path;

use ttl_analysis::kernels::zone_index::Grid;
use ttl_analysis::{Result, Run};

/// The files of the fixture `emulated`.
pub const EMULATED_FILES: [&str; 5] = [
    "counters/dev0_ID1024.timeline",
    "counters/dev0_ID1024.json",
    "kernels/transform/site_map.json",
    "launches.jsonl",
    "profile_log_device.csv",
];

/// Draws the Kernel and Timeline pages. Gives the number of zones and blocks, and whether there is
/// a critical path.
pub fn draw_kernels(folder: &Path) -> Result<(usize, bool)> {
    let run = Run::open(folder)?;
    let index = run.zone_index()?;
    let axis = index.axis(false);
    let grid = Grid::over(0, axis.length(), 1000);
    let lanes = Vec::from_iter(index.tracks.iter().flat_map(|track| track.lanes()));
    let (_, windows) = index.windows(&lanes, axis, grid, None, 10_000)?;
    let path = index.critical_path(0, axis, grid)?;
    run.lines_of(1)?;
    let pieces = windows.iter().map(|lane| lane.zones.len() + lane.blocks.len());
    Ok((pieces.sum(), path.is_some()))
}

/// Draws the NPE page of a timeline, and gives the number of its frames.
pub fn draw_traffic(file: &Path) -> Result<usize> {
    let (run, mut frames) = (Run::open(file)?, 0);
    for entry in &run.noc_sources()?.entries {
        let view = run.noc_view(entry, None)?;
        view.summary()?;
        view.curves()?;
        view.survey()?;
        view.routes()?;
        view.zones()?;
        frames += view.frames()?.len();
    }
    Ok(frames)
}

/// Draws the Topology page of a descriptor, and gives the number of its links.
pub fn draw_cluster(file: &Path) -> Result<usize> {
    let clusters = Run::open(file)?.clusters()?;
    clusters.all.iter().map(|cluster| Ok(cluster.topology()?.links)).sum()
}
