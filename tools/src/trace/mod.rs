//! The `ttl-trace` command, a file for each subcommand, and the parts of it that `ttlc` calls.

mod after_launch;
pub mod console;
pub mod options;
mod serve;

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
    /// Serve the timeline to a browser, and hand it to the Perfetto UI
    Serve(serve::Args),
}

impl Cli {
    pub fn run(self) -> ExitCode {
        let outcome = match self.command {
            Command::Serve(args) => args.run(),
        };
        outcome.map_or_else(|error| console::fail(&error), |()| ExitCode::SUCCESS)
    }
}
