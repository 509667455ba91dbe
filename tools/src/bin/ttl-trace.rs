//! Reads what tt-metal, TT-NN or `ttlc` left on disk, and prints it or serves it.

use std::process::ExitCode;

use clap::Parser;
use ttl_tools::trace::Cli;

fn main() -> ExitCode {
    Cli::parse().run()
}
