//! Options that several subcommands share.

use std::path::PathBuf;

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
}

#[derive(Debug, clap::Args)]
pub struct ReportOptions {
    #[command(flatten)]
    pub input: Input,
    /// Print JSON instead of text
    #[arg(long)]
    pub json: bool,
}
