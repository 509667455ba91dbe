//! `ttl-trace serve`, and `ttlc --serve`.

use std::path::PathBuf;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A log or trace, its folder, or a folder above it; may be given several times
    #[arg(long, value_name = "PATH")]
    path: Vec<PathBuf>,
    /// The address to listen on [default: 127.0.0.1]
    #[arg(long)]
    host: Option<String>,
    /// The port to listen on [default: a free one]
    #[arg(long)]
    port: Option<u16>,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        serve(&self.path, self.host.as_deref(), self.port)
    }
}

/// Serves `paths` until Enter or Ctrl-C.
pub fn serve(_paths: &[PathBuf], _host: Option<&str>, _port: Option<u16>) -> anyhow::Result<()> {
    anyhow::bail!("this build cannot serve yet")
}
