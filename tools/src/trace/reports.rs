//! `ttl-trace lines`, `signposts` and `summary`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use ttl_analysis::kernels::lines::LinesReport;
use ttl_analysis::kernels::operations::{Choice, WhichLaunches};
use ttl_analysis::kernels::signposts::SignpostsReport;
use ttl_analysis::kernels::summary::SummaryReport;

use super::console;
use super::options::ReportOptions;

#[derive(Debug, clap::Args)]
pub struct LinesArgs {
    #[command(flatten)]
    options: ReportOptions,
    /// The program's text, for a log of TT-Lang's own compiler
    #[arg(long, value_name = "FILE")]
    source: Option<PathBuf>,
    /// Which launches of each operation and shape get a report [default: first, or with --json all]
    #[arg(long, value_name = "WHICH")]
    #[arg(value_parser = PossibleValuesParser::new(WhichLaunches::NAMES).try_map(|name| name.parse::<WhichLaunches>()))]
    launches: Option<WhichLaunches>,
    /// Only the operations of this name; several may be separated by commas
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    only: Vec<String>,
    /// A table for each of the five RISCs, with the range of each line
    #[arg(long)]
    by_risc: bool,
}

impl LinesArgs {
    pub fn run(self) -> anyhow::Result<()> {
        let mut report =
            self.options.input.read(|logs| LinesReport::new(logs, self.source.as_deref()))?;
        report.by_risc = self.by_risc;
        let usual = if self.options.json { WhichLaunches::All } else { WhichLaunches::First };
        report.choose(&Choice { launches: self.launches.unwrap_or(usual), only: self.only })?;
        console::print(&report, &report.warnings, self.options.json)
    }
}

#[derive(Debug, clap::Args)]
pub struct SignpostsArgs {
    #[command(flatten)]
    options: ReportOptions,
}

impl SignpostsArgs {
    pub fn run(self) -> anyhow::Result<()> {
        let report = self.options.input.read(SignpostsReport::new)?;
        console::print(&report, &report.warnings, self.options.json)
    }
}

#[derive(Debug, clap::Args)]
pub struct SummaryArgs {
    #[command(flatten)]
    options: ReportOptions,
    /// Names for the programs, in dispatch order, separated by commas
    #[arg(long, value_delimiter = ',')]
    names: Vec<String>,
}

impl SummaryArgs {
    pub fn run(self) -> anyhow::Result<()> {
        let names: Vec<String> = self.names.iter().map(|name| name.trim().to_owned()).collect();
        let report = self.options.input.read(|logs| SummaryReport::new(logs, &names))?;
        console::print(&report, &report.warnings, self.options.json)
    }
}
