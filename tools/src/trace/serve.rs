//! `ttl-trace serve`, and `ttlc --serve`.

use std::io::Write;
use std::path::PathBuf;

use ttl_profile::export::Timeline;
use ttl_profile::logs::Logs;
use ttl_profile::text::plural;
use ttl_server::{Catalog, Report, Server, Surroundings};

use super::{console, default_logs_folder};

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

/// Serves `paths`, or the default logs folder, until Enter or Ctrl-C.
pub fn serve(paths: &[PathBuf], host: Option<&str>, port: Option<u16>) -> anyhow::Result<()> {
    let default = [default_logs_folder()];
    let mut reports = Vec::new();
    let mut opened = String::new();
    for path in if paths.is_empty() { &default } else { paths } {
        let report = Report::open(path)?;
        opened += &format!("{}: {}\n", path.display(), report.contents());
        if let Some(logs) = report.logs() {
            let logs = Logs::open(logs)?;
            let timeline = console::with_progress(&logs.progress, || Timeline::survey(&logs))?;
            console::warn(&timeline.warnings);
            let events = plural(timeline.events(), "trace event");
            opened += &format!("    {events} ready, {}\n", logs.origin().describe());
        }
        reports.push(report);
    }
    let server = Server::bind(Catalog::new(reports), host, port)?;
    let surroundings = Surroundings::detect();
    let mut out = std::io::stdout();
    out.write_all((opened + &server.banner(&surroundings)).as_bytes())
        .and_then(|()| out.flush())?;
    Ok(server.serve(surroundings.has_terminal)?)
}
