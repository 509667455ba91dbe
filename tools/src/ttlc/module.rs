//! Instruments tt-lang's final MLIR, and runs nothing.

use std::path::Path;

use anyhow::Context;
use ttl_compiler::{Compiler, ForeignRequest, Instrumentation};
use ttl_formats::site_map::Mode;

use super::cli::Cli;
use crate::host::{Claimant, KernelFolder, LogsFolder, dumping_ir, warn};
use crate::trace::console;

pub fn run(file: &Path, cli: &Cli) -> anyhow::Result<()> {
    let path = file.display().to_string();
    let module = std::fs::read_to_string(file).context(format!("cannot read {path}"))?;
    let request = ForeignRequest { module, path, ..ForeignRequest::default() };
    let compiled = dumping_ir(cli.ir_folder().as_deref(), |observer| {
        Compiler::default().instrument(&request, instrumentation(cli), observer)
    })?;

    let mut logs = LogsFolder::claim(&cli.logs_folder(), Claimant::default())?;
    let kernels = KernelFolder::write(&mut logs, compiled)?;
    let folder = logs.path().join(&kernels.name);
    for kernel in &kernels.plan.kernels {
        // The files are written, whether or not anybody reads their names.
        let _ = console::write_text(&format!("{}\n", folder.join(&kernel.source).display()));
    }
    Ok(())
}

fn instrumentation(cli: &Cli) -> Instrumentation {
    let mode = match (cli.profiles_lines(), cli.profiles_signposts()) {
        (true, true) => {
            warn("both profilers are on, so the program's own signposts are skipped");
            Mode::Lines
        }
        (true, false) => Mode::Lines,
        (false, true) => Mode::Signposts,
        (false, false) => Mode::Off,
    };
    // `auto` is no kind, and so is `None`.
    let probes = cli.probes.as_deref().and_then(|kind| serde_json::from_value(kind.into()).ok());
    Instrumentation { mode, probes }
}
