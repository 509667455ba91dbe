//! Reads what tt-metal, TT-NN or `ttlc` left on disk, and prints it or serves it.

use std::process::ExitCode;

use ttl_tools::trace::{Cli, console};

fn main() -> ExitCode {
    console::arguments::<Cli>().run()
}
