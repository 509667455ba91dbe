//! The `ttlc` command.
//!
//! For a program it turns its flags into variables and becomes the Python that runs it, so signals
//! and the exit status need no passing on. That Python starts `ttlc` again as its host.

mod cli;
mod difference;
mod doctor;
mod example;
mod module;
mod packages;
mod platform;
mod program;
mod skills;
mod tune;

use std::process::ExitCode;

use clap::CommandFactory;
use ttl_compiler::Diagnostic;

use self::cli::{Command, Invocation};
use crate::host;
use crate::trace::console;

/// The first arguments of the children that Python starts. They are no part of the public interface.
const HOST_FLAG: &str = "--host-for-python";
const PACKAGES_FLAG: &str = "--packages-for-python";
const DIFFERENCE_FLAG: &str = "--difference-for-python";

fn run(invocation: Invocation) -> anyhow::Result<()> {
    match invocation.command {
        Some(Command::Tune(args)) => args.run(),
        Some(Command::Example(args)) => args.run(),
        Some(Command::Doctor(args)) => args.run(),
        Some(Command::Skills(command)) => command.run(),
        Some(Command::Completions(args)) => args.run(Invocation::command()),
        None => {
            let cli = invocation.run.check();
            cli.mlir().map_or_else(|| program::run(&cli), |file| module::run(file, &cli))
        }
    }
}

pub fn main() -> ExitCode {
    let outcome = match std::env::args_os().nth(1) {
        Some(first) if first == HOST_FLAG => host::run(),
        Some(first) if first == ttl_emulator::BUILDER_FLAG => {
            // SAFETY: no handler is involved. The host ends its children with this signal.
            unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
            return ttl_emulator::build_kernel(&Vec::from_iter(std::env::args_os().skip(2)));
        }
        Some(first) if first == PACKAGES_FLAG => packages::print_folder(),
        Some(first) if first == DIFFERENCE_FLAG => {
            difference::print(&Vec::from_iter(std::env::args().skip(2)))
        }
        _ => run(console::arguments()),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        // A diagnostic has a heading of its own.
        Err(error) if error.is::<Diagnostic>() => {
            console::note_lines(error.to_string().trim_end());
            ExitCode::FAILURE
        }
        Err(error) => console::fail(&error),
    }
}
