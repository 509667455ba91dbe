//! `ttl-trace diff`.

use std::path::{Path, PathBuf};

use ttl_analysis::kernels::diff::{DiffReport, Gate};
use ttl_analysis::kernels::logs::Logs;
use ttl_analysis::memory::diff::MemoryDiff;
use ttl_analysis::memory::{self, MemoryReport};
use ttl_analysis::ops::diff::OpsDiff;
use ttl_analysis::ops::report::{OpsReport, Options};
use ttl_analysis::ops::{self, OpsTable};

use super::console;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The earlier run: a log, an ops CSV or a db.sqlite, its folder, or a folder above it
    before: PathBuf,
    /// The later run
    after: PathBuf,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
    /// Exit with status 1 if an operation got slower, or a memory peak rose, by more than this
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    fail_above: Option<f64>,
    /// Compare the whole of two ops CSVs, not only what follows their last signposts
    #[arg(long)]
    ignore_signposts: bool,
}

fn parse_percent(text: &str) -> Result<f64, &'static str> {
    let percent = text.trim_end_matches('%').parse::<f64>().ok();
    percent
        .filter(|percent| (0.0..f64::INFINITY).contains(percent))
        .ok_or("expected a percentage, such as 5 or 2.5")
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        if self.names_memory_reports() {
            return self.compare_memory();
        }
        if self.names_ops_csvs() { self.compare_ops() } else { self.compare_logs() }
    }

    /// A folder above both a memory report and a run's times stands for the times.
    fn names_memory_reports(&self) -> bool {
        [&self.before, &self.after].into_iter().any(|path| {
            let is_named = path.is_file() || path.join(memory::FILE_NAME).exists();
            memory::is_at(path) && (is_named || !(ops::is_at(path) || Logs::open(path).is_ok()))
        })
    }

    fn compare_memory(&self) -> anyhow::Result<()> {
        let open = |path| MemoryReport::open(path, None);
        let mut report = MemoryDiff::new(&open(&self.before)?, &open(&self.after)?);
        if let Some(percent) = self.fail_above {
            report.apply_gate(percent);
        }
        console::print(&report, &report.warnings, self.json)?;
        enforce(report.gate)
    }

    /// A folder may hold both kinds. Our own runs then compare by line, and others' by op.
    fn names_ops_csvs(&self) -> bool {
        let sides = [&self.before, &self.after];
        let is_our_run = |path: &Path| Logs::open(path).is_ok_and(|logs| !logs.launches.is_empty());
        sides.iter().any(|path| path.is_file() && ops::is_at(path))
            || (sides.iter().all(|path| ops::is_at(path))
                && !sides.iter().all(|path| is_our_run(path)))
    }

    fn compare_ops(&self) -> anyhow::Result<()> {
        let options = Options { ignore_signposts: self.ignore_signposts, ..Options::default() };
        let analyse =
            |path: &Path| OpsTable::open(path).map(|table| OpsReport::new(&table, &options));
        let mut report = OpsDiff::new(&analyse(&self.before)?, &analyse(&self.after)?);
        if let Some(percent) = self.fail_above {
            report.apply_gate(percent);
        }
        console::print(&report, &report.warnings, self.json)?;
        enforce(report.gate)
    }

    fn compare_logs(&self) -> anyhow::Result<()> {
        let (before, mut after) = (Logs::open(&self.before)?, Logs::open(&self.after)?);
        after.progress = before.progress.clone();
        let mut report =
            console::with_progress(&before.progress, || DiffReport::new(&before, &after))?;
        if let Some(percent) = self.fail_above {
            report.apply_gate(percent);
        }
        console::print(&report, &report.warnings, self.json)?;
        enforce(report.gate)
    }
}

fn enforce(gate: Option<Gate>) -> anyhow::Result<()> {
    match gate.filter(|gate| !gate.passed) {
        Some(gate) => {
            anyhow::bail!("the gate failed: {}", ttl_analysis::text::list(&gate.failures, 3))
        }
        None => Ok(()),
    }
}
