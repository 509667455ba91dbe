//! `ttlc tune`. The tuner is `ttl_tools.tuning`, which Python programs call too.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::{env, fs};

use anyhow::Context;
use serde::Serialize;

use super::platform::Platform;
use super::program;

pub const EXAMPLES: &str = "\
Examples:
  ttlc tune program.py --set BLOCK=1,2,4,8 --set 'GRID=(4,4),(8,8)'
  ttlc tune model.py --set BLOCK=2,4 --only matmul -- --size 2048

The program's file is not changed. A candidate is rejected if it does not compile or fit, deadlocks,
races, fails, or gives other outputs than the program as written. Ctrl-C keeps what was found.";

#[derive(Debug, clap::Args, Serialize)]
pub struct Args {
    /// A Python program with constants at the level of the module
    #[arg(value_name = "PROGRAM")]
    program: PathBuf,
    /// A constant and the Python literals to try for it; give it once for each constant
    #[arg(long, value_name = "NAME=V1,V2,...", required = true)]
    set: Vec<String>,
    /// Count only the cycles of the operations of this name; all outputs are still checked
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    only: Vec<String>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// The most settings to try; Optuna searches a space that has more [default: 100]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    budget: Option<u32>,
    /// How many candidates run at once [default: one for each core; on a card, 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    jobs: Option<u32>,
    /// Reject a candidate after so long [default: 10 times the program as written, at least 30]
    #[arg(long, value_name = "SECONDS", value_parser = finite)]
    timeout: Option<f64>,
    /// How far a tile may be off, relative to its values; 0 demands equality
    /// [default: by data type, 0.02 for bfloat16]
    #[arg(long, value_name = "FRACTION", value_parser = finite)]
    tolerance: Option<f64>,
    /// The folder for the result and the candidates' logs [default: generated/tuning/PROGRAM]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    #[serde(flatten)]
    platform: Platform,
    /// The program's own arguments, after `--`
    #[arg(last = true, value_name = "ARGS")]
    #[serde(skip)]
    arguments: Vec<OsString>,
}

fn finite(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0);
    number.ok_or("it must be a number, 0 or more")
}

impl Args {
    /// Only returns if Python could not be started.
    pub fn run(self) -> anyhow::Result<()> {
        fs::read(&self.program)
            .with_context(|| format!("cannot read {}", self.program.display()))?;
        let mut command = self.platform.launcher()?;
        command.arg("tune").arg(serde_json::to_string(&self)?).args(&self.arguments);
        // pip has put Optuna into the environment of `ttlc`, which need not be the program's.
        command.env("TTLC_OWN_PYTHON", env::current_exe()?.with_file_name("python3"));
        let error = command.exec();
        Err(program::cannot_run(&command, &error))
    }
}
