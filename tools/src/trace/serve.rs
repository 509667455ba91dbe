//! `ttl-trace serve`, and `ttlc --serve`.

use std::path::PathBuf;

use ttl_analysis::kernels::export::TimelineExport;
use ttl_analysis::text::{plural, printable};
use ttl_analysis::{Part, Run};
use ttl_server::{Address, BasePath, Catalog, Reports, Server, Source, Surroundings};
use ttl_store::Store;

use super::console;
use super::hosted::Hosted;
use super::options::{moved_noc_traces, moved_profiler_folder};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A report's file or folder, or a folder above several; may be given several times
    /// [default: the runs in generated/ under $TT_METAL_HOME, else under the current folder,
    /// and those in $TT_METAL_PROFILER_DIR]
    #[arg(long, value_name = "PATH")]
    path: Vec<PathBuf>,
    /// A memory report, as TT-NN Visualizer takes it
    #[arg(long, value_name = "PATH")]
    profiler_path: Option<PathBuf>,
    /// A performance report to show with it
    #[arg(long, value_name = "PATH")]
    performance_path: Option<PathBuf>,
    /// List the runs in generated/ttnn/reports and generated/profiler under this folder
    #[arg(long, value_name = "DIR")]
    tt_metal_home: Option<PathBuf>,
    /// The address to listen on [default: 127.0.0.1]
    #[arg(long)]
    host: Option<String>,
    /// The port to listen on [default: a free one]
    #[arg(long)]
    port: Option<u16>,
    /// The sub-path under which a reverse proxy passes requests on, such as /tools/ttl
    #[arg(long, value_name = "PATH")]
    base_path: Option<BasePath>,
    /// Answer to this host name too, as a reverse proxy may pass it on; may be given several times
    #[arg(long, value_name = "NAME", value_parser = host_name)]
    allow_host: Vec<String>,
    #[command(flatten)]
    hosted: Hosted,
}

fn host_name(text: &str) -> Result<String, &'static str> {
    let is_name = !text.is_empty() && !text.contains(['/', '*', ',', ' ']);
    is_name.then(|| text.to_owned()).ok_or("give one name, such as team.example, and no URL")
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let address = Address {
            host: self.host,
            port: self.port,
            base_path: self.base_path.unwrap_or_default(),
            allowed_hosts: self.allow_host,
        };
        if let Some(store) = self.hosted.store()? {
            return announce_and_serve(Reports::hosted(store), address, String::new());
        }
        let mut sources = Vec::from_iter(self.profiler_path.map(Source::Path));
        sources.extend(self.performance_path.map(Source::Performance));
        sources.extend(self.path.into_iter().map(Source::Path));
        sources.extend(self.tt_metal_home.map(Source::Home));
        serve_sources(if sources.is_empty() { usual_sources() } else { sources }, address)
    }
}

pub fn usual_sources() -> Vec<Source> {
    let moved = [moved_profiler_folder(), moved_noc_traces()].into_iter().flatten();
    let moved = moved.map(Source::Path).filter(Source::has_reports);
    moved.chain([Source::Home(usual_home())]).collect()
}

/// A stale variable is no reason not to serve uploads.
fn usual_home() -> PathBuf {
    match std::env::var_os("TT_METAL_HOME").filter(|home| !home.is_empty()).map(PathBuf::from) {
        Some(home) if home.is_dir() => return home,
        Some(home) => console::note(format!(
            "warning: TT_METAL_HOME is {}, which is no folder, so the current one is searched",
            home.display()
        )),
        None => {}
    }
    ".".into()
}

/// Serves `paths` until Enter or Ctrl-C.
pub fn serve(paths: &[PathBuf], host: Option<&str>, port: Option<u16>) -> anyhow::Result<()> {
    let address = Address { host: host.map(str::to_owned), port, ..Address::default() };
    serve_sources(paths.iter().cloned().map(Source::Path).collect(), address)
}

fn serve_sources(sources: Vec<Source>, address: Address) -> anyhow::Result<()> {
    let catalog = Catalog::new(sources, Store::of_user())?;
    let opened = describe(&catalog)?;
    if let Some(problem) = catalog.store_problem() {
        console::note(format!("warning: uploads and synced reports are not available: {problem}"));
    }
    announce_and_serve(Reports::personal(catalog), address, opened)
}

fn announce_and_serve(reports: Reports, address: Address, opened: String) -> anyhow::Result<()> {
    let server = Server::bind(reports, address)?;
    let surroundings = Surroundings::detect();
    console::write_text(&(opened + &server.banner(&surroundings)))?;
    Ok(server.serve(surroundings.has_terminal)?)
}

/// What was opened. Logs that cannot be read are an error only if there is nothing else to show.
fn describe(catalog: &Catalog) -> anyhow::Result<String> {
    let (mut text, mut failures, mut has_more) = (String::new(), Vec::new(), false);
    for (source, reports, others) in catalog.newest_runs() {
        if reports.is_empty() {
            let generated = source.path().join("generated");
            text += &format!(
                "{} has no report yet. The Reports page takes uploads, and syncs over SSH.\n",
                printable(&generated.to_string_lossy())
            );
        }
        for report in reports {
            let parts = Vec::from_iter(report.files().parts());
            let contents = Vec::from_iter(parts.iter().map(|part| part.title())).join(", ");
            text += &format!("{}: {contents}\n", printable(&report.files().path.to_string_lossy()));
            let events = parts.contains(&Part::Logs).then(|| count_events(&report.run)).transpose();
            has_more |=
                events.is_ok() || parts.iter().any(|it| !matches!(it, Part::Logs | Part::Noc));
            match events {
                Ok(line) => text.extend(line),
                Err(error) => failures.push(error),
            }
        }
        if others > 0 {
            has_more = true;
            text +=
                &format!("    and {} on the Reports page\n", plural(others as u64, "other report"));
        }
    }
    let fatal = if has_more { None } else { failures.pop() };
    failures.iter().for_each(|error| console::note(format!("warning: {error:#}")));
    fatal.map_or(Ok(text), Err)
}

fn count_events(run: &Run) -> anyhow::Result<String> {
    let logs = run.logs()?;
    let timeline = console::with_progress(&logs.progress, || TimelineExport::survey(&logs))?;
    console::warn(&timeline.warnings);
    let events = plural(timeline.events(), "trace event");
    Ok(format!("    {events} ready, {}\n", logs.origin().describe()))
}
