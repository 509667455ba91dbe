//! Options that several subcommands share.

use std::path::PathBuf;

use ttl_profile::logs::Logs;

use super::console;

/// Where tt-metal writes its profiler logs, and `ttlc` too unless it is given `--out`.
pub fn default_logs_folder() -> PathBuf {
    PathBuf::from(std::env::var_os("TT_METAL_HOME").unwrap_or_default())
        .join("generated/profiler/.logs")
}

#[derive(Debug, clap::Args)]
pub struct Input {
    /// A log or trace, its folder, or a folder above it
    /// [default: generated/profiler/.logs under $TT_METAL_HOME, else under the current folder]
    #[arg(long, value_name = "PATH")]
    path: Option<PathBuf>,
}

impl Input {
    pub fn path(&self) -> PathBuf {
        self.path.clone().unwrap_or_else(default_logs_folder)
    }

    /// Opens the logs and runs `work` on them, with a progress bar if it takes long.
    pub fn read<T>(
        &self,
        work: impl FnOnce(&Logs) -> ttl_profile::Result<T>,
    ) -> ttl_profile::Result<T> {
        let logs = Logs::open(&self.path())?;
        console::with_progress(&logs.progress, || work(&logs))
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
