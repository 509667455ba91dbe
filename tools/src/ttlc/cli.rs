//! The flags of `ttlc`.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use clap::{Parser, Subcommand};
use ttl_analysis::kernels::operations::WhichLaunches;

use super::platform::Platform;
use crate::trace::default_logs_folder;

const USAGE: &str = "\
ttlc [OPTIONS] PROGRAM [-- ARGS]
       ttlc [OPTIONS] -m MODULE [ARGS]
       ttlc [OPTIONS] -c CODE [ARGS]
       ttlc COMMAND";

const EXAMPLES: &str = "\
Examples:
  ttlc --auto-profile program.py              cycles for each line and thread
  ttlc --signpost-profile --serve program.py  your ttl.signpost regions, then the viewer
  ttlc --perf-dump program.py -- --size 2048  DRAM and NoC traffic; the rest is the program's
  ttlc --auto-profile -m pytest tests/        each test's launches, under its name
  ttlc --auto-profile --launches none a.py    only the table of operations by total time
  ttlc --auto-profile --out logs final.mlir   instrument tt-lang's final MLIR
  ttlc tune program.py --set BLOCK=1,2,4      the fastest value of a constant
  ttlc example eltwise                        a program to begin with
  ttlc doctor                                 what is installed, and what is missing

TTLANG_AUTO_PROFILE, TTLANG_SIGNPOST_PROFILE, TTLANG_PERF_DUMP and TTLANG_PERF_SERV, set to 1, do
as their flags and --serve do. `ttl-trace` reads the logs folder again later.";

/// Compiles, instruments, runs and reports on a TT-Lang program.
#[derive(Debug, Parser)]
#[command(name = "ttlc", version, after_help = EXAMPLES, arg_required_else_help = true)]
#[command(override_usage = USAGE)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
#[command(disable_help_subcommand = true)]
pub struct Invocation {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub run: Cli,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Try values for a program's constants, and find the fastest that give the same outputs
    #[command(after_help = super::tune::EXAMPLES)]
    Tune(Box<super::tune::Args>),
    /// Write an example into the current folder, or list them
    #[command(after_help = "Example:\n  ttlc example eltwise\n  ttlc --auto-profile eltwise.py")]
    Example(super::example::Args),
    /// Say what was found on this machine, and how to get what is missing
    Doctor(super::doctor::Args),
    /// The skills that teach a coding agent to profile and to optimize
    #[command(subcommand)]
    Skills(super::skills::Command),
    /// Print a script that completes this command in a shell
    #[command(after_help = "Example:\n  source <(ttlc completions bash)")]
    Completions(crate::completions::Args),
}

#[derive(Debug, clap::Args)]
pub struct Cli {
    /// Report the cycles of every source line
    #[arg(long)]
    pub auto_profile: bool,
    /// Report the cycles of the program's `ttl.signpost` regions
    #[arg(long)]
    pub signpost_profile: bool,
    /// Report DRAM and NoC traffic, and each RISC's kernel time
    #[arg(long)]
    pub perf_dump: bool,
    /// Write a memory report and an ops CSV of an emulator run, where TT-NN would
    #[arg(long)]
    pub report: bool,
    /// Open the viewer on the logs when the program ends
    #[arg(long)]
    pub serve: bool,
    /// The address that the viewer listens on [default: loopback]
    #[arg(long, value_name = "H")]
    pub host: Option<String>,
    /// The viewer's port; 0 takes a free one
    #[arg(long, value_name = "N")]
    pub port: Option<u16>,
    /// How cycles are measured. Without a profiler flag, it turns --auto-profile on [default: auto]
    #[arg(long, value_name = "KIND", value_parser = ["auto", "zones", "counters", "exact"])]
    pub probes: Option<String>,
    /// Which launches of each operation and shape print their reports [default: first]
    #[arg(long, value_name = "WHICH", value_parser = WhichLaunches::NAMES)]
    pub launches: Option<String>,
    /// Report only on the operations of this name; several may be separated by commas
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub only: Vec<String>,
    /// Give --auto-profile a table for each of the five RISCs, with the range of each line
    #[arg(long)]
    pub by_risc: bool,
    /// The folder for the logs, and for what --report writes [default: .logs in
    /// TT_METAL_PROFILER_DIR, else generated/profiler/.logs under TT_METAL_HOME, else under .]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Write the IR from the front end and after each pass, in a new folder for each compilation
    #[arg(long, value_name = "DIR")]
    pub dump_ir: Option<PathBuf>,
    #[command(flatten)]
    pub platform: Platform,
    /// A Python program, or tt-lang's final MLIR (*.mlir) to instrument without running it
    #[arg(value_name = "PROGRAM", required_unless_present_any = ["python_module", "code"])]
    program: Option<PathBuf>,
    /// Run a module, as `python -m` does. All that follows is the module's
    #[arg(short = 'm', value_name = "MODULE", num_args = 1.., allow_hyphen_values = true)]
    #[arg(conflicts_with = "program")]
    python_module: Vec<OsString>,
    /// Run a piece of Python, as `python -c` does. All that follows is the code's
    #[arg(short = 'c', value_name = "CODE", num_args = 1.., allow_hyphen_values = true)]
    #[arg(conflicts_with_all = ["program", "python_module"])]
    code: Vec<OsString>,
    /// The program's own arguments, after `--`
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<OsString>,
}

