//! The `ttl-trace` command, a file for each subcommand, and the parts of it that `ttlc` calls.

mod after_launch;
pub mod console;
mod diff;
mod export;
mod memory;
mod noc;
mod ops;
pub mod options;
mod reports;
mod serve;
mod zones;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

pub use after_launch::{Reports, print_launch_reports};
pub use options::default_logs_folder;
pub use serve::serve;

/// Reads what tt-metal, TT-NN or ttlc left on disk, and prints it or serves it.
#[derive(Debug, Parser)]
#[command(name = "ttl-trace", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Cycles per source line and RISC, and what limits each launch
    Lines(reports::LinesArgs),
    /// The time in each `with ttl.signpost("name")` region
    Signposts(reports::SignpostsArgs),
    /// Every zone's time and spread, by launch, chip, node or RISC
    Zones(zones::Args),
    /// Each launch's grid, duration, NoC traffic and kernel times
    Summary(reports::SummaryArgs),
    /// Which op of a model is slow, what bounds it, and what to try, from an ops CSV
    Ops(Box<ops::Args>),
    /// Why L1 is full: the peak, what to free and where, and why an allocation failed
    Memory(memory::Args),
    /// Time a trace's NoC traffic on a model of the chip: hot links, congestion, DRAM use
    Noc(noc::Args),
    /// Write the timeline for Perfetto, or tables for DuckDB and Spark
    Export(export::Args),
    /// Compare two runs by kernel, line and signpost, or two ops CSVs by op
    Diff(diff::Args),
    /// Open the viewer: kernels, timeline, memory, ops and the NoC, in a browser
    Serve(serve::Args),
}

impl Cli {
    pub fn run(self) -> ExitCode {
        let outcome = match self.command {
            Command::Lines(args) => args.run(),
            Command::Signposts(args) => args.run(),
            Command::Zones(args) => args.run(),
            Command::Summary(args) => args.run(),
            Command::Ops(args) => args.run(),
            Command::Memory(args) => args.run(),
            Command::Noc(args) => args.run(),
            Command::Export(args) => args.run(),
            Command::Diff(args) => args.run(),
            Command::Serve(args) => args.run(),
        };
        outcome.map_or_else(|error| console::fail(&error), |()| ExitCode::SUCCESS)
    }
}
