//! From what the real `ttnn` says of its device to the record of a launch.

use std::fs;
use std::sync::OnceLock;

use serde::Deserialize;
use ttl_analysis::cluster::Chip;
use ttl_analysis::{Part, Run};
use ttl_chip::Arch;
use ttl_formats::launch::{Card, Workers};

/// `ttl_tools/card/facts.py` is the other end.
#[derive(Debug, Deserialize)]
pub struct CardFacts {
    simulator: bool,
    grid: [u16; 2],
    dram_banks: u32,
    profiler_buffer: u64,
    /// The text of the cluster descriptor, which is the same throughout a run.
    cluster: Option<String>,
}

impl CardFacts {
    pub fn record(&self, arch: Arch, chips: &[u32]) -> Card {
        static DESCRIBED: OnceLock<Vec<Chip>> = OnceLock::new();
        let described = (self.cluster.as_deref())
            .map_or(&[][..], |text| DESCRIBED.get_or_init(|| read(text).unwrap_or_default()));
        let Self { simulator, grid, dram_banks, profiler_buffer, .. } = *self;
        let workers = chips.iter().filter_map(|&chip| self.workers(arch, chip, described));
        Card { simulator, grid, dram_banks, profiler_buffer, workers: workers.collect() }
    }

    /// Logical columns and rows count those that are left, by rising NoC 0 position.
    fn workers(&self, arch: Arch, chip: u32, described: &[Chip]) -> Option<Workers> {
        let lost =
            described.iter().find(|other| other.id == u64::from(chip))?.harvesting.as_ref()?;
        // There is no count if the mask is missing, or is not one of this chip.
        lost.tensix_nodes?;
        let left = |all: &[u16], lost: &[u16], count: u16| {
            let left = Vec::from_iter(all.iter().copied().filter(|at| !lost.contains(at)));
            left.get(..count.into()).map(<[u16]>::to_vec)
        };
        Some(Workers {
            chip,
            columns: left(arch.chip().tensix_columns, &lost.columns, self.grid[0])?,
            rows: left(arch.chip().tensix_rows, &lost.rows, self.grid[1])?,
        })
    }
}

/// An unreadable descriptor costs only the positions, which reports then call unknown.
fn read(descriptor: &str) -> Option<Vec<Chip>> {
    let folder = tempfile::tempdir().ok()?;
    let path = folder.path().join("cluster_descriptor.yaml");
    fs::write(&path, descriptor).ok()?;
    Some(Run::with(Part::Cluster, path).ok()?.clusters().ok()?.all.first()?.topology().ok()?.chips)
}
