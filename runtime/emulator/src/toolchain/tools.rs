//! Finds and runs clang and lld.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Error, Result};

/// The programs that the emulator builds kernels with.
#[derive(Clone, Debug)]
pub struct Tools {
    pub clang: PathBuf,
    pub lld: PathBuf,
}

impl Tools {
    /// Looks on `PATH`, and then in the LLVM that this crate was built with.
    pub fn find() -> Result<Self> {
        let find = |tool: &'static str| {
            let path = std::env::var_os("PATH").unwrap_or_default();
            let beside_llvm = Path::new(env!("TTL_LLVM_BINDIR")).join(tool.trim_end_matches("-22"));
            let advice = "on Debian and Ubuntu, run `sudo apt-get install clang-22 lld-22`";
            std::env::split_paths(&path)
                .map(|folder| folder.join(tool))
                .chain([beside_llvm])
                .find(|candidate| candidate.is_file())
                .ok_or(Error::MissingTool { tool, advice })
        };
        Ok(Self { clang: find("clang-22")?, lld: find("ld.lld-22")? })
    }

    /// clang, set up for a Tensix core and the device files in `device`. Optimising is left to
    /// [`codegen`](super::codegen).
    pub(super) fn compiler(&self, device: &Path) -> Command {
        let mut clang = Command::new(&self.clang);
        clang.args(FLAGS).arg("-isystem").arg(device.join("std"));
        clang.arg("-isystem").arg(device.join("include"));
        clang
    }
}

#[rustfmt::skip]
pub(super) const FLAGS: &[&str] = &[
    "--target=riscv32-unknown-elf", "-march=rv32im", "-mabi=ilp32", "-mno-relax",
    "-xc++", "-std=c++20", "-ffreestanding", "-nostdlibinc",
    "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics", "-fno-strict-aliasing",
    // An endless loop must stay one, to be reported.
    "-fno-finite-loops",
    "-O2", "-ffunction-sections", "-gline-tables-only", "-fdebug-compilation-dir=.",
    "-w", "-ferror-limit=3", "-fno-spell-checking", "-fshow-overloads=best", "-fno-color-diagnostics", "-c",
];

/// Runs a tool on behalf of `kernel`, and turns its complaints into the error.
pub(super) fn run(command: &mut Command, kernel: &str) -> Result<()> {
    let program = PathBuf::from(command.get_program());
    let output = command.output().map_err(Error::io(&program))?;
    if output.status.success() {
        return Ok(());
    }
    let text = String::from_utf8_lossy(&output.stderr);
    let lines = text.lines().filter(|line| !line.ends_with(" generated."));
    let mut diagnostics = lines.collect::<Vec<_>>().join("\n");
    let quoted = |before: &str| Some(text.split_once(before)?.1.split_once('\'')?.0);
    let unknown = quoted("undeclared identifier '")
        .or_else(|| quoted("no member named '"))
        .or_else(|| text.contains("' file not found").then(|| quoted("fatal error: '"))?);
    if let Some(name) = unknown {
        diagnostics += &format!(
            "\nIf `{name}` is part of tt-metal, then either its header is not included or the \
             emulator does not have it; docs/emulator.md lists what it has."
        );
    } else if diagnostics.is_empty() {
        diagnostics = format!("{} ended with {}", program.display(), output.status);
    }
    Err(Error::Compile { kernel: kernel.to_owned(), diagnostics })
}
