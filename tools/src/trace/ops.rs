//! `ttl-trace ops`: an ops CSV's slowest ops, their bounds and advice, under tt-perf-report's flags.

use std::path::PathBuf;

use ttl_analysis::Run;
use ttl_analysis::ops::report::{GroupBy, IdRange, OpsReport, Options, View};
use ttl_chip::Product;

use super::{console, op_rows};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The same as --path
    #[arg(value_name = "CSV")]
    paths: Vec<PathBuf>,
    /// An ops CSV, a raw .logs folder, or a folder above either; repeat it for each host of one run
    /// [default: $TT_METAL_PROFILER_DIR, else generated under $TT_METAL_HOME, else under the
    /// current folder]
    #[arg(long, value_name = "PATH")]
    path: Vec<PathBuf>,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
    #[arg(long, value_name = "CARD", help = arch_help())]
    arch: Option<Product>,
    /// The active experts of each batch, for sparse matmuls whose rows do not count them
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u32).range(1..))]
    active_experts: Option<u32>,
    #[command(flatten)]
    rows: Rows,
    #[command(flatten)]
    layout: Layout,
    #[command(flatten)]
    files: Files,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Rows")]
struct Rows {
    #[command(flatten)]
    part: op_rows::Part,
    /// List the signposts among the ops
    #[arg(long)]
    print_signposts: bool,
    /// Only these IDs: 5-10, 31-, -12 or 7
    #[arg(long, value_name = "RANGE", allow_hyphen_values = true)]
    id_range: Option<IdRange>,
    /// Keep the file's order instead of sorting by host time, as is done for any replayed trace
    #[arg(long)]
    tracing_mode: bool,
    /// Keep each chip's rows apart
    #[arg(long)]
    no_merge_devices: bool,
    /// Leave out the ops that ran on the host
    #[arg(long)]
    no_host_ops: bool,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Layout")]
struct Layout {
    /// How many ops to rank [default: 10, and all in JSON]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Leave out the table of all ops
    #[arg(long)]
    no_table: bool,
    /// Order that table by device time
    #[arg(long)]
    slowest_first: bool,
    /// Give that table every column, such as GB/s, types, the RISCs' times and the counters
    #[arg(long)]
    wide: bool,
    /// Leave out the advice
    #[arg(long)]
    no_advice: bool,
    /// Leave out the summary
    #[arg(long, alias = "no-stacked-report")]
    no_summary: bool,
    /// Group the summary by op, by op and the memory of input 0, by category, or by alike ops
    #[arg(long, value_name = "op|memory|category|alike", default_value = "memory")]
    group_by: GroupBy,
    /// tt-perf-report's older spelling of `--group-by op`
    #[arg(long, hide = true)]
    no_stack_by_in0: bool,
    /// Show op codes in full, and add them to --csv as a column
    #[arg(long)]
    raw_op_codes: bool,
    /// Dim ops with a smaller share of the device time
    #[arg(long, value_name = "PERCENT", default_value_t = View::default().min_percentage)]
    min_percentage: f64,
    /// Use colour even when not writing to a terminal
    #[arg(long)]
    color: bool,
    /// Use no colour
    #[arg(long)]
    no_color: bool,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Files")]
struct Files {
    /// Write the table of all ops to this file instead, and the summary beside it
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Write the summary to BASE.csv and its chart to BASE.svg
    #[arg(long, value_name = "BASE", alias = "stacked-csv")]
    summary_file: Option<PathBuf>,
    /// Colour the chart by group instead of by category
    #[arg(long)]
    classic_colors: bool,
    /// Read the raw logs, and write the ops CSV that tt-metal makes of them to this file
    #[arg(long, value_name = "FILE")]
    write_ops_csv: Option<PathBuf>,
}

fn arch_help() -> String {
    format!(
        "Whose peaks count: {} [default: from the CSV, else from a device log beside it, else \
         wormhole]",
        Vec::from_iter(Product::all().map(Product::name)).join(", ")
    )
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        if self.layout.no_color {
            anstream::ColorChoice::Never.write_global();
        } else if self.layout.color {
            anstream::ColorChoice::Always.write_global();
        }
        let mut paths = [&self.path[..], &self.paths[..]].concat();
        if paths.is_empty() {
            let home = std::env::var_os("TT_METAL_HOME").unwrap_or_default();
            let usual = || PathBuf::from(home).join("generated");
            paths.push(super::options::moved_profiler_folder().unwrap_or_else(usual));
        }
        let run = match (&self.files.write_ops_csv, &paths[..]) {
            (None, _) => Run::of_hosts(&paths)?,
            (Some(_), [path]) => Run::of_raw_logs(path)?,
            _ => anyhow::bail!("--write-ops-csv takes one path; run it once for each host"),
        };
        let table = console::with_progress(&run.progress, || run.ops())?;
        if let Some(file) = &self.files.write_ops_csv {
            table.write_ops_csv(file)?;
        }
        let mut report = OpsReport::new(&table, &self.options());
        report.check()?;
        report.view = self.view();
        let written = self.write_files(&report)?;
        if self.json {
            report.ranking.truncate(self.layout.top.unwrap_or(usize::MAX));
            report.ops.retain(|_| !self.layout.no_table);
        }
        console::print(&report, &report.warnings, self.json)?;
        if !written.is_empty() {
            let names = Vec::from_iter(written.iter().map(|path| path.display()));
            console::note(format!("wrote {}", ttl_analysis::text::list(&names, 3)));
        }
        Ok(())
    }

    fn options(&self) -> Options {
        let (rows, layout) = (&self.rows, &self.layout);
        Options {
            print_signposts: rows.print_signposts,
            id_range: rows.id_range,
            arch: self.arch,
            active_experts: self.active_experts,
            tracing_mode: rows.tracing_mode,
            no_merge_devices: rows.no_merge_devices,
            no_host_ops: rows.no_host_ops,
            no_advice: layout.no_advice,
            no_summary: layout.no_summary,
            group_by: if layout.no_stack_by_in0 { GroupBy::Op } else { layout.group_by },
            ..rows.part.options()
        }
    }

    fn view(&self) -> View {
        let layout = &self.layout;
        View {
            top: layout.top.unwrap_or(View::default().top),
            min_percentage: layout.min_percentage,
            raw_op_codes: layout.raw_op_codes,
            no_table: layout.no_table
                || self.files.csv.is_some()
                || self.files.write_ops_csv.is_some(),
            slowest_first: layout.slowest_first,
            wide: layout.wide,
        }
    }

    fn write_files(&self, report: &OpsReport) -> anyhow::Result<Vec<PathBuf>> {
        let Files { csv, summary_file, classic_colors, write_ops_csv } = &self.files;
        let mut written = Vec::from_iter(write_ops_csv.clone());
        let mut summary = summary_file.clone();
        if let Some(csv) = csv {
            report.write_csv(csv, !self.layout.no_advice)?;
            written.push(csv.clone());
            let mut beside = csv.with_extension("").into_os_string();
            beside.push("_stacked");
            // There is no "beside" /dev/stdout or a pipe.
            summary =
                summary.or((csv.is_file() && !csv.starts_with("/dev")).then(|| beside.into()));
        }
        if let Some(base) = summary.filter(|_| !self.layout.no_summary) {
            written.extend(report.write_summary(&base, *classic_colors)?);
        }
        Ok(written)
    }
}
