//! The `ttl-trace` command, a file for each subcommand, and the parts of it that `ttlc` calls.

mod after_launch;
pub mod console;
mod diff;
mod examples;
mod export;
mod hosted;
mod memory;
mod noc;
mod op_rows;
mod ops;
pub mod options;
mod page_file;
mod reports;
mod serve;
mod sync;
mod zones;

use std::process::ExitCode;

pub use after_launch::{Reports, RunPrinter};
use clap::{CommandFactory, Parser, Subcommand};
pub use options::{default_logs_folder, modelled_cards};
pub use serve::serve;

/// Reads what tt-metal, TT-NN or ttlc left on disk, and prints it or serves it.
#[derive(Debug, Parser)]
#[command(name = "ttl-trace", version, after_help = examples::ALL)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Cycles per source line and RISC, and what limits each launch
    #[command(after_help = examples::LINES)]
    Lines(reports::LinesArgs),
    /// The time in each `with ttl.signpost("name")` region
    #[command(after_help = examples::SIGNPOSTS)]
    Signposts(reports::SignpostsArgs),
    /// Every zone's time and spread, by launch, chip, node or RISC
    #[command(after_help = examples::ZONES)]
    Zones(zones::Args),
    /// Each launch's grid, duration, NoC traffic and kernel times
    #[command(after_help = examples::SUMMARY)]
    Summary(reports::SummaryArgs),
    /// Which op of a model is slow, what bounds it, and what to try, from an ops CSV
    #[command(after_help = examples::OPS)]
    Ops(Box<ops::Args>),
    /// Why L1 is full: the peak, what to free and where, and why an allocation failed
    #[command(after_help = examples::MEMORY)]
    Memory(memory::Args),
    /// Time a trace's NoC traffic on a model of the chip: hot links, congestion, DRAM use
    #[command(after_help = examples::NOC)]
    Noc(noc::Args),
    /// Write the timeline for Perfetto, or tables for DuckDB and Spark
    #[command(after_help = examples::EXPORT)]
    Export(export::Args),
    /// Compare two runs by operation, shape and line, or two ops CSVs or memory reports
    #[command(after_help = examples::DIFF)]
    Diff(diff::Args),
    /// Open the viewer: kernels, timeline, memory, ops and the NoC, in a browser
    #[command(after_help = examples::SERVE)]
    Serve(serve::Args),
    /// Copy reports from another machine over SSH, for the viewer; only what changed is sent
    #[command(after_help = examples::SYNC)]
    Sync(sync::Args),
    /// Answer a coding agent's questions about runs: an MCP server on stdin and stdout
    #[command(after_help = examples::MCP)]
    Mcp,
    /// Print a script that completes this command in a shell
    #[command(after_help = examples::COMPLETIONS)]
    Completions(crate::completions::Args),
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
            Command::Sync(args) => args.run(),
            Command::Mcp => crate::mcp::serve(),
            Command::Completions(args) => args.run(Self::command()),
        };
        outcome.map_or_else(|error| console::fail(&error), |()| ExitCode::SUCCESS)
    }
}
