//! `ttl-trace sync`: copies reports from another machine into the store.

use std::fmt::{self, Display};
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, bail};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use ttl_analysis::text::{Align, PLAIN, Table, bytes, list, plural, printable};
use ttl_chip::Bytes;
use ttl_store::{CopyState, Remote, RemoteListing, Store, SyncProgress, Synced};

use super::console;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A report or a folder above several, or the name of a saved connection
    #[arg(value_name = "[USER@]HOST:PATH")]
    target: String,
    /// The SSH port [default: from your SSH config, else 22]
    #[arg(long, short)]
    port: Option<u16>,
    /// The private key to log in with [default: from your SSH config and agent]
    #[arg(long, short, value_name = "FILE", visible_alias = "identity-file")]
    identity: Option<PathBuf>,
    /// A file to read in place of ~/.ssh/config
    #[arg(long, short = 'F', value_name = "FILE")]
    ssh_config: Option<PathBuf>,
    /// List the reports there, and copy nothing
    #[arg(long, conflicts_with_all = ["test", "name"])]
    list: bool,
    /// Only check the login and the path
    #[arg(long, conflicts_with_all = ["name", "json"])]
    test: bool,
    /// What the viewer is to call the copy
    #[arg(long)]
    name: Option<String>,
    /// Save the connection under this name, for this command and the viewer
    #[arg(long, value_name = "NAME")]
    save: Option<String>,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let store = Store::of_user()?;
        let mut remote = resolve(&self.target, &store)?;
        remote.port = self.port.or(remote.port);
        remote.identity = self.identity.or(remote.identity);
        remote.ssh_config = self.ssh_config.or(remote.ssh_config);
        if let Some(name) = &self.save {
            store.save_connection(name, &remote)?;
        }
        if self.test {
            remote.test(&store)?;
            console::print(&format!("{remote} can be read.\n"), &[], false)
        } else if self.list {
            let listing = remote.list(&store)?;
            console::print(&Shown(&listing), &listing.warnings, self.json)
        } else {
            let synced = with_bar(|watcher| remote.sync(&store, self.name.as_deref(), watcher))?;
            console::print(&Shown(&synced), &synced.warnings, self.json)
        }
    }
}

fn resolve(target: &str, store: &Store) -> anyhow::Result<Remote> {
    if target.contains(':') {
        return Ok(target.parse()?);
    }
    let saved = store.connections().context("cannot read the saved connections")?;
    let names = Vec::from_iter(saved.iter().map(|connection| printable(&connection.name)));
    match saved.into_iter().find(|connection| connection.name == target) {
        Some(connection) => Ok(connection.remote),
        None if names.is_empty() => {
            bail!("`{target}` is not [USER@]HOST:PATH, as in me@box:tt-metal/generated")
        }
        None => bail!(
            "`{target}` is neither [USER@]HOST:PATH nor a saved connection, which are {}",
            list(&names, 10)
        ),
    }
}

/// The bar shows only on a terminal.
fn with_bar<T>(work: impl FnOnce(&mut dyn FnMut(SyncProgress) -> bool) -> T) -> T {
    let template = "copying {wide_bar} {bytes} of {total_bytes}, {bytes_per_sec}, {eta} left";
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    work(&mut |SyncProgress { done, total }| {
        if bar.length() != Some(total) {
            bar.set_length(total);
        }
        bar.set_position(done);
        true
    })
}

#[derive(Serialize)]
struct Shown<'a, T>(&'a T);

impl Display for Shown<'_, Synced> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Synced { name, folder, copied_files, unchanged_files, removed_files, .. } = self.0;
        let (copied, size) = (plural(*copied_files, "file"), bytes(Bytes(self.0.copied_bytes)));
        writeln!(
            f,
            "{name}: copied {copied} ({size}), {unchanged_files} unchanged, {removed_files} removed"
        )?;
        writeln!(
            f,
            "`ttl-trace serve` lists it on the Reports page. Until it next changes, it is in"
        )?;
        writeln!(f, "    {}", folder.display())
    }
}

impl Display for Shown<'_, RemoteListing> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let RemoteListing { path, reports, .. } = self.0;
        writeln!(f, "{} in {}", plural(reports.len() as u64, "report"), printable(path))?;
        if reports.is_empty() {
            return Ok(());
        }
        let mut table = Table::new([
            ("Folder", Align::Left),
            ("Age", Align::Right),
            ("Size", Align::Right),
            ("Our copy", Align::Left),
            ("Holds", Align::Left),
        ]);
        for report in reports {
            let below = report.path.strip_prefix(path).unwrap_or(&report.path);
            let folder = Some(below.trim_start_matches('/')).filter(|folder| !folder.is_empty());
            let copy = match report.copy {
                CopyState::Absent => "none",
                CopyState::Outdated => "outdated",
                CopyState::Current => "current",
            };
            let (folder, size) = (printable(folder.unwrap_or(".")), bytes(Bytes(report.bytes)));
            table.row(PLAIN, [folder, age(report.modified), size, copy.into(), report.contents()]);
        }
        write!(f, "\n{table}")
    }
}

fn age(modified: u64) -> String {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    match now.saturating_sub(modified) / 60 {
        minutes @ ..120 => format!("{minutes} min"),
        minutes @ ..2880 => format!("{} h", minutes / 60),
        minutes => format!("{} d", minutes / 1440),
    }
}
