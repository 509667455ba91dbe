//! `ttl-trace diff`.

use std::path::PathBuf;

use ttl_analysis::find::part_to_compare;
use ttl_analysis::kernels::diff::{DiffReport, Gate};
use ttl_analysis::memory::MemoryDiff;
use ttl_analysis::ops::diff::OpsDiff;
use ttl_analysis::ops::report::{OpsReport, Options};
use ttl_analysis::{Part, Run};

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
    /// Exit with status 1 if an operation, the total time or a memory peak grew by more than this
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
        let part = part_to_compare([&self.before, &self.after]);
        let (before, mut after) = (Run::with(part, &self.before)?, Run::with(part, &self.after)?);
        after.progress = before.progress.clone();
        match part {
            Part::Memory => self.compare_memory(&before, &after),
            Part::Ops => self.compare_ops(&before, &after),
            _ => self.compare_logs(&before, &after),
        }
    }

    fn compare_memory(&self, before: &Run, after: &Run) -> anyhow::Result<()> {
        let mut report = MemoryDiff::new(&*before.memory()?, &*after.memory()?);
        if let Some(percent) = self.fail_above {
            report.apply_gate(percent);
        }
        console::print(&report, &report.warnings, self.json)?;
        enforce(report.gate)
    }

    fn compare_ops(&self, before: &Run, after: &Run) -> anyhow::Result<()> {
        let options = Options { ignore_signposts: self.ignore_signposts, ..Options::default() };
        let analyse = |run: &Run| run.ops().map(|table| OpsReport::new(&table, &options));
        let mut report = OpsDiff::new(&analyse(before)?, &analyse(after)?);
        if let Some(percent) = self.fail_above {
            report.apply_gate(percent);
        }
        console::print(&report, &report.warnings, self.json)?;
        enforce(report.gate)
    }

    fn compare_logs(&self, before: &Run, after: &Run) -> anyhow::Result<()> {
        let compare = || DiffReport::new(&*before.logs()?, &*after.logs()?);
        let mut report = console::with_progress(&before.progress, compare)?;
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
