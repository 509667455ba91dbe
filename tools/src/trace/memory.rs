//! `ttl-trace memory`.

use std::path::{Path, PathBuf};

use ttl_analysis::memory::MemoryReport;
use ttl_analysis::memory::link::{Link, ops_csv_near};
use ttl_analysis::ops::{self, OpsTable};
use ttl_analysis::warning::{Warning, WarningKind};

use super::console;

const USUAL_FOLDER: &str = "generated/ttnn/reports";

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A db.sqlite, its folder, or a folder above it, where the newest is taken
    /// [default: generated/ttnn/reports under the current folder, else under $TT_METAL_HOME]
    #[arg(long, value_name = "PATH")]
    path: Option<PathBuf>,
    /// Show one operation: its tensors, L1 map, cores, device operations and kernel times
    #[arg(long, value_name = "N")]
    op: Option<u64>,
    /// The host to show of a run on several [default: the one that failed, else the fullest]
    #[arg(long, value_name = "N")]
    rank: Option<u64>,
    /// The same run's ops CSV, or its folder, to link to [default: one found near the report]
    #[arg(long, value_name = "PATH")]
    ops: Option<PathBuf>,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
    /// Add every operation, tensor, buffer and edge, and the usage over the run, to the JSON
    #[arg(long, requires = "json", conflicts_with = "op")]
    all: bool,
}

/// TT-NN writes under the current folder, and people run it from `TT_METAL_HOME`.
fn default_folder() -> PathBuf {
    let home = std::env::var_os("TT_METAL_HOME").filter(|_| !Path::new(USUAL_FOLDER).exists());
    PathBuf::from(home.unwrap_or_default()).join(USUAL_FOLDER)
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let path = self.path.clone().unwrap_or_else(default_folder);
        let report = MemoryReport::open(&path, self.rank)?;
        let mut warnings = Vec::new();
        let linked = self.link(&report, &path, &mut warnings)?;
        if let Some(id) = self.op {
            let mut detail = report.detail(id)?;
            detail.link = linked.map(|(link, table)| link.detail(id, &table, &mut warnings));
            detail.warnings.append(&mut warnings);
            return console::print(&detail, &detail.warnings, self.json);
        }
        let mut summary = report.summary();
        summary.link = linked.map(|(link, _)| link.coverage);
        summary.all = self.all.then(|| report.into_listing());
        summary.warnings.append(&mut warnings);
        console::print(&summary, &summary.warnings, self.json)
    }

    /// An ops CSV that was found, and not asked for, is dropped if it is unreadable or unrelated.
    fn link(
        &self,
        report: &MemoryReport,
        path: &Path,
        warnings: &mut Vec<Warning>,
    ) -> anyhow::Result<Option<(Link, OpsTable)>> {
        let below = || (path.is_dir() && ops::is_at(path)).then(|| path.to_owned());
        let Some(csv) =
            self.ops.clone().or_else(|| ops_csv_near(&report.source.path)).or_else(below)
        else {
            return Ok(None);
        };
        let mut table = match OpsTable::open(&csv) {
            Err(error) if self.ops.is_none() => {
                warnings.push(Warning::new(WarningKind::NotLinked, format!("not linked: {error}")));
                return Ok(None);
            }
            table => table?,
        };
        let link = report.link(&table);
        if link.is_doubtful() {
            let coverage = &link.coverage;
            let message = format!(
                "{} seems to be of another run: only {} of its {} device rows match. --ops names \
                 the one to link",
                coverage.ops_csv, coverage.linked_rows, coverage.device_rows
            );
            warnings.push(Warning::new(WarningKind::DoubtfulLink, message));
            if self.ops.is_none() {
                return Ok(None);
            }
        }
        warnings.extend(link.unlike_sizes.clone());
        warnings.append(&mut table.warnings);
        Ok(Some((link, table)))
    }
}