/// What Python is to run.
#[derive(Clone, Copy)]
pub enum Target<'a> {
    File(&'a Path),
    Module(&'a OsStr),
    Code(&'a OsStr),
}

/// Whether one of tt-lang's switches is set in the environment.
pub fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| value == "1")
}

fn path_in(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

impl Cli {
    pub fn profiles_signposts(&self) -> bool {
        self.signpost_profile || is_set("TTLANG_SIGNPOST_PROFILE")
    }

    pub fn profiles_lines(&self) -> bool {
        let implied = (self.probes.is_some() || self.by_risc) && !self.profiles_signposts();
        self.auto_profile || is_set("TTLANG_AUTO_PROFILE") || implied
    }

    pub fn serves(&self) -> bool {
        self.serve || is_set("TTLANG_PERF_SERV")
    }

    /// Ends with a usage error if the flags do not go together.
    pub fn check(self) -> Self {
        let (on_card, is_mlir) = (self.platform.is_card(), self.mlir().is_some());
        let problem = if !self.serves() && (self.host.is_some() || self.port.is_some()) {
            "--host and --port are the viewer's, and need --serve"
        } else if on_card && self.probes.as_deref() == Some("exact") {
            "--probes exact needs the emulator; on a card use counters or zones"
        } else if self.report && (on_card || is_mlir) {
            "--report needs a run on the emulator; on a card, run the model inside \
             `with ttnn.graph.full_graph_capture(\"capture.json\"):`, and then \
             `ttl-trace memory --path capture.json`"
        } else if is_mlir && (self.serve || self.perf_dump) {
            "a module is only compiled, so --serve and --perf-dump have nothing to show"
        } else if is_mlir && (self.launches.is_some() || !self.only.is_empty()) {
            "a module is only compiled, so --launches and --only have nothing to choose from"
        } else {
            return self;
        };
        let kind = clap::error::ErrorKind::ArgumentConflict;
        <Invocation as clap::CommandFactory>::command().error(kind, problem).exit()
    }

    pub fn logs_folder(&self) -> PathBuf {
        self.chosen_logs_folder().unwrap_or_else(default_logs_folder)
    }

    pub fn chosen_logs_folder(&self) -> Option<PathBuf> {
        self.out.clone().or_else(|| path_in("TTLC_OUT"))
    }

    pub fn ir_folder(&self) -> Option<PathBuf> {
        self.dump_ir.clone().or_else(|| path_in("TTLC_DUMP_IR"))
    }

    /// Also returns the target's own arguments.
    pub fn target(&self) -> (Target<'_>, &[OsString]) {
        let (target, rest) = match (&self.python_module[..], &self.code[..]) {
            ([name, rest @ ..], _) => (Target::Module(name), rest),
            (_, [code, rest @ ..]) => (Target::Code(code), rest),
            _ => {
                let file = self.program.as_deref().expect("clap requires one of the three");
                return (Target::File(file), &self.arguments);
            }
        };
        (target, rest.strip_prefix(&["--".into()]).unwrap_or(rest))
    }

    /// The program, if it is tt-lang's final MLIR.
    pub fn mlir(&self) -> Option<&Path> {
        self.program.as_deref().filter(|file| file.extension().is_some_and(|its| its == "mlir"))
    }
}
