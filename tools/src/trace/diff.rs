//! `ttl-trace diff`.

use std::path::PathBuf;

use ttl_analysis::find::part_to_compare;
use ttl_analysis::kernels::diff::Gate;
use ttl_analysis::ops::report::{Options, PassChoice};
use ttl_analysis::{Part, Run};

use super::{console, op_rows};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The earlier run: a log, an ops CSV, a db.sqlite or a graph capture, its folder, or a folder above it
    before: PathBuf,
    /// The later run
    after: PathBuf,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
    /// Exit with status 1 if an operation, the total time or a memory peak grew by more than this
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    fail_above: Option<f64>,
    #[command(flatten)]
    rows: Rows,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Rows of ops CSVs")]
struct Rows {
    #[command(flatten)]
    part: op_rows::Part,
    /// The same as --pass, for the earlier run alone
    #[arg(long, value_name = "N|warm|all")]
    before_pass: Option<PassChoice>,
    /// The same for the later run
    #[arg(long, value_name = "N|warm|all")]
    after_pass: Option<PassChoice>,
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
        let Options { pass, region, start_signpost, end_signpost, .. } = self.rows.part.options();
        let chooses_rows = pass.or(self.rows.before_pass).or(self.rows.after_pass).is_some()
            || region.or(start_signpost).or(end_signpost).is_some();
        anyhow::ensure!(
            part == Part::Ops || !chooses_rows,
            "passes, regions and signposts choose rows of ops CSVs; name the two CSVs, or leave those flags out"
        );
        match part {
            Part::Memory => self.compare_memory(&before, &after),
            Part::Ops => self.compare_ops(&before, &after),
            _ => self.compare_logs(&before, &after),
        }
    }

    fn compare_memory(&self, before: &Run, after: &Run) -> anyhow::Result<()> {
        let mut report = console::with_progress(&before.progress, || before.diff_memory(after))?;
        if let Some(percent) = self.fail_above {
            report.apply_gate(percent);
        }
        console::print(&report, &report.warnings, self.json)?;
        enforce(report.gate)
    }

    fn compare_ops(&self, before: &Run, after: &Run) -> anyhow::Result<()> {
        let passes = [self.rows.before_pass, self.rows.after_pass];
        let mut report = before.diff_ops(after, &self.rows.part.options(), passes)?;
        if let Some(percent) = self.fail_above {
            report.apply_gate(percent);
        }
        console::print(&report, &report.warnings, self.json)?;
        enforce(report.gate)
    }

    fn compare_logs(&self, before: &Run, after: &Run) -> anyhow::Result<()> {
        let mut report = console::with_progress(&before.progress, || before.diff_kernels(after))?;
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
