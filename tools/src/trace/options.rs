//! Options that several subcommands share.

use std::path::PathBuf;

use ttl_analysis::find::latest_logs_folder;
use ttl_analysis::kernels::logs::Logs;
use ttl_analysis::{Part, Run};
use ttl_chip::Product;

use super::console;

/// The names of `--arch` that can be timed, for its help.
pub fn modelled_cards() -> String {
    Vec::from_iter(Product::all().filter(|it| it.is_modelled()).map(Product::name)).join(", ")
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The folder that tt-metal has been told to use in place of `generated/profiler`.
pub fn moved_profiler_folder() -> Option<PathBuf> {
    variable("TT_METAL_PROFILER_DIR")
}

/// The folder that tt-metal has been told to write NoC traces to.
pub fn moved_noc_traces() -> Option<PathBuf> {
    variable("TT_METAL_DEVICE_PROFILER_NOC_EVENTS_RPT_PATH")
}

/// Where tt-metal writes its profiler logs, and `ttlc` too unless it is given `--out`.
pub fn default_logs_folder() -> PathBuf {
    let usual = || variable("TT_METAL_HOME").unwrap_or_default().join("generated/profiler");
    moved_profiler_folder().unwrap_or_else(usual).join(".logs")
}

#[derive(Debug, clap::Args)]
pub struct Input {
    /// A log or trace, its folder, or a folder above it
    /// [default: .logs in $TT_METAL_PROFILER_DIR, else generated/profiler/.logs under
    /// $TT_METAL_HOME, else under the current folder]
    #[arg(long, value_name = "PATH")]
    pub path: Option<PathBuf>,
}

impl Input {
    fn open(&self) -> ttl_analysis::Result<Run> {
        let usual = || latest_logs_folder(&default_logs_folder());
        match (&self.path, moved_noc_traces().filter(|traces| traces.is_dir())) {
            (Some(path), _) => Run::with(Part::Logs, path),
            (None, Some(traces)) => Run::with_moved_traces(&usual(), &traces),
            (None, None) => Run::with(Part::Logs, usual()),
        }
    }

    /// Opens the logs and runs `work` on them, with a progress bar if it takes long.
    pub fn read<T>(
        &self,
        work: impl FnOnce(&Logs) -> ttl_analysis::Result<T>,
    ) -> ttl_analysis::Result<T> {
        let run = self.open()?;
        console::with_progress(&run.progress, || work(&*run.logs()?))
    }
}

#[derive(Debug, clap::Args)]
pub struct ReportOptions {
    #[command(flatten)]
    pub input: Input,
    /// Print JSON instead of text
    #[arg(long)]
    pub json: bool,
}
