//! `ttl-trace diff`.

use std::path::PathBuf;

use ttl_profile::logs::Logs;
use ttl_profile::report::diff::DiffReport;

use super::console;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The earlier run: a log, its folder, or a folder above it
    before: PathBuf,
    /// The later run
    after: PathBuf,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
    /// Exit with status 1 if an operation got slower by more than this
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    fail_above: Option<f64>,
}

fn parse_percent(text: &str) -> Result<f64, &'static str> {
    let percent = text.trim_end_matches('%').parse::<f64>().ok();
    percent
        .filter(|percent| (0.0..f64::INFINITY).contains(percent))
        .ok_or("expected a percentage, such as 5 or 2.5")
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let (before, mut after) = (Logs::open(&self.before)?, Logs::open(&self.after)?);
        after.progress = before.progress.clone();
        let mut report =
            console::with_progress(&before.progress, || DiffReport::new(&before, &after))?;
        if let Some(percent) = self.fail_above {
            report.apply_gate(percent);
        }
        console::print(&report, &report.warnings, self.json)?;
        match report.gate.filter(|gate| !gate.passed) {
            Some(gate) => {
                anyhow::bail!("the gate failed: {}", ttl_profile::text::list(&gate.failures, 3))
            }
            None => Ok(()),
        }
    }
}
