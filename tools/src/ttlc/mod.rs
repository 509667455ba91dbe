//! The `ttlc` command.
//!
//! For a program it turns its flags into variables and becomes the Python that runs it, so signals
//! and the exit status need no passing on. That Python starts `ttlc` again as its host.

mod cli;
mod module;
mod packages;
mod program;

use std::process::ExitCode;

use clap::Parser;
use ttl_compiler::Diagnostic;

use crate::host;
use crate::trace::console;

/// The only argument of the child that Python starts. It is no part of the public interface.
const HOST_FLAG: &str = "--host-for-python";

pub fn main() -> ExitCode {
    let outcome = if std::env::args_os().nth(1).is_some_and(|first| first == HOST_FLAG) {
        host::run()
    } else {
        let cli = cli::Cli::parse().check();
        if cli.is_module() { module::run(&cli) } else { program::run(&cli) }
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        // A diagnostic has a heading of its own.
        Err(error) if error.is::<Diagnostic>() => {
            anstream::eprintln!("{}", error.to_string().trim_end());
            ExitCode::FAILURE
        }
        Err(error) => console::fail(&error),
    }
}
